"""Factors, covariates, primary outcomes, forced choices and decks, against other software."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.oneway import anova_oneway

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.game.record import AI, HUMAN, Seat
from hanabi_analysis.study.contents import Contents
from tests.own_study.known_effects import CODEBOOK, PARTS, AtRandom, factorial, invented
from tests.studies import games_of, with_games


def stating(study, **changes):
    return with_games(study, games_of(study), **changes)


def answering(study, person, **answers):
    """With other answers of one person; None is no answer."""
    surveys = {
        name: {q: a for q, a in (given | answers).items() if a} if person in name else given
        for name, given in contents_of(study).surveys.items()
    }
    return stating(study, surveys=surveys)


def on_decks(study, deck):
    games = [replace(g, record=replace(g.record, seed=deck(g))) for g in games_of(study)]
    return with_games(study, games)


def robust_p(fit, position):
    """Of one coefficient: HC2, with the degrees of freedom of Bell and McCaffrey (2002)."""
    x, pull = fit.model.exog, fit.model.pinv_wexog
    unexplained = np.eye(len(x)) - x @ pull
    weights = pull[position] ** 2 / unexplained.diagonal()
    spread = np.linalg.eigvalsh(unexplained * weights @ unexplained)
    df = spread.sum() ** 2 / (spread**2).sum()
    return 2 * stats.t.sf(abs(fit.params.iloc[position]) / fit.HC2_se.iloc[position], df)


def test_the_test_of_one_factor_is_nearly_welchs_anova():
    study = factorial("between", 60, ais="A", levels="xyz")
    expected = anova_oneway(study.blocks.score.astype(float), study.blocks.help.astype(str))
    (row,) = ha.Analysis(study).score().results["score_tests"]["score"].itertuples()
    assert (row.F, row.p) == pytest.approx((expected.statistic, expected.pvalue), rel=0.03)


def test_within_a_level_each_ai_has_its_own_spread():
    study = factorial("between", 27, orders="AAB")
    results = ha.Analysis(study).score().results
    simple = results["score_by_level"]["score"]
    for row in simple.itertuples():
        own = study.blocks[study.blocks.help == row.help]
        expected = stats.ttest_ind(*(own.score[own.ai == ai] for ai in "BA"), equal_var=False)
        assert row.estimate / row.se == pytest.approx(expected.statistic)
        assert row.p == pytest.approx(robust_p(smf.ols("score ~ ai", own).fit(), 1))
    interaction = results["score_interaction"]["score"]
    assert interaction.se.item() == pytest.approx(np.hypot(*simple.se))
    assert interaction.p.item() == pytest.approx(results["score_tests"]["score"].p[2])


def test_a_cell_in_which_all_answer_alike_is_still_compared():
    study = factorial("between", 16)
    for person in study.blocks.query("ai == 'A' and help == 'off'").participant:
        study = answering(study, person, effort="50")
    results = ha.Analysis(study).scales().results
    simple = results["scales_by_level"]["effort"]
    other = study.blocks.query("ai == 'B' and help == 'off'").effort.astype(float)
    assert simple.se[0] == pytest.approx(other.sem())
    assert results["scales_interaction"]["effort"].se.item() == pytest.approx(np.hypot(*simple.se))


def test_one_person_in_a_cell_gives_no_test():
    analysis = ha.Analysis(factorial("between", 15, orders="AAAAB"))
    assert "score_tests" not in analysis.score().results
    assert "too few" in repr(analysis.score())


def test_between_people_the_estimates_are_those_of_least_squares():
    study = stating(factorial("between", 38, ais="ABC"), covariates=("age",))
    study = answering(answering(study, "p000", age=None), "p001", help=None)
    rows = study.blocks.astype({"age": float}).dropna(subset=["age", "help"])
    fit = smf.ols("score ~ C(ai, Sum) * C(help, Sum) + age", rows).fit()
    analysis = ha.Analysis(study)
    results = analysis.score().results

    tests = results["score_tests"]["score"]
    assert tests.term.tolist() == ["ai", "help", "age", "ai:help"]
    assert list(tests.p[1:3]) == pytest.approx([robust_p(fit, i) for i in (3, 6)])
    assert tests[["n", "dropped"]].to_numpy().tolist() == [[36, 2]] * 4

    def cell(ai, level):
        return fit.predict(pd.DataFrame({"ai": [ai], "help": level, "age": 30})).item()

    simple = results["score_by_level"]["score"].set_index(["help", "contrast"]).estimate
    assert simple["on", "C - B"] == pytest.approx(cell("C", "on") - cell("B", "on"))
    assert list(results["score"].estimate) == pytest.approx((simple["on"] + simple["off"]) / 2)
    own = np.mean([cell(ai, "on") - cell(ai, "off") for ai in "ABC"])
    assert results["score_factor"]["score"].estimate.item() == pytest.approx(own)
    for name in ("Age", "Help"):
        assert f"for lack of “{name}”: 1 person." in repr(analysis.sample())

    slope = smf.ols("effort ~ ai * help + age + score", rows.astype({"effort": float})).fit()
    against = analysis.survey_and_score().results
    assert against["ratings"]["effort"].p.item() == pytest.approx(robust_p(slope, -1))
    tau = stats.kendalltau(rows.skill.cat.codes, fit.resid.round(9)).statistic
    assert against["background"].set_index("x").tau["skill"] == pytest.approx(tau)


def test_one_ai_with_a_factor_compares_its_levels():
    study = stating(factorial("between", 20, ais="A", on=40), primary=("effort",))
    sides = (
        study.blocks.effort[study.blocks.help == level].astype(float) for level in ("on", "off")
    )
    analysis = ha.Analysis(study)
    found = analysis.primary().results["primary_factor"]["effort"]
    assert found.p.item() == pytest.approx(stats.ttest_ind(*sides, equal_var=False).pvalue)
    assert "“Effort” was higher where “Help” was “on” than where it was “off”" in repr(
        analysis.finding()
    )


def test_the_finding_says_when_the_effect_differs_by_level():
    study = stating(factorial("within", 24, on=30), primary=("effort", "score"))
    effort, score, _ = repr(ha.Analysis(study).finding()).split("\n\n")
    assert effort.startswith("“Effort” was higher with B than with A overall")
    assert "at “off”, no significant difference; at “on”, higher with B than with A." in effort
    assert "depends" not in score


def test_the_primary_outcomes_are_one_family_wherever_they_appear():
    primary = ("score", "trust", "a", "prefer")
    analysis = ha.Analysis(stating(factorial("within", 16, score=2, trust=0.4), primary=primary))
    lead = analysis.primary().results
    tests = pd.concat(lead["primary"] | lead["primary_odds"] | lead["primary_votes"]).droplevel(1)
    assert list(tests.p_holm) == pytest.approx(multipletests(tests.p, method="holm")[1])
    scales = analysis.scales()
    assert scales.results["scales"]["trust"].p_holm.item() == tests.p_holm["trust"]
    assert analysis.score().results["score"].p_holm.item() == tests.p_holm["score"]
    effort = scales.results["scales"]["effort"]
    assert effort.p_holm.item() == effort.p.item()
    assert re.search(r"\(Effort\) [^(]*exploratory", repr(scales))


def test_a_forced_choice_counts_those_who_met_both_and_chose_one():
    study = factorial("within", 36, ais="ABC", drop_out=0.3)
    met = study.blocks.groupby("participant").ai.transform(lambda ais: {"A", "C"} <= set(ais))
    people = study.blocks[met.astype(bool)].query("block == 1 and prefer in ['A', 'C']")
    assert len(people) < study.blocks.query("block == 1").prefer.isin(["A", "C"]).sum()
    results = ha.Analysis(study).choices().results
    row = results["choices_votes"]["prefer"].set_index("contrast").loc["C - A"]
    votes = (people.prefer == "C").sum()
    assert (row.votes, row.n, row.dropped) == (votes, len(people), 36 - len(people))
    assert row.p == pytest.approx(
        min(1, 2 * stats.binom.cdf(min(votes, row.n - votes), row.n, 0.5))
    )
    fisher = results["choices_tests_votes"]["prefer"].set_index("contrast").p["C - A"]
    table = pd.crosstab(people.help, people.prefer == "C")
    assert fisher == pytest.approx(stats.fisher_exact(table).pvalue)
    assert "neither" in results["choice_counts"].level.tolist()


def test_an_empty_cell_is_named_as_the_cause():
    study = factorial("between", 12)
    for person in study.blocks.participant[study.blocks.ai == "A"]:
        study = answering(study, person, help="off")
    assert "a combination of the AI and “Help” has no value" in repr(ha.Analysis(study).finding())


def test_a_factor_may_have_any_name():
    study = factorial("between", 12)
    contents, expected = contents_of(study), ha.Analysis(study).score().results
    for name in ("a + `b` ~ (c)", "estimate", "factor_1"):
        questions = dict(contents.codebook.questions)
        questions[name] = replace(questions.pop("help"), name=name)
        surveys = {
            k: {q.replace("help", name): a for q, a in v.items()}
            for k, v in contents.surveys.items()
        }
        codebook = replace(contents.codebook, questions=questions)
        part = ha.Analysis(
            stating(study, codebook=codebook, surveys=surveys, factors=(name,))
        ).score()
        assert part.results["score_by_level"]["score"].p.equals(
            expected["score_by_level"]["score"].p
        )
        assert "factor_1" not in repr(part)


def test_shared_decks_enter_the_model_of_score():
    study = invented("between", 30)
    study = on_decks(study, lambda game: (int(game.participant[1:]) // 2 + game.number) % 3)
    decks = pd.crosstab(study.games.participant, study.games.deck, normalize="index")
    rows = study.blocks.join(decks.add_prefix("d"), on="participant")
    fit = smf.ols("score ~ ai + d1 + d2", rows).fit()
    analysis = ha.Analysis(study)
    effect = analysis.score().results["score"]
    assert (effect.estimate.item(), effect.p.item()) == pytest.approx(
        (fit.params["ai[T.B]"], robust_p(fit, 1))
    )
    assert list(effect) == list(ha.stats.welch(rows))
    assert "The model of score also allowed for the deck" in repr(analysis.methods())


def test_decks_that_go_with_the_order_do_not():
    study = invented("within", 12)
    plain, decked = (
        ha.Analysis(each).score().results["score"]
        for each in (study, on_decks(study, lambda game: game.number))
    )
    assert decked.equals(plain)


def test_ais_with_decks_of_their_own_get_means_and_no_test():
    analysis = ha.Analysis(on_decks(invented("within", 12, score=6), lambda game: ord(game.ai)))
    assert "score" not in analysis.score().results
    finding = repr(analysis.finding())
    assert "the decks differed with the AI" in finding
    assert "Where AI is B, the mean of score was" in finding
    assert "p = " not in finding.partition("\n\n")[0]


def test_a_few_shared_decks_are_also_taken_as_a_sample():
    study = on_decks(invented("between", 60), lambda game: int(game.participant[1:]) // 2 % 5)
    results = ha.Analysis(study).score().results
    means = study.games.pivot_table("score", "deck", "ai").astype(float)
    by_deck, over_decks = (pd.concat(results[f"score_{how}"]) for how in ("by_deck", "over_decks"))
    assert list(by_deck.estimate) == pytest.approx(list(means.B - means.A))
    assert over_decks.p.item() == pytest.approx(stats.ttest_rel(means.B, means.A).pvalue)


def test_the_sample_counts_exclusions_by_reason():
    study = invented("within", 8, drop_out=0)
    study = study.where(people=study.blocks.participant[4:], reason="too fast")
    study = study.where(games=study.games.game[1:], reason="a crash")
    assert ha.Analysis(study).sample().results["exclusions"].to_numpy().tolist() == [
        ["Recruited", 8, 32],
        ["Set aside: too fast", 2, 8],
        ["Set aside: a crash", 0, 1],
        ["Analysed", 6, 23],
    ]


def test_those_who_lack_a_factor_or_a_covariate_do_not_count_as_analysed():
    study = stating(factorial("between", 16), covariates=("age",))
    study = answering(answering(study, "p000", age=None, help=None), "p001", age=None)
    analysis = ha.Analysis(study)
    assert analysis.sample().results["exclusions"].to_numpy().tolist() == [
        ["Recruited", 16, 32],
        ["In no model: lacks “Help”", 1, 2],
        ["In no model: lacks “Age”", 1, 2],
        ["Analysed", 14, 28],
    ]
    assert analysis.score().results["score"].n.item() == 14


def test_labels_and_unplaced_answers_reach_the_results():
    left_out = "3 answers were left out."
    study = stating(
        invented("within", 12, score=6), labels={"B": "Ours"}, unplaced_answers=(left_out,)
    )
    analysis = ha.Analysis(study)
    assert repr(analysis.finding()).startswith("People scored higher with Ours than with A (")
    assert "A, then Ours" in repr(analysis.sample())
    for part in ("finding", "primary", "scales", "items", "survey_and_score"):
        assert left_out in repr(getattr(analysis, part)())


@pytest.mark.slow
def test_the_methods_do_not_depend_on_what_was_asked_before():
    study = factorial("within", 10)
    used = ha.Analysis(study)
    used.survey_and_score(), used.order(), used.choices(), used.finding()
    methods = repr(used.methods())
    assert methods == repr(ha.Analysis(study).methods())
    for exploratory in ("first blocks", "behaviour", "Kendall"):
        assert exploratory not in methods
    assert "codes" not in repr(ha.Analysis(invented("within", 24)).methods())


@pytest.mark.parametrize(
    ("people", "order", "cause"), [(1, "ABABABABAB", "one person is too few"), (2, "AB", "too few")]
)
def test_a_pilot_is_too_few_for_a_model(people, order, cause):
    analysis = ha.Analysis(invented("within", people, orders=[order, order[::-1]], drop_out=0))
    assert cause in repr(analysis.finding())
    assert "score" not in analysis.score().results
    assert not re.search(r"\d{7}", "".join(repr(getattr(analysis, part)()) for part in PARTS))
    assert "No test was made" in repr(analysis.methods())
    assert not re.search("We analysed|Holm|two-sided", repr(analysis.methods()))


@pytest.mark.parametrize("others", ["bc", "bb"])
def test_the_set_of_ais_is_the_condition(others):
    three = games_of(ha.simulate([AtRandom()] * 3, games=16))
    games = []
    for nth, game in enumerate(three):
        ais = [Seat("a", AI), Seat(others[nth % 2], AI)][:: 1 if nth % 3 else -1]
        record = replace(game.record, seats=(*ais, Seat(f"p{nth // 2}", HUMAN)))
        games.append(replace(game, record=record, participant=f"p{nth // 2}", number=nth % 2 + 1))
    text = repr(ha.Analysis(ha.Study(Contents(games, CODEBOOK))).sample())
    assert ("2 AIs (a + b and a + c)" if others == "bc" else "one AI (a + b)") in text


def in_pairs(alone):
    """The games and surveys, with a friend who gives the same answers in place of the AI."""
    games, surveys = [], {}
    for game in games_of(alone):
        pair = (game.participant, f"{game.participant}'s friend")
        record = replace(game.record, seats=tuple(Seat(name, HUMAN) for name in pair))
        games.append(replace(game, record=record, participant=None, number=None))
        if given := contents_of(alone).surveys.get(game.id):
            surveys |= {games[-1].survey_of(name): given for name in pair}
    return games, surveys


def test_games_between_people_have_a_sample_scales_and_survey_against_score():
    alone = invented("between", 14, ais="A", per_point=0.5)
    games, surveys = in_pairs(alone)
    analysis = ha.Analysis(with_games(alone, games, surveys=surveys))
    text = {part: repr(getattr(analysis, part)()) for part in PARTS}
    assert "28 people played 28 games of Hanabi with each other" in text["sample"]
    assert "Cronbach's alpha for “Trust”" in text["scales"]
    assert "no known participants" not in "".join(text.values()).lower()
    slope = analysis.survey_and_score().results["ratings"]["trust"]
    fit = smf.ols("trust ~ score", alone.blocks.astype({"trust": float})).fit()
    assert slope.p.item() == pytest.approx(robust_p(fit, 1))


def test_a_team_has_a_level_only_if_its_members_agree():
    alone = factorial("between", 16, ais="A")
    games, surveys = in_pairs(alone)
    surveys["p000's friend after p000-1"] = surveys["p000 after p000-1"] | {"help": "on"}
    analysis = ha.Analysis(with_games(alone, games, surveys=surveys))
    rest = alone.blocks[1:]
    sides = (rest.score[rest.help == level] for level in ("on", "off"))
    expected = stats.ttest_ind(*sides, equal_var=False)
    found = analysis.score().results["score_factor"]["score"]
    assert (found.p.item(), found.dropped.item()) == (pytest.approx(expected.pvalue), 1)
    assert "for lack of “Help”: 1 team." in repr(analysis.sample())


def test_people_who_played_together_count_once_in_stats_too():
    alone = factorial("between", 16, ais="A")
    games, surveys = in_pairs(alone)
    blocks = with_games(alone, games, surveys=surveys).blocks
    assert (len(blocks), blocks.team_id.nunique()) == (32, 16)
    expected = ha.stats.coefficients("score ~ help", alone.blocks).iloc[1]
    found = ha.stats.welch(blocks, "help").iloc[0]
    assert (found.se, found.p) == pytest.approx((expected.se, expected.p))


def test_one_game_on_the_wrong_deck_does_not_hide_that_each_ai_had_its_own():
    def deck(game):
        is_slip = game.id == "p000-1"
        return 10 * ((game.ai == "A") != is_slip) + game.number % 2

    analysis = ha.Analysis(on_decks(invented("within", 20, drop_out=0), deck))
    assert "the decks differed with the AI" in repr(analysis.finding())


def test_one_unfinished_game_adds_no_term_for_its_deck():
    study = on_decks(invented("within", 20, drop_out=0, practice=3), lambda game: game.number)
    first, *rest = games_of(study)
    first = replace(first, outcome=first.outcome._replace(ending="unfinished"))
    order = ha.Analysis(with_games(study, [first, *rest])).order().results["order"]["Score"]
    assert order.p.item() < 0.05


def test_a_choice_has_no_test_if_everyone_met_the_same_ai_last():
    study = factorial("within", 20, orders=["ABBA", "ABBA"], drop_out=0)
    assert "choices_votes" not in ha.Analysis(study).choices().results


def test_ais_after_a_fixed_baseline_are_still_compared():
    analysis = ha.Analysis(invented("within", 24, orders=["ABC", "ACB"], drop_out=0))
    results = analysis.score().results
    assert results["score"].contrast.tolist() == ["C - B"]
    assert results["score_means"].n.tolist() == [24] * 3
    assert "The blocks with A were left out" in repr(analysis.score())


def test_a_stray_person_in_the_other_order_does_not_make_it_counterbalanced():
    study = invented("within", 22, orders=["AB"] * 10 + ["BA"], drop_out=0)
    assert "the order of the AIs did not vary enough" in repr(ha.Analysis(study).finding())

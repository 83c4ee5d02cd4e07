"""Each person counts once, and errors come from people: against R's clubSandwich, and by design."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from hanabi_analysis import figures, stats
from hanabi_analysis.errors import CannotFitError, ModelError

REFERENCE = Path(__file__).parents[1] / "reference"
R = json.loads((REFERENCE / "clustered.json").read_text())
DATA = pd.DataFrame(json.loads((REFERENCE / "factorial.json").read_text())["data"])
DATA = DATA.rename(columns={"who": "participant"}).assign(high=DATA.rating > 2)
SINGLE = DATA.drop_duplicates("participant")


def check(table, expected, rtol=1e-4):
    for name, values in expected.items():
        np.testing.assert_allclose(table[name], values, rtol=rtol, err_msg=name)


def test_coefficients_are_those_of_clubsandwich(engine):
    expected = R["coefficients"]
    check(stats.mixed("y ~ ai * condition", DATA, engine=engine), expected["mixed"])
    check(stats.coefficients("y ~ condition + score", SINGLE, engine), expected["alone"])
    check(stats.coefficients("y ~ ai + C(participant)", DATA, engine)[1:3], expected["fixed"])
    odds = stats.logistic("high ~ ai + condition", DATA, engine=engine)
    check(odds, expected["logistic"])
    np.testing.assert_allclose(odds.se, expected["glm"]["se"], rtol=0.002)


def test_terms_are_tested_as_in_clubsandwich(engine):
    expected = R["tests"]
    check(stats.anova("y ~ ai * condition", DATA, engine=engine), expected["mixed"])
    check(stats.anova("y ~ condition + score", SINGLE, engine=engine)[:2], expected["alone"])
    ordered = DATA.assign(high=pd.Categorical(DATA.high, ordered=True))
    check(stats.anova("high ~ ai + condition", ordered, engine=engine), expected["logistic"])


def test_the_games_of_2017_give_what_people_gained(study, engine):
    """The values are clubSandwich's: of lmer on each person's means, and of a weighted glm."""
    score = {"estimate": [1.60991, 4.81929], "se": [0.641538, 0.508995], "df": [160.165, 165.918]}
    check(stats.mixed("score ~ ai", study.games, engine=engine)[1:], score)
    check(stats.coefficients("score ~ ai", study.games, engine)[1:], score)
    check(stats.welch(study.games, engine=engine)[:2], score)
    odds = {"estimate": [-0.265176, -2.70509], "se": [0.261561, 0.278603], "df": [159.894, 166.844]}
    check(stats.logistic("strikeout ~ ai", study.games, engine=engine)[1:], odds)


def test_a_mean_and_its_plot_count_each_person_once(study):
    own = study.games.query("ai == 'full'").groupby("participant").score.mean().astype(float)
    bounds = scipy.stats.ttest_1samp(own, 0).confidence_interval()
    row = stats.means(study.games, "ai").set_index("ai").loc["full"]
    assert (row["mean"], row.lower, row.upper) == pytest.approx((own.mean(), *bounds))
    ax = figures.score_by(study.games, "ai")
    assert any(np.isclose(line.get_ydata(), own.mean()).any() for line in ax.lines)


CALLS = {
    "anova": lambda rows: stats.anova("y ~ ai * condition", rows),
    "coefficients": lambda rows: stats.coefficients("y ~ ai + condition", rows),
    "tukey": lambda rows: stats.tukey("y ~ ai", rows, "ai"),
    "mixed": lambda rows: stats.mixed("y ~ ai + score", rows),
    "marginal_means": lambda rows: stats.marginal_means("y ~ ai + condition", rows, "ai"),
    "welch": lambda rows: stats.welch(rows, "ai", "y"),
    "paired": lambda rows: stats.paired(rows, "ai", "y"),
    "means": lambda rows: stats.means(rows, "ai", "y"),
    "ordinal": lambda rows: stats.ordinal("rating ~ ai + score", rows),
    "logistic": lambda rows: stats.logistic("high ~ ai", rows),
    "mediation": lambda rows: stats.mediation(rows, "ai", "score", "y", resamples=50),
    "kendall": lambda rows: stats.kendall(rows.assign(x=rows.participant.astype(int)), "x", "y"),
}


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=3, derandomize=True, deadline=None)
@given(keen=st.sampled_from(sorted(set(DATA.participant))), times=st.integers(2, 40))
def test_repeating_one_persons_rows_changes_no_result(name, keen, times):
    more = pd.concat([DATA, *[DATA[DATA.participant == keen]] * times], ignore_index=True)
    before, after = CALLS[name](DATA), CALLS[name](more)
    results = before.columns.intersection(["estimate", "mean", "tau", "F", "lower", "upper", "p"])
    np.testing.assert_allclose(after[results], before[results], rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"kendall", "mixed", "paired"}))
def test_people_are_known_in_the_index_too(name):
    pd.testing.assert_frame_equal(CALLS[name](DATA.set_index("participant")), CALLS[name](DATA))


def test_complete_pairs_get_the_paired_t_test():
    wide = DATA.pivot_table("y", "participant", "ai")[["a", "b"]].dropna()
    expected = scipy.stats.ttest_rel(wide.b, wide.a)
    row = stats.mixed("y ~ ai", wide.stack().rename("y").reset_index()).iloc[1]
    assert (row.p, row.df) == pytest.approx((expected.pvalue, expected.df))


def test_what_rests_on_one_keen_player_has_no_interval(study):
    table = stats.coefficients("score ~ ai + game_number", study.games)
    slope = table.iloc[-1]
    assert slope.df < 4
    assert slope[["lower", "upper", "p"]].isna().all()
    assert "could not be tested" in stats.sentences(table)[-1]
    assert "too few people" in repr(figures.table(table))


def test_a_note_and_a_sentence_say_what_was_done():
    table = stats.mixed("y ~ ai", DATA)
    assert "Each participant counts once" in repr(figures.table(table))
    assert "each counted once, with robust errors" in stats.sentences(table)[1]
    as_lm = stats.coefficients("y ~ ai", DATA, errors="model")
    assert "Each row counts as independent" in repr(figures.table(as_lm))


def test_the_order_of_terms_changes_no_test(study):
    first, last = (
        stats.anova(formula, study.participants).set_index("term").p
        for formula in ("like ~ score + hanabiexp + ai", "like ~ ai + hanabiexp + score")
    )
    np.testing.assert_allclose(first, last[first.index], rtol=1e-5)
    assert first["score"] < 0.01


def test_a_factor_is_tested_at_the_mean_of_a_number_it_interacts_with():
    shifted = DATA.assign(score=DATA.score + 1000)
    tests = [stats.anova("y ~ ai * score", rows).p for rows in (DATA, shifted)]
    np.testing.assert_allclose(*tests, rtol=1e-4)


def test_a_chance_stays_between_0_and_1(study):
    table = stats.marginal_means("strikeout ~ score", study.games, "score", at={"score": [0, 25]})
    assert table[["estimate", "lower", "upper"]].stack().between(0, 1).all()


def test_the_play_of_people_is_not_pooled_with_that_of_ais(demo):
    with pytest.raises(ModelError, match="mix the play of people with that of AIs"):
        stats.mixed("misplays ~ ai", demo.behavior)
    assert stats.mixed("misplays ~ ai * actor", demo.behavior).p.notna().all()


def test_groups_that_split_a_person_are_refused():
    with pytest.raises(ModelError, match="several groups of 'round'"):
        stats.mixed("y ~ ai", DATA, "round")


def test_kendall_refuses_two_things_that_vary_within_a_person():
    with pytest.raises(ModelError, match=r"stats\.mixed"):
        stats.kendall(DATA, "score", "y")


def test_mediation_is_that_of_lm_and_boot():
    rows, expected = DATA.drop(columns="participant"), pd.DataFrame(R["mediation"])
    found = stats.mediation(rows, "ai", "score", "y", resamples=4000)
    np.testing.assert_allclose(found.estimate, expected.estimate, rtol=1e-6)
    for end in ("lower", "upper"):  # ours are a little wider, and both are random
        assert ((found[end] - expected[end]).abs() < 0.1 * (expected.upper - expected.lower)).all()
    assert "cannot show that it causes" in repr(figures.table(found))
    assert stats.sentences(found)[0].startswith("The indirect effect of b against a on y, through")


def test_mediation_refuses_what_it_cannot_estimate():
    with pytest.raises(CannotFitError, match="too few people"):
        stats.mediation(DATA[:20], "ai", "score", "y")
    with pytest.raises(ModelError, match="number or an ordered answer"):
        stats.mediation(DATA, "ai", "condition", "y")


def test_a_factor_with_many_levels_does_not_bring_a_keen_player_back():
    rng = np.random.default_rng(0)
    people = np.append(np.repeat(range(1, 41), 2), [0] * 120)
    rows = pd.DataFrame({"participant": people, "ai": list("abba") * 50})
    rows["block"] = rows.groupby("participant").cumcount() // np.where(people == 0, 2, 1)
    rows["y"] = rng.normal(size=200) + 10 * ((people == 0) & (rows.ai == "b"))
    plain, adjusted = (
        stats.mixed(formula, rows).estimate[1] for formula in ("y ~ ai", "y ~ ai + C(block)")
    )
    assert adjusted == pytest.approx(plain, abs=0.2)


def test_the_blocks_of_2017_give_what_people_gained_whatever_their_number(study):
    assert stats.mixed("score ~ ai + C(block)", study.blocks).estimate[1] == pytest.approx(
        1.7, abs=0.5
    )


def test_shares_of_answers_count_each_person_once():
    rows = pd.DataFrame({"participant": [0] * 50 + [1, 2, 3], "like": [2] * 50 + [1, 1, 1]})
    bars = figures.likert(rows, "like", by=None, answers=[1, 2]).patches
    assert [bar.get_width() for bar in bars] == pytest.approx([75, 25])


def test_many_unfinished_games_stop_a_test_of_the_rest():
    games = DATA.assign(ending=np.where(DATA.score < 8, "unfinished", "deck_out"))
    games["score"] = games.score.where(games.score >= 8)
    for test in stats.welch, stats.paired, lambda rows: stats.mixed("score ~ ai", rows):
        with pytest.raises(ModelError, match="games are unfinished"):
            test(games)
        assert test(games.dropna(subset="score")).p.notna().all()

"""Each design gets the model that it calls for."""

import dataclasses
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

import hanabi_analysis as ha
from hanabi_analysis.api import contents_of
from hanabi_analysis.game.record import HUMAN, Seat
from hanabi_analysis.study.codebook import Codebook
from tests.own_study.known_effects import PARTS, AtRandom, invented
from tests.studies import games_of, with_games


def effect_on_score(study):
    (row,) = ha.Analysis(study).score().results["score"].itertuples()
    return row


def with_answers(study, change):
    """``change(game, answers)`` gives the answers after each block."""
    by_id, surveys = {game.id: game for game in games_of(study)}, contents_of(study).surveys
    changed = {name: change(by_id[name], answers) for name, answers in surveys.items()}
    return with_games(study, games_of(study), surveys=changed)


def test_a_crossover_gives_the_textbook_test_of_period_differences():
    study = invented("within", 21, orders=["AB", "AB", "BA"], drop_out=0, practice=3)
    blocks = study.blocks.pivot(index="participant", columns="block")
    halves, a_first = (blocks.score[2] - blocks.score[1]) / 2, blocks.ai[1] == "A"
    row = effect_on_score(study)
    assert row.estimate == pytest.approx(halves[a_first].mean() - halves[~a_first].mean())
    expected = stats.ttest_ind(halves[a_first], halves[~a_first], equal_var=False)
    assert row.estimate / row.se == pytest.approx(expected.statistic, 1e-4)


def test_between_people_it_is_welchs_test_on_first_blocks():
    study = invented("between", 18, orders=["A", "B", "BA"], drop_out=0)
    first = study.blocks.query("block == 1")
    expected = stats.ttest_ind(*(first.score[first.ai == ai] for ai in "BA"), equal_var=False)
    row = effect_on_score(study)
    assert (row.p, row.n, row.dropped) == (pytest.approx(expected.pvalue), 18, 6)
    assert "Only each person's games with their first AI were used." in repr(
        ha.Analysis(study).score()
    )


def test_a_fixed_order_gets_means_and_no_test():
    analysis = ha.Analysis(invented("within", 8, orders=["AB"], practice=5))
    for part in ("finding", "score", "order", "scales", "items", "behavior", "methods"):
        text = repr(getattr(analysis, part)())
        assert "from practice or fatigue" in text
        assert not re.search(r"p [=<]|higher with|p \(Holm", text)
    assert "Where AI is B, the mean of score was" in repr(analysis.finding())


def test_an_unknown_order_gets_no_block_term_and_no_result_on_order():
    study = invented("within", 12, drop_out=0)
    study = with_games(study, games_of(study), unordered=tuple(study.participants.participant))
    wide = study.blocks.pivot(index="participant", columns="ai").score.astype(float)
    assert effect_on_score(study).p == pytest.approx(stats.ttest_rel(wide.B, wide.A).pvalue)
    order = ha.Analysis(study).order()
    assert not order.results
    assert "state `order` in study.toml" in repr(order)


def test_quitting_bad_games_earns_an_ai_nothing():
    study = invented("within", 24, drop_out=0)
    low = study.games.score.median()

    def quit_if_bad(game):
        is_bad = game.ai == "B" and game.score < low
        return replace(game, outcome=game.outcome._replace(ending="unfinished")) if is_bad else game

    quitting = with_games(study, list(map(quit_if_bad, games_of(study))))
    assert ha.stats.mixed("score ~ ai", quitting.games.dropna(subset="score")).p[1] < 0.05
    row, true = effect_on_score(quitting), effect_on_score(study)
    assert row.with_unfinished == pytest.approx(true.estimate)
    assert row.lower <= true.lower + 1e-9
    assert row.p > 0.05


def test_people_who_meet_an_ai_again_still_count_once():
    analysis = ha.Analysis(invented("within", 10, orders=["ABABAB", "BABABA"], drop_out=0))
    assert analysis.score().results["score"].df.item() < 10
    assert "The change in score with each doubling of the blocks played was" in repr(
        analysis.order()
    )
    items = analysis.items()
    assert items.results["items_odds"]["a"][["n", "dropped"]].to_numpy().tolist() == [[60, 0]]


def test_a_question_asked_once_is_compared_between_people():
    study = invented("within", 12, drop_out=0)
    study = with_answers(study, lambda game, given: given if game.number > 1 else {})
    last = study.blocks.query("block == 2")
    sides = (last.trust[last.ai == ai] for ai in "BA")
    result = ha.Analysis(study).scales().results["scales"]["trust"]
    assert result.p.item() == pytest.approx(stats.ttest_ind(*sides, equal_var=False).pvalue)


@pytest.mark.parametrize("name", ["block", "score", "outcome", "log2_block"])
def test_a_question_may_be_named_like_a_column_of_the_models(name):
    study = invented("within", 8)
    study = with_answers(study, lambda game, given: {name: given["effort"], "x": given["effort"]})
    effort = contents_of(study).codebook.questions["effort"]
    questions = {each: dataclasses.replace(effort, name=each) for each in (name, "x")}
    study = with_games(study, games_of(study), codebook=Codebook(questions))
    first, second = ha.Analysis(study).scales().results["scales"].values()
    assert first.p.item() == second.p.item()


def test_holms_method_spans_all_pairs_of_all_items():
    part = ha.Analysis(invented("between", 45, ais="ABC", trust=1)).items()
    tests = pd.concat(part.results["items_odds"])
    assert len(tests) == 9
    assert list(tests.p_holm) == pytest.approx(multipletests(tests.p, method="holm")[1])
    assert repr(part).count("The odds ratio of") == (tests.p_holm < 0.05).sum() > 0


def test_an_item_that_separates_the_ais_is_still_found():
    def apart(game, given):
        return given | {"a": "always" if game.ai == "B" else given["b"].replace("always", "often")}

    part = ha.Analysis(with_answers(invented("within", 12), apart)).items()
    assert "codes were taken as numbers: “Item a”." in repr(part)
    assert part.results["items"]["a"].p_holm.item() < 0.001


@pytest.mark.parametrize(("effect", "words"), [(6, "B than with A"), (-6, "A than with B")])
def test_the_finding_names_the_better_ai(effect, words):
    finding = ha.Analysis(invented("within", 12, score=effect)).finding()
    assert repr(finding).startswith(f"People scored higher with {words} (by ")


def test_an_item_that_was_not_reversed_stops_its_scale():
    study = invented("within", 12)
    codebook = contents_of(study).codebook
    scales = {"trust": replace(codebook.scales["trust"], reverse=())}
    study = with_games(study, games_of(study), codebook=replace(codebook, scales=scales))
    analysis = ha.Analysis(study)
    for part in PARTS:
        assert not re.search("(of|in) “Trust”[^.]* was", repr(getattr(analysis, part)()))
    assert "correct the scale's `reverse` in study.toml" in repr(analysis.finding())


@pytest.mark.parametrize("design", ["within", "between"])
def test_two_people_in_one_game_count_once(design):
    alone = invented(design, 10)
    threes = games_of(ha.simulate([AtRandom()] * 3, games=40))
    games, solo = [], []
    for game, three in zip(games_of(alone), threes, strict=False):
        seats = (*game.record.seats, Seat(f"{game.participant}'s friend", HUMAN))
        record = replace(three.record, id=game.id, seats=seats)
        games.append(replace(three, record=record, participant=None, number=None))
        solo.append(replace(game, outcome=three.outcome))
    together = with_games(alone, games, surveys={})
    assert len(together.blocks) == 2 * len(alone.blocks)
    row, expected = effect_on_score(together), effect_on_score(with_games(alone, solo))
    assert np.allclose([row.p, row.n], [expected.p, expected.n])
    analysis = ha.Analysis(together)
    assert "20 people played" in repr(analysis.methods())
    assert "in 10 teams" in repr(analysis.methods())
    assert analysis.behavior().results["behavior"]["Communicativeness"].n.item() == row.n

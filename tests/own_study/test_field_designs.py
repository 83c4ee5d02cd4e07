"""Ratings after each game, factors within people, comparisons and moderators."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import hanabi_analysis as ha
from hanabi_analysis.errors import ModelError
from hanabi_analysis.study.codebook import Question
from tests.situations import as_study, played, with_questions

PARTS = [name for name in vars(ha.Analysis) if not name.startswith("_")]
FAVOR = {"favor": Question("favor", "Favour", {}, kind="number", per_block=True, compares=True)}
# R 4 with clubSandwich: estimate, standard error (CR2) and Satterthwaite's degrees of freedom
IN_R = [
    ("compared-study", "primary", "trust", (0.994444, 0.0896795, 26.9721)),
    ("compared-study", "primary_moderator", "trust", (0.139535, 0.0268715, 14.9155)),
    ("compared-study", "primary", "prefer", (1.3, 0.248807, 28)),
    ("instructed-study", "primary_factor", "score", (5.21875, 1.13063, 14)),
    ("instructed-study", "primary_factor", "trust", (0.953125, 0.206868, 14)),
]


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize(("name", "table", "outcome", "expected"), IN_R)
def test_the_samples_give_rs_effects(samples, name, table, outcome, expected):
    (row,) = ha.Analysis(samples / name).primary().results[table][outcome].itertuples()
    assert (row.estimate, row.se, row.df) == pytest.approx(expected, rel=1e-4)


@pytest.mark.filterwarnings("ignore::hanabi_analysis.HanabiAnalysisWarning")
@pytest.mark.parametrize("name", ["compared-study", "instructed-study"])
def test_an_export_keeps_the_design(samples, tmp_path, name):
    study = ha.load_study(samples / name)
    study.export(tmp_path, private=True)
    again = ha.load_study(tmp_path, strict=True)
    for table in ("games", "blocks", "codebook"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(study, table))
    assert repr(ha.Analysis(again).finding()) == repr(ha.Analysis(study).finding())


def told(rows):
    """One AI, where the rows' second AI becomes being told."""
    rows = rows.assign(told=rows.ai.map({"A": "no", "B": "yes"}), ai="A")
    return rows, with_questions(rows, {}, factors=("told",))


def test_a_factor_within_people_gives_the_textbook_crossover_test(rng):
    rows, study = told(played(rng, 21, ["AB", "AB", "BA"], games=1, effect=3))
    by_block = rows.assign(score=rows.score.round()).pivot(index="participant", columns="block")
    halves, no_first = (by_block.score[2] - by_block.score[1]) / 2, by_block.told[1] == "no"
    expected = stats.ttest_ind(halves[no_first], halves[~no_first], equal_var=False)
    (row,) = ha.Analysis(study).primary().results["primary_factor"]["score"].itertuples()
    assert row.estimate == pytest.approx(halves[no_first].mean() - halves[~no_first].mean())
    assert row.estimate / row.se == pytest.approx(expected.statistic, rel=1e-4)


def test_a_factor_in_one_order_gets_no_test(rng):
    analysis = ha.Analysis(told(played(rng, 24, ["AB"], practice=5))[1])
    assert not analysis.primary().results
    assert "the order of the levels of “Told” did not vary" in repr(analysis.finding())


def test_a_factor_that_goes_with_the_ai_gets_no_test(rng):
    rows = played(rng, 24, ["AB", "BA"], effect=5)
    rows["told"] = rows.ai.map({"A": "no", "B": "yes"})
    assert not ha.Analysis(with_questions(rows, {}, factors=("told",))).primary().results


def test_the_ai_between_people_keeps_each_level_of_a_factor_within(rng):
    rows = played(rng, 24, ["AB", "BA"], games=1, effect=6)
    is_second_half = rows.participant >= "p012"
    rows = rows.assign(
        told=rows.ai.map({"A": "no", "B": "yes"}), ai=np.where(is_second_half, "X", "Y")
    )
    results = ha.Analysis(with_questions(rows, {}, factors=("told",))).primary().results
    means = rows.score.round().groupby(rows.told).mean()
    (row,) = results["primary_factor"]["score"].itertuples()
    assert (row.estimate, row.n, row.dropped) == (pytest.approx(means.diff().iloc[1]), 48, 0)


def test_each_pair_is_compared_among_those_who_met_it(rng):
    rows = played(rng, 60, ["AB", "BA", "AC", "CA", "BC", "CB"], games=1)
    worth = rows.ai.map({"A": 0, "B": 1, "C": 3})
    for_first = (2 * worth - worth.groupby(rows.participant).transform("sum")).to_numpy()[::2]
    rows["favor"] = np.outer(for_first + rng.normal(size=60), [1, -1]).ravel()
    table = ha.Analysis(with_questions(rows, FAVOR, primary="favor")).primary().results["primary"]
    pair = rows.groupby("participant").ai.transform(lambda ais: "".join(sorted(ais)))
    for row in table["favor"].itertuples():
        second, first = row.contrast.split(" - ")
        steps = rows.favor[(pair == first + second) & (rows.ai == second)]
        assert row.estimate == pytest.approx(steps.mean(), abs=1e-3)
    assert len(table["favor"]) == 3


def test_a_comparison_with_one_ai_is_of_the_factor(rng):
    rows, _ = told(played(rng, 24, ["AB", "BA"], games=1))
    rows["favor"] = rng.normal(2, 1, 24).repeat(2) * np.where(rows.told == "yes", 1, -1)
    study = with_questions(rows, FAVOR, primary="favor", factors=("told",))
    mean = rows.favor[rows.told == "yes"].mean()
    assert f"favoured “yes” over “no” (by {mean:.2f} steps" in repr(ha.Analysis(study).finding())


def test_the_effect_at_values_of_a_number(rng):
    people = played(rng, 40, "AB", games=1).assign(years=rng.integers(0, 12, 40))
    table = ha.stats.mixed("score ~ ai * years", people, None, pairs="ai", at={"years": [0, 5]})
    for row in table.itertuples():
        shifted = people.assign(years=people.years - row.years)
        fit = smf.ols("score ~ ai * years", shifted).fit(cov_type="HC2")
        assert (row.estimate, row.se) == pytest.approx((fit.params.iloc[1], fit.bse.iloc[1]))
    assert "where years is 5" in ha.stats.sentences(table)[1]
    with pytest.raises(ModelError, match="need pairs"):
        ha.stats.mixed("score ~ ai * years", people, None, at={"years": [0]})


def test_the_change_over_games_is_the_mean_of_each_persons_slope(rng):
    rows = played(rng, 12, ["AB", "BA"], games=3).assign(trust=rng.normal(4, 1, 72).round(2))
    questions = {
        "trust": Question("trust", "Trust", {}, kind="number", per_block=True, per_game=True)
    }
    table = ha.Analysis(with_questions(rows, questions)).changes().results["changes"]["trust"]
    slopes = rows.groupby(["ai", "participant"]).trust.agg(lambda y: np.polyfit([1, 2, 3], y, 1)[0])
    for ai, row in zip("AB", table.itertuples(), strict=True):
        expected = stats.ttest_1samp(slopes[ai], 0)
        assert row.contrast.endswith(ai)
        assert (row.estimate, row.p) == pytest.approx((slopes[ai].mean(), expected.pvalue), 1e-3)


def test_the_methods_say_what_was_done_and_nothing_else(rng):
    rows = played(rng, 24, "AB", games=1)
    text, *references = repr(ha.Analysis(as_study(rows)).methods()).split("\n\n")
    assert "Welch's t-test (Welch, 1947)" in text
    assert "third strike kept its points" in text
    assert not [word for word in ("block", "scale", "Holm", "mixed", "deck") if word in text]
    assert [reference[:5] for reference in references] == ["Welch"]


@pytest.mark.slow
def test_every_part_of_a_study_with_all_of_these_is_saved(rng, tmp_path):
    rows = played(rng, 24, ["ABDC", "BCAD", "CDBA", "DACB"])
    rows["told"] = np.where(rows.ai.isin(["C", "D"]), "yes", "no")
    rows["ai"] = rows.ai.replace({"C": "A", "D": "B"})
    rows["years"], rows["like"] = rng.integers(0, 9, 24).repeat(8), rng.integers(1, 6, 96).repeat(2)
    rows["trust"] = rng.normal(4, 1, len(rows))
    questions = {
        "trust": Question("trust", "Trust", {}, kind="number", per_block=True, per_game=True)
    }
    study = with_questions(
        rows, questions, primary="like", factors=("told",), moderators=("years",)
    )
    analysis = ha.Analysis(study)
    text = "".join(repr(getattr(analysis, part)().save(tmp_path)) for part in PARTS)
    assert text.count("No test") == text.count("No test of “Communicativeness”")  # games are copies
    assert not [
        name for name in ("outcome_1", "outcome 1", "factor_1", "moderator_") if name in text
    ]
    saved = {path.stem for path in tmp_path.rglob("*")}
    assert saved >= {"your_primary_at_odds", "your_moderator_like", "your_change_trust"}

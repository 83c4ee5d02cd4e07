"""Paired and equivalence tests, marginal means, reliability and correlations."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_ind, ttost_paired

from hanabi_analysis import stats
from hanabi_analysis.errors import ArgumentError, CannotFitError, ModelError
from hanabi_analysis.stats import correlation, results

R = json.loads((Path(__file__).parents[1] / "reference" / "r_repeated.json").read_text())


def assert_like_r(table, expected):
    expected = pd.DataFrame(expected)
    np.testing.assert_allclose(table[list(expected)], expected, rtol=1e-4, atol=1e-9)


def within(people=14, seed=0):
    rng = np.random.default_rng(seed)
    who, second = np.repeat(range(people), 2), np.tile([0, 1], people)
    score = 3 * rng.normal(size=people)[who] + second + rng.normal(size=2 * people)
    return pd.DataFrame({"participant": who, "ai": np.array(["a", "b"])[second], "score": score})


def test_the_public_data_is_as_in_r(study, engine):
    people, games = study.participants, study.games
    assert_like_r(stats.paired(games, equivalent_within=2, engine=engine), R["paired"])
    assert_like_r(stats.welch(people, equivalent_within=2, engine=engine), R["equivalence"])
    as_in_r = {"engine": engine, "errors": "model"}
    linear = stats.marginal_means("score ~ ai * hanabiexp + deck", people, "ai", **as_in_r)
    assert_like_r(linear, R["marginal"]["linear"])
    mixed = stats.marginal_means("score ~ ai + time", games, "ai", "participant", **as_in_r)
    assert_like_r(mixed, R["marginal"]["mixed"])
    alpha = stats.reliability(people, ["like", "skill", "intention"], engine=engine)
    assert_like_r(alpha, [R["reliability"]])


def test_paired_tests_are_scipys_and_statsmodels(engine):
    data = within()
    a, b = data.score[::2].to_numpy(), data.score[1::2].to_numpy()
    shuffled = data.sample(frac=1, random_state=0)
    row = stats.paired(shuffled, equivalent_within=1.5, engine=engine).iloc[0]
    expected = scipy.stats.ttest_rel(b, a)
    assert (row.lower, row.upper) == pytest.approx(expected.confidence_interval())
    assert (row.p, row.df) == pytest.approx((expected.pvalue, 13))
    assert row.p_wilcoxon == pytest.approx(scipy.stats.wilcoxon(b, a, method="exact").pvalue)
    assert row.p_equivalence == pytest.approx(ttost_paired(b, a, -1.5, 1.5)[0])
    apart = stats.welch(data[["ai", "score"]], equivalent_within=3, engine=engine).iloc[0]
    assert apart.p_equivalence == pytest.approx(ttost_ind(b, a, -3, 3, "unequal")[0])
    assert apart.equivalent == (apart.tost_lower > -3 and apart.tost_upper < 3)
    assert row.g == pytest.approx(apart.g)
    assert set(apart.index) < set(row.index)


def test_incomplete_pairs_are_counted_and_repeats_averaged():
    data = within(6)
    twice = pd.concat([data.eval("score = score + 1"), data.eval("score = score - 1")])
    pd.testing.assert_frame_equal(stats.paired(twice), stats.paired(data))
    data.loc[0, "score"] = np.nan
    data.loc[3, "participant"] = np.nan
    row = stats.paired(data.drop(index=5)).iloc[0]
    assert (row.n, row.dropped, row.ungrouped) == (3, 3, 1)
    assert row.estimate == pytest.approx(stats.paired(data[6:]).estimate[0])


def test_agents_are_paired_by_deck_in_the_order_of_their_levels():
    data = within().rename(columns={"participant": "deck"})
    data["ai"] = pd.Categorical(data.ai, ["unused", "b", "a"])
    assert stats.paired(data, unit="deck").contrast.tolist() == ["a - b"]


def test_paired_levels_may_be_true_and_false():
    data = within()
    row = stats.paired(data.assign(is_b=data.ai == "b"), by="is_b").iloc[0]
    assert (row.contrast, row.estimate) == ("True - False", stats.paired(data).estimate[0])


def test_rounding_errors_do_not_break_ties(engine):
    data = within(8).assign(score=[1, 2, 2, 3, 3, 4, 7, 6, 5, 8, 6, 6, 1, 5, 2, 4])
    whole, tenths = (
        stats.paired(data.eval(f"score = score * {k}"), engine=engine) for k in (1, 0.1)
    )
    assert (tenths.wilcoxon[0], whole.wilcoxon[0]) == (25.5, 25.5)
    assert tenths.p_wilcoxon[0] == pytest.approx(whole.p_wilcoxon[0])


def test_differences_without_spread_get_no_p(engine):
    data = within(3).assign(score=[1, 3, 2, 4, 5, 7])
    row = stats.paired(data, equivalent_within=5, engine=engine).iloc[0]
    assert (row.estimate, np.isnan(row.p), row.equivalent) == (2, True, False)
    lone = stats.welch(data[["ai", "score"]][:3], engine=engine).iloc[0]
    assert (lone.estimate, np.isnan(lone.p)) == (1.5, True)


def test_bad_comparisons_say_why():
    data = within()
    with pytest.raises(CannotFitError, match=r"use stats\.welch"):
        stats.paired(data.assign(participant=range(len(data))))
    for margin in (0, -2, "2", True, (-1, 1), np.nan):
        with pytest.raises(ArgumentError, match="equivalent_within"):
            stats.paired(data, equivalent_within=margin)


def test_marginal_means_weigh_cells_equally(engine):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"k": rng.choice([10, 2], 60), "b": rng.choice(list("uvw"), 60)})
    data["y"] = rng.normal(size=60) + data.k
    cells = data.groupby(["k", "b"]).y.mean()
    table = stats.marginal_means("y ~ C(k) * b", data, "k", engine=engine).set_index("k")
    assert table.estimate.to_dict() == pytest.approx(cells.groupby("k").mean().to_dict())
    table = stats.marginal_means("y ~ C(k) * b", data, "k:b", engine=engine).set_index(["k", "b"])
    assert table.estimate.to_dict() == pytest.approx(cells.to_dict())
    with pytest.raises(CannotFitError, match="cannot be estimated"):
        stats.marginal_means("y ~ C(k) * b", data.query("k == 2 or b != 'u'"), "k", engine=engine)


def items(people=40, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(people, 1)) + rng.normal(size=(people, 3)), None, [*"abc"])


def test_an_item_worded_the_other_way_is_refused_until_it_is_reversed():
    data = items()
    turned = data.assign(c=6 - data.c)
    with pytest.raises(CannotFitError, match=r"goes against.*'c'"):
        stats.reliability(turned, ["a", "b", "c"])
    pd.testing.assert_frame_equal(
        stats.reliability(turned, ["a", "b", "c"], ["c"]), stats.reliability(data, ["a", "b", "c"])
    )
    for bad in (["a"], "abc", ["a", "a"]):
        with pytest.raises(ModelError, match="two or more different items"):
            stats.reliability(data, bad)


def test_asking_people_again_does_not_narrow_the_interval_of_alpha():
    ratios = []
    for seed in range(20):  # one jackknife's width is itself uncertain
        data = items(seed=seed).assign(participant=range(40))
        once, again = (stats.reliability(pd.concat([data] * k), ["a", "b", "c"]) for k in (1, 9))
        assert again.alpha[0] == pytest.approx(once.alpha[0])
        ratios.append((again.upper - again.lower)[0] / (once.upper - once.lower)[0])
    assert np.median(ratios) == pytest.approx(1, abs=0.15)  # it would be a third


def test_holms_adjustment_is_statsmodels():
    p = np.array([0.04, 0.001, 0.6, 0.04, 0.013, 0.9])
    table = results.with_holm(pd.DataFrame({"p": [*p, np.nan]}))
    np.testing.assert_allclose(table.p_holm, [*multipletests(p, method="holm")[1], np.nan])


def test_concordance_is_that_of_all_pairs():
    x, y = np.random.default_rng(0).integers([5, 9], size=(60, 2)).T
    expected = (np.sign(x[:, None] - x) * np.sign(y[:, None] - y)).sum(axis=1)
    assert correlation._agreement(x, y).tolist() == expected.tolist()
    assert correlation._agreement(y, x).tolist() == expected.tolist()

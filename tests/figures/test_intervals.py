"""Each point of `intervals` stands in its own interval."""

import numpy as np
import pandas as pd
import pytest

from hanabi_analysis import stats
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import intervals
from hanabi_analysis.metadata import Method, attach_method
from tests.figures.frames import BALANCED


def drawn(ax):
    """Each row's point, and the ends of its bar."""
    bars = [lines.get_segments()[0][:, 0] for lines in ax.collections]
    points = [line.get_xdata()[0] for line in ax.lines[: len(bars)]]
    return np.column_stack([points, bars])


def test_odds_ratios_have_their_own_bounds_on_a_logarithmic_axis(demo):
    fit = stats.ordinal("like ~ ai", demo.participants)
    logs = fit[["estimate", "lower", "upper"]].to_numpy()
    ax = intervals(fit, "term", "odds_ratio")
    np.testing.assert_allclose(drawn(ax), np.exp(logs[:2]))
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Odds ratio")
    assert list(ax.lines[-1].get_xdata()) == [1, 1]
    ax = intervals(fit, "term")
    np.testing.assert_allclose(drawn(ax), logs)
    assert (ax.get_xscale(), ax.get_xlabel()) == ("linear", "Log odds")


def test_a_gain_has_its_own_bounds_and_a_column_without_any_is_refused():
    row = {"ai": "a", "mean": 15.0, "lower": 14.0, "upper": 16.5, "strikeout": 0.2}
    row |= {"gain": 3.0, "gain_lower": 2.5, "gain_upper": 4.0}
    predicted = attach_method(pd.DataFrame([row]), Method("predict", estimate="mean"))
    assert drawn(intervals(predicted, "ai", "gain")).tolist() == [[3, 2.5, 4]]
    assert drawn(intervals(predicted, "ai", "mean")).tolist() == [[15, 14, 16.5]]
    with pytest.raises(ArgumentError, match=r"no interval for 'strikeout'.*estimate='mean'"):
        intervals(predicted, "ai", "strikeout")


def test_a_frame_of_ones_own_is_drawn_only_if_its_bounds_are_not_in_doubt():
    own = pd.DataFrame([{"term": "x", "odds_ratio": 1.2, "lower": 0.1, "upper": 1.4}])
    assert drawn(intervals(own, "term", "odds_ratio")).tolist() == [[1.2, 0.1, 1.4]]
    for doubtful in own.assign(odds_ratio=2.0), own.assign(estimate=0.2), own.assign(lower=-1):
        with pytest.raises(ArgumentError, match="'odds_ratio_lower' and 'odds_ratio_upper'"):
            intervals(doubtful, "term", "odds_ratio")
        named = doubtful.assign(odds_ratio_lower=0.4, odds_ratio_upper=4.0)
        assert drawn(intervals(named, "term", "odds_ratio"))[0, 1:].tolist() == [0.4, 4]


def test_means_of_cells_get_a_row_each():
    cells = stats.means(BALANCED.assign(day=["Mon", "Tue"] * 10), ["ai", "day"])
    ticks = [tick.get_text() for tick in intervals(cells, "ai", "mean").get_yticklabels()]
    assert ticks == ["a, Mon", "a, Tue", "b, Mon", "b, Tue"]

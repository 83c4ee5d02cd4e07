"""Plots of a survey's answers against an outcome."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from hanabi_analysis.errors import (
    InsufficientDataError,
    check_count,
)
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.style import levels
from hanabi_analysis.stats.describe import means
from hanabi_analysis.stats.formula import answer_scale, column, is_ordered, numbers, scores
from hanabi_analysis.stats.people import whose, without_teams
from hanabi_analysis.study.codebook import usual_scale
from hanabi_analysis.wording import as_text

_MOST_STEPS = 10  # between the numbers on an axis


def answer_levels(item: "pd.Series[Any]") -> list[Any]:
    """The values that occur: in the order of a usual scale if they are of one, else their own."""
    found = levels(item)
    usual = None if has_order(item) else usual_scale(map(str, found))
    return sorted(found, key=lambda value: usual.index(str(value))) if usual else found


def has_order(item: "pd.Series[Any]") -> bool:
    """Whether the item's categories were put in order, and not merely sorted by pandas."""
    if not isinstance(item.dtype, pd.CategoricalDtype):
        return False
    categories = item.dtype.categories
    return bool(item.dtype.ordered) or not categories.is_monotonic_increasing


def banded(values: "pd.Series[Any]", count: int) -> "pd.Series[Any]":
    """``values`` in at most ``count`` ordered bands, as equal in size as ties allow.

    Each band is named for the lowest and the highest value in it.

    >>> banded(pd.Series([0, 0, 0, 1, 2, 5, 8, 9, 20]), 3).cat.categories.tolist()
    ['0', '1 to 5', '8 to 20']
    """
    count = check_count("bands", count)
    exact = pd.Series(numbers(values, str(values.name)), values.index, name=values.name)
    # Equal values share a rank, and so a band.
    band = (exact.rank() - 0.5) * count // exact.count()
    ends = exact.groupby(band).agg(["min", "max"])
    words = _distinct_words(np.unique(ends))
    names = {
        number: words[low] if low == high else f"{words[low]} to {words[high]}"
        for number, low, high in ends.itertuples()
    }
    return band.map(names).astype(pd.CategoricalDtype(list(names.values()), ordered=True))


def complete(data: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The rows that have all these columns."""
    rows = data[np.logical_and.reduce([column(data, name).notna() for name in names])]
    if rows.empty:
        raise InsufficientDataError(
            f"no row has {' and '.join(names)}, so there is nothing to plot"
        )
    return rows


def score_by(
    data: pd.DataFrame,
    question: str,
    outcome: str = "score",
    by_ai: bool = False,
    ax: Axes | None = None,
    bands: int | None = None,
) -> Axes:
    """``outcome`` for each answer to ``question``: the points, the mean, its 95% interval and n.

    ``question`` is any column with a few values, or a number to cut into ``bands`` of like size.
    ``outcome`` is any numeric, true-or-false or answer column. The intervals are those of
    `stats.means`, in which each person counts once. Groups of fewer than five people get none. A
    line joins the points of a person who appears in several groups, through their mean where they
    have several in one.

    >>> score_by(study.participants, "hanabiexp", "like", by_ai=True).get_ylabel()
    'Enjoyed playing with the AI'
    """
    title = style.title(question, data)
    if bands is not None:
        data = data.assign(**{question: banded(column(data, question), bands)})
    keys = list(dict.fromkeys([question, "ai"] if by_ai else [question]))
    rows = complete(data, *keys, outcome)
    answers = answer_levels(rows[question])
    groups = style.levels(rows["ai"]) if len(keys) > 1 else [None]
    step = 0.84 / len(groups)

    def place(cell: Any) -> float:
        group = groups.index(cell["ai"]) if len(keys) > 1 else 0
        return answers.index(cell[question]) + (group - (len(groups) - 1) / 2) * step

    points = _points(rows, outcome, list(map(place, rows[keys].to_dict("records"))), step)
    summary = means(rows, keys, outcome)
    looks = style.looks(rows["ai"]) if "ai" in keys else {}
    size, alpha = (9, 0.7) if len(rows) <= 100 else (5, 0.5)
    with style.drawing(data, ax) as ax:
        _join_people(ax, points)
        handles = {}
        for cell in summary.to_dict("records"):
            look, x = looks.get(cell.get("ai"), style.NEUTRAL), place(cell)
            own = points[points.place == x]
            ax.scatter(own.x, own.y, size, look.color, marker=look.marker, alpha=alpha, lw=0)
            if own.person.nunique() >= style.FEWEST:
                ax.vlines(x, cell["lower"], cell["upper"], style.INK, lw=1)
            handles[cell.get("ai")] = style.point(ax, x, cell["mean"], look)
        outcome_axis(ax, rows, outcome)
        if len(keys) > 1:
            names = list(map(style.labeler("ai", data), groups))
            style.legend_above(ax, [handles[g] for g in groups], names)
        ax.set_xlim(-0.5, len(answers) - 0.5)
        style.counts_below(ax, list(map(place, summary.to_dict("records"))), summary.n)
        layout.names_below(ax, list(map(style.labeler(question, data), answers)))
        note = style.count_note(len(rows), len(data), points.person.nunique())
        ax.set_xlabel(f"{title} ({note})")
    return ax


def _distinct_words(values: Any) -> dict[float, str]:
    """Each number with two significant digits, or as many as tell them all apart."""
    for digits in range(2, 18):
        words = {value: _rounded(value, digits) for value in values}
        if len(set(words.values())) == len(words):
            break
    return words


def _rounded(value: float, digits: int) -> str:
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:.0f}"
    return f"{value:.{digits}g}"


def _points(rows: pd.DataFrame, outcome: str, places: list[float], step: float) -> pd.DataFrame:
    """Each row's ``person``, its group's ``place``, and the ``x`` and ``y`` at which to draw it."""
    y = scores(rows, outcome).to_numpy()
    person = whose(without_teams(rows), np.full(len(rows), True)).codes
    points = pd.DataFrame({"person": person, "place": places})
    rng = np.random.default_rng(0)
    jitter = rng.uniform(-1, 1, len(rows)) * min(step / 3, 0.2)
    if not points.duplicated().any():  # a person's points shift alike, so that slopes stay true
        jitter = pd.Series(jitter).groupby(person).transform("first").to_numpy()
    if rows[outcome].dtype.kind in "bO":  # with so few values, the points would hide each other
        y = y + rng.uniform(-0.04, 0.04, len(rows)) * max(1.0, float(np.ptp(y)))
    return points.assign(x=points.place + jitter, y=y)


def _join_people(ax: Axes, points: pd.DataFrame) -> None:
    centers = points.groupby(["person", "place"])[["x", "y"]].mean()
    repeated = centers[centers.index.get_level_values("person").duplicated(keep=False)]
    if lines := [own.to_numpy() for _, own in repeated.groupby("person")]:
        alpha = float(np.clip(12 / len(lines), 0.15, 0.6))
        ax.add_collection(LineCollection(lines, color="0.45", lw=0.4, alpha=alpha, zorder=0.5))


def answer_ticks(rows: pd.DataFrame, name: str) -> dict[float, str]:
    """Where an ordered question's answers stand on an axis. Of many numbers, only some do."""
    scale, word = answer_scale(rows, name), style.labeler(name, rows)
    are_numbers = all(answer == as_text(code) for answer, code in scale.items())
    step = math.ceil((len(scale) - 1) / _MOST_STEPS) if are_numbers else 1
    return {code: word(answer) for answer, code in list(scale.items())[:: max(step, 1)]}


def outcome_axis(ax: Axes, rows: pd.DataFrame, outcome: str) -> None:
    """Label the outcome, and leave room below it for the row of n."""
    values, (low, high) = rows[outcome], ax.get_ylim()
    if outcome in ("score", "strict_score") and values.between(0, 25).all():
        low, high = -0.5, 25.5
        ax.set_yticks(range(0, 26, 5))
    elif is_ordered(values):
        ticks = answer_ticks(rows, outcome)
        codes = answer_scale(rows, outcome).values()
        margin = 0.3 * min(np.diff(list(ticks)).tolist(), default=1)
        low, high = min(codes) - margin, max(codes) + margin
        ax.set_yticks(list(ticks), list(ticks.values()))
    elif values.dtype.kind == "b":
        low, high = -0.06, 1.06
        ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    else:
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    ax.set_ylim(low - 0.1 * (high - low), high)
    ax.set_ylabel("Share of strike-outs" if outcome == "strikeout" else style.title(outcome, rows))

"""Estimates with their intervals, a row each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.result_tables import (
    ENDS,
    Parts,
    bounds_of,
    has_one_n,
    header,
    kind_of,
    row_keys,
    simulated_note,
    stacked,
    with_named_bounds,
)
from hanabi_analysis.figures.survey_plots import complete
from hanabi_analysis.metadata import method_of
from hanabi_analysis.stats.formula import column


def intervals(
    table: pd.DataFrame | Mapping[Any, pd.DataFrame],
    label: str,
    estimate: str = "estimate",
    group: str | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each ``label``, with the column ``estimate`` in its interval, and its ``n``.

    A result knows the interval of each of its columns. Odds ratios get a logarithmic axis. In a
    frame of your own, that of ``x`` is in ``x_lower`` and ``x_upper``, or ``lower`` and ``upper``.

    With ``group``, each row has a marker for each group. A dict of tables is grouped by its keys.
    Simple effects, and means of cells, also name the levels at which they hold. Other rows that
    share a label are named for what tells them apart, such as their outcome.

    >>> intervals(ha.stats.welch(study.participants), "contrast", xlabel="Points").get_xlabel()
    'Points'
    """
    whole, parts, group = stacked(table, group)
    complete(whole, label, estimate)
    parts = {name: _drawable(part, label, estimate) for name, part in parts.items()}
    parts = {name: part for name, part in parts.items() if len(part)}
    found = dict.fromkeys(key for part in parts.values() for key in row_keys(part))
    keys = [key for key in found if key not in (label, group) and whole[key].nunique() > 1]
    for part in parts.values():
        keys += _telling_apart(part, [label, *keys])
    rows = {name: _named_rows(part, [label, *keys], estimate) for name, part in parts.items()}
    lower, upper = bounds_of(estimate)
    names = {key: words for own in rows.values() for key, words, _ in own}
    ais = style.looks(whole[group or label]) if (group or label) in ("ai", "agent") else {}
    # A model's n is said once, since beside a row it would read as that row's.
    notes = {name: style.model_note(part) for name, part in parts.items() if has_one_n(part)}
    is_one = not group or (not isinstance(table, Mapping) and kind_of(whole) and has_one_n(whole))
    title, legend = (next(iter(notes.values()), ""), {}) if is_one else ("", notes)
    with style.drawing(whole, ax) as ax:
        ticks = [
            layout.wrap(style.escape_mathtext(n), 0.4 * layout.cell(ax)[0]) for n in names.values()
        ]
        pitch = max(7 + 9.5 * len(parts), 3 + layout.LINE * max(t.count("\n") + 1 for t in ticks))
        layout.set_height(ax, 65 + pitch * len(ticks))
        handles = {}
        for i, name in enumerate(parts):
            plain = style.GREYS[i % len(style.GREYS)] if group else style.NEUTRAL
            for key, _, row in rows[name]:
                y = list(names).index(key) + (i - (len(parts) - 1) / 2) * 0.8 / len(parts)
                ax.hlines(y, row[lower], row[upper], style.INK, lw=1)
                handles[name] = style.point(
                    ax, row[estimate], y, ais.get(row[group or label], plain)
                )
                if name not in notes and pd.notna(row.get("n")):
                    where, text = ax.get_yaxis_transform(), f"n = {row['n']:,.0f}"
                    ax.text(1.02, y, text, transform=where, size=style.SMALL, va="center")
        _mark_no_effect(ax, estimate, parts)
        ax.set_yticks(range(len(ticks)), ticks)
        ax.set(
            ylim=(len(ticks) - 0.5, -0.5),
            xlabel=xlabel or style.escape_mathtext(header(estimate, parts)),
        )
        if group:
            labels = [f"{name} ({legend[name]})" if name in legend else name for name in parts]
            style.legend_above(ax, list(handles.values()), list(map(style.escape_mathtext, labels)))
        if title:
            ax.set_title(title, loc="right", size=style.SMALL)
        if source := simulated_note(parts):
            style.stamp(ax.get_figure(root=True), style.escape_mathtext(source))
    return ax


def _drawable(part: pd.DataFrame, label: str, estimate: str) -> pd.DataFrame:
    return part[column(part, label).notna() & column(part, estimate).notna()]


def _telling_apart(part: pd.DataFrame, named: list[str]) -> list[str]:
    """The further columns of text that give each row a name, and so a line, of its own."""

    def repeats(columns: list[str]) -> int:
        return int(part.filter([*named, *columns]).duplicated().sum())

    further: list[str] = []
    for name in part.select_dtypes(exclude="number").columns:
        if name not in named and repeats([*further, name]) < repeats(further):
            further.append(name)
    if repeats(further):
        raise ArgumentError(
            f"several rows have the same {named[0]!r}, and would hide each other. Name the column "
            "that tells them apart in group=, or pass the tables in a dict."
        )
    return further


def _with_bounds(part: pd.DataFrame, estimate: str) -> pd.DataFrame:
    """``part`` with the interval of ``estimate`` under the names of `bounds_of`."""
    lower, upper = bounds_of(estimate)
    named = with_named_bounds(part)
    if lower in named and upper in named:
        return named
    if not set(ENDS) <= set(part):
        return part.assign(**{lower: np.nan, upper: np.nan})
    how = method_of(part)
    if how and how.estimate in part:
        raise ArgumentError(
            f"this result has no interval for {estimate!r}: lower and upper are those of "
            f"{how.estimate!r}. Pass estimate={how.estimate!r}."
        )
    others = [name for name in ("estimate", "mean") if name in part and name != estimate]
    has_rival = any(_lies_within(part, name) for name in others)
    are_logarithms = estimate == "odds_ratio" and (part.lower < 0).any()
    if has_rival or are_logarithms or not _lies_within(part, estimate):
        raise ArgumentError(
            f"lower and upper may not be the interval of {estimate!r}. Put its bounds in the "
            f"columns {lower!r} and {upper!r}. Results of stats can be passed whole, or in a dict."
        )
    return part.assign(**{lower: part.lower, upper: part.upper})


def _lies_within(part: pd.DataFrame, name: str) -> bool:
    values = part[name].astype(float)
    slack = 1e-9 * values.abs()  # a share of 0 or 1 is its own bound, but for rounding
    return not ((values < part.lower - slack) | (values > part.upper + slack)).any()


def _mark_no_effect(ax: Axes, estimate: str, parts: Parts) -> None:
    """A line at an odds ratio of 1, or at a difference of 0. Means have none."""
    are_means = all(kind_of(part) == "marginal_means" for part in parts.values())
    if estimate == "odds_ratio":
        ax.axvline(1, color="0.6", lw=0.6, zorder=0)
        _log_axis(ax)
    elif estimate in ("estimate", "gain") and not are_means:
        ax.axvline(0, color="0.6", lw=0.6, zorder=0)


def _log_axis(ax: Axes) -> None:
    """On it, half the odds lie as far from 1 as twice the odds."""
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    if high / low < 5:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high / low < 300:
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda ratio, _: f"{ratio:g}"))
    ax.xaxis.set_minor_locator(NullLocator())


def _named_rows(
    part: pd.DataFrame, columns: list[str], estimate: str
) -> list[tuple[Any, str, dict[Any, Any]]]:
    """Each row's values in these columns, their words, and the row with its bounds."""
    namers = {name: wording.namer(name, part) for name in columns if name in part}
    return [
        (tuple(map(row.get, namers)), ", ".join(word(row[k]) for k, word in namers.items()), row)
        for row in _with_bounds(part, estimate).to_dict("records")
    ]

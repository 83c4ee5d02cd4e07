"""Estimates with their intervals, a row each."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from hanabi_analysis import wording
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.result_tables import (
    has_one_n,
    kind_of,
    row_keys,
    simulated_note,
    stacked,
)
from hanabi_analysis.figures.survey_plots import complete


def intervals(
    table: pd.DataFrame | Mapping[Any, pd.DataFrame],
    label: str,
    estimate: str = "estimate",
    group: str | None = None,
    xlabel: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A row for each ``label``, with ``estimate`` between ``lower`` and ``upper``, and its ``n``.

    With ``group``, each row has a marker for each group. A dict of tables is grouped by its keys.
    Simple effects, and means of cells, also name the levels at which they hold.

    >>> intervals(ha.stats.welch(study.participants), "contrast", xlabel="Points").get_xlabel()
    'Points'
    """
    whole, parts, group = stacked(table, group)
    complete(whole, label, estimate)
    parts = {name: part.dropna(subset=[label, estimate]) for name, part in parts.items()}
    parts = {name: part for name, part in parts.items() if len(part)}
    found = dict.fromkeys(key for part in parts.values() for key in row_keys(part))
    keys = [key for key in found if key not in (label, group) and whole[key].nunique() > 1]
    rows = {name: _named_rows(part, [label, *keys]) for name, part in parts.items()}
    names = {key: words for own in rows.values() for key, words, _ in own}
    ais = style.looks(whole[group or label]) if (group or label) in ("ai", "agent") else {}
    # A model's n is said once, since beside a row it would read as that row's.
    notes = {name: style.model_note(part) for name, part in parts.items() if has_one_n(part)}
    is_one = not group or (not isinstance(table, Mapping) and kind_of(whole) and has_one_n(whole))
    title, legend = (next(iter(notes.values()), ""), {}) if is_one else ("", notes)
    with style.drawing(whole, ax) as ax:
        ticks = [layout.wrap(style.plain(n), 0.4 * layout.cell(ax)[0]) for n in names.values()]
        pitch = max(7 + 9.5 * len(parts), 3 + layout.LINE * max(t.count("\n") + 1 for t in ticks))
        layout.set_height(ax, 65 + pitch * len(ticks))
        handles = {}
        for i, name in enumerate(parts):
            plain = style.GREYS[i % len(style.GREYS)] if group else style.NEUTRAL
            for key, _, row in rows[name]:
                y = list(names).index(key) + (i - (len(parts) - 1) / 2) * 0.8 / len(parts)
                ax.hlines(y, row.get("lower", np.nan), row.get("upper", np.nan), style.INK, lw=1)
                handles[name] = style.point(
                    ax, row[estimate], y, ais.get(row[group or label], plain)
                )
                if name not in notes and pd.notna(row.get("n")):
                    where, text = ax.get_yaxis_transform(), f"n = {row['n']:,.0f}"
                    ax.text(1.02, y, text, transform=where, size=style.SMALL, va="center")
        # Zero is a reference for effects, and not for means.
        if estimate == "estimate" and set(map(kind_of, parts.values())) != {"marginal_means"}:
            ax.axvline(0, color="0.6", lw=0.6, zorder=0)
        ax.set_yticks(range(len(ticks)), ticks)
        ax.set(ylim=(len(ticks) - 0.5, -0.5), xlabel=xlabel or style.title(estimate, whole))
        if group:
            labels = [f"{name} ({legend[name]})" if name in legend else name for name in parts]
            style.legend_above(ax, list(handles.values()), list(map(style.plain, labels)))
        if title:
            ax.set_title(title, loc="right", size=style.SMALL)
        if source := simulated_note(parts):
            style.stamp(ax.get_figure(root=True), style.plain(source))
    return ax


def _named_rows(part: pd.DataFrame, columns: list[str]) -> list[tuple[Any, str, dict[Any, Any]]]:
    """Each row's values in these columns, their words, and the row."""
    namers = {name: wording.namer(name, part) for name in columns if name in part}
    return [
        (tuple(map(row.get, namers)), ", ".join(word(row[k]) for k, word in namers.items()), row)
        for row in part.to_dict("records")
    ]

"""The shares of a question's answers, as stacked bars."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hanabi_analysis import wording
from hanabi_analysis.errors import (
    ArgumentError,
)
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.survey_plots import answer_levels, complete
from hanabi_analysis.metadata import words_for
from hanabi_analysis.stats.formula import column, is_ordered
from hanabi_analysis.stats.people import whose
from hanabi_analysis.study.codebook import usual_scale
from hanabi_analysis.text import natural

_MOST = 11  # answers that bars and a legend can tell apart
_LOW_POLE = re.compile(r"\b(dis(?!card)|un(?!der|sure)|bad|poor|worse|negative|difficult)", re.I)
_MIDDLE = re.compile(r"\b(neutral|neither|undecided|same)\b", re.I)
_BAR = 0.72  # of the height of a row


class _Item(NamedTuple):
    title: str
    labels: list[str]  # of its answers
    counts: pd.DataFrame  # of people: a row a group, and a column an answer
    note: str
    two_poles: bool


def likert(
    data: pd.DataFrame,
    question: str | Sequence[str],
    by: str | Sequence[str] | None = "ai",
    ax: Axes | None = None,
    answers: Sequence[Any] | None = None,
    centered: bool | None = None,
) -> Axes:
    """The share of each answer to ``question`` in each group, as bars that carry their counts.

    Each person counts once in a group. If they gave several answers there, those share their place.

    Parameters
    ----------
    question
        A column, or a list of them to draw under one legend.
    by
        The column of groups, a list of columns to cross, or None for everyone together.
    answers
        The whole scale, lowest first, such as ``range(1, 8)``. It is needed unless the study
        declares the question's answers or range, or the column is an ordered categorical.
    centered
        Whether the bars diverge from the middle of the scale. By default they do if the answers
        have two poles, and otherwise run from 0 to 100%.

    >>> len(likert(study.participants, "like").patches)  # five answers for three AIs
    15
    """
    names, by = ([x] if isinstance(x, str) else list(x) for x in (question, by or ()))
    items = _items(data, names, by, answers)
    centered = all(item.two_poles for item in items) if centered is None else centered
    stem, items = _shared_stem(items)
    labels, titles = _shared_legend(items)
    counts = np.vstack([item.counts.to_numpy() for item in items])
    with style.drawing(data, ax) as ax:
        ticks = _ticks(items, by, data, 0.3 * layout.cell(ax)[0])
        ax.set_yticks(range(len(ticks)), ticks)
        pitch = 5 + layout.LINE * max(tick.count("\n") + 1 for tick in ticks)
        places, bottom = _rows(ax, items, titles, pitch)
        ax.set_yticks(places, ticks)
        ax.tick_params(axis="y", length=0)
        layout.set_height(ax, 65 + pitch * bottom)
        style.legend_above(ax, _bars(ax, counts, places, centered), labels)
        ax.set_ylim(bottom, 0)
        ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 2.5, 5, 10]))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{abs(share):.0f}%"))
        shares = f"Share of answers to “{stem}”" if stem else "Share of answers"
        ax.set_xlabel(shares if titles else f"{items[0].title} ({items[0].note})")
    return ax


def as_text(value: object) -> str:
    """An answer as text, the same for 3, 3.0 and "3"."""
    return wording.as_text(value).strip()


def _declared_scale(name: str, data: pd.DataFrame) -> list[str] | None:
    """All the answers that could be given, lowest first, if the study or the column lists them."""
    words, values = words_for(name, data), column(data, name)
    labels = words.get("labels")
    if labels and set(map(as_text, values.dropna())) <= set(labels):
        return list(labels)
    if is_ordered(values):
        return list(map(as_text, values.cat.categories))
    if values.dtype.kind == "b":
        return ["False", "True"]
    low, high = words.get("range", (0, _MOST))
    if high - low < _MOST and low % 1 == high % 1 == 0:
        return [str(step) for step in range(int(low), int(high) + 1)]
    return None


def _shown_scale(items: "Sequence[pd.Series[Any]]") -> list[str]:
    """A usual scale of agreement whose every step was chosen. Any other could have more steps."""
    name = items[0].name
    found = sorted({as_text(value) for item in items for value in item.dropna()}, key=natural)
    if len(found) > _MOST:
        raise ArgumentError(f"{name!r} has {len(found)} different answers, too many for bars")
    usual = usual_scale(found)
    if usual and len(usual) == len(found):
        return usual
    if all(re.fullmatch(r"-?\d+", answer) for answer in found):
        example = "answers=range(1, 8) for 1 to 7"
    else:
        example = f"answers={usual or found}"
    raise ArgumentError(
        f"the scale of {name!r} is not known. List every answer that could be given, lowest "
        f"first, such as {example}."
    )


def _check_scale(values: "pd.Series[Any]", scale: list[str]) -> None:
    if unknown := sorted(set(map(as_text, values)) - set(scale)):
        raise ArgumentError(
            f"{values.name!r} has the answer {unknown[0]!r}, which is not among {scale}. "
            "List them all in answers=."
        )
    if len(set(scale)) < len(scale):
        raise ArgumentError(f"answers= names an answer twice: {scale}")


def _has_two_poles(labels: list[str]) -> bool:
    """Whether the answers run from one side to its opposite, as agreement does and age does not."""
    if len(labels) < 3:
        return False
    if neutral := [place for place, label in enumerate(labels) if _MIDDLE.search(label)]:
        return neutral == [(len(labels) - 1) / 2]  # the sides meet there, or the scale is uneven
    are_numbers = all(re.fullmatch(r"-?\d+", label) for label in labels)
    ends = labels[0].casefold(), labels[-1].casefold()
    return are_numbers or bool(_LOW_POLE.search(labels[0])) or ends == ("never", "always")


def _items(
    data: pd.DataFrame, names: list[str], by: list[str], answers: Sequence[Any] | None
) -> list[_Item]:
    if not names:
        raise ArgumentError("likert needs at least one question")
    rows = {name: complete(data, name, *by) for name in names}
    values = {name: column(own, name) for name, own in rows.items()}
    if answers is None:
        scales = {name: _declared_scale(name, data) for name in names}
    else:
        scales = {name: list(map(as_text, answers)) for name in names}
    # The other items share a scale, which one of them alone might not show.
    undeclared = [values[name] for name in names if scales[name] is None]
    items = []
    for name, own in values.items():
        scale = scales[name] or _shown_scale(undeclared or [own])
        _check_scale(own, scale)
        keys = [column(rows[name], key) for key in by]
        groups = [pd.Categorical(key, answer_levels(key)) for key in keys]
        weights = whose(rows[name], np.full(len(own), True)).weights(keys)
        texts = np.array(list(map(as_text, own)))
        counts = pd.crosstab(groups or np.zeros(len(own)), texts, weights, aggfunc="sum")
        counts = counts.reindex(columns=scale).fillna(0)
        labels = list(map(style.labeler(name, data), scale))
        note = style.count_note(len(own), len(data))
        title = style.title(name, data)
        items.append(_Item(title, labels, counts, note, _has_two_poles(labels)))
    if len({len(item.labels) for item in items}) > 1:
        sizes = ", ".join(f"{n} has {len(i.labels)}" for n, i in zip(values, items, strict=True))
        raise ArgumentError(f"items under one legend need equally many answers, but {sizes}")
    return items


def _shared_stem(items: list[_Item]) -> tuple[str, list[_Item]]:
    """The question that the items of one grid begin with, and the items without it."""
    stems, rests = zip(*(wording.stem_and_item(item.title) for item in items), strict=True)
    if len(items) < 2 or len(set(stems)) > 1:
        return "", items
    return stems[0], [item._replace(title=rest) for item, rest in zip(items, rests, strict=True)]


def _shared_legend(items: list[_Item]) -> tuple[list[str], list[str]]:
    """The legend's labels, and the titles of several items. If their words differ, it counts."""
    labels = items[0].labels
    if all(item.labels == labels for item in items):
        return labels, [f"{item.title} ({item.note})" for item in items if len(items) > 1]
    ends = [f"1 = {item.labels[0]}, {len(labels)} = {item.labels[-1]}" for item in items]
    titles = [f"{item.title} ({own}; {item.note})" for item, own in zip(items, ends, strict=True)]
    return [str(code + 1) for code in range(len(labels))], titles


def _ticks(items: list[_Item], by: list[str], data: pd.DataFrame, room: float) -> list[str]:
    """Each bar's group and n. Under several items they share a line, to keep the figure short."""
    if not by:
        return [""] * len(items)
    ticks, between = [], "\n" if len(items) == 1 else ", "
    for group, n in (size for item in items for size in item.counts.sum(axis=1).items()):
        values = zip(by, group if isinstance(group, tuple) else [group], strict=True)
        name = ", ".join(style.labeler(key, data)(value) for key, value in values)
        ticks.append(layout.wrap(f"{name}{between}n = {n:,.0f}", room))
    return ticks


def _rows(
    ax: Axes, items: list[_Item], titles: list[str], pitch: float
) -> tuple[list[float], float]:
    """Write the items' titles. Returns the bars' places and the bottom, in rows of ``pitch``."""
    places, y, room = [], 0.0, layout.inner_width(ax) - 10
    for i, item in enumerate(items):
        if titles:
            title = layout.wrap(titles[i], room)
            y += (layout.LINE * len(title.splitlines()) + 5) / pitch
            where = ax.get_yaxis_transform()
            text = ax.text(0.01, y, title, transform=where, size=style.SMALL, va="bottom")
            text.set(bbox={"color": "white", "pad": 0}, in_layout=False)
        places += [y + row + 0.5 for row in range(len(item.counts))]
        y += len(item.counts)
    return places, y


def _bars(ax: Axes, counts: Any, places: list[float], centered: bool) -> list[Any]:
    """Draw a bar for each row of ``counts``, and return a handle for each answer."""
    shares, steps = 100 * counts / counts.sum(axis=1, keepdims=True), counts.shape[1]
    left = np.zeros(len(counts))
    colors = mpl.colormaps["BuGn"](np.linspace(0.12, 0.95, steps))
    if centered:
        left = -(shares * np.clip(steps / 2 - np.arange(steps), 0, 1)).sum(axis=1)
        colors = mpl.colormaps["BrBG"](np.linspace(0.1, 0.9, steps))
        ax.axvline(0, color=style.INK, lw=0.6, zorder=0)
    span = np.ptp(left) + 110 if centered else 100
    fits = shares / span * layout.inner_width(ax) - 2
    handles = []
    for share, count, room, color in zip(shares.T, counts.T, fits.T, colors, strict=True):
        bars = ax.barh(places, share, _BAR, left, color=color, ec=style.INK, lw=0.4)
        numbers = [f"{n:,.1f}".removesuffix(".0") for n in count]
        texts = np.where(list(map(layout.measure, numbers)) <= room, numbers, "")
        ax.bar_label(bars, texts, label_type="center", size=style.SMALL, color=style.ink_on(color))
        handles.append(bars)
        left = left + share
    for bar in ax.patches:
        bar.sticky_edges.x[:] = [] if centered else [0, 100]
    ax.autoscale(axis="x")
    return handles

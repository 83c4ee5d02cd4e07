"""Plots of a survey's answers, by themselves and against an outcome."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator

from hanabi_analysis import wording
from hanabi_analysis.errors import (
    ArgumentError,
    InsufficientDataError,
    check_count,
    warn,
)
from hanabi_analysis.figures import layout, style
from hanabi_analysis.figures.style import levels
from hanabi_analysis.stats.describe import coded, means
from hanabi_analysis.stats.formula import column, numbers
from hanabi_analysis.study.codebook import usual_scale

_MOST = 11  # answers that bars and a legend can tell apart
_RANGES = ((1, 5), (1, 7), (0, 1), (0, 4), (0, 6), (1, 10), (0, 10), (-2, 2), (-3, 3))
_LOW_POLE = re.compile(r"\b(dis(?!card)|un(?!der|sure)|bad|poor|worse|negative|difficult)", re.I)
_MIDDLE = re.compile(r"\b(neutral|neither|undecided|same)\b", re.I)
_BAR = 0.72  # of the height of a row


class AnswerScale(NamedTuple):
    """Answers as text, lowest first. ``remark`` says what was assumed about them."""

    answers: list[str]
    remark: str = ""


class _Item(NamedTuple):
    title: str
    labels: list[str]  # of its answers
    counts: pd.DataFrame  # a row a group, and a column an answer
    note: str
    two_poles: bool


def as_text(value: object) -> str:
    """An answer as text, the same for 3, 3.0 and "3"."""
    return wording.as_text(value).strip()


def scale_of(items: "Sequence[pd.Series[Any]]", answers: Sequence[Any] | None) -> AnswerScale:
    """The one scale of these items: ``answers``, their own order, or the usual one that fits."""
    name, dtype = items[0].name, items[0].dtype
    found = sorted({as_text(value) for item in items for value in item.dropna().unique()})
    if answers is not None:
        order = list(map(as_text, answers))
        if unknown := [answer for answer in found if answer not in order]:
            raise ArgumentError(f"{name!r} has the answer {unknown[0]!r}, which answers= lacks")
        if len(set(order)) < len(order):
            raise ArgumentError(f"answers= names an answer twice: {order}")
        return AnswerScale(order)
    if has_order(items[0]):
        return AnswerScale(list(map(as_text, dtype.categories)))  # type: ignore[union-attr]
    if len(found) > _MOST:
        raise ArgumentError(f"{name!r} has {len(found)} different answers, too many for bars")
    if all(re.fullmatch(r"-?\d+(\.\d+)?", answer) for answer in found):
        return _numeric(found)
    if usual := usual_scale(found):
        return AnswerScale(usual)
    if len(found) > 2:
        message = f"the order of the answers to {name!r} is not known. List them in answers=."
        warn(message)
        return AnswerScale(found, "answers in no order")
    return AnswerScale(found)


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


def has_two_poles(labels: list[str], scale: AnswerScale) -> bool:
    """Whether the answers run from one side to its opposite, as agreement does and age does not."""
    if len(labels) < 3 or "no order" in scale.remark:
        return False
    ratings = [list(map(str, range(low, high + 1))) for low, high in _RANGES]
    ends = labels[0].casefold(), labels[-1].casefold()
    in_words = _LOW_POLE.search(labels[0]) or _MIDDLE.search(labels[len(labels) // 2])
    return labels in ratings or bool(in_words) or ends == ("never", "always")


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
        _outcome_axis(ax, rows, outcome)
        if len(keys) > 1:
            names = list(map(style.labeler("ai", data), groups))
            style.legend_above(ax, [handles[g] for g in groups], names)
        ax.set_xlim(-0.5, len(answers) - 0.5)
        style.counts_below(ax, list(map(place, summary.to_dict("records"))), summary.n)
        layout.names_below(ax, list(map(style.labeler(question, data), answers)))
        note = style.count_note(len(rows), len(data), points.person.nunique())
        ax.set_xlabel(f"{title} ({note})")
    return ax


def likert(
    data: pd.DataFrame,
    question: str | Sequence[str],
    by: str | Sequence[str] | None = "ai",
    ax: Axes | None = None,
    answers: Sequence[Any] | None = None,
    centered: bool | None = None,
) -> Axes:
    """The share of each answer to ``question`` in each group, as bars that carry their counts.

    Parameters
    ----------
    question
        A column, or a list of them to draw under one legend.
    by
        The column of groups, a list of columns to cross, or None for everyone together.
    answers
        The whole scale, lowest first. Ordered categoricals and the usual scales of agreement need
        none. Numbers are taken to come from the shortest usual range, such as 1 to 5.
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


def _numeric(found: list[str]) -> AnswerScale:
    for low, high in _RANGES:
        if set(found) <= set(steps := list(map(str, range(low, high + 1)))):
            ends = {steps[0], steps[-1]} <= set(found)
            return AnswerScale(steps, "" if ends else f"scale taken as {low} to {high}")
    return AnswerScale(sorted(found, key=float))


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
    y = numbers(coded(rows, outcome)[outcome], outcome)
    person = np.arange(len(rows))
    if "participant" in rows:  # a row without one is a person of its own
        codes, _ = pd.factorize(rows.participant)
        person = np.where(codes < 0, len(rows) + person, codes)
    points = pd.DataFrame({"person": person, "place": places})
    rng = np.random.default_rng(0)
    jitter = rng.uniform(-1, 1, len(rows)) * min(step / 3, 0.2)
    if not points.duplicated().any():  # a person's points shift alike, so that slopes stay true
        jitter = pd.Series(jitter).groupby(person).transform("first").to_numpy()
    if rows[outcome].dtype.kind in "bO":  # with so few values, the points would hide each other
        y = y + rng.uniform(-0.04, 0.04, len(rows)) * max(1, np.ptp(y))
    return points.assign(x=points.place + jitter, y=y)


def _join_people(ax: Axes, points: pd.DataFrame) -> None:
    centers = points.groupby(["person", "place"])[["x", "y"]].mean()
    repeated = centers[centers.index.get_level_values("person").duplicated(keep=False)]
    if lines := [own.to_numpy() for _, own in repeated.groupby("person")]:
        alpha = float(np.clip(12 / len(lines), 0.15, 0.6))
        ax.add_collection(LineCollection(lines, color="0.45", lw=0.4, alpha=alpha, zorder=0.5))


def _outcome_axis(ax: Axes, rows: pd.DataFrame, outcome: str) -> None:
    """Label the outcome, and leave room below it for the row of n."""
    values, (low, high) = rows[outcome], ax.get_ylim()
    if outcome in ("score", "strict_score") and values.between(0, 25).all():
        low, high = -0.5, 25.5
        ax.set_yticks(range(0, 26, 5))
    elif isinstance(values.dtype, pd.CategoricalDtype):
        answers = values.dtype.categories
        low, high = 0.7, len(answers) + 0.3
        ax.set_yticks(range(1, len(answers) + 1), list(map(style.labeler(outcome, rows), answers)))
    elif values.dtype.kind == "b":
        low, high = -0.06, 1.06
        ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    else:
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    ax.set_ylim(low - 0.1 * (high - low), high)
    ax.set_ylabel("Share of strike-outs" if outcome == "strikeout" else style.title(outcome, rows))


def _items(
    data: pd.DataFrame, names: list[str], by: list[str], answers: Sequence[Any] | None
) -> list[_Item]:
    if not names:
        raise ArgumentError("likert needs at least one question")
    rows = {name: complete(data, name, *by) for name in names}
    values = {name: column(own, name) for name, own in rows.items()}
    # Items with no order of their own share a scale, which one of them alone might not show.
    loose = [own for own in values.values() if not has_order(own)]
    shared = scale_of(loose, answers) if loose else AnswerScale([])
    items = []
    for name, own in values.items():
        scale = scale_of([own], answers) if has_order(own) else shared
        keys = [column(rows[name], key) for key in by]
        groups = [pd.Categorical(key, answer_levels(key)) for key in keys]
        counts = pd.crosstab(groups or np.zeros(len(own)), np.array(list(map(as_text, own))))
        counts = counts.reindex(columns=scale.answers, fill_value=0)
        labels = list(map(style.labeler(name, data), scale.answers))
        note = "; ".join(filter(None, [style.count_note(len(own), len(data)), scale.remark]))
        title = style.title(name, data)
        items.append(_Item(title, labels, counts, note, has_two_poles(labels, scale)))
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
        ticks.append(layout.wrap(f"{name}{between}n = {n:,}", room))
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
        texts = np.where([layout.measure(str(n)) for n in count] <= room, count.astype(str), "")
        ax.bar_label(bars, texts, label_type="center", size=style.SMALL, color=style.ink_on(color))
        handles.append(bars)
        left = left + share
    for bar in ax.patches:
        bar.sticky_edges.x[:] = [] if centered else [0, 100]
    ax.autoscale(axis="x")
    return handles

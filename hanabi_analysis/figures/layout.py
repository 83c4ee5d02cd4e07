"""Fitting names, labels and legends to a plot: fonts that have their letters, and room.

Lengths are in points. The room is worked out from the figure's size, and not from its layout,
which depends on what is fitted here.
"""

import math
import re
import warnings
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter

from hanabi_analysis.errors import warn

MISSING_GLYPH = r"Glyph \d+ .*missing from"  # matplotlib's warning, for each character and drawing
SMALL = 7.0  # no type is smaller in print
LINE = 1.25 * SMALL
OWN_FIGURE = "_own_figure"  # an attribute of axes
_SLANTED = 85  # the longest line of a name that is set at a slant
_KEY, _BETWEEN = 1.6 * SMALL, 1.0 * SMALL  # a legend's handle with its gap, and between columns
_LEGEND: dict[str, Any] = {
    "fontsize": SMALL,
    "frameon": False,
    "handlelength": 1.2,
    "handletextpad": 0.4,
    "columnspacing": 1.0,
    "labelspacing": 0.3,
    "borderaxespad": 0,
}


class _Names(Formatter):
    """Names for the ticks at 0, 1, 2..., wrapped for the size at which the figure is drawn."""

    def __init__(self, ax: Axes, names: Sequence[str], room: float | None = None) -> None:
        self._ax, self._names, self._room = ax, names, room
        self.overhang = 0.7 * min(measure(names[0]), room or 0)  # to the left, at a slant

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: Any) -> list[str]:
        room = self._room or inner_width(self._ax) / len(self._names) - 3
        named = dict(enumerate(self._names))
        return [wrap(named.get(value, ""), room) for value in values]


def cover(figure: Figure, axes: list[Axes] | None = None) -> None:
    """Let each text fall back on installed fonts that have its characters, or else warn once.

    With ``axes``, only their texts are looked at.
    """
    for ax in figure.axes if axes is None else axes:
        ax.get_xticklabels(), ax.get_yticklabels()  # ticks get their text only when asked
    lacking: set[str] = set()
    for text in [t for ax in axes for t in ax.findobj(Text)] if axes else figure.findobj(Text):
        if text.get_text().isascii():
            continue
        own = _characters(font_manager.findfont(text.get_fontproperties()))
        if needed := {char for char in text.get_text() if char.isprintable()} - own:
            families, left = _fallbacks(frozenset(needed))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
            lacking |= left
    told = vars(figure).setdefault("_lacking", set())
    if new := sorted(lacking - told):
        told.update(new)
        # A notebook draws the figure later, when matplotlib would warn of each character again.
        codes = "|".join(str(ord(char)) for char in new)
        warnings.filterwarnings("ignore", f"Glyph ({codes}) ", UserWarning)
        message = (
            f"no installed font has {''.join(new[:12])!r}, so the figure shows boxes instead. "
            "Install one that does, such as Noto Sans for that script, or rename these labels."
        )
        warn(message)


@lru_cache(4096)
def measure(text: str, size: float = SMALL) -> float:
    """The width of the longest line."""
    font = FontProperties(family="DejaVu Sans", size=size)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", MISSING_GLYPH)
        lines = text.split("\n")
        return max(text_to_path.get_text_width_height_descent(x, font, False)[0] for x in lines)


def wrap(text: str, room: float, size: float = SMALL) -> str:
    """``text`` in lines of at most ``room``. A word is cut only if it is longer than a line."""
    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for word in (piece.replace("\0", " ") for piece in _pieces(paragraph)):
            whole = measure(word.rstrip(), size) <= room or word.startswith("n = ")
            for piece in [word] if whole else re.findall(r"\\\$|.", word):
                if lines[-1] and measure((lines[-1] + piece).rstrip(), size) > room:
                    lines.append("")
                lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def cell(ax: Axes) -> tuple[float, float]:
    """The width and height of the axes' share of their figure."""
    width, height = 72 * ax.get_figure(root=True).get_size_inches()  # type: ignore[union-attr]
    if (spec := ax.get_subplotspec()) is None:
        return width * ax.get_position().width, height * ax.get_position().height
    rows, columns, *_ = spec.get_geometry()
    return width * len(spec.colspan) / columns, height * len(spec.rowspan) / rows


def inner_width(ax: Axes) -> float:
    """About how wide the axes will be, between the labels beside them."""
    return max(cell(ax)[0] - _left(ax) - _right(ax), 30)


def names_below(ax: Axes, names: Sequence[str]) -> None:
    """Name the places 0, 1, 2... on the x axis. They slant if they do not fit side by side."""
    room = inner_width(ax) / len(names) - 3
    words = [word for name in names for line in name.split("\n") for word in _pieces(line)]
    too_wide = any(measure(word.replace("\0", " ").rstrip()) > room for word in words)
    slant = too_wide or any(wrap(name, room).count("\n") > 3 for name in names)
    ax.set_xticks(range(len(names)))
    if slant:
        names = [name.replace("\n", ", ") for name in names]
        longest = _SLANTED if room > 3 * LINE else math.inf  # a second line needs room beside it
        ax.xaxis.set_major_formatter(_Names(ax, names, longest))
        for label in ax.get_xticklabels():
            label.set(rotation=45 if room > LINE else 90, rotation_mode="anchor", ha="right")
        _grow(ax, 0.7 * min(max(map(measure, names)), longest) - LINE)
    else:
        ax.xaxis.set_major_formatter(_Names(ax, names))
        _grow(ax, LINE * (max(wrap(name, room).count("\n") for name in names) - 1))


def set_height(ax: Axes, points: float) -> None:
    """Change the figure's height, if we made it for this plot alone."""
    if vars(ax).get(OWN_FIGURE):
        ax.figure.set_figheight(points / 72)  # type: ignore[union-attr]


def legend_above(ax: Axes, handles: list[Any], labels: list[str]) -> None:
    """A legend above the axes, where it hides nothing, in as few rows as fit."""
    _grow(ax, _place_legend(ax, handles, labels) - 2 * LINE)


def refit_legend(ax: Axes) -> None:
    """Arrange a legend of ours again, if the figure's new size asks for it."""
    if entries := getattr(ax.get_legend(), "_entries", None):
        handles, labels, arrangement = entries
        if _arrangement(ax, labels) != arrangement:
            _place_legend(ax, handles, labels)


def labels_of(ax: Axes) -> tuple[Text, Text, Text]:
    """The labels of x and y, and the title."""
    return ax.xaxis.label, ax.yaxis.label, ax.title


def wrap_labels(ax: Axes) -> None:
    """Break the axis labels and the title, where they would run off the plot."""
    width, height = cell(ax)
    # A label is centred on the axes, so the nearer margin bounds it.
    across = min(inner_width(ax) + 2 * min(_left(ax), _right(ax)), width) - 2
    lines = max((label.get_text().count("\n") for label in ax.get_xticklabels()), default=0)
    slanted = getattr(ax.xaxis.get_major_formatter(), "overhang", 0)
    upright = max(height - 50 - max(LINE * lines, slanted), 0.5 * height)
    for text, room in zip(labels_of(ax), (across, upright, across), strict=True):
        if not re.search(r"(?<!\\)\$", text.get_text()):  # mathematics must stay in one piece
            text.set_text(wrap(text.get_text(), room, float(text.get_fontsize())))
    _grow(ax, LINE * ax.get_xlabel().count("\n"))


def _fallbacks(needed: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Families that have these characters, and the characters that none has."""
    fonts = [font for font in font_manager.fontManager.ttflist if "Last Resort" not in font.name]
    upright = [font for font in fonts if font.style == "normal" and font.weight in (400, "normal")]
    # One font for a whole name if there is one, and a sans-serif if there is a choice.
    upright.sort(key=lambda f: (-len(needed & _characters(f.fname)), "Sans" not in f.name, f.name))
    families = []
    for font in upright:
        if needed & _characters(font.fname):
            families.append(font.name)
            needed -= _characters(font.fname)
    return families, needed


@cache
def _characters(path: str) -> frozenset[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):  # removed since matplotlib listed it, or of bitmaps
        return frozenset()
    return frozenset(map(chr, font.get_charmap()))


def _pieces(line: str) -> list[str]:
    """Split where a line may break: after a space, or a mark that joins words but not numbers."""
    return re.split(r"(?<= )|(?<=[^\d\s][-_/])", line.replace("n = ", "n\0=\0"))


def _left(ax: Axes) -> float:
    ticks = [measure(label.get_text()) for label in ax.get_yticklabels()]
    slanted = getattr(ax.xaxis.get_major_formatter(), "overhang", 0)
    return max(max(ticks, default=0) + 10 + 12 * len(ax.get_ylabel().splitlines()), slanted)


def _right(ax: Axes) -> float:
    beside = ax.get_yaxis_transform()
    notes = [t for t in ax.texts if t.get_transform() == beside and t.get_position()[0] > 1]
    return 4 + max((measure(text.get_text()) + 4 for text in notes), default=0)


def _grow(ax: Axes, points: float) -> None:
    set_height(ax, cell(ax)[1] + max(points, 0))


def _columns(entries: int, count: int) -> list[list[int]]:
    """Which entries each column of a legend has. A wide one reads across, and a tall one down."""
    if entries > count**2:
        return [part.tolist() for part in np.array_split(range(entries), count)]
    return [list(range(start, entries, count)) for start in range(count)]


def _arrangement(ax: Axes, labels: list[str]) -> tuple[list[str], int, bool]:
    """The wrapped labels, the number of columns, and whether these fit over the axes alone."""
    room = cell(ax)[0] - _right(ax) - 10
    labels = [wrap(label, room - _KEY) for label in labels]
    for rows in range(1, len(labels) + 1):
        columns = _columns(len(labels), math.ceil(len(labels) / rows))
        widths = [max(measure(labels[i]) for i in column) + _KEY for column in columns]
        if (width := sum(widths) + _BETWEEN * (len(columns) - 1)) <= room:
            break
    return labels, len(columns), width + SMALL <= inner_width(ax)


def _place_legend(ax: Axes, handles: list[Any], labels: list[str]) -> float:
    """Returns the legend's height."""
    arrangement = wrapped, columns, centered = _arrangement(ax, labels)
    place = ("lower center", (0.5, 1)) if centered else ("lower right", (1, 1))
    options: dict[str, Any] = _LEGEND | {
        "ncols": columns,
        "loc": place[0],
        "bbox_to_anchor": place[1],
    }
    order = [i for column in _columns(len(labels), columns) for i in column]
    legend = ax.legend([handles[i] for i in order], [wrapped[i] for i in order], **options)
    vars(legend)["_entries"] = handles, labels, arrangement
    lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in wrapped)
    if title := ax.get_title("left"):
        ax.set_title(title, loc="left", pad=LINE * lines + 9, weight="bold", size=8)
    return LINE * lines

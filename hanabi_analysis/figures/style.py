"""The look that all figures share."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from hanabi_analysis import wording
from hanabi_analysis.agents.running import AIS
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.figures import layout
from hanabi_analysis.figures.layout import SMALL as SMALL
from hanabi_analysis.figures.layout import legend_above as legend_above
from hanabi_analysis.metadata import LABEL, is_marked

WIDTHS = {"column": 3.5, "page": 7.16}  # inches, in IEEE's two-column layout
FEWEST = 5  # people, for an interval to be drawn
INK = "#222222"
_STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # ships with matplotlib, so every machine draws the same
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.labelsize": 8,
    "xtick.labelsize": SMALL,
    "ytick.labelsize": SMALL,
    "legend.fontsize": SMALL,
    "legend.frameon": False,
    "legend.columnspacing": 1.0,
    "legend.handlelength": 1.2,
    "legend.handletextpad": 0.4,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "text.usetex": False,
}


class Look(NamedTuple):
    """How a group is drawn. Colour is never the only cue."""

    color: str
    marker: str


# Paul Tol's high-contrast scheme: distinct under colour blindness, and in greyscale.
_AI_LOOKS = dict(zip(AIS, map(Look, ("#DDAA33", "#BB5566", "#004488"), "os^"), strict=True))
_OTHER_LOOKS = tuple(
    map(Look, ("#117733", "#2288CC", "#DD6611", "#332211", "#AA4499", "#44AA99"), "DvPX<>")
)
GREYS = tuple(
    map(Look, ("#222222", "#FFFFFF", "#999999") * 2, "oDvPX<")
)  # for groups other than AIs
NEUTRAL = Look("#555555", "o")


def looks(ais: "pd.Series[Any]") -> dict[Any, Look]:
    """A look for each AI that occurs. It is the same in every plot, unless two others' collide."""
    found: dict[Any, Look] = {}
    for ai in levels(ais):
        start = zlib.crc32(str(ai).encode()) % len(_OTHER_LOOKS)
        choices = _OTHER_LOOKS[start:] + _OTHER_LOOKS[:start]
        mixed = (Look(a.color, b.marker) for b in reversed(choices) for a in choices)
        free = next((x for x in (*choices, *mixed) if x not in found.values()), choices[0])
        found[ai] = _AI_LOOKS.get(ai, free)
    return found


def palette(data: pd.DataFrame) -> dict[str, str]:
    """The colour of each AI in ``data``, for plots of your own: ``palette=palette(data)``.

    >>> palette(study.participants)["intentional"]
    '#004488'
    """
    return {ai: look.color for ai, look in looks(data["ai"]).items()}


def levels(values: "pd.Series[Any]") -> list[Any]:
    """The values that occur, in their order."""
    found = list(values.astype("category").cat.remove_unused_categories().cat.categories)
    if isinstance(values.dtype, pd.CategoricalDtype):
        return found
    return sorted(found, key=lambda value: AIS.index(value) if value in AIS else len(AIS))


def escape_mathtext(text: object) -> str:
    """Text that matplotlib will not read as mathematics."""
    return str(text).replace("$", r"\$")


def title(column: str, data: object) -> str:
    """A column's name in words: the question's, if ``data`` carries it."""
    return escape_mathtext(wording.title(column, data))


def labeler(column: str, data: object) -> Callable[[object], str]:
    """A function that puts the column's values in the words that ``data`` carries."""
    return lambda value: escape_mathtext(wording.answer(value, column, data))


def inches(width: str | float) -> float:
    """A figure's width, given as ``"column"``, ``"page"`` or a number of inches."""
    if isinstance(width, str) and width in WIDTHS:
        return WIDTHS[width]
    if not isinstance(width, Real) or not 1.5 <= float(width) <= 20:
        raise ArgumentError(f"width must be 'column', 'page' or 1.5 to 20 inches, not {width!r}")
    return float(width)


@contextmanager
def _styled() -> Iterator[None]:
    # Load the backend first: it switches notebooks' display on, which the context would undo.
    plt.draw_if_interactive()  # type: ignore[no-untyped-call]
    with mpl.rc_context(_STYLE):
        yield


def panels(
    rows: int = 1,
    columns: int = 1,
    width: str | float = "page",
    height: float = 2.4,
    titles: Iterable[str] = (),
    simulated: bool = False,
    **options: Any,
) -> tuple[Figure, list[Axes]]:
    """A figure at its printed width, and its axes in reading order.

    ``width`` is as for `save`, and ``height`` that of one row, in inches. ``simulated`` stamps
    the figure as showing simulated data. Other options go to ``matplotlib.pyplot.subplots``.

    >>> figure, (left, right) = panels(1, 2, titles=["Before", "After"])
    >>> float(figure.get_figwidth())
    7.16
    """
    with _styled():
        size = (inches(width), height * rows)
        figure, _ = plt.subplots(
            rows, columns, figsize=size, dpi=130, layout="constrained", **options
        )
        for ax, text in zip(figure.axes, titles, strict=False):
            wrapped = layout.wrap(escape_mathtext(text), 0.75 * layout.cell(ax)[0], 8)
            ax.set_title(wrapped, loc="left", weight="bold")
        layout.cover(figure)
        if simulated:
            stamp(figure)
    return figure, list(figure.axes)


@contextmanager
def drawing(
    data: pd.DataFrame, ax: Axes | None, width: str = "column", height: float = 2.4
) -> Iterator[Axes]:
    """Draw ``data`` in our style, on ``ax`` or on a new figure."""
    with _styled():
        own = ax is None
        ax = ax or panels(width=width, height=height)[1][0]
        vars(ax)[layout.OWN_FIGURE] = own
        yield ax
        figure: Any = ax.get_figure(root=True)
        layout.wrap_labels(ax)
        vars(ax)[layout.OWN_FIGURE] = False
        layout.cover(figure, [ax])
        if is_marked(data):
            stamp(figure)


def stamp(figure: Any, label: str = LABEL) -> None:
    """Say at the foot of a figure that it shows simulated data. The layout makes room for it."""
    if LABEL not in (text := figure.get_supxlabel()):
        size = {} if text else {"size": SMALL, "weight": "bold"}
        figure.supxlabel(f"{text}\n{label}".strip(), **size)


def point(ax: Axes, x: Any, y: Any, look: Look) -> Line2D:
    """The marker of an estimate."""
    return ax.plot(x, y, look.marker, ms=4.5, mfc=look.color, mec=INK, mew=0.6)[0]


def ink_on(color: Any) -> str:
    """Black or white, whichever reads on ``color``."""
    luminance = np.dot(np.power(to_rgb(color), 2.2), [0.2126, 0.7152, 0.0722])
    return "black" if luminance > 0.2 else "white"


def counts_below(ax: Axes, places: Sequence[float], counts: Iterable[int]) -> None:
    """A row of n along the foot of the axes, set on end if the numbers would touch."""
    texts = list(map(str, counts))
    shares = (ax.transScale + ax.transLimits).transform([(x, 1) for x in places])[:, 0]
    halves = np.array([layout.measure(text) / 2 for text in texts])
    gaps = np.abs(np.diff(shares)) * layout.inner_width(ax) - halves[1:] - halves[:-1]
    angle = 90 if any(gaps < 1) else 0
    look: dict[str, Any] = {"size": SMALL, "va": "bottom"}
    for x, text in zip(places, texts, strict=True):
        ax.text(
            x, 0.01, text, transform=ax.get_xaxis_transform(), ha="center", rotation=angle, **look
        )
    ax.text(0, 0.01, "n ", transform=ax.transAxes, ha="right", **look)


def count_note(used: int, total: int, people: int | None = None) -> str:
    """How many rows a plot shows, of how many ``people`` if fewer, and how many it leaves out."""
    whose = (
        f" from {people:,} {'person' if people == 1 else 'people'}"
        if people and people < used
        else ""
    )
    return f"n = {used:,}{whose}" + (f"; {total - used:,} left out" if total > used else "")


def model_note(table: pd.DataFrame) -> str:
    """`count_note` for a table with a model's ``n`` and ``dropped``."""
    return count_note(table.n.iloc[0], table.n.iloc[0] + table.dropped.iloc[0])

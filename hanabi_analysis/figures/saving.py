"""Saving figures for print."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from hanabi_analysis.errors import ArgumentError, check_type
from hanabi_analysis.figures import layout
from hanabi_analysis.figures.style import SMALL, inches
from hanabi_analysis.files import StrPath
from hanabi_analysis.game.record import Position
from hanabi_analysis.metadata import LABEL, is_marked
from hanabi_analysis.output import save_files
from hanabi_analysis.study import gate

_MAX_HEIGHT = 9.0  # inches of text on an IEEE page, less a caption
_STAMP_HEIGHT = 0.16  # inches
_DPI = 600  # IEEE's minimum for line art
_SETTINGS: dict[Any, Any] = {
    "pdf.fonttype": 42,  # embedded TrueType; IEEE rejects Type 3
    "svg.fonttype": "path",
    "svg.hashsalt": "hanabi-analysis",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",  # "tight" would change the width
}
_PNG: dict[str, Any] = {"pil_kwargs": {"compress_level": 3}}
# Where each format keeps a description, and the dates and versions that would change its bytes.
_FORMATS: dict[str, tuple[str, dict[str, Any]]] = {
    "pdf": ("Subject", {"CreationDate": None, "Creator": None, "Producer": None}),
    "svg": ("Description", {"Date": None, "Creator": None}),
    "png": ("Description", {"Software": None}),
}
# Each is told of every exhibit that is saved. The report adds one.
LISTENERS: list[Callable[["Exhibit"], None]] = []


class Exhibit(NamedTuple):
    """A figure, a table or some sentences, as files that are ready to be saved."""

    source: object  # the figure, table or part
    files: dict[Path, bytes]
    caption: str = ""
    size: tuple[float, ...] = ()  # of a figure, in inches


@runtime_checkable
class Drawable(Protocol):
    """Something that draws itself for print, as a position does."""

    def _figure_(self, width: float) -> Figure: ...


def save(
    figure: Figure | Axes | Drawable,
    name: StrPath,
    width: str | float = "column",
    height: float | None = None,
    simulated: bool = False,
    caption: str | None = None,
    *,
    private: bool = False,
) -> None:
    """Write ``name.pdf``, ``name.svg`` and ``name.png``, to be printed without scaling.

    The figure is laid out again at its printed size, with no type under 7 points. Afterwards it
    is as it was. The same code always gives the same bytes. A file of that name is replaced only
    if this package wrote it, and it is unchanged.

    Parameters
    ----------
    figure
        A matplotlib figure or axes, a Hanabi position or an Abalone board.
    width
        IEEE's ``"column"`` or ``"page"``, or a number of inches.
    height
        In inches. By default it follows the width, but a figure that is narrowed stays tall enough
        for its labels. A position or a board keeps its shape.
    simulated
        Our plots say so if their data is simulated; this adds that to a plot of your own.
    caption
        Kept in each file as its description, and shown in the report. It is not drawn.
    private
        A Hanabi position is saved only if its players consented to publication, and without their
        names. With ``private``, any position is saved, with the names.

    >>> save(ha.figures.score_by(study.participants, "ai"), "scores", width=4.8)
    >>> sorted(path.name for path in Path().glob("scores.*"))
    ['scores.pdf', 'scores.png', 'scores.svg']
    """
    if isinstance(figure, Position):
        record = gate.for_picture(figure.record, figure.withheld, figure.simulated, private)
        figure = replace(figure, record=record)
    save_exhibits([figure_exhibit(figure, name, width, height, simulated, caption)])


def save_exhibits(exhibits: Sequence[Exhibit]) -> None:
    """Write the files of all these exhibits, or of none, and tell the `LISTENERS`."""
    save_files({path: content for each in exhibits for path, content in each.files.items()})
    for exhibit in exhibits:
        for listener in LISTENERS:
            listener(exhibit)


def figure_exhibit(
    figure: Figure | Axes | Drawable,
    name: StrPath,
    width: str | float = "column",
    height: float | None = None,
    simulated: bool = False,
    caption: str | None = None,
) -> Exhibit:
    """The files that `save` writes."""
    width = inches(width)
    check_type("caption", caption, str | None, "text")
    if height is not None and not (isinstance(height, Real) and 0.5 <= height <= 2 * _MAX_HEIGHT):
        raise ArgumentError(f"height is in inches, so it cannot be {height!r}")
    drawn = figure._figure_(width) if isinstance(figure, Drawable) else None
    original = drawn or getattr(figure, "figure", None)  # that of a figure is itself
    if not isinstance(original, Figure):
        kind = type(figure).__name__
        raise ArgumentError(f"expected a matplotlib figure or axes, or a position, not {kind}")
    stamped = (simulated or is_marked(figure)) and LABEL not in original.get_supxlabel().split("\n")
    if height is None:
        old_width, old_height = original.get_size_inches()
        height = min(max(old_height * width / old_width, min(old_height, 2.4)), _MAX_HEIGHT)
    elif stamped:
        height -= _STAMP_HEIGHT
    caption = " ".join((caption or "").split())
    files, options = {}, dict[str, Any](dpi=_DPI, facecolor="white")
    with ExitStack() as changes:
        changes.enter_context(mpl.rc_context(_SETTINGS))
        if not drawn:
            changes.enter_context(_at_size(original, width, height))
        if stamped:
            options["bbox_inches"] = changes.enter_context(_stamp_below(original))
        size = tuple(options.get("bbox_inches", original.bbox_inches).size)
        layout.cover(original)
        changes.callback(original.set_layout_engine, original.get_layout_engine())
        for format, (description, metadata) in _FORMATS.items():
            if caption:
                metadata = metadata | {description: caption}
            extra = _PNG if format == "png" else {}
            buffer = io.BytesIO()
            original.savefig(buffer, format=format, metadata=metadata, **options, **extra)
            files[with_suffix(name, format, tuple(_FORMATS))] = buffer.getvalue()
            original.set_layout_engine(None)  # the other formats keep the first one's layout
    return Exhibit(original, files, caption, size)


def with_suffix(name: StrPath, suffix: str, ours: tuple[str, ...]) -> Path:
    """``name.suffix``. A suffix that is one of ``ours`` is replaced; any other dot is kept."""
    path = Path(name).expanduser()
    stem = path.stem if path.suffix[1:].lower() in ours else path.name
    if not stem:
        raise ArgumentError(f"{str(name)!r} does not name a file")
    return path.with_name(f"{stem}.{suffix}")


@contextmanager
def _stamp_below(figure: Figure) -> Iterator[Any]:
    """Say in a strip under the figure that it is simulated. Gives the box that holds both."""
    width, height = figure.get_size_inches()
    look: dict[str, Any] = {"size": SMALL, "weight": "bold", "family": "DejaVu Sans"}
    middle = -_STAMP_HEIGHT / 2 / height
    text = figure.text(0.5, middle, LABEL, ha="center", va="center", in_layout=False, **look)
    try:
        yield Bbox([[0, -_STAMP_HEIGHT], [width, height]])
    finally:
        text.remove()


@contextmanager
def _at_size(figure: Figure, width: float, height: float) -> Iterator[None]:
    """Lay the figure out at this size, and undo that afterwards.

    A copy would not do: it still draws on parts of the original.
    """
    size, engine = tuple(figure.get_size_inches()), figure.get_layout_engine()
    margins = dict(vars(figure.subplotpars))
    places = [(ax, ax.get_position(original=True), ax.get_in_layout()) for ax in figure.axes]
    labels = {text: text.get_text() for ax in figure.axes for text in layout.labels_of(ax)}
    sizes = {text: float(text.get_fontsize()) for text in figure.findobj(Text)}
    relaid = engine is None or engine.adjust_compatible
    try:
        figure.set_size_inches(width, height, forward=False)
        for text, points in sizes.items():
            text.set_fontsize(max(points, SMALL))
        for ax in figure.axes:
            if width < size[0]:
                layout.wrap_labels(ax)
            layout.refit_legend(ax)
        if relaid:
            figure.set_layout_engine("tight", pad=0.4)
        yield
    finally:
        figure.set_size_inches(size[0], size[1], forward=False)
        for text, points in sizes.items():
            text.set_fontsize(points)
        for text, label in labels.items():
            text.set_text(label)
        if relaid:
            figure.set_layout_engine(engine or "none")
            figure.subplots_adjust(**margins)
        for ax, place, in_layout in places:
            ax.set_position(place)
            ax.set_in_layout(in_layout)
            layout.refit_legend(ax)

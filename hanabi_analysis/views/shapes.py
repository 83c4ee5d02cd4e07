"""Pictures made of plain shapes. One drawing gives the SVG of a notebook and the figure for print.

Lengths are in pixels, and y runs downwards.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

INK, PAPER, NOTHING = "#1c1c1c", "#ffffff", "none"
# HTML or SVG in nested pieces, so that a view can store a piece that repeats once.
Markup: TypeAlias = "str | tuple[Markup, ...]"
_POINTS_PER_INCH = 72
_LARGEST = 1.0  # points for a pixel: on a wider figure the picture is centred, not blown up
_ALIGN = {"start": "left", "middle": "center", "end": "right"}


@dataclass(frozen=True)
class Paint:
    """A fill, and an outline of some width."""

    fill: str
    outline: str = NOTHING
    line: float = 1

    def __str__(self) -> str:
        outline = f' stroke="{self.outline}" stroke-width="{self.line:g}"'
        return f'fill="{self.fill}"' + ("" if self.outline == NOTHING else outline)


@dataclass(frozen=True)
class Box:
    """A rectangle with round corners, from its top left."""

    x: float
    y: float
    width: float
    height: float
    paint: Paint
    corner: float = 4

    def svg(self) -> Markup:
        return (
            f'<rect x="{self.x:g}" y="{self.y:g}" width="{self.width:g}" height="{self.height:g}" '
            f'rx="{self.corner:g}" {self.paint}/>'
        )


@dataclass(frozen=True)
class Disc:
    """A circle."""

    x: float
    y: float
    radius: float
    paint: Paint

    def svg(self) -> Markup:
        return f'<circle cx="{self.x:g}" cy="{self.y:g}" r="{self.radius:g}" {self.paint}/>'


@dataclass(frozen=True)
class Polygon:
    """A closed outline through ``corners``, each ``x + yj``."""

    corners: tuple[complex, ...]
    paint: Paint

    def svg(self) -> Markup:
        points = " ".join(f"{corner.real:z.1f},{corner.imag:z.1f}" for corner in self.corners)
        return f'<polygon points="{points}" {self.paint}/>'


@dataclass(frozen=True)
class Text:
    """One line of words on the baseline ``y``, with its start, middle or end at ``x``."""

    x: float
    y: float
    words: str
    size: float = 10
    anchor: str = "middle"
    bold: bool = False
    color: str = INK

    def svg(self) -> Markup:
        weight = ' font-weight="bold"' if self.bold else ""
        return (
            f'<text x="{self.x:g}" y="{self.y:g}" font-size="{self.size:g}"{weight} '
            f'text-anchor="{self.anchor}" fill="{self.color}">{escape(self.words)}</text>'
        )


@dataclass(frozen=True)
class Group:
    """Shapes that are moved together. ``name`` says what they show, to those who cannot see it."""

    shapes: "tuple[Shape, ...]"
    x: float = 0
    y: float = 0
    name: str = ""
    hidden_from: tuple[int, ...] = ()  # the choices in a view's menu that leave the group out

    def svg(self) -> Markup:
        tag = "<g"
        if self.x or self.y:
            tag += f' transform="translate({self.x:g} {self.y:g})"'
        if self.name:
            tag += f' role="group" aria-label="{escape(self.name)}"'
        if self.hidden_from:
            tag += f' data-hidden-from="{" ".join(map(str, self.hidden_from))}"'
        return f"{tag}>", tuple(shape.svg() for shape in self.shapes), "</g>"


Shape: TypeAlias = Box | Disc | Polygon | Text | Group


@dataclass(frozen=True)
class Picture:
    """Shapes, the later over the earlier, between the origin and ``(width, height)``."""

    width: float
    height: float
    shapes: tuple[Shape, ...]
    name: str

    def svg(self) -> Markup:
        size = f'width="{self.width:g}" height="{self.height:g}"'
        tag = (
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" '
            f'viewBox="0 0 {self.width:g} {self.height:g}" style="max-width:100%;height:auto" '
            'role="group" aria-label="'
        )
        return tag, escape(self.name), '">', tuple(shape.svg() for shape in self.shapes), "</svg>"

    def figure(self, width: float) -> "Figure":
        """The picture for print: ``width`` inches wide, and as high as it needs."""
        from matplotlib.figure import Figure  # slow to import, and a notebook's SVG needs none

        points = width * _POINTS_PER_INCH
        scale = min(points / self.width, _LARGEST)
        margin = (points / scale - self.width) / 2
        figure = Figure((width, self.height * scale / _POINTS_PER_INCH))
        ax = figure.add_axes((0, 0, 1, 1), xlim=(-margin, self.width + margin))
        ax.set_ylim(self.height, 0)
        ax.set_axis_off()
        _draw(ax, Group(self.shapes), 0, 0, scale)
        return figure


def joined(markup: Markup) -> str:
    """The pieces as one text."""
    return markup if isinstance(markup, str) else "".join(map(joined, markup))


def shortened(words: str, ems: float) -> str:
    """One printable line, cut with an ellipsis if it is wider than ``ems``."""
    words = "".join(letter if letter.isprintable() else " " for letter in words)
    if _ems(words) <= ems:
        return words
    while _ems(words) > ems - 1:
        words = words[:-1]
    return f"{words}…"


def wrapped(words: str, ems: float) -> Iterator[str]:
    """Lines that are no wider than ``ems``, broken at spaces."""
    line = ""
    for word in words.split():
        if line and _ems(f"{line} {word}") > ems:
            yield line
            line = ""
        line = f"{line} {word}".lstrip()
    yield line


def _ems(words: str) -> float:
    """A generous guess at the width, since the browser's font is not known."""
    total = 0.0
    for letter in words:
        if unicodedata.east_asian_width(letter) in "WF" or letter in "mwMW@%…":
            total += 1
        elif letter in " .,:;'()fijlrt":
            total += 0.38
        else:
            total += 0.76 if letter.isupper() else 0.64
    return total


def _draw(ax: "Axes", shape: Shape, left: float, top: float, scale: float) -> None:
    """Draw ``shape`` with its origin at ``(left, top)``, and ``scale`` points for a pixel."""
    from matplotlib import patches

    patch: patches.Patch
    match shape:
        case Group(shapes, x, y):
            for part in shapes:
                _draw(ax, part, left + x, top + y, scale)
            return
        case Text(x, y, words, size, anchor, bold, color):
            ax.text(
                left + x,
                top + y,
                words,
                size=size * scale,
                weight="bold" if bold else "normal",
                family="DejaVu Sans",
                color=color,
                ha=_ALIGN[anchor],
                parse_math=False,
                usetex=False,
                zorder=1,  # that of the patches, so that the later covers the earlier
            )
            return
        case Box(x, y, width, height, _, corner):
            rounded = f"round,pad=0,rounding_size={corner}"
            patch = patches.FancyBboxPatch((left + x, top + y), width, height, boxstyle=rounded)
        case Disc(x, y, radius):
            patch = patches.Circle((left + x, top + y), radius)
        case Polygon(corners):
            patch = patches.Polygon([(left + corner.real, top + corner.imag) for corner in corners])
    paint = shape.paint
    patch.set(facecolor=paint.fill, edgecolor=paint.outline, linewidth=paint.line * scale)
    ax.add_artist(patch)

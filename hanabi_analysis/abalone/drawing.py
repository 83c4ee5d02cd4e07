"""Boards as text and as pictures, and a game as a view to step through."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

from hanabi_analysis.abalone import notation
from hanabi_analysis.abalone.geometry import Hex, cells
from hanabi_analysis.views.shapes import (
    INK,
    PAPER,
    Box,
    Disc,
    Group,
    Markup,
    Paint,
    Picture,
    Polygon,
    Shape,
    Text,
    joined,
)

_ACROSS, _DOWN = 30, 26  # pixels from a cell to the next, and from a row to the next
_CAPTION_WIDTH, _CAPTION_HEIGHT = 250, 36
# The board brings its own ground, on which both colours of marble read in any theme, and in grey.
_GROUND, _HOLLOW, _ARROW = Paint("#d4b57e"), Paint("#b8965c"), Paint("#e8442e", PAPER, 0.6)
_BLACK, _WHITE = Paint(INK), Paint(PAPER, INK)


class Diagram(NamedTuple):
    """What a drawing shows of a board."""

    black: tuple[Hex, ...]
    white: tuple[Hex, ...]
    to_move: str
    winner: str | None
    radius: int
    lose_at: int


def text(board: Diagram) -> str:
    """The board for a terminal. A number stands at the lower end of its diagonal."""
    radius = board.radius
    marks = dict.fromkeys(cells(radius), ".") | _labels(radius)
    marks |= dict.fromkeys(board.black, "X") | dict.fromkeys(board.white, "O")
    rows = [""] * (2 * radius)
    for (x, z), mark in sorted(marks.items()):
        row = z + radius - 1
        rows[row] = rows[row].ljust(2 * (x + radius) + z) + mark
    return "\n".join([*rows, _status(board, " (X)", " (O)")])


def svg(board: Diagram) -> str:
    """The board for a notebook."""
    return joined(picture(board).svg())


def picture(board: Diagram) -> Picture:
    """The board above a caption, which gives the marbles left and the side to move."""
    above = _bare(board)
    width, height = max(above.width, _CAPTION_WIDTH), above.height + _CAPTION_HEIGHT
    first, second = _status(board).split(". ")
    shapes = (
        Box(0, 0, width, height, Paint(PAPER)),  # for a dark theme
        Group(above.shapes, (width - above.width) / 2),
        Text(width / 2, height - 20, f"{first}.", 11),
        Text(width / 2, height - 5, second, 11, bold=True),
    )
    return Picture(width, height, shapes, _status(board))


def frames(
    boards: Sequence[Diagram], moves: Sequence[str], outcome: str
) -> list[tuple[str, Markup]]:
    """A caption and a picture for each board, with arrows on the marbles that have just moved."""
    shown = [(f"<p>Start. {_status(boards[0])}</p>", _bare(boards[0]).svg())]
    for ply, move in enumerate(moves, 1):
        before, after = boards[ply - 1], boards[ply]
        standing = f"{_counts(after)}. {outcome}." if ply == len(moves) else _status(after)
        caption = f"Ply {ply}: {before.to_move.title()} played <b>{move}</b>. {escape(standing)}"
        shown.append((f"<p>{caption}</p>", _bare(after, _arrows(before, move)).svg()))
    return shown


def _bare(board: Diagram, *over: Shape) -> Picture:
    """The board alone, with any shapes ``over`` it. Their origin is the board's centre."""
    right, bottom = _ACROSS * board.radius + 18, _DOWN * board.radius + 16
    corners = [(1, 0), (0.5, 1), (-0.5, 1), (-1, 0), (-0.5, -1), (0.5, -1)]
    labels = (
        Text(_center(cell).real, _center(cell).imag + 4, label, 12)
        for cell, label in _labels(board.radius).items()
    )
    shapes = (
        Polygon(tuple(complex(x * right, y * bottom) for x, y in corners), _GROUND),
        Group(tuple(labels)),
        _discs(cells(board.radius), 9, _HOLLOW, ""),
        _discs(board.black, 13, _BLACK, "black marbles"),
        _discs(board.white, 13, _WHITE, "white marbles"),
        *over,
    )
    return Picture(2 * right, 2 * bottom, (Group(shapes, right, bottom),), "The board")


def _arrows(before: Diagram, move: str) -> Group:
    """An arrow on each marble that has moved or was pushed, where it now lies, even if outside."""
    shifts = notation.shifts(move, before.black + before.white, before.radius)
    shapes: list[Shape] = []
    if lost := set(shifts.values()) - set(cells(before.radius)):
        shapes.append(
            _discs(lost, 10, _WHITE if before.to_move == "black" else _BLACK, "pushed off")
        )
    for source, target in shifts.items():
        end = _center(target)
        way = (end - _center(source)) / _ACROSS
        corners = tuple(end + way * corner for corner in (8, -6 + 6j, -3, -6 - 6j))
        shapes.append(Polygon(corners, _ARROW))
    return Group(tuple(shapes), name="moved")


def _counts(board: Diagram, black: str = "", white: str = "") -> str:
    return f"Black{black} {len(board.black)}, White{white} {len(board.white)}"


def _status(board: Diagram, black: str = "", white: str = "") -> str:
    turn = f"{board.winner} has won" if board.winner else f"{board.to_move} to move"
    return f"{_counts(board, black, white)}; a side loses at {board.lose_at}. {turn.capitalize()}."


def _labels(radius: int) -> dict[Hex, str]:
    """Letters left of the rows and numbers below the diagonals, on the ring around the board."""
    span = range(1 - radius, radius)
    letters = {Hex(-radius - min(z, 0), z): Hex(0, z).name(radius)[0] for z in span}
    return letters | {Hex(x, radius - max(x, 0)): str(x + radius) for x in span}


def _center(cell: Hex) -> complex:
    return complex(_ACROSS * (cell.x + cell.z / 2), _DOWN * cell.z)


def _discs(where: Iterable[Hex], radius: int, paint: Paint, name: str) -> Group:
    centers = map(_center, where)
    return Group(tuple(Disc(at.real, at.imag, radius, paint) for at in centers), name=name)

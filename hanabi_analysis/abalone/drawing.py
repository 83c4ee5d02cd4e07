"""Boards as text and as SVG, and a game as a view to step through."""

from collections.abc import Iterable, Sequence

from hanabi_analysis._viewer import Viewer, slider, when
from hanabi_analysis.abalone import notation
from hanabi_analysis.abalone.board import Board
from hanabi_analysis.abalone.geometry import Hex, cell_at, cells

_ACROSS, _DOWN = 30, 26  # pixels from a cell to the next, and from a row to the next
# The board brings its own ground, on which both colours of marble read in any theme.
_GROUND, _HOLLOW, _INK, _PALE, _ARROW = "#c9a66b", "#ad8a50", "#1c1c1c", "#fafafa", "#e8442e"


def text(board: Board) -> str:
    """The board for a terminal. A number stands at the lower end of its diagonal."""
    radius = board.radius
    marks = dict.fromkeys(cells(radius), ".") | _labels(radius)
    marks |= dict.fromkeys(board.black, "X") | dict.fromkeys(board.white, "O")
    rows = [""] * (2 * radius)
    for (x, z), mark in sorted(marks.items()):
        row = z + radius - 1
        rows[row] = rows[row].ljust(2 * (x + radius) + z) + mark
    return "\n".join([*rows, _status(board, " (X)", " (O)")])


def svg(board: Board) -> str:
    """The board for a notebook."""
    return _picture(board.radius, _marbles(board), _status(board), caption=True)


def view(boards: Sequence[Board], moves: Sequence[str], outcome: str) -> Viewer:
    """A frame for each board, with arrows on the marbles that have just moved."""
    frames, captions = [_marbles(boards[0])], [f"Start. {_status(boards[0])}"]
    for ply, (before, move, after) in enumerate(zip(boards, moves, boards[1:], strict=False), 1):
        frames.append(_marbles(after) + _arrows(*notation.marbles_and_step(before._moves[move])))
        status = _counts(after) + f". {outcome}." if ply == len(moves) else _status(after)
        captions.append(f"Ply {ply}: {before.to_move.title()} played <b>{move}</b>. {status}")
    layers = "".join(f"<g {when(ply=i)}>{frame}</g>\n" for i, frame in enumerate(frames))
    body = _picture(boards[0].radius, layers, "The board", caption=False)
    body += "".join(f"<p {when(ply=i)}>{caption}</p>\n" for i, caption in enumerate(captions))
    return Viewer(f"Abalone: {outcome}", [slider("ply", "Ply", len(boards))], body)


def _counts(board: Board, black: str = "", white: str = "") -> str:
    return f"Black{black} {len(board.black)}, White{white} {len(board.white)}"


def _status(board: Board, black: str = "", white: str = "") -> str:
    turn = f"{board.winner} has won" if board.winner else f"{board.to_move} to move"
    return f"{_counts(board, black, white)}; a side loses at {board.lose_at}. {turn.capitalize()}."


def _labels(radius: int) -> dict[Hex, str]:
    """Letters left of the rows and numbers below the diagonals, on the ring around the board."""
    span = range(1 - radius, radius)
    letters = {Hex(-radius - min(z, 0), z): Hex(0, z).name(radius)[0] for z in span}
    return letters | {Hex(x, radius - max(x, 0)): str(x + radius) for x in span}


def _center(cell: Hex) -> tuple[int, int]:
    return _ACROSS * cell.x + _ACROSS // 2 * cell.z, _DOWN * cell.z


def _circles(where: Iterable[Hex], size: int, paint: str) -> str:
    circles = "".join(f'<circle cx="{x}" cy="{y}" r="{size}"/>' for x, y in map(_center, where))
    return f"<g {paint}>{circles}</g>"


def _marbles(board: Board) -> str:
    black = _circles(board.black, 13, f'class="black" fill="{_INK}"')
    return black + _circles(board.white, 13, f'class="white" fill="{_PALE}" stroke="#555"')


def _arrows(places: Sequence[int], step: int) -> str:
    path = ""
    for place in places:
        start, end = (complex(*_center(cell_at(p))) for p in (place, place + step))
        way = (end - start) / _ACROSS
        corners = (end + way * corner for corner in (8, -6 + 6j, -3, -6 - 6j))
        path += "M" + " ".join(f"{corner.real:z.0f} {corner.imag:z.0f}" for corner in corners) + "z"
    return f'<path class="moved" fill="{_ARROW}" d="{path}"/>'


def _picture(radius: int, marbles: str, description: str, caption: bool) -> str:
    right, top = _ACROSS * radius + 18, _DOWN * radius + 16
    corners = [(2, 0), (1, 2), (-1, 2), (-2, 0), (-1, -2), (1, -2)]
    outline = " ".join(f"{x * right // 2},{y * top // 2}" for x, y in corners)
    words = "".join(
        '<text x="{}" y="{}" dy="4">{}</text>'.format(*_center(cell), label)
        for cell, label in _labels(radius).items()
    )
    half, height = max(right, 180 * caption), 2 * top + 28 * caption
    if caption:
        words += f'<rect x="-180" y="{top + 6}" width="360" height="22" rx="4" fill="{_GROUND}"/>'
        words += f'<text y="{top + 21}">{description}</text>'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{description}" '
        f'width="{2 * half}" height="{height}" viewBox="{-half} {-top} {2 * half} {height}" '
        f'style="max-width:100%"><polygon points="{outline}" fill="{_GROUND}"/>'
        + _circles(cells(radius), 9, f'fill="{_HOLLOW}"')
        + f'<g fill="{_INK}" font-family="sans-serif" font-size="12" text-anchor="middle">'
        + f"{words}</g>\n{marbles}</svg>"
    )

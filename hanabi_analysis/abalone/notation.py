"""Aba-Pro notation, and saying why a move cannot be played."""

import re
from collections.abc import Collection
from functools import cache
from itertools import takewhile

from hanabi_analysis.abalone.geometry import AXES, CELL_NAME, Hex, cell_at, cells, place_of

_MOVE = re.compile(f"(?:{CELL_NAME.pattern}){{2,3}}")


@cache
def write(move: int, radius: int) -> str:
    """Name a kernel's move. A broadside begins with the end whose name sorts first."""
    from hanabi_analysis.abalone.kernels.position import unpack

    first, step, axis, length, _, _ = unpack(move)
    ends = [first]
    if axis:
        ends = sorted([first, first + (length - 1) * axis], key=lambda end: _order(cell_at(end)))
    return "".join(cell_at(place).name(radius) for place in (*ends, ends[0] + step))


def read(text: object, radius: int) -> list[Hex]:
    """The two or three cells that a move names, in the order in which `write` has them.

    Raises a `ValueError` that gives the cause.
    """
    text = text.strip().lower() if isinstance(text, str) else ""
    if not _MOVE.fullmatch(text):
        raise ValueError("it is not in Aba-Pro notation, such as a1b2 or c3c5d4")
    named = [Hex.named(match[0], radius) for match in CELL_NAME.finditer(text)]
    for cell in named:
        if cell not in cells(radius):
            raise ValueError(f"{cell.name(radius)} is off the board")
    first, last, entered = named[0], named[-2], named[-1]
    if abs(place_of(entered) - place_of(first)) not in AXES:
        raise ValueError(f"{entered.name(radius)} is not next to {first.name(radius)}")
    if _order(last) < _order(first):  # a broadside, named from its other end
        return [last, first, Hex(last.x + entered.x - first.x, last.z + entered.z - first.z)]
    return named


def shifts(move: str, occupied: Collection[Hex], radius: int) -> dict[Hex, Hex]:
    """Where a legal move takes each marble that it moves or pushes, even off the board."""
    named = read(move, radius)
    first, last, entered = named[0], named[-2], named[-1]
    step = _between(first, entered)
    if len(named) == 2:
        line = list(takewhile(lambda cell: cell in occupied, _ray(first, step, 2 * radius)))
    else:
        line = _line(first, last)
    return {cell: Hex(cell.x + step.x, cell.z + step.z) for cell in line}


def objection(
    named: list[Hex],
    movers: Collection[Hex],
    opponents: Collection[Hex],
    radius: int,
    max_group: int,
) -> str:
    """Why the move is illegal whose cells `read` has given."""
    first, last, entered = named[0], named[-2], named[-1]
    step = _between(first, entered)
    if len(named) == 2:
        ray = _ray(first, step, 2 * radius)
        line = ray[:1] + list(takewhile(lambda cell: cell in movers, ray[1:]))
    else:
        line = _line(first, last)
        if not line:
            return "the ends of a broadside must be two marbles in one line"
        if step in (_between(first, line[1]), _between(line[1], first)):
            return "a move along the line names only the rearmost marble and the cell it enters"
    if strays := [cell for cell in line if cell not in movers]:
        return f"the side to move has no marble on {strays[0].name(radius)}"
    if len(line) > max_group:
        return f"it moves {len(line)} marbles, and at most {max_group} may move"
    if len(named) == 3:
        return "a broadside needs an empty cell for each marble"
    pushed = len(list(takewhile(lambda cell: cell in opponents, ray[len(line) :])))
    if not pushed:
        return "one's own marbles may not leave the board"
    if pushed >= len(line):
        return f"{len(line)} cannot push {pushed}"
    return f"the push is blocked by {ray[len(line) + pushed].name(radius)}"


def _order(cell: Hex) -> tuple[int, int]:
    return -cell.z, cell.x


def _ray(start: Hex, step: Hex, length: int) -> list[Hex]:
    return [Hex(start.x + i * step.x, start.z + i * step.z) for i in range(length)]


def _between(start: Hex, end: Hex) -> Hex:
    return Hex(end.x - start.x, end.z - start.z)


def _line(start: Hex, end: Hex) -> list[Hex]:
    """The cells from ``start`` to ``end``, or none unless those are two cells of one line."""
    span = _between(start, end)
    steps = span.distance
    if not steps or span.x % steps or span.z % steps:
        return []
    return _ray(start, Hex(span.x // steps, span.z // steps), steps + 1)

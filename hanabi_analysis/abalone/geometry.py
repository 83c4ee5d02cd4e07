"""Cells: their coordinates, their names, and their places in the grid that holds a board."""

import operator
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from hanabi_analysis.errors import ArgumentError

# A board is 16 rows of 16 bytes: room for radius 7, and for a rim of OFF around it.
ROW, GRID = 16, 256
BLACK, WHITE, EMPTY, OFF = range(4)
SIDES = ("black", "white")
AXES = (1, ROW - 1, ROW)  # what a step along each of the three lines adds to a place
CELL_NAME = re.compile("([a-z])([0-9]{1,2})")
_MIDDLE = 7
Cell = Sequence[int] | str  # as a user gives it: (x, z), or a name


class MarbleError(ArgumentError):
    """A marble cannot be placed. ``side`` and ``index`` say which, for a file's reader."""

    side: int
    index: int


class Hex(NamedTuple):
    """A cell in axial coordinates. The centre is (0, 0); ``x`` grows to the right, ``z`` down.

    >>> Hex(-4, 4).name(), Hex.named("E5"), Hex(2, -3).distance
    ('a1', Hex(x=0, z=0), 3)
    """

    x: int
    z: int

    @classmethod
    def named(cls, name: str, radius: int = 5) -> "Hex":
        """The cell that players call ``name``. It may lie off the board."""
        if not (match := CELL_NAME.fullmatch(name.lower())):
            raise ArgumentError(f"{name!r} is not the name of a cell, such as 'a1'")
        return cls(int(match[2]) - radius, radius - 1 - (ord(match[1]) - ord("a")))

    def name(self, radius: int = 5) -> str:
        """The row's letter, from the bottom, and the diagonal's number, from the left."""
        return f"{chr(ord('a') + radius - 1 - self.z)}{self.x + radius}"

    @property
    def distance(self) -> int:
        """Steps from the centre."""
        return max(abs(self.x), abs(self.z), abs(self.x + self.z))


@cache
def cells(radius: int) -> tuple[Hex, ...]:
    """A board's cells in reading order."""
    span = range(1 - radius, radius)
    return tuple(Hex(x, z) for z in span for x in span if Hex(x, z).distance < radius)


def place_of(cell: Hex) -> int:
    """Where a cell is in the grid."""
    return (cell.z + _MIDDLE) * ROW + cell.x + _MIDDLE


def cell_at(place: int) -> Hex:
    """The inverse of `place_of`. Places wrap round, so that a step fits in a byte."""
    row, column = divmod(place % GRID, ROW)
    return Hex(column - _MIDDLE, row - _MIDDLE)


def symmetries(radius: int) -> list[dict[Hex, Hex]]:
    """Where each of the board's 12 symmetries takes each cell. The identity comes first."""
    images = []
    turned = {cell: cell for cell in cells(radius)}
    for _ in range(6):
        images += [turned, {cell: Hex(z, x) for cell, (x, z) in turned.items()}]
        turned = {cell: Hex(-z, x + z) for cell, (x, z) in turned.items()}
    return images


def new_grid(black: Iterable[Cell], white: Iterable[Cell], radius: int) -> bytes:
    """The grid with these marbles on it. Raises a `MarbleError` for one that has no place."""
    grid = bytearray([OFF] * GRID)
    for place in map(place_of, cells(radius)):
        grid[place] = EMPTY
    for side, marbles in enumerate((black, white)):
        listed = marbles.replace(",", " ").split() if isinstance(marbles, str) else marbles
        if not isinstance(listed, Iterable):
            raise ArgumentError(f"{SIDES[side]} must be a list of cells, not {marbles!r}")
        for index, marble in enumerate(listed):
            cell = _as_cell(marble, radius)
            if cell is None:
                cause = "is not a cell: give two whole numbers [x, z], or a name such as 'a1'"
            elif cell.distance >= radius:
                cause = f"is off a board of radius {radius}"
            elif grid[place_of(cell)] == side:
                cause = "is listed twice"
            elif grid[place_of(cell)] != EMPTY:
                cause = "overlaps one of Black's"
            else:
                grid[place_of(cell)] = side
                continue
            error = MarbleError(f"{SIDES[side].title()}'s marble {marble!r} {cause}")
            error.side, error.index = side, index
            raise error
    return bytes(grid)


def _as_cell(marble: Any, radius: int) -> Hex | None:
    try:
        if isinstance(marble, str):
            return Hex.named(marble, radius)
        if any(isinstance(number, bool) for number in marble):
            return None
        return Hex(*map(operator.index, marble))
    except (TypeError, ValueError):
        return None

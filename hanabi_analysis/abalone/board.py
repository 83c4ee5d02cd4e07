"""A position, with its rules."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import repeat
from typing import Any

from hanabi_analysis.abalone import drawing, geometry, notation, state_file
from hanabi_analysis.abalone.geometry import BLACK, SIDES, WHITE, Cell, Hex, place_of
from hanabi_analysis.abalone.settings import MAX_DEPTH, RULES
from hanabi_analysis.errors import (
    ArgumentError,
    FileError,
    IllegalMoveError,
    check_choice,
    check_count,
    warn,
)
from hanabi_analysis.files import StrPath

# Black's cells and White's by their names on the standard board, and `lose_at`.
LAYOUTS = {
    "standard": (
        "a1 a2 a3 a4 a5 b1 b2 b3 b4 b5 b6 c3 c4 c5",
        "g5 g6 g7 h4 h5 h6 h7 h8 h9 i5 i6 i7 i8 i9",
        8,
    ),
    "belgian_daisy": (
        "a1 a2 b1 b2 b3 c2 c3 g7 g8 h7 h8 h9 i8 i9",
        "a4 a5 b4 b5 b6 c5 c6 g4 g5 h4 h5 h6 i5 i6",
        8,
    ),
    "german_daisy": (
        "b1 b2 c1 c2 c3 d2 d3 f7 f8 g7 g8 g9 h8 h9",
        "b5 b6 c5 c6 c7 d6 d7 f3 f4 g3 g4 g5 h4 h5",
        8,
    ),
    "mini": ("a2 a3 a4 b3 b4 c4", "g6 h6 h7 i6 i7 i8", 2),
}
# Our own standard layouts for smaller radii, by their names there. They fill about half the board.
_SMALL_LAYOUTS = {
    3: ("a1 a2 a3 b2 b3", "d3 d4 e3 e4 e5", 3),
    4: ("a1 a2 a3 a4 b1 b2 b3 b4 b5", "f3 f4 f5 f6 f7 g4 g5 g6 g7", 5),
}


@dataclass(frozen=True, init=False, repr=False)
class Board:
    """The marbles, the side to move and the rules. Immutable and hashable.

    ``black`` and ``white`` are cells, each ``(x, z)`` or a name such as ``"a1"``; or names in one
    string. ``radius`` is 3 to 7. A side with ``lose_at`` marbles left has lost. A move shifts at
    most ``max_group`` marbles, 1 to 4. A board knows no history: draws belong to a `Game`.

    >>> board = Board("c2 c3", "c4 a1", radius=3, lose_at=1)
    >>> print(board.play("c2c3"))
      e . . .
     d . . . .
    c . . X X O
     b . . . . 5
      a O . . 4
         1 2 3
    Black (X) 2, White (O) 2; a side loses at 1. White to move.
    """

    _grid: bytes
    to_move: str
    radius: int
    lose_at: int
    max_group: int

    def __init__(
        self,
        black: Iterable[Cell],
        white: Iterable[Cell],
        to_move: str = "black",
        radius: int = 5,
        lose_at: int = 8,
        max_group: int = 3,
    ) -> None:
        check_choice("to_move", to_move, SIDES)
        given = {"radius": radius, "lose_at": lose_at, "max_group": max_group}
        rules = {name: check_count(name, value, *RULES[name]) for name, value in given.items()}
        grid = geometry.new_grid(black, white, rules["radius"])
        if BLACK not in grid and WHITE not in grid:
            raise ArgumentError("the board has no marbles")
        if max(grid.count(BLACK), grid.count(WHITE)) <= lose_at:
            raise ArgumentError(f"both sides have already lost at lose_at={lose_at}; lower it")
        vars(self).update(_grid=grid, to_move=to_move, **rules)

    @classmethod
    def layout(
        cls,
        name: str = "standard",
        *,
        to_move: str = "black",
        radius: int = 5,
        lose_at: int | None = None,
        max_group: int = 3,
    ) -> "Board":
        """``"standard"``, ``"belgian_daisy"``, ``"german_daisy"`` or ``"mini"``.

        ``lose_at`` defaults to 8, and to 2 for ``mini``. A radius above 5 adds empty rings.
        Radius 4 and 3 have only ``standard``: 9 marbles a side with ``lose_at=5``, and 5 with 3.

        >>> len(Board.layout("belgian_daisy").moves())
        52
        """
        check_choice("layout", name, tuple(LAYOUTS))
        radius = check_count("radius", radius, *RULES["radius"])
        if radius >= 5:
            black, white, usual_lose_at = LAYOUTS[name]
        elif name == "standard":
            black, white, usual_lose_at = _SMALL_LAYOUTS[radius]
        else:
            raise ArgumentError(f"{name} needs a radius of 5 or more; {radius} has only 'standard'")
        named_at = min(radius, 5)
        return cls(
            [Hex.named(cell, named_at) for cell in black.split()],
            [Hex.named(cell, named_at) for cell in white.split()],
            to_move,
            radius,
            usual_lose_at if lose_at is None else lose_at,
            max_group,
        )

    @classmethod
    def load(
        cls,
        path: StrPath,
        *,
        to_move: str | None = None,
        radius: int | None = None,
        lose_at: int | None = None,
        max_group: int | None = None,
        black: bool | None = None,
    ) -> "Board":
        """Read a state file: ours, or Abalone-AI's ``{"true": [[x, z], ...], "false": [...]}``.

        ``black`` says which of the two lists is Black's. An argument overrides the file. What
        neither gives is as in the standard game, with ``lose_at`` told from the marble counts, and
        a `HanabiAnalysisWarning` says what was taken. Raises a `FileError` with line and cause.

        ``lose_at`` is 8 if the larger side has 9 to 14 marbles and the smaller at least 8. It is 2
        if they have 3 to 6 and at least 2. Other counts need a ``lose_at``.
        """
        given = {"to_move": to_move, "radius": radius, "lose_at": lose_at, "max_group": max_group}
        arguments, warning = state_file.read(path, {"black": black, **given})
        try:
            board = cls(**arguments)
        except ArgumentError as error:
            raise FileError(path, None, str(error)) from None
        if warning:
            warn(f"{path}: {warning}")
        return board

    def save(self, path: StrPath, *, black: bool = False, overwrite: bool = False) -> None:
        """Write a state file, with Black's marbles under ``"true"`` if ``black`` is true."""
        settings = {name: getattr(self, name) for name in ("to_move", *RULES)}
        state_file.write(path, (self.black, self.white), {"black": black, **settings}, overwrite)

    @property
    def black(self) -> tuple[Hex, ...]:
        """Black's cells, in reading order."""
        return self._cells(BLACK)

    @property
    def white(self) -> tuple[Hex, ...]:
        """White's cells, in reading order."""
        return self._cells(WHITE)

    @property
    def winner(self) -> str | None:
        """``"black"`` or ``"white"``, once the other is down to ``lose_at`` marbles."""
        if self._grid.count(WHITE) <= self.lose_at:
            return "black"
        return "white" if self._grid.count(BLACK) <= self.lose_at else None

    def moves(self) -> list[str]:
        """The legal moves in Aba-Pro notation, sorted. A finished game has none.

        Along the line a move names the rearmost marble and the cell it enters (``a1b2``); a
        broadside names both ends and the cell that the first enters (``c3c5d4``).
        """
        return sorted(self._moves)

    def play(self, move: str) -> "Board":
        """The board after ``move``. Raises an `IllegalMoveError` that gives the cause.

        Capitals are read too, and a broadside may begin with either end.

        >>> board = Board.layout()
        >>> board.play("c3c5d4") == board.play("C5C3D6")
        True
        """
        from hanabi_analysis.abalone.kernels.position import make

        position = self._position()
        make(position, self._moves[self._spell(move)])
        after = object.__new__(Board)  # a legal move needs none of the checks of __init__
        vars(after).update(
            {name: getattr(self, name) for name in RULES},
            _grid=position["grid"].tobytes(),
            _key=int(position["key"]),
            to_move=SIDES[position["side"]],
        )
        return after

    def perft(self, depth: int) -> int:
        """How many sequences of ``depth`` moves start here. Repetition ends none of them.

        >>> Board.layout().perft(3)
        98912
        """
        from hanabi_analysis.abalone.kernels import NO_LIMIT, negamax, stoppable

        depth = check_count("depth", depth, 0, MAX_DEPTH)
        if depth == 0 or self.winner:
            return int(depth == 0)
        position, search = self._position(), negamax.new_search(limit=NO_LIMIT)
        negamax.perft(position, search, 1)  # compiles here, where an interrupt is seen
        return stoppable(lambda: negamax.perft(position, search, depth), search)

    def __hash__(self) -> int:
        return hash(self._grid)  # bytes cache their hash, and each move needs it several times

    def __repr__(self) -> str:
        black = " ".join(cell.name(self.radius) for cell in self.black)
        white = " ".join(cell.name(self.radius) for cell in self.white)
        rules = ", ".join(f"{name}={getattr(self, name)}" for name in RULES)
        return f"Board({black!r}, {white!r}, {self.to_move!r}, {rules})"

    def __str__(self) -> str:
        return drawing.text(self._diagram())

    def _repr_svg_(self) -> str:
        return drawing.svg(self._diagram())

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook that is not trusted shows no SVG, and falls back on the text."""
        return {"text/plain": str(self)}

    def _figure_(self, width: float) -> Any:
        return drawing.picture(self._diagram()).figure(width)

    def _diagram(self) -> drawing.Diagram:
        return drawing.Diagram(
            self.black, self.white, self.to_move, self.winner, self.radius, self.lose_at
        )

    def _cells(self, side: int) -> tuple[Hex, ...]:
        return tuple(c for c in geometry.cells(self.radius) if self._grid[place_of(c)] == side)

    def _position(self) -> Any:
        from hanabi_analysis.abalone.kernels.position import new_position

        side = SIDES.index(self.to_move)
        return new_position(self._grid, side, self.radius, self.lose_at, self.max_group)

    @cached_property
    def _key(self) -> int:
        return int(self._position()["key"])

    @property
    def _moves(self) -> dict[str, int]:
        return _named_moves(self)

    def _spell(self, move: str) -> str:
        """The move as `moves` spells it. Raises an `IllegalMoveError` with the cause."""
        if isinstance(move, str) and move in self._moves:
            return move
        try:
            named = notation.read(move, self.radius)
        except ValueError as error:
            cause = str(error)
        else:
            spelled = "".join(cell.name(self.radius) for cell in named)
            if spelled in self._moves:
                return spelled
            side = SIDES.index(self.to_move)
            movers, opponents = self._cells(side), self._cells(1 - side)
            cause = notation.objection(named, movers, opponents, self.radius, self.max_group)
        cause = "the game is over" if self.winner else cause
        raise IllegalMoveError(f"{self.to_move.title()} cannot play {move!r}: {cause}")


def checked(board: object) -> Board:
    """Raise an `ArgumentError` unless this is a board."""
    if not isinstance(board, Board):
        raise ArgumentError(f"expected a Board, such as Board.layout(), not {type(board).__name__}")
    return board


@lru_cache(256)  # stored on every board, the moves would take four times the board's memory
def _named_moves(board: Board) -> dict[str, int]:
    from hanabi_analysis.abalone.kernels.position import legal_moves

    moves = [] if board.winner else legal_moves(board._position())
    return dict(zip(map(notation.write, moves, repeat(board.radius)), moves, strict=True))

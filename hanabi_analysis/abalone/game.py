"""A game: the boards so far, and the draws that depend on them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from hanabi_analysis.abalone import drawing
from hanabi_analysis.abalone.board import Board, checked
from hanabi_analysis.errors import ArgumentError, IllegalMoveError, check_count
from hanabi_analysis.files import StrPath

if TYPE_CHECKING:
    from hanabi_analysis.views.viewer import Viewer

UNFINISHED = "unfinished"
# The endings of games that were not played out.
GIVEN_UP, CUT_OFF = ("given_up", "agreed_draw"), ("ply_limit", UNFINISHED)
# A record's result for each winner, for a draw, and for a game that is neither.
WINNERS = {"1-0": "black", "0-1": "white"}
DRAW, NO_RESULT = "1/2-1/2", "*"
_OUTCOMES = {
    "win": "{winner} won",
    "repetition": "Drawn by threefold repetition",
    "no_moves": "Drawn, as the side to move has no move,",
    "given_up": "Given up to {winner}",
    "agreed_draw": "Drawn by agreement",
    "ply_limit": "Drawn at the limit",
    UNFINISHED: "Unfinished",
}


class Game:
    """``moves`` replayed from ``start``. A notebook shows it as a view to step through.

    ``moves`` is a list in Aba-Pro notation, or one string of them. A game is drawn when a board
    comes up for the third time with the same side to move, when the side to move has no move, or
    after ``max_plies``. An illegal move raises an `IllegalMoveError` that gives its ply and cause.

    With ``repetition_draws=False`` play goes on past a repetition, as it does in recorded games.
    ``tags`` are a record's, such as ``{"Black": "Ann"}``, and stay on the game as a dict.
    Their ``Result`` ends a game that the rules have not: ``"1-0"`` if White gave up, ``"0-1"`` if
    Black did, and ``"1/2-1/2"`` for a draw.

    >>> game = Game(Board.layout(), 2 * "c3d3 g5f5 d3c3 f5g5 ")
    >>> game.ending, game.winner, len(game.boards)
    ('repetition', None, 9)
    >>> Game(Board.layout(), "a1b2", tags={"Result": "1-0"})
    <Abalone game: Given up to Black after 1 ply>
    """

    def __init__(
        self,
        start: Board,
        moves: Iterable[str] = (),
        max_plies: int | None = None,
        *,
        repetition_draws: bool = True,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        self._max_plies = None if max_plies is None else check_count("max_plies", max_plies)
        self._boards = [checked(start)]
        self._moves: list[str] = []
        self._legal_moves: list[int] = []  # how many each move was chosen from
        self._seen = Counter(self._boards)
        self._repetition_draws = repetition_draws
        self.tags: dict[str, str] = {}
        for move in moves.replace(",", " ").split() if isinstance(moves, str) else moves:
            self.push(move)
        self.tags.update(tags or {})  # after the moves, as a result allows no more

    @property
    def board(self) -> Board:
        """The board now."""
        return self._boards[-1]

    @property
    def boards(self) -> tuple[Board, ...]:
        """The start, and the board after each move."""
        return tuple(self._boards)

    @property
    def moves(self) -> tuple[str, ...]:
        """The moves, spelled as `Board.moves` has them."""
        return tuple(self._moves)

    @property
    def winner(self) -> str | None:
        """``"black"``, ``"white"`` or None."""
        return WINNERS[self.tags["Result"]] if self.ending == "given_up" else self.board.winner

    @property
    def ending(self) -> str:
        """How the game ended.

        Played out, it is ``"win"``, ``"repetition"`` or ``"no_moves"``. Ended early by the players,
        it is ``"given_up"`` (also on time) or ``"agreed_draw"``. Cut off, it is ``"ply_limit"`` or
        ``"unfinished"``.
        """
        if not self.board._moves:
            return "win" if self.board.winner else "no_moves"
        repeated, stated = self._seen[self.board] >= 3, self.tags.get("Result")
        if repeated and self._repetition_draws:
            return "repetition"
        if len(self._moves) == self._max_plies:
            return "ply_limit"
        if stated == DRAW:
            return "repetition" if repeated else "agreed_draw"
        return "given_up" if stated in WINNERS else UNFINISHED

    @property
    def simulated(self) -> bool:
        """Whether the game comes from `play`. Its record says so in the tag ``Simulated``."""
        return self.tags.get("Simulated") == "1"

    def push(self, move: str) -> None:
        """Make a move. An illegal one changes nothing."""
        try:
            if self.ending != UNFINISHED:
                raise IllegalMoveError(f"{move!r} comes after the end of the game")
            move = self.board._spell(move)
        except IllegalMoveError as error:
            raise IllegalMoveError(f"ply {len(self._moves) + 1}: {error}") from None
        self._legal_moves.append(len(self.board._moves))
        self._boards.append(self.board.play(move))
        self._moves.append(move)
        self._seen[self.board] += 1

    def save(self, path: StrPath) -> None:
        """Write the game as one HTML page to step through, which needs nothing else.

        `write_games` writes it as a record, which can be read again.

        >>> Game(Board.layout(), "c3d3 g5f5").save("game.html")
        """
        self._viewer().save(path)

    def __str__(self) -> str:
        outcome = _OUTCOMES[self.ending].format(winner=str(self.winner).title())
        plies = len(self._moves)
        return f"{outcome} after {plies:,} {'ply' if plies == 1 else 'plies'}"

    def __repr__(self) -> str:
        return f"<Abalone game: {self}>"

    def _repr_html_(self) -> str:
        return self._viewer()._repr_html_()

    def _viewer(self) -> "Viewer":
        from hanabi_analysis.views.viewer import flipbook  # slow to import

        title = f"Abalone: {self}"
        if self.simulated:
            title += " (simulated game)"
        frames = drawing.frames(
            [board._diagram() for board in self._boards], self._moves, str(self)
        )
        return flipbook(title, "Ply", frames, still=str(self.board))


def checked_games(games: Iterable[Game] | Game) -> Iterator[Game]:
    """One game or several. Raises an `ArgumentError` on reaching anything else."""
    for game in games if isinstance(games, Iterable) else [games]:
        if not isinstance(game, Game):
            raise ArgumentError(f"expected games, as from read_games, not {type(game).__name__}")
        yield game

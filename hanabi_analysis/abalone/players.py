"""Players, and a game between two of them."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import lru_cache
from random import Random

from hanabi_analysis.abalone.board import Board
from hanabi_analysis.abalone.game import UNFINISHED, Game
from hanabi_analysis.abalone.searches import Budget, check_settings, search
from hanabi_analysis.abalone.settings import (
    DEFAULT_MAX_PLIES,
    SEARCHES,
)
from hanabi_analysis.errors import check_choice, check_count

_EARLY = 100  # plies, after which two games are seldom alike
Player = Callable[[Game, Random], str]
# In a tournament, many games from one opening begin alike.
_search_once = lru_cache(1024)(search)


@dataclass(frozen=True)
class Engine:
    """A player that calls `search` with these settings at every turn.

    With ``avoid_repetition`` it returns to no earlier board of the game while it has a choice.
    Without ``seconds`` it may reuse an identical earlier search, so time `search` instead.

    >>> Engine("alphabeta", depth=2)(Game(Board.layout()), Random(0))
    'a1b2'
    """

    algorithm: str = "pvs_tt"
    _: KW_ONLY
    depth: int | None = None
    seconds: float | None = None
    nodes: int | None = None
    playouts: int | None = None
    evaluation: str = "original"
    ordering: str = "full"
    avoid_repetition: bool = True

    def __post_init__(self) -> None:
        budget = Budget(self.depth, self.seconds, self.nodes, self.playouts)
        check_settings(self.algorithm, budget, self.evaluation, self.ordering)

    def __call__(self, game: Game, rng: Random) -> str:
        """The move for ``game.board``."""
        settings = dict(vars(self))
        avoid = game.boards if settings.pop("avoid_repetition") else ()
        find = _search_once if self.seconds is None and len(avoid) <= _EARLY else search
        return find(game.board, **settings, avoid=avoid, seed=rng.getrandbits(64)).move


def as_player(player: Player | str) -> Player:
    """A player, or the one that a name stands for."""
    if callable(player):
        return player
    check_choice("a player's name", player, ("random", *SEARCHES))
    return _random_mover if player == "random" else Engine(player)


def play(
    black: Player | str,
    white: Player | str,
    board: Board,
    *,
    random_plies: int = 0,
    max_plies: int | None = DEFAULT_MAX_PLIES,
    seed: int = 0,
) -> Game:
    """Play a game from ``board`` to its end.

    A player is ``"random"``, the name of a search, an `Engine`, or any function that takes the
    `Game` so far and a `random.Random` and returns a move. The first ``random_plies`` moves are
    drawn at random: they depend on ``seed``, and not on the players. The game is `Game.simulated`.

    >>> play("random", Engine(depth=2), Board.layout("mini"), max_plies=10)
    <Abalone game: Drawn at the limit after 10 plies>
    """
    players = {"black": as_player(black), "white": as_player(white)}
    opening = check_count("random_plies", random_plies, 0)
    game, rng = Game(board, max_plies=max_plies), Random(check_count("seed", seed, 0))
    game.tags["Simulated"] = "1"
    while game.ending == UNFINISHED:
        player = _random_mover if len(game._moves) < opening else players[game.board.to_move]
        game.push(player(game, rng))
    return game


def _random_mover(game: Game, rng: Random) -> str:
    return rng.choice(game.board.moves())

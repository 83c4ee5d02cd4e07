"""Evaluating a board, searching for its best move, and games between such players."""

import math
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import lru_cache
from numbers import Real
from random import Random
from time import perf_counter

import numpy as np

from hanabi_analysis.abalone import notation
from hanabi_analysis.abalone.board import Board, checked
from hanabi_analysis.abalone.game import UNFINISHED, Game
from hanabi_analysis.abalone.kernels import (
    NO_LIMIT,
    Array,
    Record,
    mcts,
    negamax,
    scoring,
    stoppable,
)
from hanabi_analysis.abalone.kernels.position import MAX_MOVES
from hanabi_analysis.abalone.settings import (
    DEFAULT_DEPTH,
    DEFAULT_MAX_PLIES,
    DEFAULT_PLAYOUTS,
    EVALUATIONS,
    EXACT_SEARCHES,
    MAX_DEPTH,
    ORDERINGS,
    SEARCHES,
    WIN,
)
from hanabi_analysis.errors import ArgumentError, check_choice, check_count

_MAX_TABLE_BITS = 21  # 50 MB
_MAX_TREE = 2**21  # 67 MB
_MANY_MOVES = 70  # a turn, to judge how long a search may take
_BRIEF = 500_000  # nodes: over too soon to need a thread that watches for an interrupt
_EARLY = 100  # plies, after which two games are seldom alike
Player = Callable[[Game, Random], str]


@dataclass(frozen=True)
class SearchResult:
    """What a search found.

    ``value`` is for the side to move. A forced win is worth 1,000,000 less the plies to it, and a
    loss the negative of that; ``mcts`` gives its move's mean reward, from -1 to 1. ``line`` is the
    expected play, beginning with ``move``. ``depth`` is the deepest search that was completed, or
    the length of the line for ``mcts``. ``nodes`` counts every move that was made on the way.
    ``seconds`` leaves out compilation; it is neither printed nor compared, as it alone varies.

    >>> result = search(Board.layout("mini"), depth=2)
    >>> result.depth, result.line[0] == result.move
    (2, True)
    """

    move: str
    value: float
    line: tuple[str, ...]
    depth: int
    nodes: int
    seconds: float = field(repr=False, compare=False)


@dataclass(frozen=True)
class _Budget:
    """The limits on a search. The first to be reached ends it."""

    depth: int | None = None
    seconds: float | None = None
    nodes: int | None = None
    playouts: int | None = None

    def suited_to(self, algorithm: str) -> "_Budget":
        """This budget, or the default if it is empty. Refuses one that ``algorithm`` cannot use."""
        check_choice("the search", algorithm, SEARCHES)
        exact = algorithm in EXACT_SEARCHES
        if self == _Budget():
            return _Budget(depth=DEFAULT_DEPTH) if exact else _Budget(playouts=DEFAULT_PLAYOUTS)
        wrong, right = ("playouts", "depth") if exact else ("depth", "playouts")
        if getattr(self, wrong) is not None:
            raise ArgumentError(f"{algorithm} takes {right}, seconds or nodes, but not {wrong}")
        for name, most in ("depth", MAX_DEPTH), ("nodes", None), ("playouts", None):
            if getattr(self, name) is not None:
                check_count(name, getattr(self, name), 1, most)
        seconds: object = self.seconds
        if seconds is not None and not (
            isinstance(seconds, Real) and 0 < float(seconds) < math.inf
        ):
            raise ArgumentError(f"seconds must be a positive number, not {seconds!r}")
        return self


def evaluate(board: Board, evaluation: str = "original") -> dict[str, float]:
    """An evaluation's terms for the side to move, and their sum as ``value``.

    ``"original"`` is Abalone-AI's. ``h1`` is the opponent's mean distance from the centre less
    one's own; ``h2`` the opponent's connected groups less one's own, counted only if ``|h1| > 2``;
    ``h3`` 100 times the lead in marbles, counted only if ``|h1| < 1.8``.

    ``"balanced"`` always counts its ``marbles``, ``center``, ``edge`` and ``pairs``.
    Neither looks at whether the game is over.

    >>> evaluate(Board("e5 e6", "c3 a1 e4", lose_at=0))
    {'h1': 1.8333333333333333, 'h2': 0.0, 'h3': 0.0, 'value': 1.8333333333333333}
    """
    check_choice("evaluation", evaluation, EVALUATIONS)
    position = checked(board)._position()
    terms: Iterable[tuple[str, float]]
    if evaluation == "original":
        terms = zip(("h1", "h2", "h3"), scoring.original_terms(position), strict=True)
    else:
        names = ("marbles", "center", "edge", "pairs")
        terms = zip(names, scoring.balanced_terms(position), strict=True)
    value = scoring.score(position, EVALUATIONS.index(evaluation))
    return {name: term + 0.0 for name, term in (*terms, ("value", value))}  # never -0.0


def search(
    board: Board,
    algorithm: str = "pvs_tt",
    *,
    depth: int | None = None,
    seconds: float | None = None,
    nodes: int | None = None,
    playouts: int | None = None,
    evaluation: str = "original",
    ordering: str = "full",
    avoid: Iterable[Board] = (),
    seed: int = 0,
) -> SearchResult:
    """Find the best move. Without ``seconds``, the same call always gives the same result.

    ``minimax``, ``alphabeta``, ``alphabeta_tt``, ``pvs`` and ``pvs_tt`` give one value at equal
    ``depth`` (default 4). Given ``seconds`` or ``nodes``, they go a ply deeper at a time and
    return the last depth that they completed; depth 1 is always completed. Those with a table
    always deepen in this way. ``mcts`` takes ``playouts`` (default 2,000) in place of a depth,
    draws them from ``seed``, and uses no ``evaluation``.

    ``ordering`` is ``"none"``; ``"pushes"``, for pushes and then longer lines first; or ``"full"``,
    which also favours ejections, moves toward the centre, and the last move to cause a cutoff.
    With ``"full"``, a search that prunes also skips its last ply where no move there can matter.
    The move leads to no board in ``avoid``, unless every move does.

    Memory stays under 70 MB, and Ctrl-C raises `KeyboardInterrupt` at once. A board without moves
    raises an `ArgumentError`.

    >>> search(Board("c3 c4", "c5 a1", radius=3, lose_at=1), "alphabeta", depth=1)
    SearchResult(move='c3c4', value=999999.0, line=('c3c4',), depth=1, nodes=15)
    """
    budget = _Budget(depth, seconds, nodes, playouts).suited_to(algorithm)
    check_choice("evaluation", evaluation, EVALUATIONS)
    check_choice("ordering", ordering, ORDERINGS)
    seed = check_count("seed", seed, 0)
    if not checked(board)._moves:
        cause = f"{board.winner} has won" if board.winner else f"{board.to_move} cannot move"
        raise ArgumentError(f"there is no move to find: {cause}")
    if not isinstance(avoid, Iterable):
        raise ArgumentError("avoid must be a list of boards, such as game.boards")
    avoided = np.array([checked(other)._key for other in avoid], np.int64)

    prunes, scouts, remembers = EXACT_SEARCHES.get(algorithm, (False, False, False))
    state = negamax.new_search(
        prunes=prunes,
        scouts=scouts,
        remembers=remembers,
        ordering=ORDERINGS.index(ordering),
        evaluation=EVALUATIONS.index(evaluation),
    )
    position = board._position()
    negamax.list_root_moves(position, state, avoided)
    if algorithm == "mcts":
        return _sample(position, state["moves"][0, : state["root_moves"]], budget, seed)
    return _deepen(position, state, budget)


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
        _Budget(self.depth, self.seconds, self.nodes, self.playouts).suited_to(self.algorithm)
        check_choice("evaluation", self.evaluation, EVALUATIONS)
        check_choice("ordering", self.ordering, ORDERINGS)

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


def _run(job: Callable[[], object], counter: Record, budget: _Budget, expected_nodes: int) -> float:
    """Run ``job`` within the budget's time, and return the seconds that it took."""
    started = perf_counter()
    if budget.seconds is None and expected_nodes <= _BRIEF:
        job()
    else:
        stoppable(job, counter, budget.seconds)
    return perf_counter() - started


def _deepen(position: Record, state: Record, budget: _Budget) -> SearchResult:
    last, limit = int(budget.depth or MAX_DEPTH), min(budget.nodes or NO_LIMIT, NO_LIMIT)
    count = int(state["root_moves"])
    # A small search is quicker with a small table, which it need not clear or fetch from afar.
    bits = min(int(limit).bit_length(), 4 * last, _MAX_TABLE_BITS) if state["remembers"] else 0
    table = np.zeros(2**bits, negamax.ENTRY)
    completed: list[tuple[int, float, list[int]]] = []

    def complete(depth: int) -> None:
        value = negamax.negamax(position, state, table, depth, 0, -math.inf, math.inf)
        if not state["cut_short"]:
            line = state["lines"][0, : state["line_lengths"][0]].tolist()
            completed.append((depth, value, line))

    def iterate() -> None:
        for depth in range(2, last + 1):
            _, value, line = completed[-1]
            decided = abs(value) >= WIN - MAX_DEPTH
            if state["cut_short"] or (decided and budget.depth is None):
                return
            moves = state["moves"][0, :count]
            moves[:] = [line[0], *moves[moves != line[0]]]
            complete(depth)

    complete(1)  # with a limit of 0 this does nothing but compile, off the clock
    state["limit"], state["cut_short"] = NO_LIMIT, False
    deepens = state["remembers"] or budget.seconds is not None or budget.nodes is not None
    spent = 0.0
    if deepens:  # depth 1 is completed whatever the budget, so that there is a move
        spent = _run(lambda: complete(1), state, _Budget(), count)
    state["limit"] = limit
    expected_nodes = min(limit, max(count, _MANY_MOVES) ** last)
    spent += _run(iterate if deepens else lambda: complete(last), state, budget, expected_nodes)
    depth, value, line = completed[-1]
    return _result(position, line, value, depth, state["nodes"], spent)


def _sample(position: Record, root_moves: Record, budget: _Budget, seed: int) -> SearchResult:
    playouts = int(min(budget.playouts or NO_LIMIT, NO_LIMIT))
    limit = int(min(budget.nodes or NO_LIMIT, NO_LIMIT))
    tree = np.empty(min(MAX_MOVES + 100 * min(playouts, limit), _MAX_TREE), mcts.NODE)
    growth = np.zeros(1, mcts.GROWTH)[0]
    growth["random"] = Random(seed).getrandbits(64)
    mcts.plant(position, growth, tree, root_moves)
    growth["limit"] = limit
    mcts.grow(position, growth, tree, 1)  # compiles, and makes sure of a move
    expected = min(limit, 100 * playouts)
    spent = _run(lambda: mcts.grow(position, growth, tree, playouts), growth, budget, expected)

    path = _most_visited(tree)
    line, value = [int(node["move"]) for node in path], path[0]["reward"] / path[0]["visits"]
    return _result(position, line, value, len(line), growth["nodes"], spent)


def _most_visited(tree: Array) -> list[Record]:
    """The path below the root that follows the most visits, and on a tie the higher reward."""
    path: list[Record] = []
    node = tree[0]
    while True:
        first = int(node["first_child"])
        children = tree[first : first + int(node["children"])]
        if not children["visits"].any():
            return path
        ranking = np.lexsort((children["reward"], children["visits"]))
        node = children[ranking[-1]]
        path.append(node)


def _result(
    position: Record, moves: list[int], value: float, depth: int, nodes: int, seconds: float
) -> SearchResult:
    line = tuple(notation.write(move, int(position["radius"])) for move in moves)
    return SearchResult(line[0], float(value) + 0.0, line, depth, int(nodes), seconds)


def _random_mover(game: Game, rng: Random) -> str:
    return rng.choice(game.board.moves())

"""Evaluating a board, and searching for its best move."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Real
from random import Random
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from hanabi_analysis.abalone import notation
from hanabi_analysis.abalone.board import Board, checked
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
_MANY_MOVES = 70  # legal moves in a busy turn, to judge how long a search may take
_BRIEF = 500_000  # a search of so few nodes needs no thread to watch for an interrupt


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


class Budget(NamedTuple):
    """The limits on a search. The first to be reached ends it."""

    depth: int | None = None
    seconds: float | None = None
    nodes: int | None = None
    playouts: int | None = None


def check_settings(algorithm: str, budget: Budget, evaluation: str, ordering: str) -> None:
    """Raise an `ArgumentError` unless `search` can use these."""
    check_choice("the search", algorithm, SEARCHES)
    check_choice("evaluation", evaluation, EVALUATIONS)
    check_choice("ordering", ordering, ORDERINGS)
    wrong, right = ("depth", "playouts") if algorithm == "mcts" else ("playouts", "depth")
    if getattr(budget, wrong) is not None:
        raise ArgumentError(f"{algorithm} takes {right}, seconds or nodes, but not {wrong}")
    for name, most in ("depth", MAX_DEPTH), ("nodes", None), ("playouts", None):
        if getattr(budget, name) is not None:
            check_count(name, getattr(budget, name), 1, most)
    seconds: Any = budget.seconds
    if seconds is not None and not (isinstance(seconds, Real) and 0 < float(seconds) < math.inf):
        raise ArgumentError(f"seconds must be a positive number, not {seconds!r}")


def evaluate(board: Board, evaluation: str = "original") -> dict[str, float]:
    """An evaluation's terms for the side to move, and their sum as ``value``.

    ``"original"`` is Abalone-AI's. ``h1`` is the opponent's mean distance from the centre less
    one's own; ``h2`` the opponent's connected groups less one's own, counted only if ``|h1| > 2``;
    ``h3`` 100 times the lead in marbles, counted only if ``|h1| < 1.8``.

    ``"balanced"`` counts 100 for each of the ``marbles``, -8 for each step from the ``center``, -4
    for each marble on the ``edge``, and 2 for each of the adjacent ``pairs``.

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
    always deepen in this way, and use its values only at the same depth.

    ``mcts`` (UCT) takes ``playouts`` (default 2,000) in place of a depth, draws them from ``seed``,
    and uses no ``evaluation``. Random games last over a thousand plies, so a playout stops after
    six, in which it pushes a marble off whenever it can. Its reward is the lead in marbles, as a
    share of both sides' marbles above ``lose_at``, discounted by 0.99 a ply.

    ``ordering`` is ``"none"``; ``"pushes"``, for pushes and then longer lines first; or ``"full"``,
    which also favours ejections, moves toward the centre, and the last move to cause a cutoff.
    With ``"full"``, a search that prunes also skips its last ply where no move there can matter.
    The move leads to no board in ``avoid``, unless every move does.

    Memory stays under 70 MB, and Ctrl-C raises `KeyboardInterrupt` at once. A board without moves
    raises an `ArgumentError`.

    >>> search(Board("c3 c4", "c5 a1", radius=3, lose_at=1), "alphabeta", depth=1)
    SearchResult(move='c3c4', value=999999.0, line=('c3c4',), depth=1, nodes=15)
    """
    budget = Budget(depth, seconds, nodes, playouts)
    check_settings(algorithm, budget, evaluation, ordering)
    if budget == Budget():  # each search reads only its own of these two limits
        budget = Budget(depth=DEFAULT_DEPTH, playouts=DEFAULT_PLAYOUTS)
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
        return _monte_carlo(position, state["moves"][0, : state["root_moves"]], budget, seed)
    return _deepen(position, state, budget)


def _run(job: Callable[[], object], counter: Record, budget: Budget, expected_nodes: int) -> float:
    """Run ``job`` within the budget's time, and return the seconds that it took."""
    started = perf_counter()
    if budget.seconds is None and expected_nodes <= _BRIEF:
        job()
    else:
        stoppable(job, counter, budget.seconds)
    return perf_counter() - started


def _deepen(position: Record, state: Record, budget: Budget) -> SearchResult:
    """Run an exact search, one depth after another if it has a table or may be cut short."""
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
        spent = _run(lambda: complete(1), state, Budget(), count)
    state["limit"] = limit
    expected_nodes = min(limit, max(count, _MANY_MOVES) ** last)
    spent += _run(iterate if deepens else lambda: complete(last), state, budget, expected_nodes)
    depth, value, line = completed[-1]
    return _result(position, line, value, depth, state["nodes"], spent)


def _monte_carlo(position: Record, root_moves: Record, budget: Budget, seed: int) -> SearchResult:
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

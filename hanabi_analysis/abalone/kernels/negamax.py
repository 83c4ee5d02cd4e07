"""The five exact searches: one negamax, in which pruning, scouting and the table are switches."""

import numpy as np

from hanabi_analysis.abalone.kernels.jit import Array, Record, int64, kernel
from hanabi_analysis.abalone.kernels.position import (
    DISTANCE,
    MAX_MOVES,
    NO_MOVE,
    generate,
    is_legal,
    is_lost,
    make,
    unmake,
    unpack,
)
from hanabi_analysis.abalone.kernels.scoring import score
from hanabi_analysis.abalone.settings import MAX_DEPTH, ORDERINGS, WIN

_UNORDERED, _FULL = ORDERINGS.index("none"), ORDERINGS.index("full")
_NULL_WINDOW = 1e-8  # narrower than the gap between any two values
_AT_LEAST, _AT_MOST = 1, 2  # an exact value is both
_MOVE_BITS = 2**32 - 1

SEARCH = np.dtype(
    [
        ("prunes", "?"),
        ("scouts", "?"),
        ("remembers", "?"),
        ("cut_short", "?"),
        ("ordering", "i8"),
        ("evaluation", "i8"),
        ("nodes", "i8"),
        ("limit", "i8"),  # of nodes
        ("root_moves", "i8"),  # how many of moves[0] may be played
        ("killers", "i8", MAX_DEPTH),  # the move that last caused a cutoff at each ply
        ("line_lengths", "i8", MAX_DEPTH + 1),
        ("lines", "i8", (MAX_DEPTH + 1, MAX_DEPTH)),  # the best line from each ply
        ("moves", "i8", (MAX_DEPTH, MAX_MOVES)),
    ],
    align=True,
)
ENTRY = np.dtype(
    [("key", "i8"), ("value", "f8"), ("move", "i4"), ("depth", "i2"), ("bound", "i2")], align=True
)


def new_search(**fields: int) -> Record:
    """A search's settings and working space. Fields that are not given start at 0."""
    search = np.empty(1, SEARCH)[0]  # `moves` is large, and written before it is read
    for name in (SEARCH.names or ())[:-2]:
        search[name] = fields.get(name, 0)
    return search


@kernel
def perft(position: Record, search: Record, depth: int) -> int:
    """How many sequences of ``depth`` moves there are, for a depth of 1 or more."""
    if is_lost(position) or not search.limit:
        return 0
    moves = search.moves[depth - 1]
    count = generate(position, moves, int64(0))
    if depth == 1:
        return count
    total = 0
    for i in range(count):
        make(position, moves[i])
        total += perft(position, search, depth - 1)
        unmake(position, moves[i])
    return total


@kernel
def _promise(move: int, ordering: int) -> int:
    """Moves with more are tried first."""
    first, step, axis, length, pushed, ejected = unpack(move)
    if ordering != _FULL:
        return 8 * (pushed > 0) + length
    inward = 0
    if axis:
        for i in range(length):
            place = first + i * axis
            inward += DISTANCE[place & 255] - DISTANCE[place + step & 255]
    else:
        inward = DISTANCE[first] - DISTANCE[first + length * step & 255]
    return 64 * ejected + 16 * (pushed > 0) + 2 * inward + length


@kernel
def _sort(moves: Array, start: int, end: int, ordering: int) -> None:
    """A stable insertion sort, with each move's promise in its upper bits meanwhile."""
    for i in range(start, end):
        ranked, j = _promise(moves[i], ordering) << 32 | moves[i], i
        while j > start and moves[j - 1] >> 32 < ranked >> 32:
            moves[j] = moves[j - 1]
            j -= 1
        moves[j] = ranked
    for i in range(start, end):
        moves[i] &= _MOVE_BITS


@kernel
def _likely_moves(position: Record, moves: Array, remembered: int, killer: int) -> int:
    """List the moves that are worth trying before any are generated, and return their number."""
    count = 0
    if is_legal(position, remembered):
        moves[0], count = remembered, 1
    if killer != remembered and is_legal(position, killer):
        moves[count] = killer
        count += 1
    return count


@kernel
def _other_moves(position: Record, moves: Array, tried: int, ordering: int) -> int:
    """Add the moves that are not among the ``tried`` likely ones, and return the total."""
    count = tried
    for i in range(tried, generate(position, moves, tried)):
        if not tried or (moves[i] != moves[0] and moves[i] != moves[tried - 1]):
            moves[count] = moves[i]
            count += 1
    if ordering != _UNORDERED:
        _sort(moves, tried, count, ordering)
    return count


@kernel
def list_root_moves(position: Record, search: Record, avoided: Array) -> None:
    """List the moves that lead to none of the ``avoided`` keys, or all if there is no such move."""
    moves, fresh = search.moves[0], 0
    count = _other_moves(position, moves, int64(0), search.ordering)
    for i in range(count):
        make(position, moves[i])
        repeats = False
        for key in avoided:
            repeats |= key == position.key
        unmake(position, moves[i])
        if not repeats:
            moves[fresh] = moves[i]
            fresh += 1
    search.root_moves = fresh if fresh else count


@kernel
def _hasten(value: float, plies: int) -> float:
    """Bring a win or a loss nearer. The table counts plies from its position, not from the root."""
    if abs(value) < WIN - MAX_DEPTH:
        return value
    return value + plies if value > 0 else value - plies


@kernel
def _settles(entry: Record, depth: int, ply: int, alpha: float, beta: float) -> bool:
    """Whether an entry puts its position outside the window.

    A deeper entry would do for play, but the value would no longer be that of minimax. An exact
    value inside the window is searched again, so that the best line is whole.
    """
    value = _hasten(entry.value, -ply)
    high, low = entry.bound & _AT_LEAST and value >= beta, entry.bound & _AT_MOST and value <= alpha
    return bool(entry.depth == depth and (high or low))


@kernel
def _extend_line(search: Record, ply: int, move: int) -> None:
    search.lines[ply, 0] = move
    for i in range(search.line_lengths[ply + 1]):
        search.lines[ply, i + 1] = search.lines[ply + 1, i]
    search.line_lengths[ply] = search.line_lengths[ply + 1] + 1


@kernel
def negamax(
    position: Record, search: Record, table: Array, depth: int, ply: int, alpha: float, beta: float
) -> float:
    """An unfinished position's value, or a bound on it that lies outside (alpha, beta).

    It means nothing once ``search.cut_short`` is set. The root stays out of the table, because some
    of its moves may be barred.
    """
    search.line_lengths[ply] = 0
    entry, remembered = table[position.key & len(table) - 1], int64(NO_MOVE)
    remembers = search.remembers and ply > 0
    if remembers and entry.key == position.key:
        if _settles(entry, depth, ply, alpha, beta):
            return _hasten(entry.value, -ply)
        remembered = entry.move

    moves, listed_all, count = search.moves[ply], ply == 0, search.root_moves
    if not listed_all:
        count = _likely_moves(position, moves, remembered, search.killers[ply])
    best, best_move, bound, tried = -np.inf, NO_MOVE, _AT_MOST, 0
    while True:
        if tried == count and not listed_all:
            count, listed_all = _other_moves(position, moves, tried, search.ordering), True
        if tried == count:
            break
        if search.nodes >= search.limit:
            search.cut_short = True
            return 0.0
        move = moves[tried]
        make(position, move)
        search.nodes += 1
        search.line_lengths[ply + 1] = 0
        if is_lost(position):
            value = WIN - (ply + 1)
        elif depth == 1:
            value = -score(position, search.evaluation)
        else:
            scouting = search.scouts and tried > 0
            ceiling = alpha + _NULL_WINDOW if scouting else beta if search.prunes else np.inf
            floor = alpha if search.prunes else -np.inf
            value = -negamax(position, search, table, depth - 1, ply + 1, -ceiling, -floor)
            if scouting and alpha < value < beta:
                value = -negamax(position, search, table, depth - 1, ply + 1, -beta, -alpha)
        unmake(position, move)
        tried += 1
        if search.cut_short:
            return 0.0
        if value > best:
            best, best_move = value, move
        if value >= beta:
            bound = _AT_LEAST
            if search.ordering == _FULL:
                search.killers[ply] = move
            break
        if value > alpha:
            alpha, bound = value, _AT_LEAST | _AT_MOST
            _extend_line(search, ply, move)

    if not tried:  # a side that cannot move draws
        return 0.0
    if remembers:
        entry.key, entry.value, entry.move = position.key, _hasten(best, ply), best_move
        entry.depth, entry.bound = depth, bound
    return best

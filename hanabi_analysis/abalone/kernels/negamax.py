"""The five exact searches: one negamax, in which pruning, scouting and the table are switches."""

import numpy as np

from hanabi_analysis.abalone.kernels import NO_LIMIT, Array, Record, int64, kernel, large_kernel
from hanabi_analysis.abalone.kernels.position import (
    DISTANCE,
    MAX_MOVES,
    NO_MOVE,
    can_eject,
    can_step,
    generate,
    is_legal,
    is_lost,
    make,
    unmake,
    unpack,
)
from hanabi_analysis.abalone.kernels.scoring import ceiling, score
from hanabi_analysis.abalone.settings import MAX_DEPTH, ORDERINGS, WIN

_UNORDERED, _FULL = ORDERINGS.index("none"), ORDERINGS.index("full")
_NULL_WINDOW = 1e-8  # narrower than the gap between any two values
_AT_LEAST, _AT_MOST = 1, 2  # an exact value is both
_LAST_KILLERS = 8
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
        ("last_killers", "i8", _LAST_KILLERS),  # those that lately did so at the last ply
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


@large_kernel
def _other_moves(position: Record, moves: Array, tried: int, ordering: int) -> int:
    """Add the moves that are not among the ``tried`` likely ones, and return the total."""
    count = tried
    for i in range(tried, generate(position, moves, tried)):
        if not tried or (moves[i] != moves[0] and moves[i] != moves[tried - 1]):
            moves[count] = moves[i]
            count += 1
    if ordering != _UNORDERED:
        _sort(moves, tried, int64(count), ordering)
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
def _bring_forward(moves: Array, count: int) -> None:
    """Swap the move with the most promise to the front."""
    chosen, most = 0, -NO_LIMIT
    for i in range(count):
        promise = _promise(moves[i], int64(_FULL))
        if promise > most:
            chosen, most = i, promise
    moves[0], moves[chosen] = moves[chosen], moves[0]


@large_kernel
def _leaf(position: Record, search: Record, move: int, ply: int) -> float:
    """The value of a move at the last ply; or infinity, to end the search, if no nodes are left."""
    if search.nodes >= search.limit:
        search.cut_short = True
        return np.inf
    make(position, move)
    search.nodes += 1
    value = WIN - (ply + 1) if is_lost(position) else -score(position, search.evaluation)
    unmake(position, move)
    return value


@large_kernel
def _last_ply(position: Record, search: Record, ply: int, alpha: float, beta: float) -> float:
    """`negamax` at depth 1, where most of its time would go.

    Here a move costs less to try than to sort or to look up, so killers stand in for the table.
    Where no move can reach alpha, none is tried: futility pruning, with a margin that is safe.
    """
    most = ceiling(position, search.evaluation)
    if most <= alpha and not can_eject(position) and can_step(position):
        return most
    killers = search.last_killers
    for i in range(_LAST_KILLERS):
        if is_legal(position, killers[i]):
            value = _leaf(position, search, killers[i], ply)
            if value >= beta:
                killers[0], killers[i] = killers[i], killers[0]
                return value
    moves, best = search.moves[ply], -np.inf
    count = generate(position, moves, int64(0))
    if not count:
        return 0.0
    _bring_forward(moves, count)
    for i in range(count):
        value = _leaf(position, search, moves[i], ply)
        if value >= beta:
            for j in range(_LAST_KILLERS - 1, 0, -1):
                killers[j] = killers[j - 1]
            killers[0] = moves[i]
            return value
        if value > best:
            best = value
            search.lines[ply, 0], search.line_lengths[ply] = moves[i], 1
    return best


@large_kernel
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
        elif depth == 2 and search.ordering == _FULL and search.prunes:
            value = -_last_ply(position, search, ply + 1, -beta, -alpha)
        else:
            scouting = search.scouts and tried > 0
            low, high = (alpha, beta) if search.prunes else (-np.inf, np.inf)
            if scouting:
                high = alpha + _NULL_WINDOW
            value = -negamax(position, search, table, depth - 1, ply + 1, -high, -low)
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

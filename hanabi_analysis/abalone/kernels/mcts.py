"""Monte-Carlo tree search with UCT (Kocsis and Szepesvári, 2006).

Random games last over a thousand plies, so a playout stops early and is scored by its marbles.
"""

import math

import numpy as np

from hanabi_analysis.abalone.kernels import Array, Record, int64, kernel
from hanabi_analysis.abalone.kernels.position import (
    MAX_MOVES,
    generate,
    is_lost,
    make,
    unmake,
    unpack,
)

_EXPLORATION = 0.3
_PLAYOUT_PLIES = 6
_DISCOUNT = 0.99  # a ply, so that the faster win is the better one
_MAX_PATH = 128

NODE = np.dtype(
    [
        ("reward", "f8"),  # summed over the visits, for the side that made `move`
        ("visits", "i8"),
        ("move", "i4"),
        ("first_child", "i4"),
        ("children", "i4"),
    ],
    align=True,
)
GROWTH = np.dtype(
    [
        ("random", "u8"),
        ("size", "i8"),  # of the tree
        ("playouts", "i8"),
        ("nodes", "i8"),
        ("limit", "i8"),  # of nodes
        ("path", "i8", _MAX_PATH + 1),  # from the root down
        ("played", "i8", _MAX_PATH + _PLAYOUT_PLIES),
        ("moves", "i8", MAX_MOVES),
    ],
    align=True,
)


@kernel
def _random_below(growth: Record, bound: int) -> int:
    """The upper bits of Knuth's 64-bit linear congruential generator, scaled."""
    growth.random = growth.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return int64(growth.random >> np.uint64(32)) * bound >> 32


@kernel
def _ejections_first(moves: Array, count: int) -> int:
    """Bring the moves that push a marble off to the front, and return their number."""
    ejections = 0
    for i in range(count):
        if unpack(moves[i])[5]:
            moves[ejections], moves[i] = moves[i], moves[ejections]
            ejections += 1
    return ejections


@kernel
def _set_node(node: Record, move: int) -> None:
    node.move, node.reward, node.visits, node.children = move, 0.0, 0, 0


@kernel
def _add_children(position: Record, growth: Record, tree: Array, parent: int, count: int) -> None:
    """Give a node the moves in ``growth.moves``, shuffled, if the tree has room."""
    moves = growth.moves
    if position.count[position.side ^ 1] == position.lose_at + 1 and _ejections_first(moves, count):
        count = 1  # nothing is better than winning at once
    if growth.size + count > len(tree):
        return
    tree[parent].first_child, tree[parent].children = growth.size, count
    for left in range(count, 0, -1):
        drawn = _random_below(growth, left)
        _set_node(tree[growth.size], moves[drawn])
        moves[drawn] = moves[left - 1]
        growth.size += 1


@kernel
def _select(tree: Array, parent: int) -> int:
    """The first child that has no visits, else the one with the highest upper confidence bound."""
    first, log_visits = tree[parent].first_child, math.log(max(tree[parent].visits, 1))
    best, chosen = -np.inf, 0
    for child in range(first, first + tree[parent].children):
        visits = tree[child].visits
        if not visits:
            return child
        bound = tree[child].reward / visits + _EXPLORATION * math.sqrt(log_visits / visits)
        if bound > best:
            best, chosen = bound, child
    return chosen


@kernel
def _play_out(position: Record, growth: Record, plies: int) -> tuple[float, int]:
    """Move at random, but push a marble off where one can be. Returns Black's reward and plies."""
    for _ in range(_PLAYOUT_PLIES):
        if is_lost(position):
            break
        count = generate(position, growth.moves, int64(0))
        if not count:
            return 0.0, plies
        ejections = _ejections_first(growth.moves, count)
        growth.played[plies] = growth.moves[_random_below(growth, ejections or count)]
        make(position, growth.played[plies])
        plies += 1
    # The lead in marbles to spare, as a share of them all: 1 or -1 once the game is won.
    black, white = position.count[0] - position.lose_at, position.count[1] - position.lose_at
    return (black - white) / (black + white) * _DISCOUNT**plies, plies


@kernel
def plant(position: Record, growth: Record, tree: Array, root_moves: Array) -> None:
    """Start a tree."""
    _set_node(tree[0], int64(0))
    growth.size = 1
    for i, move in enumerate(root_moves):
        growth.moves[i] = move
    _add_children(position, growth, tree, int64(0), len(root_moves))


@kernel
def grow(position: Record, growth: Record, tree: Array, playouts: int) -> None:
    """Select, expand, play out and back up, until there have been ``playouts`` or time is up."""
    while growth.playouts < playouts and growth.nodes < growth.limit:
        node = depth = int64(0)
        while depth < _MAX_PATH and not is_lost(position):
            if tree[node].visits and not tree[node].children:
                count = generate(position, growth.moves, int64(0))
                _add_children(position, growth, tree, node, count)
            if not tree[node].children:
                break
            node = _select(tree, node)
            growth.played[depth], growth.path[depth + 1] = tree[node].move, node
            make(position, growth.played[depth])
            depth += 1
        reward, plies = _play_out(position, growth, depth)
        for ply in range(plies - 1, -1, -1):
            unmake(position, growth.played[ply])
            if ply < depth:
                visited = tree[growth.path[ply + 1]]
                visited.visits += 1
                visited.reward += -reward if position.side else reward
        tree[0].visits += 1
        growth.playouts += 1
        growth.nodes += plies

"""Exact counts of positions."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hanabi_analysis.abalone.board import Board, checked
from hanabi_analysis.abalone.geometry import BLACK, EMPTY, WHITE, Hex, cells, place_of, symmetries
from hanabi_analysis.abalone.settings import MAX_DEPTH
from hanabi_analysis.errors import ArgumentError, check_count

_MAX_POSITIONS = 10_000_000  # at one ply: over 1 GB
_BATCH = 1000


def state_count(board: Board, *, up_to_symmetry: bool = False) -> int:
    """The exact number of ways to place the marbles of a game from ``board`` that is not over.

    Each side has more than ``lose_at`` marbles, and at most as many as on ``board``. The side to
    move is not counted, and a placement counts whether or not play can reach it. With
    ``up_to_symmetry``, those that differ by a rotation or a reflection count once (Burnside's
    lemma).

    >>> lone = Board("a1", "e5", radius=3, lose_at=0)
    >>> state_count(lone), state_count(lone, up_to_symmetry=True)
    (342, 35)
    """
    group = symmetries(checked(board).radius)
    if not up_to_symmetry:
        group = group[:1]  # the identity
    black, white, fewest = len(board.black), len(board.white), board.lose_at + 1
    unchanged = (_fixed_placements(image, black, white)[fewest:, fewest:] for image in group)
    return int(sum(counts.sum() for counts in unchanged)) // len(group)


def position_counts(board: Board, depth: int) -> pd.DataFrame:
    """How many different positions the move sequences from ``board`` lead to, ply by ply.

    Returns a row for each number of ``plies`` up to ``depth``: the ``sequences`` of that many
    moves (`Board.perft`), the distinct ``positions`` that they end in, and those counted
    ``up_to_symmetry``. The gap between the first two is what a transposition table can save.
    Positions are compared whole, not by a hash. More than 10 million at one ply are refused;
    the standard layout allows a depth of 4, which takes some seconds.

    >>> position_counts(Board.layout(), 3)
       plies  sequences  positions  up_to_symmetry
    0      1         44         44              22
    1      2       1936       1936             968
    2      3      98912      51436           25718
    """
    depth = check_count("depth", depth, 1, MAX_DEPTH)
    places = [place_of(cell) for cell in cells(checked(board).radius)]
    start = np.frombuffer(board._grid, np.uint8)[np.newaxis, places]
    positions = set() if board.winner else set(_pack(start))
    rows = []
    for plies in range(1, depth + 1):
        positions = _successors(board, positions, plies)
        rows.append(
            {
                "plies": plies,
                "sequences": board.perft(plies),
                "positions": len(positions),
                "up_to_symmetry": _count_up_to_symmetry(positions, board.radius),
            }
        )
    return pd.DataFrame(rows)


def _fixed_placements(image: dict[Hex, Hex], black: int, white: int) -> np.ndarray:
    """At [b, w], the placements of b and w marbles in which each cycle of cells is uniform."""
    ways = np.zeros((black + 1, white + 1), object)  # Python's integers do not overflow
    ways[0, 0] = 1
    for length in _cycle_lengths(image):
        left_empty = ways.copy()
        ways[length:, :] += left_empty[:-length, :]
        ways[:, length:] += left_empty[:, :-length]
    return ways


def _cycle_lengths(image: dict[Hex, Hex]) -> Iterator[int]:
    left = dict(image)
    for cell in image:
        length = 0
        while cell in left:
            cell = left.pop(cell)
            length += 1
        if length:
            yield length


def _successors(start: Board, positions: set[bytes], ply: int) -> set[bytes]:
    """The positions that move number ``ply`` leads to, from those before it."""
    from hanabi_analysis.abalone.kernels.position import MAX_MOVES, MOVES_A_MARBLE, expand

    scratch, moves = start._position(), np.empty(MAX_MOVES, np.int64)
    scratch["side"] = (scratch["side"] + ply - 1) % 2
    places = np.array([place_of(cell) for cell in cells(start.radius)])
    most_moves = MOVES_A_MARBLE * max(len(start.black), len(start.white))
    children = np.empty((_BATCH * most_moves, len(places)), np.uint8)
    successors: set[bytes] = set()
    for parents in _unpack(positions, start.radius):
        count = expand(scratch, places, parents, moves, children)
        successors.update(_pack(children[:count]))
        if len(successors) > _MAX_POSITIONS:
            cause = f"ply {ply} has over {_MAX_POSITIONS:,} positions, too many to hold"
            raise ArgumentError(f"{cause}; give a depth of {ply - 1} at most")
    return successors


def _count_up_to_symmetry(positions: set[bytes], radius: int) -> int:
    from hanabi_analysis.abalone.kernels.position import least_images

    index = {cell: i for i, cell in enumerate(cells(radius))}
    orders = np.array([[index[image[cell]] for cell in index] for image in symmetries(radius)])
    representatives: set[bytes] = set()
    for batch in _unpack(positions, radius):
        images = np.empty_like(batch)
        least_images(batch, orders, images)
        representatives.update(_pack(images))
    return len(representatives)


def _pack(contents: np.ndarray) -> list[bytes]:
    """Each row of cells as a key: a bit a cell for Black, and then the same for White."""
    bits = np.hstack([contents == BLACK, contents == WHITE])
    packed = np.ascontiguousarray(np.packbits(bits, axis=1))
    keys: list[bytes] = packed.view(f"V{packed.shape[1]}").ravel().tolist()
    return keys


def _unpack(positions: set[bytes], radius: int) -> Iterator[np.ndarray]:
    """The keys of `_pack` as rows of cells again, a batch at a time."""
    keys, size = list(positions), len(cells(radius))
    for first in range(0, len(keys), _BATCH):
        batch = keys[first : first + _BATCH]
        packed = np.frombuffer(b"".join(batch), np.uint8).reshape(len(batch), -1)
        black, white = np.hsplit(np.unpackbits(packed, axis=1, count=2 * size).astype(bool), 2)
        yield np.select([black, white], [BLACK, WHITE], EMPTY).astype(np.uint8)

"""The rules: a position, its one move generator, and making and taking back moves."""

import hashlib

import numpy as np

from hanabi_analysis.abalone.geometry import AXES, EMPTY, GRID, OFF, cell_at
from hanabi_analysis.abalone.kernels import Array, Record, int64, kernel

MAX_MARBLES = 127
# A marble is the rear of 6 moves in line, and the first of 3 axes x 3 lengths x 4 steps broadside.
MOVES_A_MARBLE = 42
MAX_MOVES = MAX_MARBLES * MOVES_A_MARBLE
NO_MOVE = 0
STEPS = (*AXES, *(GRID - axis for axis in AXES))
DISTANCE = np.array([cell_at(place).distance for place in range(GRID)])
_RANDOM = np.frombuffer(hashlib.shake_128(b"Zobrist").digest(8 * (2 * GRID + 1)), "<i8")
_MARBLE_KEYS, _TURN_KEY = _RANDOM[1:].reshape(2, GRID), int(_RANDOM[0])

POSITION = np.dtype(
    [
        ("grid", "u1", GRID),
        ("marbles", "u1", (2, MAX_MARBLES + 1)),  # each side's places, in no order
        ("slot", "u1", GRID),  # where in that list the marble on a place is
        ("parent", "u1", MAX_MARBLES + 1),  # scratch space for counting groups
        ("count", "i8", 2),
        ("distance", "i8", 2),  # from the centre, summed over a side's marbles
        ("key", "i8"),  # the Zobrist hash
        ("side", "i8"),  # to move
        ("radius", "i8"),
        ("lose_at", "i8"),
        ("max_group", "i8"),
    ],
    align=True,
)


def new_position(grid: bytes, side: int, radius: int, lose_at: int, max_group: int) -> Record:
    """A position that kernels may change."""
    position = np.zeros(1, POSITION)[0]
    _set_up(position, grid, side, radius, lose_at, max_group)
    return position


def legal_moves(position: Record) -> list[int]:
    """The moves of an unfinished game."""
    moves = np.empty(MAX_MOVES, np.int64)
    return list(moves[: generate(position, moves, 0)].tolist())


@kernel
def _set_up(
    position: Record, grid: bytes, side: int, radius: int, lose_at: int, max_group: int
) -> None:
    position.side, position.radius = side, radius
    position.lose_at, position.max_group = lose_at, max_group
    position.key = side * _TURN_KEY
    for place in range(GRID):
        position.grid[place] = grid[place]
        if grid[place] < EMPTY:
            add(position, int64(grid[place]), place)


# Masking an index lets the compiler drop numba's test for a negative one.
@kernel
def at(position: Record, place: int) -> int:
    """What is on a place: a side, EMPTY or OFF."""
    return int(position.grid[place & 255])


@kernel
def is_lost(position: Record) -> bool:
    """Whether the side to move has lost."""
    return bool(position.count[position.side & 1] <= position.lose_at)


@kernel
def _pack(first: int, step: int, axis: int, length: int, pushed: int, ejected: int) -> int:
    return first | step << 8 | axis << 16 | length << 21 | pushed << 24 | ejected << 26


@kernel
def unpack(move: int) -> tuple[int, int, int, int, int, int]:
    """A move's first or rearmost marble, step, axis (0 in line), length, pushed and ejected."""
    first, step, axis = move & 255, move >> 8 & 255, move >> 16 & 31
    return first, step, axis, move >> 21 & 7, move >> 24 & 3, move >> 26 & 1


@kernel
def _in_line(position: Record, rear: int, step: int) -> int:
    """The move of the marble on ``rear`` and all those ahead of it, or NO_MOVE."""
    length, pushed, ahead = 1, 0, rear + step
    while at(position, ahead) == position.side:
        length, ahead = length + 1, ahead + step
    while at(position, ahead) == position.side ^ 1:
        pushed, ahead = pushed + 1, ahead + step
    ejected = pushed > 0 and at(position, ahead) == OFF
    if pushed < length <= position.max_group and (ejected or at(position, ahead) == EMPTY):
        return _pack(rear, step, 0, length, pushed, int(ejected))
    return NO_MOVE


@kernel
def _free_steps(position: Record, place: int) -> int:
    """A bit for each of the STEPS that leads to an empty cell."""
    free = 0
    for i in range(6):
        free |= (at(position, place + STEPS[i]) == EMPTY) << i
    return free


@kernel
def generate(position: Record, moves: Array, end: int) -> int:
    """Write the moves of an unfinished game from ``moves[end]`` on, and return the new end."""
    side = position.side & 1
    for slot in range(position.count[side]):
        first = int64(position.marbles[side, slot])
        for i in range(6):
            move = _in_line(position, first, STEPS[i])
            moves[end] = move
            end += move != NO_MOVE  # writing and then not counting is quicker than a branch
        free_at_first = _free_steps(position, first)
        for a in range(3):
            free = free_at_first & ~(0b1001 << a)  # not along the axis
            length, place = 2, first + AXES[a]
            while free and length <= position.max_group and at(position, place) == side:
                free &= _free_steps(position, place)
                for i in range(6):
                    moves[end] = _pack(first, STEPS[i], AXES[a], length, 0, 0)
                    end += free >> i & 1
                length, place = length + 1, place + AXES[a]
    return end


@kernel
def can_step(position: Record) -> bool:
    """Whether the side to move has a marble beside an empty cell, and so surely has a move."""
    side = position.side & 1
    for slot in range(position.count[side]):
        if _free_steps(position, int64(position.marbles[side, slot])):
            return True
    return False


@kernel
def can_eject(position: Record) -> bool:
    """Whether the side to move can push a marble off."""
    us = position.side & 1
    for slot in range(position.count[us ^ 1]):
        last = int64(position.marbles[us ^ 1, slot])
        if DISTANCE[last] < position.radius - 1:
            continue
        for i in range(6):
            if at(position, last + STEPS[i]) != OFF:
                continue
            pushed, pushing, behind = 1, 0, last - STEPS[i]
            while at(position, behind) == us ^ 1:
                pushed, behind = pushed + 1, behind - STEPS[i]
            while at(position, behind) == us:
                pushing, behind = pushing + 1, behind - STEPS[i]
            if pushed < min(pushing, position.max_group):
                return True
    return False


@kernel
def is_legal(position: Record, move: int) -> bool:
    """Whether a move that was generated for another position would be generated here."""
    first, step, axis, length, _, _ = unpack(move)
    if move == NO_MOVE or at(position, first) != position.side:
        return False
    if not axis:
        return _in_line(position, first, step) == move
    for i in range(length):
        place = first + i * axis
        if at(position, place) != position.side or at(position, place + step) != EMPTY:
            return False
    return True


@kernel
def _put(position: Record, side: int, place: int, slot: int) -> None:
    side, place = side & 1, place & 255
    position.grid[place], position.slot[place] = side, slot
    position.marbles[side, slot & 127] = place
    position.distance[side] += DISTANCE[place]
    position.key ^= _MARBLE_KEYS[side, place]


@kernel
def _lift(position: Record, side: int, place: int) -> int:
    """Pick a marble up, and return its slot."""
    side, place = side & 1, place & 255
    position.grid[place] = EMPTY
    position.distance[side] -= DISTANCE[place]
    position.key ^= _MARBLE_KEYS[side, place]
    return int(position.slot[place])


@kernel
def _shift(position: Record, side: int, source: int, target: int) -> None:
    _put(position, side, target, _lift(position, side, source))


@kernel
def add(position: Record, side: int, place: int) -> None:
    """Put a new marble on an empty place."""
    _put(position, side, place, position.count[side])
    position.count[side] += 1


@kernel
def _remove(position: Record, side: int, place: int) -> None:
    slot = _lift(position, side, place)
    position.count[side] -= 1
    last = position.marbles[side, position.count[side]]
    position.marbles[side, slot], position.slot[last] = last, slot


@kernel
def _pass_turn(position: Record) -> None:
    position.side ^= 1
    position.key ^= _TURN_KEY


@kernel
def make(position: Record, move: int) -> None:
    """Make a legal move. A line that advances is the same as its rear marble going to the front."""
    first, step, axis, length, pushed, ejected = unpack(move)
    side, front = position.side, first + length * step
    if axis:
        for i in range(length):
            _shift(position, side, first + i * axis, first + i * axis + step)
    else:
        if ejected:
            _remove(position, side ^ 1, front)
        elif pushed:
            _shift(position, side ^ 1, front, front + pushed * step)
        _shift(position, side, first, front)
    _pass_turn(position)


@kernel
def unmake(position: Record, move: int) -> None:
    """Take back the last move."""
    _pass_turn(position)
    first, step, axis, length, pushed, ejected = unpack(move)
    side, front = position.side, first + length * step
    if axis:
        for i in range(length):
            _shift(position, side, first + i * axis + step, first + i * axis)
    else:
        _shift(position, side, front, first)
        if ejected:
            add(position, side ^ 1, front)
        elif pushed:
            _shift(position, side ^ 1, front + pushed * step, front)


# Many positions at once, each a row with the contents of the board's cells.


@kernel
def expand(position: Record, places: Array, parents: Array, moves: Array, children: Array) -> int:
    """Write the positions that a move leads to from ``parents``, and return their number.

    ``places`` are those of the cells. ``position`` gives the rules and the side to move, and its
    marbles are overwritten.
    """
    count = 0
    for parent in parents:
        position.count[0] = position.count[1] = 0
        for i, place in enumerate(places):
            position.grid[place] = EMPTY
            if parent[i] != EMPTY:
                add(position, int64(parent[i]), place)
        if is_lost(position):
            continue
        for m in range(generate(position, moves, int64(0))):
            make(position, moves[m])
            for i, place in enumerate(places):
                children[count, i] = at(position, place)
            unmake(position, moves[m])
            count += 1
    return count


@kernel
def least_images(rows: Array, orders: Array, images: Array) -> None:
    """Write each row in whichever of the ``orders`` of its cells makes it sort first."""
    for r, row in enumerate(rows):
        least = 0
        for other in range(1, len(orders)):
            for i in range(len(row)):
                cell, least_cell = row[orders[other, i]], row[orders[least, i]]
                if cell < least_cell:
                    least = other
                if cell != least_cell:
                    break
        for i in range(len(row)):
            images[r, i] = row[orders[least, i]]

"""The rules and the original evaluation once more, on sets and fractions, to check the kernels by.

It tries every group in every direction, and shares no code with the engine.
"""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

from hanabi_analysis.abalone import Board

WIN = 1_000_000
STEPS = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, -1), (-1, 1)]
# abalone-boai and pyai-abalone give the same counts, to depth 3, for those with standard rules.
REFERENCE = json.loads((Path(__file__).parents[1] / "reference/abalone_positions.json").read_text())


def reference_board(entry):
    settings = {name: entry[name] for name in ("to_move", "radius", "lose_at", "max_group")}
    return Board(entry["state"]["false"], entry["state"]["true"], **settings)


def random_board(seed, radii=(3, 4, 5, 6, 7), most=14):
    """Any rules; marbles strewn, or crowded so that they push, or one side driven to the edge."""
    rng = Random(seed)
    radius = rng.choice(radii)
    places = cells(radius)
    black, white = (rng.randint(2, min(most, len(places) // 2 - 1)) for _ in range(2))
    focus, spread = rng.choice([(0, 0), rng.choice(places)]), rng.choice([1, 3, 100])
    places.sort(key=lambda cell: distance(shift(cell, focus, -1)) + spread * rng.random())
    if rng.random() < 0.25:
        chosen = places[:black] + places[-white:]
    else:
        chosen = rng.sample(places[: black + white], black + white)
    lose_at = max(0, min(black, white) - rng.randint(1, 3))
    to_move = rng.choice(["black", "white"])
    return Board(chosen[:black], chosen[black:], to_move, radius, lose_at, rng.randint(1, 4))


def distance(cell):
    return (abs(cell[0]) + abs(cell[1]) + abs(cell[0] + cell[1])) // 2


def cells(radius):
    span = range(-radius, radius)
    return [(x, z) for x in span for z in span if distance((x, z)) < radius]


def shift(cell, step, times=1):
    return cell[0] + times * step[0], cell[1] + times * step[1]


def sides(board):
    """The marbles of the side to move, and the opponent's."""
    both = frozenset(board.black), frozenset(board.white)
    return both if board.to_move == "black" else both[::-1]


def successors(own, other, rules):
    """The pairs (next to move, just moved) that one move leads to."""
    found = set()
    if min(len(own), len(other)) <= rules.lose_at:
        return found
    lines = {
        frozenset(shift(cell, along, i) for i in range(length))
        for cell in own
        for along in STEPS
        for length in range(1, rules.max_group + 1)
    }
    for group in filter(own.issuperset, lines):
        for step in STEPS:
            moved = {shift(cell, step) for cell in group}
            entered = moved - group
            if entered & own or max(map(distance, entered)) >= rules.radius:
                continue
            pushed = set()
            if entered & other:
                if len(entered) > 1:
                    continue
                [ahead] = entered
                while ahead in other:
                    pushed.add(ahead)
                    ahead = shift(ahead, step)
                if len(pushed) >= len(group) or ahead in own:
                    continue
            left = {to for cell in pushed if distance(to := shift(cell, step)) < rules.radius}
            found.add((other - pushed | left, own - group | moved))
    return found


def groups(marbles):
    found = []
    for cell in marbles:
        touching = [group for group in found if any(shift(cell, s) in group for s in STEPS)]
        found = [group for group in found if group not in touching] + [{cell}.union(*touching)]
    return len(found)


def terms(own, other):
    ours, theirs = (Fraction(sum(map(distance, side)), len(side)) for side in (own, other))
    h1 = theirs - ours
    h2 = groups(other) - groups(own) if abs(h1) > 2 else 0
    return h1, h2, 100 * (len(own) - len(other)) if abs(h1) < Fraction(9, 5) else 0


def minimax(own, other, rules, depth, ply=0):
    if len(own) <= rules.lose_at:
        return ply - WIN
    if depth == 0:
        return sum(terms(own, other))
    after = successors(own, other, rules)
    return max((-minimax(*pair, rules, depth - 1, ply + 1) for pair in after), default=0)

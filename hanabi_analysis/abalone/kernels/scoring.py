"""The two evaluations, each for the side to move."""

from hanabi_analysis.abalone.geometry import AXES
from hanabi_analysis.abalone.kernels import Record, kernel
from hanabi_analysis.abalone.kernels.position import DISTANCE, at

MARBLE = 100.0
# Beside MARBLE; chosen by matches at depth 3, on other openings than those of the benchmark.
STEP_FROM_CENTER, ON_EDGE, PAIR = -8.0, -4.0, 2.0


@kernel
def _root(position: Record, slot: int) -> int:
    while position.parent[slot] != slot:
        slot = position.parent[slot]
    return slot


@kernel
def _groups(position: Record, side: int) -> int:
    """How many connected groups a side has, by union-find."""
    groups = int(position.count[side])
    for slot in range(position.count[side]):
        position.parent[slot] = slot
    for slot in range(position.count[side]):
        for axis in AXES:
            neighbor = position.marbles[side, slot] + axis
            if at(position, neighbor) == side:
                one, other = _root(position, slot), _root(position, position.slot[neighbor])
                position.parent[one] = other
                groups -= one != other
    return groups


@kernel
def original_terms(position: Record) -> tuple[float, float, float]:
    """h1 (centre), h2 (cohesion) and h3 (marbles), each 0 where it does not count."""
    us = position.side & 1
    them = us ^ 1
    ours, theirs = max(position.count[us], 1), max(position.count[them], 1)
    # h1 as a fraction, so that rounding cannot carry it across a threshold.
    above, below = position.distance[them] * ours - position.distance[us] * theirs, ours * theirs
    h2 = h3 = 0.0
    if abs(above) > 2 * below:
        h2 = float(_groups(position, them) - _groups(position, us))
    if 10 * abs(above) < 18 * below:
        h3 = MARBLE * (position.count[us] - position.count[them])
    return above / below, h2, h3


@kernel
def _shape(position: Record, side: int) -> tuple[int, int]:
    """A side's marbles on the edge, and its pairs of adjacent marbles."""
    on_edge = pairs = 0
    for slot in range(position.count[side]):
        place = position.marbles[side, slot]
        on_edge += DISTANCE[place] == position.radius - 1
        for a in range(3):
            pairs += at(position, place + AXES[a]) == side
    return on_edge, pairs


@kernel
def balanced_terms(position: Record) -> tuple[float, float, float, float]:
    """Marbles, centre, edge and adjacent pairs: one's own less the opponent's, weighted."""
    us = position.side & 1
    them = us ^ 1
    (our_edge, our_pairs), (their_edge, their_pairs) = _shape(position, us), _shape(position, them)
    return (
        MARBLE * (position.count[us] - position.count[them]),
        STEP_FROM_CENTER * (position.distance[us] - position.distance[them]),
        ON_EDGE * (our_edge - their_edge),
        PAIR * (our_pairs - their_pairs),
    )


@kernel
def score(position: Record, evaluation: int) -> float:
    """The value under the original evaluation (0) or the balanced one (1)."""
    if evaluation == 0:
        h1, h2, h3 = original_terms(position)
        return h1 + h2 + h3
    marbles, center, edge, pairs = balanced_terms(position)
    return marbles + center + edge + pairs


@kernel
def ceiling(position: Record, evaluation: int) -> float:
    """A value that the side to move cannot exceed with one move, unless it pushes a marble off."""
    us = position.side & 1
    them = us ^ 1
    moved, pushed = position.max_group, position.max_group - 1  # marbles, each by one step
    if evaluation == 1:
        # A move in line relocates one marble of each side, which makes or breaks 5 pairs at most.
        # A broadside makes 8 at most, but all its marbles can leave the edge.
        gain = -STEP_FROM_CENTER * (moved + pushed) - ON_EDGE * max(moved, 2) + PAIR * 10
        marbles, center, edge, pairs = balanced_terms(position)
        return float(marbles + center + edge + pairs + gain)
    ours, theirs = position.count[us], position.count[them]
    above, below = position.distance[them] * ours - position.distance[us] * theirs, ours * theirs
    swing = moved * theirs + pushed * ours  # the most by which `above` can change
    widest = abs(above) + swing
    h2 = float(theirs - 1) if widest > 2 * below else 0.0
    surely_counts = 10 * widest < 18 * below
    h3 = MARBLE * (ours - theirs) if ours > theirs or surely_counts else 0.0
    return float((above + swing) / below + h2 + h3)

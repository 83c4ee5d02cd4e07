"""What hints and the table tell everyone, and the hands that a player may then hold.

A set of card identities is a 25-bit mask, with bit ``card.code`` for each.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache, reduce

import numpy as np
import numpy.typing as npt

from hanabi_analysis.game.cards import CARDS, COLORS, COPIES, RANKS, Card
from hanabi_analysis.game.rules import Event, Move, State

ANY = (1 << len(CARDS)) - 1
# The identities that a hint touches, by its colour or rank.
TOUCHES: dict[str | int | None, int] = {
    named: sum(1 << card.code for card in CARDS if named in (card.color, card.rank))
    for named in (*COLORS, *RANKS)
}
Masks = npt.NDArray[np.int64]


@cache
def identities(mask: int) -> tuple[Card, ...]:
    """The cards in a mask, by colour and then rank."""
    return tuple(card for card in CARDS if mask >> card.code & 1)


class Knowledge:
    """A game from its deal, and the common knowledge in it. Make moves through `apply`."""

    def __init__(self, state: State) -> None:
        self.state = state
        # For each seat and slot, the identities that the hints so far leave possible.
        self.masks = [(ANY,) * len(hand) for hand in state.hands]
        # For each identity, its copies that are neither played nor discarded.
        self.unspent = [COPIES[card.rank] for card in CARDS]
        self.playable = TOUCHES[1]
        self.dead = 0  # already on their stack

    def apply(self, move: Move, allow_self_hint: bool = False) -> Event:
        """Make a move, as `State.apply` does."""
        drawn = (ANY,) if self.state.cards_left else ()
        event = self.state.apply(move, allow_self_hint)
        seat, _, card, success, touched = event
        _, slot, target, color, rank = move
        if card is None:
            assert target is not None
            named = TOUCHES[color or rank]
            masks = [mask & ~named for mask in self.masks[target]]
            for slot in touched:
                masks[slot] = self.masks[target][slot] & named
            self.masks[target] = tuple(masks)
            return event
        assert slot is not None
        own = self.masks[seat] + drawn
        self.masks[seat] = own[:slot] + own[slot + 1 :]
        self.unspent[card.code] -= 1
        if success:
            bit = 1 << card.code
            self.dead |= bit
            self.playable &= ~bit
            if card.rank < 5:
                self.playable |= bit << 1  # the next rank of that colour
        return event

    def best_score(self) -> int:
        """Each stack can grow until it needs a card of which no copy is left."""
        total = 0
        for color, height in enumerate(self.state.stacks.values()):
            while height < 5 and self.unspent[5 * color + height]:
                height += 1
            total += height
        return total


def unseen(known: Knowledge, seat: int) -> tuple[int, int, int]:
    """The identities of which ``seat`` cannot see one, two and three copies, as masks."""
    state = known.state
    one = two = three = 0
    hidden = [state.deck[position] for position in state.hands[seat]]
    for card in (*hidden, *state.deck[len(state.deck) - state.cards_left :]):
        bit = 1 << card.code
        if two & bit:
            three |= bit
        elif one & bit:
            two |= bit
        else:
            one |= bit
    return one, two, three


def count_hands(slots: Sequence[Sequence[int]], copies: Sequence[Sequence[int]]) -> Masks:
    """For each position, the ways to fill ``slots`` (masks) from the `unseen` ``copies``.

    Every arrangement of the cards that a player cannot see is equally likely. A hand is a choice of
    distinct physical cards, one for each slot's mask. Inclusion and exclusion over the ways in
    which slots could pick the same card counts those choices exactly, in at most 52 terms.
    """
    counts = np.zeros(len(slots), dtype=np.int64)
    sizes = np.array(list(map(len, slots)))
    for size in set(sizes):
        rows = np.flatnonzero(sizes == size).tolist()
        counts[rows] = _count(
            np.array([slots[i] for i in rows]).T, np.array([copies[i] for i in rows]).T
        )
    return counts


def _count(masks: Masks, copies: Masks) -> Masks:
    @cache
    def cards_that_fit(block: tuple[int, ...]) -> Masks:
        common = reduce(np.bitwise_and, masks[list(block)])
        return np.asarray(np.bitwise_count(common & copies).sum(axis=0, dtype=np.int64))

    total = np.zeros(masks.shape[1], dtype=np.int64)
    for blocks in _partitions(len(masks)):
        sign = math.prod(
            (-1) ** (len(block) - 1) * math.factorial(len(block) - 1) for block in blocks
        )
        total += sign * math.prod(map(cards_that_fit, blocks))
    return total


def _partitions(size: int) -> Iterator[list[tuple[int, ...]]]:
    """Every way to split the slots into blocks."""
    if not size:
        yield []
        return
    for blocks in _partitions(size - 1):
        yield [*blocks, (size - 1,)]
        for i, block in enumerate(blocks):
            yield [*blocks[:i], (*block, size - 1), *blocks[i + 1 :]]

"""``outer``, the study's baseline, after Osawa (2015)."""

import random
from collections.abc import Sequence
from typing import TypeVar

from hanabi_analysis.agents.base import (
    SURE_PLAY,
    Choice,
    RuleAgent,
    forced_hint,
    may_discard,
    partner_of,
    surely_dead,
)
from hanabi_analysis.game.moves import DISCARDS, HINTS, PLAYS, Event, Move
from hanabi_analysis.game.view import View

T = TypeVar("T")
_COLOR, _RANK = 1, 2
_BOTH = _COLOR | _RANK
Memory = tuple[int, ...]  # for each of the partner's slots, the kinds of hint aimed at that card
Aimed = tuple[Choice, int | None]  # a choice, and the slot that its hints are aimed at


class Outer(RuleAgent):
    """Plays only cards that it is sure of, and tells its partner about playable ones.

    It remembers which kinds of hint it has aimed at each of its partner's cards. A hint from its
    seat that it did not give itself counts as aimed at every card that it touched.

    >>> {move.action for move in Outer().allowed(study.position("sim-0001", 1).view)}
    {'hint'}
    """

    name = "outer"

    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        # One memory in play. A log does not show where hints were aimed, so there it is several.
        self._memories: list[Memory] = [(0,) * 5]
        self._seen: tuple[Event, ...] = ()
        self._seat: int | None = None
        self._after_own: tuple[Move, list[Memory]] | None = None

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move, and remember it."""
        self._catch_up(view)
        memory = _any(self._memories, rng)
        (_, moves), slot = _any(_rules(view, memory), rng)
        move = _any(moves, rng)
        self._after_own = move, [_aim(memory, move, () if slot is None else (slot,))]
        return move

    def observe(self, view: View, move: Move) -> None:
        """Take ``move`` as its own in a logged game, keeping every memory that explains it."""
        self._catch_up(view)
        memories = {
            _aim(memory, move, () if slot is None else (slot,))
            for memory in self._memories
            for (_, moves), slot in _rules(view, memory)
            if move in moves
        }
        self._after_own = (move, sorted(memories)) if memories else None

    def _choices(self, view: View) -> Sequence[Choice]:
        self._catch_up(view)
        return [choice for memory in self._memories for choice, _ in _rules(view, memory)]

    def _catch_up(self, view: View) -> None:
        seen = len(self._seen)
        if view.seat != self._seat or view.history[:seen] != self._seen:  # another game
            self._forget()
            self._seat, seen = view.seat, 0
        for seat, move, _, _, touched in view.history[seen:]:
            if seat != view.seat:
                if (slot := move.slot) is not None:
                    left = [(*m[:slot], *m[slot + 1 :], 0) for m in self._memories]
                    self._memories = left if len(left) == 1 else list(dict.fromkeys(left))
            elif self._after_own and self._after_own[0] == move:
                self._memories = self._after_own[1]
            elif move.target != seat:
                self._memories = [_aim(memory, move, touched) for memory in self._memories]
            self._after_own = None
        self._seen = view.history


def _any(options: Sequence[T], rng: random.Random) -> T:
    return options[0] if len(options) == 1 else rng.choice(options)


def _aim(memory: Memory, hint: Move, slots: Sequence[int]) -> Memory:
    kind = _COLOR if hint.color else _RANK
    for slot in slots:
        memory = (*memory[:slot], memory[slot] | kind, *memory[slot + 1 :])
    return memory


def _rules(view: View, memory: Memory) -> list[Aimed]:
    partner, own = partner_of(view), view.masks[view.seat]
    unplayable = ~view.playable_mask
    for slot, mask in enumerate(own):
        if not mask & unplayable:
            return [((SURE_PLAY, [PLAYS[slot]]), None)]
    discarding = may_discard(view)
    if discarding and (choice := surely_dead(view)):
        return [(choice, None)]
    why = "With nothing to play and no hint in mind, it discards at random."
    last_resort = ((why, DISCARDS[: len(own)]) if discarding else forced_hint(view)), None
    if not view.tokens:
        return [last_resort]

    hand, hints = view.hands[partner], HINTS[partner]

    def aimed_at(slot: int, why: str) -> Aimed:
        color, rank = hints[hand[slot].color], hints[hand[slot].rank]
        return (why, ([color, rank], [rank], [color])[memory[slot]]), slot

    best, highest = None, 0
    for slot, card in enumerate(hand):
        if card.rank > highest and view.playable_mask >> card.code & 1 and memory[slot] != _BOTH:
            best, highest = slot, card.rank
    if best is not None:
        return [aimed_at(best, "It tells its partner something more about a playable card.")]
    why = "With no playable card to point out, it says something more about a random one."
    return [last_resort if memory[s] == _BOTH else aimed_at(s, why) for s in range(len(hand))]

"""``intentional`` and ``full``, as they played in the study, quirks included."""

from collections.abc import Sequence

from hanabi_analysis.agents.base import (
    SURE_PLAY,
    Choice,
    RuleAgent,
    forced_hint,
    may_discard,
    partner_of,
    surely_dead,
)
from hanabi_analysis.game.cards import COPIES
from hanabi_analysis.game.knowledge import TOUCHES, identities
from hanabi_analysis.game.moves import DISCARDS, HINTS, PLAYS
from hanabi_analysis.game.rules import MAX_TOKENS
from hanabi_analysis.game.view import View

_HINT_VALUE = 0.5
_VETO = -100  # outweighs all that a hint can earn


class Intentional(RuleAgent):
    """Gives the hint that it expects to make its partner do the most good.

    It plays its newest surely playable card; else, below 8 tokens, discards a surely dead one; else
    gives the best acceptable hint; else discards the card that it expects to miss least.

    >>> len(Intentional().allowed(study.position("sim-0001", 1).view))
    1
    """

    name = "intentional"

    def _choices(self, view: View) -> Sequence[Choice]:
        partner = partner_of(view)
        if choice := self._play(view):
            return [choice]
        if view.tokens < MAX_TOKENS and (choice := surely_dead(view)):
            return [choice]
        if view.tokens and (choice := _best_hint(view, partner)):
            return [choice]
        return [_best_discard(view) if may_discard(view) else forced_hint(view)]

    def _play(self, view: View) -> Choice | None:
        slots = _surely_playable(view)
        return (SURE_PLAY, [PLAYS[slots[-1]]]) if slots else None


class Full(Intentional):
    """`Intentional`, but it takes its partner's hints as meant, and plays oldest card first.

    >>> ha.simulate([Full(), Full()], games=2).games.ai.tolist()
    ['full', 'full']
    """

    name = "full"

    def _play(self, view: View) -> Choice | None:
        own = view.masks[view.seat]
        last = view.history[-1] if view.history else None
        if last and last.touched and last.move.target == view.seat != last.seat:
            for slot in last.touched:
                if own[slot] & view.playable_mask:
                    why = "It takes the hint as a request to play a card that may be playable."
                    return why, [PLAYS[slot]]
            for slot in last.touched:
                if own[slot] & view.dead_mask and may_discard(view):
                    why = "It takes the hint as a request to discard a card that may be useless."
                    return why, [DISCARDS[slot]]
        slots = _surely_playable(view)
        return (SURE_PLAY, [PLAYS[slots[0]]]) if slots else None


def _surely_playable(view: View) -> list[int]:
    unplayable = ~view.playable_mask
    return [slot for slot, mask in enumerate(view.masks[view.seat]) if not mask & unplayable]


def _best_hint(view: View, partner: int) -> Choice | None:
    """Predict what the partner does with each card that a hint touches, and rate the result."""
    playable, dead = view.playable_mask, view.dead_mask
    earned: dict[str | int, int] = {}
    informative = set()
    for card, mask in zip(view.hands[partner], view.masks[partner], strict=True):
        bit = 1 << card.code
        if bit & playable:
            if_played, if_discarded = 3, _VETO
        elif bit & dead:
            if_played, if_discarded = _VETO, 2
        else:
            spare = card.rank < 5 and view.unspent[card.code] == COPIES[card.rank]
            if_played, if_discarded = _VETO, 1 if spare else _VETO
        for named in card.color, card.rank:
            after = mask & TOUCHES[named]
            if after != mask:
                informative.add(named)
            if after & playable:
                earned[named] = earned.get(named, 0) + if_played
            elif after & dead:
                earned[named] = earned.get(named, 0) + if_discarded
    best, most = None, 0
    for named, hint in HINTS[partner].items():
        if named in informative and earned.get(named, 0) > most:
            best, most = hint, earned[named]
    if best is None:
        return None
    return "It expects this hint to lead to the most plays or safe discards, and no mistake.", [
        best
    ]


def _best_discard(view: View) -> Choice:
    own = view.masks[view.seat]
    values = {mask: _discard_value(view, mask) for mask in set(own)}
    slot = own.index(max(own, key=values.__getitem__))
    return "With no useful hint to give, it discards the card that it expects to miss least.", [
        DISCARDS[slot]
    ]


def _discard_value(view: View, mask: int) -> float:
    """The expected worth of discarding a card.

    Keep the order of these operations: rounding decides near ties, and did so in the study.
    """
    unspent, stacks, cards = view.unspent, view.stacks, identities(mask)
    total = sum([unspent[card.code] for card in cards])
    value = 0.0
    for card in cards:
        if copies := unspent[card.code]:
            p, rank = copies / total, card.rank
            distance = rank - stacks[card.color]
            if distance <= 0:
                value += p * _HINT_VALUE
            else:
                loss = p * (6 - rank) / (distance * distance) if copies > 1 else 6 - rank
                value -= (loss + _HINT_VALUE if rank == 5 else loss) * p
    return value

"""The study's three AIs, as they played in it, quirks included, and a random baseline."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.game.cards import COPIES
from hanabi_analysis.game.knowledge import TOUCHES, identities
from hanabi_analysis.game.rules import DISCARDS, HINT, HINTS, MAX_TOKENS, PLAYS, Event, Move
from hanabi_analysis.game.view import View

# A reason, and the moves that it allows. Chance picks evenly among those.
Choice = tuple[str, Sequence[Move]]
T = TypeVar("T")
_COLOR, _RANK = 1, 2
_BOTH = _COLOR | _RANK
Memory = tuple[int, ...]  # for each of the partner's slots, the kinds of hint aimed at that card
Aimed = tuple[Choice, int | None]  # a choice, and the slot that its hints are aimed at
_HINT_VALUE = 0.5
_VETO = -100  # outweighs all that a hint can earn
_SURE_PLAY = "It plays a card that its hints show to be playable."


class RuleAgent(ABC):
    """An agent that can list the moves that its rules allow, and say why."""

    name: str

    @abstractmethod
    def _choices(self, view: View) -> Sequence[Choice]:
        """The choices that the rules leave, among which chance picks evenly."""

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move."""
        [(_, moves)] = self._choices(view)
        return _pick(moves, rng)

    def allowed(self, view: View) -> list[Move]:
        """Every move that `act` could return."""
        return list(self._reasons(view))

    def reason(self, view: View, move: Move | None = None) -> str | None:
        """A sentence on why it would make ``move`` (by default, the first allowed), or None."""
        reasons = self._reasons(view)
        return next(iter(reasons.values()), None) if move is None else reasons.get(move)

    def _reasons(self, view: View) -> dict[Move, str]:
        """The allowed moves, each with the first reason for it."""
        reasons: dict[Move, str] = {}
        for why, moves in self._choices(view):
            for move in moves:
                reasons.setdefault(move, why)
        return reasons

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"


class Random(RuleAgent):
    """A baseline that picks evenly among the legal moves. It takes any number of players.

    >>> view = study.position("sim-0001", 1).view
    >>> Random().allowed(view) == view.legal_moves()
    True
    """

    name = "random"

    def _choices(self, view: View) -> Sequence[Choice]:
        return [("It picks any legal move.", view.legal_moves())]


class Outer(RuleAgent):
    """Plays only cards that it is sure of, and tells its partner about playable ones.

    It is the study's baseline, after Osawa (2015).

    It remembers which kinds of hint it has aimed at each of its partner's cards. A hint from its
    seat that it did not give itself counts as aimed at every card that it touched. A log does
    not show that memory, so a logged move agrees if any memory that explains the game allows it.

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
        self._after_move: tuple[Move, list[Memory]] | None = None

    def act(self, view: View, rng: random.Random) -> Move:
        """Choose a move, and remember it."""
        self._catch_up(view)
        memory = _pick(self._memories, rng)
        (_, moves), slot = _pick(_outer_choices(view, memory), rng)
        move = _pick(moves, rng)
        self._after_move = move, [_aim(memory, move, () if slot is None else (slot,))]
        return move

    def observe(self, view: View, move: Move) -> None:
        """Take ``move`` as its own in a logged game, keeping every memory that explains it."""
        self._catch_up(view)
        memories = {
            _aim(memory, move, () if slot is None else (slot,))
            for memory in self._memories
            for (_, moves), slot in _outer_choices(view, memory)
            if move in moves
        }
        self._after_move = (move, sorted(memories)) if memories else None

    def _choices(self, view: View) -> Sequence[Choice]:
        self._catch_up(view)
        return [choice for memory in self._memories for choice, _ in _outer_choices(view, memory)]

    def _catch_up(self, view: View) -> None:
        """Update the memories with the moves made since the last call."""
        seen = len(self._seen)
        if view.seat != self._seat or view.history[:seen] != self._seen:  # another game
            self._forget()
            self._seat, seen = view.seat, 0
        for seat, move, _, _, touched in view.history[seen:]:
            if seat != view.seat:
                if (slot := move.slot) is not None:
                    left = [(*m[:slot], *m[slot + 1 :], 0) for m in self._memories]
                    self._memories = left if len(left) == 1 else list(dict.fromkeys(left))
            elif self._after_move and self._after_move[0] == move:
                self._memories = self._after_move[1]
            elif move.target != seat:
                self._memories = [_aim(memory, move, touched) for memory in self._memories]
            self._after_move = None
        self._seen = view.history


class Intentional(RuleAgent):
    """Gives the hint that it expects to make its partner do the most good.

    It plays its newest surely playable card; else, below 8 tokens, discards a surely dead one; else
    gives the best acceptable hint; else discards the card that it expects to miss least.

    >>> len(Intentional().allowed(study.position("sim-0001", 1).view))
    1
    """

    name = "intentional"

    def _choices(self, view: View) -> Sequence[Choice]:
        partner = _partner_of(view)
        if choice := self._play(view):
            return [choice]
        if view.tokens < MAX_TOKENS and (choice := _surely_dead(view)):
            return [choice]
        if view.tokens and (choice := _best_hint(view, partner)):
            return [choice]
        return [_best_discard(view) if _may_discard(view) else _forced_hint(view)]

    def _play(self, view: View) -> Choice | None:
        slots = _surely_playable(view)
        return (_SURE_PLAY, [PLAYS[slots[-1]]]) if slots else None


class Full(Intentional):
    """`Intentional`, but it takes its partner's hints as meant, and plays oldest card first.

    >>> ha.simulate([Full(), Full()], games=2).games.ai.tolist()
    ['full', 'full']
    """

    name = "full"

    def _play(self, view: View) -> Choice | None:
        masks = view.masks[view.seat]
        last = view.history[-1] if view.history else None
        if last and last.touched and last.move.target == view.seat != last.seat:
            for slot in last.touched:
                if masks[slot] & view.playable_mask:
                    why = "It takes the hint as a request to play a card that may be playable."
                    return why, [PLAYS[slot]]
            for slot in last.touched:
                if masks[slot] & view.dead_mask and _may_discard(view):
                    why = "It takes the hint as a request to discard a card that may be useless."
                    return why, [DISCARDS[slot]]
        slots = _surely_playable(view)
        return (_SURE_PLAY, [PLAYS[slots[0]]]) if slots else None


def _partner_of(view: View) -> int:
    """The other seat of a two-player game."""
    if len(view.hands) != 2:
        raise ArgumentError(f"the study's AIs play two-player games, not {len(view.hands)}")
    return 1 - view.seat


def _may_discard(view: View) -> bool:
    """Whether a discard is legal. On the study's server it always was."""
    return view.tokens < MAX_TOKENS or view.rules.discard_at_max_tokens


def _surely_dead(view: View) -> Choice | None:
    """Discarding a card that is dead whatever it is, if there is one."""
    alive = ~view.dead_mask
    moves = [DISCARDS[slot] for slot, mask in enumerate(view.masks[view.seat]) if not mask & alive]
    return ("It discards a card that it knows has been played already.", moves) if moves else None


def _forced_hint(view: View) -> Choice:
    """Our stand-in for a last-resort discard, where the standard rules forbid one."""
    hints = [move for move in view.legal_moves() if move.action == HINT]
    return "It would discard, but at 8 tokens the rules forbid that, so it gives any hint.", hints


def _pick(options: Sequence[T], rng: random.Random) -> T:
    return options[0] if len(options) == 1 else rng.choice(options)


def _aim(memory: Memory, hint: Move, slots: Sequence[int]) -> Memory:
    """The memory after ``hint`` was aimed at these slots."""
    kind = _COLOR if hint.color else _RANK
    for slot in slots:
        memory = (*memory[:slot], memory[slot] | kind, *memory[slot + 1 :])
    return memory


def _outer_choices(view: View, memory: Memory) -> list[Aimed]:
    """What `Outer` may do with this memory, by the first of its rules that applies."""
    partner, masks = _partner_of(view), view.masks[view.seat]
    if slots := _surely_playable(view):
        return [((_SURE_PLAY, [PLAYS[slots[0]]]), None)]
    discarding = _may_discard(view)
    if discarding and (choice := _surely_dead(view)):
        return [(choice, None)]
    why = "With nothing to play and no hint in mind, it discards at random."
    fallback = (why, DISCARDS[: len(masks)]) if discarding else _forced_hint(view)
    last_resort = fallback, None
    if not view.tokens:
        return [last_resort]

    hand, hints = view.hands[partner], HINTS[partner]

    def aimed_at(slot: int, why: str) -> Aimed:
        color, rank = hints[hand[slot].color], hints[hand[slot].rank]
        if memory[slot] == _COLOR:
            return (why, [rank]), slot
        if memory[slot] == _RANK:
            return (why, [color]), slot
        return (why, [color, rank]), slot

    best, highest = None, 0
    for slot, card in enumerate(hand):
        if card.rank > highest and view.playable_mask >> card.code & 1 and memory[slot] != _BOTH:
            best, highest = slot, card.rank
    if best is not None:
        return [aimed_at(best, "It tells its partner something more about a playable card.")]
    why = "With no playable card to point out, it says something more about a random one."
    return [last_resort if memory[s] == _BOTH else aimed_at(s, why) for s in range(len(hand))]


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
    why = "It expects this hint to lead to the most plays or safe discards, and no mistake."
    return why, [best]


def _best_discard(view: View) -> Choice:
    masks = view.masks[view.seat]
    values = {mask: _discard_value(view, mask) for mask in set(masks)}
    slot = masks.index(max(masks, key=values.__getitem__))
    why = "With no useful hint to give, it discards the card that it expects to miss least."
    return why, [DISCARDS[slot]]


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

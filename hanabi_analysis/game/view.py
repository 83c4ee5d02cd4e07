"""What one player may see, also in the Hanabi Learning Environment's encoding."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from hanabi_analysis.game.cards import COPIES, RANKS, Card
from hanabi_analysis.game.knowledge import Knowledge, identities
from hanabi_analysis.game.rules import (
    DECK_SIZE,
    DISCARD,
    DISCARDS,
    HAND_SIZE,
    HINTS,
    MAX_STRIKES,
    MAX_TOKENS,
    PLAY,
    PLAYS,
    Event,
    Move,
    Rules,
    legal_moves,
)

if TYPE_CHECKING:
    import numpy.typing as npt

# That environment (Bard et al., 2020) has its own order of colours, and counts seats from the mover
_COLORS = ("red", "yellow", "green", "white", "blue")
ENCODED_CARDS = tuple(Card(color, rank) for color in _COLORS for rank in RANKS)
_NAMED = (*_COLORS, *RANKS)


class View(NamedTuple):
    """All that one player has seen. It is a copy, and holds no hidden card.

    Attributes
    ----------
    seat
        The player's own seat.
    hands
        The cards of each seat, oldest first, each with ``color`` and ``rank``. One's own is empty.
    stacks, discards
        The height of each colour's stack, and the discarded and misplayed cards.
    tokens, strikes, cards_left
        Hint tokens, misplays so far, and cards still to be drawn.
    history
        Every move so far, each with ``seat``, ``move``, ``card``, ``success`` and ``touched``.
    """

    seat: int
    hands: tuple[tuple[Card, ...], ...]
    stacks: dict[str, int]
    discards: tuple[Card, ...]
    tokens: int
    strikes: int
    cards_left: int
    history: tuple[Event, ...]
    rules: Rules
    # `Knowledge` as it stands, for agents that must be quick. Not part of the public contract.
    masks: tuple[tuple[int, ...], ...]
    unspent: tuple[int, ...]
    playable_mask: int
    dead_mask: int

    @property
    def partner(self) -> int:
        """The seat that moves next."""
        return (self.seat + 1) % len(self.hands)

    def knowledge(self, seat: int | None = None) -> list[tuple[Card, ...]]:
        """For each slot of one's own hand, or of ``seat``'s, the cards that hints allow."""
        return list(map(identities, self.masks[self.seat if seat is None else seat]))

    def is_playable(self, card: Card) -> bool:
        """Whether ``card`` is next on its stack."""
        return self.stacks[card.color] == card.rank - 1

    def is_dead(self, card: Card) -> bool:
        """Whether a copy of ``card`` is on its stack already."""
        return self.stacks[card.color] >= card.rank

    def legal_moves(self) -> list[Move]:
        """Every move that the rules allow."""
        slots = len(self.masks[self.seat])
        return legal_moves(self.hands, self.seat, slots, self.tokens, self.cards_left, self.rules)

    def vector(self, beliefs: bool = False) -> "npt.NDArray[Any]":
        """This view as the Hanabi Learning Environment and OpenSpiel encode it, in 0s and 1s.

        With ``beliefs`` it is JaxMARL's variant, in floats: what each card may be is weighted by
        the copies that are neither played nor discarded, and adds up to 1.

        >>> study.position("sim-0001", 2).view.vector().shape
        (658,)
        """
        import numpy as np  # slow to import, and the rules need none of it

        bits = np.frombuffer(observation(self), np.uint8)
        return _with_beliefs(bits, self) if beliefs else bits

    def actions(self) -> list[Move]:
        """The move that each of that environment's action numbers stands for, legal or not.

        >>> print(study.position("sim-0001", 2).view.actions()[10])
        hint red to seat 0
        """
        return list(encoded_actions(len(self.hands), self.seat))


def view(known: Knowledge, seat: int | None = None) -> View:
    """The view of ``seat``, or else of the player whose turn it is."""
    state = known.state
    seat, deck = state.seat if seat is None else seat, state.deck
    hands: list[tuple[Card, ...]] = [()] * state.players
    for other, hand in enumerate(state.hands):
        if other != seat:
            hands[other] = tuple([deck[position] for position in hand])
    fields = (
        seat,
        tuple(hands),
        state.stacks.copy(),
        tuple(state.discards),
        state.tokens,
        state.strikes,
        state.cards_left,
        tuple(state.history),
        state.rules,
        tuple(known.masks),
        tuple(known.unspent),
        known.playable,
        known.dead,
    )
    return tuple.__new__(View, fields)


@cache
def encoded_actions(players: int, seat: int) -> tuple[Move, ...]:
    """The move that each action number stands for, when ``seat`` is to move."""
    size, others = HAND_SIZE[players], _seats_from(seat, players)[1:]
    colors = [HINTS[target][color] for target in others for color in _COLORS]
    ranks = [HINTS[target][rank] for target in others for rank in RANKS]
    return (*DISCARDS[:size], *PLAYS[:size], *colors, *ranks)


def observation(view: View) -> bytearray:
    """A byte, 0 or 1, for each bit of the observation."""
    players = len(view.hands)
    seats, size = _seats_from(view.seat, players), HAND_SIZE[players]
    return bytearray().join(
        [
            *_hands(view, seats, size),
            *_table(view, DECK_SIZE - players * size),
            *_last_move(view, seats, size),
            *_knowledge(view, seats, size),
        ]
    )


def _with_beliefs(bits: "npt.NDArray[Any]", view: View) -> "npt.NDArray[Any]":
    """The observation, with a chance in place of each bit that says what a card may be."""
    vector, players = bits.astype("float32"), len(view.hands)
    slots, width = players * HAND_SIZE[players], len(ENCODED_CARDS) + len(_NAMED)
    chances = vector[-slots * width :].reshape(slots, width)[:, : len(ENCODED_CARDS)]
    chances *= [view.unspent[card.code] for card in ENCODED_CARDS]
    chances /= chances.sum(axis=1, keepdims=True).clip(min=1)  # an empty slot stays at zero
    return vector


def _seats_from(seat: int, players: int) -> list[int]:
    return [(seat + distance) % players for distance in range(players)]


def _one_of(options: Iterable[object], value: object) -> bytes:
    return bytes([option == value for option in options])


def _count(count: int, most: int) -> bytes:
    return b"\1" * count + bytes(most - count)


@cache
def _cards(mask: int) -> bytes:
    return bytes([mask >> card.code & 1 for card in ENCODED_CARDS])


@cache
def _named(named: frozenset[object]) -> bytes:
    return bytes([each in named for each in _NAMED])


def _hands(view: View, seats: list[int], size: int) -> Iterator[bytes]:
    for seat in seats[1:]:
        yield from [_cards(1 << card.code) for card in view.hands[seat]]
        yield _cards(0) * (size - len(view.hands[seat]))
    yield bytes([len(view.masks[seat]) < size for seat in seats])


def _table(view: View, deck: int) -> Iterator[bytes]:
    yield _count(view.cards_left, deck)
    yield from [_one_of(RANKS, view.stacks[color]) for color in _COLORS]
    yield _count(view.tokens, MAX_TOKENS)
    yield _count(MAX_STRIKES - view.strikes, MAX_STRIKES)
    for card in ENCODED_CARDS:
        discarded = COPIES[card.rank] - view.unspent[card.code] - view.is_dead(card)
        yield _count(discarded, COPIES[card.rank])


def _last_move(view: View, seats: list[int], size: int) -> Iterator[bytes]:
    no_move = Event(-1, Move(""), None, None, ())
    seat, move, card, success, touched = view.history[-1] if view.history else no_move
    yield _one_of(seats, seat)
    yield bytes([move.action == PLAY, move.action == DISCARD, bool(move.color), bool(move.rank)])
    yield _one_of(seats, move.target)
    yield _named(frozenset([move.color, move.rank]))
    yield bytes([slot in touched for slot in range(size)])
    yield _one_of(range(size), move.slot)
    yield _cards(1 << card.code if card else 0)
    won_token = _completes(card, success) and _tokens_after(view.history[:-1]) < MAX_TOKENS
    yield bytes([bool(success), won_token])


def _completes(card: Card | None, success: bool | None) -> bool:
    return bool(success and card and card.rank == RANKS[-1])


def _tokens_after(history: Iterable[Event]) -> int:
    tokens = MAX_TOKENS
    for _, move, card, success, _ in history:
        if card is None:
            tokens -= 1
        elif move.action == DISCARD or _completes(card, success):
            tokens = min(tokens + 1, MAX_TOKENS)
    return tokens


def _knowledge(view: View, seats: list[int], size: int) -> Iterator[bytes]:
    """For each card, what it may be, and what hints have named outright."""
    nothing: frozenset[object] = frozenset()
    told = [[nothing] * (size + 1) for _ in seats]  # one more, for a play from the deck
    for seat, (_, slot, target, color, rank), _, _, touched in view.history:
        if slot is not None:
            del told[seat][slot]
            told[seat].append(nothing)
        elif target is not None:
            for slot in touched:
                told[target][slot] |= {color or rank}
    for seat in seats:
        masks = view.masks[seat] + (0,) * (size - len(view.masks[seat]))
        for mask, named in zip(masks, told[seat], strict=False):
            yield _cards(mask) + _named(named)

"""The moves, and the rules engine for 2 to 5 players."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from hanabi_analysis.errors import ArgumentError, IllegalMoveError
from hanabi_analysis.game.cards import COLORS, FULL_DECK, RANKS, Card

HINT, PLAY, DISCARD = ACTIONS = ("hint", "play", "discard")
DECK_SIZE = len(FULL_DECK)
MAX_TOKENS = 8
MAX_STRIKES = 3
MAX_SCORE = 25
HAND_SIZE = {2: 5, 3: 5, 4: 4, 5: 4}
STRIKEOUT, DECK_OUT, PERFECT, UNFINISHED, NO_PLAYS_LEFT = ENDINGS = (
    "strikeout",
    "deck_out",
    "perfect",
    "unfinished",
    "no_plays_left",
)
KEEP, ZERO = STRIKEOUT_RULES = ("keep", "zero")  # what a third strike does to the points


class Move(NamedTuple):
    """A hint, play or discard. Slots count from 0, oldest card first.

    >>> print(Move.play(0), Move.hint(1, color="red"), sep="; ")
    play slot 0; hint red to seat 1
    """

    action: str
    slot: int | None = None
    target: int | None = None
    color: str | None = None
    rank: int | None = None

    @classmethod
    def play(cls, slot: int) -> "Move":
        """Play the card in ``slot``."""
        return cls(PLAY, slot)

    @classmethod
    def discard(cls, slot: int) -> "Move":
        """Discard the card in ``slot``."""
        return cls(DISCARD, slot)

    @classmethod
    def hint(cls, target: int, *, color: str | None = None, rank: int | None = None) -> "Move":
        """Show seat ``target`` all its cards of one ``color``, or of one ``rank``."""
        return cls(HINT, None, target, color, rank)

    def __str__(self) -> str:
        if self.action == HINT:
            return f"hint {self.color or self.rank} to seat {self.target}"
        return f"{self.action} slot {self.slot}"


# Every move, made once: by slot, and by target and then colour or rank.
PLAYS = tuple(Move.play(slot) for slot in range(6))  # the sixth is for `Rules.deck_plays`
DISCARDS = tuple(Move.discard(slot) for slot in range(5))
HINTS: tuple[dict[str | int, Move], ...] = tuple(
    {
        **{color: Move.hint(target, color=color) for color in COLORS},
        **{rank: Move.hint(target, rank=rank) for rank in RANKS},
    }
    for target in range(5)
)


class Event(NamedTuple):
    """A move as everyone at the table saw it."""

    seat: int
    move: Move
    card: Card | None  # the card played or discarded
    success: bool | None  # whether a play went onto its stack
    touched: tuple[int, ...]  # the slots that a hint pointed at


@dataclass(frozen=True)
class Rules:
    """The server's two departures from the standard rules, and two of hanab.live's options."""

    discard_at_max_tokens: bool = False
    strikeout_keeps_score: bool = False
    empty_hints: bool = False  # a hint may touch no card
    deck_plays: bool = False  # the deck's last card may be played blind, as the slot after the hand

    def with_strikeout(self, strikeout: str) -> "Rules":
        """These rules, with one of the `STRIKEOUT_RULES`."""
        return replace(self, strikeout_keeps_score=strikeout == KEEP)


_event = tuple.__new__  # a named tuple's own constructor would take a third of each move's time
STANDARD = Rules()
SERVER = Rules(discard_at_max_tokens=True, strikeout_keeps_score=True)
RULES = {"server": SERVER, "standard": STANDARD}


def legal_moves(
    hands: Sequence[Sequence[Card]], seat: int, slots: int, tokens: int, deck: int, rules: Rules
) -> list[Move]:
    """The moves open to ``seat``, which holds ``slots`` cards and sees the other ``hands``."""
    moves = list(PLAYS[: slots + 1 if rules.deck_plays and deck == 1 else slots])
    if tokens < MAX_TOKENS or rules.discard_at_max_tokens:
        moves += DISCARDS[:slots]
    for target, hand in enumerate(hands):
        if tokens and target != seat:
            in_hand = {card.color for card in hand} | {card.rank for card in hand}
            hints = HINTS[target].items()
            moves += [hint for named, hint in hints if named in in_hand or rules.empty_hints]
    return moves


class State:
    """A game in progress. `apply` changes it in place.

    ``hands`` holds positions in ``deck``, oldest card first. Each seat in turn is dealt a whole
    hand. Whoever builds a deck from outside data checks its contents; only its size is checked
    here.
    """

    def __init__(self, deck: Sequence[Card], players: int = 2, rules: Rules = STANDARD) -> None:
        if players not in HAND_SIZE:
            raise ArgumentError(f"Hanabi takes 2 to 5 players, not {players!r}")
        if len(deck) != DECK_SIZE:
            raise ArgumentError(f"a deck has {DECK_SIZE} cards, not {len(deck)}")
        size = HAND_SIZE[players]
        self.deck, self.players, self.rules = tuple(deck), players, rules
        self.hands = [list(range(seat * size, (seat + 1) * size)) for seat in range(players)]
        self.cards_left = len(deck) - players * size
        self.stacks = dict.fromkeys(COLORS, 0)
        self.discards: list[Card] = []  # misplayed cards included
        self.tokens = MAX_TOKENS
        self.strikes = 0
        self.points = 0  # the sum of the stacks
        self.seat = 0
        self.history: list[Event] = []
        self.ending = UNFINISHED
        self._last_turns = players
        self._always_allowed = 0b11111_11111 if rules.empty_hints else 0  # as in `Card.hint_bits`
        self._discard_below = MAX_TOKENS + 1 if rules.discard_at_max_tokens else MAX_TOKENS
        self._blind_at = 1 if rules.deck_plays else -1  # cards left

    @property
    def score(self) -> int:
        """The score under this game's rules."""
        lost = self.ending == STRIKEOUT and not self.rules.strikeout_keeps_score
        return 0 if lost else self.points

    def hand(self, seat: int) -> list[Card]:
        """The cards that ``seat`` holds, oldest first."""
        return [self.deck[position] for position in self.hands[seat]]

    def end_if_no_plays_left(self) -> None:
        """End the game as hanab.live does, if no card still within reach is next on its stack.

        Older games there play on past that point, so call this only where the moves stop.
        """
        movers = [(self.seat + ahead) % self.players for ahead in range(self._last_turns)]
        cards = [card for seat in movers for card in self.hand(seat)]
        cards += self.deck[DECK_SIZE - self.cards_left :]
        playable = any(self.stacks[card.color] == card.rank - 1 for card in cards)
        if self.ending == UNFINISHED and not playable:
            self.ending = NO_PLAYS_LEFT

    def end_if_card_lost(self) -> None:
        """End a speedrun as hanab.live does, once 25 is out of reach. It counts as a strike-out."""
        lost = set(FULL_DECK) - set(Counter(FULL_DECK) - Counter(self.discards))
        if self.ending == UNFINISHED and lost:
            self.ending = STRIKEOUT

    def in_reach(self) -> list[int]:
        """By slot, the positions in ``deck`` of the cards that the mover may play."""
        blind = [DECK_SIZE - 1] if self.cards_left == self._blind_at else []
        return self.hands[self.seat] + blind

    def legal_moves(self) -> list[Move]:
        """Every move open to the player whose turn it is."""
        if self.ending != UNFINISHED:
            return []
        hands = [self.hand(seat) for seat in range(self.players)]
        slots = len(hands[self.seat])
        return legal_moves(hands, self.seat, slots, self.tokens, self.cards_left, self.rules)

    def count_legal_moves(self) -> int:
        """``len(self.legal_moves())`` in an unfinished game, without building the moves."""
        deck, movers_hand = self.deck, self.hands[self.seat]
        count = 2 * len(movers_hand) if self.tokens < self._discard_below else len(movers_hand)
        if self.cards_left == self._blind_at:
            count += 1
        if self.tokens:
            for hand in self.hands:
                if hand is not movers_hand:
                    hints = self._always_allowed
                    for position in hand:
                        hints |= deck[position].hint_bits
                    count += hints.bit_count()
        return count

    def apply(self, move: Move, allow_self_hint: bool = False) -> Event:
        """Make ``move`` for the player whose turn it is. An illegal move changes nothing.

        ``allow_self_hint`` is for replaying logs: the study's server let such hints through.
        """
        if self.ending != UNFINISHED:
            raise IllegalMoveError("the game is over")
        final_round = not self.cards_left
        action = move[0]
        if action == HINT:
            event = self._hint(move, allow_self_hint)
        elif action == PLAY:
            event = self._play(move)
        elif action == DISCARD:
            event = self._discard(move)
        else:
            raise IllegalMoveError(f"{action!r} is not hint, play or discard")
        self.history.append(event)
        self.seat = (self.seat + 1) % self.players
        if final_round:
            self._last_turns -= 1
            if not self._last_turns and self.ending == UNFINISHED:
                self.ending = DECK_OUT
        return event

    def _hint(self, move: Move, allow_self_hint: bool) -> Event:
        _, _, target, color, rank = move
        if not self.tokens:
            raise IllegalMoveError("no hint token is left")
        if not isinstance(target, int) or not 0 <= target < self.players:
            raise IllegalMoveError(f"there is no seat {target!r}")
        if target == self.seat and not allow_self_hint:
            raise IllegalMoveError("players cannot hint themselves")
        if (color is None) == (rank is None):
            raise IllegalMoveError("a hint names either a colour or a rank")
        touched: tuple[int, ...] = ()
        for slot, position in enumerate(self.hands[target]):
            card = self.deck[position]
            if card.color == color or card.rank == rank:
                touched += (slot,)
        if not touched and not self.rules.empty_hints:
            raise IllegalMoveError("the hint touches no card")
        if not touched and color not in COLORS and rank not in RANKS:
            raise IllegalMoveError(f"no card is {color or rank!r}")
        self.tokens -= 1
        return _event(Event, (self.seat, move, None, None, touched))

    def _play(self, move: Move) -> Event:
        if self.cards_left == self._blind_at and move.slot == len(self.hands[self.seat]):
            card, self.cards_left = self.deck[-1], 0
        else:
            card = self._take(move.slot)
        success = self.stacks[card.color] == card.rank - 1
        if success:
            self.stacks[card.color] = card.rank
            self.points += 1
            if card.rank == 5 and self.tokens < MAX_TOKENS:
                self.tokens += 1
            if self.points == MAX_SCORE:
                self.ending = PERFECT
        else:
            self.discards.append(card)
            self.strikes += 1
            if self.strikes == MAX_STRIKES:
                self.ending = STRIKEOUT
        return _event(Event, (self.seat, move, card, success, ()))

    def _discard(self, move: Move) -> Event:
        if self.tokens >= self._discard_below:
            raise IllegalMoveError(f"the rules forbid a discard at {MAX_TOKENS} tokens")
        card = self._take(move.slot)
        self.discards.append(card)
        if self.tokens < MAX_TOKENS:
            self.tokens += 1
        return _event(Event, (self.seat, move, card, None, ()))

    def _take(self, slot: int | None) -> Card:
        """Take a card from the mover's hand and draw, as the server does even on the last move."""
        hand = self.hands[self.seat]
        if not isinstance(slot, int) or not 0 <= slot < len(hand):
            raise IllegalMoveError(f"a hand of {len(hand)} cards has no slot {slot!r}")
        card = self.deck[hand.pop(slot)]
        if self.cards_left:
            hand.append(DECK_SIZE - self.cards_left)
            self.cards_left -= 1
        return card

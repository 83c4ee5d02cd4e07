"""Cards and decks."""

import hashlib
import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

COLORS = ("green", "yellow", "white", "blue", "red")
RANKS = (1, 2, 3, 4, 5)
COPIES = {1: 3, 2: 2, 3: 2, 4: 2, 5: 1}


@dataclass(frozen=True, slots=True)
class Card:
    """A colour and a rank."""

    color: str
    rank: int
    code: int = field(init=False, repr=False, compare=False)  # its place in CARDS
    # One bit for the colour and one for the rank, so a hand's possible hints are one bitwise or.
    hint_bits: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        color = COLORS.index(self.color)
        object.__setattr__(self, "code", color * len(RANKS) + self.rank - 1)
        object.__setattr__(self, "hint_bits", 1 << color | 16 << self.rank)

    def __str__(self) -> str:
        return f"{self.color} {self.rank}"


CARDS = tuple(Card(color, rank) for color in COLORS for rank in RANKS)
FULL_DECK = tuple(card for card in CARDS for _ in range(COPIES[card.rank]))
_COPIES_IN_DECK = Counter(FULL_DECK)


def shuffled_deck(seed: int) -> tuple[Card, ...]:
    """The deck that the study's server dealt from ``seed``, top card first.

    This is Python 2's shuffle. Python 3's ``random.shuffle`` gives another order.
    """
    uniform = random.Random(seed).random
    deck = list(FULL_DECK)
    for i in range(len(deck) - 1, 0, -1):
        j = int(uniform() * (i + 1))
        deck[i], deck[j] = deck[j], deck[i]
    return tuple(deck)


def deck_number(deck: tuple[Card, ...]) -> int | None:
    """The seed up to 1,000 that deals ``deck``, or else its `fingerprint`."""
    number = fingerprint(deck)
    return _seeds_by_fingerprint().get(number, number) if deck else None


def fingerprint(deck: tuple[Card, ...]) -> int:
    """Ten digits, which a spreadsheet keeps, for the deck whatever a format calls each colour."""
    colors = list(dict.fromkeys(card.color for card in deck))
    codes = bytes(len(RANKS) * colors.index(card.color) + card.rank for card in deck)
    return 10**9 + int.from_bytes(hashlib.sha256(codes).digest()) % (9 * 10**9)


@cache
def _seeds_by_fingerprint() -> dict[int, int]:
    return {fingerprint(shuffled_deck(seed)): seed for seed in range(1001)}


def surplus(cards: Iterable[Card]) -> list[Card]:
    """The cards beyond the copies that one deck holds."""
    return list((Counter(cards) - _COPIES_IN_DECK).elements())

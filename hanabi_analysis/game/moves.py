"""What a player can do, and what everyone then sees."""

from typing import NamedTuple

from hanabi_analysis.game.cards import COLORS, RANKS, Card

HINT, PLAY, DISCARD = ACTIONS = ("hint", "play", "discard")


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

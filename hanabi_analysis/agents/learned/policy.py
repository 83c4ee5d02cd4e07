"""From a view to the network's chances."""

from typing import NamedTuple

from hanabi_analysis.agents.learned import network
from hanabi_analysis.agents.learned.features import CODES, Array, features, pack
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.game.rules import Event, Move
from hanabi_analysis.game.view import View


class Packed(NamedTuple):
    """A view as the arguments of `features`."""

    history: bytes
    counters: bytes
    cards: bytes
    legal: bytes


class Packer:
    """Packs views. It is quickest on those of one game in order, but any view may follow any."""

    def __init__(self) -> None:
        self._last: tuple[tuple[Event, ...], bytes] = (), b""

    def read(self, view: View) -> tuple[list[Move], Packed]:
        """The legal moves, and the view packed."""
        if len(view.hands) != 2:
            raise ArgumentError(f"this agent plays two-player games, not {len(view.hands)}")
        seen, history = self._last
        if view.history[: len(seen)] != seen:
            seen, history = (), b""
        for event in view.history[len(seen) :]:
            history += pack(event)
        self._last = view.history, history
        moves = view.legal_moves()
        counters = bytes((view.seat, view.tokens, view.strikes, view.cards_left))
        cards = bytes([card.code for card in view.hands[1 - view.seat]])
        return moves, Packed(history, counters, cards, bytes([CODES[move] for move in moves]))


class Policy:
    """Trained weights, ready to be asked."""

    def __init__(self, weights: Array) -> None:
        self.weights, self._reader = weights, Packer()
        self._last: tuple[View | None, list[Move], list[float]] = None, [], []

    def chances(self, view: View) -> tuple[list[Move], list[float]]:
        """The legal moves, and the chance of each."""
        asked, moves, chances = self._last
        if view is not asked:  # `Study.agreement` asks about one view many times
            moves, packed = self._reader.read(view)
            scores, _ = network.forward(self.weights, features(*packed), packed.legal)
            chances = network.softmax(scores).tolist()
            self._last = view, moves, chances
        return moves, chances

    def __reduce__(self) -> tuple[type["Policy"], tuple[Array]]:
        return Policy, (self.weights,)  # a saved model holds nothing of the last game that it saw

"""A recorded game, whatever its source: its replay, and a position in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.game.cards import CARDS, Card, shuffled_deck
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.rules import UNFINISHED, Event, Move, Rules, State
from hanabi_analysis.game.view import View, view

AI, HUMAN = ACTORS = ("ai", "human")
# A trace has these bytes for each move: five of the state before it, and two of its result.
TRACE = ("points", "tokens", "strikes", "cards_left", "legal_moves", "card", "success")
NO_CARD, NO_PLAY = len(CARDS), 2


class Seat(NamedTuple):
    """A player in a game."""

    name: str
    actor: str | None


@dataclass(frozen=True, slots=True)
class Record:
    """All that is needed to replay a game."""

    id: str
    seats: tuple[Seat, ...]
    rules: Rules
    deck: tuple[Card, ...]
    seed: int | None
    moves: tuple[Move, ...]
    movers: bytes  # the seat of each move: the server does not always alternate
    inherited: int = 0  # the first moves, made by other players in the game that this one resumes
    original: str | None = None  # the game whose replay was taken over
    guessed: tuple[int, ...] = ()  # positions in the deck whose order the source does not give

    @classmethod
    def of(cls, name: str, seats: tuple[Seat, ...], state: State) -> "Record":
        """The game that led to ``state``, from a deck with no seed."""
        moves = tuple(event.move for event in state.history)
        movers = bytes(event.seat for event in state.history)
        return cls(name, seats, state.rules, state.deck, None, moves, movers)

    @classmethod
    def opening(cls, name: str, seats: tuple[Seat, ...], rules: Rules, seed: int) -> "Record":
        """A game with no move yet, on the deck of ``seed``."""
        return cls(name, seats, rules, shuffled_deck(seed), seed, (), b"")

    def actor(self, turn: int) -> str | None:
        """Who made the move of ``turn``, if that is known."""
        return self.seats[self.movers[turn - 1]].actor if turn > self.inherited else None

    def deal(self) -> State:
        """The state before the first move."""
        return State(self.deck, len(self.seats), self.rules)

    def turns(self, game: State | Knowledge) -> Iterator[tuple[int, int, Move]]:
        """Replay into ``game``, fresh from `deal`.

        Yields each turn's number from 1, its seat and its move, just before the move is made.
        """
        state = game if isinstance(game, State) else game.state
        for turn, move in enumerate(self.moves, 1):
            state.seat = seat = self.movers[turn - 1]
            yield turn, seat, move
            game.apply(move, allow_self_hint=True)

    def events(self, game: State | Knowledge) -> Iterator[Event]:
        """The `turns` as they came out, each just after its move is made."""
        history = (game if isinstance(game, State) else game.state).history
        for _ in self.turns(game):
            if history:
                yield history[-1]
        yield from history[-1:]

    def replayed(self, next_seat: int) -> Knowledge:
        """The game after its last move, with ``next_seat`` to move."""
        known = Knowledge(self.deal())
        for _ in self.turns(known):
            pass
        known.state.seat = next_seat
        return known

    def trace(self, state: State) -> bytes:
        """Replay into ``state``, fresh from `deal`, and note `TRACE`. Faster than `turns`."""
        notes: list[int] = []
        for seat, move in zip(self.movers, self.moves, strict=True):
            state.seat = seat
            legal = state.count_legal_moves()
            notes += (state.points, state.tokens, state.strikes, state.cards_left, legal)
            _, _, card, success, _ = state.apply(move, allow_self_hint=True)
            notes += (card.code if card else NO_CARD, NO_PLAY if success is None else success)
        return bytes(notes)


class Outcome(NamedTuple):
    """How a game stood after its last move."""

    points: int
    strikes: int | None  # None where only the score is known
    ending: str | None

    @classmethod
    def of(cls, state: State) -> "Outcome":
        """Sum up ``state``."""
        return cls(state.points, state.strikes, state.ending)


@dataclass(frozen=True, repr=False)
class Position:
    """A game just before a turn: the mover's ``view``, and the ``move`` made, if the log has it.

    A notebook draws it, ``print`` gives it in a few lines, and `figures.save` writes it as a
    vector figure. All three show every hand, although the ``view`` hides the mover's. A saved one
    needs its players' consent, and does not name them.
    """

    record: Record  # the game up to here
    view: View
    move: Move | None
    simulated: bool = False
    seats_mixed: bool = False
    withheld: str | None = None  # why it may not be shown to others, if it may not

    @classmethod
    def before(
        cls, record: Record, turn: int, simulated: bool = False, seats_mixed: bool = False
    ) -> "Position":
        """The position before ``turn``, counted from 1."""
        known = Knowledge(record.deal())
        positions: list[tuple[View, Move | None]] = [
            (view(known), move) for _, _, move in record.turns(known)
        ]
        if known.state.ending == UNFINISHED:
            positions.append((view(known), None))
        if turn not in range(1, len(positions) + 1):
            raise ArgumentError(f"game {record.id} has turns 1 to {len(positions)}, not {turn!r}")
        made = int(turn) - 1
        so_far = replace(record, moves=record.moves[:made], movers=record.movers[:made])
        return cls(so_far, *positions[made], simulated, seats_mixed)

    def __repr__(self) -> str:
        return f"<Game {self.record.id} before turn {len(self.record.moves) + 1}>"

    def __str__(self) -> str:
        from hanabi_analysis.views import card_table

        return card_table.position_text(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        """A notebook that is not trusted shows no SVG, and falls back on the text."""
        return {"text/plain": str(self)}

    def _repr_svg_(self) -> str:
        from hanabi_analysis.views import card_table

        return card_table.position_svg(self)

    def _figure_(self, width: float) -> Any:
        from hanabi_analysis.views import card_table

        return card_table.position_figure(self, width)

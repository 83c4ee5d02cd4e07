"""What a study is made of, before it becomes tables."""

from dataclasses import dataclass

from hanabi_analysis.game.record import AI, Outcome, Record

Answers = dict[str, str]  # the file's words, by question


@dataclass(slots=True)
class Game:
    """A game that replays, and its place in the study."""

    record: Record
    outcome: Outcome
    participant: str | None = None
    follows: str | None = None
    number: int | None = None
    time: float | None = None  # Unix seconds
    seats_mixed: bool = False
    trace: bytes | None = None  # of `Record.trace`, if the game has been replayed already

    @property
    def id(self) -> str:
        """The game's ID."""
        return self.record.id

    @property
    def ai(self) -> str | None:
        """The AI in seat 0, if there is one."""
        name, actor = self.record.seats[0]
        return name if actor == AI else None

    @property
    def is_first(self) -> bool:
        """Whether this is its participant's first game."""
        return self.participant == self.record.id

"""A moment in a recorded game."""

import dataclasses

from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.moves import Move
from hanabi_analysis.game.record import Record
from hanabi_analysis.game.rules import UNFINISHED
from hanabi_analysis.game.view import View, view


@dataclasses.dataclass(frozen=True, repr=False)
class Position:
    """A game just before a turn: the mover's ``view``, and the ``move`` made, if the log has it."""

    record: Record  # the game up to here
    view: View
    move: Move | None

    @classmethod
    def before(cls, record: Record, turn: int) -> "Position":
        """The position before ``turn``, counted from 1."""
        known = Knowledge(record.deal())
        positions: list[tuple[View, Move | None]] = [
            (view(known), move) for move in record.steps(known)
        ]
        if known.state.ending == UNFINISHED:
            positions.append((view(known), None))
        if turn not in range(1, len(positions) + 1):
            raise ArgumentError(f"game {record.id} has turns 1 to {len(positions)}, not {turn!r}")
        made = int(turn) - 1
        so_far = dataclasses.replace(record, moves=record.moves[:made], movers=record.movers[:made])
        return cls(so_far, *positions[made])

    def __repr__(self) -> str:
        return f"<Game {self.record.id} before turn {len(self.record.moves) + 1}>"

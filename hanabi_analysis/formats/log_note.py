"""Our one addition to the server's log format: a line for what that format cannot say.

It reads ``hanabi-analysis: {"version": 1, ...}``, and is written only where needed.
"""

import json
from typing import NamedTuple

from hanabi_analysis.formats.text import printable
from hanabi_analysis.game.record import ACTORS, Seat
from hanabi_analysis.game.rules import RULES, Rules

KEYWORD = "hanabi-analysis"
VERSION = 1
RULE_SETS = {
    **RULES,
    "standard with empty hints": Rules(empty_hints=True),
    "standard with deck plays": Rules(deck_plays=True),
    "standard with empty hints and deck plays": Rules(empty_hints=True, deck_plays=True),
}


class Note(NamedTuple):
    """The defaults are what a plain log implies."""

    simulated: bool = False
    seats: tuple[Seat, ...] | None = None
    rules: str = "server"
    inherited: int = 0
    time: float | None = None  # of a game that games.csv cannot hold


def write(note: Note) -> list[str]:
    """The note's line, if it says anything."""
    said = {k: v for k, v in note._asdict().items() if v != Note._field_defaults[k]}
    return [f"{KEYWORD}: {json.dumps({'version': VERSION, **said})}"] if said else []


def read(text: str) -> Note:
    """Read what follows the keyword. Raises `ValueError` with the cause."""
    try:
        fields = json.loads(text)
        if (version := fields.pop("version")) != VERSION:
            raise ValueError(f"its version is {version!r}; a newer hanabi-analysis may read it")
        note = Note(**fields)
        seats = None if note.seats is None else tuple(Seat(printable(n), a) for n, a in note.seats)
        sound = (
            isinstance(note.simulated, bool)
            and note.rules in RULE_SETS
            and isinstance(note.inherited, int)
            and 0 <= note.inherited < 1000
            and (note.time is None or 0 <= note.time < 2**37)
            and (seats is None or len(seats) == 2)
            and all(actor in (*ACTORS, None) for _, actor in seats or ())
        )
    except (AttributeError, KeyError, TypeError, RecursionError, json.JSONDecodeError):
        sound = False
    if not sound:
        raise ValueError("it is not as hanabi-analysis wrote it")
    return note._replace(seats=seats)

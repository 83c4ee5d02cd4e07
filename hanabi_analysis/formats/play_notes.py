"""What we add to a hanab.live game, under one key. The site skips keys that it does not know."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from hanabi_analysis.agents.settings import short_digest
from hanabi_analysis.errors import FileError
from hanabi_analysis.game.rules import STRIKEOUT_RULES
from hanabi_analysis.study.contents import Seconds, are_seconds
from hanabi_analysis.text import answer_key, own_json

KEY = "hanabi-analysis"
_VERSION = 1


@dataclass
class PlayNotes:
    """How a game was played. Settings and factors are kept as digests, which show no value."""

    began: datetime | None = None
    seconds: Seconds = ()
    strikeout: str | None = None  # the rule that the person was told
    settings: dict[str, dict[str, str]] = field(default_factory=dict)  # by the agent's name
    factors: dict[str, str] = field(default_factory=dict)  # of the game's row in a plan

    def __post_init__(self) -> None:
        if self.began and not (self.began.tzinfo and self.began.year >= 1970):
            raise ValueError("began must be a time since 1970, with its zone")
        if self.strikeout not in (None, *STRIKEOUT_RULES):
            raise ValueError('strikeout must be "keep" or "zero"')

    @property
    def time(self) -> float | None:
        """When the game began, in Unix seconds."""
        return self.began.timestamp() if self.began else None

    def as_keys(self) -> dict[str, Any]:
        """The key to add to a game, or none if there is nothing to note."""
        notes = {name: value for name, value in vars(self).items() if value}
        if self.began:
            notes["began"] = self.began.isoformat()
        return {KEY: {"version": _VERSION, **notes}} if notes else {}


def read_notes(game: Mapping[str, Any], moves: int, file: str, line: int) -> PlayNotes:
    """The notes of a game that has this many moves."""
    if (stored := game.get(KEY)) is None:
        return PlayNotes()
    if isinstance(stored, dict) and stored.get("version") != _VERSION:
        raise FileError(file, line, "is of a newer format; update hanabi-analysis to read it")
    notes = own_json(PlayNotes, json.dumps(stored), file, line)
    if not are_seconds(notes.seconds, moves):
        raise FileError(file, line, f"does not list the seconds of its {moves} moves")
    return notes


def level_digest(cell: object) -> str:
    """What `PlayNotes.factors` keeps of a cell of the plan, however a spreadsheet writes it."""
    return short_digest(answer_key(str(cell)))


def differing(first: Mapping[str, str], second: Mapping[str, str]) -> str:
    """The names of the settings in which two agents differ, for a message."""
    names = {name for name, _ in first.items() ^ second.items()}
    return ", ".join(sorted(names))

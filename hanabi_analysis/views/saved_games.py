"""The games in the folder that people play into, and whether a new game agrees with them.

A participant may read these errors, so none names an agent or a deck.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from hanabi_analysis.agents.running import Agent
from hanabi_analysis.errors import ArgumentError, FileError, check_choice
from hanabi_analysis.files import file_id, file_text, os_errors
from hanabi_analysis.formats import hanab_live
from hanabi_analysis.formats.play_notes import PlayNotes, differing
from hanabi_analysis.formats.source import DESCRIPTION
from hanabi_analysis.game.cards import Card
from hanabi_analysis.game.record import Outcome, Record
from hanabi_analysis.game.rules import KEEP, STRIKEOUT_RULES, UNFINISHED
from hanabi_analysis.text import answer_key, decode, natural, normalized


@dataclass(frozen=True)
class GameSetup:
    """Who plays a game, on which deck, and where it is saved."""

    player: str
    seat: int  # the person's
    ai: str  # the name under which the agent is saved
    agent: Agent
    settings: dict[str, str]  # from `settings_of`
    deck: tuple[Card, ...]
    strikeout: str
    out: Path
    factors: dict[str, str] = field(default_factory=dict)  # as in `PlayNotes`

    @property
    def names(self) -> list[str]:
        """The players, by seat."""
        return [self.ai, self.player] if self.seat else [self.player, self.ai]


class SavedGame(NamedTuple):
    """A game, and the file that holds it."""

    file: Path
    content: bytes
    record: Record
    outcome: Outcome
    notes: PlayNotes

    @property
    def is_finished(self) -> bool:
        """Whether it was played to its end."""
        return self.outcome.ending != UNFINISHED

    @property
    def names(self) -> list[str]:
        """The players' names by seat, each as its `answer_key`: a spreadsheet makes 7 of 007."""
        return [answer_key(seat.name) for seat in self.record.seats]

    def has(self, name: str) -> bool:
        """Whether this person or agent played it."""
        return answer_key(name) in self.names


def saved_games(folder: Path, player: str) -> list[SavedGame]:
    """The games in ``folder``, in the order of play. A damaged one of ``player`` is an error."""
    games = []
    for file in folder.rglob("*.json"):
        if any(part.startswith(".") for part in file.relative_to(folder).parts):
            continue  # such as JupyterLab's checkpoints
        try:
            with os_errors(file, "read"):
                content = file.read_bytes()
            game = hanab_live.read_game(file.name, decode(content, file.name))
        except FileError as error:
            if re.match(rf"\d+-{re.escape(file_id(player))}\b", file.name, re.I):
                cause = "is damaged, so it is not known what this person played. Restore it"
                raise FileError(file, error.line, f"{cause}, or move it away") from None
            continue
        games.append(SavedGame(file, content, *game))
    games = _without_copies(games)
    return sorted(games, key=lambda game: (game.notes.time or 0, natural(game.file.name)))


def _without_copies(games: Sequence[SavedGame]) -> list[SavedGame]:
    """A copy may be from an earlier moment of play."""
    kept = defaultdict[object, list[SavedGame]](list)
    for game in sorted(games, key=lambda game: (-len(game.record.moves), len(str(game.file)))):
        alike = kept[game.notes.began, game.record.deck]
        if not any(hanab_live.is_start_of(game.record, other.record) for other in alike):
            alike.append(game)
    return [game for alike in kept.values() for game in alike]


def strikeout_rule(wanted: str | None, folder: Path, games: Sequence[SavedGame]) -> str:
    """The rule for a new game, which must be that of the folder's games and of its study.toml."""
    check_choice("strikeout", wanted, (None, *STRIKEOUT_RULES))
    rules = {game.notes.strikeout for game in games} | {_stated_rule(folder)}
    in_use = [rule for rule in STRIKEOUT_RULES if rule in rules]
    if wanted is None and len(in_use) > 1:
        raise ArgumentError(
            f'the study in {folder} has both rules; pass strikeout="keep" or "zero"'
        )
    if wanted and in_use and wanted not in in_use:
        raise ArgumentError(
            f'the study in {folder} has strikeout="{in_use[0]}", in its games or its study.toml. '
            "Play by that rule, or choose another folder as `out`"
        )
    return wanted or (in_use[0] if in_use else KEEP)


def _stated_rule(folder: Path) -> object:
    for home in [folder, *folder.parents]:
        with suppress(FileError, tomllib.TOMLDecodeError):  # `check` reports a broken one
            keys = tomllib.loads(file_text(home / DESCRIPTION))
            if folder.is_relative_to(home / str(keys.get("games", "."))):
                return keys.get("strikeout")
    return None


def check_settings(setup: GameSetup, games: Sequence[SavedGame]) -> None:
    """Refuse an agent whose name another agent has in these games."""
    for game in games:
        for name, settings in game.notes.settings.items():
            changed = differing(settings, setup.settings)
            if changed and normalized(name) == normalized(setup.ai):
                raise ArgumentError(
                    f"{game.file.name} was played by an agent of the same name with other settings "
                    f'({changed}). Give this one a name of its own, as in agent.name = "bold"'
                )


def game_to_resume(setup: GameSetup, games: Sequence[SavedGame]) -> SavedGame | None:
    """The person's unfinished game on this deck. Any other game of theirs on it is an error."""
    check_settings(setup, games)
    on_deck = [game for game in games if game.has(setup.player) and game.record.deck == setup.deck]
    for game in on_deck:
        if game.is_finished:
            raise ArgumentError(
                f"{setup.player} has finished this deck, in {game.file.name}, and knows its cards. "
                "Choose another deck"
            )
    if not on_deck:
        return None
    game = on_deck[-1]
    has_same_seats = game.names == list(map(answer_key, setup.names))
    if not has_same_seats or game.notes.strikeout not in (None, setup.strikeout):
        raise ArgumentError(
            f"{setup.player} began this deck with another agent, seat or strikeout, in "
            f"{game.file.name}. Resume it as it began, or choose another deck"
        )
    return game

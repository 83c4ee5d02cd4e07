"""One game between a person and an agent: its moves, their times, and its file."""

import json
import random
import secrets
import time
import traceback
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from hanabi_analysis.agents.running import Agent, fresh, take_turn, watchers
from hanabi_analysis.errors import AgentError, FileError
from hanabi_analysis.files import file_id, locked, os_errors
from hanabi_analysis.formats import hanab_live
from hanabi_analysis.formats.play_notes import PlayNotes
from hanabi_analysis.game.cards import fingerprint
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import Record, Seat
from hanabi_analysis.game.rules import STANDARD, UNFINISHED, Move, State
from hanabi_analysis.output import write_file
from hanabi_analysis.text import decode
from hanabi_analysis.views.saved_games import GameSetup, SavedGame, game_to_resume, saved_games

_OVERTAKEN = "it has gone on in another window. Run the cell again to continue it"


class Match:
    """The game of ``setup``: a new one, or the one that the person left unfinished."""

    def __init__(self, setup: GameSetup) -> None:
        self.setup, self.failed = setup, False
        self.known = Knowledge(State(setup.deck, 2, STANDARD.with_strikeout(setup.strikeout)))
        self.file: Path | None = None
        self._agent = fresh(setup.agent)
        self._rng = random.Random(f"play:{fingerprint(setup.deck)}")
        self._content = b""  # of the file, as this game last read or wrote it
        self._keys: dict[str, Any] = {}  # that the file has beside the game, such as its ID
        games = saved_games(setup.out, setup.player)
        self._turn_began: float | None = time.monotonic()
        self._notes = PlayNotes(began=_after(games, setup.player))
        if unfinished := game_to_resume(setup, games):
            self._resume(unfinished)
        self._notes.strikeout, self._notes.settings = setup.strikeout, {setup.ai: setup.settings}
        self._notes.factors |= setup.factors

    def _resume(self, game: SavedGame) -> None:
        """Lead the agent through the moves so far, which restores its memory and its ``rng``."""
        self.file, self._content, self._notes = game.file, game.content, game.notes
        self._keys = json.loads(decode(game.content, game.file.name))
        moves = game.record.moves
        self._notes.seconds = game.notes.seconds or (None,) * len(moves)
        for made, (_, seat, _) in enumerate(game.record.turns(self.known)):
            # The agent moves on a copy, so that the saved move stands whatever it chooses now.
            so_far = replace(game.record, rules=self.known.state.rules, moves=moves[:made])
            if not self.failed:
                self._run_agent(so_far.replayed(seat))
        self.interrupt()

    def interrupt(self) -> None:
        """Leave the person's next move untimed, as a break has come into their turn."""
        self._turn_began = None

    @property
    def is_over(self) -> bool:
        """Whether the game has ended, or the agent has failed."""
        return self.failed or self.known.state.ending != UNFINISHED

    @property
    def waits_for_agent(self) -> bool:
        """Whether the agent is to move."""
        return not self.is_over and self.known.state.seat != self.setup.seat

    def make_move(self, move: Move) -> None:
        """Make the person's move."""
        self._note_seconds(self._turn_began)
        self._run_agent(self.known)
        self.known.apply(move)
        self.known.state.end_if_no_plays_left()

    def let_agent_move(self) -> None:
        """Make the agent's move, after which the person's turn begins."""
        began = time.monotonic()
        self._run_agent(self.known)
        if not self.failed:
            self._note_seconds(began)
            self.known.state.end_if_no_plays_left()
            self._turn_began = time.monotonic()

    def _note_seconds(self, began: float | None) -> None:
        seconds = None if began is None else round(time.monotonic() - began, 3)
        self._notes.seconds += (seconds,)

    def _run_agent(self, known: Knowledge) -> None:
        """Let the agent move or watch. An error goes to the file alone, as it may name cards."""
        players: list[Agent | None] = [self._agent, self._agent]
        players[self.setup.seat] = None
        try:
            take_turn(known, players[known.state.seat], watchers(players), self._rng, "in play")
        except AgentError:
            self.failed, self._keys["error"] = True, traceback.format_exc()

    def save(self) -> None:
        """Write the game over no file but its own. hanab.live takes no game without a move."""
        setup, state = self.setup, self.known.state
        if not state.history and not self.failed:
            return
        record = Record.of("", tuple(Seat(name, None) for name in setup.names), state)
        with os_errors(setup.out, "write"):
            setup.out.mkdir(parents=True, exist_ok=True)
            with locked(setup.out):
                file = self.file or self._new_file()
                if file.exists() and file.read_bytes() != self._content:
                    raise FileError(file, None, _OVERTAKEN)
                content = hanab_live.write(record, False, **self._keys | self._notes.as_keys())
                write_file(file, content, replacing=self._content)
                self.file, self._content = file, content

    def _new_file(self) -> Path:
        """Number the game. The name's random end keeps it apart from another computer's files."""
        setup = self.setup
        games = saved_games(setup.out, setup.player)
        if other := game_to_resume(setup, games):
            raise FileError(other.file, None, _OVERTAKEN)
        ids = [int(game.record.id) for game in games if game.record.id.isdecimal()]
        self._keys["id"] = number = max(ids, default=0) + 1
        return setup.out / f"{number}-{file_id(setup.player)}-{secrets.token_hex(3)}.json"


def _after(games: Sequence[SavedGame], player: str) -> datetime:
    """The present time. On a slow clock it is still later than the person's earlier games."""
    earlier = [game.notes.began for game in games if game.has(player) and game.notes.began]
    return max([datetime.now(UTC), *(began + timedelta(milliseconds=1) for began in earlier)])

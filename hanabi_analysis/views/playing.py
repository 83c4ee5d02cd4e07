"""A game between a person and an agent, as a widget. The browser gets only what the person sees."""

import random
import re
import threading
import traceback
from dataclasses import replace
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.utils.capture import capture_output

from hanabi_analysis.agents import running
from hanabi_analysis.agents.running import Agent
from hanabi_analysis.errors import AgentError, ArgumentError, FileError, check_count
from hanabi_analysis.files import StrPath, file_id, locked, os_errors, write_files
from hanabi_analysis.formats import hanab_live
from hanabi_analysis.game.record import AI, HUMAN, Record, Seat
from hanabi_analysis.game.rules import STANDARD, UNFINISHED, Move
from hanabi_analysis.text import plain
from hanabi_analysis.views import card_table
from hanabi_analysis.views.replay import ENDINGS
from hanabi_analysis.views.shapes import joined
from hanabi_analysis.views.viewer import render

_STATED_ID = re.compile(rb'"id"\s*:\s*"?(\d+)')
_NO_KERNEL = "To play this game, run its cell in JupyterLab."


def play(
    agent: str | Agent | type[Agent],
    player: str = "Player",
    deck: int | None = None,
    out: StrPath = "games",
    *,
    label: str = "Partner",
    seat: int = 0,
) -> "LiveGame":
    """Play a two-player game with ``agent`` in a notebook, under hanab.live's rules.

    Parameters
    ----------
    player
        The person's ID, as their survey has it.
    deck
        The deck's seed, as in `simulate`. The default is a new deck.
    out
        The folder in which the game is saved after each move, as hanab.live JSON.
    label
        What the table calls the agent. The saved game has its real name.
    seat
        The person's seat: 0 moves first, and 1 second.

    >>> play("companion", player="P01", deck=11, out="games")
    <A game of Hanabi for P01. To play this game, run its cell in JupyterLab.>
    """
    partner = running.resolve(agent)
    name = running.name_of(partner)
    if not isinstance(player, str) or plain(player) in ("", plain(name)):
        raise ArgumentError(f"player must be a text, and not the agent's name: {player!r}")
    seat = check_count("seat", seat, 0, 1)
    deck = random.SystemRandom().getrandbits(48) if deck is None else check_count("deck", deck, 0)
    seats = (Seat(player, HUMAN), Seat(name, AI))[:: -1 if seat else 1]
    opening = Record.opening("", seats, STANDARD, deck)
    return LiveGame(opening, seat, running.fresh(partner), str(label), Path(out))


class LiveGame(anywidget.AnyWidget):
    """The table of `play`. ``file`` is where the game is saved, or None before the first move."""

    _esm = render("play.js", html=render("play.html", kind="play", title="Hanabi", notes=()))
    _shown = traitlets.Dict().tag(sync=True)  # all that the browser learns of the game

    def __init__(self, opening: Record, seat: int, agent: Agent, label: str, out: Path) -> None:
        super().__init__()
        self.file: Path | None = None
        self._seats, self._seat, self._agent = opening.seats, seat, agent
        self._known, self._rng = opening.replayed(0), random.Random(f"play:{opening.seed}")
        masked = tuple(
            each._replace(name=label) if each.actor == AI else each for each in self._seats
        )
        self._masked = replace(opening, seats=masked)
        self._out, self._saved, self._keys = out.expanduser().absolute(), b"", dict[str, object]()
        self._busy = threading.Lock()  # each browser tab may have a thread of its own
        self._show()
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<A game of Hanabi for {self._seats[self._seat].name}. {_NO_KERNEL}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a picture, for pages that have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        still = card_table.picture(self._moment(), _NO_KERNEL, (), wide=True)
        return data | {"image/svg+xml": joined(still.svg())}, metadata

    def _receive(self, _widget: object, message: object, _buffers: object) -> None:
        """Act on a choice only if it is on offer now, so that a late or repeated one is void."""
        with self._busy, capture_output():  # what an agent prints could name the hidden cards
            for choice in self._shown["choices"]:
                if message == {"step": self._shown["step"], "choice": choice}:
                    self._advance(self._moves().get(choice))

    def _advance(self, move: Move | None) -> None:
        """Make the person's move, if there is one, and then the agent's."""
        known, state, where = self._known, self._known.state, f"deck {self._masked.seed}"
        try:
            try:
                if move:
                    try:
                        running.show_turn(
                            known, running.watchers({1 - self._seat: self._agent}), where
                        )
                    finally:
                        known.apply(move)
                self._save()
                if not self._over() and state.seat != self._seat:
                    self._show(waiting=True)
                    running.take_turn(known, self._agent, self._rng, where)
            except AgentError:
                self._keys["error"] = traceback.format_exc()
            self._save()
            self._show()
        except FileError as error:
            self._show(unsaved=error.cause)

    def _save(self) -> None:
        """End the game where hanab.live would, and write it over no file but its own."""
        self._known.state.end_if_no_plays_left()
        record, file = Record.of("", self._seats, self._known.state), self.file
        with os_errors(self._out, "write"):
            self._out.mkdir(parents=True, exist_ok=True)
            with locked(self._out):
                if not (file and file.exists() and file.read_bytes() == self._saved):
                    self._keys["id"] = number = _last_number(self._out) + 1
                    file = self._out / f"{number}-{file_id(self._seats[self._seat].name)}.json"
                content = hanab_live.write(record, False, **self._keys)
                write_files({file: content})
                self.file, self._saved = file, content

    def _over(self) -> bool:
        return "error" in self._keys or self._known.state.ending != UNFINISHED

    def _moves(self) -> dict[str, Move]:
        """The person's moves, by their keys: ``p1`` plays the first card, and ``hr`` hints red."""
        state = self._known.state
        moves = state.legal_moves() if state.seat == self._seat and not self._over() else []
        return {
            f"{m.action[0]}{str(m.color or m.rank)[0] if m.slot is None else m.slot + 1}": m
            for m in moves
        }

    def _moment(self) -> card_table.Moment:
        """The table without the person's cards, and with the last move marked if it is a hint."""
        now = card_table.moment(self._masked, self._known)
        hands = [*now.hands]
        hands[self._seat] = (None,) * len(hands[self._seat])
        hint = next((event for event in self._known.state.history[-1:] if event.touched), None)
        return replace(now, hands=tuple(hands), event=hint)

    def _show(self, waiting: bool = False, unsaved: str = "") -> None:
        now, state = self._moment(), self._known.state
        stopped = self._over() or waiting
        self._shown = {
            "step": self._shown.get("step", 0) + 1,
            "choices": ["go"] if unsaved else [] if stopped else [*self._moves()] or ["go"],
            "pictures": [joined(panel.svg()) for panel in card_table.panels(now)],
            "log": [
                [card_table.sentence(replace(now, seat=event.seat, event=event)), event.move.slot]
                for event in state.history
            ],
            "ending": state.ending != UNFINISHED
            and f"{ENDINGS[state.ending]} Score: {state.score}.",
            "failed": "error" in self._keys,
            "unsaved": unsaved,
        }


def _last_number(folder: Path) -> int:
    """The highest number that a game in ``folder`` states as its ID, or starts its name with."""
    files = list(folder.rglob("*.json"))
    numbers = [number for file in files for number in _STATED_ID.findall(file.read_bytes())]
    numbers += [number for file in files for number in re.findall(r"^\d+", file.name)]
    return max(map(int, numbers), default=0)

"""A game between a person and an agent, as a widget. The browser gets only what the person sees."""

import os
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

from hanabi_analysis.agents.running import Agent, fresh, name_of, resolve, take_turn, watchers
from hanabi_analysis.errors import AgentError, ArgumentError, FileError, check_count
from hanabi_analysis.files import StrPath, file_id, locked, os_errors
from hanabi_analysis.formats import hanab_live
from hanabi_analysis.game.record import AI, HUMAN, Record, Seat
from hanabi_analysis.game.rules import STANDARD, UNFINISHED, Move
from hanabi_analysis.output import write_file
from hanabi_analysis.text import plain
from hanabi_analysis.views import card_table
from hanabi_analysis.views.replay import ENDINGS
from hanabi_analysis.views.shapes import joined
from hanabi_analysis.views.viewer import render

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

    ``player`` is the person's ID, and ``deck`` a seed, as in `simulate`; the default is a new deck.
    The game is saved in the folder ``out`` after each move, as hanab.live JSON. The table calls the
    agent ``label``, and only the file has its name. A person in ``seat`` 1 moves second.

    >>> play("companion", player="P01", deck=11, out="games")
    <Hanabi for P01. To play this game, run its cell in JupyterLab.>
    """
    partner, seat = fresh(resolve(agent)), check_count("seat", seat, 0, 1)
    if not isinstance(player, str) or plain(player) in ("", plain(name_of(partner))):
        raise ArgumentError(f"player must be a text, and not the agent's name: {player!r}")
    deck = random.SystemRandom().getrandbits(48) if deck is None else check_count("deck", deck, 0)
    seats = (Seat(player, HUMAN), Seat(str(label), AI))
    opening = Record.opening("", seats[::-1] if seat else seats, STANDARD, deck)
    return LiveGame(opening, seat, partner, Path(out).expanduser().absolute())


class LiveGame(anywidget.AnyWidget):
    """The table of `play`. ``file`` is where the game is saved, or None before the first move."""

    _esm = render("play.js", html=render("play.html", kind="play", title="Hanabi", notes=()))
    _shown = traitlets.Dict().tag(sync=True)  # all that the browser learns of the game
    file: Path | None = None

    def __init__(self, opening: Record, seat: int, agent: Agent, out: Path) -> None:
        super().__init__()
        self._opening, self._seat, self._agent, self._out = opening, seat, agent, out
        self._known, self._rng = opening.replayed(0), random.Random(f"play:{opening.seed}")
        self._player, self._saved, self._notes = opening.seats[seat].name, b"", dict[str, object]()
        self._busy = threading.Lock()  # each browser tab may have a thread of its own
        self._show([*self._moves()] or ["go"])
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<Hanabi for {self._player}. {_NO_KERNEL}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a picture, for pages that have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        still = card_table.picture(self._moment(), _NO_KERNEL, (), wide=True)
        return data | {"image/svg+xml": joined(still.svg())}, metadata

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        """Make the person's move and then the agent's. A late or repeated message is void."""
        with self._busy, capture_output():  # what an agent prints could name the hidden cards
            step, choice = message.get("step"), message.get("choice", "")
            if step != self._shown["step"] or choice not in self._shown["choices"]:
                return
            if move := self._moves().get(choice):
                self._run_agent(mover=None)
                self._known.apply(move)
            try:
                self._save()
                if not self._over() and self._known.state.seat != self._seat:
                    self._show([])
                    self._run_agent(mover=self._agent)
                    self._save()
                self._show([*self._moves()])
            except FileError as error:
                self._show(["go"], unsaved=error.cause)

    def _run_agent(self, mover: Agent | None) -> None:
        """An error goes to the file alone, as it may name the agent or the hidden cards."""
        watching = watchers([self._agent, None] if self._seat else [None, self._agent])
        try:
            take_turn(self._known, mover, watching, self._rng, f"deck {self._opening.seed}")
        except AgentError:
            self._notes["error"] = traceback.format_exc()

    def _save(self) -> None:
        """End the game where hanab.live would, and write it over no file but its own."""
        self._known.state.end_if_no_plays_left()
        seats, file = (Seat(self._player, HUMAN), Seat(name_of(self._agent), AI)), self.file
        record = Record.of("", seats[::-1] if self._seat else seats, self._known.state)
        with os_errors(self._out, "write"):
            self._out.mkdir(parents=True, exist_ok=True)
            with locked(self._out):
                if not (file and file.exists() and file.read_bytes() == self._saved):
                    self._notes["id"] = number = _last_number(self._out) + 1
                    file = self._out / f"{number}-{file_id(self._player)}.json"
                content = hanab_live.write(record, False, **self._notes)
                write_file(file, content, replacing=self._saved)
                self.file, self._saved = file, content

    def _over(self) -> bool:
        return "error" in self._notes or self._known.state.ending != UNFINISHED

    def _moves(self) -> dict[str, Move]:
        """The person's moves, by their keys: ``p1`` plays the first card, and ``hr`` hints red."""
        state = self._known.state
        moves = state.legal_moves() if state.seat == self._seat and not self._over() else []
        return {m.action[0] + str(m.color or m.rank or (m.slot or 0) + 1)[0]: m for m in moves}

    def _moment(self) -> card_table.Moment:
        """The table without the person's cards, and with the last move marked if it is a hint."""
        now = card_table.moment(self._opening, self._known)
        hands = [(None,) * len(h) if i == self._seat else h for i, h in enumerate(now.hands)]
        hint = next((event for event in self._known.state.history[-1:] if event.touched), None)
        return replace(now, hands=tuple(hands), event=hint)

    def _show(self, choices: list[str], unsaved: str = "") -> None:
        now, state = self._moment(), self._known.state
        past = [replace(now, seat=event.seat, event=event) for event in state.history]
        self._shown = {
            "step": self._shown.get("step", 0) + 1,
            "choices": choices,
            "pictures": [joined(panel.svg()) for panel in card_table.panels(now)],
            "log": [*map(card_table.sentence, past)],
            "slots": [event.move.slot for event in state.history],
            "ending": self._over() and f"{ENDINGS[state.ending]} Score: {state.score}.",
            "failed": "error" in self._notes,
            "unsaved": unsaved,
        }


def _last_number(folder: Path) -> int:
    """The highest number that a game in ``folder`` states as its ID, or starts its name with."""
    texts = (os.fsencode(file.name) + file.read_bytes() for file in folder.glob("*.json"))
    found = (number for text in texts for number in re.findall(rb'(?:^|"id"\s*:\s*"?)(\d+)', text))
    return max(map(int, found), default=0)

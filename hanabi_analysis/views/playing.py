"""The pages on which a person plays, as a widget. The browser gets only what the person sees."""

import random
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import anywidget
import traitlets
from IPython.utils.capture import capture_output

from hanabi_analysis.agents.running import Agent, AgentLike, check_name, fresh, name_of, resolve
from hanabi_analysis.agents.settings import settings_of
from hanabi_analysis.errors import ArgumentError, FileError, check_count
from hanabi_analysis.files import StrPath
from hanabi_analysis.game.cards import shuffled_deck
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import Record, Seat
from hanabi_analysis.game.rules import HINT, UNFINISHED, Move, State
from hanabi_analysis.text import normalized
from hanabi_analysis.views import card_table
from hanabi_analysis.views.match import Match
from hanabi_analysis.views.replay import ENDINGS
from hanabi_analysis.views.saved_games import GameSetup, game_to_resume, saved_games, strikeout_rule
from hanabi_analysis.views.shapes import joined
from hanabi_analysis.views.viewer import render

START, RESUME, TABLE, SURVEY, END = "start", "resume", "table", "survey", "end"  # kinds of page
_GO, _NEXT = "go", "next"  # the choices that are no move: get on with the game, or turn the page
_NO_KERNEL = "To play this game, run its cell in JupyterLab."


class PlayPage(NamedTuple):
    """One thing that a person is shown, and the game that it is about."""

    kind: str
    setup: GameSetup
    title: str
    label: str  # what the table calls the agent
    instructions: str = ""
    link: str = ""


def play(
    agent: AgentLike,
    player: str = "Player",
    deck: int | None = None,
    out: StrPath = "games",
    *,
    label: str = "Partner",
    seat: int = 0,
    strikeout: str | None = None,
    instructions: str = "",
) -> "LiveGame":
    """Play a two-player game with ``agent`` in a notebook, or resume the unfinished one.

    ``player`` is the person's ID, and ``deck`` a seed, as in `simulate`; the default is a new deck.
    A deck that the person has finished is refused. The game is saved in the folder ``out`` after
    each move, as hanab.live JSON. The table calls the agent ``label``, and only the file has its
    name. A person in ``seat`` 1 moves second. They read ``instructions`` above the rules.

    A third strike leaves the points with ``strikeout="keep"``, and scores 0 with ``"zero"``. The
    default is the rule of the study in ``out``, and in a new study ``"keep"``.

    >>> play("companion", player="P01", deck=11, out="games")
    <Hanabi for P01. To play this game, run its cell in JupyterLab.>
    """
    partner, seat = resolve(agent), check_count("seat", seat, 0, 1)
    name = name_of(partner)
    check_players(player, name, partner)
    folder = Path(out).expanduser().absolute()
    games = saved_games(folder, player)
    if deck is None:
        begun = [g for g in games if g.has(player) and g.has(name) and not g.is_finished]
        new_deck = shuffled_deck(random.SystemRandom().getrandbits(48))
        cards = begun[-1].record.deck if begun else new_deck
    else:
        cards = shuffled_deck(check_count("deck", deck, 0))
    rule = strikeout_rule(strikeout, folder, games)
    setup = GameSetup(player, seat, name, partner, settings_of(partner), cards, rule, folder)
    kind = RESUME if game_to_resume(setup, games) else START
    first = PlayPage(kind, setup, "Hanabi", str(label), str(instructions))
    return LiveGame([first, first._replace(kind=TABLE)], with_picture=True)


def check_players(player: object, name: str, agent: Agent) -> None:
    """Refuse a person and an agent whose game could not be played, or not be read back."""
    check_name(name, agent)
    fresh(agent)
    if not isinstance(player, str) or normalized(player) in ("", normalized(name)):
        raise ArgumentError("player must be a text, and not the agent's name")


class LiveGame(anywidget.AnyWidget):
    """The view of `play` and `play_plan`. ``file`` is where its latest game is saved, or None."""

    _esm = render("play.js", html=render("play.html"))
    _shown = traitlets.Dict().tag(sync=True)  # all that the browser learns of the game
    file: Path | None = None

    def __init__(self, pages: Sequence[PlayPage], with_picture: bool = False) -> None:
        super().__init__()
        self._page, *self._later_pages = pages
        self._with_picture = with_picture
        self._match: Match | None = None  # on the page of a table
        self._busy = threading.Lock()  # each browser tab may have a thread of its own
        self._show(self._choices())
        self.on_msg(self._receive)

    def __repr__(self) -> str:
        return f"<Hanabi for {self._page.setup.player}. {_NO_KERNEL}>"

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """With a picture of the deal, for pages that have no kernel."""
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        if self._with_picture:
            deal = self._moment(Knowledge(State(self._page.setup.deck)))
            still = card_table.picture(deal, _NO_KERNEL, (), wide=True)
            data = data | {"image/svg+xml": joined(still.svg())}
        return data, metadata

    def _receive(self, _widget: object, message: dict[str, Any], _buffers: object) -> None:
        """Act on the person's choice. A late or repeated message is void."""
        with self._busy, capture_output():  # what an agent prints could name the hidden cards
            step, choice = message.get("step"), message.get("choice", "")
            if step != self._shown["step"] or choice not in self._shown["choices"]:
                return
            try:
                self._act_on(choice)
            except FileError as error:
                if self._match:
                    self._match.interrupt()
                self._show([_GO], problem=error.cause)
            except ArgumentError as error:
                self._show([_GO], problem=str(error))
            else:
                self._show(self._choices())

    def _act_on(self, choice: str) -> None:
        if choice == _NEXT or self._match is None:
            following = self._later_pages[0]
            self._match = Match(following.setup) if following.kind == TABLE else None
            self._page = self._later_pages.pop(0)
        if (match := self._match) is None:
            return
        if move := self._moves().get(choice):
            match.make_move(move)
        match.save()
        if match.waits_for_agent:
            self._show([])
            match.let_agent_move()
            match.save()
        self.file = match.file or self.file

    def _choices(self) -> list[str]:
        if self._page.kind in (START, RESUME):
            return [_GO]
        if self._match and (self._match.failed or not self._match.is_over):
            return list(self._moves())
        return [_NEXT] if self._later_pages else []

    def _moves(self) -> dict[str, Move]:
        """The person's moves, by their keys."""
        if self._match is None or self._match.is_over or self._match.waits_for_agent:
            return {}
        return {_keys_for(move): move for move in self._match.known.state.legal_moves()}

    def _moment(self, known: Knowledge) -> card_table.Moment:
        """The table without the person's cards, and with the last move marked if it is a hint."""
        setup, state = self._page.setup, known.state
        seats = [Seat(self._page.label, None)] * 2
        seats[setup.seat] = Seat(setup.player, None)
        now = card_table.moment(Record.of("", tuple(seats), state), known)
        hands = list(now.hands)
        hands[setup.seat] = (None,) * len(hands[setup.seat])
        hint = state.history[-1] if state.history and state.history[-1].touched else None
        return replace(now, hands=tuple(hands), score=state.score, event=hint)

    def _show(self, choices: list[str], problem: str = "") -> None:
        page = self._page
        shown = {
            "step": self._shown.get("step", 0) + 1,
            "page": page.kind,
            "title": page.title,
            "instructions": page.instructions,
            "link": page.link,
            "strikeout": page.setup.strikeout,
            "choices": choices,
            "problem": problem,
        }
        self._shown = (shown | self._table(self._match)) if self._match else shown

    def _table(self, match: Match) -> dict[str, Any]:
        now, state = self._moment(match.known), match.known.state
        past = [replace(now, seat=event.seat, event=event) for event in state.history]
        ending = f"{ENDINGS[state.ending]} Score: {state.score}."
        return {
            "pictures": [joined(panel.svg()) for panel in card_table.panels(now)],
            "log": list(map(card_table.sentence, past)),
            "slots": [event.move.slot for event in state.history],
            "ending": "" if state.ending == UNFINISHED else ending,
            "failed": match.failed,
        }


def _keys_for(move: Move) -> str:
    """``p1`` plays the first card, ``d2`` discards the second, and ``hr`` hints red."""
    if move.action == HINT:
        return f"h{move.color[0] if move.color else move.rank}"
    return f"{move.action[0]}{(move.slot or 0) + 1}"

"""A Hanabi game as a view to step through.

Frame n shows the table as the mover of turn n found it, with the move marked. Before these comes
the deal, and after them the table at the end.
"""

from dataclasses import replace
from html import escape

from hanabi_analysis.agents.running import BUILT_IN, judge, resolve
from hanabi_analysis.errors import ArgumentError
from hanabi_analysis.files import StrPath
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import AI, Record
from hanabi_analysis.study import gate
from hanabi_analysis.study.contents import StudyGame
from hanabi_analysis.study.move_tables import plays_table
from hanabi_analysis.views import card_table
from hanabi_analysis.views.card_table import Moment, caveats, moment, sentence, text, title
from hanabi_analysis.views.shapes import Markup
from hanabi_analysis.views.viewer import Viewer, flipbook

ENDINGS = {
    "strikeout": "The game ends on its third strike.",
    "deck_out": "The game ends: the deck has run out.",
    "perfect": "The game ends with a perfect score.",
    "no_plays_left": "The game ends: no card is left that could be played.",
    "unfinished": "The log stops here, with the game unfinished.",
}
_RISK = "Risk is the chance that a play fails, given what the player knew for certain."


class Replay(Viewer):
    """A game to step through. A notebook shows it; `save` writes it as a page."""

    def __init__(self, game: StudyGame, simulated: bool, start: int, withheld: str | None) -> None:
        view = game_view(game, simulated, start)
        super().__init__(view._kind, view._title, view._data, view._still)
        self._game, self._simulated, self._start, self._withheld = game, simulated, start, withheld

    def save(self, path: StrPath, *, private: bool = False) -> None:
        """Write one HTML file that needs nothing else, and names no person and no game.

        Everyone in the game must have consented to publication. With ``private``, any game is
        saved, with its names and its ID.
        """
        record = gate.for_picture(self._game.record, self._withheld, self._simulated, private)
        game_view(replace(self._game, record=record), self._simulated, self._start).save(path)


def game_view(game: StudyGame, simulated: bool, start: int) -> Viewer:
    """The view of ``game``, opened at turn ``start``, or at the deal for 0."""
    record, turns = game.record, len(game.record.moves)
    if start not in range(turns + 1):
        raise ArgumentError(f"game {record.id} has turns 0 to {turns}, not {start!r}")
    known = Knowledge(record.deal())
    deal = moment(record, known)
    before = [moment(record, known) for _ in record.turns(known)]
    events = known.state.history
    played = [replace(now, event=event) for now, event in zip(before, events, strict=True)]
    end = moment(record, known)
    if game.score is not None:
        end = replace(end, score=game.score)
    moments = [deal, *played, end]
    captions = [
        "The deal.",
        *(f"Turn {now.turn} of {turns}: {sentence(now)}" for now in played),
        ENDINGS[game.outcome.ending or known.state.ending],
    ]
    asides = ["", *_asides(game), ""]
    return flipbook(
        title(record, simulated),
        "Turn",
        list(map(_frame, moments, captions, asides)),
        still=f"{captions[int(start)]}\n{text(moments[int(start)])}",
        start=int(start),
        eyes=["every hand", *(f"as {name} did" for name in deal.names)],
        notes=caveats(record, game.seats_mixed),
        key=f"{card_table.KEY} {_RISK}",
    )


def _frame(now: Moment, caption: str, aside: str) -> Markup:
    # A risk or a reason can give away the other players' cards, so those players do not see it.
    others = " ".join(str(seat + 1) for seat in range(len(now.names)) if seat != now.seat)
    return (
        f"<p>{escape(caption)}</p>",
        f'<p data-hidden-from="{others}">{escape(aside)}</p>',
        *(panel.svg() for panel in card_table.panels(now, backs=True)),
    )


def _asides(game: StudyGame) -> list[str]:
    """For each turn, the risk of a play and the reason of an AI."""
    risks = plays_table([game]).set_index("turn").risk.to_dict()
    reasons = _reasons(game.record)
    asides = []
    for turn in range(1, len(game.record.moves) + 1):
        risk = f"Risk: {_percent(risks[turn])}. " if turn in risks else ""
        asides.append(risk + reasons.get(turn, ""))
    return asides


def _reasons(record: Record) -> dict[int, str]:
    """By turn, why one of the study's AIs made its move."""
    reasons = {}
    for seat, (name, actor) in enumerate(record.seats):
        if actor == AI and name in BUILT_IN and (len(record.seats) == 2 or name == "random"):
            for turn, judged in enumerate(judge(record, resolve(name), 1), 1):
                if record.movers[turn - 1] == seat and turn > record.inherited:
                    reasons[turn] = judged.reason or "Its rules do not allow this move."
    return reasons


def _percent(share: float) -> str:
    if 0 < share < 0.01:
        return "under 1%"
    return "over 99%" if 0.99 < share < 1 else f"{share:.0%}"

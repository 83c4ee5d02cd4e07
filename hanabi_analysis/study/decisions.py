"""The choices that players faced, to learn from and to test a model on."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from hanabi_analysis.errors import (
    ArgumentError,
    InsufficientDataError,
    check_choice,
    check_ids,
    counted,
)
from hanabi_analysis.game.knowledge import Knowledge
from hanabi_analysis.game.record import ACTORS, HUMAN
from hanabi_analysis.game.rules import Move
from hanabi_analysis.game.view import View, observation, view
from hanabi_analysis.metadata import LABEL
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.study.schema import TABLES, Column, Schema

PREDICTIONS = Schema(
    "a person's move, as `study.predictions(model)` foresaw it",
    (
        *(c for c in TABLES["moves"].columns if c.name in ("game", "turn", "ai", "action")),
        Column("person", "str", "The participant; in a game without one, the player's name"),
        Column("probability", "float64", "The chance that the model gave the move"),
        Column("log_loss", "float64", "Minus the natural logarithm of that chance"),
        Column("top", "float64", "1 if it was the model's likeliest move, else 0; ties share"),
        Column("legal_moves", "int64", "Moves open to the player"),
    ),
)


class Decision(NamedTuple):
    """What a player saw, and did."""

    game: StudyGame
    turn: int
    view: View
    move: Move

    @property
    def person(self) -> str:
        """Who moved: the game's participant if that says which seat, or else the seat's name."""
        seats = self.game.record.seats
        own = seats[self.view.seat]
        alone = own.actor == HUMAN and [seat.actor for seat in seats].count(HUMAN) == 1
        return self.game.participant if alone and self.game.participant else own.name


class Selection:
    """The decisions of seats with these ``actors``, in games of so many ``players``.

    ``dropped`` counts those that are left out: in games of another size or with mixed-up seats,
    where it is unsure who moved, and hints to oneself.
    """

    def __init__(
        self, games: Sequence[StudyGame], actors: Sequence[str | None], players: int
    ) -> None:
        self.turns: list[tuple[StudyGame, set[int]]] = []
        self.dropped = 0
        for game in games:
            record = game.record
            moves = enumerate(zip(record.movers, record.moves, strict=True), 1)
            allowed = {
                turn: move.target != seat
                for turn, (seat, move) in moves
                if turn > record.inherited and record.seats[seat].actor in actors
            }
            usable = len(record.seats) == players and not game.seats_mixed
            turns = {turn for turn in allowed if usable and allowed[turn]}
            self.dropped += len(allowed) - len(turns)
            if turns:
                self.turns.append((game, turns))

    def __len__(self) -> int:
        return sum(len(turns) for _, turns in self.turns)

    def __iter__(self) -> Iterator[Decision]:
        for game, turns in self.turns:
            known = Knowledge(game.record.deal())
            for turn, _, move in game.record.turns(known):
                if turn in turns:
                    yield Decision(game, turn, view(known), move)


def by_people(study: Contents, ids: Iterable[str] | None) -> Selection:
    """The decisions in two-player games of every player who is not known to be an AI."""
    selection = Selection(_chosen(study, ids), (HUMAN, None), 2)
    if not selection:
        raise InsufficientDataError("These games have no moves by people in two-player games.")
    return selection


@dataclass(frozen=True, repr=False, eq=False)
class Decisions:
    """Arrays with a row for each move, in the Hanabi Learning Environment's encoding.

    Attributes
    ----------
    observations, legal, actions
        `View.vector`; for each of `View.actions`, whether it was legal; and the one chosen.
    game, turn, participant
        As in ``study.moves``. A game without a participant has None.
    dropped
        Moves left out: those of games with mixed-up seats or another number of players, and those
        that the encoding has no number for (a hint to oneself, a play from the deck).
    """

    observations: npt.NDArray[np.uint8]
    legal: npt.NDArray[np.bool_]
    actions: npt.NDArray[np.int64]
    game: npt.NDArray[np.object_]
    turn: npt.NDArray[np.int64]
    participant: npt.NDArray[np.object_]
    dropped: int
    simulated: bool

    def __len__(self) -> int:
        return len(self.actions)

    def __repr__(self) -> str:
        sizes = f"{self.observations.shape[1]:,} bits and {self.legal.shape[1]} actions"
        mark = f" ({LABEL.lower()})" if self.simulated else ""
        return f"<{counted(len(self), 'decision')} of {sizes}; {self.dropped:,} left out{mark}>"


def arrays(
    study: Contents, actor: str | None, ids: Iterable[str] | None, players: int | None
) -> Decisions:
    """The result of `Study.decisions`, which describes the arguments."""
    check_choice("actor", actor, (*ACTORS, None))
    games = _chosen(study, ids)
    sizes = sorted({len(game.record.seats) for game in games}) or [2]
    if players is None and len(sizes) > 1:
        raise ArgumentError(f"the encoding depends on the players, so choose players= from {sizes}")
    players = sizes[0] if players is None else players
    check_choice("players", players, tuple(sizes))
    selection = Selection(games, (*ACTORS, None) if actor is None else (actor,), players)
    bits, legal, rows = bytearray(), bytearray(), []
    for game, turn, seen, move in selection:
        actions, allowed = seen.actions(), set(seen.legal_moves())
        if move in actions:
            bits += observation(seen)
            legal += bytes([action in allowed for action in actions])
            rows.append((actions.index(move), game.id, turn, game.participant))
    if not rows:
        advice = (
            "" if actor is None else f" by the actor {actor!r}; actor=None takes every player's"
        )
        raise InsufficientDataError(f"These games have no moves{advice}.")
    taken, names, turns, people = np.array(rows, dtype=object).T
    return Decisions(
        observations=np.frombuffer(bits, np.uint8).reshape(len(rows), -1),
        legal=np.frombuffer(legal, np.bool_).reshape(len(rows), -1),
        actions=taken.astype(np.int64),
        game=names,
        turn=turns.astype(np.int64),
        participant=people,
        dropped=selection.dropped + len(selection) - len(rows),
        simulated=study.simulated,
    )


def predictions_table(study: Contents, model: Any, ids: Iterable[str] | None) -> pd.DataFrame:
    """One row for each move `by_people`, with the chance that ``model`` gave it."""
    if not callable(getattr(model, "probabilities", None)):
        raise ArgumentError(f"{model!r} is no model of people: it has no probabilities(view)")
    rows = []
    for decision in by_people(study, ids):
        game, turn, seen, move = decision
        chances = model.probabilities(seen)
        chance, best = chances.get(move, 0), max(chances.values())
        rows.append(
            {
                "game": game.id,
                "turn": turn,
                "ai": game.ai,
                "action": move.action,
                "person": decision.person,
                "probability": chance,
                "log_loss": -math.log(chance) if chance else math.inf,
                "top": (chance == best) / list(chances.values()).count(best),
                "legal_moves": len(seen.legal_moves()),
            }
        )
    return PREDICTIONS.from_rows(rows)


def _chosen(study: Contents, ids: Iterable[str] | None) -> Sequence[StudyGame]:
    """The games with these IDs, in the study's order; by default, all."""
    games = study.replayable()
    wanted = check_ids("games", "game", ids, [game.id for game in games])
    return [game for game in games if game.id in wanted]

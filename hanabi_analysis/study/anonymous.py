"""A study under new names, and without times."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import pairwise
from random import SystemRandom
from typing import TypeVar

from hanabi_analysis.game.record import AI, Seat
from hanabi_analysis.study.contents import Contents, StudyGame
from hanabi_analysis.study.redaction import names_in, players_in

T = TypeVar("T")
PREFIX = "anon-"


def anonymized(study: Contents) -> Contents:
    """The study without times, and with new names that also give the order of every list.

    The names are drawn by the operating system, from no seed, and the key is kept nowhere. One ID
    has one new name, since the server's logs call a person by their first game.
    """
    # The order of the games tells nothing but the order of each person's own.
    steps = [step for own in study.played().values() for step in pairwise(own)]
    sorter = TopologicalSorter[str]({game.id: () for game in _shuffled(study.games)})
    for game, later in _shuffled(steps):
        sorter.add(later.id, game.id)
    order, people = list(sorter.static_order()), players_in(study)
    others = names_in(study) - people - {*order}
    new = _numbered(f"{PREFIX}g", [*order, *_shuffled(others)])
    new |= _numbered(f"{PREFIX}p", _shuffled(people))
    after = {g.survey_of(p): (p, g.id) for g in study.games for p in g.people if p != g.participant}
    survey = new | {
        name: f"{new[person]} after {new[game]}" for name, (person, game) in after.items()
    }
    # Without times, the logs need an unbranched chain of games to give their order.
    earlier = {b.id: a.id for a, b in steps if a.participant and a.participant == b.participant}

    def renamed(game: StudyGame) -> StudyGame:
        record, follows = game.record, earlier.get(game.id, game.follows)
        seats = (
            s if s.actor == AI else Seat(new.get(s.name, s.name), s.actor) for s in record.seats
        )
        original = record.original and new[record.original]
        return replace(
            game,
            record=replace(record, id=new[game.id], seats=tuple(seats), original=original),
            participant=game.participant and new[game.participant],
            follows=follows and new[follows],
            time=None,
        )

    games, reasons = {g.id: g for g in study.games}, [row.reason for row in study.exclusions]
    exclusions = [
        row._replace(
            participant=row.participant and new[row.participant], game=row.game and new[row.game]
        )
        for row in study.exclusions
    ]
    return replace(
        study,
        games=[renamed(games[name]) for name in order],
        surveys=_by_name((survey[name], _by_name(a.items())) for name, a in study.surveys.items()),
        unordered=tuple(sorted(new[person] for person in study.unordered)),
        owners=_by_name((survey[name], new[owner]) for name, owner in study.owners.items()),
        exclusions=tuple(sorted(exclusions, key=lambda row: (reasons.index(row.reason), str(row)))),
        block_numbers=_by_name(
            (new[person], _by_name((new[game], number) for game, number in own.items()))
            for person, own in study.block_numbers.items()
        ),
    )


def _shuffled(items: Collection[T]) -> list[T]:
    return SystemRandom().sample(list(items), len(items))


def _numbered(prefix: str, names: list[str]) -> dict[str, str]:
    return {name: f"{prefix}{n:0{len(str(len(names)))}}" for n, name in enumerate(names, 1)}


def _by_name(items: Iterable[tuple[str, T]]) -> dict[str, T]:
    return dict(sorted(items, key=lambda item: item[0]))

"""Whose data may be published."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hanabi_analysis.game.record import AI
from hanabi_analysis.study.contents import Answers, Game


class Withheld(NamedTuple):
    """The people without consent, and all the games and surveys that may not be published."""

    people: set[str]
    games: set[str]
    surveys: set[str]

    def __str__(self) -> str:
        counts = zip(map(len, self), ("participant", "game", "survey"), strict=True)
        return ", ".join(f"{n:,} {what}{'s' * (n > 1)}" for n, what in counts if n)


def withheld(
    games: Sequence[Game], surveys: Mapping[str, Answers], owners: Mapping[str, str]
) -> Withheld:
    """A person consents by ``publish yes`` in one survey, and ``publish no`` in none.

    A game or survey of no known person needs its own ``publish yes``, unless only AIs played.
    """
    owner = {**owners, **{game.id: game.participant or game.id for game in games}}
    said = {
        word: {
            owner.get(name, name)
            for name, answers in surveys.items()
            if answers.get("publish") == word
        }
        for word in ("yes", "no")
    }
    consenting = said["yes"] - said["no"]
    human = [
        game
        for game in games
        if any(seat.actor != AI for seat in game.record.seats) or game.record.inherited
    ]
    return Withheld(
        {game.participant for game in games if game.participant} - consenting,
        {game.id for game in human if owner[game.id] not in consenting},
        {name for name in surveys if owner.get(name, name) not in consenting},
    )

"""Whose data may be published. This is decided here and nowhere else, and it fails closed.

Readers only gather evidence: the answers, the links between IDs, and a `PossibleRefusal` for
whatever they could not read. `settle` makes `Refusals` of that, which every export keeps.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from hanabi_analysis.errors import FileError, counted
from hanabi_analysis.game.record import AI
from hanabi_analysis.study.codebook import Codebook
from hanabi_analysis.study.contents import Contents, Refusals

REFUSES = "no"
UNPLACED_SURVEY = "unplaced-refusal"  # stands for them in formats that hold only surveys


class PossibleRefusal(NamedTuple):
    """A refusal, or a place where one may be."""

    about: str | None  # the ID of a person, game or survey, if there is one
    reason: str  # with its file


class Evidence(NamedTuple):
    """What readers gather for `settle`."""

    doubts: Sequence[PossibleRefusal]
    links: Mapping[str, str]  # the person behind each ID that is no participant's game
    # These may be any other person, since the files that would tell are missing or damaged.
    cut_off: Collection[str]


def possible_refusal(about: str | None, file: str, line: int | None, cause: str) -> PossibleRefusal:
    """A refusal, or a place where one may be."""
    return PossibleRefusal(about, str(FileError(file, line, cause)))


class Withheld(NamedTuple):
    """The people without consent, and all the games and surveys that may not be published."""

    people: set[str]
    games: set[str]
    surveys: set[str]

    def __str__(self) -> str:
        counts = zip(map(len, self), ("participant", "game", "survey"), strict=True)
        return ", ".join(counted(n, what) for n, what in counts if n)


def may_ask(name: str, consent: str) -> bool:
    """Whether ``name`` could be that of the consent question, mistyped or damaged."""
    return consent in name or SequenceMatcher(None, name, consent).ratio() >= 0.7


def settle(study: Contents, evidence: Evidence, someone_left: bool) -> Refusals:
    """Trace each refusal and doubt to a person.

    Those who are cut off may be anyone, and so may whoever answered a survey that has no game. They
    count as refusing if anyone does, or if ``someone_left`` the study, by withdrawal or exclusion.
    """
    doubts, links, cut_off = evidence
    codebook, person = study.codebook, {**links, **_people(study)}
    said = {name: answers.get(codebook.consent) for name, answers in study.surveys.items()}
    refusing = [name for name, answer in said.items() if answer not in (None, codebook.agrees)]
    refused, unplaced = set(study.refusals.ids), list(study.refusals.unplaced)
    in_surveys = [PossibleRefusal(name, f"the survey {name} refuses") for name in refusing]
    for about, reason in [*doubts, *in_surveys]:
        if about in person and person[about] not in cut_off:
            refused.add(person[about])
        else:
            unplaced.append(reason)
    if refused or unplaced or someone_left:
        refused |= {*cut_off, *(study.surveys.keys() - person.keys())}
    refused |= {name for name, owner in person.items() if owner in refused}
    known = {*_people(study), *study.surveys}
    return Refusals(frozenset(refused & known), tuple(dict.fromkeys(unplaced)))


def _people(study: Contents) -> dict[str, str]:
    """The person behind each ID. A game of no known person stands for whoever played it."""
    named = {*study.owners.values(), *(person for game in study.games for person in game.people)}
    played = {game.id: game.participant or game.id for game in study.games}
    return {name: name for name in named} | {**study.owners, **played}


def withheld(study: Contents) -> Withheld:
    """All that lacks consent: one survey must give it, and there must be no refusal or doubt.

    A game needs the consent of everyone in it, and of the game that it was taken over from. A game
    or survey of no known person needs its own, unless only AIs played.
    """
    person, codebook = _people(study), study.codebook
    consenting = {
        person.get(name, name)
        for name, answers in study.surveys.items()
        if answers.get(codebook.consent) == codebook.agrees
    } - study.refusals.ids
    games = set()
    for game in study.games:
        only_ais = all(seat.actor == AI for seat in game.record.seats) and not game.record.inherited
        if not only_ais and not consenting.issuperset(game.people or [game.id]):
            games.add(game.id)
    originals = {game.id: game.record.original for game in study.games if game.record.original}
    while tainted := {
        name
        for name, original in originals.items()
        if name not in games and (original in games or original not in person)
    }:
        games |= tainted
    after_them = {g.survey_of(name) for g in study.games if g.id in games for name in g.people}
    return Withheld(
        {name for game in study.games for name in game.people} - consenting,
        games,
        {
            name
            for name in study.surveys
            if name in games or name in after_them or person.get(name, name) not in consenting
        },
    )


def spelled_out(study: Contents) -> Contents:
    """The study for a format that holds no refusals but those in surveys, so that it loses none.

    Each survey of a person who refused anywhere says so, and one more stands for those unplaced.
    Such a format has no codebook either, so consent is put in the words that its readers know.
    """
    codebook, usual = study.codebook, Codebook()
    question, surveys = usual.consent, dict(study.surveys)
    if study.described:
        held, asking = withheld(study).surveys, (question, codebook.consent)
        for name, answers in surveys.items():
            surveys[name] = {q: answer for q, answer in answers.items() if q not in asking}
            surveys[name] |= {} if name in held else {question: usual.agrees}
        codebook = Codebook({n: q for n, q in codebook.questions.items() if n not in asking})
    for name in surveys.keys() & study.refusals.ids:
        surveys[name] = surveys[name] | {question: REFUSES}
    if study.refusals.unplaced or study.refusals.unread:
        surveys[UNPLACED_SURVEY] = {question: REFUSES}
    return replace(study, surveys=surveys, codebook=codebook)

"""Whose data may be published. This is decided here and nowhere else, and it fails closed.

Readers only gather evidence: the answers, the links between IDs, and a `Doubt` wherever a refusal
may be that they could not read. `settle` makes `Refusals` of that, which every export keeps.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from hanabi_analysis.errors import ConsentError, counted, warn
from hanabi_analysis.game.record import AI
from hanabi_analysis.study.codebook import CHOICE, NUMBER, Codebook
from hanabi_analysis.study.contents import Contents, Exclusion, Refusals
from hanabi_analysis.text import plain

REFUSES = "no"
UNPLACED_SURVEY = "unplaced-refusal"  # stands for them in formats that hold only surveys
# With more digits it could be a postcode, a phone number, a date or a place on a map.
SHORT_NUMBER = re.compile(r"-?\d{1,4}(\.\d{1,3})?")


class Doubt(NamedTuple):
    """A refusal, or a place where one may be."""

    about: str | None  # the ID of a person, game or survey, if there is one
    reason: str  # with its file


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


def settle(
    study: Contents, doubts: Iterable[Doubt], links: Mapping[str, str], cut_off: Collection[str]
) -> Refusals:
    """Trace each refusal and doubt to a person.

    ``links`` gives the person behind IDs that are no participant's game. Those in ``cut_off`` may
    be any other person, since the files that would tell are missing or damaged. So may whoever
    answered a survey that has no game.
    """
    codebook, person = study.codebook, {**links, **_people(study)}
    said = {name: answers.get(codebook.consent) for name, answers in study.surveys.items()}
    refusing = [name for name, answer in said.items() if answer not in (None, codebook.agrees)]
    refused, unplaced = set(study.refusals.ids), list(study.refusals.unplaced)
    for about, reason in [*doubts, *(Doubt(n, f"the survey {n} refuses") for n in refusing)]:
        if about in person and person[about] not in cut_off:
            refused.add(person[about])
        else:
            unplaced.append(reason)
    if refused or unplaced:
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


def safe_questions(study: Contents) -> set[str]:
    """The questions that an export for the public, or a report's page, may show.

    They are those that ``study.toml`` names, choices, and short numbers. A question that just one
    log has may be a line of somebody's comment, so that its very name is free text.
    """
    safe, closed = {study.codebook.consent}, closed_questions(study)
    for name, question in study.asked.questions.items():
        answers = sum(name in found for found in study.surveys.values())
        is_asked = name in study.codebook.questions or answers > 1
        is_modeled = question.name in (*study.covariates, *study.primary)
        if question.named or is_modeled or (name in closed and is_asked):
            safe.add(name)
    return safe


def closed_questions(study: Contents) -> set[str]:
    """Consent, the choices, and the questions whose numbers are all too short to be an ID."""
    closed = {study.codebook.consent}
    for name, question in study.asked.questions.items():
        given = filter(question.accepts, (found.get(name) for found in study.surveys.values()))
        is_short = all(SHORT_NUMBER.fullmatch(str(answer)) for answer in given)
        if question.kind == CHOICE or (question.kind == NUMBER and is_short):
            closed.add(name)
    return closed


def unsafe_columns(study: Contents) -> set[str]:
    """The columns of all questions but the `safe_questions`."""
    questions = study.asked.questions
    return {questions[name].name for name in questions.keys() - safe_questions(study)}


def warn_of_withheld(study: Contents) -> None:
    """Warn if the study includes data without consent to publication."""
    if (held := withheld(study)).games or held.surveys:
        advice = "`export --public` leaves them out."
        warn(f"This includes {held} without consent to publication. {advice}")


def to_withhold(study: Contents) -> Withheld:
    """What is `withheld` from the public, or an error if that cannot be known."""
    if study.refusals.unplaced:
        raise ConsentError(
            "nothing was published, because someone may have refused and it is not known who:\n"
            + "".join(f"  - {reason}\n" for reason in study.refusals.unplaced[:10])
            + "Restore the files or names that tell whose these are. If you know that one concerns "
            "nobody else in the study, take its file or row out of the study."
        )
    return withheld(study)


def consented(study: Contents, published: Collection[str]) -> tuple[Exclusion, ...]:
    """The exclusions of people who consent, less the games that they shared with anyone else."""
    rows = study.exclusions
    agreed = {*published, *(row.participant for row in rows if row.consents)}
    shared = {row.game for row in rows if row.game and row.participant not in agreed}
    return tuple(row for row in rows if row.participant in agreed and row.game not in shared)


def players_in(study: Contents) -> set[str]:
    """The names of all who played and are not known to be AIs. The server calls everyone "You"."""
    seated = {seat.name for game in study.games for seat in game.record.seats if seat.actor != AI}
    people = {*study.blocks, *study.owners.values(), *(row.participant for row in study.exclusions)}
    return (seated - {"You"}) | {*filter(None, people), *(p for g in study.games for p in g.people)}


def names_in(study: Contents) -> set[str]:
    """The ID of every player, game and survey that the study mentions."""
    games = [name for game in study.games for name in (game.id, game.follows, game.record.original)]
    set_aside = [row.game for row in study.exclusions]
    return {*players_in(study), *study.surveys, *filter(None, games + set_aside)}


def naming(names: Iterable[str]) -> Callable[[str], bool]:
    """A test of whether a text has the words of one of ``names``, whatever stands between them."""

    def words(text: str) -> tuple[str, ...]:
        return tuple(re.findall(r"[^\W_]+", plain(text)))

    # One letter or a short number is far more likely a word, a rating or a count than an ID.
    sought = {words(name) for name in names if not re.fullmatch(r"\W*|.|\d{1,7}", name)} - {()}
    lengths = set(map(len, sought))

    def names_one(text: str) -> bool:
        said = words(text)
        return any(said[at : at + n] in sought for n in lengths for at in range(len(said)))

    return names_one


def may_refuse(text: str, codebook: Codebook, players: Iterable[str]) -> bool:
    """Whether the text of a file that is not read speaks of consent, or of one of the players."""
    asked = codebook.questions.get(codebook.consent)
    words = {codebook.consent, asked.title if asked else codebook.consent, "consent", "withdr"}
    words |= {codebook.agrees} if len(codebook.agrees) > len("yes") else set()
    return any(word.lower() in text.lower() for word in words) or naming(players)(text)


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
    if study.refusals.unplaced:
        surveys[UNPLACED_SURVEY] = {question: REFUSES}
    return replace(study, surveys=surveys, codebook=codebook)

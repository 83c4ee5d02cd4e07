"""What of a study goes out: only what is known to be safe, and if asked, under new names."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import pairwise
from random import SystemRandom
from typing import TypeVar

from hanabi_analysis.errors import counted, warn
from hanabi_analysis.game.record import AI, Seat
from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import DECLINED, TEXT, Question
from hanabi_analysis.study.contents import Contents, Exclusion, Refusals, StudyGame
from hanabi_analysis.text import quote

T = TypeVar("T")


def published(study: Contents, anonymous: bool) -> Contents:
    """The study for the public. One warning says all that is held back."""
    held = consent.to_withhold(study)
    games = [game for game in study.games if game.id not in held.games]
    rest = study.subset(games, study.surveys.keys() - held.surveys, keep_errors=False)
    rest = replace(rest, exclusions=consent.consented(study, rest.blocks), refusals=Refusals())
    gone = held.games | {row.game for row in {*study.exclusions} - {*rest.exclusions} if row.game}
    games = [replace(game, follows=None) if game.follows in gone else game for game in games]
    rest = replace(rest, games=games)
    hidden = consent.names_in(study) - (set() if anonymous else consent.names_in(rest))
    safe = screened(rest, hidden, anonymous)
    notes = (
        [f"Left out {held} without consent to publication."] if held.games | held.surveys else []
    )
    notes += _held_back(rest, safe, anonymous)
    if unread := sorted(safe.asked.questions.keys() - consent.closed_questions(safe)):
        notes.append(
            f"Published free text or long numbers in {', '.join(map(quote, unread))}, as "
            "study.toml asks. Read those answers before you share this."
        )
    if study.problems:
        notes.append("Left out the list of problems, which quotes answers and names files.")
    if notes:
        warn(" ".join(notes))
    return _renamed(safe) if anonymous else safe


def screened(study: Contents, hidden: Collection[str] = (), anonymous: bool = False) -> Contents:
    """The study with safe answers only, no problems, and no words that name the ``hidden``."""
    names_one = consent.naming(hidden)
    names_anyone = consent.naming([*hidden, *study.without_games])
    asked = {name: _pruned(study, name, q) for name, q in study.asked.questions.items()}
    kept = {study.codebook.consent} | {
        name
        for name in consent.safe_questions(study) & asked.keys()
        if not any(map(names_one, [name, *asked[name].labels]))
        and not (anonymous and (asked[name].kind == TEXT or _repeats_ids(study, name)))
    }

    def goes_out(name: str, answer: str) -> bool:
        if name == study.codebook.consent:
            return answer == study.codebook.agrees
        if asked[name].kind == TEXT:
            return not names_anyone(answer)
        return asked[name].accepts(answer) or answer == DECLINED

    questions = {
        name: replace(q, labels=asked[name].labels, title=name if names_one(q.title) else q.title)
        for name, q in study.codebook.questions.items()
        if name in kept
    }
    scales = {name: s for name, s in study.codebook.scales.items() if kept.issuperset(s.items)}
    lost = {asked[name].name for name in asked.keys() - kept}
    lost |= study.codebook.scales.keys() - scales.keys()
    return replace(
        study,
        surveys={
            survey: {q: answer for q, answer in given.items() if q in kept and goes_out(q, answer)}
            for survey, given in study.surveys.items()
        },
        codebook=replace(study.codebook, questions=questions, scales=scales),
        problems=(),
        without_games=(),
        title=None if anonymous or names_anyone(study.title or "") else study.title,
        factors=tuple(name for name in study.factors if name not in lost),
        covariates=tuple(name for name in study.covariates if name not in lost),
        primary=tuple(name for name in study.primary if name not in lost),
        exclusions=tuple(
            row._replace(reason="(the reason names someone)") if names_one(row.reason) else row
            for row in study.exclusions
        ),
    )


def _pruned(study: Contents, name: str, question: Question) -> Question:
    """A factor's levels may be whatever anyone typed, so only those in ``study`` are kept."""
    if question.name not in study.factors or question.ordered:
        return question
    given = {answers.get(name) for answers in study.surveys.values()}
    return replace(question, labels={a: w for a, w in question.labels.items() if a in given})


def _repeats_ids(study: Contents, name: str) -> bool:
    """Whether a question's answers are the people's own IDs, and so the key to their new names."""
    given = {person: study.answers_in(*own).get(name) for person, own in study.blocks.items()}
    same = sum(answer == person.lstrip("0") for person, answer in given.items())
    return same > max(1, sum(map(bool, given.values())) / 2)


def _held_back(study: Contents, safe: Contents, anonymous: bool) -> list[str]:
    """Sentences on the answers that ``safe`` lacks, and how to include them."""
    cut = [q for name, given in study.surveys.items() for q in given if q not in safe.surveys[name]]
    whole = sorted(set(cut) - safe.asked.questions.keys())
    notes = []
    if whole:
        notes.append(
            f"Held back {counted(len(whole), 'question')} that could identify someone: "
            f"{', '.join(map(quote, whole))}. To publish one, read its answers, and then name it "
            "in study.toml as [questions.NAME]. That does not release a question that names "
            + ("a player, or free text." if anonymous else "someone without consent.")
        )
    if single := sum(name not in whole for name in cut):
        notes.append(
            f"Left out {counted(single, 'answer')} that named someone without consent, or that "
            "the question does not offer; to publish the latter, add it to the question's answers."
        )
    return notes


def _renamed(study: Contents) -> Contents:
    """The study without times, and with new names that also give the order of every list.

    The names are drawn by the operating system, from no seed, and the key is kept nowhere. One ID
    has one new name, since the server's logs call a person by their first game.
    """
    # The order of the games tells nothing but the order of each person's own.
    steps = [step for own in study.played().values() for step in pairwise(own)]
    sorter = TopologicalSorter[str]({game.id: () for game in _shuffled(study.games)})
    for game, later in _shuffled(steps):
        sorter.add(later.id, game.id)
    order, people = list(sorter.static_order()), consent.players_in(study)
    others = consent.names_in(study) - people - {*order}
    new = _numbered("anon-g", [*order, *_shuffled(others)]) | _numbered("anon-p", _shuffled(people))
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
        Exclusion(person and new[person], game and new[game], reason, consents)
        for person, game, reason, consents in study.exclusions
    ]
    return replace(
        study,
        games=[renamed(games[name]) for name in order],
        surveys=_by_name((survey[name], _by_name(a.items())) for name, a in study.surveys.items()),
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

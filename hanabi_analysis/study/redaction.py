"""Which of a study's words could identify someone, and the study without them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from hanabi_analysis.game.record import AI
from hanabi_analysis.study.codebook import CHOICE, DECLINED, NUMBER, TEXT, Question
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.text import normalized

# With more digits it could be a postcode, a phone number, a date or a place on a map.
SHORT_NUMBER = re.compile(r"-?\d{1,4}(\.\d{1,3})?")
FEWEST_PEOPLE = 3  # in a summary; a mean and a spread of two people give both their answers
# It stands for a reason that was given for certain people, which may say who they are.
UNSTATED_REASON = "excluded by the researchers"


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
        return tuple(re.findall(r"[^\W_]+", normalized(text)))

    # One letter or a short number is far more likely a word, a rating or a count than an ID.
    sought = {words(name) for name in names if not re.fullmatch(r"\W*|.|\d{1,7}", name)} - {()}
    lengths = set(map(len, sought))

    def names_one(text: str) -> bool:
        said = words(text)
        return any(said[at : at + n] in sought for n in lengths for at in range(len(said)))

    return names_one


def naming_anyone(study: Contents) -> Callable[[str], bool]:
    """A test of whether a text names a player or a respondent."""
    return naming([*players_in(study), *study.without_games])


def safe_questions(study: Contents) -> set[str]:
    """The questions that an export for the public may hold.

    They are the declared ones. An older export may have numbers and text that nobody declared.
    """
    modeled = (*study.covariates, *study.primary)
    questions = study.asked.questions.items()
    declared = (n for n, q in questions if q.named or q.kind == CHOICE or q.name in modeled)
    return {study.codebook.consent, *declared}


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
    """The columns that no result shows: all but the safe and the closed ones that name nobody."""
    questions = study.asked.questions
    if not questions:
        return set()
    safe, names_one = safe_questions(study) | closed_questions(study), naming_anyone(study)
    return {
        question.name
        for name, question in questions.items()
        if name not in safe
        or any(map(names_one, [name, question.title, *question.labels]))
        or _own_words(study, name, question)
    }


def _own_words(study: Contents, name: str, question: Question) -> set[str]:
    """The levels of a factor that ``study.toml`` does not list, and that no two people share."""
    if not question.is_typed:
        return set()
    givers = Counter[str | None]()
    for person, blocks in study.blocks.items():
        surveys = [study.answers_of(person), *map(study.answers_in, blocks)]
        givers.update({answers.get(name) for answers in surveys})
    return {level for level in question.labels if givers[level] < 2}


def shown_title(study: Contents) -> str | None:
    """The study's title, unless it names someone."""
    return None if study.title and naming_anyone(study)(study.title) else study.title


def with_neutral_wording(study: Contents, names_one: Callable[[str], bool]) -> Contents:
    """The study without each title and reason for exclusion that ``names_one`` finds."""
    questions = {
        name: replace(question, title=name) if names_one(question.title) else question
        for name, question in study.codebook.questions.items()
    }
    scales = {
        name: replace(scale, title=name) if names_one(scale.title) else scale
        for name, scale in study.codebook.scales.items()
    }
    return replace(
        study,
        title=None if names_one(study.title or "") else study.title,
        codebook=replace(study.codebook, questions=questions, scales=scales),
        exclusions=tuple(
            row._replace(reason=UNSTATED_REASON) if names_one(row.reason) else row
            for row in study.exclusions
        ),
    )


def with_general_reasons(study: Contents, kept: Collection[str] = ()) -> Contents:
    """The study with no reasons for exclusion but rules for everyone, and the ``kept`` ones."""
    rows = [
        row if row.is_general or row.reason in kept else row._replace(reason=UNSTATED_REASON)
        for row in study.exclusions
    ]
    return replace(study, exclusions=tuple(rows))


def without_own_words(study: Contents) -> Contents:
    """The study with a number in place of each level that names someone, or that one typed."""
    questions, surveys = dict(study.codebook.questions), dict(study.surveys)
    names_one = naming_anyone(study)
    for name, question in study.codebook.questions.items():
        unsafe = _own_words(study, name, question) | set(filter(names_one, question.labels))
        if not unsafe:
            continue
        masks = {
            level: f"(level {number})"
            for number, level in enumerate(question.labels, 1)
            if level in unsafe
        }
        labels = {masks.get(a, a): masks.get(a, words) for a, words in question.labels.items()}
        questions[name] = replace(question, labels=labels, is_typed=False)
        for survey, answers in surveys.items():
            if answers.get(name) in masks:
                surveys[survey] = answers | {name: masks[answers[name]]}
    return replace(study, surveys=surveys, codebook=replace(study.codebook, questions=questions))


def without_questions(study: Contents, names: Collection[str]) -> Contents:
    """The study less these questions, their answers, and the scales and settings that use them."""
    codebook = study.codebook
    questions = {name: q for name, q in codebook.questions.items() if name not in names}
    scales = {name: s for name, s in codebook.scales.items() if set(s.items).isdisjoint(names)}
    lost = {study.asked.questions[name].name for name in names}
    lost |= codebook.scales.keys() - scales.keys()
    return replace(
        study,
        surveys={
            survey: {name: answer for name, answer in answers.items() if name not in names}
            for survey, answers in study.surveys.items()
        },
        codebook=replace(codebook, questions=questions, scales=scales),
        factors=tuple(name for name in study.factors if name not in lost),
        covariates=tuple(name for name in study.covariates if name not in lost),
        moderators=tuple(name for name in study.moderators if name not in lost),
        primary=tuple(name for name in study.primary if name not in lost),
    )


def screened(study: Contents, hidden: Collection[str], anonymous: bool) -> Contents:
    """The study with safe answers only, no problems, and no words that name the ``hidden``."""
    names_one = naming(hidden)
    names_anyone = naming([*hidden, *study.without_games])
    asked = {name: _pruned(study, name, q) for name, q in study.asked.questions.items()}
    kept = {study.codebook.consent} | {
        name
        for name in safe_questions(study) & asked.keys()
        if not any(map(names_one, [name, *asked[name].labels]))
        and not (anonymous and (asked[name].kind == TEXT or _repeats_ids(study, name)))
    }

    def goes_out(name: str, answer: str) -> bool:
        if name == study.codebook.consent:
            return answer == study.codebook.agrees
        if asked[name].kind == TEXT:
            return not names_anyone(answer)
        return asked[name].accepts(answer) or answer == DECLINED

    safe = with_neutral_wording(without_questions(study, asked.keys() - kept), names_anyone)
    questions = {
        name: replace(question, labels=asked[name].labels)
        for name, question in safe.codebook.questions.items()
    }
    return replace(
        safe,
        surveys={
            survey: {name: answer for name, answer in answers.items() if goes_out(name, answer)}
            for survey, answers in safe.surveys.items()
        },
        codebook=replace(safe.codebook, questions=questions),
        problems=(),
        without_games=(),
        title=None if anonymous else safe.title,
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

"""A study that keeps nothing of those who withdrew but their number."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from hanabi_analysis.errors import counted
from hanabi_analysis.output import LeftOut
from hanabi_analysis.study import exclusions, redaction
from hanabi_analysis.study.codebook import TEXT
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.text import WARNING, Problem, quote

WITHDREW = "withdrew"
_PARTNER = "played only with someone who withdrew"


def forget(study: Contents, people: Collection[str], file: str) -> Contents:
    """The study without these people, any game that they played in, and any mention of them.

    Some may have no games. ``file`` is the one that lists them.
    """
    games = _games_of(study, people)
    rest = exclusions.without(study, _PARTNER, people, games, is_general=True)
    surveys = [name for name in rest.surveys if rest.owners.get(name, name) not in people]
    rest = rest.subset(rest.games, surveys, keep_errors=True)
    rows = [row for row in rest.exclusions if row.participant in people or row.game in games]
    rest = exclusions.without_rows(rest, rows, [LeftOut(WITHDREW, len(people), len(games))], games)
    ids = {*people, *games, *(study.surveys.keys() - rest.surveys.keys())}
    ids -= redaction.names_in(rest)
    names_one = redaction.naming(ids)

    def is_about_one(problem: Problem) -> bool:
        """In a path, even a short number is taken for an ID."""
        in_path = not ids.isdisjoint(re.split(r"[\W_]", problem.file))
        return in_path or names_one(problem.file) or names_one(problem.message)

    rest = replace(
        rest,
        refusals=rest.refusals._replace(ids=rest.refusals.ids - ids),
        without_games=tuple(name for name in rest.without_games if name not in people),
        problems=[problem for problem in rest.problems if not is_about_one(problem)],
    )
    return _without_mentions(rest, names_one, file)


def needed_questions(study: Contents, people: Collection[str], file: str) -> Iterator[Unsettled]:
    """An error for each question that `forget` drops for its name, and that results depend on."""
    items = [item for scale in study.codebook.scales.values() for item in scale.items]
    needed = [*items, *study.factors, *study.covariates, *study.moderators, *study.primary]
    for name in filter(redaction.naming(people), dict.fromkeys(needed)):
        cause = (
            f"The question {quote(name)} is called like someone who withdrew, so it would be left "
            "out. If it is not about them, declare it under another name, with its header as "
            "`column`. If it is, take it out of this file."
        )
        yield Unsettled(file, None, cause)


def _games_of(study: Contents, people: Collection[str]) -> set[str]:
    """Their games, those already set aside included, and any that was taken over from one."""
    games = {game.id for game in study.games if not set(game.people).isdisjoint(people)}
    games |= {row.game for row in study.exclusions if row.game and row.participant in people}
    while more := {game.id for game in study.games if game.record.original in games} - games:
        games |= more
    return games


def _without_mentions(study: Contents, names_one: Callable[[str], bool], file: str) -> Contents:
    """The study less each question, title and typed answer that names someone who withdrew."""
    questions, answers_before = study.asked.questions, sum(map(len, study.surveys.values()))
    about_them = [name for name, q in questions.items() if any(map(names_one, [name, *q.labels]))]
    study = redaction.with_neutral_wording(study, names_one)
    study = redaction.without_questions(study, about_them)

    def mentions(name: str, answer: str) -> bool:
        is_typed = questions[name].kind == TEXT or not questions[name].accepts(answer)
        return is_typed and name != study.codebook.consent and names_one(answer)

    surveys = {
        survey: {name: answer for name, answer in answers.items() if not mentions(name, answer)}
        for survey, answers in study.surveys.items()
    }
    problems = list(study.problems)
    if lost := answers_before - sum(map(len, surveys.values())):
        message = f"left out {counted(lost, 'answer')} for naming someone who withdrew"
        problems.append(Problem(file, None, WARNING, message))
    return replace(study, surveys=surveys, problems=problems)

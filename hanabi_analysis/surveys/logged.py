"""The answers that come with the games, in a server's logs or an export, as a long table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from hanabi_analysis.formats.reader import Findings
from hanabi_analysis.study import consent
from hanabi_analysis.study.codebook import TEXT, Answers, Codebook, Question
from hanabi_analysis.study.contents import Contents
from hanabi_analysis.surveys.answers import Answer, Subject
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.text import answer_key, normalized


def for_logs(codebook: Codebook, config: StudyConfig) -> Codebook:
    """The codebook to read the server's surveys with. A question may be restated by either name."""
    restated = {normalized(name) for name, q in config.questions.items() if q.answers or q.limits}
    questions = {}
    for name, question in codebook.questions.items():
        if restated.isdisjoint((name, question.log_name)):
            questions[name] = question
        elif question.log_name and name in restated:
            questions[name] = Question(name, name, {}, question.log_name, coded=False, kind=TEXT)
    if config.consent.question and not config.surveys:
        return Codebook(
            questions, normalized(config.consent.question), normalized(config.consent.yes)
        )
    return replace(codebook, questions=questions)


def logged_answers(findings: Findings, names: Iterable[str], config: StudyConfig) -> list[Answer]:
    """Under the name that ``study.toml`` or a survey file (``names``) has for each question."""
    study = findings.study
    renamed = {normalized(name): name for name in (*names, *config.named)}
    for name, entry in config.questions.items():
        renamed |= {normalized(header): name for header in entry.columns}
    people = {game.id: game.participant for game in study.games} | dict(study.owners)
    answers = []
    for survey, given in study.surveys.items():
        for logged, text in given.items():
            file, line = findings.places.get((survey, logged), ("answers.csv", None))
            name = renamed.get(normalized(logged), logged)
            answers.append(Answer(people.get(survey), Subject(), name, text, file, line, survey))
    return answers


def refusals(answers: Iterable[Answer], codebook: Codebook) -> Iterator[consent.PossibleRefusal]:
    """The server's own question on publication counts, whichever other one asks too."""
    usual = Codebook()
    agreeing = {usual.consent: usual.agrees, codebook.consent: codebook.agrees}
    for answer in answers:
        if answer_key(answer.text) != answer_key(agreeing.get(answer.question, answer.text)):
            yield consent.possible_refusal(answer.survey, answer.file, answer.line, "refuses")


def as_surveys(answers: Iterable[Answer], surveys: Iterable[str]) -> dict[str, Answers]:
    """Each of these surveys, with its answers."""
    filed: dict[str, Answers] = {survey: {} for survey in surveys}
    for answer in answers:
        filed[answer.survey or ""][answer.question] = answer.text
    return filed


def with_own_answers_first(study: Contents) -> Contents:
    """Put each person's earliest answers about themselves in their first survey too."""
    surveys, owners = dict(study.surveys), dict(study.owners)
    personal = {name for name, q in study.codebook.questions.items() if not q.per_block}
    game_ids = {game.id for game in study.games}
    for person, blocks in study.blocks.items() if surveys else ():
        answers = {q: a for q, a in study.answers_in(*blocks).items() if q in personal}
        if answers:
            first = study.first_survey(person)
            surveys[first] = answers | surveys.get(first, {})
            owners |= {} if first in game_ids else {first: person}
    return replace(study, surveys=surveys, owners=owners)

"""Which question a column asks, and about which block, game or AI."""

from typing import NamedTuple

from hanabi_analysis.surveys.answers import Subject
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.marks import Marks, joined
from hanabi_analysis.surveys.schema import BLOCK, GAME
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.surveys.tools import Column
from hanabi_analysis.text import normalized


class QuestionColumn(NamedTuple):
    """What a column asks, and about what. Its ``subject`` is None where that is in doubt."""

    question: str
    subject: Subject | None
    wording: str
    listed_as: str = ""  # the header under the key ``column`` that it answers to


def question_in(
    column: Column, patterns: list[str], marks: Marks, config: StudyConfig
) -> QuestionColumn:
    """By the marks in its header, or by the question that lists it under ``column``."""
    stem = column.name
    subject: Subject | None = Subject()
    for pattern in patterns:
        if split := marks.split(stem, pattern):
            meanings = [marks.subject(mark, key) for key, mark in split[1].items()]
            if all(meanings):
                stem = split[0]
                for meaning in filter(None, meanings):
                    subject = subject and joined(subject, meaning)
    wording = column.wording if column.has_wording_row else stem
    for name, entry in config.questions.items():
        for header, mark in entry.columns.items():
            if normalized(header) == normalized(stem) or column.is_called(header):
                if mark:
                    subject = _subject_of(mark, name, marks, config)
                wording = column.wording if column.repeats else wording
                return QuestionColumn(name, subject, wording, header)
    consent = config.consent.question
    if consent and (
        column.is_called(consent) or normalized(column.repeats) in config.consent_headers()
    ):
        return QuestionColumn(consent, subject, wording)
    return QuestionColumn(config.spelled(stem), subject, wording)


def in_other_branches(
    sheet: Sheet, questions: dict[int, QuestionColumn], config: StudyConfig
) -> dict[int, QuestionColumn]:
    """A marked header that comes again asks the same, if it is in another branch."""
    by_header, again = {sheet.columns[at].name: at for at in questions}, {}
    for at, each in questions.items():
        first = by_header.get(sheet.columns[at].repeats)
        if first is None or each.listed_as or not sheet.are_branches(first, at):
            continue
        name, subject, *_ = questions[first]
        has_mark_in_header = subject and subject.is_marked and not config.marks_columns(name)
        if has_mark_in_header and sheet.columns[first].wording == sheet.columns[at].wording:
            again[at] = questions[first]
    return again


def _subject_of(mark: str, name: str, marks: Marks, config: StudyConfig) -> Subject | None:
    """What a key in the table ``column`` stands for."""
    key = GAME if config.questions[name].about == GAME else BLOCK
    subject = marks.meaning(mark, key) or marks.subject(mark, key)
    if subject is None and config.ais is not None:
        raise config.unknown("no AI is called", mark, marks.ais, "questions", name, "column")
    return subject


def with_overall(questions: dict[int, QuestionColumn]) -> dict[int, QuestionColumn]:
    """A column with no mark, beside marked ones of the same name, is about the whole session."""
    marked = {
        each.question for each in questions.values() if each.subject and each.subject.is_marked
    }
    overall = Subject(is_overall=True)
    return {
        at: each._replace(subject=overall)
        if each.question in marked and each.subject == Subject()
        else each
        for at, each in questions.items()
    }

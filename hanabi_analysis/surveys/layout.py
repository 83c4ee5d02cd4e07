"""From a sheet's columns to their parts: the participant, the marks, and each question."""

from collections.abc import Sequence
from typing import NamedTuple

from hanabi_analysis.study.unsettled import Unsettled
from hanabi_analysis.surveys.answers import Subject, some
from hanabi_analysis.surveys.column_checks import Reading, doubts
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.marks import GAP, Marks, joined
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.question_columns import (
    QuestionColumn,
    in_other_branches,
    question_in,
    with_overall,
)
from hanabi_analysis.surveys.schema import GAME, Survey
from hanabi_analysis.surveys.sheets import PLAN_COLUMNS, Response, Sheet
from hanabi_analysis.surveys.tools import Column
from hanabi_analysis.text import normalized, quote


class Layout(NamedTuple):
    """Where a survey file has what, by the index of the column."""

    participant: list[int]  # a survey with branches may ask for the name in each
    questions: dict[int, QuestionColumn]
    whole: Subject  # what the whole file is about
    row_marks: dict[int, dict[str, Subject | None]]  # what each cell of such a column stands for
    errors: list[Unsettled]

    def name_in(self, response: Response) -> str:
        """The respondent's name, as they gave it."""
        return next(filter(None, (response.cells[at] for at in self.participant)), "")

    def subject(self, response: Response) -> Subject | None:
        """What a row is about, or None if that is in doubt."""
        subject: Subject | None = self.whole
        for index, subjects in self.row_marks.items():
            marked = subjects.get(response.cells[index], Subject())
            subject = subject and marked and joined(subject, marked)
        return subject


def lay_out(sheet: Sheet, survey: Survey, config: StudyConfig, ais: AiNames) -> Layout:
    """Find the columns that ``study.toml`` names. Every other one is a question."""
    marks, errors = Marks(survey, config, ais), list[Unsettled]()
    first = _column(survey.participant, sheet, config)
    participant = [at for at, column in enumerate(sheet.columns) if _asks_again(column, first)]
    patterns, row_marks, whole = [], {}, Subject()
    for key, value in {} if sheet.is_plan else survey.mark_keys().items():
        if GAP.search(value):
            patterns.append(value)
        elif not _has_column(value, sheet) and (subject := marks.meaning(value, key)):
            whole = joined(whole, subject) or whole
        else:
            index = sheet.columns.index(_column(value, sheet, config, *ais.ais))
            row_marks[index] = marks.in_column(list(dict.fromkeys(sheet.values(index))), key)
            if unknown := [mark for mark, subject in row_marks[index].items() if not subject]:
                cause = f"It is not known what {some(map(quote, unknown))} in the column "
                cause += f"{quote(value)} stands for. {marks.options}"
                errors.append(
                    Unsettled(sheet.file, sheet.header_line, cause, marks.setting(unknown))
                )
    taken = {*participant, *row_marks}
    if sheet.is_plan:
        planned = {normalized(column.name): at for at, column in enumerate(sheet.columns)}
        numbers = planned["game_number"]
        row_marks[numbers] = {n: marks.meaning(n, GAME) for n in sheet.values(numbers)}
        taken |= {planned[name] for name in PLAN_COLUMNS}
    columns = {at: column for at, column in enumerate(sheet.columns) if at not in taken}
    questions = {at: question_in(column, patterns, marks, config) for at, column in columns.items()}
    questions |= in_other_branches(sheet, questions, config)
    reading = Reading(sheet, survey, config, marks, questions)
    for doubtful, error in doubts(reading, patterns, ais):
        errors.append(error)
        questions |= {at: questions[at]._replace(subject=None) for at in doubtful}
    return Layout(participant, with_overall(questions), whole, row_marks, errors)


def check_listed(sheets: Sequence[Sheet], layouts: Sequence[Layout], config: StudyConfig) -> None:
    """Refuse a question with several columns of which one is in no file."""
    present = {column.listed_as for layout in layouts for column in layout.questions.values()}
    headers = [column.name for sheet in sheets for column in sheet.columns]
    for name, entry in config.questions.items():
        absent = [header for header in entry.columns if header not in present]
        if absent and len(entry.columns) > 1:
            others = [header for header in headers if header not in present]
            raise config.unknown("no survey has the column", absent[0], others, name, "column")


def _has_column(name: str, sheet: Sheet) -> bool:
    return any(column.is_called(name) for column in sheet.columns)


def _column(name: str, sheet: Sheet, config: StudyConfig, *other_options: str) -> Column:
    named = [column for column in sheet.columns if normalized(column.name) == normalized(name)]
    worded = [column for column in sheet.columns if column.is_called(name)]
    if not worded:
        options = [*(column.name for column in sheet.columns), *other_options]
        raise config.unknown(f"{sheet.file} has no column", name, options, sheet.file)
    return [*named, *worded][0]


def _asks_again(column: Column, first: Column) -> bool:
    return column is first or (column.repeats == first.name and column.wording == first.wording)

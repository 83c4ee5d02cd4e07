"""From a sheet's columns to their parts: the participant, the marks, and each question."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.study.unsettled import Unsettled, as_toml, to_fill_in
from hanabi_analysis.surveys.answers import Subject, some
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.marks import GAP, Marks, joined
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.schema import BLOCK, GAME, Survey
from hanabi_analysis.surveys.sheets import PLAN_COLUMNS, Response, Sheet
from hanabi_analysis.surveys.tools import Column
from hanabi_analysis.text import normalized, quote


class QuestionColumn(NamedTuple):
    """What a column asks, and about what. Its ``subject`` is None where that is in doubt."""

    question: str
    subject: Subject | None
    wording: str
    listed_as: str = ""  # the header under the key ``column`` that it answers to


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
    questions = {at: _question(column, patterns, marks, config) for at, column in columns.items()}
    reading = _Reading(sheet, survey, config, marks, questions)
    errors += _unmatched_patterns(reading, patterns)
    for check in _unknown_marks(reading, patterns), _other_ais(reading, ais), _repeats(reading):
        for doubtful, error in check:
            errors.append(error)
            questions |= {at: questions[at]._replace(subject=None) for at in doubtful}
    return Layout(participant, _with_overall(questions), whole, row_marks, errors)


def check_listed(sheets: Sequence[Sheet], layouts: Sequence[Layout], config: StudyConfig) -> None:
    """Refuse a question with several columns of which one is in no file."""
    present = {column.listed_as for layout in layouts for column in layout.questions.values()}
    headers = [column.name for sheet in sheets for column in sheet.columns]
    for name, entry in config.questions.items():
        absent = [header for header in entry.columns.values() if header not in present]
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


def _question(
    column: Column, patterns: list[str], marks: Marks, config: StudyConfig
) -> QuestionColumn:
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
        for mark, header in entry.columns.items():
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


def _subject_of(mark: str, name: str, marks: Marks, config: StudyConfig) -> Subject | None:
    """What a key in the table ``column`` stands for."""
    key = GAME if config.questions[name].about == GAME else BLOCK
    subject = marks.meaning(mark, key) or marks.subject(mark, key)
    if subject is None and config.ais is not None:
        raise config.unknown("no AI is called", mark, marks.ais, "questions", name, "column")
    return subject


def _with_overall(questions: dict[int, QuestionColumn]) -> dict[int, QuestionColumn]:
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


# Checks. Each gives the columns whose subject is in doubt, and the error.


class _Reading(NamedTuple):
    sheet: Sheet
    survey: Survey
    config: StudyConfig
    marks: Marks
    questions: dict[int, QuestionColumn]

    def error(self, cause: str, lines: str = "") -> Unsettled:
        setting = self.config.under_survey(self.survey, lines) if lines else None
        return Unsettled(self.sheet.file, self.sheet.header_line, cause, setting)


_Doubts = Iterator[tuple[list[int], Unsettled]]


def _unmatched_patterns(reading: _Reading, patterns: list[str]) -> Iterator[Unsettled]:
    headers = [reading.sheet.columns[at].name for at in reading.questions]
    for pattern in patterns:
        splits = filter(None, (reading.marks.split(h, pattern, any_mark=True) for h in headers))
        found = {mark for _, marks in splits for mark in marks.values()}
        if not found:
            cause = f"no column of {reading.sheet.file} starts or ends with {quote(pattern)}"
            raise reading.config.error(cause, reading.sheet.file, pattern)
        if not any(each.subject != Subject() for each in reading.questions.values()):
            cause = (
                f"No column that fits {quote(pattern)} has a known mark. {reading.marks.options}"
            )
            yield reading.error(cause)._replace(setting=reading.marks.setting(found))


def _unknown_marks(reading: _Reading, patterns: list[str]) -> _Doubts:
    """Columns that have the name of a marked question, and a mark that nothing explains."""
    sheet, _, config, marks, questions = reading
    marked = {each.question for each in questions.values() if each.subject != Subject()}
    unknown = defaultdict[str, list[int]](list)
    for at, each in questions.items():
        is_stray = each.subject == Subject() and each.question not in config.named
        for pattern in patterns if is_stray else ():
            if split := marks.split(sheet.columns[at].name, pattern, any_mark=True):
                name = _question(Column(split[0], split[0]), [], marks, config).question
                for mark in split[1].values() if name in marked and config.entry(name) else ():
                    unknown[mark].append(at)
    if unknown:
        columns = [at for places in unknown.values() for at in places]
        example = quote(sheet.columns[columns[0]].name)
        cause = f"It is not known what the mark in {example} stands for. {marks.options}"
        yield columns, reading.error(cause)._replace(setting=marks.setting(unknown))


def _other_ais(reading: _Reading, ais: AiNames) -> _Doubts:
    """Columns whose wording names an AI, while their mark says something else."""
    sheet, survey, _, _, questions = reading
    stated = {normalized(meaning) for meaning in survey.marks.values()}
    named: dict[str, str] = {}
    doubtful = []
    for at, each in questions.items():
        subject, in_wording = each.subject, set(ais.named_in(sheet.columns[at].wording))
        if not subject or not subject.is_marked or len(in_wording) != 1 or len(ais.ais) < 2:
            continue
        number, ai = str(subject.block or subject.game or ""), in_wording.pop()
        if subject.ai not in (None, ai) or (not subject.ai and number not in stated):
            named[number or str(subject.ai)] = ai
            doubtful.append(at)
    if not doubtful:
        return
    column = sheet.columns[doubtful[0]]
    cause = f"The wording of the column {quote(column.name)} names {next(iter(named.values()))}"
    wrong = {questions[at].question for at in doubtful}
    columns = [
        at for at, each in questions.items() if each.question in wrong or each.subject != Subject()
    ]
    if all(map(str.isdecimal, named)):
        cause += ", so its number may stand for that AI, and not for a place in the order."
        yield columns, reading.error(cause, f"marks = {as_toml(named)}")
    else:
        yield columns, reading.error(f"{cause}, but study.toml gives it to another AI.")


def _repeats(reading: _Reading) -> _Doubts:
    """Several columns for one declared question about one thing."""
    sheet, _, config, marks, questions = reading
    firsts: dict[tuple[str, Subject | None], int] = {}
    by_header = {sheet.columns[at].name: at for at in questions}
    for at, each in questions.items():
        if each.question == config.consent.question or each.subject is None:
            continue
        first = firsts.setdefault((each.question, each.subject), at)
        if first != at:
            both = some(quote(sheet.columns[place].name) for place in (first, at))
            raise FileError(sheet.file, sheet.header_line, f"{both} both answer {each.question!r}")
        column = sheet.columns[at]
        original = by_header.get(column.repeats)
        if original is None or each.question in config.named or not sheet.values(at):
            continue
        name, is_same = (
            questions[original].question,
            sheet.columns[original].wording == column.wording,
        )
        if is_same and config.entry(name):
            headers = [
                column.repeats,
                *(c.name for c in sheet.columns if c.repeats == column.repeats),
            ]
            cause = (
                f"The header {quote(column.repeats)} comes {len(headers)} times. Say which block "
                f"or AI each column is about. {marks.options.replace('Each ?', 'Each key')}"
            )
            table = dict(zip(to_fill_in(len(headers)), headers, strict=True))
            setting = config.under(("questions", name), f"column = {as_toml(table)}")
            yield [original, at], reading.error(cause)._replace(setting=setting)

"""Columns whose headers or wordings leave it in doubt what they are about."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.study.unsettled import Unsettled, as_columns, as_toml, to_fill_in
from hanabi_analysis.surveys.answers import Subject, some
from hanabi_analysis.surveys.config import StudyConfig
from hanabi_analysis.surveys.marks import Marks
from hanabi_analysis.surveys.players import AiNames
from hanabi_analysis.surveys.question_columns import QuestionColumn, question_in
from hanabi_analysis.surveys.schema import Survey
from hanabi_analysis.surveys.sheets import Sheet
from hanabi_analysis.surveys.tools import Column
from hanabi_analysis.text import normalized, quote


class Reading(NamedTuple):
    """A file's columns as they were read, and all that they were read with."""

    sheet: Sheet
    survey: Survey
    config: StudyConfig
    marks: Marks
    questions: dict[int, QuestionColumn]

    def error(self, cause: str, lines: str = "") -> Unsettled:
        """An error at the header, which these ``lines`` under the survey may settle."""
        setting = self.config.under_survey(self.survey, lines) if lines else None
        return Unsettled(self.sheet.file, self.sheet.header_line, cause, setting)


_Doubts = Iterator[tuple[list[int], Unsettled]]


def doubts(reading: Reading, patterns: list[str], ais: AiNames) -> _Doubts:
    """Each error, after the columns whose subject it puts in doubt."""
    yield from (([], error) for error in _unmatched_patterns(reading, patterns))
    yield from _unknown_marks(reading, patterns)
    yield from _other_ais(reading, ais)
    yield from _repeats(reading)


def _unmatched_patterns(reading: Reading, patterns: list[str]) -> Iterator[Unsettled]:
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


def _unknown_marks(reading: Reading, patterns: list[str]) -> _Doubts:
    """Columns that have the name of a marked question, and a mark that nothing explains."""
    sheet, _, config, marks, questions = reading
    marked = {each.question for each in questions.values() if each.subject != Subject()}
    unknown = defaultdict[str, list[int]](list)
    for at, each in questions.items():
        is_stray = each.subject == Subject() and each.question not in config.named
        for pattern in patterns if is_stray else ():
            if split := marks.split(sheet.columns[at].name, pattern, any_mark=True):
                name = question_in(Column(split[0], split[0]), [], marks, config).question
                for mark in split[1].values() if name in marked and config.entry(name) else ():
                    unknown[mark].append(at)
    if unknown:
        columns = [at for places in unknown.values() for at in places]
        example = quote(sheet.columns[columns[0]].name)
        cause = f"It is not known what the mark in {example} stands for. {marks.options}"
        yield columns, reading.error(cause)._replace(setting=marks.setting(unknown))


def _other_ais(reading: Reading, ais: AiNames) -> _Doubts:
    """Columns whose wording names an AI, while their mark says something else."""
    sheet, survey, config, _, questions = reading
    stated = {normalized(meaning) for meaning in survey.marks.values()}
    in_wording = _ais_in_wordings(reading, ais)
    named: dict[str, str] = {}
    doubtful = []
    for at, ai in in_wording.items():
        subject = questions[at].subject or Subject()
        number = str(subject.block or subject.game or "")
        if subject.ai not in (None, ai) or (not subject.ai and number not in stated):
            named[number or str(subject.ai)] = ai
            doubtful.append(at)
    if not doubtful:
        return
    first = doubtful[0]
    cause = (
        f"The wording of the column {quote(sheet.columns[first].name)} names {in_wording[first]}"
    )
    wrong = {questions[at].question for at in doubtful}
    columns = [
        at for at, each in questions.items() if each.question in wrong or each.subject != Subject()
    ]
    if not all(map(str.isdecimal, named)):
        yield columns, reading.error(f"{cause}, but study.toml gives it to another AI.")
        return
    cause += ", so its number may stand for that AI, and not for a place in the order."
    name = questions[first].question
    if config.marks_columns(name):
        own = (at for at, each in questions.items() if each.question == name)
        line = as_columns({questions[at].listed_as: in_wording.get(at, "?") for at in own})
        yield (
            columns,
            reading.error(cause)._replace(setting=config.under(("questions", name), line)),
        )
    else:
        yield columns, reading.error(cause, f"marks = {as_toml(named)}")


def _ais_in_wordings(reading: Reading, ais: AiNames) -> dict[int, str]:
    """The one AI that each marked column names.

    A word that a question has in all its columns is no name, as in "It seemed intentional".
    """
    by_question = defaultdict[str, dict[int, set[str]]](dict)
    for at, each in reading.questions.items():
        if each.subject and each.subject.is_marked and len(ais.ais) > 1:
            by_question[each.question][at] = set(ais.named_in(reading.sheet.columns[at].wording))
    found: dict[int, str] = {}
    for columns in by_question.values():
        everywhere = set.intersection(*columns.values()) if len(columns) > 1 else set()
        own = {at: names - everywhere for at, names in columns.items()}
        found |= {at: names.pop() for at, names in own.items() if len(names) == 1}
    return dict(sorted(found.items()))


def _repeats(reading: Reading) -> _Doubts:
    """Several columns for one question about one thing, unless each is in a branch of its own."""
    sheet, _, config, marks, questions = reading
    alike = defaultdict[tuple[str, Subject], list[int]](list)
    by_header = {sheet.columns[at].name: at for at in questions}
    for at, each in questions.items():
        if each.question == config.consent.question or each.subject is None:
            continue
        for other in alike[each.question, each.subject]:
            if not sheet.are_branches(other, at):
                both = some(quote(sheet.columns[place].name) for place in (other, at))
                cause = f"{both} both answer {each.question!r}"
                raise FileError(sheet.file, sheet.header_line, cause)
        alike[each.question, each.subject].append(at)
        column = sheet.columns[at]
        original = by_header.get(column.repeats)
        if original is None or each.question in config.named or not sheet.values(at):
            continue
        name = questions[original].question
        is_worded_alike = sheet.columns[original].wording == column.wording
        if is_worded_alike and name != each.question and config.entry(name):
            headers = [
                column.repeats,
                *(c.name for c in sheet.columns if c.repeats == column.repeats),
            ]
            cause = (
                f"The header {quote(column.repeats)} comes {len(headers)} times. Say which block "
                f"or AI each column is about. {marks.options.replace('Each ?', 'Each key')} "
                "Columns in different branches can share a key, as a list."
            )
            table = dict(zip(to_fill_in(len(headers)), headers, strict=True))
            setting = config.under(("questions", name), f"column = {as_toml(table)}")
            yield [original, at], reading.error(cause)._replace(setting=setting)

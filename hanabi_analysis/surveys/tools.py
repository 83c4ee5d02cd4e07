"""How survey tools write their headers, and mark a preview, an unfinished response and its time."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.spreadsheet import Row
from hanabi_analysis.text import answer_key, normalized, number

Table = list[list[str]]
# A response's time under each reading that all dates in its file allow: month first, or day first.
Times = tuple[pd.Timestamp, ...]

TIME = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\D{1,8}\d{1,2}[:.]\d\d.{0,24}")
_NAMED_ZONE = re.compile(r" (?![AP]M$)[A-Z]{2,5}([+-][\d:]+)?$")  # as Google Forms adds it
_QUALTRICS_ID = re.compile(r'\{\s*["\']ImportId["\']\s*:\s*["\']([^"\']*)', re.I)
# Qualtrics gives these two as codes, or in the account's language.
_PREVIEW_CODES = {"1", "2", "8", "9", "12", "17"}
_PREVIEW = re.compile(r"preview|\btest\b|spam|vorschau|aperçu|vista previa|anteprima|voorbeeld")
_FALSE = re.compile(r"0|no|false|falsch|faux|falso|onwaar|falskt?")
_OPENING_WORDING = re.compile(
    r"start.?dat(e|um)|date de début|fecha de inicio|data d[ei] in[ií][cz]io|interview.n.*", re.I
)
_REDCAP_FORM = re.compile(r".*_complete|complete\?", re.I)  # as raw data, and with labels
_REDCAP_STATES = {"", "0", "1", "2", "incomplete", "unverified", "complete"}


class Column(NamedTuple):
    """A column. Only Qualtrics and SoSci have a ``wording`` apart from the name."""

    name: str
    wording: str
    import_id: str = ""
    has_wording_row: bool = False
    repeats: str = ""  # the header of an earlier column that had the same

    def is_called(self, name: str) -> bool:
        """Whether ``name`` is this column's name, or its wording."""
        is_worded_so = normalized(name) == normalized(self.wording) and self.wording != self.repeats
        return normalized(name) == normalized(self.name) or is_worded_so


def letters(name: str) -> str:
    """A header in lower case, with only its letters."""
    return re.sub(r"[\W\d_]", "", name.casefold())


def starts_surveymonkey(row: Row) -> bool:
    """Whether this is the first of SurveyMonkey's two rows of headers."""
    return letters(row.cells[0]) == "respondentid"


def columns(rows: list[Row]) -> tuple[list[Column], int]:
    """The columns of a table that starts with its header, and how many rows the header takes."""
    width = max(at for row in rows for at, cell in enumerate(row.cells, 1) if cell)
    first, second, third = (_padded(rows, place, width) for place in range(3))
    if starts_surveymonkey(rows[0]) and not second[0]:
        return _surveymonkey_columns(first, second), 2
    width = min(width, len(rows[0].cells))
    ids = [match[1] if (match := _QUALTRICS_ID.search(cell)) else "" for cell in third]
    is_legacy = normalized(first[0]) == "v1" and letters(second[0]) == "responseid"
    if not (any(ids) or is_legacy or _has_wordings(first, second, rows[2:])):
        return [Column(name, name) for name in first[:width]], 1
    qualtrics = []
    for name, wording, import_id in zip(first[:width], second, ids, strict=False):
        wording = wording.removesuffix(" - Selected Choice")
        if is_legacy and re.fullmatch(r"V\d+", name, re.I):
            name = wording
        qualtrics.append(Column(name, wording, "" if is_legacy else import_id, True))
    return qualtrics, 3 if any(ids) else 2


def _has_wordings(names: list[str], second: list[str], below: list[Row]) -> bool:
    """Whether the second row words the columns, as in a workbook of Qualtrics or SoSci.

    Were it somebody's response, their answers would be published as the questions' wordings.
    """
    pairs = zip(names, second, strict=True)
    openers = [cell for name, cell in pairs if letters(name) == "startdate" or name == "CASE"]
    if any(map(_OPENING_WORDING.fullmatch, openers)):
        return True
    if not any(re.fullmatch(r"\D+", cell) for cell in openers) or any(map(number, second)):
        return False
    for row in below:
        recurring = [cell == own for cell, own in zip(row.cells, second, strict=False) if own]
        if any(recurring) and sum(recurring) <= len(recurring) / 2:  # else a pasted header
            return False
    return True


def _padded(rows: list[Row], place: int, width: int) -> list[str]:
    cells = rows[place].cells if place < len(rows) else []
    return [" ".join(cell.split()) for cell in (cells + [""] * width)[:width]]


def _surveymonkey_columns(questions: list[str], items: list[str]) -> list[Column]:
    """A grid's question stands only above its first item."""
    names, grid = [], ""
    for question, following, item in zip(questions, [*questions[1:], "end"], items, strict=True):
        grid = question or grid
        names.append(grid if question and following else f"{grid} [{item}]")
    return [Column(name, name) for name in names]


def check_layout(file: str, line: int, columns: list[Column]) -> None:
    """Refuse a file whose rows are not responses."""
    if {"trialtype", "trialindex"} <= {letters(column.name) for column in columns}:
        cause = "is jsPsych's, with a row for each trial; save a row for each person or block"
        raise FileError(file, line, f"{cause}, with a column for each question")


def is_qualtrics(columns: list[Column]) -> bool:
    """Whether the file comes from Qualtrics, perhaps with its further header rows deleted."""
    names = {letters(column.name) for column in columns}
    return columns[0].has_wording_row or not names.isdisjoint({"responseid", "startdate"})


def previews(columns: list[Column], table: Table) -> list[bool]:
    """For each row, whether Qualtrics marks it as a preview, a test or spam."""
    if not is_qualtrics(columns):
        return [False] * len(table)
    statuses, channels = (
        _cells(name, columns, table) for name in ("status", "distributionchannel")
    )
    # Anyone's sheet may have a start date, and a status with codes of its own.
    has_codes = columns[0].has_wording_row or any(_cells("responseid", columns, table))
    return [
        bool(_PREVIEW.search(f"{status} {channel}")) or (has_codes and status in _PREVIEW_CODES)
        for status, channel in zip(statuses, channels, strict=True)
    ]


def finished(columns: list[Column], table: Table) -> list[bool]:
    """For each row, False if the tool marks it as unfinished."""
    names = {letters(column.name) for column in columns}
    is_sosci = {"case", "finished", "lastpage"} <= names
    if is_sosci or (is_qualtrics(columns) and "finished" in names):
        return [not _FALSE.fullmatch(cell) for cell in _cells("finished", columns, table)]
    for name in names & {"submitdate", "datesubmitted"}:  # LimeSurvey
        return list(map(bool, _cells(name, columns, table)))
    forms = redcap_forms(columns, table)
    return [all(answer_key(row[at]) not in ("0", "incomplete") for at in forms) for row in table]


def redcap_forms(columns: list[Column], table: Table) -> list[int]:
    """The columns in which REDCap says whether each form is complete."""
    if not any(re.match("record[_ ]id$|redcap_", column.name, re.I) for column in columns):
        return []
    return [
        at
        for at, column in enumerate(columns)
        if _REDCAP_FORM.fullmatch(column.repeats or column.name)
        and all(answer_key(row[at]) in _REDCAP_STATES for row in table)
    ]


def times(table: Table) -> list[Times]:
    """Each row's time, from the first column that holds times. A row without one has ``()``."""
    for cells in zip(*table, strict=True):
        if mostly(TIME, cells):
            readings = _readings([_NAMED_ZONE.sub("", " ".join(cell.split())) for cell in cells])
            by_row = zip(*readings, strict=True) if readings else [()] * len(table)
            return [tuple(time for time in row if pd.notna(time)) for row in by_row]
    return [()] * len(table)


def mostly(pattern: re.Pattern[str], cells: Sequence[str]) -> bool:
    """Whether most of the cells that hold anything fit the pattern."""
    filled = list(filter(None, cells))
    return sum(bool(pattern.fullmatch(cell)) for cell in filled) > len(filled) / 2


def _readings(cells: list[str]) -> list[list[pd.Timestamp]]:
    starts_with_year = any(re.match(r"\d{4}", cell) for cell in cells)
    readings = []
    for dayfirst in [False] if starts_with_year else [False, True]:
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            readings.append(pd.to_datetime(pd.Series(cells), dayfirst=dayfirst, utc=True).tolist())
    return readings


def _cells(name: str, columns: list[Column], table: Table) -> list[str]:
    """The `answer_key` of each cell in the first column of this name, or else empty cells."""
    for at, column in enumerate(columns):
        if letters(column.import_id or column.name) == name:
            return [answer_key(row[at]) for row in table]
    return [""] * len(table)

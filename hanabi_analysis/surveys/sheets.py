"""From a survey file to its columns and responses."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.spreadsheet import TOP, Row, hidden_sheets, sheets, unpacked
from hanabi_analysis.surveys import tools
from hanabi_analysis.surveys.tools import Column, Times
from hanabi_analysis.text import Problem, encoding_problems, normalized, quote

PLAN_COLUMNS = ("game_number", "block", "ai", "deck")  # as `assign` writes them


class Response(NamedTuple):
    """A row. If it has a ``fault``, its cells may be in the wrong columns."""

    line: int
    cells: list[str]
    is_preview: bool
    is_finished: bool
    times: Times
    fault: str | None


class Sheet(NamedTuple):
    """The table in a survey file."""

    file: str
    columns: list[Column]
    responses: list[Response]
    header_line: int
    other_sheets: dict[str, bool]  # those that are not read, each with whether it is hidden
    assumed_encoding: list[Problem]  # a warning, if the file is not Unicode

    @property
    def is_plan(self) -> bool:
        """Whether its rows are the games that were planned, and no one's responses."""
        return {normalized(column.name) for column in self.columns}.issuperset(PLAN_COLUMNS)

    def values(self, index: int) -> list[str]:
        """The cells of a column that hold anything, in the sound rows that are no preview."""
        return [row.cells[index] for row in self._real() if row.cells[index]]

    def are_branches(self, one: int, other: int) -> bool:
        """Whether two columns are filled by different rows, but for a stray one such as a total."""
        both = sum(bool(row.cells[one] and row.cells[other]) for row in self._real())
        return both <= min(len(self.values(one)), len(self.values(other))) / 2

    def _real(self) -> Iterator[Response]:
        return (row for row in self.responses if not (row.is_preview or row.fault))


def read_sheet(
    file: str,
    content: bytes,
    key: str = "",
    players: Collection[str] = (),
    encoding: str | None = None,
) -> Sheet:
    """The file's table, found by its column ``key`` or by the `normalized` names of ``players``."""
    content = unpacked(file, content)
    every_sheet = sheets(file, content, [key] if key else players, encoding)
    hidden = hidden_sheets(content) if len(every_sheet) > 1 else set()
    visible = {name: rows for name, rows in every_sheet.items() if name not in hidden}
    name = _survey_sheet(file, visible or every_sheet, normalized(key), players)
    rows = _from_header(every_sheet[name], normalized(key), players)
    columns, header_rows = tools.columns(rows)
    tools.check_layout(file, rows[0].line, columns)
    headers = [row.cells for row in rows[:header_rows]]
    body = [row for row in rows[header_rows:] if row.cells not in headers]  # of pasted downloads
    is_text = not name
    return Sheet(
        file,
        _named_apart(columns),
        _responses(columns, body),
        rows[0].line,
        {other: other in hidden for other in every_sheet if other != name},
        encoding_problems(content, file) if is_text and not encoding else [],
    )


def _survey_sheet(
    file: str, by_name: dict[str, list[Row]], key: str, players: Collection[str]
) -> str:
    """The name of the sheet that holds the responses."""
    if not by_name:
        raise FileError(file, None, "is empty")
    keyed = [name for name, rows in by_name.items() if _first_with([key], rows) is not None]
    if len(keyed) > 1:
        names = " and ".join(map(quote, keyed))
        raise FileError(file, None, f"has responses in the sheets {names}; save each as a file")
    with_players = [name for name, rows in by_name.items() if _first_with(players, rows)]
    return [*keyed, *with_players, *by_name][0]


def _first_with(words: Collection[str], rows: list[Row]) -> int | None:
    """The place of the first of the top rows that has one of these words as a cell."""
    for place, row in enumerate(rows[:TOP]):
        if any(cell and normalized(cell) in words for cell in row.cells):
            return place
    return None


def _from_header(rows: list[Row], key: str, players: Collection[str]) -> list[Row]:
    """The rows from the header on. Titles above it, which are narrower, are passed over."""
    top = rows[: _first_with(players, rows) or TOP]
    widths = [max(at for at, cell in enumerate(row.cells, 1) if cell) for row in top]
    wide = [
        place
        for place, row in enumerate(top)
        if widths[place] >= 0.75 * max(widths) or tools.starts_surveymonkey(row)
    ]
    keyed = _first_with([key], top)
    if keyed is None:
        return rows[wide[0] :]
    # A row of wordings is below one of names. The titles of groups of columns leave gaps.
    above = top[keyed - 1]
    has_names = all(above.cells[: widths[keyed]]) or tools.starts_surveymonkey(above)
    is_wording = keyed - 1 in wide and widths[keyed - 1] == widths[keyed] > 3 and has_names
    return rows[keyed - 1 if is_wording else keyed :]


def _responses(columns: list[Column], body: list[Row]) -> list[Response]:
    width = len(columns)
    table = [(row.cells + [""] * width)[:width] for row in body]
    previews, finished = tools.previews(columns, table), tools.finished(columns, table)
    times = tools.times(table)
    # A file may leave off the empty cells at the end of its rows, but then most are short.
    widths = Counter(len(row.cells) for row in body)
    has_full_rows = max(widths, key=widths.__getitem__, default=0) >= width
    responses = []
    for place, (line, cells) in enumerate(body):
        is_damaged = any(cells[width:]) or (has_full_rows and len(cells) < width)
        fault = f"has {len(cells)} cells, and the header {width}" if is_damaged else None
        responses.append(
            Response(line, table[place], previews[place], finished[place], times[place], fault)
        )
    return responses


def _named_apart(columns: list[Column]) -> list[Column]:
    """A header that comes again is ``Header (2)``, and a column without one is ``column 7``."""
    named, counts = [], Counter[str]()
    for number, column in enumerate(columns, 1):
        if not column.name or re.fullmatch(r"unnamed: \d+", column.name, re.I):
            column = column._replace(name=f"column {number}", wording=f"column {number}")
        counts[normalized(column.name)] += 1
        if (count := counts[normalized(column.name)]) > 1:
            column = column._replace(name=f"{column.name} ({count})", repeats=column.name)
        named.append(column)
    return named

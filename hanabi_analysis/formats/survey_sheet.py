"""Responses as Qualtrics, Google Forms, Microsoft Forms and spreadsheets save them."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.spreadsheet import TOP, Row, sheets
from hanabi_analysis.text import plain, quote, without_point_zero

# Where a column comes from. The first is never read, and the second only if study.toml names it.
PERSONAL, BOOKKEEPING, ASKED = "personal", "bookkeeping", "asked"
# Both match a header in lower case, with only its letters.
_PERSONAL = re.compile(
    r"(your|respondent|participant|recipient)?"
    r"((first|last|full|user|sur)?name|email(address|adresse)?|(ip)?address|ip|ipaddr|phone(number)?)"
    r"|location(accuracy)?|(location)?(latitude|longitude)|geoip.*|external(data)?reference|qrelevantid.*"
    r"|prolific(p?id)|(mturk)?workerid|assignmentid|token|(nutzer|benutzer)name|nom|nombre"
)
_BOOKKEEPING = re.compile(
    r"(start|end|recorded|submit|completion|lastmodified)(date|time)|timestamp|datestamp|id"
    r"|(response|respondent|collector|record|study|session)id|responseset|status|progress|finished"
    r"|duration(inseconds)?|distributionchannel|userlanguage|startlanguage|lastpage|refurl"
)
_QUALTRICS_ID = re.compile(r'\{\s*["\']ImportId["\']\s*:\s*["\']([^"\']*)', re.I)
# Its questions, less those that time a page or note the browser.
_QUALTRICS_QUESTION = re.compile(
    r"(\d+_)?QID\d+(?!.*_(BROWSER|VERSION|OS|RESOLUTION|CLICK|PAGE))", re.I
)
_ADDRESS = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|(\d{1,3}\.){3}\d{1,3}|([0-9a-f]{0,4}:){3,7}[0-9a-f]{0,4}", re.I
)
_TIME = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\D{1,8}\d{1,2}[:.]\d\d.{0,24}")
_PREVIEW_CODES = ("1", "2", "17")  # Qualtrics's for a preview, a test and an offline preview
# It words these two in the account's language.
_PREVIEW = re.compile(r"preview|\btest\b|vorschau|aperçu|vista previa|anteprima|voorbeeld")
_UNFINISHED = re.compile(r"0|no|false|falsch|faux|falso|onwaar|falskt?")


class SurveyColumn(NamedTuple):
    """A column. Only Qualtrics has ``wording`` apart from the name, and an ``import_id``."""

    name: str
    wording: str
    import_id: str
    origin: str = ASKED

    def is_called(self, name: str) -> bool:
        """Whether ``name`` is this column's name or wording."""
        return plain(name) in (plain(self.name), plain(self.wording))


class Response(NamedTuple):
    """A row. If it has a ``fault``, its cells may be in the wrong columns."""

    line: int
    cells: list[str]
    preview: bool
    finished: bool
    fault: str | None


class Sheet(NamedTuple):
    """A survey file. Its responses are in order of time if that can be told, else of the file."""

    columns: list[SurveyColumn]
    responses: list[Response]
    header: int  # the line

    def values(self, index: int) -> list[str]:
        """The cells of a column that hold anything."""
        return [response.cells[index] for response in self.responses if response.cells[index]]


def read(file: str, content: bytes, key: str | None = None) -> Sheet:
    """Read a survey. ``key`` is a column that it should have, which helps to find the header."""
    rows = _from_header(file, sheets(file, content), key)
    columns, body = _columns(rows)
    body = [row for row in body if row.cells not in (top.cells for top in rows[: -len(body)])]
    names = [_letters(column.import_id or column.name) for column in columns]
    from_qualtrics = columns[0].import_id or not {"responseid", "startdate"}.isdisjoint(names)
    usual_width = Counter(len(row.cells) for row in body).most_common(1)

    def response(row: Row) -> Response:
        cells = (row.cells + [""] * len(columns))[: len(columns)]
        said = {n: without_point_zero(c.casefold()) for n, c in zip(names, cells, strict=True)}
        status = f"{said.get('status')} {said.get('distributionchannel')}"
        coded = bool(from_qualtrics) and said.get("status") in _PREVIEW_CODES
        # A file may leave off the empty cells at the end of its rows, but then most are short.
        cut = len(row.cells) < len(columns) <= usual_width[0][0]
        fault = f"has {len(row.cells)} cells, and the header {len(columns)}"
        return Response(
            row.line,
            cells,
            preview=coded or bool(_PREVIEW.search(status)),
            finished=not _UNFINISHED.fullmatch(said.get("finished", "")),
            fault=fault if cut or any(row.cells[len(columns) :]) else None,
        )

    sheet = Sheet(columns, list(map(response, body)), rows[0].line)
    values = [sheet.values(index) for index in range(len(columns))]
    times = [index for index, found in enumerate(values) if _mostly(_TIME, found)]
    with suppress(ValueError, TypeError, IndexError):  # other forms than ISO's are ambiguous
        sheet.responses[:] = sorted(
            sheet.responses, key=lambda row: datetime.fromisoformat(row.cells[times[0]])
        )
    # In any language, Microsoft Forms starts with an ID, two times, the e-mail and the name.
    personal = (3, 4) if names[0] == "id" and times[:2] == [1, 2] else ()
    for index, column in enumerate(columns):
        origin = _origin(column, values[index], index in times)
        columns[index] = column._replace(origin=PERSONAL if index in personal else origin)
    return sheet


def _from_header(file: str, found: dict[str, list[Row]], key: str | None) -> list[Row]:
    """The rows from the header on. Titles above it are passed over."""
    keyed = {
        name: rows
        for name, rows in found.items()
        if key and any(plain(key) in map(plain, row.cells) for row in rows[:TOP])
    }
    if len(keyed) > 1:
        names = " and ".join(map(quote, keyed))
        raise FileError(file, None, f"has responses in the sheets {names}; save each as a file")
    if not found:
        raise FileError(file, None, "is empty")
    rows = next(iter((keyed or found).values()))
    filled = [sum(map(bool, row.cells)) for row in rows[:TOP]]
    start = next(
        at
        for at, count in enumerate(filled)
        if count >= 0.75 * max(filled) or (key and plain(key) in map(plain, rows[at].cells))
    )
    return rows[start:]


def _columns(rows: list[Row]) -> tuple[list[SurveyColumn], list[Row]]:
    """The columns, and the rows below their one, two or three rows of headers."""
    names = rows[0].cells
    while not names[-1] and not any(
        row.cells[len(names) - 1 : len(names)] not in ([], [""]) for row in rows
    ):
        names = names[:-1]
    second, third = (
        [*(rows[at].cells if at < len(rows) else []), *[""] * len(names)] for at in (1, 2)
    )
    ids = [match[1] if (match := _QUALTRICS_ID.search(cell)) else "" for cell in third]
    legacy = plain(names[0]) == "v1" and _letters(second[0]) == "responseid"
    dates = [second[at] for at, name in enumerate(names) if _letters(name) == "startdate"]
    worded = any(ids) or legacy or any(re.fullmatch(r"\D+", date) for date in dates)
    columns = []
    for name, wording, import_id in zip(names, second if worded else names, ids, strict=False):
        if legacy and re.fullmatch(r"V\d+", name, re.I):
            name = wording
        wording = " ".join(wording.split()).removesuffix(" - Selected Choice")
        columns.append(SurveyColumn(" ".join(name.split()), wording, "" if legacy else import_id))
    return columns, rows[1 + worded + any(ids) :]


def _origin(column: SurveyColumn, values: Sequence[str], holds_times: bool) -> str:
    names = {_letters(name) for name in (column.name, column.wording, column.import_id) if name}
    if any(map(_PERSONAL.fullmatch, names - {""})) or _mostly(_ADDRESS, values):
        return PERSONAL
    if column.import_id:  # what is no question is embedded data, which can hold anything
        return ASKED if _QUALTRICS_QUESTION.match(column.import_id) else BOOKKEEPING
    unnamed = not column.name or column.name.lower().startswith("unnamed: ")
    listed = _BOOKKEEPING.fullmatch(_letters(column.name)) and not re.search(r"\d", column.name)
    return BOOKKEEPING if holds_times or unnamed or listed else ASKED


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) > len(values) / 2


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())

"""Responses as survey tools and spreadsheets save them."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

import pandas as pd

from hanabi_analysis.errors import FileError
from hanabi_analysis.formats.spreadsheet import TOP, Row, hidden_sheets, sheets, unpacked
from hanabi_analysis.text import Problem, answer_key, encoding_problems, is_no_answer, plain, quote

# Where a column comes from. All but the first are reasons to read it only if study.toml names it.
ASKED, PERSONAL, ADDED = "asked", "identifies people", "the survey tool added it"
_UNNAMED, _PLANNED = "has no header", "the games tell it"
_PLAN = {"block", "ai", "game_number", "deck"}  # the columns of `assign`
# These two match a header in lower case, with only its letters.
_PERSONAL = re.compile(
    r"(your|respondent|participant|recipient)?"
    r"((first|last|full|user|sur)?name|email(address|adresse)?|(ip)?address|ip|ipaddr|phone(number)?)"
    r"|location(accuracy)?|(location)?(latitude|longitude)|geoip.*|external(data)?reference|qrelevantid.*"
    r"|prolific(p?id)|(mturk)?workerid|assignmentid|token|(nutzer|benutzer)name|nom|nombre"
)
_ADDED = re.compile(
    r"(start|end|recorded|submit|completion|lastmodified)(date|time)|timestamp|datestamp|id"
    r"|(response|respondent|collector|record|study|session|submission)id|responseset|refurl"
    r"|distributionchannel|userlanguage|startlanguage|lastpage|totalpoints|quizfeedback"
)
_QUALTRICS_ID = re.compile(r'\{\s*["\']ImportId["\']\s*:\s*["\']([^"\']*)', re.I)
# Its own columns, and those that time a page, note the browser or give the order of display.
_QUALTRICS_ADDED = re.compile(
    r"status|progress|finished|duration( \(in seconds\))?|.*_(?-i:DO)([_-].*)?|.*_(browser|os"
    r"|version|operating system|resolution|(first|last).click|page.submit|click.count)",
    re.I,
)
_ADDRESS = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|(\d{1,3}\.){3}\d{1,3}|([0-9a-f]{0,4}:){3,7}[0-9a-f]{0,4}", re.I
)
_TIME = re.compile(r"\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}\D{1,8}\d{1,2}[:.]\d\d.{0,24}")
# Qualtrics gives these two as codes, or in the account's language.
_PREVIEW = re.compile(
    r"^(1|2|8|9|12|17) |preview|\btest\b|spam|vorschau|aperçu|vista previa|anteprima|voorbeeld"
)
_UNFINISHED = re.compile(r"0|no|false|falsch|faux|falso|onwaar|falskt?")


class SurveyColumn(NamedTuple):
    """A column. Only Qualtrics has ``wording`` apart from the name, and an ``import_id``."""

    name: str
    wording: str
    import_id: str = ""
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
    """A survey file. Its responses are in order of time if ``by_time``, else of the file."""

    columns: list[SurveyColumn]
    responses: list[Response]
    header: int  # the line
    other_sheets: list[str]
    hidden_sheets: set[str]
    problems: list[Problem]
    by_time: bool = False

    @property
    def is_plan(self) -> bool:
        """Whether its rows are the games that were planned, and no one's responses."""
        return {plain(column.name) for column in self.columns} >= _PLAN

    def values(self, index: int) -> list[str]:
        """The cells of a column that hold anything."""
        return [response.cells[index] for response in self.responses if response.cells[index]]


def read(file: str, content: bytes, key: str = "", players: Collection[str] = ()) -> Sheet:
    """Read a survey. A column that it has (``key``), or names in it, help to find the table."""
    content = unpacked(file, content)
    found = sheets(file, content, [key] if key else players)
    hidden = hidden_sheets(content) if len(found) > 1 else set()
    visible = {name: rows for name, rows in found.items() if name not in hidden}
    name, rows = _from_header(file, visible or found, plain(key))
    columns, body, from_qualtrics = _columns(rows)
    body = [row for row in body if row.cells not in (top.cells for top in rows[: -len(body)])]
    names = [_letters(column.import_id or column.name) for column in columns]
    if {"trialtype", "trialindex"} <= set(names):
        cause = "is jsPsych's, with a row for each trial; save a row for each person or block"
        raise FileError(file, rows[0].line, f"{cause}, with a column for each question")
    usual_width = Counter(len(row.cells) for row in body).most_common(1)

    def response(row: Row) -> Response:
        cells = (row.cells + [""] * len(columns))[: len(columns)]
        said = dict(reversed(list(zip(names, cells, strict=True))))
        status, channel, finished = (
            answer_key(said.get(key, "") if from_qualtrics else "")
            for key in ("status", "distributionchannel", "finished")
        )
        # A file may leave off the empty cells at the end of its rows, but then most are short.
        cut = len(row.cells) < len(columns) <= usual_width[0][0]
        fault = f"has {len(row.cells)} cells, and the header {len(columns)}"
        return Response(
            row.line,
            cells,
            preview=bool(_PREVIEW.search(f"{status} {channel}")),
            finished=not _UNFINISHED.fullmatch(finished) and said.get("submitdate") != "",
            fault=fault if cut or any(row.cells[len(columns) :]) else None,
        )

    problems = [] if name else encoding_problems(content, file)
    others = [other for other in found if other != name]
    sheet = Sheet(columns, list(map(response, body)), rows[0].line, others, hidden, problems)
    values = [[v for v in sheet.values(at) if not is_no_answer(v)] for at in range(len(columns))]
    times = [index for index, cells in enumerate(values) if _mostly(_TIME, cells)]
    columns[:] = [
        column._replace(origin=_origin(sheet, at, values, times, from_qualtrics))
        for at, column in enumerate(columns)
    ]
    return _in_order_of_time(sheet, times[0]) if times else sheet


def _from_header(file: str, found: dict[str, list[Row]], key: str) -> tuple[str, list[Row]]:
    """The survey's sheet, and its rows from the header on. Titles above it are passed over."""
    if not found:
        raise FileError(file, None, "is empty")

    def has_key(row: Row) -> bool:
        return bool(key) and key in map(plain, row.cells)

    keyed = [name for name, rows in found.items() if any(map(has_key, rows[:TOP]))]
    if len(keyed) > 1:
        names = " and ".join(map(quote, keyed))
        raise FileError(file, None, f"has responses in the sheets {names}; save each as a file")
    name = next(iter(keyed or found))
    top = found[name][:TOP]
    ends = [max(at for at, cell in enumerate(row.cells, 1) if cell) for row in top]
    starts = [
        at
        for at, row in enumerate(top)
        if ends[at] >= 0.75 * max(ends) or _letters(row.cells[0]) == "respondentid"
    ]
    for at in [at for at, row in enumerate(top) if has_key(row)][:1]:
        is_wording = at - 1 in starts and ends[at - 1] == ends[at] > 3  # below a row of names
        starts = [at - is_wording]
    return name, found[name][starts[0] :]


def _columns(rows: list[Row]) -> tuple[list[SurveyColumn], list[Row], bool]:
    """The columns, the rows below their rows of headers, and whether they are Qualtrics's."""
    width = max(at for row in rows for at, cell in enumerate(row.cells, 1) if cell)
    names = [" ".join(name.split()) for name in rows[0].cells[:width]]
    second, third = (
        [*(rows[at].cells if at < len(rows) else []), *[""] * len(names)] for at in (1, 2)
    )
    if _letters(names[0]) == "respondentid" and not second[0]:  # SurveyMonkey's items
        grid, items = "", []
        for name, after, item in zip(names, [*names[1:], "end"], second, strict=False):
            grid = name or grid
            items.append(grid if name and after else f"{grid} [{item}]")
        return [SurveyColumn(item, item) for item in items], rows[2:], False
    ids = [match[1] if (match := _QUALTRICS_ID.search(cell)) else "" for cell in third]
    legacy = plain(names[0]) == "v1" and _letters(second[0]) == "responseid"
    dates = [second[at] for at, name in enumerate(names) if _letters(name) == "startdate"]
    worded = any(ids) or legacy or any(re.fullmatch(r"\D+", date) for date in dates)
    columns = []
    for name, wording, import_id in zip(names, second if worded else names, ids, strict=False):
        wording = " ".join(wording.split()).removesuffix(" - Selected Choice")
        name = wording if legacy and re.fullmatch(r"V\d+", name, re.I) else name
        # Without its third row, only the lack of a wording tells embedded data from a question.
        is_data = not re.match(r"(\d+_)?QID\d", import_id, re.I) if any(ids) else name == wording
        origin = ADDED if worded and is_data else ASKED
        columns.append(SurveyColumn(name, wording, "" if legacy else import_id, origin))
    from_qualtrics = worded or not {"responseid", "startdate"}.isdisjoint(map(_letters, names))
    return columns, rows[1 + worded + any(ids) :], from_qualtrics


def _origin(
    sheet: Sheet, at: int, values: list[list[str]], times: list[int], from_qualtrics: bool
) -> str:
    name, wording, import_id, origin = sheet.columns[at]
    # In any language, Microsoft Forms starts with an ID and two times, then the e-mail and name.
    from_forms = _letters(sheet.columns[0].name) == "id" and times[:2] == [1, 2]
    signed = from_forms and at in (3, 4) and _mostly(re.compile(r".*@.*|an[oó]n.*"), values[3])
    listed = any(_PERSONAL.fullmatch(_letters(each)) for each in (name, wording, import_id))
    is_rating = _mostly(re.compile(r"\d\d?"), values[at])
    if ((signed or listed) and not is_rating) or _mostly(_ADDRESS, values[at]):
        return PERSONAL
    if not name or name.lower().startswith("unnamed: "):
        return _UNNAMED
    if sheet.is_plan and plain(name) in _PLAN:
        return _PLANNED
    if import_id:
        return ADDED if _QUALTRICS_ADDED.fullmatch(import_id) else origin
    added = (
        at in times,
        _ADDED.fullmatch(_letters(name)) and not re.search(r"\d", name),
        from_qualtrics and _QUALTRICS_ADDED.fullmatch(name),
        from_forms and any(name.endswith(f" - {other.name}") for other in sheet.columns),  # points
    )
    return ADDED if any(added) else origin


def _in_order_of_time(sheet: Sheet, column: int) -> Sheet:
    """Sort the responses, if their order is the same whether days or months come first."""
    cells, orders = pd.Series([row.cells[column] for row in sheet.responses]), set()
    for dayfirst in {False, not re.match(r"\d{4}", sheet.values(column)[0])}:
        with suppress(ValueError, OverflowError), warnings.catch_warnings(action="ignore"):
            times = pd.to_datetime(cells, dayfirst=dayfirst, utc=True)
            orders.add(tuple(times.sort_values(kind="stable").index))
    if len(orders) != 1:
        return sheet
    return sheet._replace(responses=[sheet.responses[at] for at in orders.pop()], by_time=True)


def _mostly(pattern: re.Pattern[str], values: Sequence[str]) -> bool:
    return sum(bool(pattern.fullmatch(value)) for value in values) > len(values) / 2


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold())

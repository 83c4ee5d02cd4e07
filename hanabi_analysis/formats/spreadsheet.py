"""Cells from a workbook or a CSV file, as spreadsheets save them; frames as CSV and Parquet."""

import csv
import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from datetime import date, datetime, time
from itertools import islice
from typing import NamedTuple

import pandas as pd
from pandas.api.types import is_numeric_dtype

from hanabi_analysis.errors import FileError
from hanabi_analysis.metadata import is_marked, says_if_simulated, with_wording
from hanabi_analysis.text import answer_key, decode, normalized, number, printable, quote

_MAX_UNPACKED = 1024 * 2**20
_ZIP = b"PK\x03\x04"
_NOT_READ = {  # by how the file starts
    b"\xd0\xcf\x11": "is an old or locked workbook; save it as .xlsx or .csv",
    b"$FL": "is an SPSS file; in SPSS, save it as .csv or .xlsx",
}
_FORMS_SHEET = "_56F9DC9755BA473782653E2940F9"  # where Microsoft Forms hides its form's ID
TOP = 20  # the header is within this many lines of the top
Cells = dict[str, str]
_SERVER_ID_LENGTH = 16
_SCIENTIFIC = re.compile(r"\d([.,]\d+e[+-]?|e[+-])\d+|inf|#num!", re.I)
_UNCALCULATED = re.compile(
    rb'<c r="([A-Z]+)(\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(<v ?/>|<v></v>)?</c>'
)
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


class Row(NamedTuple):
    """A row, and the line on which it starts."""

    line: int
    cells: list[str]


def unpacked(file: str, content: bytes) -> bytes:
    """The one file in a zip, as survey tools send it. Any other content is returned as it is."""
    if not content.startswith(_ZIP):
        return content
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        if sum(member.file_size for member in archive.infolist()) > _MAX_UNPACKED:
            raise ValueError("it is too large")
        names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX", name)]
        return unpacked(file, archive.read(names[0])) if len(names) == 1 else content
    except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError, EOFError) as error:
        raise FileError(file, None, f"is not an .xlsx workbook, or is damaged: {error}") from None


def hidden_sheets(content: bytes) -> set[str]:
    """The names of a workbook's hidden sheets. Call `sheets` first, which finds any damage."""
    from python_calamine import SheetVisibleEnum, load_workbook

    if not content.startswith(_ZIP):
        return set()
    listed = load_workbook(io.BytesIO(content)).sheets_metadata
    return {sheet.name for sheet in listed if sheet.visible != SheetVisibleEnum.Visible}


def sheets(
    file: str, content: bytes, keys: Collection[str], encoding: str | None
) -> dict[str, list[Row]]:
    """The rows that hold anything, by the name of their sheet. Text is one sheet with no name."""
    if cause := _NOT_READ.get(content[:3]):
        raise FileError(file, None, cause)
    if content.startswith(_ZIP):
        by_name = _workbook(file, content)
    else:
        lines = decode(content, file, encoding).split("\n")
        by_name = {"": list(_delimited(file, lines, _delimiter(file, lines, keys), strict=True))}
    filled = {name: [row for row in rows if any(row.cells)] for name, rows in by_name.items()}
    return {name: rows for name, rows in filled.items() if rows}


def named_rows(
    file: str, lines: list[str], fields: Collection[str], key: Callable[[str], str] = str.lower
) -> Iterator[tuple[int, Cells]]:
    """Each row's line and cells, below the first line that names all ``fields``.

    Titles above it and empty rows are passed over, whatever separates the cells. A row that is
    cut short lacks those keys, and gives an empty cell for them.
    """
    rows = _delimited(file, lines, _delimiter(file, lines, fields), strict=False)
    for top in rows:
        if set(fields) <= set(header := list(map(key, top.cells))):
            break
    else:
        raise FileError(file, 1, f"has no header with the columns {', '.join(fields)}")
    if twice := [name for name in fields if header.count(name) > 1]:
        raise FileError(file, top.line, f"the column {twice[0]!r} is there twice")
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise FileError(file, line, "the row has more cells than the header")
        if any(cells):
            yield line, defaultdict(str, zip(header, cells, strict=False))


def amount(text: str, name: str) -> float:
    """A number that no spreadsheet has damaged, from 0 up. Raises `ValueError` with the cause."""
    if _SCIENTIFIC.fullmatch(text):
        raise ValueError(f"the {name} {quote(text)} was rounded, as spreadsheets do")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        raise ValueError(f"the {name} {quote(text)} may have a thousands separator; remove it")
    if not text[:1].isdecimal() or "e" in text.lower() or (value := number(text)) is None:
        raise ValueError(f"the {name} {quote(text)} is not a plain number")
    return float(value)


def whole_number(text: str, name: str) -> int:
    """As `amount`, for one without a fraction."""
    if text.isdecimal() and len(text) <= 18:
        return int(text)
    if amount(text, name) % 1:
        raise ValueError(f"the {name} {quote(text)} is not a whole number")
    return int(answer_key(text))


def check_id(text: str, usual_length: int) -> str:
    """An ID in lower case, unless a spreadsheet has evidently made a number of it."""
    if not text:
        raise ValueError("the ID is empty")
    lost_zeros = (
        usual_length == _SERVER_ID_LENGTH and text.isdecimal() and len(text) != usual_length
    )
    if _SCIENTIFIC.fullmatch(text) or lost_zeros:
        raise ValueError(
            f"the ID {quote(text)} was turned into a number, as spreadsheets do; "
            "restore it from the original file"
        )
    return text.lower()


def as_text(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula.

    Text that starts with an apostrophe gets another, so that removing one always restores it.
    A plain negative number is no formula, and gets none.
    """
    if not isinstance(value, str) or _NEGATIVE.fullmatch(value):
        return value
    return f"'{value}" if value.startswith(_FORMULA_STARTS) else value


def from_text(text: str) -> str:
    """The text that `as_text` was given."""
    return text[1:] if text.startswith("'") and text[1:].startswith(_FORMULA_STARTS) else text


def to_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8 with numbers at full precision, times in ISO 8601 and missing values empty."""
    safe = _with_mark(frame)
    for i, (_, column) in enumerate(frame.items()):
        if not is_numeric_dtype(column) and column.dtype.kind != "M":
            changed = {v: as_text(v) for v in column.dropna().unique() if as_text(v) != v}
            if changed:
                safe.isetitem(i, column.astype(object).replace(changed).array)
    header = [str(as_text(name)) for name in safe.columns]
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def to_parquet(frame: pd.DataFrame) -> bytes:
    """Parquet with every type kept.

    Readers restore a categorical only if its labels are text. Numeric labels are therefore
    written as text: read back as numbers, deck seeds would enter models as a slope.
    """
    safe = with_wording(_with_mark(frame), None)
    for name, column in frame.select_dtypes("category").items():
        safe[name] = column.cat.rename_categories(str)
    return safe.to_parquet(index=False, write_page_checksum=True)


def _delimiter(file: str, lines: list[str], keys: Collection[str]) -> str:
    """The separator under which the top rows have most of ``keys`` as cells, or else most cells."""
    wanted = set(map(normalized, keys))

    def fit(delimiter: str) -> tuple[int, int]:
        rows = islice(_delimited(file, lines, delimiter, strict=False), TOP)
        cells = [normalized(cell) for row in rows if len(row.cells) > 1 for cell in row.cells]
        return len(wanted.intersection(cells)), len(cells)

    return max(",;\t|", key=fit)


def _delimited(file: str, lines: list[str], delimiter: str, strict: bool) -> Iterator[Row]:
    text = (f"{line}\n" for line in lines)
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield Row(line, [cell.strip() for cell in cells])
            line = reader.line_num + 1
    except csv.Error as error:
        raise FileError(file, line, f"is not CSV, or has a stray quotation mark: {error}") from None


def _workbook(file: str, content: bytes) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, load_workbook

    try:
        book = load_workbook(io.BytesIO(content))
        names = [name for name in book.sheet_names if name != _FORMS_SHEET]
        sheets = {name: book.get_sheet_by_name(name) for name in names}
    except (CalamineError, ValueError) as error:
        raise FileError(file, None, f"is not an .xlsx workbook, or is damaged: {error}") from None
    _check_calculated(file, content)
    return {
        name: [
            Row(line, list(map(_text, cells)))
            for line, cells in enumerate(sheet.to_python(skip_empty_area=False), 1)
        ]
        for name, sheet in sheets.items()
    }


def _check_calculated(file: str, content: bytes) -> None:
    """A program such as openpyxl saves a formula without its value, which would read as empty."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and (cell := _UNCALCULATED.search(archive.read(name))):
            cause = f"the formula in {cell[1].decode()}{cell[2].decode()} was never calculated"
            raise FileError(file, int(cell[2]), f"{cause}; open the workbook, and save it again")


def _text(value: object) -> str:
    if isinstance(value, float):  # as is every number, an ID of 16 digits too
        return f"{value:.16g}" if value.is_integer() else f"{value:.15g}"
    if type(value) is date:  # as is a time at midnight
        value = datetime.combine(value, time())
    text = str(value).replace("_x000D_", "")
    return printable(text).replace("\r\n", "\n").replace("\r", "\n").strip()


def _with_mark(frame: pd.DataFrame) -> pd.DataFrame:
    """A copy, with a column that says so if the rows are simulated."""
    if is_marked(frame) and not says_if_simulated(frame):
        return frame.assign(simulated=True)
    return frame.copy()

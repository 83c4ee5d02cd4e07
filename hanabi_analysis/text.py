"""What every reader shares: decoding files as people save them, and reporting problems."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple, TypeVar

from hanabi_analysis.errors import FileError

T = TypeVar("T")
ERROR, WARNING = SEVERITIES = ("error", "warning")
SKIPPED = "-99"  # as Qualtrics writes it
_REVOKED = ("consent_revoked", "consent revoked")  # as Prolific writes it
_NO_ANSWER: tuple[str, ...] = ("na", "n/a", "#n/a", "nan", "null", "data_expired", "data expired")
_NO_ANSWER += (*_REVOKED, SKIPPED)
_NUMBER = re.compile(
    r"[-+]?((\d{1,18}|[1-9]\d{0,2}( \d{3})+)([.,]\d*)?|[.,]\d+)(e[-+]?\d\d?)?", re.A
)


class Problem(NamedTuple):
    """Something odd in a file. With an error it is left out; with a warning it is kept."""

    file: str
    line: int | None
    severity: str
    message: str


class Given(str):
    """An answer as its file has it, which knows its place wherever it is filed."""

    file: str
    line: int | None
    is_selection: bool  # whether the tool says that ``1,3`` could be two ticked boxes

    def __new__(cls, text: str, file: str, line: int | None, is_selection: bool = False) -> "Given":
        """The text at this place."""
        given = super().__new__(cls, text)
        given.file, given.line, given.is_selection = file, line, is_selection
        return given


def decode(content: bytes, file: str) -> str:
    """UTF-8, Windows-1252 or marked UTF-16 text, with ``\\n`` for whatever ends its lines."""
    if content.isascii():  # as logs are; importing bs4 would slow their load by a tenth
        text, encoding = content.decode(), "utf-8"
    else:
        from bs4 import UnicodeDammit

        decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
        text, encoding = decoded.unicode_markup or "", str(decoded.original_encoding)
    if "\0" in text or not encoding.startswith(("utf-", "cp1252")):
        cause = "is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise FileError(file, None, cause)
    if "\r" in text:
        # Converting a CRLF file to CRLF again leaves CR CR LF.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a")


def encoding_problems(content: bytes, file: str) -> list[Problem]:
    """A warning if `decode` can only assume what the letters of this text are."""
    try:
        content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = "is not Unicode, and is read as Windows-1252; if letters look wrong, save as UTF-8"
        return [Problem(file, line, WARNING, cause)]
    return []


def own_json(shape: Callable[..., T], text: str, file: object, line: int | None = None) -> T:
    """JSON that this package wrote, checked against the types of ``shape``."""
    from pydantic import ValidationError

    try:
        found: T = _validator(shape).validate_python(json.loads(text))
        return found
    except ValidationError as error:
        first = error.errors()[0]
        cause = ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise FileError(file, line, f"is not as hanabi-analysis wrote it: {cause}")


def located(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match in the text, after the number of the line on which it begins."""
    line, counted_to = 1, 0
    for match in pattern.finditer(text):
        line += text.count("\n", counted_to, match.start())
        counted_to = match.start()
        yield line, match


def quote(text: str) -> str:
    """Text from a file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def nearest(name: str, options: Iterable[str]) -> str:
    """The end of a message about a wrong ``name``: the nearest option, or else a few of them."""
    spellings = {plain(option): option for option in options}
    if close := get_close_matches(plain(name), spellings, 1, 0.5):
        return f"; did you mean {quote(spellings[close[0]])}?"
    some = ", ".join(map(quote, list(spellings.values())[:8])) + ", ..." * (len(spellings) > 8)
    return f"; there are {some}" if some else ""


def printable(text: str) -> str:
    """Replace the half characters that JSON escapes and file names can hold, and tables cannot."""
    return text.encode(errors="replace").decode()


def plain(name: str) -> str:
    """A name or answer without what does not tell it from another: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").split())


def number(text: str) -> str | None:
    """A number in its plain form, from one with a decimal comma, spaces or an exponent.

    >>> number("1 200,50"), number("4.05E+01"), number("n/a")
    ('1200.5', '40.5', None)
    """
    text = plain(text).replace("\u2212", "-").removeprefix("'")
    if not _NUMBER.fullmatch(text):
        return None
    return f"{Decimal(text.replace(',', '.').replace(' ', '')).normalize() + 0:f}"


def answer_key(text: str) -> str:
    """What two answers share if they differ only as a spreadsheet or a typist makes them."""
    return number(text) or plain(text)


def is_no_answer(text: str) -> bool:
    """Whether this is how a survey tool, R, pandas or a spreadsheet writes no answer."""
    return answer_key(text) in _NO_ANSWER


def is_revoked(text: str) -> bool:
    """Whether this is what Prolific puts in place of the data of someone who took back consent."""
    return " ".join(text.lower().split()) in _REVOKED


def natural(name: str) -> tuple[str, str]:
    """A key that sorts the numbers in names as numbers: ``g9`` before ``g10``."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), name.casefold()), name


@cache
def _validator(shape: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)

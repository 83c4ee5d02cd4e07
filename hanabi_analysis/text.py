"""What every reader shares: decoding files as people save them, and reporting problems."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from typing import Any, NamedTuple, TypeVar

from bs4 import UnicodeDammit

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
    """Something odd in a file. An error stops results. A warning changes no number."""

    file: str
    line: int | None
    severity: str
    message: str


def decode(content: bytes, file: str, encoding: str | None = None) -> str:
    """The text, with ``\\n`` for whatever ends its lines.

    Without an ``encoding`` it is Unicode, or else taken to be Windows-1252.
    """
    text = _as_text(content, encoding)
    if "\0" in text:
        cause = "is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark"
        raise FileError(file, None, cause)
    if "\r" in text:
        # Converting a CRLF file to CRLF again leaves CR CR LF.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.removeprefix("\ufeff").rstrip("\x1a")


def _as_text(content: bytes, encoding: str | None) -> str:
    if encoding:
        return content.decode(encoding, errors="replace")
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def encoding_problems(content: bytes, file: str) -> list[Problem]:
    """A warning if `decode` can only assume what the letters of this text are."""
    try:
        content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        cause = "is not Unicode, and is assumed to be Windows-1252; if letters look wrong, save it"
        cause += " as UTF-8, or name its `encoding` under [[surveys]]"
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
    spellings = {normalized(option): option for option in options}
    if close := get_close_matches(normalized(name), spellings, 1, 0.5):
        return f"; did you mean {quote(spellings[close[0]])}?"
    some = ", ".join(map(quote, list(spellings.values())[:8])) + ", ..." * (len(spellings) > 8)
    return f"; there are {some}" if some else ""


def printable(text: str) -> str:
    """Replace the half characters that JSON escapes and file names can hold, and tables cannot."""
    return text.encode(errors="replace").decode()


def normalized(name: str) -> str:
    """A name or answer without what does not tell it from another: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").split())


def number(text: str) -> str | None:
    """A number in its plain form, from one with a decimal comma, spaces or an exponent.

    >>> number("1 200,50"), number("4.05E+01"), number("n/a")
    ('1200.5', '40.5', None)
    """
    text = normalized(text).replace("\u2212", "-").removeprefix("'")
    if not _NUMBER.fullmatch(text):
        return None
    return f"{Decimal(text.replace(',', '.').replace(' ', '')).normalize() + 0:f}"


def answer_key(text: str) -> str:
    """What two answers share if they differ only as a spreadsheet or a typist makes them."""
    return number(text) or normalized(text)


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

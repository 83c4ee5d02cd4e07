"""What every reader shares: decoding files as people save them, and reporting problems."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

from hanabi_analysis.errors import FileError

T = TypeVar("T")
ERROR, WARNING = SEVERITIES = ("error", "warning")


class Problem(NamedTuple):
    """Something odd in a file. With an error it is left out; with a warning it is kept."""

    file: str
    line: int | None
    severity: str
    message: str

    @classmethod
    def of(cls, error: FileError) -> "Problem":
        """The problem that ``error`` reports."""
        return cls(error.file, error.line, ERROR, error.cause)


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


def printable(text: str) -> str:
    """Replace the half characters that JSON escapes and file names can hold, and tables cannot."""
    return text.encode(errors="replace").decode()


def plain(name: str) -> str:
    """A name or answer without what does not tell it from another: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").split())


def without_point_zero(text: str) -> str:
    """A code or an ID without the ``.0`` that spreadsheets and pandas add to whole numbers."""
    return text.removesuffix(".0")


def natural(name: str) -> tuple[str, str]:
    """A key that sorts the numbers in names as numbers: ``g9`` before ``g10``."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), name.casefold()), name


@cache
def _validator(shape: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(shape)

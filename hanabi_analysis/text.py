"""What every reader shares: decoding files as people save them, and reporting problems."""

import codecs
import re
import unicodedata
from typing import NamedTuple

from hanabi_analysis.errors import FileError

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
    """UTF-8, UTF-16 or Windows-1252 text, with ``\\n`` for whatever ends its lines."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encodings = ["utf-16"]
    elif b"\0" in content[:2]:
        encodings = ["utf-16-be" if content[0] == 0 else "utf-16-le"]
    else:
        encodings = ["utf-8-sig", "cp1252"]
    for encoding in encodings:
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" in text:
            break
        if "\r" in text:
            # Converting a CRLF file to CRLF again leaves CR CR LF.
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
        return text.rstrip("\x1a")
    raise FileError(file, None, "is not text in UTF-8, UTF-16 or Windows-1252")


def decode_lines(content: bytes, file: str) -> list[str]:
    """The lines of `decode`."""
    return decode(content, file).split("\n")


def quote(text: str) -> str:
    """Text from a file, short enough for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def printable(text: str) -> str:
    """Replace the half characters that JSON escapes and file names can hold, and tables cannot."""
    return text.encode(errors="replace").decode()


def plain(name: str) -> str:
    """A name or answer without what does not tell it from another: case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("\u2019", "'").split())


def natural(name: str) -> tuple[str, str]:
    """A key that sorts the numbers in names as numbers: ``g9`` before ``g10``."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(30), name.casefold()), name

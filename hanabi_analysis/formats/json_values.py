"""The values in a JSON or JSON Lines file, each with its place."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from hanabi_analysis.errors import FileError

MAX_DEPTH = 32  # a game nests three deep
_NOT_BRACKETS = re.compile(r'"(?:[^"\\]|\\.)*+"?|[^\[\]{}"]+')
_GAP = re.compile(r"[\s,]*")


class Value(NamedTuple):
    """A value, with its text and the line on which that starts."""

    data: Any
    text: str
    line: int

    def line_of(self, key: str, occurrence: int = 0) -> int:
        """The line of the given occurrence of ``key``, or else the value's first."""
        starts = [match.start() for match in re.finditer(f'"{re.escape(key)}"', self.text, re.I)]
        return self.line + (
            self.text.count("\n", 0, starts[occurrence]) if occurrence < len(starts) else 0
        )


def values(file: str, text: str, line: int = 1) -> Iterator[Value]:
    """One value, several in a row, or the items of one list. ``text`` starts at ``line``."""
    steps = (1 if bracket in "[{" else -1 for bracket in _NOT_BRACKETS.sub("", text))
    if any(depth > MAX_DEPTH for depth in accumulate(steps)):
        raise FileError(file, line, f"is nested more than {MAX_DEPTH} deep")
    text = text.rstrip()
    if text.lstrip().startswith("[") and text.endswith("]"):
        text = text.replace("[", " ", 1)[:-1]
    if _GAP.fullmatch(text):
        raise FileError(file, line, "is empty")
    decoder, first, end = json.JSONDecoder(), line, 0
    while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", end, start)
        try:
            data, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise FileError(file, first + error.lineno - 1, f"is not JSON: {error.msg}") from None
        except ValueError:
            raise FileError(file, line, "holds a number with too many digits") from None
        yield Value(data, text[start:end], line)
        line += text.count("\n", start, end)

"""Errors in a study's files, each with what would settle it. Until then there are no results."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hanabi_analysis.errors import FileError, UnsettledError, counted
from hanabi_analysis.text import ERROR, Problem

_Plain = str | float | Sequence[str | float]
_MOST_LISTED = 5
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,8})(\.\d*[1-9])?")


class Setting(NamedTuple):
    """Lines to write in ``study.toml``."""

    lines: str
    place: str  # in words, such as "under [scales.trust]"
    after_line: int | None  # the line that they belong below: 0 at the top, and None at the end

    def __str__(self) -> str:
        indented = "".join(f"\n    {line}" for line in self.lines.split("\n"))
        return f"In study.toml, write {self.place}:{indented}"


class Unsettled(NamedTuple):
    """An error. One with no ``setting`` is settled in the file that it names."""

    file: str
    line: int | None
    cause: str
    setting: Setting | None = None

    @property
    def problem(self) -> Problem:
        """As a row of ``study.problems``."""
        message = f"{self.cause} {self.setting}" if self.setting else self.cause
        return Problem(self.file, self.line, ERROR, message)

    def __str__(self) -> str:
        return str(FileError(self.file, self.line, self.problem.message))


def check_settled(errors: Sequence[Unsettled]) -> None:
    """Raise an `UnsettledError` if there are any."""
    if not errors:
        return
    lines = [f"the study has {counted(len(errors), 'error')} to settle first."]
    lines += [f"- {error}" for error in errors[:_MOST_LISTED]]
    if len(errors) > _MOST_LISTED:
        lines.append("`hanabi-analysis check` lists them all.")
    raise UnsettledError("\n".join(lines))


def as_toml(value: _Plain | Mapping[str, _Plain]) -> str:
    """A value as TOML writes it. Text that is a plain number needs no quotes.

    >>> print(as_toml({"The first": "1", "bot-a": "Q3"}), as_toml(["-9", "n/a"]))
    { "The first" = 1, bot-a = "Q3" } [-9, "n/a"]
    """
    if isinstance(value, Mapping):
        pairs = (f"{as_key(key)} = {as_toml(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, int | float):
        return f"{value:.15g}"
    if isinstance(value, str):
        return value if _NUMBER.fullmatch(value) else _quoted(value)
    return f"[{', '.join(map(as_toml, value))}]"


def as_columns(marks: Mapping[str, str]) -> str:
    """The line that says what each of a question's headers is about.

    >>> print(as_columns({"Q3": "bot-a", "Q4": "bot-b", "Q8": "bot-a"}))
    column = { bot-a = ["Q3", "Q8"], bot-b = "Q4" }
    """
    by_mark = defaultdict[str, list[str]](list)
    for header, mark in marks.items():
        by_mark[mark].append(header)
    table = {mark: each if len(each) > 1 else each[0] for mark, each in by_mark.items()}
    return f"column = {as_toml(table)}"


def to_fill_in(count: int) -> list[str]:
    """Gaps for values that only the user knows, where a wrong guess would be pasted."""
    return [f"?{number}" for number in range(1, count + 1)]


def as_key(name: str) -> str:
    """A name as a key of TOML."""
    return name if re.fullmatch(r"[\w-]+", name, re.ASCII) else _quoted(name)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")

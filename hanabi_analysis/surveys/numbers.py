"""Numbers as people and survey tools write them, and the range that some may come from."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hanabi_analysis.study.codebook import PLAIN_NUMBER
from hanabi_analysis.study.unsettled import as_toml
from hanabi_analysis.text import number

_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL = re.compile(r"[-+]?(?:[\d\s.]*(,)|[\d\s,]*(\.))\d+")
_LABELED = (  # as "1 (Very low)" and "Fully - 5"
    re.compile(r"(?P<code>-?\d{1,3})\s*[-\u2013=:.)(\n]\s*(?P<words>[^\W\d]\D*?)\)?"),
    re.compile(r"(?P<words>\D+?)\s*(?:[-\u2013=:]\s|[(\n])\s*(?P<code>-?\d{1,3})\)?"),
)
_USUAL_RANGES = ((1, 5), (1, 7), (1, 10), (0, 10), (0, 100))
_MISSING_CODES = (77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999)


class Offer(NamedTuple):
    """A range for ``study.toml`` that the user must confirm, and codes that may mean no answer."""

    low: float
    high: float
    missing: tuple[float, ...]

    @property
    def lines(self) -> str:
        """As settings."""
        lines = [f"range = {as_toml([self.low, self.high])}"]
        if self.missing:
            lines.append(f"missing = {as_toml(self.missing)}")
        return "\n".join(lines)


def code_and_words(text: str) -> tuple[str | None, str]:
    """The number in an answer, and the words beside it.

    >>> code_and_words("1 - Strongly agree"), code_and_words("4,50"), code_and_words("Often")
    (('1', 'Strongly agree'), ('4.5', ''), (None, 'Often'))
    """
    if value := number(text):
        return value, ""
    for pattern in _LABELED:
        if match := pattern.fullmatch(text):
            return number(match["code"]), match["words"].strip()
    return None, text


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """Those that these numbers show beyond doubt, as ``0.871`` does and ``1.200`` does not."""
    clear = (_DECIMAL.fullmatch(text) for text in texts if not _THOUSANDS.fullmatch(text))
    return {match[1] or match[2] for match in clear if match}


def readings(text: str, marks: set[str]) -> list[str]:
    """What a number may mean, in a column with these `decimal_marks`.

    >>> readings("1,200", set()), readings("1,200", {","}), readings("1,200", {"."})
    (['1.2', '1200'], ['1.2'], ['1200'])
    """
    value = code_and_words(text)[0]
    if value is None or not _THOUSANDS.fullmatch(text):
        return [value] if value else []
    thousands = str(int(re.sub("[.,]", "", text)))
    if len(marks) != 1:
        return [value, thousands]
    return [value] if marks <= set(text) else [thousands]


def offer(texts: Sequence[str]) -> Offer | None:
    """The usual range that these answers fit, if most are numbers."""
    codes = (code_and_words(text)[0] for text in texts if not re.fullmatch(r"0\d\d+", text))
    numbers = [float(code) for code in codes if code and PLAIN_NUMBER.fullmatch(code)]
    if len(numbers) <= len(texts) / 2:
        return None
    seen = sorted(set(numbers))
    below = [value for value in seen if value < 0 and value.is_integer()]
    is_lopsided = len(below) < 3 and seen[-1] > 0 and seen[0] != -seen[-1]
    odd = below if is_lopsided else []
    usual = [value for value in seen if value not in _MISSING_CODES and value not in odd]
    odd += [value for value in seen if usual and value > 3 * max(usual[-1], 1)]
    low, high = min(set(seen) - set(odd)), max(set(seen) - set(odd))
    fitting = [ends for ends in _USUAL_RANGES if ends[0] <= low and high <= ends[1]]
    if fitting and not any(fitting[0][0] <= value <= fitting[0][1] for value in odd):
        return Offer(*fitting[0], tuple(odd))
    return Offer(math.floor(low), max(math.ceil(high), math.floor(low) + 1), tuple(odd))

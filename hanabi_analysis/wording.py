"""Numbers, columns, answers and terms as a reader sees them.

An argument ``data`` is a frame that may carry a codebook.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from hanabi_analysis.metadata import Method, TermPart, method_of, words_for

MINUS = "\N{MINUS SIGN}"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS, _HUGE = 6, 1e12  # beyond these, a power of ten
_NOISE = 1e-12  # a value this far below the others is a rounding error of zero
_TITLES = {
    "ai": "AI",
    "alpha": "Cronbach's \N{GREEK SMALL LETTER ALPHA}",
    "dropped": "Left out",
    "gap": "Convention gap",
    "g": "Hedges' g",
    "is_first": "First game",
    "lower": "Lower bound",
    "upper": "Upper bound",
    "p_equivalence": "p (TOST)",
    "p_holm": "p (Holm)",
    "p_term": "p (whole term)",
    "p_wilcoxon": "p (Wilcoxon)",
    "sd_group": "SD between groups",
    "sd_residual": "Residual SD",
    "strict_score": "Score, strike-outs as 0",
    "strikeout": "Strike-out",
    "strikeouts": "Strike-outs",
    "sum_sq": "Sum of squares",
    "tau": "Kendall's τ",
    "tost_lower": "TOST lower bound",
    "tost_upper": "TOST upper bound",
    **{symbol: symbol for symbol in ("df", "n", "p", "r", "t")},
}
_ABBREVIATIONS = {"ai": "AI", "id": "ID", "sd": "SD", "se": "SE", "log10": "log₁₀"}
_CALL = re.compile(r"(log|scale|C)\(`?(.+?)`?\)")
_UNITS = {"log": " (log)", "scale": " (per SD)"}
_IN_GRID = re.compile(r"(.+?)(?: - (.+)| \[(.+)\])", re.S)  # Qualtrics, and Google Forms
_PART = re.compile(r"(.+?)(?:\[(.*?)\])?(?::(?! )|$)")  # of a term: a variable, and maybe a level


def p_value(p: float) -> str:
    """Four decimals, or a bound."""
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def p_phrase(p: float) -> str:
    """As `p_value`, to stand in a sentence."""
    return "p < 0.0001" if p < 0.0001 else f"p = {p_value(p)}"


def apa_p(p: float) -> str:
    """Such as ``p = .032``."""
    if not 0.001 <= p <= 0.999:
        return "p < .001" if p < 0.001 else "p > .999"
    return f"p = {apa_number(p, 3, bounded=True)}"


def apa_number(value: float, digits: int, bounded: bool = False) -> str:
    """With a true minus sign. A ``bounded`` number cannot exceed 1, and has no leading zero."""
    text = f"{value:z.{digits}f}".replace("-", MINUS)
    return text.replace("0.", ".", 1) if bounded and text.lstrip(MINUS).startswith("0.") else text


def apa_interval(
    value: float, lower: float, upper: float, level: float, bounded: bool = False
) -> list[str]:
    """The value, and its interval if it has one, to a precision that shows their difference."""
    spread = (upper - lower) / 2 if upper > lower else abs(value)
    digits = decimals(10 * spread if bounded else spread)
    bounds = ", ".join(apa_number(x, _not_zero(x, digits), bounded) for x in (lower, upper))
    interval = [] if math.isnan(lower) else [f"{100 * level:g}% CI [{bounds}]"]
    return [apa_number(value, digits, bounded), *interval]


def decimals(spread: float) -> int:
    """Two decimal places, or as many as show two digits of a smaller ``spread``."""
    return max(2, 1 - _exponent(spread)) if 0 < spread < math.inf else 2


def numbers(values: list[float], digits: int) -> list[str]:
    """A column, with the same decimals all the way down unless a value would then print as zero."""
    sizes = _sizes(values)
    decimals, largest = _decimals(sizes, digits), max(sizes, default=0)
    return [_number(0 if abs(v) < _NOISE * largest else v, decimals) for v in values]


def intervals(rows: list[tuple[float, float, float]], digits: int) -> list[str]:
    """Such as ``3.91 [2.05, 5.76]``. A narrow interval gets the decimals that show its width."""
    usual = _decimals(_sizes(value for row in rows for value in row), digits)
    return [_interval(*row, usual) for row in rows]


def title(column: str, data: object) -> str:
    """A column's name in words: the question's, if ``data`` carries it."""
    if known := words_for(column, data).get("title") or _TITLES.get(column):
        return str(known)
    if column.endswith(" (R)"):
        return f"{title(column.removesuffix(' (R)'), data)} (R)"
    first, *rest = column.split("_") if column.isidentifier() else [column]
    capital = first[:1].upper() + first[1:] if first[:1].isascii() else first
    spelled = [_ABBREVIATIONS.get(first, capital), *(_ABBREVIATIONS.get(w, w) for w in rest)]
    return " ".join(spelled).strip()


def header(column: str, table: pd.DataFrame) -> str:
    """The title of a column in a printed table, where a result's own columns go by their role."""
    how = method_of(table)
    method = how.method if how else ""
    if column.removesuffix(" (R)") == "estimate" and {"odds_ratio", "contrast"} & set(table):
        return column.replace("estimate", "Log odds" if "odds_ratio" in table else "Difference")
    if column == "estimate" and method == "marginal_means":
        return "Marginal mean"
    if method == "sample" and column not in ("variable", "level", "all"):
        return column  # of a group
    if column == "groups" and how:
        return f"{how.group.capitalize()}s"
    if column in ("x", "y") and "tau" in table:
        return "Variable" if column == "x" else "With"
    return title(column, table)


def stem_and_item(title: str) -> tuple[str, str]:
    """A grid's question and one of its rows, as survey tools join them. Else the stem is empty."""
    found = _IN_GRID.fullmatch(title)
    return (found[1], found[2] or found[3]) if found else ("", title)


def as_text(value: object) -> str:
    """A value as text, the same for 3, 3.0 and "3"."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)


def answer(value: object, column: str, data: object) -> str:
    """One of a column's values in words."""
    return _answer(value, column, words_for(column, data))


def term(name: str, how: Method, data: object) -> str:
    """A model's term in words: ``ai[full]:log(game_number)`` is an AI by a logarithm."""
    texts = []
    for column, function, level in how.terms.get(name) or _read_term(name):
        text = title(column, data) + _UNITS.get(function, "")
        texts.append(text if level is None else f"{text}: {answer(level, column, data)}")
    return " \N{MULTIPLICATION SIGN} ".join(texts)


def contrast(name: str, how: Method, data: object) -> str:
    """A contrast of two levels in words, with a true minus sign."""
    return sides_joined(name, how, MINUS, lambda side: answer(side, how.factor or "", data))


def sides_joined(name: str, how: Method, joint: str, word: Callable[[str], str] = str) -> str:
    """A contrast's sides around ``joint``, unless a level's own dash would leave them unclear.

    A contrast that came without its sides, as in a user's own frame, is read as ``"b - a"``.
    """
    sides = how.sides.get(name) or name.split(" - ")
    is_clear = len(sides) == 2 and not any(" - " in side for side in sides)
    return f" {joint} ".join(map(word, sides)) if is_clear else name


def namer(column: str, data: pd.DataFrame) -> Callable[[object], str]:
    """What puts a column's values in words, be they terms, contrasts, variables or answers."""
    how, words = method_of(data) or Method(), words_for(column, data)
    if column == "contrast":
        return lambda value: contrast(str(value), how, data)
    if column == "term" and how.method != "bootstrap":
        return lambda value: term(str(value), how, data)
    if column in ("variable", "by", "outcome") or (column in ("x", "y") and "tau" in data):
        return lambda value: title(str(value), data)
    return lambda value: _answer(value, column, words)


def _not_zero(bound: float, digits: int) -> int:
    """More digits for a bound that would print as zero, and so hide which side of it it lies."""
    return -_exponent(bound) if 1e-6 * 10**-digits < abs(bound) < 0.5 * 10**-digits else digits


def _interval(estimate: float, lower: float, upper: float, decimals: int) -> str:
    largest = max(_sizes([estimate, lower, upper]), default=0)
    row = [0 if abs(v) < _NOISE * largest else v for v in (estimate, lower, upper)]
    if _NOISE * largest < (half := (upper - lower) / 2) < 10**-decimals:
        decimals = -_exponent(half / 3)
    power = ""
    if largest and decimals > _MOST_DECIMALS and (exponent := _exponent(largest)) < -3:
        row, power = [v / 10**exponent for v in row], _power(exponent)
        decimals = max(decimals + exponent, 1)
    center, low, high = (_number(value, decimals) for value in row)
    bounds = f" [{low}, {high}]" if low or high else ""
    return f"{center}{bounds}{power}".strip()


def _sizes(values: Iterable[float]) -> list[float]:
    return [abs(value) for value in values if value and math.isfinite(value)]


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _decimals(sizes: list[float], digits: int) -> int:
    """``digits``; more if all the values are small, and fewer if they are all in the thousands."""
    if not sizes:
        return digits
    if max(sizes) < 10 ** (1 - digits) and digits > 0:
        return min(digits, 2) - 1 - _exponent(max(sizes))
    return max(0, min(digits, digits + 2 - _exponent(min(sizes))))


def _number(value: float, decimals: int) -> str:
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if value and round(value, decimals) == 0:
        decimals = -_exponent(float(f"{value:.0e}"))
    if abs(value) >= _HUGE or (decimals > _MOST_DECIMALS and 0 < abs(value) < 1e-3):
        mantissa, exponent = f"{value:.1e}".split("e")
        return mantissa + _power(int(exponent))
    return "0" if not value and decimals > _MOST_DECIMALS else f"{value:z,.{decimals}f}"


def _power(exponent: int) -> str:
    return f" \N{MULTIPLICATION SIGN} 10{str(exponent).translate(_SUPERSCRIPTS)}"


def _answer(value: object, column: str, words: dict[str, Any]) -> str:
    text = as_text(value)
    if column == "ending":
        return text.replace("strikeout", "strike-out").replace("_", " ")
    return str(words.get("labels", {}).get(text) or {"True": "yes", "False": "no"}.get(text, text))


def _read_term(name: str) -> Iterator[TermPart]:
    """The parts of a term that came without them, as in a user's own frame or a CSV file."""
    for part in _PART.finditer(name.replace("(Intercept)", "Intercept")):
        call = _CALL.fullmatch(part[1])
        yield TermPart(call[2], call[1], part[2]) if call else TermPart(part[1], "", part[2])

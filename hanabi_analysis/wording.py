"""Numbers, columns, answers and terms as a reader sees them."""

import math
import re
from collections.abc import Callable, Iterable

import pandas as pd

from hanabi_analysis.metadata import wording_of
from hanabi_analysis.stats.results import analysis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS, _HUGE = 6, 1e12  # beyond these, a power of ten
_NOISE = 1e-12  # a value this far below the others is a rounding error of zero


def p_value(p: float) -> str:
    """Four decimals, or a bound."""
    return "<0.0001" if p < 0.0001 else f"{p:.4f}"


def numbers(values: list[float], digits: int) -> list[str]:
    """A column, with the same decimals all the way down unless a value would then print as zero."""
    sizes = _sizes(values)
    decimals, largest = _decimals(sizes, digits), max(sizes, default=0)
    return [_number(0 if abs(v) < _NOISE * largest else v, decimals) for v in values]


def intervals(rows: list[tuple[float, float, float]], digits: int) -> list[str]:
    """Such as ``3.91 [2.05, 5.76]``. A narrow interval gets the decimals that show its width."""
    usual = _decimals(_sizes(value for row in rows for value in row), digits)
    return [_interval(*row, usual) for row in rows]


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


# Columns, answers and a model's terms in words. ``data`` is a frame that may carry a codebook.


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


def title(column: str, data: object) -> str:
    """A column's name in words: the question's, if ``data`` carries it."""
    if known := wording_of(data).get(column, {}).get("title") or _TITLES.get(column):
        return str(known)
    if column.endswith(" (R)"):
        return f"{title(column.removesuffix(' (R)'), data)} (R)"
    first, *rest = column.split("_") if column.isidentifier() else [column]
    capital = first[:1].upper() + first[1:] if first[:1].isascii() else first
    spelled = [_ABBREVIATIONS.get(first, capital), *(_ABBREVIATIONS.get(w, w) for w in rest)]
    return " ".join(spelled).strip()


def stem_and_item(title: str) -> tuple[str, str]:
    """A grid's question and one of its rows, as survey tools join them. Else the stem is empty."""
    found = _IN_GRID.fullmatch(title)
    return (found[1], found[2] or found[3]) if found else ("", title)


def answer(value: object, column: str, data: object) -> str:
    """One of a column's values in words."""
    labels = wording_of(data).get(column, {}).get("labels", {})
    text = f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)
    if column == "ending":
        return text.replace("strikeout", "strike-out").replace("_", " ")
    return str(labels.get(text) or {"True": "yes", "False": "no"}.get(text, text))


def term(name: str, data: object) -> str:
    """A model's term in words: ``ai[full]:log(game_number)`` is an AI by a logarithm."""
    parts = []
    for part in _PART.finditer(name.replace("(Intercept)", "Intercept")):
        call = _CALL.fullmatch(part[1])
        column = call[2] if call else part[1]
        text = title(column, data)
        text += _UNITS.get(call[1], "") if call else ""
        parts.append(text if part[2] is None else f"{text}: {answer(part[2], column, data)}")
    return " \N{MULTIPLICATION SIGN} ".join(parts)


def contrast(name: str, factor: str, data: object) -> str:
    """``"b - a"``, for two levels of ``factor``, in words and with a true minus sign."""
    sides = name.split(" - ")
    if len(sides) != 2:  # a level has a dash of its own
        return name
    return " \N{MINUS SIGN} ".join(answer(side, factor, data) for side in sides)


def namer(column: str, data: pd.DataFrame) -> Callable[[object], str]:
    """What puts a column's values in words, be they terms, contrasts, variables or answers."""
    how = analysis(data)
    if column == "contrast":
        return lambda value: contrast(str(value), (how and how.factor) or "", data)
    if column == "term" and not (how and how.method == "bootstrap"):
        return lambda value: term(str(value), data)
    if column in ("variable", "by", "outcome") or (column in ("x", "y") and "tau" in data):
        return lambda value: title(str(value), data)
    return lambda value: answer(value, column, data)

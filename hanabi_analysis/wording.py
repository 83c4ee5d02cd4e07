"""Numbers, columns, answers and terms as a reader sees them, in plain text, HTML and LaTeX.

An argument ``data`` is a frame that may carry a codebook.
"""

import html
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import dropwhile
from typing import Any, Self

import numpy as np
import pandas as pd

from hanabi_analysis.metadata import Method, TermPart, computed_columns, method_of, words_for

MINUS = "\N{MINUS SIGN}"
SYMBOL = "\ufdd0"  # stands before a symbol of `Prose`; Unicode keeps it for such internal use
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS, _HUGE = 6, 1e12  # beyond these, a power of ten
_NOISE = 1e-12  # a value this far below the others, and below 1, is a rounding error of zero
_MEASURES = {
    "ai": "AI",
    "gap": "Convention gap",
    "is_first": "First game",
    "strict_score": "Score, strike-outs as 0",
    "strikeout": "Strike-out",
    "strikeouts": "Strike-outs",
}
_TITLES = _MEASURES | {
    "lower": "Lower bound",
    "upper": "Upper bound",
    **{symbol: symbol for symbol in ("df", "n", "p", "r", "t")},
}
_IN_RESULTS = {  # in any other frame, these names may mean anything
    "alpha": "Cronbach's \N{GREEK SMALL LETTER ALPHA}",
    "df_residual": "Residual df",
    "dropped": "Left out",
    "eta_squared": "Partial η²",
    "g": "Hedges' g",
    "p_equivalence": "p (TOST)",
    "p_holm": "p (Holm)",
    "p_term": "p (whole term)",
    "p_wilcoxon": "p (Wilcoxon)",
    "sd_group": "SD between groups",
    "sd_residual": "Residual SD",
    "sum_sq": "Sum of squares",
    "tau": "Kendall's τ",
    "tost_lower": "TOST lower bound",
    "tost_upper": "TOST upper bound",
    "with_unfinished": "With unfinished games",
}
_ROLES = {("marginal_means", "estimate"): "Marginal mean", ("anova", "statistic"): "χ²"}
_ABBREVIATIONS = {"ai": "AI", "id": "ID", "sd": "SD", "se": "SE", "log10": "log₁₀"}
_CALL = re.compile(r"(log|scale|C)\(`?(.+?)`?\)")
_UNITS = {"log": " (log)", "scale": " (per SD)"}
_IN_GRID = re.compile(r"(.+?)(?: - (.+)| \[(.+)\])", re.S)  # Qualtrics, and Google Forms
_PART = re.compile(r"(.+?)(?:\[(.*?)\])?(?::(?! )|$)")  # of a term: a variable, and maybe a level
_VARIABLE = re.compile(r"(?:log|scale|C)\((?:`.+?`|.+?)\)|`.+?`|[\w.]+|\s*([~+*:])\s*")
_OPERATORS = {"~": " on ", "+": ", ", "*": " crossed with ", ":": " \N{MULTIPLICATION SIGN} "}
_DASHED = re.compile(r"\s[-\u2013\u2212]\s|\d[-\u2013]\d")
_ODDS_RATIO = r"(?i)^(odds.?ratio|or)$"
_AIS = ("agent", "partner")  # the columns that name AIs, beside ``ai``
_NOUNS = ("block", "deck", "game", "group", "participant", "player", "subject", "team")
MATH_SIGNS = {
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{PRIME}": "'",
    "\N{MICRO SIGN}": r"\mu",
    "\\": r"\backslash",
    "~": r"\sim",
    "≥": r"\geq",
    "≤": r"\leq",
    "≠": r"\neq",
    "≈": r"\approx",
    "±": r"\pm",
    "÷": r"\div",
    "·": r"\cdot",
    "∞": r"\infty",
    "√": r"\surd",
    "✓": r"\surd",
    "✗": r"\times",
    "∈": r"\in",
    "∑": r"\sum",
    "∆": r"\Delta",
    "→": r"\rightarrow",
    "←": r"\leftarrow",
    "↔": r"\leftrightarrow",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "°": r"^\circ",
    "«": r"\ll",
    "»": r"\gg",
    **{char: char for char in "<>|"},
}
_ESCAPES = str.maketrans(
    {
        **{char: "\\" + char for char in "&%$#{}"},
        **{char: f"${command}$" for char, command in MATH_SIGNS.items()},
        **dict.fromkeys(map(chr, [*range(32), *range(127, 160)]), " "),
        **dict.fromkeys("\N{THIN SPACE}\N{NARROW NO-BREAK SPACE}", r"\,"),
        "\N{EM SPACE}": r"\hspace*{1em}",
        "_": r"\_\allowbreak{}",
        "^": r"\textasciicircum{}",
        '"': r"\texttt{\char34}",
        "`": r"\`{}",
    }
)
# One by itself is a symbol. Several are a word, which needs a Greek font as other scripts do.
_GREEK = re.compile(
    r"(?<![\u0370-\u03ff])[\u03b1-\u03be\u03c0\u03c1\u03c3-\u03c9ΓΔΘΛΞΠΣΦΨΩ](?![\u0370-\u03ff])"
)
_SCRIPTS = {"^": re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+"), "_": re.compile("[₀-₉ₚ]+")}
# What pdflatex cannot set by default. The last are in its font encoding T1.
_FOREIGN = re.compile(
    r"[^ -~\xa0-\u017eǍ-ǔȘ-ț\u2010-\u2016\u2018\u2019“”…€†‡•‰™№℃ﬀ-ﬄ]+"
    r"|[ĦħĸĿŀŉŦŧ]|([ÐðÞþĐđŊŋĄąĘęĮįŲų])"
)


class Prose(str):
    """Text that knows its statistical symbols, which are given with `SYMBOL` before them."""

    marked: str

    def __new__(cls, *texts: str) -> Self:
        marked = " ".join(getattr(text, "marked", text) for text in texts if text)
        prose = super().__new__(cls, marked.replace(SYMBOL, ""))
        prose.marked = marked
        return prose

    def pieces(self) -> list[tuple[str, bool]]:
        """The text in pieces, each with whether it is a symbol."""
        pieces = re.split(f"{SYMBOL}([A-Za-z]*)", self.marked)
        return [(piece, i % 2 == 1) for i, piece in enumerate(pieces) if piece]

    def html(self) -> str:
        """With the symbols in italics."""
        return "".join(f"<i>{s}</i>" if italic else html.escape(s) for s, italic in self.pieces())

    def latex(self) -> str:
        """With the symbols in italics. What pdflatex cannot set prints there as its code point."""
        text = "".join(rf"\textit{{{s}}}" if italic else escape(s) for s, italic in self.pieces())
        text = re.sub(r"(?<=\\textit\{\w\}) (=|\$[<>]\$) ", r"~\1~", text)
        return _FOREIGN.sub(_for_any_engine, text)


def escape(text: str) -> str:
    """Text that prints as itself. Scripts other than Latin need XeLaTeX or LuaLaTeX."""
    text = re.sub("-(?=-)", "-{}", unicodedata.normalize("NFC", text).translate(_ESCAPES))
    for mark, pattern in _SCRIPTS.items():
        for run in sorted(set(pattern.findall(text)), key=len, reverse=True):
            digits = unicodedata.normalize("NFKC", run).replace("\N{MINUS SIGN}", "-")
            text = text.replace(run, f"${mark}{{{digits}}}$")
    text = re.sub(r"\b([np]) (=|\$[<>]\$) ", r"\1~\2~", _GREEK.sub(_letter, text))
    # After the \\ that ends a row, these would be read as its options.
    return re.sub(r"^(\s*)([*\[])", r"\1{\2}", text)


def p_value(p: float) -> str:
    """Such as ``.032`` or ``<.001``, with more decimals where they show the side of .05."""
    if p < 0.001:
        return "<.001"
    if p > 0.999:
        return ">.999"
    places = 3
    while round(p, places) == 0.05 and not math.isclose(p, 0.05):
        places += 1
    return apa_number(p, places, bounded=True)


def apa_p(p: float) -> str:
    """Such as ``p = .032``."""
    text = p_value(p)
    return f"p {text[0]} {text[1:]}" if text[0] in "<>" else f"p = {text}"


def apa_number(value: float, digits: int, bounded: bool = False) -> str:
    """With a true minus sign. A ``bounded`` number cannot exceed 1, and has no leading zero."""
    is_extreme = abs(value) >= _HUGE or digits > _exponent(_HUGE)  # as an odds ratio can be
    return _apa(_number(value, digits) if is_extreme else f"{value:z.{digits}f}", bounded)


def apa_interval(
    value: float,
    lower: float,
    upper: float,
    level: float,
    bounded: bool = False,
    ratio: bool = False,
) -> list[str]:
    """The value, and its interval if it has one, to a precision that shows their difference."""
    spread = (upper - lower) / 2 if upper > lower else abs(value)
    digits = decimals(10 * spread if bounded else spread)
    texts = _precise(value, lower, upper, digits, ratio)
    center, low, high = (_apa(text.replace(",", ""), bounded) for text in texts)
    if math.isnan(lower):
        return [center]
    return [center, f"{100 * level:g}% CI [{low}, {high}]"]


def decimals(spread: float) -> int:
    """Two decimal places, or as many as show two digits of a smaller ``spread``."""
    return max(2, 1 - _exponent(spread)) if 0 < spread < math.inf else 2


def numbers(values: list[float], digits: int, ratio: bool = False) -> list[str]:
    """A column, with the same decimals all the way down unless a value would then print as zero."""
    decimals = _decimals(_sizes(values), digits)
    if ratio:
        return [_number(value, _of_ratio(value, decimals)) for value in values]
    return [_number(value, decimals, mantissa_decimals=2) for value in _without_noise(values)]


def intervals(
    rows: list[tuple[float, float, float]], digits: int, ratio: bool = False
) -> list[str]:
    """Such as ``3.91 [2.05, 5.76]``. A narrow interval gets the decimals that show its width."""
    usual = _decimals(_sizes(value for row in rows for value in row), digits)
    return [_interval(list(row), usual, ratio) for row in rows]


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


def phrase(name: str, data: object) -> str:
    """A variable inside a sentence, such as ``block`` for ``C(block)``. A question is in quotes."""
    call = _CALL.fullmatch(name)
    column, unit = (call[2], _UNITS.get(call[1], "")) if call else (name.strip("`"), "")
    text, words = title(column, data), words_for(column, data)
    if (words.get("title") and not words.get("measured")) or "," in _MEASURES.get(column, ""):
        return f"“{text}”{unit}"
    if len(column) == 1 or (column in _TITLES and column not in _MEASURES):
        return column + unit
    is_ours = column[:1].islower() and not text[1:2].isupper()  # the capital, that is
    return (text[:1].lower() + text[1:] if is_ours else text) + unit


def groups(how: Method, data: object) -> str:
    """What a model's groups are, such as ``participants``."""
    unit = how.group if how.group != "group" else how.items.get("unit") or how.group
    return f"{unit}s" if unit in _NOUNS else f"levels of {phrase(unit, data)}"


def sample(n: float, count: float | None, how: Method, data: object) -> str:
    """Such as ``31 from 16 participants``. With no groups, or a row for each, it is just ``31``."""
    if count is None or pd.isna(count) or count == n:
        return f"{n:,.0f}"
    return f"{n:,.0f} from {count:,.0f} {groups(how, data)}"


def note(how: Method, data: object) -> list[str]:
    """The sentences on how a result was computed, with its columns and formula in words."""
    items = {"of_outcome": f" of {phrase(how.outcome or '', data)}", **how.items}
    for key, text in items.items():
        if text and key in ("unit", "slopes", "y"):
            items[key] = phrase(text, data)
        elif text and key == "formula":  # several have a line each
            items[key] = " or ".join(_formula(line, data) for line in text.split("\n"))
        elif text and key == "event":
            items[key] = event(how, data)
    if how.events:
        items["event"] = " or ".join(event(replace(how, outcome=y), data) for y in how.events)
    return replace(how, items=items).note()


def event(how: Method, data: object) -> str:
    """The event whose odds a logistic or ordinal model gives."""
    column = how.outcome or ""
    outcome = phrase(column, data)
    is_question = outcome.startswith("“")
    if how.method == "ordinal":
        return f"a higher {'answer to' if is_question else 'value of'} {outcome}"
    value = how.events.get(column) or how.items.get("event") or "True"
    if column == "strikeout" and value == "True":
        return "a strike-out"
    subject = outcome if is_question else f"“{outcome}”"
    return f"{subject} being {'true' if value == 'True' else answer(value, column, data)}"


def header(column: str, table: pd.DataFrame) -> str:
    """The title of a column in a printed table, where a result's own columns go by their role."""
    how = method_of(table)
    if column in ("lower", "upper") and (has_log_odds(table) or _bound_log_odds(table)):
        return f"{title(column, table)} (log odds)"
    if how is None:
        return title(column, table)
    if column.endswith(" (R)"):
        return f"{header(column.removesuffix(' (R)'), table)} (R)"
    if column == "estimate" and has_log_odds(table):
        return "Log odds"
    if column == "estimate" and "contrast" in table:
        return "Difference"
    if (how.method, column) in _ROLES:
        return _ROLES[how.method, column]
    if how.method == "sample" and column not in ("variable", "level", "all"):
        return answer(column, how.factor or "", table)  # of a group
    if column == "groups":
        return title(groups(how, table), None)
    if column in ("x", "y") and "tau" in table:
        return "Variable" if column == "x" else "With"
    return _IN_RESULTS.get(column) or title(column, table)


def has_log_odds(table: pd.DataFrame) -> bool:
    """Whether this is a result whose estimates and bounds are the logarithms of its odds ratios."""
    if "odds_ratio" in table:
        return "odds_ratio" in computed_columns(table)
    return (method_of(table) or Method()).method in ("logistic", "ordinal")


def _bound_log_odds(table: pd.DataFrame) -> bool:
    """Whether ``lower`` and ``upper`` lie around the logarithm of an odds ratio, even if rounded.

    The bounds of the odds ratio itself never do.
    """
    floats = table.select_dtypes("float").astype(float)
    floats = floats.loc[:, ~floats.columns.duplicated()]
    if not {"lower", "upper"} <= set(floats):
        return False
    with np.errstate(over="ignore"):
        middle = np.exp((floats.lower + floats.upper) / 2)
    ratios = floats.filter(regex=_ODDS_RATIO)
    return bool(ratios.sub(middle, axis=0).abs().le(0.06 * (1 + middle), axis=0).any(axis=None))


def stem_and_item(title: str) -> tuple[str, str]:
    """A grid's question and one of its rows, as survey tools join them. Else the stem is empty."""
    found = _IN_GRID.fullmatch(title)
    return (found[1], found[2] or found[3]) if found else ("", title)


def as_text(value: object) -> str:
    """A value as text, the same for 3, 3.0 and "3"."""
    return f"{value:.0f}" if isinstance(value, float) and value.is_integer() else str(value)


def answer(value: object, column: str, data: object) -> str:
    """One of a column's values in words."""
    return _answer(value, column, words_for("ai" if column in _AIS else column, data))


def term(name: str, how: Method, data: object, in_sentence: bool = False) -> str:
    """A model's term in words: ``ai[full]:log(game_number)`` is an AI by a logarithm."""
    if how.method == "ordinal" and "|" in name and name not in how.terms:  # a threshold
        return " | ".join(answer(side, how.outcome or "", data) for side in name.split("|"))
    texts = []
    for column, function, level in how.terms.get(name) or _read_term(name):
        text = (phrase if in_sentence else title)(column, data) + _UNITS.get(function, "")
        if level:
            levels = answer(level, column, data)
            if reference := _reference(name, column, how):
                levels += f" against {answer(reference, column, data)}"
            text += f" ({levels})" if in_sentence else f": {levels}"
        texts.append(text)
    return _OPERATORS[":"].join(texts)


def held(names: Iterable[str], how: Method, data: object) -> str:
    """Such as ``where AI is outer``: these terms hold only there, if they also interact."""
    owns = [{part[0] for part in how.terms.get(name, ())} for name in names]
    values = {}
    for parts in how.terms.values():
        for own in (own for own in owns if own and own < {part[0] for part in parts}):
            for column, function, _ in (part for part in parts if part[0] not in own):
                zero = {"log": "1", "scale": "at its mean"}.get(function, "0")
                values[column] = how.baselines.get(column, zero)
    if how.method == "anova":  # only type III holds anything, and it averages over factors
        is_third = how.items.get("sums") == "type III"
        numbers = [name for name in values if is_third and name not in how.baselines]
        values = dict.fromkeys(numbers, "at its mean")
    return where(values, data)


def within(columns: Iterable[str], how: Method) -> list[str]:
    """The factors at whose levels a result's contrasts hold. They followed its own columns."""
    columns = how.columns or columns
    return [name for name in dropwhile("dropped".__ne__, columns) if name in how.baselines]


def where(values: Mapping[str, object], data: object) -> str:
    """Such as ``where AI is outer and score is 5``; empty without ``values``."""
    each = [f"{phrase(name, data)} is {answer(v, name, data)}" for name, v in values.items()]
    return f"where {' and '.join(each)}" if each else ""


def contrast(name: str, how: Method, data: object, joint: str = MINUS) -> str:
    """A contrast's two levels in words. One that came without them is read as ``"b - a"``."""
    sides = [_level(side, how, data) for side in how.sides.get(name) or name.split(" - ")]
    quoted = [f"“{side}”" for side in sides] if any(map(_DASHED.search, sides)) else sides
    return f" {joint} ".join(quoted) if len(sides) == 2 else name


def namer(column: str, data: pd.DataFrame) -> Callable[[object], str]:
    """What puts a column's values in words: answers, or a result's terms and contrasts."""
    how, words = method_of(data), words_for("ai" if column in _AIS else column, data)
    if how is None or how.method in ("means", "marginal_means"):  # its groups are the user's
        return lambda value: _answer(value, column, words)
    if column in ("level", "versus") and "versus" in data:
        return lambda value: _level(str(value), how, data)
    if column == "contrast":
        return lambda value: contrast(str(value), how, data)
    if column == "term" and how.method != "bootstrap":
        return lambda value: term(str(value), how, data)
    if column in ("variable", "by", "outcome") or (column in ("x", "y") and "tau" in data):
        return lambda value: title(str(value), data)
    return lambda value: _answer(value, column, words)


def _reference(name: str, column: str, how: Method) -> str | None:
    """The level with which a coefficient compares its level of ``column``.

    There is none if the first level has a coefficient too, as each AI has in ``ai:score``.
    """
    first = how.baselines.get(column)
    variables = [part[0] for part in how.terms.get(name, ())]
    for parts in how.terms.values():
        is_same_term = [part[0] for part in parts] == variables
        if is_same_term and any(part[0] == column and part[2] == first for part in parts):
            return None
    return first


def _formula(formula: str, data: object) -> str:
    """Such as ``of score on AI, deck and block``."""
    last = formula.rfind("+")

    def word(found: re.Match[str]) -> str:
        if found.start(1) == last >= 0:
            return ", and " if "*" in formula else " and "
        return _OPERATORS.get(found[1]) or phrase(found[0], data)

    return "of " + _VARIABLE.sub(word, formula).removesuffix(" on 1")


def _level(level: str, how: Method, data: object) -> str:
    """A level of a result's factor in words, or a cell of several factors."""
    factors, parts = [part.column for part in _read_term(how.factor or "")], level.split(":")
    if len(parts) != len(factors):  # a name or a level has a colon of its own
        return answer(level, factors[0] if len(factors) == 1 else how.factor or "", data)
    return ", ".join(answer(value, name, data) for value, name in zip(parts, factors, strict=True))


def _for_any_engine(found: re.Match[str]) -> str:
    codes = "".join(f"[U+{ord(char):04X}]" for char in found[0])
    stand_in = rf"\fontencoding{{T1}}\selectfont {found[1]}" if found[1] else codes
    return rf"\ifdefined\Umathchar {found[0]}\else{{{stand_in}}}\fi{{}}"


def _letter(match: re.Match[str]) -> str:
    name = unicodedata.name(match[0]).split()[-1].replace("LAMDA", "LAMBDA")
    return f"$\\{name.title() if match[0].isupper() else name.lower()}$"


def _apa(number: str, bounded: bool) -> str:
    text = number.replace("-", MINUS)
    return text.replace("0.", ".", 1) if bounded and text.lstrip(MINUS).startswith("0.") else text


def _precise(estimate: float, lower: float, upper: float, decimals: int, ratio: bool) -> list[str]:
    """The three as text. None prints as zero unless it is, and the bounds print apart."""
    row = [estimate, lower, upper] if ratio else _without_noise([estimate, lower, upper])
    texts, half = [], (upper - lower) / 2
    for is_bound, value in zip((False, True, True), row, strict=True):
        places = _of_ratio(value, decimals) if ratio else decimals
        while ratio and is_bound and round(value, places) == 1 and not math.isclose(value, 1):
            places += 1  # to show on which side of 1 it lies
        mantissa_decimals = 1
        if _NOISE * abs(value) < half < abs(value) < math.inf:
            mantissa_decimals = max(1, _exponent(value) - _exponent(half / 3))
        texts.append(_number(value, places, mantissa_decimals))
    return texts


def _of_ratio(value: float, decimals: int) -> int:
    """The decimals that show two digits of a ratio, for which 0.005 and 0.014 are far apart."""
    return max(decimals, 1 - _exponent(value)) if 0 < value < math.inf else decimals


def _without_noise(values: list[float]) -> list[float]:
    least = _NOISE * min(max(_sizes(values), default=0), 1)
    return [0 if abs(value) < least else value for value in values]


def _interval(row: list[float], decimals: int, ratio: bool) -> str:
    largest, half = max(_sizes(row), default=0), (row[2] - row[1]) / 2
    if _NOISE * largest < half < 10**-decimals:
        decimals = -_exponent(half / 3)
    power = ""
    if largest and decimals > _MOST_DECIMALS and (exponent := _exponent(largest)) < -3:
        row, power = [v / 10**exponent for v in row], _power(exponent)
        decimals = max(decimals + exponent, 1)
    center, low, high = _precise(row[0], row[1], row[2], decimals, ratio)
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


def _number(value: float, decimals: int, mantissa_decimals: int = 1) -> str:
    """Never as zero unless it is. An extreme value is a mantissa and a power of ten."""
    if not math.isfinite(value):
        return "" if math.isnan(value) else "∞" if value > 0 else "-∞"
    if value and round(value, decimals) == 0:
        decimals = -_exponent(float(f"{value:.0e}"))
    if abs(value) >= _HUGE or (decimals > _MOST_DECIMALS and 0 < abs(value) < 1e-3):
        mantissa, exponent = f"{value:.{mantissa_decimals}e}".split("e")
        return mantissa + _power(int(exponent))
    return "0" if not value and decimals > _MOST_DECIMALS else f"{value:z,.{decimals}f}"


def _power(exponent: int) -> str:
    return f" \N{MULTIPLICATION SIGN} 10{str(exponent).translate(_SUPERSCRIPTS)}"


def _answer(value: object, column: str, words: dict[str, Any]) -> str:
    text, labels = as_text(value), words.get("labels", {})
    if text not in labels and column not in ("ai", *_AIS):  # one blank makes floats of codes
        text = re.sub(r"^(-?\d+)\.0$", r"\1", text)
    if column == "ending":
        return text.replace("strikeout", "strike-out").replace("_", " ")
    return str(labels.get(text) or {"True": "yes", "False": "no"}.get(text, text))


def _read_term(name: str) -> Iterator[TermPart]:
    """The parts of a name that a result does not list among its terms, such as its factor's."""
    for part in _PART.finditer(name.replace("(Intercept)", "Intercept")):
        call = _CALL.fullmatch(part[1])
        yield TermPart(call[2], call[1], part[2]) if call else TermPart(part[1], "", part[2])

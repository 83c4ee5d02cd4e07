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

import pandas as pd

from hanabi_analysis.metadata import Method, TermPart, method_of, words_for

MINUS = "\N{MINUS SIGN}"
SYMBOL = "\ufdd0"  # stands before a symbol of `Prose`; Unicode keeps it for such internal use
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_MOST_DECIMALS, _HUGE = 6, 1e12  # beyond these, a power of ten
_NOISE = 1e-12  # a value this far below the others is a rounding error of zero
_MEASURES = {
    "ai": "AI",
    "gap": "Convention gap",
    "is_first": "First game",
    "strict_score": "Score, strike-outs as 0",
    "strikeout": "Strike-out",
    "strikeouts": "Strike-outs",
}
_TITLES = _MEASURES | {
    "alpha": "Cronbach's \N{GREEK SMALL LETTER ALPHA}",
    "df_residual": "Residual df",
    "dropped": "Left out",
    "g": "Hedges' g",
    "lower": "Lower bound",
    "upper": "Upper bound",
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
    **{symbol: symbol for symbol in ("df", "n", "p", "r", "t")},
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
    r"[^ -~\xa0-\u017e\u2013\u2014\u2018\u2019“”…€]+|[ĦħĸĿŀŉŦŧ]|([ÐðÞþĐđŊŋĄąĘęĮįŲų])"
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

    def latex(self, any_engine: bool = True) -> str:
        """With the symbols in italics. In ``any_engine``, pdflatex names what it cannot set."""
        text = "".join(rf"\textit{{{s}}}" if italic else escape(s) for s, italic in self.pieces())
        text = re.sub(r"(?<=\\textit\{\w\}) (=|\$[<>]\$) ", r"~\1~", text)
        return _FOREIGN.sub(_for_any_engine, text) if any_engine else text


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


def p_value(p: float, places: int = 3) -> str:
    """Such as ``.032`` or ``<.001``, with more decimals where they show the side of .05."""
    if not (least := 10**-places) <= p <= 1 - least:
        return f"<{p_value(least, places)}" if p < least else f">{p_value(1 - least, places)}"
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
    text = (_number(value, digits) if is_extreme else f"{value:z.{digits}f}").replace("-", MINUS)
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


def phrase(name: str, data: object) -> str:
    """A variable inside a sentence, such as ``block`` for ``C(block)``. A question is in quotes."""
    call = _CALL.fullmatch(name)
    column, unit = (call[2], _UNITS.get(call[1], "")) if call else (name.strip("`"), "")
    text, words = title(column, data), words_for(column, data)
    if (words and not words.get("measured")) or "," in _MEASURES.get(column, ""):
        return f"“{text}”{unit}"
    if column in _TITLES and column not in _MEASURES:  # a variable called g is not Hedges'
        return column + unit
    is_ours = column[:1].islower() and not text[1:2].isupper()  # the capital, that is
    return (text[:1].lower() + text[1:] if is_ours else text) + unit


def groups(how: Method, data: object) -> str:
    """What a model's groups are, such as ``participants``."""
    unit = how.group if how.group != "group" else how.items.get("unit") or how.group
    return f"{unit}s" if unit in _NOUNS else f"levels of {phrase(unit, data)}"


def sample(n: float, count: float | None, how: Method, data: object) -> str:
    """Such as ``31 from 16 participants``, of a model with ``count`` groups or with none."""
    return f"{n:,.0f}" + ("" if count is None else f" from {count:,.0f} {groups(how, data)}")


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
    return replace(how, items=items).note()


def event(how: Method, data: object) -> str:
    """That of which a logistic or ordinal model gives the odds."""
    outcome, value = phrase(how.outcome or "", data), how.items.get("event")
    if how.method == "ordinal":
        return f"a higher {'answer to ' if outcome[0] == '“' else ''}{outcome}"
    is_plain = value is None or (value in ("True", "1", "1.0") and outcome[0] != "“")
    return outcome if is_plain else f"{outcome} being {answer(value, how.outcome or '', data)}"


def header(column: str, table: pd.DataFrame) -> str:
    """The title of a column in a printed table, where a result's own columns go by their role."""
    how = method_of(table)
    method = how.method if how else ""
    if column.removesuffix(" (R)") == "estimate" and {"odds_ratio", "contrast"} & set(table):
        return column.replace("estimate", "Log odds" if "odds_ratio" in table else "Difference")
    if (method, column) in _ROLES:
        return _ROLES[method, column]
    if how and method == "sample" and column not in ("variable", "level", "all"):
        return answer(column, how.factor or "", table)  # of a group
    if column == "groups" and how:
        return title(groups(how, table), None)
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
    return _answer(value, column, words_for("ai" if column in _AIS else column, data))


def term(name: str, how: Method, data: object, in_sentence: bool = False) -> str:
    """A model's term in words: ``ai[full]:log(game_number)`` is an AI by a logarithm."""
    if how.method == "ordinal" and "|" in name and name not in how.terms:  # a threshold
        return " | ".join(answer(side, how.outcome or "", data) for side in name.split("|"))
    texts, parts = [], how.terms.get(name) or list(_read_term(name))
    for column, function, level in parts:
        text = (phrase if in_sentence else title)(column, data) + _UNITS.get(function, "")
        sides = [level, how.baselines.get(column) if in_sentence and len(parts) == 1 else None]
        if at := " against ".join(answer(s, column, data) for s in sides if level and s):
            text += f" ({at})" if in_sentence else f": {at}"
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
        values = {name: v for name, v in values.items() if is_third and name not in how.baselines}
    return where(values, data)


def within(columns: Iterable[str], how: Method) -> list[str]:
    """The factors at whose levels a result's contrasts hold. They follow its own columns."""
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
    """What puts a column's values in words, be they terms, contrasts, variables or answers."""
    how, words = method_of(data) or Method(), words_for("ai" if column in _AIS else column, data)
    if column in ("level", "versus") and "versus" in data:
        return lambda value: _level(str(value), how, data)
    if column == "contrast":
        return lambda value: contrast(str(value), how, data)
    if column == "term" and how.method != "bootstrap":
        return lambda value: term(str(value), how, data)
    if column in ("variable", "by", "outcome") or (column in ("x", "y") and "tau" in data):
        return lambda value: title(str(value), data)
    return lambda value: _answer(value, column, words)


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
    text, labels = as_text(value), words.get("labels", {})
    if text not in labels and column not in ("ai", *_AIS):  # one blank makes floats of codes
        text = re.sub(r"^(-?\d+)\.0$", r"\1", text)
    if column == "ending":
        return text.replace("strikeout", "strike-out").replace("_", " ")
    return str(labels.get(text) or {"True": "yes", "False": "no"}.get(text, text))


def _read_term(name: str) -> Iterator[TermPart]:
    """The parts of a term that came without them, as in a user's own frame or a CSV file."""
    for part in _PART.finditer(name.replace("(Intercept)", "Intercept")):
        call = _CALL.fullmatch(part[1])
        yield TermPart(call[2], call[1], part[2]) if call else TermPart(part[1], "", part[2])

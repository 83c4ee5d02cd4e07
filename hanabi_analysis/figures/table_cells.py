"""Choosing the columns of a table, and putting its cells in words."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from hanabi_analysis import wording
from hanabi_analysis.figures.result_tables import (
    ENDS,
    Parts,
    bounds_of,
    header,
    joined,
    kind_of,
    row_keys,
    with_named_bounds,
)
from hanabi_analysis.figures.table_notes import remarks
from hanabi_analysis.figures.typesetting import Grid, GridColumn
from hanabi_analysis.metadata import (
    Method,
    computed_columns,
    method_of,
)

_P_VALUE = re.compile(r"p(_(holm|term|wilcoxon|equivalence|val(ue)?|adj\w*|unc|corr))?( \(.*\))?")
_IDENTIFIER = re.compile(r"(?i)(.*[_ ])?(deck|game|id|participant|seed|year)")
_NUMBER_AS_TEXT = re.compile(r"([-<>]?\.?\d[\d,.]*%?( \(.{1,9}\))?)?")
_DETAILS = {
    *("se", "df", "p_term", "wilcoxon", "p_wilcoxon", "tost_lower", "tost_upper", "equivalent"),
    *("versus", "level_letters", "versus_letters", "sd_group", "sd_residual", "resamples"),
}


def grid(
    parts: Parts, by: str | None, chosen: list[str] | None, headers: Mapping[str, str], digits: int
) -> Grid:
    """``parts`` under their labels, which the column ``by`` holds, in the ``chosen`` columns."""
    parts = {label: _distinct(part) for label, part in parts.items()}
    # Parts of one row each need no headings: their labels make the first column.
    headed = by is not None and any(len(part) != 1 for part in parts.values())
    noted, headings, notes = remarks(parts, headed, chosen or [])

    shown = {label: _shown(part, chosen, digits) for label, part in parts.items()}
    if by is not None:
        shown = {label: part.assign(**{by: label}) for label, part in shown.items()}
    frame = joined(shown)
    if len(frame) < sum(map(len, parts.values())):
        notes.append("The thresholds between answers are not shown.")

    names = _in_order(frame, parts, by) if chosen is None else _as_chosen(frame, chosen)
    names = [name for name in names if name not in noted and not (headed and name == by)]
    twins = {f"{name} (R)": f"{text} (R)" for name, text in headers.items()}
    titles = {name: header(name, parts) for name in names} | twins | dict(headers)
    columns = _printed(frame[names], parts, titles, digits)
    if by is None and names[:2] == ["variable", "level"] and kind_of(parts[""]) == "sample":
        variables, levels, *groups = columns
        first, above = _nested(variables, levels)
        return Grid([first, *groups], above, " ".join(notes))
    starts = np.cumsum([0, *map(len, shown.values())]).tolist()
    return Grid(list(columns), dict(zip(starts, headings, strict=False)), " ".join(notes))


def _distinct(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with spaces after the column names that repeat."""
    names = list(frame.columns)
    return frame.set_axis([n + " " * names[:i].count(n) for i, n in enumerate(names)], axis=1)


def _shown(part: pd.DataFrame, chosen: list[str] | None, digits: int) -> pd.DataFrame:
    """The columns of a part that are to be printed, in words and with their bounds named."""
    if chosen is None:
        details = _details(part)
        names = [name for name in part.columns if name.removesuffix(" (R)") not in details]
    else:
        names = [name for name in chosen if name in part]
    shown = with_named_bounds(part).copy()
    for name, texts in _worded(part, digits).items():
        shown[name] = texts
    estimate = (method_of(part) or Method()).estimate
    if wording.has_log_odds(part) and "odds_ratio" in names and "estimate" not in names:
        shown, estimate = _as_odds(shown, part), "odds_ratio"
        if chosen is None and "lower" in names:  # the odds ratio takes the estimate's place
            names.remove("odds_ratio")
            place = names.index("lower")
            names[place:place] = ["odds_ratio", "odds_ratio (R)"]
    renamed = {end: f"{estimate}_{end}" for end in ENDS if end not in shown}
    names = [renamed.get(name, name) for name in names]
    return shown[[name for name in dict.fromkeys(names) if name in shown]]


def _details(part: pd.DataFrame) -> set[str]:
    """The columns of a result that are saved, but by default not shown."""
    if method_of(part) is None:
        return set()
    details = {
        name for name in ("sd_group", "sd_residual") if name in part and part[name].isna().all()
    }
    if {"estimate", *ENDS} <= set(part):
        details |= _DETAILS
        if "versus" in part:
            details.add("level")
    if wording.has_log_odds(part) and {"odds_ratio", *ENDS} <= set(part):
        details.add("estimate")
    if {"p", "p_holm", "lower"} <= set(part) and part.p.isna().equals(part.p_holm.isna()):
        details.add("p")
    if {"n", "groups"} <= set(part) and part.n.eq(part["groups"]).all():
        details.add("groups")
    return details


def _worded(part: pd.DataFrame, digits: int) -> dict[str, "pd.Series[Any]"]:
    """The columns that are printed as text: p-values, and all but numbers."""
    worded, factors = {}, (method_of(part) or Method()).baselines.keys() & row_keys(part)
    for name in part.columns:
        values = part[name]
        if not _is_number(values) or name in factors:
            word = wording.namer(name, part)
            texts = pd.Series([_text(value, word, digits) for value in values], part.index, object)
            worded[name] = texts.mask(values.isna())
        elif _is_p(name, part):
            worded[name] = values.astype(object).map(wording.p_value, na_action="ignore")
    return worded


def _is_p(name: str, part: pd.DataFrame) -> bool:
    """Whether to print a column as p-values, with three decimals and "<.001" for less.

    A user's own column must have a third decimal. Without one, its 0 may stand for .004.
    """
    if not _P_VALUE.fullmatch(name) or not is_float_dtype(part[name]):
        return False
    values = part[name].dropna()
    is_precise = method_of(part) is not None or (values.round(2) != values).any()
    return bool(is_precise and values.between(0, 1).all())


def _text(value: object, word: Callable[[object], str], digits: int) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float) and not value.is_integer():
        return wording.numbers([value], digits)[0]
    return word(value)


def _as_odds(shown: pd.DataFrame, result: pd.DataFrame) -> pd.DataFrame:
    """Show R's estimates and the intercept as odds too, and drop the thresholds."""
    odds = shown.copy()
    with np.errstate(over="ignore"):
        if "estimate (R)" in odds:
            odds["odds_ratio (R)"] = np.exp(odds["estimate (R)"])
        if "term" not in odds:
            return odds
        if "estimate" in odds:  # its bounds are those of the odds themselves
            intercept = result.term == "(Intercept)"
            odds.loc[intercept, "odds_ratio"] = np.exp(odds.estimate[intercept])
            odds.loc[intercept, "term"] = "Intercept (odds)"
    is_effect = result.term.isin(list((method_of(result) or Method()).terms))
    return odds[is_effect | ~result.term.str.contains("|", regex=False)]


def _as_chosen(frame: pd.DataFrame, chosen: list[str]) -> list[str]:
    """The columns in the order asked for. Bounds that were renamed stand where ``lower`` was."""
    place = chosen.index("lower") if "lower" in chosen else len(chosen)
    places = {name: i for i, name in enumerate(chosen)}
    return sorted(frame.columns, key=lambda name: places.get(name, place))


def _in_order(frame: pd.DataFrame, parts: Parts, by: str | None) -> list[str]:
    """The columns in print order: a simple effect's levels first, and related ones together."""
    places: dict[str, float] = {name: i for i, name in enumerate(frame.columns)}
    for part in parts.values():
        factors = wording.within(part.columns, method_of(part) or Method())
        places |= dict.fromkeys(factors, 0.5 if by in frame.columns[:1] else -1)
    for name, beside in {"df_residual": "df", "statistic": "F"}.items():
        places[name] = places.get(beside, places.get(name, 0))
    return sorted(frame.columns, key=lambda name: places[name])


def _printed(
    frame: pd.DataFrame, parts: Parts, headers: Mapping[str, str], digits: int
) -> Iterator[GridColumn]:
    """Each column as text. Any ``x`` shares its cells with ``x_lower`` and ``x_upper``."""
    numbers = set(frame.select_dtypes("number"))
    bounded = [name for name in frame.columns if {name, *bounds_of(name)} <= numbers]
    bounds = [bound for name in bounded for bound in bounds_of(name)]
    for name in frame.columns.drop(bounds):
        if name in bounded:
            rows = frame[[name, *bounds_of(name)]].to_numpy(dtype=float, na_value=np.nan)
            cells = wording.intervals(list(map(tuple, rows)), digits, _is_ratio(name))
            yield GridColumn(f"{headers[name]} [{_level(name, parts)}]", cells, numeric=True)
        else:
            yield _column(name, headers[name], frame[name], digits)


def _column(name: str, title: str, values: "pd.Series[Any]", digits: int) -> GridColumn:
    known = values.dropna()
    if not _is_number(values):
        texts = list(known)
    elif not is_float_dtype(values):
        texts = [str(v) if _IDENTIFIER.fullmatch(name) else f"{v:,}" for v in known]
    elif _IDENTIFIER.fullmatch(name) and not any(known % 1):
        texts = [f"{value:.0f}" for value in known]
    elif name in ("df", "df_residual"):
        texts = wording.numbers(list(known), 1 if any(known % 1) else 0)
    else:
        texts = wording.numbers(list(known), digits, _is_ratio(name))
    remaining = iter(texts)
    cells = ["" if gap else next(remaining) for gap in values.isna()]
    # Plain digits in a column of text are names, such as those of decks.
    written = all(map(_NUMBER_AS_TEXT.fullmatch, cells)) and not all(map(str.isdigit, texts))
    return GridColumn(title, cells, _is_number(values) or written)


def _is_number(values: "pd.Series[Any]") -> bool:
    """Whether a column holds quantities, which true-or-false values are not."""
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _is_ratio(name: str) -> bool:
    return name.startswith("odds_ratio")


def _level(name: str, parts: Parts) -> str:
    """What a column's intervals are called. They are given a level only where it is known."""
    levels = set()
    for part in parts.values():
        if set(bounds_of(name)) <= set(with_named_bounds(part)):
            how = method_of(part)
            is_ours = bounds_of(name)[0] not in set(part) - computed_columns(part)
            levels.add(how.level if how and is_ours else None)
    level = levels.pop() if len(levels) == 1 else None
    return "interval" if level is None else f"{100 * level:.4g}% CI"


def _nested(variables: GridColumn, levels: GridColumn) -> tuple[GridColumn, dict[int, str]]:
    """Merge the two columns: each variable becomes a heading above its indented levels."""
    cells, headings = [], dict[int, str]()
    for i, (variable, level) in enumerate(zip(variables.cells, levels.cells, strict=True)):
        if variables.cells.count(variable) == 1:
            cells.append(f"{variable}, {level}" if level else variable)
            continue
        cells.append(f"\N{EM SPACE}{level}")
        if variable not in headings.values():
            headings[i] = variable
    return GridColumn("", cells), headings

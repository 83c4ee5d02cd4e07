"""From results to the text of a table: its cells, the headings of its parts, and its note."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype, is_numeric_dtype

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError, check_type
from hanabi_analysis.figures.typesetting import Grid, GridColumn
from hanabi_analysis.metadata import (
    LABEL,
    Method,
    computed_columns,
    inherit,
    is_marked,
    mark,
    method_of,
    with_wording,
    without_method,
    wording_of,
    words_for,
)
from hanabi_analysis.stats.formula import column

Frame: TypeAlias = "pd.DataFrame | pd.Series[Any]"
Parts = dict[str, pd.DataFrame]  # by label, in words
ENDS = ("lower", "upper")
_P_VALUE = re.compile(r"p(_(holm|term|wilcoxon|equivalence|val(ue)?|adj\w*|unc|corr))?( \(.*\))?")
_IDENTIFIER = re.compile(r"(?i)(.*[_ ])?(deck|game|id|participant|seed|year)")
_NUMBER_AS_TEXT = re.compile(r"([-<>]?\.?\d[\d,.]*%?( \(.{1,9}\))?)?")
_DETAILS = {
    *("se", "df", "p_term", "wilcoxon", "p_wilcoxon", "tost_lower", "tost_upper", "equivalent"),
    *("versus", "level_letters", "versus_letters", "sd_group", "sd_residual", "resamples"),
}
_OF_A_MODEL = {"term", "contrast", "p", "se", "variable"}  # columns that a row a group never has
_SPREADS = {"sd_group": "between {}", "sd_residual": "within them"}
_AS_ZERO = 1e-4  # of the residual SD: lme4's bound for a singular fit, below which digits are noise
_WARNINGS = {
    ("singular", True): "The fit is singular.",
    ("converged", False): "The fit did not converge.",
}


def stacked(
    frame: "Frame | Mapping[Any, Frame]", by: str | None
) -> tuple[pd.DataFrame, Parts, str | None]:
    """One frame; its parts by label, each with its own metadata; and the labels' column."""
    if not isinstance(frame, Mapping) or not frame:
        whole = _flat(frame)
        if by is None or whole.empty:
            return whole, {"": whole}, None
        labels = column(whole, by).astype(object).fillna("missing").map(wording.namer(by, whole))
        return whole, {label: whole[labels == label] for label in labels.unique()}, by
    by, parts = by or "result", {}
    for key, part in frame.items():
        flat = _flat(part)
        if by in flat:
            raise ArgumentError(f"the results have a column {by!r}; give by= another name")
        label = ", ".join(map(str, key)) if isinstance(key, tuple) else str(key)
        flat.insert(0, by, label)
        asked = words_for(label, part).get("title")
        parts[asked if asked and asked not in parts else label] = flat
    whole, marks = joined(parts), list(map(is_marked, parts.values()))
    if any(marks) and not all(marks):
        whole["simulated"] = np.repeat(marks, list(map(len, parts.values())))
    return with_wording(mark(whole, all(marks)), wording_of(*frame.values())), parts, by


def simulated_note(parts: Parts) -> str:
    """That the parts are simulated, or which of them are; empty if none is."""
    marked = [label for label, part in parts.items() if is_marked(part)]
    some = f": {', '.join(marked)}" if len(marked) < len(parts) else ""
    return LABEL + some if marked else ""


def joined(parts: Parts) -> pd.DataFrame:
    """The parts' rows. Whole numbers stay so where some parts lack their column."""
    whole = pd.concat(parts.values(), ignore_index=True)
    for name in whole.select_dtypes("float"):
        if all(part[name].dtype.kind == "i" for part in parts.values() if name in part):
            whole[name] = whole[name].astype("Int64")
    return whole


def with_named_bounds(part: pd.DataFrame) -> pd.DataFrame:
    """With the interval of each column ``x`` in ``x_lower`` and ``x_upper``.

    Only a result says whose ``lower`` and ``upper`` are. In any other frame they stay as they are.
    """
    how, computed = method_of(part), computed_columns(part)
    if how is None or not set(ENDS) <= computed:
        return part
    named = part.copy()
    if "odds_ratio" in computed:
        with np.errstate(over="ignore"):
            named[bounds_of("odds_ratio")] = np.exp(part[list(ENDS)])
    if how.estimate in computed:
        return named.rename(columns=dict(zip(ENDS, bounds_of(how.estimate), strict=True)))
    return named.drop(columns=list(ENDS)) if "odds_ratio" in computed else part


def bounds_of(name: str) -> list[str]:
    """The columns that hold the interval of the column ``name``."""
    return [f"{name}_{end}" for end in ENDS]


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


def is_number(values: "pd.Series[Any]") -> bool:
    """Whether a column holds quantities, which true-or-false values are not."""
    return is_numeric_dtype(values) and not is_bool_dtype(values)


def _remarks(
    parts: Parts, headed: bool, chosen: list[str]
) -> tuple[set[str], list[str], list[str]]:
    """The columns that need no printing, the parts' headings, and the sentences of the note.

    Where ``headed`` parts differ in their n, each has its own in its heading.
    """
    told = {name for part in parts.values() for name in part.columns}
    for part in parts.values():
        told -= set(part) - _facts(part)
    if not headed:
        whole = joined(parts)
        told = {name for name in told if _is_constant(whole[name])}
        if not {"n", "dropped"} <= told:  # these are told together
            told -= {"n", "groups"}
            if "dropped" in told and whole.dropped.any():
                told.remove("dropped")
    told -= set(chosen) - {"n", "dropped", "ungrouped"}
    few = len(parts) <= 2  # the SDs of more would swamp the note; they are in the CSV
    sentences = _merged({label: _method(part, told, chosen, few) for label, part in parts.items()})
    counts = {label: _counts(part, told) for label, part in parts.items()}
    if len(same := set(counts.values())) == 1:
        return told, list(parts) if headed else [], sentences + [f"{n}." for n in same if n]
    return told, [f"{label} ({n})" if n else label for label, n in counts.items()], sentences


def row_keys(result: pd.DataFrame) -> list[str]:
    """The columns that say which of a model's contrasts or means a row is."""
    if kind_of(result) == "marginal_means":
        return list(takewhile("estimate".__ne__, result.columns))
    if kind_of(result) == "means":
        return list(takewhile(lambda name: name not in ("n", "groups", "mean"), result.columns))
    within = wording.within(result.columns, method_of(result) or Method())
    return ["contrast", *within] if within and "contrast" in result else []


def has_one_n(result: pd.DataFrame) -> bool:
    """Whether ``n`` is that of the whole result, and not of each row."""
    return "n" in _facts(result)


def grid(
    parts: Parts, by: str | None, chosen: list[str] | None, headers: Mapping[str, str], digits: int
) -> Grid:
    """``parts`` under their labels, which the column ``by`` holds, in the ``chosen`` columns."""
    parts = {label: _distinct(part) for label, part in parts.items()}
    # Parts of one row each need no headings: their labels make the first column.
    headed = by is not None and any(len(part) != 1 for part in parts.values())
    told, headings, notes = _remarks(parts, headed, chosen or [])

    shown = {label: _shown(part, chosen, digits) for label, part in parts.items()}
    if by is not None:
        shown = {label: part.assign(**{by: label}) for label, part in shown.items()}
    frame = joined(shown)
    if len(frame) < sum(map(len, parts.values())):
        notes.append("The thresholds between answers are not shown.")

    names = _in_order(frame, parts, by) if chosen is None else _as_chosen(frame, chosen)
    names = [name for name in names if name not in told and not (headed and name == by)]
    twins = {f"{name} (R)": f"{text} (R)" for name, text in headers.items()}
    titles = {name: header(name, parts) for name in names} | twins | dict(headers)
    columns = _printed(frame[names], parts, titles, digits)
    if by is None and names[:2] == ["variable", "level"] and kind_of(parts[""]) == "sample":
        variables, levels, *groups = columns
        first, above = _nested(variables, levels)
        return Grid([first, *groups], above, " ".join(notes))
    starts = np.cumsum([0, *map(len, shown.values())]).tolist()
    return Grid(list(columns), dict(zip(starts, headings, strict=False)), " ".join(notes))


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
    """The columns of a result that its interval, its p and its n stand for."""
    if method_of(part) is None:
        return set()
    details = {name for name in _SPREADS if name in part and part[name].isna().all()}
    if {"estimate", *ENDS} <= set(part):
        details |= _DETAILS
        if "versus" in part:
            details.add("level")
    if wording.has_log_odds(part) and set(ENDS) <= set(part):
        details.add("estimate")
    if {"p", "p_holm", "lower"} <= set(part) and part.p.isna().equals(part.p_holm.isna()):
        details.add("p")
    if {"n", "groups"} <= set(part) and part.n.eq(part["groups"]).all():
        details.add("groups")
    return details


def _as_chosen(frame: pd.DataFrame, chosen: list[str]) -> list[str]:
    """The columns in the order asked for. Bounds that were renamed stand where ``lower`` was."""
    place = chosen.index("lower") if "lower" in chosen else len(chosen)
    places = {name: i for i, name in enumerate(chosen)}
    return sorted(frame.columns, key=lambda name: places.get(name, place))


def _in_order(frame: pd.DataFrame, parts: Parts, by: str | None) -> list[str]:
    """The columns as they are read: a simple effect's levels first, and like beside like."""
    places: dict[str, float] = {name: i for i, name in enumerate(frame.columns)}
    for part in parts.values():
        factors = wording.within(part.columns, method_of(part) or Method())
        places |= dict.fromkeys(factors, 0.5 if by in frame.columns[:1] else -1)
    for name, beside in {"df_residual": "df", "statistic": "F"}.items():
        places[name] = places.get(beside, places.get(name, 0))
    return sorted(frame.columns, key=lambda name: places[name])


def _flat(given: Any) -> pd.DataFrame:
    """One row of text names, with an index that says something turned into columns."""
    check_type("frame", given, pd.DataFrame | pd.Series, "a table such as study.games")
    frame = given.to_frame() if isinstance(given, pd.Series) else given
    unnamed = frame.index.names == [None]
    row_numbers = unnamed and frame.index.dtype.kind == "i"
    flat = frame.set_axis(list(map(_name, frame.columns)), axis="columns")
    flat = flat.rename_axis("") if unnamed else flat
    flat = flat.reset_index(drop=row_numbers, allow_duplicates=True).rename(columns=str)
    if method_of(flat) is None:  # joined results carry the first one's, and are printed alike
        without_method(flat)
    return inherit(flat, given)


def _name(name: object) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _column(name: str, title: str, values: "pd.Series[Any]", digits: int) -> GridColumn:
    known = values.dropna()
    if not is_number(values):
        texts = list(known)
    elif not is_float_dtype(values):
        texts = [str(v) if _IDENTIFIER.fullmatch(name) else f"{v:,}" for v in known]
    elif _IDENTIFIER.fullmatch(name) and not any(known % 1):
        texts = [f"{value:.0f}" for value in known]
    elif name in ("df", "df_residual"):
        texts = wording.numbers(list(known), int(any(known % 1)))
    else:
        texts = wording.numbers(list(known), digits, _is_ratio(name))
    remaining = iter(texts)
    cells = ["" if gap else next(remaining) for gap in values.isna()]
    # Plain digits in a column of text are names, such as those of decks.
    written = all(map(_NUMBER_AS_TEXT.fullmatch, cells)) and not all(map(str.isdigit, texts))
    return GridColumn(title, cells, is_number(values) or written)


def _is_ratio(name: str) -> bool:
    return name.startswith("odds_ratio")


def _facts(result: pd.DataFrame) -> set[str]:
    """The columns that say one thing about the whole result, and so belong in its note.

    The ``n`` of a table of groups is not among them, even where the groups are equally large.
    """
    if method_of(result) is None:
        return set()
    same = {name for name, values in result.items() if _is_constant(values)}
    found = {"ungrouped"} | ({"y"} if "tau" in result else set())
    if "estimate" in result or kind_of(result) == "anova":
        found |= {"singular", "converged", "sd_group", "sd_residual", "resamples"}
    same -= {"n", "dropped", "groups", "ungrouped"} - set(result.select_dtypes("number"))
    if {"n", "dropped"} <= same and _OF_A_MODEL & set(result) and kind_of(result) != "paired":
        found |= {"n", "dropped", "groups"}
    elif "dropped" in same and result.dropped.iloc[0] == 0:
        found.add("dropped")
    return found & same


def _is_constant(values: "pd.Series[Any]") -> bool:
    return bool(values.notna().all()) and values.astype(str).nunique() == 1


def _counts(result: pd.DataFrame, told: set[str]) -> str:
    """Such as ``n = 218; 22 left out``, from those of the columns ``told`` that ``result`` has."""
    first = {name: result[name].iloc[0] for name in told if name in result}
    parts = []
    if "n" in first:
        how = method_of(result) or Method()
        parts.append(f"n = {wording.sample(first['n'], first.get('groups'), how, result)}")
    if first.get("dropped") or ("dropped" in first and not first.get("ungrouped")):
        parts.append(f"{first['dropped']:,.0f} left out")
    return "None left out" if parts == ["0 left out"] else "; ".join(parts)


def _method(
    result: pd.DataFrame, told: set[str], chosen: list[str], with_spreads: bool
) -> list[str]:
    """Sentences on the method and the fit."""
    how = method_of(result)
    if how is None:
        return []
    fit = told | {"singular", "converged"}  # which are told even if a column shows them too
    first = {name: result[name].iloc[0] for name in fit & _facts(result)}
    sentences = wording.note(how, result)
    if "term" in result and (at := wording.held(result.term, how, result)):
        sentences.append(f"A term that is also part of an interaction holds {at}.")
    if "p_wilcoxon" in result and not chosen:  # a further column would not fit
        listed = ", ".join(_p_values(result.p_wilcoxon).fillna("none"))
        sentences.append(f"Wilcoxon's p, row by row: {listed}.")
    if first.get("sd_group", 1) < _AS_ZERO * first.get("sd_residual", 0):
        first["sd_group"] = 0.0
    if spreads := [name for name in _SPREADS if name in first and with_spreads]:
        sizes = wording.numbers([first[name] for name in spreads], 2)
        places = [_SPREADS[name].format(wording.groups(how, result)) for name in spreads]
        found = map(" ".join, zip(sizes, places, strict=True))
        sentences.append(f"SD {' and '.join(found)}.")
    return sentences + [text for (name, bad), text in _WARNINGS.items() if first.get(name) == bad]


def _merged(sentences: Mapping[str, list[str]]) -> list[str]:
    """What holds for all labelled results, once; then what holds for some, after their labels."""
    labels: dict[str, list[str]] = {}
    for label, own in sentences.items():
        for sentence in dict.fromkeys(own):
            labels.setdefault(sentence, []).append(label)
    grouped: dict[str, list[str]] = {"": []}
    for sentence, found in labels.items():
        prefix = "" if len(found) == len(sentences) else f"({', '.join(found)})"
        grouped.setdefault(prefix, [prefix]).append(sentence)
    return [text for own in grouped.values() for text in own]


def _distinct(frame: pd.DataFrame) -> pd.DataFrame:
    """With spaces after the names that repeat."""
    names = list(frame.columns)
    return frame.set_axis([n + " " * names[:i].count(n) for i, n in enumerate(names)], axis=1)


def _worded(part: pd.DataFrame, digits: int) -> dict[str, "pd.Series[Any]"]:
    """The columns that are printed as text: p-values, and all but numbers."""
    worded, factors = {}, (method_of(part) or Method()).baselines.keys() & row_keys(part)
    for name in part.columns:
        values = part[name]
        if not is_number(values) or name in factors:
            word = wording.namer(name, part)
            texts = pd.Series([_text(value, word, digits) for value in values], part.index, object)
            worded[name] = texts.mask(values.isna())
        elif _is_p(name, part):
            worded[name] = _p_values(values)
    return worded


def _is_p(name: str, part: pd.DataFrame) -> bool:
    """Whether to print a column as p-values, with three decimals and "<.001" for less.

    A user's own column must have a third decimal. Without one, its 0 may stand for .004.
    """
    values = part[name].dropna()
    if not _P_VALUE.fullmatch(name) or not is_float_dtype(values):
        return False
    is_precise = method_of(part) is not None or (values.round(2) != values).any()
    return bool(is_precise and values.between(0, 1).all())


def _p_values(values: "pd.Series[Any]") -> "pd.Series[Any]":
    return values.astype(object).map(wording.p_value, na_action="ignore")


def _text(value: object, word: Callable[[object], str], digits: int) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, float) and not value.is_integer():
        return wording.numbers([value], digits)[0]
    return word(value)


def _as_odds(shown: pd.DataFrame, result: pd.DataFrame) -> pd.DataFrame:
    """With R's odds ratios, the intercept as odds, and no thresholds."""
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


def header(name: str, parts: Parts) -> str:
    """A column's title. If its role differs between the parts, the title names none."""
    roles = {wording.header(name, part) for part in parts.values() if name in part}
    if len(roles) == 1:
        return roles.pop()
    return wording.title(name, None)


def kind_of(result: pd.DataFrame) -> str:
    """The function that made a result, or nothing."""
    return how.method if (how := method_of(result)) else ""


def _nested(variables: GridColumn, levels: GridColumn) -> tuple[GridColumn, dict[int, str]]:
    """One column in place of two, and headings: a variable's levels stand indented under it."""
    cells, headings = [], dict[int, str]()
    for i, (variable, level) in enumerate(zip(variables.cells, levels.cells, strict=True)):
        if variables.cells.count(variable) == 1:
            cells.append(f"{variable}, {level}" if level else variable)
            continue
        cells.append(f"\N{EM SPACE}{level}")
        if variable not in headings.values():
            headings[i] = variable
    return GridColumn("", cells), headings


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

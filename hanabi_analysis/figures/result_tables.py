"""Stacking results, and what their columns mean. Tables and interval plots share this."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from hanabi_analysis import wording
from hanabi_analysis.errors import ArgumentError, check_type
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
_COUNTS = ("n", "dropped", "groups", "ungrouped")
_OF_A_MODEL = {"term", "contrast", "p", "se", "variable"}  # a table of groups has none of these


def stacked(
    frame: "Frame | Mapping[Any, Frame]", by: str | None
) -> tuple[pd.DataFrame, Parts, str | None]:
    """The rows as one frame, the parts by label, and the name of the labels' column.

    Each part keeps its own metadata.
    """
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
        title = words_for(label, part).get("title")
        parts[title if title and title not in parts else label] = flat
    whole, marks = joined(parts), list(map(is_marked, parts.values()))
    if any(marks) and not all(marks):
        whole["simulated"] = np.repeat(marks, list(map(len, parts.values())))
    return with_wording(mark(whole, all(marks)), wording_of(*frame.values())), parts, by


def simulated_note(parts: Parts) -> str:
    """The words that say which parts are simulated. They are empty if none is."""
    marked = [label for label, part in parts.items() if is_marked(part)]
    if not marked:
        return ""
    return LABEL if len(marked) == len(parts) else f"{LABEL}: {', '.join(marked)}"


def joined(parts: Parts) -> pd.DataFrame:
    """The parts' rows. Whole numbers stay so where some parts lack their column."""
    whole = pd.concat(parts.values(), ignore_index=True)
    for name in whole.select_dtypes("float"):
        if all(part[name].dtype.kind == "i" for part in parts.values() if name in part):
            whole[name] = whole[name].astype("Int64")
    return whole


def with_named_bounds(part: pd.DataFrame) -> pd.DataFrame:
    """The part with the interval of each column ``x`` in ``x_lower`` and ``x_upper``.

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


def row_keys(result: pd.DataFrame) -> list[str]:
    """The columns that say which of a model's contrasts or means a row is."""
    if kind_of(result) == "marginal_means":
        return list(takewhile("estimate".__ne__, result.columns))
    if kind_of(result) == "means":
        return list(takewhile(lambda name: name not in ("n", "groups", "mean"), result.columns))
    within = wording.within(result.columns, method_of(result) or Method())
    within = [name for name in within if name in result]
    return ["contrast", *within] if within and "contrast" in result else []


def has_one_n(result: pd.DataFrame) -> bool:
    """Whether ``n`` is that of the whole result, and not of each row."""
    return "n" in constant_facts(result)


def _flat(given: Any) -> pd.DataFrame:
    """The frame with plain text as its column names, and a meaningful index as columns."""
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


def constant_facts(result: pd.DataFrame) -> set[str]:
    """The columns that say one thing about the whole result, and so belong in its note.

    The ``n`` of a table of groups is not among them, even where the groups are equally large.
    """
    if method_of(result) is None:
        return set()
    counts = [name for name in _COUNTS if name in result and result[name].dtype.kind in "iuf"]
    constant = {name for name in counts if is_constant(result[name])}
    facts = {"ungrouped"}
    if "tau" in result:
        facts.add("y")
    if "estimate" in result or kind_of(result) == "anova":
        facts |= {"singular", "converged", "sd_group", "sd_residual", "resamples"}
    constant |= {
        name for name in facts.intersection(result) - {*_COUNTS} if is_constant(result[name])
    }
    if {"n", "dropped"} <= constant and _OF_A_MODEL & set(result) and kind_of(result) != "paired":
        facts |= {"n", "dropped", "groups"}
    elif "dropped" in constant and result.dropped.iloc[0] == 0:
        facts.add("dropped")
    return facts & constant


def is_constant(values: "pd.Series[Any]") -> bool:
    """Whether every row has the same value."""
    return not values.hasnans and len(set(map(str, values))) == 1


def header(name: str, parts: Parts) -> str:
    """A column's title. If its role differs between the parts, the title names none."""
    roles = {wording.header(name, part) for part in parts.values() if name in part}
    if len(roles) == 1:
        return roles.pop()
    return wording.title(name, None)


def kind_of(result: pd.DataFrame) -> str:
    """The function that made a result, or nothing."""
    return how.method if (how := method_of(result)) else ""

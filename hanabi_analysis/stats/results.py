"""The table that a model returns, and what it says about itself."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import ArgumentError, ModelError
from hanabi_analysis.metadata import Method, attach_method, method_of
from hanabi_analysis.stats.contrasts import Pairs
from hanabi_analysis.stats.formula import Model, term_parts

HOLM = "Holm's method adjusts p for the number of comparisons; the intervals are not adjusted."
TOO_FEW = "What rests on too few people, or on people who do not differ, has no interval or test."


def check_alpha(alpha: float) -> None:
    """Refuse an impossible significance level."""
    if not 0 < alpha < 1:
        raise ArgumentError(f"alpha must lie between 0 and 1, not {alpha!r}")


def wald(estimate: Any, se: Any, df: Any, alpha: float) -> pd.DataFrame:
    """``estimate``, ``se``, ``lower``, ``upper`` and ``p``, from Student's t."""
    check_alpha(alpha)
    half = stats.t.isf(alpha / 2, df) * se
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * stats.t.sf(np.abs(estimate / se), df)
    columns = {"estimate": estimate, "se": se, "lower": estimate - half, "upper": estimate + half}
    return pd.DataFrame({**columns, "p": p})


def with_holm(table: pd.DataFrame) -> pd.DataFrame:
    """Add ``p_holm``, which allows for the number of tests in the table."""
    # statsmodels' multipletests runs the garbage collector, which takes longer than most fits.
    tested = table.p.dropna().astype(float).sort_values()
    holm = (tested * np.arange(len(tested), 0, -1)).cummax().clip(upper=1)
    table.insert(list(table).index("p") + 1, "p_holm", holm)
    return table


def reported(
    table: pd.DataFrame, model: Model, how: Method, compared: Pairs | None = None
) -> pd.DataFrame:
    """Finish a model's table: add its counts and contrasts, and attach its method."""
    table = model.report(table)
    if compared:
        table.insert(0, "contrast", [contrast_name(*sides) for sides in compared.sides])
        table = beside(table, compared.within)
        how = replace(how, factor=compared.factor, sides=contrast_sides(compared.sides))
    notes = [*how.notes, *holm_note(table), *_too_few_note(table, how)]
    items = {"formula": model.formula, **how.items}
    terms = term_parts(model) if "term" in table else {}
    baselines = {each.column: each.levels[0] for each in model.variables if each.levels}
    if compared:  # a number is among them too, if the contrasts are at chosen values of it
        baselines = dict.fromkeys(map(str, compared.within), "") | baselines
    how = replace(
        how, notes=notes, outcome=model.response, items=items, terms=terms, baselines=baselines
    )
    return attach_method(table, how)


def beside(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Join a result and the user's columns that name its rows."""
    if shared := [name for name in left if name in right]:
        raise ModelError(f"the result has a column {shared[0]!r} of its own; rename yours")
    return left.join(right)


def attached_method(table: pd.DataFrame) -> Method:
    """How a result that `stats` has just returned was computed."""
    how = method_of(table)
    assert how is not None
    return how


def update_method(table: pd.DataFrame, **changes: Any) -> pd.DataFrame:
    """A result with other words for how it was computed."""
    return attach_method(table, replace(attached_method(table), **changes))


def contrast_sides(pairs: Iterable[tuple[object, object]]) -> dict[str, list[str]]:
    """Each contrast's two levels, by its name, such as ``"full - outer"``."""
    return {contrast_name(level, versus): [str(level), str(versus)] for level, versus in pairs}


def contrast_name(level: object, versus: object) -> str:
    """What stands in the column ``contrast``."""
    return f"{level} - {versus}"


def holm_note(table: pd.DataFrame) -> list[str]:
    """The sentence on Holm's method, if the table has several tests that it adjusted."""
    return [HOLM] if "p_holm" in table and len(table) > 1 else []


def _too_few_note(table: pd.DataFrame, how: Method) -> list[str]:
    """The sentence on estimates that have no interval, if the errors came from people."""
    if not how.items.get("errors") or not all(table.get("converged", ())):
        return []
    if "se" in table:
        untested = table.se.isna() & table.estimate.notna()
    else:
        untested = table.F.isna() & (table.term != "Residuals")
    return [TOO_FEW] if untested.any() else []

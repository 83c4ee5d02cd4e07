"""Trying many predictors one at a time, and allowing for the search."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hanabi_analysis.errors import ArgumentError, CannotFitError, check_type, warn
from hanabi_analysis.metadata import Method, TermPart, attach_method, keeps_mark, method_of
from hanabi_analysis.stats.formula import as_list
from hanabi_analysis.stats.results import with_holm


@keeps_mark
def screen(
    fit: Callable[..., pd.DataFrame],
    formulas: str | Sequence[str],
    data: pd.DataFrame,
    candidates: Sequence[str],
    **options: Any,
) -> pd.DataFrame:
    """Add each of ``candidates`` by itself to each formula, and adjust p for all those tests.

    ``fit`` is `coefficients`, `mixed`, `logistic` or `ordinal`, and is given the ``options``. The
    candidates are columns of numbers or of ordered answers. Each enters as ``scale(name)``, so that
    its estimate is for one standard deviation.

    Returns a row for each formula and candidate: ``outcome``, the columns of ``fit``, and
    ``p_holm``. The intervals are not adjusted, and the largest estimates are likely too large. A
    model that the data cannot support gets an empty row and a warning, and counts as no test.

    >>> screened = screen(ha.stats.ordinal, "like ~ ai", study.participants, ["score", "age"])
    >>> screened.term.tolist()
    ['scale(score)', 'scale(age)']
    """
    check_type("fit", fit, Callable, "a model such as stats.ordinal")  # type: ignore[arg-type]
    formulas, candidates = as_list(formulas), as_list(candidates)
    rows, failures, terms, how = [], [], {}, None
    events = {}
    for formula in formulas:
        for name in dict.fromkeys(candidates):
            term = f"scale({name})" if str(name).isidentifier() else f"scale(`{name}`)"
            terms[term] = [TermPart(str(name), "scale")]
            row: dict[str, Any] = {"outcome": formula.partition("~")[0].strip(" `"), "term": term}
            try:
                table = fit(f"{formula} + {term}", data, **options)
            except CannotFitError as error:
                failures.append(error)
            else:
                row, how = row | _row_of(term, table), method_of(table)
                if how and how.residual_df:
                    row["df"] = how.residual_df
                if how and how.method == "logistic":
                    events[row["outcome"]] = str(how.items["event"])
            rows.append(row)
    if how is None:
        raise failures[0] if failures else ArgumentError("screen needs a formula and a candidate")
    if failures:
        warn(f"{len(failures)} of {len(rows)} models cannot be fitted; the first: {failures[0]}")
    screened = with_holm(pd.DataFrame(rows))
    counts = [name for name in ("n", "dropped", "groups") if name in screened]
    screened = screened.astype(dict.fromkeys(counts, "Int64" if failures else np.int64))
    kind = "linear" if how.method == "coefficients" else how.method
    notes = [
        f"Each row adds its term to the {kind} model {{formula}}.",
        f"Holm's method adjusts p for all {screened.p.count()} tests; "
        "the intervals are not adjusted.",
    ]
    if how.items.get("errors"):
        notes.insert(1, how.notes[1])  # which says where the errors come from
    items = {key: how.items.get(key) for key in ("unit", "errors")}
    items["formula"] = "\n".join(formulas)
    if events:
        notes[0] = (
            "Each row adds its term to the logistic model {formula}, for the odds of {event}."
        )
    how = Method(how.method, notes, level=how.level, items=items, terms=terms, events=events)
    return attach_method(screened, how)


def _row_of(term: str, table: pd.DataFrame) -> dict[Any, Any]:
    if "term" not in table or "estimate" not in table:
        raise ArgumentError("screen needs a model that returns an estimate for each term")
    return table.set_index("term").loc[[term]].to_dict("records")[0]

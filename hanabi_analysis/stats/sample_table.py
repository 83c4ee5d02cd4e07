"""A paper's Table 1: who took part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from hanabi_analysis.errors import (
    CannotFitError,
    ModelError,
    check_type,
)
from hanabi_analysis.metadata import (
    Method,
    attach_method,
    keeps_mark,
    wording_of,
    words_for,
)
from hanabi_analysis.stats.formula import as_list, column, typed
from hanabi_analysis.stats.people import whose, without_teams
from hanabi_analysis.wording import decimals

_MOST_WORDS = 12  # a text column with more different values is no set of answers


@keeps_mark
def sample(
    data: pd.DataFrame, by: str | None = None, columns: Sequence[str] | None = None
) -> pd.DataFrame:
    """Describe the people in each group: answers as "n (%)", and numbers as "mean (SD)".

    ``columns`` defaults to the study's questions, or in a frame of your own to every column of
    numbers or answers. Percentages are of the whole group, and those who gave no answer have a row.

    Returns ``variable``, ``level``, a column of text for each group, and ``all``.

    >>> people = pd.DataFrame({"ai": list("aabb"), "age": [20, 30, 41, 45]})
    >>> sample(people.assign(gamer=["no", "yes", "yes", "yes"]), by="ai")
      variable      level             a             b            all
    0   People                        2             2              4
    1      age  mean (SD)  25.00 (7.07)  43.00 (2.83)  34.00 (11.28)
    2    gamer         no       1 (50%)        0 (0%)        1 (25%)
    3    gamer        yes       1 (50%)      2 (100%)        3 (75%)
    """
    check_type("data", data, pd.DataFrame, "a table such as study.participants")
    if not len(data):
        raise CannotFitError("there is nobody to describe")
    columns = _default_columns(data, by) if columns is None else as_list(columns)
    data = _one_row_each(data, columns if by is None else [by, *columns])
    everyone = np.full(len(data), True)
    groups = [] if by is None else _levels(data, by, f"no {by}")
    groups = [(name, rows) for name, rows in groups if rows.any()] + [("all", everyone)]
    lines = [["People", "", *(f"{rows.sum():,}" for _, rows in groups)]]
    for name in columns:
        title = words_for(name, data).get("title", name)
        lines += [[title, *line] for line in _lines(data, name, [rows for _, rows in groups])]
    table = pd.DataFrame(lines, columns=["variable", "level", *(name for name, _ in groups)])
    note = "Cells are n (% of the column), unless the row says mean (SD)."
    return attach_method(table, Method("sample", [note], factor=by))


def _one_row_each(data: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each person's first row, or an error if their rows differ in one of these columns."""
    people = whose(without_teams(data), np.full(len(data), True))
    if not people.repeat:
        return data
    for name in names:
        if column(data, name).groupby(people.codes).nunique(dropna=False).max() > 1:
            raise ModelError(
                f"{name!r} differs among one person's rows, so it does not describe the person. "
                "Pass a row a person, such as study.participants."
            )
    return data[~pd.Index(people.codes).duplicated()]


def _default_columns(data: pd.DataFrame, by: str | None) -> list[str]:
    questions = [
        name
        for name, words in wording_of(data).items()
        if not words.get("consent") and not words.get("measured")
    ]
    names = [name for name in questions if name in data] or list(map(str, data.columns))
    return [
        name
        for name in names
        if name not in (by, "participant", "game") and _is_describable(typed(column(data, name)))
    ]


def _is_describable(values: "pd.Series[Any]") -> bool:
    """False for free text, IDs and times: a row for each value would say who wrote what."""
    if not values.count() or values.dtype.kind in "Mm":
        return False
    if is_numeric_dtype(values) or getattr(values.dtype, "ordered", False):
        return True
    return values.nunique() <= min(_MOST_WORDS, values.count() / 2)


def _levels(data: pd.DataFrame, name: str, missing: str) -> list[tuple[str, Any]]:
    """Each answer's wording with its rows, and last the rows that have none, if any."""
    values = column(data, name).astype("category")
    labels = words_for(name, data).get("labels", {})
    codes = values.cat.codes.to_numpy()
    answers = map(str, values.cat.categories)
    levels = [(labels.get(answer, answer), codes == code) for code, answer in enumerate(answers)]
    return [*levels, (missing, codes < 0)] if values.hasnans else levels


def _lines(data: pd.DataFrame, name: str, groups: list[Any]) -> list[list[str]]:
    def counts(chosen: Any) -> list[str]:
        return [f"{chosen[rows].sum():,} ({chosen[rows].mean():.0%})" for rows in groups]

    values = typed(column(data, name))
    if not is_numeric_dtype(values) or is_bool_dtype(values):
        return [[label, *counts(rows)] for label, rows in _levels(data, name, "no answer")]
    values = values.astype(float)
    lines = [["mean (SD)", *(_mean(values[rows], decimals(values.std())) for rows in groups)]]
    return [*lines, ["no answer", *counts(values.isna().to_numpy())]] if values.hasnans else lines


def _mean(values: "pd.Series[float]", digits: int) -> str:
    if values.count() < 2:
        return f"{values.mean():z.{digits}f}" if values.count() else ""
    return f"{values.mean():z.{digits}f} ({values.std():.{digits}f})"

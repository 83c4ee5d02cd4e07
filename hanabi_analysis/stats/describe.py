"""Means and shares by group, and answers as numbers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype
from scipy import stats

from hanabi_analysis.errors import ArgumentError, counted
from hanabi_analysis.metadata import (
    Method,
    attach_method,
    keeps_mark,
)
from hanabi_analysis.stats.formula import (
    answer_codes,
    as_list,
    column,
    complete_rows,
    is_ordered,
    scores,
    typed,
)
from hanabi_analysis.stats.people import People, by_people, check_actors, whose


def coded(data: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """A copy in which answers are numbers: 1 for the lowest, as in `codebook`.

    Answers that are rising numbers, such as 0 to 10, count as those numbers.

    The default is every ordered categorical column; no other column is changed.

    >>> like = pd.Categorical(["no", None, "yes"], ["no", "maybe", "yes"], ordered=True)
    >>> coded(pd.DataFrame({"like": like})).like.tolist()
    [1, <NA>, 3]
    """
    ordered = [name for name, values in data.items() if is_ordered(values)]
    result = data.copy()
    for name in columns or map(str, ordered):
        values = column(data, name)
        if is_ordered(values):
            result[values.name] = answer_codes(data, name)
    return result


def with_ungrouped(table: pd.DataFrame, how: Method, keys: "list[pd.Series[Any]]") -> pd.DataFrame:
    """Attach ``how``, and count the rows that lack one of ``keys`` in ``ungrouped``."""
    if count := int((~complete_rows(*keys)).sum()):
        lacking = " or ".join(str(key.name) for key in keys if key.hasnans)
        note = f"Left out for lack of {{lacking}}: {counted(count, 'row')}."
        how = replace(how, notes=[*how.notes, note], items={**how.items, "lacking": lacking})
        table = table.assign(ungrouped=count)
    return attach_method(table, how)


@keeps_mark
def means(
    data: pd.DataFrame,
    by: str | Sequence[str],
    outcome: str = "score",
    cluster: str | None = None,
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """The mean of ``outcome`` in each group, with a 95% interval. Answers count as their codes.

    Someone with several rows in a group counts once, with their own mean. ``cluster`` names the
    column that tells whose a row is, if that is not ``participant``. ``errors="model"`` takes the
    rows as they are. The interval is Student's, or Wilson's for true or false, or 0 and 1.

    Returns the ``by`` columns, ``n`` (rows), ``mean``, ``sd`` (among people), ``lower``, ``upper``,
    and ``dropped``: that group's rows which lack the outcome or the cluster. Where people have
    several rows, ``groups`` counts the people. If rows have no group, ``ungrouped`` counts them.

    >>> means(pd.DataFrame({"ai": list("aabb"), "score": [1, 3, 9, None]}), "ai").round(1)
      ai  n  mean   sd  lower  upper  dropped
    0  a  2   2.0  1.4  -10.7   14.7        0
    1  b  1   9.0  NaN    NaN    NaN        1
    """
    if by is None or not len(as_list(by)):
        raise ArgumentError(
            "by must name a column of groups, such as 'ai'. For the mean of everyone, pass "
            "data.assign(group='all') and 'group'."
        )
    keys = [column(data, name) for name in as_list(by)]
    values = scores(data, outcome)
    if cluster is not None:
        values = values.where(column(data, cluster).notna())
    used = complete_rows(values, *keys)
    people = People(np.arange(used.sum()))
    if by_people(errors) and used.any():
        check_actors(data, used, [key[used] for key in keys])
        people = whose(data, used, cluster)
    groups, persons = values.groupby(keys, observed=True), np.full(len(data), -1)
    persons[used] = people.codes
    person_means = values.groupby([*keys, persons], observed=True).mean()
    by_group = person_means.groupby(level=list(range(len(keys))), observed=True)
    table = pd.DataFrame({"n": groups.count(), "mean": by_group.mean(), "sd": by_group.std()})
    counts = by_group.count()
    is_share = is_bool_dtype(typed(column(data, outcome))) or set(values.dropna()) == {0, 1}
    if is_share:
        center, half = _wilson(table, counts)
        notes = ["Shares{of_outcome}, with Wilson's intervals."]
    else:
        center, half = table["mean"], stats.t.isf(0.025, counts - 1) * table.sd / np.sqrt(counts)
        notes = ["Means{of_outcome}, with t intervals."]
    table = table.assign(lower=center - half, upper=center + half, dropped=groups.size() - table.n)
    items: dict[str, str | None] = {"unit": people.unit}
    if (counts < table.n).any():
        table["groups"] = counts
        notes.append("Each {unit} counts once, with their own mean.")
        items["errors"] = "each counted once"
    how = Method("means", notes, outcome, estimate="mean", items=items)
    return with_ungrouped(table.reset_index(), how, keys)


def _wilson(table: pd.DataFrame, people: "pd.Series[int]") -> tuple[Any, Any]:
    """The centre and half the width of Wilson's interval.

    Where people have several rows, n is Korn and Graubard's (1998) effective sample size. If their
    shares are all equal, it is the number of people.
    """
    share, z = table["mean"], stats.norm.isf(0.025)
    effective = people * share * (1 - share) / table.sd.where(table.sd > 0) ** 2
    effective = effective.clip(upper=table.n) * (z / stats.t.isf(0.025, people - 1)) ** 2
    n = effective.where(people < table.n).fillna(people)
    center = (n * share + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return center, half

"""Describing a sample: means, shares, the bootstrap and Table 1."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from scipy import stats

from hanabi_analysis.errors import (
    CannotFitError,
    ModelError,
    check_count,
    check_type,
    counted,
)
from hanabi_analysis.metadata import (
    Method,
    described,
    keeps_mark,
    wording_of,
    words_for,
)
from hanabi_analysis.stats.formula import answer_codes, column, is_ordered, scores, typed
from hanabi_analysis.stats.people import FEWEST_DF, TEAM, People, by_people, check_actors, whose
from hanabi_analysis.stats.results import TOO_FEW, check_alpha
from hanabi_analysis.wording import decimals

_MOST_WORDS = 12  # a text column with more different values is no set of answers


def draws(groups: int, resamples: int, seed: int) -> npt.NDArray[np.int64]:
    """For each resample, which groups it takes."""
    return np.random.default_rng(seed).integers(groups, size=(resamples, groups))


def tail_to_cut(alpha: float, groups: int, coefficients: int = 1) -> float:
    """The share of resamples to cut off each end.

    Plain percentiles are too narrow in small samples. These are Hesterberg's (2015) expanded ones.
    """
    df = max(groups - coefficients, 1)
    return float(stats.norm.cdf(np.sqrt(groups / df) * stats.t.ppf(alpha / 2, df)))


@keeps_mark
def bootstrap(
    data: pd.DataFrame,
    statistic: Callable[[pd.DataFrame], Any],
    group: str = "participant",
    resamples: int = 2000,
    seed: int = 0,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Expanded percentile intervals for ``statistic(data)``, from resampling whole groups.

    ``statistic`` returns a number or a series. In a resample each drawn group has a number of its
    own in ``group``, so a person drawn twice counts as two.

    Returns ``term``, ``estimate``, ``se``, ``lower``, ``upper``, ``resamples`` (those in which the
    value was defined), ``groups``, ``n`` and ``dropped`` (rows without a group). There is no
    interval from fewer than five groups, or for a value that is the same in every resample.

    >>> people = pd.DataFrame({"participant": list("abcde"), "score": [1, 3, 5, 7, 9]})
    >>> bootstrap(people, lambda rows: rows.score.mean())[["estimate", "lower", "upper"]]
       estimate  lower  upper
    0       5.0    1.4    8.6
    """
    check_alpha(alpha)
    check_type("statistic", statistic, Callable, "a function of a frame")  # type: ignore[arg-type]
    check_type("data", data, pd.DataFrame, "a table such as study.games")
    # A resample repeats rows, so it gets a new index. What a named one held moves to columns.
    named = [name for name in data.index.names if name is not None and name not in data]
    rows = (data.reset_index(named) if named else data).reset_index(drop=True)
    rows = rows[column(rows, group).notna()]
    groups = column(rows, group)
    members = list(groups.groupby(groups, observed=True).indices.values())
    if len(members) < 2:
        raise CannotFitError(
            f"a bootstrap needs at least two groups of {group!r}, not {len(members)}"
        )
    sizes = np.array(list(map(len, members)))

    def value(frame: pd.DataFrame) -> "pd.Series[float]":
        result = statistic(frame)
        check_type("the statistic", result, pd.Series | Real | type(pd.NA), "a number or a series")
        terms = result if isinstance(result, pd.Series) else {"statistic": result}
        return pd.Series(terms, dtype="Float64").astype(float)

    estimate, values = value(rows), []
    for drawn in draws(len(members), check_count("resamples", resamples), seed):
        sample = rows.take(np.concatenate([members[i] for i in drawn])).reset_index(drop=True)
        sample[groups.name] = np.repeat(np.arange(len(drawn)), sizes[drawn])
        values.append(value(sample).reindex(estimate.index).to_numpy())
    spread, tail = pd.DataFrame(values), tail_to_cut(alpha, len(members))
    table: dict[str, Any] = {
        "term": list(map(str, estimate.index)),
        "estimate": estimate.to_numpy(),
        "se": spread.std(),
        "lower": spread.quantile(tail),
        "upper": spread.quantile(1 - tail),
        "resamples": spread.count(),
    }
    is_known = (spread.max() > spread.min()) & (len(members) > FEWEST_DF)
    table |= {name: table[name].where(is_known) for name in ("se", "lower", "upper")}
    counts = {"groups": len(members), "n": len(rows), "dropped": len(data) - len(rows)}
    notes = [f"Expanded percentile intervals from {resamples:,} bootstrap resamples by {{unit}}."]
    notes += [] if is_known.all() else [TOO_FEW]
    how = Method("bootstrap", notes, level=1 - alpha, items={"unit": group})
    return described(pd.DataFrame(table | counts), how)


def coded(data: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """A copy in which answers are numbers: 1 for the lowest, as in `codebook`.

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
            result[values.name] = answer_codes(values)
    return result


def with_ungrouped(table: pd.DataFrame, how: Method, keys: "list[pd.Series[Any]]") -> pd.DataFrame:
    """The described table. Rows that lack one of ``keys`` count in ``ungrouped`` and the note."""
    if count := int(np.any([key.isna() for key in keys], axis=0).sum()):
        lacking = " or ".join(str(key.name) for key in keys if key.hasnans)
        note = f"Left out for lack of {{lacking}}: {counted(count, 'row')}."
        how = replace(how, notes=[*how.notes, note], items={**how.items, "lacking": lacking})
        table = table.assign(ungrouped=count)
    return described(table, how)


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
    keys = [column(data, name) for name in ([by] if isinstance(by, str) else by)]
    values = scores(data, outcome)
    if cluster is not None:
        values = values.where(column(data, cluster).notna())
    used = np.logical_and.reduce([each.notna().to_numpy() for each in (values, *keys)])
    people = People(np.arange(used.sum()))
    if by_people(errors) and used.any():
        check_actors(data, used, [key[used] for key in keys])
        people = whose(data, used, cluster)
    groups, persons = values.groupby(keys, observed=True), np.full(len(data), -1)
    persons[used] = people.codes
    each = values.groupby([*keys, persons], observed=True).mean()
    own = each.groupby(level=list(range(len(keys))), observed=True)
    table = pd.DataFrame({"n": groups.count(), "mean": own.mean(), "sd": own.std()})
    counts = own.count()
    is_share = is_bool_dtype(typed(column(data, outcome))) or set(values.dropna()) == {0, 1}
    lower, upper = _wilson(table, counts) if is_share else _student(table, counts)
    table = table.assign(lower=lower, upper=upper, dropped=groups.size() - table.n)
    notes = ["Shares{of_outcome}, with Wilson's intervals."]
    if not is_share:
        notes = ["Means{of_outcome}, with t intervals."]
    items: dict[str, str | None] = {"unit": people.unit}
    if (counts < table.n).any():
        table["groups"] = counts
        notes.append("Each {unit} counts once, with their own mean.")
        items["errors"] = "each counted once"
    how = Method("means", notes, outcome, estimate="mean", items=items)
    return with_ungrouped(table.reset_index(), how, keys)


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
    if columns is None:
        columns = _default_columns(data, by)
    columns = [columns] if isinstance(columns, str) else columns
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
    return described(table, Method("sample", [note], factor=by))


def _one_row_each(data: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """Each person's first row, or an error if their rows differ in one of these columns."""
    people = whose(data.drop(columns=TEAM, errors="ignore"), np.full(len(data), True))
    for name in names if people.repeat else ():
        if column(data, name).groupby(people.codes).nunique(dropna=False).max() > 1:
            raise ModelError(
                f"{name!r} differs among one person's rows, so it does not describe the person. "
                "Pass a row a person, such as study.participants."
            )
    return data[~pd.Index(people.codes).duplicated()]


def _student(table: pd.DataFrame, people: "pd.Series[int]") -> tuple[Any, Any]:
    half = stats.t.isf(0.025, people - 1) * table.sd / np.sqrt(people)
    return table["mean"] - half, table["mean"] + half


def _wilson(table: pd.DataFrame, people: "pd.Series[int]") -> tuple[Any, Any]:
    """With several rows a person, for as many independent rows as would be equally precise.

    That number is Korn and Graubard's (1998). Where people do not differ, it is their number.
    """
    share, z = table["mean"], stats.norm.isf(0.025)
    effective = people * share * (1 - share) / table.sd.where(table.sd > 0) ** 2
    effective = effective.clip(upper=table.n) * (z / stats.t.isf(0.025, people - 1)) ** 2
    n = effective.where(people < table.n).fillna(people)
    center = (n * share + z**2 / 2) / (n + z**2)
    half = z * np.sqrt(n * share * (1 - share) + z**2 / 4) / (n + z**2)
    return center - half, center + half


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
    """Free text, IDs and times are not: a row for each value would say who wrote what."""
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

"""The bootstrap over people."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import (
    CannotFitError,
    check_count,
    check_type,
)
from hanabi_analysis.metadata import (
    Method,
    attach_method,
    keeps_mark,
)
from hanabi_analysis.stats.formula import with_index_as_columns
from hanabi_analysis.stats.people import FEWEST_DF, id_columns, units_in
from hanabi_analysis.stats.results import TOO_FEW, check_alpha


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
    own in ``group``, so a person drawn twice counts as two. Where people played in teams, whole
    teams are drawn.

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
    rows = with_index_as_columns(data)  # a resample repeats rows, so it gets a new index
    groups, unit = units_in(rows, group)
    rows, groups, group = rows[groups.notna()], groups.dropna(), str(groups.name)
    members = list(groups.groupby(groups, observed=True).indices.values())
    if len(members) < 2:
        raise CannotFitError(
            f"a bootstrap needs at least two groups of {group!r}, not {len(members)}"
        )
    sizes = np.array(list(map(len, members)))
    other_ids = [ids.name for _, ids in id_columns(rows)[1:]] if unit == "team" else []

    def value(frame: pd.DataFrame) -> "pd.Series[float]":
        result = statistic(frame)
        check_type("the statistic", result, pd.Series | Real | type(pd.NA), "a number or a series")
        terms = result if isinstance(result, pd.Series) else {"statistic": result}
        return pd.Series(terms, dtype="Float64").astype(float)

    estimate, values = value(rows), []
    for drawn in draws(len(members), check_count("resamples", resamples), seed):
        sample = rows.take(np.concatenate([members[i] for i in drawn])).reset_index(drop=True)
        sample[groups.name] = np.repeat(np.arange(len(drawn)), sizes[drawn])
        for name in other_ids:  # the members of a team that is drawn twice count twice too
            sample[name] = sample.groupby([groups.name, name], observed=True).ngroup()
        values.append(value(sample).reindex(estimate.index).to_numpy())
    resampled, tail = pd.DataFrame(values), tail_to_cut(alpha, len(members))
    table: dict[str, Any] = {
        "term": list(map(str, estimate.index)),
        "estimate": estimate.to_numpy(),
        "se": resampled.std(),
        "lower": resampled.quantile(tail),
        "upper": resampled.quantile(1 - tail),
        "resamples": resampled.count(),
    }
    is_known = (resampled.max() > resampled.min()) & (len(members) > FEWEST_DF)
    table |= {name: table[name].where(is_known) for name in ("se", "lower", "upper")}
    counts = {"groups": len(members), "n": len(rows), "dropped": len(data) - len(rows)}
    notes = [f"Expanded percentile intervals from {resamples:,} bootstrap resamples by {{unit}}."]
    if not is_known.all():
        notes.append(TOO_FEW)
    how = Method("bootstrap", notes, level=1 - alpha, items={"unit": unit})
    return attach_method(pd.DataFrame(table | counts), how)

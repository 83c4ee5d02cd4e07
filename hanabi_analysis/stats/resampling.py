"""A bootstrap that resamples people."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import numpy.typing as npt
import pandas as pd

from hanabi_analysis._simulated import keeps_mark
from hanabi_analysis.errors import ModelError, check_count, check_type
from hanabi_analysis.stats.formula import column
from hanabi_analysis.stats.inference import check_alpha


def draws(groups: int, resamples: int, seed: int) -> npt.NDArray[np.int64]:
    """For each resample, which groups it takes."""
    return np.random.default_rng(seed).integers(groups, size=(resamples, groups))


@keeps_mark
def bootstrap(
    data: pd.DataFrame,
    statistic: Callable[[pd.DataFrame], Any],
    group: str = "participant",
    resamples: int = 2000,
    seed: int = 0,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """Percentile intervals for ``statistic(data)``, from resampling whole groups.

    ``statistic`` returns a number or a series. In a resample each drawn group has a number of its
    own in ``group``, so a person drawn twice counts as two.

    Returns ``term``, ``estimate``, ``se``, ``lower``, ``upper``, ``resamples`` (those in which the
    value was defined), ``groups``, ``n`` and ``dropped`` (rows without a group).

    >>> games = pd.DataFrame({"participant": list("aabbcc"), "score": [1, 3, 5, 7, 9, 11]})
    >>> bootstrap(games, lambda rows: rows.score.mean())[["estimate", "lower", "upper"]]
       estimate  lower  upper
    0       6.0    2.0   10.0
    """
    check_alpha(alpha)
    check_type("statistic", statistic, Callable, "a function of a frame")  # type: ignore[arg-type]
    rows = data[column(data, group).notna()]
    members = list(rows.groupby(group, observed=True).indices.values())
    if len(members) < 2:
        raise ModelError(f"a bootstrap needs at least two groups of {group!r}, not {len(members)}")
    sizes = np.array(list(map(len, members)))

    def value(frame: pd.DataFrame) -> "pd.Series[float]":
        result = statistic(frame)
        check_type("the statistic", result, pd.Series | Real | type(pd.NA), "a number or a series")
        return pd.Series(
            result if np.ndim(result) else {"statistic": result}, dtype="Float64"
        ).astype(float)

    estimate, values = value(rows), []
    for drawn in draws(len(members), check_count("resamples", resamples), seed):
        sample = rows.take(np.concatenate([members[i] for i in drawn])).reset_index(drop=True)
        sample[group] = np.repeat(np.arange(len(drawn)), sizes[drawn])
        values.append(value(sample).reindex(estimate.index).to_numpy())
    spread = pd.DataFrame(values)
    table = {
        "term": list(map(str, estimate.index)),
        "estimate": estimate.to_numpy(),
        "se": spread.std(),
        "lower": spread.quantile(alpha / 2),
        "upper": spread.quantile(1 - alpha / 2),
        "resamples": spread.count(),
    }
    return pd.DataFrame(table).assign(
        groups=len(members), n=len(rows), dropped=len(data) - len(rows)
    )

"""The table that a model returns, and what it says about itself."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import ArgumentError

HOLM = "Holm's method adjusts p for the number of comparisons; the intervals are not adjusted."


def decimals(spread: float) -> int:
    """Two decimal places, or as many as show two digits of a smaller ``spread``."""
    return max(2, 1 - math.floor(math.log10(spread))) if 0 < spread < math.inf else 2


def check_alpha(alpha: float) -> None:
    """Refuse a significance level that is none."""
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


# What a result says about itself: its method, for a table's note and for `sentences`.


_KEY = "analysis"


@dataclass(frozen=True)
class Method:
    """How a result was computed."""

    method: str = ""  # the function's name, such as "welch"
    note: str = ""  # in plain sentences
    outcome: str | None = None
    factor: str | None = None  # the column whose levels the rows compare
    level: float = 0.95  # of its intervals
    residual_df: int | None = None  # where the table has no column for it
    margin: float | None = None  # of an equivalence test
    group: str = "group"  # what to call one of a mixed model's groups
    sizes: dict[str, list[int]] | None = None  # by contrast, of the two groups of a test by itself


class _Record(dict[str, Any]):
    """An `Method` and the numbers that it describes, in a form that Parquet can store.

    pandas drops all ``attrs`` when it joins frames whose ``attrs`` differ, the mark of simulated
    data among them. So records compare equal, and `analysis` checks the numbers instead.
    """

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Record)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __deepcopy__(self, memo: object) -> "_Record":
        return self  # pandas copies ``attrs`` at every step, and a record never changes


def described(table: pd.DataFrame, how: Method) -> pd.DataFrame:
    """Keep ``how`` in the table's ``attrs``, and return the table."""
    numbers = {name: values.dropna().tolist() for name, values in _floats(table)}
    table.attrs[_KEY] = _Record(vars(how), numbers=numbers)
    return table


def analysis(table: pd.DataFrame) -> Method | None:
    """How a result of `stats`, or a part of one, was computed.

    It is None for any other table, and once numbers were changed or other rows added.
    """
    record = table.attrs.get(_KEY)
    if not isinstance(record, dict):
        return None
    own = record.get("numbers", {})
    for name, values in _floats(table):
        if name in own and not np.isin(values.dropna(), own[name]).all():
            return None
    return Method(**{name: record[name] for name in vars(Method()) if name in record})


def _floats(table: pd.DataFrame) -> "list[tuple[str, pd.Series[float]]]":
    return [(str(name), values) for name, values in table.items() if values.dtype.kind == "f"]

"""From estimates and standard errors to the table that every such model returns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests

from hanabi_analysis.errors import ArgumentError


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
    tested = table.p.dropna()
    holm = multipletests(tested, method="holm")[1] if len(tested) else []
    table.insert(list(table).index("p") + 1, "p_holm", pd.Series(holm, tested.index, dtype=float))
    return table

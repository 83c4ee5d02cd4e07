"""Choosing an engine, and comparing the two."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from hanabi_analysis.errors import check_choice
from hanabi_analysis.stats import python_engine, r_engine
from hanabi_analysis.stats.interface import Engine

_ENGINES: dict[str, Engine] = {"statsmodels": python_engine, "r": r_engine}
_COMPARED = ("estimate", "F", "tau", "alpha", "statistic", "p")


def get(engine: str) -> Engine:
    """The module that implements ``engine``."""
    check_choice("engine", engine, tuple(_ENGINES))
    return _ENGINES[engine]


def r_status() -> str:
    """A sentence on whether R can be used, and if not, what it would add.

    >>> r_status().startswith("R is")
    True
    """
    if cause := r_engine.why_missing():
        return (
            f"R is not available: {cause}. Every table comes from statsmodels; "
            "R would refit each model, and add its results beside them."
        )
    return "R is available: columns that end in (R) were computed there."


def beside_r(fit: Callable[..., pd.DataFrame], *args: Any, **kwargs: Any) -> pd.DataFrame:
    """Call ``fit`` on both engines, and put R's estimates and tests beside those of statsmodels.

    R's columns are named like ``"p (R)"``. Without R they are absent; see `r_status`.

    >>> beside_r(ha.stats.anova, "score ~ ai", study.participants).term.tolist()
    ['ai', 'Residuals']
    """
    table = fit(*args, **kwargs, engine="statsmodels")
    if r_engine.why_missing():
        return table
    second = fit(*args, **kwargs, engine="r")
    for name in _COMPARED:
        if name in table:
            table.insert(list(table).index(name) + 1, f"{name} (R)", second[name])
    return table

"""Estimates and tests with errors from people, which linear and logit models share."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.stats import engines, python_engine
from hanabi_analysis.stats.clustered import Robust, Summaries, cr2, summarize
from hanabi_analysis.stats.formula import Floats, Model
from hanabi_analysis.stats.people import (
    FEWEST_DF,
    People,
    check_actors,
    check_outcome,
    has_enough,
    whose,
)
from hanabi_analysis.stats.results import wald

_NO_SPREAD = 1e-9  # of a standard error, in a standardised model: only rounding error


def with_people(model: Model, data: pd.DataFrame, group: str | None) -> tuple[Model, People]:
    """The model with weights that count each person once, and the people of its rows."""
    check_actors(data, model.used, model.factors)
    check_outcome(data, model.outcome_column)
    people = whose(data, model.used, group)
    return replace(model, weights=people.weights()), people


class Errors:
    """The errors of a model whose ``rows`` have orthonormal columns, or nearly so."""

    def __init__(self, rows: Summaries, ratio: float, engine: str) -> None:
        self._rows, self._ratio, self._engine = rows, ratio, engine

    def of(self, contrasts: Floats, joint: Sequence[Floats] = ()) -> Robust:
        """Estimate the contrasts. The error is NaN if people are too few, or do not differ."""
        compute = engines.on(self._engine, cr2)
        robust = compute(*self._rows, self._ratio, contrasts, list(joint))
        varies = robust.se > _NO_SPREAD * np.linalg.norm(contrasts, axis=1)
        return robust._replace(se=np.where(varies & has_enough(robust.df), robust.se, np.nan))

    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts, the F test that all are 0."""
        robust = self.of(np.eye(1, self._rows.x.shape[1]), joint)
        df = np.array(list(map(len, joint)), dtype=np.int64)
        spreads = [np.trace(rows @ robust.cov @ rows.T) / np.sum(rows**2) for rows in joint]
        is_tested = has_enough(robust.df_residual) & (np.array(spreads) > _NO_SPREAD**2)
        ratio = np.where(is_tested, robust.F, np.nan)
        p = stats.f.sf(ratio, df, robust.df_residual)
        return pd.DataFrame({"df": df, "F": ratio, "p": p, "df_residual": robust.df_residual})


def estimates(estimate: Any, se: Any, df: Any, alpha: float) -> pd.DataFrame:
    """The columns of `wald`, and ``df``."""
    return wald(estimate, se, df, alpha).assign(df=df)


def working_rows(
    y: Floats, x: Floats, people: People, factors: Sequence[Any], engine: str
) -> tuple[Summaries, python_engine.Working]:
    """Each person's summaries, and the random intercept that serves as their working model.

    Any working model gives valid errors, and a good one gives smaller ones. It has no random
    intercept where too little is left within people to tell its size.
    """
    rows = summarize(y, x, people.codes, people.cells(factors), people.shares(factors))
    within = _within_people(np.column_stack([rows.x, rows.y]), rows)
    rank = np.linalg.matrix_rank(within[:, :-1], tol=1e-7)
    has_residuals = np.linalg.matrix_rank(within, tol=1e-7) > rank
    within_df = len(rows.y) - people.number - rank
    between_df = people.number - (x.shape[1] - rank)
    if has_residuals and within_df >= FEWEST_DF and between_df > 0:
        return rows, engines.on(engine, python_engine.working_model)(*rows)
    return rows, python_engine.Working(0.0, np.nan)


def _within_people(values: Floats, rows: Summaries) -> Floats:
    """The part of each column that no person's intercept can explain."""
    z = rows.is_mean[:, None]
    sums = pd.DataFrame(z * np.hstack([z, values])).groupby(rows.person).transform("sum").to_numpy()
    return np.asarray(values - z * sums[:, 1:] / sums[:, :1])

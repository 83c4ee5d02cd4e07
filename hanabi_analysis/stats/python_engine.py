"""The statsmodels engine. `r_engine` has the same functions, with the same results."""

from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import stats
from statsmodels.regression.linear_model import OLS

from hanabi_analysis.stats import simultaneous
from hanabi_analysis.stats.design import INTERCEPT, Design, design, grid, independent
from hanabi_analysis.stats.formula import Floats, Model, Term

Columns = dict[str, Any]


def _fit(model: Model, full: Design, columns: npt.NDArray[np.intp]) -> tuple[Any, Any]:
    """Fit on those of ``columns`` that add rank, and return the fit and which they were.

    statsmodels would keep the others, and so miscount degrees of freedom.
    """
    kept = columns[independent(full.matrix[:, columns])]
    ols = OLS(model.outcome, full.matrix[:, kept], hasconst=True)
    ols.rank = len(kept)  # its own estimate depends on the columns' units
    ols.df_model, ols.df_resid = len(kept) - 1, len(model.outcome) - len(kept)
    return ols.fit(method="qr"), kept


def anova(model: Model, type: int) -> Columns:
    """``term`` (by position), ``df``, ``sum_sq``, ``F`` and ``p``, with the residuals last."""
    full = design(model)
    whole = _fit(model, full, np.arange(len(full.terms)))
    df, sum_sq = [], []
    for position, term in enumerate(model.terms):
        fit, kept = whole
        if type == 2:  # after every term that does not contain it
            before = [i for i, other in enumerate(model.terms) if not set(term) <= set(other)]
            order = [np.flatnonzero(full.terms == i) for i in (INTERCEPT, *before, position)]
            fit, kept = _fit(model, full, np.concatenate(order))
        effects = fit.model.effects[full.terms[kept] == position]
        df.append(len(effects))
        sum_sq.append(effects @ effects)
    fit = whole[0]
    terms = np.flatnonzero(df)
    dfs, sums = np.array(df)[terms], np.array(sum_sq)[terms]
    ratio = sums / dfs / fit.mse_resid
    return {
        "term": [*terms, -1],
        "df": [*dfs, fit.df_resid],
        "sum_sq": [*sums, fit.ssr],
        "F": [*ratio, np.nan],
        "p": [*stats.f.sf(ratio, dfs, fit.df_resid), np.nan],
    }


def coefficients(model: Model, alpha: float) -> Columns:
    """``column`` (of the design), ``estimate``, ``se``, ``lower``, ``upper`` and ``p``."""
    full = design(model)
    fit, kept = _fit(model, full, np.arange(len(full.terms)))
    lower, upper = fit.conf_int(alpha).T
    return {
        "column": kept,
        "estimate": fit.params,
        "se": fit.bse,
        "lower": lower,
        "upper": upper,
        "p": fit.pvalues,
    }


def tukey(
    model: Model, term: Term, weights: Floats, groups: int, method: str, alpha: float
) -> Columns:
    """``estimate``, ``se``, ``p`` and ``critical``, for ``weights`` on the rows of `grid`."""
    full = design(model)
    fit, kept = _fit(model, full, np.arange(len(full.terms)))
    contrasts = weights @ design(model, grid(model, term)).matrix[:, kept]
    estimate = contrasts @ fit.params
    # Each estimate's error as a combination of groups - 1 independent standard normals.
    with_first = contrasts[: groups - 1]
    root = np.linalg.cholesky(with_first @ fit.cov_params() @ with_first.T)
    by_level = np.vstack([np.zeros(groups - 1), root])
    versus, level = np.triu_indices(groups, 1)
    errors = by_level[level] - by_level[versus]
    se = np.linalg.norm(errors, axis=1)
    if method == "hsd":
        p = simultaneous.studentized_range(groups, fit.df_resid)
    else:
        p = simultaneous.max_t(errors, fit.df_resid)
    critical = simultaneous.critical_value(p, alpha, len(weights), fit.df_resid)
    return {
        "estimate": estimate,
        "se": se,
        "p": list(map(p, np.abs(estimate) / se)),
        "critical": critical,
    }


def correlations(values: Floats) -> Floats:
    """Pearson's r between all columns."""
    return np.asarray(np.corrcoef(values, rowvar=False))


def kendall(x: Floats, y: Floats) -> Columns:
    """``tau`` (tau-b) and its asymptotic ``p``."""
    result = stats.kendalltau(x, y, method="asymptotic")
    return {"tau": result.statistic, "p": result.pvalue}


def chi_square(table: Floats) -> Columns:
    """``statistic``, ``df`` and ``p``, without continuity correction."""
    result = stats.chi2_contingency(table, correction=False)
    return {"statistic": result.statistic, "df": result.dof, "p": result.pvalue}

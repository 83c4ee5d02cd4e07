"""The statsmodels engine. `r_engine` has the same functions, with the same results."""

import warnings
from typing import Any

import numpy as np
import numpy.typing as npt
from scipy import stats
from scipy.linalg import block_diag
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM

from hanabi_analysis.stats import simultaneous
from hanabi_analysis.stats.design import INTERCEPT, Design, design, grid, independent
from hanabi_analysis.stats.formula import Floats, Model, Term
from hanabi_analysis.stats.reml import Reml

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


def mixed(y: Floats, x: Floats, z: Floats, groups: Any, contrasts: Floats) -> Columns:
    """``estimate``, ``se`` and ``df`` of each contrast, and what describes the fit."""
    reml = Reml(y, x, z, groups)
    # Its warnings are about its own fit. The polished one is judged below.
    with warnings.catch_warnings(action="ignore"):
        try:
            # With slopes its search is slow, and a rough start is all that the polish needs.
            options = {"method": "powell"} if z.shape[1] == 1 else {"method": "cg", "maxiter": 1}
            start = MixedLM(y, x, groups, z).fit(**options).cov_re_unscaled
        except np.linalg.LinAlgError:  # as it can at a variance of zero
            start = np.eye(z.shape[1])
    theta, converged = reml.polish(np.asarray(start))
    solution, sigma, factor = reml.solve(theta), reml.sigma(theta), reml.factor(theta)
    effects = reml.group_effects(theta)[groups]
    return {
        "estimate": contrasts @ solution.beta,
        "se": sigma * np.sqrt((contrasts @ solution.unscaled_cov * contrasts).sum(axis=1)),
        "df": reml.satterthwaite(theta, contrasts),
        "sd_group": sigma * abs(factor[0, 0]),
        "sd_residual": sigma,
        "singular": np.abs(factor.diagonal()).min() < 1e-4,  # lme4's tolerance
        "converged": converged,
        "fitted": x @ solution.beta + (z * effects).sum(axis=1),
        "group_effect": effects[:, 0],
    }


def ordinal(y: Any, x: Floats) -> Columns:
    """``estimate`` (slopes, then cuts), ``cov``, ``log_lik``, ``converged``."""
    with warnings.catch_warnings(action="ignore"):  # the gradient decides, below
        model = OrderedModel(y, x, distr="logit")
        fit = model.fit(method="bfgs", gtol=1e-8, maxiter=500, disp=False, skip_hessian=True)
        cov = np.linalg.pinv(-model.hessian(fit.params))
    # statsmodels fits the first cut, and the logarithms of the steps between cuts.
    slopes = x.shape[1]
    steps = np.append(1, np.exp(fit.params[slopes + 1 :]))
    jacobian = block_diag(np.eye(slopes), np.tril(np.ones((len(steps), 1)) * steps))
    return {
        "estimate": np.append(
            fit.params[:slopes], model.transform_threshold_params(fit.params)[1:-1]
        ),
        "cov": jacobian @ cov @ jacobian.T,
        "log_lik": fit.llf,
        "converged": np.abs(model.score(fit.params)).max() < 1e-5 * len(y),
    }

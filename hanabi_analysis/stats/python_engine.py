"""What an engine computes, on statsmodels and SciPy. ``engine.R`` has each function again.

Numbers go in and come out. Callers check the input, and name the rows of the result.
"""

import warnings
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats
from scipy.linalg import block_diag
from statsmodels.genmod.families import Binomial
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.weightstats import CompareMeans, DescrStatsW
from statsmodels.tools.numdiff import approx_fprime

from hanabi_analysis.stats import quadrature
from hanabi_analysis.stats.contrasts import critical_value, pairwise_tail
from hanabi_analysis.stats.formula import Floats, Ints, Model, design, variances
from hanabi_analysis.stats.quadrature import Logit
from hanabi_analysis.stats.reml import Reml

# SciPy's own distribution spends most of an ordinal fit on checking its arguments.
_LOGISTIC = SimpleNamespace(name="logistic", cdf=special.expit, ppf=special.logit)
MOST_RATIO = 100  # a larger one changes no estimate, and costs digits


class Anova(NamedTuple):
    """A row for each term that adds rank, and last one for the residuals."""

    term: Ints  # positions in `Model.terms`; -1 for the residuals
    df: Ints
    sum_sq: Floats
    F: Floats
    p: Floats


class LeastSquares(NamedTuple):
    """The coefficients of those columns of the design that add rank."""

    columns: Ints
    estimate: Floats
    cov: Floats
    df: int


class Tukey(NamedTuple):
    """Pairwise contrasts, with p and the critical t adjusted for their number."""

    estimate: Floats
    se: Floats
    p: Floats
    critical: float


class Kendall(NamedTuple):
    """Tau-b, and its asymptotic p."""

    tau: float
    p: float


class TTest(NamedTuple):
    """A difference in means."""

    estimate: float
    se: float
    df: float


class Wilcoxon(NamedTuple):
    """The sum of the positive ranks, and its two-sided p."""

    statistic: float
    p: float


class ChiSquare(NamedTuple):
    """Pearson's test, without continuity correction."""

    statistic: float
    df: int
    p: float


class Mixed(NamedTuple):
    """Contrasts and joint tests of a linear mixed model, and what describes its fit."""

    estimate: Floats
    se: Floats
    df: Floats  # Satterthwaite's
    group_cov: Floats  # of the random effects
    sd_residual: float
    singular: bool
    converged: bool
    fitted: Floats
    group_effects: Floats  # a row for each group
    F: Floats  # of each joint test
    df_residual: Floats


class Working(NamedTuple):
    """The SD of the random intercepts as a multiple of the residual SD, and that SD."""

    ratio: float
    sd_residual: float


class _OrderedLogit(OrderedModel):  # type: ignore[misc]
    """With weights and an exact gradient. statsmodels takes differences, which is far slower."""

    def __init__(self, y: Ints, x: Floats, weights: Floats) -> None:
        super().__init__(y, x, distr=_LOGISTIC)
        self._weights = weights

    def loglike(self, params: Floats) -> float:
        """The weighted log-likelihood."""
        return float(self._weights @ self.loglikeobs(params))

    def score(self, params: Floats) -> Floats:
        """The gradient by the slopes, the first cut, and the log steps between cuts."""
        y, slopes = self.endog, self.exog.shape[1]
        cuts, mean = self.transform_threshold_params(params), self.exog @ params[:slopes]
        upper, lower = special.expit(cuts[y + 1] - mean), special.expit(cuts[y] - mean)
        chance = (upper - lower + 1e-20) / self._weights  # 1e-20 is in its likelihood too
        by_upper, by_lower = upper * (1 - upper) / chance, -lower * (1 - lower) / chance
        by_cut = np.bincount(y, by_upper)[:-1] + np.bincount(y, by_lower)[1:]
        by_step = by_cut[::-1].cumsum()[::-1] * np.append(1, np.exp(params[slopes + 1 :]))
        return np.append(-(by_upper + by_lower) @ self.exog, by_step)

    def hessian(self, params: Floats) -> Floats:
        """The Hessian, from differences of the gradient."""
        return np.asarray(approx_fprime(params, self.score, centered=True))


def _ols(model: Model) -> tuple[Any, Ints]:
    """Fit on the columns that add rank, and return the fit and which they were.

    statsmodels would keep the others, and so miscount degrees of freedom.
    """
    full = design(model)
    matrix, kept = full.matrix, full.kept
    ols = OLS(model.outcome, matrix[:, kept], hasconst=True)
    ols.rank = len(kept)  # its own estimate depends on the columns' units
    ols.df_model, ols.df_resid = len(kept) - 1, len(model.outcome) - len(kept)
    return ols.fit(method="qr"), kept


def anova(model: Model, type: int, hypotheses: list[Floats], positions: Ints) -> Anova:
    """A term's sum of squares is the outcome's, in the directions that its hypothesis tests.

    The terms at these ``positions`` have these ``hypotheses``, which follow from the ``type``.
    """
    whole, kept = _ols(model)
    q, r = np.linalg.qr(whole.model.exog)
    turned = (np.linalg.qr(np.linalg.solve(r.T, rows[:, kept].T)).Q for rows in hypotheses)
    sum_sq = [np.sum((model.outcome @ q @ directions) ** 2) for directions in turned]
    df = list(map(len, hypotheses))
    ratio = np.divide(sum_sq, df) / whole.mse_resid
    return Anova(
        term=np.array([*positions, -1]),
        df=np.array([*df, int(whole.df_resid)]),
        sum_sq=np.append(sum_sq, whole.ssr),
        F=np.append(ratio, np.nan),
        p=np.append(stats.f.sf(ratio, df, whole.df_resid), np.nan),
    )


def least_squares(model: Model) -> LeastSquares:
    """A linear model."""
    fit, kept = _ols(model)
    return LeastSquares(kept, fit.params, fit.cov_params(), int(fit.df_resid))


def tukey(model: Model, contrasts: Floats, levels: int, method: str, alpha: float) -> Tukey:
    """``contrasts`` compare all pairs of ``levels``, on the columns of the design."""
    fit = least_squares(model)
    contrasts = contrasts[:, fit.columns]
    estimate = contrasts @ fit.estimate
    se = np.sqrt(variances(contrasts, fit.cov))
    with_first = contrasts[: levels - 1]
    tail = pairwise_tail(method, with_first @ fit.cov @ with_first.T)
    p = np.array([tail(t, fit.df) for t in np.abs(estimate) / se])
    return Tukey(estimate, se, p, critical_value(tail, alpha, len(p), fit.df))


def working_model(y: Floats, x: Floats, z: Floats, groups: Ints) -> Working:
    """Fit by REML a random intercept that moves each row by its ``z``."""
    reml = Reml(y, x, z[:, None], groups)

    def deviance(angle: float) -> float:
        return reml.deviance(np.tan([angle]))

    bounds, options = (0, np.arctan(MOST_RATIO)), {"xatol": 1e-9}
    best = optimize.minimize_scalar(deviance, bounds=bounds, options=options)
    ratio = 0.0 if deviance(0) <= best.fun else float(np.tan(best.x))
    return Working(ratio, reml.sigma(np.array([ratio])))


def welch(first: Floats, second: Floats) -> TTest:
    """The first mean less the second."""
    both = CompareMeans.from_data(first, second)
    return TTest(both.d1.mean - both.d2.mean, both.std_meandiff_separatevar, both.dof_satt())


def t_test(differences: Floats) -> TTest:
    """The mean of the differences."""
    summary = DescrStatsW(differences)
    return TTest(summary.mean, summary.std_mean, summary.nobs - 1)


def wilcoxon(differences: Floats, exact: bool) -> Wilcoxon:
    """Zeros are dropped. Unless ``exact``, p is asymptotic, with continuity correction."""
    options = {"method": "exact" if exact else "asymptotic", "correction": True}
    # The one-sided statistic is the one that R reports.
    positive = stats.wilcoxon(differences, alternative="greater", **options).statistic
    return Wilcoxon(float(positive), float(stats.wilcoxon(differences, **options).pvalue))


def cronbach(items: Floats, weights: Floats) -> float:
    """Cronbach's alpha of the columns."""
    cov = np.cov(items, rowvar=False, aweights=weights)
    return float(len(cov) / (len(cov) - 1) * (1 - np.trace(cov) / cov.sum()))


def correlations(values: Floats) -> Floats:
    """Pearson's r between all columns."""
    return np.asarray(np.corrcoef(values, rowvar=False))


def kendall(x: Floats, y: Floats) -> Kendall:
    """Kendall's rank correlation."""
    result = stats.kendalltau(x, y, method="asymptotic")
    return Kendall(float(result.statistic), float(result.pvalue))


def chi_square(table: Floats) -> ChiSquare:
    """A test that rows and columns are independent."""
    result = stats.chi2_contingency(table, correction=False)
    return ChiSquare(result.statistic, result.dof, result.pvalue)


def mixed(
    y: Floats, x: Floats, z: Floats, groups: Ints, contrasts: Floats, joint: list[Floats]
) -> Mixed:
    """Fit by REML. The effects of ``z`` vary between ``groups``, which count from 0."""
    reml = Reml(y, x, z, groups)
    theta, converged = reml.optimum()
    solution, sigma, factor = reml.solve(theta), reml.sigma(theta), reml.factor(theta)
    effects = reml.group_effects(theta)
    ratio, df_residual = np.reshape([reml.f_test(theta, rows) for rows in joint], (-1, 2)).T
    return Mixed(
        estimate=contrasts @ solution.beta,
        se=sigma * np.sqrt(variances(contrasts, solution.unscaled_cov)),
        df=reml.satterthwaite(theta, contrasts),
        group_cov=sigma**2 * factor @ factor.T,
        sd_residual=sigma,
        singular=bool(np.abs(factor.diagonal()).min() < 1e-4),  # lme4's tolerance
        converged=converged,
        fitted=x @ solution.beta + (z * effects[groups]).sum(axis=1),
        group_effects=effects,
        F=ratio,
        df_residual=df_residual,
    )


def logistic(y: Ints, x: Floats, groups: Ints | None, weights: Floats) -> Logit:
    """As `ordinal`, for two answers. The cut is minus the intercept."""
    if groups is not None:
        return quadrature.fit(y, x, groups)
    with warnings.catch_warnings(action="ignore"):  # the caller looks for separation
        x = np.column_stack([x, -np.ones(len(y))])
        fit = GLM(y, x, Binomial(), var_weights=weights).fit(tol=1e-10)
        return Logit(fit.params, fit.cov_params(), float(fit.llf), bool(fit.converged))


def ordinal(y: Ints, x: Floats, groups: Ints | None, weights: Floats) -> Logit:
    """A cumulative-logit model, in which ``y`` counts from 0 and ``x`` has no intercept.

    Either ``groups`` get random intercepts, or rows get ``weights``.
    """
    if groups is not None:
        return quadrature.fit(y, x, groups)
    with warnings.catch_warnings(action="ignore"):  # the gradient decides, below
        model = _OrderedLogit(y, x, weights)
        fit = model.fit(method="bfgs", gtol=1e-8, maxiter=500, disp=False, skip_hessian=True)
        cov = np.linalg.pinv(-np.nan_to_num(model.hessian(fit.params)))
    # statsmodels fits the first cut, and the logarithms of the steps between cuts.
    slopes = x.shape[1]
    cuts = model.transform_threshold_params(fit.params)[1:-1]
    steps = np.append(1, np.diff(cuts))
    jacobian = block_diag(np.eye(slopes), np.tri(len(steps)) * steps)
    return Logit(
        estimate=np.append(fit.params[:slopes], cuts),
        cov=jacobian @ cov @ jacobian.T,
        log_lik=float(fit.llf),
        converged=bool(np.abs(model.score(fit.params)).max() < 1e-5 * weights.sum()),
    )

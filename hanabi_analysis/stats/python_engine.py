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
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from hanabi_analysis.stats import clustered, quadrature
from hanabi_analysis.stats.contrasts import critical_value, pairwise_tail
from hanabi_analysis.stats.formula import Floats, Ints, Model, design, variances
from hanabi_analysis.stats.quadrature import Logit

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
        """By the slopes, the first cut, and the logarithms of the steps between cuts."""
        y, slopes = self.endog, self.exog.shape[1]
        cuts, mean = self.transform_threshold_params(params), self.exog @ params[:slopes]
        upper, lower = special.expit(cuts[y + 1] - mean), special.expit(cuts[y] - mean)
        chance = (upper - lower + 1e-20) / self._weights  # 1e-20 is in its likelihood too
        by_upper, by_lower = upper * (1 - upper) / chance, -lower * (1 - lower) / chance
        by_cut = np.bincount(y, by_upper)[:-1] + np.bincount(y, by_lower)[1:]
        by_step = by_cut[::-1].cumsum()[::-1] * np.append(1, np.exp(params[slopes + 1 :]))
        return np.append(-(by_upper + by_lower) @ self.exog, by_step)

    def hessian(self, params: Floats) -> Floats:
        """From differences of the gradient."""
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
    """By REML, for a random intercept that moves each row by its ``z``."""
    reml = Reml(y, x, z[:, None], groups)

    def deviance(angle: float) -> float:
        return reml.deviance(np.tan([angle]))

    bounds, options = (0, np.arctan(MOST_RATIO)), {"xatol": 1e-9}
    best = optimize.minimize_scalar(deviance, bounds=bounds, options=options)
    ratio = 0.0 if deviance(0) <= best.fun else float(np.tan(best.x))
    return Working(ratio, reml.sigma(np.array([ratio])))


def cr2(
    y: Floats,
    x: Floats,
    z: Floats,
    groups: Ints,
    ratio: float,
    contrasts: Floats,
    joint: list[Floats],
) -> clustered.Robust:
    """Under that working model, contrasts and joint tests with errors from the ``groups``."""
    return clustered.cr2(clustered.Summaries(y, x, z, groups), ratio, contrasts, joint)


def welch(first: Floats, second: Floats) -> TTest:
    """The first mean less the second."""
    both = CompareMeans.from_data(first, second)
    return TTest(both.d1.mean - both.d2.mean, both.std_meandiff_separatevar, both.dof_satt())


def t_test(differences: Floats) -> TTest:
    """Their mean."""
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
    """A rank correlation."""
    result = stats.kendalltau(x, y, method="asymptotic")
    return Kendall(float(result.statistic), float(result.pvalue))


def chi_square(table: Floats) -> ChiSquare:
    """A test that rows and columns are independent."""
    result = stats.chi2_contingency(table, correction=False)
    return ChiSquare(result.statistic, result.dof, result.pvalue)


def mixed(
    y: Floats, x: Floats, z: Floats, groups: Ints, contrasts: Floats, joint: list[Floats]
) -> Mixed:
    """By REML. The effects of ``z`` vary between ``groups``, which count from 0."""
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
    """``y`` counts from 0, and ``x`` has no intercept. Either ``groups`` get random
    intercepts, or rows get ``weights``.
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


class Solution(NamedTuple):
    """The fixed effects at given variance parameters."""

    beta: Floats
    unscaled_cov: Floats
    squares: float
    log_determinants: float


class Reml:
    """The model y = X beta + Z b + e, where each group's b has covariance sigma² L L'.

    ``theta`` is the lower triangle of L. Only each group's cross-products are kept.

    statsmodels' ``MixedLM`` has neither Satterthwaite's degrees of freedom nor lme4's standard
    errors, and its optimisers can stop short of the optimum and still report success.
    """

    def __init__(self, y: Floats, x: Floats, z: Floats, groups: Ints) -> None:
        xy = np.column_stack([x, y])
        self._lower = np.tril_indices(z.shape[1])
        self._df = len(y) - x.shape[1]
        self._total = xy.T @ xy
        self._zz = np.zeros((groups.max() + 1, z.shape[1], z.shape[1]))
        self._zxy = np.zeros((groups.max() + 1, z.shape[1], xy.shape[1]))
        np.add.at(self._zz, groups, z[:, :, None] * z[:, None, :])
        np.add.at(self._zxy, groups, z[:, :, None] * xy[:, None, :])

    def factor(self, theta: Floats) -> Floats:
        """The matrix L."""
        factor = np.zeros(self._zz.shape[1:])
        factor[self._lower] = theta
        return factor

    def _inner(self, factor: Floats) -> Floats:
        return np.asarray(np.eye(len(factor)) + factor.T @ self._zz @ factor)

    def solve(self, theta: Floats) -> Solution:
        """Generalised least squares."""
        factor = self.factor(theta)
        inner, projected = self._inner(factor), factor.T @ self._zxy
        whitened = self._total - (projected.mT @ np.linalg.solve(inner, projected)).sum(axis=0)
        cov = np.linalg.inv(whitened[:-1, :-1])
        beta = cov @ whitened[:-1, -1]
        logs = np.linalg.slogdet(inner)[1].sum() - np.linalg.slogdet(cov)[1]
        return Solution(beta, cov, whitened[-1, -1] - beta @ whitened[:-1, -1], logs)

    def sigma(self, theta: Floats) -> float:
        """The residual standard deviation that suits ``theta`` best."""
        return float(np.sqrt(self.solve(theta).squares / self._df))

    def group_effects(self, theta: Floats) -> Floats:
        """Each group's most likely b."""
        factor = self.factor(theta)
        residual = factor.T @ self._zxy @ np.append(-self.solve(theta).beta, 1)[:, None]
        return np.asarray(factor @ np.linalg.solve(self._inner(factor), residual))[:, :, 0]

    def deviance(self, theta: Floats) -> float:
        """The REML criterion, up to a constant."""
        solution = self.solve(theta)
        return float(solution.log_determinants + self._df * np.log(solution.squares))

    def optimum(self) -> tuple[Floats, bool]:
        """The best ``theta``, and whether the search converged."""
        start = np.eye(self._zz.shape[1])[self._lower]  # as in lme4
        result = optimize.minimize(self.deviance, start, method="BFGS", jac="3-point", tol=1e-6)
        return result.x, bool(np.abs(result.jac).max() < 1e-2)

    def f_test(self, theta: Floats, contrasts: Floats) -> tuple[float, float]:
        """F, and the denominator's df that give it the mean of its independent t² statistics."""
        solution = self.solve(theta)
        spread, turn = np.linalg.eigh(contrasts @ solution.unscaled_cov @ contrasts.T)
        ratio = np.mean((turn.T @ contrasts @ solution.beta) ** 2 / spread) / self.sigma(theta) ** 2
        df = self.satterthwaite(theta, turn.T @ contrasts)
        if np.ptp(df) < 1e-3 or df.min() <= 2:  # t² then has no mean, and lmerTest takes 2
            return ratio, df.mean() if np.ptp(df) < 1e-3 else 2
        return ratio, 2 + 1 / np.mean(1 / (df - 2))

    def satterthwaite(self, theta: Floats, contrasts: Floats) -> Floats:
        """Each contrast's degrees of freedom, as lmerTest finds them."""

        def criterion(parameters: Floats) -> float:
            solution, sigma = self.solve(parameters[:-1]), parameters[-1]
            spread = solution.squares / sigma**2 + self._df * np.log(sigma**2)
            return float(solution.log_determinants + spread)

        def variance(parameters: Floats) -> Floats:
            cov = parameters[-1] ** 2 * self.solve(parameters[:-1]).unscaled_cov
            return variances(contrasts, cov)

        at = np.append(theta, self.sigma(theta))
        steps = 1e-3 * np.append(np.maximum(np.abs(theta), 0.1), at[-1])
        uncertainty = 2 * np.linalg.pinv(approx_hess(at, criterion, steps), hermitian=True)
        slopes = approx_fprime(at, variance, steps, centered=True).reshape(len(contrasts), -1)
        return np.asarray(2 * variance(at) ** 2 / variances(slopes, uncertainty))

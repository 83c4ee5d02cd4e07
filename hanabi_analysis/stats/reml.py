"""The linear mixed model, fitted by REML as in lme4."""

from typing import NamedTuple

import numpy as np
from scipy import optimize
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from hanabi_analysis.stats.formula import Floats, Ints, variances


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
        if np.ptp(df) < 1e-3:
            return ratio, df.mean()
        if df.min() <= 2:  # t² then has no mean, and lmerTest takes 2
            return ratio, 2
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

"""The cumulative-logit model with a random intercept, by adaptive Gauss-Hermite quadrature.

statsmodels has no such model. With two answers it is logistic regression.

The chance of an answer is F(upper - x b) - F(lower - x b), where F is the logistic function and the
two cuts lie around that answer. It equals F(upper - x b) F(x b - lower) (1 - exp(lower - upper)).
So each row is one or two yes-or-no events, times a factor that depends on the cuts alone.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit, logit, logsumexp
from statsmodels.tools.numdiff import approx_fprime

from hanabi_analysis.stats.formula import Floats, Ints

NODES = 25


class Logit(NamedTuple):
    """A cumulative-logit model: its slopes, then the cuts between answers."""

    estimate: Floats
    cov: Floats
    log_lik: float
    converged: bool
    sd_group: float = 0.0


class Events(NamedTuple):
    """The events that make up the answers: lying under the cut above, and over the cut below."""

    design: Floats  # an event's log odds are this times the slopes and cuts
    sign: Floats  # with which a higher rating counts for the event
    row: Ints


def events(y: Ints, x: Floats) -> Events:
    """Split answers that count from 0 into events."""
    cuts = np.eye(y.max())
    under, over = np.flatnonzero(y < y.max()), np.flatnonzero(y > 0)
    design = np.block([[-x[under], cuts[y[under]]], [x[over], -cuts[y[over] - 1]]])
    sign = np.repeat([-1.0, 1.0], [len(under), len(over)])
    return Events(design, sign, np.append(under, over))


def separated(y: Ints, x: Floats) -> bool:
    """Whether some direction makes an event likelier and none less likely, so no fit is best.

    There is none exactly if positive weights make the events' rows add up to zero (Stiemke's
    lemma). ``x`` should be standardised.
    """
    rows = events(y, x).design.T
    return bool(optimize.nnls(rows, -rows.sum(axis=1))[1] > 1e-5)


class Likelihood:
    """Its parameters are the slopes, the cuts, and the standard deviation of the intercepts."""

    def __init__(self, y: Ints, x: Floats, groups: Ints) -> None:
        self._design, self._sign, rows = events(y, x)
        self._group = groups[rows]
        self._members = sparse.csr_array((np.ones(len(rows)), (self._group, np.arange(len(rows)))))
        self._middle_counts = np.bincount(y)[1:-1]
        self._cuts = slice(x.shape[1], -1)
        self._modes = np.zeros(groups.max() + 1)
        self._nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
        self._log_weights = np.log(weights / weights.sum()) + self._nodes**2 / 2

    def __call__(self, parameters: Floats) -> tuple[float, Floats]:
        """The log-likelihood, and its gradient."""
        value, gradient = self._integral(parameters[:-1], parameters[-1])
        steps = np.diff(parameters[self._cuts])
        value += float(self._middle_counts @ np.log(-np.expm1(-steps)))
        by_step = self._middle_counts / np.expm1(steps)
        gradient[self._cuts] += np.append(0, by_step) - np.append(by_step, 0)
        return value, gradient

    def _total(self, values: Floats) -> Floats:
        """Sum over each group's events."""
        return np.asarray(self._members @ values)

    def _find_modes(self, fixed: Floats, sd: float) -> Floats:
        """Each group's most likely intercept, in units of ``sd``: Newton's method in a bracket."""
        loading = sd * self._sign
        high = abs(sd) * self._total(np.ones(len(fixed)))
        low, modes = -high, self._modes.clip(-high, high)
        for _ in range(100):
            miss = expit(-fixed - loading * modes[self._group])
            slope = self._total(loading * miss) - modes
            step = slope / (1 + sd**2 * self._total(miss * (1 - miss)))
            if np.abs(step).max() < 1e-10:
                break
            low, high = np.where(slope > 0, modes, low), np.where(slope > 0, high, modes)
            within = np.abs(step) <= np.maximum((high - low) / 2, 1e-10)
            modes = np.where(within, modes + step, (low + high) / 2)
        self._modes = modes  # the next search starts here
        return modes

    def _integral(self, coefficients: Floats, sd: float) -> tuple[float, Floats]:
        """The events' log-likelihood, with each group's nodes spread around its mode."""
        sign, group = self._sign, self._group
        fixed = self._design @ coefficients
        modes = self._find_modes(fixed, sd)
        miss = expit(-fixed - sd * sign * modes[group])
        bend = miss * (1 - miss)
        spread = (1 + sd**2 * self._total(bend)) ** -0.5
        nodes = modes[:, None] + spread[:, None] * self._nodes
        log_odds = fixed[:, None] + sd * sign[:, None] * nodes[group]
        log_chance = log_expit(log_odds)
        terms = self._total(log_chance) - nodes**2 / 2 + self._log_weights
        sums = logsumexp(terms, axis=1)
        value = float((sums + np.log(spread)).sum())

        # The gradient if the nodes stood still, by each event's log odds and by sd.
        shares = np.exp(terms - sums[:, None])
        node_miss = -np.expm1(log_chance)
        pull = self._total(sign[:, None] * node_miss)
        by_event = (shares[group] * node_miss).sum(axis=1)
        by_sd = (shares * pull * nodes).sum()

        # They move, though: first with the spread, which depends on the curvature at the mode ...
        by_node = shares * (sd * pull - nodes)
        by_curvature = -(spread**3) / 2 * (1 / spread + by_node @ self._nodes)
        through_bend = by_curvature[group] * sd**2 * bend * (2 * miss - 1)
        by_event += through_bend
        by_sd += 2 * sd * by_curvature @ self._total(bend) + through_bend @ (sign * modes[group])

        # ... and then with the mode itself.
        by_mode = (by_node.sum(axis=1) + sd * self._total(sign * through_bend)) * spread**2
        by_event -= by_mode[group] * sd * sign * bend
        by_sd += by_mode @ (self._total(sign * miss) - sd * modes * self._total(bend))
        return value, np.append(by_event @ self._design, by_sd)


def fit(y: Ints, x: Floats, groups: Ints) -> Logit:
    """Maximise the likelihood. The covariance allows for the standard deviation being estimated."""
    likelihood, first = Likelihood(y, x, groups), x.shape[1]
    steps = slice(first + 1, -1)

    # The search takes the logarithms of the steps between cuts, which keeps those in order.
    def natural(free: Floats) -> Floats:
        parameters = free.copy()
        parameters[steps] = free[first] + np.exp(free[steps]).cumsum()
        return parameters

    def loss(free: Floats) -> tuple[float, Floats]:
        value, gradient = likelihood(natural(free))
        by_cut = gradient[first:-1].copy()
        gradient[first:-1] = by_cut[::-1].cumsum()[::-1]  # a step moves every cut above it
        gradient[steps] *= np.exp(free[steps])
        return -value / len(y), -gradient / len(y)

    cuts = logit(np.bincount(y).cumsum()[:-1] / len(y))
    start = np.concatenate([np.zeros(first), cuts[:1], np.log(np.diff(cuts)), [1.0]])
    with np.errstate(all="ignore"):  # a search can run away; the gradient decides, below
        result = optimize.minimize(loss, start, jac=True, method="BFGS", tol=1e-8)
        best = natural(result.x)
        hessian = approx_fprime(best, lambda at: likelihood(at)[1], 1e-5, centered=True)
    cov = np.linalg.pinv(-np.nan_to_num(hessian), hermitian=True)[:-1, :-1]
    converged = bool(np.abs(result.jac).max() < 1e-5)
    return Logit(best[:-1], cov, -result.fun * len(y), converged, abs(best[-1]))

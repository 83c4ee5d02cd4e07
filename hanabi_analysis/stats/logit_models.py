"""Ordinal models for answers on a scale, and logistic models for events."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logit

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import describe, engines, python_engine, quadrature
from hanabi_analysis.stats.contrasts import Pairs, pairs_of
from hanabi_analysis.stats.formula import (
    INTERCEPT,
    Floats,
    Ints,
    Model,
    design,
    group_codes,
    independent,
    prepare,
    variances,
)
from hanabi_analysis.stats.quadrature import Logit
from hanabi_analysis.stats.results import (
    check_alpha,
    contrast_sides,
    holm_note,
    reported,
    wald,
    with_holm,
)

_Compute = Callable[[Ints, Floats, Ints | None], Logit]
MAX_ANSWERS = 101  # a slider from 0 to 100
_RUNAWAY_SE = 30  # in log odds for each standard deviation of a predictor
_MODELS = {
    "logistic": "Logistic regression {formula}, for the odds of {event}.",
    "ordinal": "Cumulative-logit model {formula}, for the odds of a higher answer.",
}


class _Fits:
    """A model's fit on all of its terms or on some, each made once."""

    def __init__(self, model: Model, groups: Ints | None, compute: _Compute) -> None:
        self.full = design(model)
        self.kept = independent(self.full.matrix)[1:]  # the cuts stand in for the intercept
        self._model, self._groups, self._compute = model, groups, compute
        self._y = model.outcome.astype(int)
        self._made: dict[tuple[int, ...], Logit] = {}

    @cached_property
    def whole(self) -> Logit:
        """The fit in the predictors' own units. Its covariance is NaN under separation."""
        fit, slopes = self._on(self.kept), len(self.kept)
        # Under separation the likelihood is flat, far out, so the gradient alone looks fine.
        variance = fit.cov.diagonal()
        curved = bool(np.all((variance > 0) & (variance < _RUNAWAY_SE**2)))
        finite = curved and not quadrature.separated(self._y, self._standardized(self.kept))
        x = self.full.matrix[:, self.kept]
        back = np.diag(np.append(1 / x.std(axis=0), np.ones(self._y.max())))
        back[slopes:, :slopes] = x.mean(axis=0) / x.std(axis=0)
        cov = back @ fit.cov @ back.T if finite else np.full_like(fit.cov, np.nan)
        converged = finite and fit.converged
        return fit._replace(estimate=back @ fit.estimate, cov=cov, converged=converged)

    def likelihood_ratio(self, position: int) -> float:
        """The p of a term, after every term that does not contain it."""
        others = self._model.not_containing(position)
        without, including = self._columns(others), self._columns([*others, position])
        gain = self._on(including).log_lik - self._on(without).log_lik
        return float(stats.chi2.sf(2 * gain, len(including) - len(without)))

    def _columns(self, terms: list[int]) -> Ints:
        columns = np.flatnonzero(np.isin(self.full.terms, [INTERCEPT, *terms]))
        return columns[independent(self.full.matrix[:, columns])[1:]]

    def _standardized(self, columns: Ints) -> Floats:
        x = self.full.matrix[:, columns]
        return np.asarray((x - x.mean(axis=0)) / x.std(axis=0))

    def _on(self, columns: Ints) -> Logit:
        if tuple(columns) not in self._made:
            self._made[tuple(columns)] = self._fit(self._standardized(columns))
        return self._made[tuple(columns)]

    def _fit(self, x: Floats) -> Logit:
        if self._groups is None:
            return self._ungrouped(x)
        fit = self._compute(self._y, x, self._groups)
        # A search only nears a standard deviation of 0, where the model has no groups.
        if fit.sd_group < 0.1:
            plain = self._ungrouped(x)
            return plain if plain.log_lik > fit.log_lik - 1e-6 else fit
        return fit

    def _ungrouped(self, x: Floats) -> Logit:
        return self._compute(self._y, x, None) if x.size else _cuts_alone(self._y)


@keeps_mark
def ordinal(
    formula: str,
    data: pd.DataFrame,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    group: str | None = None,
) -> pd.DataFrame:
    """A cumulative-logit model of an ordered outcome. A positive estimate means higher answers.

    Parameters
    ----------
    pairs
        A factor. The rows are then its pairwise ``contrast``, with ``p_holm``.
    group
        A column, such as ``"participant"``, whose every value gets a random intercept. Odds ratios
        then compare one person with themselves, and the table gains ``sd_group``, ``singular`` and
        ``groups``.

    Returns
    -------
    ``term`` (the slopes, then the cuts between answers, such as ``"no|yes"``), ``estimate`` in log
    odds, ``se``, Wald's ``lower``, ``upper`` and ``p``, ``odds_ratio``, ``p_term`` (the
    likelihood-ratio test of the row's whole term, type 2), ``converged``, ``n`` and ``dropped``.
    A fit also warns if it is singular or has not converged, as when a predictor separates the
    answers.

    >>> data = pd.DataFrame({"like": [0, 0, 0, 1, 0, 1, 1, 1], "ai": list("aaaabbbb")})
    >>> ordinal("like ~ ai", data, pairs="ai")[["contrast", "odds_ratio"]].round(2)
      contrast  odds_ratio
    0    b - a         9.0
    """
    model = prepare(formula, data, also=group, ordinal=True)
    if len(model.answers) > MAX_ANSWERS:
        raise ModelError(
            f"{model.response!r} has {len(model.answers):,} different values, and an ordinal model "
            f"takes at most {MAX_ANSWERS}. Use stats.coefficients, or cut it into bands."
        )
    if len(independent(design(model).matrix)) < 2 or len(model.answers) < 2:
        raise CannotFitError(f"{formula!r} needs a predictor, and an outcome that varies")
    return _result("ordinal", model, data, group, pairs, engine, alpha)


@keeps_mark
def logistic(
    formula: str,
    data: pd.DataFrame,
    group: str | None = None,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
) -> pd.DataFrame:
    """A logistic regression. A positive estimate makes True, or the higher of two values, likelier.

    The arguments and the columns are those of `ordinal`. The terms start with ``(Intercept)``.

    >>> plays = pd.DataFrame({"failed": [0, 0, 0, 1, 0, 1, 1, 1], "ai": list("aaaabbbb")})
    >>> logistic("failed ~ ai", plays)[["term", "estimate", "odds_ratio"]].round(2)
              term  estimate  odds_ratio
    0  (Intercept)      -1.1         NaN
    1        ai[b]       2.2         9.0
    """
    model = prepare(formula, data, also=group, ordinal=True)
    if len(model.answers) > 2:
        raise ModelError(
            f"{model.response!r} has {len(model.answers):,} different values, and a logistic model "
            "takes two. Use stats.ordinal, or make a true-or-false column."
        )
    if len(model.answers) < 2:
        raise CannotFitError(f"{model.response!r} is {model.answers[0]} in every complete row")
    return _result("logistic", model, data, group, pairs, engine, alpha)


def _cuts_alone(y: Ints) -> Logit:
    """The model without predictors, whose cuts are the log odds of the cumulative shares."""
    counts = np.bincount(y)
    shares = counts.cumsum()[:-1] / len(y)
    cov = 1 / (len(y) * np.maximum.outer(shares, shares) * (1 - np.minimum.outer(shares, shares)))
    return Logit(logit(shares), cov, float(counts @ np.log(counts / len(y))), converged=True)


def _result(
    method: str,
    model: Model,
    data: pd.DataFrame,
    group: str | None,
    pairs: str | None,
    engine: str,
    alpha: float,
) -> pd.DataFrame:
    check_alpha(alpha)
    compute = python_engine.logistic if method == "logistic" else python_engine.ordinal
    groups = None if group is None else group_codes(model, data, group)
    fits = _Fits(model, groups, engines.on(engine, compute))
    if pairs is None:
        table, sides = _terms(method, model, fits, alpha), {}
    else:
        compared = pairs_of(model, pairs)
        table, sides = _contrasts(model, fits, compared, alpha), contrast_sides(compared.sides)
    fit = fits.whole
    if groups is None:
        advice = f"Use stats.{method} with group='participant'."
        describe.check_model(model, data, advice)
        table = table.assign(converged=fit.converged)
    else:
        table = table.assign(
            sd_group=fit.sd_group,
            singular=fit.sd_group == 0,
            converged=fit.converged,
            groups=groups.max() + 1,
        )
        if fit.sd_group == 0:
            warn(f"{model.formula!r} is singular: the variance between groups is 0")
    if not fit.converged:
        warn(f"{model.formula!r} did not converge; a predictor may separate the answers completely")
    random = [] if group is None else ["Each {unit} has a random intercept (adaptive quadrature)."]
    notes = [_MODELS[method], *random, "Intervals and p are Wald's.", *holm_note(table)]
    items = {"unit": group, "event": model.answers[1]}
    how = Method(method, notes, factor=pairs, level=1 - alpha, items=items, sides=sides)
    return reported(table, model, how)


def _terms(method: str, model: Model, fits: _Fits, alpha: float) -> pd.DataFrame:
    """A row for each column of the design, empty if it adds no rank, and for each cut."""
    fit, full, slopes = fits.whole, fits.full, len(fits.kept)
    rows = wald(fit.estimate, np.sqrt(fit.cov.diagonal()), np.inf, alpha)
    effects = rows[:slopes].set_axis(fits.kept).reindex(range(1, len(full.names)))
    with np.errstate(over="ignore"):
        effects["odds_ratio"] = np.exp(effects.estimate)
    effects["p_term"] = [fits.likelihood_ratio(position) for position in full.terms[1:]]
    if method == "logistic":  # its intercept is the one cut, with the opposite sign
        intercept = wald(-fit.estimate[-1:], np.sqrt(fit.cov[-1, -1]), np.inf, alpha)
        parts, names = [intercept, effects], full.names
    else:
        parts = [effects, rows[slopes:].assign(p=np.nan)]
        names = [*full.names[1:], *map("|".join, pairwise(model.answers))]
    table = pd.concat(parts, ignore_index=True)
    table.insert(0, "term", names)
    return table


def _contrasts(model: Model, fits: _Fits, compared: Pairs, alpha: float) -> pd.DataFrame:
    fit, slopes = fits.whole, len(fits.kept)
    weights = compared.contrasts[:, fits.kept]
    se = np.sqrt(variances(weights, fit.cov[:slopes, :slopes]))
    table = with_holm(wald(weights @ fit.estimate[:slopes], se, np.inf, alpha))
    table.insert(0, "contrast", compared.names)
    term = tuple(sorted(compared.term))
    p_term = fits.likelihood_ratio(model.terms.index(term)) if term in model.terms else np.nan
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table.estimate), p_term=p_term)

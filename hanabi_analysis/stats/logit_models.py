"""Ordinal models for answers on a scale, and logistic models for events."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import describe, engines, python_engine, quadrature
from hanabi_analysis.stats.contrasts import Pairs, Within, every_level, pairs_of, reference_grid
from hanabi_analysis.stats.formula import (
    INTERCEPT,
    Floats,
    Held,
    Ints,
    Model,
    column,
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

    def __init__(
        self, method: str, model: Model, data: pd.DataFrame, group: str | None, engine: str
    ) -> None:
        self.full = design(model)
        self.kept = independent(self.full.matrix)[1:]  # the cuts stand in for the intercept
        self._model = model
        self._compute: _Compute = engines.on(engine, getattr(python_engine, method))
        self._groups = None if group is None else group_codes(model, data, group)
        if group is None:
            describe.check_model(model, data, f"Use stats.{method} with group='participant'.")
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

    def contrasts(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """``rows`` on the columns that have a slope; those slopes; and their covariance."""
        slopes = len(self.kept)
        return rows[:, self.kept], self.whole.estimate[:slopes], self.whole.cov[:slopes, :slopes]

    def about(self) -> dict[str, Any]:
        """The columns that describe the fit. Warns of a doubtful one."""
        fit, formula = self.whole, self._model.formula
        if self._groups is not None and fit.sd_group == 0:
            warn(f"{formula!r} is singular: the variance between groups is 0")
        if not fit.converged:
            warn(f"{formula!r} did not converge; a predictor may separate the answers completely")
        if self._groups is None:
            return {"converged": fit.converged}
        spread = {"sd_group": fit.sd_group, "singular": fit.sd_group == 0}
        return {**spread, "converged": fit.converged, "groups": self._groups.max() + 1}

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
    within: Within = None,
) -> pd.DataFrame:
    """A cumulative-logit model of an ordered outcome. A positive estimate means higher answers.

    Parameters
    ----------
    pairs, within
        Factors, as in `mixed`. The rows are then pairwise ``contrast``, with ``p_holm``.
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
    model = ordinal_model(formula, data, group)
    return _result("ordinal", model, data, group, pairs, within, engine, alpha)


def ordinal_model(formula: str, data: pd.DataFrame, group: str | None) -> Model:
    """A model whose outcome is the codes of its answers."""
    model = prepare(formula, data, also=group, ordinal=True)
    if len(model.answers) > MAX_ANSWERS:
        raise ModelError(
            f"{model.response!r} has {len(model.answers):,} different values, and an ordinal model "
            f"takes at most {MAX_ANSWERS}. Use stats.coefficients, or cut it into bands."
        )
    if len(independent(design(model).matrix)) < 2 or len(model.answers) < 2:
        raise CannotFitError(f"{formula!r} needs a predictor, and an outcome that varies")
    return model


@keeps_mark
def logistic(
    formula: str,
    data: pd.DataFrame,
    group: str | None = None,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    within: Within = None,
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
    return _result("logistic", model, data, group, pairs, within, engine, alpha)


def wald_tests(
    model: Model, data: pd.DataFrame, group: str | None, joint: Iterable[Floats], engine: str
) -> pd.DataFrame:
    """For each set of contrasts of an ordinal model, the chi-square test that all are 0."""
    fits, tests = _Fits("ordinal", model, data, group, engine), []
    for rows, slopes, cov in map(fits.contrasts, joint):
        statistic = rows @ slopes @ np.linalg.solve(rows @ cov @ rows.T, rows @ slopes)
        tests.append((len(rows), statistic, stats.chi2.sf(statistic, len(rows))))
    return pd.DataFrame(tests, columns=["df", "statistic", "p"]).assign(**fits.about())


def mean_codes(
    model: Model,
    data: pd.DataFrame,
    group: str | None,
    axes: Sequence[Held],
    engine: str,
    alpha: float,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """An ordinal model's mean code in each cell of ``axes``, and the columns about its fit.

    That mean is not linear, so it is found at each level of the other factors, and then averaged.
    """
    fits = _Fits("ordinal", model, data, group, engine)
    factors = {i for i, variable in enumerate(model.variables) if variable.levels}
    others = every_level(model, factors.difference(*axes))
    rows, slopes, _ = fits.contrasts(reference_grid(model, [*axes, *others]))
    codes = np.unique(column(data, model.response)[model.used].cat.codes) + 1
    above = expit((rows @ slopes)[:, None] - fits.whole.estimate[len(slopes) :])  # each cut
    by_cut = above * (1 - above) * np.diff(codes)
    each = np.column_stack([above @ np.diff(codes), rows * by_cut.sum(axis=1)[:, None], -by_cut])
    cells = each.reshape(-1, len(reference_grid(model, axes)), each.shape[1]).mean(axis=0)
    se = np.sqrt(variances(cells[:, 1:], fits.whole.cov))  # by the delta method
    table = wald(codes[0] + cells[:, 0], se, np.inf, alpha).assign(df=np.inf)
    table[["lower", "upper"]] = table[["lower", "upper"]].clip(codes[0], codes[-1])
    return table, fits.about()


def model_notes(method: str, group: str | None) -> list[str]:
    """The sentences that describe an ordinal or a logistic model."""
    random = [] if group is None else ["Each {unit} has a random intercept (adaptive quadrature)."]
    return [_MODELS[method], *random]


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
    within: Within,
    engine: str,
    alpha: float,
) -> pd.DataFrame:
    check_alpha(alpha)
    fits = _Fits(method, model, data, group, engine)
    if pairs is None and not within:
        table, sides, cells = _terms(method, model, fits, alpha), {}, None
    else:
        compared = pairs_of(model, data, pairs, within)
        table = _contrasts(model, fits, compared, alpha)
        sides, cells = contrast_sides(compared.sides), compared.within
    notes = [*model_notes(method, group), "Intervals and p are Wald's.", *holm_note(table)]
    items = {"unit": group, "event": model.answers[1]}
    how = Method(method, notes, factor=pairs, level=1 - alpha, items=items, sides=sides)
    return reported(table.assign(**fits.about()), model, how, cells)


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
    rows, slopes, cov = fits.contrasts(compared.contrasts)
    table = with_holm(wald(rows @ slopes, np.sqrt(variances(rows, cov)), np.inf, alpha))
    table.insert(0, "contrast", compared.names)
    term = tuple(sorted(compared.term))
    whole = term in model.terms and compared.within.empty  # a simple effect is no term
    p_term = fits.likelihood_ratio(model.terms.index(term)) if whole else np.nan
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table.estimate), p_term=p_term)

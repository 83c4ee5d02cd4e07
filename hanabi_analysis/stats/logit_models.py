"""Ordinal models for answers on a scale, and logistic models for events."""

from collections.abc import Callable, Sequence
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
    column,
    design,
    group_codes,
    independent,
    prepare,
    variances,
)
from hanabi_analysis.stats.quadrature import Logit
from hanabi_analysis.stats.results import reported, wald, with_holm

_Compute = Callable[[Ints, Floats, Ints | None], Logit]
MAX_ANSWERS = 101  # a slider from 0 to 100
_RUNAWAY_SE = 30  # in log odds for each standard deviation of a predictor
_MODELS = {
    "logistic": "Logistic regression {formula}, for the odds of {event}.",
    "ordinal": "Cumulative-logit model {formula}, for the odds of a higher answer.",
}
_GROUPED = "Each {unit} has a random intercept (adaptive quadrature)."
_TOO_MANY = {
    "logistic": "a logistic model takes two. Use stats.ordinal, or make a true-or-false column.",
    "ordinal": "an ordinal model takes at most {}. Use stats.coefficients, or cut it into bands.",
}


class LogitFit:
    """An ordinal or a logistic model, fitted on all of its terms or on some, each once."""

    def __init__(
        self, method: str, formula: str, data: pd.DataFrame, group: str | None, engine: str
    ) -> None:
        self.model = model = prepare(formula, data, also=group, ordinal=True)
        self.full = design(model)
        self.kept = self.full.kept[1:]  # the cuts stand in for the intercept
        self._method, self._data, self._y = method, data, model.outcome.astype(int)
        self._check()
        self.notes = [_MODELS[method], *([] if group is None else [_GROUPED])]
        self.items = {"unit": group, "event": model.answers[1]}
        self._compute: _Compute = engines.on(engine, getattr(python_engine, method))
        self._groups = None if group is None else group_codes(model, data, group)
        if group is None:
            describe.check_model(model, data, f"Use stats.{method} with group='participant'.")
        self._made: dict[tuple[int, ...], Logit] = {}

    def result(self, pairs: str | None, within: Within, alpha: float) -> pd.DataFrame:
        """The table of `ordinal` and `logistic`."""
        compared = pairs_of(self.model, self._data, pairs, within) if pairs or within else None
        table = self._pairs(compared, alpha) if compared else self._terms(alpha)
        notes = [*self.notes, "Intervals and p are Wald's."]
        how = Method(self._method, notes, level=1 - alpha, items=self.items)
        return reported(table.assign(**self._about()), self.model, how, compared)

    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts, Wald's chi-square test that all are 0."""
        tests = []
        for rows, slopes, cov in map(self._contrasts, joint):
            statistic = rows @ slopes @ np.linalg.solve(rows @ cov @ rows.T, rows @ slopes)
            tests.append((len(rows), statistic, stats.chi2.sf(statistic, len(rows))))
        return pd.DataFrame(tests, columns=["df", "statistic", "p"]).assign(**self._about())

    def means(self, axes: Sequence[Held], alpha: float) -> pd.DataFrame:
        """The mean code in each cell of ``axes``.

        It is not linear, so it is found at each level of the other factors, and then averaged.
        """
        model = self.model
        factors = {i for i, variable in enumerate(model.variables) if variable.levels}
        others = every_level(model, factors.difference(*axes))
        rows, slopes, _ = self._contrasts(reference_grid(model, [*axes, *others]))
        codes = np.unique(column(self._data, model.response)[model.used].cat.codes) + 1
        above = expit((rows @ slopes)[:, None] - self._whole.estimate[len(slopes) :])  # each cut
        by_cut = above * (1 - above) * np.diff(codes)
        each = np.column_stack(
            [above @ np.diff(codes), rows * by_cut.sum(axis=1)[:, None], -by_cut]
        )
        cells = each.reshape(-1, len(reference_grid(model, axes)), each.shape[1]).mean(axis=0)
        se = np.sqrt(variances(cells[:, 1:], self._whole.cov))  # by the delta method
        table = wald(codes[0] + cells[:, 0], se, np.inf, alpha)
        table[["lower", "upper"]] = table[["lower", "upper"]].clip(codes[0], codes[-1])
        return table.assign(df=np.inf, **self._about())

    def _check(self) -> None:
        model, advice = self.model, _TOO_MANY[self._method].format(MAX_ANSWERS)
        if (count := len(model.answers)) > (MAX_ANSWERS if self._method == "ordinal" else 2):
            raise ModelError(f"{model.response!r} has {count:,} different values, and {advice}")
        if self._method == "ordinal" and (count < 2 or not len(self.kept)):
            raise CannotFitError(f"{model.formula!r} needs a predictor, and an outcome that varies")
        if count < 2:
            raise CannotFitError(f"{model.response!r} is {model.answers[0]} in every complete row")

    def _terms(self, alpha: float) -> pd.DataFrame:
        """A row for each column of the design, empty if it adds no rank, and for each cut."""
        fit, full, slopes = self._whole, self.full, len(self.kept)
        rows = wald(fit.estimate, np.sqrt(fit.cov.diagonal()), np.inf, alpha)
        effects = rows[:slopes].set_axis(self.kept).reindex(range(1, len(full.names)))
        effects = _with_odds(effects, list(map(self._likelihood_ratio, full.terms[1:])))
        if self._method == "logistic":  # its intercept is the one cut, with the opposite sign
            intercept = wald(-fit.estimate[-1:], np.sqrt(fit.cov[-1, -1]), np.inf, alpha)
            parts, names = [intercept, effects], full.names
        else:
            parts = [effects, rows[slopes:].assign(p=np.nan)]
            names = [*full.names[1:], *map("|".join, pairwise(self.model.answers))]
        table = pd.concat(parts, ignore_index=True)
        table.insert(0, "term", names)
        return table

    def _pairs(self, compared: Pairs, alpha: float) -> pd.DataFrame:
        rows, slopes, cov = self._contrasts(compared.contrasts)
        table = with_holm(wald(rows @ slopes, np.sqrt(variances(rows, cov)), np.inf, alpha))
        term, terms = tuple(sorted(compared.term)), self.model.terms
        whole = term in terms and compared.within.empty  # a simple effect is no term
        return _with_odds(table, self._likelihood_ratio(terms.index(term)) if whole else np.nan)

    @cached_property
    def _whole(self) -> Logit:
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

    def _contrasts(self, rows: Floats) -> tuple[Floats, Floats, Floats]:
        """``rows`` on the columns that have a slope; those slopes; and their covariance."""
        fit, slopes = self._whole, len(self.kept)
        return rows[:, self.kept], fit.estimate[:slopes], fit.cov[:slopes, :slopes]

    def _about(self) -> dict[str, Any]:
        """The columns that describe the fit. Warns of a doubtful one."""
        fit, formula = self._whole, self.model.formula
        if self._groups is not None and fit.sd_group == 0:
            warn(f"{formula!r} is singular: the variance between groups is 0")
        if not fit.converged:
            warn(f"{formula!r} did not converge; a predictor may separate the answers completely")
        if self._groups is None:
            return {"converged": fit.converged}
        spread = {"sd_group": fit.sd_group, "singular": fit.sd_group == 0}
        return {**spread, "converged": fit.converged, "groups": self._groups.max() + 1}

    def _likelihood_ratio(self, position: int) -> float:
        """The p of a term, after every term that does not contain it."""
        others = self.model.not_containing(position)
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
    return LogitFit("ordinal", formula, data, group, engine).result(pairs, within, alpha)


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
    return LogitFit("logistic", formula, data, group, engine).result(pairs, within, alpha)


def _with_odds(table: pd.DataFrame, p_term: float | list[float]) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table.estimate), p_term=p_term)


def _cuts_alone(y: Ints) -> Logit:
    """The model without predictors, whose cuts are the log odds of the cumulative shares."""
    counts = np.bincount(y)
    shares = counts.cumsum()[:-1] / len(y)
    cov = 1 / (len(y) * np.maximum.outer(shares, shares) * (1 - np.minimum.outer(shares, shares)))
    return Logit(logit(shares), cov, float(counts @ np.log(counts / len(y))), converged=True)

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
from hanabi_analysis.stats import engines, python_engine, quadrature, robust
from hanabi_analysis.stats.clustered import condensed
from hanabi_analysis.stats.contrasts import (
    At,
    Pairs,
    Within,
    every_level,
    hypotheses,
    pairs_of,
    reference_grid,
)
from hanabi_analysis.stats.formula import (
    INTERCEPT,
    Floats,
    Held,
    Ints,
    answer_codes,
    answer_scale,
    are_places,
    design,
    group_codes,
    independent,
    prepare,
    variances,
)
from hanabi_analysis.stats.people import AS_THEY_ARE, by_people
from hanabi_analysis.stats.quadrature import Logit
from hanabi_analysis.stats.results import reported, wald, with_holm

_Compute = Callable[[Ints, Floats, Ints | None, Floats], Logit]
MAX_ANSWERS = 101  # a slider from 0 to 100
_RUNAWAY_SE = 30  # in log odds for each standard deviation of a predictor
_MODELS = {
    "logistic": "Logistic regression {formula}, for the odds of {event}.",
    "ordinal": "Cumulative-logit model {formula}, for the odds of a higher answer.",
}
_GROUPED = (
    "Each {unit} has a random intercept (adaptive quadrature), so an odds ratio compares one "
    "{unit} with themselves."
)
_AVERAGED = "An odds ratio compares the shares among all people."


class LogitFit:
    """An ordinal or a logistic model. Tests of its terms refit it on some of them.

    Its parameters are the slopes, and then the cuts between answers.
    """

    def __init__(
        self,
        method: str,
        formula: str,
        data: pd.DataFrame,
        group: str | None,
        engine: str,
        errors: str,
    ) -> None:
        self.model = model = prepare(formula, data, also=group, ordinal=True)
        self.full = design(model)
        self.kept = self.full.kept[1:]  # the cuts stand in for the intercept
        self._method, self._data, self._y = method, data, model.outcome.astype(int)
        self._check()
        self._engine, self._fits = engine, dict[tuple[int, ...], Logit]()
        self._compute: _Compute = engines.on(engine, getattr(python_engine, method))
        self._people, self._groups, self._weights = None, None, np.ones(len(self._y))
        self.notes = [_MODELS[method]]
        self.items = {"unit": group, "event": model.answers[1]}
        if by_people(errors):
            self.model, self._people = robust.with_people(model, data, group)
            self._weights = self._people.weights(model.factors)
            self.notes.append(self._people.note())
            self.items |= self._people.items()
        elif group is None:
            self.notes.append(AS_THEY_ARE)
        else:
            self._groups = group_codes(model, data, group)
            self.notes.append(_GROUPED)

    def result(self, pairs: str | None, within: Within, at: At, alpha: float) -> pd.DataFrame:
        """The table of `ordinal` and `logistic`."""
        has_pairs = pairs or within or at
        compared = pairs_of(self.model, self._data, pairs, within, at) if has_pairs else None
        table = self._pairs(compared, alpha) if compared else self._terms(alpha)
        df, notes = table.pop("df"), list(self.notes)
        if self._people:
            table["df"] = df
            if self._people.repeat:
                notes.append(_AVERAGED)
        else:
            notes.append("Intervals and p are Wald's.")
        how = Method(self._method, notes, level=1 - alpha, items=self.items)
        return reported(table.assign(**self._about()), self.model, how, compared)

    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts, the test that all are 0: by F, or Wald's chi-square."""
        if self._people:
            return self._f_tests(joint).assign(**self._about())
        tests = []
        for rows in map(self._on_parameters, joint):
            estimate = rows @ self._full_fit.estimate
            statistic = estimate @ np.linalg.solve(rows @ self._full_fit.cov @ rows.T, estimate)
            tests.append((len(rows), statistic, stats.chi2.sf(statistic, len(rows))))
        return pd.DataFrame(tests, columns=["df", "statistic", "p"]).assign(**self._about())

    @property
    def kind_of_mean(self) -> str:
        """What `means` gives, in words."""
        if self._method == "logistic":
            return "chance"
        scale = answer_scale(self._data, self.model.response)
        return "mean code (from 1)" if are_places(scale) else "mean"

    @property
    def note_on_means(self) -> str:
        """What `means` gives, as a sentence for a table's note."""
        what = "are chances" if self._method == "logistic" else "are of the answers' codes, from 1"
        if self.kind_of_mean == "mean":
            what = "are of the answers as numbers"
        whose = "" if self._groups is None else ", for a typical {unit}"
        return f"The means {what}{whose}."

    def means(self, axes: Sequence[Held], alpha: float) -> pd.DataFrame:
        """The mean code, or the chance of the event, in each cell of ``axes``.

        The mean is not linear, so it is computed at each level of the other factors, then averaged.
        """
        model, estimate = self.model, self._full_fit.estimate
        factors = {i for i, variable in enumerate(model.variables) if variable.levels}
        others = every_level(model, factors.difference(*axes))
        rows = reference_grid(model, [*axes, *others])[:, self.kept]
        slopes, cuts = np.split(estimate, [len(self.kept)])
        codes = np.arange(2)
        if self._method == "ordinal":
            codes = np.unique(answer_codes(self._data, model.response)[model.used].astype(float))
        above = expit((rows @ slopes)[:, None] - cuts)
        by_cut = above * (1 - above) * np.diff(codes)
        each = np.column_stack(
            [above @ np.diff(codes), rows * by_cut.sum(axis=1)[:, None], -by_cut]
        )
        cells = each.reshape(-1, len(reference_grid(model, axes)), each.shape[1]).mean(axis=0)
        means, (se, df) = codes[0] + cells[:, 0], self._errors(cells[:, 1:])  # the delta method
        table = robust.estimates(means, se, df, alpha)
        if self._method == "logistic":  # in log odds, where an interval is nearly symmetric
            with np.errstate(divide="ignore", invalid="ignore"):
                odds = wald(logit(means), se / (means * (1 - means)), df, alpha)
            table[["lower", "upper"]] = expit(odds[["lower", "upper"]])
        table[["lower", "upper"]] = table[["lower", "upper"]].clip(codes[0], codes[-1])
        return table.assign(**self._about())

    def _check(self) -> None:
        model, count = self.model, len(self.model.answers)
        too_many = f"{model.response!r} has {count:,} different values, and"
        if self._method == "ordinal":
            if count > MAX_ANSWERS:
                raise ModelError(
                    f"{too_many} an ordinal model takes at most {MAX_ANSWERS}. "
                    "Use stats.coefficients, or cut it into bands."
                )
            if count < 2 or not len(self.kept):
                raise CannotFitError(
                    f"{model.formula!r} needs a predictor, and an outcome that varies"
                )
        elif count > 2:
            raise ModelError(
                f"{too_many} a logistic model takes two. "
                "Use stats.ordinal, or make a true-or-false column."
            )
        elif count < 2:
            raise CannotFitError(f"{model.response!r} is {model.answers[0]} in every complete row")

    def _terms(self, alpha: float) -> pd.DataFrame:
        """A row for each column of the design, empty if it adds no rank, and for each cut."""
        full, slopes, signs = self.full, len(self.kept), np.ones(len(self._full_fit.estimate))
        if self._method == "logistic":  # its intercept is the one cut, with the opposite sign
            signs[-1] = -1
        rows = self._estimates(np.diag(signs), alpha)
        effects = rows[:slopes].set_axis(self.kept).reindex(range(1, len(full.names)))
        effects = _with_odds(effects, [self._p_of_term(term) for term in full.terms[1:]])
        if self._method == "logistic":
            parts, names = [rows[slopes:], effects], full.names
        else:
            parts = [effects, rows[slopes:].assign(p=np.nan)]
            names = [*full.names[1:], *map("|".join, pairwise(self.model.answers))]
        table = pd.concat(parts, ignore_index=True)
        table.insert(0, "term", names)
        return table

    def _pairs(self, compared: Pairs, alpha: float) -> pd.DataFrame:
        table = with_holm(self._estimates(self._on_parameters(compared.contrasts), alpha))
        term, terms = tuple(sorted(compared.term)), self.model.terms
        whole = term in terms and compared.within.empty  # a simple effect is no term
        return _with_odds(table, self._p_of_term(terms.index(term)) if whole else np.nan)

    @cached_property
    def _full_fit(self) -> Logit:
        """The fit in the predictors' own units. Its covariance is NaN under separation."""
        fit, back = self._fit_on(self.kept), self._to_original_units
        # Under separation the likelihood is flat, far out, so the gradient alone looks fine.
        variance = fit.cov.diagonal()
        curved = bool(np.all((variance > 0) & (variance < _RUNAWAY_SE**2)))
        finite = curved and not quadrature.separated(self._y, self._standardized(self.kept))
        cov = back @ fit.cov @ back.T if finite else np.full_like(fit.cov, np.nan)
        converged = finite and fit.converged
        return fit._replace(estimate=back @ fit.estimate, cov=cov, converged=converged)

    @cached_property
    def _to_original_units(self) -> Floats:
        """What turns the parameters of standardised predictors into those of the formula's."""
        x, slopes = self.full.matrix[:, self.kept], len(self.kept)
        back = np.diag(np.append(1 / x.std(axis=0), np.ones(self._y.max())))
        back[slopes:, :slopes] = x.mean(axis=0) / x.std(axis=0)
        return back

    def _on_parameters(self, rows: Floats) -> Floats:
        """Contrasts of the design's columns, as contrasts of the slopes and cuts."""
        return np.column_stack([rows[:, self.kept], np.zeros((len(rows), self._y.max()))])

    def _estimates(self, rows: Floats, alpha: float) -> pd.DataFrame:
        estimate = rows @ self._full_fit.estimate
        if np.isnan(
            self._full_fit.cov
        ).all():  # under separation, it is only where the search stopped
            estimate = np.full(len(rows), np.nan)
        return robust.estimates(estimate, *self._errors(rows), alpha)

    def _errors(self, rows: Floats) -> tuple[Floats, Floats]:
        """The standard error and the degrees of freedom of each contrast of the parameters."""
        if not self._people:
            return np.sqrt(variances(rows, self._full_fit.cov)), np.full(len(rows), np.inf)
        if not self._full_fit.converged:
            return np.full(len(rows), np.nan), np.full(len(rows), np.nan)
        errors = self._people_errors.of(rows @ self._to_original_units)
        return errors.se, errors.df

    def _f_tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        if not self._full_fit.converged:
            untested = dict.fromkeys(["F", "p", "df_residual"], np.nan)
            return pd.DataFrame({"df": list(map(len, joint)), **untested})
        standardized = [self._on_parameters(rows) @ self._to_original_units for rows in joint]
        return self._people_errors.tests(standardized)

    @cached_property
    def _people_errors(self) -> robust.Errors:
        """The robust errors. At its optimum the fit is a weighted least-squares problem.

        That problem has a row for each possible answer, with its Pearson residual.
        """
        assert self._people is not None
        x, estimate = self._standardized(self.kept), self._fit_on(self.kept).estimate
        slopes, cuts = np.split(estimate, [len(self.kept)])
        below = expit(cuts - (x @ slopes)[:, None])  # by row and cut
        by_slope = np.broadcast_to(-x[:, None, :], (*below.shape, x.shape[1]))
        by_cut = np.broadcast_to(np.eye(len(cuts)), (*below.shape, len(cuts)))
        rises = (below * (1 - below))[:, :, None] * np.concatenate([by_slope, by_cut], axis=2)
        chances = np.diff(below, axis=1, prepend=0, append=1)  # by row and answer
        scale = np.sqrt(self._weights[:, None] / chances.clip(min=1e-300))
        gradients = scale[:, :, None] * np.diff(rises, axis=1, prepend=0, append=0)
        residuals = scale * (np.eye(len(cuts) + 1)[self._y] - chances)
        # Least squares has the expected information. Unless the odds are proportional, as they are
        # not where groups differ in spread, it is the observed one that errors need.
        expected = gradients.reshape(-1, len(estimate))
        observed = expected @ np.linalg.inv(self._fit_on(self.kept).cov @ expected.T @ expected)
        persons = np.repeat(self._people.codes, len(cuts) + 1)
        rows = condensed(residuals.ravel() + observed @ estimate, observed, persons)
        return robust.Errors(rows, 0.0, self._engine)

    def _about(self) -> dict[str, Any]:
        """The columns that describe the fit. Warns of a doubtful one."""
        fit, formula = self._full_fit, self.model.formula
        if self._groups is not None and fit.sd_group == 0:
            warn(f"{formula!r} is singular: the variance between groups is 0")
        if not fit.converged:
            warn(f"{formula!r} did not converge; a predictor may separate the answers completely")
        if self._groups is None:
            return {"converged": fit.converged, **(self._people.counts() if self._people else {})}
        spread = {"sd_group": fit.sd_group, "singular": fit.sd_group == 0}
        return {**spread, "converged": fit.converged, "groups": self._groups.max() + 1}

    def _p_of_term(self, position: int) -> float:
        """The p of a term, after every term that does not contain it."""
        if self._people:
            return self._p_of_terms.get(position, np.nan)
        return self._likelihood_ratio(position)

    @cached_property
    def _p_of_terms(self) -> dict[int, float]:
        tested = hypotheses(self.model, 2)
        return dict(zip(tested, self._f_tests(list(tested.values())).p, strict=True))

    def _likelihood_ratio(self, position: int) -> float:
        others = self.model.not_containing(position)
        without, including = self._columns(others), self._columns([*others, position])
        gain = self._fit_on(including).log_lik - self._fit_on(without).log_lik
        return float(stats.chi2.sf(2 * gain, len(including) - len(without)))

    def _columns(self, terms: list[int]) -> Ints:
        columns = np.flatnonzero(np.isin(self.full.terms, [INTERCEPT, *terms]))
        return columns[independent(self.full.matrix[:, columns])[1:]]

    def _standardized(self, columns: Ints) -> Floats:
        x = self.full.matrix[:, columns]
        return np.asarray((x - x.mean(axis=0)) / x.std(axis=0))

    def _fit_on(self, columns: Ints) -> Logit:
        if tuple(columns) not in self._fits:
            self._fits[tuple(columns)] = self._fit(self._standardized(columns))
        return self._fits[tuple(columns)]

    def _fit(self, x: Floats) -> Logit:
        if self._groups is None:
            return self._ungrouped(x)
        fit = self._compute(self._y, x, self._groups, self._weights)
        # A search only nears a standard deviation of 0, where the model has no groups.
        if fit.sd_group < 0.1:
            ungrouped = self._ungrouped(x)
            return ungrouped if ungrouped.log_lik > fit.log_lik - 1e-6 else fit
        return fit

    def _ungrouped(self, x: Floats) -> Logit:
        if not x.size:
            return _cuts_alone(self._y, self._weights)
        return self._compute(self._y, x, None, self._weights)


@keeps_mark
def ordinal(
    formula: str,
    data: pd.DataFrame,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    group: str | None = None,
    within: Within = None,
    *,
    at: At = None,
    errors: str = "people",
) -> pd.DataFrame:
    """A cumulative-logit model of an ordered outcome. A positive estimate means higher answers.

    Each person counts once, and errors come from people, as in `mixed`. An odds ratio compares
    the shares among all people.

    Parameters
    ----------
    pairs, within, at
        As in `mixed`. The rows are then pairwise ``contrast``, with ``p_holm``.
    group
        The column that tells whose a row is. With None it is ``participant``, if there is one.
    errors
        ``"model"`` gives the results of R's ``clm`` on the rows as they are. With a ``group`` they
        are those of ``clmm``: each gets a random intercept, an odds ratio compares one person with
        themselves, and the table gains ``sd_group`` and ``singular``.

    Returns
    -------
    ``term`` (the slopes, then the cuts between answers, such as ``"no|yes"``), ``estimate`` in log
    odds, ``se``, ``lower``, ``upper``, ``p``, ``odds_ratio``, ``p_term`` (the test of the row's
    whole term, type 2), ``df``, ``converged``, ``n`` and ``dropped``. If a predictor separates the
    answers, the fit has not converged, and has no intervals.

    >>> data = pd.DataFrame({"like": [0, 0, 0, 1, 0, 1, 1, 1], "ai": list("aaaabbbb")})
    >>> ordinal("like ~ ai", data, pairs="ai")[["contrast", "odds_ratio"]].round(2)
      contrast  odds_ratio
    0    b - a         9.0
    """
    return LogitFit("ordinal", formula, data, group, engine, errors).result(
        pairs, within, at, alpha
    )


@keeps_mark
def logistic(
    formula: str,
    data: pd.DataFrame,
    group: str | None = None,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    within: Within = None,
    *,
    at: At = None,
    errors: str = "people",
) -> pd.DataFrame:
    """A logistic regression. A positive estimate makes True, or the higher of two values, likelier.

    The arguments and the columns are those of `ordinal`. The terms start with ``(Intercept)``.

    >>> plays = pd.DataFrame({"failed": [0, 0, 0, 1, 0, 1, 1, 1], "ai": list("aaaabbbb")})
    >>> logistic("failed ~ ai", plays)[["term", "estimate", "odds_ratio"]].round(2)
              term  estimate  odds_ratio
    0  (Intercept)      -1.1         NaN
    1        ai[b]       2.2         9.0
    """
    return LogitFit("logistic", formula, data, group, engine, errors).result(
        pairs, within, at, alpha
    )


def _with_odds(table: pd.DataFrame, p_term: float | list[float]) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table.estimate), p_term=p_term)


def _cuts_alone(y: Ints, weights: Floats) -> Logit:
    """The model without predictors, whose cuts are the log odds of the cumulative shares."""
    counts, total = np.bincount(y, weights), weights.sum()
    shares = counts.cumsum()[:-1] / total
    cov = 1 / (total * np.maximum.outer(shares, shares) * (1 - np.minimum.outer(shares, shares)))
    return Logit(logit(shares), cov, float(counts @ np.log(counts / total)), converged=True)

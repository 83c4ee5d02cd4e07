"""A linear model, with errors from people or with those of ``lm`` and lme4."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.stats import engines, python_engine, robust
from hanabi_analysis.stats.contrasts import reference_grid
from hanabi_analysis.stats.formula import (
    Floats,
    Held,
    Ints,
    Model,
    check_freedom,
    design,
    fittable,
    group_codes,
    variances,
)
from hanabi_analysis.stats.people import AS_THEY_ARE, by_people
from hanabi_analysis.stats.python_engine import Mixed
from hanabi_analysis.stats.results import wald

_SINGULAR = 1e-4  # lme4's tolerance


class LinearFit(ABC):
    """A fitted ``model``, with the ``notes`` on it and the ``items`` that fill their gaps."""

    model: Model
    notes: list[str]
    items: dict[str, str | None]

    @abstractmethod
    def estimates(self, rows: Floats, alpha: float) -> pd.DataFrame:
        """For contrasts of the design, the columns of `wald`, ``df``, and those about the fit."""

    @abstractmethod
    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts, the F test that all are 0."""

    def coefficients(self, alpha: float) -> pd.DataFrame:
        """The `estimates` of each column of the design; empty if it adds no rank."""
        full = design(self.model)
        fitted = self.estimates(np.eye(len(full.names))[full.kept], alpha).set_axis(full.kept)
        table = fitted.loc[:, :"df"].reindex(range(len(full.names)))
        table.insert(0, "term", full.names)
        about_fit = {name: fitted[name].iloc[0] for name in fitted.columns if name not in table}
        return table.assign(**about_fit)

    def means(self, axes: Sequence[Held], alpha: float) -> pd.DataFrame:
        """The `estimates` of the mean in each cell of ``axes``."""
        return self.estimates(reference_grid(self.model, axes), alpha)


def linear_fit(
    formula: str,
    data: pd.DataFrame,
    group: str | None,
    slopes: str | None,
    engine: str,
    errors: str,
) -> LinearFit:
    """The fit that the option ``errors`` asks for."""
    if slopes is not None and group is None:
        raise ModelError("slopes vary between groups, so they need group, such as 'participant'")
    model = fittable(formula, data, also=group)
    labels = list(map(model.label, model.terms))
    if slopes is not None and slopes not in labels:
        raise ModelError(f"slopes must be a term of the formula: one of {labels}")
    if by_people(errors):  # these errors allow for slopes without fitting them
        return PeopleFit(model, data, group, engine)
    return ModelFit(model, data, group, slopes, engine)


class PeopleFit(LinearFit):
    """The fit in which each person counts once, and errors come from people."""

    def __init__(self, model: Model, data: pd.DataFrame, group: str | None, engine: str) -> None:
        self.model, self.people = robust.with_people(model, data, group)
        full = design(model)
        self._center, self._unit = model.outcome.mean(), model.outcome.std()
        x, from_x = _orthonormal(full.matrix[:, full.kept])
        self._to_fitted = np.eye(len(full.names))[:, full.kept] @ from_x
        y = (model.outcome - self._center) / self._unit
        rows, working = robust.working_rows(y, x, self.people, model.factors, engine)
        self._errors = robust.Errors(rows, working.ratio, engine)
        self.notes = ["Linear model {formula}.", self.people.note()]
        if working.ratio:
            self.notes[0] = "Linear mixed model {formula}, with a random intercept for each {unit}."
        self.items, self._about = self.people.items(), dict[str, Any](self.people.counts())
        if group is not None:
            # Its SDs are those of the user's rows only if no rows were averaged.
            is_unaveraged = len(set(self.people.cells(model.factors))) == len(y)
            has_spreads = is_unaveraged and not np.isnan(working.sd_residual)
            spread = self._unit * working.sd_residual if has_spreads else np.nan
            self._about = {
                "sd_group": spread * working.ratio,
                "sd_residual": spread,
                "singular": has_spreads and working.ratio < _SINGULAR,
                "converged": True,  # a search along one line cannot fail
                "groups": self.people.number,
            }

    def estimates(self, rows: Floats, alpha: float) -> pd.DataFrame:
        """For contrasts of the design, the columns of `wald`, ``df``, and those about the fit."""
        scaled = self._errors.of(rows @ self._to_fitted)
        estimate = self._unit * scaled.estimate + self._center * rows[:, 0]
        table = robust.estimates(estimate, self._unit * scaled.se, scaled.df, alpha)
        return table.assign(**self._about)

    def covariance(self, rows: Floats) -> Floats:
        """The covariance of these contrasts."""
        rows = rows @ self._to_fitted
        return np.asarray(self._unit**2 * rows @ self._errors.of(rows[:1]).cov @ rows.T)

    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts, the F test that all are 0."""
        return self._errors.tests([rows @ self._to_fitted for rows in joint]).assign(**self._about)


class ModelFit(LinearFit):
    """The fit of ``lm``, or with a ``group`` of lme4, on the rows as they are."""

    def __init__(
        self, model: Model, data: pd.DataFrame, group: str | None, slopes: str | None, engine: str
    ) -> None:
        self.model, self.items = model, {"unit": group, "slopes": slopes}
        self._data, self._group, self._slopes, self._engine = data, group, slopes, engine
        if group is None:
            self.notes = ["Linear model {formula}, by least squares.", AS_THEY_ARE]
        else:
            effects = (
                "a random intercept and effect of {slopes}" if slopes else "a random intercept"
            )
            self.notes = [
                "Linear mixed model {formula}.",
                f"Each {{unit}} has {effects}.",
                "The fit is by REML, with Satterthwaite's degrees of freedom.",
            ]

    def estimates(self, rows: Floats, alpha: float) -> pd.DataFrame:
        """For contrasts of the design, the columns of `wald`, ``df``, and those about the fit."""
        if self._group is not None:
            fit, about = self._mixed(rows)
            return wald(fit.estimate, fit.se, fit.df, alpha).assign(df=fit.df, **about)
        line = engines.on(self._engine, python_engine.least_squares)(self.model)
        rows = rows[:, line.columns]
        se = np.sqrt(variances(rows, line.cov))
        return wald(rows @ line.estimate, se, line.df, alpha).assign(df=float(line.df))

    def tests(self, joint: Sequence[Floats]) -> pd.DataFrame:
        """For each set of contrasts of a mixed model, the F test that all are 0."""
        fit, about = self._mixed(np.vstack(joint or [np.ones((1, 1))]), joint)
        df = list(map(len, joint))
        table = pd.DataFrame({"df": df, "sum_sq": fit.F * df * fit.sd_residual**2, "F": fit.F})
        p = stats.f.sf(fit.F, df, fit.df_residual)
        return table.assign(p=p, df_residual=fit.df_residual, **about)

    def _mixed(self, rows: Floats, joint: Sequence[Floats] = ()) -> tuple[Mixed, dict[str, Any]]:
        """The fit, and the columns that describe it. Warns of a doubtful one."""
        model, group = self.model, str(self._group)
        fit = fit_mixed(model, self._data, group, self._slopes, rows, self._engine, joint)
        if fit.singular:
            warn(f"{model.formula!r} is singular: a variance is 0, or a correlation is 1 or -1")
        if not fit.converged:
            warn(f"{model.formula!r} did not converge")
        return fit, {
            "sd_group": np.sqrt(fit.group_cov[0, 0]),
            "sd_residual": fit.sd_residual,
            "singular": fit.singular,
            "converged": fit.converged,
            "groups": len(fit.group_effects),
        }


def fit_mixed(
    model: Model,
    data: pd.DataFrame,
    group: str,
    slopes: str | None,
    contrasts: Floats,
    engine: str,
    joint: Sequence[Floats] = (),
) -> Mixed:
    """Estimate ``contrasts`` of the design's columns, and test each set of ``joint`` ones.

    The engine gets a standardised outcome and orthonormal columns. That is the same model, and
    keeps units and offsets away from the optimisers' tolerances.
    """
    full = design(model)
    kept, labels = full.kept, list(map(model.label, model.terms))
    groups = group_codes(model, data, group)
    varying = [0, *(i for i in kept[1:] if labels[full.terms[i]] == slopes)]
    center, unit = model.outcome.mean(), model.outcome.std()
    y = (model.outcome - center) / unit
    x, from_x = _orthonormal(full.matrix[:, kept])
    z, from_z = _orthonormal(full.matrix[:, varying])
    if _fits_exactly(y, x, z, groups):
        raise CannotFitError(
            f"{model.formula!r} fits each group of {group!r} exactly; nothing can be tested"
        )
    singly, *jointly = (rows[:, kept] @ from_x for rows in (contrasts, *joint))
    fit = engines.on(engine, python_engine.mixed)(y, x, z, groups, singly, jointly)
    if fit.converged:  # elsewhere the degrees of freedom mean nothing, and the result says why
        check_freedom(model, fit.df.min())
    return fit._replace(
        estimate=unit * fit.estimate + center * contrasts[:, 0],
        se=unit * fit.se,
        group_cov=unit**2 * from_z @ fit.group_cov @ from_z.T,
        sd_residual=unit * fit.sd_residual,
        fitted=unit * fit.fitted + center,
        group_effects=unit * fit.group_effects @ from_z.T,
    )


def _orthonormal(matrix: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated columns of mean square 1, and what turns their coefficients into the old."""
    q, r = np.linalg.qr(matrix / np.sqrt(len(matrix)))
    return q * np.sqrt(len(matrix)), np.linalg.inv(r)


def _fits_exactly(y: Floats, x: Floats, z: Floats, groups: Ints) -> bool:
    """Whether the residual variance can be estimated, and comes out as 0."""
    residuals, free_rows = np.column_stack([x, y]), len(y)
    for rows in pd.Series(groups).groupby(groups).indices.values():
        effects, _, rank, _ = np.linalg.lstsq(z[rows], residuals[rows], rcond=1e-9)
        residuals[rows] -= z[rows] @ effects
        free_rows -= int(rank)
    negligible = 1e-7 * np.sqrt(len(y))
    directions, sizes, _ = np.linalg.svd(residuals[:, :-1], full_matrices=False)
    within = directions[:, sizes > negligible]
    residual = residuals[:, -1] - within @ (within.T @ residuals[:, -1])
    return free_rows > within.shape[1] and bool(np.linalg.norm(residual) < negligible)

"""Linear mixed models, for games that cluster in people, and marginal means."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import describe, engines, python_engine
from hanabi_analysis.stats.contrasts import (
    Within,
    cells_of,
    check_estimable,
    pairs_of,
    reference_grid,
)
from hanabi_analysis.stats.formula import (
    Floats,
    Held,
    Ints,
    Model,
    check_freedom,
    column,
    design,
    fittable,
    group_codes,
    has_ordered_outcome,
    variances,
)
from hanabi_analysis.stats.logit_models import LogitFit
from hanabi_analysis.stats.python_engine import Mixed
from hanabi_analysis.stats.results import beside, reported, wald, with_holm


class LinearFit:
    """A linear model, which is mixed if it has a ``group``. ``caller`` is named in advice."""

    def __init__(
        self,
        caller: str,
        formula: str,
        data: pd.DataFrame,
        group: str | None,
        slopes: str | None,
        engine: str,
    ) -> None:
        if slopes is not None and group is None:
            raise ModelError(
                "slopes vary between groups, so they need group, such as 'participant'"
            )
        self.model = fittable(formula, data, also=group)
        self.items = {"unit": group, "slopes": slopes}
        self._data, self._group, self._slopes, self._engine = data, group, slopes, engine
        if group is None:
            describe.check_model(self.model, data, f"Use stats.{caller} with group='participant'.")
            self.notes = ["Linear model {formula}."]
        else:
            self.notes = [
                "Linear mixed model {formula}.",
                "Each {unit} has a random intercept"
                + (" and effect of {slopes}." if slopes else "."),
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

    def coefficients(self, alpha: float) -> pd.DataFrame:
        """The `estimates` of each column of the design; empty if it adds no rank."""
        full = design(self.model)
        found = self.estimates(np.eye(len(full.names))[full.kept], alpha).set_axis(full.kept)
        own = found.loc[:, :"df"].reindex(range(len(full.names)))
        own.insert(0, "term", full.names)
        return own.assign(
            **{name: found[name].iloc[0] for name in found.columns if name not in own}
        )

    def means(self, axes: Sequence[Held], alpha: float) -> pd.DataFrame:
        """The `estimates` of the mean in each cell of ``axes``."""
        return self.estimates(reference_grid(self.model, axes), alpha)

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


@keeps_mark
def mixed(
    formula: str,
    data: pd.DataFrame,
    group: str | None = "participant",
    slopes: str | None = None,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    within: Within = None,
) -> pd.DataFrame:
    """A linear model with a random intercept for each ``group``, fitted by REML.

    With ``group=None`` it is the plain linear model, for a study between people.

    Parameters
    ----------
    slopes
        A term of the formula whose effect may vary between groups too, such as ``"ai"``.
        Without it the effect counts as the same for all, and where a few groups hold most rows its
        interval is too narrow.
    pairs
        A factor. The rows are then its pairwise ``contrast``, with ``p_holm``, not the
        coefficients. They average over the levels of other factors, with equal weights.
    within
        Another factor, or a list. The ``pairs`` are then compared at each of its levels (simple
        effects), which a last column names. Holm's method spans all rows.

    Returns
    -------
    ``term``, ``estimate``, ``se``, ``lower``, ``upper``, ``p`` and Satterthwaite's ``df``. Then,
    for the fit: ``sd_group`` (of the intercepts), ``sd_residual``, ``singular``, ``converged``,
    ``groups``, ``n`` and ``dropped``. A fit that is singular or has not converged also warns.

    >>> data = pd.DataFrame({"y": [1, 3, 5, 8, 9, 10], "ai": list("ababab"), "who": list("xxyyzz")})
    >>> table = mixed("y ~ ai", data, group="who", pairs="ai")
    >>> table[["contrast", "estimate", "se", "df"]].round(2)
      contrast  estimate    se   df
    0    b - a       2.0  0.58  2.0
    """
    fit = LinearFit("mixed", formula, data, group, slopes, engine)
    compared = pairs_of(fit.model, data, pairs, within) if pairs or within else None
    if compared:
        table = with_holm(fit.estimates(compared.contrasts, alpha))
    else:
        table = fit.coefficients(alpha)
    how = Method("mixed", fit.notes, level=1 - alpha, items=fit.items)
    return reported(table, fit.model, how, compared)


@keeps_mark
def residuals(formula: str, data: pd.DataFrame, group: str | None = None) -> pd.DataFrame:
    """For each row that a linear or a mixed model uses, ``fitted`` and ``residual``.

    With ``group`` there are that column and ``group_effect`` too. The index is that of ``data``.
    """
    model = fittable(formula, data, also=group)
    table = pd.DataFrame(index=data.index[model.used])
    matrix = design(model).matrix
    if group is None:
        line = python_engine.least_squares(model)
        table["fitted"] = matrix[:, line.columns] @ line.estimate
    else:
        fit = fit_mixed(model, data, group, None, np.eye(1, matrix.shape[1]), "statsmodels")
        table[group] = column(data, group)[model.used].array
        table["group_effect"] = fit.group_effects[group_codes(model, data, group), 0]
        table["fitted"] = fit.fitted
    return model.report(table.assign(residual=model.outcome - table.fitted))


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
    if slopes is not None and slopes not in labels:
        raise ModelError(f"slopes must be a term of the formula: one of {labels}")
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


@keeps_mark
def marginal_means(
    formula: str,
    data: pd.DataFrame,
    factor: str,
    group: str | None = None,
    slopes: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    at: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """The mean that a model predicts at each level of ``factor``, or cell of ``"a:b"``.

    The levels of every other factor weigh equally, and numeric terms sit at their mean. The
    differences between these means are the contrasts of `tukey`. With ``group``, and ``slopes``,
    the model is that of `mixed`. An ordered outcome gets that of `ordinal`, and its mean code.

    ``at`` chooses values of predictors, such as ``{"score": [5, 15, 25]}``, in their columns' own
    units or answers, even under ``log()`` or ``scale()``. Each gets rows, and may be ``factor``.

    Returns a column for each factor, ``estimate``, ``se``, ``lower``, ``upper``, ``df``, the
    columns that describe a mixed fit, and the whole model's ``n`` and ``dropped``.

    >>> data = pd.DataFrame({"y": [1, 3, 8, 4, 9, 11], "ai": list("aaabbb"), "x": list("nnynyy")})
    >>> marginal_means("y ~ ai + x", data, "ai")[["ai", "estimate", "se"]].round(2)
      ai  estimate    se
    0  a       5.0  0.69
    1  b       7.0  0.69
    """
    fit = fit_of("marginal_means", formula, data, group, slopes, engine)
    names = [factor] if not at or factor in at else [name.strip() for name in factor.split(":")]
    axes, cells = cells_of(fit.model, data, names, at or {})
    check_estimable(fit.model, reference_grid(fit.model, axes), f"the means of {factor!r}")
    notes = ["Estimated marginal means, with other factors' levels weighted equally.", *fit.notes]
    if isinstance(fit, LogitFit):
        whose = "" if group is None else ", for a typical {unit}"
        notes.append(f"The means are of the answers' codes, from 1{whose}.")
        fit.items["mean"] = "mean code (from 1)"
    how = Method("marginal_means", notes, factor=factor, level=1 - alpha, items=fit.items)
    return reported(beside(cells, fit.means(axes, alpha).drop(columns="p")), fit.model, how)


def fit_of(
    caller: str,
    formula: str,
    data: pd.DataFrame,
    group: str | None,
    slopes: str | None,
    engine: str,
) -> LinearFit | LogitFit:
    """The model that suits the outcome."""
    if not has_ordered_outcome(formula, data):
        return LinearFit(caller, formula, data, group, slopes, engine)
    if slopes is not None:
        raise ModelError("an ordinal model has no slopes. For a linear one, use stats.coded(data).")
    return LogitFit("ordinal", formula, data, group, engine)


def _orthonormal(matrix: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated columns of mean square 1, and what turns their coefficients into the old."""
    q, r = np.linalg.qr(matrix / np.sqrt(len(matrix)))
    return q * np.sqrt(len(matrix)), np.linalg.inv(r)


def _fits_exactly(y: Floats, x: Floats, z: Floats, groups: Ints) -> bool:
    """Whether rows are left to estimate the residual variance from, and make it 0."""
    rest, spare = np.column_stack([x, y]), len(y)
    for rows in pd.Series(groups).groupby(groups).indices.values():
        effects, _, rank, _ = np.linalg.lstsq(z[rows], rest[rows], rcond=1e-9)
        rest[rows] -= z[rows] @ effects
        spare -= int(rank)
    negligible = 1e-7 * np.sqrt(len(y))
    directions, sizes, _ = np.linalg.svd(rest[:, :-1], full_matrices=False)
    within = directions[:, sizes > negligible]
    residual = rest[:, -1] - within @ (within.T @ rest[:, -1])
    return spare > within.shape[1] and bool(np.linalg.norm(residual) < negligible)

"""Linear mixed models, for games that cluster in people, and marginal means."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import describe, engines, logit_models, python_engine
from hanabi_analysis.stats.contrasts import (
    Within,
    cells_of,
    check_estimable,
    pairs_of,
    reference_grid,
)
from hanabi_analysis.stats.formula import (
    Floats,
    Ints,
    Model,
    check_freedom,
    column,
    design,
    fittable,
    group_codes,
    has_ordered_outcome,
    independent,
    variances,
)
from hanabi_analysis.stats.python_engine import Mixed
from hanabi_analysis.stats.results import (
    beside,
    check_alpha,
    contrast_sides,
    holm_note,
    reported,
    wald,
    with_holm,
)

_CODES = (
    "The means are of the answers' codes, from 1.",
    "The means are of the answers' codes, from 1, for a typical {unit}.",
)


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
    check_alpha(alpha)
    check_slopes(group, slopes)
    model = fittable(formula, data, also=group)
    if pairs is None and not within:
        full, sides, cells = design(model), {}, None
        kept = independent(full.matrix)
        rows = np.eye(len(full.names))[kept]
        table, about = _estimates(model, data, group, slopes, rows, engine, alpha, "mixed")
        table = table.set_axis(kept).reindex(range(len(full.names)))
        table.insert(0, "term", full.names)
    else:
        compared = pairs_of(model, data, pairs, within)
        rows, sides, cells = compared.contrasts, contrast_sides(compared.sides), compared.within
        table, about = _estimates(model, data, group, slopes, rows, engine, alpha, "mixed")
        with_holm(table).insert(0, "contrast", compared.names)
    notes, items = model_notes(group, slopes) + holm_note(table), {"unit": group, "slopes": slopes}
    how = Method("mixed", notes, factor=pairs, level=1 - alpha, items=items, sides=sides)
    return reported(table.assign(**about), model, how, cells)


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


def about_fit(fit: Mixed, formula: str) -> dict[str, Any]:
    """The columns that describe the fit. Warns of a doubtful one."""
    if fit.singular:
        warn(f"{formula!r} is singular: a variance is 0, or a correlation is 1 or -1")
    if not fit.converged:
        warn(f"{formula!r} did not converge")
    return {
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
    kept = independent(full.matrix)
    labels = list(map(model.label, model.terms))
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
    # Terms may use up all differences between groups, which Satterthwaite's df do not always show.
    used_up = np.bincount(groups) @ (pd.DataFrame(x).groupby(groups).mean() ** 2).sum(axis=1)
    check_freedom(model, min(fit.df.min(), groups.max() + 1 - used_up / len(y)))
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
    units, even under ``log()`` or ``scale()``. Each gets its rows, and may be the ``factor``.

    Returns a column for each factor, ``estimate``, ``se``, ``lower``, ``upper``, ``df``, the
    columns that describe a mixed fit, and the whole model's ``n`` and ``dropped``.

    >>> data = pd.DataFrame({"y": [1, 3, 8, 4, 9, 11], "ai": list("aaabbb"), "x": list("nnynyy")})
    >>> marginal_means("y ~ ai + x", data, "ai")[["ai", "estimate", "se"]].round(2)
      ai  estimate    se
    0  a       5.0  0.69
    1  b       7.0  0.69
    """
    check_alpha(alpha)
    model, ordered = model_of(formula, data, group, slopes)
    names = [factor] if not at or factor in at else [name.strip() for name in factor.split(":")]
    axes, cells = cells_of(model, data, names, at or {})
    rows = reference_grid(model, axes)
    check_estimable(model, rows, f"the means of {factor!r}")
    if ordered:
        table, about = logit_models.mean_codes(model, data, group, axes, engine, alpha)
        notes = [*logit_models.model_notes("ordinal", group), _CODES[group is not None]]
    else:
        table, about = _estimates(model, data, group, slopes, rows, engine, alpha, "marginal_means")
        notes = model_notes(group, slopes)
    notes.insert(0, "Estimated marginal means, with other factors' levels weighted equally.")
    items = {"unit": group, "slopes": slopes}
    how = Method("marginal_means", notes, factor=factor, level=1 - alpha, items=items)
    return reported(beside(cells, table.drop(columns="p").assign(**about)), model, how)


def model_of(
    formula: str, data: pd.DataFrame, group: str | None, slopes: str | None
) -> tuple[Model, bool]:
    """The model that suits the outcome, and whether it is ordinal."""
    check_slopes(group, slopes)
    if not has_ordered_outcome(formula, data):
        return fittable(formula, data, also=group), False
    if slopes is not None:
        raise ModelError("an ordinal model has no slopes. For a linear one, use stats.coded(data).")
    return logit_models.ordinal_model(formula, data, group), True


def check_slopes(group: str | None, slopes: str | None) -> None:
    """Refuse random slopes without groups."""
    if slopes is not None and group is None:
        raise ModelError("slopes vary between groups, so they need group, such as 'participant'")


def model_notes(group: str | None, slopes: str | None) -> list[str]:
    """The sentences that describe a linear or a mixed model."""
    if group is None:
        return ["Linear model {formula}."]
    return [
        "Linear mixed model {formula}.",
        "Each {unit} has a random intercept" + (" and effect of {slopes}." if slopes else "."),
        "The fit is by REML, with Satterthwaite's degrees of freedom.",
    ]


def _estimates(
    model: Model,
    data: pd.DataFrame,
    group: str | None,
    slopes: str | None,
    rows: Floats,
    engine: str,
    alpha: float,
    caller: str,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """For contrasts of the design, the columns of `wald` and ``df``; and those of `about_fit`."""
    if group is not None:
        fit = fit_mixed(model, data, group, slopes, rows, engine)
        table = wald(fit.estimate, fit.se, fit.df, alpha).assign(df=fit.df)
        return table, about_fit(fit, model.formula)
    describe.check_model(model, data, f"Use stats.{caller} with group='participant'.")
    line = engines.on(engine, python_engine.least_squares)(model)
    rows = rows[:, line.columns]
    se = np.sqrt(variances(rows, line.cov))
    return wald(rows @ line.estimate, se, line.df, alpha).assign(df=float(line.df)), {}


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

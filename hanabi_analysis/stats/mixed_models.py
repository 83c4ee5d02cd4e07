"""Linear mixed models, for games that cluster in people, and marginal means."""

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, ModelError, warn
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import describe, engines, python_engine
from hanabi_analysis.stats.contrasts import cells_of, check_estimable, pairs_of
from hanabi_analysis.stats.formula import (
    Floats,
    Ints,
    Model,
    column,
    design,
    group_codes,
    independent,
    variances,
)
from hanabi_analysis.stats.linear import fittable
from hanabi_analysis.stats.python_engine import Mixed
from hanabi_analysis.stats.results import (
    check_alpha,
    contrast_sides,
    holm_note,
    reported,
    wald,
    with_holm,
)


@keeps_mark
def mixed(
    formula: str,
    data: pd.DataFrame,
    group: str = "participant",
    slopes: str | None = None,
    pairs: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
) -> pd.DataFrame:
    """A linear model with a random intercept for each ``group``, fitted by REML.

    Parameters
    ----------
    slopes
        A term of the formula whose effect may vary between groups too, such as ``"ai"``.
        Without it the effect counts as the same for all, and where a few groups hold most rows its
        interval is too narrow.
    pairs
        A factor. The rows are then its pairwise ``contrast``, with ``p_holm``, not the
        coefficients.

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
    model, sides = fittable(formula, data, also=group), {}
    if pairs is None:
        full = design(model)
        kept = independent(full.matrix)
        fit = fit_mixed(model, data, group, slopes, np.eye(len(full.names))[kept], engine)
        table = estimates(fit, alpha).set_axis(kept).reindex(range(len(full.names)))
        table.insert(0, "term", full.names)
    else:
        compared = pairs_of(model, pairs)
        fit = fit_mixed(model, data, group, slopes, compared.contrasts, engine)
        table = with_holm(estimates(fit, alpha))
        table.insert(0, "contrast", compared.names)
        sides = contrast_sides(compared.sides)
    notes, items = _notes(slopes) + holm_note(table), {"unit": group, "slopes": slopes}
    how = Method("mixed", notes, factor=pairs, level=1 - alpha, items=items, sides=sides)
    return reported(with_fit(table, fit, formula), model, how)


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


def estimates(fit: Mixed, alpha: float) -> pd.DataFrame:
    """The columns of `wald`, and ``df``."""
    return wald(fit.estimate, fit.se, fit.df, alpha).assign(df=fit.df)


def with_fit(table: pd.DataFrame, fit: Mixed, formula: str) -> pd.DataFrame:
    """Add the columns that describe the fit, and warn of a doubtful one."""
    if fit.singular:
        warn(f"{formula!r} is singular: a variance is 0, or a correlation is 1 or -1")
    if not fit.converged:
        warn(f"{formula!r} did not converge")
    return table.assign(
        sd_group=np.sqrt(fit.group_cov[0, 0]),
        sd_residual=fit.sd_residual,
        singular=fit.singular,
        converged=fit.converged,
        groups=len(fit.group_effects),
    )


def fit_mixed(
    model: Model, data: pd.DataFrame, group: str, slopes: str | None, contrasts: Floats, engine: str
) -> Mixed:
    """Estimate ``contrasts`` of the design's columns.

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
    fit = engines.on(engine, python_engine.mixed)(y, x, z, groups, contrasts[:, kept] @ from_x)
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
) -> pd.DataFrame:
    """The mean that a linear model predicts at each level of ``factor``, or cell of ``"a:b"``.

    The levels of every other factor weigh equally, and numeric terms sit at their mean. The
    differences between these means are the contrasts of `tukey`. With ``group``, and ``slopes``,
    the model is that of `mixed`.

    Returns a column for each factor, ``estimate``, ``se``, ``lower``, ``upper``, ``df``, the
    columns that describe a mixed fit, and the whole model's ``n`` and ``dropped``.

    >>> data = pd.DataFrame({"y": [1, 3, 8, 4, 9, 11], "ai": list("aaabbb"), "x": list("nnynyy")})
    >>> marginal_means("y ~ ai + x", data, "ai")[["ai", "estimate", "se"]].round(2)
      ai  estimate    se
    0  a       5.0  0.69
    1  b       7.0  0.69
    """
    check_alpha(alpha)
    if slopes is not None and group is None:
        raise ModelError("slopes vary between groups, so they need group, such as 'participant'")
    model = fittable(formula, data, also=group)
    cells = cells_of(model, factor)
    check_estimable(model, cells.rows, f"the means of {factor!r}")
    if group is None:
        describe.check_model(model, data, "Use stats.marginal_means with group='participant'.")
        line = engines.on(engine, python_engine.least_squares)(model)
        rows = cells.rows[:, line.columns]
        se = np.sqrt(variances(rows, line.cov))
        table = wald(rows @ line.estimate, se, line.df, alpha).assign(df=float(line.df))
        notes = ["Linear model {formula}."]
    else:
        fit = fit_mixed(model, data, group, slopes, cells.rows, engine)
        table = with_fit(estimates(fit, alpha), fit, formula)
        notes = _notes(slopes)
    for place, position in enumerate(cells.term):
        variable = model.variables[position]
        first_rows = np.unique(variable.values, return_index=True)[1]  # of each level
        levels = column(data, variable.column)[model.used].iloc[first_rows[cells.codes[:, place]]]
        table.insert(place, variable.column, levels.array)
    notes.insert(0, "Estimated marginal means, with other factors' levels weighted equally.")
    items = {"unit": group, "slopes": slopes}
    how = Method("marginal_means", notes, factor=factor, level=1 - alpha, items=items)
    return reported(table.drop(columns="p"), model, how)


def _notes(slopes: str | None) -> list[str]:
    return [
        "Linear mixed model {formula}.",
        "Each {unit} has a random intercept" + (" and effect of {slopes}." if slopes else "."),
        "The fit is by REML, with Satterthwaite's degrees of freedom.",
    ]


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

"""Linear mixed models, for games that cluster in people, and marginal means."""

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, ModelError
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import python_engine
from hanabi_analysis.stats.contrasts import (
    At,
    Within,
    cells_of,
    check_estimable,
    check_factor,
    pairs_of,
    reference_grid,
)
from hanabi_analysis.stats.formula import (
    Model,
    column,
    design,
    fittable,
    group_codes,
    has_binary_outcome,
    has_ordered_outcome,
)
from hanabi_analysis.stats.linear_fits import LinearFit, fit_mixed, linear_fit
from hanabi_analysis.stats.logit_models import LogitFit
from hanabi_analysis.stats.people import by_people
from hanabi_analysis.stats.results import beside, reported, with_holm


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
    *,
    at: At = None,
    errors: str = "people",
) -> pd.DataFrame:
    """A linear model with a random intercept for each ``group``, fitted by REML.

    Each person counts once at each level of the factors, however many rows they have, and errors
    come from the differences between people. So the intervals hold even if an effect varies by
    person. An estimate that rests on too few people has no interval. See docs/methods.md.

    Parameters
    ----------
    group
        The column that tells whose a row is. With None it is ``participant``, if there is one.
    errors
        ``"model"`` gives lme4's own results on the rows as they are, or with no group ``lm``'s.
    slopes
        With ``errors="model"``, a term whose effect may vary between groups too, such as ``"ai"``.
        The default errors need none.
    pairs
        A factor. The rows are then its pairwise ``contrast``, with ``p_holm``, not the
        coefficients. They average over the levels of other factors, with equal weights.
    within
        Another factor, or a list. The ``pairs`` are then compared at each of its levels (simple
        effects), which a last column names. Holm's method spans all rows.
    at
        Values of a number, such as ``{"years": [0, 5, 10]}``. The ``pairs`` are then compared at
        each of them. Any other number sits at its mean.

    Returns
    -------
    ``term``, ``estimate``, ``se``, ``lower``, ``upper``, ``p`` and Satterthwaite's ``df``. Then,
    for the fit: ``sd_group`` (of the intercepts), ``sd_residual``, ``singular``, ``converged``,
    ``groups``, ``n`` and ``dropped``. The two SDs are NaN where a person's rows were averaged;
    ``errors="model"`` gives them.

    >>> scores = {"score": [1, 3, 5, 8, 9, 10, 4, 6, 7, 9], "ai": list("ab" * 5)}
    >>> table = mixed("score ~ ai", pd.DataFrame(scores).assign(participant=list("vvwwxxyyzz")))
    >>> table[["term", "estimate", "se", "df"]].round(2)
              term  estimate    se   df
    0  (Intercept)       5.2  1.36  4.0
    1        ai[b]       2.0  0.32  4.0
    """
    fit = linear_fit(formula, data, group, slopes, engine, errors)
    compared = pairs_of(fit.model, data, pairs, within, at) if pairs or within or at else None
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


@keeps_mark
def marginal_means(
    formula: str,
    data: pd.DataFrame,
    factor: str,
    group: str | None = None,
    slopes: str | None = None,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    at: At = None,
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """The mean that a model predicts at each level of ``factor``, or cell of ``"a:b"``.

    The levels of every other factor weigh equally, and numeric terms sit at their mean. The
    differences between these means are the contrasts of `tukey`. The model and its options are
    those of `mixed`. An ordered outcome gets that of `ordinal`, and its mean code. A true-or-false
    one gets that of `logistic`, and its chance.

    ``at`` chooses values of predictors, such as ``{"score": [5, 15, 25]}``, in their columns' own
    units or answers, even under ``log()`` or ``scale()``. Each gets rows, and may be ``factor``.

    Returns a column for each factor, ``estimate``, ``se``, ``lower``, ``upper``, ``df``, the
    columns that describe a mixed fit, and the whole model's ``n`` and ``dropped``.

    >>> marginal_means("score ~ ai + deck", study.participants, "ai").ai.tolist()
    ['outer', 'full', 'intentional']
    """
    check_factor(factor)
    fit = fit_of(formula, data, group, slopes, engine, errors, as_chance=True)
    names = [factor] if not at or factor in at else [name.strip() for name in factor.split(":")]
    axes, cells = cells_of(fit.model, data, names, at or {})
    check_estimable(fit.model, reference_grid(fit.model, axes), f"the means of {factor!r}")
    notes = ["Estimated marginal means, with other factors' levels weighted equally.", *fit.notes]
    table = fit.means(axes, alpha).drop(columns="p")
    if isinstance(fit, LogitFit):
        notes.append(fit.note_on_means)
        fit.items["mean"] = fit.kind_of_mean
    else:
        _check_shares(fit.model, table.estimate)
    how = Method("marginal_means", notes, factor=factor, level=1 - alpha, items=fit.items)
    return reported(beside(cells, table), fit.model, how)


def _check_shares(model: Model, means: "pd.Series[float]") -> None:
    """A straight line through shares can leave the range that a share has."""
    is_share = model.outcome.min() >= 0 and model.outcome.max() <= 1
    if is_share and not means.between(-1e-9, 1 + 1e-9).all():
        raise CannotFitError(
            f"{model.formula!r} predicts a share below 0 or above 1. Model the events that "
            f"{model.response!r} counts, in a table with a true or false for each."
        )


def fit_of(
    formula: str,
    data: pd.DataFrame,
    group: str | None,
    slopes: str | None,
    engine: str,
    errors: str,
    as_chance: bool = False,
) -> LinearFit | LogitFit:
    """The model that suits the outcome. True or false is a number, unless ``as_chance``."""
    if has_ordered_outcome(formula, data):
        method = "ordinal"
    elif as_chance and has_binary_outcome(formula, data):
        method = "logistic"
    else:
        return linear_fit(formula, data, group, slopes, engine, errors)
    if slopes is not None and not by_people(errors):
        raise ModelError(f"the {method} model has no slopes. The default errors need none.")
    return LogitFit(method, formula, data, group, engine, errors)

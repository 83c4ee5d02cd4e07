"""ANOVA tables, and a linear model's coefficients and Tukey contrasts."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from hanabi_analysis.errors import CannotFitError, ModelError, check_choice
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import contrasts, describe, engines, python_engine
from hanabi_analysis.stats.contrasts import hypotheses, pairs_of
from hanabi_analysis.stats.formula import Model, design, fittable, has_ordered_outcome
from hanabi_analysis.stats.mixed_models import LinearFit, fit_of
from hanabi_analysis.stats.results import check_alpha, contrast_sides, reported, wald

_NOTE = "Analysis of variance{of_outcome}, with {sums} sums of squares."
_TYPES = {1: "sequential (type I)", 2: "type II", 3: "type III"}


@keeps_mark
def anova(
    formula: str,
    data: pd.DataFrame,
    type: int = 1,
    engine: str = "statsmodels",
    group: str | None = None,
    slopes: str | None = None,
) -> pd.DataFrame:
    """An analysis of variance, as R gives it.

    Formulas use column names with ``+``, ``:``, ``*``, ``log()``, ``scale()`` and ``C()``. Times
    count as days; any other column that is not numeric is an unordered factor. ``scale()`` puts
    numbers, or the codes of ordered answers, in standard deviations. Rows that lack a variable of
    the formula are left out, and counted. A model may have at most 1,000 coefficients.

    Parameters
    ----------
    type
        1 tests each term after those before it: main effects as written, then interactions by
        degree. 2 tests it after all terms that do not contain it. 3 tests it averaged over the
        other factors' levels with equal weights, and where the numbers that it interacts with are
        0, as car and afex do; ``scale()`` centers those.
    engine
        ``"statsmodels"`` or ``"r"``. Both return the same frame.
    group, slopes
        The model is then that of `mixed`.

    Returns
    -------
    ``term`` (``Residuals`` last), ``df``, ``sum_sq``, ``F``, ``p``, ``n``, ``dropped``. A term's df
    is the rank that it adds, and a term that adds none has no row. A mixed model has no
    ``Residuals``, but Satterthwaite's ``df_residual`` and the columns that describe its fit. An
    ordered outcome gets the model of `ordinal`, and Wald's chi-square as ``statistic``, by type 3.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 5, 6, 7], "ai": list("aaabbb")})
    >>> anova("y ~ ai", data).round(3)
            term  df  sum_sq     F      p  n  dropped
    0         ai   1    24.0  24.0  0.008  6        0
    1  Residuals   4     4.0   NaN    NaN  6        0
    """
    check_choice("type", type, tuple(_TYPES))
    if type != 3 and has_ordered_outcome(formula, data):
        raise ModelError(
            f"{formula!r}: the outcome is not numeric. To test an ordinal model, use type=3. "
            "To treat its answers as numbers, use stats.coded(data)."
        )
    fit = fit_of("mixed", formula, data, group, slopes, engine)
    model, items = fit.model, {"sums": _TYPES[type], **fit.items}
    tested = hypotheses(model, type)  # refuses an empty cell, where car would test something else
    is_linear = isinstance(fit, LinearFit)
    note = _NOTE if is_linear else "Wald tests of {sums}."
    if is_linear and group is None:
        table = _sums_of_squares(model, type, engine)
        how = Method("anova", [note], residual_df=int(table.df.iloc[-1]), items=items)
        return reported(table, model, how)
    table = fit.tests(list(tested.values()))
    table.insert(0, "term", [model.label(model.terms[position]) for position in tested])
    return reported(table, model, Method("anova", [note, *fit.notes], items=items))


def _sums_of_squares(model: Model, type: int, engine: str) -> pd.DataFrame:
    # R's checks for a perfect fit depend on the outcome's units and offset.
    centered = model.outcome - model.outcome.mean()
    unit = 2.0 ** np.round(np.log2(centered.std()))  # dividing by it is exact
    result = engines.on(engine, python_engine.anova)(
        dataclasses.replace(model, outcome=centered / unit), type
    )
    labels = [*map(model.label, model.terms), "Residuals"]
    table = pd.DataFrame(result._asdict())
    return table.assign(term=[labels[i] for i in result.term], sum_sq=result.sum_sq * unit**2)


@keeps_mark
def coefficients(
    formula: str, data: pd.DataFrame, engine: str = "statsmodels", alpha: float = 0.05
) -> pd.DataFrame:
    """A linear model's coefficients, each factor's first level being its reference.

    Returns ``term`` (such as ``ai[full]``), ``estimate``, ``se``, ``lower``, ``upper``, ``p``,
    ``n`` and ``dropped``. A coefficient that the data cannot determine is NA. See `anova` for
    formulas.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 5, 6, 7], "ai": list("aaabbb")})
    >>> coefficients("y ~ ai", data)[["term", "estimate"]]
              term  estimate
    0  (Intercept)       2.0
    1        ai[b]       4.0
    """
    fit = LinearFit("mixed", formula, data, None, None, engine)
    table, note = fit.coefficients(alpha), "Linear model {formula}, by least squares."
    how = Method("coefficients", [note], level=1 - alpha, residual_df=int(table.pop("df").max()))
    return reported(table, fit.model, how)


@keeps_mark
def tukey(
    formula: str,
    data: pd.DataFrame,
    factor: str,
    engine: str = "statsmodels",
    method: str = "single-step",
    alpha: float = 0.05,
) -> pd.DataFrame:
    """All pairwise contrasts of ``factor`` in the fitted model, adjusted for their number.

    The contrasts allow for the formula's other terms. Where ``factor`` is part of an interaction,
    they average over the other factors' levels with equal weight, and hold numbers at their mean.
    A ``factor`` such as ``"ai:skill"`` compares cells. It may have at most 50 levels or cells.

    Parameters
    ----------
    method
        ``"single-step"`` takes p from the largest of the correlated t statistics, as R's multcomp
        does. ``"hsd"`` takes it from the studentized range, as ``TukeyHSD`` does.

    Returns
    -------
    ``contrast`` (``"full - outer"``), ``estimate``, ``se``, ``lower``, ``upper``, ``p``; the two
    sides as ``level`` and ``versus``; ``level_letters`` and ``versus_letters``, which have a letter
    in common unless p < ``alpha``; ``n`` and ``dropped``. The intervals hold simultaneously.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 2, 3, 4, 7, 8, 9], "ai": list("aaabbbccc")})
    >>> tukey("y ~ ai", data, "ai")[["contrast", "estimate", "p", "level_letters"]].round(3)
      contrast  estimate      p level_letters
    0    b - a       1.0  0.483             a
    1    c - a       6.0  0.001             b
    2    c - b       5.0  0.002             b
    """
    check_choice("method", method, ("single-step", "hsd"))
    check_alpha(alpha)
    model = fittable(formula, data)
    compared = pairs_of(model, data, factor)
    describe.check_model(model, data, f"Use stats.mixed with pairs={factor!r}.")
    levels, pairs = compared.levels, compared.sides
    df = len(model.outcome) - len(design(model).kept)
    estimate, se, p, critical = engines.on(engine, python_engine.tukey)(
        model, compared.contrasts, len(levels), method, alpha
    )
    p = contrasts.bounded(p, estimate / se, df)
    letters = contrasts.letters(levels, itertools.compress(pairs, p < alpha))
    table = {
        "estimate": estimate,
        "se": se,
        "lower": estimate - critical * se,
        "upper": estimate + critical * se,
        "p": p,
        "level": [a for a, _ in pairs],
        "versus": [b for _, b in pairs],
        "level_letters": [letters[a] for a, _ in pairs],
        "versus_letters": [letters[b] for _, b in pairs],
    }
    test = "Tukey's HSD" if method == "hsd" else "Tukey contrasts (single-step)"
    notes = [
        test + " in the linear model {formula}.",
        "Intervals and p are adjusted for their number.",
    ]
    how = Method("tukey", notes, level=1 - alpha, residual_df=df)
    return reported(pd.DataFrame(table), model, how, compared)


def robust_pairs(formula: str, data: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Least-squares contrasts of ``factor``, with HC3 standard errors."""
    model = fittable(formula, data)
    compared, full = pairs_of(model, data, factor), design(model)
    matrix, kept = full.matrix, full.kept
    leverage = (np.linalg.qr(matrix[:, kept]).Q ** 2).sum(axis=1)
    if leverage.max() > 1 - 1e-9:
        raise CannotFitError(f"in {formula!r} one person alone has a level, so robust errors fail")
    fit = OLS(model.outcome, matrix[:, kept]).fit(cov_type="HC3")
    test = fit.t_test(compared.contrasts[:, kept])
    table = wald(np.ravel(test.effect), np.ravel(test.sd), fit.df_resid, 0.05)
    names = list(contrast_sides(compared.sides))
    return model.report(table.assign(contrast=names, singular=False, converged=True))

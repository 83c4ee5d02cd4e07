"""ANOVA tables, and a linear model's coefficients and Tukey contrasts."""

import dataclasses
import itertools

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, ModelError, check_choice
from hanabi_analysis.metadata import Method, keeps_mark
from hanabi_analysis.stats import contrasts, engines, python_engine
from hanabi_analysis.stats.contrasts import Pairs, hypotheses, pairs_of
from hanabi_analysis.stats.formula import Floats, Model, design, has_ordered_outcome
from hanabi_analysis.stats.linear_fits import ModelFit, PeopleFit, linear_fit
from hanabi_analysis.stats.mixed_models import fit_of
from hanabi_analysis.stats.people import AS_THEY_ARE
from hanabi_analysis.stats.results import check_alpha, reported

_NOTE = "Analysis of variance{of_outcome}, with {sums} sums of squares."
_TYPES = {1: "sequential (type I)", 2: "type II", 3: "type III"}


@keeps_mark
def anova(
    formula: str,
    data: pd.DataFrame,
    type: int = 3,
    engine: str = "statsmodels",
    group: str | None = None,
    slopes: str | None = None,
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """An analysis of variance: a test of each term, whatever the order in which they are written.

    Formulas use column names with ``+``, ``:``, ``*``, ``log()``, ``scale()`` and ``C()``. Times
    count as days; any other column that is not numeric is an unordered factor. ``scale()`` puts
    numbers, or the codes of ordered answers, in standard deviations. Rows that lack a variable of
    the formula are left out, and counted. A model may have at most 1,000 coefficients.

    Parameters
    ----------
    type
        3 tests each term after all others: averaged over the other factors' levels with equal
        weights, and at the mean of the numbers that it interacts with. 2 tests it after all terms
        that do not contain it. 1 tests it after those written before it, as R's ``anova`` does.
    engine
        ``"statsmodels"`` or ``"r"``. Both return the same frame.
    group, slopes, errors
        As in `mixed`.

    Returns
    -------
    ``term``, ``df``, ``F``, ``p``, ``df_residual``, ``n`` and ``dropped``. A term's df is the rank
    that it adds, and a term that adds none has no row. With one row a person there are ``sum_sq``,
    the partial ``eta_squared`` and a last row of ``Residuals`` too. With ``errors="model"`` the
    table is R's. An ordered outcome gets the model of `ordinal`, and takes only type 3.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 5, 6, 7], "ai": list("aaabbb")})
    >>> anova("y ~ ai", data)[["term", "df", "sum_sq", "F", "p"]].round(3)
            term  df  sum_sq     F      p
    0         ai   1    24.0  24.0  0.008
    1  Residuals   4     4.0   NaN    NaN
    """
    check_choice("type", type, tuple(_TYPES))
    if type != 3 and has_ordered_outcome(formula, data):
        raise ModelError(
            f"{formula!r}: the outcome is not numeric. To test an ordinal model, use type=3. "
            "To treat its answers as numbers, use stats.coded(data)."
        )
    fit = fit_of(formula, data, group, slopes, engine, errors)
    model, items = fit.model, {"sums": _TYPES[type], **fit.items}
    tested = hypotheses(model, type)  # refuses an empty cell, where car would test something else
    if isinstance(fit, ModelFit) and group is None:
        table = _sums_of_squares(model, type, tested, engine)
        how = Method("anova", [_NOTE, AS_THEY_ARE], residual_df=int(table.df.iloc[-1]), items=items)
        return reported(table, model, how)
    table, notes = fit.tests(list(tested.values())), ["The tests are {sums}.", *fit.notes]
    table.insert(0, "term", [model.label(model.terms[position]) for position in tested])
    if isinstance(fit, PeopleFit) and not fit.people.repeat and group is None:
        sums = _sums_of_squares(model, type, tested, engine)[["term", "df", "sum_sq"]]
        table = sums.join(table[["F", "p", "df_residual"]])
        notes.append("So F is no ratio of mean squares.")
        table["eta_squared"] = (sums.sum_sq / (sums.sum_sq + sums.sum_sq.iloc[-1]))[:-1]
    return reported(table, model, Method("anova", notes, items=items))


def _sums_of_squares(
    model: Model, type: int, tested: dict[int, Floats], engine: str
) -> pd.DataFrame:
    # R's checks for a perfect fit depend on the outcome's units and offset.
    centered = model.outcome - model.outcome.mean()
    unit = 2.0 ** np.round(np.log2(centered.std()))  # dividing by it is exact
    result = engines.on(engine, python_engine.anova)(
        dataclasses.replace(model, outcome=centered / unit),
        type,
        list(tested.values()),
        np.array(list(tested)),
    )
    labels = [*map(model.label, model.terms), "Residuals"]
    table = pd.DataFrame(result._asdict())
    return table.assign(term=[labels[i] for i in result.term], sum_sq=result.sum_sq * unit**2)


@keeps_mark
def coefficients(
    formula: str,
    data: pd.DataFrame,
    engine: str = "statsmodels",
    alpha: float = 0.05,
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """A linear model's coefficients, each factor's first level being its reference.

    Returns ``term`` (such as ``ai[full]``), ``estimate``, ``se``, ``lower``, ``upper``, ``p``,
    ``df``, ``n`` and ``dropped``. A coefficient that the data cannot determine is NA. See `anova`
    for formulas, and `mixed` for ``errors``.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 5, 6, 7], "ai": list("aaabbb")})
    >>> coefficients("y ~ ai", data)[["term", "estimate"]]
              term  estimate
    0  (Intercept)       2.0
    1        ai[b]       4.0
    """
    fit = linear_fit(formula, data, None, None, engine, errors)
    table = fit.coefficients(alpha)
    residual_df = int(table.pop("df").max()) if isinstance(fit, ModelFit) else None
    how = Method(
        "coefficients", fit.notes, level=1 - alpha, residual_df=residual_df, items=fit.items
    )
    return reported(table, fit.model, how)


@keeps_mark
def tukey(
    formula: str,
    data: pd.DataFrame,
    factor: str,
    engine: str = "statsmodels",
    method: str = "single-step",
    alpha: float = 0.05,
    *,
    errors: str = "people",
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
    errors
        As in `mixed`. By default each contrast has its own ``df``, as in Games and Howell's test.

    Returns
    -------
    ``contrast`` (``"full - outer"``), ``estimate``, ``se``, ``lower``, ``upper``, ``p``; the two
    sides as ``level`` and ``versus``; ``level_letters`` and ``versus_letters``, which have a letter
    in common unless p < ``alpha``; ``n`` and ``dropped``. The intervals hold simultaneously.

    >>> data = pd.DataFrame({"y": [1, 2, 3, 2, 3, 4, 7, 8, 9], "ai": list("aaabbbccc")})
    >>> tukey("y ~ ai", data, "ai")[["contrast", "estimate", "p", "level_letters"]].round(3)
      contrast  estimate      p level_letters
    0    b - a       1.0  0.501             a
    1    c - a       6.0  0.004             b
    2    c - b       5.0  0.008             b
    """
    check_choice("method", method, ("single-step", "hsd"))
    check_alpha(alpha)
    fit = linear_fit(formula, data, None, None, engine, errors)
    compared = pairs_of(fit.model, data, factor)
    residual_df = None
    if isinstance(fit, PeopleFit):
        table = _pairs_by_people(fit, compared, method, alpha)
    else:
        residual_df = len(fit.model.outcome) - len(design(fit.model).kept)
        table = _pairs_by_model(fit.model, compared, method, alpha, residual_df, engine)
    letters = contrasts.letters(
        compared.levels, itertools.compress(compared.sides, table.p < alpha)
    )
    level, versus = zip(*compared.sides, strict=True)
    table = table.assign(
        level=level,
        versus=versus,
        level_letters=[letters[name] for name in level],
        versus_letters=[letters[name] for name in versus],
    )
    test = "Tukey contrasts (single-step)"
    if method == "hsd":
        test = "Games and Howell's test" if isinstance(fit, PeopleFit) else "Tukey's HSD"
    notes = [f"{test}; intervals and p are adjusted for their number.", *fit.notes]
    how = Method("tukey", notes, level=1 - alpha, residual_df=residual_df, items=fit.items)
    return reported(table, fit.model, how, compared)


def _pairs_by_model(
    model: Model, compared: Pairs, method: str, alpha: float, df: int, engine: str
) -> pd.DataFrame:
    estimate, se, p, critical = engines.on(engine, python_engine.tukey)(
        model, compared.contrasts, len(compared.levels), method, alpha
    )
    bounds = {"lower": estimate - critical * se, "upper": estimate + critical * se}
    p = contrasts.bounded(p, estimate / se, df)
    return pd.DataFrame({"estimate": estimate, "se": se, **bounds, "p": p})


def _pairs_by_people(fit: PeopleFit, compared: Pairs, method: str, alpha: float) -> pd.DataFrame:
    table = fit.estimates(compared.contrasts, alpha)
    tested = table.dropna(subset="p")
    if tested.empty:
        raise CannotFitError(f"too few people for a test of any pair of {compared.factor!r}")
    cov = fit.covariance(compared.contrasts[: len(compared.levels) - 1])
    is_regular = len(tested) == len(table) and np.linalg.matrix_rank(cov) == len(cov)
    tail = contrasts.pairwise_tail(method if is_regular else "hsd", cov)
    t, df = (tested.estimate / tested.se).abs(), tested.df
    critical = {each: contrasts.critical_value(tail, alpha, len(table), each) for each in set(df)}
    half = df.map(critical) * tested.se
    p = pd.Series(list(map(tail, t, df)), tested.index, dtype="float64").reindex(table.index)
    ratios = table.estimate / table.se
    p[:] = contrasts.bounded(
        np.asarray(p, dtype=np.float64), ratios.to_numpy(), table.df.to_numpy()
    )
    return table.assign(lower=table.estimate - half, upper=table.estimate + half, p=p)

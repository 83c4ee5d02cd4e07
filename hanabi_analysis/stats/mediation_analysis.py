"""How much of an effect runs through a mediator."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hanabi_analysis.errors import CannotFitError, ModelError, check_count
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.stats.describe import coded
from hanabi_analysis.stats.formula import Floats, Ints, as_list, design, fittable
from hanabi_analysis.stats.people import FEWEST_DF
from hanabi_analysis.stats.resampling import draws, tail_to_cut
from hanabi_analysis.stats.results import check_alpha, contrast_name, contrast_sides
from hanabi_analysis.stats.robust import with_people
from hanabi_analysis.wording import phrase

EFFECTS = ("indirect", "direct", "total")
_LIMIT = (
    "The mediator was not assigned, so this cannot show that it causes the outcome: the reverse, "
    "or a cause that they share, gives the same numbers."
)


@keeps_mark
def mediation(
    data: pd.DataFrame,
    x: str,
    mediator: str,
    outcome: str,
    covariates: Sequence[str] = (),
    *,
    resamples: int = 2000,
    seed: int = 0,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """The indirect effect of ``x`` through ``mediator``, its direct effect, and their total.

    The indirect effect is the product of two least-squares slopes: of the mediator on ``x``, and of
    the outcome on the mediator. Answers to those two count as their codes. A factor ``x`` has each
    level set against its first. Each person counts once, and the intervals resample people.

    It cannot show that the mediator causes the outcome, since the mediator was not assigned.

    Returns ``contrast``, ``effect``, ``estimate``, ``se``, ``lower``, ``upper``, ``resamples``
    (those that could be fitted), ``n`` and ``dropped``.

    >>> effects = mediation(study.participants, "ai", "intention", "like", ["hanabiexp"])
    >>> effects[["contrast", "effect"]].head(3)
           contrast    effect
    0  full - outer  indirect
    1  full - outer    direct
    2  full - outer     total
    """
    check_alpha(alpha)
    covariates = as_list(covariates)
    predictors = [x, *covariates, mediator]
    if len({*predictors, outcome}) <= len(predictors):
        raise ModelError(
            "x, the mediator, the outcome and the covariates must be different columns"
        )
    formula = f"`{outcome}` ~ " + " + ".join(f"`{name}`" for name in predictors)
    model, people = with_people(fittable(formula, coded(data, mediator, outcome)), data, None)
    full, cause = design(model), model.variables[0]
    if len(model.variables[-1].levels or ()) > 2:
        raise ModelError(f"the mediator {mediator!r} must be a number or an ordered answer")
    if len(full.kept) < len(full.names):
        raise CannotFitError(f"in {formula!r}, one predictor is a combination of the others")
    fewest = people.number
    if cause.levels:
        fewest = pd.Series(people.codes).groupby(cause.values).nunique().min()
    if fewest <= FEWEST_DF:
        raise CannotFitError(f"too few people for a bootstrap: each level of {x!r} needs five")
    columns = np.column_stack([full.matrix, model.outcome])
    columns[:, 1:] -= columns[:, 1:].mean(axis=0)
    weights, of_x = people.weights(model.factors), np.flatnonzero(full.terms == 0)
    estimate, resampled = _effects(columns, weights, of_x), []
    for drawn in draws(people.number, check_count("resamples", resamples), seed):
        times = np.bincount(drawn, minlength=people.number)
        resampled.append(_effects(columns, weights * times[people.codes], of_x))
    spread = pd.DataFrame(resampled)
    tail = tail_to_cut(alpha, people.number, len(full.names))
    pairs = [(level, cause.levels[0]) for level in cause.levels[1:]] if cause.levels else []
    contrasts = [contrast_name(*pair) for pair in pairs] or [f"each step of {x}"]
    table = pd.DataFrame(
        {
            "contrast": np.repeat(contrasts, len(EFFECTS)),
            "effect": EFFECTS * len(contrasts),
            "estimate": estimate,
            "se": spread.std(),
            "lower": spread.quantile(tail),
            "upper": spread.quantile(1 - tail),
            "resamples": spread.count(),
            **people.counts(),
        }
    )
    notes = [
        "Effects on {y}, by least squares; the indirect one runs through {mediator}{allowing}.",
        "Each {unit} counts once, and intervals are percentiles from resampling them.",
        _LIMIT,
    ]
    items = {"y": outcome, "mediator": phrase(mediator, data), "unit": people.unit, "allowing": ""}
    if covariates:
        items["allowing"] = ", allowing for " + ", ".join(phrase(name, data) for name in covariates)
    factor = x if pairs else None
    how = Method(
        "mediation", notes, outcome, factor, 1 - alpha, items=items, sides=contrast_sides(pairs)
    )
    return attach_method(model.report(table), how)


def _effects(columns: Floats, weights: Floats, of_x: Ints) -> Floats:
    """`EFFECTS` for each column of ``x``. The last two ``columns`` are the mediator and outcome."""
    rows = np.sqrt(weights)[:, None] * columns
    others, last_two = rows[:, :-2], rows[:, -2:]
    slopes = np.linalg.lstsq(others, last_two)[0]
    mediator, outcome = (last_two - others @ slopes).T
    # A resample may lack a level of a covariate, but must have all of those of x.
    rank = np.linalg.matrix_rank(others) - np.linalg.matrix_rank(np.delete(others, of_x, axis=1))
    if rank < len(of_x) or mediator @ mediator < 1e-12 * (rows[:, -2] @ rows[:, -2]):
        return np.full(len(EFFECTS) * len(of_x), np.nan)
    on_mediator, total = slopes[of_x].T
    indirect = on_mediator * (mediator @ outcome) / (mediator @ mediator)
    return np.column_stack([indirect, total - indirect, total]).ravel()

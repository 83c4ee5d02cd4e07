"""Comparing means two at a time: between groups, and within people."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import ArgumentError, CannotFitError, ModelError, check_type
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.stats import describe, engines, python_engine
from hanabi_analysis.stats.formula import Floats, column, complete_rows, scores
from hanabi_analysis.stats.mixed_models import mixed
from hanabi_analysis.stats.people import (
    PERSON,
    People,
    by_people,
    check_actors,
    check_outcome,
    units_in,
    whose,
)
from hanabi_analysis.stats.python_engine import TTest
from hanabi_analysis.stats.results import (
    TOO_FEW,
    contrast_name,
    contrast_sides,
    holm_note,
    wald,
    with_holm,
)

_EXACT_BELOW = 50  # pairs; R's rule for Wilcoxon's test
_PAIRED = (
    "Paired t-tests{of_outcome}, by {unit}, and Wilcoxon's signed-rank tests (unadjusted); "
    "n counts complete pairs."
)


@keeps_mark
def welch(
    data: pd.DataFrame,
    by: str = "ai",
    outcome: str = "score",
    alpha: float = 0.05,
    equivalent_within: float | None = None,
    engine: str = "statsmodels",
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """Each pair of groups' difference in means, without assuming that they spread alike.

    With one row a person these are Welch's t-tests. If people have several rows, each counts once
    in each group, and the differences are those of `mixed`.

    Parameters
    ----------
    equivalent_within
        The smallest difference that would matter. It adds two one-sided tests of whether the
        difference is smaller than that: ``p_equivalence``, ``equivalent``, and the interval that
        decides it, ``tost_lower`` to ``tost_upper`` (90% when ``alpha`` is 0.05).
    errors
        ``"model"`` takes all rows as independent.

    Returns
    -------
    ``contrast``, ``estimate``, ``se``, ``lower``, ``upper`` (for each comparison by itself), ``p``,
    ``p_holm``, ``df``, Hedges' ``g``, ``n`` (in all groups) and ``dropped``.

    >>> data = pd.DataFrame({"score": [1, 2, 3, 5, 7, 9], "ai": list("aaabbb")})
    >>> welch(data)[["contrast", "estimate", "se", "df"]].round(2)
      contrast  estimate    se    df
    0    b - a       5.0  1.29  2.94
    >>> welch(data, equivalent_within=10).equivalent.tolist()
    [True]
    """
    check_type("by", by, str, "one column's name")
    values, groups = scores(data, outcome), column(data, by)
    used = complete_rows(values, groups)
    people = People(np.arange(used.sum()))
    if by_people(errors):
        people = whose(data, used)
        check_actors(data, used, [groups[used]])
        check_outcome(data, outcome)
    rows = pd.DataFrame(
        {"y": values[used].array, "group": groups[used].array, PERSON: people.codes}
    )
    person_means = rows.groupby(["group", PERSON], observed=True).y.mean()
    by_level = person_means.groupby("group", observed=True)
    samples = {level: np.asarray(sample, dtype=np.float64) for level, sample in by_level}
    pairs = _pairs(list(samples), by, outcome)
    names = [contrast_name(*pair) for pair in pairs]
    how = Method("welch", [], outcome, by, 1 - alpha, margin=equivalent_within)
    if people.repeat:
        fit = mixed("y ~ C(group)", rows, None, pairs="group", engine=engine)
        tests = list(map(TTest, fit.estimate, fit.se, fit.df))
        notes = ["Differences in means{of_outcome}.", people.note()]
        if fit.se.hasnans:
            notes.append(TOO_FEW)
        how = replace(how, items=people.items())
    else:
        tests = [_welch(samples[level], samples[versus], engine) for level, versus in pairs]
        notes = ["Welch's t-tests{of_outcome}."]
        sizes = [[len(samples[side]) for side in pair] for pair in pairs]
        how = replace(how, sizes=dict(zip(names, sizes, strict=True)))
    effects = [_hedges_g(samples[level], samples[versus]) for level, versus in pairs]
    results = {name: (*test, g) for name, test, g in zip(names, tests, effects, strict=True)}
    table = _table(results, alpha, equivalent_within)
    table = table.assign(**people.counts(), n=used.sum(), dropped=(~used).sum())
    notes += _notes(table, alpha, equivalent_within)
    return attach_method(table, replace(how, notes=notes, sides=contrast_sides(pairs)))


@keeps_mark
def paired(
    data: pd.DataFrame,
    by: str = "ai",
    outcome: str = "score",
    unit: str = "participant",
    alpha: float = 0.05,
    equivalent_within: float | None = None,
    engine: str = "statsmodels",
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """Paired t-tests and Wilcoxon's signed-rank tests, between each two levels of ``by``.

    A ``unit`` is what was measured under both levels: a person, or for agents a ``"deck"``. If it
    has several rows at one level, their mean counts. Pairs in which one person has a part twice
    are refused, unless ``errors`` is ``"model"``.

    Returns the columns of `welch`, with ``wilcoxon`` (the sum of the positive ranks) and
    ``p_wilcoxon``. In each row ``n`` counts the complete pairs, and ``dropped`` the units that lack
    a side. If rows have no unit or no level, ``ungrouped`` counts them.

    >>> data = pd.DataFrame({"score": [1, 3, 5, 8, 9, 10, 4], "ai": list("abababa")})
    >>> table = paired(data.assign(participant=list("wwxxyyz")))
    >>> table[["contrast", "estimate", "se", "p", "p_wilcoxon", "n", "dropped"]].round(2)
      contrast  estimate    se     p  p_wilcoxon  n  dropped
    0    b - a       2.0  0.58  0.07        0.25  3        1
    """
    check_type("by", by, str, "one column's name")
    if by == unit:
        raise ModelError(f"by and unit are both {by!r}; each unit must have several levels of by")
    values = scores(data, outcome)
    units, noun = units_in(data, unit) if by_people(errors) else (column(data, unit), unit)
    keys = [units, column(data, by)]
    if by_people(errors):
        check_outcome(data, outcome)
        _check_pairs(data, values, keys)
    cells = values.groupby(keys, observed=True).mean().unstack().sort_index(axis="columns")
    tests, ranks, complete = {}, [], []
    pairs = _pairs(list(cells.columns[cells.notna().any()]), by, outcome)
    for level, versus in pairs:
        first, second = cells.reindex(columns=[level, versus]).dropna().to_numpy().T
        differences = _differences(first, second)
        test = _one_sample(differences, engine)
        tests[contrast_name(level, versus)] = (*test, _hedges_g(first, second))
        ranks.append(_wilcoxon(differences, engine))
        complete.append(len(differences))
    if max(complete) < 2:
        raise CannotFitError(
            f"fewer than two of {unit!r} have {outcome!r} at two levels of {by!r}. "
            "For separate groups, use stats.welch."
        )
    table = _table(tests, alpha, equivalent_within)
    table[["wilcoxon", "p_wilcoxon"]] = ranks
    table = table.assign(n=complete, dropped=len(cells) - np.array(complete))
    notes = [_PAIRED, *_notes(table, alpha, equivalent_within)]
    how = Method("paired", notes, outcome, by, 1 - alpha, margin=equivalent_within)
    how = replace(how, items={"unit": noun}, sides=contrast_sides(pairs))
    return describe.with_ungrouped(table, how, keys)


def _check_pairs(
    data: pd.DataFrame, values: "pd.Series[float]", keys: "list[pd.Series[Any]]"
) -> None:
    """Refuse pairs that are not independent, or that pool people with AIs."""
    used = complete_rows(values, *keys)
    if used.any():
        check_actors(data, used, [key[used] for key in keys])
        whose(data, used, str(keys[0].name))


def _pairs(levels: list[Any], by: str, outcome: str) -> list[tuple[Any, Any]]:
    if len(levels) < 2:
        raise CannotFitError(f"comparing needs {outcome!r} in at least two groups of {by!r}")
    return [(level, versus) for versus, level in itertools.combinations(levels, 2)]


def _welch(first: Floats, second: Floats, engine: str) -> TTest:
    difference = first.mean() - second.mean()
    if min(len(first), len(second)) < 2:
        return TTest(difference, np.nan, np.nan)
    if np.ptp(first) == np.ptp(second) == 0:
        return TTest(difference, 0.0, np.nan)
    return engines.on(engine, python_engine.welch)(first, second)


def _one_sample(differences: Floats, engine: str) -> TTest:
    if len(differences) < 2:
        return TTest(differences[0] if len(differences) else np.nan, np.nan, np.nan)
    if np.ptp(differences) == 0:
        return TTest(differences[0], 0.0, np.nan)
    return engines.on(engine, python_engine.t_test)(differences)


def _differences(first: Floats, second: Floats) -> Floats:
    """The differences to twelve digits, so that 0.3 - 0.2 and 0.2 - 0.1 rank as a tie."""
    size = np.abs([first, second]).max(initial=0)
    return np.round(first - second, 12 - int(np.log10(size or 1)))


def _wilcoxon(differences: Floats, engine: str) -> tuple[float, float]:
    if len(differences) < 2 or not differences.any():
        return np.nan, np.nan
    untied = differences.all() and len(np.unique(np.abs(differences))) == len(differences)
    return engines.on(engine, python_engine.wilcoxon)(
        differences, bool(untied and len(differences) < _EXACT_BELOW)
    )


def _hedges_g(first: Floats, second: Floats) -> float:
    """The difference in pooled standard deviations, less its bias in small samples."""
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        return np.nan
    df = len(first) + len(second) - 2
    pooled = (len(first) * first.var() + len(second) * second.var()) / df
    return float((1 - 3 / (4 * df - 1)) * (first.mean() - second.mean()) / np.sqrt(pooled))


def _table(
    tests: Mapping[str, Sequence[float]], alpha: float, margin: float | None
) -> pd.DataFrame:
    estimate, se, df, g = np.array(list(tests.values())).T
    table = with_holm(wald(estimate, se, df, alpha)).assign(df=df, g=g)
    table.insert(0, "contrast", list(tests))
    if margin is None:
        return table
    is_number = isinstance(margin, int | float | np.number) and not isinstance(margin, bool)
    if not is_number or not 0 < margin < np.inf:
        raise ArgumentError(f"equivalent_within must be a number above 0, not {margin!r}")
    half = stats.t.isf(alpha, df) * se
    with np.errstate(divide="ignore", invalid="ignore"):
        p = stats.t.sf((margin - np.abs(estimate)) / se, df)  # the larger of the two
    return table.assign(
        tost_lower=estimate - half,
        tost_upper=estimate + half,
        p_equivalence=p,
        equivalent=p < alpha,
    )


def _notes(table: pd.DataFrame, alpha: float, margin: float | None) -> list[str]:
    sentences = ["The effect size is Hedges' g.", *holm_note(table)]
    if margin is not None:
        sentences.append(
            f"Equivalence within {margin:g} is judged by two one-sided tests (TOST), unadjusted, "
            f"which go with a {100 - 200 * alpha:g}% interval."
        )
    return sentences

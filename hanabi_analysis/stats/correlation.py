"""How answers go together: rank correlations, and a scale's reliability."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from hanabi_analysis.errors import CannotFitError, ModelError
from hanabi_analysis.metadata import Method, attach_method, keeps_mark
from hanabi_analysis.stats import engines, python_engine
from hanabi_analysis.stats.formula import Floats, as_list, scores
from hanabi_analysis.stats.people import (
    PERSON,
    People,
    by_people,
    check_actors,
    check_outcome,
    whose,
)
from hanabi_analysis.stats.results import check_alpha, holm_note, with_holm
from hanabi_analysis.wording import phrase


@keeps_mark
def kendall(
    data: pd.DataFrame,
    x: str | Sequence[str],
    y: str,
    engine: str = "statsmodels",
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """Kendall's tau-b of each column ``x`` with ``y``, on the rows that have both.

    Someone with several rows counts once, with their mean. One of the two columns must then be the
    same in all their rows, as their age is. ``errors="model"`` takes the rows as they are.

    Returns ``x``, ``y``, ``tau``, its 95% interval ``lower`` to ``upper``, ``p`` (asymptotic),
    ``p_holm`` (adjusted for the number of ``x``), ``n`` and ``dropped``. ``tau`` is NA where a
    column does not vary, or fewer than three rows are left. The interval needs ten.

    >>> data = pd.DataFrame({"a": range(12), "b": [2, 1, 4, 3, 9, 5, 7, 6, 8, 12, 10, 11]})
    >>> kendall(data, "a", "b").round(2)
       x  y   tau  lower  upper    p  p_holm   n  dropped
    0  a  b  0.73   0.41   0.89  0.0     0.0  12        0
    """
    compute, rows = engines.on(engine, python_engine.kendall), []
    repeat, unit = False, PERSON
    for name in as_list(x):
        pairs = np.column_stack([scores(data, name), scores(data, y)])
        used = ~np.isnan(pairs).any(axis=1)
        pairs = pairs[used]
        if by_people(errors) and used.any():
            check_actors(data, used)
            check_outcome(data, name)
            check_outcome(data, y)
            people = whose(data, used)
            pairs, unit = _one_row_each(people, pairs, name, y), people.unit
        repeat |= len(pairs) < used.sum()
        row = {"x": name, "y": y, "groups": len(pairs), "n": used.sum(), "dropped": (~used).sum()}
        first, second = pairs.T
        if len(pairs) > 2 and np.ptp(first) > 0 and np.ptp(second) > 0:
            tau, p = compute(first, second)
            lower, upper = _interval(first, second, tau)
            row |= {"tau": tau, "lower": lower, "upper": upper, "p": p}
        rows.append(row)
    counts = ["groups", "n", "dropped"] if repeat else ["n", "dropped"]
    table = with_holm(pd.DataFrame(rows, columns=["x", "y", "tau", "lower", "upper", "p", *counts]))
    notes, items = ["Kendall's tau-b with {y}; p and intervals are asymptotic."], {"y": y}
    if repeat:
        notes.append("Each {unit} counts once, with their mean.")
        items |= {"unit": unit, "errors": "each counted once"}
    how = Method("kendall", [*notes, *holm_note(table)], y, estimate="tau", items=items)
    return attach_method(table, how)


def _one_row_each(people: People, pairs: Floats, x: str, y: str) -> Floats:
    """Each person's mean, unless that would hide how both columns vary within people."""
    if not people.repeat:
        return pairs
    by_person = pd.DataFrame(pairs).groupby(people.codes)
    if (by_person.nunique().max() > 1).all():
        raise ModelError(
            f"{x!r} and {y!r} both vary among one person's rows, which a rank correlation cannot "
            f"allow for. Use stats.mixed('{y} ~ scale({x})', data), or take one row a person."
        )
    return by_person.mean().to_numpy()


@keeps_mark
def reliability(
    data: pd.DataFrame,
    items: Sequence[str],
    reverse: Sequence[str] = (),
    engine: str = "statsmodels",
    alpha: float = 0.05,
    *,
    errors: str = "people",
) -> pd.DataFrame:
    """Cronbach's alpha of ``items``, on the rows that have them all. Answers count as their codes.

    ``reverse`` names the items that are worded the other way round. An item that clearly runs
    against the rest of the scale is refused. The interval is Feldt's. If a ``participant`` has
    several rows, as in ``blocks``, each person counts once, and it comes from a jackknife over
    people instead. ``errors="model"`` takes the rows as they are.

    Returns ``items`` (their number), ``alpha``, ``lower``, ``upper``, ``n`` and ``dropped``.

    >>> answers = pd.DataFrame({"a": [1, 2, 3, 4, 5], "b": [2, 1, 4, 3, 5], "c": [5, 4, 4, 1, 2]})
    >>> reliability(answers, ["a", "b", "c"], reverse=["c"]).round(2)
       items  alpha  lower  upper  n  dropped
    0      3   0.88   0.41   0.99  5        0
    """
    check_alpha(alpha)
    cronbach = engines.on(engine, python_engine.cronbach)
    items, reverse = as_list(items), as_list(reverse)
    if len(set(items)) < max(2, len(items)):
        raise ModelError(f"a scale needs two or more different items, not {items}")
    if unknown := [name for name in reverse if name not in items]:
        raise ModelError(f"reverse names {unknown[0]!r}, which is not among the items")
    signs = np.array([-1 if name in reverse else 1 for name in items])
    values = np.column_stack([scores(data, name) for name in items]) * signs
    used = ~np.isnan(values).any(axis=1)
    values = values[used]
    people = whose(data, used) if by_people(errors) else People(np.arange(len(values)))
    if people.number < 3 or np.ptp(values.sum(axis=1)) == 0:
        raise CannotFitError(
            "reliability needs three people who answered every item, and totals that differ"
        )
    if against := against_the_rest(values, items, people.number):
        raise CannotFitError(
            f"the rest of the scale goes against {against!r}. If that item is worded the other "
            "way round, name it in reverse; if not, leave it out."
        )
    estimate = cronbach(values, people.weights())
    if not people.repeat:
        df = len(values) - 1
        ratios = stats.f.ppf([1 - alpha / 2, alpha / 2], df, df * (len(items) - 1))
        interval = "Feldt's interval"
    else:
        ratios = _jackknife(cronbach, values, people, alpha)
        whom = "teams" if people.unit == "team" else "people"
        interval = f"an interval from a jackknife over {people.number:,} {whom}, who count equally"
    lower, upper = 1 - (1 - estimate) * ratios
    row = {"items": len(items), "alpha": estimate, "lower": lower, "upper": upper}
    table = pd.DataFrame([row]).assign(n=used.sum(), dropped=(~used).sum())
    names = ", ".join(
        f"{phrase(name, data)} (reversed)" if name in reverse else phrase(name, data)
        for name in items
    )
    notes, words = [f"Cronbach's alpha of {{names}}, with {interval}."], {"names": names}
    if (correlations := _with_the_rest(values)).min() < 0:
        notes.append("The rest of the scale goes slightly against {item}.")
        words["item"] = phrase(items[int(correlations.argmin())], data)
    how = Method("reliability", notes, names, None, 1 - alpha, estimate="alpha", items=words)
    return attach_method(table, how)


def _interval(x: Floats, y: Floats, tau: float) -> Floats:
    """The 95% interval of tau-b, from each row's influence on it, on Fisher's z scale."""
    if len(x) < 10 or abs(tau) > 1 - 1e-12:
        return np.full(2, np.nan)
    n, agreement = len(x), _agreement(x, y)
    untied_x, untied_y = _untied(x), _untied(y)
    influence = 2 * agreement / np.sqrt(untied_x.mean() * untied_y.mean())
    influence -= tau * (untied_x / untied_x.mean() + untied_y / untied_y.mean())
    se = influence.std(ddof=1) / np.sqrt(n - 2)
    half = stats.t.isf(0.025, n - 2) * se / (1 - tau**2)
    return np.asarray(np.tanh(np.arctanh(tau) + np.array([-half, half])))


def _untied(values: Floats) -> Floats:
    """For each row, the number of rows with another value."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray(len(values) - counts[codes], dtype=float)


def _agreement(x: Floats, y: Floats) -> Floats:
    """For each row, the rows that are concordant with it less those that are discordant."""
    if len(np.unique(x)) > len(np.unique(y)):
        x, y = y, x
    ranks = np.unique(y, return_inverse=True)[1]
    balance = -np.bincount(ranks)  # by rank of y: rows with a lower x, less those with a higher
    result = np.empty(len(x))
    for _, rows in sorted(pd.Series(x).groupby(x).indices.items()):
        tied = np.bincount(ranks[rows], minlength=len(balance))
        balance += tied
        up_to = balance.cumsum()
        result[rows] = ((up_to - balance) - (up_to[-1] - up_to))[ranks[rows]]
        balance += tied
    return result


def against_the_rest(values: Floats, items: Sequence[str], people: int) -> str | None:
    """The item that goes most against the sum of the others, if clearly so (one-sided p < .1)."""
    correlations, t = _with_the_rest(values), stats.t.isf(0.1, people - 2)
    is_clear = correlations.min() < -t / np.sqrt(t**2 + people - 2)
    return items[int(correlations.argmin())] if is_clear else None


def _with_the_rest(values: Floats) -> Floats:
    """The correlation of each item with the sum of the others."""
    centered = values - values.mean(axis=0)
    others = centered.sum(axis=1, keepdims=True) - centered
    lengths = np.linalg.norm(centered, axis=0) * np.linalg.norm(others, axis=0)
    return np.asarray(np.sum(centered * others, axis=0) / np.where(lengths > 0, lengths, np.inf))


def _jackknife(
    cronbach: Callable[[Floats, Floats], float], values: Floats, people: People, alpha: float
) -> Floats:
    """The two factors that turn 1 - alpha into its bounds, by a jackknife of its logarithm."""
    weights, subsets = people.weights(), (people.codes != i for i in range(people.number))
    with np.errstate(divide="ignore", invalid="ignore"):  # alpha may be 1 without someone
        logs = np.log([1 - cronbach(values[kept], weights[kept]) for kept in subsets])
        se = np.sqrt((len(logs) - 1) * logs.var())
    half = float(stats.t.isf(alpha / 2, len(logs) - 1) * se)
    return np.exp([half, -half])

"""Means, pairs and tests of terms, as contrasts of a reference grid; and pairs all at once."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache, reduce
from string import ascii_letters
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, stats

from hanabi_analysis.errors import CannotFitError, ModelError, check_type
from hanabi_analysis.stats.formula import (
    INTERCEPT,
    MAX_CELLS,
    Floats,
    Held,
    Model,
    Term,
    Variable,
    as_list,
    column,
    combinations,
    design,
    independent,
    is_ordered,
    numbers,
    rows_at,
    steps,
    typed,
)

MAX_LEVELS = 50  # 1,225 contrasts
_ANGLES = 2**13
_DIRECTIONS = 2**17
_BINS = 2**12


Tail = Callable[[float, float], float]  # the p of a t with so many degrees of freedom
Within = str | Sequence[str] | None
At = Mapping[str, Any] | None  # by predictor, the values at which to estimate


class Pairs(NamedTuple):
    """Each later level against each earlier one, in each cell of the factors ``within``."""

    factor: str
    term: Term
    levels: list[str]
    sides: list[tuple[str, str]]
    contrasts: Floats  # on the columns of `design`
    within: pd.DataFrame  # for each contrast, the level of each of those, or a chosen value


def reference_grid(model: Model, axes: Sequence[Held]) -> Floats:
    """The design's row for each way to take one place on every axis. The first varies fastest."""
    sizes = [max(map(len, axis.values())) for axis in axes]
    if math.prod(sizes) * rows_at(model, {}).size > MAX_CELLS:
        raise CannotFitError(f"{model.formula!r} has too many combinations of levels to average")
    places = np.unravel_index(np.arange(math.prod(sizes)), sizes, order="F")
    held = {i: axis[i][place] for axis, place in zip(axes, places, strict=True) for i in axis}
    return rows_at(model, held)


def every_level(model: Model, term: Iterable[int]) -> list[Held]:
    """An axis for each variable: all levels of a factor, or 0 and 1 of a number."""
    return [{i: np.arange(len(model.variables[i].levels or (0, 1)))} for i in term]


def cells_of(
    model: Model, data: pd.DataFrame, names: Sequence[str], at: Mapping[str, Any]
) -> tuple[list[Held], pd.DataFrame]:
    """The axes of these factors and of the columns ``at`` chosen values, and their grid's cells."""
    axes: dict[str, Held] = {}
    shown: dict[str, pd.Series[Any]] = {}
    for name in dict.fromkeys([*names, *at]):
        if name not in at:
            for i in _term(model, name):
                variable = model.variables[i]
                codes, first_rows = np.unique(variable.values, return_index=True)
                shown[variable.column] = column(data, variable.column)[model.used].iloc[first_rows]
                axes[variable.column] = {i: codes}
            continue
        own = {i: v for i, v in enumerate(model.variables) if v.column == name}
        shown[name] = pd.Series(at[name])
        if not own or shown[name].empty or shown[name].isna().any():
            raise ModelError(f"at needs a predictor of {model.formula!r}, and values; not {name!r}")
        found = column(data, name)[model.used]
        axes[name] = {i: _as_fitted(v, found, shown[name]) for i, v in own.items()}
    places = np.array(combinations([range(len(values)) for values in shown.values()])).T
    cells = {name: shown[name].array[place] for name, place in zip(shown, places, strict=True)}
    return list(axes.values()), pd.DataFrame(cells)


def pairs_of(
    model: Model, data: pd.DataFrame, factor: str | None, within: Within = None, at: At = None
) -> Pairs:
    """The contrasts of ``factor``, or of the cells of ``"a:b"``. Refuses any left undetermined."""
    if factor is None:
        raise ModelError("within and at need pairs, the factor to compare, such as pairs='ai'")
    term = _term(model, factor)
    outer, cells = cells_of(model, data, as_list(within or []), at or {})
    if any(i in axis for axis in outer for i in term):
        raise ModelError(f"{factor!r} cannot be compared within its own levels")
    levels = list(map(":".join, combinations([model.variables[i].levels or () for i in term])))
    rows = reference_grid(model, [*every_level(model, term), *outer])
    rows = rows.reshape(-1, len(levels), rows.shape[1])
    versus, level = np.triu_indices(len(levels), 1)
    contrasts = np.vstack(list(rows[:, level] - rows[:, versus]))
    check_estimable(model, contrasts, f"the contrasts of {factor!r}")
    sides = [(levels[a], levels[b]) for a, b in zip(level, versus, strict=True)] * len(rows)
    cells = cells.loc[cells.index.repeat(len(level))].reset_index(drop=True)
    return Pairs(factor, term, levels, sides, contrasts, cells)


def hypotheses(model: Model, type: int) -> dict[int, Floats]:
    """By position, for each term that adds rank, the contrasts that its test sets to 0.

    They are scaled as in lmerTest, since Satterthwaite's degrees of freedom depend on that.
    """
    full, found = design(model), {}
    weights = 1 if model.weights is None else model.weights[:, None]
    root = np.linalg.qr(np.sqrt(weights) * full.matrix).R  # few rows, with the same cross-products
    for position, term in enumerate(model.terms):
        if type == 3:
            each: list[Any] = [steps(model, position, i) for i in reversed(term)]
            grid = reference_grid(model, every_level(model, term))
            found[position] = reduce(np.kron, each) @ grid
            continue
        before = range(position) if type == 1 else model.not_containing(position)
        order = np.hstack([np.flatnonzero(full.terms == t) for t in (INTERCEPT, *before, position)])
        kept = order[independent(root[:, order])]
        turned = np.linalg.qr(root[:, kept]).Q.T @ root
        if (own := full.terms[kept] == position).any():
            found[position] = (turned / turned[:, kept].diagonal()[:, None])[own]
    if type == 3:  # each term is tested after all others, so none may repeat what those hold
        check_estimable(model, np.eye(len(full.names)), "tests of type III", "use type=2")
    return found


def check_estimable(
    model: Model, contrasts: Floats, what: str, alternative: str = "merge levels"
) -> None:
    """Refuse ``contrasts`` that are no combination of the design's rows."""
    full = design(model)
    matrix, rank = full.matrix, len(full.kept)
    if rank == matrix.shape[1]:
        return
    scale = np.linalg.norm(matrix, axis=0).clip(min=1)
    row_space = np.linalg.svd(matrix / scale, full_matrices=False).Vh[:rank]
    scaled = contrasts / scale
    if np.abs(scaled - scaled @ row_space.T @ row_space).max() > 1e-6 * np.abs(scaled).max():
        cause = _empty_cell(model) or "a term is confounded with others"
        raise CannotFitError(f"{what} cannot be estimated: {cause}. Drop a term, or {alternative}.")


def max_t(contrasts: Floats) -> Tail:
    """P(max |T_i| > t), for t statistics whose estimates are ``contrasts @ z``.

    Here z is standard normal. Write it as a length times a direction u. Given u, the largest
    statistic exceeds t when an F(dimensions, df) variable exceeds t² / (dimensions · m), where m is
    the largest (a_i · u)² over the unit rows a_i. What remains is a mean over directions.
    SciPy's ``multivariate_t.cdf`` is silently wrong on these singular problems.
    """
    units = contrasts / np.linalg.norm(contrasts, axis=1, keepdims=True)
    dimensions = units.shape[1]
    directions = _directions(dimensions)
    largest = np.zeros(len(directions))
    for start in range(0, len(units), 64):
        projections = units[start : start + 64] @ directions.T
        np.maximum(largest, np.abs(projections).max(axis=0) ** 2, out=largest)
    bins = (largest * _BINS).astype(np.intp)
    counts, sums = np.bincount(bins), np.bincount(bins, largest)
    weights, m = counts[counts > 0] / len(largest), sums[counts > 0] / counts[counts > 0]
    return lambda t, df: float(weights @ stats.f.sf(t * t / (dimensions * m), dimensions, df))


def studentized_range(groups: int) -> Tail:
    """Tukey and Kramer's approximation of `max_t`, exact for groups of equal size."""
    return lambda t, df: _range_tail(t, groups, df)


def pairwise_tail(method: str, cov: Floats) -> Tail:
    """The tail for all pairs of levels. ``cov`` is that of each later level less the first."""
    levels = len(cov) + 1
    if method == "hsd":
        return studentized_range(levels)
    # Each pair's error as a combination of levels - 1 independent standard normals.
    by_level = np.vstack([np.zeros(levels - 1), np.linalg.cholesky(cov)])
    versus, level = np.triu_indices(levels, 1)
    return max_t(by_level[level] - by_level[versus])


def critical_value(p: Tail, alpha: float, tests: int, df: float) -> float:
    """The t at which ``p`` is ``alpha``. It lies between the unadjusted one and Bonferroni's."""
    low, high = stats.t.isf([alpha / 2, alpha / 2 / tests], df)
    return float(optimize.brentq(lambda t: p(t, df) - alpha, low * 0.9, high * 1.1, xtol=1e-9))


def bounded(p: Floats, t: Floats, df: Floats | float) -> Floats:
    """Hold adjusted p between the unadjusted one and Bonferroni's.

    Far in the tail, numerical integration returns its own error, or 0. These bounds are exact.
    """
    single = 2 * stats.t.sf(np.abs(t), df)
    return np.asarray(np.clip(p, single, np.minimum(1, len(t) * single)))


def letters(levels: Sequence[str], different: Iterable[tuple[str, str]]) -> dict[str, str]:
    """A compact letter display: two levels share a letter unless they are ``different``.

    This is the insert-and-absorb algorithm of Piepho (2004).
    """
    groups = {frozenset(levels)}
    for a, b in different:
        whole = {group for group in groups if not {a, b} <= group}
        split = {group - {level} for group in groups - whole for level in (a, b)}
        groups = whole | {g for g in split if not any(g < other for other in whole | split)}
    ordered = sorted(groups, key=lambda group: sorted(map(levels.index, group)))
    count = len(ascii_letters)
    names = [ascii_letters[i % count] + str(i // count or "") for i in range(len(ordered))]
    return {
        level: "".join(name for name, group in zip(names, ordered, strict=True) if level in group)
        for level in levels
    }


def check_factor(factor: object) -> None:
    """Refuse anything but the name of what is to be compared."""
    check_type("the factor", factor, str, "a name such as 'ai', or 'ai:skill' for the cells of two")


def _term(model: Model, factor: str) -> Term:
    check_factor(factor)
    factors = {v.column: i for i, v in enumerate(model.variables) if v.levels}
    labels = {v.label: i for i, v in enumerate(model.variables) if v.levels}
    known = factors | labels
    names = [factor] if factor in known else [name.strip(" `") for name in factor.split(":")]
    for name in names:
        if name not in known:
            raise ModelError(
                f"{name!r} is not a factor of the formula, which has {list(labels) or 'none'}. "
                "C() makes one of a numeric column, and marginal_means takes its values in at."
            )
    term = tuple(dict.fromkeys(known[name] for name in names))
    if (count := math.prod(len(model.variables[i].levels or ()) for i in term)) > MAX_LEVELS:
        raise CannotFitError(
            f"{factor!r} has {count:,} levels, and at most {MAX_LEVELS} can be compared. "
            "Merge levels, or make it the group of stats.mixed."
        )
    return term


def _as_fitted(variable: Variable, found: "pd.Series[Any]", chosen: "pd.Series[Any]") -> Floats:
    """``chosen`` values of the column ``found``, as the codes or in the units of ``variable``."""
    if variable.levels or is_ordered(found):
        codes = dict(zip(found, variable.values, strict=True))
        if not all(level in codes for level in chosen):
            raise ModelError(f"at must take {variable.column!r} from {list(map(str, codes))}")
        return np.array([codes[level] for level in chosen])
    both = numbers(pd.concat([typed(found), chosen]), f"at[{variable.column}]")
    if variable.part().function == "log":
        if both.min() <= 0:
            raise ModelError(f"{variable.label} is undefined at 0 or less")
        both = np.log(both)
    # What is left, be it scale() or the days since the earliest time, is a straight line.
    return np.polynomial.Polynomial.fit(both[: len(found)], variable.values, 1)(both[len(found) :])


def _empty_cell(model: Model) -> str | None:
    for term in model.terms:
        factors = [model.variables[i] for i in term if model.variables[i].levels]
        filled = set(zip(*(factor.values for factor in factors), strict=True))
        for cell in combinations([list(enumerate(factor.levels or ())) for factor in factors]):
            if cell and tuple(code for code, _ in cell) not in filled:
                words = (f"{v.column} = {name}" for v, (_, name) in zip(factors, cell, strict=True))
                return f"the cell with {' and '.join(words)} has no rows"
    return None


def _directions(dimensions: int) -> Floats:
    if dimensions == 1:
        return np.ones((1, 1))
    if dimensions == 2:
        angles = (np.arange(_ANGLES) + 0.5) * np.pi / _ANGLES
        return np.column_stack([np.cos(angles), np.sin(angles)])
    normal = stats.qmc.MultivariateNormalQMC(np.zeros(dimensions), rng=0).random(_DIRECTIONS)
    return np.asarray(normal / np.linalg.norm(normal, axis=1, keepdims=True))


@lru_cache(4096)  # each value is a double integral, and a report repeats its tests
def _range_tail(t: float, groups: int, df: float) -> float:
    return float(stats.studentized_range.sf(t * np.sqrt(2), groups, df))

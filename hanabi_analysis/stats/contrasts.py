"""A factor's levels and their pairwise contrasts, singly and all at once."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from string import ascii_letters
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

from hanabi_analysis.errors import CannotFitError, ModelError
from hanabi_analysis.stats.formula import (
    Floats,
    Ints,
    Model,
    Term,
    average_row,
    combinations,
    design,
    independent,
)
from hanabi_analysis.stats.results import contrast_name

MAX_LEVELS = 50  # 1,225 contrasts
_ANGLES = 2**13
_DIRECTIONS = 2**17
_BINS = 2**12


class Cells(NamedTuple):
    """The levels of a factor, or the cells of several."""

    term: Term
    names: list[str]
    codes: Ints  # for each cell, the level of each factor
    rows: Floats  # for each cell, its marginal mean on the columns of `design`


class Pairs(NamedTuple):
    """Each later level against each earlier one."""

    term: Term
    levels: list[str]
    sides: list[tuple[str, str]]
    contrasts: Floats  # on the columns of `design`

    @property
    def names(self) -> list[str]:
        """Such as ``"full - outer"``."""
        return [contrast_name(level, versus) for level, versus in self.sides]


def cells_of(model: Model, factor: str) -> Cells:
    """The levels of ``factor``, or the cells of ``"a:b"``."""
    term = _term(model, factor)
    levels = [model.variables[i].levels or () for i in term]
    count = math.prod(map(len, levels))
    if count > MAX_LEVELS:
        raise CannotFitError(
            f"{factor!r} has {count:,} levels, and at most {MAX_LEVELS} can be compared. "
            "Merge levels, or make it the group of stats.mixed."
        )
    codes = combinations([range(len(own)) for own in levels])
    rows = [average_row(model, dict(zip(term, cell, strict=True))) for cell in codes]
    return Cells(term, list(map(":".join, combinations(levels))), np.array(codes), np.array(rows))


def pairs_of(model: Model, factor: str) -> Pairs:
    """The contrasts of ``factor``, or of the cells of ``"a:b"``. Refuses any left undetermined."""
    cells = cells_of(model, factor)
    versus, level = np.triu_indices(len(cells.names), 1)
    contrasts = cells.rows[level] - cells.rows[versus]
    check_estimable(model, contrasts, f"the contrasts of {factor!r}")
    sides = [(cells.names[a], cells.names[b]) for a, b in zip(level, versus, strict=True)]
    return Pairs(cells.term, cells.names, sides, contrasts)


def check_estimable(model: Model, contrasts: Floats, what: str) -> None:
    """Refuse ``contrasts`` that are no combination of the design's rows."""
    matrix = design(model).matrix
    rank = len(independent(matrix))
    if rank == matrix.shape[1]:
        return
    scale = np.linalg.norm(matrix, axis=0).clip(min=1)
    row_space = np.linalg.svd(matrix / scale, full_matrices=False).Vh[:rank]
    scaled = contrasts / scale
    if np.abs(scaled - scaled @ row_space.T @ row_space).max() > 1e-6 * np.abs(scaled).max():
        raise CannotFitError(
            f"{what} cannot be estimated: a cell has no rows, or another term is confounded with "
            "it. Merge levels, or drop an interaction."
        )


def max_t(contrasts: Floats, df: int) -> Callable[[float], float]:
    """The function P(max |T_i| > t), for t statistics whose estimates are ``contrasts @ z``.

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
    return lambda t: float(weights @ stats.f.sf(t * t / (dimensions * m), dimensions, df))


def studentized_range(groups: int, df: int) -> Callable[[float], float]:
    """Tukey and Kramer's approximation of `max_t`, exact for groups of equal size."""
    return lambda t: _range_tail(t, groups, df)


def critical_value(p: Callable[[float], float], alpha: float, tests: int, df: int) -> float:
    """The t at which ``p`` is ``alpha``. It lies between the unadjusted one and Bonferroni's."""
    low, high = stats.t.isf([alpha / 2, alpha / 2 / tests], df)
    return float(optimize.brentq(lambda t: p(t) - alpha, low * 0.9, high * 1.1, xtol=1e-9))


def bounded(p: Floats, t: Floats, df: int) -> Floats:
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


def _term(model: Model, factor: str) -> Term:
    factors = {v.column: i for i, v in enumerate(model.variables) if v.levels}
    labels = {v.label: i for i, v in enumerate(model.variables) if v.levels}
    known = factors | labels
    names = [factor] if factor in known else [name.strip() for name in factor.split(":")]
    for name in names:
        if name not in known:
            raise ModelError(
                f"{name!r} is not a factor of the formula, which has {list(labels) or 'none'}. "
                "C() makes one of a numeric column."
            )
    return tuple(dict.fromkeys(known[name] for name in names))


def _directions(dimensions: int) -> Floats:
    if dimensions == 1:
        return np.ones((1, 1))
    if dimensions == 2:
        angles = (np.arange(_ANGLES) + 0.5) * np.pi / _ANGLES
        return np.column_stack([np.cos(angles), np.sin(angles)])
    normal = stats.qmc.MultivariateNormalQMC(np.zeros(dimensions), rng=0).random(_DIRECTIONS)
    return np.asarray(normal / np.linalg.norm(normal, axis=1, keepdims=True))


@lru_cache(4096)  # each value is a double integral, and a report repeats its tests
def _range_tail(t: float, groups: int, df: int) -> float:
    return float(stats.studentized_range.sf(t * np.sqrt(2), groups, df))

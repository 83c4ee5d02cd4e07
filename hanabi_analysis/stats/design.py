"""Design matrices as R builds them, and which of their columns carry information."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt

from hanabi_analysis.errors import ModelError
from hanabi_analysis.stats.formula import Floats, Model, Term

TOLERANCE = 1e-7  # R's, for a column that earlier ones explain
MAX_CELLS = 2 * 10**8
INTERCEPT = -1


@dataclass(frozen=True)
class Design:
    """A design matrix with treatment contrasts, and each column's name and term."""

    matrix: Floats
    names: list[str]
    terms: npt.NDArray[np.intp]  # positions in `Model.terms`, or INTERCEPT


def design(model: Model, values: Sequence[npt.NDArray[Any]] | None = None) -> Design:
    """The model's design matrix, on its own rows or on other ``values`` of its variables."""
    values = values or [variable.values for variable in model.variables]
    rows = len(values[0]) if values else len(model.outcome)
    columns, names, terms = [np.ones(rows)], ["(Intercept)"], [INTERCEPT]
    for position, term in enumerate(model.terms):
        parts = [_codings(model, position, i) for i in term]
        if rows * (len(columns) + math.prod(map(len, parts))) > MAX_CELLS:
            raise ModelError(f"{model.label(term)!r} has too many levels for {rows:,} rows")
        for backwards in itertools.product(*reversed(parts)):  # the first variable varies fastest
            product = np.ones(rows)
            for i, level, _ in backwards:
                product *= values[i] if level is None else values[i] == level
            columns.append(product)
            names.append(":".join(name for _, _, name in reversed(backwards)))
            terms.append(position)
    return Design(np.column_stack(columns), names, np.array(terms))


def _codings(model: Model, position: int, i: int) -> list[tuple[int, int | None, str]]:
    """Variable ``i``'s columns in a term.

    R drops a factor's first level if an earlier term holds all the rest of this one.
    """
    variable = model.variables[i]
    if variable.levels is None:
        return [(i, None, variable.label)]
    rest = set(model.terms[position]) - {i}
    covered = not rest or any(rest <= set(term) for term in model.terms[:position])
    levels = list(enumerate(variable.levels))[1 if covered else 0 :]
    return [(i, code, f"{variable.label}[{level}]") for code, level in levels]


def independent(matrix: Floats) -> npt.NDArray[np.intp]:
    """The columns that are no combination of those before them."""
    basis = np.empty((min(matrix.shape), len(matrix)))
    kept: list[int] = []
    for j, vector in enumerate(matrix.T):
        found = basis[: len(kept)]
        rest = vector - (found @ vector) @ found
        rest -= (found @ rest) @ found  # twice, or rounding errors build up
        if (length := np.linalg.norm(rest)) > TOLERANCE * np.linalg.norm(vector):
            basis[len(kept)] = rest / length
            kept.append(j)
    return np.array(kept, dtype=np.intp)


def grid(model: Model, term: Term) -> list[npt.NDArray[Any]]:
    """Values at which to compare the cells of ``term``, the first variable's varying fastest.

    Factors that interact with it take each level equally often; numbers sit at their mean.
    """
    related = {i for other in model.terms if set(other) & set(term) for i in other}
    factors = [*term, *(i for i in sorted(related - set(term)) if model.variables[i].levels)]
    shape = [len(model.variables[i].levels or ()) for i in factors]
    codes = np.unravel_index(np.arange(math.prod(shape)), shape, order="F")
    return [
        codes[factors.index(i)]
        if i in factors
        else np.full(len(codes[0]), 0 if variable.levels else variable.values.mean())
        for i, variable in enumerate(model.variables)
    ]

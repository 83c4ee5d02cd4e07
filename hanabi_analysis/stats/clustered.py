"""Cluster-robust errors (CR2), with Satterthwaite's degrees of freedom.

The method is Bell and McCaffrey's (2002), and the joint test is Tipton and Pustejovsky's (2015).
The values are those of R's clubSandwich. ``engine.R`` has the same from the papers' formulas.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hanabi_analysis.stats.formula import Floats, Ints

_NEGLIGIBLE = 1e-8  # beside columns of mean square 1
# If an estimate rests on one person, such as the only one at a level, part of its variance shows in
# no residual. It gets an error only if at least this share shows.
LEAST_SHOWN = 0.95


class Summaries(NamedTuple):
    """Each person's data, reduced to a few rows. A row is either a mean or a slope."""

    y: Floats
    x: Floats
    is_mean: Floats  # how far a person's random intercept moves the row: 0 for a slope
    person: Ints


class Robust(NamedTuple):
    """Contrasts and joint tests. An estimate that rests on one person has a NaN error."""

    estimate: Floats
    se: Floats
    df: Floats
    cov: Floats  # of the coefficients
    F: Floats  # of each joint test
    df_residual: Floats


def summarize(y: Floats, x: Floats, people: Ints, cells: Ints, shares: Floats) -> Summaries:
    """Each person's mean in each of their cells, and their slopes on what varies within cells.

    Least squares on these rows is least squares on all rows, each weighted by its cell's share over
    the number of rows in that cell.
    """
    sizes, scale = np.bincount(cells), np.sqrt(shares)
    columns = scale[:, None] * np.column_stack([y, x, np.ones(len(y))])
    if len(sizes) == len(y):
        return Summaries(columns[:, 0], columns[:, 1:-1], scale, people)
    means = _adder(cells) @ columns / sizes[:, None]
    owners = np.zeros(len(sizes), dtype=np.intp)
    owners[cells] = people
    deviations = (columns - means[cells]) / np.sqrt(sizes[cells])[:, None]
    slopes = condensed(deviations[:, 0], deviations[:, 1:-1], people)
    return Summaries(
        np.append(means[:, 0], slopes.y),
        np.vstack([means[:, 1:-1], slopes.x]),
        np.append(means[:, -1], slopes.is_mean),
        np.append(owners, slopes.person),
    )


def condensed(y: Floats, x: Floats, people: Ints) -> Summaries:
    """For each person, the fewest rows that give the same least squares as all of theirs."""
    ys, xs, owners = [y[:0]], [x[:0]], [people[:0]]
    batches = _by_size(people) if np.abs(x).max() > _NEGLIGIBLE else ()
    for rows in batches:
        turn, lengths, directions = np.linalg.svd(x[rows], full_matrices=False)
        kept = lengths > _NEGLIGIBLE
        ys.append(np.einsum("pri,pr->pi", turn, y[rows])[kept])
        xs.append((lengths[:, :, None] * directions)[kept])
        owners.append(people[rows[:, : kept.shape[1]]][kept])
    person = np.concatenate(owners)
    return Summaries(np.concatenate(ys), np.vstack(xs), np.zeros(len(person)), person)


def cr2(
    y: Floats,
    x: Floats,
    is_mean: Floats,
    person: Ints,
    ratio: float,
    contrasts: Floats,
    joint: Sequence[Floats],
) -> Robust:
    """Generalised least squares, with errors that hold even if its working model does not.

    In that model, the SD of people's intercepts is ``ratio`` times that of the residuals. The
    `Summaries` come field by field, as the function of this name in ``engine.R`` takes them.
    """
    sandwich = _Sandwich(Summaries(y, x, is_mean, person), ratio)
    se, df = np.reshape([sandwich.error(contrast) for contrast in contrasts], (-1, 2)).T
    ratios, df_residual = np.reshape([sandwich.test(each) for each in joint], (-1, 2)).T
    return Robust(contrasts @ sandwich.beta, se, df, sandwich.cov, ratios, df_residual)


class _Sandwich:
    """The CR2 estimator, on rows that are whitened to be independent in the working model."""

    def __init__(self, rows: Summaries, ratio: float) -> None:
        self._add = _adder(rows.person)
        batches = [(batch, _working(rows.is_mean[batch], ratio)) for batch in _by_size(rows.person)]
        whitened = np.column_stack([rows.y, rows.x])
        for batch, working in batches:
            whitened[batch] = np.linalg.solve(working, whitened[batch])
        self._basis, root = np.linalg.qr(whitened[:, 1:])
        inverse = np.linalg.inv(root)
        self._model_cov = inverse @ inverse.T
        self.beta = inverse @ (self._basis.T @ whitened[:, 0])
        residuals = whitened[:, 0] - whitened[:, 1:] @ self.beta
        # How far each residual moves each coefficient, once corrected for the person's leverage
        self._pull = np.empty_like(self._basis)
        for batch, working in batches:
            self._pull[batch] = (
                _correction(self._basis[batch], working) @ self._basis[batch] @ inverse.T
            )
        self._influence = self._add @ (self._pull * residuals[:, None])
        self.cov = self._influence.T @ self._influence

    def error(self, contrast: Floats) -> tuple[float, float]:
        """A contrast's standard error and degrees of freedom."""
        pull = self._pull @ contrast
        squares, shared = self._add @ pull**2, self._add @ (pull[:, None] * self._basis)
        expected = squares.sum() - np.sum(shared**2)
        if not expected > LEAST_SHOWN * (contrast @ self._model_cov @ contrast):
            return np.nan, np.nan
        se = np.linalg.norm(self._influence @ contrast)
        return float(se), expected**2 / _trace_of_square(squares, shared, shared)

    def test(self, contrasts: Floats) -> tuple[float, float]:
        """F and its denominator's degrees of freedom, by an approximate Hotelling's T² test."""
        count = len(contrasts)
        if count >= self._add.shape[0]:
            return np.nan, np.nan
        # Turned so that the robust covariance of the contrasts is expected to be the identity.
        unit = np.linalg.solve(
            np.linalg.cholesky(contrasts @ self._model_cov @ contrasts.T), contrasts
        )
        pulls = self._pull @ unit.T
        shared = np.array([self._add @ (pull[:, None] * self._basis) for pull in pulls.T])
        shown, turn = np.linalg.eigh(pulls.T @ pulls - np.einsum("spk,tpk->st", shared, shared))
        if shown.min() < LEAST_SHOWN:
            return np.nan, np.nan
        turn = turn / np.sqrt(shown)
        unit, pulls, shared = turn.T @ unit, pulls @ turn, np.tensordot(turn.T, shared, 1)
        side_by_side = np.hstack(list(shared))
        spread = _trace_of_square(self._add @ np.sum(pulls**2, axis=1), side_by_side, side_by_side)
        for s, t in np.ndindex(count, count):
            spread += _trace_of_square(
                self._add @ (pulls[:, s] * pulls[:, t]), shared[s], shared[t]
            )
        wishart_df = count * (count + 1) / spread
        df = wishart_df - count + 1
        estimate, cov = unit @ self.beta, unit @ self.cov @ unit.T
        if df <= 0 or np.linalg.matrix_rank(cov, hermitian=True) < count:
            return np.nan, np.nan
        return df / wishart_df / count * (estimate @ np.linalg.solve(cov, estimate)), df


def _working(is_mean: Floats, ratio: float) -> Floats:
    """For each person, the lower Cholesky factor of the working covariance of their rows."""
    shared = ratio**2 * is_mean[:, :, None] * is_mean[:, None, :]
    return np.asarray(np.linalg.cholesky(np.eye(is_mean.shape[1]) + shared))


def _correction(basis: Floats, working: Floats) -> Floats:
    """For each person, the matrix that gives their residuals the covariance of their errors."""
    unexplained = np.eye(basis.shape[1]) - basis @ basis.mT
    scale = working.mT @ working
    values, vectors = np.linalg.eigh(scale @ unexplained @ scale)
    left = np.linalg.eigvalsh(unexplained) > _NEGLIGIBLE  # a person may decide a coefficient alone
    inverse_roots = np.where(left, 1 / np.sqrt(np.where(left, np.abs(values), 1)), 0)
    return np.asarray(scale @ (vectors * inverse_roots[:, None, :]) @ vectors.mT)


def _trace_of_square(diagonal: Floats, left: Floats, right: Floats) -> float:
    """The trace of the square of ``diag(diagonal) - left @ right.T``."""
    product = right.T @ left if left.shape[1] < len(left) else left @ right.T
    cross = diagonal @ np.sum(left * right, axis=1)
    return float(diagonal @ diagonal - 2 * cross + np.sum(product * product.T))


def _adder(codes: Ints) -> sparse.csr_array:
    """The matrix that adds up the rows of each code."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))


def _by_size(people: Ints) -> Iterator[Ints]:
    """The rows of each person, stacked for all people who have equally many."""
    order, sizes = np.argsort(people, kind="stable"), np.bincount(people)
    starts = np.cumsum(sizes) - sizes
    for size in np.unique(sizes[sizes > 0]):
        yield order[starts[sizes == size][:, None] + np.arange(size)]

"""Gaussian elimination of many small matrices at once.

LAPACK stops a whole batch at one singular matrix, and spends most of its time on each call. Here
the batch is the inner loop, and a pivot that is nothing but rounding error is passed over.
"""

import numpy as np

from fourfold.core.types import Floats

NEGLIGIBLE = 1e-11  # of the largest diagonal entry; all columns are standardised
LARGEST_WHOLE = 24  # a larger matrix is inverted by halves, which matrix products join


def _batch_last(matrices: Floats) -> Floats:
    return matrices.transpose(-2, -1, *range(matrices.ndim - 2))


def _batch_first(work: Floats) -> Floats:
    return np.ascontiguousarray(work.transpose(*range(2, work.ndim), 0, 1))


def _least_pivot(work: Floats) -> Floats:
    diagonal = np.arange(len(work))
    return NEGLIGIBLE * work[diagonal, diagonal].max(axis=0, initial=0) + 1e-100


def _eliminate(work: Floats, reach: int, least: Floats) -> Floats:
    """Clear below each pivot, in the `reach` columns after it. Returns 1/pivot, or 0 if passed."""
    inverse = np.zeros((len(work), 1, *work.shape[2:]))
    for k in range(len(work)):
        np.divide(1, work[k, k], out=inverse[k], where=work[k, k] > least)
        live = slice(k + 1, k + 1 + reach)
        work[k + 1 :, live] -= (work[k + 1 :, k] * inverse[k])[:, None] * work[k, live]
        work[k + 1 :, k] = 0
    return inverse


def cholesky(matrices: Floats) -> Floats:
    """Upper triangular U with U'U = A. A column that depends on earlier ones gets a zero row."""
    work = _batch_last(matrices).copy()
    inverse = _eliminate(work, work.shape[1], _least_pivot(work))
    return _batch_first(work * np.sqrt(inverse))


def inverse_root(matrices: Floats) -> tuple[Floats, Floats]:
    """Lower triangular R with R'R = inv(A), dependent columns left out, and the null rows.

    Each null row is zero, or a combination of columns that vanishes.
    """
    return _inverse_root(matrices, _least_pivot(_batch_last(matrices)))


def _inverse_root(matrices: Floats, least: Floats) -> tuple[Floats, Floats]:
    size = matrices.shape[-1]
    if size > LARGEST_WHOLE:
        a, b = slice(size // 2), slice(size // 2, size)
        both = np.zeros((2, *matrices.shape))
        both[..., a, a] = root, _ = _inverse_root(matrices[..., a, a], least)
        explained = matrices[..., b, a] @ root.mT
        both[..., b, b] = _inverse_root(matrices[..., b, b] - explained @ explained.mT, least)
        both[..., b, a] = -both[..., b, b] @ (explained @ root)
        return both[0], both[1]
    work = np.zeros((size, 2 * size, *matrices.shape[:-2]))
    work[:, :size] = _batch_last(matrices)
    work[np.arange(size), size + np.arange(size)] = 1
    inverse = _eliminate(work, size, least)
    steps = work[:, size:]
    return _batch_first(steps * np.sqrt(inverse)), _batch_first(steps * (inverse == 0))


def pivots(triangles: Floats) -> Floats:
    return np.diagonal(triangles, axis1=-2, axis2=-1)


def solve(matrices: Floats) -> Floats:
    """inv(A) B, from [A, B] with A a matrix of cross-products. NaN if A is singular."""
    work, size = _batch_last(matrices).copy(), matrices.shape[-2]
    inverse = _eliminate(work, work.shape[1], _least_pivot(work))
    solution, inverse = work[:, size:], np.where(inverse.all(axis=0), inverse, np.nan)
    for k in reversed(range(size)):
        solution[k] *= inverse[k]
        solution[:k] -= work[:k, k, None] * solution[k]
    return _batch_first(solution)

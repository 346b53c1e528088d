"""Sums of records by cell, the same to the last bit in any order of the rows."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.core.types import Array

# Squares of weights in this range neither overflow nor vanish.
LEAST_WEIGHT, MOST_WEIGHT = 1e-30, 1e30


def ratio(part: ArrayLike, whole: Any, otherwise: ArrayLike = 0.0) -> Array:
    """`otherwise` where the whole is 0."""
    some = whole > 0
    return np.where(some, part / np.where(some, whole, 1), otherwise)


def paired(row: np.ndarray, column: np.ndarray, height: int, width: int) -> np.ndarray:
    """Each place in a table of this shape, counted along its rows."""
    kind = np.min_scalar_type(-1 - height * width)  # narrow, as a long file has many
    return row.astype(kind, copy=False) * width + column.astype(kind, copy=False)


def without_gaps(codes: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Codes below `size`, renumbered from 0 in their order, and which of the old ones occur."""
    occurs = np.zeros(size, bool)
    occurs[codes] = True
    return (np.cumsum(occurs, dtype=codes.dtype) - 1)[codes], occurs


def crossed(codes: Sequence[Array]) -> tuple[Array, Array]:
    """Numbers the combinations that occur, in sorted order, and finds a row that has each."""
    cell: np.ndarray = np.zeros(len(codes[0]), np.int8)
    size = 1
    for code in codes:
        width = int(code.max()) + 1
        cell, size = paired(cell, code, size, width), size * width
        if size > 8 * len(cell):  # too many to keep a place for each
            found, cell = np.unique(cell, return_inverse=True)
            size = len(found)
    cell, occurs = without_gaps(cell, size)
    rows = np.zeros(np.count_nonzero(occurs), np.intp)
    rows[cell] = np.arange(len(cell), dtype=np.min_scalar_type(len(cell)))
    return cell.astype(np.int32), rows


def unusable_weights(weights: Array) -> Array:
    return ~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT) | (weights == 0))


def whole_sums(cell: np.ndarray, counts: np.ndarray | None, size: int) -> np.ndarray:
    """Like `np.bincount`, in whole numbers, and with no wide copy of `cell`."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, cell, 1 if counts is None else counts.astype(np.int64))
    return sums


def float_sums(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, but the same in any order of the rows."""
    return sums_and_squares(cell, values, size)[0]


def sums_and_squares(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Each cell's sum and its sum of squares. Sorting its values leaves no trace of row order."""
    from scipy.sparse import coo_array  # deferred: most runs sum whole numbers only

    # With a row for each cell, the matrix holds each cell's values together.
    places = cell, np.arange(len(cell), dtype=np.int32)
    grouped = coo_array((values, places), shape=(size, len(cell)), dtype=float).tocsr()
    sizes, sums = np.diff(grouped.indptr), np.zeros((2, size))
    cells = np.argsort(sizes)[np.count_nonzero(sizes == 0) :]
    grouped = grouped[cells]  # cells of one size now stand together, and are sorted together
    values, starts = grouped.data, grouped.indptr[:-1]
    widths, firsts = np.unique(sizes[cells], return_index=True)
    for width, (start, end) in zip(widths, pairwise([*starts[firsts], len(values)]), strict=True):
        values[start:end].reshape(-1, width).sort()
    sums[0, cells] = np.add.reduceat(values, starts)
    sums[1, cells] = np.add.reduceat(np.square(values, out=values), starts)
    return sums

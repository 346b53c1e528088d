"""Sums of records by cell, the same to the last bit in any order of the rows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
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


def crossed(codes: Sequence[Array]) -> tuple[Array, Array]:
    """Numbers the combinations that occur, in sorted order, and finds a row that has each."""
    cell, size = np.zeros(len(codes[0]), np.int8), 1
    for code in codes:
        cell, found = pd.factorize(paired(cell, code, size, int(code.max()) + 1), sort=True)
        size = len(found)
    rows = np.zeros(size, np.intp)
    rows[cell] = np.arange(len(cell))
    return cell, rows


def unusable_weights(weights: Array) -> Array:
    return ~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT) | (weights == 0))


def whole_sums(cell: np.ndarray, counts: np.ndarray | None, size: int) -> np.ndarray:
    """Like `np.bincount`, in whole numbers."""
    if counts is None:
        return np.bincount(cell, minlength=size)
    sums = np.zeros(size, np.int64)
    np.add.at(sums, cell, counts.astype(np.int64))
    return sums


def float_sums(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, but the same in any order of the rows.

    Multiples of one power of two add with no rounding. So the values are rounded to the finest
    such grid, those parts are summed, and the same is done with what is left over.
    """
    cell, rest, sums = cell.astype(np.intp), np.array(values, float), []
    part = np.empty_like(rest)
    while 0 < (largest := max(rest.max(initial=0), -rest.min(initial=0))) < 1e290:
        shift = math.ldexp(4.0, math.frexp(largest * len(rest))[1])
        np.add(rest, shift, out=part)
        part -= shift
        rest -= part
        sums.append(np.bincount(cell, part, size))
    return sum(reversed(sums), np.bincount(cell, rest, size))

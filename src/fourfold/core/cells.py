"""Sums of records by cell, the same to the last bit in any order of the rows."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.core.types import Array

# Squares of weights in this range neither overflow nor vanish.
LEAST_WEIGHT, MOST_WEIGHT = 1e-30, 1e30
_BLOCK = 1 << 15  # values that fit a processor's cache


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
    rows[cell] = np.arange(len(cell), dtype=np.min_scalar_type(len(cell)))
    return cell, rows


def unusable_weights(weights: Array) -> Array:
    return ~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT) | (weights == 0))


def whole_sums(cell: np.ndarray, counts: np.ndarray | None, size: int) -> np.ndarray:
    """Like `np.bincount`, in whole numbers, and with no wide copy of `cell`."""
    sums = np.zeros(size, np.int64)
    np.add.at(sums, cell, 1 if counts is None else counts.astype(np.int64))
    return sums


def float_sums(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, but the same in any order of the rows.

    Multiples of one power of two add with no rounding. So each value is cut into parts on ever
    finer such grids, and the parts on each grid are summed apart.
    """
    bound = 4 * len(values) * max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not bound < 1e300:  # no grid is coarse enough
        return np.bincount(cell, values, size)
    sums: dict[float, np.ndarray] = defaultdict(lambda: np.zeros(size))
    for start in range(0, len(values), _BLOCK):
        rest, place = values[start:][:_BLOCK].astype(float), cell[start:][:_BLOCK].astype(np.intp)
        shift = math.ldexp(1, math.frexp(bound)[1])
        while rest.any():
            np.add.at(sums[shift], place, part := rest + shift - shift)
            rest -= part
            shift = math.ldexp(shift, len(values).bit_length() - 51)
    return sum((sums[shift] for shift in sorted(sums)), np.zeros(size))

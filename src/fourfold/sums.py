"""Sums by cell that come out the same, to the last bit, in any order of the rows."""

import itertools
import math
from threading import Lock

import numpy as np

from fourfold.parallel import BLOCK_ROWS, blocks, in_parallel

_LEAST_UNIT = -1074  # every float is a whole number of 2 to this power


class ExactSums:
    """Sums of `length` values from 0 to `largest`, split into digits that add without rounding.

    Threads may share it, each adding one of the `runs` at a time.
    """

    def __init__(self, size: int, largest: float, length: int) -> None:
        self._size, self._top = size, math.frexp(largest)[1]
        # A run's digits must add up in a float, and all digits in an integer.
        self._bits = min(53 - (_run(size) - 1).bit_length(), 62 - length.bit_length())
        self._digits: dict[int, np.ndarray] = {}  # by the power of two that is their unit
        self._lock = Lock()

    def add(self, cell: np.ndarray, values: np.ndarray) -> None:
        for level in itertools.count(1):
            unit = max(self._top - level * self._bits, _LEAST_UNIT)
            shift = math.ldexp(1.5, unit + 52)  # adding it rounds to a whole number of units
            part = values + shift
            part -= shift
            self._keep(unit, np.bincount(cell, part, self._size) / math.ldexp(1, unit))
            left = values != part
            if not (count := np.count_nonzero(left)):
                return
            values = np.subtract(values, part, out=part)
            if count < len(values) / 2:
                rows = np.flatnonzero(left)
                cell, values = cell[rows], values[rows]

    def total(self) -> np.ndarray:
        parts = (np.ldexp(sums, unit) for unit, sums in sorted(self._digits.items()))
        return sum(parts, np.zeros(self._size))

    def _keep(self, unit: int, sums: np.ndarray) -> None:
        digits = sums.astype(np.int64)
        with self._lock:
            if self._digits.setdefault(unit, digits) is not digits:
                self._digits[unit] += digits


def runs(length: int, size: int) -> list[slice]:
    return blocks(length, _run(size))


def whole_sums(cell: np.ndarray, counts: np.ndarray | None, size: int) -> np.ndarray:
    """Like `np.bincount`, in whole numbers."""

    def add_up(rows: slice) -> np.ndarray:
        if counts is None:
            return np.bincount(cell[rows], minlength=size)
        sums = np.zeros(size, np.int64)
        np.add.at(sums, cell[rows], counts[rows].astype(np.int64, copy=False))
        return sums

    return sum(in_parallel(add_up, runs(len(cell), size)), np.zeros(size, np.int64))


def exact_sums(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, for finite values that are not negative."""
    sums = ExactSums(size, values.max(initial=0), len(cell))
    list(
        in_parallel(
            lambda rows: sums.add(cell[rows].astype(np.intp), values[rows]), runs(len(cell), size)
        )
    )
    return sums.total()


def _run(size: int) -> int:
    """Each run costs a pass over all the cells, so it is longer than they are many."""
    return max(BLOCK_ROWS, 2 * size)

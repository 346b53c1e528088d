"""Sums by cell that come out the same, to the last bit, in any order of the rows."""

import itertools
import math
from threading import Lock
from typing import NamedTuple

import numpy as np

from fourfold.core.parallel import BLOCK_ROWS, blocks, each, in_parallel

_LEAST_UNIT = -1074  # every float is a whole number of 2 to this power
_LANES = 8
_LANE = np.tile(np.arange(_LANES, dtype=np.int8), BLOCK_ROWS // _LANES)


class Run(NamedTuple):
    """The cells of a run of rows.

    An addition waits for the one before it in its cell, so a few cells are split into lanes.
    """

    place: np.ndarray
    size: int
    lanes: int

    @classmethod
    def of(cls, cell: np.ndarray, size: int) -> "Run":
        if size * _LANES > 127:
            return cls(cell.astype(np.intp), size, 1)
        place = cell.astype(np.int8) * np.int8(_LANES) + _LANE[: len(cell)]
        return cls(place.astype(np.intp), size, _LANES)

    def sums(self, values: np.ndarray | None) -> np.ndarray:
        return self._merged(np.bincount(self.place, values, self.size * self.lanes))

    def whole_sums(self, counts: np.ndarray | None) -> np.ndarray:
        if counts is None:
            return self.sums(None)
        sums = np.zeros(self.size * self.lanes, np.int64)
        np.add.at(sums, self.place, counts.astype(np.int64, copy=False))
        return self._merged(sums)

    def _merged(self, sums: np.ndarray) -> np.ndarray:
        return sums if self.lanes == 1 else sums.reshape(-1, self.lanes).sum(axis=1)


class ExactSums:
    """Sums of `length` values from 0 to `largest`, split into digits that add without rounding.

    Threads may share it, each adding one of the `runs` at a time.
    """

    def __init__(self, size: int, largest: float, length: int) -> None:
        self._size, self._top = size, math.frexp(largest)[1]
        # A run's digits must add up in a float, and all digits in an integer.
        self._bits = min(53 - (_rows(size) - 1).bit_length(), 62 - length.bit_length())
        self._digits: dict[int, np.ndarray] = {}  # by the power of two that is their unit
        self._lock = Lock()

    def add(self, run: Run, values: np.ndarray) -> None:
        for level in itertools.count(1):
            unit = max(self._top - level * self._bits, _LEAST_UNIT)
            shift = math.ldexp(1.5, unit + 52)  # adding it rounds to a whole number of units
            part = values + shift
            part -= shift
            self._keep(unit, (run.sums(part) / math.ldexp(1, unit)).astype(np.int64))
            left = values != part
            if not (count := np.count_nonzero(left)):
                return
            if count < len(values) / 4:
                rows = np.flatnonzero(left)
                run, values, part = run._replace(place=run.place[rows]), values[rows], part[rows]
            values = np.subtract(values, part, out=part)

    def total(self) -> np.ndarray:
        parts = (np.ldexp(sums, unit) for unit, sums in sorted(self._digits.items()))
        return sum(parts, np.zeros(self._size))

    def _keep(self, unit: int, digits: np.ndarray) -> None:
        with self._lock:
            if self._digits.setdefault(unit, digits) is not digits:
                self._digits[unit] += digits


def runs(length: int, size: int) -> list[slice]:
    return blocks(length, _rows(size))


def whole_sums(cell: np.ndarray, counts: np.ndarray | None, size: int) -> np.ndarray:
    """Like `np.bincount`, in whole numbers."""

    def add_up(rows: slice) -> np.ndarray:
        return Run.of(cell[rows], size).whole_sums(None if counts is None else counts[rows])

    return sum(in_parallel(add_up, runs(len(cell), size)), np.zeros(size, np.int64))


def exact_sums(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Like `np.bincount`, for finite values that are not negative."""
    sums = ExactSums(size, values.max(initial=0), len(cell))
    each(lambda rows: sums.add(Run.of(cell[rows], size), values[rows]), runs(len(cell), size))
    return sums.total()


def _rows(size: int) -> int:
    """Each run costs a pass over all the cells, so it has more rows than there are cells."""
    return max(BLOCK_ROWS, 2 * size)

"""Exact corroboration curves where each bound is a function of two independent binomials."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fourfold.bounds.corroboration.curves import Curves, Ends, hull, nudged, step_level_sets
from fourfold.bounds.intervals.binomial import DEPTH, Binomials
from fourfold.core.errors import TooLargeError
from fourfold.core.roots import boundary
from fourfold.core.types import Array

MOST_ATOMS = 6_000_000  # pairs of counts in the two laws of one table
MOST_WORK = 200_000_000  # the same over all tables, or steps of bisection over all θ
BLOCK = 200_000  # numbers handled at a time


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise TooLargeError(
            f'These samples are too large for method="exact": it would take {size:,} terms, '
            f'and the limit is {most:,}. Use method="normal".'
        )


@dataclass(frozen=True)
class PairLaws:
    """Laws of `value(first count, second count)`, which never falls as either count rises."""

    first: Binomials
    second: Binomials
    value: Callable[[Array, Array], Array]

    def extremes(self) -> Ends:
        least, greatest = map(self.value, self.first.extremes(), self.second.extremes())
        return least, greatest

    def tail(self, theta: Array, beyond: np.ufunc) -> Array:
        """P(beyond(value, θ)) under a single law, for `np.greater` or `np.greater_equal`."""
        (rows,), (row_masses,) = self.first.masses()
        (columns,), (column_masses,) = self.second.masses()
        _check_size(theta.size * len(rows) * len(columns).bit_length(), MOST_WORK)
        tails = np.append(column_masses[::-1].cumsum()[::-1], 0)
        start = np.full(len(rows), columns[0])

        def tail_at(block: Array) -> Array:
            end = np.full((len(block), 1), columns[-1] + 1)
            first = boundary(lambda j: beyond(self.value(rows, j), block[:, None]), start - 1, end)
            return tails[first - start] @ row_masses

        blocks = np.array_split(theta, 1 + theta.size * len(rows) // BLOCK)
        return np.concatenate([tail_at(block) for block in blocks])


class _Atoms:
    """Every pair of counts within `spans`, in order of `sign` times its value."""

    def __init__(self, laws: PairLaws, spans: tuple[Array, Array], sign: int) -> None:
        self.laws, self.spans, self.sign = laws, spans, sign
        keys = sign * laws.value(spans[0][:, None], spans[1]).ravel()
        order = keys.argsort()
        self.keys = keys[order]
        self.row, self.column = np.divmod(order, len(spans[1]))

    def before(self, points: Array) -> Array:
        return np.searchsorted(self.keys, self.sign * points)

    def running_mass(self, tables: slice, logs: bool) -> Array:
        """Column k is the mass of the first k atoms, or its logarithm."""
        first = self.laws.first[tables].log_masses(self.spans[0])
        second = self.laws.second[tables].log_masses(self.spans[1])
        times, plus = (np.add, np.logaddexp) if logs else (np.multiply, np.add)
        if not logs:
            first, second = np.exp(first), np.exp(second)
        mass = np.empty((len(first), len(self.keys) + 1))
        mass[:, 0] = plus.identity
        times(first.take(self.row, axis=1), second.take(self.column, axis=1), out=mass[:, 1:])
        return plus.accumulate(mass, axis=1, out=mass)


@dataclass(frozen=True)
class PairCurves(Curves):
    lower: PairLaws
    upper: PairLaws

    def at(self, theta: Array) -> Array:
        reached = self.upper.tail(nudged(theta, -1), np.greater_equal)
        return reached - self.lower.tail(nudged(theta, 1), np.greater)

    def level_sets(self, *, h: float | None = None, alpha: float = 0.0) -> tuple[Array, Ends]:
        found = [step_level_sets(at, 1 - miss, h, alpha) for at, miss in self._misses(DEPTH)]
        heights, lows, highs = np.hstack([(height, *ends) for height, ends in found])
        return heights, (lows, highs)

    def maximum_sets(self) -> Ends:
        # Where the bounds of all resamples overlap, the curve is exactly 1.
        low, high = self.lower.extremes()[1], self.upper.extremes()[0]
        certain = low <= high
        # Elsewhere the peak lies where two tails cross, however far out: go deeper until what is
        # left out cannot move it.
        depth, needed = DEPTH, 1.25 * DEPTH
        while needed > depth and not certain.all():
            depth = min(needed, 3 * depth)
            logs = depth > 650
            found = []
            for points, miss in self._misses(depth, logs):
                least = miss.min(axis=1, keepdims=True)
                tie = least + 1e-14 * depth if logs else least * (1 + 1e-12)
                with np.errstate(divide="ignore"):
                    log_least = least if logs else np.log(least)
                found.append((log_least[:, 0], *hull(points, miss <= tie)))
            log_least, first, last = np.hstack(found)
            low, high = np.where(certain, low, first), np.where(certain, high, last)
            needed = 30 - log_least[~certain].min()
        return low, high

    def _misses(self, depth: float, logs: bool = False) -> Iterator[tuple[Array, Array]]:
        """The attainable values, and 1 − c at them for a block of tables at a time."""
        # Only the upper tail of L* and the lower tail of U* are ever needed in depth.
        spans = [
            (laws.first.span(*depths), laws.second.span(*depths))
            for laws, depths in ((self.lower, (DEPTH, depth)), (self.upper, (depth, DEPTH)))
        ]
        size, tables = sum(len(i) * len(j) for i, j in spans), len(self.lower.first.means)
        _check_size(size, MOST_ATOMS)
        _check_size(size * tables * (4 if logs else 1), MOST_WORK)
        lower, upper = _Atoms(self.lower, spans[0], -1), _Atoms(self.upper, spans[1], 1)
        points = np.union1d(-lower.keys, upper.keys) + 0.0
        above, below = lower.before(points), upper.before(points)
        stride = 1 + BLOCK // size
        for start in range(0, tables, stride):
            block = slice(start, start + stride)
            too_high = lower.running_mass(block, logs).take(above, axis=1)
            too_low = upper.running_mass(block, logs).take(below, axis=1)
            yield points, (np.logaddexp if logs else np.add)(too_high, too_low)

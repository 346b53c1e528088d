"""Comparing two groups when some records may belong to one, to the other, or to neither.

A contrast is least when the first group takes every nonevent that it can and the second every
event. That leaves the records of which nothing is known. They lower it in either group but cannot
be in both, so their split is searched for.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.intervals.melded import Samples, lower_limits
from fourfold.bounds.tables.measures import Measure
from fourfold.core.roots import first_true_near
from fourfold.core.types import Array


class Placements(NamedTuple):
    """Events, nonevents and missing outcomes, each of shape (tables, 3), by where they may be."""

    first: Array
    second: Array
    either: Array
    maybe_first: Array
    maybe_second: Array

    def extremes(self, measure: Measure) -> tuple[Samples, Samples]:
        """The completed samples that attain the lower bound, and those for the upper."""
        least, greatest = (side.samples(side.best_split(measure)) for side in self._sides())
        return least, greatest[::-1]

    def interval(self, measure: Measure, level: float) -> Ends:
        """The hull of the melded intervals of all completions, among which is the true one."""
        low, high = (side.least_limit(measure, (1 - level) / 2) for side in self._sides())
        return measure.from_link(low), measure.from_link(0.0 - high)

    def _sides(self) -> tuple["_Lowest", "_Lowest"]:
        first, second, either, maybe_first, maybe_second = self
        swapped = Placements(second, first, either, maybe_second, maybe_first)
        return self._lowest(), swapped._lowest()

    def _lowest(self) -> "_Lowest":
        first, second, either, maybe_first, maybe_second = (each.T.astype(float) for each in self)
        return _Lowest(
            a=first[0],
            b=first[1] + first[2] + maybe_first[1] + maybe_first[2] + either[1],
            c=second[0] + second[2] + maybe_second[0] + maybe_second[2] + either[0],
            d=second[1],
            free=either[2],
        )


@dataclass(frozen=True)
class _Lowest:
    """The table [[a, b], [c, d]] of least contrast, before the `free` records join b or c."""

    a: Array
    b: Array
    c: Array
    d: Array
    free: Array

    def samples(self, split: Array, rows: Array | slice = slice(None)) -> Samples:
        """With `split` of the free records in the first group. An empty group's risk is extreme."""
        a, b, c, d, free = (cell[rows] for cell in vars(self).values())
        c = c + free - split
        return (a, np.maximum(a + b + split, 1)), (c + (c + d == 0), np.maximum(c + d, 1))

    def best_split(self, measure: Measure) -> Array:
        """The contrast is convex in the split, so a whole number beside its minimum is best."""
        ideal = measure.least_at(self.a, self.b, self.c + self.free, self.d).clip(0, self.free)
        splits = np.floor(ideal), np.ceil(ideal)
        below, above = (measure.value(*x, *y, 0.0) for x, y in map(self.samples, splits))
        return np.where(below <= above, *splits)

    def least_limit(self, measure: Measure, tail: float) -> Array:
        split, most = self.best_split(measure).astype(np.int64), self.free.astype(np.int64)
        searched = np.flatnonzero(most)

        def limit(splits: Array, rows: Array | slice) -> Array:
            return lower_limits(measure, *self.samples(splits, rows), tail)

        def past_least(splits: Array, among: Array | slice) -> Array:
            rows = searched[among]
            return limit(np.minimum(splits + 1, most[rows]), rows) >= limit(splits, rows)

        if len(searched):
            ends = np.zeros_like(searched), most[searched]
            split[searched] = first_true_near(past_least, *ends, split[searched])
        return limit(split, slice(None))

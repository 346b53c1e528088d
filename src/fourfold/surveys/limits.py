"""Confidence limits for a weighted share.

The weights inside and outside the share are taken as two gamma variables, and one unseen record is
added outside. With equal weights that gives Clopper and Pearson's limit, or Korn and Graubard's.
Theirs gives the unseen record the weight of the events seen, so that one light event makes the
sample look large. Here it has the weight of a heavy record, whatever was seen.
"""

from typing import NamedTuple

import numpy as np

from fourfold.bounds.intervals.binomial import beta_quantile
from fourfold.core.cells import ratio
from fourfold.core.types import Array

STEPS = np.linspace(0, 1, 9)
ZOOMS = 5


class Split(NamedTuple):
    """The weight inside and outside each share, and their variances.

    `unseen` is the weight of the added record, and `heaviest` the most by which a unit of weight
    can add to a variance.
    """

    inside: Array
    outside: Array
    inside_variance: Array
    outside_variance: Array
    unseen: Array
    heaviest: Array

    def limit(self, moved: Array | float, tail: float) -> Array:
        """The lower limit, had this much more of the heaviest records' weight been inside."""
        inside, outside = self.inside + moved, self.outside - moved + self.unseen
        left = np.maximum(self.outside_variance - moved * self.heaviest, 0)
        scale = ratio(self.inside_variance + moved * self.heaviest, inside)
        other_scale = ratio(left + self.unseen**2, outside)
        beta = beta_quantile(ratio(inside, scale), ratio(outside, other_scale), tail)
        return ratio(scale * beta, scale * beta + other_scale * (1 - beta))


def lower_limits(split: Split, tail: float) -> Array:
    """The least limit that more weight inside could give, so that no added event lowers it.

    A heavy event among light ones adds more to the variance than to the share.
    """
    most = np.minimum(ratio(split.outside_variance, split.heaviest), 8 * split.heaviest)
    most = np.minimum(most, split.outside)
    limits = split.limit(0.0, tail)
    falls = split.limit(1e-5 * np.minimum(most, split.inside), tail) < limits
    if falls.any():
        some = Split(*(part[falls, None] for part in split))
        low, high = np.zeros_like(some.inside), most[falls, None]
        for _ in range(ZOOMS):
            moved = low + (high - low) * STEPS
            tried = some.limit(moved, tail)
            best = tried.argmin(axis=1, keepdims=True)
            around = (best + np.array([-1, 1])).clip(0, len(STEPS) - 1)
            low, high = np.hsplit(np.take_along_axis(moved, around, axis=1), 2)
        limits[falls] = np.minimum(limits[falls], tried.min(axis=1))
    return limits


def combined_margin(first: Array, second: Array, correlation: Array) -> Array:
    """How far a sum's limit lies from it, given its two terms' (Zou and Donner 2008)."""
    return np.sqrt(np.maximum(first**2 + second**2 + 2 * correlation * first * second, 0))

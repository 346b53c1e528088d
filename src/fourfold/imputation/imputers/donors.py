"""Values lent by rows with a like prediction, for columns of any shape.

This is predictive mean matching, but each value is moved by the gap between the two predictions
(Schenker and Taylor's local residual draws). So it can pass the last donor, except towards a near
limit, where a straight line cannot hold.
"""

import math

import numpy as np

from fourfold.core.types import Array, Floats
from fourfold.imputation.imputers.imputer import Candidates, Step
from fourfold.imputation.imputers.normal import Normal
from fourfold.imputation.imputers.possible import Possible
from fourfold.regression.rows import Rows, side_by_side

JITTER = 1e-7  # standard deviations; it puts rows with equal predictions in a random order


class Donors(Normal):
    name = "donors"
    possible: Possible

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        blocks, size = step.blocks(), step.rows_fitted
        predicted = side_by_side([rows.predict(parameters) for rows in blocks])
        predicted += JITTER * step.for_rows("order", "random")
        # A Bayesian bootstrap of the donors makes the imputation proper.
        weights = side_by_side([rows.weights for rows in blocks])
        donors = _ranked(predicted, weights * step.for_rows("donors", "standard_exponential"), size)
        theirs = predicted.take(donors)

        own = wanted.predict(parameters) + JITTER * step.for_missing("ties", "random", 1)[0]
        width = min(size, math.ceil(math.sqrt(size * count)))
        if self.possible.near[0]:
            own = np.maximum(own, theirs[..., :width].mean(axis=-1, keepdims=True))
        if self.possible.near[1]:
            own = np.minimum(own, theirs[..., -width:].mean(axis=-1, keepdims=True))
        starts = size * _numbered(theirs)
        first = (_places(theirs, own) - width // 2).clip(starts, starts + size - width)
        chosen = first + (width * step.for_missing("noise", "random", count)).astype(int)

        feature = step.design.features[step.design.size]
        lent = np.broadcast_to(step.values(), predicted.shape).take(donors.take(chosen))
        moved = feature.inverse(feature.of({self.variable.name: lent}) + own - theirs.take(chosen))
        observed, (floor, ceiling) = self.variable.observed, self.possible.near
        if floor:
            moved = np.maximum(moved, observed.min())
        if ceiling:
            moved = np.minimum(moved, observed.max())
        at_limit = (lent == self.possible.low) | (lent == self.possible.high)
        return Candidates(np.where(at_limit, lent, moved))


def _ranked(predicted: Floats, weights: Floats, size: int) -> Array:
    """Flat places of `size` donors a set, by rising prediction, each as often as it weighs."""
    order = predicted.argsort(axis=-1) + predicted.shape[-1] * _numbered(predicted)
    running = weights.take(order).cumsum(axis=-1)
    running *= size / np.maximum(running[..., -1:], 1e-300)
    running[..., -1] = size
    times = np.diff((running + 0.5).astype(int), prepend=0)
    return np.repeat(order.ravel(), times.ravel()).reshape(*order.shape[:-1], size)


def _places(rising: Floats, values: Floats) -> Array:
    """`searchsorted` within each set, as flat places."""
    lift = (np.ptp(rising) + 1) * _numbered(rising)
    return np.searchsorted((rising + lift).ravel(), values + lift)


def _numbered(sets: Array) -> Array:
    return np.arange(math.prod(sets.shape[:-1])).reshape(*sets.shape[:-1], 1)

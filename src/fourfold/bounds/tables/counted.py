"""Settings made of counts, whose behaviour at a stated true law can be enumerated."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import nudged
from fourfold.bounds.corroboration.identified import PartlyIdentified, only
from fourfold.bounds.tables.counts import TooLargeError
from fourfold.core.arguments import one_of
from fourfold.core.results import Interval, Result
from fourfold.core.types import Array

# Resamples lighter than this are left out. Together they weigh under 1e-9.
NEGLIGIBLE = 1e-15
ENUMERATION_DEPTH = 24.0
MOST_SAMPLES = 3_000_000


@dataclass(frozen=True)
class IntervalCoverage(Result):
    """How often an interval covers the worst placed θ of the true region, and the whole region.

    `lower_miss` and `upper_miss` are the chances that each limit falls inside the region's end.
    """

    method: str
    level: float
    bounds: Interval
    coverage: float
    region_coverage: float
    lower_miss: float
    upper_miss: float
    mean_width: float


def independent_pairs(
    first: tuple[Array, Array], second: tuple[Array, Array], most: int
) -> tuple[Array, Array] | None:
    """Joint resamples of two independent samples, each given as rows and their probabilities."""
    if len(first[1]) * len(second[1]) > most:
        return None
    weights = np.outer(first[1], second[1])
    i, j = np.nonzero(weights > NEGLIGIBLE)
    return np.column_stack([first[0][i], second[0][j]]), weights[i, j]


class CountedSetting(PartlyIdentified):
    @classmethod
    @abstractmethod
    def _expected(cls, law: Any, n: Any, **options: Any) -> tuple[Self, Array]:
        """A setting with these sample sizes, and the row of its expected counts under `law`."""

    @classmethod
    def actual_bounds(cls, *, law: Any, **options: Any) -> Interval:
        """The identification region of a true law."""
        setting, table = cls._expected(law, 1, **options)
        return only(setting._bounds_of(table))

    @classmethod
    def actual_corroboration(
        cls, theta: ArrayLike, *, law: Any, n: Any, method: str = "exact", **options: Any
    ) -> Any:
        """The chance that the bounds of a sample of size `n` from a true law cover θ."""
        setting, table = cls._expected(law, n, **options)
        exact = one_of("method", method, ("exact", "normal")) == "exact"
        curves = setting._exact_curves if exact else setting._normal_curves
        return setting._read(curves(table), theta)

    @classmethod
    def interval_coverage(
        cls, *, law: Any, n: Any, level: float = 0.95, method: str | None = None, **options: Any
    ) -> IntervalCoverage:
        """The coverage of `confidence_interval`, over every sample of size `n` from a true law."""
        setting, table = cls._expected(law, n, **options)
        listed = setting._enumerate(table, MOST_SAMPLES)
        if listed is None:
            raise TooLargeError(f"n={n} gives over {MOST_SAMPLES:,} samples to list. Lower n.")
        tables, weights = listed[0], listed[1] / listed[1].sum()
        low, high = setting._intervals(tables, level, method)
        bounds = only(setting._bounds_of(table))
        too_high, too_low = nudged(low, -1) > bounds.low, nudged(high, 1) < bounds.high
        with np.errstate(invalid="ignore"):
            widths = np.where(low < high, high - low, 0)
        return IntervalCoverage(
            method=method or cls.interval_methods[0],
            level=level,
            bounds=bounds,
            coverage=_worst_coverage(low, high, weights, bounds),
            region_coverage=1 - float(weights @ (too_high | too_low)),
            lower_miss=float(weights @ too_high),
            upper_miss=float(weights @ too_low),
            mean_width=float(weights @ widths),
        )


def _worst_coverage(low: Array, high: Array, weights: Array, bounds: Interval) -> float:
    lows, which_low = np.unique(nudged(low, -1), return_inverse=True)
    highs, which_high = np.unique(nudged(high, 1), return_inverse=True)
    # Coverage drops just past an upper limit and nowhere else.
    theta = np.append(np.nextafter(highs, np.inf), bounds.low).clip(*bounds)
    begun = np.append(0, np.bincount(which_low, weights).cumsum())
    ended = np.append(0, np.bincount(which_high, weights).cumsum())
    covered = (
        begun[np.searchsorted(lows, theta, side="right")] - ended[np.searchsorted(highs, theta)]
    )
    return float(covered.min().clip(0, 1))

"""What every comparison of two risks shares, once the completions at its bounds are known."""

from abc import abstractmethod

import numpy as np

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.corroboration.identified import PartlyIdentified
from fourfold.bounds.corroboration.normal import FAR, Normal, NormalCurves
from fourfold.bounds.intervals.melded import Samples
from fourfold.bounds.tables.measures import MEASURES, Measure
from fourfold.core.results import Interval
from fourfold.core.types import Array

UNDEFINED = (0.0, np.inf)  # a ratio of 0/0, as a lower and as an upper bound


def contrast_bounds(scale: Measure, extremes: tuple[Samples, Samples]) -> Ends:
    low, high = (
        scale.value(*first, *second, undefined)
        for (first, second), undefined in zip(extremes, UNDEFINED, strict=True)
    )
    return low, high


class Contrast(PartlyIdentified):
    """θ compares a first risk with a second, on the scale `measure`."""

    measure: str

    interval_methods = ("melded", "imbens-manski")
    _assurance_resamples = 2_000

    @property
    def support(self) -> Interval:
        """The values that θ can take."""
        return self._scale.support

    @property
    def no_effect(self) -> float:
        """The θ at which the two risks are equal."""
        return self._scale.no_effect

    @property
    def _scale(self) -> Measure:
        return MEASURES[self.measure]

    @abstractmethod
    def _extremes(self, tables: Array) -> tuple[Samples, Samples]:
        """The two completed samples that attain the lower bound, and the two for the upper."""

    def _bounds_of(self, tables: Array) -> Ends:
        return contrast_bounds(self._scale, self._extremes(tables))

    def _normal_curves(self, tables: Array) -> NormalCurves:
        scale, extremes = self._scale, self._extremes(tables)

        def laws(bound: Array, samples: Samples) -> Normal:
            mean = scale.to_link(bound)
            variance = sum(scale.link_variance(x / n, n) for x, n in samples)
            return Normal(mean.clip(-FAR, FAR), np.sqrt(variance) * np.isfinite(mean))

        lower, upper = map(laws, contrast_bounds(scale, extremes), extremes)
        return NormalCurves(lower, upper, scale.support, scale.logarithmic)

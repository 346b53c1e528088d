"""Miettinen and Nurminen's interval for a risk difference, under Mantel–Haenszel weights."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr, ndtri

from fourfold.bounds.sensitivity.restricted import restricted_risks
from fourfold.bounds.tables.measures import MEASURES
from fourfold.core.arguments import confidence_level
from fourfold.core.results import Interval
from fourfold.core.roots import boundary
from fourfold.core.types import Array, Floats
from fourfold.trials.estimates import Estimate


@dataclass(frozen=True, kw_only=True)
class ScoreDifference(Estimate):
    """A risk difference of counts. Its p-value is Cochran, Mantel and Haenszel's."""

    # Responders and patients of the arm, and then of the reference: (4, strata with both).
    counts: Floats = field(repr=False, compare=False)

    def confidence_interval(self, level: float | None = None) -> Interval:
        if level is None:
            return self.interval
        critical, sides = ndtri((1 + confidence_level(level)) / 2), np.array([-1.0, 1.0])

        def rejected(difference: Array) -> Array:
            return -sides * self._statistic(difference) > critical

        return Interval(*boundary(rejected, np.full(2, self.estimate), sides, steps=45).tolist())

    def _statistic(self, difference: Array) -> Array:
        x1, n1, x0, n0 = self.counts[..., None]
        p1, p0 = restricted_risks(MEASURES["difference"], difference, x1 / n1, n1, x0 / n0, n0)
        total = n1 + n0
        weights = n1 * n0 / total / (n1 * n0 / total).sum()
        variances = (p1 * (1 - p1) / n1 + p0 * (1 - p0) / n0) * total / (total - 1)
        variance = (weights**2 * variances).sum(axis=0)
        return (self.estimate - difference) / np.sqrt(np.maximum(variance, 1e-20))


def by_score(difference: Estimate, counts: Floats) -> ScoreDifference:
    """The same estimate with the score interval, as Wald's is too short in small arms."""
    found = ScoreDifference(
        **vars(replace(difference, method="score")),
        counts=counts[:, (counts[1] > 0) & (counts[3] > 0)],
    )
    pvalue = 2 * ndtr(-abs(found._statistic(np.zeros(1)).item()))
    return replace(found, interval=found.confidence_interval(found.level), pvalue=float(pvalue))

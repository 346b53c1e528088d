"""Linearised variances of the two bounds under a survey's design, for many domains at once.

Clusters are taken as drawn with replacement within strata. Only the cells that hold records are
stored, so the work does not grow with domains times clusters.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.tables.subgroups import beta_limits, ratio, shares
from fourfold.bounds.tables.tallies import crossed
from fourfold.core.types import Array

SINGLE_CLUSTER = ("refuse", "centre", "average", "certainty")
# An event, a nonevent and a missing outcome, as each bound counts them.
FILLED = np.array([[1.0, 0.0, 0.0], [1.0, 0.0, 1.0]])


def sums(index: Array, values: Array) -> Array:
    """The sums of each column of `values`, by `index`."""
    return np.stack([np.bincount(index, part) for part in values.T], axis=1)


@dataclass(frozen=True)
class Domains:
    """A row is a domain's part of one cluster or, if not `clustered`, of one stratum.

    `sampled` is the number of clusters in the row's whole stratum, and `present` the number that
    have weight in the row. Where records are drawn singly, each is a cluster.
    """

    domain: Array
    stratum: Array
    sampled: Array
    present: Array
    moments: Array
    clustered: bool
    single_cluster: str

    @cached_property
    def totals(self) -> Array:
        """Records, weights and squared weights, each of shape (domains, 3)."""
        return np.stack([sums(self.domain, moment) for moment in self.moments])

    @cached_property
    def bounds(self) -> Array:
        return shares(self.totals[1])

    @cached_property
    def _parts(self) -> tuple[Array, Array]:
        """Each row's part, which is a domain within a stratum, and a row of each part."""
        return crossed([self.domain, self.stratum])

    @cached_property
    def degrees_of_freedom(self) -> Array:
        part, rows = self._parts
        spare = np.maximum(np.bincount(part, self.present) - 1, 0)
        return np.bincount(self.domain[rows], spare).astype(np.int64)

    @cached_property
    def variances(self) -> Array:
        return np.stack([self._covariance(0, 0), self._covariance(1, 1)]).clip(0)

    @cached_property
    def correlations(self) -> Array:
        return ratio(self._covariance(0, 1), np.sqrt(self.variances.prod(axis=0))).clip(-1, 1)

    def _covariance(self, first: int, second: int) -> Array:
        """Of two bounds, where 0 is the lower and 1 the upper."""
        (_, weights, squares), (part, rows) = self.moments, self._parts
        gaps = {end: FILLED[end] - self.bounds[end, self.domain, None] for end in {first, second}}
        scores = {end: np.einsum("ij,ij->i", weights, gap) for end, gap in gaps.items()}
        if self.clustered:
            products = scores[first] * scores[second]
        else:
            products = np.einsum("ij,ij,ij->i", squares, gaps[first], gaps[second])
        within = np.bincount(part, products)
        of_sums = np.bincount(part, scores[first]) * np.bincount(part, scores[second])
        sampled, domain = self.sampled[rows], self.domain[rows]
        alone = within if self.single_cluster == "centre" else 0.0
        total = np.bincount(domain, ratio(sampled * within - of_sums, sampled - 1, alone))
        if self.single_cluster == "average":
            total *= ratio(np.bincount(domain, sampled > 0), np.bincount(domain, sampled > 1))
        return ratio(total, self.totals[1].sum(axis=1) ** 2)

    @cached_property
    def effective_sizes(self) -> Array:
        """The simple random samples that would be as precise, or Kish's where nothing varies."""
        _, weight, square = self.totals.sum(axis=2)
        kish, spread = ratio(weight**2, square), self.bounds * (1 - self.bounds)
        varies = (spread > 0) & (self.variances * kish > 1e-9 * spread)
        return ratio(spread, self.variances * varies, kish)

    def korn_graubard(self, bounds: Array, level: float) -> Ends:
        """With no degree of freedom nothing measures the error, and the limits are 0 and 1."""
        df, records = self.degrees_of_freedom, self.totals[0].sum(axis=1)
        usual, wider = stdtrit(np.maximum([records - 1, df], 1), (1 + level) / 2)
        sizes = self.effective_sizes * (usual / wider) ** 2 * (df > 0)
        return beta_limits(bounds * sizes, sizes, level)

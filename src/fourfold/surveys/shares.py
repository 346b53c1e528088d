"""Weighted shares, the one statistic of which bounds, differences and means are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from fourfold.core.cells import ratio
from fourfold.core.types import Array


@dataclass(frozen=True)
class Shares:
    """Each share is a row of `cells`, and of the parts of them that count `inside` and `outside`.

    `weights` has the total weight of every cell of the sample.
    """

    weights: Array
    cells: Array
    inside: Array
    outside: Array

    def sums(self, values: Array, power: int = 1) -> tuple[Array, Array]:
        """The totals inside and outside of a value that is given by cell."""
        own = values[self.cells]
        return (own * self.inside**power).sum(axis=1), (own * self.outside**power).sum(axis=1)

    @cached_property
    def totals(self) -> tuple[Array, Array]:
        return self.sums(self.weights)

    @cached_property
    def value(self) -> Array:
        """0 for a share of nothing."""
        return ratio(self.totals[0], sum(self.totals))

    @cached_property
    def rest(self) -> Array:
        """One less the value, with the digits of a small one kept."""
        return ratio(self.totals[1], sum(self.totals), 1.0)

    def gradient(self) -> csr_array:
        """How each share changes with the weight of each cell."""
        change = self.inside * self.rest[:, None] - self.outside * self.value[:, None]
        return self._matrix(ratio(change, (self.totals[0] + self.totals[1])[:, None]))

    def under(self, replicates: Array) -> Array:
        """The shares under each column of other weights. NaN where a column leaves nothing."""
        whole = self._matrix(self.inside + self.outside) @ replicates
        return ratio(self._matrix(self.inside) @ replicates, whole, np.nan)

    def _matrix(self, entries: Array) -> csr_array:
        count, width = self.cells.shape
        parts = entries.ravel(), self.cells.ravel(), width * np.arange(count + 1)
        return csr_array(parts, shape=(count, len(self.weights)))


# A sum of shares, each with its sign.
Terms = list[tuple[int, Shares]]

"""Tables of two arms, reduced to what the conditional likelihood needs of them."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from fourfold.conditional.ratios.strata import Strata, distinct
from fourfold.conditional.ratios.total import Total


class Observed(NamedTuple):
    """Distinct informative strata with their counts. `inflation` multiplies their variances."""

    strata: Strata
    counts: np.ndarray
    inflation: np.ndarray


class Tables(ABC):
    """`data` is strata by arms by two columns, of which the first holds the events.

    `cells` and `offset`, as in `Strata`, and the observed `count` are those of the informative
    strata alone.
    """

    measure: str
    beside_events: str  # what the second column holds
    informative: np.ndarray
    cells: np.ndarray
    offset: np.ndarray
    count: np.ndarray

    def __init__(self, data: np.ndarray) -> None:
        self.data = data

    def observed(self, inflation: np.ndarray | None) -> Observed:
        inflation = np.ones(len(self.count)) if inflation is None else inflation
        chosen, repeats = distinct([*self.cells[1:], self.offset, self.count, inflation])
        strata = Strata(self.cells[:, chosen], self.offset[chosen], repeats)
        return Observed(strata, self.count[chosen], inflation[chosen])

    @abstractmethod
    def total(self) -> Total:
        """The law of the summed count, searched for from Mantel and Haenszel's estimate."""


class OddsTables(Tables):
    measure, beside_events = "odds ratio", "nonevents"

    def __init__(self, data: np.ndarray) -> None:
        super().__init__(data)
        a, b, c, d = cells = data.reshape(-1, 4).T
        self.informative = np.minimum(a, d) + np.minimum(b, c) > 0
        a, b, c, d = self._counts = cells.compress(self.informative, axis=1)
        self.count = count = np.minimum(a, d)
        self.offset = 0 * count
        falling = np.minimum(b, c) + count, np.maximum(b, c) + count
        self.cells = np.array([self.offset, abs(a - d), *falling])

    def total(self) -> Total:
        a, b, c, d = self._counts + 0.5 / len(self.count)
        sizes = a + b + c + d
        start = math.log((a / sizes).dot(d) / (b / sizes).dot(c))
        return Total(Strata.merged(self.cells, self.offset), float(self.count.sum()), start)


class RateTables(Tables):
    measure, beside_events = "rate ratio", "time"

    def __init__(self, data: np.ndarray) -> None:
        super().__init__(data)
        events, times = np.ascontiguousarray(data.T)
        self.informative = (events.sum(axis=0) > 0) & (times.min(axis=0) > 0)
        self._events = events.compress(self.informative, axis=1)
        self._exposure = np.divide(*times.compress(self.informative, axis=1))
        self.count, self.offset = self._events[0], np.log(self._exposure)
        self.cells = np.array([0 * self.count, self._events.sum(axis=0)])

    def total(self) -> Total:
        weights = (self._events + 0.5 / len(self.count)) / (1 + self._exposure)
        start = math.log(weights[0].sum() / (weights[1] @ self._exposure))
        return Total(Strata.binomial(self.cells[1], self.offset), float(self.count.sum()), start)

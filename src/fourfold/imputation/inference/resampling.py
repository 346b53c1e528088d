"""Bootstrap resamples as weights: by row, within strata, or by cluster."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats

Weights = NDArray[np.int64]
SWING = 0.8  # the root mean square change of a weight in `halves`: large, but short of zero


class Resampling:
    """How to resample `rows` rows. `strata` and `cluster` give a label for each row.

    Each stratum keeps its number of units, a unit being a cluster or else a row. A cluster's label
    is read within its stratum.
    """

    def __init__(
        self, rows: int, *, strata: ArrayLike | None = None, cluster: ArrayLike | None = None
    ) -> None:
        self.rows = rows
        stratum = np.zeros(rows, int) if strata is None else _codes(strata)
        unit = np.arange(rows) if cluster is None else _codes(cluster)
        _, first, self.unit = np.unique(
            stratum * rows + unit, return_index=True, return_inverse=True
        )
        self.units = len(first)
        sizes = np.bincount(stratum[first])
        self.df = self.units - len(sizes)
        if sizes.min() < 2:
            what = "row" if cluster is None else "cluster"
            where = "The table"
            if strata is not None:
                where = f"Stratum {str(np.unique(np.asarray(strata))[sizes.argmin()])!r}"
            raise ArgumentError(
                f"{where} has only one {what}, so resampling cannot show how {what}s vary."
                + ("" if strata is None else " Merge it with another stratum.")
            )
        self._size = np.repeat(sizes, sizes).astype(float)
        self._start = np.repeat(sizes.cumsum() - sizes, sizes)
        self._in_order = np.array_equal(self.unit, np.arange(rows))

    def draw(self, resamples: int, rng: np.random.Generator) -> Weights:
        """How often each row is in each resample, with shape (resamples, rows)."""
        uniform = rng.random((resamples, self.units))
        uniform *= self._size
        chosen = uniform.astype(np.int64)
        if self._start.any():
            chosen += self._start
        chosen += self.units * np.arange(resamples)[:, None]
        counts = np.bincount(chosen.ravel(), minlength=chosen.size).reshape(chosen.shape)
        return counts if self._in_order else counts[:, self.unit]

    def halves(self, resamples: int, rng: np.random.Generator) -> Floats:
        """Weights that raise a random half of each stratum's units and lower the others.

        They keep a stratum's total, so a sum varies by SWING² times its design variance, with the
        factor k/(k − 1) that `draw` lacks.
        """
        lowered = np.ceil(self._size / 2)
        odds = np.sqrt(lowered / (self._size - lowered))
        places = np.arange(self.units) - self._start
        ordered = 1 + SWING * np.where(places < lowered, -1 / odds, odds)
        weights = ordered[(rng.random((resamples, self.units)) + self._start).argsort(axis=1)]
        return weights if self._in_order else weights[:, self.unit]


def _codes(labels: ArrayLike) -> NDArray[np.intp]:
    return np.unique(np.asarray(labels), return_inverse=True)[1]

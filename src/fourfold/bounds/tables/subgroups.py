"""Bounds and intervals for a missing outcome in many groups at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.intervals.binomial import beta_quantile
from fourfold.bounds.tables.counts import CELLS, MOST_COUNT
from fourfold.bounds.tables.tallies import refuse
from fourfold.core.arguments import confidence_level, numbers
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array


def ratio(part: Array, whole: Array, otherwise: ArrayLike = 0.0) -> Array:
    """`otherwise` where the whole is 0."""
    some = whole > 0
    return np.where(some, part / np.where(some, whole, 1), otherwise)


def shares(cells: Array) -> Array:
    """Two rows: each group's lower and upper bound. An empty group has [0, 1]."""
    events, nonevents, missing = cells.T
    most = events + missing
    return ratio(np.stack([events, most]), most + nonevents, [[0.0], [1.0]])


def beta_limits(events: Array, sizes: Array, level: float) -> Ends:
    """Clopper and Pearson's lower limit for the first row of events and upper for the second."""
    tail, rest = (1 - level) / 2, sizes - events
    return beta_quantile(events[0], rest[0] + 1, tail), beta_quantile(
        events[1] + 1, rest[1], 1 - tail
    )


@dataclass(frozen=True, eq=False)
class Subgroups:
    """One row a group. The estimate assumes MCAR, and is NaN where no outcome is observed."""

    _frame: pd.DataFrame

    @classmethod
    def of(cls, counts: Array, weights: Array, limits: Ends, **more: ArrayLike) -> "Subgroups":
        low, high = shares(weights)
        columns = {
            **dict(zip(CELLS, counts.astype(np.int64).T, strict=True)),
            "bounds_low": low,
            "bounds_high": high,
            "interval_low": limits[0],
            "interval_high": limits[1],
            "estimate": ratio(weights[:, 0], weights[:, :2].sum(axis=1), np.nan),
        }
        return cls(pd.DataFrame(columns | more))

    def to_frame(self) -> pd.DataFrame:
        frame = self._frame.copy()
        if "group" in frame:
            frame.insert(0, "group", frame.pop("group"))
        return frame

    def __str__(self) -> str:
        return self.to_frame().to_string(index=False, max_rows=60)


def missing_by_group(counts: ArrayLike, *, level: float = 0.95) -> Subgroups:
    """What `Missing` gives for each row of (events, nonevents, missing), all in one pass."""
    level, counts = confidence_level(level), numbers("counts", counts)
    if counts.ndim != 2 or counts.shape[1] != 3:
        raise ArgumentError(f"counts must have shape (groups, 3), not {counts.shape}.")
    flat = counts.ravel()
    whole = (flat >= 0) & (flat <= MOST_COUNT) & (flat == np.floor(flat))
    refuse("counts", ~whole, flat, f"whole numbers from 0 to {MOST_COUNT:,}")
    events = np.stack([counts[:, 0], counts[:, 0] + counts[:, 2]])
    return Subgroups.of(counts, counts, beta_limits(events, counts.sum(axis=1), level))

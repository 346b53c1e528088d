"""Bounds and intervals for a missing outcome in many groups at once."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.display import Tabulated, drawn_forest
from fourfold.bounds.intervals.binomial import beta_quantile
from fourfold.bounds.tables.counts import CELLS, MOST_COUNT
from fourfold.bounds.tables.tallies import refuse
from fourfold.core.arguments import confidence_level, numbers
from fourfold.core.cells import ratio
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval
from fourfold.core.types import Array


def mcar_estimates(cells: Array) -> Array:
    """Each row's share of events among its observed outcomes, or NaN."""
    return ratio(cells[:, 0], cells[:, :2].sum(axis=1), np.nan)


def extremes(cells: Array, unknown: Array) -> tuple[Array, Array]:
    """Events and nonevents, each with a row for the lower bounds and a row for the upper.

    A record of `unknown` group joins a group when it can move that bound outward, as in
    Horowitz and Manski (1998).
    """
    events, nonevents, missing = cells.T
    hidden = missing + unknown[2]
    return (
        np.stack([events, events + hidden + unknown[0]]),
        np.stack([nonevents + hidden + unknown[1], nonevents]),
    )


def group_bounds(cells: Array, unknown: Array) -> Array:
    """An empty group has [0, 1]."""
    events, nonevents = extremes(cells, unknown)
    return ratio(events, events + nonevents, [[0.0], [1.0]])


@dataclass(frozen=True, eq=False)
class Subgroups(Tabulated):
    """One row a group. The estimate assumes MCAR, and is NaN where no outcome is observed.

    `bounds` are those of all records together. `unknown` counts the events, nonevents and
    missing outcomes whose group is unknown.
    """

    bounds: Interval
    unknown: tuple[int, ...]
    level: float
    method: str

    @classmethod
    def of(
        cls,
        names: Any,
        counts: Array,
        weights: Array,
        limits: Ends,
        *,
        level: float,
        method: str,
        more: Mapping[str, Array] | None = None,
    ) -> "Subgroups":
        """The last row of `counts` and of `weights` holds the records of unknown group."""
        low, high = group_bounds(weights[:-1], weights[-1])
        columns = {
            "group": names,
            **dict(zip(CELLS, counts[:-1].astype(np.int64).T, strict=True)),
            "bounds_low": low,
            "bounds_high": high,
            "interval_low": limits[0],
            "interval_high": limits[1],
            "estimate": mcar_estimates(weights[:-1]),
            **(more or {}),
        }
        pooled = group_bounds(weights.sum(axis=0, keepdims=True), np.zeros(3))
        unknown = tuple(map(int, counts[-1]))
        return cls(pd.DataFrame(columns), Interval(*pooled[:, 0].tolist()), unknown, level, method)

    @property
    def overlap(self) -> bool:
        """Whether one θ lies within the bounds of every group."""
        return bool(self._frame["bounds_low"].max() <= self._frame["bounds_high"].min() + 1e-14)

    def plot(self, ax: Any = None) -> Any:
        """Draw each group's bounds, interval and estimate, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. A new figure by default.
        """
        return drawn_forest(ax, self._frame, "θ", level=self.level, estimate_name="Under MCAR")


def missing_by_group(
    counts: ArrayLike, *, unknown: ArrayLike = (0, 0, 0), level: float = 0.95
) -> Subgroups:
    """Bounds and exact intervals on the chance of an event in each of many groups.

    Parameters
    ----------
    counts : array_like or DataFrame
        A row of events, nonevents and missing outcomes for each group. A frame's index names the
        groups, and a row with no name is one of `unknown`.
    unknown : (int, int, int)
        The same counts for records whose group is unknown. They may be in any group, so they
        widen the bounds of all.
    level : float
        Confidence level.

    Examples
    --------
    >>> groups = ff.missing_by_group([(1439, 78, 159), (16, 16, 32)], unknown=(144, 54, 136))
    >>> groups.to_frame()[["bounds_low", "bounds_high"]].round(2).values.tolist()
    [[0.77, 0.96], [0.06, 0.95]]
    """
    level, names = confidence_level(level), None
    if isinstance(counts, pd.DataFrame):
        names, counts = counts.index, counts[list(CELLS)] if set(CELLS) <= set(counts) else counts
    cells, rest = _checked("counts", counts, "(groups, 3)", 2), _checked("unknown", unknown, "3", 1)
    names = pd.RangeIndex(len(cells)) if names is None else names.to_flat_index()
    named = np.asarray(names.notna())
    cells, rest = cells[named], rest + cells[~named].sum(axis=0)
    (fewest, most), (others, fewest_others) = extremes(cells, rest)
    tail = (1 - level) / 2
    low = beta_quantile(fewest, others + 1, tail)
    high = beta_quantile(most + 1, fewest_others, 1 - tail)
    table = np.vstack([cells, rest])
    return Subgroups.of(
        names[named], table, table, (low, high), level=level, method="clopper-pearson"
    )


def _checked(name: str, counts: ArrayLike, shape: str, dimensions: int) -> Array:
    values = numbers(name, counts)
    if values.ndim != dimensions or values.shape[-1] != 3:
        raise ArgumentError(f"{name} must have shape {shape}, not {values.shape}.")
    flat = values.ravel()
    whole = (flat >= 0) & (flat <= MOST_COUNT) & (flat == np.floor(flat))
    refuse(name, ~whole, flat, f"whole numbers from 0 to {MOST_COUNT:,}")
    return values

"""Weights for records that meet census margins."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.display import drawn
from fourfold.bounds.tables.tallies import checked_weights, repeats
from fourfold.core.arguments import number_in, parts
from fourfold.core.cells import crossed, ratio
from fourfold.core.errors import ArgumentError
from fourfold.core.frames import aligned
from fourfold.core.results import Interval, Result
from fourfold.core.types import Array
from fourfold.surveys.census import Margin, census_margins
from fourfold.surveys.proportional_fitting import fitted
from fourfold.surveys.replicates import Replicates, cell_sums, check_against


@dataclass(frozen=True, eq=False)
class Raking(Result):
    """Raked weights, with what a variance needs to allow for the raking. `rake` makes one.

    Give it whole as the `weights` of `Survey.from_records` or `survey_mean`.

    Parameters
    ----------
    weights : Series
        The raked weights.
    unraked : array_like
        The weights before raking.
    categories : DataFrame
        Each record's category, in a column for each margin.
    counts : array_like, optional
        How many like records each row stands for.
    trimmed : int
        The number of records whose weight is held at a limit.

    Examples
    --------
    >>> frame = pd.DataFrame({"sex": ["F", "M", "M"], "raked": [6.0, 2.0, 2.0]})
    >>> ff.Raking(frame.raked, [1, 1, 1], frame[["sex"]]).effective_size
    2.2727...
    """

    weights: pd.Series = field(repr=False)
    unraked: Array = field(repr=False)
    categories: pd.DataFrame = field(repr=False)
    counts: Array | None = field(default=None, repr=False)
    trimmed: int = 0

    __repr__ = Result.__str__  # the fields alone say nothing of the result

    def __post_init__(self) -> None:
        length = len(self.categories)
        weights = pd.Series(checked_weights(self.weights, length), self.categories.index)
        object.__setattr__(self, "weights", weights.rename("raked_weight"))
        object.__setattr__(self, "unraked", checked_weights(self.unraked, length))
        object.__setattr__(self, "categories", self.categories.astype("category"))
        object.__setattr__(self, "counts", repeats(self.counts, length))

    @property
    def records(self) -> int:
        """The number of records that have weight."""
        return int(self._sum(self.unraked > 0))

    @property
    def total(self) -> float:
        """The sum of the raked weights."""
        return self._sum(self.weights)

    @property
    def effective_size(self) -> float:
        """Kish's (Σw)²/Σw²: the equal weights that would be as precise for an unrelated outcome."""
        return self.total**2 / self._sum(self.weights**2)

    @property
    def unraked_effective_size(self) -> float:
        """The effective size before raking."""
        return self._sum(self.unraked) ** 2 / self._sum(self.unraked**2)

    @property
    def weight_range(self) -> Interval:
        """The least and the greatest raked weight above 0."""
        used = self.weights[self.weights * self.counts > 0]
        return Interval(float(used.min()), float(used.max()))

    def to_frame(self) -> pd.DataFrame:
        """One row a category: its records, its share before and after raking, and its total."""
        rows = []
        for margin in self._margins:
            codes = margin.categories.codes
            before = np.bincount(codes, self.unraked * self.counts)
            columns = {
                "margin": margin.name,
                "category": margin.categories.categories,
                "records": np.bincount(codes, self.counts).astype(np.int64),
                "unraked_share": before / before.sum(),
                "share": margin.totals / margin.totals.sum(),
                "total": margin.totals,
            }
            rows.append(pd.DataFrame(columns))
        return pd.concat(rows, ignore_index=True)

    def replicates(self, replicates: Replicates) -> Replicates:
        """Each replicate raked afresh, so that their spread allows for the raking.

        Parameters
        ----------
        replicates : Replicates
            Those of the unraked weights. Any that already meet the margins are returned as given.
        """
        columns, counts = replicates.columns, np.asarray(self.counts)
        index = getattr(replicates.weights, "index", None)
        if isinstance(index, pd.Index) and not index.equals(self.weights.index):
            return self._lined_up(index).replicates(replicates)
        if columns.shape[1] != len(counts):
            raise ArgumentError(f"replicates must have a row for each of {len(counts):,}.")
        if all(
            np.allclose(np.bincount(m.categories.codes, column * counts), m.totals, rtol=1e-8)
            for column in columns
            for m in self._margins
        ):
            return replicates
        check_against(replicates, self.unraked)
        # Each starts from the sample's own factors, which hold any trimming.
        start = columns * (ratio(self.weights.to_numpy(), self.unraked) * counts)
        cell, rows = crossed([margin.categories.codes for margin in self._margins])
        sums = cell_sums(start, cell, len(rows))
        factors = np.divide(fitted(sums, self._margins, rows), sums, where=sums != 0, out=sums)
        for column, factor in zip(start, factors.T, strict=True):
            column *= factor[cell]
        if (counts != 1).any():
            start = ratio(start, counts)
        if isinstance(like := replicates.weights, pd.DataFrame):
            raked = pd.DataFrame(start.T, like.index, like.columns, copy=False)
            return replace(replicates, weights=raked)
        return replace(replicates, weights=start.T)

    def plot(self, ax: Any = None) -> Any:
        """Draw each category's share before and after raking, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Where to draw. A new figure by default.
        """
        from fourfold.plots.raking import raked_shares

        return drawn(ax, raked_shares, self.to_frame())

    @cached_property
    def _margins(self) -> list[Margin]:
        weights = self.weights.to_numpy() * self.counts
        return [
            Margin(str(name), labels.array, np.bincount(labels.array.codes, weights))
            for name, labels in self.categories.items()
        ]

    def _sum(self, values: ArrayLike) -> float:
        return float(np.sum(np.asarray(values) * self.counts))

    def _lined_up(self, index: pd.Index) -> "Raking":
        """With its records in the order of `index`."""
        if index.equals(self.weights.index):
            return self
        places = pd.Series(np.arange(len(self.weights)), self.weights.index)
        order = np.asarray(aligned(records=pd.Series(0, index), weights=places)[1], np.intp)
        moved = self.weights.iloc[order], self.unraked[order], self.categories.iloc[order]
        return Raking(*moved, np.asarray(self.counts)[order], self.trimmed)

    def _shown(self) -> dict[str, Any]:
        names = "records", "total", "effective_size", "weight_range", "trimmed"
        return {"method": "raking"} | {name: getattr(self, name) for name in names}

    def _table(self) -> pd.DataFrame:
        return self.to_frame()


def rake(
    frame: pd.DataFrame,
    margins: Mapping[Any, Any],
    *,
    weights: str | ArrayLike | None = None,
    trim: float | tuple[float, float] | None = None,
    counts: str | ArrayLike | None = None,
) -> Raking:
    """Scale the weights of records until they meet every census margin.

    Parameters
    ----------
    frame : DataFrame
        One row a record.
    margins : mapping
        For each column, its categories' counts, shares or percentages. A margin of several columns
        has the key "sex:age" and nested totals. If none has counts, the weights keep their sum.
    weights : str or array_like, optional
        The weights to start from, or their column. Equal by default.
    trim : float or (float, float), optional
        The greatest weight, or the least and the greatest, as multiples of the mean weight. The
        margins are still met.
    counts : str or array_like, optional
        How many like records each row stands for, or that column.

    Examples
    --------
    >>> frame = pd.DataFrame({"sex": ["F", "M", "M", "M"]})
    >>> ff.rake(frame, {"sex": {"F": 60, "M": 60}}).weights.tolist()
    [60.0, 20.0, 20.0, 20.0]
    """
    if not isinstance(frame, pd.DataFrame) or frame.empty:
        raise ArgumentError("frame must be a DataFrame with a row for each record.")
    weights, counts = _column(frame, "weights", weights), _column(frame, "counts", counts)
    unraked = np.ones(len(frame)) if weights is None else checked_weights(weights, len(frame))
    times = repeats(counts, len(frame))
    start, records = unraked * times, int(times @ (unraked > 0))
    known = census_margins(frame, margins, start, records)
    population, trimmed = known[0].totals.sum(), 0
    if trim is None:  # records in one cell of the cross table share a factor
        cell, rows = crossed([margin.categories.codes for margin in known])
        sums = np.bincount(cell, start)
        raked = unraked * ratio(fitted(sums[:, None], known, rows)[:, 0], sums)[cell]
    else:
        ends = _trim(trim) * population / records
        limits = [end * (times * (unraked > 0))[:, None] for end in ends]
        held = fitted((start * population / start.sum())[:, None], known, slice(None), limits)
        trimmed = int(times @ (((held == limits[0]) | (held == limits[1])) & (held > 0))[:, 0])
        raked = ratio(held[:, 0], times)
    categories = pd.DataFrame({margin.name: margin.categories for margin in known}, frame.index)
    return Raking(raked, unraked, categories, times, trimmed)


def _column(frame: pd.DataFrame, name: str, given: Any) -> Any:
    if not isinstance(given, str):
        return aligned(frame=pd.Series(0, frame.index), **{name: given})[1]
    if given not in frame:
        raise ArgumentError(f"{name} names the column {given!r}, which the frame lacks.")
    return frame[given]


def _trim(trim: Any) -> Array:
    least, most = (0, trim) if isinstance(trim, Real) else parts("trim", trim, "least", "greatest")
    ends = number_in("trim's least", least, 0, 1), number_in("trim's greatest", most, 1, np.inf)
    return np.minimum(ends, 1e15)

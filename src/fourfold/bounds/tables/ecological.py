"""Units, such as precincts, that show the size of a group and a count of events but not both.

θ is the share of the group that has the event. Everyone is counted, so nothing is estimated.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.tables.subgroups import ratio
from fourfold.bounds.tables.tallies import column, labelled, refuse
from fourfold.core.results import Interval, Result
from fourfold.core.types import Array

MOST_PEOPLE = 1e15


@dataclass(frozen=True, eq=False)
class Ecological(Result):
    """For each unit: its people, those in the group, and those with the event."""

    total: Array = field(repr=False)
    group: Array = field(repr=False)
    events: Array = field(repr=False)

    def __post_init__(self) -> None:
        total = column("total", self.total).copy()
        refuse("total", ~((total >= 0) & (total <= MOST_PEOPLE)), total, "from 0 to 1e15")
        object.__setattr__(self, "total", total)
        for name in ("group", "events"):
            part = column(name, getattr(self, name), len(total)).copy()
            refuse(name, ~((part >= 0) & (part <= total)), part, "from 0 to the unit's total")
            object.__setattr__(self, name, part)

    @classmethod
    def from_shares(cls, total: ArrayLike, group: ArrayLike, events: ArrayLike) -> Self:
        """`group` and `events` are shares of each unit's total."""
        total, counts = column("total", total), []
        for name, values in (("group", group), ("events", events)):
            share = column(name, values, len(total))
            refuse(name, ~((share >= 0) & (share <= 1)), share, "shares from 0 to 1")
            counts.append(share * total)
        return cls(total, *counts)

    def bounds(self) -> Interval | None:
        """For all the units together. None if the group is absent from every one."""
        size = self.group.sum()
        return Interval(*(float(end.sum() / size) for end in self._joint())) if size else None

    def point_estimate(self) -> float | None:
        """θ if, within each unit, the group has the event as often as the others."""
        size = self.group.sum()
        return float(self._independent().sum() / size) if size else None

    def others(self) -> Self:
        """The same units, with everyone outside the group as the group."""
        return type(self)(self.total, self.total - self.group, self.events)

    def merged(self) -> Self:
        """All the units as one: what the district's totals say alone."""
        total, group, events = (x.sum(keepdims=True) for x in (self.total, self.group, self.events))
        return type(self)(total, group, events)

    def unit_bounds(self) -> pd.DataFrame:
        """One row a unit. Where the group is absent, its bounds are undefined: NaN."""
        low, high = (ratio(end, self.group, np.nan) for end in self._joint())
        return pd.DataFrame({"bounds_low": low, "bounds_high": high})

    def district_bounds(self, by: Any) -> pd.DataFrame:
        """One row for each label of `by`, which puts every unit in a district."""
        district, names = labelled("by", by, len(self.total))
        size, low, high, independent = (
            np.bincount(district, x, len(names))
            for x in (self.group, *self._joint(), self._independent())
        )
        shares = {"bounds_low": low, "bounds_high": high, "estimate": independent}
        units = np.bincount(district, minlength=len(names))
        return pd.DataFrame(
            {"district": names, "units": units, "group": size}
            | {name: ratio(part, size, np.nan) for name, part in shares.items()}
        )

    def _joint(self) -> Ends:
        """The fewest and the most people who can be in the group and have the event."""
        most = np.minimum(self.group, self.events)
        return (self.events - (self.total - self.group)).clip(0, most), most

    def _independent(self) -> Array:
        return self.group * ratio(self.events, self.total)

    def _shown(self) -> dict[str, Any]:
        return {
            "units": len(self.total),
            "bounds": self.bounds(),
            "others_bounds": self.others().bounds(),
        }

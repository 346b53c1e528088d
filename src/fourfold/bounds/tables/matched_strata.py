"""Two weighted samples, one of X and one of Y, that share the strata of common variables."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import Ends, nudged
from fourfold.bounds.corroboration.identified import only
from fourfold.bounds.corroboration.normal import Normal, NormalCurves
from fourfold.bounds.intervals.cross_fit import (
    Cells,
    Pair,
    cross_fit_interval,
    jackknife,
    plug_in_lower,
    plug_in_upper,
    pooled,
)
from fourfold.bounds.tables.counts import two_sizes
from fourfold.bounds.tables.subgroups import ratio
from fourfold.bounds.tables.tallies import moments
from fourfold.bounds.tables.totals import FILES, matched_totals
from fourfold.core.arguments import confidence_level, number_in, one_of, parts, whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval, Result
from fourfold.core.streams import stable
from fourfold.core.types import Array, Seed

MOST_SIMULATED = 10**7  # replicates times strata
BATCH = 20_000  # cells that stay in the processor's cache


@dataclass(frozen=True)
class SimulatedCoverage(Result):
    """How often an interval covered the worse of the true region's two ends, and all of it."""

    method: str
    level: float
    bounds: Interval
    coverage: float
    standard_error: float
    region_coverage: float
    mean_width: float
    replicates: int


@dataclass(frozen=True, eq=False)
class MatchedStrata(Result):
    """θ is the chance that X and Y are both 1. `totals` is the table that `from_records` makes.

    A stratum that one file lacks, and a missing outcome, widen the bounds: neither is dropped.
    """

    totals: pd.DataFrame = field(repr=False)

    interval_methods: ClassVar[tuple[str, ...]] = ("cross-fit", "imbens-manski")

    @classmethod
    def from_records(
        cls,
        x: ArrayLike,
        y: ArrayLike,
        *,
        strata: Any = (None, None),
        weights: Any = (None, None),
        counts: Any = (None, None),
    ) -> Self:
        """An outcome is 1, 0 or NaN. Each option is a pair: x's column, then y's."""
        return cls(matched_totals(x, y, strata=strata, weights=weights, counts=counts))

    def __post_init__(self) -> None:
        for file, (_, weights, _) in zip(FILES, self._moments, strict=True):
            if not weights.any():
                raise ArgumentError(f"{file} is empty: it has no record, or all its weights are 0.")

    def bounds(self) -> Interval:
        least, most = self._filled
        low, high = self._mean(plug_in_lower(*least)[0]), self._mean(plug_in_upper(*most)[0])
        return Interval(min(low, high), high)

    def confidence_interval(self, level: float = 0.95, *, method: str | None = None) -> Interval:
        """By default, covers the whole region. Imbens–Manski's fails where the shares are close."""
        return only(_intervals(*self._filled, confidence_level(level), method))

    def point_estimate(self) -> float | None:
        """θ if X and Y are independent within strata, and missing outcomes are like the others.

        Where a file has no outcome in a stratum, its overall share stands in. None if it has none.
        """
        observed = [weights[:, :2] for _, weights, _ in self._moments]
        if not all(each.any() for each in observed):
            return None
        p, q = (ratio(w[:, 0], w.sum(axis=1), w[:, 0].sum() / w.sum()) for w in observed)
        return self._mean(p * q)

    def unstratified(self) -> Self:
        """The same samples, with the common variables ignored."""
        return type(self)(self.totals.drop(columns="stratum").agg(["sum"]).assign(stratum=""))

    def by_stratum(self) -> pd.DataFrame:
        """Each stratum's share of the population, the files that have it, and its own bounds."""
        least, most = self._filled
        in_x, in_y = (cells.total[0] > 0 for cells in least)
        columns = {
            "stratum": self.totals["stratum"].to_numpy(),
            "found_in": np.array(["neither", "x", "y", "both"])[in_x + 2 * in_y],
            "share": self._mass / self._mass.sum(),
            "x_records": self._moments[0][0].sum(axis=1).astype(np.int64),
            "y_records": self._moments[1][0].sum(axis=1).astype(np.int64),
            "bounds_low": plug_in_lower(*least)[0],
            "bounds_high": plug_in_upper(*most)[0],
        }
        return pd.DataFrame(columns)

    @classmethod
    def interval_coverage(
        cls,
        *,
        law: Any,
        n: Any,
        strata: int,
        level: float = 0.95,
        method: str | None = None,
        replicates: int = 2_000,
        rng: Seed = None,
    ) -> SimulatedCoverage:
        """Simulated, for equally likely strata that all have the two chances of `law`."""
        p, q = (number_in("law", p, 0, 1) for p in parts("law", law, "P(X=1)", "P(Y=1)"))
        strata = whole_number("strata", strata, least=1, most=MOST_SIMULATED // 100)
        replicates = whole_number("replicates", replicates, least=1, most=MOST_SIMULATED // strata)
        level, sizes, generator = confidence_level(level), two_sizes(n), np.random.default_rng(rng)

        def draw(chance: float, size: int, count: int) -> Cells:
            records = stable(generator).multinomial(size, np.full(strata, 1 / strata), count)
            events = stable(generator).binomial(records, chance)
            cells = np.stack([events, records - events]).astype(float)
            return Cells.of(cells, cells)

        step, limits = -(-BATCH // strata), []
        for start in range(0, replicates, step):
            count = min(step, replicates - start)
            pair = draw(p, sizes[0], count), draw(q, sizes[1], count)
            limits.append(_intervals(pair, pair, level, method))
        low, high = np.hstack(limits)
        bounds = Interval(max(p + q - 1, 0.0), min(p, q))
        covered = np.array([(nudged(low, -1) <= end) & (nudged(high, 1) >= end) for end in bounds])
        coverage = covered.mean(axis=1).min().item()
        # Half a replicate each way, so that a share of 0 or 1 does not claim to be exact.
        share = (coverage * replicates + 0.5) / (replicates + 1)
        return SimulatedCoverage(
            method=method or cls.interval_methods[0],
            level=level,
            bounds=bounds,
            coverage=coverage,
            standard_error=(share * (1 - share) / replicates) ** 0.5,
            region_coverage=covered.all(axis=0).mean().item(),
            mean_width=(high - low).mean().item(),
            replicates=replicates,
        )

    @cached_property
    def _moments(self) -> list[Array]:
        return [moments(self.totals, f"{file}_") for file in FILES]

    @cached_property
    def _filled(self) -> tuple[Pair, Pair]:
        """The two files with every missing outcome a nonevent, and with every one an event."""

        def cells(file: int, merge: list[list[int]]) -> Cells:
            records, weights, squares = self._moments[file]
            scale = records.sum() / weights.sum()
            return Cells.of(
                *((merge @ m.T)[:, None] for m in (weights * scale, squares * scale**2))
            )

        least, most = [[1, 0, 0], [0, 1, 1]], [[1, 0, 1], [0, 1, 0]]
        return (cells(0, least), cells(1, least)), (cells(0, most), cells(1, most))

    @cached_property
    def _mass(self) -> Array:
        x, y = self._filled[0]
        return (x.total + y.total)[0]

    def _mean(self, values: Array) -> float:
        return float(np.average(values, weights=self._mass))

    def _shown(self) -> dict[str, Any]:
        found = self.by_stratum()["found_in"]
        return {
            "strata": len(found),
            "only_in_x": int((found == "x").sum()),
            "only_in_y": int((found == "y").sum()),
            "bounds": self.bounds(),
        }


def _intervals(least: Pair, most: Pair, level: float, method: str | None) -> Ends:
    if method and one_of("method", method, MatchedStrata.interval_methods) == "imbens-manski":
        estimates = (
            jackknife(pooled(plug_in_lower), *least),
            jackknife(pooled(plug_in_upper), *most),
        )
        lower, upper = (Normal(mean, np.sqrt(variance)) for mean, variance in estimates)
        return NormalCurves(lower, upper, Interval(0.0, 1.0)).imbens_manski(level)
    return cross_fit_interval(least, most, level)

"""A missing outcome in a survey with weights, strata and clusters. θ is the population's share."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.corroboration.curves import Ends
from fourfold.bounds.corroboration.identified import PartlyIdentified
from fourfold.bounds.corroboration.normal import Normal, NormalCurves
from fourfold.bounds.tables.subgroups import Subgroups
from fourfold.bounds.tables.tallies import crossed, moments
from fourfold.bounds.tables.totals import survey_totals
from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval, Result
from fourfold.core.types import Array
from fourfold.surveys.linearisation import SINGLE_CLUSTER, Domains, sums


@dataclass(frozen=True, eq=False)
class Survey(PartlyIdentified, Result):
    """Start from `Survey.from_records`; `totals` is the table that it makes.

    Corroboration is normal, with the design's variances: the binomial law does not hold here.
    A row of tables holds the two bounds.

    `single_cluster` says what a stratum with one cluster adds to the variance: its distance from
    the overall mean ("centre"), as much as the "average" stratum, or nothing ("certainty").
    """

    totals: pd.DataFrame = field(repr=False)
    _: KW_ONLY
    single_cluster: str = "refuse"

    methods = ("normal",)
    interval_methods = ("korn-graubard", "imbens-manski")

    @classmethod
    def from_records(
        cls,
        outcome: ArrayLike,
        *,
        weights: ArrayLike | None = None,
        strata: Any = None,
        cluster: Any = None,
        by: Any = None,
        counts: ArrayLike | None = None,
        single_cluster: str = "refuse",
    ) -> Self:
        """An outcome is 1, 0 or NaN. `counts` says how many like records each row stands for."""
        totals = survey_totals(
            outcome, weights=weights, strata=strata, cluster=cluster, by=by, counts=counts
        )
        return cls(totals, single_cluster=single_cluster)

    def __post_init__(self) -> None:
        one_of("single_cluster", self.single_cluster, SINGLE_CLUSTER)
        if not self._moments[1].any():
            raise ArgumentError("weights are all 0, or there is no record: the survey is empty.")
        if not self.degrees_of_freedom:
            raise ArgumentError(
                "No stratum has two clusters with weight, so nothing measures the sampling error. "
                "Check strata and cluster."
            )
        if len(lonely := self.single_cluster_strata) and self.single_cluster == "refuse":
            more = f" (and {len(lonely) - 1:,} more)" * (len(lonely) > 1)
            raise ArgumentError(
                f"There is one cluster in stratum {lonely[0]!r}{more}, so its variance is unknown. "
                "Merge strata, or set single_cluster to centre, average or certainty."
            )

    @property
    def single_cluster_strata(self) -> list[Any]:
        return self.totals["stratum"][self.totals["clusters_in_stratum"] == 1].unique().tolist()

    @property
    def counts(self) -> tuple[int, ...]:
        """Events, nonevents and missing outcomes, unweighted."""
        return tuple(map(int, self._whole.totals[0, 0]))

    @property
    def strata(self) -> int:
        """Those that hold weight."""
        return len(np.unique(self._whole.stratum[self._whole.present > 0]))

    @property
    def clusters(self) -> int:
        """Those that hold weight."""
        return int(self._whole.present.sum())

    @property
    def degrees_of_freedom(self) -> int:
        return self._whole.degrees_of_freedom.item()

    def standard_errors(self) -> Interval:
        """Of the lower bound and of the upper bound."""
        return Interval(*np.sqrt(self._whole.variances[:, 0]).tolist())

    def effective_sizes(self) -> Interval:
        """For each bound, the size of a simple random sample that would be as precise."""
        return Interval(*self._whole.effective_sizes[:, 0].tolist())

    def point_estimate(self) -> float | None:
        """The weighted share among observed outcomes, as under MCAR. None if there is none."""
        events, nonevents, _ = self._whole.totals[1, 0].tolist()
        return events / (events + nonevents) if events + nonevents else None

    def groups(self, level: float = 0.95) -> Subgroups:
        """Each group of `by` as a domain of the whole design."""
        if "group" not in self.totals:
            raise ArgumentError("There are no groups: give `by` to from_records.")
        domain, names = pd.factorize(self.totals["group"])
        each = self._domains(domain, np.arange(len(domain)), slice(None))
        errors = np.where(each.degrees_of_freedom > 0, np.sqrt(each.variances), np.nan)
        return Subgroups.of(
            each.totals[0],
            each.totals[1],
            each.korn_graubard(each.bounds, confidence_level(level)),
            group=names,
            standard_error_low=errors[0],
            standard_error_high=errors[1],
            degrees_of_freedom=each.degrees_of_freedom,
        )

    @cached_property
    def _moments(self) -> Array:
        return moments(self.totals)

    @cached_property
    def _stratum(self) -> Array:
        return pd.factorize(self.totals["stratum"])[0]

    @cached_property
    def _whole(self) -> Domains:
        codes = [self._stratum]
        if "cluster" in self.totals:
            codes.append(pd.factorize(self.totals["cluster"])[0])
        cell, rows = crossed(codes)
        return self._domains(np.zeros(len(rows), np.int64), cell, rows)

    def _domains(self, domain: Array, cell: Array, rows: Array | slice) -> Domains:
        """With the totals merged by `cell`, of which `rows` gives one each."""
        merged = np.stack([sums(cell, moment) for moment in self._moments])
        weighted = merged[0].sum(axis=1) - np.bincount(cell, self.totals["weightless"])
        clustered = "cluster" in self.totals
        return Domains(
            domain=domain,
            stratum=self._stratum[rows],
            sampled=self.totals["clusters_in_stratum"].to_numpy(float)[rows],
            present=weighted.clip(max=1) if clustered else weighted,
            moments=merged,
            clustered=clustered,
            single_cluster=self.single_cluster,
        )

    def _shown(self) -> dict[str, Any]:
        return {
            "records": sum(self.counts),
            "strata": self.strata,
            "clusters": self.clusters,
            "bounds": self.bounds(),
            "standard_errors": self.standard_errors(),
        }

    def _observed(self) -> Array:
        return self._whole.bounds.T

    def _bounds_of(self, tables: Array) -> Ends:
        return tables[:, 0], tables[:, 1]

    def _deviations(self, tables: Array) -> Array:
        """A resample keeps the design's effective sizes."""
        return np.sqrt(tables * (1 - tables) / self._whole.effective_sizes.T)

    def _normal_curves(self, tables: Array) -> NormalCurves:
        lower, upper = map(Normal, tables.T, self._deviations(tables).T)
        return NormalCurves(lower, upper, self.support)

    def _intervals_of(self, tables: Array, level: float) -> Ends:
        return self._whole.korn_graubard(tables.T, level)

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        tie, observed = self._whole.correlations, self._observed()
        first, second = rng.standard_normal((2, count))
        noise = np.column_stack([first, tie * first + np.sqrt(1 - tie**2) * second])
        if observed[0, 0] == observed[0, 1]:  # nothing is missing, in any resample either
            noise[:, 1] = first
        return np.sort((observed + noise * self._deviations(observed)).clip(0, 1))

"""The submodel's risk beside the full model's, as functions of the sample size."""

import math
from functools import cached_property

import numpy as np

from fourfold.core.arguments import one_of, whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Seed
from fourfold.margins.answers import HarmfulSizes, RequiredSize, Risk, RiskRatio
from fourfold.margins.exact import exact_risk
from fourfold.margins.models import EMPTY_RULES, BothMargins, Partition
from fourfold.margins.occupancy import chance_of_an_empty_group
from fourfold.margins.simulation import mean_and_error, replicate_count, simulated_losses
from fourfold.margins.size_search import crossings

LARGEST_N = 10**9
CONVINCING = 3  # standard errors by which a simulated risk must be the larger to count as harm
_ROUNDING = 1e-11  # risks this close, relatively, are equal


def sample_size(n: object) -> int:
    return whole_number("n", n, least=1, most=LARGEST_N)


class Comparison:
    """One model by one method. It remembers each risk, which searches over n revisit."""

    def __init__(
        self,
        model: Partition | BothMargins,
        *,
        method: str | None = None,
        empty: str = "uniform",
        replicates: int | None = None,
        rng: Seed = None,
    ) -> None:
        both = isinstance(model, BothMargins)
        if method is None:
            method = "simulation" if both else "exact"
        self.model = model
        self.method = one_of("method", method, ("exact", "expansion", "simulation"))
        self.empty = one_of("empty", empty, EMPTY_RULES)
        if both and method == "exact":
            raise ArgumentError("With both margins known, method cannot be 'exact': leave it out.")
        if both and empty != "uniform":
            raise ArgumentError("With both margins known, empty must be 'uniform'.")
        self.simulated = method == "simulation"
        if self.simulated:
            self.replicates = replicate_count(model, replicates)
            self._seed = int(np.random.default_rng(rng).integers(2**63))
        elif replicates is not None:
            raise ArgumentError("replicates is used only with method='simulation'.")
        self.smallest = 1
        if isinstance(model, Partition) and empty == "discard" and method != "expansion":
            self.smallest = len(model.sums)
        self._known: dict[int, tuple[float, float, int]] = {}

    @cached_property
    def full(self) -> "Comparison":
        """The full model under the same truth. It is never simulated, as it need not be."""
        method = "exact" if self.simulated else self.method
        return Comparison(Partition(self.model.truth), method=method)

    def value(self, n: int) -> float:
        return self._risk(n)[0]

    def _risk(self, n: int) -> tuple[float, float, int]:
        if n not in self._known:
            self._known[n] = self._computed(n)
        return self._known[n]

    def _computed(self, n: int) -> tuple[float, float, int]:
        model = self.model
        if n < self.smallest:
            raise ArgumentError(
                f"With empty='discard', n must be at least {self.smallest:,}: "
                f"every sample of {n:,} leaves a group empty."
            )
        if self.method == "expansion":
            return model.dimension / (2 * n) + model.second_order / n**2, 0.0, 0
        if isinstance(model, Partition) and not self.simulated:
            return exact_risk(model, n, self.empty), 0.0, 0
        rng = np.random.default_rng([self._seed, n])
        losses = simulated_losses(model, n, self.empty, self.replicates, rng)
        return *mean_and_error(losses), len(losses)

    def risk(self, n: int) -> Risk:
        value, error, kept = self._risk(n)
        sides = self.model.sides if isinstance(self.model, BothMargins) else [self.model]
        chance = max(chance_of_an_empty_group(side.sums, n) for side in sides)
        first_order = isinstance(self.model, BothMargins) and not self.simulated
        return Risk(value, error, n, "first-order" if first_order else self.method, chance, kept)

    def ratio(self, n: int) -> RiskRatio:
        full = self._target(n)
        value, error, _ = self._risk(n)
        limit = self.model.dimension / self.full.model.dimension
        return RiskRatio(value / full, error / full, value, full, limit, n, self.method)

    def _target(self, n: int) -> float:
        """The full model's risk, for a comparison that has a meaning."""
        if self.full.model.dimension == 0:
            raise ArgumentError("counts has one positive cell, so there is no risk to compare.")
        if isinstance(self.model, BothMargins) and not self.simulated:
            raise ArgumentError(
                "With both margins known there is no second-order expansion: leave method out."
            )
        return self.full.value(n)

    def required_size(self, n: int) -> RequiredSize:
        target = self._target(n)
        if self.method == "expansion":
            half = self.model.dimension / (4 * target)
            square = half**2 + self.model.second_order / target
            # With no root, the expansion lies below the target at every size.
            size = max(1, half + math.sqrt(square)) if square >= 0 else 1
        else:
            size = self._last_crossing(n, target)
        degenerate, error = size == self.smallest, 0.0
        if self.simulated and not degenerate:  # the risk's error over its slope
            near, far = int(size) - 1, 2 * int(size)
            slope = math.log(self.value(near) / self.value(far)) / math.log(far / near)
            error = size * self._risk(int(size))[1] / target / abs(slope)
        return RequiredSize(size, error, degenerate, n, target, self.method)

    def _last_crossing(self, n: int, target: float) -> int:
        def excess(size: int) -> float:
            return self.value(size) - target * (1 + _ROUNDING)

        top = max(2 * n, math.ceil(min(self.model.settled, LARGEST_N)))
        while excess(top) > 0:
            top *= 2
        return next(crossings(excess, self.smallest, top, noisy=self.simulated), self.smallest)

    def harmful_sizes(self) -> HarmfulSizes:
        def excess(n: int) -> float:
            value, error, _ = self._risk(n)
            return (value - CONVINCING * error) / self._target(n) - 1 - _ROUNDING

        top = math.ceil(min(self.model.harmless, LARGEST_N))
        edges = list(crossings(excess, self.smallest, top, noisy=self.simulated))[::-1]
        edges = [self.smallest] * (excess(self.smallest) > 0) + edges + [top + 1]
        runs = tuple((first, end - 1) for first, end in zip(edges[::2], edges[1::2], strict=False))
        return HarmfulSizes(runs, self.method)

"""The submodel's risk beside the full model's, as functions of the sample size."""

import math
from functools import cached_property

import numpy as np

from fourfold.core.arguments import one_of, whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.streams import root_entropy
from fourfold.core.types import Seed
from fourfold.margins.answers import HarmfulSizes, RequiredSize, Risk, RiskRatio
from fourfold.margins.exact import exact_risk
from fourfold.margins.models import EMPTY_RULES, Model, Overlapping, Partition
from fourfold.margins.occupancy import chance_of_an_empty_group
from fourfold.margins.simulation import LEAST_REPLICATES, replicate_count, simulated_risk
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
        model: Model,
        *,
        method: str | None = None,
        empty: str = "uniform",
        replicates: int | None = None,
        rng: Seed = None,
    ) -> None:
        overlapping = isinstance(model, Overlapping)
        if method is None:
            method = "simulation" if overlapping else "exact"
        self.model = model
        self.method = one_of("method", method, ("exact", "expansion", "simulation"))
        self.empty = one_of("empty", empty, EMPTY_RULES)
        if overlapping and method == "exact":
            raise ArgumentError("With sums that overlap, method cannot be 'exact': leave it out.")
        if overlapping and empty != "uniform":
            raise ArgumentError("With sums that overlap, empty must be 'uniform'.")
        self.simulated = method == "simulation"
        if self.simulated:
            self.replicates = replicate_count(model, replicates)
            self._seed = root_entropy(rng)
        elif replicates is not None:
            raise ArgumentError("replicates is used only with method='simulation'.")
        self.smallest = 1
        if isinstance(model, Partition) and empty == "discard" and method != "expansion":
            self.smallest = len(model.sums)
        # functools.cache would make a cycle, and keep each large model alive.
        self._known: dict[int, tuple[float, float, int]] = {}

    @cached_property
    def full(self) -> "Comparison":
        """The full model under the same truth. It is never simulated, as it need not be."""
        method = "exact" if self.simulated else self.method
        return Comparison(Partition(self.model.truth), method=method)

    @cached_property
    def rough(self) -> "Comparison":
        """For scans over n, where control variates let a tenth of the samples do."""
        if not (self.simulated and isinstance(self.model, Overlapping)):
            return self
        fewer = max(LEAST_REPLICATES, self.replicates // 10)
        return Comparison(self.model, replicates=fewer, rng=self._seed)

    def value(self, n: int) -> float:
        return self._risk(n)[0]

    def _risk(self, n: int) -> tuple[float, float, int]:
        if n not in self._known:
            self._known[n] = self._computed(n)
        return self._known[n]

    def _computed(self, n: int) -> tuple[float, float, int]:
        """The risk, its standard error and the number of samples kept."""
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
        return simulated_risk(model, n, self.empty, self.replicates, self._seed)

    def risk(self, n: int) -> Risk:
        value, error, kept = self._risk(n)
        chance = max(chance_of_an_empty_group(side.sums, n) for side in self.model.sides)
        first_order = isinstance(self.model, Overlapping) and not self.simulated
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
        if isinstance(self.model, Overlapping) and not self.simulated:
            raise ArgumentError(
                "With sums that overlap there is no second-order expansion: leave method out."
            )
        return self.full.value(n)

    def required_size(self, n: int) -> RequiredSize:
        target, error = self._target(n), 0.0
        size: float
        if self.method == "expansion":
            half = self.model.dimension / (4 * target)
            square = half**2 + self.model.second_order / target
            # With no root, the expansion lies below the target at every size.
            size = max(1, half + math.sqrt(square)) if square >= 0 else 1
        else:
            size = self.rough._last_crossing(n, target)
            if self.simulated and size > self.smallest:
                size, error = self._refined(size, target)
        return RequiredSize(size, error, size == self.smallest, n, target, self.method)

    def _last_crossing(self, n: int, target: float) -> int:
        def excess(size: int) -> float:
            return self.value(size) - target * (1 + _ROUNDING)

        top = max(2 * n, math.ceil(min(self.model.settled, LARGEST_N)))
        while excess(top) > 0:
            top *= 2
        return next(crossings(excess, self.smallest, top, noisy=self.simulated), self.smallest)

    def _refined(self, size: int, target: float) -> tuple[int, float]:
        """One step of Newton's method in logarithms, and the risk's error over its slope."""
        near, far = max(self.smallest, min(size - 1, round(size / 1.3))), math.ceil(size * 1.3)
        risk, error, _ = self.rough._risk(size)
        ends = self.rough.value(near), self.rough.value(far)
        if min(risk, *ends) == 0 or ends[0] <= ends[1]:
            return size, float(size)
        slope = math.log(ends[0] / ends[1]) / math.log(far / near)
        step = np.clip(math.log(risk / target) / slope, math.log(near / size), math.log(far / size))
        return max(self.smallest + 1, math.ceil(size * math.exp(step))), size * error / risk / slope

    def harmful_sizes(self) -> HarmfulSizes:
        def excess(n: int) -> float:
            value, error, _ = self.rough._risk(n)
            return (value - CONVINCING * error) / self._target(n) - 1 - _ROUNDING

        top = math.ceil(min(self.model.harmless, LARGEST_N))
        edges = list(crossings(excess, self.smallest, top, noisy=self.simulated))[::-1]
        if excess(self.smallest) > 0:
            edges.insert(0, self.smallest)
        pairs = zip(edges[::2], [*edges[1::2], top + 1], strict=False)
        return HarmfulSizes(tuple((first, end - 1) for first, end in pairs), self.method)

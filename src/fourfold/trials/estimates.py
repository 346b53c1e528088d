"""What the analysis of a trial returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fourfold.imputation.inference.pooling import Pooled


@dataclass(frozen=True, kw_only=True)
class Estimate(Pooled):
    """The `effect` of an arm (its adjusted mean minus the reference's), or its adjusted `mean`."""

    quantity: str
    arm: Any
    visit: Any
    strategy: str
    delta: float  # at this visit, in this arm
    reference_delta: float

    def _shown(self) -> dict[str, Any]:
        shown = super()._shown()
        if self.method == "jackknife":  # nothing is simulated
            for name in ("df", "monte_carlo_error", "bootstraps", "imputations", "failed"):
                del shown[name]
        return dict.fromkeys(("quantity", "arm", "visit", "strategy")) | shown


@dataclass(frozen=True)
class Estimates:
    """Estimates that come from one set of fits."""

    rows: tuple[Estimate, ...]

    def __iter__(self) -> Iterator[Estimate]:
        return iter(self.rows)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame([row._shown() for row in self])
        place = frame.columns.get_loc("interval")
        low, high = zip(*frame.pop("interval"), strict=True)
        frame.insert(place, "interval_high", high)
        frame.insert(place, "interval_low", low)
        return frame

    def __str__(self) -> str:
        return self._text(["quantity", "arm", "visit"])

    def _text(self, labels: list[str]) -> str:
        first = self.rows[0]
        numbers = ["estimate", "standard_error", "interval_low", "interval_high", "pvalue"]
        failed = max(row.failed for row in self)
        heading = f"{first.strategy}, {first.method}, {100 * first.level:g}% intervals"
        heading += f"; {failed:,} resamples could not be fitted" * bool(failed)
        table = self.to_frame()[labels + numbers]
        return f"{heading}\n{table.to_string(index=False, float_format='{:.4g}'.format)}"


@dataclass(frozen=True)
class Tipping(Estimates):
    """One effect over a grid of deltas.

    `points` are the deltas within its range at which an end of the interval is zero, when the
    reference arm has no delta.
    """

    points: tuple[float, ...]

    @property
    def point(self) -> float | None:
        """The tipping point nearest to zero, if the range holds one."""
        return min(self.points, key=abs, default=None)

    def __str__(self) -> str:
        points = ", ".join(f"{point:.4g}" for point in self.points) or "none in this range"
        return f"{self._text(['reference_delta', 'delta'])}\nTipping points: {points}"


def crossings(line: Sequence[Estimate]) -> tuple[float, ...]:
    """Where an end of the interval is zero, along closely spaced deltas."""
    found = (
        left.delta + (right.delta - left.delta) * before / (before - after)
        for left, right in pairwise(line)
        for before, after in zip(left.interval, right.interval, strict=True)
        if (before > 0) != (after > 0)
    )
    return tuple(sorted(found))


def search_ranges(deviation: float) -> Iterator[np.ndarray]:
    """Ten round steps each way, which reach two standard deviations, and then ten."""
    for least_step in (deviation / 5, deviation):
        power = int(np.floor(np.log10(least_step)))
        step = next(step for step in (1, 2, 5, 10) if step * 10.0**power >= least_step)
        yield np.round(np.arange(-10, 11) * step * 10.0**power, -power)

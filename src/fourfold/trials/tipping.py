"""How far the imputed outcomes must move to change a trial's conclusion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.arguments import number_in, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats
from fourfold.trials.estimates import NUMBERS, Estimate, Estimates

MOST_GRID = 2601
SEARCH_POINTS = 101  # so that a coarse grid does not blur the tipping point


@dataclass(frozen=True)
class Tipping(Estimates):
    """One effect over a grid of deltas.

    `points` are the deltas within its range at which the interval reaches the `margin`, when the
    reference arm has no delta. The margin has its sign as an effect, and is zero if none was given.
    """

    points: tuple[float, ...]
    margin: float = 0.0

    @property
    def point(self) -> float | None:
        """The tipping point nearest to zero, if the range holds one."""
        return min(self.points, key=abs, default=None)

    def plot(self, ax: Any = None) -> Any:
        """The effect against the delta and, if the reference has deltas too, the grid beside it.

        Parameters
        ----------
        ax : matplotlib axes, optional
            One, or two for a grid. By default, those of a new figure. They are returned.
        """
        from fourfold.plots import style, trials

        grid = self.to_frame()
        both = grid["reference_delta"].nunique() > 1
        ax = style.axes_or_new(ax, 2 if both else 1)
        trials.tipping_line(ax[0] if both else ax, grid, self.point, self.margin)
        if both:
            trials.tipping_grid(ax[1], grid, self.margin)
            ax[1].legend()
        return ax

    def _shown(self) -> dict[str, Any]:
        points = ", ".join(f"{point:.4g}" for point in self.points) or "none in this range"
        return super()._shown() | {"margin": self.margin, "tipping_points": points}

    def _table(self) -> pd.DataFrame:
        return self.to_frame()[["reference_delta", "delta", *NUMBERS]]


def signed_margin(margin: float | None, better: str | None) -> float:
    """The effect that a non-inferior arm's interval must exclude, or zero."""
    if (margin is None) != (better is None):
        raise ArgumentError('Give margin together with better, which is "higher" or "lower".')
    if margin is None:
        return 0.0
    size = abs(number_in("margin", margin, -1e100, 1e100))
    return -size if one_of("better", better, ("higher", "lower")) == "higher" else size


def crossings(line: Sequence[Estimate], margin: float) -> tuple[float, ...]:
    """Where the conclusion changes, along closely spaced deltas.

    Against zero, either end of the interval can change it. Against a margin, only the end that
    says whether the arm is worse than that.
    """
    ends = [1] if margin > 0 else [0] if margin < 0 else [0, 1]
    found = []
    for left, right in pairwise(line):
        for end in ends:
            before, after = left.interval[end] - margin, right.interval[end] - margin
            if (before > 0) != (after > 0):
                found.append(left.delta + (right.delta - left.delta) * before / (before - after))
    return tuple(sorted(found))


def search_ranges(deviation: float) -> Iterator[Floats]:
    """Ten round steps each way, which reach two standard deviations, and then ten."""
    for least_step in (deviation / 5, deviation):
        power = int(np.floor(np.log10(least_step)))
        step = next(step for step in (1, 2, 5, 10) if step * 10.0**power >= least_step)
        yield np.round(np.arange(-10, 11) * step * 10.0**power, -power)

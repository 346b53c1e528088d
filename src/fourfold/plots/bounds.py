"""Bounds side by side, and single values set against them."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fourfold.core.bounded import BOUNDS, INTERVAL
from fourfold.core.formatting import percent
from fourfold.core.scales import Scale
from fourfold.plots.forest import MOST_ROWS, forest, shortened
from fourfold.plots.style import BLACK, VERMILION, literal

MOST_DRAWN = 500  # finer than this, a page shows no more


def drawn_one_in(groups: int) -> int:
    return -(-groups // MOST_DRAWN)


def are_estimates(rows: pd.DataFrame) -> bool:
    """Whether each pair of bounds is just its row's estimate, as when nothing is missing."""
    ends, estimates = rows[BOUNDS].to_numpy(float), rows[["estimate"]].to_numpy(float)
    return bool(np.isclose(ends, estimates, rtol=1e-9, atol=1e-12, equal_nan=True).all())


def bounds_forest(
    axes: Axes,
    groups: pd.DataFrame,
    scale: Scale,
    *,
    level: float | None = 0.95,
    estimate_name: str = "Observed",
    by: str = "",
) -> None:
    """`groups` has group, estimate, the ends of the bounds and, with a `level`, of the interval.

    Groups that are too many to name stand in the order of their lower bounds.
    """
    if len(groups) > MOST_ROWS:
        groups = groups.sort_values(BOUNDS, kind="stable").iloc[:: drawn_one_in(len(groups))]
    points = are_estimates(groups)
    interval_name = f"{percent(level)} interval" if level else ""
    forest(
        axes,
        list(map(str, groups["group"])),
        groups[INTERVAL if level else BOUNDS],
        estimates=groups["estimate"].astype(float),
        bounds=None if points else groups[BOUNDS],
        null=scale.no_effect,
        log=scale.logarithmic,
        names=(interval_name, "Estimate" if points else estimate_name, "Bounds"),
    )
    axes.set_xlabel(literal(shortened(scale.label, 60)))
    axes.set_ylabel(literal(shortened(by, 10 + 3 * len(groups))))


def mark_values(axes: Axes, estimates: dict[str, float | None], truth: float | None = None) -> None:
    """A line for each named estimate and for the truth, with the axis widened to hold them."""
    low, high = axes.get_xlim()
    lines = [
        (name, at, BLACK, dash)
        for (name, at), dash in zip(estimates.items(), [":", "-."], strict=False)
    ]
    for name, value, colour, dash in [*lines, ("True value", truth, VERMILION, "--")]:
        if value is not None and (axes.get_xscale() == "linear" or 0 < value < float("inf")):
            axes.axvline(value, color=colour, linestyle=dash, label=name)
            room = 0.02 * (high - low) if axes.get_xscale() == "linear" else 0.1 * value
            low, high = min(low, value - room), max(high, value + room)
    axes.set_xlim(low, high)

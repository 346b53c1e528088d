"""What each unit of an ecological table says about a group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from fourfold.plots.style import BLACK, BLUE, VERMILION

MOST_DRAWN = 1_000
_TRUTH: dict = {"color": VERMILION, "linestyle": "", "marker": "o", "markeredgewidth": 0}


def drawn_one_in(units: int) -> int:
    return -(-units // MOST_DRAWN)


def tomography(
    panels: Sequence[Axes],
    units: pd.DataFrame,
    group: Sequence[float],
    others: Sequence[float] | None,
) -> None:
    """Draws the frame of `Ecological.by_unit` and the overall bounds, one unit in so many."""
    lines, by_size = panels
    present = units[units["group"] > 0]
    present = present.assign(share=present["group"] / present["total"])
    drawn = present.sort_values("share", kind="stable").iloc[:: drawn_one_in(len(present))]
    width = float(np.clip(5 / np.sqrt(len(drawn)), 0.2, 1.1))
    if others:
        box: dict = {"fill": False, "edgecolor": BLACK, "linewidth": 1.1, "zorder": 3}
        corner, sides = (group[0], others[0]), np.ptp([group, others], axis=1)
        lines.add_patch(Rectangle(corner, *sides, label="Overall bounds", **box))
    _lines(lines, drawn.dropna(subset="others_bounds_low"), width)
    ends = drawn[["bounds_low", "bounds_high"]]
    by_size.vlines(drawn["share"], *ends.to_numpy().T, color=BLUE, linewidth=width)
    by_size.plot(drawn["share"], ends, "_", color=BLUE, markersize=3 * width, markeredgewidth=width)
    by_size.set(xlabel="Group's share of the unit", ylabel="Share with the event, group")
    if "true_share" in drawn:
        mark: dict = _TRUTH | {"markersize": 2 + 1.5 * width, "label": "A unit's true shares"}
        lines.plot(drawn["true_share"], drawn["others_true_share"], **mark)
        by_size.plot(drawn["share"], drawn["true_share"], **mark)


def _lines(axes: Axes, units: pd.DataFrame, width: float) -> None:
    ends = units[["bounds_low", "others_bounds_high", "bounds_high", "others_bounds_low"]]
    lines = ends.to_numpy(float).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(lines), color=BLUE, linewidth=width, label="A unit"))
    points = lines[(lines[:, 0] == lines[:, 1]).all(axis=1), 0]
    axes.plot(*points.T, "+", color=BLUE)
    axes.autoscale()
    axes.set(xlabel="Share with the event, group", ylabel="Share with the event, others")

"""Risks with and without known sums, against the sample size."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from fourfold.plots.style import BLACK, BLUE, GREY, SHADE, VERMILION, axes_or_new, legend_above


def risk_curves(curves: pd.DataFrame, ranges: pd.DataFrame, limit: float, ax: Any = None) -> Any:
    """The two risks on the left, and on the right their ratio, which tends to `limit`."""
    left, right = panels = axes_or_new(ax, 2)
    n = curves["n"]
    left.plot(n, curves["full"], "--", color=BLACK, label="Full model")
    if limit > 0:  # else the submodel has no risk to draw
        left.plot(n, curves["submodel"], "-", color=BLUE, label="Submodel")
    left.set(yscale="log", ylabel="Risk (nats)")
    left.set(ylim=left.get_ylim())
    _draw_ratio(right, curves, limit)
    if "expansion_ratio" in curves:
        style = {"linestyle": ":", "color": VERMILION, "label": "Its expansion"}
        if limit > 0:
            left.plot(n, curves["expansion_submodel"], **style)
        right.plot(n, curves["expansion_ratio"], **style)
    else:
        right.errorbar(n, curves["ratio"], 2 * curves["ratio_error"], fmt="none", color=BLUE)
    hatched = {"hatch": "////", "fill": False, "edgecolor": VERMILION, "linewidth": 0.5}
    for name, first, last in ranges.itertuples(index=False):
        if name == "harm":
            right.axvspan(first - 0.5, last + 0.5, color=SHADE, zorder=0, label="Sums do harm")
        elif name == "expansion-wrong":
            right.axvspan(first - 0.5, last + 0.5, 0, 0.07, label="Wrong sign", **hatched)
    for axes in panels:
        axes.set(xscale="log", xlim=(n.min(), n.max()), xlabel="Sample size n")
    if ax is None:
        legend_above(left.figure)
    return panels


def _draw_ratio(axes: Axes, curve: pd.DataFrame, limit: float) -> None:
    axes.plot(curve["n"], curve["ratio"], "-", color=BLUE)
    for level in (1, limit):
        axes.axhline(level, color=GREY, linestyle="-", linewidth=0.5, zorder=1)
    # The ratio may plunge in tiny samples, where the sums alone are a good guess.
    top = max(1, curve["ratio"].max())
    span = max(top - limit, 1e-4)
    bottom = max(curve["ratio"].min(), limit - span)
    axes.set(ylim=(min(bottom, limit) - 0.25 * span, top + 0.5 * span))
    axes.set(ylabel="Submodel / full model")

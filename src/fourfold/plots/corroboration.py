"""Corroboration curves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fourfold.core.formatting import count
from fourfold.plots.style import BLACK, BLUE, GREY, SHADE, VERMILION


def corroboration_curve(
    axes: Axes,
    curve: pd.DataFrame,
    bounds: Sequence[float],
    maximum_set: Sequence[float],
    height: float,
    *,
    label: str = "θ",
    null: float | None = None,
    log: bool = False,
) -> None:
    """`curve` has theta and exact or normal corroboration, and may have two likelihoods."""
    theta = curve["theta"]
    drawn = theta.min(), theta.max()  # a bound may be infinite
    axes.set(xscale="log" if log else "linear", xlabel=label, ylabel="Corroboration")
    axes.axvspan(*np.clip(bounds, *drawn), color=SHADE, linewidth=0.8, label="Bounds")
    axes.plot(theta, curve.get("exact", curve["normal"]), "-", color=BLUE, label="Corroboration")
    # The peak of an exact curve is often a spike at one value, which no grid would show.
    best = np.unique(np.clip(maximum_set, *drawn))
    heights = [height] * len(best)
    axes.plot(best, heights, "o", color=BLUE, clip_on=False, zorder=3, label="Its maximum")
    if "profile" in curve:
        axes.plot(theta, curve["profile"], "--", color=VERMILION, label="Profile likelihood")
        axes.plot(theta, curve["mcar"], ":", color=BLACK, label="MCAR likelihood")
        axes.set(ylabel="Corroboration, relative likelihood")
    if null is not None and drawn[0] <= null <= drawn[1]:
        axes.axvline(null, color=GREY, linewidth=0.8, linestyle=":", label="No effect")
    axes.set(ylim=(0, 1.04), xlim=drawn)


def convergence_curves(
    axes: Axes, curves: pd.DataFrame, region: Sequence[float], label: str = "θ"
) -> None:
    """`curves` has n, theta and corroboration."""
    axes.axvspan(region[0], region[1], color=SHADE, linewidth=0.8, label="Identification region")
    for n, rows in curves.groupby("n"):
        axes.plot(rows["theta"], rows["corroboration"], label=f"n = {count(n)}")
    axes.set(xlabel=label, ylabel="Actual corroboration", ylim=(0, 1.04))
    axes.margins(x=0)

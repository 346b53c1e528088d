"""Estimated laws of a truncated time, and the profile likelihood of their scale."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from fourfold.plots.style import BLACK, BLUE, GREEN, GREY, SHADE, VERMILION, axes_or_new

NAMES = {"weibull": "Weibull", "gamma": "gamma", "lognormal": "lognormal"}
_LINES: dict[str, dict[str, Any]] = {
    "weibull": {"color": BLUE, "linestyle": "-"},
    "gamma": {"color": VERMILION, "linestyle": "--"},
    "lognormal": {"color": GREEN, "linestyle": ":"},
}
_MOST_STEPS = 2_000  # more cannot be told apart on a page


def step_curve(steps: pd.DataFrame, ax: Axes | None, horizon: float) -> Axes:
    """Lynden-Bell's estimate in its band of pointwise intervals."""
    axes = axes_or_new(ax)
    steps = steps.iloc[:: -(len(steps) // _MOST_STEPS + 1)].iloc[::-1]
    times = [0, *steps["time"], horizon]
    low, cdf, high = ([0, *steps[name], 1] for name in ("low", "cdf", "high"))
    axes.fill_between(times, low, high, step="post", color=SHADE, linewidth=0)
    axes.step(times, cdf, "-", where="post", color=BLACK, linewidth=0.9, label="Lynden-Bell")
    axes.set(xlim=(0, horizon or 1), ylim=(0, 1.03), xlabel="Time", ylabel="Share of events")
    return axes


def fitted_curves(curves: pd.DataFrame, ax: Axes | None) -> Axes:
    """Every conditional fit, and the first family's naive one."""
    axes, first = axes_or_new(ax), curves["family"].iloc[0]
    for (family, likelihood), rows in curves.groupby(["family", "likelihood"], sort=False):
        if likelihood == "conditional":
            axes.plot(rows["time"], rows["cdf"], label=family.capitalize(), **_LINES[family])
        elif family == first:
            label = f"Naive {NAMES[family]}"
            axes.plot(rows["time"], rows["cdf"], "-.", color=GREY, linewidth=1, label=label)
    axes.set(xlabel="Time", ylabel="Share of events")
    return axes


def scale_profiles(profiles: pd.DataFrame, ax: Axes | None, level: float) -> Axes:
    """Each family's profile, with a line at the depth that gives the interval."""
    axes = axes_or_new(ax)
    cut = -(NormalDist().inv_cdf((1 - level) / 2) ** 2) / 2
    floor = 3 * min(cut, -1)
    for family, rows in profiles.groupby("family", sort=False):
        axes.plot(rows["scale"], rows["log_likelihood"], **_LINES[family])
    axes.axhline(cut, color=GREY, linewidth=0.6, linestyle="-")
    seen = profiles[profiles["log_likelihood"] > floor]
    lows = seen[seen["log_likelihood"] > cut].groupby("family")["scale"].min()
    ends = np.log([seen["scale"].min(), min(seen["scale"].max(), 1e4 * lows.max())])
    limits = np.exp(ends + np.array([-0.08, 0.03]) * (np.ptp(ends) or 1))
    axes.set(xscale="log", xlim=limits, ylim=(floor, -0.06 * floor))
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.set(xlabel="Scale", ylabel="Profile log-likelihood")
    return axes

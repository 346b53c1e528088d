"""Estimated distribution functions, beside the profile likelihood of the scale."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator

from fourfold.analyses.products import Results
from fourfold.analyses.truncation.settings import Settings
from fourfold.core.formatting import percent
from fourfold.plots.forest import shortened
from fourfold.plots.style import BLACK, BLUE, GREEN, GREY, SHADE, VERMILION, legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels

NAMES = {"weibull": "Weibull", "gamma": "gamma", "lognormal": "lognormal"}
_LINES: dict[str, dict[str, Any]] = {
    "weibull": {"color": BLUE, "linestyle": "-"},
    "gamma": {"color": VERMILION, "linestyle": "--"},
    "lognormal": {"color": GREEN, "linestyle": ":"},
}
_MOST_STEPS = 2_000  # more cannot be told apart on a page


def curves_and_profiles(settings: Settings, results: Results, section: Section) -> None:
    fitted, groups = "fits" in results.tables, len(results.summary)
    height = min(0.55 + 1.65 * groups, 7.5)
    figure, grid = panels(groups, 1 + fitted, height=height, squeeze=False)
    for row, (group, summary) in zip(grid, results.summary.items(), strict=True):
        own = {name: table[table["group"] == group] for name, table in results.tables.items()}
        _lynden_bell(row[0], own["lynden-bell"], summary["horizon"])
        title = f"{shortened(settings.by, 16)} = {shortened(group, 26)}" if settings.by else ""
        time = f"Time ({shortened(settings.time, 34)})"
        row[0].set(title=title, xlabel=time, ylabel="Share of events")
        if fitted and len(own["fits"]):
            _fitted(row[0], own["curves"])
            _profiles(row[1], own["profiles"], own["fits"], settings.level)
        elif fitted:
            row[1].set_axis_off()
    legend_above(figure)
    level = percent(settings.level)
    caption = (
        "share of events by each time, among those no later than the longest truncation time. "
        f"The band joins the pointwise {level} intervals of Lynden-Bell's estimate."
    )
    if fitted:
        caption = (
            f"Left: the {caption} Right: the profile log-likelihood of the scale, less its "
            f"supremum. Scales above the thin line form the {level} interval."
            + " Fits on the boundary all draw the same power law."
            * bool(results.tables["fits"].groupby("group")["on_boundary"].sum().max() > 1)
        )
    section.figure("curves", figure, caption if fitted else f"The {caption}")


def _lynden_bell(axes: Axes, steps: pd.DataFrame, horizon: float) -> None:
    steps = steps.iloc[:: -(len(steps) // _MOST_STEPS + 1)].iloc[::-1]
    times = [0, *steps["time"], horizon]
    low, cdf, high = ([0, *steps[name], 1] for name in ("low", "cdf", "high"))
    axes.fill_between(times, low, high, step="post", color=SHADE, linewidth=0)
    axes.step(times, cdf, "-", where="post", color=BLACK, linewidth=0.9, label="Lynden-Bell")
    axes.set(xlim=(0, horizon or 1), ylim=(0, 1.03))


def _fitted(axes: Axes, curves: pd.DataFrame) -> None:
    first = curves["family"].iloc[0]
    for (family, likelihood), rows in curves.groupby(["family", "likelihood"], sort=False):
        if likelihood == "conditional":
            axes.plot(rows["time"], rows["cdf"], label=family.capitalize(), **_LINES[family])
        elif family == first:
            label = f"Naive {NAMES[family]}"
            axes.plot(rows["time"], rows["cdf"], "-.", color=GREY, linewidth=1, label=label)


def _profiles(axes: Axes, profiles: pd.DataFrame, fits: pd.DataFrame, level: float) -> None:
    cut = -(NormalDist().inv_cdf((1 - level) / 2) ** 2) / 2
    floor = 3 * min(cut, -1)
    for family, rows in profiles.groupby("family", sort=False):
        axes.plot(rows["scale"], rows["log_likelihood"], **_LINES[family])
    axes.axhline(cut, color=GREY, linewidth=0.6, linestyle="-")
    seen = profiles.loc[profiles["log_likelihood"] > floor, "scale"]
    lows = fits.loc[fits["likelihood"] == "conditional", "scale_low"]
    ends = np.log([seen.min(), min(seen.max(), 1e4 * lows.max())])
    limits = np.exp(ends + np.array([-0.08, 0.03]) * (np.ptp(ends) or 1))
    axes.set(xscale="log", xlim=limits, ylim=(floor, -0.06 * floor))
    axes.xaxis.set_major_locator(LogLocator(numticks=5))
    axes.set(xlabel="Scale", ylabel="Profile log-likelihood")

"""The cost of conditioning a 2×2 table, and the cost of not doing so."""

import pandas as pd
from matplotlib.axes import Axes

from fourfold.core.formatting import plain
from fourfold.plots.style import BLACK, BLUE, GREY, MARKERS, VERMILION, axes_or_new


def lost_shares(loss: pd.DataFrame, ax: Axes | None) -> Axes:
    """The share of information lost, by the size of an arm, for each odds ratio."""
    axes, lossy = axes_or_new(ax), loss[loss["lost_share"] > 0]
    for index, (ratio, rows) in enumerate(lossy.groupby("odds_ratio")):
        style = {"marker": MARKERS[index % len(MARKERS)], "label": f"Odds ratio {plain(ratio)}"}
        axes.plot(rows["per_arm"], 100 * rows["lost_share"], markersize=3, **style)
    axes.set(xlabel="Size of each arm", ylabel="Information lost (%)")
    if len(lossy):
        axes.set(xscale="log", yscale="log")
    return axes


def marginal_by_degree(degrees: pd.DataFrame, ax: Axes | None) -> Axes:
    """The marginal information left as polynomials are projected out."""
    axes, positive = axes_or_new(ax), degrees[degrees["marginal"] > 0]
    axes.plot(positive["degree"], positive["marginal"], "o-", color=BLACK, markersize=3)
    axes.set(xlabel="Degree of the polynomials removed", ylabel="Marginal information")
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    if len(positive):
        axes.set(yscale="log")
    return axes


def pair_estimates(quantiles: pd.DataFrame, ax: Axes | None, odds_ratio: float) -> Axes:
    """The median and the outer quantiles of both estimates, by the number of pairs."""
    axes = axes_or_new(ax)
    for estimator, colour, line in (("conditional", BLUE, "-"), ("unconditional", VERMILION, "--")):
        table = quantiles.pivot(index="pairs", columns="quantile", values=estimator)
        low, median, high = table.clip(1e-12, 1e12).to_numpy().T
        axes.fill_between(table.index, low, high, color=colour, alpha=0.18, linewidth=0)
        axes.plot(table.index, median, line, color=colour, label=estimator.capitalize())
    axes.axhline(odds_ratio, color=GREY, linewidth=0.7, linestyle=":")
    axes.set(xscale="log", yscale="log", xlabel="Pairs", ylabel="Estimated odds ratio")
    lowest, highest = sorted([odds_ratio, odds_ratio**2])
    axes.set(ylim=(lowest / 4, highest * 4), xmargin=0)
    return axes


def set_limits(limits: pd.DataFrame, ax: Axes | None) -> Axes:
    """Where the estimates tend in many matched sets, by the true odds ratio."""
    axes = axes_or_new(ax)
    for size, rows in limits.groupby("per_arm"):
        true, reached = rows["odds_ratio"], rows["unconditional"]
        axes.plot(true, reached, "--", color=VERMILION, linewidth=1)
        end = true.iloc[-1], reached.iloc[-1]
        axes.annotate(
            f"{size} + {size}", end, (3, 0), textcoords="offset points", va="center", size=7
        )
        if size == 1:
            axes.plot(true, rows["conditional"], "-", color=BLUE)
    axes.set(xscale="log", yscale="log", xlabel="True odds ratio", ylabel="Limit of the estimate")
    return axes

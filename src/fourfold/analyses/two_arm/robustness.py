"""Showing what it would take to overturn a trial's conclusion."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.two_arm.settings import Settings
from fourfold.analyses.two_arm.wording import (
    SCALES,
    STARTS,
    arm_name,
    conclusion_phrase,
    criterion_name,
)
from fourfold.core.formatting import count, listed, number, percent, pvalue
from fourfold.plots.forest import shortened
from fourfold.plots.style import BLACK, BLUE, GREY, ORANGE, SHADE, legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

# Dark, light and middling, so that they stay apart in grey.
_COLOURS = {-1: ORANGE, 0: "0.95", 1: BLUE}
_PANELS = {"treated": "Treated arm", "control": "Control arm", "opposite": "Both, opposite ways"}


def tipping_grid(settings: Settings, results: Results, row: Any, section: Section) -> None:
    if "tipping-grid" not in results.tables:
        section.say("The trial is too large to test every way to fill in the missing outcomes.")
        return
    if settings.tipping.start == "observed" and "imor" not in results.tables:
        section.say("The observed outcomes alone allow no test, so there is no result to overturn.")
        return
    found, cells = results.summary["tipping"], results.tables["tipping-grid"]
    opening = (
        f"With {STARTS[settings.tipping.start]}, {criterion_name(settings)} "
        f"{conclusion_phrase(row.conclusion, arm_name(settings, row, 'treated'))} "
        f"(p {'< 10⁻³⁰⁰' if row.pvalue < 1e-300 else f'= {pvalue(row.pvalue)}'}). "
        f"Of the {count(row.completions)} ways to fill in the missing outcomes, "
    )
    changes = found["fewest_changes"]
    start = (STARTS | {"observed": "the observed risks"})[settings.tipping.start]
    if changes is None:
        section.say(opening, "none overturns that conclusion (", Ref("tipping"), ").")
    else:
        nearest = (
            f"Starting with {start}, it takes {count(changes, 'changed outcome')} to reach one."
            if changes
            else "Even the one at the observed risks does."
        )
        overturning = f"{count(row.overturning)} would overturn that conclusion ("
        section.say(opening, overturning, Ref("tipping"), f"). {nearest}")

    figure, axes = panels(height=2.4)
    _draw_verdicts(axes, cells, settings, row)
    ring = {"color": BLACK, "markersize": 6, "linestyle": "", "clip_on": False}
    axes.plot(row.start_control, row.start_treated, "o", mfc="white", label="Start", **ring)
    if changes:
        place = row.nearest_control, row.nearest_treated
        axes.plot(*place, "X", mec="white", mew=0.5, label="Nearest that overturns", **ring)
    treated, control = (shortened(arm_name(settings, row, side), 26) for side in ARMS)
    axes.set(
        xlabel=f"Events among the {count(row.control_missing)} missing in {control}",
        ylabel=f"Events among the {count(row.treated_missing)} missing\nin {treated}",
    )
    legend_above(figure)
    thinned = " Evenly spaced cells stand for the rest." * (len(cells) < row.completions)
    section.figure(
        "tipping",
        figure,
        f"The tipping grid of {criterion_name(settings)}. Each cell fills in the missing outcomes "
        f"one way, and its shade is the verdict on the risk in {treated}. Changes are counted from "
        f"the start, which has {start}.{thinned}",
    )
    section.compare("fewest-changes", "Fewest changed outcomes that overturn the result", changes)


def _draw_verdicts(axes: Axes, cells: pd.DataFrame, settings: Settings, row: Any) -> None:
    grid = cells.pivot(index="treated_events", columns="control_events", values="verdict")
    axes.imshow(
        grid,
        cmap=ListedColormap(list(_COLOURS.values())),
        vmin=-1,
        vmax=1,
        origin="lower",
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, row.control_missing + 0.5, -0.5, row.treated_missing + 0.5),
    )
    names = {1: "Higher", 0: "No difference shown", -1: "Lower"}
    if settings.tipping.margin is not None:
        names = {1: "Non-inferior", 0: "Not shown non-inferior", -1: "Non-inferior"}
    for verdict in sorted(cells["verdict"].unique(), reverse=True):
        axes.fill([], [], color=_COLOURS[verdict], ec=GREY, lw=0.4, label=names[verdict])
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))


def imor_sensitivity(settings: Settings, results: Results, row: Any, section: Section) -> None:
    if "imor" not in results.tables:
        section.say("An arm has no observed outcome, so there are no observed odds for an IMOR.")
        return
    treated, control = (arm_name(settings, row, side) for side in ARMS)
    points = {name: results.summary["tipping"][f"imor_{name}"] for name in _PANELS}
    places = {
        "treated": f"in {treated} alone",
        "control": f"in {control} alone",
        "opposite": f"in {treated} with its reciprocal in {control}",
    }
    tips = [f"{number(k)} {places[name]}" for name, k in points.items() if k is not None]
    holds = [places[name] for name, k in points.items() if k is None]
    sentences = [f"That changes at an IMOR of {', or of '.join(tips)}"] * bool(tips)
    sentences += [f"No IMOR {listed(holds, 'or')} changes it"] * bool(holds)
    test = "the test" if "tipping-grid" in results.tables else criterion_name(settings)
    section.say(
        f"Under MAR, {test} {conclusion_phrase(row.mar_conclusion, treated)}. "
        f"{'. '.join(sentences)} (",
        Ref("imor"),
        ").",
    )
    section.limitation(
        "The data cannot say which IMOR is plausible; that is the reader's judgement."
    )
    _draw_sensitivity(settings, results.tables["imor"], points, row, section)


def _draw_sensitivity(
    settings: Settings, table: pd.DataFrame, points: dict[str, Any], row: Any, section: Section
) -> None:
    scale = SCALES[settings.measure]
    null = scale.no_effect if np.isnan(row.null) else row.null
    values = np.append(table[["estimate", "low", "high"]], null)
    values = values[np.isfinite(values) & ((values > 0) | (not scale.log))]
    edges = (values.min() / 10, values.max() * 10) if scale.log else (-1, 1)
    figure, each = panels(1, 3, height=2.1, sharex=True, sharey=True)
    for axes, (name, title) in zip(each, _PANELS.items(), strict=True):
        rows = table[table["direction"] == name]
        band = rows["low"].clip(*edges), rows["high"].clip(*edges)
        axes.fill_between(
            rows["imor"], *band, color=SHADE, label=f"{percent(settings.level)} interval"
        )
        axes.plot(rows["imor"], rows["estimate"], color=BLUE, label="Estimate")
        label = "No effect" if null == scale.no_effect else "Margin"
        axes.axhline(null, color=GREY, linewidth=0.8, linestyle=":", label=label)
        if points[name] is not None and 0 < points[name] < np.inf:
            axes.axvline(points[name], color=BLACK, lw=0.9, linestyle="--", label="Tipping IMOR")
        axes.set(title=title, xlabel="IMOR", xscale="log", yscale="log" if scale.log else "linear")
        axes.margins(x=0)
    each[0].set(ylabel=scale.name.capitalize())
    legend_above(figure)
    section.figure(
        "imor",
        figure,
        f"The {scale.name} as the odds of the event among the missing become IMOR times the "
        "observed odds. In the first two panels the other arm is missing at random (IMOR 1); in "
        "the third the control arm has the reciprocal. A dashed line marks the change of verdict "
        f"nearest to 1, by {criterion_name(settings)}. The band is the delta-method interval or, "
        "where a risk is 0 or 1, the melded one.",
    )

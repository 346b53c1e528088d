from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from fourfold.analyses.corroboration.groups import show_groups
from fourfold.analyses.corroboration.render import offer_bounds
from fourfold.analyses.ecological.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import UNDEFINED, count, interval, number
from fourfold.plots.style import BLACK, BLUE, VERMILION, legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

MOST_DRAWN = 1_000
_TRUTH = {"color": VERMILION, "linestyle": "", "marker": "o", "markeredgewidth": 0}


def render(settings: Settings, results: Results, section: Section) -> None:
    summary, name = results.summary, settings.group_name or " + ".join(settings.group)
    section.limitation("Ecological bounds take the counts as exact, and describe only these units.")
    with section.one_paragraph():
        section.say(
            f"There {'is' if summary['units'] == 1 else 'are'} {count(summary['units'], 'unit')} "
            f"with {count(summary['people'], 'person', 'people')}, of whom "
            f"{number(100 * summary['group_share'])}% are in the group ({name}) and "
            f"{number(100 * summary['event_share'])}% have the event."
        )
        if summary["bounds"] is None:
            reading = (
                "The group is absent from every unit, so its share with the event is undefined."
            )
            section.say(reading)
            section.finding(reading)
            return
        _bounds(summary, name, section)
        _figure(results, name, section)
        if settings.by:
            _districts(results.tables["districts"], settings.by, section)
    offer_bounds(section, summary)


def _bounds(summary: dict[str, Any], name: str, section: Section) -> None:
    bounds, others = summary["bounds"], summary["others"]["bounds"]
    if others is None:
        reading = "there is no one else to compare it with"
    elif max(bounds["low"] - others["high"], others["low"] - bounds["high"]) > 1e-12:
        side = "higher" if bounds["low"] > others["high"] else "lower"
        reading = f"it is {side} than the others' share, whoever has the event in each unit"
    else:
        reading = "these counts alone do not show that it differs from the others' share"
    stated = f"The units bound the group's share with the event by {interval(bounds)}: {reading}"
    section.finding(f"{stated}.")
    section.say(
        f"{stated} (",
        Ref("bounds"),
        f"). The overall totals alone would give {interval(summary['bounds_from_totals'])}.",
    )
    if "truth" in summary:
        section.say(
            f"The true share is {number(summary['truth'])}, where independence within each unit "
            f"would give {number(summary['estimate'])}."
        )
    if absent := summary["absent_from"]:
        section.say(
            f"The group is absent from {count(absent, 'unit')}, where its share is undefined."
        )
    rows = [summary, summary["others"]]
    columns = {
        "People": [name, "All others"],
        **{
            heading: [interval(row[key]) if row[key] else UNDEFINED for row in rows]
            for heading, key in (
                ("From the units", "bounds"),
                ("From totals", "bounds_from_totals"),
            )
        },
        "If independent": [number(row["estimate"]) for row in rows],
    }
    if "truth" in summary:
        columns["True share"] = [number(row["truth"]) for row in rows]
    section.table(
        "bounds",
        columns,
        "Bounds on the share with the event, from each unit's counts and from the overall totals "
        "alone. Independence means that, within a unit, the group has the event as often as the "
        "others.",
    )


def _figure(results: Results, name: str, section: Section) -> None:
    summary, units = results.summary, results.tables["units"]
    present = units[units["group"] > 0]
    present = present.assign(share=present["group"] / present["total"])
    step = -(-len(present) // MOST_DRAWN)
    drawn = present.sort_values("share", kind="stable").iloc[::step]
    figure, (tomography, by_size) = panels(1, 2, height=2.8)
    width = float(np.clip(5 / np.sqrt(len(drawn)), 0.2, 1.1))
    _tomography(tomography, drawn.dropna(subset="others_bounds_low"), summary, width)
    by_size.vlines(
        drawn["share"], drawn["bounds_low"], drawn["bounds_high"], color=BLUE, linewidth=width
    )
    ends = drawn[["bounds_low", "bounds_high"]]
    by_size.plot(drawn["share"], ends, "_", color=BLUE, markersize=3 * width, markeredgewidth=width)
    by_size.set(xlabel="Group's share of the unit", ylabel="Share with the event, group")
    if "truth" in summary:
        size = 2 + 1.5 * width
        for axes, x, y in (
            (tomography, "true_share", "others_true_share"),
            (by_size, "share", "true_share"),
        ):
            axes.plot(drawn[x], drawn[y], markersize=size, label="A unit's true shares", **_TRUTH)
    legend_above(figure)
    section.say(Ref("tomography"), " shows what each unit contributes.")
    section.figure(
        "tomography",
        figure,
        f"Left: the tomography plot. Each unit that has both the group ({name}) and others is a "
        "line, whose points are the pairs of shares that fit its counts; a steep line says much "
        "about the group. Right: each unit's bounds for the group, against the group's share of "
        "its people." + f" One unit in every {step:,} is drawn." * (step > 1),
    )


def _tomography(axes: Axes, units: pd.DataFrame, summary: dict[str, Any], width: float) -> None:
    group, others = summary["bounds"], summary["others"]["bounds"]
    if others:
        corner, sides = (group["low"], others["low"]), (group, others)
        spans = (side["high"] - side["low"] for side in sides)
        box: dict[str, Any] = {"fill": False, "edgecolor": BLACK, "linewidth": 1.1, "zorder": 3}
        axes.add_patch(Rectangle(corner, *spans, label="Overall bounds", **box))
    ends = units[["bounds_low", "others_bounds_high", "bounds_high", "others_bounds_low"]]
    lines = ends.to_numpy(float).reshape(-1, 2, 2)
    axes.add_collection(LineCollection(list(lines), color=BLUE, linewidth=width, label="A unit"))
    points = lines[(lines[:, 0] == lines[:, 1]).all(axis=1), 0]
    axes.plot(*points.T, "+", color=BLUE)
    axes.autoscale()
    axes.set(xlabel="Share with the event, group", ylabel="Share with the event, others")


def _districts(districts: pd.DataFrame, by: str, section: Section) -> None:
    section.say(f"The bounds by {by} are in ", Ref("forest"), " and ", Ref("groups"), ".")
    show_groups(
        section,
        districts.assign(group=districts["district"]),
        by=by,
        counts={
            "Units": map(count, districts["units"]),
            "People in the group": map(count, districts["group"]),
        },
        theta_label="Share of the group with the event",
        level=None,
        estimate_name="If independent",
    )

"""One forest plot and one table for the groups of `by`, in any kind with bounds."""

from collections.abc import Iterable, Mapping

import pandas as pd

from fourfold.core.formatting import interval, number, percent
from fourfold.plots.forest import MOST_ROWS, forest, forest_height, shortened
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels

MOST_DRAWN = 500  # finer than this, a page shows no more


def show_groups(
    section: Section,
    groups: pd.DataFrame,
    *,
    by: str,
    counts: Mapping[str, Iterable[str]],
    theta_label: str,
    level: float | None,
    estimate_name: str,
    null: float | None = None,
    log: bool = False,
) -> None:
    """Adds the figure "forest" and the table "groups", for the caller's text to refer to.

    `groups` has the columns group, bounds_low, bounds_high, interval_low, interval_high and
    estimate. `counts` are formatted columns that the table shows after the group's name. With
    no `level` there are no intervals.
    """
    bounds = ["bounds_low", "bounds_high"]
    intervals = ["interval_low", "interval_high"] if level else bounds
    interval_name = f"{percent(level)} interval" if level else ""
    drawn, order = groups, ""
    if len(groups) > MOST_ROWS:
        step = -(-len(groups) // MOST_DRAWN)
        drawn = groups.sort_values(bounds, kind="stable").iloc[::step]
        order = " The groups are too many to name, and stand in the order of their lower bounds."
        order += f" One in every {step:,} is drawn." * (step > 1)
    figure, axes = panels(height=forest_height(len(drawn)) if not order else 3.2)
    forest(
        axes,
        list(map(str, drawn["group"])),
        drawn[intervals],
        estimates=drawn["estimate"].astype(float),
        bounds=drawn[bounds],
        null=null,
        log=log,
        names=(interval_name, estimate_name, "Bounds"),
    )
    axes.set(xlabel=shortened(theta_label, 60), ylabel=shortened(by, 10 + 3 * len(drawn)))
    legend_above(figure)
    what, caution = f"Bounds by {by}.", ""
    columns = {**counts, "Bounds": map(interval, groups[bounds].to_numpy().tolist())}
    if level:
        what = f"Bounds and {percent(level)} confidence intervals by {by}."
        caution = " Each interval holds for its own group, not for all at once."
        columns[interval_name] = map(interval, groups[intervals].to_numpy().tolist())
    columns[estimate_name] = map(number, groups["estimate"].astype(float))
    section.figure("forest", figure, what + caution + order)
    heading = f"Group ({by})" if by in columns else by
    section.table("groups", {heading: map(str, groups["group"]), **columns}, what)

"""One forest plot and one table for the groups of `by`, in any kind with bounds."""

from collections.abc import Iterable, Mapping

import pandas as pd

from fourfold.core.formatting import interval, number, percent
from fourfold.plots.bounds import BOUNDS, INTERVAL, are_estimates, bounds_forest, drawn_one_in
from fourfold.plots.forest import MOST_ROWS, forest_height
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Section
from fourfold.publishing.style import panels


def bounds_columns(
    rows: pd.DataFrame, level: float | None, estimate_name: str
) -> dict[str, list[str]]:
    """The printed columns of bounds, intervals if there is a `level`, and estimates."""
    columns = {"Bounds": list(map(interval, rows[BOUNDS].to_numpy().tolist()))}
    estimates = list(map(number, rows["estimate"].astype(float)))
    if points := are_estimates(rows):
        columns = {"Estimate": estimates}
    if level:
        columns[f"{percent(level)} interval"] = list(
            map(interval, rows[INTERVAL].to_numpy().tolist())
        )
    return columns if points else columns | {estimate_name: estimates}


def direction(low: float, high: float, null: float) -> str:
    """Whether a range lies wholly "higher" or "lower" than `null`. Empty if neither."""
    return "higher" if low > null else "lower" if high < null else ""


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
    order = ""
    if len(groups) > MOST_ROWS:
        order = " The groups are too many to name, and stand in the order of their lower bounds."
        if (step := drawn_one_in(len(groups))) > 1:
            order += f" One in every {step:,} is drawn."
    figure, axes = panels(height=3.2 if order else forest_height(len(groups)))
    bounds_forest(
        axes,
        groups,
        level=level,
        estimate_name=estimate_name,
        label=theta_label,
        by=by,
        null=null,
        log=log,
    )
    legend_above(figure)
    shown = "Estimates" if are_estimates(groups) else "Bounds"
    what, caution = f"{shown} by {by}.", ""
    columns = {**counts, **bounds_columns(groups, level, estimate_name)}
    if level:
        what = f"{shown} and {percent(level)} confidence intervals by {by}."
    if level and len(groups) > 1:
        caution = " Each interval holds for its own group, not for all at once."
    section.figure("forest", figure, what + caution + order)
    heading = f"Group ({by})" if by in columns else by
    section.table("groups", {heading: map(str, groups["group"]), **columns}, what)

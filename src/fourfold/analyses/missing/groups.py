"""What the section says of the groups of `by`, and of their differences."""

from typing import Any

import pandas as pd

from fourfold.analyses.corroboration.groups import bounds_columns, direction, show_groups
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, interval, listed, number, percent
from fourfold.plots.bounds import bounds_forest
from fourfold.plots.forest import MOST_ROWS, forest_height
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

ESTIMATE = "Under MCAR"


def describe_groups(settings: Settings, results: Results, section: Section, label: str) -> None:
    groups, summary = results.tables["groups"], results.summary
    by, unknown = settings.data.name_of(settings.by), sum(summary["unknown_group"].values())
    place = " (", Ref("forest"), ", ", Ref("groups"), ")."
    section.say(f"By {by} the records fall into {count(len(groups), 'group')}", *place)
    if unknown:
        section.say(
            f"The group is unknown for {count(unknown, 'record')}. A group's bounds allow that "
            "such a record may belong to it; its counts and its estimate leave the record out."
        )
    section.say(_comparison(summary, unknown))
    if "degrees_of_freedom" in groups:
        section.say("Each is analysed as a domain of the whole design.")
        if blind := (groups["degrees_of_freedom"] == 0).sum():
            section.say(
                f"In {count(blind)} of them the design leaves no degree of freedom, so nothing "
                "measures the sampling error and the interval runs from 0 to 1."
            )
    show_groups(
        section,
        groups,
        by=by,
        counts=_counts(settings, groups, list(summary["counts"])),
        theta_label=label,
        level=settings.level,
        estimate_name=ESTIMATE,
    )
    if "differences" in results.tables:
        _differences(settings, results, section, by)


def _comparison(summary: dict[str, Any], unknown: int) -> str:
    if summary["groups"] == 1:
        return "There is only one group, so nothing can be compared."
    unseen = ["outcomes"] if summary["counts"]["missing"] else []
    unseen += ["groups"] if unknown else []
    if not unseen:
        verdict = "are all the same" if summary["bounds_overlap"] else "are not all the same"
        return f"In this sample their shares {verdict}; the intervals allow for chance."
    if summary["bounds_overlap"]:
        return "One value of θ lies within the bounds of all groups, so these do not rank them."
    return (
        "No one value of θ lies within the bounds of all groups, so in this sample they differ "
        f"whatever the missing {' and '.join(unseen)} are; the intervals show the part that "
        "chance may play."
    )


def _counts(settings: Settings, groups: pd.DataFrame, cells: list[str]) -> dict[str, list[str]]:
    """Counts of events would not give weighted bounds, so they are not shown beside them."""
    if not settings.weights:
        return {cell.capitalize(): list(map(count, groups[cell])) for cell in cells}
    return {
        "Records, unweighted": list(map(count, groups[cells].sum(axis=1))),
        "Missing, weighted": [percent(share, 1) for share in groups["missing_share"]],
    }


def _differences(settings: Settings, results: Results, section: Section, by: str) -> None:
    rows, reference = results.tables["differences"], f"“{results.summary['reference']}”"
    level, place = percent(settings.level), (" (", Ref("difference-forest"), ", ")
    what = f"{'weighted ' if settings.weights else ''}share of events"
    sides = [direction(row.interval_low, row.interval_high, 0) for row in rows.itertuples()]
    if len(rows) == 1:
        row = next(rows.itertuples())
        size = f"lies in {interval((row.bounds_low, row.bounds_high))}"
        if row.bounds_low == row.bounds_high:
            size = f"is {number(row.bounds_low)}"
        sentence = (
            f"The {what} in “{row.group}” less that in {reference} {size}, and its {level} "
            f"confidence interval is {interval((row.interval_low, row.interval_high))}"
        )
    else:
        found = [
            f"{side} in {count(sides.count(side))}" for side in ("higher", "lower") if side in sides
        ]
        sentence = (
            f"Of {count(len(rows))} groups, the {level} confidence intervals show the {what} to be "
            f"{listed(found) or 'different in none'}, compared with {reference}"
        )
    section.say(sentence, *place, Ref("differences"), ").")
    section.finding(f"{sentence}.")
    figure, axes = panels(height=forest_height(len(rows)) if len(rows) <= MOST_ROWS else 3.2)
    label = f"Difference from {reference}"
    bounds_forest(
        axes, rows, level=settings.level, estimate_name=ESTIMATE, label=label, by=by, null=0
    )
    legend_above(figure)
    caption = f"Each group's {what} less that in {reference}."
    caution = " Each interval holds for its own difference, not for all at once."
    section.figure("difference-forest", figure, caption + caution if len(rows) > 1 else caption)
    columns = bounds_columns(rows, settings.level, ESTIMATE)
    section.table("differences", {"Group": map(str, rows["group"]), **columns}, caption)

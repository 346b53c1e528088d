from typing import Any

from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.two_arm.groups import compare_groups
from fourfold.analyses.two_arm.sensitivity import imor_sensitivity, tipping_grid
from fourfold.analyses.two_arm.settings import Settings
from fourfold.analyses.two_arm.wording import INDEPENDENCE, SCALES, arm_name, counts_of
from fourfold.core.formatting import count, interval, number, percent
from fourfold.publishing.section import Ref, Section


def render(settings: Settings, results: Results, section: Section) -> None:
    section.limitation(INDEPENDENCE)
    if "curve" not in results.tables:
        with section.one_paragraph():
            compare_groups(settings, results, section)
        return
    row = next(results.tables["tipping"].itertuples())
    shared.offer_bounds(section, results.summary)
    with section.one_paragraph():
        _bounds(settings, results, row, section)
        if settings.curves:
            section.say(f"{shared.peak_sentence(results.summary)} (", Ref("curve"), ").")
            _curve(settings, results, section)
        shared.tests(section, results.tables["tests"])
        shared.level_sets(section, results.tables["level-sets"], settings.normal_step)
    if not row.treated_missing + row.control_missing:
        section.say("No outcome is missing, so no assumption about them can change the result.")
        return
    with section.one_paragraph():
        tipping_grid(settings, results, row, section)
        imor_sensitivity(settings, results, row, section)


def _direction(ends: dict[str, float], no_effect: float) -> str:
    return "higher" if ends["low"] > no_effect else "lower" if ends["high"] < no_effect else ""


def _bounds(settings: Settings, results: Results, row: Any, section: Section) -> None:
    summary, scale = results.summary, SCALES[settings.measure]
    treated, control = (arm_name(settings, row, side) for side in ARMS)
    sizes = []
    for side, name in zip(ARMS, (treated, control), strict=True):
        events, _, missing = cells = counts_of(row, side)
        sizes.append(
            f"{count(events, 'event')} and {count(missing, 'missing outcome')} among the "
            f"{count(sum(cells))} in {name}"
        )
    bounded, covered = (_direction(summary[k], scale.no_effect) for k in ("bounds", "interval"))
    if covered:
        reading = f"the risk is {covered} in {treated}, whatever the missing outcomes are"
    elif bounded:
        reading = (
            f"the sample's risk is {bounded} in {treated} whatever the missing outcomes are, "
            "but chance may account for that"
        )
    else:
        reading = "the data alone do not say which arm has the higher risk"
    estimate = summary["observed_estimate"]
    observed = "no estimate" if estimate is None else number(estimate)
    section.say(
        f"We count {sizes[0]}, and {sizes[1]}. The observed outcomes give {observed} for the "
        f"{scale.name} θ of the first arm against the second. Its bounds are "
        f"{interval(summary['bounds'])}, with the {percent(settings.level)} interval "
        f"{interval(summary['interval'])} (",
        Ref("bounds"),
        f"): {reading}.",
    )
    section.finding(f"The bounds on the {scale.name} are {interval(summary['bounds'])}: {reading}.")
    rows = list(results.tables["bounds"].itertuples())
    section.table(
        "bounds",
        {
            "Measure": [SCALES[r.measure].name.capitalize() for r in rows],
            "Observed outcomes": [number(r.estimate) for r in rows],
            "Bounds": [interval((r.bounds_low, r.bounds_high)) for r in rows],
            f"{percent(settings.level)} interval": [
                interval((r.interval_low, r.interval_high)) for r in rows
            ],
        },
        f"The risk in {treated} against that in {control}. The bounds and the melded confidence "
        "interval assume nothing about the missing outcomes.",
    )


def _curve(settings: Settings, results: Results, section: Section) -> None:
    scale = SCALES[settings.measure]
    caption = (
        f"{shared.curve_method(results)} corroboration of the {scale.name}: the chance that the "
        "bounds of a resampled trial contain each value."
    )
    shared.curve_figure(
        section,
        results,
        f"θ, the {scale.name}",
        caption,
        name="curve",
        height=1.9,
        null=scale.no_effect,
        log=scale.log,
    )

from typing import Any

from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.corroboration.groups import bounds_columns
from fourfold.analyses.layouts import CELLS
from fourfold.analyses.products import Results
from fourfold.analyses.two_arm.wording import SCALES
from fourfold.analyses.two_way.settings import Settings
from fourfold.core.formatting import count, interval, number, percent
from fourfold.publishing.section import Ref, Section

_NAMES = {"joint": "chance of both events"} | {key: scale.name for key, scale in SCALES.items()}


def render(settings: Settings, results: Results, section: Section) -> None:
    if not section.described:  # the true value was that of another table
        results = results._replace(
            summary={k: v for k, v in results.summary.items() if k != "truth"}
        )
    section.limitation(shared.INDEPENDENCE)
    shared.offer_bounds(section, results.summary)
    exposure, outcome = (f"“{settings.data.name_of(name)}”" for name in settings.columns())
    with section.one_paragraph():
        _counts(results.summary, exposure, outcome, section)
        _bounds(settings, results, exposure, outcome, section)
        _assumptions(results.summary, section)
        # With nothing missing the bounds are one point, of which corroboration says little.
        if _has_gaps(results.summary) or settings.curve_keys():
            _corroboration(settings, results, section)


def _has_gaps(summary: dict[str, Any]) -> bool:
    return bool(summary["complete"] < summary["records"])


def _counts(summary: dict[str, Any], exposure: str, outcome: str, section: Section) -> None:
    counts = summary["counts"]
    section.say(
        f"Of {count(summary['records'], 'record')}, {count(summary['complete'])} have known "
        f"values of both {exposure} and {outcome} (",
        Ref("counts"),
        ").",
    )
    headings = f"{outcome}: event", "Nonevent", "Missing"
    columns = {
        heading: [count(row[cell]) for row in counts.values()]
        for heading, cell in zip(headings, CELLS, strict=True)
    }
    caption = f"Records by {exposure}, in rows, and {outcome}, in columns."
    shares = summary["row_bounds"].values()
    if _has_gaps(summary):
        columns["Bounds on the share of events"] = [*map(interval, shares), ""]
        caption += (
            " A row's bounds allow for the records of the last row, any of which may belong to it."
        )
    else:
        columns["Share of events"] = [*(number(share["low"]) for share in shares), ""]
    section.table("counts", {exposure: map(str.capitalize, counts), **columns}, caption)


def _bounds(
    settings: Settings, results: Results, exposure: str, outcome: str, section: Section
) -> None:
    summary, table, name = results.summary, results.tables["bounds"], _NAMES[settings.measure]
    compared = f" of {outcome}, first row against second," if settings.measure in SCALES else ""
    bounds = interval(summary["bounds"])
    stated = f"The bounds on θ, the {name}{compared or ','} are {bounds}"
    finding = f"The data alone bound the {name} by {bounds}"
    columns = bounds_columns(table, settings.level, "Under MCAR")
    caption = (
        f"A contrast compares the risk of {outcome} between records with and without the event of "
        f"{exposure}."
    )
    if _has_gaps(summary):
        columns["Under MAR"] = list(map(number, table["mar_estimate"]))
        caption += (
            " Bounds and intervals assume nothing about what is missing. The estimate under MCAR "
            "takes the complete records alone, and that under MAR takes all."
        )
    elif summary["bounds"]["low"] == summary["bounds"]["high"]:  # an empty row leaves them apart
        estimate = number(summary["bounds"]["low"])
        stated = f"The estimate of θ, the {name}{compared or ','} is {estimate}"
        finding = f"Nothing is missing, and the estimate of the {name} is {estimate}"
    limits = f"{percent(settings.level)} interval {interval(summary['interval'])}"
    section.say(f"{stated}, with the {limits} (", Ref("bounds"), ").")
    if "truth" in summary:
        place = shared.place_of_truth(summary)
        finding += f"; the true value, {number(summary['truth'])}, is {place}"
    section.finding(f"{finding}.")
    measures = [_NAMES[measure].capitalize() for measure in table["measure"]]
    section.table("bounds", {"Measure": measures, **columns}, caption)


def _assumptions(summary: dict[str, Any], section: Section) -> None:
    low, high = shared.ends(summary["bounds"])
    picks = {}
    for name in ("mcar", "mar"):
        value = summary[f"{name}_estimate"]
        picks[name] = "no estimate" if value is None else number(value)
        if value is not None and not low - 1e-9 <= value <= high + 1e-9:
            picks[name] += ", which is outside the bounds"
        section.compare(f"{name}-estimate", f"θ under {name.upper()}", value)
    if _has_gaps(summary):
        section.say(
            f"Taking values to be missing completely at random (MCAR) gives {picks['mcar']}; "
            f"taking them to be missing at random (MAR) gives {picks['mar']}."
        )
    if "truth" in summary:
        place = shared.place_of_truth(summary)
        section.say(f"The true value is {number(summary['truth'])}, which is {place}.")


def _corroboration(settings: Settings, results: Results, section: Section) -> None:
    summary, label = results.summary, f"θ, the {_NAMES[settings.measure]}"
    scale = SCALES.get(settings.measure)
    null, log = (scale.no_effect, scale.log) if scale else (None, False)
    shared.peak_and_curve(section, summary, "curves" if settings.curves else None)
    if settings.curves:
        caption = (
            f"{shared.curve_method(results)} corroboration: the chance that the bounds of a new "
            "sample contain each value."
        )
        estimates = {
            f"Under {name}": summary[f"{name.lower()}_estimate"] for name in ("MCAR", "MAR")
        }
        shared.curve_figure(
            section, results, label, caption, null=null, log=log, estimates=estimates
        )
    shared.tests(section, results.tables["tests"])
    shared.level_sets(section, results.tables["level-sets"], settings.normal_step)
    shared.assurance(section, results, label, draw=settings.curves, log=log)

"""The figures, tables and sentences that kinds with a corroboration curve share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fourfold.analyses.corroboration.groups import Columns, intervals
from fourfold.analyses.corroboration.settings import Corroborated
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, interval, listed, number, percent, plain
from fourfold.core.scales import Scale
from fourfold.plots.bounds import mark_values
from fourfold.plots.corroboration import (
    assurance_bars,
    convergence_curves,
    corroboration_curve,
)
from fourfold.publishing.section import Ref, Section

INDEPENDENCE = "Binomial intervals and corroboration take the records to be independent."
# As a heading, and in a sentence.
_INTERVALS = {"shortest": ("Shortest", "the shortest"), "imbens-manski": ("Imbens–Manski",) * 2}


def ends(interval: dict[str, float]) -> tuple[float, float]:
    return interval["low"], interval["high"]


def curve(
    section: Section,
    results: Results,
    scale: Scale,
    caption: str,
    *,
    name: str = "curves",
    height: float = 2.1,
    estimates: dict[str, float | None] | None = None,
) -> None:
    """The peak and the curve, with lines at `estimates` and at the summary's truth, if any."""
    summary = results.summary
    section.say(peak(summary), see=[name])
    top = ends(summary["maximum_set"]), summary["maximum_corroboration"]
    with section.drawing(name, caption, height=height) as axes:
        corroboration_curve(axes, results.tables["curve"], ends(summary["bounds"]), *top, scale)
        mark_values(axes, estimates or {}, summary.get("truth"))


def place_of_truth(summary: dict[str, Any]) -> str:
    bounded, covered = (
        summary[name]["low"] - 1e-12 <= summary["truth"] <= summary[name]["high"] + 1e-12
        for name in ("bounds", "interval")
    )
    if bounded:
        return "inside the bounds"
    return f"outside the bounds {'but inside' if covered else 'and outside'} the interval"


def curve_method(results: Results) -> str:
    return "Exact" if "exact" in results.tables["curve"] else "Normal"


def peak(summary: dict[str, Any]) -> str:
    best = summary["maximum_set"]
    place = f"at {number(best['low'])}" if best["low"] == best["high"] else f"on {interval(best)}"
    name = "Normal corroboration" if summary.get("maximum_method") == "normal" else "Corroboration"
    return f"{name} is highest, {fixed(summary['maximum_corroboration'])}, {place}"


def _by_method(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(method): rows for method, rows in table.groupby("method", sort=False)}


def _yes_or_no(answers: pd.Series) -> list[str]:
    return ["yes" if answer else "no" for answer in answers]


def tests_and_sets(
    section: Section, settings: Corroborated, results: Results, scale: Scale
) -> None:
    """What the study asked of the curve."""
    if settings.test:
        _tests(section, results.tables["tests"], percent(settings.level))
    if settings.h:
        _level_sets(section, results.tables["level-sets"], settings.normal_step)
        _bounds_assurance(section, results, scale, draw=settings.curves)


def _tests(section: Section, table: pd.DataFrame, level: str) -> None:
    methods = _by_method(table)
    first, *_ = methods.values()
    columns: Columns = {"θ": map(plain, first["theta"])}
    if "profile_ratio" in table:
        columns["Profile likelihood ratio"] = map(fixed, first["profile_ratio"])
    for method, rows in methods.items():
        columns[f"Corroboration, {method}"] = map(fixed, rows["corroboration"])
    columns["Rejected"] = _yes_or_no(first["reject"])
    for method, rows in methods.items():
        columns[f"Power, {method}"] = map(fixed, rows["power"].where(rows["reject"]))
    columns[f"In the {level} interval"] = _yes_or_no(first["in_interval"])
    rejected = first[first["reject"]]
    verdict = "rejects none of the values tried"
    if len(rejected):
        values, powers = map(plain, rejected["theta"]), map(fixed, rejected["power"])
        verdict = f"rejects θ = {listed(values)}, with observed power {listed(powers)}"
    section.say(
        "The corroboration test has no significance level: it asks only whether a value lies "
        f"outside the estimated bounds. It {verdict}",
        see=["tests"],
    )
    if len(kept := rejected["theta"][rejected["in_interval"]]):
        section.say(
            f"The {level} interval, which does limit the chance of an error, still holds "
            f"{listed(map(plain, kept))}."
        )
    section.table(
        "tests",
        columns,
        "The corroboration test rejects a value of θ that lies outside the bounds. It has no "
        "significance level, and may reject a true value half the time or more. Its observed "
        "power is one minus the corroboration.",
    )
    for row in table.itertuples():
        at = f"at {plain(row.theta)}"
        for name, value in (("corroboration", row.corroboration), ("power", row.power)):
            key = f"{row.method}-{name}-at-{row.theta:g}"
            section.compare(key, f"{name.capitalize()} {at}, {row.method}", value)


def _assurance(row: Any) -> str:
    error = f" ({number(row.standard_error, 2)})" if row.standard_error else ""
    return fixed(row.assurance) + error


def _level_sets(section: Section, table: pd.DataFrame, normal_step: float | None) -> None:
    methods = _by_method(table)
    first, *_ = methods.values()
    columns: Columns = {"h": map(plain, first["h"])}
    for method, rows in methods.items():
        columns[f"Level set, {method}"] = intervals(rows, ["low", "high"])
        columns[f"Assurance, {method}"] = map(_assurance, rows.itertuples())
        columns[f"Expected set, {method}"] = intervals(rows, ["expected_low", "expected_high"])
    assured = first[first["assurance"] >= 0.95]
    verdict = "No level set tried reaches an assurance of 0.95"
    if len(assured):
        widest = next(assured.nlargest(1, "h").itertuples())
        verdict = (
            f"Of the level sets tried, the widest with an assurance of 0.95 or more is "
            f"{interval((widest.low, widest.high))}, at h = {plain(widest.h)}"
        )
    section.say(verdict, see=["level-sets"])
    caption = (
        "Values of θ whose corroboration is within h of its maximum. Assurance is the chance that "
        "a resample's set lies inside the bounds, and the expected set has that set's mean ends."
    )
    if (table["computation"] == "enumerated").all():
        caption += " All resamples are enumerated."
    else:
        caption += " An assurance with a standard error in parentheses is bootstrapped."
    if (table["curve"] != table["method"]).any():
        caption += " At this size each resample's curve is the normal one, in both assurances."
    if normal_step:
        caption += f" The normal assurance takes θ on a grid of step {plain(normal_step)}."
    section.table("level-sets", columns, caption)
    for row in table.itertuples():
        for key, label, value, error in (
            ("assurance", "Assurance", row.assurance, row.standard_error),
            ("expected-low", "Expected lower end", row.expected_low, 0),
            ("expected-high", "Expected upper end", row.expected_high, 0),
        ):
            name, where = f"{row.method}-{key}-at-{row.h:g}", f"h = {plain(row.h)}, {row.method}"
            section.compare(name, f"{label} at {where}", value, standard_error=error)


def _bounds_assurance(section: Section, results: Results, scale: Scale, *, draw: bool) -> None:
    """The assurance of the bounds themselves, beside that of the level sets."""
    own = results.tables["assurance"].rename(columns={"value": "assurance"})
    value, error = own.loc[0, ["assurance", "standard_error"]]
    section.compare("bounds-assurance", "Assurance of the bounds", value, standard_error=error)
    stated = f"The bounds themselves have an assurance of {fixed(value)}"
    if error:
        stated += f", with a Monte Carlo error of {number(error, 2)}"
    if not draw:
        section.say(f"{stated}.")
        return
    section.say(stated, see=["assurance"])
    (method, sets), *_ = _by_method(results.tables["level-sets"]).items()
    caption = (
        f"Width against assurance. Each bar spans the mean ends of a resample's {method} level "
        "set, or of its bounds, and stands at the chance that it lies inside the observed bounds."
    )
    # A depth that reaches the peak takes in every value, and its bar would dwarf the others.
    too_deep = (sets["h"] >= results.summary["maximum_corroboration"]) & (sets["h"] > 0)
    if too_deep.any():
        caption += " A level set whose h exceeds the peak holds every value, and is not drawn."
    bars = pd.concat([sets[~too_deep], own])
    with section.drawing("assurance", caption, height=2.1) as axes:
        assurance_bars(axes, bars, ends(results.summary["bounds"]), scale)


def offer_bounds(section: Section, summary: dict[str, Any]) -> None:
    section.compare("lower-bound", "Lower bound", summary["bounds"]["low"])
    section.compare("upper-bound", "Upper bound", summary["bounds"]["high"])


def convergence(section: Section, results: Results, scale: Scale, size_is: str) -> None:
    if "convergence" not in results.tables:
        return
    low, high = ends(results.summary["bounds"])
    reading = (
        "More data would sharpen the region without narrowing it: were the fitted law the true "
        "one, corroboration would tend to 1 strictly inside the region and to 0 outside it"
    )
    if low == high:
        reading = (
            "Were the fitted law the true one, the region would be a single point, and with more "
            "data corroboration would tend to 0 at every other value"
        )
    section.say(reading, see=["convergence"])
    caption = f"Exact corroboration as n, {size_is}, grows. The true law is set to the fitted one."
    with section.drawing("convergence", caption, height=2.2) as axes:
        convergence_curves(axes, results.tables["convergence"], (low, high), scale.label)


def coverage(section: Section, table: pd.DataFrame, law_heading: str, laws: Sequence[str]) -> None:
    methods = _by_method(table)
    default, *_ = methods.values()
    level, least = percent(default["level"].iloc[0]), []
    columns: Columns = {law_heading: laws, "n": map(count, default["n"])}
    for method, rows in methods.items():
        heading, name = _INTERVALS.get(method, ("Default", "our default"))
        columns[f"{heading}, coverage"] = [percent(value, 1) for value in rows["coverage"]]
        columns[f"{heading}, width"] = map(fixed, rows["mean_width"])
        least.append(f"{percent(rows['coverage'].min(), 1)} for {name}")
    section.say(
        f"Over the {count(len(default), 'law')} of ",
        Ref("coverage"),
        f", the least coverage of a nominal {level} interval is {listed(least)}.",
    )
    section.table(
        "coverage",
        columns,
        f"Coverage of nominal {level} intervals at stated true laws, summed over every possible "
        "sample. Coverage is that of the worst placed θ in the identification region, and "
        "width is the mean.",
    )

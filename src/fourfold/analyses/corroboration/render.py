"""The figures, tables and sentences that kinds with a corroboration curve share."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fourfold.analyses.corroboration.groups import bounds_columns
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, interval, listed, number, percent, plain
from fourfold.plots.bounds import BOUNDS, mark_values
from fourfold.plots.corroboration import (
    assurance_bars,
    convergence_curves,
    corroboration_curve,
    missing_count_curves,
)
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

INDEPENDENCE = "Binomial intervals and corroboration take the records to be independent."
_INTERVALS = {"shortest": "Shortest", "imbens-manski": "Imbens–Manski"}


def ends(interval: dict[str, float]) -> tuple[float, float]:
    return interval["low"], interval["high"]


def curve_figure(
    section: Section,
    results: Results,
    theta_label: str,
    caption: str,
    *,
    name: str = "curves",
    height: float = 2.1,
    null: float | None = None,
    log: bool = False,
    estimates: dict[str, float | None] | None = None,
) -> None:
    """The corroboration curve, with lines at `estimates` and at the summary's truth, if any."""
    summary = results.summary
    figure, axes = panels(height=height)
    peak = ends(summary["maximum_set"]), summary["maximum_corroboration"]
    curve, bounds = results.tables["curve"], ends(summary["bounds"])
    corroboration_curve(axes, curve, bounds, *peak, label=theta_label, null=null, log=log)
    mark_values(axes, estimates or {}, summary.get("truth"))
    legend_above(figure)
    section.figure(name, figure, caption)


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


def peak_and_curve(section: Section, summary: dict[str, Any], figure: str | None) -> None:
    place = (" (", Ref(figure), ")") if figure else ()
    section.say(peak_sentence(summary), *place, ".")


def peak_sentence(summary: dict[str, Any]) -> str:
    best = summary["maximum_set"]
    place = f"at {number(best['low'])}" if best["low"] == best["high"] else f"on {interval(best)}"
    name = "Normal corroboration" if summary.get("maximum_method") == "normal" else "Corroboration"
    return f"{name} is highest, {fixed(summary['maximum_corroboration'])}, {place}"


def _by_method(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(str(method), rows) for method, rows in table.groupby("method", sort=False)]


def tests(section: Section, table: pd.DataFrame) -> None:
    if table.empty:
        return
    first = _by_method(table)[0][1]
    columns = {"θ": list(map(plain, first["theta"]))}
    if "profile_ratio" in table:
        columns["Profile likelihood ratio"] = list(map(fixed, first["profile_ratio"]))
    for method, rows in _by_method(table):
        columns[f"Corroboration, {method}"] = list(map(fixed, rows["corroboration"]))
    columns["Rejected"] = ["yes" if reject else "no" for reject in first["reject"]]
    for method, rows in _by_method(table):
        columns[f"Power, {method}"] = [
            fixed(r.power if r.reject else None) for r in rows.itertuples()
        ]
    level = percent(first["level"].iloc[0])
    columns[f"In the {level} interval"] = [
        "yes" if inside else "no" for inside in first["in_interval"]
    ]
    rejected = first[first["reject"]]
    verdict = "rejects none of the values tried"
    if len(rejected):
        verdict = (
            f"rejects θ = {listed(map(plain, rejected['theta']))}, with observed power "
            f"{listed(map(fixed, rejected['power']))}"
        )
    section.say(
        "The corroboration test has no significance level: it asks only whether a value lies "
        f"outside the estimated bounds. It {verdict} (",
        Ref("tests"),
        ").",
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


def level_sets(section: Section, table: pd.DataFrame, normal_step: float | None = None) -> None:
    if table.empty:
        return
    first = _by_method(table)[0][1]
    columns = {"h": list(map(plain, first["h"]))}
    for method, rows in _by_method(table):
        each = list(rows.itertuples())
        columns[f"Level set, {method}"] = [interval((r.low, r.high)) for r in each]
        columns[f"Assurance, {method}"] = list(map(_assurance, each))
        columns[f"Expected set, {method}"] = [
            interval((r.expected_low, r.expected_high)) for r in each
        ]
    assured = first[first["assurance"] >= 0.95]
    verdict = "No level set tried reaches an assurance of 0.95"
    if len(assured):
        widest = next(assured.nlargest(1, "h").itertuples())
        verdict = (
            f"Of the level sets tried, the widest with an assurance of 0.95 or more is "
            f"{interval((widest.low, widest.high))}, at h = {plain(widest.h)}"
        )
    section.say(f"{verdict} (", Ref("level-sets"), ").")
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
            section.compare(
                f"{row.method}-{key}-at-{row.h:g}",
                f"{label} at h = {plain(row.h)}, {row.method}",
                value,
                standard_error=error,
            )


def assurance(
    section: Section, results: Results, theta_label: str, *, draw: bool, log: bool = False
) -> None:
    """The assurance of the bounds themselves, beside that of the level sets."""
    if "assurance" not in results.tables:
        return
    own = results.tables["assurance"].rename(columns={"value": "assurance"})
    row = next(own.itertuples())
    error = (
        f", with a Monte Carlo error of {number(row.standard_error, 2)}"
        if row.standard_error
        else ""
    )
    place = (" (", Ref("assurance"), ")") if draw else ()
    section.say(
        f"The bounds themselves have an assurance of {fixed(row.assurance)}{error}", *place, "."
    )
    section.compare(
        "bounds-assurance",
        "Assurance of the bounds",
        row.assurance,
        standard_error=row.standard_error,
    )
    if not draw:
        return
    method, sets = _by_method(results.tables["level-sets"])[0]
    # A depth that reaches the peak takes in every value, and its bar would dwarf the others.
    too_deep = (sets["h"] >= results.summary["maximum_corroboration"]) & (sets["h"] > 0)
    omitted = " A level set whose h exceeds the peak holds every value, and is not drawn."
    sets = sets[~too_deep]
    figure, axes = panels(height=2.1)
    assurance_bars(
        axes, pd.concat([sets, own]), ends(results.summary["bounds"]), label=theta_label, log=log
    )
    legend_above(figure)
    section.figure(
        "assurance",
        figure,
        f"Width against assurance. Each bar spans the mean ends of a resample's {method} level "
        "set, or of its bounds, and stands at the chance that it lies inside the observed bounds."
        + (omitted if too_deep.any() else ""),
    )


def missing_counts(section: Section, results: Results, theta_label: str) -> None:
    if "missing-counts" not in results.tables:
        return
    table = results.tables["missing-counts"]
    sizes = [count(int(missing)) for missing in table["missing"]]
    columns = bounds_columns(table, results.summary["level"], "Under MCAR")
    bounds = map(interval, table[BOUNDS].to_numpy().tolist())
    section.say(
        f"With the same observed outcomes and {listed(sizes, 'or')} missing, the bounds would be "
        f"{listed(bounds, 'or')}. The likelihood that takes them to be "
        "missing completely at random (MCAR) would not change at all (",
        Ref("missing-count-curves"),
        ", ",
        Ref("missing-counts"),
        ").",
    )
    figure, axes = panels(height=2.1)
    missing_count_curves(axes, table, results.tables["missing-count-curves"], theta_label)
    legend_above(figure)
    section.figure(
        "missing-count-curves",
        figure,
        "Exact corroboration, had the same observed outcomes come with other numbers of missing "
        "ones. Dots mark the maxima, which are spikes at attainable values. The likelihood "
        "under MCAR takes no account of that number.",
    )
    peaks = {"Highest corroboration": map(fixed, table["maximum_corroboration"])}
    caption = "The same observed outcomes, with other numbers of missing ones."
    section.table("missing-counts", {"Missing": sizes, **columns, **peaks}, caption)


def offer_bounds(section: Section, summary: dict[str, Any]) -> None:
    section.compare("lower-bound", "Lower bound", summary["bounds"]["low"])
    section.compare("upper-bound", "Upper bound", summary["bounds"]["high"])


def convergence(section: Section, results: Results, theta_label: str, size_is: str) -> None:
    if "convergence" not in results.tables:
        return
    figure, axes = panels(height=2.2)
    region = ends(results.summary["bounds"])
    convergence_curves(axes, results.tables["convergence"], region, theta_label)
    legend_above(figure)
    reading = (
        "More data would sharpen the region without narrowing it: were the fitted law the true "
        "one, corroboration would tend to 1 strictly inside the region and to 0 outside it ("
    )
    if results.summary["bounds"]["low"] == results.summary["bounds"]["high"]:
        reading = (
            "Were the fitted law the true one, the region would be a single point, and with more "
            "data corroboration would tend to 0 at every other value ("
        )
    section.say(reading, Ref("convergence"), ").")
    section.figure(
        "convergence",
        figure,
        f"Exact corroboration as n, {size_is}, grows. The true law is set to the fitted one.",
    )


def coverage(section: Section, table: pd.DataFrame, law_heading: str, laws: Sequence[str]) -> None:
    (_, default), *others = _by_method(table)
    level = percent(default["level"].iloc[0])
    columns = {law_heading: list(laws), "n": list(map(count, default["n"]))}
    for method, rows in _by_method(table):
        name = _INTERVALS.get(method, "Default")
        columns[f"{name}, coverage"] = [percent(value, 1) for value in rows["coverage"]]
        columns[f"{name}, width"] = list(map(fixed, rows["mean_width"]))
    names = _INTERVALS | {"shortest": "the shortest"}
    least = [f"{percent(rows['coverage'].min(), 1)} for {names[m]}" for m, rows in others]
    section.say(
        f"Over the {count(len(default), 'law')} of ",
        Ref("coverage"),
        f", the least coverage of a nominal {level} interval is "
        f"{listed([f'{percent(default.coverage.min(), 1)} for our default', *least])}.",
    )
    section.table(
        "coverage",
        columns,
        f"Coverage of nominal {level} intervals at stated true laws, summed over every possible "
        "sample. Coverage is that of the worst placed θ in the identification region, and "
        "width is the mean.",
    )

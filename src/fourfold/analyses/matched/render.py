from typing import Any

from matplotlib.axes import Axes

from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.matched.settings import FILES, Sample, Settings
from fourfold.analyses.matched.strata import describe_strata, law_name, simulated_coverage
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, interval, listed, number, percent
from fourfold.plots.forest import forest, forest_height
from fourfold.plots.style import BLACK, VERMILION, legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

THETA = "θ, the chance of both events"


def render(settings: Settings, results: Results, section: Section) -> None:
    summary, tables = results.summary, results.tables
    with section.one_paragraph():
        _samples(settings, summary, section)
        _bounds(settings, summary, section)
        if "curve" in tables:
            shared.peak_and_curve(section, summary, "curves" if settings.curves else None)
            if settings.curves:
                _curve(results, section)
            shared.tests(section, tables["tests"])
            shared.level_sets(section, tables["level-sets"], settings.normal_step)
        else:
            _forest(settings, summary, section)
        if settings.strata:
            describe_strata(results, section)
    with section.one_paragraph():
        shared.convergence(section, results, THETA, "the size of each sample")
        if "coverage" in tables:
            laws = [law_name(*c.law) for c in settings.coverage if not c.stratum_count]
            shared.coverage(section, tables["coverage"], "Chances of X, Y", laws)
        if "strata-coverage" in tables:
            simulated_coverage(tables["strata-coverage"], section)
    shared.offer_bounds(section, summary)
    section.limitation(
        "Matching takes the two samples to be independent draws of single records from one "
        "population; it allows for no clusters."
    )


def _name(sample: Sample) -> str:
    return sample.columns()[0]


def _samples(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    if settings.split:
        section.say(
            "Every record has both outcomes. To try matching where the answer is known, we deal "
            "the records at random into two files and keep one outcome in each."
        )
    sizes = []
    for file, sample in zip(FILES, settings.samples, strict=True):
        cells = summary[file]
        sizes.append(
            f"{file.upper()} ({_name(sample)}) has {count(cells['events'], 'event')}"
            + f" and {count(cells['missing'], 'missing outcome')}" * bool(cells["missing"])
            + f" in {count(sum(cells.values()), 'weighted record' if sample.weights else 'record')}"
        )
    section.say(f"The sample of {sizes[0]}, and that of {sizes[1]}.")
    if any(summary[file]["missing"] for file in FILES):
        section.say("The bounds assume nothing about the missing outcomes.")


def _bounds(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    bounds, estimate = summary["bounds"], summary["estimate"]
    within = f"Within the strata of {listed(settings.strata)}, the" if settings.strata else "The"
    section.say(
        f"{within} bounds on the chance θ of both events are {interval(bounds)}, and the "
        f"{percent(settings.level)} confidence interval is {interval(summary['interval'])}."
    )
    if estimate is not None:
        given = " given the stratum" * bool(settings.strata)
        section.say(f"Assuming independence{given} picks the single value {number(estimate)}.")
    finding = f"Two separate samples bound the chance of both events by {interval(bounds)}"
    if (truth := summary.get("truth")) is not None:
        bounded, covered = (
            summary[ends]["low"] - 1e-12 <= truth <= summary[ends]["high"] + 1e-12
            for ends in ("bounds", "interval")
        )
        place = "inside the bounds"
        if not bounded:
            place = f"outside the bounds {'but inside' if covered else 'and outside'} the interval"
        section.say(f"The true share of all the records is {number(truth)}, which is {place}.")
        finding += f"; the true share, {number(truth)}, is {place}"
    section.finding(f"{finding}.")


def _mark_truth(axes: Axes, summary: dict[str, Any]) -> str:
    if "truth" not in summary:
        return ""
    axes.axvline(summary["truth"], color=VERMILION, linestyle="--", label="True share")
    return " The true share is that of the records before they were split."


def _curve(results: Results, section: Section) -> None:
    figure, axes = panels(height=2.1)
    shared.draw_corroboration(axes, results, THETA)
    axes.axvline(results.summary["estimate"], color=BLACK, linestyle=":", label="If independent")
    truth = _mark_truth(axes, results.summary)
    legend_above(figure)
    section.figure(
        "curves",
        figure,
        f"{'Exact' if 'exact' in results.tables['curve'] else 'Normal'} corroboration: the chance "
        f"that the bounds from two new samples contain each value.{truth}",
    )


def _forest(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    rows = {"All records": summary}
    if settings.strata:
        rows = {"Without strata": summary["unstratified"], "Within strata": summary}
    intervals, bounds = (
        [list(row[ends].values()) for row in rows.values()] for ends in ("interval", "bounds")
    )
    figure, axes = panels(height=forest_height(len(rows)))
    forest(
        axes,
        list(rows),
        intervals,
        estimates=[row["estimate"] for row in rows.values()],
        bounds=bounds,
        names=(f"{percent(settings.level)} interval", "If independent", "Bounds"),
    )
    truth = _mark_truth(axes, summary)
    if truth:
        axes.set_xlim(
            min(axes.get_xlim()[0], summary["truth"]), max(axes.get_xlim()[1], summary["truth"])
        )
    axes.set(xlabel=THETA)
    legend_above(figure)
    section.say(Ref("bounds"), " shows these values.")
    section.figure(
        "bounds",
        figure,
        "Bounds on the chance of both events, their confidence interval, and the value that "
        f"follows if the two outcomes are independent.{truth}",
    )

import math
from typing import Any

from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.corroboration.printing import bounds_columns, ends, intervals
from fourfold.analyses.corroboration.true_laws import show_convergence, show_coverage
from fourfold.analyses.missing.groups import describe_groups
from fourfold.analyses.missing.models import show_models
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.analyses.sampling.render import cite_limits, describe_design
from fourfold.core.bounded import BOUNDS
from fourfold.core.formatting import count, fixed, interval, listed, number, percent, plain
from fourfold.core.scales import Scale
from fourfold.plots.corroboration import missing_count_curves
from fourfold.publishing.section import Section

THETA = Scale("θ, the chance of the event")
BINOMIAL_CURVES = shared.Curve(
    THETA,
    "Three readings of one table. The profile likelihood assumes nothing and is flat between the "
    "bounds; the other likelihood assumes that outcomes are missing completely at random (MCAR). "
    "Exact corroboration moves in steps, because the bounds of a resample are fractions.",
    height=2.4,
)
SURVEY_CURVE = shared.Curve(
    THETA,
    "The chance that the bounds of a repeated survey contain each value, from normal laws with "
    "the design's variances.",
)


def render(settings: Settings, results: Results, section: Section) -> None:
    summary = results.summary
    with section.one_paragraph():
        _counts(settings, summary, section)
        _bounds(settings, summary, section)
        if settings.method == "shortest":
            section.say("That is the shortest interval, which covers θ but not its whole region.")
        if "design" in summary:
            describe_design(settings, summary["design"], section)
            _precision(settings, summary["design"], section)
        else:
            section.limitation(shared.INDEPENDENCE)
        # With nothing missing the bounds are one point, of which corroboration says little.
        if "curve" in results.tables and (summary["counts"]["missing"] or settings.curve_keys()):
            _corroboration(settings, results, section)
        if settings.models is not None:
            show_models(settings.models, results, section)
    with section.one_paragraph():
        if settings.by:
            describe_groups(settings, results, section, THETA)
        if settings.missing_counts:
            _missing_counts(settings, results, section)
        show_convergence(section, results, THETA, "the size of the sample")
        if settings.coverage:
            laws = [", ".join(map(plain, case.law)) for case in settings.coverage]
            show_coverage(section, results.tables["coverage"], "Event, nonevent, missing", laws)


def _counts(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    counts = summary["counts"]
    held = (
        f"{count(counts['events'], 'event')}, {count(counts['nonevents'], 'nonevent')} and "
        f"{count(counts['missing'], 'missing outcome')}"
    )
    if not settings.weights:
        section.say(f"{'In all, the' if settings.by else 'The'} table has {held}.")
        return
    shares = listed(percent(share, 1) for share in summary["shares"].values())
    section.say(
        f"Unweighted, the sample has {held}. Weighted by "
        f"{settings.data.name_of(settings.weights)}, these are {shares} of the whole, and all "
        "estimates are weighted."
    )


def _bounds(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    counts, bounds = summary["counts"], interval(summary["bounds"])
    if not counts["missing"]:
        share = number(summary["bounds"]["low"])
        said = f"No outcome is missing. The estimate of {THETA.label}, is {share}"
        kind = "weighted share" if settings.weights else "share"
        finding = f"No outcome is missing, and the {kind} of events is {share}."
    else:
        said = f"The bounds on {THETA.label}, are {bounds}"
        lacking = f"{count(counts['missing'])} of {count(sum(counts.values()), 'outcome')} missing"
        if settings.weights:
            share = percent(summary["shares"]["missing"], 1)
            lacking = f"outcomes missing for {share} of the weight"
        finding = f"With {lacking}, the data alone bound the chance of the event by {bounds}."
    section.finding(finding)
    if "interval" in summary:
        limits = interval(summary["interval"])
        said += f", and the {percent(settings.level)} confidence interval is {limits}"
    section.say(f"{said}.")
    shared.offer_bounds(section, summary)
    if "mcar_estimate" in summary:
        mcar = summary["mcar_estimate"]
        section.compare("mcar-estimate", "θ under MAR", mcar)
        if mcar is None:
            section.say("No outcome is observed, so there is no estimate from observed ones alone.")
        elif counts["missing"]:
            section.say(
                "Assuming that outcomes are missing completely at random (MCAR) picks the single "
                f"value {number(mcar)}."
            )


def _precision(settings: Settings, design: dict[str, Any], section: Section) -> None:
    if not design["degrees_of_freedom"]:
        section.say(
            "Nothing therefore measures the sampling error: the interval runs from 0 to 1, and "
            "there is no corroboration."
        )
        return
    errors, sizes = ends(design["standard_error"]), ends(design["effective_size"])
    section.say("The binomial law does not hold under this design, so its own variances are used.")
    if math.isclose(*errors) and math.isclose(*sizes):
        section.say(
            f"The standard error is {number(errors[0])}, and the effective sample size "
            f"{count(sizes[0])}."
        )
    else:
        section.say(
            f"The two bounds have standard errors of {listed(map(number, errors))}, and effective "
            f"sample sizes of {listed(map(count, sizes))}."
        )
    cite_limits(section, settings.method)
    if not all(errors):
        section.say("Where a standard error is 0, the effective size comes from the weights alone.")


def _corroboration(settings: Settings, results: Results, section: Section) -> None:
    tests = results.tables["tests"]
    curve = SURVEY_CURVE if "design" in results.summary else BINOMIAL_CURVES
    curve.show(section, settings, results)
    for theta, ratio in zip(tests["theta"], tests.get("profile_ratio", []), strict=False):
        label = f"Profile likelihood ratio at {plain(theta)}"
        section.compare(f"profile-ratio-at-{theta:g}", label, ratio)


def _missing_counts(settings: Settings, results: Results, section: Section) -> None:
    table = results.tables["missing-counts"]
    sizes = [count(int(missing)) for missing in table["missing"]]
    section.say(
        f"With the same observed outcomes and {listed(sizes, 'or')} missing, the bounds would be "
        f"{listed(intervals(table, BOUNDS), 'or')}. The likelihood that takes them to be "
        "missing completely at random (MCAR) would not change at all",
        see=["missing-count-curves", "missing-counts"],
    )
    caption = (
        "Exact corroboration, had the same observed outcomes come with other numbers of missing "
        "ones. Dots mark the maxima, which are spikes at attainable values. The likelihood "
        "under MCAR takes no account of that number."
    )
    with section.drawing("missing-count-curves", caption, height=2.1) as axes:
        missing_count_curves(axes, table, results.tables["missing-count-curves"], THETA.label)
    columns = {"Missing": sizes, **bounds_columns(table, settings.level, "Under MCAR")}
    columns["Highest corroboration"] = map(fixed, table["maximum_corroboration"])
    caption = "The same observed outcomes, with other numbers of missing ones."
    section.table("missing-counts", columns, caption)

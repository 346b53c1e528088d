from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.corroboration.groups import show_groups
from fourfold.analyses.missing.models import show_models
from fourfold.analyses.missing.sampling import describe_design, survey_curve
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, interval, number, percent, plain
from fourfold.publishing.section import Ref, Section

THETA = "θ, the chance of the event"


def render(settings: Settings, results: Results, section: Section) -> None:
    with section.one_paragraph():
        _bounds(settings, results, section)
        if settings.design_columns():
            describe_design(settings, results.summary, section)
        else:
            section.limitation(
                "Binomial intervals and corroboration take the records to be independent."
            )
        (_groups if settings.by else _corroboration)(settings, results, section)
    with section.one_paragraph():
        shared.convergence(section, results, THETA, "the size of the sample")
        if settings.coverage:
            laws = [", ".join(map(plain, case.law)) for case in settings.coverage]
            shared.coverage(section, results.tables["coverage"], "Event, nonevent, missing", laws)


def _bounds(settings: Settings, results: Results, section: Section) -> None:
    summary, counts = results.summary, results.summary["counts"]
    bounds = interval(summary["bounds"])
    section.say(
        f"{'In all, the' if settings.by else 'The'} table has {count(counts['events'], 'event')}, "
        f"{count(counts['nonevents'], 'nonevent')} and "
        f"{count(counts['missing'], 'missing outcome')}. "
        f"The {'weighted ' * bool(settings.weights)}bounds on θ are {bounds}"
        + (
            f", and the {percent(settings.level)} confidence interval is "
            f"{interval(summary['interval'])}."
            if "interval" in summary
            else "."
        )
    )
    section.finding(
        f"With {count(counts['missing'])} of {count(sum(counts.values()), 'outcome')} missing, "
        f"the data alone bound the chance of the event by {bounds}."
    )
    shared.offer_bounds(section, summary)
    if "mcar_estimate" in summary:
        mcar = summary["mcar_estimate"]
        section.compare("mcar-estimate", "θ under MAR", mcar)
        if mcar is None:
            section.say("No outcome is observed, so there is no estimate under MCAR.")
        elif counts["missing"]:
            section.say(f"Assuming MCAR picks the single value {number(mcar)}.")


def _corroboration(settings: Settings, results: Results, section: Section) -> None:
    tests = results.tables["tests"]
    shared.peak_and_curve(section, results.summary, "curves" if settings.curves else None)
    if settings.curves:
        (survey_curve if settings.design_columns() else _curves)(results, section, THETA)
    shared.tests(section, tests)
    shared.level_sets(section, results.tables["level-sets"], settings.normal_step)
    for theta, ratio in zip(tests["theta"], tests.get("profile_ratio", []), strict=False):
        label = f"Profile likelihood ratio at {plain(theta)}"
        section.compare(f"profile-ratio-at-{theta:g}", label, ratio)
    if settings.models is not None:
        show_models(settings.models, results, section)


def _curves(results: Results, section: Section, theta_label: str) -> None:
    shared.curve_figure(
        section,
        results,
        theta_label,
        "Three readings of one table. The profile likelihood assumes nothing and is flat between "
        "the bounds; the other likelihood assumes that outcomes are missing completely at random "
        "(MCAR). Exact corroboration moves in steps, because the bounds of a resample are "
        "fractions.",
        height=2.4,
    )


def _groups(settings: Settings, results: Results, section: Section) -> None:
    groups = results.tables["groups"]
    if len(groups) == 1:
        reading = "There is only one, so nothing can be compared."
    elif results.summary["bounds_overlap"]:
        reading = (
            "One value of θ lies within the bounds of all, so the data alone do not rank them."
        )
    else:
        reading = (
            "No one value of θ lies within the bounds of all, so in this sample they differ "
            "whatever the missing outcomes are; the intervals show the part that chance may play."
        )
    if "degrees_of_freedom" in groups:
        reading += " Each is analysed as a domain of the whole design."
        if blind := (groups["degrees_of_freedom"] == 0).sum():
            reading += (
                f" In {count(blind)} of them no stratum has two clusters with weight, so nothing "
                "measures the sampling error and the interval runs from 0 to 1."
            )
    section.say(
        f"By {settings.data.name_of(settings.by)} the records fall into "
        f"{count(len(groups), 'group')} (",
        Ref("forest"),
        ", ",
        Ref("groups"),
        f"). {reading}",
    )
    show_groups(
        section,
        groups,
        by=settings.data.name_of(settings.by),
        counts={cell.capitalize(): map(count, groups[cell]) for cell in results.summary["counts"]},
        theta_label=THETA,
        level=settings.level,
        estimate_name="Under MCAR",
    )

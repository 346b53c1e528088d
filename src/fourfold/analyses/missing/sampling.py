"""What the section says of a survey's design."""

from typing import Any

from fourfold.analyses.corroboration import render as shared
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, number
from fourfold.publishing.section import Cite, Section

_TREATMENTS = {
    "centre": "measured from the overall mean",
    "average": "given the average variance of the others",
    "certainty": "taken to add no variance",
}


def describe_design(settings: Settings, summary: dict[str, Any], section: Section) -> None:
    design, unit = summary["design"], "cluster" if settings.cluster else "record"
    errors, sizes = design["standard_error"], design["effective_size"]
    users = "the intervals use" if settings.by else "corroboration is normal and uses"
    section.say(
        f"The analysis rests on {count(design['clusters'], unit)} in "
        f"{count(design['strata'], 'stratum', 'strata')}, and so on "
        f"{count(design['degrees_of_freedom'], 'degree')} of freedom. The binomial law does not "
        f"hold under this design, so {users} "
        f"the design's variances. The two bounds have standard errors of {number(errors['low'])} "
        f"and {number(errors['high'])}, and effective sample sizes of {count(sizes['low'])} and "
        f"{count(sizes['high'])}; the confidence limits are those of ",
        Cite("korn1998"),
        ".",
    )
    if not all(errors.values()):
        section.say("Where a standard error is 0, the effective size comes from the weights alone.")
    if lonely := design["single_cluster_strata"]:
        section.say(
            f"A stratum with one {unit} is {_TREATMENTS[settings.single_cluster]}; "
            f"there {'is' if lonely == 1 else 'are'} {count(lonely)}."
        )
    section.limitation(
        "Survey variances take first-stage units as drawn with replacement and the weights as "
        "fixed, and survey intervals are approximate."
    )


def survey_curve(results: Results, section: Section, theta_label: str) -> None:
    shared.curve_figure(
        section,
        results,
        theta_label,
        "The chance that the bounds of a repeated survey contain each value, from normal laws "
        "with the design's variances.",
    )

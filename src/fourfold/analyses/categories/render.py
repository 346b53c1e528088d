from typing import Any

from fourfold.analyses.categories.settings import Settings
from fourfold.analyses.corroboration.groups import direction, show_groups
from fourfold.analyses.corroboration.render import ends
from fourfold.analyses.products import Results
from fourfold.analyses.sampling.render import describe_sample
from fourfold.core.formatting import count, interval, number, percent
from fourfold.publishing.section import Ref, Section


def render(settings: Settings, results: Results, section: Section) -> None:
    summary, shares = results.summary, results.tables["shares"]
    lead, missing = summary["lead"], summary["missing"]
    unknown = (
        f"Of these, {count(missing)} could be in any category" if missing else "None is missing"
    )
    chosen = "" if settings.lead else ", the two commonest,"
    stated = f"lead of “{lead['of']}” over “{lead['over']}”"
    observed = "undefined" if lead["estimate"] is None else number(lead["estimate"])
    reading, bounds = _reading(lead, missing), interval(lead["bounds"])
    size = f"{observed} as a difference of shares"
    finding = f"The {stated} is {observed}"
    if missing:
        size = f"{observed} among the observed, as a difference of shares. Its bounds are {bounds}"
        finding = f"The bounds on the {stated} are {bounds}"
    section.say(
        f"There are {count(len(shares))} categories and {count(summary['records'], 'record')}. "
        f"{unknown} (",
        Ref("groups"),
        ", ",
        Ref("forest"),
        f"). The {stated}{chosen} is {size}, with the {percent(settings.level)} interval "
        f"{interval(lead['interval'])}: {reading}.",
    )
    if "design" in summary:
        describe_sample(settings, settings.data, summary, section)
    else:
        section.limitation("Intervals for shares and leads take the records to be independent.")
    section.finding(f"{finding}: {reading}.")
    show_groups(
        section,
        shares.assign(group=shares["category"]),
        by=settings.data.name_of(settings.outcome.column),
        counts={
            "Records, unweighted" if settings.weights else "Records": map(count, shares["records"])
        },
        theta_label="Share",
        level=settings.level,
        estimate_name="Among the observed",
    )


def _reading(lead: dict[str, Any], missing: int) -> str:
    bounded, covered = (direction(*ends(lead[name]), 0) for name in ("bounds", "interval"))
    if not bounded:
        return "the data alone do not say which is ahead"
    ahead = f"“{lead['of' if bounded == 'higher' else 'over']}” is ahead"
    whatever = " whatever the missing outcomes are" if missing else ""
    return (
        f"{ahead}{whatever}"
        if covered
        else f"{ahead} in the sample{whatever}, but chance may account for that"
    )

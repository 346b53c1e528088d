"""The section on a common ratio."""

import math
from typing import Any

from fourfold.analyses.products import Results
from fourfold.analyses.ratios.settings import Stratified
from fourfold.core.formatting import count, interval, listed, number, percent, plain, pvalue
from fourfold.plots import ratios
from fourfold.plots.forest import forest_height, shortened
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels


def common_ratio(
    settings: Stratified, results: Results, section: Section, measure: str, opening: str
) -> None:
    """`measure` is "odds ratio" or "rate ratio", and `opening` a sentence on the totals."""
    summary = results.summary
    if summary["estimate"] is None:
        finding = f"The margins fix every count, so the data say nothing about the {measure}."
        section.say(f"{opening} {_strata(settings, summary)}{finding}")
        section.finding(finding)
        return
    name = f"common {measure}" if summary["strata"] > 1 else measure
    level, estimate = percent(settings.level), number(summary["estimate"])
    exact, null = interval(summary["interval"]), plain(settings.null_ratio)
    extreme = summary["estimate"] in (0, math.inf)
    section.say(
        f"{opening} {_strata(settings, summary)}"
        f"The conditional estimate of the {name} is {estimate}"
        + ", because the counts are as extreme as their margins allow" * extreme
        + f". Its exact {level} interval is {exact} (",
        Ref("ratio"),
        f"), and the mid-p interval is {interval(summary['mid_p_interval'])}. A ratio of {null} "
        f"is {'' if summary['pvalue'] < 1 - settings.level else 'not '}rejected at this level "
        f"(two-sided p = {pvalue(summary['pvalue'], log=summary['log_pvalue'])})."
        + _across_strata(summary),
    )
    arms = summary["arms"]
    section.finding(
        f"The {name} for {_arms(settings, arms)} is {estimate} (exact {level} interval {exact})"
        + (", but the strata disagree." if summary.get("strata_disagree") else ".")
    )
    if summary["strata"] > 1:
        section.limitation(
            "An exact interval for a common ratio assumes that all strata share it; it does not "
            "widen when they do not."
        )
    _figure(settings, results, section, measure)
    section.compare("estimate", f"Conditional estimate of the {name}", summary["estimate"])
    section.compare("pvalue", "Exact two-sided p-value", summary["pvalue"])
    for end, word in (("low", "Lower"), ("high", "Upper")):
        section.compare(f"{word.lower()}-limit", f"{word} exact limit", summary["interval"][end])


def arm_names(settings: Stratified, arms: dict[str, str]) -> dict[str, str]:
    """With its column, as a label such as "yes" says nothing alone."""
    arm = getattr(settings, "arm", None)
    return {side: f"{arm.column} “{name}”" if arm else name for side, name in arms.items()}


def _arms(settings: Stratified, arms: dict[str, str]) -> str:
    control = f"“{arms['control']}”" if getattr(settings, "arm", None) else arms["control"]
    return f"{arm_names(settings, arms)['treated']} against {control}"


def _strata(settings: Stratified, summary: dict[str, Any]) -> str:
    strata, idle = summary["strata"], summary["uninformative_strata"]
    if strata == 1:
        return ""
    named = f"by {listed(settings.strata)}" if settings.strata else "one a row"
    fate = "all informative"
    if idle:
        fate = f"of which {count(idle)} {'holds' if idle == 1 else 'hold'} no information"
    return f"There are {count(strata)} strata, {named}, {fate}. "


def _across_strata(summary: dict[str, Any]) -> str:
    if summary["strata"] == 1:
        return ""
    text = f" Ignoring the strata gives {number(summary['crude_estimate'])}."
    missed = summary.get("discordant_strata")
    if missed is None:
        return text
    if not missed:
        return f"{text} Every stratum's own interval contains the common estimate."
    text += (
        f" The common estimate lies outside the interval of {count(missed, 'stratum', 'strata')}"
    )
    if summary["strata_disagree"]:
        return (
            f"{text}, more than chance is likely to explain. It is then an average of unlike "
            "effects, and its interval does not say what a new stratum would show."
        )
    return f"{text}, which chance could explain."


def _figure(settings: Stratified, results: Results, section: Section, measure: str) -> None:
    summary, strata = results.summary, results.tables["strata"]
    level = percent(settings.level)
    likelihood = (
        f"conditional likelihood of the {measure} for {_arms(settings, summary['arms'])}, "
        f"as a share of its supremum. The band is the exact {level} interval."
    )
    shown = strata[strata["informative"]]
    if "estimate" in strata and len(shown) <= ratios.MOST_STRATA and not strata["private"].any():
        height = max(1.9, forest_height(len(shown) + 1) - 0.45)
        figure, (trees, curve) = panels(1, 2, height=height, width_ratios=[3, 2])
        if height > 3.5:
            curve.set(box_aspect=1, anchor="S")
        common = summary["estimate"], *summary["interval"].values()
        ratios.stratum_ratios(strata, trees, {"Common": common}, measure, settings.null_ratio)
        trees.set(ylabel=shortened(", ".join(settings.strata), 24))
        caption = (
            f"Left: conditional estimates and exact {level} intervals in each informative stratum "
            "and in common."
            + " An arrow marks a limit of 0 or ∞."
            * bool(shown[["low", "high"]].isin([0, math.inf]).any(axis=None))
            + f" Right: the {likelihood}"
        )
    else:
        figure, curve = panels(height=2.0)
        caption = f"The {likelihood}"
    name = f"common {measure}" if len(strata) > 1 else measure
    band = list(summary["interval"].values())
    ratios.likelihood(results.tables["likelihood"], curve, band, name, settings.null_ratio)
    section.figure("ratio", figure, caption)

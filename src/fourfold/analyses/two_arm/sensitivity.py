"""Showing what it would take to overturn a trial's conclusion."""

from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.two_arm.settings import Settings
from fourfold.analyses.two_arm.wording import (
    DIRECTIONS,
    SCALES,
    STARTS,
    arm_name,
    conclusion_phrase,
    criterion_name,
)
from fourfold.core.formatting import count, listed, number, pvalue
from fourfold.plots.style import legend_above
from fourfold.plots.tipping import imor_panels, verdict_grid
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels


def tipping_grid(settings: Settings, results: Results, row: Any, section: Section) -> None:
    if "tipping-grid" not in results.tables:
        section.say("The trial is too large to test every way to fill in the missing outcomes.")
        return
    if settings.tipping.start == "observed" and "imor" not in results.tables:
        section.say("The observed outcomes alone allow no test, so there is no result to overturn.")
        return
    found, cells = results.summary["tipping"], results.tables["tipping-grid"]
    opening = (
        f"With {STARTS[settings.tipping.start]}, {criterion_name(settings)} "
        f"{conclusion_phrase(row.conclusion, arm_name(settings, row, 'treated'))} "
        f"(p {'< 10⁻³⁰⁰' if row.pvalue < 1e-300 else f'= {pvalue(row.pvalue)}'}). "
        f"Of the {count(row.completions)} ways to fill in the missing outcomes, "
    )
    changes = found["fewest_changes"]
    start = (STARTS | {"observed": "the observed risks"})[settings.tipping.start]
    if changes is None:
        section.say(opening, "none overturns that conclusion (", Ref("tipping"), ").")
    else:
        nearest = (
            f"Starting with {start}, it takes {count(changes, 'changed outcome')} to reach one."
            if changes
            else "Even the one at the observed risks does."
        )
        overturning = f"{count(row.overturning)} would overturn that conclusion ("
        section.say(opening, overturning, Ref("tipping"), f"). {nearest}")

    figure, axes = panels(height=2.4)
    treated, control = (arm_name(settings, row, side) for side in ARMS)
    verdict_grid(
        axes,
        cells,
        (row.start_treated, row.start_control),
        (row.nearest_treated, row.nearest_control) if changes else None,
        noninferiority=settings.tipping.margin is not None,
        arms=(treated, control),
    )
    legend_above(figure)
    thinned = " Evenly spaced cells stand for the rest." if len(cells) < row.completions else ""
    section.figure(
        "tipping",
        figure,
        f"The tipping grid of {criterion_name(settings)}. Each cell fills in the missing outcomes "
        f"one way, and its shade is the verdict on the risk in {treated}. Changes are counted from "
        f"the start, which has {start}.{thinned}",
    )
    section.compare("fewest-changes", "Fewest changed outcomes that overturn the result", changes)


def imor_sensitivity(settings: Settings, results: Results, row: Any, section: Section) -> None:
    if "imor" not in results.tables:
        section.say("An arm has no observed outcome, so there are no observed odds for an IMOR.")
        return
    treated, control = (arm_name(settings, row, side) for side in ARMS)
    points = {name: results.summary["tipping"][f"imor_{name}"] for name in DIRECTIONS}
    places = {
        "treated": f"in {treated} alone",
        "control": f"in {control} alone",
        "opposite": f"in {treated} with its reciprocal in {control}",
    }
    tips = [f"{number(k)} {places[name]}" for name, k in points.items() if k is not None]
    holds = [places[name] for name, k in points.items() if k is None]
    sentences = [f"That changes at an IMOR of {', or of '.join(tips)}"] if tips else []
    sentences += [f"No IMOR {listed(holds, 'or')} changes it"] if holds else []
    test = "the test" if "tipping-grid" in results.tables else criterion_name(settings)
    if settings.tipping.test == "fisher":
        test += ", here with twice its one-sided p-value,"
    section.say(
        "If outcomes are missing at random, so that the informative missingness odds ratio (IMOR) "
        f"is 1, {test} {conclusion_phrase(row.mar_conclusion, treated)}. "
        f"{'. '.join(sentences)} (",
        Ref("imor"),
        ").",
    )
    section.limitation(
        "The data cannot say which IMOR is plausible; that is the reader's judgement."
    )
    _imor_figure(settings, results.tables["imor"], points, row, section)


def _imor_figure(
    settings: Settings, table: pd.DataFrame, points: dict[str, Any], row: Any, section: Section
) -> None:
    scale = SCALES[settings.measure]
    null = scale.no_effect if np.isnan(row.null) else row.null
    figure, each = panels(1, 3, height=2.1)
    imor_panels(
        each, table, points, label=scale.name, level=settings.level, null=null, log=scale.log
    )
    legend_above(figure)
    section.figure(
        "imor",
        figure,
        f"The {scale.name} as the odds of the event among the missing become IMOR times the "
        "observed odds. In the first two panels the other arm is missing at random (IMOR 1); in "
        "the third the control arm has the reciprocal. A dashed line marks the change of verdict "
        f"nearest to 1, by {criterion_name(settings)}. The band is that test's interval.",
    )

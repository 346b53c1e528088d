import math
from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.imputation.checks import imputation_checks, imputation_sentences
from fourfold.analyses.imputation.regression import regression
from fourfold.analyses.imputation.settings import DEFAULT, INFERENCE_NAMES, Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, interval, listed, number, percent
from fourfold.plots.forest import forest_height
from fourfold.plots.imputation import interval_panels
from fourfold.plots.style import legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

MOST_PANELS = 3
FEW_OUTCOMES = 10
FAMILY_NAMES = {"poisson": "Poisson", "cox": "Cox", "negative-binomial": "negative binomial"}


def render(settings: Settings, results: Results, section: Section) -> None:
    summary, tables = results.summary, results.tables
    analysis, _ = tables["models"].itertuples()
    rows = _on_reported_scale(tables["estimates"], analysis.ratio)
    opening = imputation_sentences(settings, results)
    if analysis.family not in ("mean", "proportion"):
        family = FAMILY_NAMES.get(analysis.family, analysis.family)
        opening.append(f"The analysis is the {family} regression {analysis.model}.")
    if settings.weights:
        opening.append(
            f"Estimates are weighted by {settings.data.name_of(settings.weights)}; counts of"
            " records are not."
        )
    opening += list(tables["notes"]["note"])
    if (rarer := summary.get("rarer_outcomes", FEW_OUTCOMES)) < FEW_OUTCOMES:
        opening.append(
            f"The rarer outcome is observed in only {count(rarer, 'record')}, so large-sample "
            "intervals are rough."
        )
    if analysis.term:
        _one_estimate(settings, summary, rows, analysis, " ".join(opening), section)
    else:
        section.say(" ".join(opening))
    if not analysis.term or (tables["coefficients"]["term"] != "Intercept").sum() > 1:
        regression(settings, results, analysis, section)
    if not analysis.term and len(rows) > rows["term"].nunique():
        section.say(Ref("estimates"), " gives every assumption and method that the study names.")
        _table(settings, rows, analysis, section)
    if summary["incomplete_records"]:
        imputation_checks(settings, results, section)
        section.limitation(
            "An interval after imputation allows for sampling and for the imputation, but not for "
            "a wrong assumption about the missing values, which the data cannot check."
        )


def _one_estimate(
    settings: Settings,
    summary: Any,
    rows: pd.DataFrame,
    analysis: Any,
    opening: str,
    section: Section,
) -> None:
    first, quantity, gaps = rows.iloc[0], _quantity(analysis), summary["incomplete_records"]
    null = None if analysis.term == "Intercept" else 1.0 if analysis.ratio else 0.0
    result = (
        f"the {quantity} is {number(first.estimate)}, with {percent(settings.level)} interval "
        f"{interval((first.low, first.high))}"
    )
    premise = "If values are missing at random (MAR)," if gaps else "In the complete data"
    method = (
        "weighted bootstrap"
        if first.method == DEFAULT
        else f"{INFERENCE_NAMES[first.method]} method"
    )
    section.say(
        f"{opening} {premise} {result} by the {method} (",
        Ref("intervals"),
        ", ",
        Ref("estimates"),
        "). " + " ".join(_remarks(rows, null, summary.get("bounds"), bool(analysis.ratio))),
    )
    premise = "If values are missing at random" if gaps else "With nothing missing"
    section.finding(f"{premise}, {result}.")
    _figure(settings, rows, analysis, null, summary.get("bounds"), section)
    _table(settings, rows, analysis, section)
    section.compare(
        "estimate", f"The {quantity} under MAR", first.estimate, standard_error=first.error
    )


def _on_reported_scale(estimates: pd.DataFrame, ratio: str) -> pd.DataFrame:
    """Ratios in place of their logarithms, and Monte Carlo errors to match."""
    rows = estimates.assign(width=estimates["high"] - estimates["low"])
    errors = estimates[[f"{name}_monte_carlo_error" for name in ("estimate", "low", "high")]]
    errors = errors.to_numpy()
    if ratio:
        ratios = estimates.filter(like=ratio.replace(" ", "_")).to_numpy()
        rows[["estimate", "low", "high"]], errors = ratios, errors * ratios
    rows[["error", "low_error", "high_error"]] = errors
    return rows.assign(assumption=rows["assumption"].str.replace(" -", " −"))


def _quantity(analysis: Any) -> str:
    if analysis.family in ("mean", "proportion"):
        mean = f"mean of {analysis.model.removesuffix(' ~ 1')}"
        return mean if analysis.family == "mean" else "chance of the event"
    if not analysis.term:
        return f"{_axis(analysis).lower()} of each term"
    against = f" against {analysis.against}" if analysis.against else ""
    return f"{_axis(analysis).lower()} {'for' if analysis.ratio else 'of'} {analysis.term}{against}"


def _axis(analysis: Any) -> str:
    if analysis.ratio:
        name = analysis.ratio.capitalize()
        return name.removesuffix(" ratio") if analysis.term == "Intercept" else name
    return {"mean": "Mean", "proportion": "Chance of the event"}.get(analysis.family, "Coefficient")


def _remarks(
    rows: pd.DataFrame, null: float | None, bounds: dict[str, float] | None, log: bool
) -> list[str]:
    remarks, mar = [], rows[rows["assumption"] == "MAR"]
    shifted = rows[rows["method"] == rows["method"].iloc[0]].iloc[1:]
    if len(mar) > 1 and mar["width"].min() > 0:
        excess = mar["width"].max() / mar["width"].min() - 1
        remarks.append(
            f"Among the methods, the widest interval is {percent(excess, 0)} wider than the "
            f"narrowest{' on the log scale' if log else ''}."
        )
    if len(shifted) > MOST_PANELS:
        span = interval((shifted["estimate"].min(), shifted["estimate"].max()))
        remarks.append(f"Under the other assumptions the estimate ranges over {span}.")
    elif len(shifted):
        moves = (
            f"{number(row.estimate)} {interval((row.low, row.high))} with {row.assumption}"
            for row in shifted.itertuples()
        )
        remarks.append(f"The estimate becomes {listed(moves)}.")
    if null is not None:
        excluding = int(((rows["low"] > null) | (rows["high"] < null)).sum())
        if len(rows) == 1:
            verdict = f"The interval {'excludes' if excluding else 'includes'}"
        elif excluding in (0, len(rows)):
            verdict = f"Every interval {'excludes' if excluding else 'includes'}"
        else:
            verdict = (
                f"{excluding} of the {len(rows)} intervals exclude{'s' if excluding == 1 else ''}"
            )
        remarks.append(f"{verdict} {null:g}.")
    if bounds and bounds["low"] < bounds["high"]:
        ruled_out = mar["low"].iloc[0] > bounds["low"] or mar["high"].iloc[0] < bounds["high"]
        remarks.append(
            f"The data alone give the bounds {interval(bounds)}"
            + (
                ", so it is the assumption, not the data, that puts some of those values outside "
                "the interval."
                if ruled_out
                else ", which the main interval contains."
            )
        )
    return remarks


def _figure(
    settings: Settings,
    rows: pd.DataFrame,
    analysis: Any,
    null: float | None,
    bounds: dict[str, float] | None,
    section: Section,
) -> None:
    rows = rows.assign(label=rows["method"].map(INFERENCE_NAMES), panel="")
    if len(settings.inference) == 1:
        rows["label"] = rows["assumption"]
    elif len(settings.shifts) >= MOST_PANELS:
        rows["label"] += ", " + rows["assumption"]
    else:
        rows["panel"] = rows["assumption"]
    columns = rows["panel"].nunique()
    height = forest_height(len(rows) // columns) + 0.1
    figure, (axes,) = panels(1, columns, height=height, sharey=True, squeeze=False)
    name, log = f"{percent(settings.level)} interval", bool(analysis.ratio)
    interval_panels(axes, rows, axis=_axis(analysis), name=name, null=null, log=log, bounds=bounds)
    legend_above(figure)
    keys = {shift.key for shift in settings.shifts} | ({"bounds"} if bounds else set())
    notes = {
        "imor": "An informative missingness odds ratio (IMOR) multiplies the odds of an imputed"
        " event or higher level.",
        "delta": "A delta is added to each imputed value, which stays a possible one.",
        "bounds": "The band shows the bounds, which assume nothing.",
    }
    caption = f"The {_quantity(analysis)} after multiple imputation (MI). MAR is missing at random."
    section.figure(
        "intervals", figure, " ".join([caption, *(notes[k] for k in notes if k in keys)])
    )


def _table(settings: Settings, rows: pd.DataFrame, analysis: Any, section: Section) -> None:
    def with_error(values: pd.Series, errors: pd.Series) -> list[str]:
        reach = (rows["high"] - rows["low"]).min()
        places = int(np.clip(2 - math.floor(math.log10(reach)), 0, 12)) if 0 < reach < np.inf else 3
        return [
            f"{fixed(value, places)} ({fixed(error, places)})"
            for value, error in zip(values, errors, strict=True)
        ]

    labels = {"Method": rows["method"].map(INFERENCE_NAMES)}
    if settings.shifts:
        labels = {
            "Assumption": rows["assumption"].mask(rows["assumption"].duplicated(), "")
        } | labels
    if "term" in rows:
        labels["Term"] = rows["term"]
    columns = labels | {
        "B": [count(b) if b else "–" for b in rows["bootstraps"]],
        "M": rows["imputations"].map(count),
        _axis(analysis).removesuffix(" of the event"): with_error(rows["estimate"], rows["error"]),
        "Lower limit": with_error(rows["low"], rows["low_error"]),
        "Upper limit": with_error(rows["high"], rows["high_error"]),
    }
    if rows["failed"].any():
        columns["Left out"] = rows["failed"].map(count)
    unit = f"cluster ({settings.cluster})" if settings.cluster else "record"
    within = f" within {listed(settings.strata)}" if settings.strata else ""
    section.table(
        "estimates",
        columns,
        f"The {_quantity(analysis)} with {percent(settings.level)} limits, from B resamples by "
        f"{unit}{within} and M imputations. Monte Carlo errors are in brackets.",
        align=("l" * len(labels)).ljust(len(columns), "r"),
    )

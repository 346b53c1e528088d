import math
from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.imputation.settings import METHOD_NAMES, Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count, fixed, interval, listed, number, percent
from fourfold.plots.forest import forest, forest_height
from fourfold.plots.style import SHADE, legend_above
from fourfold.publishing.section import Ref, Section
from fourfold.publishing.style import panels

MOST_PANELS = 3
FEW_OUTCOMES = 10


def render(settings: Settings, results: Results, section: Section) -> None:
    summary, gaps = results.summary, results.summary["incomplete_records"]
    analysis, imputation = results.tables["models"].itertuples()
    rows = _on_reported_scale(results.tables["estimates"], analysis.family)
    first, quantity = rows.iloc[0], _quantity(analysis)
    null = {"linear": 0.0, "logistic": 1.0}.get(analysis.family)
    null = None if analysis.term == "Intercept" else null

    opening = f"No value is missing, so nothing is imputed{' or shifted' * bool(settings.shifts)}."
    if gaps:
        opening = f"The missing values are imputed from {imputation.model}."
    if analysis.family in ("linear", "logistic"):
        opening += f" The analysis is the {analysis.family} regression {analysis.model}."
    result = (
        f"the {quantity} is {number(first.estimate)}, with {percent(settings.level)} interval "
        f"{interval((first.low, first.high))}"
    )
    remarks = _remarks(rows, null, summary.get("bounds"))
    if (rarer := summary.get("rarer_outcomes", FEW_OUTCOMES)) < FEW_OUTCOMES:
        remarks.append(
            f"The rarer outcome is observed in only {count(rarer, 'record')}, so these "
            "large-sample intervals may cover far less often than stated."
        )
    section.say(
        f"{opening} {'Under MAR' if gaps else 'In the complete data'} {result} by the "
        f"{METHOD_NAMES[first.method]} method (",
        Ref("intervals"),
        ", ",
        Ref("estimates"),
        "). " + " ".join(remarks),
    )
    premise = "If values are missing at random" if gaps else "With nothing missing"
    section.finding(f"{premise}, {result}.")
    section.limitation(
        "An interval after imputation allows for sampling and for the imputation, but not for a "
        "wrong assumption about the missing values, which the data cannot check."
    )
    _figure(settings, rows, analysis, null, summary.get("bounds"), section)
    _table(settings, rows, analysis, section)
    section.compare(
        "estimate", f"The {quantity} under MAR", first.estimate, standard_error=first.error
    )


def _on_reported_scale(estimates: pd.DataFrame, family: str) -> pd.DataFrame:
    """Odds ratios in place of their logarithms, and Monte Carlo errors to match."""
    rows = estimates.assign(width=estimates["high"] - estimates["low"])
    errors = estimates[[f"{name}_monte_carlo_error" for name in ("estimate", "low", "high")]]
    errors = errors.to_numpy()
    if family == "logistic":
        ratios = estimates[["odds_ratio", "odds_ratio_low", "odds_ratio_high"]].to_numpy()
        rows[["estimate", "low", "high"]], errors = ratios, errors * ratios
    rows[["error", "low_error", "high_error"]] = errors
    return rows.assign(assumption=rows["assumption"].str.replace(" -", " −"))


def _quantity(analysis: Any) -> str:
    if analysis.family in ("mean", "proportion"):
        mean = f"mean of {analysis.model.removesuffix(' ~ 1')}"
        return mean if analysis.family == "mean" else "chance of the event"
    against = f" against {analysis.against}" * bool(analysis.against)
    if analysis.family == "linear":
        return f"coefficient of {analysis.term}{against}"
    return f"{_axis(analysis).lower()} for {analysis.term}{against}"


def _axis(analysis: Any) -> str:
    if analysis.family == "logistic" and analysis.term == "Intercept":
        return "Odds"
    names = {"mean": "Mean", "proportion": "Chance of the event", "linear": "Coefficient"}
    return names.get(analysis.family, "Odds ratio")


def _remarks(rows: pd.DataFrame, null: float | None, bounds: dict[str, float] | None) -> list[str]:
    remarks, mar = [], rows[rows["assumption"] == "MAR"]
    shifted = rows[rows["method"] == rows["method"].iloc[0]].iloc[1:]
    if len(mar) > 1 and mar["width"].min() > 0:
        excess = mar["width"].max() / mar["width"].min() - 1
        remarks.append(
            f"Among the methods, the widest interval is {percent(excess, 0)} wider than the "
            f"narrowest{' on the log scale' * ('odds_ratio' in rows)}."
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
            verdict = f"{excluding} of the {len(rows)} intervals exclude{'s' * (excluding == 1)}"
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
    if rows["failed"].any():
        remarks.append("Resamples that could not be fitted are left out; the table counts them.")
    return remarks


def _figure(
    settings: Settings,
    rows: pd.DataFrame,
    analysis: Any,
    null: float | None,
    bounds: dict[str, float] | None,
    section: Section,
) -> None:
    rows = rows.assign(label=rows["method"].map(METHOD_NAMES))
    if len(settings.inference) == 1:
        groups = [("", rows.assign(label=rows["assumption"]))]
    elif len(settings.shifts) >= MOST_PANELS:
        groups = [("", rows.assign(label=rows["label"] + ", " + rows["assumption"]))]
    else:
        groups = list(rows.groupby("assumption", sort=False))
    height = forest_height(len(groups[0][1])) + 0.1
    figure, (panel_row,) = panels(1, len(groups), height=height, sharey=True, squeeze=False)
    reach = []
    for axes, (title, part) in zip(panel_row, groups, strict=True):
        forest(
            axes,
            list(part["label"]),
            part[["low", "high"]],
            estimates=part["estimate"],
            null=null,
            log=analysis.family == "logistic",
            names=(f"{percent(settings.level)} interval", "Estimate", ""),
        )
        axes.set(xlabel=_axis(analysis), title=title if len(groups) > 1 else "")
        reach += axes.get_xlim()
        if bounds:
            axes.axvspan(bounds["low"], bounds["high"], color=SHADE, zorder=0, label="Bounds")
            reach += [bounds["low"] - 0.02, bounds["high"] + 0.02]
    for axes in panel_row:
        axes.set_xlim(min(reach), max(reach))
    legend_above(figure)
    section.figure(
        "intervals",
        figure,
        f"The {_quantity(analysis)} after multiple imputation (MI). {_assumptions(settings)}"
        + " The band shows the bounds, which assume nothing." * bool(bounds),
    )


def _assumptions(settings: Settings) -> str:
    keys = {shift.key for shift in settings.shifts}
    return (
        "MAR is missing at random."
        + " An informative missingness odds ratio (IMOR) multiplies the odds of an imputed event."
        * ("imor" in keys)
        + " A delta is added to each imputed value." * ("delta" in keys)
    )


def _table(settings: Settings, rows: pd.DataFrame, analysis: Any, section: Section) -> None:
    def with_error(values: pd.Series, errors: pd.Series) -> list[str]:
        reach = (rows["high"] - rows["low"]).min()
        places = int(np.clip(2 - math.floor(math.log10(reach)), 0, 12)) if 0 < reach < np.inf else 3
        return [
            f"{fixed(value, places)} ({fixed(error, places)})"
            for value, error in zip(values, errors, strict=True)
        ]

    columns = {
        "Assumption": rows["assumption"].mask(rows["assumption"].duplicated(), ""),
        "Method": rows["method"].map(METHOD_NAMES),
        "B": [count(b) if b else "–" for b in rows["bootstraps"]],
        "M": rows["imputations"].map(count),
        _axis(analysis).removesuffix(" of the event"): with_error(rows["estimate"], rows["error"]),
        "Lower limit": with_error(rows["low"], rows["low_error"]),
        "Upper limit": with_error(rows["high"], rows["high_error"]),
    }
    if rows["failed"].any():
        columns["Left out"] = rows["failed"].map(count)
    if not settings.shifts:
        del columns["Assumption"]
    unit = f"cluster ({settings.cluster})" if settings.cluster else "record"
    section.table(
        "estimates",
        columns,
        f"The {_quantity(analysis)} with {percent(settings.level)} limits, from B resamples by "
        f"{unit}{f' within {listed(settings.strata)}' * bool(settings.strata)} and M imputations. "
        "Monte Carlo errors are in brackets.",
        align=("ll" if settings.shifts else "l").ljust(len(columns), "r"),
    )

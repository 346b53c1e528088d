"""Result tables for a common ratio."""

from dataclasses import asdict
from typing import Any, Literal

import numpy as np
import pandas as pd

from fourfold import RatioFit
from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.ratios.settings import Stratified
from fourfold.core.errors import FitError

MOST_SEPARATE_FITS = 1_000
_SIDES: tuple[Literal["two-sided", "greater", "less"], ...] = ("two-sided", "greater", "less")


def both_arms(table: pd.DataFrame, cell: str) -> np.ndarray:
    """One row a stratum, with the treated arm first."""
    return table[[f"{arm}_{cell}" for arm in ARMS]].to_numpy(float)


def common_ratio(settings: Stratified, table: pd.DataFrame, fit: RatioFit) -> Results:
    """`table` has one row a stratum."""
    strata = table.drop(columns=list(ARMS)).assign(informative=fit.informative)
    test = fit.test(settings.null_ratio)
    summary: dict[str, Any] = {
        "arms": {arm: table[arm].iloc[0] for arm in ARMS},
        "totals": {name: strata[name].sum() for name in strata if str(name).startswith(ARMS)},
        "strata": fit.strata,
        "uninformative_strata": fit.uninformative_strata,
        "leading": "common" if fit.leading() is fit else "random effects",
        "method": fit.method,
        "estimate": fit.estimate,
        "interval": fit.confidence_interval(settings.level),
        "exact_interval": fit.confidence_interval(settings.level, method="exact"),
        "mid_p_interval": fit.confidence_interval(settings.level, method="mid-p"),
        "pvalue": test.pvalue,
        "log_pvalue": test.log_pvalue,
        "crude_estimate": fit.crude().estimate,
    }
    if fit.strata > 1:
        summary["heterogeneity"] = asdict(fit.heterogeneity())
        if fit.strata <= MOST_SEPARATE_FITS or fit.heterogeneity().strata_differ:
            summary |= _random_effects(settings, fit)
    tables = {
        "intervals": _intervals(fit, settings.level),
        "tests": _tests(fit, settings.null_ratio),
        "likelihood": fit.likelihood_curve(settings.level),
    }
    if not strata["private"].any():
        if 1 < fit.strata <= MOST_SEPARATE_FITS:
            strata = strata.join(fit.by_stratum(settings.level)[["estimate", "low", "high"]])
        tables["strata"] = strata.drop(columns="private")
    return Results(tables, summary)


def _random_effects(settings: Stratified, fit: RatioFit) -> dict[str, Any]:
    try:
        mean = fit.random_effects()
    except FitError as error:
        return {"no_random_effects": str(error)}
    return {
        "random_effects": {
            "estimate": mean.estimate,
            "interval": mean.confidence_interval(settings.level),
            "prediction": mean.prediction_interval(settings.level),
            "pvalue": mean.pvalue_at(settings.null_ratio),
            "standard_error": mean.standard_error,
            "df": mean.df,
            "tau": mean.tau,
        }
    }


def _methods(fit: RatioFit) -> list[Any]:
    return list(dict.fromkeys([fit.method, "exact", "mid-p"]))


def _intervals(fit: RatioFit, level: float) -> pd.DataFrame:
    rows = [
        (method, side, level, fit.estimate, *ends)
        for method in _methods(fit)
        for side in _SIDES
        for ends in [fit.confidence_interval(level, method=method, alternative=side)]
    ]
    return pd.DataFrame(rows, columns=["method", "alternative", "level", "estimate", "low", "high"])


def _tests(fit: RatioFit, null: float) -> pd.DataFrame:
    tests = [
        fit.test(null, alternative=side, method=method)
        for method in _methods(fit)
        for side in _SIDES
    ]
    frame = pd.DataFrame([*tests, fit.test(null, method="minimum-likelihood")])
    return frame[["method", "alternative", "null", "pvalue", "log_pvalue"]]

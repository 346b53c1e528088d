"""Result tables for a common ratio."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from fourfold import RatioFit
from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.ratios.settings import Stratified

MOST_SEPARATE_FITS = 1_000
_METHODS: tuple[Literal["exact", "mid-p"], ...] = ("exact", "mid-p")
_SIDES: tuple[Literal["two-sided", "greater", "less"], ...] = ("two-sided", "greater", "less")


def both_arms(table: pd.DataFrame, cell: str) -> np.ndarray:
    """One row a stratum, with the treated arm first."""
    return table[[f"{arm}_{cell}" for arm in ARMS]].to_numpy(float)


def common_ratio(settings: Stratified, table: pd.DataFrame, fit: RatioFit) -> Results:
    strata = table.drop(columns=list(ARMS)).assign(informative=fit.informative)
    test = fit.test(settings.null_ratio)
    summary: dict[str, Any] = {
        "arms": {arm: table[arm].iloc[0] for arm in ARMS},
        "totals": {name: strata[name].sum() for name in strata if str(name).startswith(ARMS)},
        "strata": fit.strata,
        "uninformative_strata": fit.uninformative_strata,
        "estimate": fit.estimate,
        "interval": fit.confidence_interval(settings.level),
        "mid_p_interval": fit.confidence_interval(settings.level, method="mid-p"),
        "pvalue": test.pvalue,
        "log_pvalue": test.log_pvalue,
        "crude_estimate": fit.crude().estimate,
    }
    if 1 < fit.strata <= MOST_SEPARATE_FITS:
        strata = strata.assign(**fit.by_stratum(settings.level))
        summary |= fit.agreement(settings.level)
    tables = {
        "intervals": _intervals(fit, settings.level),
        "tests": _tests(fit, settings.null_ratio),
        "likelihood": fit.likelihood_curve(settings.level),
        "strata": strata,
    }
    return Results(tables, summary)


def _intervals(fit: RatioFit, level: float) -> pd.DataFrame:
    rows = [
        (method, side, level, fit.estimate, *ends)
        for method in _METHODS
        for side in _SIDES
        for ends in [fit.confidence_interval(level, method=method, alternative=side)]
    ]
    return pd.DataFrame(rows, columns=["method", "alternative", "level", "estimate", "low", "high"])


def _tests(fit: RatioFit, null: float) -> pd.DataFrame:
    tests = [
        fit.test(null, alternative=side, method=method) for method in _METHODS for side in _SIDES
    ]
    return pd.DataFrame([*tests, fit.test(null, method="minimum-likelihood")])

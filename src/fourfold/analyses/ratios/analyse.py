"""Result tables for a common ratio."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from scipy import special

from fourfold.analyses.layouts import ARMS
from fourfold.analyses.products import Results
from fourfold.analyses.ratios.settings import Stratified
from fourfold.conditional.ratios.fits import Alternative, RatioFit

MOST_SEPARATE_FITS = 1_000
_METHODS: tuple[Literal["exact", "mid-p"], ...] = ("exact", "mid-p")


def common_ratio(
    settings: Stratified,
    table: pd.DataFrame,
    cells: tuple[str, str],
    fit_ratio: Callable[[np.ndarray], RatioFit],
) -> Results:
    """`fit_ratio` takes an array of strata by arms by the two `cells`."""
    columns = [f"{arm}_{cell}" for arm in ARMS for cell in cells]
    data = table[columns].to_numpy(float).reshape(-1, 2, 2)
    fit, crude = fit_ratio(data), fit_ratio(data.sum(axis=0, keepdims=True))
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
        "crude_estimate": crude.estimate,
    }
    if 1 < fit.strata <= MOST_SEPARATE_FITS:
        strata[["estimate", "low", "high"]] = _separately(data, fit_ratio, settings.level)
        summary |= _agreement(strata, fit, settings.level)
    tables = {
        "intervals": _intervals(fit, settings.level),
        "tests": _tests(fit, settings.null_ratio),
        "likelihood": _likelihood(fit, settings.level),
        "strata": strata,
    }
    return Results(tables, summary)


def _separately(
    data: np.ndarray, fit_ratio: Callable[[np.ndarray], RatioFit], level: float
) -> np.ndarray:
    @cache
    def one(*cells: float) -> tuple[float, ...]:
        fit = fit_ratio(np.reshape(cells, (1, 2, 2)))
        return fit.estimate, *fit.confidence_interval(level)

    return np.array([one(*stratum.flat) for stratum in data])


def _agreement(strata: pd.DataFrame, fit: RatioFit, level: float) -> dict[str, Any]:
    """Each stratum's interval misses a common ratio with a chance of at most 1 − level."""
    missed = int(((strata["low"] > fit.estimate) | (strata["high"] < fit.estimate)).sum())
    chance = special.bdtrc(missed - 1, int(fit.informative.sum()), 1 - level)
    return {"discordant_strata": missed, "strata_disagree": bool(chance < 1 - level)}


def _intervals(fit: RatioFit, level: float) -> pd.DataFrame:
    rows = [
        (method, side, level, fit.estimate, *ends)
        for method in _METHODS
        for side in get_args(Alternative)
        for ends in [fit.confidence_interval(level, method=method, alternative=side)]
    ]
    return pd.DataFrame(rows, columns=["method", "alternative", "level", "estimate", "low", "high"])


def _tests(fit: RatioFit, null: float) -> pd.DataFrame:
    tests = [
        fit.test(null, alternative=side, method=method)
        for method in _METHODS
        for side in get_args(Alternative)
    ]
    return pd.DataFrame([*tests, fit.test(null, method="minimum-likelihood")])


def _likelihood(fit: RatioFit, level: float) -> pd.DataFrame:
    """From well below the interval to well above it."""
    low, high = fit.confidence_interval(max(0.9995, level))
    if (low, high) == (0, math.inf):
        low, high = 0.1, 10
    ratios = np.geomspace(low or high / 1e7, high if high < math.inf else low * 1e7, 121)
    logs = fit.log_likelihood(ratios)
    return pd.DataFrame({"ratio": ratios, "log_likelihood": logs, "likelihood": np.exp(logs)})

"""`bootstrap_mi`: one estimate from an incomplete frame, by any of the six methods."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval
from fourfold.core.types import Seed
from fourfold.imputation.imputers.functions import Analyse, Impute
from fourfold.imputation.inference.pooling import Pooled
from fourfold.imputation.inference.tabular import Names, TableModel
from fourfold.imputation.methods import METHODS, Draws, default_imputations


@dataclass(frozen=True, kw_only=True)
class ImputedEstimate(Pooled):
    """A pooled estimate with the models that gave it. `missing` counts the values imputed."""

    term: str | None
    family: str | None
    analysis: str
    imputation: str
    assumption: str
    rows: int
    missing: int

    def confidence_interval(self, level: float | None = None) -> Interval:
        return _possible(super().confidence_interval(level), self.family)


def bootstrap_mi(
    data: pd.DataFrame,
    analysis: str | Analyse,
    *,
    term: str | None = None,
    method: str = "von-hippel",
    bootstraps: int = 200,
    imputations: int | None = None,
    level: float = 0.95,
    family: str | None = None,
    reference: Mapping[str, object] | None = None,
    imputation: Names | Impute = (),
    auxiliary: Names = (),
    sweeps: int = 10,
    delta: Any = None,
    imor: Any = None,
    jump_to: Mapping[str, object] | None = None,
    earlier_visit: str | None = None,
    strata: Names = (),
    cluster: str | None = None,
    batch: int | None = None,
    rng: Seed = None,
) -> ImputedEstimate:
    """Impute the missing values of `data`, analyse, and pool by `method`.

    `analysis` is a formula, of which `term` names one coefficient, or a function of a completed
    frame. `family` is mean, proportion, linear or logistic, by default whichever suits the
    outcome, and `reference` maps a column of labels to the level that others are compared with.

    Each incomplete column is imputed from the analysis's other variables and the `auxiliary` ones,
    in `sweeps` rounds if there are several. `imputation` replaces that default with formulas, or
    with a function `(frame, rng) -> frame`. `imputations` is 2 for von-hippel and otherwise 10.

    Values are taken to be missing at random, unless `delta` is added to the imputed numbers or
    `imor` multiplies the odds of imputed events. Each is a number, one number a row, or a mapping
    from columns to either. `jump_to={"arm": "placebo"}` imputes the outcome as in that arm, which
    is jump to reference; a predictor that is an `earlier_visit` keeps the mean of its own arm.

    Resampling is by row or by `cluster`, within any `strata`. `batch`, the number of resamples
    held at once, does not change the result.
    """
    one_of("method", method, METHODS)
    level = confidence_level(level)
    model = TableModel(
        data,
        analysis,
        term=term,
        family=family,
        reference=reference,
        imputation=imputation,
        auxiliary=auxiliary,
        sweeps=sweeps,
        delta=delta,
        imor=imor,
        jump_to=jump_to,
        earlier_visit=earlier_visit,
        strata=strata,
        cluster=cluster,
    )
    imputations = default_imputations(method) if imputations is None else imputations
    draws = Draws(model, bootstraps=bootstraps, imputations=imputations, rng=rng, batch=batch)
    result = estimate(model, draws, method, level=level)
    if result.failed:
        warnings.warn(
            f"{result.failed:,} resamples could not be fitted and were left out.", stacklevel=2
        )
    return result


def estimate(
    model: TableModel, draws: Draws, method: str, *, level: float, imputations: int | None = None
) -> ImputedEstimate:
    """One method's result from `draws` of `model`, which other methods may share."""
    draws.check(method, imputations)
    original = draws.original  # first, because faults in the data themselves are named here
    if method == "rubin" and np.isnan(original.variances).any():
        raise ArgumentError("method 'rubin' needs analysis to return (estimate, variance).")
    (pooled,) = draws.pool(method, level=level, imputations=imputations)
    table, family = model.table, model.analysis.family
    gaps = table.frame[list(table.variables)] if table.variables else table.frame
    return ImputedEstimate(
        **vars(replace(pooled, interval=_possible(pooled.interval, family))),
        term=model.analysis.term,
        family=family,
        analysis=str(model.analysis),
        imputation=str(model.imputer),
        assumption=model.assumption,
        rows=len(table.frame),
        missing=int(gaps.isna().to_numpy().sum()),
    )


def _possible(interval: Interval, family: str | None) -> Interval:
    return Interval(*np.clip(interval, 0, 1).tolist()) if family == "proportion" else interval

from typing import Any

import numpy as np
import pandas as pd

from fourfold import Trial
from fourfold.analyses.products import Results
from fourfold.analyses.trial.build import build_trial
from fourfold.analyses.trial.labels import as_in_data
from fourfold.analyses.trial.settings import Grid, Settings, name_of


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    trial = _trial(settings, table)
    arms = as_in_data(settings.delta, trial.arms, "delta")
    delta = dict(zip(arms, settings.delta.values(), strict=True))
    options: dict[str, Any] = {
        "level": settings.level,
        "bootstraps": settings.bootstraps,
        "imputations": settings.imputations,
        "rng": int(rng.integers(2**63)),  # shared, so that strategies differ by assumption alone
    }
    estimates = pd.concat(
        trial.estimates(strategy=name_of(each), inference=how, delta=delta, **options).to_frame()
        for each in settings.strategy
        for how in settings.inference
    ).rename(columns={"method": "inference"})
    attendance, covariance = trial.attendance(), trial.covariance()
    tables = {
        "estimates": estimates,
        "attendance": attendance,
        "covariance": covariance.rename_axis(index="visit", columns="other_visit")
        .stack()
        .reset_index(name="covariance"),
        "terms": pd.DataFrame(
            {
                "column": settings.covariates,
                "factor": [table[name].dtype.kind not in "iuf" for name in settings.covariates],
            }
        ),
    }
    last = attendance[attendance["visit"] == trial.visits[-1]]
    summary: dict[str, Any] = {
        "patients": len(trial.data.subjects),
        "dropouts": int(last["dropped_out"].sum()),
        "without_outcome": int(attendance.groupby("arm")["dropped_out"].first().sum()),
        "effects": _headlines(estimates[estimates["visit"] == trial.visits[-1]]),
    }
    if settings.tipping:
        options |= {"strategy": settings.tipping_strategy(), "inference": settings.inference[0]}
        tables["tipping"], summary["tipping"] = _tipping(trial, settings.tipping, options)
    return Results(tables, summary)


def _trial(settings: Settings, table: pd.DataFrame) -> Trial:
    table, arm = table.copy(), table[settings.arm.column]
    table[settings.arm.column] = pd.Categorical(arm, arm.unique())
    for name in settings.strategy_columns():
        table[name] = table[name].mask(table[name] == "")
    visits = table[settings.visit].unique().tolist() if settings.visit else None
    return build_trial(settings, table, visits)


def _headlines(estimates: pd.DataFrame) -> dict[str, Any]:
    effects: dict[str, Any] = {}
    for row in estimates[estimates["quantity"] == "effect"].itertuples():
        effects.setdefault(row.arm, {}).setdefault(row.strategy, {})[row.inference] = {
            "estimate": row.estimate,
            "standard_error": row.standard_error,
            "interval": {"low": row.interval_low, "high": row.interval_high},
            "pvalue": row.pvalue,
        }
    return effects


def _tipping(
    trial: Trial, grid: Grid, options: dict[str, Any]
) -> tuple[pd.DataFrame, dict[str, float | None]]:
    """The grid, and for each arm the delta nearest to zero that changes the conclusion."""
    own, other = (given and sorted({0, *given}) for given in (grid.deltas, grid.reference_deltas))
    found = {
        arm: trial.tipping(own, reference_deltas=other, arm=arm, **options)
        for arm in trial.arms[1:]
    }
    table = pd.concat(each.to_frame() for each in found.values())
    points = {arm: each.point for arm, each in found.items()}
    return table.rename(columns={"method": "inference"}), points

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fourfold import TwoArm
from fourfold.analyses.corroboration import analyse as shared
from fourfold.analyses.layouts import ARMS, CELLS
from fourfold.analyses.products import Results
from fourfold.analyses.two_arm.settings import Settings
from fourfold.analyses.two_arm.wording import DIRECTIONS, SCALES
from fourfold.core.errors import TooLargeError

MOST_DRAWN = 300  # completions along one side of the written grid
TIPPING = [
    *("conclusion", "pvalue", "null", "completions", "higher", "lower", "overturning"),
    *("fewest_changes", "start_treated", "start_control", "nearest_treated", "nearest_control"),
    "mar_conclusion",
    *(f"imor_{direction}" for direction in DIRECTIONS),
]
ESTIMATES = ["estimate", "bounds_low", "bounds_high", "interval_low", "interval_high"]


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    bounds, tipping = [], []
    for row in table.to_dict("records"):
        trial = _trial(row, settings.measure)
        grid = _grid(trial, settings) if trial else None
        bounds += [row | _estimates(trial, measure, settings.level) for measure in SCALES]
        tipping.append(row | _tipping(trial, grid, settings))
    tables = {
        "bounds": pd.DataFrame(bounds, columns=[*table, "measure", *ESTIMATES]),
        "tipping": pd.DataFrame(tipping, columns=[*table, *TIPPING]),
    }
    summary: dict[str, Any] = {
        "measure": settings.measure,
        "level": settings.level,
        "comparisons": len(table),
    }
    if settings.by or len(table) > 1:
        return Results(tables, summary | _tally(tables["bounds"], settings.measure))

    assert trial  # ingest refuses a single comparison with an empty arm
    headlines = shared.headlines(trial, settings)
    tables |= shared.tables(trial, settings, rng, headlines["maximum_set"])
    if grid:
        tables["tipping-grid"] = grid.cells(most=MOST_DRAWN)
    if "mar_conclusion" in tipping[0]:
        tables["imor"] = trial.imor_curves(**_criterion(settings)).to_frame()
    summary |= {
        "counts": {arm: {cell: row[f"{arm}_{cell}"] for cell in CELLS} for arm in ARMS},
        **headlines,
        "observed_estimate": trial.point_estimate(),
        "tipping": {name: tipping[0].get(name) for name in TIPPING},
    }
    return Results(tables, summary)


def _trial(row: dict[str, Any], measure: str) -> TwoArm | None:
    """None where a group has nobody in one arm."""
    arms = [[row[f"{arm}_{cell}"] for cell in CELLS] for arm in ARMS]
    if not all(map(any, arms)):
        return None
    return TwoArm(*arms, measure=measure)


def _estimates(trial: TwoArm | None, measure: str, level: float) -> dict[str, Any]:
    if trial is None:
        return {"measure": measure}
    trial = replace(trial, measure=measure)
    estimate = trial.point_estimate()
    values = (
        np.nan if estimate is None else estimate,
        *trial.bounds(),
        *trial.confidence_interval(level),
    )
    return {"measure": measure, **dict(zip(ESTIMATES, values, strict=True))}


def _criterion(settings: Settings) -> dict[str, Any]:
    return settings.tipping.model_dump(exclude={"start"}) | {"level": settings.level}


def _grid(trial: TwoArm, settings: Settings) -> Any:
    """None past the size limit, which the section reports."""
    try:
        return trial.tipping_grid(start=settings.tipping.start, **_criterion(settings))
    except TooLargeError:
        return None


def _tipping(trial: TwoArm | None, grid: Any, settings: Settings) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if grid:
        found |= {name: value for name, value in vars(grid).items() if name in TIPPING}
        for name, place in (("start", grid.start), ("nearest", grid.nearest or (None, None))):
            found |= {f"{name}_{arm}": count for arm, count in zip(ARMS, place, strict=True)}
    if trial and all(arm.point_estimate() is not None for arm in (trial.treated, trial.control)):
        imors = trial.tipping_imor(**_criterion(settings))
        found |= {f"imor_{direction}": getattr(imors, direction) for direction in DIRECTIONS}
        found["mar_conclusion"] = imors.conclusion
    return {name: value for name, value in found.items() if value is not None}


def _tally(bounds: pd.DataFrame, measure: str) -> dict[str, Any]:
    rows, null = bounds[bounds["measure"] == measure], SCALES[measure].no_effect
    return {
        "with_an_empty_arm": rows["bounds_low"].isna().sum(),
        **{
            f"{name}_{side}": beyond.sum()
            for name in ("bounds", "interval")
            for side, beyond in (
                ("higher", rows[f"{name}_low"] > null),
                ("lower", rows[f"{name}_high"] < null),
            )
        },
    }

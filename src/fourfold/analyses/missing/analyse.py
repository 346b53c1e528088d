from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.corroboration import analyse as shared
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.bounds.tables.missing import CELLS, Missing
from fourfold.bounds.tables.subgroups import missing_by_group, shares
from fourfold.core.results import Interval
from fourfold.surveys.survey import Survey


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    counts = {cell: int(table[cell].sum()) for cell in CELLS}
    if settings.design_columns():
        sample: Survey | Missing = Survey(table, single_cluster=settings.single_cluster)
    elif settings.by:
        groups = missing_by_group(table[list(CELLS)], level=settings.level).to_frame()
        groups.insert(0, "group", table["group"])
        bounds = Interval(*shares(np.array([list(counts.values())], float))[:, 0])
        summary = {"counts": counts, "bounds": bounds, "level": settings.level}
        return Results({"groups": groups}, summary | _contrast(groups))
    else:
        sample = Missing(**counts)
    summary = {"counts": counts, **shared.headlines(sample, settings)}
    summary["mcar_estimate"] = sample.point_estimate()
    if isinstance(sample, Missing):
        return Results(_binomial_tables(sample, settings, rng), summary)
    summary["design"] = {
        "strata": sample.strata,
        "clusters": sample.clusters,
        "single_cluster_strata": len(sample.single_cluster_strata),
        "degrees_of_freedom": sample.degrees_of_freedom,
        "standard_error": sample.standard_errors(),
        "effective_size": sample.effective_sizes(),
    }
    if settings.by:
        groups = sample.groups(settings.level).to_frame()
        return Results({"groups": groups}, summary | _contrast(groups))
    return Results(shared.tables(sample, settings, rng), summary)


def _contrast(groups: pd.DataFrame) -> dict[str, Any]:
    """Whether one θ lies within the bounds of every group."""
    common = groups["bounds_low"].max() <= groups["bounds_high"].min() + 1e-14
    return {"groups": len(groups), "bounds_overlap": bool(common)}


def _binomial_tables(
    sample: Missing, settings: Settings, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    tables = shared.tables(sample, settings, rng)
    tests = tables["tests"]
    tests["profile_ratio"] = sample.profile_likelihood(tests["theta"].to_numpy(float))
    tables["models"] = sample.equivalent_models(points=101).to_frame()
    if settings.models is not None:
        tables["named-models"] = sample.equivalent_models(theta=settings.models).to_frame()
    if settings.convergence:
        tables["convergence"] = sample.convergence(settings.convergence).to_frame()
    if settings.coverage:
        cases = [(case.law, case.n) for case in settings.coverage]
        tables["coverage"] = shared.coverage(Missing, cases, settings.level)
    return tables

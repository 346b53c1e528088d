from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.corroboration import analyse as shared
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.bounds.sensitivity.equivalence import ModelFamily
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
    tables = {
        "curve": shared.curve(sample, shared.theta_grid(sample)),
        "tests": shared.tests(sample, settings),
        "level-sets": shared.level_sets(sample, settings, rng),
    }
    return Results(tables, summary)


def _contrast(groups: pd.DataFrame) -> dict[str, Any]:
    """Whether one θ lies within the bounds of every group."""
    common = groups["bounds_low"].max() <= groups["bounds_high"].min() + 1e-14
    return {"groups": len(groups), "bounds_overlap": bool(common)}


def _binomial_tables(
    sample: Missing, settings: Settings, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    theta = shared.theta_grid(sample)
    tests = shared.tests(sample, settings)
    tables = {
        "curve": shared.curve(sample, theta).assign(
            profile=sample.profile_likelihood(theta), mcar=sample.mcar_likelihood(theta)
        ),
        "tests": tests.assign(
            profile_ratio=sample.profile_likelihood(tests["theta"].to_numpy(float))
        ),
        "level-sets": shared.level_sets(sample, settings, rng),
        "models": _numeric(sample.equivalent_models(points=101)),
    }
    if settings.models is not None:
        tables["named-models"] = _named_models(sample, settings.models)
    if settings.convergence:
        law = np.divide(sample.counts, sample.n)
        tables["convergence"] = shared.convergence(Missing, law, settings.convergence)
    if settings.coverage:
        cases = [(case.law, case.n) for case in settings.coverage]
        tables["coverage"] = shared.coverage(Missing, cases, settings.level)
    return tables


def _named_models(sample: Missing, wanted: list[float]) -> pd.DataFrame:
    """The two extremes, MAR, and each wanted θ that fits. The section names those that do not."""
    low, high = sample.bounds()
    candidates = {low, high, sample.point_estimate(), *wanted}
    fitting = sorted(theta for theta in candidates if theta is not None and low <= theta <= high)
    return _numeric(ModelFamily(map(sample.equivalent_model, fitting)))


def _numeric(family: ModelFamily) -> pd.DataFrame:
    """A ratio that is undefined in every model is still a column of numbers."""
    return family.to_frame().astype(float).astype({"mar": bool})

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fourfold import Missing, Survey, missing_by_group
from fourfold.analyses.corroboration import analyse as shared
from fourfold.analyses.layouts import CELLS
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Results
from fourfold.analyses.sampling.analyse import design_summary, within_of
from fourfold.core.errors import ArgumentError


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    if settings.design_columns():
        return _survey(settings, Survey(table, single_cluster=settings.single_cluster), rng)
    counts = {cell: int(table[cell].sum()) for cell in CELLS}
    if settings.by:
        named = table.set_index(table["group"].replace("", None))
        groups = missing_by_group(named, within=within_of(table), level=settings.level)
        summary = {"counts": counts, "bounds": groups.bounds, "level": settings.level}
        with suppress(ArgumentError):  # the groups together may be past one table's limit
            summary["interval"] = Missing(**counts).confidence_interval(settings.level)
        return Results({"groups": groups.to_frame()}, summary | _contrast(groups))
    sample = Missing(**counts)
    summary = {"counts": counts, **shared.headlines(sample, settings)}
    summary["mcar_estimate"] = sample.point_estimate()
    return Results(_binomial_tables(sample, settings, rng), summary)


def _survey(settings: Settings, survey: Survey, rng: np.random.Generator) -> Results:
    level, method = settings.level, settings.method or survey.interval_methods[0]
    measured = survey.degrees_of_freedom > 0
    summary = {
        "counts": dict(zip(CELLS, survey.counts, strict=True)),
        "shares": dict(zip(CELLS, survey.shares, strict=True)),
        **(shared.headlines(survey, settings) if measured else {}),
        "bounds": survey.bounds(),
        "level": level,
        "interval": survey.confidence_interval(level, method=method),
        "mcar_estimate": survey.point_estimate(),
        "design": {
            **design_summary(survey),
            "standard_error": survey.standard_errors(),
            "effective_size": survey.effective_sizes(),
        },
    }
    if not settings.by:
        return Results(shared.tables(survey, settings, rng) if measured else {}, summary)
    groups = survey.groups(level, method=method)
    tables = {"groups": groups.to_frame()}
    if settings.reference is not None:
        summary["reference"] = tables["groups"]["group"].iloc[0]
        differences = survey.differences(summary["reference"], level, method=method)
        tables["differences"] = differences.to_frame()
    return Results(tables, summary | _contrast(groups))


def _contrast(groups: Any) -> dict[str, Any]:
    return {
        "groups": len(groups.to_frame()),
        "bounds_overlap": groups.overlap,
        "unknown_group": dict(zip(CELLS, groups.unknown, strict=True)),
    }


def _binomial_tables(
    sample: Missing, settings: Settings, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    tables = shared.tables(sample, settings, rng)
    tests = tables["tests"]
    tests["profile_ratio"] = sample.profile_likelihood(tests["theta"].to_numpy(float))
    tables["models"] = sample.equivalent_models(points=101).to_frame()
    if settings.models is not None:
        tables["named-models"] = sample.equivalent_models(theta=settings.models).to_frame()
    level, methods = settings.level, sample.interval_methods
    limits = pd.DataFrame(sample.confidence_interval(level, method=method) for method in methods)
    width = limits["high"] - limits["low"]
    tables["intervals"] = pd.DataFrame({"method": methods, **limits, "width": width})
    if settings.missing_counts:
        found = sample.with_missing(sorted(settings.missing_counts), level=level)
        # As labels, by which a paper can cite rows.
        tables["missing-counts"] = found.to_frame().astype({"missing": str})
        tables["missing-count-curves"] = found.curves
    if settings.convergence:
        tables["convergence"] = sample.convergence(settings.convergence).to_frame()
    if settings.coverage:
        cases = [(case.law, case.n) for case in settings.coverage]
        tables["coverage"] = shared.coverage(Missing, cases, level)
    return tables

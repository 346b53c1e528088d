from typing import Any

import numpy as np
import pandas as pd

from fourfold import compare_margins, margin_estimate, risk_profile
from fourfold.analyses.margins.settings import Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    counts = table["count"].to_numpy().reshape(table["row"].nunique(), -1)
    knowledge = _knowledge(settings, table, counts.shape)
    estimate, n = margin_estimate(counts, **knowledge), settings.n or counts.sum()
    options: dict[str, Any] = {
        "empty": settings.empty,
        "replicates": settings.replicates,
        "rng": rng,
    }
    profile = risk_profile(counts, n, sizes=settings.sizes, **knowledge, **options)
    tables = {
        "cells": table.assign(estimate=estimate.table.ravel()),
        "risks": profile.risks,
        "ranges": profile.ranges,
        "curves": profile.curves,
    }
    if settings.alternatives:
        tables["alternatives"] = compare_margins(
            estimate.table, n, replicates=settings.replicates, rng=rng
        )
    at_n = profile.risks.loc[profile.risks["n"] == n, :"empty_probability"].to_dict("records")[0]
    summary = at_n | {
        "advice": profile.advice,
        "dimension": {"full": profile.full_dimension, "submodel": profile.dimension},
        "dimension_ratio": profile.dimension / profile.full_dimension,
        "tied": estimate.tied,
        "replicates": profile.replicates,
    }
    if profile.penalty is not None:
        summary["penalty"] = profile.penalty
    return Results(tables, summary)


def _knowledge(settings: Settings, table: pd.DataFrame, shape: tuple[int, ...]) -> dict[str, Any]:
    if settings.groups:
        sums = table.groupby("group")["group_sum"].first()
        return {"known": table["group"].to_numpy(object).reshape(shape), "sums": sums}
    names = [side.removesuffix("s") for side in settings.sides]
    margins = [table.drop_duplicates(name)[f"{name}_sum"].to_numpy() for name in names]
    return {"known": settings.known, "sums": margins if len(margins) > 1 else margins[0]}

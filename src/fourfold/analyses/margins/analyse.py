from typing import Any

import numpy as np
import pandas as pd

from fourfold import compare_margins, margin_advice, margin_estimate, risk_profile
from fourfold.analyses.margins.settings import SUM_OF, Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    sides = table["row"].unique(), table["column"].unique()
    counts = pd.DataFrame(table["count"].to_numpy().reshape(len(sides[0]), -1), *sides)
    knowledge = _knowledge(settings, table, counts.shape)
    estimate, n = margin_estimate(counts, **knowledge), settings.n or table["count"].sum()
    simulation: dict[str, Any] = {"replicates": settings.replicates, "rng": rng}
    options: dict[str, Any] = knowledge | simulation | {"empty": settings.empty}
    profile = risk_profile(counts, n, sizes=settings.sizes, **options)
    tables = {
        "cells": table.assign(estimate=estimate.table.ravel()),
        "risks": profile.risks,
        "ranges": profile.ranges,
        "curves": profile.curves,
    }
    if settings.alternatives:
        tables["alternatives"] = compare_margins(estimate.table, n, **simulation)
    if not settings.gives_sums:
        options["sums"] = None
    advice = margin_advice(counts, n, shares=settings.shares, **options)
    at_n = profile.risks.loc[profile.risks["n"] == n, :"empty_probability"].to_dict("records")[0]
    summary = at_n | {
        "advice": advice.advice,
        "reason": advice.reason,
        "plausible_ratio": advice.ratio._asdict(),
        "method": profile.method,
        "dimension": {"full": profile.full_dimension, "submodel": profile.dimension},
        "dimension_ratio": profile.dimension / profile.full_dimension,
        "tied": estimate.tied,
        "replicates": profile.replicates,
    }
    if advice.pvalue is not None:
        fit = "pvalue", "furthest", "sample_share", "known_share"
        summary["fit_to_sums"] = {name: getattr(advice, name) for name in fit}
    for name, runs in profile.ranges.groupby("range"):
        summary[name] = {"first": runs["first"].min(), "last": runs["last"].max()}
    if profile.penalty is not None:
        summary["penalty"] = profile.penalty
    return Results(tables, summary)


def _knowledge(settings: Settings, table: pd.DataFrame, shape: tuple[int, ...]) -> dict[str, Any]:
    if overlapping := [name for name in table if name.startswith(SUM_OF)]:
        sets = table[overlapping].rename(columns=lambda name: name.removeprefix(SUM_OF))
        known = {name: sets[name].notna().to_numpy().reshape(shape) for name in sets}
        return {"known": known, "sums": sets.max()}
    if settings.groups:
        sums = table.groupby("group")["group_sum"].first()
        return {"known": table["group"].to_numpy(object).reshape(shape), "sums": sums}
    names = [side.removesuffix("s") for side in settings.sides]
    margins = [table.drop_duplicates(name)[f"{name}_sum"].to_numpy() for name in names]
    return {"known": settings.known, "sums": margins if len(margins) > 1 else margins[0]}

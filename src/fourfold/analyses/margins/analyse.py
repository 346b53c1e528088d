from collections.abc import Iterator
from dataclasses import asdict
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.margins.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.errors import ArgumentError
from fourfold.margins.answers import HarmfulSizes
from fourfold.margins.comparison import CONVINCING, LARGEST_N, Comparison, sample_size
from fourfold.margins.estimate import margin_estimate
from fourfold.margins.models import EMPTY_RULES, Partition, true_model
from fourfold.margins.reversal import projection_gain
from fourfold.margins.size_search import size_grid


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    counts = table["count"].to_numpy().reshape(table["row"].nunique(), -1)
    knowledge = _knowledge(settings, table, counts.shape)
    estimate = margin_estimate(counts, **knowledge)
    n = sample_size(settings.n or counts.sum())
    model = true_model(counts, **knowledge)
    simulation: dict[str, Any] = {"replicates": settings.replicates, "rng": rng}
    simulated = Comparison(model, method="simulation", empty=settings.empty, **simulation)
    main, expansion = simulated, None
    if isinstance(model, Partition):
        main = Comparison(model, empty=settings.empty)
        expansion = Comparison(model, method="expansion")
    if settings.sizes is None:
        sizes = sorted({max(n // 4, main.smallest), n, min(4 * n, LARGEST_N)})
    else:
        sizes = sorted({n, *settings.sizes})

    risks = pd.DataFrame([_risks(main, size) for size in sizes])
    ranges = {"harm": main.harmful_sizes()}
    if expansion:
        full = Comparison(main.full.model, method="simulation", **simulation)
        checks = [_checks(expansion, full, simulated, size) for size in sizes]
        risks = risks.join(pd.DataFrame(checks))
        ranges["expansion-harm"] = expected = expansion.harmful_sizes()
        ranges["expansion-wrong"] = _disagreement(ranges["harm"], expected, main.smallest)
    runs = [(name, *run) for name, found in ranges.items() for run in found.ranges]
    tables = {
        "cells": table.assign(estimate=estimate.table.ravel()),
        "risks": risks,
        "ranges": pd.DataFrame(runs, columns=["range", "first", "last"]),
        "curves": _curves(main, expansion, [*sizes, *(run[-1] for run in runs)]),
    }
    if settings.alternatives:
        tables["alternatives"] = pd.DataFrame(_alternatives(estimate.table, n, settings, rng))
    summary = _headlines(main, n) | {"tied": estimate.tied, "replicates": simulated.replicates}
    if expansion:
        summary["penalty"] = model.second_order - main.full.model.second_order
    return Results(tables, summary)


def _knowledge(settings: Settings, table: pd.DataFrame, shape: tuple[int, ...]) -> dict[str, Any]:
    if settings.groups:
        sums = table.groupby("group")["group_sum"].first()
        return {"known": table["group"].to_numpy(object).reshape(shape), "sums": sums}
    names = [side.removesuffix("s") for side in settings.sides]
    margins = [table.drop_duplicates(name)[f"{name}_sum"].to_numpy() for name in names]
    return {"known": settings.known, "sums": margins if len(margins) > 1 else margins[0]}


def _risks(main: Comparison, n: int) -> dict[str, Any]:
    risk, ratio, required = main.risk(n), main.ratio(n), main.required_size(n)
    return {
        "n": n,
        "full": ratio.full,
        "submodel": risk.value,
        "submodel_error": risk.standard_error,
        "ratio": ratio.value,
        "ratio_error": ratio.standard_error,
        "required_size": required.size,
        "required_size_error": required.standard_error,
        "degenerate": required.degenerate,
        "empty_probability": risk.empty_probability,
    }


def _checks(expansion: Comparison, full: Comparison, sub: Comparison, n: int) -> dict[str, float]:
    """The same risks by the approximate methods, and under each rule for empty groups."""
    row = {
        "expansion_full": expansion.full.value(n),
        "expansion_submodel": expansion.value(n),
        "expansion_required_size": expansion.required_size(n).size,
    }
    for name, comparison in (("simulated_full", full), ("simulated_submodel", sub)):
        try:
            risk = comparison.risk(n)
            found = risk.value, risk.standard_error, risk.replicates
        except ArgumentError:  # `discard` kept too few samples, which the caption explains
            found = np.nan, np.nan, 0
        row |= zip((name, f"{name}_error", f"{name}_samples"), found, strict=True)
    for empty in EMPTY_RULES:
        rule = Comparison(sub.model, empty=empty)
        row[f"submodel_{empty}"] = rule.value(n) if n >= rule.smallest else np.nan
    return row


def _disagreement(one: HarmfulSizes, other: HarmfulSizes, smallest: int) -> HarmfulSizes:
    runs = one.ranges + other.ranges
    edges = {max(smallest, edge) for first, last in runs for edge in (first, last + 1)}
    wrong = [(a, b - 1) for a, b in pairwise(sorted(edges)) if (a in one) != (a in other)]
    return HarmfulSizes(tuple(wrong), other.method)


def _curves(main: Comparison, expansion: Comparison | None, marks: list[int]) -> pd.DataFrame:
    sizes = size_grid(main.smallest, 2 * max(marks), 1.6 if main.simulated else 1.25**0.5)
    ratios = pd.DataFrame([asdict(main.ratio(n)) for n in sizes])
    curves = ratios.rename(columns={"value": "ratio", "standard_error": "ratio_error"})
    curves = curves[["n", "full", "submodel", "ratio", "ratio_error"]]
    if expansion is None:
        return curves
    return curves.assign(
        expansion_full=list(map(expansion.full.value, sizes)),
        expansion_submodel=list(map(expansion.value, sizes)),
        expansion_ratio=[expansion.ratio(n).value for n in sizes],
    )


def _alternatives(
    truth: np.ndarray, n: int, settings: Settings, rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """What other sums of the same true table would be worth, with empty groups spread evenly."""
    place = np.arange(truth.size).reshape(truth.shape)
    choices = {
        "column sums": "columns",
        "row sums": "rows",
        "both margins": "both",
        "largest cell": place == truth.argmax(),
        "smallest cell": place == np.where(truth > 0, truth, 2).argmin(),
    }
    simulation: dict[str, Any] = {"replicates": settings.replicates, "rng": rng}
    for name, known in choices.items():
        model = true_model(truth, known, None)
        comparison = Comparison(model, **({} if isinstance(model, Partition) else simulation))
        ratio = comparison.ratio(n)
        row = {"known": name, "dimension": model.dimension, "limit": ratio.limit}
        row |= {"ratio": ratio.value, "ratio_error": ratio.standard_error}
        if isinstance(model, Partition):
            row["single_cells"] = int((model.sizes == 1).sum())
            row["penalty"] = model.second_order - comparison.full.model.second_order
            row |= asdict(projection_gain(truth, n, known=known, **simulation))
        yield row


def _headlines(main: Comparison, n: int) -> dict[str, Any]:
    row = _risks(main, n)
    margin = CONVINCING * row["ratio_error"] + 1e-9
    advice = "either"
    if abs(row["ratio"] - 1) > margin:
        advice = "use" if row["ratio"] < 1 else "ignore"
    dimensions = {"full": main.full.model.dimension, "submodel": main.model.dimension}
    return row | {"advice": advice, "dimension": dimensions, "dimension_ratio": main.ratio(n).limit}

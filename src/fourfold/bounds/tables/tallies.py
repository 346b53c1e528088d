"""Summing weighted records into cells, to the same last bit in any order of the rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.tables.counts import CELLS
from fourfold.core.codes import code_type, paired
from fourfold.core.errors import ArgumentError
from fourfold.core.parallel import in_parallel, rowwise
from fourfold.core.sums import ExactSums, Run, runs
from fourfold.core.types import Array

# Squares of weights in this range neither overflow nor vanish.
LEAST_WEIGHT, MOST_WEIGHT = 1e-30, 1e30
WEIGHTS = tuple(f"weight_{cell}" for cell in CELLS)
SQUARES = tuple(f"squared_weight_{cell}" for cell in CELLS)
TOTALS = (*CELLS, *WEIGHTS, *SQUARES)


def column(name: str, values: Any, length: int | None = None, kind: type = float) -> Array:
    """One float a row, with NaN for a missing value."""
    try:
        if isinstance(values, pd.Series | pd.api.extensions.ExtensionArray):
            values = values.to_numpy(float, na_value=np.nan)
        array: Array = np.asarray(values, dtype=kind)
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must hold numbers only.") from None
    if array.ndim != 1 or not len(array) or length not in (None, len(array)):
        wanted = "at least one" if length is None else f"{length:,}"
        raise ArgumentError(f"{name} must be a list of {wanted}, not of shape {array.shape}.")
    return array


def outcomes(name: str, values: Any, length: int | None = None) -> Array:
    """Single precision holds an outcome exactly, so it is not widened."""
    return column(
        name, values, length, np.float32 if getattr(values, "dtype", None) == np.float32 else float
    )


def refuse(name: str, wrong: Array, values: Array, wanted: str) -> None:
    if wrong.any():
        first, others = wrong.argmax(), wrong.sum() - 1
        more = f", and {others:,} more" if others else ""
        raise ArgumentError(
            f"{name} must be {wanted}, not {values[first]:g} (index {first}{more})."
        )


def unusable_weights(weights: Array) -> Array:
    return ~((weights >= LEAST_WEIGHT) & (weights <= MOST_WEIGHT) | (weights == 0))


def repeats(counts: ArrayLike | None, length: int) -> Array:
    """How many records each row stands for."""
    if counts is None:
        return np.broadcast_to(1.0, length)
    counts = column("counts", counts, length)
    whole = (counts >= 0) & (counts <= 1e15) & (counts == np.floor(counts))
    refuse("counts", ~whole, counts, "whole numbers of 0 or more")
    return counts


def labelled(name: str, labels: Any, length: int) -> tuple[Array, pd.Index]:
    """Each row's place among the sorted labels, and those labels. None is one label for all."""
    if labels is None:
        return np.zeros(length, np.int8), pd.Index([""])
    if np.ndim(labels) != 1 or len(labels) != length:
        raise ArgumentError(f"{name} must hold one label for each of the {length:,} rows.")
    groups = pd.Categorical(labels)
    if groups.codes.min(initial=0) < 0:
        first = groups.codes.argmin()
        raise ArgumentError(f"{name} must have no missing label, but index {first} is.")
    return groups.codes, groups.categories


def crossed(codes: Sequence[Array]) -> tuple[Array, Array]:
    """Numbers the combinations that occur, in sorted order, and finds a row that has each."""
    cell, rows = np.zeros(len(codes[0]), np.int8), np.zeros(1, np.int64)
    for code in codes:
        height, width = len(rows), int(code.max()) + 1
        cell = rowwise(partial(paired, height=height, width=width), cell, code)
        size = height * width
        if size > 4 * len(cell):  # too sparse to renumber by table
            cell, found = pd.factorize(cell, sort=True)
            size = len(found)
        rows = np.full(size, -1, np.int32)
        # The first rows often have every combination.
        for head in (cell[: 20 * size], cell):
            rows[head] = np.arange(len(head), dtype=np.int32)
            if (occurs := rows >= 0).all():
                break
        else:
            renumbered = (np.cumsum(occurs) - 1).astype(code_type(size))
            cell, rows = rowwise(renumbered.take, cell), rows[occurs]
    return cell, rows


def tally(
    outcome: ArrayLike,
    cell: Array,
    size: int,
    *,
    weights: ArrayLike | None = None,
    counts: ArrayLike | None = None,
    name: str = "outcome",
) -> dict[str, Array]:
    """The TOTALS of each of `size` cells; without weights, the counts alone."""
    values = outcomes(name, outcome, len(cell))
    times = None if counts is None else repeats(counts, len(cell))
    factors = None if weights is None else column("weights", weights, len(cell))
    sums = []
    if factors is not None:
        heaviest = float(factors.max())
        if not 0 <= heaviest <= MOST_WEIGHT:
            _check_weights(factors)
        most = 1 if times is None else float(times.max())
        sums = [ExactSums(3 * size, most * heaviest**power, len(cell)) for power in (1, 2)]

    def count(rows: slice) -> Array:
        if (which := _which_cell(values[rows])).min() < 0:
            refuse(name, _which_cell(values) < 0, values, "1, 0 or NaN")
        run = Run.of(paired(cell[rows], which, size, 3), 3 * size)
        terms = None if times is None else times[rows]
        records = run.whole_sums(terms)
        if factors is not None:
            if unusable_weights(factors[rows]).any():
                _check_weights(factors)
            for each in sums:
                terms = factors[rows] if terms is None else terms * factors[rows]
                each.add(run, terms)
        return records

    records = sum(in_parallel(count, runs(len(cell), 3 * size)), np.zeros(3 * size, np.int64))
    totals = [records, *(each.total() for each in sums)]
    return dict(zip(TOTALS, (part[i::3] for part in totals for i in range(3)), strict=False))


def _check_weights(weights: Array) -> None:
    wanted = f"0, or from {LEAST_WEIGHT:g} to {MOST_WEIGHT:g}"
    refuse("weights", unusable_weights(weights), weights, wanted)


def _which_cell(outcome: Array) -> Array:
    """The place of each outcome in CELLS, or -1."""
    return (outcome == 1) + (outcome == 0) * np.int8(2) + np.isnan(outcome) * np.int8(3) - 1


def moments(totals: pd.DataFrame, prefix: str = "") -> Array:
    """Records, weights and squared weights, each of shape (cells, 3)."""
    weighted = prefix + WEIGHTS[0] in getattr(totals, "columns", ())
    names = [prefix + name for name in (TOTALS if weighted else CELLS * 3)]
    if not isinstance(totals, pd.DataFrame) or not set(names) <= set(totals):
        raise ArgumentError(
            f"totals must be a frame with the columns {', '.join(dict.fromkeys(names))}. "
            "To start from records, call from_records."
        )
    values = np.stack([totals[name].to_numpy(float) for name in names])
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ArgumentError("totals must be finite and not negative.")
    return values.reshape(3, 3, -1).transpose(0, 2, 1)

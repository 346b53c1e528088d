"""How long chains must run: until they have forgotten where they began."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.chains.batch import ColumnStep

FORGOTTEN = 0.05  # the autocorrelation at which a chain counts as new
LEAST_SWEEPS, MOST_SWEEPS = 3, 50
FIRST_RUN, LONGEST_RUN = 16, 128
MEMORIES, THOROUGH_MEMORIES = 2, 10  # the pilot's length, as a multiple of the memory that it finds


class Settled(NamedTuple):
    """The end of the pilot chains, and the `sweeps` that each imputation then takes."""

    values: dict[str, Floats]  # (chains, incomplete rows)
    estimates: dict[str, Floats | None]
    traces: dict[str, Floats]  # (sweeps, chains, 2): the imputed values' mean and SD
    chains: int
    sweeps: int
    sweeps_of_data: int
    strides: dict[str, int]  # a column is drawn in every so many sweeps
    unsettled: list[str]


def settle(
    sweep: Callable[[], object], steps: Sequence[ColumnStep], given: int | None, *, thorough: bool
) -> Settled:
    """A resample's chain that stops short has not felt all of its weights, so the variance is too
    small, by a share that follows the pilot's luck. `thorough` keeps that from moving a limit."""
    batch = steps[0].batch
    columns = {step.label: step for step in steps if step.label in batch.imputed}
    watched: dict[str, list[Floats]] = {name: [] for name in columns}
    run, memories = FIRST_RUN, THOROUGH_MEMORIES if thorough else MEMORIES
    while True:
        while batch.sweep < run:
            sweep()
            for name, step in columns.items():
                watched[name].append(_watch(step, steps[-1], thorough=thorough))
        needed = {
            name: _memory(np.array(trace[run // 4 :])[..., 2:]) for name, trace in watched.items()
        }
        if memories * max(needed.values()) <= run or run >= LONGEST_RUN:
            break
        run *= 2
    memory = int(min(max(LEAST_SWEEPS, *needed.values()), MOST_SWEEPS))
    slowness = memory - LEAST_SWEEPS
    sweeps = given or (min(memory + 2 * slowness, MOST_SWEEPS) if thorough else memory)
    return Settled(
        values={name: values[0] for name, values in batch.imputed.items()},
        estimates={s.label: None if s.estimates is None else s.estimates[0].mean(0) for s in steps},
        traces={name: np.array(trace)[..., :2] for name, trace in watched.items()},
        chains=batch.shape[1],
        sweeps=sweeps,
        # What a slow chain remembers is shared by all imputations, and no number of them averages
        # it away. So those of the data themselves, which give the estimate, run longer.
        sweeps_of_data=given or memory + 3 * slowness,
        # A column that forgets at once need not be refitted in every sweep that a slow one takes.
        strides={
            name: 1 if given else max(1, sweeps // max(LEAST_SWEEPS, 2 * int(need)))
            for name, need in needed.items()
        },
        unsettled=[name for name, need in needed.items() if need > min(given or memory, run / 2)],
    )


def _watch(step: ColumnStep, last: ColumnStep, *, thorough: bool) -> Floats:
    """Of the imputed values in each chain: their mean and SD, and then on the model's scale their
    sum, and their product with the outcome or the last column, which is often the slowest.

    If `thorough`, also their coefficients in the outcome's model that weighs them. These follow
    the few extreme values, which a sum hides.
    """
    batch = step.batch
    values = batch.column(step.equation.name, step.places)[0]
    own, other = (batch.matrix[0][:, s.index[s.design.size], step.places] for s in (step, last))
    seen = [values.mean(axis=1), values.std(axis=1), own.sum(axis=1), np.vecdot(own, other)]
    if thorough and step.equation.compatible:
        features = last.design.features[: last.design.size]
        uses = [j for j, feature in enumerate(features) if step.equation.name in feature.columns]
        fitted = last.estimates  # None after a fit that failed
        seen.append(np.zeros((len(values), len(uses))) if fitted is None else fitted[0][:, uses])
    return np.column_stack(seen)


def _memory(trace: Floats) -> float:
    """The sweeps over which (sweeps, chains, statistics) lose their autocorrelation.

    It is taken about the mean of all chains, so chains that drift or stay apart count as slow.
    """
    centred = trace - trace.mean(axis=(0, 1))
    variance = (centred**2).mean(axis=(0, 1)) + 1e-18
    rate = 0.0
    for lag in 2 ** np.arange(int(math.log2(len(trace) / 2)) + 1):
        changes = (centred[lag:] - centred[:-lag]) ** 2
        correlation = np.where(variance > 1e-16, 1 - changes.mean(axis=(0, 1)) / variance / 2, 0)
        # The root of a longer lag magnifies chance, so more is taken off for it.
        chance = (1 if lag == 1 else 3) * (1 - correlation**2) / math.sqrt(changes[..., 0].size)
        rate = max(rate, (correlation - chance).clip(0).max() ** (1 / lag))
    return math.ceil(math.log(FORGOTTEN) / math.log(np.clip(rate, 1e-9, 1 - 1e-9)))

"""Risks by simulation, in batches of bounded memory."""

import math
from collections.abc import Iterator

import numpy as np

from fourfold.core.arguments import whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.streams import stable
from fourfold.margins.models import BothMargins, Partition

LEAST_REPLICATES, MOST_REPLICATES = 30, 1_000_000
_MOST_WORK = 1e9  # cells of all samples, where a cell under both margins counts for many
_BATCH = 2**15


def replicate_count(model: Partition | BothMargins, replicates: int | None) -> int:
    """By default 10,000, or as many as a large table allows in a second or two."""
    cost = model.truth.size
    if isinstance(model, BothMargins):
        cost *= 10 + min(model.truth.shape) // 2
    if replicates is None:
        replicates = int(np.clip(_MOST_WORK / 50 / cost, LEAST_REPLICATES, 10_000))
    most = int(np.clip(_MOST_WORK / cost, LEAST_REPLICATES, MOST_REPLICATES))
    return whole_number("replicates", replicates, least=LEAST_REPLICATES, most=most)


def batches(
    model: Partition | BothMargins, n: int, replicates: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    size = max(1, _BATCH // model.truth.size)
    for done in range(0, replicates, size):
        yield stable(rng).multinomial(
            n, model.cells / model.cells.sum(), min(size, replicates - done)
        )


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))


def simulated_losses(
    model: Partition | BothMargins, n: int, empty: str, replicates: int, rng: np.random.Generator
) -> np.ndarray:
    losses = np.concatenate([model.losses(x, empty) for x in batches(model, n, replicates, rng)])
    if len(losses) < LEAST_REPLICATES:
        raise ArgumentError(
            f"empty='discard' keeps only {len(losses)} of {replicates:,} samples at n = {n:,}. "
            "Use the exact method, or more replicates."
        )
    return losses

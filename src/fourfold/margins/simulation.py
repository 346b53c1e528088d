"""Risks by simulation, in batches of bounded memory."""

import math
from collections.abc import Callable

import numpy as np

from fourfold.core.arguments import whole_number
from fourfold.core.batches import run_batches
from fourfold.core.errors import ArgumentError
from fourfold.core.streams import stable
from fourfold.margins.exact import exact_risk
from fourfold.margins.models import Model, Overlapping, Partition

LEAST_REPLICATES, MOST_REPLICATES = 30, 1_000_000
_MOST_WORK = 1e9  # cells of all samples, times each one's work
_BATCH = 2**16


def replicate_count(model: Model, replicates: int | None) -> int:
    """By default 10,000, or as many as a large table allows in a second or two."""
    cost = model.truth.size * model.work
    if replicates is None:
        share = 200 if isinstance(model, Overlapping) else 50  # the first has control variates
        replicates = int(np.clip(_MOST_WORK / share / cost, LEAST_REPLICATES, 10_000))
    most = int(np.clip(_MOST_WORK / cost, LEAST_REPLICATES, MOST_REPLICATES))
    return whole_number("replicates", replicates, least=LEAST_REPLICATES, most=most)


def simulate(
    score: Callable[[np.ndarray], np.ndarray], model: Model, n: int, replicates: int, seed: int
) -> np.ndarray:
    """The scores of samples of `n`, which lie one a row in the order of `model.cells`."""
    size, chances = max(1, _BATCH // model.truth.size), model.cells / model.cells.sum()

    def batch(done: int) -> np.ndarray:
        rng = stable(np.random.default_rng([seed, n, done]))
        return score(rng.multinomial(n, chances, min(size, replicates - done)))

    return np.concatenate(run_batches(batch, range(0, replicates, size), doing="Simulating risks"))


def mean_and_error(values: np.ndarray) -> tuple[float, float]:
    return float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values))


def simulated_risk(
    model: Model, n: int, empty: str, replicates: int, seed: int
) -> tuple[float, float, int]:
    """The risk, its standard error and the number of samples kept."""
    if isinstance(model, Overlapping):
        return *_controlled_risk(model, n, replicates, seed), replicates
    losses = simulate(lambda samples: model.losses(samples, empty), model, n, replicates, seed)
    if len(losses) < LEAST_REPLICATES:
        raise ArgumentError(
            f"empty='discard' keeps only {len(losses)} of {replicates:,} samples at n = {n:,}. "
            "Use the exact method, or more replicates."
        )
    return *mean_and_error(losses), len(losses)


def _controlled_risk(model: Overlapping, n: int, replicates: int, seed: int) -> tuple[float, float]:
    """Regress the loss on those of partitions, whose means are exact, to remove most noise."""
    controls = [Partition(model.truth), *model.sides]

    def score(samples: np.ndarray) -> np.ndarray:
        others = (side.losses(samples[:, side.order], "uniform") for side in controls)
        return np.column_stack([model.losses(samples, "uniform"), *others])

    losses = simulate(score, model, n, replicates, seed)
    means, scale = losses.mean(axis=0), losses.max() or 1.0
    luck = means[1:] - [exact_risk(side, n, "uniform") for side in controls]
    own, others = losses[:, 0] - means[0], losses[:, 1:] - means[1:]
    # The ridge leaves out a control that these samples do not vary.
    inverse = np.linalg.inv(others.T @ others + 1e-12 * scale**2 * np.eye(len(controls)))
    slopes = inverse @ (own @ others)
    variance = ((own - others @ slopes) ** 2).sum() / (replicates - len(controls) - 1)
    error = math.sqrt(variance * (1 / replicates + luck @ inverse @ luck))
    if error >= mean_and_error(own)[1]:
        return mean_and_error(losses[:, 0])
    return max(0.0, float(means[0] - luck @ slopes)), error

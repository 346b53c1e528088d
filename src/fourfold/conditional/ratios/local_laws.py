"""Each stratum's law on a short grid around its mode.

Every law here is that of a sum of independent Bernoulli variables. So its tails fall at least as
fast as a Poisson law's, and |φ(t)| ≤ exp(−σ²(1 − cos t)). The second fact lets a wide law be
sampled in strides of σ/4 with an error below rounding, so no stratum costs more than 250 terms.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from fourfold.conditional.ratios.strata import Strata
from fourfold.core.errors import ArgumentError

MAX_TERMS = 30_000_000
_NEGLIGIBLE = 1e-17
_BLOCK = 20_000  # strata at a time, to bound memory


class Moments(NamedTuple):
    """Moments of the total over strata, counted from the `origin` of the laws."""

    log_sum: float
    mean: float
    variance: float


class LocalLaws:
    """Built at one log ratio `theta`, and good for those near it."""

    def __init__(self, strata: Strata, theta: float) -> None:
        self.strata, self.theta = strata, theta
        self.modes = strata.modes(theta)
        self.origin = float(strata.repeats @ self.modes)
        spread = (1 / (strata.cells_at(self.modes) + 1)).sum(axis=0) ** -0.5
        stride = np.exp2(np.floor(np.log2(np.maximum(spread / 4, 1))))
        room = np.array([self.modes, strata.top - self.modes])
        below, above = extent = np.minimum(room, 12 * spread + 25) // stride
        lengths = (below + above + 1).astype(np.intp)
        ends = lengths.cumsum()
        if ends[-1] > MAX_TERMS:
            raise ArgumentError(
                f"The {len(lengths):,} strata with distinct margins need {ends[-1]:,} terms, past "
                f"the limit of {MAX_TERMS:,}. Analyse them in parts."
            )
        self.starts, self._ends = ends - lengths, ends
        self.owner = owner = np.arange(len(lengths)).repeat(lengths)
        self.steps = (np.arange(ends[-1]) - (self.starts + below)[owner]) * stride[owner]
        self._logs = strata.log_weights(theta, self.modes, owner, self.steps)
        self._logs += np.log(stride)[owner]
        extent *= stride
        # A law narrows near the end of its range, where a sampled grid would be too coarse.
        self._cut_ends = np.array([self.starts, ends - 1])[(extent < room) | (stride > 1)]
        self._reach = float(extent.max())

    def _weights(self, theta: float) -> np.ndarray:
        return np.exp(self._logs + (theta - self.theta) * self.steps)

    @cached_property
    def chances(self) -> np.ndarray:
        """The probability of each of the `steps` from the mode of its `owner`."""
        weights = np.exp(self._logs)
        return weights / np.add.reduceat(weights, self.starts)[self.owner]

    def expected(self, values: np.ndarray) -> np.ndarray:
        """Each stratum's mean of values that are given for all `steps`."""
        return np.add.reduceat(self.chances * values, self.starts)

    def by_stratum(self) -> tuple[np.ndarray, np.ndarray]:
        """Each law's mean, counted from its mode, and its variance."""
        means = self.expected(self.steps)
        return means, self.expected((self.steps - means[self.owner]) ** 2)

    def log_sums(self, moves: np.ndarray) -> np.ndarray:
        """The log of each stratum's total weight once its log ratio is moved, less a constant."""
        if len(self.strata.cells) == 2:  # inflated variances move a binomial far beyond its grid
            logits = self.theta + self.strata.offset
            high = logits > 0  # there the other arm is counted, so that nothing cancels
            gain = np.log1p(special.expit(-abs(logits)) * np.expm1(np.where(high, -moves, moves)))
            return self.strata.top * gain + moves * (self.strata.top * high - self.modes)
        logs = self._logs + moves[self.owner] * self.steps
        peaks = np.maximum.reduceat(logs, self.starts)
        return peaks + np.log(np.add.reduceat(np.exp(logs - peaks[self.owner]), self.starts))

    def moments(self, theta: float) -> Moments | None:
        """None where a law has moved too close to the edge of its grid."""
        if abs(theta - self.theta) * self._reach > 500:
            return None
        terms = self._weights(theta)
        sums, cut = np.add.reduceat(terms, self.starts), self._cut_ends
        if len(cut) and (terms[cut] / sums[self.owner[cut]]).max() > _NEGLIGIBLE:
            return None
        terms *= self.steps
        means = np.add.reduceat(terms, self.starts) / sums
        terms *= self.steps
        variances = np.add.reduceat(terms, self.starts) / sums - means * means
        parts = np.array([np.log(sums), means, variances])
        return Moments(*parts.dot(self.strata.repeats).tolist())

    def covering(self, theta: float) -> tuple["LocalLaws", Moments]:
        """These laws if they are good at `theta`, and otherwise new ones."""
        if (moments := self.moments(theta)) is not None:
            return self, moments
        laws = LocalLaws(self.strata, theta)
        moments = laws.moments(theta)
        assert moments is not None
        return laws, moments

    def log_gain(self, other: "LocalLaws", theta: float) -> float:
        """The log weight of the other laws' modes over that of these."""
        if other is self:
            return 0.0
        everyone, steps = np.arange(len(self.modes)), other.modes - self.modes
        gains = self.strata.log_weights(theta, self.modes, everyone, steps)
        return float(gains @ self.strata.repeats)

    def characteristic(self, theta: float, frequencies: np.ndarray) -> np.ndarray:
        """E exp(it(total − origin)): the convolution of the strata's laws, as a product."""
        weights, repeats = self._weights(theta), self.strata.repeats
        weights /= np.add.reduceat(weights, self.starts)[self.owner]
        if len(repeats) == 1:
            return (weights @ np.exp(1j * self.steps[:, None] * frequencies)) ** repeats
        steps = np.unique(self.steps)
        waves = np.exp(1j * steps[:, None] * frequencies).view(float)
        laws = sparse.csr_array((weights, steps.searchsorted(self.steps), np.append(0, self._ends)))
        product = np.ones(len(frequencies), complex)
        for start in range(0, len(repeats), _BLOCK):
            block = slice(start, start + _BLOCK)
            product *= ((laws[block] @ waves).view(complex) ** repeats[block, None]).prod(axis=0)
        return product

"""The laws of strata given their margins.

A stratum's count x runs from 0 up. Its weight is exp((θ + offset) x) over the product of the
factorials of its cells, half of which rise with x while the others fall. Four cells give Fisher's
noncentral hypergeometric law, and two give the binomial.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from fourfold.core.quadrature import condense

_SMALL = np.arange(1.0, 65.0)
_SMALL_REMAINDERS = (
    special.gammaln(_SMALL) - (_SMALL - 0.5) * np.log(_SMALL) + _SMALL - math.log(2 * math.pi) / 2
)
_SIGNS = {2: np.array([[1.0], [-1.0]]), 4: np.array([[1.0], [1.0], [-1.0], [-1.0]])}
_BLOCK = 4096  # terms at a time, to stay in the processor's cache
_CROWD = 200  # trials with nearly one offset
_MOST_TRIALS = 10_000  # of a stratum that is split into them: rounding grows with their number


@dataclass(frozen=True, eq=False)
class Strata:
    """One column for each distinct set of margins."""

    cells: np.ndarray  # at x = 0: the rising cells, then the falling ones, the smaller first
    offset: np.ndarray
    repeats: np.ndarray

    @classmethod
    def merged(cls, cells: np.ndarray, offset: np.ndarray) -> "Strata":
        if len(offset) == 1:
            return cls(cells, offset, np.ones(1))
        narrow = cells[1:].astype(np.min_scalar_type(int(cells.max())))  # small types sort by radix
        chosen, repeats = distinct([*narrow, offset] if offset.any() else list(narrow))
        return cls(cells[:, chosen], offset[chosen], repeats)

    @classmethod
    def binomial(cls, trials: np.ndarray, offset: np.ndarray) -> "Strata":
        """Many strata with nearly one offset become a few single trials, repeated fractionally.

        The total's generating function is a product over trials, and its log is smooth in their
        offsets except near its zeros, where a crowd of trials makes it negligible anyway.
        """
        cells = np.array([0 * trials, trials])
        if len(offset) < _CROWD:
            return cls.merged(cells, offset)
        small = np.flatnonzero(trials <= _MOST_TRIALS)
        small = small[offset[small].argsort()]
        kept, nodes, repeats, _ = condense(
            offset[small], trials[small], width=0.25, crowd=2, least_weight=_CROWD
        )
        parts = [(np.array([[0.0], [1.0]]).repeat(len(nodes), axis=1), nodes, repeats)]
        if len(others := np.delete(np.arange(len(offset)), small[~kept])):
            rest = cls.merged(cells[:, others], offset[others])
            parts.append((rest.cells, rest.offset, rest.repeats))
        return cls(*map(np.hstack, zip(*parts, strict=True)))

    @property
    def top(self) -> np.ndarray:
        """The largest count of each stratum."""
        return self.cells[len(self.cells) // 2]

    def cells_at(self, count: np.ndarray) -> np.ndarray:
        return self.cells + _SIGNS[len(self.cells)] * count

    def modes(self, theta: float) -> np.ndarray:
        if len(self.cells) == 2:
            modes = np.floor((self.top + 1) * special.expit(theta + self.offset))
            return np.minimum(modes, self.top)
        # A quadratic, solved from the nearer end of the range so that nothing cancels.
        _, rising, top, falling = self.cells
        logs = theta + self.offset
        high = logs > 0
        first, gap = top + 1, np.where(high, falling - top, rising)
        second = np.where(high, rising + top, falling) + 1
        odds = np.exp(-np.minimum(abs(logs), 600))
        linear, constant = gap + odds * (first + second), odds * first * second
        root = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - odds) * constant))
        distance = np.minimum(np.floor(root), top)
        return np.where(high, top - distance, distance)

    def log_weights(
        self, theta: float, count: np.ndarray, owner: np.ndarray, steps: np.ndarray
    ) -> np.ndarray:
        """log w(count + step) − log w(count), where `owner` gives the stratum of each step.

        Stirling's series is differenced term by term, so the error grows with the step and not
        with the cells: log-gamma itself would lose every digit at 10¹⁵.
        """
        signs = _SIGNS[len(self.cells)]
        before = self.cells_at(count) + 1
        half = len(signs) // 2
        slope = theta + self.offset - np.log((before[:half] / before[half:]).prod(axis=0))
        logs = slope[owner] * steps + _remainder(before).sum(axis=0)[owner]
        for start in range(0, len(steps), _BLOCK):
            block = slice(start, start + _BLOCK)
            old, change = before.take(owner[block], axis=1), signs * steps[block]
            new = old + change
            logs[block] -= ((new - 0.5) * np.log1p(change / old) + _remainder(new)).sum(axis=0)
        return logs


def distinct(keys: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """One place of each combination of the keys that occurs, and how often it does."""
    order = np.lexsort(keys)
    ordered = [key[order] for key in keys]
    differs = np.any([key[1:] != key[:-1] for key in ordered], axis=0)
    first = np.flatnonzero(np.append(True, differs))
    return order[first], np.diff(first, append=len(order)).astype(float)


def _remainder(whole: np.ndarray) -> np.ndarray:
    """What Stirling's formula leaves of log Γ."""
    tabled = _SMALL_REMAINDERS.take(whole.astype(np.int64) - 1, mode="clip")
    if whole.max() <= len(_SMALL):
        return tabled
    inverse = 1 / whole
    square = inverse * inverse
    series = inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    return np.where(whole <= len(_SMALL), tabled, series)

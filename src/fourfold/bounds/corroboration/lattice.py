"""Exact corroboration curves of tables with missing outcomes.

Both bounds are binomial counts out of n. On the lattice j/n the curve rises to one peak and then
falls, and between lattice points it is lower than at either, so a search finds every set.
"""

from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fourfold.bounds.corroboration.curves import Curves, Ends, cut, nudged
from fourfold.bounds.corroboration.normal import Normal, NormalCurves
from fourfold.bounds.intervals.binomial import UpperTails
from fourfold.core.results import Interval
from fourfold.core.roots import first_true_near
from fourfold.core.types import Array

UNIT = Interval(0.0, 1.0)
ALL = slice(None)


class LatticeCurves(Curves):
    """`fewest` counts each table's events, and `most` its events and missing outcomes."""

    def __init__(self, n: int, fewest: Array, most: Array) -> None:
        self.n, self.fewest, self.most = n, fewest, most

    def normal(self) -> NormalCurves:
        lower, upper = Normal.of_share(self.fewest, self.n), Normal.of_share(self.most, self.n)
        return NormalCurves(lower, upper, UNIT)

    def at(self, theta: Array) -> Array:
        lower, upper = self._tails
        ceiling = np.ceil(nudged(theta, -1) * self.n).astype(np.int64)
        floor = np.floor(nudged(theta, 1) * self.n).astype(np.int64)
        return upper(ceiling, ALL) - lower(floor + 1, ALL)

    def maximum_sets(self) -> Ends:
        first, last = self._summit()
        return first / self.n, last / self.n

    def level_sets(self, *, h: float | None = None, alpha: float = 0.0) -> tuple[Array, Ends]:
        n, peak = self.n, self._summit()[0]
        heights = self._value(peak, ALL)
        level = cut(heights, h, alpha)
        low, high = self._guesses(level)
        bottom, top = np.where(level > 0, 0, peak), np.where(level > 0, n, peak)
        low = first_true_near(
            lambda j, rows: self._value(j, rows) >= level[rows], bottom, peak, low
        )
        high = first_true_near(
            lambda j, rows: self._value(j + 1, rows) < level[rows], peak, top, high
        )
        return heights, (low / n, high / n)

    @cached_property
    def _tails(self) -> tuple[UpperTails, UpperTails]:
        return UpperTails(self.n, self.fewest), UpperTails(self.n, self.most)

    def _value(self, j: Array, rows: Array | slice) -> Array:
        lower, upper = self._tails
        return upper(j, rows) - lower(j + 1, rows)

    def _guesses(self, level: Array) -> Ends:
        """Where each bound's own law reaches the level, by Cornish and Fisher's expansion.

        These are the ends of the set unless the two laws overlap, and a start if they do.
        """
        n, z = self.n, ndtri(level.clip(1e-12, 1 - 1e-12))
        counts = np.stack([self.fewest, self.most])
        shares = counts / n
        spread = np.sqrt(counts * (1 - shares)) * z * [[1], [-1]]
        low, high = np.rint(counts + spread + (z * z - 1) * (1 - 2 * shares) / 6).astype(np.int64)
        return low, high

    def _summit(self) -> Ends:
        """The first j at which Bin(j + 1; n, L) ≤ Bin(j; n, U), and j + 1 too if they are equal."""
        n, events, nonevents = self.n, self.fewest, self.n - self.most
        e, f, missing = np.maximum(events, 1), np.maximum(nonevents, 1), self.most - events
        rise, fall = np.log1p(missing / f), np.log1p(missing / e)
        odds, rounding = e / np.maximum(n - e, 1), 2e-15 * (1 + n * np.minimum(rise, fall))

        def log_ratio(j: Array, rows: Array | slice) -> Array:
            neighbours = np.log(np.maximum(n - j, 0.5) / (j + 1) * odds[rows])
            return neighbours + (n - j) * rise[rows] - j * fall[rows]

        # Without its first term the ratio is linear in j, and that term is nearly so.
        slope = rise + fall + 1 / e + 1 / f
        guess = np.where(missing > 0, n * rise / np.maximum(rise + fall, 1e-300), events)
        guess = np.ceil(guess + log_ratio(guess, ALL) / slope).astype(np.int64)
        peak = first_true_near(
            lambda j, rows: log_ratio(j, rows) <= rounding[rows], events, self.most, guess
        )
        tied = np.abs(log_ratio(peak, ALL)) <= rounding
        # With no events L* is always 0, and with no nonevents U* is always 1.
        first = np.where(events == 0, 0, np.where(nonevents == 0, n, peak))
        return first, np.where(nonevents == 0, n, np.where(events == 0, 0, peak + tied))

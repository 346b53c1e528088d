"""The exact law of the total count over strata, near one value of it.

The strata are convolved once, at the ratio that makes this value the mean. There its probability
is large, so nothing underflows. At any other ratio the smaller tail is that same law, damped away
from the value, times a likelihood ratio that needs no convolution.
"""

import math

import numpy as np
from scipy import special

from fourfold.conditional.ratios.local_laws import LocalLaws
from fourfold.conditional.ratios.strata import Strata
from fourfold.core.roots import rising_root

_DEPTH = 42  # terms below exp(−_DEPTH) are lost in rounding
_TIE = 1e-7  # probabilities this close count as equal, as in R


class Total:
    """At the log ratio `theta` the mean is `value`, or half a count in from an extreme one."""

    def __init__(self, strata: Strata, value: float, start: float) -> None:
        self.strata, self.value = strata, value
        self.top = float(round(strata.repeats @ strata.top))
        self._laws = LocalLaws(strata, start)
        self.theta = rising_root(self._excess, start)
        self._laws, self._moments = self._laws.covering(self.theta)
        self.variance = self._moments.variance
        self._convolve()

    def _excess(self, theta: float) -> tuple[float, float]:
        self._laws, moments = self._laws.covering(theta)
        mean = min(max(self.value, 0.5), self.top - 0.5)
        return self._laws.origin - mean + moments.mean, moments.variance

    def _convolve(self) -> None:
        """Keep the Fourier coefficients that are not negligible: some 30, at any size."""
        bernstein = _DEPTH / 3 + math.sqrt(_DEPTH**2 / 9 + 2 * _DEPTH * self.variance)
        self._reach = reach = math.ceil(min(bernstein, max(self.value, self.top - self.value))) + 1
        highest = 2 * math.asin(math.sqrt(_DEPTH / max(2 * self.variance, _DEPTH)))
        # Frequencies at odd multiples, so that no geometric sum below has a pole.
        odd = np.arange(1, 2 * min(reach, math.ceil(highest * reach / math.pi) + 1), 2)
        frequencies = odd * (math.pi / 2 / reach)
        self._turns = -1j * frequencies
        coefficients = self._laws.characteristic(self.theta, frequencies) / reach
        coefficients *= np.exp(self._turns * (self.value - self._laws.origin))
        self.point = float(coefficients.sum().real)
        at_reach = 1j * (odd % 4 - 2)
        mirrored = coefficients.conj()
        self._sides = {
            1: np.array([coefficients, coefficients * at_reach]),
            -1: np.array([mirrored, mirrored * at_reach]),
        }

    def _damped(self, side: int, rate: float) -> tuple[float, float]:
        """The sum over j ≥ 0 of P(value + side j) exp(−rate j), and its derivative in `rate`."""
        geometric = -1 / np.expm1(self._turns - rate)
        sums = self._sides[side].dot(np.array([geometric, geometric * geometric]).T)
        (whole, whole_square), (far, far_square) = sums.real.tolist()
        fade = math.exp(-rate * self._reach)
        slope = whole - whole_square + fade * ((self._reach - 1) * far + far_square)
        return whole - fade * far, slope

    def log_ratio(self, theta: float) -> tuple[float, float]:
        """The log of P(value) at `theta` over P(value) at the centre, and its slope."""
        laws, moments = self._laws.covering(theta)
        log = (theta - self.theta) * (self.value - self._laws.origin)
        log -= self._laws.log_gain(laws, theta) + moments.log_sum - self._moments.log_sum
        return log, self.value - laws.origin - moments.mean

    def log_point(self, theta: float) -> float:
        return math.log(self.point) + self.log_ratio(theta)[0]

    def log_tail(self, theta: float, side: int, share: float = 1.0) -> tuple[float, float]:
        """The log chance of a total above (`side` 1) or below (−1) the value, and its slope.

        The value itself counts with weight `share`: 1 for exact tests, 1/2 for mid-p.
        """
        log_ratio, ratio_slope = self.log_ratio(theta)
        smaller = 1 if theta <= self.theta else -1
        damped, damped_slope = self._damped(smaller, abs(theta - self.theta))
        damped -= self.point * (1 - share if side == smaller else share)
        slope = damped * ratio_slope - smaller * damped_slope
        if side == smaller:
            return min(log_ratio + math.log(damped), 0.0), slope / damped
        ratio = math.exp(log_ratio)
        opposite = max(ratio * damped, 0.0)
        return math.log1p(-opposite), -ratio * slope / (1 - opposite)

    def limit(self, side: int, chance: float, share: float) -> float:
        """The log ratio at which a tail has this chance. The upper tail gives the lower limit."""
        extreme = self.value == (0 if side == 1 else self.top)
        if extreme or (self.value in (0, self.top) and chance >= share):
            return -math.inf if self.value == 0 else math.inf
        log_chance = math.log(chance)

        def excess(theta: float) -> tuple[float, float]:
            log, slope = self.log_tail(theta, side, share)
            return side * (log - log_chance), side * slope

        scale = 1 / math.sqrt(max(self.variance, 0.5))
        distance = scale * (-float(special.ndtri(chance)) + (share - 0.5) * scale)
        return rising_root(excess, self.theta - side * distance, min(scale, 1))

    def log_no_likelier(self, theta: float) -> float:
        """The log chance of all totals that are no likelier than this one."""
        laws, moments = self._laws.covering(theta)
        mean = laws.origin + moments.mean
        side = 1 if self.value > mean else -1
        bar = self.log_point(theta) + _TIE
        own = self.log_tail(theta, side)[0]
        # The law is log-concave, so the likelier totals form one run that starts beside the value.
        # Each trial is a convolution, so Newton's steps find its end where bisection would be slow.
        likelier, beyond = self.value, (-1.0 if side == 1 else self.top + 1)
        guess, other = 2 * mean - self.value, None
        while abs(beyond - likelier) > 1:
            low, high = sorted((likelier, beyond))
            trial = Total(self.strata, min(max(round(guess), low + 1), high - 1), theta)
            excess = trial.log_point(theta) - bar
            if excess > 0:
                likelier = trial.value
            else:
                beyond, other = trial.value, trial
            slope = theta - trial.theta
            guess = trial.value - excess / slope if side * slope > 0 else math.inf
            if not min(likelier, beyond) - 1 < guess < max(likelier, beyond) + 1:
                guess = (likelier + beyond) / 2
        if other is None:
            return own
        return min(float(np.logaddexp(own, other.log_tail(theta, -side)[0])), 0.0)

"""Conditional log-likelihoods, Σ log k(y) − log K(t), that stay accurate as the scale grows.

With the scale at infinity all three families become the power law K(y)/K(t) = (y/t)^k. Times are
in logs, centred on their mean, so the unit of time does not matter. The term −Σ log y, which all
likelihoods share, is left out. A sample with no truncation times gives the ordinary likelihood.
"""

import math
from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from fourfold.conditional.truncation.sample import Tally
from fourfold.core.roots import peak, peak_between

_LARGEST_LOG = 200  # keeps a search's wildest trial finite


class Family(ABC):
    boundary_shape: float | None = None  # where it is not the power law's exponent
    concave = True  # in some parameters, so that a local maximum is the only one

    def __init__(self, times: Tally, limits: Tally) -> None:
        self.n = float(times.counts.sum())
        self.spread = math.sqrt(times.counts @ times.values**2 / self.n)
        self.limit_sum = float(limits.counts @ limits.values)
        self.truncated = bool(len(limits.values))
        # No law that fits bends faster than the times scatter, or than they trail their limits.
        bend = min(times.counts @ abs(times.values), self.limit_sum or math.inf) / self.n
        self.times, self.limits = (
            tally.condensed(max(bend / 2, 1e-9)) for tally in (times, limits)
        )

    def power_law(self, exponent: float) -> float:
        if not self.truncated:
            return -math.inf
        return self.n * math.log(exponent) - exponent * self.limit_sum

    @abstractmethod
    def log_likelihood(self, shape: float, log_scale: float) -> float: ...

    @abstractmethod
    def log_cdf(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray: ...

    @abstractmethod
    def log_median(self, shape: float, log_scale: float) -> float: ...

    @abstractmethod
    def rough_shape(self) -> float:
        """By the moments of the log time, ignoring truncation."""

    @abstractmethod
    def best_scale(self, shape: float) -> tuple[float, float]:
        """The log scale that maximises the likelihood at this shape, and that maximum."""

    @abstractmethod
    def leaves_boundary(self, exponent: float) -> bool:
        """Whether the likelihood rises on the way in from this power law: the sign of a score."""

    def best_shape(self, log_scale: float, start: float) -> tuple[float, float]:
        """The log shape that maximises the likelihood at this scale, and that maximum."""
        return peak(lambda log: self.log_likelihood(bounded_exp(log), log_scale), start, 0.05)

    def _best_rate(self, shape: float, naive: float, power: float) -> tuple[float, float]:
        """The likelihood is concave in scale^−power, between 0 and the untruncated estimate."""
        if not self.truncated:
            return naive, self.log_likelihood(shape, naive)
        if not self.leaves_boundary(shape):
            return math.inf, self.power_law(shape)

        def at(share: float) -> float:
            return self.log_likelihood(shape, naive - math.log(share) / power)

        share, height = peak_between(at, 0, 1.25)
        return naive - math.log(share) / power, height


def bounded_exp(log: float) -> float:
    return math.exp(min(max(log, -_LARGEST_LOG), _LARGEST_LOG))


def _log_sum(tally: Tally, power: float) -> float:
    """The log of Σ time^power, for a positive power."""
    longest = tally.values[-1]
    return float(power * longest + np.log(tally.counts @ np.exp(power * (tally.values - longest))))


class Weibull(Family):
    concave = False

    def log_likelihood(self, shape: float, log_scale: float) -> float:
        hazard = bounded_exp(_log_sum(self.times, shape) - shape * log_scale)
        seen = self.limits.counts @ self.log_cdf(self.limits.values, shape, log_scale)
        return float(self.n * (math.log(shape) - shape * log_scale) - hazard - seen)

    def log_cdf(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        log_hazard = shape * (log_time - log_scale)
        clipped = np.minimum(np.maximum(log_hazard, -40), 5)
        return np.log(-np.expm1(-np.exp(clipped))) + np.minimum(log_hazard + 40, 0)

    def log_median(self, shape: float, log_scale: float) -> float:
        return log_scale + math.log(math.log(2)) / shape

    def rough_shape(self) -> float:
        return math.pi / math.sqrt(6) / self.spread

    def best_scale(self, shape: float) -> tuple[float, float]:
        naive = (_log_sum(self.times, shape) - math.log(self.n)) / shape
        return self._best_rate(shape, naive, shape)

    def leaves_boundary(self, exponent: float) -> bool:
        return _log_sum(self.times, exponent) < _log_sum(self.limits, exponent) - math.log(2)


class Gamma(Family):
    def __init__(self, times: Tally, limits: Tally) -> None:
        super().__init__(times, limits)
        self._log_total = _log_sum(times, 1)

    def log_likelihood(self, shape: float, log_scale: float) -> float:
        seen = self.limits.counts @ self.log_cdf(self.limits.values, shape, log_scale)
        total = bounded_exp(self._log_total - log_scale)
        return float(-self.n * (shape * log_scale + math.lgamma(shape)) - total - seen)

    def log_cdf(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        log_x = np.minimum(log_time - log_scale, _LARGEST_LOG)
        x = np.exp(log_x)
        cdf = special.gammainc(shape, x)
        logs = np.log(np.maximum(cdf, 1e-300))
        if (tiny := cdf < 1e-280).any():
            series = np.log(special.hyp1f1(1, shape + 1, x[tiny]))
            logs[tiny] = shape * log_x[tiny] - x[tiny] - math.lgamma(shape + 1) + series
        return logs

    def log_median(self, shape: float, log_scale: float) -> float:
        return log_scale + math.log(max(special.gammaincinv(shape, 0.5), 1e-300))

    def rough_shape(self) -> float:
        return 1 / self.spread**2 + 0.5 / self.spread

    def best_scale(self, shape: float) -> tuple[float, float]:
        return self._best_rate(shape, self._log_total - math.log(self.n * shape), 1)

    def leaves_boundary(self, exponent: float) -> bool:
        return self._log_total < _log_sum(self.limits, 1) - math.log1p(1 / exponent)


class Lognormal(Family):
    """The shape is σ and the scale is exp(μ). The power law is the limit with μ/σ² fixed."""

    boundary_shape = math.inf

    def __init__(self, times: Tally, limits: Tally) -> None:
        super().__init__(times, limits)
        self._square_gap = float(limits.counts @ limits.values**2) - self.n * self.spread**2

    def log_likelihood(self, shape: float, log_scale: float) -> float:
        constant = -self.n * math.log(shape * math.sqrt(2 * math.pi))
        limits, counts = self.limits
        if self.truncated and log_scale > limits[-1]:  # cancel the squares of μ by hand
            seen = counts @ np.log(special.erfcx((log_scale - limits) / shape / math.sqrt(2)) / 2)
            squares = 2 * log_scale * self.limit_sum - self._square_gap
        else:
            seen = counts @ self.log_cdf(limits, shape, log_scale)
            squares = self.n * (self.spread**2 + log_scale**2)
        return float(constant - squares / (2 * shape**2) - seen)

    def log_cdf(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        return special.log_ndtr((log_time - log_scale) / shape)

    def log_median(self, shape: float, log_scale: float) -> float:
        return log_scale

    def rough_shape(self) -> float:
        return self.spread

    def best_scale(self, shape: float) -> tuple[float, float]:
        step = shape * (1 + (shape * self.n / self.limit_sum if self.truncated else 0)) / 2
        return peak(lambda log_scale: self.log_likelihood(shape, log_scale), 0, step)

    def leaves_boundary(self, exponent: float) -> bool:
        return self._square_gap - 2 * self.limit_sum / exponent + 2 * self.n / exponent**2 > 0


FAMILIES: dict[str, type[Family]] = {"weibull": Weibull, "gamma": Gamma, "lognormal": Lognormal}

"""Conditional log-likelihoods, Σ log k(y) − log K(t), that stay accurate as the scale grows.

With the scale at infinity all three families become the power law K(y)/K(t) = (y/t)^k. Times are
in logs, centred on their mean, so the unit of time does not matter. The term −Σ log y, which all
likelihoods share, is left out. A sample with no truncation times gives the ordinary likelihood.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import special

from fourfold.conditional.truncation.sample import Tally
from fourfold.core.errors import FitError
from fourfold.core.roots import peak

_LARGEST_LOG = 200  # keeps a search's wildest trial finite


class Likelihood(ABC):
    """The likelihood of a sample under a `law`, and the searches for its maxima."""

    law: "Family"
    n: float
    truncated: bool
    concave = False  # in some parameters, so that a local maximum is the only one

    @abstractmethod
    def log_likelihood(self, shape: float, log_scale: float) -> float: ...

    @abstractmethod
    def power_law(self, exponent: float) -> float:
        """The limit of the log-likelihood as the scale grows."""

    @abstractmethod
    def best_exponent(self) -> float: ...

    def leaves_boundary(self, exponent: float) -> bool:
        """False if the likelihood is known to fall on the way in from this power law."""
        return True

    def maximum(self, exponent: float) -> tuple[float, float, float]:
        """The shape, the log scale and the log-likelihood at the supremum."""
        law = self.law
        boundary = (law.boundary_shape or exponent, math.inf, self.power_law(exponent))
        if self.truncated and self.concave and not self.leaves_boundary(exponent):
            return boundary

        def parameters(log_shape: float, place: float) -> tuple[float, float]:
            return (shape := bounded_exp(log_shape)), law.log_scale_at(shape, place)

        start = math.log(law.rough_shape())
        *best, height = peak(lambda *at: self.log_likelihood(*parameters(*at)), start, 0)
        return (*parameters(*best), height) if height > boundary[2] + 1e-11 * self.n else boundary

    def best_over_scale(self, shape: float) -> float:
        """The profile log-likelihood of the shape."""
        law = self.law
        if self.truncated and law.boundary_shape is None and not self.leaves_boundary(shape):
            return self.power_law(shape)
        return peak_on_line(
            lambda at: self.log_likelihood(shape, law.log_scale_at(shape, at)), 0, 0.5
        )[1]

    def best_over_shape(self, log_scale: float, start: float) -> float:
        """The profile log-likelihood of the scale, searched for from the log shape `start`."""
        return peak_on_line(
            lambda log: self.log_likelihood(bounded_exp(log), log_scale), start, 0.05
        )[1]


class Family(Likelihood):
    """A law, with the likelihood of times that are exact."""

    boundary_shape: float | None = None  # where it is not the power law's exponent
    concave = True

    def __init__(self, times: Tally, limits: Tally) -> None:
        self.n = float(times.counts.sum())
        self.spread = math.sqrt(times.counts @ times.values**2 / self.n)
        self.limit_sum = float(limits.counts @ limits.values)
        self.truncated = bool(len(limits.values))
        # No law that fits bends faster than the times scatter, or than they trail their limits.
        bend = min(times.counts @ abs(times.values), self.limit_sum or math.inf) / self.n
        self.law, self.width = self, max(bend / 2, 1e-9)
        self.times, self.limits = times.condensed(self.width), limits.condensed(self.width)

    def power_law(self, exponent: float) -> float:
        if not self.truncated:
            return -math.inf
        return self.n * math.log(exponent) - exponent * self.limit_sum

    def best_exponent(self) -> float:
        return self.n / self.limit_sum

    @abstractmethod
    def log_cdf(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray: ...

    @abstractmethod
    def log_survival(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray: ...

    @abstractmethod
    def log_median(self, shape: float, log_scale: float) -> float: ...

    @abstractmethod
    def rough_shape(self) -> float:
        """By the moments of the log time, ignoring truncation."""

    @abstractmethod
    def log_scale_at(self, shape: float, place: float) -> float:
        """A `place` of 0 centres the law on the times, and 1 moves it by about their spread."""


def bounded_exp(log: float) -> float:
    return math.exp(min(max(log, -_LARGEST_LOG), _LARGEST_LOG))


def peak_on_line(curve: Callable[[float], float], start: float, step: float) -> tuple[float, float]:
    """The place and the height of the maximum of a curve with one hump."""
    from scipy import optimize  # deferred: a fit to exact times does not need it

    found = optimize.minimize_scalar(lambda x: -curve(x), (start, start + step), tol=1e-6)
    if not math.isfinite(found.fun):
        raise FitError("The likelihood has no maximum that can be computed.")
    return float(found.x), -float(found.fun)


def _log_sum(tally: Tally, power: float) -> float:
    """The log of Σ time^power, for a positive power."""
    longest = tally.values[-1]
    return float(power * longest + np.log(tally.counts @ np.exp(power * (tally.values - longest))))


class Weibull(Family):
    """A hazard past the largest log still rises, or a search that starts there would stay."""

    concave = False

    def log_likelihood(self, shape: float, log_scale: float) -> float:
        log_hazard = _log_sum(self.times, shape) - shape * log_scale
        hazard = bounded_exp(log_hazard) * max(log_hazard / _LARGEST_LOG, 1)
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

    def log_survival(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        log_hazard = shape * (log_time - log_scale)
        hazard = np.exp(np.minimum(log_hazard, _LARGEST_LOG))
        return -hazard * np.maximum(log_hazard / _LARGEST_LOG, 1)

    def log_scale_at(self, shape: float, place: float) -> float:
        return (place + np.euler_gamma) / shape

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

    def log_survival(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        x = np.exp(np.minimum(log_time - log_scale, _LARGEST_LOG))
        survival = special.gammaincc(shape, x)
        logs = np.log(np.maximum(survival, 1e-300))
        far = x[tiny := survival < 1e-280]  # there the density falls nearly geometrically
        rate = np.maximum(far - shape + 1, 1)
        logs[tiny] = shape * np.log(far) - far - math.lgamma(shape) - np.log(rate)
        return logs

    def log_scale_at(self, shape: float, place: float) -> float:
        return place * self.spread - float(special.digamma(shape))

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

    def log_survival(self, log_time: np.ndarray, shape: float, log_scale: float) -> np.ndarray:
        return special.log_ndtr((log_scale - log_time) / shape)

    def log_scale_at(self, shape: float, place: float) -> float:
        return place * shape**2 / self.spread

    def leaves_boundary(self, exponent: float) -> bool:
        return self._square_gap - 2 * self.limit_sum / exponent + 2 * self.n / exponent**2 > 0


FAMILIES: dict[str, type[Family]] = {"weibull": Weibull, "gamma": Gamma, "lognormal": Lognormal}

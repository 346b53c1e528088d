"""Delays between two dates, each of which is known only to the day, or to some other step."""

import math
from collections.abc import Callable

import numpy as np

from fourfold.conditional.truncation.families import Family, Likelihood, bounded_exp, peak_on_line
from fourfold.conditional.truncation.sample import Tally

# Gauss and Legendre's rule in the square root of the place within a step, as F may be steep at 0.
_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(10)
_PLACES, _WEIGHTS = ((_ROOTS + 1) / 2) ** 2, _WEIGHTS * (_ROOTS + 1) / 2


class Rounded(Likelihood):
    """The likelihood of delays in whole steps, where a start is spread evenly over its step.

    A recorded delay is at most d with chance G(d), the mean of F over [d, d + 1]. So a case that
    is truncated at t has likelihood (G(d) − G(d − 1)) / G(t).
    """

    def __init__(self, law: Family, times: Tally, limits: Tally, log_step: float) -> None:
        """The tallies are in steps, and `log_step` is in the law's own unit."""
        self.law, self.n, self.truncated = law, law.n, law.truncated
        times, limits = (_condensed(each, min(law.width, 0.5)) for each in (times, limits))
        self._counts, self._limit_counts = times.counts, limits.counts
        self._later = times.values > 0
        steps = [times.values, np.maximum(times.values - 1, 0), limits.values]
        starts, places = np.unique(np.concatenate(steps), return_inverse=True)
        self._own, self._before, self._limits = np.split(places, np.cumsum([len(steps[0])] * 2))
        self._logs = np.log(starts[:, None] + _PLACES) + log_step

    def log_likelihood(self, shape: float, log_scale: float) -> float:
        return self._height(
            self.law.log_cdf(self._logs, shape, log_scale),
            lambda logs: self.law.log_survival(logs, shape, log_scale),
        )

    def power_law(self, exponent: float) -> float:
        if not self.truncated:
            return -math.inf
        return self._height(exponent * self._logs, None)

    def best_exponent(self) -> float:
        start = math.log(self.law.best_exponent())
        return bounded_exp(
            peak_on_line(lambda log: self.power_law(bounded_exp(log)), start, 0.1)[0]
        )

    def _height(self, log_cdf: np.ndarray, log_survival: Callable | None) -> float:
        means = _log_means(log_cdf)
        more, less = means[self._own], np.where(self._later, means[self._before], -np.inf)
        if log_survival and (late := less > -1e-3).any():  # where F is too near 1 to subtract
            tails = self._logs[np.array([self._before[late], self._own[late]])]
            more[late], less[late] = _log_means(log_survival(tails))
        logs = more + np.log(np.maximum(-np.expm1(np.minimum(less - more, 0)), 1e-300))
        return float(self._counts @ logs - self._limit_counts @ means[self._limits])


def _log_means(logs: np.ndarray) -> np.ndarray:
    """Over the places of each step, of a function that is monotone and given in logs."""
    peaks = np.maximum(logs[..., 0], logs[..., -1])
    return peaks + np.log(np.exp(np.minimum(logs - peaks[..., None], 0)) @ _WEIGHTS)


def _condensed(steps: Tally, width: float) -> Tally:
    """Only crowds of long delays are condensed, and there the likelihood is smooth in the delay."""
    fewer = Tally(np.log1p(steps.values), steps.counts).condensed(width)
    return Tally(np.expm1(fewer.values).round(9), fewer.counts)

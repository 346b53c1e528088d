"""Parametric fits to right-truncated times, with profile-likelihood intervals."""

import math
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.conditional.truncation.families import FAMILIES, Family, bounded_exp
from fourfold.conditional.truncation.sample import Tally, checked_cases
from fourfold.core import arguments
from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.errors import FitError
from fourfold.core.results import Interval, Result
from fourfold.core.roots import crossing, peak

Parameter = Literal["shape", "scale"]

_LEAST_SPREAD = 1e-3  # of the log times; below it a gamma's shape passes 10⁶ and digits are lost


@dataclass(frozen=True)
class TruncatedFit(Result):
    """If `on_boundary`, the likelihood rises for ever with the scale and has no finite maximum.

    Its supremum, `log_likelihood`, is then that of the power law (y/t)^`power_law_exponent`.
    """

    family: str
    shape: float
    scale: float
    median: float
    log_likelihood: float
    on_boundary: bool
    power_law_exponent: float
    _model: Family = field(repr=False)
    _log_unit: float = field(repr=False)
    _log_scale: float = field(repr=False)

    def confidence_interval(
        self, level: float = 0.95, *, parameter: Parameter = "scale"
    ) -> Interval:
        """The values whose profile likelihood passes a χ² test. The upper end may be infinite."""
        depth = float(special.ndtri((1 - confidence_level(level)) / 2)) ** 2 / 2
        model, step = self._model, math.sqrt(2 * depth / self._model.n)
        if one_of("parameter", parameter, ("shape", "scale")) == "shape":
            start, unit = self._log_shape, 0.0
        else:
            start, unit = 0.0 if self.on_boundary else self._log_scale, self._log_unit
            step *= model.spread

        def margin(log: float) -> float:
            return self._profile(parameter, log) + depth

        open_ended = margin(math.inf) >= 0
        low = crossing(margin, start, -step)
        high = math.inf if open_ended else crossing(margin, start, step)
        return Interval(_exp(low + unit), _exp(high + unit))

    def profile(self, values: ArrayLike, *, parameter: Parameter = "scale") -> np.ndarray:
        """The profile log-likelihood, less its supremum."""
        unit = self._log_unit * (one_of("parameter", parameter, ("shape", "scale")) == "scale")
        points = arguments.floats("values", values)
        arguments.refuse("values", points, ~(points > 0), "above 0")
        logs = [self._profile(parameter, math.log(point) - unit) for point in points.flat]
        return np.minimum(np.reshape(logs, points.shape), 0)

    def cdf(self, time: ArrayLike, *, given: float = math.inf) -> np.ndarray:
        """P(Y ≤ time | Y ≤ given). On the boundary only a finite `given` leaves it above 0."""
        times = np.minimum(arguments.not_negative("time", time), given)
        arguments.within("given", given, 1e-300, math.inf)
        if self.on_boundary:
            return (times / given) ** self.power_law_exponent
        with np.errstate(divide="ignore"):
            logs = np.log(np.append(times, given)) - self._log_unit
        logs = self._model.log_cdf(logs, self.shape, self._log_scale)
        return np.exp(logs[:-1] - logs[-1]).reshape(times.shape)

    @property
    def _log_shape(self) -> float:
        return math.log(self.shape if self.shape < math.inf else self._model.rough_shape())

    def _profile(self, parameter: Parameter, log: float) -> float:
        model = self._model
        if log == math.inf:
            reaches = parameter == "scale" or model.boundary_shape == math.inf
            height = model.power_law(self.power_law_exponent) if reaches else -math.inf
        elif parameter == "shape":
            height = model.best_scale(bounded_exp(log))[1]
        else:
            height = model.best_shape(log, self._log_shape)[1]
        return height - model.n * self._log_unit - self.log_likelihood


def fit_truncated(
    time: ArrayLike,
    truncation: ArrayLike,
    *,
    family: Literal["weibull", "gamma", "lognormal"] = "weibull",
    counts: ArrayLike | None = None,
    ignore_truncation: bool = False,
) -> TruncatedFit:
    """Maximise the likelihood of each time given its truncation time.

    `ignore_truncation` gives the ordinary fit, which is biased towards short times, to compare.
    """
    make = FAMILIES[one_of("family", family, FAMILIES)]
    times, limits, cases = checked_cases(time, truncation, counts)
    arguments.refuse("time", times, (times == 0) & (cases > 0), "above 0 for a parametric fit")
    times, limits, cases = times[cases > 0], limits[cases > 0], cases[cases > 0]
    seen = Tally.of(np.log(times), cases)
    cut = Tally(np.empty(0), np.empty(0)) if ignore_truncation else Tally.of(np.log(limits), cases)
    unit = float(seen.counts @ seen.values / seen.counts.sum())
    model = make(Tally(seen.values - unit, seen.counts), Tally(cut.values - unit, cut.counts))
    # A law can close in on the longest time, and still explain any case at its truncation time.
    shortfall = np.minimum(np.log(limits) if model.truncated else np.inf, seen.values[-1])
    if (shortfall - np.log(times)).max() < _LEAST_SPREAD:
        raise FitError(
            "Each time equals the longest time or its own truncation time, to within 0.1%, "
            "so no smooth law can be fitted."
        )
    exponent = model.n / model.limit_sum if model.truncated else math.nan
    shape, log_scale, height = _maximum(model, exponent)
    return TruncatedFit(
        family=family,
        shape=shape,
        scale=_exp(log_scale + unit),
        median=_exp(model.log_median(shape, log_scale) + unit),
        log_likelihood=height - model.n * unit,
        on_boundary=log_scale == math.inf,
        power_law_exponent=exponent,
        _model=model,
        _log_unit=unit,
        _log_scale=log_scale,
    )


def _maximum(model: Family, exponent: float) -> tuple[float, float, float]:
    """The shape, the log scale and the log-likelihood at the supremum."""
    boundary = (model.boundary_shape or exponent, math.inf, model.power_law(exponent))
    stays = model.truncated and not model.leaves_boundary(exponent)
    if stays and model.concave:
        return boundary
    start = math.log(model.rough_shape())
    shape = math.exp(peak(lambda log: model.best_scale(bounded_exp(log))[1], start, 0.1)[0])
    log_scale, height = model.best_scale(shape)
    if log_scale == math.inf or height <= boundary[2]:
        return boundary
    return shape, log_scale, height


def _exp(log: float) -> float:
    return math.exp(log) if log < 709 else math.inf

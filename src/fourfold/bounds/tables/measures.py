"""The scales on which two risks are compared. Each is a difference g(p₁) − g(p₀) of a link g."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from fourfold.core.results import Interval
from fourfold.core.scales import CONTRASTS, Scale
from fourfold.core.types import Array

Count = Array | int


@dataclass(frozen=True, kw_only=True)
class Measure(Scale):
    no_effect: float
    link: Callable[[Array], Array]
    inverse: Callable[[Array], Array]
    stretch: Callable[[Array], Array]  # dp/dg at p
    fraction: Callable[[Array, Count, Array, Count], tuple[Array, Count]]
    # The k at which the table [[a, b + k], [c − k, d]] has the least contrast.
    least_at: Callable[[Array, Array, Array, Array], Array]

    @property
    def support(self) -> Interval:
        return Interval(0.0, np.inf) if self.logarithmic else Interval(-1.0, 1.0)

    def value(self, x1: Array, n1: Count, x0: Array, n0: Count, undefined: float) -> Array:
        """For x1 events of n1 against x0 of n0, with `undefined` for 0/0.

        It is one division of whole numbers, so that equal fractions are equal floats.
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            value = np.divide(*self.fraction(x1, n1, x0, n0))
        return np.where(np.isnan(value), undefined, value) if self.logarithmic else value

    def to_link(self, value: Array) -> Array:
        return _log(value) if self.logarithmic else value

    def from_link(self, contrast: Array) -> Array:
        with np.errstate(over="ignore"):
            return np.exp(contrast) if self.logarithmic else contrast.clip(-1, 1)

    def link_variance(self, risk: Array, n: Count) -> Array:
        """The variance of g(share), by the delta method. It is 0 if the share cannot vary."""
        spread = risk * (1 - risk)
        return spread / n / np.where(spread > 0, self.stretch(risk), 1) ** 2


def _log(x: Array) -> Array:
    with np.errstate(divide="ignore"):
        return np.log(x)


MEASURES = {
    "difference": Measure(
        **vars(CONTRASTS["difference"]),
        link=lambda p: p,
        inverse=lambda x: np.clip(x, 0, 1),
        stretch=np.ones_like,
        fraction=lambda x1, n1, x0, n0: (x1 * n0 - x0 * n1, n1 * n0),
        least_at=lambda a, b, c, d: (
            (a + b + c + d) * a**0.5 / np.maximum(a**0.5 + d**0.5, 1) - a - b
        ),
    ),
    "ratio": Measure(
        **vars(CONTRASTS["ratio"]),
        link=_log,
        inverse=lambda x: np.exp(np.minimum(x, 0)),
        stretch=lambda p: p,
        fraction=lambda x1, n1, x0, n0: (x1 * n0, x0 * n1),
        least_at=lambda a, b, c, d: c + d - np.sqrt(d * (a + b + c + d)),
    ),
    "odds-ratio": Measure(
        **vars(CONTRASTS["odds-ratio"]),
        link=logit,
        inverse=expit,
        stretch=lambda p: p * (1 - p),
        fraction=lambda x1, n1, x0, n0: (x1 * (n0 - x0), x0 * (n1 - x1)),
        least_at=lambda a, b, c, d: (c - b) / 2,
    ),
}

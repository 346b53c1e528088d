"""Exact conditional inference on an odds ratio or a rate ratio that strata have in common."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from fourfold.conditional.ratios.strata import Strata
from fourfold.conditional.ratios.total import Total
from fourfold.core import arguments
from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Interval, Result

Alternative = Literal["two-sided", "greater", "less"]

MAX_TIME_RATIO = 1e30
_SIDES = {"two-sided": (1, -1), "greater": (1,), "less": (-1,)}
_SHARES = {"exact": 1.0, "mid-p": 0.5}


@dataclass(frozen=True)
class RatioTest(Result):
    """`log_pvalue` is a natural logarithm, and stays finite where `pvalue` underflows to 0."""

    null: float
    alternative: str
    method: str
    pvalue: float
    log_pvalue: float


@dataclass(frozen=True)
class RatioFit(Result):
    """A conditional maximum-likelihood estimate: perhaps 0 or ∞, and NaN with no information."""

    measure: str
    estimate: float
    strata: int
    uninformative_strata: int
    informative: np.ndarray = field(repr=False, compare=False)
    _total: Total | None = field(repr=False)

    @cached_property
    def log_pvalue(self) -> float:
        return self.test().log_pvalue

    @property
    def pvalue(self) -> float:
        """Exact and central, for a ratio of 1, so it agrees with `confidence_interval()`."""
        return math.exp(self.log_pvalue)

    def _shown(self) -> dict[str, Any]:
        return super()._shown() | {"pvalue": self.pvalue, "log_pvalue": self.log_pvalue}

    def confidence_interval(
        self,
        level: float = 0.95,
        *,
        method: Literal["exact", "mid-p"] = "exact",
        alternative: Alternative = "two-sided",
    ) -> Interval:
        """Equal-tailed. An exact interval covers at least `level`; mid-p does about that."""
        sides = _SIDES[one_of("alternative", alternative, _SIDES)]
        chance = min((1 - confidence_level(level)) / len(sides), 1 - 1e-15)
        share = _SHARES[one_of("method", method, _SHARES)]
        limits = {1: 0.0, -1: math.inf}
        if self._total is not None:
            limits |= {side: math.exp(self._total.limit(side, chance, share)) for side in sides}
        return Interval(*limits.values())

    def test(
        self,
        null: float = 1.0,
        *,
        alternative: Alternative = "two-sided",
        method: Literal["exact", "mid-p", "minimum-likelihood"] = "exact",
    ) -> RatioTest:
        """A two-sided p-value is twice the smaller tail, but for R's `minimum-likelihood`."""
        null = float(arguments.within("null", null, 1e-300, 1e300))
        sides = _SIDES[one_of("alternative", alternative, _SIDES)]
        share = _SHARES.get(one_of("method", method, [*_SHARES, "minimum-likelihood"]), 1.0)
        if self._total is None:
            log = 0.0
        elif method == "minimum-likelihood" and len(sides) == 2:
            log = self._total.log_no_likelier(math.log(null))
        else:
            tails = [self._total.log_tail(math.log(null), side, share)[0] for side in sides]
            log = min(min(tails) + math.log(len(sides)), 0.0)
        return RatioTest(null, alternative, method, math.exp(log), log)

    def log_likelihood(self, ratio: ArrayLike) -> np.ndarray:
        """The conditional log-likelihood, less its supremum."""
        ratios = arguments.floats("ratio", ratio)
        arguments.refuse("ratio", ratios, ~(ratios >= 0), "0 or more")
        logs = [self._log_likelihood(value) for value in ratios.ravel().tolist()]
        return np.minimum(np.reshape(logs, ratios.shape), 0.0)

    def likelihood(self, ratio: ArrayLike) -> np.ndarray:
        """The conditional likelihood, as a share of its supremum."""
        return np.exp(self.log_likelihood(ratio))

    def _log_likelihood(self, ratio: float) -> float:
        if self._total is None or ratio == self.estimate:
            return 0.0
        if ratio in (0, math.inf):
            return -math.inf
        if self.estimate in (0, math.inf):  # the supremum is a probability of 1
            return self._total.log_point(math.log(ratio))
        return self._total.log_ratio(math.log(ratio))[0]


def odds_ratio(tables: ArrayLike) -> RatioFit:
    """The odds ratio ad/bc of [[a, b], [c, d]], or the common one of shape (strata, 2, 2)."""
    cells = arguments.counts("tables", tables)
    if cells.shape[-2:] != (2, 2) or cells.ndim > 3 or not cells.size:
        raise ArgumentError(f"tables must have shape (2, 2) or (strata, 2, 2), not {cells.shape}.")
    a, b, c, d = cells = cells.reshape(-1, 4).T
    count = np.minimum(a, d)
    informative = count + np.minimum(b, c) > 0
    if not informative.any():
        return _fit("odds ratio", informative, None)
    a, b, c, d = cells = cells.compress(informative, axis=1)
    count = count[informative]
    lowest = np.array([0 * a, abs(a - d), np.minimum(b, c) + count, np.maximum(b, c) + count])
    strata = Strata.merged(lowest, np.zeros(len(a)))
    total = Total(strata, float(count.sum()), _mantel_haenszel(cells + 0.5 / len(a)))
    return _fit("odds ratio", informative, total)


def rate_ratio(events: ArrayLike, time: ArrayLike) -> RatioFit:
    """The first group's rate over the second's. Both arguments have shape (2,) or (strata, 2)."""
    counts, times = arguments.counts("events", events), arguments.not_negative("time", time)
    if (
        counts.shape[-1:] != (2,)
        or counts.ndim > 2
        or times.shape != counts.shape
        or not counts.size
    ):
        raise ArgumentError(
            "events and time must both have shape (2,) or (strata, 2), "
            f"not {counts.shape} and {times.shape}."
        )
    arguments.refuse("time", times, (times == 0) & (counts > 0), "above 0 where there are events")
    tiny = (times > 0) & (times < times[..., ::-1] / MAX_TIME_RATIO)
    arguments.refuse("time", times, tiny, f"at least {1 / MAX_TIME_RATIO:g} of the other group's")
    counts, times = counts.reshape(-1, 2).T, times.reshape(-1, 2).T
    informative = (counts.sum(axis=0) > 0) & (times.min(axis=0) > 0)
    if not informative.any():
        return _fit("rate ratio", informative, None)
    counts, exposure = counts[:, informative], np.divide(*times[:, informative])
    strata = Strata.binomial(counts.sum(axis=0), np.log(exposure))
    weights = (counts + 0.5 / len(exposure)) / (1 + exposure)
    start = math.log(weights[0].sum() / (weights[1] @ exposure))
    return _fit("rate ratio", informative, Total(strata, float(counts[0].sum()), start))


def _mantel_haenszel(cells: np.ndarray) -> float:
    a, b, c, d = cells
    sizes = a + b + c + d
    return math.log((a / sizes).dot(d) / (b / sizes).dot(c))


def _fit(measure: str, informative: np.ndarray, total: Total | None) -> RatioFit:
    if total is None:
        estimate = math.nan
    else:
        estimate = {0.0: 0.0, total.top: math.inf}.get(total.value, math.exp(total.theta))
    strata = len(informative)
    return RatioFit(measure, estimate, strata, strata - int(informative.sum()), informative, total)

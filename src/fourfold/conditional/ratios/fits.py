"""Conditional inference on an odds ratio or a rate ratio that strata have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from fourfold.conditional.ratios.tables import Tables
from fourfold.conditional.ratios.total import Total
from fourfold.core import arguments
from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.results import Interval, Result

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Alternative = Literal["two-sided", "greater", "less"]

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
    """A conditional maximum-likelihood estimate: perhaps 0 or ∞, and NaN with no information.

    `odds_ratio` and `rate_ratio` return it.

    Attributes
    ----------
    measure : str
        "odds ratio" or "rate ratio".
    estimate : float
        The ratio that the strata are taken to share.
    strata, uninformative_strata : int
        How many there are, and how many have margins that fix their counts.
    informative : array of bool
        Which strata hold information.

    Examples
    --------
    >>> fit = ff.odds_ratio([[[9, 1], [80, 20]], [[30, 70], [2, 8]]])
    >>> round(fit.estimate, 2), round(fit.crude().estimate, 2)
    (1.89, 0.19)
    """

    measure: str
    estimate: float
    strata: int
    uninformative_strata: int
    informative: np.ndarray = field(repr=False, compare=False)
    _tables: Tables = field(repr=False, compare=False)
    _total: Total | None = field(repr=False)

    @classmethod
    def _of(cls, tables: Tables) -> RatioFit:
        total, estimate = None, math.nan
        if len(tables.count):
            total = tables.total()
            estimate = {0.0: 0.0, total.top: math.inf}.get(total.value, math.exp(total.theta))
        strata = len(tables.data)
        idle = strata - len(tables.count)
        return cls(tables.measure, estimate, strata, idle, tables.informative, tables, total)

    @cached_property
    def log_pvalue(self) -> float:
        """The natural logarithm of `pvalue`."""
        return self.test().log_pvalue

    @property
    def pvalue(self) -> float:
        """Two-sided, for a ratio of 1. It agrees with `confidence_interval()`."""
        return math.exp(self.log_pvalue)

    def confidence_interval(
        self,
        level: float = 0.95,
        *,
        method: Literal["exact", "mid-p"] = "exact",
        alternative: Alternative = "two-sided",
    ) -> Interval:
        """An equal-tailed interval for the common ratio.

        Parameters
        ----------
        level : float
            The confidence level.
        method : {"exact", "mid-p"}
            An exact interval covers at least `level`, and mid-p about that.
        alternative : {"two-sided", "greater", "less"}
            "greater" gives a lower limit alone, and "less" an upper one.
        """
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
        """Test a value of the common ratio.

        Parameters
        ----------
        null : float
            The ratio that is tested.
        alternative : {"two-sided", "greater", "less"}
            Where the ratio lies if the null is false.
        method : {"exact", "mid-p", "minimum-likelihood"}
            A two-sided p-value is twice the smaller tail, but for R's "minimum-likelihood".
        """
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

    def crude(self) -> RatioFit:
        """The fit to the strata added together, which can be confounded by them."""
        return self._of(type(self._tables)(self._tables.data.sum(axis=0, keepdims=True)))

    def by_stratum(self, level: float = 0.95) -> pd.DataFrame:
        """Each stratum's own `estimate`, with the `low` and `high` ends of its interval.

        Parameters
        ----------
        level : float
            The confidence level.
        """
        import pandas as pd

        @cache
        def one(*cells: float) -> tuple[float, ...]:
            fit = self._of(type(self._tables)(np.reshape(cells, (1, 2, 2))))
            return fit.estimate, *fit.confidence_interval(level)

        rows = [one(*stratum.flat) for stratum in self._tables.data]
        frame = pd.DataFrame(rows, columns=["estimate", "low", "high"])
        frame.insert(0, "informative", self.informative)
        return frame

    def agreement(self, level: float = 0.95) -> dict[str, Any]:
        """How many strata's intervals miss the common estimate, and whether chance explains it."""
        strata = self.by_stratum(level)
        missed = int(((strata["low"] > self.estimate) | (strata["high"] < self.estimate)).sum())
        chance = special.bdtrc(missed - 1, int(self.informative.sum()), 1 - level)
        return {"discordant_strata": missed, "strata_disagree": bool(chance < 1 - level)}

    def log_likelihood(self, ratio: ArrayLike) -> np.ndarray:
        """The conditional log-likelihood, less its supremum.

        Parameters
        ----------
        ratio : array
            Values of the common ratio.
        """
        ratios = arguments.floats("ratio", ratio)
        arguments.refuse("ratio", ratios, ~(ratios >= 0), "0 or more")
        logs = [self._log_likelihood(value) for value in ratios.ravel().tolist()]
        return np.minimum(np.reshape(logs, ratios.shape), 0.0)

    def likelihood(self, ratio: ArrayLike) -> np.ndarray:
        """The conditional likelihood, as a share of its supremum.

        Parameters
        ----------
        ratio : array
            Values of the common ratio.
        """
        return np.exp(self.log_likelihood(ratio))

    def likelihood_curve(self, level: float = 0.95) -> pd.DataFrame:
        """The likelihood from well below the exact interval to well above it.

        Parameters
        ----------
        level : float
            The level of that interval.
        """
        import pandas as pd

        low, high = self.confidence_interval(max(0.9995, level), method="exact")
        if (low, high) == (0, math.inf):
            low, high = 0.1, 10
        ratios = np.geomspace(low or high / 1e7, high if high < math.inf else low * 1e7, 121)
        logs = self.log_likelihood(ratios)
        return pd.DataFrame({"ratio": ratios, "log_likelihood": logs, "likelihood": np.exp(logs)})

    def plot(
        self, ax: Axes | None = None, *, level: float = 0.95, labels: Sequence[str] | None = None
    ) -> Axes:
        """Draw a forest plot of the strata, and return the axes.

        One table, or more strata than fit on a page, gives `plot_likelihood` instead.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw.
        level : float
            The confidence level.
        labels : list of str, optional
            The strata's names.
        """
        from fourfold.plots import ratios

        if self.strata == 1 or self.informative.sum() > ratios.MOST_STRATA:
            return self.plot_likelihood(ax, level=level)
        strata = self.by_stratum(level)
        names = range(1, self.strata + 1) if labels is None else labels
        strata["stratum"] = list(map(str, names))
        overall = {"Common": (self.estimate, *self.confidence_interval(level))}
        return ratios.stratum_ratios(strata, ax, overall, self.measure)

    def plot_likelihood(self, ax: Axes | None = None, *, level: float = 0.95) -> Axes:
        """Draw the likelihood over its exact interval, and return the axes.

        Parameters
        ----------
        ax : matplotlib axes, optional
            Where to draw.
        level : float
            The confidence level.
        """
        from fourfold.plots.ratios import likelihood

        band = self.confidence_interval(level, method="exact")
        return likelihood(self.likelihood_curve(level), ax, band, self.measure)

    def _shown(self) -> dict[str, Any]:
        shown = {"measure": self.measure, "estimate": self.estimate}
        shown |= {"interval": self.confidence_interval(), "method": "exact", "level": 0.95}
        return shown | super()._shown() | {"pvalue": self.pvalue, "log_pvalue": self.log_pvalue}

    def _log_likelihood(self, ratio: float) -> float:
        if self._total is None or ratio == self.estimate:
            return 0.0
        if ratio in (0, math.inf):
            return -math.inf
        if self.estimate in (0, math.inf):  # the supremum is a probability of 1
            return self._total.log_point(math.log(ratio))
        return self._total.log_ratio(math.log(ratio))[0]

"""One model's fits, made once and pooled by any method."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import fdtrc, ndtri

from fourfold.bounds.intervals.binomial import beta_quantile
from fourfold.core.arguments import confidence_level
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.results import Interval
from fourfold.core.types import Floats
from fourfold.imputation.diagnostics import Diagnostics
from fourfold.imputation.inference.pooling import Pooled
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.inference.weighted_bootstrap import NAME, WeightedBootstrap
from fourfold.imputation.methods import Draws, all_fitted, default_imputations

FIRST_IMPUTATIONS = 20  # of the data, to check them and to measure the missing information


@dataclass
class Run:
    """Where `bootstraps` or `imputations` is None, each method has its own default."""

    model: TableModel
    level: float
    bootstraps: int | None
    imputations: int | None = None
    batch: int | None = None

    def __post_init__(self) -> None:
        self.diagnostics = Diagnostics(self.model)
        self._draws: dict[int, Draws] = {}

    def __getstate__(self) -> dict[str, object]:
        """Random streams cannot be pickled, and the seed makes the same fits again."""
        return vars(self) | {"_draws": {}}

    def draws(self, method: str) -> Draws:
        """Methods with as many imputations share them. The default takes only its first fits."""
        count = default_imputations(method) if self.imputations is None else self.imputations
        if method == NAME:
            count = FIRST_IMPUTATIONS if self.model.table.incomplete else 2
        if count not in self._draws:
            self._draws[count] = Draws(
                self.model,
                bootstraps=200 if self.bootstraps is None else self.bootstraps,
                imputations=count,
                rng=self.model.entropy,
                batch=self.batch,
            )
        return self._draws[count]

    @cached_property
    def weighted(self) -> WeightedBootstrap:
        first, each = self.draws(NAME).original, 2 if self.imputations is None else self.imputations
        return WeightedBootstrap(self.model, first, self.level, self.bootstraps, each)

    def pool(self, method: str, k: int) -> Pooled:
        pooled = self.weighted.pool(k) if method == NAME else self._published(method, k)
        return replace(pooled, interval=self.interval(pooled, self.level))

    def _published(self, method: str, k: int) -> Pooled:
        draws = self.draws(method)
        draws.check(method)
        original = draws.original  # first, because faults in the data themselves are named here
        if method == "rubin" and np.isnan(original.variances).all():
            raise ArgumentError("method 'rubin' needs analysis to return (estimate, variance).")
        all_fitted(original.estimates[:, k])
        return draws.pool_one(method, k, level=self.level)

    def pool_all(self, method: str) -> list[Pooled | None]:
        """None for a coefficient that cannot be estimated, unless it is the main one or all are."""
        analysis = self.model.analysis
        found: list[Pooled | None] = [None] * len(analysis.names)
        for k in range(len(found)):
            try:
                found[k] = self.pool(method, k)
            except FitError:
                if k == analysis.main or (k == len(found) - 1 and not any(found)):
                    raise
        return found

    def interval(self, pooled: Pooled, level: float) -> Interval:
        """A proportion's stays between 0 and 1. By default it is Korn and Graubard's."""
        interval = Pooled.confidence_interval(pooled, level)
        if self.model.family != "proportion":
            return interval
        if pooled.method != NAME or not pooled.standard_error:
            return Interval(*np.clip(interval, 0, 1).tolist())
        share, tail = pooled.estimate, (1 - confidence_level(level)) / 2
        size = share * (1 - share) * (2 * ndtri(tail) / (interval.high - interval.low)) ** 2
        events, others = share * size, (1 - share) * size
        ends = beta_quantile([events, events + 1], [others + 1, others], [tail, 1 - tail])
        return Interval(*ends.tolist())

    def limit_errors(self, pooled: Pooled, k: int) -> tuple[float, float]:
        if pooled.method == NAME:
            low = high = self.weighted.limit_error(pooled, k)
        else:
            low, high = self.draws(pooled.method).limit_errors(pooled, k).tolist()
        return low, high

    def missing_information(self, method: str) -> Floats:
        """Rubin's share of each variance that lies between imputations."""
        estimates, variances, _ = self.draws(NAME).original
        if method == NAME:
            estimates = self.weighted.estimates
        elif self.draws(method).imputations > len(estimates):
            estimates = self.draws(method).original.estimates
        if self.model.complete:
            return 0 * estimates[0]
        between = estimates.var(axis=0, ddof=1)
        return between / np.maximum(between + variances.mean(axis=0), 1e-300)

    def joint_test(self, method: str, chosen: list[int]) -> tuple[float, float, float]:
        """Wald's F that the chosen coefficients are all zero, its second df and its p-value."""
        if method not in (NAME, "rubin"):
            raise ArgumentError(
                f"A joint test needs the method {NAME!r} or 'rubin', not {method!r}."
            )
        try:
            pooled, size = [self.pool(method, k) for k in chosen], len(chosen)
        except FitError:
            return np.nan, np.nan, np.nan
        df = min(each.df or np.inf for each in pooled)
        if method == NAME and not self.weighted.support.few_rows[chosen].any():
            covariance = self.weighted.covariance(chosen)
            # Hotelling's allowance for a covariance that is itself estimated from few units.
            covariance, df = covariance * df / max(df - size + 1, 1e-9), df - size + 1
        else:
            covariance = self._rubin_covariance(method, chosen)
        if df <= 0 or np.linalg.eigvalsh(covariance)[0] <= 0:
            return np.nan, np.nan, np.nan
        estimates = np.array([each.estimate for each in pooled])
        statistic = estimates @ np.linalg.solve(covariance, estimates) / size
        return statistic, df, fdtrc(size, df, statistic)

    def _rubin_covariance(self, method: str, chosen: list[int]) -> Floats:
        """Li, Raghunathan and Rubin's D1, which takes the loss of information as equal for all."""
        parts = [completed.covariances() for completed, _ in self.draws(method).completed()]  # type: ignore[attr-defined]
        estimates = np.concatenate([part.estimates[:, chosen] for part in parts])
        covariances = np.concatenate([part.covariances for part in parts])
        within = covariances.mean(axis=0)[np.ix_(chosen, chosen)]
        between = np.atleast_2d(np.cov(estimates.T)) * (1 + 1 / len(estimates))
        return within * (1 + np.trace(np.linalg.lstsq(within, between)[0]) / len(chosen))

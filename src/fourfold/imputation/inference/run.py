"""One model's fits, made once and pooled by any method."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy.special import betaincinv, fdtrc, ndtri, stdtrit

from fourfold.core.arguments import confidence_level
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.results import Interval
from fourfold.core.types import Floats
from fourfold.imputation.diagnostics import Diagnostics
from fourfold.imputation.inference.pooling import Pooled, pool_rubin, t_result
from fourfold.imputation.inference.support import Support, support
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.inference.weighted_bootstrap import NAME, WeightedBootstrap
from fourfold.imputation.methods import Draws, Fits, all_fitted, default_imputations

FIRST_IMPUTATIONS = 20  # of the data, to check them and to measure the missing information


class Run:
    def __init__(
        self,
        model: TableModel,
        *,
        level: float,
        bootstraps: int | None,
        imputations: int | None,
        batch: int | None,
    ) -> None:
        self.model, self.level, self.batch = model, level, batch
        self.bootstraps, self.imputations = bootstraps, imputations
        self.diagnostics = Diagnostics(model)
        self._draws: dict[int, Draws] = {}

    def __getstate__(self) -> dict[str, object]:
        """Random streams cannot be pickled, and the seed makes the same fits again."""
        return {name: value for name, value in vars(self).items() if name != "_first_draws"} | {
            "_draws": {}
        }

    def draws(self, method: str) -> Draws:
        """Those of one of the six named methods. Methods with as many imputations share them."""
        count = default_imputations(method) if self.imputations is None else self.imputations
        if count not in self._draws:
            bootstraps = 200 if self.bootstraps is None else self.bootstraps
            self._draws[count] = Draws(
                self.model,
                bootstraps=bootstraps,
                imputations=count,
                rng=self.model.entropy,
                batch=self.batch,
            )
        return self._draws[count]

    def pool(self, method: str, k: int) -> Pooled:
        if method == NAME:
            return self._weighted(k)
        draws = self.draws(method)
        draws.check(method)
        original = draws.original  # first, because faults in the data themselves are named here
        if method == "rubin" and np.isnan(original.variances).all():
            raise ArgumentError("method 'rubin' needs analysis to return (estimate, variance).")
        all_fitted(original.estimates[:, k])
        return draws.pool(method, level=self.level, only=[k])[0]

    def pool_all(self, method: str) -> list[Pooled | None]:
        """None for a coefficient that cannot be estimated, unless it is the main one or all are."""
        found: list[Pooled | None] = [None] * len(self.model.analysis.names)
        for k in range(len(found)):
            with suppress(FitError):
                found[k] = self.pool(method, k)
                continue
            if k == self.model.analysis.main or (k == len(found) - 1 and not any(found)):
                self.pool(method, k)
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
        return Interval(
            float(betaincinv(events, others + 1, tail)),
            float(betaincinv(events + 1, others, 1 - tail)),
        )

    def limit_errors(self, pooled: Pooled, k: int) -> tuple[float, float]:
        if pooled.method != NAME:
            low, high = self.draws(pooled.method).limit_errors(
                pooled.method, level=self.level, only=[k]
            )[0]
            return float(low), float(high)
        margin = 0.0
        if not self._support.few_rows[k] and pooled.standard_error:
            margin = self.weighted.variance(k)[1] / (2 * pooled.standard_error)
        error = np.hypot(
            pooled.monte_carlo_error, stdtrit(pooled.df, (1 + self.level) / 2) * margin
        )
        return float(error), float(error)

    def missing_information(self, method: str) -> Floats:
        """Rubin's share of each variance that lies between imputations."""
        within, estimates = self.first.variances.mean(axis=0), self.first.estimates
        if method == NAME:
            estimates = self.weighted.estimates
        elif self.draws(method).imputations > len(estimates):
            estimates = self.draws(method).original.estimates
        if not self.model.table.incomplete and self.model.takes_weights:
            return 0 * estimates[0]
        between = estimates.var(axis=0, ddof=1)
        return between / np.maximum(between + within, 1e-300)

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
        if method == NAME and not self._support.few_rows[chosen].any():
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
        batches = self._first_draws if method == NAME else self.draws(method)
        parts = [completed.covariances() for completed, _ in batches.completed()]  # type: ignore[attr-defined]
        estimates = np.concatenate([part.estimates[:, chosen] for part in parts])
        within = np.concatenate([part.covariances for part in parts]).mean(axis=0)[
            np.ix_(chosen, chosen)
        ]
        between = np.atleast_2d(np.cov(estimates.T)) * (1 + 1 / len(estimates))
        return within * (1 + np.trace(np.linalg.lstsq(within, between)[0]) / len(chosen))

    @cached_property
    def _first_draws(self) -> Draws:
        count = FIRST_IMPUTATIONS if self.model.table.incomplete else 2
        return Draws(self.model, imputations=count, rng=self.model.entropy)

    @property
    def first(self) -> Fits:
        return self._first_draws.original

    @cached_property
    def _support(self) -> Support:
        return support(self.model, self.first, steady=self.bootstraps is None)

    @cached_property
    def weighted(self) -> WeightedBootstrap:
        df = np.where(self._support.few_rows, np.nan, self._support.df)
        each = 2 if self.imputations is None else self.imputations
        return WeightedBootstrap(
            self.model, self._support.fits.estimates, df, self.level, self.bootstraps, each
        )

    def _weighted(self, k: int) -> Pooled:
        bootstrap = self.weighted
        estimates = all_fitted(bootstrap.estimates[:, k])
        sizes = len(bootstrap.resampled), len(estimates)
        noise = bootstrap.between_imputations(k) / len(estimates)
        if self._support.few_rows[k]:
            within = np.full(len(estimates), self._support.fits.variances[:, k].mean())
            pooled = pool_rubin(estimates, within, df=float(self.first.df), level=self.level)
            return replace(pooled, method=NAME, bootstraps=sizes[0], imputations=sizes[1])
        variance, error, failed = bootstrap.variance(k)
        if variance <= 0 < error:
            raise FitError(
                f"The estimates vary no more between the {sizes[0]:,} resamples than within them,"
                " so there is no variance to give. Use more bootstraps."
            )
        # Few resamples leave the variance uncertain, which the degrees of freedom then show.
        df = 1 / (
            1 / self._support.df[k] + (min(error**2 / variance**2 / 2, 1 / 3) if error else 0)
        )
        pooled = t_result(
            NAME, estimates.mean(), variance + noise, max(df, 1), noise, self.level, *sizes
        )
        return replace(pooled, failed=failed)

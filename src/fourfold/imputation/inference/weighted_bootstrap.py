"""The default inference: an estimate from the data's own imputations, a variance from resamples.

Each resample weights half of the units up and half down, as in Fay's replication, and is imputed
twice. The mean square between resamples, less that within them, is free of imputation noise (von
Hippel and Bartlett 2021). No weight is zero, so no level is emptied and no fit separated.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from fourfold.core.arguments import whole_number
from fourfold.core.errors import FitError
from fourfold.core.streams import Streams
from fourfold.core.types import Floats
from fourfold.imputation.inference.pooling import Pooled, pool_rubin, t_quantile, t_result
from fourfold.imputation.inference.resampling import SWING
from fourfold.imputation.inference.support import support
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.methods import (
    MOST_BOOTSTRAPS,
    MOST_DOUBLINGS,
    MOST_IMPUTATIONS,
    Fits,
    all_fitted,
    check_fits,
    fitted,
)

NAME = "weighted-bootstrap"
# Monte Carlo errors, in standard errors. Together they are a twentieth, so that two seeds' limits
# seldom differ by a tenth.
ESTIMATE_ERROR, MARGIN_ERROR = 0.025, 0.04
FIRST_BOOTSTRAPS = 200
MOST_BY_DEFAULT = 20_000  # or more, up to the limit, while that is less than MOST_WORK
MOST_WORK = 100_000_000  # resamples times the numbers in each
ROUNDING = 1e-7  # of a coefficient in standard units
# A chain's many small steps are worth sharing among more sets than the cache holds.
BATCH_SETS = 64
BATCH_FLOATS = 500_000, 8_000_000  # the least and the most, whatever the number of sets


class WeightedBootstrap:
    """`estimates` come from the data, (M, K), and `resampled` from the resamples, (B, 2, K).

    Without `bootstraps`, both grow until the limits are steady. The `first` fits are already made.
    """

    def __init__(
        self, model: TableModel, first: Fits, level: float, bootstraps: int | None, each: int
    ) -> None:
        self.model, self.level = model, level
        self.support = support(model, first, steady=bootstraps is None)
        self.each = whole_number("imputations", each, least=2, most=MOST_IMPUTATIONS)
        resampling = model.resampling
        # Users' functions need rows, not weights, and k draws from k units vary too little.
        self.scale = SWING**-2 if model.built_in else resampling.units / resampling.df
        self.estimates = self.support.fits.estimates
        self.resampled = np.empty((0, self.each, self.estimates.shape[1]))
        wanted = FIRST_BOOTSTRAPS if bootstraps is None else bootstraps
        wanted = whole_number("bootstraps", wanted, least=2, most=MOST_BOOTSTRAPS)
        check_fits(wanted, self.each)
        self._extend(wanted, 0 if model.complete else wanted // 4)
        for doublings in range(1, MOST_DOUBLINGS + 1):
            if any(variance <= 0 < error for _, variance, error in self._variances()):
                self._extend(wanted * 2**doublings, 0)  # imputation noise has hidden a variance
        self.unsteady = bootstraps is None and not self._grow_until_steady()

    def pool(self, k: int) -> Pooled:
        estimates = all_fitted(self.estimates[:, k])
        b, m = len(self.resampled), len(estimates)
        if self.support.few_rows[k]:
            _, variances, df = self.support.fits
            within = np.full(m, variances[:, k].mean())
            pooled = pool_rubin(estimates, within, df=float(df), level=self.level)
            return replace(pooled, method=NAME, bootstraps=b)
        variance, error, failed = self._variance(k)
        if variance <= 0 < error:
            raise FitError(
                f"The estimates vary no more between the {b:,} resamples than within them,"
                " so there is no variance to give. Use more bootstraps."
            )
        # Few resamples leave the variance uncertain, which the degrees of freedom then show.
        doubt = min(error**2 / variance**2 / 2, 1 / 3) if error else 0
        df = max(1 / (1 / self.support.df[k] + doubt), 1)
        noise = self._between_imputations(k) / m
        pooled = t_result(NAME, estimates.mean(), variance + noise, df, noise, self.level, b, m)
        return replace(pooled, failed=failed)

    def limit_error(self, pooled: Pooled, k: int) -> float:
        """The Monte Carlo error of either end of coefficient `k`'s interval."""
        if self.support.few_rows[k] or not pooled.standard_error:
            return pooled.monte_carlo_error
        margin = self._variance(k)[1] / (2 * pooled.standard_error)
        margin *= t_quantile(pooled.df or np.inf, self.level)
        return float(np.hypot(pooled.monte_carlo_error, margin))

    def covariance(self, chosen: list[int]) -> Floats:
        values, _ = fitted(self.resampled[..., chosen])
        means = values.mean(axis=1)
        between = np.atleast_2d(np.cov(means.T))
        within = (values - means[:, None]).reshape(-1, len(chosen))
        within = within.T @ within / (len(values) * (self.each - 1))
        return self.scale * (between - within / self.each)

    def _variance(self, k: int) -> tuple[float, float, int]:
        """With its Monte Carlo error, and the number of resamples that failed."""
        values, failed = fitted(self.resampled[..., k])
        design = self.model.design
        if design and values.std() < ROUNDING * np.linalg.norm(design.contrasts[:, k]):
            return 0, 0, failed  # a perfect fit
        means, count = values.mean(axis=1), len(values)
        shares = (means - means.mean()) ** 2 * count / (count - 1)
        shares = self.scale * (shares - values.var(axis=1, ddof=1) / self.each)
        return shares.mean(), shares.std(ddof=1) / math.sqrt(count), failed

    def _between_imputations(self, k: int) -> float:
        return 0.0 if self.model.complete else self.estimates[:, k].var(ddof=1)

    def _variances(self) -> Iterator[tuple[int, float, float]]:
        """Of the coefficients whose variance is to come from the resamples."""
        unknown = np.isnan(self.support.df + self.estimates.sum(axis=0))
        for k in np.flatnonzero(~unknown & ~self.support.few_rows).tolist():
            with suppress(FitError):  # it is raised again if this coefficient is asked for
                yield k, *self._variance(k)[:2]

    def _grow_until_steady(self) -> bool:
        """False if the limit on work comes first."""
        most = min(max(MOST_BY_DEFAULT, MOST_WORK // self.model.footprint), MOST_BOOTSTRAPS)
        while True:
            needed, done = self._needed(), (len(self.resampled), len(self.estimates))
            if np.less_equal(needed, done).all():
                return True
            # In steps, because a first guess from few resamples is rough.
            sizes = [min(int(1.05 * n) + 1, 8 * len(self.resampled), most) for n in needed]
            if np.less_equal(sizes, done).all():
                return False
            self._extend(*sizes)

    def _needed(self) -> tuple[float, float]:
        """How many resamples, and how many imputations of the data."""
        bootstraps = imputations = 0.0
        for k, variance, error in self._variances():
            if error:
                variance = max(variance, error)
                margin = t_quantile(self.support.df[k], self.level) * error / (2 * variance)
                bootstraps = max(bootstraps, len(self.resampled) * (margin / MARGIN_ERROR) ** 2)
                share = self._between_imputations(k) / variance
                imputations = max(imputations, share / ESTIMATE_ERROR**2)
        return bootstraps, imputations

    def _extend(self, bootstraps: int, imputations: int) -> None:
        """To at least these numbers."""
        model = self.model
        draw = model.resampling.halves if model.built_in else model.resampling.draw
        everyone = np.ones((1, model.resampling.rows), float if model.built_in else int)
        sets = int(np.clip(BATCH_SETS * model.footprint, *BATCH_FLOATS)) // model.footprint

        def resample(count: int, streams: Streams) -> Floats:
            return model.impute_resamples(draw(count, streams("resamples")), self.each, streams)

        def impute(count: int, streams: Streams) -> Floats:
            return model.impute_resamples(everyone, count, streams)[0]

        starts = range(len(self.resampled), bootstraps, max(1, sets // self.each))
        more = model.in_batches(resample, starts, stream="Resampling", doing="Resampling")
        self.resampled = np.concatenate([self.resampled, *more])
        starts = range(len(self.estimates), imputations, max(1, sets))
        more = model.in_batches(impute, starts, stream="Imputing", doing="Imputing")
        self.estimates = np.concatenate([self.estimates, *more])

"""The default inference: an estimate from the data's own imputations, a variance from resamples.

Each resample weights half of the units up and half down, as in Fay's replication, and is imputed
twice. The mean square between resamples, less that within them, is free of imputation noise (von
Hippel and Bartlett 2021). No weight is zero, so no level is emptied and no fit separated.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from scipy.special import stdtrit

from fourfold.core.arguments import whole_number
from fourfold.core.batches import one_bar, run_batches
from fourfold.core.errors import FitError
from fourfold.core.streams import Streams, named_streams
from fourfold.core.types import Floats
from fourfold.imputation.inference.resampling import SWING
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.methods import (
    MOST_BOOTSTRAPS,
    MOST_DOUBLINGS,
    MOST_IMPUTATIONS,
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
BATCH_FLOATS = 500_000


class WeightedBootstrap:
    """`estimates` come from the data, (M, K), and `resampled` from the resamples, (B, 2, K).

    Without `bootstraps`, both grow until the limits of the coefficients in `df` are steady.
    The `first` estimates are already made.
    `df` holds the degrees of freedom, and NaN for the others.
    """

    def __init__(
        self,
        model: TableModel,
        first: Floats,
        df: Floats,
        level: float,
        bootstraps: int | None,
        imputations: int,
    ) -> None:
        self.model, self.complete = model, not model.table.incomplete and model.takes_weights
        self.each = whole_number("imputations", imputations, least=2, most=MOST_IMPUTATIONS)
        resampling = model.resampling
        # Users' functions need rows, not weights, and k draws from k units vary too little.
        self.scale = SWING**-2 if model.takes_weights else resampling.units / resampling.df
        self.estimates, self.resampled = first, np.empty((0, self.each, len(df)))
        wanted = FIRST_BOOTSTRAPS
        if bootstraps is not None:
            wanted = whole_number("bootstraps", bootstraps, least=2, most=MOST_BOOTSTRAPS)
        check_fits(wanted, self.each)
        self._extend(wanted, 0 if self.complete else wanted // 4)
        self.steady = True
        most = min(max(MOST_BY_DEFAULT, MOST_WORK // model.footprint), MOST_BOOTSTRAPS)
        for doublings in range(1, MOST_DOUBLINGS + 1):
            if any(variance <= 0 < error for _, variance, error in self._variances(df)):
                self._extend(wanted * 2**doublings, 0)  # imputation noise has hidden a variance
        while bootstraps is None:
            needed = self._needed(df, level)
            self.steady = needed[0] <= len(self.resampled) and needed[1] <= len(self.estimates)
            # In steps, because a first guess from few resamples is rough.
            sizes = [min(int(1.05 * n) + 1, 8 * len(self.resampled), most) for n in needed]
            if self.steady or not self._extend(*sizes):
                break

    def covariance(self, chosen: list[int]) -> Floats:
        values, _ = fitted(self.resampled[..., chosen])
        means = values.mean(axis=1)
        between = np.atleast_2d(np.cov(means.T))
        within = (values - means[:, None]).reshape(-1, len(chosen))
        within = within.T @ within / (len(values) * (self.each - 1))
        return self.scale * (between - within / self.each)

    def variance(self, k: int) -> tuple[float, float, int]:
        """With its Monte Carlo error, and the number of resamples that failed."""
        values, failed = fitted(self.resampled[..., k])
        design = self.model.design
        if design and values.std() < ROUNDING * np.linalg.norm(design.contrasts[:, k]):
            return 0, 0, failed  # a perfect fit
        means, count = values.mean(axis=1), len(values)
        shares = (means - means.mean()) ** 2 * count / (count - 1)
        shares = self.scale * (shares - values.var(axis=1, ddof=1) / self.each)
        return shares.mean(), shares.std(ddof=1) / math.sqrt(count), failed

    def between_imputations(self, k: int) -> float:
        return 0.0 if self.complete else self.estimates[:, k].var(ddof=1)

    def _variances(self, df: Floats) -> Iterator[tuple[int, float, float]]:
        for k in np.flatnonzero(~np.isnan(df + self.estimates.sum(axis=0))).tolist():
            with suppress(FitError):  # it is raised again if this coefficient is asked for
                yield k, *self.variance(k)[:2]

    def _needed(self, df: Floats, level: float) -> tuple[float, float]:
        """How many resamples, and how many imputations of the data."""
        bootstraps = imputations = 0.0
        for k, variance, error in self._variances(df):
            if error:
                variance = max(variance, error)
                margin = stdtrit(df[k], (1 + level) / 2) * error / (2 * variance)
                bootstraps = max(bootstraps, len(self.resampled) * (margin / MARGIN_ERROR) ** 2)
                share = self.between_imputations(k) / variance
                imputations = max(imputations, share / ESTIMATE_ERROR**2)
        return bootstraps, imputations

    def _extend(self, bootstraps: int, imputations: int) -> bool:
        """To at least these numbers. Whether anything was added."""
        model, before = self.model, (len(self.resampled), len(self.estimates))
        draw = model.resampling.halves if model.takes_weights else model.resampling.draw
        everyone = np.ones((1, model.resampling.rows), float if model.takes_weights else int)

        def resample(count: int, streams: Streams) -> Floats:
            return model.impute_resamples(draw(count, streams("resamples")), self.each, streams)

        def impute(count: int, streams: Streams) -> Floats:
            return model.impute_resamples(everyone, count, streams)[0]

        self.resampled = self._grown(self.resampled, bootstraps, resample, self.each, "Resampling")
        self.estimates = self._grown(self.estimates, imputations, impute, 1, "Imputing")
        return before != (len(self.resampled), len(self.estimates))

    def _grown(
        self,
        done: Floats,
        total: int,
        work: Callable[[int, Streams], Floats],
        each: int,
        doing: str,
    ) -> Floats:
        def batch(start: int) -> Floats:
            streams = named_streams(self.model.entropy, f"{doing} from {start}")
            return work(min(size, total - start), streams)

        size = max(1, max(BATCH_FLOATS // self.model.footprint, self.model.least_batch) // each)
        starts = range(len(done), total, size)
        if not self.model.takes_weights:  # a user's function may not be safe in threads
            with one_bar(doing, len(starts)) as counted:
                return np.concatenate([done, *(counted(batch(start)) for start in starts)])
        return np.concatenate([done, *run_batches(batch, starts, doing=doing)])

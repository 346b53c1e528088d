"""The six ways to combine imputation with the bootstrap, written once over any `Model`.

A model imputes and analyses in batches, and estimates K quantities at once (K may be 1):

    model.resampling                               a `Resampling` of its n rows or patients
    model.footprint                                about how many floats one completed set needs
    model.impute(M, streams)                       M proper imputations of the data: `Completed`
    model.impute_resamples(weights, M, streams)    (B, n) counts -> (B, M, K) estimates
    completed.analyse()                            `Fits`: (M, K) estimates and variances, and df
    completed.analyse_resamples(m, weights)        (B, n) counts -> (B, K), from imputation m

A weight of w stands for w copies of a row, which `impute_resamples` imputes independently. A
resample that cannot be fitted gives NaN: it is left out and counted, and too many are an error.
Original data that cannot be fitted should raise a `FitError` that says why. Both `impute` methods
are called once for each batch, and take their random numbers as `Streams` describes.

`Draws` makes each set of fits once, when a method first needs it, so methods share them:

    draws = Draws(model, bootstraps=200, imputations=10, rng=1)
    draws.pool("boot-mi")                          a `Pooled` for each of the K quantities
    draws.pool_one("rubin", k, imputations=2)      for one, from the first two of those imputations
"""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from fourfold.core.arguments import one_of, whole_number
from fourfold.core.batches import one_bar
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.streams import Streams, named_streams, root_entropy
from fourfold.core.types import Floats, Seed
from fourfold.imputation.inference.pooling import (
    Pooled,
    pool_percentile,
    pool_rubin,
    pool_von_hippel,
    separates_variances,
)
from fourfold.imputation.inference.resampling import Resampling, Weights

METHODS = ("rubin", "mi-boot-rubin", "mi-boot-pooled", "boot-mi", "boot-mi-pooled", "von-hippel")

MOST_BOOTSTRAPS = 100_000
MOST_IMPUTATIONS = 100_000
MOST_FITS = 10_000_000
MOST_FAILED = 0.05  # beyond this share, the resamples that remain are no fair sample
MOST_DOUBLINGS = 4  # of the bootstraps, where von Hippel's rule needs more
REDRAWS = 100
BATCH_FLOATS = 1_000_000  # larger batches are no faster


class Fits(NamedTuple):
    """Estimates and variances with shape (M, K), and the complete-data df, one or K of them."""

    estimates: Floats
    variances: Floats
    df: float | Floats


class Completed(Protocol):
    def analyse(self) -> Fits: ...

    def analyse_resamples(self, imputation: int, weights: Weights) -> Floats: ...


class Model(Protocol):
    @property
    def resampling(self) -> Resampling: ...

    @property
    def footprint(self) -> int: ...

    def impute(self, imputations: int, streams: Streams) -> Completed: ...

    def impute_resamples(self, weights: Weights, imputations: int, streams: Streams) -> Floats: ...


def default_imputations(method: str) -> int:
    return 2 if method == "von-hippel" else 10


def least_imputations(method: str) -> int:
    """Rules that estimate the variance between imputations need two."""
    return 2 if method in ("rubin", "mi-boot-rubin", "von-hippel") else 1


def check_fits(bootstraps: int, imputations: int) -> None:
    if bootstraps * imputations > MOST_FITS:
        raise ArgumentError(f"bootstraps times imputations must be at most {MOST_FITS:,}.")


class Draws:
    """The fits of one model that the six methods pool. `batch` affects only time and memory."""

    def __init__(
        self,
        model: Model,
        *,
        bootstraps: int = 200,
        imputations: int = 10,
        rng: Seed = None,
        batch: int | None = None,
    ) -> None:
        self.model = model
        self.bootstraps = whole_number("bootstraps", bootstraps, least=2, most=MOST_BOOTSTRAPS)
        self.imputations = whole_number("imputations", imputations, least=1, most=MOST_IMPUTATIONS)
        self._batch = None if batch is None else whole_number("batch", batch, least=1)
        self._entropy = root_entropy(rng)
        self._streams = named_streams(self._entropy, "bootstrap, impute")
        self._doublings = MOST_DOUBLINGS
        self._resamples_imputed: list[Floats] = []

    def pool(self, method: str, *, level: float = 0.95) -> list[Pooled]:
        """A result for each quantity."""
        self.check(method)
        if method == "von-hippel":  # which never imputes the data themselves
            quantities = self.resamples_imputed(self.bootstraps).shape[-1]
        else:
            quantities = self.original.estimates.shape[-1]
        return [self.pool_one(method, k, level=level) for k in range(quantities)]

    def pool_one(
        self, method: str, k: int, *, level: float = 0.95, imputations: int | None = None
    ) -> Pooled:
        """The result for quantity `k`, from the first `imputations` imputations."""
        m = self.check(method, imputations)
        return replace(self._pool(method, k, m, level), method=method, imputations=m)

    def check(self, method: str, imputations: int | None = None) -> int:
        """The number of imputations to pool, if `method` can be run within the limits."""
        one_of("method", method, METHODS)
        if method != "rubin":
            check_fits(self.bootstraps, self.imputations)
        m = self.imputations if imputations is None else imputations
        return whole_number(
            "imputations", m, least=least_imputations(method), most=self.imputations
        )

    def limit_errors(self, pooled: Pooled, k: int) -> Floats:
        """Monte Carlo errors of the ends of quantity `k`'s interval, by resampling the fits."""
        method, bootstraps, m = pooled.method, pooled.bootstraps, pooled.imputations
        rng = named_streams(self._entropy, "limits")()
        limits = []
        for _ in range(REDRAWS):
            again = copy(self)
            again.bootstraps, again.imputations, again._doublings = bootstraps, m, 0
            chosen = rng.integers(m, size=m)
            estimates, variances, df = self.original
            again.original = Fits(estimates[chosen], variances[chosen], df)
            if method.startswith("mi-boot"):
                again.imputations_resampled = self.imputations_resampled[chosen]
            elif method != "rubin":
                rows = rng.integers(bootstraps, size=bootstraps)
                again._resamples_imputed = [self.resamples_imputed(bootstraps)[rows, :m]]
            with suppress(FitError):  # a redraw may pass a limit that the fits themselves met
                limits.append(again.pool_one(method, k, level=pooled.level).interval)
        return np.std(limits, axis=0, ddof=1)

    def _pool(self, method: str, k: int, m: int, level: float) -> Pooled:
        if method == "von-hippel":
            return self._von_hippel(k, m, level)
        estimates, variances, dfs = self.original
        estimate = all_fitted(estimates[:m, k])
        df = float(np.broadcast_to(dfs, estimates.shape[1])[k])
        if method == "rubin":
            return pool_rubin(estimate, variances[:m, k], df=df, level=level)
        if method.startswith("boot-mi"):
            values, failed = fitted(self.resamples_imputed(self.bootstraps)[:, :m, k])
            values = values.mean(axis=1) if method == "boot-mi" else values
            pooled = pool_percentile(values, estimates=estimate, level=level)
        else:
            # Each imputation has resamples of its own, so they fail one by one.
            by_imputation = self.imputations_resampled[:m, :, k]
            values, failed = fitted(by_imputation.reshape(-1, 1))
            if method == "mi-boot-pooled":
                pooled = pool_percentile(values, estimates=estimate, level=level)
            else:
                within = np.nanvar(by_imputation, axis=1, ddof=1)
                pooled = pool_rubin(estimate, within, df=df, level=level)
        return replace(pooled, bootstraps=self.bootstraps, failed=failed)

    def _von_hippel(self, k: int, m: int, level: float) -> Pooled:
        for doublings in range(self._doublings + 1):
            bootstraps = self.bootstraps * 2**doublings
            values, failed = fitted(self.resamples_imputed(bootstraps)[:, :m, k])
            if separates_variances(values):
                break
        return replace(pool_von_hippel(values, level=level), bootstraps=bootstraps, failed=failed)

    @cached_property
    def original(self) -> Fits:
        """The analysis of each imputation of the original data."""
        with one_bar("Imputing", len(self._batches(self.imputations))) as counted:
            parts = [counted(completed.analyse()) for completed, _ in self.completed()]
        estimates = np.concatenate([part.estimates for part in parts])
        variances = np.concatenate([part.variances for part in parts])
        return Fits(estimates, variances, parts[0].df)

    @cached_property
    def imputations_resampled(self) -> Floats:
        """Impute, then bootstrap: estimates with shape (M, B, K)."""
        rng = named_streams(self._entropy, "impute, bootstrap")("resamples")
        sizes, draw = self._batches(self.bootstraps), self.model.resampling.draw
        with one_bar("Resampling", self.imputations * len(sizes)) as counted:
            parts = [
                counted(completed.analyse_resamples(m, draw(size, rng)))
                for completed, count in self.completed()
                for m in range(count)
                for size in sizes
            ]
        return np.concatenate(parts).reshape(self.imputations, self.bootstraps, -1)

    def resamples_imputed(self, bootstraps: int) -> Floats:
        """Bootstrap, then impute: estimates with shape (bootstraps, M, K)."""
        done, model, streams = self._resamples_imputed, self.model, self._streams
        if sizes := self._batches(bootstraps - sum(map(len, done)), self.imputations):
            with one_bar("Resampling", len(sizes)) as counted:
                for size in sizes:
                    weights = model.resampling.draw(size, streams("resamples"))
                    done.append(counted(model.impute_resamples(weights, self.imputations, streams)))
        if len(done) > 1:
            done[:] = [np.concatenate(done)]
        return done[0][:bootstraps]

    def completed(self) -> Iterator[tuple[Completed, int]]:
        """The same imputations at each call: to draw them again is cheaper than to hold them."""
        streams = named_streams(self._entropy, "impute")
        for size in self._batches(self.imputations):
            yield self.model.impute(size, streams), size

    def _batches(self, total: int, sets_each: int = 1) -> list[int]:
        size = self._batch or max(1, BATCH_FLOATS // (self.model.footprint * sets_each))
        return [min(size, total - start) for start in range(0, total, size)]


def all_fitted(estimates: Floats) -> Floats:
    """One quantity's estimates from the imputations of the data, none of which may fail."""
    if failed := np.count_nonzero(~np.isfinite(estimates)):
        raise FitError(
            f"The analysis cannot be fitted to {failed:,} of the {len(estimates):,} imputed"
            " data sets. Simplify the model or merge rare levels."
        )
    return estimates


def fitted(values: Floats) -> tuple[Floats, int]:
    """The rows in which every fit succeeded, and the number of the others."""
    good = np.isfinite(values).reshape(len(values), -1).all(axis=1)
    failed = len(values) - int(good.sum())
    if failed > MOST_FAILED * len(values):
        raise FitError(
            f"{failed:,} of {len(values):,} resamples cannot be fitted (an empty level, separation"
            " or no convergence), too many to leave out. Simplify the model, merge rare levels,"
            " resample within strata, or use a method that empties no level, such as rubin."
        )
    return values[good], failed

"""Draws of the parameters from their posterior under Jeffreys' prior, from cross-products alone.

Without gaps the draw is exact. With gaps, each draw ends a chain of its own that fills in the gaps
and draws the parameters in turn (monotone data augmentation).
"""

from functools import cached_property

import numpy as np

from fourfold.core.errors import FitError
from fourfold.core.linalg import cholesky, pivots
from fourfold.core.streams import Streams, named_streams
from fourfold.trials.normal import Parameters, conditional, regressions, transfer
from fourfold.trials.patients import by_visit
from fourfold.trials.reml import Reml, identified

MOST_STEPS = 500
FORGOTTEN = 0.01  # the share of its starting point that a chain may keep
TRIAL_CHAINS = 9


def completed_products(
    products: np.ndarray,
    counts: np.ndarray,
    transfers: np.ndarray,
    covariance: np.ndarray,
    streams: Streams,
    name: str,
) -> np.ndarray:
    """Cells' cross-products after one random imputation of every patient in them.

    A rotation of a cell's patients leaves independent normal errors as they are, and turns the data
    into a few rows and then zeros. The few rows are imputed; the others add a Wishart matrix.
    """
    visits = covariance.shape[-1]
    rows, spread = cholesky(products), cholesky(covariance)
    real = pivots(rows) > 0
    real &= real.cumsum(axis=-1) <= counts[..., None]
    errors = streams(name, "errors").standard_normal((*rows.shape[:-1], visits)) * real[..., None]
    rows = rows @ transfers
    rows[..., -visits:] += errors @ spread

    # Bartlett's decomposition, which has zero rows where there are fewer patients than visits.
    df = np.maximum((counts - real.sum(axis=-1))[..., None] - np.arange(visits), 0)
    rest = np.triu(streams(name, "wishart").standard_normal(spread.shape), 1) * (df > 0)[..., None]
    rest[..., range(visits), range(visits)] = np.sqrt(2 * streams(name, "df").gamma(df / 2))
    rest = rest @ spread
    completed = rows.mT @ rows
    completed[..., -visits:, -visits:] += rest.mT @ rest
    return completed


class Posterior:
    def __init__(self, reml: Reml) -> None:
        self.reml, self.patients = reml, reml.patients

    def draw(self, products: np.ndarray, streams: Streams) -> Parameters:
        """One draw for each sample in the batch."""
        drawn = self._start(len(products))
        for step in range(self.steps):
            drawn = self._step(products, drawn, streams, f"step {step}")
        if self.patients.gapped.any():
            drawn.coefficients[~identified(self.patients, products)] = np.nan
        return drawn

    @cached_property
    def steps(self) -> int:
        """How long chains from different starts take to meet, given the same random numbers."""
        if not self.patients.gapped.any():
            return 1
        products = np.repeat(self.patients.whole, TRIAL_CHAINS, axis=0)
        first = self._start(TRIAL_CHAINS)
        second = self._step(products, first, named_streams(0, "apart"), "")
        apart = _distance(first, second)
        for step in range(1, MOST_STEPS + 1):
            first = self._step(products, first, named_streams(step, "together"), "")
            second = self._step(products, second, named_streams(step, "together"), "")
            if np.median(_distance(first, second) / apart) < FORGOTTEN:
                return step + 1
        raise FitError(
            f"Draws of the imputation model do not converge in {MOST_STEPS} steps: too few patients"
            " attend some visits together. Leave out the sparsest visit, or use the jackknife."
        )

    def _start(self, chains: int) -> Parameters:
        return Parameters(*(np.repeat(part, chains, axis=0) for part in self.reml.whole))

    def _step(
        self, products: np.ndarray, current: Parameters, streams: Streams, name: str
    ) -> Parameters:
        patients, gapped = self.patients, self.patients.gapped
        counts = patients.counts(products)
        if gapped.any():
            regression, covariance = conditional(current.covariance, patients.observed[gapped])
            transfers = transfer(current.coefficients[:, None], regression)
            products = products.copy()
            products[:, gapped] = completed_products(
                products[:, gapped], counts[:, gapped], transfers, covariance, streams, name
            )
        followed = by_visit(patients.followed, products)
        df = counts @ patients.followed - patients.terms - np.arange(patients.visits)[::-1]
        divisors = 2 * streams(name, "variances").gamma(np.maximum(df, 0) / 2)
        noise = streams(name, "slopes").standard_normal(followed.shape[:-1])
        return regressions(followed, divisors, noise)


def _distance(first: Parameters, second: Parameters) -> np.ndarray:
    return np.linalg.norm(np.hstack(first) - np.hstack(second), axis=(1, 2))

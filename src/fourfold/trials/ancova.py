"""Analysis of covariance of the completed outcomes, from their cross-products with the terms."""

from typing import NamedTuple

import numpy as np

from fourfold.core.linalg import solve
from fourfold.core.streams import Streams
from fourfold.core.types import Array, Floats
from fourfold.imputation.methods import Fits
from fourfold.trials.normal import Conditional
from fourfold.trials.patients import Patients, weighted_products


class Quantities(NamedTuple):
    """K combinations of the arms' adjusted means, each under its own multiples of some shifts."""

    visits: Floats  # (K, visits): one visit, or the weights of an average
    contrast: Floats  # (K, arms): (-1, 1) is an effect, and (0, 1) a mean
    multiples: Floats  # (K, shifts)
    shifts: Floats  # (shifts, patients, visits), in the data's units and order


class Ancova:
    """Least squares is linear in the outcome, so each shift is fitted once, as one more outcome."""

    def __init__(self, patients: Patients, quantities: Quantities) -> None:
        self.patients, self.quantities = patients, quantities
        self._terms = patients.rows[:, : patients.terms]
        shifts = quantities.shifts[:, patients.order].swapaxes(0, 1)
        self._shifts = shifts.reshape(patients.size, -1) / patients.scale
        self._shifted = self._terms.T @ self._shifts
        # Each quantity's outcome, from the visits' outcomes and then the shifts.
        multiples = np.insert(quantities.multiples, 0, 1, axis=1)
        mixture = multiples[:, :, None] * quantities.visits[:, None, :]
        self._mixture = mixture.reshape(len(mixture), -1).T
        self._weight = quantities.contrast.sum(axis=1)
        self.footprint = len(mixture) * patients.terms

    def completed(self, outcomes: Floats) -> Fits:
        patients, terms = self.patients, self._terms
        shifts = np.broadcast_to(self._shifts, (len(outcomes), *self._shifts.shape))
        columns = np.concatenate([outcomes, shifts], axis=2)
        xx, xy = terms.T @ terms, terms.T @ columns
        residual = columns.mT @ columns - xy.mT @ np.linalg.solve(xx, xy)
        squares = (self._mixture * (residual @ self._mixture)).sum(axis=1)
        contrasts, df = self._contrasts(xx[None])[0], patients.size - patients.terms
        leverage = (contrasts * np.linalg.solve(xx, contrasts)).sum(axis=0)
        estimates = self._estimates(np.concatenate([np.tile(xx, (len(xy), 1, 1)), xy], axis=2))
        return Fits(estimates, patients.scale**2 * squares * leverage / df, df)

    def resampled(self, outcomes: Floats, weights: Array) -> Floats:
        columns = np.hstack([self._terms, outcomes, self._shifts])
        return self._estimates(weighted_products(weights, self._terms, columns))

    def drawn(self, law: Conditional, products: Floats, weights: Array, streams: Streams) -> Floats:
        completed = law.completed_products(
            products, self.patients.counts(products), streams, "last"
        )
        sums = np.einsum("bctw->btw", completed[..., : self.patients.terms, :])
        shifted = weighted_products(weights, self._terms, self._shifts)
        return self._estimates(np.concatenate([sums, shifted], axis=2))

    def expected(self, law: Conditional, products: Floats, left_out: slice | None) -> Floats:
        rows, shifted = products[..., : self.patients.terms, :], self._shifted[None]
        if left_out is not None:
            shifted = shifted - self._terms[left_out, :, None] * self._shifts[left_out, None]
        parts = rows[..., : self.patients.terms], law.expected(rows)
        sums = [np.einsum("bctw->btw", part) for part in parts]
        return self._estimates(np.concatenate([*sums, shifted], axis=2))

    def _estimates(self, sums: Floats) -> Floats:
        """From the terms' products with the terms, the outcomes and the shifts."""
        patients, terms = self.patients, self.patients.terms
        slopes = solve(sums) @ self._mixture
        standardised = np.einsum("btk,btk->bk", self._contrasts(sums[..., :terms]), slopes)
        return patients.scale * standardised + patients.centre * self._weight

    def _contrasts(self, xx: Floats) -> Floats:
        """Means are adjusted to the mean covariates of the sample at hand."""
        arms = self.patients.arms
        means = np.einsum("bat->bt", xx[:, :arms]) / self.patients.counts(xx)[:, None]
        contrasts = means[:, :, None] * self._weight
        contrasts[:, :arms] = self.quantities.contrast.T
        return contrasts

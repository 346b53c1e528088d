"""Analysis of covariance at each visit, from the cross-products of completed data."""

from typing import NamedTuple

import numpy as np

from fourfold.core.linalg import sweep
from fourfold.trials.patients import Patients, by_visit


class Quantities(NamedTuple):
    """K combinations of the arms' adjusted means, each at a visit and under its own deltas."""

    visit: np.ndarray  # (K,)
    contrast: np.ndarray  # (K, arms): (-1, 1) is an effect, and (0, 1) a mean
    delta: np.ndarray  # (K, arms), added to the values imputed after dropout


class Ancova:
    """A delta is a multiple of the indicator of dropout in an arm, so every delta shares a fit."""

    def __init__(self, patients: Patients, quantities: Quantities) -> None:
        self.patients, self.quantities = patients, quantities
        self._delta = quantities.delta / patients.scale
        # Each quantity's outcome, from the visits' outcomes and then the indicators.
        at_visit = np.eye(patients.visits)[quantities.visit]
        shifts = at_visit[:, :, None] * self._delta[:, None, :]
        self._mixture = np.hstack([at_visit, shifts.reshape(len(at_visit), -1)]).T
        self._weight = quantities.contrast.sum(axis=1)

    def estimates(self, products: np.ndarray) -> np.ndarray:
        """(batch, K). Only the terms' rows of the products are read."""
        xx, xy = self._normal_equations(products)
        slopes = sweep(np.concatenate([xx, xy], axis=2))[..., len(xx.T) :] @ self._mixture
        standardised = np.einsum("btk,btk->bk", self._contrasts(xx), slopes)
        return self.patients.scale * standardised + self.patients.centre * self._weight

    def variances(self, products: np.ndarray) -> np.ndarray:
        """The usual least-squares variances, as if the completed data had been observed."""
        patients, visit, delta = self.patients, self.quantities.visit, self._delta
        arms, column = np.arange(patients.arms), patients.terms + visit
        xx, xy = self._normal_equations(products)
        xy = xy @ self._mixture
        dropped = by_visit(~patients.followed, products)
        sums = dropped[:, visit[:, None], arms, column[:, None]]
        counts = dropped[:, visit[:, None], arms, arms]
        yy = products.sum(axis=1)[:, column, column] + (delta * (2 * sums + delta * counts)).sum(2)
        residual = yy - np.einsum("btk,btk->bk", xy, np.linalg.solve(xx, xy))
        contrasts = self._contrasts(xx)
        leverage = np.einsum("btk,btk->bk", contrasts, np.linalg.solve(xx, contrasts))
        return patients.scale**2 * residual * leverage / (patients.size - patients.terms)

    def _normal_equations(self, products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        terms, arms = self.patients.terms, self.patients.arms
        total = np.einsum("bctw->btw", products[..., :terms, :])
        dropped = by_visit(~self.patients.followed, products[..., :terms, :arms])
        indicators = dropped.swapaxes(1, 2).reshape(len(total), terms, -1)
        return total[..., :terms], np.concatenate([total[..., terms:], indicators], axis=2)

    def _contrasts(self, xx: np.ndarray) -> np.ndarray:
        """Means are adjusted to the mean covariates of the sample at hand."""
        arms = self.patients.arms
        sums = np.einsum("bat->bt", xx[:, :arms])
        means = sums / self.patients.counts(xx)[:, None]
        contrasts = means[:, :, None] * self._weight
        contrasts[:, :arms] = self.quantities.contrast.T
        return contrasts

"""The restricted likelihood of the repeated-measures model, and its derivatives.

Everything is computed from cells' cross-products. The *deviance* is −2 times the log-likelihood.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from fourfold.core.types import Array, Floats
from fourfold.trials.normal import Precisions, whitening
from fourfold.trials.patients import Patients
from fourfold.trials.structures import STRUCTURES

MOST_CHANGES = 6 * 10**7  # numbers in `information_changes`
RIDGE, SINGULAR = 1e-14, 1e11  # so that one singular design does not stop a batch


class Specification(NamedTuple):
    """The model's names, and two marks for each column of the covariates."""

    arms: str
    covariance: str
    main_effect: Array  # one coefficient for all visits
    by_arm: Array  # a coefficient for each arm, where the arms are separate


class Solution(NamedTuple):
    """Generalised least squares at a given covariance."""

    covariance: Floats  # (batch, groups, visits, visits)
    precision: Floats  # (batch, cells, visits, visits)
    estimates: Floats  # (batch, unknowns)
    uncertainty: Floats  # their covariance


class Likelihood:
    def __init__(self, patients: Patients, specification: Specification) -> None:
        self.patients, self.specification = patients, specification
        self.unstructured = specification.covariance == "unstructured" or patients.visits == 1
        name = "unstructured" if self.unstructured else specification.covariance
        self.structure = STRUCTURES[name](patients.visits)
        self.selection = _selection(patients, specification)
        self._precisions = Precisions(patients.group, patients.fitted)

    @property
    def allows_exact_hessian(self) -> bool:
        groups, _, unknowns = self.selection.shape
        directions = self.structure.directions(np.eye(self.patients.visits))
        return groups * len(directions) * unknowns**2 <= MOST_CHANGES

    def coefficients(self, estimates: Floats) -> Floats:
        """From (batch, unknowns) to (batch, groups, terms, visits)."""
        flat = (estimates @ self.selection.mT).swapaxes(0, 1)
        return flat.reshape(*flat.shape[:2], self.patients.terms, self.patients.visits)

    def solve(self, products: Floats, covariance: Floats) -> Solution:
        """A batch of one `covariance` serves all the samples."""
        patients, batch = self.patients, len(products)
        terms, visits, unknowns = patients.terms, patients.visits, self.selection.shape[2]
        precision = self._precisions(whitening(covariance))
        information, score = np.zeros((batch, unknowns, unknowns)), np.zeros((batch, unknowns))
        for cells, selection in zip(patients.groups, self.selection, strict=True):
            xx = products[:, cells, :terms, :terms].reshape(batch, -1, terms**2)
            xy = products[:, cells, :terms, terms:].swapaxes(1, 2).reshape(batch, terms, -1)
            block = xx.mT @ precision[:, cells].reshape(len(precision), -1, visits**2)
            block = block.reshape(batch, terms, terms, visits, visits).swapaxes(2, 3)
            information += selection.T @ block.reshape(batch, terms * visits, -1) @ selection
            weighted = xy @ precision[:, cells].reshape(len(precision), -1, visits)
            score += weighted.reshape(batch, -1) @ selection
        largest = np.einsum("bii->bi", information).max(axis=1)
        uncertainty = np.linalg.inv(information + RIDGE * largest[:, None, None] * np.eye(unknowns))
        singular = np.abs(np.einsum("bii->bi", uncertainty)).max(axis=1) * largest > SINGULAR
        uncertainty[singular] = np.nan
        estimates = np.einsum("bij,bj->bi", uncertainty, score)
        return Solution(covariance, precision, estimates, uncertainty)

    def deviance(self, products: Floats, solution: Solution) -> float:
        """For a batch of one, in standard units and without its constant."""
        if np.isnan(solution.estimates).any():
            return np.nan
        patients, fitted = self.patients, self.patients.fitted
        both = fitted[:, :, None] & fitted[:, None, :]
        seen = np.where(both, solution.covariance[0, patients.group], np.eye(patients.visits))
        logs = patients.counts(products[0]) @ np.linalg.slogdet(seen)[1]
        squares = (self.residual_products(products, solution, 0) * solution.precision).sum()
        return float(logs + squares - np.linalg.slogdet(solution.uncertainty[0])[1])

    def residual_products(self, products: Floats, solution: Solution, share: float) -> Floats:
        """A matrix for each cell, whose symmetric part is its residuals' cross-products.

        A `share` of the fitted means' covariance is added: all of it turns ML into REML.
        """
        patients, batch = self.patients, len(products)
        terms, visits, estimates = patients.terms, patients.visits, solution.estimates
        second = share * solution.uncertainty + estimates[:, :, None] * estimates[:, None, :]
        twice = -2 * self.coefficients(estimates).mT
        total = twice[:, patients.group] @ products[..., :terms, terms:]
        total += products[..., terms:, terms:]
        for cells, selection in zip(patients.groups, self.selection, strict=True):
            moments = (selection @ second @ selection.T).reshape(batch, terms, visits, terms, -1)
            xx = products[:, cells, :terms, :terms].reshape(batch, -1, terms**2)
            fitted = xx @ moments.swapaxes(2, 3).reshape(batch, terms**2, -1)
            total[:, cells] += fitted.reshape(batch, -1, visits, visits)
        return total

    def slopes(self, products: Floats, solution: Solution) -> Floats:
        """The deviance's derivatives by the parameters of each group's covariance."""
        patients, precision = self.patients, solution.precision
        batch, visits = len(products), patients.visits
        surplus = self.residual_products(products, solution, 1) @ precision
        np.einsum("bcii->bci", surplus)[...] -= patients.counts(products)[..., None]
        sums = [
            precision[:, cells].reshape(len(precision), -1, visits).mT
            @ surplus[:, cells].reshape(batch, -1, visits)
            for cells in patients.groups
        ]
        total = np.stack(sums, axis=1)
        gradient = -(total + total.mT) / 2
        return self.structure.slopes(solution.covariance, gradient).reshape(batch, -1)

    def hessian(
        self, products: Floats, solution: Solution, *, exact: bool
    ) -> tuple[Floats, Floats]:
        """For a batch of one: the deviance's second derivatives, and the estimates' first.

        One term is costly. Unless `exact`, it is taken to be what it is in complete data, where it
        cancels half of what the fitted means' covariance adds.
        """
        patients, terms = self.patients, self.patients.terms
        precision, covariance = solution.precision[0], solution.covariance[0]
        squares = self.residual_products(products, solution, 1 if exact else 0.5)[0]
        expected = patients.counts(products[0])[:, None, None] * precision
        weights = precision @ (squares + squares.mT) @ precision - expected
        fitted = (
            products[0, :, :terms, :terms]
            @ self.coefficients(solution.estimates)[0, patients.group]
        )
        residuals = (products[0, :, :terms, terms:] - fitted) @ precision
        blocks, pulls = [], []
        for group, cells in enumerate(patients.groups):
            directions = self.structure.directions(covariance[group])
            flat = directions.reshape(len(directions), -1)
            gradient = (expected[cells] - weights[cells]).sum(axis=0) / 2
            curvature = self.structure.curvature(covariance[group], gradient)
            blocks.append(flat @ kronecker(weights[cells], precision[cells]) @ flat.T + curvature)
            pull = kronecker(residuals[cells], precision[cells])
            pulls.append(self.selection[group].T @ pull @ flat.T)
        moves = -solution.uncertainty[0] @ np.hstack(pulls)
        hessian = block_diag(*blocks) + 2 * np.hstack(pulls).T @ moves
        if exact:
            relative = solution.uncertainty[0] @ self.information_changes(products, solution)
            hessian -= np.tensordot(relative, relative, axes=((1, 2), (2, 1)))
        return hessian, moves

    def expected_hessian(self, products: Floats, solution: Solution) -> Floats:
        """The Hessian's expectation under ML, which points downhill from anywhere."""
        precision, blocks = solution.precision[0], []
        weights = self.patients.counts(products[0])[:, None, None] * precision
        for cells, covariance in zip(self.patients.groups, solution.covariance[0], strict=True):
            directions = self.structure.directions(covariance)
            flat = directions.reshape(len(directions), -1)
            blocks.append(flat @ kronecker(weights[cells], precision[cells]) @ flat.T)
        return block_diag(*blocks)

    def information(self, products: Floats, group: int, weights: Floats) -> Floats:
        """X'WX over one sample's group, in which each cell has a matrix of `weights`."""
        terms, selection = self.patients.terms, self.selection[group]
        xx = products[0, self.patients.groups[group], :terms, :terms]
        return selection.T @ kronecker(xx, weights) @ selection

    def information_changes(self, products: Floats, solution: Solution) -> Floats:
        """X'V⁻¹ D V⁻¹X for each direction D of the covariance: (parameters, unknowns, unknowns)."""
        precision, covariance = solution.precision[0], solution.covariance[0]
        return np.array(
            [
                self.information(products, group, precision[cells] @ direction @ precision[cells])
                for group, cells in enumerate(self.patients.groups)
                for direction in self.structure.directions(covariance[group])
            ]
        )


def kronecker(left: Floats, right: Floats) -> Floats:
    """The sum over cells of the Kronecker products of their two matrices."""
    total = left.reshape(len(left), -1).T @ right.reshape(len(right), -1)
    total = total.reshape(*left.shape[1:], *right.shape[1:]).swapaxes(1, 2)
    return total.reshape(left.shape[1] * right.shape[1], -1)


def _selection(patients: Patients, specification: Specification) -> Floats:
    """Which unknown each group's coefficient is: (groups, terms × visits, unknowns), of 0 and 1."""
    shape = len(patients.groups), patients.terms, patients.visits
    group, term, visit = np.indices(shape)
    own = np.append(np.ones(patients.arms, bool), specification.by_arm)[term]
    constant = np.append(np.zeros(patients.arms, bool), specification.main_effect)[term]
    key = np.ravel_multi_index((group * own, term, visit * ~constant), shape)
    for index in range(shape[0]):
        key[index, np.setdiff1d(range(patients.terms), patients.terms_of(index))] = -1
    return (key.reshape(shape[0], -1, 1) == np.unique(key[key >= 0])).astype(float)

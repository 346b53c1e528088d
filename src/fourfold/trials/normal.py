"""The multivariate normal model of outcomes, for a batch of parameter values."""

from typing import NamedTuple

import numpy as np

from fourfold.core.linalg import cholesky, pivots, sweep


class Parameters(NamedTuple):
    """NaN where a sample could not be fitted."""

    coefficients: np.ndarray  # (batch, terms, visits)
    factor: np.ndarray  # (batch, visits, visits): upper triangular, covariance = factor' factor

    @property
    def covariance(self) -> np.ndarray:
        return self.factor.mT @ self.factor


class Conditional(NamedTuple):
    """Given the observed outcomes, all residuals have mean `observed residuals @ regression`."""

    regression: np.ndarray  # (batch, cells, visits, visits)
    covariance: np.ndarray


def conditional(covariance: np.ndarray, observed: np.ndarray) -> Conditional:
    each = np.broadcast_to(covariance[:, None], (len(covariance), *observed.shape, len(observed.T)))
    swept = sweep(each, observed)
    return Conditional(swept * observed[:, :, None], swept * ~observed[:, :, None])


def transfer(means: np.ndarray, regression: np.ndarray) -> np.ndarray:
    """T such that `row @ T` is the row with conditional means in place of missing outcomes."""
    batch, cells, visits, _ = regression.shape
    terms = means.shape[-2]
    matrix = np.zeros((batch, cells, terms + visits, terms + visits))
    matrix[..., :terms, :terms] = np.eye(terms)
    matrix[..., :terms, terms:] = means - means @ regression
    matrix[..., terms:, terms:] = regression
    return matrix


def regressions(
    products: np.ndarray, divisors: np.ndarray, noise: np.ndarray | None = None
) -> Parameters:
    """Parameters from the regression of each visit on the terms and the earlier visits.

    `products[:, j]` are the cross-products for visit j, and its residual sum of squares over
    `divisors[:, j]` is its variance. Standard normal `noise[:, j]` makes the coefficients a draw.
    """
    batch, visits, width, _ = products.shape
    terms = width - visits
    # Each outcome as a combination of the terms and of independent standard errors.
    loadings = np.zeros((batch, width, visits))
    for visit, column in enumerate(range(terms, width)):
        triangle = cholesky(products[:, visit, : column + 1, : column + 1])
        regular = (pivots(triangle) > 0).all(axis=1) & (divisors[:, visit] > 0)
        deviation = triangle[:, -1, -1] / np.sqrt(np.where(regular, divisors[:, visit], np.nan))
        if noise is not None:
            triangle[:, :-1, -1] += deviation[:, None] * noise[:, visit, :column]
        slopes = sweep(triangle[:, :-1])[..., -1]
        loadings[:, :, visit] = np.einsum("bwv,bv->bw", loadings[..., :visit], slopes[:, terms:])
        loadings[:, :terms, visit] += slopes[:, :terms]
        loadings[:, column, visit] = deviation
    loadings[np.isnan(loadings).any(axis=(1, 2))] = np.nan
    return Parameters(loadings[:, :terms], loadings[:, terms:])

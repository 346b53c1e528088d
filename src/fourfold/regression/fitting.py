"""Linear and logistic regression on many data sets at once.

Bootstrap samples and their imputations share the complete rows, so those are held once with a
weight for each resample. Only rows with imputed values are written out for each data set.
"""

from typing import NamedTuple

import numpy as np

from fourfold.core.linalg import inverse_root
from fourfold.core.types import Floats

CONVERGED = 1e-7  # twice the gain in log-likelihood that a Newton step promises
UNBOUNDED = 1e5  # variance of a standard coefficient that separation has left undetermined
MOST_STEPS = 40


class Sample(NamedTuple):
    """B × M data sets. Each matrix has the predictors and then the outcome along its axis -2."""

    shared: Floats  # (p + 1, rows)
    weights: Floats  # (B, rows)
    own: Floats | None = None  # (B, M, p + 1, other rows)


class Fit(NamedTuple):
    """`root.mT @ root` inverts the cross-products, or the information, with aliased columns out.

    Each row of `null` is zero, or a combination of predictors that vanishes in the data.
    """

    coefficients: Floats
    root: Floats
    null: Floats
    residual_squares: Floats | None = None

    @property
    def rank(self) -> np.ndarray:
        return np.count_nonzero(np.diagonal(self.root, axis1=-2, axis2=-1), axis=-1)

    def unscaled_variance(self, contrast: Floats) -> Floats:
        """Of a combination of coefficients; NaN where the data do not determine it."""
        length = contrast @ contrast
        variance = ((self.root @ contrast) ** 2).sum(axis=-1)
        determined = ((self.null @ contrast) ** 2).sum(axis=-1) < 1e-10 * length
        if self.residual_squares is None:
            determined &= variance < UNBOUNDED * length
        return np.where(determined, variance, np.nan)


def least_squares(sample: Sample) -> Fit:
    products = _weighted_products(sample.shared, sample.weights)[:, None]
    if sample.own is not None:
        products = products + sample.own @ sample.own.mT
    root, null = inverse_root(products[..., :-1, :-1])
    projected = _times(root, products[..., :-1, -1])
    residual = np.maximum(products[..., -1, -1] - (projected**2).sum(axis=-1), 0)
    return Fit(_times(root.mT, projected), root, null, residual)


def logistic(sample: Sample, start: Floats | float = 0.0) -> Fit:
    """Maximum likelihood by Newton's method. A fit that does not converge is NaN."""
    shared, weights, own = sample
    p = len(shared) - 1
    shape = (len(weights), 1) if own is None else own.shape[:2]
    weights = np.repeat(weights, shape[1], axis=0)
    own = np.empty((len(weights), p + 1, 0)) if own is None else own.reshape(-1, *own.shape[2:])
    first = np.broadcast_to(start, (*shape, p)).reshape(-1, p)
    fit = _newton(shared, weights, own, first)
    # From a poor start the steps can overshoot, which from zero they hardly ever do.
    again = np.isnan(fit[0][:, 0]) & first.any(axis=1)
    if again.any():
        refit = _newton(shared, weights[again], own[again], 0 * first[again])
        for part, better in zip(fit, refit, strict=True):
            part[again] = better
    return Fit(*(part.reshape(*shape, *part.shape[1:]) for part in fit))


def chance(logits: Floats) -> Floats:
    """The logistic function, in place: several times faster than scipy's."""
    np.negative(logits, out=logits)
    with np.errstate(over="ignore"):
        np.exp(logits, out=logits)
    logits += 1
    return np.reciprocal(logits, out=logits)


def _newton(shared: Floats, weights: Floats, own: Floats, start: Floats) -> list[Floats]:
    sets, p = start.shape
    fit = [np.full(shape, np.nan) for shape in ((sets, p), (sets, p, p), (sets, p, p))]
    active, coefficients = np.arange(sets), start
    level_score = 1e-6 * (weights.sum(axis=1) + own.shape[-1])
    for _ in range(MOST_STEPS):
        fitted = chance(coefficients @ shared[:-1])
        expected = weights * fitted
        score = (weights * shared[-1] - expected) @ shared[:-1].T
        expected *= 1 - fitted
        information = _weighted_products(shared[:-1], expected)
        if own.size:
            x = own[:, :-1]
            fitted = chance(coefficients[:, None] @ x)
            score += (x @ (own[:, -1:] - fitted).mT)[..., 0]
            information += (x * (fitted * (1 - fitted))) @ x.mT
        root, null = inverse_root(information)
        projected = _times(root, score)
        coefficients = coefficients + _times(root.mT, projected)
        done = (projected**2).sum(axis=1) < CONVERGED
        # Far from the maximum the information can vanish too, but the score does not.
        good = done & (score**2 < level_score[active, None]).all(axis=1)
        for part, value in zip(fit, (coefficients, root, null), strict=True):
            part[active[good]] = value[good]
        done |= np.abs(coefficients).max(axis=1) > 1e6
        if done.all():
            break
        if done.any():
            active, coefficients, weights, own = (
                part[~done] for part in (active, coefficients, weights, own)
            )
    return fit


def _weighted_products(matrix: Floats, weights: Floats) -> Floats:
    p = len(matrix)
    if len(weights) < p:  # whichever order of multiplying holds fewer numbers
        return (matrix * weights[:, None]) @ matrix.T
    return (weights @ (matrix[:, None] * matrix).reshape(p * p, -1).T).reshape(-1, p, p)


def _times(matrices: Floats, vectors: Floats) -> Floats:
    return np.einsum("...ij,...j->...i", matrices, vectors)

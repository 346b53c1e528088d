"""Restricted maximum likelihood for a batch of samples, from their cross-products.

Without gaps the likelihood is a product of one regression a visit, and the fit is closed. With
gaps, EM fills in the gaps and the coefficients, but not the visits after dropout.
"""

from functools import cached_property

import numpy as np

from fourfold.core.linalg import cholesky, pivots
from fourfold.trials.normal import Parameters, regressions
from fourfold.trials.patients import Patients, blocks, by_visit

MOST_STEPS = 3000
TOLERANCE = 1e-9  # of a step, in standard deviations of the outcome
ROUGH = 1e-4  # where Newton steps take over from EM
RELATIVE_TOLERANCE = 1e-5  # of a resample's first step away from the whole trial's fit
NUDGE = 1e-6


def identified(patients: Patients, products: np.ndarray) -> np.ndarray:
    """Whether each sample observes a full design at each visit, and each two visits together."""
    terms, observed = patients.terms, patients.observed
    designs = cholesky(by_visit(observed, products[..., :terms, :terms]))
    pairs = (observed[:, :, None] & observed[:, None, :]).reshape(len(observed), -1)
    together = patients.counts(products) @ pairs
    return (pivots(designs) > 0).all(axis=(1, 2)) & (together > 0).all(axis=1)


class Reml:
    def __init__(self, patients: Patients) -> None:
        self.patients = patients

    @cached_property
    def whole(self) -> Parameters:
        """The fit to the trial itself."""
        products = self.patients.whole
        if not self.patients.gapped.any():
            return self.fit(products)
        if np.isnan(self._rough.factor).any():
            return self._rough
        return self._iterate(products, self._rough.factor, TOLERANCE, self._acceleration)

    def fit(self, products: np.ndarray) -> Parameters:
        patients = self.patients
        if patients.gapped.any():
            return self._iterate(
                products, self.whole.factor, TOLERANCE, self._acceleration, RELATIVE_TOLERANCE
            )
        followed = by_visit(patients.followed, products)
        return regressions(followed, patients.counts(followed) - patients.terms)

    @cached_property
    def _rough(self) -> Parameters:
        return self._iterate(self.patients.whole, np.eye(self.patients.visits)[None], ROUGH, None)

    @cached_property
    def _acceleration(self) -> np.ndarray:
        """What turns an EM step near the whole trial's fit into a Newton step."""
        factor = self._rough.factor
        free = np.flatnonzero(np.triu(np.ones_like(factor[0])))
        nudges = NUDGE * np.eye(factor.size)[free].reshape(-1, *factor.shape[1:])
        starts = np.concatenate([factor, factor + nudges])
        parts = blocks(len(starts), self.patients.footprint)
        moved = np.concatenate([self._step(self.patients.whole, starts[part])[1] for part in parts])
        jacobian = np.zeros((factor.size, factor.size))
        jacobian[free] = (moved[1:] - moved[0]).reshape(len(free), -1) / NUDGE
        return np.linalg.inv(np.eye(factor.size) - jacobian)

    def _iterate(
        self,
        products: np.ndarray,
        start: np.ndarray,
        absolute: float,
        acceleration: np.ndarray | None,
        relative: float = 0,
    ) -> Parameters:
        batch, terms, visits = len(products), self.patients.terms, self.patients.visits
        fitted = Parameters(*(np.full((batch, rows, visits), np.nan) for rows in (terms, visits)))
        active = np.flatnonzero(identified(self.patients, products))
        factor = np.repeat(start, len(active), axis=0)
        tolerance = np.full(batch, absolute)
        last = np.full(batch, np.inf)  # the size of the last step, or 0 once Newton has failed
        for count in range(MOST_STEPS):
            if not len(active):
                break
            coefficients, moved = self._step(products[active], factor)
            step = moved - factor
            size = np.abs(step).max(axis=(1, 2))
            if count == 0:
                tolerance[active] = np.fmax(absolute, relative * size)
            if acceleration is not None:
                newton = factor + (step.reshape(len(step), -1) @ acceleration).reshape(step.shape)
                # Far from the whole trial's fit, only EM is sure to climb.
                safe = (size < 0.8 * last[active]) & (pivots(newton) > pivots(moved) / 2).all(1)
                last[active] = np.where(safe, size, 0)
                moved[safe] = newton[safe]
            done, going = size <= tolerance[active], size > tolerance[active]  # NaN is neither
            fitted.coefficients[active[done]] = coefficients[done]
            fitted.factor[active[done]] = factor[done]
            active, factor = active[going], moved[going]
        return fitted

    def _step(self, products: np.ndarray, factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients by generalised least squares at this covariance, and EM's next one."""
        patients, batch = self.patients, len(factor)
        terms, visits, observed = patients.terms, patients.visits, patients.observed
        cells, unknowns = len(observed), terms * visits
        covariance = (factor.mT @ factor)[:, None]
        precision = _precisions(covariance, observed)
        xx = products[..., :terms, :terms].reshape(-1, cells, terms**2)
        xy, yy = products[..., :terms, terms:], products[..., terms:, terms:]

        information = xx.mT @ precision.reshape(batch, cells, -1)
        information = information.reshape(batch, terms, terms, visits, visits).swapaxes(2, 3)
        uncertainty = np.linalg.inv(information.reshape(batch, unknowns, unknowns))
        score = (xy @ precision).sum(axis=1).reshape(batch, unknowns, 1)
        coefficients = (uncertainty @ score).reshape(batch, terms, visits)

        # The expected X B' products, over the uncertainty of B: this makes it REML and not ML.
        flat = coefficients.reshape(batch, unknowns, 1)
        second = (uncertainty + flat * flat.mT).reshape(batch, terms, visits, terms, visits)
        fitted = xx @ second.swapaxes(2, 3).reshape(batch, terms**2, -1)
        cross = coefficients.mT[:, None] @ xy
        residuals = yy - cross - cross.mT + fitted.reshape(batch, cells, visits, visits)

        counts = patients.counts(products)
        regression = precision @ covariance
        surplus = residuals - counts[..., None, None] * covariance
        expected = regression.mT @ surplus @ regression + counts[..., None, None] * covariance
        divisors = np.broadcast_to(counts @ patients.followed, (batch, visits))
        return coefficients, regressions(by_visit(patients.followed, expected), divisors).factor


def _precisions(covariance: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The inverse covariance of each cell's observed visits, with zeros at the others."""
    visits = observed.shape[1]
    both = observed[:, :, None] & observed[:, None, :]
    return np.linalg.inv(np.where(both, covariance, np.eye(visits))) * both

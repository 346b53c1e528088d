"""Imputation and analysis of a trial, in the form that the six methods and the jackknife need.

model = TrialModel(Patients(arm, covariates, outcomes, STRATEGIES.index("J2R")))
Draws(model, bootstraps=200, imputations=10, rng=1).pool("boot-mi")
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.core.linalg import cholesky
from fourfold.core.streams import Streams
from fourfold.imputation.inference.resampling import Resampling
from fourfold.imputation.methods import Fits
from fourfold.trials.ancova import Ancova, Quantities
from fourfold.trials.normal import Parameters, conditional, transfer
from fourfold.trials.patients import Patients
from fourfold.trials.posterior import Posterior, completed_products
from fourfold.trials.reml import Reml
from fourfold.trials.strategies import assumed_means


class TrialModel:
    """By default it estimates one quantity: arm 1 minus arm 0 at the last visit."""

    def __init__(self, patients: Patients, quantities: Quantities | None = None) -> None:
        if quantities is None:
            contrast = np.diff(np.eye(2, patients.arms), axis=0)
            quantities = Quantities(np.array([patients.visits - 1]), contrast, 0 * contrast)
        self.patients = patients
        self.reml = Reml(patients)
        self.posterior = Posterior(self.reml)
        self.ancova = Ancova(patients, quantities)
        self.fit_footprint = patients.footprint + len(quantities.visit) * patients.terms
        self.footprint = self.fit_footprint + patients.size * patients.visits // 4

    @cached_property
    def resampling(self) -> Resampling:
        return Resampling(self.patients.size, strata=self.patients.arm)

    def conditional_mean(self, products: np.ndarray) -> np.ndarray:
        """Estimates (batch, K) with each missing outcome at its conditional mean."""
        transfers, _ = self._imputation(self.reml.fit(products))
        return self.ancova.estimates(products[..., : self.patients.terms, :] @ transfers)

    def impute(self, imputations: int, streams: Streams) -> "CompletedTrial":
        patients = self.patients
        drawn = self.posterior.draw(np.repeat(patients.whole, imputations, axis=0), streams)
        transfers, covariance = self._imputation(drawn)
        spread = cholesky(covariance)
        errors = streams("errors").standard_normal((imputations, patients.size, patients.visits))
        rows = np.empty((imputations, *patients.rows.shape))
        for cell, members in enumerate(patients.members):
            rows[:, members] = patients.rows[members] @ transfers[:, cell]
            rows[:, members, patients.terms :] += errors[:, members] @ spread[:, cell]
        return CompletedTrial(self, rows)

    def impute_resamples(
        self, weights: np.ndarray, imputations: int, streams: Streams
    ) -> np.ndarray:
        products = np.repeat(self.patients.products(weights), imputations, axis=0)
        transfers, covariance = self._imputation(self.posterior.draw(products, streams))
        counts = self.patients.counts(products)
        completed = completed_products(products, counts, transfers, covariance, streams, "last")
        return self.ancova.estimates(completed).reshape(len(weights), imputations, -1)

    def _imputation(self, parameters: Parameters) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the map to conditional means and the covariance about them."""
        regression, covariance = conditional(parameters.covariance, self.patients.observed)
        means = assumed_means(self.patients, parameters.coefficients)
        return transfer(means, regression), covariance


@dataclass(frozen=True)
class CompletedTrial:
    model: TrialModel
    rows: np.ndarray  # (imputations, patients, columns)

    def analyse(self) -> Fits:
        patients, ancova = self.model.patients, self.model.ancova
        cells = (self.rows[:, members] for members in patients.members)
        products = np.stack([rows.mT @ rows for rows in cells], axis=1)
        df = patients.size - patients.terms
        return Fits(ancova.estimates(products), ancova.variances(products), df)

    def analyse_resamples(self, imputation: int, weights: np.ndarray) -> np.ndarray:
        products = self.model.patients.products(weights, self.rows[imputation])
        return self.model.ancova.estimates(products)

"""Estimates with their intervals: from the model itself, by the jackknife, or by imputation."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.core.arguments import confidence_level, one_of, whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats, Seed
from fourfold.imputation.inference.pooling import Pooled, t_result
from fourfold.imputation.methods import METHODS, Draws, default_imputations
from fourfold.trials.data import TrialData
from fourfold.trials.jackknife import jackknife
from fourfold.trials.mmrm import MMRM
from fourfold.trials.model import TrialModel

RUBIN_IMPUTATIONS = 500  # these are all that Rubin's rules fit, so many cost little
MOST_VALUES = 5 * 10**7  # bootstraps times imputations times quantities
MOST_WORK = 3 * 10**9  # fits times the numbers in one: several minutes


@dataclass
class Inference:
    method: str
    level: float
    bootstraps: int
    imputations: int | None
    rng: Seed

    def __post_init__(self) -> None:
        one_of("inference", self.method, ("jackknife", *MMRM, *METHODS))
        self.level = confidence_level(self.level)

    def refuse_large(self, model: TrialModel, quantities: int) -> None:
        """Before anything is fitted."""
        patients = model.patients
        fits, remedy = patients.size, "Set inference to von-hippel, which needs fewer."
        if self.method != "jackknife":
            fits, remedy = self._imputations(), "Use fewer bootstraps or imputations."
            resamples = whole_number("bootstraps", self.bootstraps) if self.method != "rubin" else 1
            if fits * resamples * quantities > MOST_VALUES:
                raise ArgumentError(
                    f"bootstraps times imputations times the {quantities:,} estimates must be at"
                    f" most {MOST_VALUES:,}."
                )
            fits *= 1 if self.method.startswith("mi-boot") else resamples
        if fits * model.fit_footprint > MOST_WORK:
            raise ArgumentError(
                f"The {fits:,} fits that {self.method} needs would take too long, with"
                f" {patients.visits} visits, {patients.terms} terms and {len(patients.members):,}"
                f" patterns of missed visits. {remedy}"
            )

    def pooled(self, model: TrialModel, data: TrialData) -> list[Pooled]:
        """One result for each of the analysis's quantities."""
        if self.method == "jackknife":
            return self.unsimulated(*jackknife(model, data), np.inf)
        imputations = self._imputations()
        draws = Draws(model, bootstraps=self.bootstraps, imputations=imputations, rng=self.rng)
        return [
            # Where nothing was imputed, the imputations differ by rounding alone.
            replace(result, monte_carlo_error=0.0)
            if result.monte_carlo_error < 1e-12 * result.standard_error
            else result
            for result in draws.pool(self.method, level=self.level)
        ]

    def unsimulated(self, estimates: Floats, variances: Floats, df: Floats | float) -> list[Pooled]:
        """Results with a t interval, or a normal one if `df` is infinite."""
        return [
            t_result(self.method, estimate, variance, freedom, 0, self.level, 0, 0)
            for estimate, variance, freedom in np.broadcast(estimates, variances, df)
        ]

    def _imputations(self) -> int:
        if self.imputations is not None:
            return whole_number("imputations", self.imputations, least=1)
        return RUBIN_IMPUTATIONS if self.method == "rubin" else default_imputations(self.method)

"""Negative binomial regression, for the outcome of an analysis of counts."""

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Candidates, Imputer, Step
from fourfold.regression.families.counts import NegativeBinomial
from fourfold.regression.rows import Rows
from fourfold.regression.variables import Variable

FARTHEST = 10  # times the largest count seen: an exponential curve must not run away


class Counts(Imputer):
    name, takes, family = "negative-binomial", "counts", NegativeBinomial()

    @staticmethod
    def suits(variable: Variable) -> bool:
        observed = variable.observed
        return variable.levels is None and not ((observed < 0) | (observed % 1 > 0)).any()

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        most = np.log(FARTHEST * (1 + self.variable.observed.max()))
        mean = np.exp(wanted.predict(parameters).clip(max=most))
        shape = np.exp(parameters[..., -1:])
        rate = step.for_missing("rate", "standard_gamma", count, shape) * mean / shape
        return Candidates(step.for_missing("noise", "poisson", count, rate))

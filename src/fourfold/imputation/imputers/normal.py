"""Normal regression, on the column's own scale or on that of its logarithm or a root."""

import math

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Candidates, Imputer, Step
from fourfold.regression.families.linear import Linear, least_squares
from fourfold.regression.rows import Rows, combine

WIDER = 2.5
PULL = 0.5  # a candidate's correlation with the current value
LEAST_DF = 3  # a resample with fewer would give draws of no finite variance


class Normal(Imputer):
    name, takes, family = "normal", "numbers", Linear()

    def parameters(self, step: Step) -> Floats:
        """The coefficients and then the residual standard deviation, from their exact posterior."""
        products, size = step.products(), step.design.size
        fit = least_squares(products)
        step.estimates = fit.parameters
        df = np.maximum(products[..., 0, 0] - fit.rank, min(LEAST_DF, step.rows_fitted - size))
        chi_square = step.for_sets("variance", "chisquare", 1, df[..., None])
        spread = np.sqrt(fit.deviance[..., None] / chi_square)
        normal = step.for_sets("coefficients", "standard_normal", size)
        return np.concatenate([fit.parameters + spread * combine(normal, fit.root), spread], -1)

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        drawn, logs = step.for_missing("noise", "standard_normal", count), None
        mean, spread = wanted.predict(parameters), parameters[..., -1:]
        if count > 1:
            # An extreme outcome needs candidates far in the tail. So they are spread wider, and
            # drawn towards the current value by way of a shared centre, which leaves them and it
            # exchangeable (Tjelmeland 2004).
            spread = WIDER * spread
            current = (wanted.y - mean) / np.maximum(spread, 1e-100)
            centre = step.for_missing("centre", "standard_normal", 1)
            drawn *= math.sqrt(1 - PULL)
            drawn += PULL * current + math.sqrt(PULL * (1 - PULL)) * centre
            logs = np.square(np.concatenate([drawn, current[None]]))
            logs *= (1 - WIDER**2) / 2
        drawn *= spread
        drawn += mean
        return Candidates(step.design.features[step.design.size].inverse(drawn), logs)

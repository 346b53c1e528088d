"""Normal regression, on the column's own scale or on that of its logarithm or a root."""

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Candidates, Imputer, Step
from fourfold.regression.families.linear import Linear, least_squares
from fourfold.regression.rows import Rows, combine

WIDER = 2.0
LEAST_DF = 3  # a resample with fewer would give draws of no finite variance


class Normal(Imputer):
    name, takes, family = "normal", "numbers", Linear()

    def parameters(self, step: Step) -> Floats:
        """The coefficients and then the residual standard deviation, from their exact posterior."""
        products, size = step.products(), step.design.size
        fit = least_squares(products)
        df = np.maximum(products[..., 0, 0] - fit.rank, min(LEAST_DF, step.rows_fitted - size))
        chi_square = step.for_sets("variance", "chisquare", 1, df[..., None])
        spread = np.sqrt(fit.deviance[..., None] / chi_square)
        normal = step.for_sets("coefficients", "standard_normal", size)
        return np.concatenate([fit.parameters + spread * combine(normal, fit.root), spread], -1)

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        drawn, logs = step.for_missing("noise", "standard_normal", count), None
        mean, spread = wanted.predict(parameters), parameters[..., -1:]
        if count > 1:
            # An extreme outcome needs a candidate far in the tail, so they are spread wider.
            current = (wanted.y - mean) / (WIDER * np.maximum(spread, 1e-100))
            logs = np.square(np.concatenate([drawn, current[None]]))
            logs *= (1 - WIDER**2) / 2
            spread = WIDER * spread
        drawn *= spread
        drawn += mean
        return Candidates(step.design.features[step.design.size].inverse(drawn), logs)

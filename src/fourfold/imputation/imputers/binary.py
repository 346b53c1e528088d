"""Logistic regression, for two labels or two neighbouring whole numbers."""

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Candidates, Imputer, Step
from fourfold.regression.families.logistic import Logistic
from fourfold.regression.rows import Rows
from fourfold.regression.variables import Variable


class Binary(Imputer):
    name, takes, shifted_by, family = "logistic", "two values", "imor", Logistic()

    @staticmethod
    def suits(variable: Variable) -> bool:
        return variable.pair is not None

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        logits = wanted.predict(parameters)
        values = np.array(self.variable.pair, float).reshape(2, 1, 1, 1)
        return Candidates(values, np.stack([np.zeros_like(logits), logits]))

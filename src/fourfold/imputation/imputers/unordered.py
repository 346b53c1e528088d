"""Multinomial logistic regression, for labels with no order."""

import numpy as np

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Candidates, Imputer, Step
from fourfold.regression.design import Design
from fourfold.regression.families.multinomial import Multinomial
from fourfold.regression.rows import Rows
from fourfold.regression.variables import Variable


class Unordered(Imputer):
    name, takes, shifted_by = "multinomial", "labels", ""
    family: Multinomial

    def __init__(self, variable: Variable) -> None:
        super().__init__(variable)
        self.family = Multinomial(variable.level_count)

    @staticmethod
    def suits(variable: Variable) -> bool:
        return variable.levels is not None

    def precision(self, design: Design) -> Floats:
        return np.tile(super().precision(design)[: design.size], self.family.levels - 1)

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        logs = self.family.log_chances(wanted.x, parameters)
        return Candidates.of_levels(np.moveaxis(logs, -2, 0))

"""Cox's model. It imputes no time, but weighs the candidates for a covariate."""

from fourfold.core.types import Floats
from fourfold.imputation.imputers.imputer import Imputer, Step
from fourfold.regression.families.cox import Cox


class Survival(Imputer):
    name = "cox"
    family: Cox = Cox()

    def explained(self, step: Step, parameters: Floats) -> Floats:
        shared, own = step.blocks()
        return self.family.baseline([shared, own], parameters)[..., shared.y.shape[-1] :]

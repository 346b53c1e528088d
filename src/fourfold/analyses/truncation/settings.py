from typing import Annotated, Literal

from pydantic import Field, model_validator

from fourfold.analyses.settings import Analysis, Level
from fourfold.inputs.vocabulary import By, Data, OneOrMore, Text

Family = Literal["weibull", "gamma", "lognormal"]


class Settings(Analysis):
    data: Data
    time: Text = Field(description="Column of times from the start to the event.")
    truncation: Text = Field(description="Column of the longest times that could have been seen.")
    by: By = Field([])
    families: Annotated[list[Family], OneOrMore] = Field(
        ["weibull", "gamma", "lognormal"], description="Parametric laws to fit; [] for none."
    )
    level: Level = 0.95

    @model_validator(mode="after")
    def _nothing_twice(self) -> "Settings":
        if len({self.time, self.truncation, *self.by}) < 2 + len(self.by):
            raise ValueError("time, truncation and by must name different columns")
        if len(set(self.families)) < len(self.families):
            raise ValueError("name each family only once")
        return self

from typing import Annotated, Literal

from pydantic import Field, model_validator

from fourfold.analyses.corroboration.settings import Corroborated
from fourfold.analyses.layouts import OneSample, check_distinct
from fourfold.analyses.settings import Probability, Size
from fourfold.inputs.vocabulary import By, Columns, OneOrMore, Strict, Text


class Law(Strict):
    """A true law and a sample size."""

    law: tuple[Probability, Probability, Probability] = Field(
        description="Chances of an event, a nonevent and a missing outcome."
    )
    n: Size = Field(description="Size of the sample.")

    @model_validator(mode="after")
    def _adds_up(self) -> "Law":
        if abs(sum(self.law) - 1) > 1e-9:
            raise ValueError(f"law must add up to 1, not {sum(self.law):.10g}")
        return self


class Settings(Corroborated, OneSample):
    by: By = Field([])
    weights: Text | None = Field(None, description="Column of survey weights.")
    strata: Columns = Field([], description="Columns that give the design's strata.")
    cluster: Text | None = Field(None, description="Column of first-stage clusters, within strata.")
    single_cluster: Literal["refuse", "centre", "average", "certainty"] = Field(
        "refuse", description="What a stratum with one cluster adds to the variance."
    )
    models: Annotated[list[Probability], OneOrMore] | None = Field(
        None,
        max_length=50,
        description="Draw the models that fit equally well, and list those with these θ.",
    )
    convergence: list[Size] = Field(
        [], max_length=6, description="Draw corroboration at these sample sizes."
    )
    coverage: list[Law] = Field(
        [], max_length=50, description="Tabulate the intervals' coverage at these laws."
    )

    @model_validator(mode="after")
    def _keys_agree(self) -> "Settings":
        check_distinct([*self.outcome_columns(), *self.design_columns()])
        check_distinct([*self.outcome_columns(), *self.by, *filter(None, [self.weights])])
        binomial = self.asked_for("convergence", "coverage") + ["models"] * (
            self.models is not None
        )
        if self.by and (unused := self.curve_keys() + binomial):
            raise ValueError(f"by draws no curve, so remove {' and '.join(unused)}")
        if self.design_columns() and binomial:
            raise ValueError(f"a survey's counts are not binomial: remove {' and '.join(binomial)}")
        if self.single_cluster != "refuse" and not self.strata:
            raise ValueError("single_cluster applies only with strata")
        self.check_tests_are_chances()
        return self

    def design_columns(self) -> list[str]:
        return [name for name in (self.weights, *self.strata, self.cluster) if name is not None]

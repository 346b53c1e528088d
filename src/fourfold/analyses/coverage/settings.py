from typing import Annotated, Literal, get_args

from pydantic import Field, model_validator

from fourfold.analyses.imputation.settings import DEFAULT, Inference, Method
from fourfold.analyses.settings import Analysis, Level
from fourfold.inputs.vocabulary import OneOrMore, Strict, Text

SourceDesign = Literal[
    "trial-mar",
    "trial-j2r",
    "subgroup",
    "unequal-variances",
    "omitted-interaction",
    "skewed-errors",
]
Design = Literal[SourceDesign, "square", "product", "skewed-covariate", "unlike-arms"]
FITS_IN_A_JOB = 1_200_000  # about ten seconds, which repays a job's start
FITS_A_RESAMPLE = 120  # as long as the default's chains take, in the designs that need them
MOST_JOBS = 200


class Peer(Strict):
    """Another program's coverage in the same designs, measured apart from this study."""

    name: Text = Field(description="The program.")
    how: str = Field(description="A sentence on how it was run.")
    replicates: int = Field(ge=1, description="Its data sets from each design.")
    covered: dict[Design, Annotated[int, Field(ge=0)]] = Field(
        description="By design, how many of its intervals covered the truth."
    )


class Settings(Analysis):
    designs: Annotated[list[Design], OneOrMore, Field(min_length=1)] = Field(
        list(get_args(SourceDesign)),
        description="The designs to simulate; by default the first six.",
    )
    inference: Annotated[list[Inference], OneOrMore, Field(min_length=1)] = Field(
        list(get_args(Method)), description="The methods; by default the six published ones."
    )
    replicates: int | None = Field(
        None,
        ge=10,
        le=100_000,
        description="Data sets from each design: by default 1,000 for the trial and 200 otherwise.",
    )
    bootstraps: int = Field(200, ge=10, le=10_000, description="Bootstrap resamples.")
    imputations: int = Field(
        10, ge=2, le=1000, description="But von-hippel and weighted-bootstrap use 2."
    )
    compare_imputations: Annotated[list[Annotated[int, Field(ge=1)]], OneOrMore] = Field(
        [], max_length=10, description="Smaller numbers of imputations, to show their effect."
    )
    jobs: int | None = Field(
        None, ge=1, le=MOST_JOBS, description="Jobs that share the work. No result depends on it."
    )
    peer: Peer | None = Field(None, description="A labelled comparison for a single method.")
    level: Level = 0.95

    @model_validator(mode="after")
    def _consistent(self) -> "Settings":
        if any(len(set(given)) < len(given) for given in (self.designs, self.inference)):
            raise ValueError("give each design and method only once")
        if self.peer and (len(self.inference) > 1 or set(self.designs) - set(self.peer.covered)):
            raise ValueError("peer needs a single method, and a count for every design")
        if self.peer and max(self.peer.covered.values()) > self.peer.replicates:
            raise ValueError("peer cannot have covered more often than it has replicates")
        if self.compare_imputations and self.inference == [DEFAULT]:
            raise ValueError("compare_imputations is for the six published methods")
        if any(m >= self.imputations for m in self.compare_imputations):
            raise ValueError(f"compare_imputations must be below imputations, {self.imputations}")
        if self.jobs and self.jobs > self._fewest_replicates():
            raise ValueError("jobs must not outnumber a design's replicates")
        return self

    def replicates_of(self, design: str) -> int:
        return self.replicates or (1000 if design.startswith("trial") else 200)

    def part_count(self) -> int:
        each = FITS_A_RESAMPLE if DEFAULT in self.inference else 2 * self.imputations
        fits = each * self.bootstraps * sum(map(self.replicates_of, self.designs))
        return self.jobs or min(-(-fits // FITS_IN_A_JOB), MOST_JOBS, self._fewest_replicates())

    def _fewest_replicates(self) -> int:
        return min(map(self.replicates_of, self.designs))

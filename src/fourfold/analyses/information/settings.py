from typing import Annotated, Literal

from pydantic import Field, model_validator

from fourfold.analyses.settings import Analysis
from fourfold.inputs.vocabulary import OneOrMore, Strict

Chance = Annotated[float, Field(ge=1e-6, le=1 - 1e-6)]
Positive = Annotated[float, Field(ge=1e-6, le=1e6)]
Ratio = Annotated[float, Field(ge=1e-3, le=1e3)]
GroupSize = Annotated[int, Field(ge=1, le=10_000)]
Baseline = Annotated[float, Field(ge=0.001, le=0.999, description="The controls' risk.")]


class SignedExponential(Strict):
    probability: Chance = Field(0.3, description="γ, the chance of a positive value.")
    rate: Positive = Field(1, description="λ, the rate of the absolute value.")


class TwoNormals(Strict):
    means: tuple[float, float] = Field((0, 1), description="γ and γ + λ.")


class TwoPoissons(Strict):
    means: tuple[Positive, Positive] = Field((2, 3), description="γ is the first one's share.")


class NormalVariance(Strict):
    n: int = Field(10, ge=1, le=10**9, description="Size of the sample.")
    variance: Positive = Field(1, description="γ.")


class TwoBinomials(Strict):
    sizes: tuple[GroupSize, GroupSize] = Field((10, 10), description="Sizes of the two groups.")
    probabilities: tuple[Chance, Chance] = Field(
        (0.2, 0.5), description="Their risks; γ is the log odds ratio of the second to the first."
    )


class RightTruncation(Strict):
    rate: Positive = Field(1, description="γ, the rate of the exponential time.")
    truncation_rate: Positive = Field(1, description="The true rate of the truncation time.")
    truncation_law: Literal["unspecified", "exponential", "known"] = Field(
        "unspecified", description="What the analyst assumes about the truncation time."
    )

    @model_validator(mode="after")
    def _comparable_rates(self) -> "RightTruncation":
        if not 1e-6 <= self.rate / self.truncation_rate <= 1e6:
            raise ValueError("keep the two rates within a factor of a million")
        return self


class Loss(Strict):
    """Two binomial arms of equal size."""

    sizes: list[Annotated[int, Field(ge=1, le=2_000)]] = Field(
        [1, 2, 3, 5, 10, 20, 50, 100, 200], min_length=1, max_length=30, description="Of each arm."
    )
    odds_ratios: Annotated[list[Ratio], OneOrMore] = Field(
        [2, 5, 20], min_length=1, max_length=6, description="One curve each."
    )
    baseline: Baseline = 0.2


class Pairs(Strict):
    """Matched pairs with an intercept each."""

    odds_ratio: Ratio = Field(2, description="The true odds ratio.")
    baseline: Baseline = 0.2


class Settings(Analysis):
    signed_exponential: SignedExponential = Field(
        SignedExponential(), description="A signed exponential value, split at its sign."
    )
    two_normals: TwoNormals = Field(TwoNormals(), description="Two normals, split at the second.")
    two_poissons: TwoPoissons = Field(TwoPoissons(), description="Two counts, split at their sum.")
    normal_variance: NormalVariance = Field(
        NormalVariance(), description="A normal sample, split at its mean."
    )
    two_binomials: TwoBinomials = Field(
        TwoBinomials(), description="A 2×2 table, split at its total."
    )
    right_truncation: RightTruncation = Field(
        RightTruncation(), description="A truncated time, split at its truncation time."
    )
    loss: Loss = Field(Loss(), description="The share lost by conditioning a 2×2 table.")
    pairs: Pairs = Field(Pairs(), description="Conditional and unconditional estimates in pairs.")

    def examples(self) -> dict[str, dict]:
        """Each model's parameters, under its hyphenated name."""
        own = [key for key in type(self).model_fields if key not in Analysis.model_fields]
        models = [key for key in own if key not in ("loss", "pairs")]
        return {key.replace("_", "-"): dict(getattr(self, key)) for key in models}

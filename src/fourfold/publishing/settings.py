"""The study file's words for the paper. Read on every run, so nothing heavy is imported."""

from typing import Annotated

from pydantic import BeforeValidator, Field, model_validator

from fourfold.inputs.vocabulary import Strict, Text


class PublishedFigure(Strict):
    """One published figure or claim."""

    value: Annotated[Text, Field(pattern=r"^-?\d+(\.\d+)?$")] | None = Field(
        None, description="The number as printed. Its digits say how closely ours must agree."
    )
    between: tuple[float, float] | None = Field(None, description="A published range.")
    claim: str | None = Field(None, description="A statement that holds or does not.")
    standard_error: float = Field(0, ge=0, description="Monte Carlo error of a simulated value.")
    note: str = Field("", description="Printed under the table, say to explain a disagreement.")

    @model_validator(mode="after")
    def _one_form(self) -> "PublishedFigure":
        if [self.value, self.between, self.claim].count(None) != 2:
            raise ValueError("give exactly one of value, between and claim")
        return self


def _bare_value(figure: object) -> object:
    return figure if isinstance(figure, dict) else {"value": figure}


class Published(Strict):
    """A source's figures, compared with ours only while the input is the one they were for."""

    source: str = Field(description="Who published the figures.")
    input: Annotated[Text, Field(pattern="^[0-9a-f]{12,64}$")] = Field(
        description="The first 12 or more digits of the SHA-256 of this analysis's input.csv."
    )
    figures: dict[str, Annotated[PublishedFigure, BeforeValidator(_bare_value)]] = Field(
        description="By the key of our result. A bare number is a `value`."
    )

"""The scales on which a parameter is named and drawn."""

from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class Scale:
    """`no_effect` is the value at which two groups are alike, if the parameter compares any."""

    label: str = "θ"
    no_effect: float | None = None
    logarithmic: bool = False

    def called(self, label: str) -> Self:
        return replace(self, label=label)


# The ways to compare two risks.
CONTRASTS = {
    "difference": Scale("risk difference", 0.0),
    "ratio": Scale("risk ratio", 1.0, logarithmic=True),
    "odds-ratio": Scale("odds ratio", 1.0, logarithmic=True),
}

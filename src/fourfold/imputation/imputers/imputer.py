"""What an imputer is: a family to fit, and candidates for the missing values given its draw."""

from typing import NamedTuple, Protocol

import numpy as np

from fourfold.core.types import Array, Floats
from fourfold.imputation.imputers.possible import Possible
from fourfold.regression.design import Design
from fourfold.regression.families.family import Family
from fourfold.regression.rows import Rows, combine
from fourfold.regression.variables import Variable

# Standard deviations of the weak normal priors that keep a fit finite under perfect prediction.
SLOPE_PRIOR = 2.5  # for a standard deviation of a number, or for a label
INTERCEPT_PRIOR = 10.0
OTHER_PRIOR = 3.0  # thresholds and shapes
TOLERANCE = 0.3  # the last Newton step leaves an error far below the spread of the draw


class Step(Protocol):
    """One column's model at work on a batch of B × M data sets."""

    design: Design
    estimates: Floats | None  # the latest, from which the next fit starts
    rows_fitted: int  # in the original data

    def blocks(self) -> list[Rows]:
        """The rows that the model is fitted to; any others have no weight."""

    def products(self) -> Floats:
        """The weighted cross-products of those rows."""

    def values(self) -> Floats:
        """The column in its own units, in the blocks side by side."""

    def for_sets(self, use: str, law: str, count: int, *arguments: Array) -> Floats:
        """Random numbers of shape (B, M, count), by the method `law` of a numpy generator."""

    def for_rows(self, use: str, law: str) -> Floats:
        """One for each row of the blocks side by side."""

    def for_missing(self, use: str, law: str, count: int, *arguments: Array) -> Floats:
        """`count` for each missing value, along a new first axis."""


class Candidates(NamedTuple):
    """Values along the first axis, of which one is picked by weight. None: all weigh the same.

    Several draws of a number compete with its current value, whose weight then comes last.
    """

    values: Floats
    log_weights: Floats | None = None

    @classmethod
    def of_levels(cls, log_chances: Floats) -> "Candidates":
        return cls(np.arange(len(log_chances), dtype=float).reshape(-1, 1, 1, 1), log_chances)


class Imputer:
    name: str
    takes: str  # the columns that it can fill, in words
    shifted_by = "delta"  # or "imor", or "" where neither has a meaning
    family: Family

    def __init__(self, variable: Variable, possible: Possible | None = None) -> None:
        """Drawn numbers are brought to `possible` ones. Labels need no such step."""
        self.variable, self.possible = variable, possible

    @staticmethod
    def suits(variable: Variable) -> bool:
        return variable.levels is None

    def parameters(self, step: Step) -> Floats:
        """A draw from the normal approximation to the posterior."""
        precision = self.precision(step.design)
        fit = self.family.fit(
            step.blocks(), step.estimates, precision=precision, tolerance=TOLERANCE
        )
        step.estimates = fit.parameters
        normal = step.for_sets("coefficients", "standard_normal", len(precision))
        return fit.parameters + combine(normal, fit.root)

    def candidates(self, step: Step, parameters: Floats, wanted: Rows, count: int) -> Candidates:
        """`count` draws for each of the `wanted` rows, or every level with its chance."""
        raise NotImplementedError

    def explained(self, step: Step, parameters: Floats) -> Floats | None:
        """What takes the outcome's place in the family's `log_density`, if anything does."""
        return None

    def precision(self, design: Design) -> Floats:
        spreads = np.full(len(self.family.start(design.size)), OTHER_PRIOR)
        for j, feature in enumerate(design.features[: design.size]):
            unit = feature.scale if design.is_indicator(j) else 1
            spreads[j] = SLOPE_PRIOR * unit if feature.parts else INTERCEPT_PRIOR
        return spreads**-2

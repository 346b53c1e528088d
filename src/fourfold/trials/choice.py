"""Which model a trial gets: arms apart or pooled, and the first covariance that can be fitted."""

from collections.abc import Callable
from itertools import product
from typing import TypeVar

import numpy as np

from fourfold.core.arguments import one_of
from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.types import Array
from fourfold.trials.data import TrialData, listing
from fourfold.trials.diagnosis import check_design
from fourfold.trials.likelihood import Specification
from fourfold.trials.patients import Patients
from fourfold.trials.reml import Reml
from fourfold.trials.structures import STRUCTURES

Done = TypeVar("Done")

# In smaller arms, the noise of a covariance for each costs more than sharing one does.
LEAST_APART, APART_PER_VISIT = 12, 3
APART_PER_COVARIATE = 5  # more patients for each further coefficient, and at each level of a factor
ARMS = ("pooled", "separate", "fully-separate")


class Models:
    """The models that the user allows, in the order to try them."""

    def __init__(
        self, data: TrialData, arms: str | None, covariances: list[str], main_effects: list[str]
    ) -> None:
        self.data = data
        self._arms = arms if arms is None else one_of("arms", arms, ARMS)
        self._covariances = [one_of("covariance", name, STRUCTURES) for name in covariances]
        if not covariances:
            raise ArgumentError(f"covariance must name at least one of {listing([*STRUCTURES])}.")
        sources = data.covariates.sources
        self._main_effect = np.array([name in main_effects for name in sources], bool)
        self._baseline = np.array([name == data.baseline for name in sources], bool)
        self._others = ~self._main_effect & ~self._baseline
        self._built: dict[tuple[bytes, bytes, str, str], Reml] = {}

    def first(self, strategy: Array, event: Array, work: Callable[[Reml], Done]) -> Done:
        """`work` on the first model for which it succeeds. If none does, the last one's error."""
        failure = FitError()
        for covariance, arms in product(self._covariances, self._arm_models(strategy, event)):
            try:
                return work(self._model(strategy, event, covariance, arms))
            except FitError as error:
                failure = error
        raise failure

    def _arm_models(self, strategy: Array, event: Array) -> list[str]:
        """Sizes alone decide how far arms are apart: a test of outcomes would bias the interval."""
        if self._arms:
            return [self._arms]
        data, visits = self.data, len(self.data.visits)
        before = (strategy[:, None] == 0) | (np.arange(visits) < event[:, None])
        fitted, in_arm = before & ~np.isnan(data.outcomes), np.eye(len(data.arms))[data.arm].T
        spare = (in_arm @ fitted).min() - max(LEAST_APART, APART_PER_VISIT * visits)
        if spare < (~self._baseline).sum() / len(data.arms):  # its share of the other coefficients
            return ["pooled"]
        others = np.array(data.covariates.sources)[self._others]
        levels = [level for name in set(others) for level in data.covariates.levels[name]]
        sizes = [(in_arm * level @ fitted).min() for level in levels]
        if len(others) and min([spare / len(others), *sizes]) >= APART_PER_COVARIATE:
            return ["fully-separate", "separate", "pooled"]
        return ["separate", "pooled"]

    def _model(self, strategy: Array, event: Array, covariance: str, arms: str) -> Reml:
        data, key = self.data, (strategy.tobytes(), event.tobytes(), covariance, arms)
        if key not in self._built:
            columns = data.arm, data.covariates.values, data.outcomes
            patients = Patients(*columns, strategy, event, separate=arms != "pooled")
            by_arm = self._baseline | (self._others & (arms == "fully-separate"))
            specification = Specification(arms, covariance, self._main_effect, by_arm)
            check_design(data, patients, specification)
            self._built[key] = Reml(patients, specification)
        return self._built[key]


def described(reml: Reml) -> dict[str, str]:
    """The model, in the words that would ask for it."""
    return {"arms": reml.specification.arms, "covariance": reml.specification.covariance}

"""Which model a trial gets: arms apart or pooled, and the first covariance that can be fitted."""

from collections.abc import Callable, Iterator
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
LEAST_APART, APART_PER_VISIT = 30, 3


class Models:
    """The models that the user allows, in the order to try them."""

    def __init__(
        self, data: TrialData, arms: str | None, covariances: list[str], main_effects: list[str]
    ) -> None:
        self.data = data
        self._arms = arms if arms is None else one_of("arms", arms, ("separate", "pooled"))
        self._covariances = [one_of("covariance", name, STRUCTURES) for name in covariances]
        if not covariances:
            raise ArgumentError(
                f"covariance must name at least one of {listing(list(STRUCTURES))}."
            )
        sources = data.covariates.sources
        self._marks = [
            np.array([name in chosen for name in sources], bool)
            for chosen in (main_effects, [data.baseline])
        ]
        self._built: dict[tuple[bytes, bytes, str, bool], Reml] = {}

    def first(self, strategy: Array, event: Array, work: Callable[[Reml], Done]) -> Done:
        """`work` on the first model for which it succeeds. If none does, the last one's error."""
        failure = FitError()
        for covariance, separate in self._candidates(strategy, event):
            try:
                return work(self._model(strategy, event, covariance, separate))
            except FitError as error:
                failure = error
        raise failure

    def _candidates(self, strategy: Array, event: Array) -> Iterator[tuple[str, bool]]:
        """Sizes alone decide on separate arms: a test of the outcomes would bias the interval."""
        data, visits = self.data, len(self.data.visits)
        before = (strategy[:, None] == 0) | (np.arange(visits) < event[:, None])
        fitted = np.eye(len(data.arms))[data.arm].T @ (before & ~np.isnan(data.outcomes))
        large = fitted.min() >= max(LEAST_APART, APART_PER_VISIT * visits)
        choices = [self._arms == "separate"] if self._arms or not large else [True, False]
        return ((name, separate) for name in self._covariances for separate in choices)

    def _model(self, strategy: Array, event: Array, covariance: str, separate: bool) -> Reml:
        data, key = self.data, (strategy.tobytes(), event.tobytes(), covariance, separate)
        if key not in self._built:
            columns = data.arm, data.covariates.values, data.outcomes
            patients = Patients(*columns, strategy, event, separate=separate)
            specification = Specification(covariance, *self._marks)
            check_design(data, patients, specification)
            self._built[key] = Reml(patients, specification)
        return self._built[key]


def described(reml: Reml) -> dict[str, str]:
    """The model, in the words that would ask for it."""
    arms = "separate" if len(reml.patients.groups) > 1 else "pooled"
    return {"arms": arms, "covariance": reml.specification.covariance}

"""Conditional-mean imputation, with the variance from refitting without each patient."""

import numpy as np

from fourfold.core.batches import run_batches
from fourfold.core.errors import FitError
from fourfold.core.types import Array, Floats
from fourfold.trials.model import TrialModel

BLOCK = 2**19  # numbers in one working array, which then stays in the processor's cache


def jackknife(model: TrialModel, subjects: Array) -> tuple[Floats, Floats]:
    """Estimates and standard errors. `subjects` name the patients, in the order they were given."""
    patients, n = model.patients, model.patients.size
    estimates = model.conditional_mean()[0]

    def moments(left_out: slice) -> Floats:
        changes = model.conditional_mean(left_out) - estimates
        if (failed := np.isnan(changes).any(axis=1)).any():
            raise FitError(
                "The jackknife needs a fit without each patient, but without patient"
                f" {str(subjects[patients.order[left_out][failed][0]])!r} the design is singular or"
                " the model does not converge. Merge rare levels of a covariate, list it under"
                " `main_effects`, give a simpler `covariance`, or set inference to rubin."
            )
        return np.array([changes.sum(axis=0), (changes**2).sum(axis=0)])

    size = max(1, BLOCK // model.fit_footprint)
    blocks = [slice(start, min(start + size, n)) for start in range(0, n, size)]
    sums, squares = np.sum(run_batches(moments, blocks, doing="Jackknife"), axis=0)
    return estimates, np.sqrt((n - 1) / n * np.maximum(squares - sums**2 / n, 0))

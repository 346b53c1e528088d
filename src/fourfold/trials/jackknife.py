"""Conditional-mean imputation, with the variance from refitting without each patient."""

from itertools import chain

import numpy as np

from fourfold.core.batches import run_batches
from fourfold.core.errors import FitError
from fourfold.core.types import Floats
from fourfold.trials.data import TrialData
from fourfold.trials.model import TrialModel

BLOCK = 2**20  # numbers in one working array, which then stays in the processor's cache
# A level's only patient keeps this weight: it fixes that level's coefficient, and moves no other.
REMNANT = 1e-5


def jackknife(model: TrialModel, data: TrialData) -> tuple[Floats, Floats]:
    """Estimates and their variances."""
    patients, n = model.patients, model.patients.size
    estimates = model.conditional_mean(patients.whole)[0]
    remnants = REMNANT * patients.alone([*chain(*data.covariates.levels.values())])

    def moments(left_out: slice) -> Floats:
        changes = model.conditional_mean(patients.without(left_out, remnants), left_out) - estimates
        if (failed := np.isnan(changes).any(axis=1)).any():
            subject = data.subjects[patients.order[left_out][failed][0]]
            raise FitError(
                "The jackknife needs a fit without each patient, but without patient"
                f" {str(subject)!r} the design is singular or the model does not converge. List"
                " covariates under `main_effects`, give a simpler `covariance`, or set inference"
                " to rubin."
            )
        return np.array([changes.sum(axis=0), (changes**2).sum(axis=0)])

    size = max(1, BLOCK // model.fit_footprint)
    blocks = [slice(start, min(start + size, n)) for start in range(0, n, size)]
    sums, squares = np.sum(run_batches(moments, blocks, doing="Jackknife"), axis=0)
    return estimates, (n - 1) / n * np.maximum(squares - sums**2 / n, 0)

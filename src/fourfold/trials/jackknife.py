"""Conditional-mean imputation, with the variance from refitting without each patient."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.results import Interval
from fourfold.imputation.inference.pooling import Pooled
from fourfold.trials.model import TrialModel
from fourfold.trials.patients import blocks

MOST_WORK = 3 * 10**9  # patients times the numbers in one fit: several minutes


def jackknife(model: TrialModel, level: float, subjects: np.ndarray) -> list[Pooled]:
    """One result for each quantity. `subjects` name the patients, in the order they were given."""
    patients, n = model.patients, model.patients.size
    if n * model.fit_footprint > MOST_WORK:
        raise ArgumentError(
            f"The jackknife of {n:,} patients with {len(patients.members):,} patterns of missed"
            f" visits and {patients.terms} terms would take too long. Set inference to von-hippel,"
            " which estimates the same variance."
        )
    estimates = model.conditional_mean(patients.whole)[0]
    sums, squares = np.zeros((2, len(estimates)))
    for left_out in blocks(n, model.fit_footprint):
        changes = model.conditional_mean(patients.without(left_out)) - estimates
        if (failed := np.isnan(changes).any(axis=1)).any():
            raise FitError(
                "The jackknife needs a fit without each patient, but without patient"
                f" {str(subjects[patients.order[left_out][failed][0]])!r} the design is singular or"
                " the model does not converge. Merge rare levels of a covariate, leave out the"
                " sparsest visit, or set inference to rubin."
            )
        sums += changes.sum(axis=0)
        squares += (changes**2).sum(axis=0)
    errors = np.sqrt((n - 1) / n * (squares - sums**2 / n))
    return [_normal(*pair, level) for pair in zip(estimates.tolist(), errors.tolist(), strict=True)]


def _normal(estimate: float, error: float, level: float) -> Pooled:
    result = Pooled(
        method="jackknife",
        estimate=estimate,
        standard_error=error,
        interval=Interval(-np.inf, np.inf),
        level=level,
        pvalue=float(2 * ndtr(-abs(estimate) / error)),
        df=np.inf,
        monte_carlo_error=0.0,
        bootstraps=0,
        imputations=0,
    )
    return replace(result, interval=result.confidence_interval(level))

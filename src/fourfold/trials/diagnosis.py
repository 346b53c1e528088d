"""Why a trial cannot be fitted, in its own words."""

import numpy as np

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.linalg import cholesky, pivots
from fourfold.trials.data import TrialData
from fourfold.trials.patients import Patients, by_visit
from fourfold.trials.reml import Reml

MOST_FOOTPRINT = 3 * 10**6


def checked_fit(data: TrialData, patients: Patients) -> Reml:
    if patients.footprint > MOST_FOOTPRINT:
        raise ArgumentError(
            f"A model with {patients.visits} visits, {patients.terms} terms and"
            f" {len(patients.members):,} patterns of missed visits is past the limit of size."
            " Use fewer visits or covariates."
        )
    names = [repr(str(visit)) for visit in data.visits]
    _check_visits(data, patients, names)
    seen = ~np.isnan(data.outcomes)
    together = seen.T.astype(float) @ seen
    first, second = np.unravel_index(together.argmin(), together.shape)
    if not together.min():
        raise FitError(
            f"No patient has {data.outcome!r} at both visit {names[first]} and visit"
            f" {names[second]}, so their covariance is unknown. Merge them, or leave one out."
        )
    reml = Reml(patients)
    if np.isnan(reml.whole.factor).any():
        raise FitError(
            f"The model of {data.outcome!r} does not converge: its covariance across visits is"
            " singular. Either one visit follows exactly from others, or there are too few patients"
            f" ({together.min():,.0f} at visit {names[second]}, {seen.all(axis=1).sum():,} at every"
            " visit). Leave out a visit, or use fewer covariates."
        )
    return reml


def _check_visits(data: TrialData, patients: Patients, names: list[str]) -> None:
    terms, outcome = patients.terms, repr(data.outcome)
    for visit, products in enumerate(by_visit(patients.observed, patients.whole)[0]):
        where, count = f"visit {names[visit]}", patients.counts(products)
        if not count:
            raise FitError(f"Column {outcome} has nothing observed at {where}. Leave it out.")
        columns = [*range(terms), terms + visit]
        regular = pivots(cholesky(products[np.ix_(columns, columns)])) > 0
        if not regular[: patients.arms].all():
            raise FitError(
                f"The design is singular: {data.terms[regular.argmin()]} has no {outcome} at"
                f" {where}. Leave out that arm or that visit."
            )
        if count <= terms:
            raise FitError(
                f"The design is singular: only {count:.0f} patients have {outcome} at {where},"
                f" for {terms} terms. Leave out that visit, or use fewer covariates."
            )
        if not regular[:terms].all():
            raise FitError(
                f"The design is singular: among patients with {outcome} at {where},"
                f" {data.terms[regular.argmin()]} is constant or follows from the arm and the"
                " other covariates. Leave it out, or merge rare levels."
            )
        if not regular[terms]:
            raise FitError(
                f"At {where}, {outcome} is constant or follows exactly from the arm and covariates."
                " If this is the baseline visit, leave out its rows."
            )

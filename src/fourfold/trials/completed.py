"""Completed data sets as frames, and users' own analyses of them."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.results import Readable
from fourfold.core.streams import Streams
from fourfold.core.types import Array, Floats
from fourfold.imputation.completed import rows_of
from fourfold.imputation.inference.functions import UserFunction
from fourfold.imputation.methods import Fits
from fourfold.trials.data import TrialData
from fourfold.trials.model import imputed
from fourfold.trials.normal import Conditional
from fourfold.trials.patients import Patients


class Frames:
    """Turns standardised outcomes into tables in the user's terms, with the deltas added."""

    def __init__(
        self, data: TrialData, patients: Patients, shifts: Floats, columns: list[str]
    ) -> None:
        self.data, self.patients, self._shifts = data, patients, shifts
        self._template = data.to_frame(data.outcomes, columns)
        if "imputed" in self._template:
            raise ArgumentError("Completed data have a column 'imputed', so rename yours.")
        self._template["imputed"] = np.isnan(data.outcomes).ravel()

    def __call__(self, outcomes: Floats, rows: Array | None = None) -> pd.DataFrame:
        """`rows` of `Patients` make a resample, whose patients are numbered afresh."""
        data, patients, visits = self.data, self.patients, self.patients.visits
        who = patients.order if rows is None else patients.order[rows]
        order = np.argsort(who, kind="stable")
        who, scores = who[order], patients.centre + patients.scale * outcomes[order]
        observed = data.outcomes[who]
        places = (who[:, None] * visits + np.arange(visits)).ravel()
        frame = self._template.take(places).reset_index(drop=True)
        scores = np.where(np.isnan(observed), scores + self._shifts[who], observed)
        frame[data.roles.outcome] = scores.ravel()
        if rows is not None and data.roles.subject:
            frame[data.roles.subject] = np.arange(len(frame)) // visits + 1
        return frame


class CompletedTrials(Readable):
    """A trial's completed data sets: `completed[0]`, `len(completed)` and iteration give them.

    Each is a frame with a row for every patient and visit, in which `imputed` marks the outcomes
    that were filled in.
    """

    def __init__(self, frames: Frames, outcomes: Floats, about: dict[str, Any]) -> None:
        self._frames, self._outcomes, self._about = frames, outcomes, about

    def __len__(self) -> int:
        return len(self._outcomes)

    def __getitem__(self, index: int) -> pd.DataFrame:
        return self._frames(self._outcomes[range(len(self))[index]])

    def __iter__(self) -> Iterator[pd.DataFrame]:
        return map(self._frames, self._outcomes)

    def to_frame(self) -> pd.DataFrame:
        """All the data sets, one beneath another, numbered from 1 in the column `imputation`."""
        stacked = pd.concat(self, keys=range(1, len(self) + 1), names=["imputation", None])
        return stacked.reset_index("imputation").reset_index(drop=True)

    def _shown(self) -> dict[str, Any]:
        filled = int(np.isnan(self._frames.data.outcomes).sum())
        return {"imputations": len(self), "imputed_outcomes": filled} | self._about


class OwnAnalysis:
    """A user's function, called once for each completed data set."""

    def __init__(
        self, frames: Frames, function: Callable[[pd.DataFrame], Any], *, needs_variance: bool
    ) -> None:
        self._needs_variance = needs_variance
        self._frames, self._function = frames, UserFunction(function)
        self.footprint = frames.data.outcomes.size

    def completed(self, outcomes: Floats) -> Fits:
        answers = np.array([self._function.call(self._frames(each)) for each in outcomes])
        if self._needs_variance and np.isnan(answers[:, 1]).any():
            raise ArgumentError(
                "Rubin's rules need the function to return (estimate, variance). Return both, or"
                " set inference to von-hippel."
            )
        return Fits(answers[:, :1], answers[:, 1:2], answers[:, 2].min())

    def resampled(self, outcomes: Floats, weights: Array) -> Floats:
        return np.array([[self._attempt(outcomes[rows], rows)] for rows in map(rows_of, weights)])

    def drawn(self, law: Conditional, products: Floats, weights: Array, streams: Streams) -> Floats:
        patients, estimates = self._frames.patients, []
        for sample, rows in enumerate(map(rows_of, weights)):
            starts = np.searchsorted(patients.cell[rows], range(len(patients.members) + 1))
            members = [slice(*ends) for ends in pairwise(starts)]
            errors = streams("errors").standard_normal((1, len(rows), patients.visits))
            (outcomes,) = imputed(law.of_sample(sample), patients.rows[rows], members, errors)
            estimates.append([self._attempt(outcomes, rows)])
        return np.array(estimates)

    def expected(self, law: Conditional, products: Floats, left_out: slice | None) -> Floats:
        raise ArgumentError(
            "The jackknife imputes conditional means, which biases any analysis that is not linear"
            " in the outcome. Set inference to von-hippel, which estimates the same variance."
        )

    def _attempt(self, outcomes: Floats, rows: Array) -> float:
        if np.isnan(outcomes).any():
            return np.nan
        return self._function.attempt(self._frames(outcomes, rows))

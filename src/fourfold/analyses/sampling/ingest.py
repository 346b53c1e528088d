"""Reading a survey's design as the library's arguments."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fourfold import Raking, Replicates
from fourfold.analyses.columns import Outcomes, combined, read_weights, with_shared_labels
from fourfold.analyses.sampling.settings import (
    RAKED,
    RAKED_CELL,
    UNRAKED,
    ReplicateColumns,
    Sampled,
)
from fourfold.core.errors import ArgumentError, DataError, FitError
from fourfold.inputs.records import Records, read_records
from fourfold.inputs.vocabulary import Data


def read_sample(settings: Sampled, data: Data, folder: Path, columns: Sequence[str]) -> Records:
    """The records with `columns`, their design, and what `rake` left beside its weights."""
    return read_records(
        data,
        folder,
        [*columns, *settings.design_columns()],
        numbers=settings.weight_columns(),
        optional=[UNRAKED, RAKED_CELL] if _is_raked(settings) else [],
    )


def _is_raked(settings: Sampled) -> bool:
    return (settings.weights or "").strip().casefold() == RAKED


def replicates_of(spec: ReplicateColumns, weights: Any) -> Replicates:
    return Replicates(weights, **spec.model_dump(exclude={"columns"}))


@contextmanager
def naming(file: str) -> Iterator[None]:
    """The library's complaints about the records, as complaints about their file."""
    try:
        yield
    except (ArgumentError, FitError) as error:
        raise DataError(f"{file}: {error}") from None


class WholeSample:
    """The rows that `where` keeps, and after them the rest of the sample.

    The kept rows are a domain of the survey. A cluster that has none of them was sampled all the
    same, and leaving it out would understate the variance.
    """

    def __init__(
        self,
        settings: Sampled,
        data: Data,
        records: Records,
        outcomes: Outcomes,
        counted: Sequence[str] = (),
    ) -> None:
        """`counted` are the columns of counts across, if the file has that layout."""
        self._settings, self._records, self._outcomes = settings, records, outcomes
        self._others = np.zeros(0, np.intp)
        self._whole = whole = records.unfiltered() if data.where else records
        self._raked = _is_raked(settings) and UNRAKED in records and RAKED_CELL in records
        self._counts = outcomes.counts
        if whole is not records:
            # A row with no stratum or cluster has no place in the design.
            named = [*settings.strata, *filter(None, [settings.cluster])]
            placed = [self._labels_of(whole, name, True).codes >= 0 for name in named]
            self._others = np.flatnonzero(np.all([~records.kept, *placed], axis=0))
            theirs = sum(map(whole.whole_numbers, counted)) if counted else whole.counts
            if counted or whole.repeated:
                own = np.ones(len(outcomes.outcome)) if outcomes.counts is None else outcomes.counts
                self._counts = np.append(own, np.asarray(theirs)[self._others])

    def padded(self, values: Any) -> Any:
        """The kept rows' numbers or labels, and a missing one for each other row."""
        if isinstance(values, pd.Categorical):
            codes = np.append(values.codes, np.full(len(self._others), -1, values.codes.dtype))
            return pd.Categorical.from_codes(codes, dtype=values.dtype)
        return np.append(values, np.full(len(self._others), np.nan))

    def design(self) -> dict[str, Any]:
        """The keyword arguments that `Survey.from_records` and `survey_mean` share."""
        settings, size = self._settings, len(self._outcomes.outcome)
        design: dict[str, Any] = {"counts": self._counts, "weights": self._weights()}
        if len(self._others):
            design["where"] = np.arange(size + len(self._others)) < size
        if settings.strata:
            design["strata"] = combined([self._labels(name) for name in settings.strata])
        if settings.cluster:
            design["cluster"] = self._labels(settings.cluster)
        if settings.fpc:
            design["fpc"] = self._numbers(settings.fpc)
        if spec := settings.replicates:
            weights = np.nan_to_num([self._numbers(name) for name in spec.columns])
            design["replicates"] = replicates_of(spec, weights.T)
        return design

    def refuse_strata(self, strata: pd.Categorical, lonely: Sequence[str]) -> None:
        wrong = np.zeros(len(self._records), bool)
        wrong[self._outcomes.rows] = strata[: len(self._outcomes.outcome)].isin(lonely)
        self._records.refuse(
            wrong,
            self._settings.strata[0],
            f"is a stratum with one {'cluster' if self._settings.cluster else 'record'}, "
            "so its variance is unknown",
            "Merge it with another, or set `single_cluster` to centre, average or certainty.",
        )

    def _weights(self) -> np.ndarray | Raking | None:
        name = self._settings.weights
        if name is None:
            return None
        weights = np.nan_to_num(
            self._numbers(name, read_weights(self._records, name, self._outcomes))
        )
        if not self._raked:
            return weights
        cell = self._labels(RAKED_CELL)
        margins = cell.categories.str.split(";", expand=False)
        categories = pd.DataFrame(margins.tolist(), dtype="category").iloc[cell.codes]
        unraked = np.nan_to_num(self._numbers(UNRAKED))
        return Raking(weights, unraked, categories.reset_index(drop=True), self._counts)

    def _labels_of(self, records: Records, name: str, allow_missing: bool) -> pd.Categorical:
        private = name not in self._settings.strata
        return records.labels(name, allow_missing=allow_missing, private=private)

    def _labels(self, name: str) -> pd.Categorical:
        own = self._labels_of(self._records, name, False)[self._outcomes.rows]
        if not len(self._others):
            return own
        return with_shared_labels([own, self._labels_of(self._whole, name, True)[self._others]])

    def _numbers(self, name: str, own: np.ndarray | None = None) -> np.ndarray:
        """Only raking and replicates need the numbers of the other rows."""
        own = self._records.numbers(name)[self._outcomes.rows] if own is None else own
        if len(self._others) and (self._raked or self._settings.replicates):
            return np.append(own, self._whole.numbers(name, allow_missing=True)[self._others])
        return self.padded(own)

"""A batch of resamples and of their completed data sets, as imputers hand it to analyses."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.types import Array, Floats
from fourfold.regression.variables import Variable

PADDING = -1  # a row of no weight, which makes the resamples of a batch equally long


class Resamples(NamedTuple):
    """B resamples. The complete rows are shared, and each data set has its `own` other rows."""

    weights: Array  # (B, n), as drawn
    shared_weights: Floats  # (B, 1, complete rows)
    own: Array  # (k,) if all have the same rows, or else (B, 1, k)
    own_weights: Floats  # (B, 1, k)


class Table:
    """A frame, the variables that the models use, any survey weights, and the complete rows."""

    def __init__(
        self, frame: pd.DataFrame, variables: Mapping[str, Variable], weights: Floats | None = None
    ) -> None:
        self.frame, self.variables, self.weighted = frame, variables, weights is not None
        self.weights = np.ones(len(frame)) if weights is None else weights / weights.mean()
        self.incomplete = [name for name, v in variables.items() if v.missing.any()]
        self.complete_rows = self.rows_with(self.incomplete)
        self.incomplete_rows = np.delete(np.arange(len(frame)), self.complete_rows)

    def rows_with(self, names: Iterable[str]) -> Array:
        """Those in which all of these columns are observed."""
        gaps = np.zeros(len(self.frame), bool)
        for name in names:
            gaps |= self.variables[name].missing
        return np.flatnonzero(~gaps)

    def whole(self) -> Resamples:
        return self.resamples(np.ones((1, len(self.frame))))

    def resamples(self, weights: Array) -> Resamples:
        """Whole numbers count copies, each imputed on its own. Other weights multiply a row."""
        shared, own = self.complete_rows, self.incomplete_rows
        own_weights = weights[:, None, own]
        if weights.dtype.kind == "i":
            totals = own_weights.sum(axis=-1, keepdims=True)
            copies = np.repeat(np.tile(own, len(weights)), own_weights.ravel())
            own_weights = np.arange(totals.max()) < totals
            own = np.full(own_weights.shape, PADDING)
            own[own_weights] = copies
        shared_weights = weights[:, None, shared] * self.weights[shared]
        return Resamples(weights, shared_weights, own, own_weights * self.weights[own])


@dataclass(frozen=True)
class Sets:
    """M imputations of each of B resamples. `imputed` holds whole columns for their own rows."""

    table: Table
    resamples: Resamples
    imputed: Mapping[str, Floats]  # (B, M, k)
    failed: np.ndarray  # (B, M)
    given: Mapping[tuple[int, int], pd.DataFrame] | None = None  # by a user's own imputer

    def frames(self) -> Iterator[tuple[tuple[int, int], pd.DataFrame]]:
        for b, m in np.argwhere(~self.failed).tolist():
            yield (b, m), self.frame(b, m)

    def frame(self, b: int, m: int) -> pd.DataFrame:
        if self.given is not None:
            return self.given[b, m].copy()
        rows = rows_of(self.resamples.weights[b])
        frame = self.table.frame.take(rows).reset_index(drop=True)
        gaps = np.isin(rows, self.table.incomplete_rows)
        for name, imputed in self.imputed.items():
            variable = self.table.variables[name]
            values = variable.values[rows]
            values[gaps] = imputed[b, m, : gaps.sum()]
            frame[name] = pd.Series(variable.decode(values)).astype(frame[name].dtype)
        return frame


def rows_of(counts: Array) -> np.ndarray:
    return np.repeat(np.arange(len(counts)), counts.astype(int))

"""A batch of completed data sets, as imputers hand it to analyses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fourfold.core.types import Floats
from fourfold.imputation.inference.resampling import Weights
from fourfold.regression.variables import Variable

PADDING = -1  # a row of no weight


class Table:
    """A frame, the variables that the models use, and which rows have them all."""

    def __init__(self, frame: pd.DataFrame, variables: Mapping[str, Variable]) -> None:
        self.frame, self.variables = frame, variables
        self.incomplete = [name for name, v in variables.items() if v.missing.any()]
        gaps = np.zeros(len(frame), bool)
        for name in self.incomplete:
            gaps |= variables[name].missing
        self.complete_rows, self.incomplete_rows = np.flatnonzero(~gaps), np.flatnonzero(gaps)

    def copies(self, weights: Weights) -> np.ndarray:
        """Each resample's incomplete rows, once for each copy, padded: shape (B, 1, most)."""
        counts = weights[:, self.incomplete_rows]
        totals = counts.sum(axis=1)
        rows = np.full((len(weights), totals.max()), PADDING)
        rows[np.arange(rows.shape[1]) < totals[:, None]] = np.repeat(
            np.tile(self.incomplete_rows, len(weights)), counts.ravel()
        )
        return rows[:, None]


@dataclass(frozen=True)
class Sets:
    """M imputations of each of B resamples. `imputed` holds whole columns for the `rows`."""

    table: Table
    weights: Weights  # (B, n)
    rows: np.ndarray  # (B, 1, copies), from `Table.copies`
    imputed: Mapping[str, Floats]  # (B, M, copies)
    failed: np.ndarray  # (B, M)
    given: Mapping[tuple[int, int], pd.DataFrame] | None = None  # by a user's own imputer

    def frames(self) -> Iterator[tuple[tuple[int, int], pd.DataFrame]]:
        for b, m in np.argwhere(~self.failed).tolist():
            yield (b, m), self.frame(b, m)

    def frame(self, b: int, m: int) -> pd.DataFrame:
        if self.given is not None:
            return self.given[b, m].copy()
        rows = rows_of(self.weights[b])
        frame = self.table.frame.take(rows).reset_index(drop=True)
        gaps = np.isin(rows, self.table.incomplete_rows)
        for name, imputed in self.imputed.items():
            variable = self.table.variables[name]
            values = variable.values[rows]
            values[gaps] = imputed[b, m, : gaps.sum()]
            frame[name] = variable.decode(values)
        return frame


def rows_of(weights: Weights) -> np.ndarray:
    return np.repeat(np.arange(len(weights)), weights)

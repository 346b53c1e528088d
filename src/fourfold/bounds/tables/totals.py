"""From records to the table of totals that matching starts from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.tables.tallies import labelled, outcomes, tally
from fourfold.core.errors import ArgumentError
from fourfold.core.frames import aligned
from fourfold.core.types import Array

FILES = ("x", "y")


class File(NamedTuple):
    """One sample's columns, in one order of its records. Only the outcome is required."""

    name: str
    outcome: Array
    strata: Any
    weights: Any
    counts: Any

    @classmethod
    def of(cls, name: str, outcome: ArrayLike, strata: Any, weights: Any, counts: Any) -> "File":
        outcome, *others = aligned(**{name: outcome}, strata=strata, weights=weights, counts=counts)
        return cls(name, outcomes(name, outcome), *others)


def matched_totals(x: File, y: File) -> pd.DataFrame:
    """All that matching needs of the records: one row a stratum."""
    if (x.strata is None) != (y.strata is None):
        raise ArgumentError("strata must be given for both x and y, or for neither.")
    coded = [labelled("strata", file.strata, len(file.outcome)) for file in (x, y)]
    names = coded[0][1].append(coded[1][1]).unique()
    totals: dict[str, Array] = {}
    for (name, outcome, _, weights, counts), (codes, own) in zip((x, y), coded, strict=True):
        stratum = names.get_indexer(own)[codes]
        sums = tally(outcome, stratum, len(names), weights=weights, counts=counts, name=name)
        totals |= {f"{name}_{total}": values for total, values in sums.items()}
    occurs = np.any(list(totals.values()), axis=0)
    columns = {"stratum": names} | totals
    return pd.DataFrame({name: values[occurs] for name, values in columns.items()})

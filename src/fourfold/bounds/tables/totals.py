"""From records to the table of totals that matching starts from."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.tables.tallies import labelled, outcomes, tally
from fourfold.core.arguments import parts
from fourfold.core.errors import ArgumentError

FILES = ("x", "y")


def matched_totals(
    x: ArrayLike,
    y: ArrayLike,
    *,
    strata: Any = (None, None),
    weights: Any = (None, None),
    counts: Any = (None, None),
) -> pd.DataFrame:
    """All that matching needs of the records: one row a stratum."""
    samples = outcomes("x", x), outcomes("y", y)
    strata, weights, counts = (
        parts(name, pair, "x's", "y's")
        for name, pair in (("strata", strata), ("weights", weights), ("counts", counts))
    )
    if (strata[0] is None) != (strata[1] is None):
        raise ArgumentError("strata must be given for both x and y, or for neither.")
    coded = [labelled("strata", each, len(o)) for each, o in zip(strata, samples, strict=True)]
    names = coded[0][1].append(coded[1][1]).unique()
    totals: dict[str, np.ndarray] = {}
    for i, (file, (codes, own)) in enumerate(zip(FILES, coded, strict=True)):
        stratum = names.get_indexer(own)[codes]
        sums = tally(
            samples[i], stratum, len(names), weights=weights[i], counts=counts[i], name=file
        )
        totals |= {f"{file}_{name}": values for name, values in sums.items()}
    occurs = np.any(list(totals.values()), axis=0)
    return pd.DataFrame(
        {name: each[occurs] for name, each in ({"stratum": names} | totals).items()}
    )

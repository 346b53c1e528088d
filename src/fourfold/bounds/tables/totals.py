"""From records to the tables of totals that surveys and matching start from."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.bounds.tables.tallies import column, crossed, labelled, outcomes, repeats, tally
from fourfold.core.arguments import parts
from fourfold.core.cells import whole_sums
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array

FILES = ("x", "y")


def clusters_by_stratum(stratum: Array, cluster: Array | None, counts: Array) -> Array:
    """Clusters are nested in strata. Without them, each record is one."""
    if cluster is None:
        return whole_sums(stratum, counts, int(stratum.max()) + 1)
    cell, rows = crossed([stratum, cluster])
    return clusters_by_stratum(stratum[rows], None, whole_sums(cell, counts, len(rows)) > 0)


def survey_totals(
    outcome: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    strata: Any = None,
    cluster: Any = None,
    by: Any = None,
    counts: ArrayLike | None = None,
) -> pd.DataFrame:
    """All that the design needs of the records: one row for each group, stratum and cluster."""
    outcome = outcomes("outcome", outcome)
    labels = {"group": labelled("by", by, len(outcome))} if by is not None else {}
    labels["stratum"] = labelled("strata", strata, len(outcome))
    if cluster is not None:
        labels["cluster"] = labelled("cluster", cluster, len(outcome))
    cell, rows = crossed([codes for codes, _ in labels.values()])
    totals = tally(outcome, cell, len(rows), weights=weights, counts=counts)
    records = totals["events"] + totals["nonevents"] + totals["missing"]
    codes = {name: codes[rows] for name, (codes, _) in labels.items()}
    sampled = clusters_by_stratum(codes["stratum"], codes.get("cluster"), records)
    unweighted = np.flatnonzero(False if weights is None else column("weights", weights) == 0)
    weightless = whole_sums(cell[unweighted], repeats(counts, len(cell))[unweighted], len(rows))
    design = {name: names[codes[name]] for name, (_, names) in labels.items()} | {
        "clusters_in_stratum": sampled[codes["stratum"]],
        "weightless": weightless,
    }
    return pd.DataFrame(design | totals)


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

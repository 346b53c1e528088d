"""A sample's rows with their design, whether each is one record or a total of like records."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.arguments import one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array

SINGLE_CLUSTER = ("refuse", "centre", "average", "certainty")


class DesignRows(NamedTuple):
    """Each array has a row for each of `design`. `weighted` counts its records that have weight.

    The sums of `weights`, their `squares` and any `unraked` weights have a column for each part
    of a row, such as its events.
    """

    design: pd.DataFrame
    single_cluster: str
    records: Array
    weighted: Array
    heaviest: Array
    weights: Array
    squares: Array
    unraked: Array | None


def codes(column: pd.Series) -> Array:
    return pd.factorize(column)[0]


def unsampled(design: pd.DataFrame) -> Array:
    """The finite-population correction of each row's stratum."""
    return 1 - np.broadcast_to(design.get("sampling_fraction", 0.0), len(design))


def single_cluster_strata(design: pd.DataFrame) -> list[Any]:
    lonely = (design["clusters_in_stratum"].to_numpy() == 1) & (unsampled(design) > 0)
    return design["stratum"].array[lonely].unique().tolist()


def check_single_clusters(design: pd.DataFrame, single_cluster: str) -> None:
    one_of("single_cluster", single_cluster, SINGLE_CLUSTER)
    if single_cluster == "refuse" and (lonely := single_cluster_strata(design)):
        more = f" (and {len(lonely) - 1:,} more)" if lonely[1:] else ""
        raise ArgumentError(
            f"There is one cluster in stratum {lonely[0]!r}{more}, so its variance is unknown. "
            "Merge strata, or set single_cluster to centre, average or certainty."
        )

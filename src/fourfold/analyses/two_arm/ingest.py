from pathlib import Path

import numpy as np
import pandas as pd

from fourfold.analyses.columns import read_groups
from fourfold.analyses.corroboration.ingest import cells_of
from fourfold.analyses.layouts import ARMS, CELLS
from fourfold.analyses.products import Ingested
from fourfold.analyses.two_arm.settings import Settings
from fourfold.core.cells import paired, whole_sums
from fourfold.core.errors import DataError
from fourfold.inputs.records import Records, read_records

MOST_COMPARISONS = 2_000


def ingest(settings: Settings, folder: Path) -> Ingested:
    """One row for each group and each arm but the reference, with both arms' counts."""
    records = read_records(settings.data, folder, settings.columns())
    groups, group = [""], np.zeros(len(records), np.int8)
    if settings.by:
        labels = read_groups(records, settings.by)
        groups, group = list(labels.categories), labels.codes
    arms, arm = list(ARMS[::-1]), np.zeros(len(records), np.int64)
    if settings.arm:
        labels = records.arms(settings.arm)
        arms, arm = list(labels.categories), labels.codes
    _check_shape(settings, records, groups, arms, arm)

    totals = np.zeros((len(groups), len(arms), len(CELLS)), np.int64)
    if settings.outcome:
        cell = paired(group, arm, len(groups), len(arms))
        place = paired(cell, cells_of(records.binary(settings.outcome)), totals.size // 3, 3)
        totals += whole_sums(place, records.counts, totals.size).reshape(totals.shape)
    for index, counts in enumerate(reversed(settings.count_blocks())):
        np.add.at(totals, (group, arm + index), records.across(counts))
    rows = [
        (name, arms[k], arms[0], *totals[g, k], *totals[g, 0])
        for g, name in enumerate(groups)
        for k in range(1, len(arms))
    ]
    counted = [f"{side}_{cell}" for side in ARMS for cell in CELLS]
    if not (totals[:, 1:].any(axis=(1, 2)) & totals[:, 0].any(axis=1)).any():
        raise DataError(f"{records.file}: no comparison has patients in both arms.")
    return Ingested(pd.DataFrame(rows, columns=["group", *ARMS, *counted]), records.coding())


def _check_shape(
    settings: Settings, records: Records, groups: list[str], arms: list[str], arm: np.ndarray
) -> None:
    comparisons = len(groups) * (len(arms) - 1)
    if settings.arm and len(arms) == 1:
        problem = "is the reference, and there is no other arm"
        records.refuse(arm == 0, settings.arm.column, problem, "Check `arm` and `where`.")
    if comparisons > MOST_COMPARISONS:
        raise DataError(
            f"{records.file}: {len(groups):,} groups and {len(arms):,} arms make {comparisons:,} "
            f"comparisons, and the limit is {MOST_COMPARISONS:,}. Check `by` and `arm`."
        )
    if settings.arm and len(arms) > 2 and settings.curve_keys():
        remedy = f"Keep two arms with `where`, or remove `{settings.curve_keys()[0]}`."
        records.refuse(arm > 1, settings.arm.column, "is a further arm", remedy)
    # Adding up separate trials can reverse an effect that each of them shows.
    if settings.counts and not settings.by and np.bincount(arm).max() > 1:
        raise DataError(
            f"{records.file}: its {len(records):,} rows of counts hold more than one trial. Name "
            "the column that tells them apart under `by`, or keep one with `where`."
        )

from pathlib import Path

import numpy as np
import pandas as pd

from fourfold.analyses.columns import Outcomes, combined, read_outcomes, refuse_ids
from fourfold.analyses.layouts import CELLS
from fourfold.analyses.missing.settings import Settings
from fourfold.analyses.products import Ingested
from fourfold.analyses.sampling.ingest import WholeSample, read_sample
from fourfold.core.cells import crossed, whole_sums
from fourfold.core.errors import DataError
from fourfold.inputs.records import Records
from fourfold.inputs.spelling import keys_of, listing, quoted


def ingest(settings: Settings, folder: Path) -> Ingested:
    """Counts by group, and last those of no known group; for a survey, its totals."""
    columns = [*settings.outcome_columns(), *settings.by]
    records = read_sample(settings, settings.data, folder, columns)
    outcomes = read_outcomes(records, settings.outcome, settings.counts)
    groups = _group_columns(settings, records).iloc[outcomes.rows] if settings.by else None
    if settings.design_columns():
        table = _survey(settings, records, outcomes, groups)
    else:
        table = _counts(outcomes, groups)
    return Ingested(table, records.coding())


def _group_columns(settings: Settings, records: Records) -> pd.DataFrame:
    """Each row's group. If some lack only part of `by`, also the codes of all its columns."""
    columns = [records.labels(name, allow_missing=True) for name in settings.by]
    given = np.array([column.codes >= 0 for column in columns])
    known = given.all(axis=0)
    if not known.any():
        raise DataError(f"{records.file}: no row has a group. Check `by`.")
    found, codes = combined([column[known] for column in columns]), np.full(len(records), -1)
    codes[known] = found.codes
    groups = _shown(settings, records, pd.Categorical.from_codes(codes, found.categories))
    table = pd.DataFrame({"group": groups})
    # The codes would give away a label that is withheld.
    if given[:, ~known].any() and groups.categories.isin(found.categories).all():
        return table.assign(**{f"within_{i}": each.codes for i, each in enumerate(columns, 1)})
    return table


def _shown(settings: Settings, records: Records, groups: pd.Categorical) -> pd.Categorical:
    """The groups as the paper may name them, with the reference first."""
    refuse_ids(records, settings.by[-1], groups, "Check `by`.")
    if settings.reference is None:
        return records.shown(groups, settings.by)
    names = groups.categories
    named = names[np.isin(keys_of(names, names), keys_of([settings.reference], names))]
    if len(named) != 1:
        shown = records.shown(groups, settings.by).categories
        raise DataError(
            f"{records.file}: the reference {quoted(settings.reference)} must be one of the "
            f"groups, which are {listing(map(quoted, shown[:8]), len(shown))}."
        )
    groups = groups.reorder_categories([*named, *groups.categories.drop(named)])
    return records.shown(groups, settings.by, named=named.tolist())


def _counts(outcomes: Outcomes, groups: pd.DataFrame | None) -> pd.DataFrame:
    cell = np.nan_to_num(1 - outcomes.outcome, nan=2).astype(np.intp)
    if groups is None:
        return pd.DataFrame([whole_sums(cell, outcomes.counts, 3)], columns=CELLS)
    group, *within = (each.array for _, each in groups.items())
    unknown_last = np.where(group.isna(), len(group.categories), group.codes)
    row, members = crossed([unknown_last, *(np.asarray(codes) + 1 for codes in within)])
    counts = whole_sums(3 * row + cell, outcomes.counts, 3 * len(members)).reshape(-1, 3)
    labels = groups.iloc[members].astype({"group": object}).reset_index(drop=True)
    return labels.join(pd.DataFrame(counts, columns=CELLS))


def _survey(
    settings: Settings, records: Records, outcomes: Outcomes, groups: pd.DataFrame | None
) -> pd.DataFrame:
    counted = settings.counts.columns if settings.counts else []
    sample = WholeSample(settings, settings.data, records, outcomes, counted)
    columns = {} if groups is None else {name: each.array for name, each in groups.items()}
    table = sample.table(outcome=outcomes.outcome, **columns)
    return sample.survey(table, table["outcome"]).totals

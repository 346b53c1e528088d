from pathlib import Path

import numpy as np

from fourfold.analyses.layouts import ARMS, CELLS
from fourfold.analyses.odds_ratio.settings import Settings
from fourfold.analyses.products import Ingested
from fourfold.analyses.ratios import ingest as shared
from fourfold.bounds.tables.tallies import tally
from fourfold.core.cells import whole_sums
from fourfold.core.errors import DataError
from fourfold.inputs.records import read_records


def ingest(settings: Settings, folder: Path) -> Ingested:
    """One row a stratum, with the events, nonevents and missing outcomes of both arms."""
    records = read_records(settings.data, folder, settings.columns())
    arms = shared.Groups(list(ARMS), np.zeros(len(records), np.int8))
    if settings.arm:
        arms = shared.two_arms(records, settings.arm)
    if settings.outcome:
        outcome = records.binary(settings.outcome)
        repeats = records.counts if records.repeated else None
        strata = shared.strata_of_people(records, settings.strata, records.counts)
        place = shared.places(strata, arms.codes)
        cells = tally(outcome, place, 2 * len(strata.names), counts=repeats)
    else:
        blocks = [records.across(block).T for block in settings.count_blocks()]
        if settings.strata or settings.arm:
            strata = shared.strata_of(records, settings.strata)
        else:
            strata = _one_a_row(np.concatenate(blocks))
        if settings.arm and not settings.strata and len(records) > 2:
            raise DataError(
                f"{records.file}: {len(records):,} rows of counts make more than one table, and "
                "adding tables can reverse an effect. Name what tells them apart under `strata`."
            )
        place = np.concatenate([shared.places(strata, arms.codes + k) for k in range(len(blocks))])
        counts = zip(CELLS, np.concatenate(blocks, axis=1), strict=True)
        cells = {cell: whole_sums(place, each, 2 * len(strata.names)) for cell, each in counts}
    return Ingested(shared.tidy(strata, arms.names, cells), records.coding())


def _one_a_row(counts: np.ndarray) -> shared.Groups:
    """Unnamed tables are named and sorted by their counts, whatever the order of rows."""
    order = np.lexsort(counts[::-1])
    names = [f"{a}/{a + b} vs {c}/{c + d}" for a, b, _, c, d, _ in counts.T[order].tolist()]
    return shared.Groups(names, np.argsort(order))

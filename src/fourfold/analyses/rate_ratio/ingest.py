from pathlib import Path

import numpy as np

from fourfold.analyses.products import Ingested
from fourfold.analyses.rate_ratio.settings import Settings
from fourfold.analyses.ratios import ingest as shared
from fourfold.core.cells import float_sums, whole_sums
from fourfold.inputs.records import MAX_COUNT, read_records


def ingest(settings: Settings, folder: Path) -> Ingested:
    """One row a stratum, with the events and the time at risk of both arms."""
    records = read_records(settings.data, folder, settings.columns(), numbers=[settings.time])
    arms = shared.two_arms(records, settings.arm)
    if settings.outcome:
        events = records.binary(settings.outcome, allow_missing=False)
    else:
        events = records.whole_numbers(str(settings.events))
    time, sizes = records.numbers(settings.time), records.counts
    wrong = (time < 0) | (time > 1e100)
    records.refuse(wrong, settings.time, "is not a time at risk", "Correct the file.")
    if records.repeated:
        events, time = events * sizes.astype(float), time * sizes
        if settings.events:  # the reader held each column to the limit, but not their product
            problem = f"brings the total past the limit of {MAX_COUNT:,}"
            records.refuse(events.cumsum() > MAX_COUNT, settings.events, problem, "Correct it.")
    if settings.events:
        sizes = np.maximum(sizes, events)
    strata = shared.strata_of_people(records, settings.strata, sizes)
    place, size = shared.places(strata, arms.codes), 2 * len(strata.names)
    cells = {"events": whole_sums(place, events, size), "time": float_sums(place, time, size)}
    if (timeless := (cells["events"] > 0) & (cells["time"] == 0)).any():
        records.refuse(
            (events > 0) & timeless[place],
            settings.time,
            "leaves events in an arm and stratum with no time at risk",
            "Correct the time or the events.",
        )
    return Ingested(shared.tidy(strata, arms.names, cells), records.coding())

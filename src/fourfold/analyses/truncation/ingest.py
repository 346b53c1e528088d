from pathlib import Path

import pandas as pd

from fourfold.analyses.columns import read_groups
from fourfold.analyses.products import Ingested
from fourfold.analyses.truncation.settings import Settings
from fourfold.bounds.tables.tallies import crossed, labelled
from fourfold.core.cells import whole_sums
from fourfold.core.errors import DataError
from fourfold.inputs.records import read_records

MOST_GROUPS = 6


def ingest(settings: Settings, folder: Path) -> Ingested:
    """The number of cases for each group, time and truncation time."""
    by = settings.by
    times = [settings.time, settings.truncation]
    records = read_records(settings.data, folder, [*times, *by], numbers=times)
    time, limit = records.numbers(settings.time), records.numbers(settings.truncation)
    records.refuse(time < 0, settings.time, "is a negative time", "Correct the file.")
    records.refuse(
        time > limit,
        settings.time,
        f"is later than the truncation time in {settings.truncation!r}, so cannot be seen",
        "Correct the file, and check that both times run from the same start.",
    )
    if settings.families:
        remedy = "Write a time above 0, such as half the rounding unit, or set `families: []`."
        wrong = (time == 0) & (records.counts > 0)
        records.refuse(wrong, settings.time, "has no density under a parametric law", remedy)
    group, names = labelled("by", read_groups(records, by) if settings.by else None, len(records))
    cell, rows = crossed([group, *(pd.factorize(each, sort=True)[0] for each in (time, limit))])
    cases = whole_sums(cell, records.counts, len(rows))
    rows = rows[cases > 0]
    table = pd.DataFrame(
        {
            "group": names[group[rows]] if by else "all",
            "time": time[rows],
            "truncation": limit[rows],
            "cases": cases[cases > 0],
        }
    )
    if not len(table):
        raise DataError(f"{records.file}: every count is 0, so there is no case.")
    if (groups := table["group"].nunique()) > MOST_GROUPS:
        raise DataError(
            f"{records.file}, column {by[-1]!r}: it has {groups:,} groups, and the limit is "
            f"{MOST_GROUPS}. Check `by`, or keep some groups with `where`."
        )
    return Ingested(table, records.coding())

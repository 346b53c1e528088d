from typing import Any

import numpy as np
import pandas as pd

from fourfold import Ecological
from fourfold.analyses.ecological.settings import Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    units = Ecological(table["total"], table["group"], table["events"], table.get("truth"))
    summary: dict[str, Any] = {
        "units": len(table),
        "people": int(table["total"].sum()),
        "group_share": units.group.sum() / units.total.sum(),
        "event_share": units.events.sum() / units.total.sum(),
        **_headlines(units),
        "others": _headlines(units.others()),
    }
    tables = {"units": table.join(units.by_unit().drop(columns=["total", "group", "events"]))}
    if settings.by:
        # Districts keep the order of the tidy table.
        districts = pd.Categorical.from_codes(*pd.factorize(table["district"]))
        tables["districts"] = units.district_bounds(districts)
    return Results(tables, summary)


def _headlines(units: Ecological) -> dict[str, Any]:
    return {
        "bounds": units.bounds(),
        "bounds_from_totals": units.merged().bounds(),
        "estimate": units.point_estimate(),
        "absent_from": int((units.group == 0).sum()),
    } | ({} if units.truth is None else {"truth": units.true_share()})

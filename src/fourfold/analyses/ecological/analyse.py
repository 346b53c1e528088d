from typing import Any

import numpy as np
import pandas as pd

from fourfold.analyses.ecological.settings import Settings
from fourfold.analyses.products import Results
from fourfold.bounds.tables.ecological import Ecological
from fourfold.bounds.tables.subgroups import ratio


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    units = Ecological(table["total"], table["group"], table["events"])
    others = units.others()
    each = pd.concat(
        [table, units.unit_bounds(), others.unit_bounds().add_prefix("others_")], axis=1
    )
    summary: dict[str, Any] = {
        "units": len(table),
        "people": int(table["total"].sum()),
        "group_share": units.group.sum() / units.total.sum(),
        "event_share": units.events.sum() / units.total.sum(),
        **_headlines(units),
        "others": _headlines(others),
    }
    if settings.truth:
        joint = table["truth"].to_numpy(float)
        for prefix, target, side, events in (
            ("", summary, units, joint),
            ("others_", summary["others"], others, (units.events - joint).clip(0, others.group)),
        ):
            each[f"{prefix}true_share"] = ratio(events, side.group, np.nan)
            target["truth"] = ratio(events.sum(), side.group.sum(), np.nan)
    tables = {"units": each}
    if settings.by:
        # Districts keep the order of the tidy table.
        tables["districts"] = units.district_bounds(
            pd.Categorical.from_codes(*pd.factorize(table["district"]))
        )
    return Results(tables, summary)


def _headlines(units: Ecological) -> dict[str, Any]:
    return {
        "bounds": units.bounds(),
        "bounds_from_totals": units.merged().bounds(),
        "estimate": units.point_estimate(),
        "absent_from": int((units.group == 0).sum()),
    }

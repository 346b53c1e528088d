"""The table of risks by sample size."""

import math
from typing import Any

from fourfold.analyses.margins import words
from fourfold.analyses.margins.settings import Settings
from fourfold.analyses.products import Results
from fourfold.core.formatting import count
from fourfold.publishing.section import Section

_RULES = {
    "uniform": "its sum is then spread evenly",
    "worst": "its sum then goes to its rarest cell",
    "discard": "the submodel discards such samples, and a dash means that too few were left",
}


def _places(row: Any) -> int:
    """Enough for four digits of the full model's risk, and so the same along a row."""
    return max(4, 3 - math.floor(math.log10(row.full)))


def risk_table(settings: Settings, results: Results, section: Section) -> None:
    rows = list(results.tables["risks"].itertuples())

    def risks(name: str) -> list[str]:
        return [
            words.with_error(getattr(row, name), getattr(row, f"{name}_error", 0), _places(row))
            for row in rows
        ]

    exact = results.summary["method"] == "exact"
    columns = {"n": [count(row.n) for row in rows]}
    columns |= {"Full": risks("full"), "Sub": risks("submodel")}
    for prefix in ("expansion", "simulated") if exact else ():
        columns[f"Full, {prefix[:3]}."] = risks(f"{prefix}_full")
        columns[f"Sub, {prefix[:3]}."] = risks(f"{prefix}_submodel")
    columns["Ratio"] = [words.with_error(row.ratio, row.ratio_error, 4) for row in rows]
    columns["Size"] = [
        words.with_error(row.required_size, row.required_size_error, 0)
        + ("*" if row.degenerate else "")
        for row in rows
    ]
    columns["Empty"] = [words.chance(row.empty_probability) for row in rows]
    ways = "exact for the first and simulated for the second"
    empty = "the larger of the chances of an empty row and of an empty column"
    if settings.known == "groups":
        empty = "the chance that some part into which the groups cut the table is empty"
    if exact:
        ways = "exact, by expansion (exp.) and simulated (sim.)"
        empty = f"the chance of an empty {words.GROUP[settings.known]}; {_RULES[settings.empty]}"
    fewer = "" if exact else ", or fewer for the size"
    caption = (
        f"Risks, in nats, of the full model and the submodel with {words.KNOWN[settings.known]}: "
        f"{ways}. Then their ratio, the size from which the submodel matches the full model at n, "
        f"and {empty}. Parentheses hold standard errors in the last digits, from "
        f"{count(results.summary['replicates'])} samples{fewer}."
    )
    if any(row.degenerate for row in rows):
        caption += " *Degenerate: the smallest possible sample suffices."
    section.table("risks", columns, caption, align="r")

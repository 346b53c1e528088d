"""The reproduction table, gathered from all sections."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from fourfold.core.formatting import UNDEFINED, count
from fourfold.publishing.exports import write_csv, write_latex

_VERDICTS = {True: "yes", False: "no", None: UNDEFINED}
_HEADER = ["Source", "Analysis", "Quantity", "Published", "Ours", "Agrees", "Note"]


def reproduction(sections: dict[str, dict[str, Any]], output: Callable[[str], Path]) -> Any:
    """Exports the table and returns it for the paper. None if nothing is compared."""
    notes: dict[str, int] = {}
    groups, exported = [], []
    for section in sections.values():
        rows = []
        for row in section["reproduction"]:
            cells = [row["quantity"], row["published"], row["ours"], _VERDICTS[row["agrees"]]]
            mark = notes.setdefault(row["note"], len(notes) + 1) if row["note"] else ""
            rows.append([*cells, str(mark)])
            exported.append([row["source"], section["title"], *cells, row["note"]])
        if rows:
            source = section["reproduction"][0]["source"]
            groups.append({"title": section["title"], "source": source, "rows": rows})
    if not groups:
        return None
    write_csv(output("tables/reproduction.csv"), _HEADER, exported)
    write_latex(
        output("tables/reproduction.tex"), _HEADER[:-1], [row[:-1] for row in exported], "lllrrl"
    )
    verdicts = [row[5] for row in exported]
    compared = count(
        len(verdicts) - verdicts.count(UNDEFINED),
        "published figure or claim",
        "published figures and claims",
    )
    tally = f"Of {compared} that we checked, we reproduce {verdicts.count('yes')}."
    return {"groups": groups, "notes": list(notes), "tally": tally}

"""Setting published figures beside ours."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from fourfold.core.formatting import UNDEFINED, count, fixed, number, plain
from fourfold.publishing.exports import write_csv, write_latex
from fourfold.publishing.settings import Published, PublishedFigure

STANDARD_ERRORS = 3  # allowed between two figures of which one is simulated
_VERDICTS = {True: "yes", False: "no", None: UNDEFINED}
_HEADER = ["Source", "Analysis", "Quantity", "Published", "Ours", "Agrees", "Note"]


class Ours(NamedTuple):
    label: str
    value: float | bool | None
    standard_error: float = 0
    shown: str = ""


def reproduction_rows(
    published: Published | None, input_hash: str, comparable: Mapping[str, Ours]
) -> list[dict[str, Any]]:
    if published is None or not input_hash.startswith(published.input):
        return []
    return [
        {"source": published.source, **_row(figure, comparable.get(key, Ours(key, None)))}
        for key, figure in published.figures.items()
    ]


def _row(figure: PublishedFigure, ours: Ours) -> dict[str, Any]:
    places = len((figure.value or "").partition(".")[2])
    theirs = figure.claim or (figure.value or "").replace("-", "−")
    if figure.between:
        theirs = " to ".join(map(plain, figure.between))
    row = {"quantity": ours.label, "published": theirs}
    if ours.value is None:
        note = "Not computed with these settings."
        return row | {"ours": UNDEFINED, "agrees": None, "note": note}
    if figure.claim:
        shown, agrees = "holds" if ours.value else "does not hold", bool(ours.value)
    else:
        slack = STANDARD_ERRORS * math.hypot(figure.standard_error, ours.standard_error)
        if figure.between:
            low, high = figure.between
            shown = number(ours.value)
        else:
            low = high = float(str(figure.value))
            slack += 0.5 * 10**-places
            shown = fixed(ours.value, places + 1 if places or ours.value % 1 else 0)
        agrees = bool(low - slack <= ours.value <= high + slack)
        if ours.standard_error:
            shown += f" ({number(ours.standard_error, 2)})"
    return row | {"ours": ours.shown or shown, "agrees": agrees, "note": figure.note}


def reproduction_table(sections: dict[str, dict[str, Any]], output: Callable[[str], Path]) -> Any:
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
    without_notes = [row[:-1] for row in exported]
    write_latex(output("tables/reproduction.tex"), _HEADER[:-1], without_notes, "lllrrl")
    verdicts = [row[5] for row in exported if row[5] != UNDEFINED]
    compared = count(len(verdicts), "published figure or claim", "published figures and claims")
    tally = f"Of {compared} that we checked, we reproduce {verdicts.count('yes')}."
    return {"groups": groups, "notes": list(notes), "tally": tally}

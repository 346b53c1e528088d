"""Setting published figures beside ours."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from fourfold.core.formatting import UNDEFINED, fixed, number, plain
from fourfold.publishing.settings import Published, PublishedFigure

STANDARD_ERRORS = 3  # allowed between two figures of which one is simulated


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
        return row | {
            "ours": UNDEFINED,
            "agrees": None,
            "note": "Not computed with these settings.",
        }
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

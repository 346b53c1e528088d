"""The order of visits in time. It is never guessed from the alphabet or the order of rows."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from fourfold.core.errors import ArgumentError

MOST_VISITS = 40

# A dash is a minus sign in "day -7" but not in "week-2".
_NUMBERED = re.compile(r"(\D*?)((?:(?<!\S)-)?\d+(?:[.,]\d+)?)(\D*)")


def visit_order(column: pd.Series, stated: Sequence[Any] | None) -> list[Any]:
    found = column.drop_duplicates()
    if len(found if stated is None else stated) > MOST_VISITS:
        raise ArgumentError(
            f"Column {column.name!r} has more than the limit of {MOST_VISITS} visits. It should"
            " name each planned visit, not the day on which it took place."
        )
    if stated is not None:
        if isinstance(stated, str) or len(set(stated)) < len(stated):
            raise ArgumentError(f"visits must list each visit once, not {stated!r}.")
        return list(stated)
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.dtype.ordered
    if ordered or column.dtype.kind in "iufmM":
        return found.sort_values().tolist()
    times = _times([str(label) for label in found])
    if times is None:
        raise ArgumentError(
            f"The order of the visits in column {column.name!r} is not evident:"
            f" {', '.join(sorted(repr(str(label)) for label in found))}."
            " List them from first to last under `visits`."
        )
    return [label for _, label in sorted(zip(times, found, strict=True))]


def _times(labels: list[str]) -> list[float] | None:
    """The number in each label, if nothing else tells them apart: 1 month is not before 2 weeks."""
    if len(labels) == 1:
        return [0]
    matches = [m for label in labels if (m := _NUMBERED.fullmatch(label.strip().lower()))]
    units = {re.sub(r"[\W_]|s\b", "", f"{match[1]} {match[3]}") for match in matches}
    times = [float(match[2].replace(",", ".")) for match in matches]
    return times if len(units) == 1 and len(set(times)) == len(labels) else None

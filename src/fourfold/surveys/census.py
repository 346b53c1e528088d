"""Census margins as users give them, checked against the records and put on one scale."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fourfold.core.arguments import number_in
from fourfold.core.cells import crossed
from fourfold.core.errors import ArgumentError
from fourfold.core.formatting import count, plain
from fourfold.core.types import Array

SHARES_ROUNDING = 0.02  # how far from 1 rounded shares may add up
COUNTS_ROUNDING = 1e-4  # how far apart, in proportion, two margins' totals may lie


class Margin(NamedTuple):
    """Each record's category, and each category's total."""

    name: str
    categories: pd.Categorical
    totals: Array

    def cell(self, index: int) -> str:
        return f"{self.name} = {self.categories.categories[index]}"


def census_margins(frame: pd.DataFrame, margins: Any, weights: Array, records: int) -> list[Margin]:
    """With totals that add up to the population or, if all are shares, to the weights' sum."""
    if not isinstance(margins, Mapping) or not margins:
        raise ArgumentError("margins must map columns to totals, as {'sex': {'F': 51, 'M': 49}}.")
    found = [_margin(frame, key, totals, weights) for key, totals in margins.items()]
    sums = [margin.totals.sum() for margin in found]
    wholes = [1, 100] if max(records, *sums) > 100 * (1 + SHARES_ROUNDING) else [1]
    counted = [
        (margin.name, total)
        for margin, total in zip(found, sums, strict=True)
        if all(abs(total / whole - 1) > SHARES_ROUNDING + 1e-12 for whole in wholes)
    ]
    first, population = counted[0] if counted else ("", weights.sum())
    for name, total in counted:
        if total < 2:
            raise ArgumentError(f"The shares of {name} add up to {plain(total)}, and not to 1.")
        if abs(total / population - 1) > COUNTS_ROUNDING:
            raise ArgumentError(
                f"The margins contradict each other: {first} adds up to {plain(population)} and "
                f"{name} to {plain(total)}. Correct them, or give one as shares."
            )
    return [each._replace(totals=each.totals / each.totals.sum() * population) for each in found]


def _margin(frame: pd.DataFrame, key: Any, given: Any, weights: Array) -> Margin:
    columns = [key]
    if key not in frame:
        columns = list(key) if isinstance(key, tuple) else str(key).split(":")
    name = ":".join(map(str, columns))
    if absent := [each for each in columns if each not in frame]:
        raise ArgumentError(f"margins names the column {absent[0]!r}, which the frame lacks.")
    if not isinstance(given, Mapping | pd.Series):
        raise ArgumentError(f"The margin {name} must be a dict or a Series of totals by label.")
    totals = dict(_cells(name, given))
    if any(len(labels) != len(columns) for labels in totals) or not totals:
        raise ArgumentError(f"The margin {name} needs totals by {count(len(columns), 'label')}.")
    coded = [pd.factorize(frame[each], use_na_sentinel=False) for each in columns]
    cell, rows = coded[0][0], None
    if len(coded) > 1:
        cell, rows = crossed([codes for codes, _ in coded])
    labels = [(found if rows is None else found[codes[rows]]).tolist() for codes, found in coded]
    present = list(zip(*labels, strict=True))
    sizes, held = np.bincount(cell), dict(zip(present, np.bincount(cell, weights), strict=True))
    for each, size in zip(present, sizes, strict=True):
        if any(map(pd.isna, each)):
            raise ArgumentError(
                f"{name} is missing in {count(size, 'row')}, and raking needs it in all. Fill it "
                "in, or make a category of the missing and give that a total."
            )
        if not totals.get(each):
            raise ArgumentError(
                f"The cell {name} = {_text(each)} has {count(size, 'row')} but no total above 0. "
                f"Give one for the label {each if each[1:] else each[0]!r}, or merge categories."
            )
    wanted = {each: total for each, total in totals.items() if total}
    for each, total in wanted.items():
        if not held.get(each):
            raise ArgumentError(
                f"The cell {name} = {_text(each)} has a total of {plain(total)} but no record "
                "with weight. Merge it with another category."
            )
    place = {each: index for index, each in enumerate(wanted)}
    codes = np.array([place[each] for each in present])[cell]
    categories = pd.Categorical.from_codes(codes, list(map(_text, wanted)), validate=False)
    return Margin(name, categories, np.array(list(wanted.values())))


def _cells(name: str, given: Any, above: tuple = ()) -> Iterator[tuple[tuple, float]]:
    """The labels and the total of each cell of a mapping, which may be nested."""
    if isinstance(given, Mapping | pd.Series):
        for label, inner in given.items():
            yield from _cells(
                name, inner, above + (label if isinstance(label, tuple) else (label,))
            )
    else:
        yield above, number_in(f"The total of {name} = {_text(above)}", given, 0, 1e30)


def _text(labels: tuple) -> str:
    return ":".join(map(str, labels))

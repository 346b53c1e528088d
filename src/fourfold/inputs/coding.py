"""The lines of coding.csv: each raw value, how many rows had it, and what it was taken to mean."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from fourfold.core.cells import whole_sums
from fourfold.core.formatting import count
from fourfold.inputs.column import Column
from fourfold.inputs.disclosure import too_few
from fourfold.inputs.spelling import natural_order, texts

MAX_LISTED = 1000  # with more labels than this, a column is summarised


class Line(NamedTuple):
    column: str
    value: str
    rows: int
    records: int | None
    meaning: str
    source: str = ""  # of a missing value: default, file, study or absent


def _lines(column: Column, chosen: np.ndarray, meanings: object, counts: np.ndarray) -> list[Line]:
    """One line for each of the chosen values, in the order of their meanings."""
    lines = pd.DataFrame(
        {
            "meaning": meanings,
            "value": column.spelled().filter(chosen).to_pylist(),
            "rows": column.sizes[chosen],
            "records": column.sums(counts)[chosen],
        }
    )
    sums = lines.groupby(["meaning", "value"], as_index=False).sum()
    sums = sums.iloc[natural_order(texts(sums["meaning"]))]
    return [Line(column.name, **line) for line in sums.to_dict("records")]


def _summary(
    column: Column, chosen: np.ndarray, value: str, meaning: str, counts: np.ndarray
) -> list[Line]:
    if not chosen.any():
        return []
    rows, records = column.sizes[chosen].sum(), column.sums(counts)[chosen].sum()
    return [Line(column.name, value, rows, records, meaning)]


def missing_lines(
    column: Column, absent: np.ndarray, counts: np.ndarray, no_row: np.ndarray
) -> list[Line]:
    """Each missing code, and who says that it is one. `no_row` marks subjects who have none."""
    if not absent.any():
        return []
    lost = column.by_row(absent)[no_row].sum()
    rows = np.flatnonzero(column.by_row(absent) & ~no_row)
    gone = column.take(rows)
    sources = np.select([gone.declared, gone.missing_by_default], ["file", "default"], "study")
    lines = _lines(gone, np.ones(len(sources), bool), sources, counts[rows])
    lines += [Line(column.name, "(no row)", 0, lost, "absent")] if lost else []
    return [line._replace(meaning="missing", source=line.meaning) for line in lines]


def event_lines(
    column: Column, event: np.ndarray, absent: np.ndarray, counts: np.ndarray
) -> list[Line]:
    return _lines(column, ~absent, np.where(event, "event", "nonevent")[~absent], counts)


def summary_lines(column: Column, use: str, absent: np.ndarray, counts: np.ndarray) -> list[Line]:
    """All values as one, to show no record."""
    return _summary(column, ~absent, f"({use})", use, counts)


def label_lines(
    column: Column,
    groups: pd.Categorical,
    counts: np.ndarray,
    people: np.ndarray,
    least: int | None,
) -> list[Line]:
    """Each spelling under its group. With no `least` the labels are ids, and none is shown."""
    group, size = groups.codes.astype(int), len(groups.categories)
    sizes = whole_sums(group + 1, column.sums(people), size + 1)[1:]
    hidden = np.ones(size, bool) if least is None else too_few(sizes, least)
    spellings = pa.table({"group": group, "value": column.values}).group_by(["group", "value"])
    merged = (
        np.bincount(spellings.aggregate([])["group"].to_numpy() + 1, minlength=size + 1)[1:] > 1
    )
    listed = ~hidden & (merged | (size <= MAX_LISTED))
    withheld = hidden & (least is not None)

    def values(of_groups: np.ndarray) -> np.ndarray:
        return np.append(of_groups, False)[group]

    # A group may be called "missing" without being so.
    reserved = ["missing", "event", "nonevent", "where", "absent", "withheld", "merged"]
    names = groups.categories[group[values(listed)]]
    names = names.where(~names.isin(reserved), names + " (a label)")
    unlisted = merged & hidden
    return [
        *_lines(column, values(listed), names, counts),
        *_summary(column, values(~listed & ~withheld), "(label)", "label", counts),
        *_summary(column, values(withheld), count(withheld.sum(), "label"), "withheld", counts),
        *_summary(column, values(unlisted), count(unlisted.sum(), "label"), "merged", counts),
    ]

"""The lines of coding.csv: each raw value, how many rows had it, and what it was taken to mean."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fourfold.inputs.column import Column
from fourfold.inputs.spelling import natural_order, texts


class Line(NamedTuple):
    column: str
    value: str
    rows: int
    records: int | None
    meaning: str


def lines_of(
    name: str, value: pa.Array, meaning: pa.Array, rows: np.ndarray, records: np.ndarray
) -> list[Line]:
    """One line for each value that some row holds, in the order of their meanings."""
    sums: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros(2, np.int64))
    held = rows > 0
    pairs = zip(meaning.filter(held).to_pylist(), value.filter(held).to_pylist(), strict=True)
    for pair, counts in zip(pairs, np.column_stack([rows, records])[held], strict=True):
        sums[pair] += counts
    lines = [
        Line(name, spelling, int(counts[0]), int(counts[1]), sense)
        for (sense, spelling), counts in sorted(sums.items())
    ]
    return [lines[index] for index in natural_order(texts(line.meaning for line in lines))]


def with_labels(column: Column) -> pa.Array:
    """Values as the file has them, each followed by its declared label."""
    if not column.codebook.labels:
        return column.values
    pairs = zip(column.values.to_pylist(), column.labelled.to_pylist(), strict=True)
    return texts(value if value == label else f"{value} = {label}" for value, label in pairs)

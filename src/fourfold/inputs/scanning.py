"""One pass over a file, which keeps of each batch of rows only what is needed later."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.inputs.asides import is_units_row
from fourfold.inputs.column import Codebook, Column, NumberColumn, as_text, read_numbers
from fourfold.inputs.numerals import GrowingReading, Reading
from fourfold.inputs.source import (
    MAX_ROWS,
    Source,
    check_size,
    columns_to_show,
    locate,
    wanted_first,
)
from fourfold.inputs.spelling import flags, texts, whole

TAIL_ROWS = 20_000  # totals are looked for among these


class Scanned(NamedTuple):
    columns: dict[str, Column]
    empty: np.ndarray  # the positions of empty rows
    last: list[Column]  # the last of the other rows, in the wanted and the leading columns


class _Batch(NamedTuple):
    cells: Sequence[pa.Array]
    parts: dict[str, Column]
    readings: dict[str, Reading]
    empty: np.ndarray
    filled: int  # how many rows are not empty


def scan(
    source: Source,
    reopen: Callable[[], Source],
    wanted: Sequence[str],
    numbers: Sequence[str | None],
) -> Scanned:
    """Of the wanted columns, those in `numbers` are held as numbers and not as text."""
    positions = locate(source.names, wanted)
    books = {name: source.codebooks.get(place, Codebook()) for name, place in positions.items()}
    growing = {
        name: GrowingReading() for name in wanted if name in numbers and not books[name].labels
    }
    parts: dict[str, list[Column]] = {name: [] for name in wanted if name not in growing}
    shown = columns_to_show(source.names, positions)
    every = wanted_first(source.names, positions.values())

    def digest(cells: Sequence[pa.Array]) -> _Batch:
        columns = {name: Column.of(cells[positions[name]]) for name in parts}
        readings = {name: read_numbers(cells[positions[name]]) for name in growing}
        empty = np.zeros(len(cells[every[0]]), bool)
        if not any(column.surely_filled() for column in columns.values()) and all(
            np.isnan(reading.values).any() for reading in readings.values()
        ):
            empty = _empty_rows(len(empty), (cells[place] for place in every))
        return _Batch(cells, columns, readings, empty, int(np.count_nonzero(~empty)))

    rows, empties = 0, [np.zeros(0, int)]
    tail: deque[_Batch] = deque()
    for batch in source.scan(digest):
        if not rows and is_units_row(batch.cells, positions.values(), shown):
            raise DataError(
                f"row {source.first_row} has only words, above columns of numbers. "
                "If it holds units or a second header, delete it."
            )
        for name, part in batch.parts.items():
            parts[name].append(part)
        for name, reading in batch.readings.items():
            growing[name].append(reading)
        empties.append(rows + np.flatnonzero(batch.empty))
        check_size(rows := rows + len(batch.empty), MAX_ROWS, "rows")
        if batch.filled:
            tail.append(batch)
        while sum(later.filled for later in list(tail)[1:]) >= TAIL_ROWS:
            tail.popleft()
    columns = {
        name: NumberColumn(growing[name].done(), partial(_text, reopen, place), books[name])
        if name in growing
        else Column.joined(parts.pop(name) or [Column(texts([]))], books[name])
        for name, place in positions.items()
    }
    last = [_last_rows(tail, place) for place in shown if tail]
    return Scanned(columns, np.concatenate(empties), last)


def _text(reopen: Callable[[], Source], place: int) -> pa.ChunkedArray:
    return pa.chunked_array(reopen().scan(lambda cells: as_text(cells[place])))


def _last_rows(tail: Iterable[_Batch], place: int) -> Column:
    cells = pa.chunked_array(
        as_text(batch.cells[place].filter(~batch.empty)[-TAIL_ROWS:]) for batch in tail
    )
    return Column.of(whole(cells[-TAIL_ROWS:]))


def _empty_rows(length: int, cells: Iterable[pa.Array]) -> np.ndarray:
    empty = np.ones(length, bool)
    for column in cells:
        part = column if empty.all() else column.filter(empty)
        if part.type in (pa.string(), pa.large_string()):
            blank = pc.equal(pc.binary_length(pc.ascii_trim_whitespace(part)), 0)
        else:
            blank = part.is_null(nan_is_null=True)
        if not pc.any(blank := blank.fill_null(True)).as_py():
            return np.zeros(length, bool)
        empty[np.flatnonzero(empty)] = flags(blank)
    return empty

"""From a grid of cells to the wanted columns, with each row that is no record set aside."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.inputs.coding import Line
from fourfold.inputs.column import Column
from fourfold.inputs.non_records import blank_end, check_stubs, check_units, count_notes
from fourfold.inputs.source import MAX_ROWS, Source, check_size, locate
from fourfold.inputs.spelling import flags
from fourfold.inputs.totals import Totals
from fourfold.inputs.vocabulary import Data

LEADING_COLUMNS = 20  # the label of a row of totals is looked for among these
TAIL_ROWS = 20_000  # and totals among these


class Table(NamedTuple):
    columns: dict[str, Column]
    set_aside: dict[str, int]  # how many other rows, by reason
    criteria: Sequence[Line] = ()  # what chose its rows
    lost: int = 0  # so many of the last rows stand for subjects who have none

    @property
    def rows(self) -> np.ndarray:
        return next(iter(self.columns.values())).rows

    def without(self, rows: np.ndarray, reason: str) -> "Table":
        if not rows.any():
            return self
        columns = {name: column.take(~rows) for name, column in self.columns.items()}
        aside = self.set_aside | {reason: self.set_aside.get(reason, 0) + int(rows.sum())}
        return self._replace(columns=columns, set_aside=aside)


def read_table(
    source: Source,
    data: Data,
    wanted: Sequence[str],
    ids: Sequence[str] = (),
    varied: Collection[object] = (),
) -> Table:
    """The `wanted` columns and the `ids`. Columns in `varied` have few repeated values."""
    places = locate(source.names, [*wanted, *ids])
    plain = {places[name] for name in places if name in [*varied, *ids]}
    shown = sorted({*range(len(source.names))[:LEADING_COLUMNS], *places.values()})
    cells, empty, head, tail = _gather(source, shown, set(places.values()), plain)
    stubs = np.array(sorted(source.stubs), int) - source.first_row
    rows = np.arange(source.first_row, source.first_row + len(empty) + len(stubs), dtype=np.int32)
    rows = np.delete(rows, stubs) if len(stubs) else rows
    columns = {
        name: _described(Column.of(cells[place], rows), name, source, data)
        for name, place in places.items()
    }
    notes = check_stubs(source, rows[~empty][-1])
    aside = {"title row": source.titles, "empty row": len(stubs) - notes, "note row": notes}
    table = Table(columns, aside)
    if len(source.names) == 1:
        return table.without(blank_end(columns[wanted[0]], empty, source.blank_end), "empty row")
    check_units(_block(head, rows[: len(head)]), [shown.index(places[name]) for name in wanted])
    last = np.flatnonzero(~empty[-len(tail) :])[-TAIL_ROWS:]
    end = _block(tail.take(last), rows[-len(tail) :][last])
    return _without_footers(table.without(empty, "empty row"), end, data, wanted)


def _gather(
    source: Source, shown: list[int], places: set[int], plain: set[int]
) -> tuple[dict[int, pa.ChunkedArray], np.ndarray, pa.Table, pa.Table]:
    """The columns at `places`; which rows are empty; the first and last rows of those `shown`."""
    parts: dict[int, list[pa.Array]] = {place: [] for place in places}
    tail: deque[tuple[pa.Table, int]] = deque()
    head, blanks, rows = None, [np.zeros(0, bool)], 0
    for batch in source.read(shown):
        check_size(rows := rows + len(batch[0]), MAX_ROWS, "rows")
        for place, kept in parts.items():
            part = batch[shown.index(place)]
            kept.append(part if place in plain else part.dictionary_encode())
        blanks.append(_blank(batch))
        tail.append((pa.table(batch, list(map(str, shown))), (~blanks[-1]).sum()))
        head = head or tail[-1][0][:50]
        while sum(filled for _, filled in tail) - tail[0][1] >= TAIL_ROWS:
            tail.popleft()
    empty = np.concatenate(blanks)
    if empty.any() and (len(shown) < len(source.names) or source.has_cases):
        empty = _empty_rows(source)
    if empty.all():
        raise DataError("it has no rows of data.")
    cells = {place: pa.chunked_array(kept) for place, kept in parts.items()}
    return cells, empty, head, pa.concat_tables(batch for batch, _ in tail)


def _empty_rows(source: Source) -> np.ndarray:
    """From every column. A data set's blank case is a person, unless all others have an id."""
    blanks, filled = [], np.zeros(len(source.names), int)
    for batch in source.read(list(range(len(source.names)))):
        blanks.append(_blank(batch))
        if source.has_cases:
            filled += [np.count_nonzero(~_blank([cells])) for cells in batch]
    empty = np.concatenate(blanks)
    return empty & (not source.has_cases or filled.max() == np.count_nonzero(~empty))


def _blank(batch: Sequence[pa.Array]) -> np.ndarray:
    rows = np.ones(len(batch[0]), bool)
    for cells in batch:
        if rows.any():
            rows &= flags(pc.equal(pc.binary_length(pc.ascii_trim_whitespace(cells)), 0))
    return rows


def _described(column: Column, name: str, source: Source, data: Data) -> Column:
    """With what the file and the study say of it."""
    places = locate(source.names, [name, *data.read_as, *data.missing])

    def setting(by_column: dict[str, Any]) -> Any:
        return next((by_column[key] for key in by_column if places[key] == places[name]), None)

    column = replace(column, file=data.file, name=name, **source.declares(places[name]))
    column = replace(column, read_as=setting(data.read_as) or (), missing=setting(data.missing))
    column = column.as_labels() if "labels" in column.read_as else column
    labels = {} if "codes" in column.read_as else column.labels
    return replace(column, labels=labels, decimal=column.decimal or data.decimal)


def _block(cells: pa.Table, rows: np.ndarray) -> Column:
    """Several columns as one, whose codes have a place for each."""
    found = Column.of(pa.chunked_array(chain(*(c.chunks for c in cells))).dictionary_encode(), rows)
    return replace(found, codes=found.codes.reshape(-1, len(rows)).T)


def _without_footers(table: Table, end: Column, data: Data, wanted: Sequence[str]) -> Table:
    if notes := count_notes(end):
        table = table.without(table.rows >= end.rows[-notes], "note row")
        end = replace(end, codes=end.codes[:-notes], rows=end.rows[:-notes])
    if data.totals is False:
        return table
    summed = [table.columns[name] for name in ([data.count] if data.count else wanted)]
    totals = Totals(end, summed, data).find()
    return table.without(np.pad(totals, (len(table.rows) - len(totals), 0)), "totals row")

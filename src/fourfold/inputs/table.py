"""From a grid of cells to the wanted columns, with each row that is no record set aside."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.inputs.column import Column
from fourfold.inputs.non_records import Totals, blank_end, check_stubs, check_units, count_notes
from fourfold.inputs.source import MAX_ROWS, Codebook, Source, check_size, locate
from fourfold.inputs.spelling import among, flags, texts
from fourfold.inputs.vocabulary import Data

LEADING_COLUMNS = 20  # the label of a row of totals is looked for among these
TAIL_ROWS = 20_000  # and totals among these


class Table(NamedTuple):
    columns: dict[str, Column]
    set_aside: dict[str, int]  # how many other rows, by reason

    @property
    def rows(self) -> np.ndarray:
        return next(iter(self.columns.values())).rows

    def without(self, rows: np.ndarray, reason: str) -> "Table":
        if not rows.any():
            return self
        kept = np.flatnonzero(~rows)
        columns = {name: column.take(kept) for name, column in self.columns.items()}
        aside = self.set_aside.get(reason, 0) + len(rows) - len(kept)
        return Table(columns, self.set_aside | {reason: aside})


def read_table(
    source: Source,
    data: Data,
    wanted: Sequence[str],
    ids: Sequence[str],
    varied: Collection[object],
) -> Table:
    """The `wanted` columns and the `ids`. Columns in `varied` have few repeated values."""
    places = locate(source.names, [*wanted, *ids])
    plain = {places[name] for name in places if name in [*varied, *ids]}
    cells, empty, head, tail = _gather(source, list(places.values()), plain)
    stubs = np.array(sorted(source.stubs), int) - source.first_row
    rows = np.delete(np.arange(len(empty) + len(stubs), dtype=np.int32), stubs) + source.first_row
    columns = {}
    for name, place in places.items():
        column = Column.of(cells[place], rows)
        columns[name] = _described(replace(column, name=name), place, source, data)
    notes = check_stubs(source, rows[~empty])
    aside = {"title row": source.titles, "empty row": len(stubs) - notes, "note row": notes}
    table = Table(columns, aside)
    if len(source.names) == 1:
        table = table.without(blank_end(columns[wanted[0]], empty, source.blank_end), "empty row")
    else:
        table = table.without(empty, "empty row")
    if not len(table.rows):
        raise DataError("it has no rows of data.")
    if len(source.names) == 1:
        return table
    check_units(head, [places[name] for name in wanted], source.first_row)
    start = len(empty) - len(tail[0])
    last = np.flatnonzero(~empty[start:])[-TAIL_ROWS:]
    tail = [each.take(last).dictionary_encode() for each in tail]
    return _without_footers(table, [Column.of(c, rows[start:][last]) for c in tail], data, wanted)


def _gather(
    source: Source, places: list[int], plain: set[int]
) -> tuple[dict[int, pa.ChunkedArray], np.ndarray, dict[int, pa.Array], list[pa.ChunkedArray]]:
    """These columns; which rows are empty; and the first and last rows of the leading columns."""
    shown = sorted({*range(len(source.names))[:LEADING_COLUMNS], *places})
    parts: dict[int, list[pa.Array]] = {place: [] for place in places}
    head: dict[int, pa.Array] = {}
    tail: deque[tuple[Sequence[pa.Array], int]] = deque()
    blanks, rows = [np.zeros(0, bool)], 0
    for batch in source.read(shown):
        check_size(rows := rows + len(batch[0]), MAX_ROWS, "rows")
        for place, kept in parts.items():
            part = batch[shown.index(place)]
            kept.append(part if place in plain else part.dictionary_encode())
        head = head or {place: cells[:50] for place, cells in zip(shown, batch, strict=True)}
        blanks.append(_blank(batch))
        tail.append((batch, (~blanks[-1]).sum()))
        while sum(filled for _, filled in tail) - tail[0][1] >= TAIL_ROWS:
            tail.popleft()
    empty = np.concatenate(blanks)
    if empty.any() and (len(shown) < len(source.names) or source.has_cases):
        empty = _empty_rows(source)
    cells = {place: pa.chunked_array(kept or [texts([])]) for place, kept in parts.items()}
    last = [pa.chunked_array(each) for each in zip(*(batch for batch, _ in tail), strict=True)]
    return cells, empty, head, last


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


def _described(column: Column, place: int, source: Source, data: Data) -> Column:
    """With what the file and the study say of it."""

    def setting(by_column: dict) -> list | None:
        places = locate(source.names, list(by_column))
        return next((by_column[name] for name in by_column if places[name] == place), None)

    book, read_as = source.codebooks.get(place, Codebook()), setting(data.read_as) or []
    values, labels = column.values, None
    declared = among(values, book.missing) if book.missing else column.declared
    for low, high in book.missing_ranges:
        declared = declared | (column.reading.values >= low) & (column.reading.values <= high)
    if book.labels and "codes" not in read_as:
        labels = texts(book.labels.values()).take(pc.index_in(values, texts(book.labels)))
    if labels is not None and "labels" in read_as:
        values, labels, book = pc.coalesce(labels, values), None, Codebook()
    return replace(
        column,
        values=values,
        labels=labels,
        declared=declared,
        file=data.file,
        decimal=book.decimal or data.decimal,
        doubt_points=source.doubt_points,
        read_as=read_as,
        missing=setting(data.missing),
    )


def _without_footers(table: Table, last: list[Column], data: Data, wanted: Sequence[str]) -> Table:
    if notes := count_notes(last):
        table = table.without(table.rows >= table.rows[-notes], "note row")
        last = [column.take(np.arange(len(column) - notes)) for column in last]
    if data.totals is False:
        return table
    amounts = [table.columns[name] for name in ([data.count] if data.count else wanted)]
    totals = Totals(last, amounts, counted=bool(data.count), vouched=bool(data.totals)).find()
    return table.without(np.pad(totals, (len(table.rows) - len(totals), 0)), "totals row")

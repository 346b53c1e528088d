"""The wanted columns of a file in any format, with each row that is no record set aside."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from fourfold.core.errors import DataError
from fourfold.core.parallel import in_parallel
from fourfold.inputs.asides import Totals, count_notes
from fourfold.inputs.column import Column
from fourfold.inputs.datasets import read_parquet, read_statistical
from fourfold.inputs.delimited import read_delimited
from fourfold.inputs.scanning import scan
from fourfold.inputs.source import MAX_BYTES, Source, check_size, is_note
from fourfold.inputs.spelling import among, listing, quoted
from fourfold.inputs.vocabulary import Data


@dataclass
class Table:
    columns: dict[str, Column]
    first_row: int  # the file's own number for it
    doubt_points: bool
    set_aside: dict[str, int] = field(default_factory=dict)  # how many other rows, by reason
    gaps: list[np.ndarray] = field(default_factory=list)  # the positions dropped, step by step

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def copy(self) -> "Table":
        return replace(
            self, columns={**self.columns}, set_aside={**self.set_aside}, gaps=[*self.gaps]
        )

    def drop(self, positions: np.ndarray, reason: str) -> None:
        """Set these rows aside. The positions ascend."""
        if not len(positions):
            return
        rows: np.ndarray | slice = slice(len(self) - len(positions))
        if positions[0] < len(self) - len(positions):
            rows = np.ones(len(self), bool)
            rows[positions] = False
        kept = in_parallel(lambda column: column.keep(rows), self.columns.values())
        self.columns = dict(zip(self.columns, kept, strict=True))
        self.gaps.append(positions)
        self.set_aside[reason] = self.set_aside.get(reason, 0) + len(positions)

    def row_numbers(self, positions: np.ndarray) -> np.ndarray:
        """The file's own numbers for these rows."""
        for gaps in reversed(self.gaps):
            positions = positions + np.searchsorted(gaps - np.arange(len(gaps)), positions, "right")
        return positions + self.first_row

    def last_numbers(self, count: int) -> np.ndarray:
        return self.row_numbers(np.arange(len(self) - count, len(self)))


def read_table(
    data: Data, folder: Path, wanted: Sequence[str], numbers: Sequence[str | None]
) -> Table:
    try:
        return _read(partial(_open, folder / data.file, data, wanted), data, wanted, numbers)
    except DataError as error:
        raise DataError(f"{data.file}: {error}") from None
    except OSError as error:
        problem = error.strerror or error
        raise DataError(f"{data.file}: it cannot be read ({problem}). Check `file`.") from None


def _open(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    check_size(path.stat().st_size, MAX_BYTES, "bytes")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        from fourfold.inputs.workbooks import read_workbook

        return read_workbook(path, data, wanted)
    if data.sheet is not None:
        raise DataError("it is no workbook. Remove `sheet`.")
    if suffix in (".parquet", ".pq"):
        return read_parquet(path, data, wanted)
    if suffix in (".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"):
        return read_statistical(path, data, wanted)
    return read_delimited(path, data, wanted)


def _read(
    open_: Callable[[], Source], data: Data, wanted: Sequence[str], numbers: Sequence[str | None]
) -> Table:
    source = open_()
    columns, empty, last = scan(source, open_, wanted, numbers)
    table = Table(columns, source.first_row, source.doubt_points, {"title row": source.titles})
    table.gaps.append(np.array(sorted(source.stubs), int) - source.first_row)
    width, length = len(source.names), len(table)
    if width > 1:
        table.drop(empty, "empty row")
    _account_for_stubs(table, source)
    if len(empty) == length and (width > 1 or length == (source.blank_end or 0)):
        raise DataError("it has no rows of data.")
    if width > 1:
        _drop_footers(table, last, data)
    elif source.blank_end is not None:
        _drop_blank_end(table, empty, source.blank_end)
    return table


def _account_for_stubs(table: Table, source: Source) -> None:
    """A row of one cell in a wider table is empty, a note or cut short."""
    stubs = {number: text for number, text in source.stubs.items() if text}
    last = table.last_numbers(1)[0] if len(table) else 0
    set_apart = min((number for number in stubs if number > last), default=0) > last + 1
    for number, text in stubs.items():
        if not is_note(text, set_apart=set_apart and number > last):
            raise DataError(
                f"row {number} has 1 cell where {len(source.names)} are expected: {quoted(text)}. "
                "Give each row a cell for every column."
            )
    empty = table.set_aside.get("empty row", 0) + len(source.stubs) - len(stubs)
    table.set_aside |= {"empty row": empty, "note row": len(stubs)}


def _drop_blank_end(table: Table, empty: np.ndarray, blank_end: int) -> None:
    """With one column, a blank line among the values is a missing value and not an empty row."""
    if len(empty) > blank_end:
        column = next(iter(table.columns.values()))
        written = column.missing_by_default() & ~among(column.keys, [""])
        double_spaced = 4 < len(table) <= 2 * np.count_nonzero(empty % 2 == 0)
        if blank_end or written.any() or double_spaced:
            blanks = listing(table.row_numbers(empty[:8]), len(empty))
            raise DataError(
                f"it has one column, so its blank rows ({blanks}) may be missing values or "
                "empty rows. Write NA in the first kind and delete the second."
            )
    table.drop(np.arange(len(table) - blank_end, len(table)), "empty row")


def _drop_footers(table: Table, last: list[Column], data: Data) -> None:
    size = len(last[0])
    if notes := count_notes(last, table.last_numbers(size)):
        table.drop(np.arange(len(table) - notes, len(table)), "note row")
        size -= notes
        last = [column.keep(slice(size)) for column in last]
    amounts = [table.columns[data.count]] if data.count else list(table.columns.values())
    totals = Totals(last, amounts, table.last_numbers(size), counted=data.count is not None).find()
    table.drop(len(table) - size + np.flatnonzero(totals), "totals row")

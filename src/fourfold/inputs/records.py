"""The one reader: a file's records, coded as the study says, with an account of every row."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.inputs.coding import Line, lines_of, with_labels
from fourfold.inputs.column import Column
from fourfold.inputs.numerals import Reading
from fourfold.inputs.spelling import (
    MISSING,
    among,
    keys,
    keys_of,
    listing,
    natural_order,
    quoted,
    texts,
    tidy,
)
from fourfold.inputs.table import Table, read_table
from fourfold.inputs.vocabulary import Arm, Binary, Counts, Data, Value

MAX_COUNT = 10**15  # of a column's sum, so that floats hold every count exactly
MAX_LISTED = 1000  # with more labels than this, a column is summarised in the coding

_NONE = np.zeros(0, bool)
_NINES = [10**digits - 1 for digits in range(1, 8)]
_YES = ("1", "yes", "y", "true")
_NO = ("0", "no", "n", "false")


def read_records(
    data: Data, folder: Path, columns: Sequence[str], *, numbers: Sequence[str | None] = ()
) -> "Records":
    """Read `columns` of the rows that `data.where` keeps. `data.file` is relative to `folder`.

    Columns that should hold a number in every row are read faster if `numbers` names them.
    """
    wanted = [*columns, *([data.count] if data.count else []), *data.where]
    return Records(data, read_table(data, folder, list(dict.fromkeys(wanted)), numbers))


class Records:
    """The kept rows of a file. Each method codes one column and gives one value a row."""

    def __init__(self, data: Data, table: Table) -> None:
        self.file = data.file
        self._data, self._unfiltered, self._table = data, table, table.copy()
        self._coded: dict[tuple[str, str], list[Line]] = {}
        self._named: dict[str, list[Value]] = {}
        for name, values in data.where.items():
            self._filter(name, values)
        self.counts, self.total = np.broadcast_to(np.int64(1), len(self)), len(self)
        if data.count:
            self.counts = self._whole(data.count)
            self.total = int(self.counts.sum())
            self._summarise(data.count, "count")
        self.repeated = bool(data.count and (self.counts != 1).any())

    def __len__(self) -> int:
        return len(self._table)

    def unfiltered(self) -> "Records":
        """The records as they would be without `where`."""
        return Records(self._data.model_copy(update={"where": {}}), self._unfiltered)

    def binary(self, spec: Binary, *, allow_missing: bool = True) -> np.ndarray:
        """1 for an event, 0 for a nonevent and NaN for a missing value."""
        name, column = spec.column, self._column(spec.column)
        event, nonevent = column.named(spec.event), column.named(spec.nonevent)
        twice = event.astype(int) + nonevent + column.named(spec.missing) > 1
        self._refuse(twice, name, "has two meanings in the study", "Give each value one.")
        missing = self._missing(name, spec.missing) & ~event & ~nonevent
        yes, no = _unnamed_words(spec)
        for spelling in (column.label_keys, column.keys):  # "1 = No" is no event
            open_ = ~(event | nonevent | missing)
            event |= open_ & among(spelling, yes)
            nonevent |= open_ & among(spelling, no)
        self._refuse(
            ~(event | nonevent | missing),
            name,
            "is neither an event, a nonevent nor a missing code",
            "Correct the file, or list the value under `event`, `nonevent` or `missing`.",
        )
        self._refuse_missing(missing, name, allow_missing)
        meaning = texts(["nonevent", "event", "missing"]).take(event + 2 * missing)
        self._record(name, "binary", with_labels(column), meaning)
        return column.by_row(np.where(missing, np.float32("nan"), event))

    def numbers(
        self, column: str, *, missing: Sequence[Value] = (), allow_missing: bool = False
    ) -> np.ndarray:
        """Finite numbers, and NaN for a missing value."""
        values, absent, unread = self._numbers(column, missing, self._table.doubt_points)
        remedy = f"Correct the file{', or list the value as a missing code' * allow_missing}."
        self._refuse(unread, column, "is not a number", remedy)
        self._refuse_missing(absent, column, allow_missing)
        self._summarise(column, "number", absent)
        return self._column(column).by_row(values)

    def measurements(self, column: str, missing: Sequence[Value]) -> np.ndarray:
        """Numbers for which the study can list missing codes, and may have forgotten to."""
        values = self.numbers(column, missing=missing, allow_missing=True)
        if not missing:
            self.refuse(
                _stray_codes(values),
                column,
                "lies far from all other values, and looks like a missing code",
                "List it under `missing`. If it is a real value, list `NA` there instead.",
            )
        return values

    def whole_numbers(self, column: str) -> np.ndarray:
        """Counts: whole, not negative and never missing."""
        counts = self._whole(column)
        self._summarise(column, "count")
        return counts

    def across(self, spec: Counts) -> np.ndarray:
        """Events, nonevents and missing outcomes: three counts a row."""
        counts = np.zeros((len(self), 3), np.int64)
        for index, name in enumerate(spec.columns):
            counts[:, index] = self.whole_numbers(name)
        return counts

    def labels(
        self,
        column: str,
        *,
        missing: Sequence[Value] = (),
        allow_missing: bool = False,
        private: bool = False,
    ) -> pd.Categorical:
        """Groups in natural order, each under its commonest spelling."""
        return self._labelled(column, self._groups(column, missing, allow_missing, private))

    def _labelled(self, name: str, groups: pd.Categorical) -> pd.Categorical:
        codes = self._column(name).by_row(groups.codes)
        return pd.Categorical.from_codes(codes, dtype=groups.dtype, validate=False)

    def _groups(
        self, column: str, missing: Sequence[Value], allow_missing: bool, private: bool
    ) -> pd.Categorical:
        """The group of each spelling."""
        cells = self._table.columns[column] = self._column(column).distinct()
        absent = self._missing(column, missing)
        self._refuse_missing(absent, column, allow_missing)
        key = keys(cells.values, identifiers=True) if private else cells.label_keys
        groups = pc.if_else(absent, None, key).dictionary_encode()
        rank = np.append(np.argsort(natural_order(groups.dictionary)), -1)
        group = rank[groups.indices.fill_null(-1).to_numpy()].astype(np.int32)
        names = _commonest(tidy(cells.values if private else cells.labelled), group, cells)
        if private or len(names) > MAX_LISTED:
            self._summarise(column, "label", absent)
        else:
            # A group may be called "missing" without being so.
            shown = pc.replace_substring_regex(names, "^missing$", "missing (a label)")
            meaning = shown.take(pa.array(group, mask=absent)).fill_null("missing")
            self._record(column, "label", with_labels(cells), meaning)
        return pd.Categorical.from_codes(group, pd.Index(names.to_pandas()))

    def arms(self, spec: Arm) -> pd.Categorical:
        """Labels, with the reference first."""
        self._named.setdefault(spec.column, []).append(spec.reference)
        arms = self._groups(spec.column, (), allow_missing=False, private=False)
        reference = self._column(spec.column).named([spec.reference])
        if not reference.any():
            raise DataError(
                f"{self.file}, column {quoted(spec.column)}: no row has the reference "
                f"{quoted(spec.reference)}. The arms are {listing(map(quoted, arms.categories))}."
            )
        first = arms[reference.argmax()]
        arms = arms.reorder_categories([first, *arms.categories.drop(first)])
        return self._labelled(spec.column, arms)

    def is_numeric(self, column: str, missing: Sequence[Value] = ()) -> bool:
        """Whether a column is one of numbers. Typing slips do not make it one of labels."""
        cells = self._column(column)
        present = ~self._missing(column, missing)
        numeric = ~np.isnan(Reading.of(cells.labelled).values[present])
        if numeric.all():
            return bool(present.any())
        # Many numbers and a few words: `numbers` will name the words.
        distinct = cells.label_keys.filter(present)
        numbers, words = (len(pc.unique(distinct.filter(part))) for part in (numeric, ~numeric))
        return numbers >= 10 and numbers > 3 * words

    def refuse(self, mask: np.ndarray, column: str, problem: str, remedy: str) -> None:
        """Stop if `mask` marks any row, naming its value in `column` and its place in the file."""
        if not np.any(mask):
            return
        positions = np.flatnonzero(mask)
        cells = self._column(column)
        found = cells.values.take(cells.codes[positions]).dictionary_encode()
        places, most = [], 8 if len(found.dictionary) <= 8 else 3  # all of them, or examples
        for index, value in enumerate(found.dictionary[:most].to_pylist()):
            rows = self._table.row_numbers(positions[found.indices.to_numpy() == index])
            shown = quoted(value) if value.strip() else "a blank"
            places.append(f"{shown} (row{'s' * (len(rows) > 1)} {listing(rows[:5], len(rows))})")
        raise DataError(
            f"{self.file}, column {quoted(column)}: "
            f"{listing(places, len(found.dictionary))}: {problem.rstrip('.')}. {remedy}"
        )

    def coding(self) -> pd.DataFrame:
        """The account of the file's rows, then each value coded so far and its meaning."""
        aside = {reason: rows for reason, rows in self._table.set_aside.items() if rows}
        account = {"in the file": len(self) + sum(aside.values()), **aside, "used": len(self)}
        lines = [
            Line("", reason, rows, self.total if reason == "used" else None, reason)
            for reason, rows in account.items()
        ]
        coding = pd.DataFrame(chain(lines, *self._coded.values())).astype({"records": "Int64"})
        coding.insert(0, "file", self.file)
        return coding

    def _column(self, name: str) -> Column:
        return self._table.columns[name]

    def _filter(self, name: str, values: list[Value]) -> None:
        column = self._column(name)
        for value in values:
            if not column.named([value]).any():
                present = pc.unique(tidy(column.labelled))
                raise DataError(
                    f"{self.file}, column {quoted(name)}: no row has {quoted(value)}, which "
                    f"`where` asks for. The values are "
                    f"{listing(map(quoted, present[:8].to_pylist()), len(present))}."
                )
        self._named[name] = list(values)
        self._table.drop(np.flatnonzero(column.by_row(~column.named(values))), "filtered out")

    def _missing(self, name: str, codes: Sequence[Value]) -> np.ndarray:
        column = self._column(name)
        default = column.missing_by_default() & ~column.named(self._named.get(name, []))
        return default | column.named(codes)

    def _numbers(
        self, name: str, codes: Sequence[Value], doubt_points: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The number that each spelling stands for; whether it is a missing code; or neither."""
        column = self._column(name)
        decimal = column.codebook.decimal or self._data.decimal
        reading = column.reading
        # A value must not change with `where`, so the rows left out may show the decimal mark.
        if self._data.where and not reading.proven:
            proven = self._unfiltered.columns[name].reading.proven
            reading = reading._replace(proven=proven) if len(proven) == 1 else reading
        values, ambiguous = reading.settled(decimal, doubt_points)
        codes = [*codes, *column.codebook.missing]  # type: ignore[list-item]
        absent = column.in_ranges()
        if codes:
            absent |= np.isin(values, Reading.of(texts(codes)).settled(".").values)
        unread = np.isnan(values)
        words = np.ones(len(values), bool) if column.codebook.labels else unread
        if words.any():
            spelled = column.only(words)
            absent[words] |= spelled.by_row(spelled.named([*MISSING, *codes]))
        if absent.any():
            values = np.where(absent, np.nan, values)
            ambiguous, unread = ambiguous & ~absent, unread & ~absent
        self._refuse(
            ambiguous,
            name,
            "is ambiguous, as the mark may set off thousands or decimals",
            'Under `data`, set `decimal` to the decimal mark: "." or ",".',
        )
        return values, absent, unread

    def _whole(self, name: str) -> np.ndarray:
        column = self._column(name)
        values, _, _ = self._numbers(name, (), doubt_points=True)
        self._refuse(np.isnan(values), name, "is no count", "Write the count, or 0 for none.")
        wrong = (values < 0) | (values != np.floor(values))
        self._refuse(wrong, name, "is not a whole number of 0 or more", "Correct the count.")
        if values @ column.sizes > MAX_COUNT:
            problem = f"brings the total past the limit of {MAX_COUNT:,}"
            self._refuse(values == values.max(), name, problem, "Correct the count.")
        return column.by_row(values.astype(np.int64))

    def _refuse(self, values: np.ndarray, name: str, problem: str, remedy: str) -> None:
        if values.any():
            self.refuse(self._column(name).by_row(values), name, problem, remedy)

    def _refuse_missing(self, missing: np.ndarray, name: str, allowed: bool) -> None:
        if not allowed:
            remedy = "Fill the values in, or leave the rows out with `where`."
            self._refuse(missing, name, "is missing, which this column may not be", remedy)

    def _record(self, name: str, use: str, value: pa.Array, meaning: pa.Array) -> None:
        rows = self._column(name).sizes
        records = self._column(name).sums(self.counts) if self._data.count else rows
        self._coded[name, use] = lines_of(name, value, meaning, rows, records)

    def _summarise(self, name: str, use: str, absent: np.ndarray = _NONE) -> None:
        """Record missing codes one by one, and all other values as one, to show no record."""
        column = self._column(name)
        gone, codes = _NONE, Column(texts([]))
        if absent.any():
            codes = column.keep(gone := column.by_row(absent)).distinct()
        value = pa.concat_arrays([texts([f"({use})"]), with_labels(codes)])
        meaning = texts([use, "missing"]).take(np.minimum(np.arange(len(value)), 1))
        rows = np.append(len(self) - len(codes), codes.sizes)
        records = codes.sums(self.counts[gone])
        records = np.append(self.total - records.sum(), records)
        self._coded[name, use] = lines_of(name, value, meaning, rows, records)


def _stray_codes(values: np.ndarray) -> np.ndarray:
    """Values such as 99 and −999 that lie further from the rest than the rest are wide."""
    nines = np.isin(np.abs(values), _NINES)
    if not nines.any() or not len(rest := values[~nines & ~np.isnan(values)]):
        return np.zeros(len(values), bool)
    reach = max(np.ptp(rest), 6)  # a 9 may well be real among counts of 0 to 3
    return nines & ((values < rest.min() - reach) | (values > rest.max() + reach))


def _unnamed_words(spec: Binary) -> tuple[Sequence[str], Sequence[str]]:
    """The words for event and nonevent that go without saying, given those that the study names."""
    event, nonevent = set(keys_of(spec.event)), set(keys_of(spec.nonevent))
    if event & set(_NO) or nonevent & set(_YES):  # reversed: only a named word's opposite follows
        yes = [no for yes, no in zip(_YES, _NO, strict=True) if yes in nonevent and not event]
        return yes, [yes for yes, no in zip(_YES, _NO, strict=True) if no in event and not nonevent]
    if (not event or event & set(_YES)) and (not nonevent or nonevent & set(_NO)):
        return _YES, _NO
    return (), ()


def _commonest(spelling: pa.Array, group: np.ndarray, column: Column) -> pa.Array:
    """The spelling that most rows of each group have; in a tie, the first in the alphabet."""
    present = group >= 0
    spellings = spelling.filter(present).dictionary_encode()
    which = spellings.indices.to_numpy()
    owner = np.zeros(len(spellings.dictionary), np.int32)
    owner[which] = group[present]
    rows = np.bincount(which, column.sizes[present])
    table = pa.table({"group": owner, "spelling": spellings.dictionary, "rows": rows})
    table = table.sort_by(
        [("group", "ascending"), ("rows", "descending"), ("spelling", "ascending")]
    )
    first = np.diff(table["group"].to_numpy(), prepend=-1) > 0
    return table["spelling"].combine_chunks().filter(first)

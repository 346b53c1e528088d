"""The one reader: a file's records, coded as the study says, with an account of every row.

The way is straight: a file becomes cells (`formats`, `grid`), cells become records (`table`), some
of those count (`selection`), and their values get meanings (`meanings`, `dates`, `groups`).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from fourfold.inputs import disclosure, meanings, selection
from fourfold.inputs.coding import Coded, Line
from fourfold.inputs.column import Column
from fourfold.inputs.dates import is_date, read_dates
from fourfold.inputs.disclosure import Showing
from fourfold.inputs.formats.opening import naming_file, open_source
from fourfold.inputs.groups import group, relabelled
from fourfold.inputs.ids import check_ids
from fourfold.inputs.names import like_ids, locate, name_keys, possible_ids
from fourfold.inputs.spelling import listing, matches, quoted, texts
from fourfold.inputs.table import Table, read_table
from fourfold.inputs.vocabulary import Arm, Binary, Counts, Data, Value

MAX_COUNT = 10**15  # of a column's sum, so that floats hold every count exactly


def read_records(
    data: Data,
    folder: Path,
    columns: Sequence[str],
    *,
    numbers: Sequence[str | None] = (),
    optional: Sequence[str] = (),
    every: bool = False,
    visit: str | None = None,
) -> "Records":
    """Read `columns` of the rows that `data.where` keeps. `data.file` is relative to `folder`.

    Columns of many different numbers are read faster if `numbers` names them. The `optional`
    columns are read if the file has them, and all columns with `every`. A kind that takes a row
    for each visit names the `visit` column.
    """
    named = [*columns, *filter(None, [data.count]), *data.where, *(data.subject or [])]
    with naming_file(data.file):
        source = open_source(data, folder, named)
        places = locate(source.names, [*named, *data.labels])
        unknown = data.subject is None and not data.count
        ids, times = possible_ids(source.names) if unknown else ([], [])
        present = set(name_keys(source.names))
        extra = [name for name in optional if name_keys([name])[0] in present]
        header = [name.strip() for name in source.names if name.strip()]
        wanted = list(dict.fromkeys([*named, *extra, *(header if every else [])]))
        table = read_table(source, data, wanted, [*ids, *times], [*numbers, *ids])
    used = [source.names[places[name]] for name in columns]
    check_ids(table, data, ids, times, used)
    table = table._replace(columns={name: table.columns[name] for name in wanted})
    repeats = all(source.names[places[name]] in used for name in data.subject or [])
    return Records(data, table, header, visit, repeats)


def _by_row(column: Column, groups: pd.Categorical) -> pd.Categorical:
    return pd.Categorical.from_codes(column.by_row(groups.codes), dtype=groups.dtype)


class Records:
    """The kept rows of a file. Each method codes one column and gives one value a row."""

    def __init__(
        self,
        data: Data,
        whole: Table,
        header: list[str],
        visit: str | None,
        repeats: bool,
        everyone: bool = False,
    ) -> None:
        self.file, self.columns = data.file, header
        self._data, self._whole, self._visit, self._repeats = data, whole, visit, repeats
        self._table = selection.select(whole, data, visit=visit, repeats=repeats, everyone=everyone)
        self.absent = np.pad(np.ones(self._table.lost, bool), (len(self) - self._table.lost, 0))
        self._coded: dict[tuple[str, str], Coded | Line] = {}  # by column and use
        self._showings: dict[str, Showing] = {}  # by column of labels
        self._across: dict[str, np.ndarray] = {}
        self.counts = np.broadcast_to(np.int64(1), len(self))
        if data.count:
            self.counts = self.whole_numbers(data.count)
        self.total = int(self.counts.sum())
        self.repeated = bool(data.count and (self.counts != 1).any())

    def __len__(self) -> int:
        return len(self._table.rows)

    def __contains__(self, column: str) -> bool:
        return column in self._table.columns

    def unfiltered(self) -> "Records":
        """The records as they would be without `where`; with `subject`, every subject's."""
        return Records(
            self._data, self._whole, self.columns, self._visit, self._repeats, everyone=True
        )

    @cached_property
    def kept(self) -> np.ndarray:
        """Which of the unfiltered records these are."""
        return np.isin(self.unfiltered()._table.rows, self._table.rows)

    def binary(
        self, spec: Binary, *, allow_missing: bool = True, outcome: bool = True
    ) -> np.ndarray:
        """1 for an event, 0 for a nonevent and NaN for a missing value.

        For a subject with no row, an `outcome` is missing, and a trait is as on their other rows.
        """
        column = self._column(spec.column, spec.missing, outcome=outcome)
        event, absent = meanings.binary(column, spec)
        words = np.where(event[~absent], "event", "nonevent")
        self._record(Coded(column, "binary", absent, words=words), allow_missing)
        return column.by_row(np.where(absent, np.float32("nan"), event))

    def numbers(
        self, column: str, *, missing: Sequence[Value] = (), allow_missing: bool = False
    ) -> np.ndarray:
        """Finite numbers, such as weights or times, and NaN for a missing value."""
        # A few rows are a table of totals, and a weight or a time may well be 9.
        least = 10 if len(self) > 10 else np.inf
        return self._numbers(self._column(column, missing), allow_missing, least)

    def measurements(self, column: str, missing: Sequence[Value] = ()) -> np.ndarray:
        """An outcome in numbers, which may be missing."""
        return self._numbers(self._column(column, missing, outcome=True), True, 0)

    def variable(
        self, column: str, missing: Sequence[Value] = (), factor: bool = False
    ) -> np.ndarray | pd.Categorical:
        """A covariate: numbers, or else labels."""
        cells = self._column(column, missing)
        if not factor and meanings.is_numeric(cells):
            return self._numbers(cells, True, 0)
        if not factor and "factor" not in cells.read_as and is_date(cells):
            remedy = f"Use a number of days. Or, to make each date a level: {cells.ask('factor')}"
            cells.refuse(~meanings.missing(cells), "is a date", remedy)
        return self.labels(column, missing=missing, allow_missing=True)

    def is_numeric(self, column: str, missing: Sequence[Value] = ()) -> bool:
        """Whether a column is one of numbers. Units and slips do not make it one of labels."""
        return meanings.is_numeric(self._column(column, missing))

    def shares(self, column: str, whole: int = 1) -> np.ndarray:
        """Parts of `whole`, and NaN for a missing value. "12.5%" says itself what it is part of."""
        cells = self._column(column)
        percent = matches(cells.values, r"%\s*$")
        if percent.any():
            cells = replace(cells, read_as=[*cells.read_as, "number"])
        values = self._numbers(cells, True, np.inf)
        if whole != 1 and self.file.lower().endswith(".xlsb") and not (values > 1).any():
            problem = "may be shown as a percentage, which a .xlsb file does not tell"
            cells.refuse_rows((values > 0) & ~percent.any(), problem, "Save it as .xlsx.")
        return np.where(cells.by_row(percent), values * whole / 100, values)

    def whole_numbers(self, column: str) -> np.ndarray:
        """Counts: whole, not negative and never missing."""
        cells = replace(self._column(column, outcome=True), doubt_points=True)
        values, absent = meanings.numbers(cells, self._whole.columns[column])
        cells.refuse(np.isnan(values), "is no count", "Write the count, or 0 for none.")
        wrong = (values < 0) | (values != np.floor(values))
        cells.refuse(wrong, "is not a whole number of 0 or more", "Correct the count.")
        if values @ cells.sizes > MAX_COUNT:
            problem = f"brings the total past the limit of {MAX_COUNT:,}"
            cells.refuse(values == values.max(), problem, "Correct the count.")
        self._record(Coded(cells, "count", absent), allow_missing=False)
        return cells.by_row(values.astype(np.int64))

    def across(self, spec: Counts) -> np.ndarray:
        """Events, nonevents and missing outcomes: three counts a row."""
        counts = np.zeros((len(self), 3), np.int64)
        for index, names in enumerate([spec.events, spec.nonevents, spec.missing]):
            for name in names:
                self._across[name] = self.whole_numbers(name)
                counts[:, index] += self._across[name]
        return counts

    def dates(self, column: str, *, allow_missing: bool = False) -> np.ndarray:
        """Dates to the second, and NaT for a missing value."""
        cells = self._column(column)
        values, absent = read_dates(cells), meanings.missing(cells)
        cells.refuse(np.isnat(values) & ~absent, "is not a date", "Write it as in 2024-01-31.")
        self._record(Coded(cells, "date", absent), allow_missing)
        return cells.by_row(np.where(absent, np.datetime64("NaT"), values))

    def labels(
        self,
        column: str,
        *,
        missing: Sequence[Value] = (),
        allow_missing: bool = False,
        private: bool = False,
        outcome: bool = False,
    ) -> pd.Categorical:
        """Groups in natural order. Pass any that will be printed through `shown`.

        Those that are `private` are ids, which stay out of the coding. An `outcome` is missing
        for a subject with no row.
        """
        cells = self._column(column, missing, outcome=outcome)
        return _by_row(cells, self._groups(cells, (), allow_missing, private))

    def arms(self, spec: Arm, *, allow_missing: bool = False) -> pd.Categorical:
        """Labels, with the reference first."""
        cells = self._column(spec.column)
        groups = self._groups(cells, [spec.reference], allow_missing, private=False)
        reference = cells.named([spec.reference]) & (groups.codes >= 0)
        if not reference.any():
            known = f"The arms are {listing(map(quoted, groups.categories))}."
            raise cells.error(f"no row has the reference {quoted(spec.reference)}. {known}")
        first, *others = groups[reference].unique()
        cells.refuse(
            reference & bool(others), "could each be the reference", "Name it by its code."
        )
        arms = _by_row(cells, groups.reorder_categories([first, *groups.categories.drop(first)]))
        two = len(arms.categories) <= 2  # the name of one of two arms is no one's own
        return self.shown(arms, spec.column, named=[*arms.categories] if two else [first])

    def shown(
        self,
        labels: pd.Categorical,
        columns: str | Sequence[str],
        sizes: np.ndarray | None = None,
        *,
        named: Sequence[str] = (),
        alone: bool = False,
    ) -> pd.Categorical:
        """Labels from `columns` as the paper may show them: see `disclosure.Showing`.

        `sizes` are the people in each row, by default the counts that have been read.
        """
        columns = [columns] if isinstance(columns, str) else columns
        showing = Showing(columns, self.people(sizes), named, alone)
        self._showings |= dict.fromkeys(columns, showing)
        if not (hidden := self._hidden(showing, labels)).any():
            return labels
        others = [
            cells
            for name, cells in self._table.columns.items()
            if name not in columns and len(cells.values) <= 100_000
        ]
        return disclosure.withhold(labels, hidden, others)

    def people(self, sizes: np.ndarray | None = None) -> np.ndarray:
        """How many people each row holds: `sizes`, or else the counts that have been read."""
        if sizes is not None:
            return sizes
        return np.sum([*self._across.values()], axis=0) if self._across else self.counts

    def cells(self, column: str) -> np.ndarray:
        """Text that reads back the same: labels for codes, and blanks for declared codes."""
        cells = self._column(column)
        is_scale = not (cells.has_label | cells.missing_by_default).all()
        text = np.array(cells.values if is_scale else cells.labelled, object)
        return cells.by_row(np.where(cells.declared, "", text))

    def refuse(self, mask: np.ndarray, column: str, problem: str, remedy: str) -> None:
        """Stop if `mask` marks any row, naming its value in `column` and its place in the file."""
        self._column(column).refuse_rows(mask, problem, remedy)

    def note(self, column: str, value: str, rows: np.ndarray, meaning: str) -> None:
        """Add a line to the coding, on the rows that the mask `rows` marks."""
        line = Line(column, value, int(rows.sum()), int(self.counts[rows].sum()), meaning)
        self._coded[column, f"{value}: {meaning}"] = line

    def coding(self) -> pd.DataFrame:
        """The account of the file's rows, then each value coded so far and its meaning."""
        aside = {reason: rows for reason, rows in self._table.set_aside.items() if rows}
        used = len(self) - self._table.lost
        account = {"in the file": used + sum(aside.values()), **aside, "used": used}
        lines = [
            Line("", reason, rows, self.total if reason == "used" else None, reason)
            for reason, rows in account.items()
        ]
        lines += chain(self._table.criteria, *map(self._lines, self._coded.values()))
        table = pd.DataFrame(lines).astype({"rows": int, "records": "Int64"})
        table.insert(0, "file", self.file)
        names = {name: self._data.name_of(name) for name in table["column"].unique()}
        return table.assign(label=[names[n] if names[n] != n else "" for n in table["column"]])

    def _column(self, name: str, codes: Sequence[Value] = (), *, outcome: bool = False) -> Column:
        column = self._table.columns[name]
        if codes:  # further missing codes, which a kind's own settings list
            column = replace(column, missing=[*(column.missing or []), *codes])
        return column.blanked(self.absent) if outcome else column

    @cached_property
    def _subjects(self) -> np.ndarray | None:
        """Each row's person, if people have several rows."""
        columns = self._table.columns
        guessed = [n for n in like_ids([*columns], or_plain=False) if n not in self._data.where]
        if names := self._data.subject if self._data.subject is not None else guessed[:1]:
            subject, size = selection.subjects([columns[name] for name in names])
            return subject if 2 < size < len(self) else None
        return None

    def _hidden(self, showing: Showing, labels: pd.Categorical) -> np.ndarray:
        if labels.categories.isin(showing.named).all():
            return np.zeros(len(labels.categories), bool)
        return showing.hidden(labels, self._subjects, self._data.least_shown)

    def _numbers(self, column: Column, allow_missing: bool, least_code: float) -> np.ndarray:
        values, absent = meanings.numbers(column, self._whole.columns[column.name])
        name = column.name
        remedy = (
            f"Correct the file. Or, under `data`, list a code in `missing: {{{name}: [...]}}`, "
            f"drop a unit with `read_as: {{{name}: number}}`, or make a covariate a factor with "
            f"`read_as: {{{name}: factor}}`."
        )
        column.refuse(np.isnan(values) & ~absent, "is not a number", remedy)
        meanings.check_codes(column, values, least_code)
        self._record(Coded(column, "number", absent), allow_missing)
        return column.by_row(values)

    def _groups(
        self, column: Column, named: Sequence[Value], allow_missing: bool, private: bool
    ) -> pd.Categorical:
        """The group of each value."""
        name, asked = column.name, self._data.where.get(column.name)
        absent = meanings.missing(column, [*named, *(asked if isinstance(asked, list) else [])])
        dated = name == self._visit or {"day-first", "month-first"} & {*column.read_as}
        if dated and is_date(column):
            days = (str(day).removesuffix("T00:00:00") for day in read_dates(column))
            groups = group(replace(column, values=texts(days)), absent)
        else:
            groups = group(column, absent, ids=private)
        words = {key.casefold(): label.values for key, label in self._data.labels.items()}
        groups = relabelled(groups, column, words.get(name.casefold(), {}))
        self._record(Coded(column, "label", absent, groups=groups, private=private), allow_missing)
        return groups

    def _record(self, coded: Coded, allow_missing: bool) -> None:
        """Note a column for the coding, whose lines depend on counts that may not be read yet."""
        if not allow_missing:
            remedy = "Fill the values in, or leave the rows out with `where`."
            coded.column.refuse(coded.absent, "is missing, which this column may not be", remedy)
        self._coded[coded.column.name, coded.use] = coded

    def _lines(self, coded: Coded | Line) -> list[Line]:
        if isinstance(coded, Line):
            return [coded]
        hidden, name = None, coded.column.name
        if coded.groups is not None and not coded.private:
            showing = self._showings.get(name) or Showing([name], self.people())
            hidden = self._hidden(showing, _by_row(coded.column, coded.groups))
        return coded.lines(self.counts, hidden, self._table.lost)

"""A column of a file, held so that each spelling is given its meaning once and not once a row."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.cells import whole_sums
from fourfold.core.errors import DataError
from fourfold.inputs.numerals import Reading
from fourfold.inputs.spelling import MISSING, among, flags, keys, listing, quoted, texts, unpadded


@dataclass(frozen=True, eq=False)
class Column:
    """Row i holds `values[codes[i]]`. A spelling may stand in `values` more than once."""

    values: pa.Array
    codes: np.ndarray
    rows: np.ndarray  # the file's own number for each row
    declared: np.ndarray  # which values the file declares missing
    labels: pa.Array | None = None  # the file's label for each value, or null
    file: str = ""
    name: str = ""
    decimal: str | None = None
    doubt_points: bool = False  # may 1.234 be a thousand and more?
    read_as: Collection[str] = ()
    missing: Sequence[object] | None = None  # the study's codes

    @classmethod
    def of(cls, cells: pa.ChunkedArray, rows: np.ndarray) -> "Column":
        """Dictionary-encoded cells share their values. Plain ones each have their own."""
        values = cells.combine_chunks()
        if pa.types.is_dictionary(values.type):
            values, indices = values.dictionary, values.indices.to_numpy()
            codes = indices.astype(np.min_scalar_type(-1 - len(values)))
        else:
            codes = np.arange(len(values), dtype=np.int32)
        return cls(values, codes, rows, np.zeros(len(values), bool))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, positions: np.ndarray) -> "Column":
        """Only these rows, and only the values that they hold."""
        codes = self.codes[positions]
        held = np.bincount(codes, minlength=len(self.values)) > 0
        return replace(
            self,
            values=self.values.filter(held),
            codes=(np.cumsum(held) - 1).astype(codes.dtype)[codes],
            rows=self.rows[positions],
            declared=self.declared[held],
            labels=None if self.labels is None else self.labels.filter(held),
        )

    def blanked(self, rows: np.ndarray) -> "Column":
        """With nothing in these rows."""
        if not rows.any():
            return self
        labels = self.labels and pa.concat_arrays([self.labels, pa.nulls(1, self.labels.type)])
        return replace(
            self,
            values=pa.concat_arrays([self.values, texts([""])]),
            codes=np.where(rows, np.int32(len(self.values)), self.codes),
            declared=np.append(self.declared, False),
            labels=labels,
        ).take(np.arange(len(self)))

    def by_row(self, of_values: np.ndarray) -> np.ndarray:
        return of_values[self.codes]

    @cached_property
    def sizes(self) -> np.ndarray:
        """For each value, how many rows hold it."""
        return np.bincount(self.codes, minlength=len(self.values))

    def sums(self, counts: np.ndarray) -> np.ndarray:
        """For each value, the sum of the counts of the rows that hold it."""
        if (counts == 1).all():
            return self.sizes
        return whole_sums(self.codes, counts, len(self.values))

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.values)

    @cached_property
    def has_label(self) -> np.ndarray:
        unlabelled = np.zeros(len(self.values), bool)
        return unlabelled if self.labels is None else flags(self.labels.is_valid())

    @cached_property
    def labelled(self) -> pa.Array:
        """Each value's label, or the value itself."""
        return self.values if self.labels is None else pc.coalesce(self.labels, self.values)

    def keyed(self, text: pa.Array) -> pa.Array:
        """One spelling for all that count as one value of this column."""
        return unpadded(text) if "exact" in self.read_as else keys(text)

    @cached_property
    def keys(self) -> pa.Array:
        return self.keyed(self.values)

    @cached_property
    def label_keys(self) -> pa.Array:
        return self.keys if self.labels is None else self.keyed(self.labelled)

    @cached_property
    def missing_by_default(self) -> np.ndarray:
        return among(keys(self.values) if "exact" in self.read_as else self.keys, MISSING) | (
            self.declared
        )

    def named(self, names: Sequence[object]) -> np.ndarray:
        """Which values are among `names`, by code or by label."""
        found = np.zeros(len(self.values), bool)
        for name, key in zip(names, self.keyed(texts(names)).to_pylist(), strict=True):
            by_code, by_label = among(self.keys, [key]), among(self.label_keys, [key])
            if by_code.any() and (by_label & ~by_code).any():
                problem = f"{quoted(name)} is the code of one and the label of another"
                self.refuse(by_code | by_label, problem, self.ask("codes", "labels"))
            found |= by_code | by_label
        return found

    def spelled(self) -> pa.Array:
        """Values as the file has them, each followed by its label."""
        if self.labels is None:
            return self.values
        pairs = zip(self.values.to_pylist(), self.labelled.to_pylist(), strict=True)
        return texts(value if value == label else f"{value} = {label}" for value, label in pairs)

    def ask(self, *ways: str) -> str:
        """The remedy where the column can be read in several ways."""
        choices = " or ".join(f"`read_as: {{{self.name}: {way}}}`" for way in ways)
        return f"Under `data`, set {choices}."

    def refuse(self, values: np.ndarray, problem: str, remedy: str) -> None:
        """Stop if `values` marks any of the column's values."""
        if values.any():
            self.refuse_rows(self.by_row(values), problem, remedy)

    def refuse_rows(self, rows: np.ndarray, problem: str, remedy: str) -> None:
        """Stop if `rows` marks any row, naming its value and its place in the file."""
        if not np.any(rows):
            return
        wrong = self.take(np.flatnonzero(rows))
        found = wrong.spelled().take(wrong.codes).dictionary_encode()
        places, most = [], 8 if len(found.dictionary) <= 8 else 3  # all of them, or examples
        for index, value in enumerate(found.dictionary[:most].to_pylist()):
            numbers = wrong.rows[found.indices.to_numpy() == index]
            shown = quoted(value) if value.strip() else "a blank"
            noun = "row" if len(numbers) == 1 else "rows"
            places.append(f"{shown} ({noun} {listing(numbers[:5], len(numbers))})")
        raise DataError(
            f"{self.file}, column {quoted(self.name)}: "
            f"{listing(places, len(found.dictionary))}: {problem.rstrip('.')}. {remedy}"
        )

"""A column of text, held so that each spelling is coded once and not once a row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.cells import whole_sums
from fourfold.core.parallel import each, rowwise
from fourfold.inputs.numerals import Reading, finite, read_piece
from fourfold.inputs.spelling import MISSING, among, keys, keys_of, texts, whole

_SAMPLE = 10_000
Text: TypeAlias = pa.Array | pa.ChunkedArray


@dataclass(frozen=True)
class Codebook:
    """What a file declares about a column."""

    labels: dict[object, str] = field(default_factory=dict)
    missing: Sequence[object] = ()
    missing_ranges: Sequence[tuple[float, float]] = ()
    decimal: str | None = None


class Column:
    """Row i holds `values[codes[i]]`. A spelling may stand in `values` more than once."""

    def __init__(
        self, stored: Text, shared: np.ndarray | None = None, codebook: Codebook | None = None
    ) -> None:
        self._stored, self.codebook = stored, codebook or Codebook()
        self._shared = shared  # `codes`, or None where each row has a value to itself

    @classmethod
    def of(cls, cells: pa.Array) -> "Column":
        sample = cells[:_SAMPLE]
        if len(pc.unique(sample)) >= 0.75 * len(sample):  # hashing would cost more than it saves
            return cls(as_text(cells))
        return cls._encoded(cells)

    @classmethod
    def _encoded(cls, cells: pa.Array) -> "Column":
        encoded = cells.dictionary_encode(null_encoding="encode")
        codes = encoded.indices.to_numpy().astype(
            np.min_scalar_type(-1 - len(encoded.dictionary)), copy=False
        )
        return cls(as_text(encoded.dictionary), codes)

    @classmethod
    def joined(cls, parts: Sequence["Column"], codebook: Codebook) -> "Column":
        values = pa.chunked_array([part.stored for part in parts])
        if all(part._shared is None for part in parts):
            return cls(values, None, codebook)
        ends, merged = np.cumsum([len(part) for part in parts]), cls(values)
        if len(values) < ends[-1] / 4:  # hashing them again costs little
            merged = merged.distinct()
        places = np.split(merged.codes, np.cumsum([len(part.stored) for part in parts]))
        codes = np.empty(ends[-1], merged.codes.dtype)
        pieces = np.split(codes, ends)
        each(lambda k: np.copyto(pieces[k], places[k].take(parts[k].codes)), range(len(parts)))
        return cls(merged.stored, codes, codebook)

    def __len__(self) -> int:
        return len(self.stored if self._shared is None else self._shared)

    def keep(self, rows: np.ndarray | slice) -> "Column":
        """Only these rows, and only the values that they hold."""
        if self._shared is None:
            return Column(_filtered(self.stored, rows), None, self.codebook)
        kept = Column(self.stored, _chosen(self._shared, rows), self.codebook)
        if (used := kept.sizes > 0).all():
            return kept
        renumbered = (np.cumsum(used) - 1).astype(kept.codes.dtype)
        return Column(self.stored.filter(used), kept.by_row(renumbered), self.codebook)

    def only(self, values: np.ndarray) -> "Column":
        """A column with one row for each of the chosen values."""
        return Column(self.stored.filter(values), None, self.codebook).distinct()

    def distinct(self) -> "Column":
        """The same rows, with each spelling held once."""
        encoded = Column._encoded(self.values)
        if len(encoded.stored) == len(encoded):
            return self
        return Column(encoded.stored, self.by_row(encoded.codes), self.codebook)

    def by_row(self, of_values: np.ndarray) -> np.ndarray:
        """From one entry for each value to one for each row, with no copy if they are the same."""
        return of_values if self._shared is None else rowwise(of_values.take, self._shared)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """For each value, the sum of the whole weights of the rows that hold it."""
        return whole_sums(self.codes, weights, len(self.stored))

    @cached_property
    def sizes(self) -> np.ndarray:
        """For each value, how many rows hold it."""
        return whole_sums(self.codes, None, len(self.stored))

    @cached_property
    def codes(self) -> np.ndarray:
        return np.arange(len(self), dtype=np.int32) if self._shared is None else self._shared

    @property
    def stored(self) -> Text:
        """`values`, perhaps still in the pieces that they were read in."""
        return self._stored

    @cached_property
    def reading(self) -> Reading:
        return Reading.of(self.stored)

    def surely_filled(self) -> bool:
        """A quick test: False means only that a row may be blank."""
        if self._shared is None:
            return False
        return not pc.any(pc.or_(pc.less(self.stored, "!"), pc.equal(self.stored, "nan"))).as_py()

    @cached_property
    def values(self) -> pa.Array:
        return whole(self.stored)

    @cached_property
    def keys(self) -> pa.Array:
        return keys(self.values)

    @cached_property
    def labelled(self) -> pa.Array:
        """Each value's declared label, or the value itself."""
        labels = self.codebook.labels
        if not labels:
            return self.values
        position = pc.index_in(self.keys, keys(texts(labels)))
        return pc.coalesce(texts(labels.values()).take(position), self.values)

    @cached_property
    def label_keys(self) -> pa.Array:
        return keys(self.labelled) if self.codebook.labels else self.keys

    def named(self, names: Sequence[object]) -> np.ndarray:
        """Which values are among `names`, by code or by label."""
        wanted = keys_of(names)
        return among(self.keys, wanted) | among(self.label_keys, wanted)

    def missing_by_default(self) -> np.ndarray:
        return among(self.keys, [*MISSING, *keys_of(self.codebook.missing)]) | self.in_ranges()

    def in_ranges(self) -> np.ndarray:
        """Which values fall in a range that the file declares missing."""
        inside = np.zeros(len(self if self._shared is None else self.stored), bool)
        for low, high in self.codebook.missing_ranges:
            inside |= (self.reading.values >= low) & (self.reading.values <= high)
        return inside


class NumberColumn(Column):
    """Held as numbers, in a fraction of the memory. The text is fetched if a message needs it."""

    def __init__(self, reading: Reading, fetch: Callable[[], Text], codebook: Codebook) -> None:
        super().__init__(texts([]), None, codebook)
        self.reading, self._fetch = reading, cache(fetch)

    def __len__(self) -> int:
        return len(self.reading.values)

    def keep(self, rows: np.ndarray | slice) -> "Column":
        fetch, (values, marks, proven) = self._fetch, self.reading
        if len(proven) > 1:  # the kept rows may agree on a decimal mark where all rows do not
            return super().keep(rows)
        reading = Reading(_chosen(values, rows), _chosen(marks, rows), proven)
        return NumberColumn(reading, lambda: _filtered(fetch(), rows), self.codebook)

    @property
    def stored(self) -> Text:
        return self._fetch()


def read_numbers(cells: pa.Array) -> Reading:
    if cells.type == pa.float64():
        values = finite(cells.to_numpy(zero_copy_only=False))
        return Reading(values, np.zeros(len(cells), np.uint8), frozenset("."))
    return read_piece(as_text(cells))


def _chosen(values: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    return values[rows] if isinstance(rows, slice) else values.compress(rows)


def _filtered(text: Text, rows: np.ndarray | slice) -> Text:
    return text[rows] if isinstance(rows, slice) else text.filter(rows)


def as_text(cells: pa.Array) -> pa.Array:
    text = cells.cast(pa.large_string())
    if pa.types.is_floating(cells.type):  # long whole numbers, such as ids, take no exponent
        integral = pc.and_(pc.equal(pc.floor(cells), cells), pc.less(pc.abs(cells), 2.0**63))
        text = pc.if_else(
            integral, cells.cast(pa.int64(), safe=False).cast(pa.large_string()), text
        )
    return text.fill_null("")

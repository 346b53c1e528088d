"""Numbers as people write them: with a decimal point or comma, and with thousands marked."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.parallel import blocks, in_parallel
from fourfold.inputs.spelling import matches, rewrite, unpadded, whole

_SIMPLE = r"^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$"
_SPACED = r"^[+-]?[1-9]\d{0,2}([ '’]\d{3})+([.,]\d+)?$"
_GROUPED = {  # by the mark of thousands
    ",": r"^[+-]?[1-9]\d{0,2}((,\d{3}){2,}(\.\d+)?|,\d{3}\.\d+)$",
    ".": r"^[+-]?[1-9]\d{0,2}((\.\d{3}){2,}(,\d+)?|\.\d{3},\d+)$",
}
_OTHER = {".": ",", ",": "."}


class Numerals(NamedTuple):
    values: np.ndarray  # NaN where the text is no finite number
    ambiguous: np.ndarray  # such as 1,234 where nothing settles the decimal mark


class Reading(NamedTuple):
    """Numbers with either mark taken as decimal, until the whole column has been seen."""

    values: np.ndarray
    marks: np.ndarray  # a byte for each value: its mark if that may set off thousands, as in 1,234
    proven: frozenset[str]  # marks that some value shows to be decimal

    @classmethod
    def of(cls, text: pa.Array | pa.ChunkedArray) -> "Reading":
        growing = GrowingReading()
        for piece in in_parallel(lambda rows: read_piece(whole(text[rows])), blocks(len(text))):
            growing.append(piece)
        return growing.done()

    def settled(self, decimal: str | None = None, doubt_points: bool = False) -> Numerals:
        """The other values settle what 1,234 means, unless `decimal` does.

        Where nothing settles it, 1.234 is a fraction, or ambiguous with `doubt_points`.
        """
        values = self.values
        if decimal is None and len(self.proven) != 1:
            ambiguous = self.marks == ord(",")
            if doubt_points or self.proven:
                ambiguous |= self.marks == ord(".")
            return Numerals(values, ambiguous)
        thousands = self.marks == ord(_OTHER[decimal or min(self.proven)])
        if thousands.any():
            values = np.where(thousands, np.round(values * 1000), values)
        return Numerals(values, np.zeros(len(values), bool))


class GrowingReading:
    """Takes in pieces as they come, so that a long column is never held twice."""

    def __init__(self) -> None:
        self._values, self._marks, self._length = np.empty(0), np.empty(0, np.uint8), 0
        self._proven: frozenset[str] = frozenset()

    def append(self, piece: Reading) -> None:
        start, self._length = self._length, self._length + len(piece.values)
        if self._length > len(self._values):  # spare room takes no memory until it is written
            room = self._length + min(31 * self._length, 1 << 26)
            values, marks = np.empty(room), np.empty(room, np.uint8)
            values[:start], marks[:start] = self._values[:start], self._marks[:start]
            self._values, self._marks = values, marks
        self._values[start : self._length] = piece.values
        self._marks[start : self._length] = piece.marks
        self._proven |= piece.proven

    def done(self) -> Reading:
        return Reading(self._values[: self._length], self._marks[: self._length], self._proven)


def read_piece(text: pa.Array) -> Reading:
    """Regular expressions are slow, so they see no more values than they must."""
    proven: set[str] = set()
    with suppress(pa.ArrowInvalid):
        return _cast(text, proven, glance=1000)
    text = pc.ascii_trim_whitespace(text)
    written = _Bytes.of(text)
    text = _ungroup(text, ~_is_digit(written.from_end(1)) | (np.diff(written.ends) == 0), proven)
    with suppress(pa.ArrowInvalid):
        return _cast(text, proven)
    return _cast(_ungroup(text, ~matches(text, _SIMPLE), proven), proven)


class _Bytes(NamedTuple):
    """A text array's own memory: value i is `data[ends[i] : ends[i + 1]]`."""

    ends: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, text: pa.LargeStringArray) -> "_Bytes":
        _, offsets, data = text.buffers()
        ends = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
        used = np.frombuffer(data, np.uint8)[ends[0] : ends[-1]]
        return cls(ends - ends[0] if ends[0] else ends, used)

    def from_end(self, places: int) -> np.ndarray:
        """One byte of each value, counting from its last. A shorter value gets another's."""
        data = self.data if len(self.data) else np.zeros(1, np.uint8)
        return data.take(self.ends[1:] - places, mode="clip")


def _is_digit(byte: np.ndarray) -> np.ndarray:
    return (byte >= ord("0")) & (byte <= ord("9"))


def _cast(text: pa.Array, proven: set[str], glance: int | None = None) -> Reading:
    """Raises ArrowInvalid unless each value is a number with one mark at most.

    With `glance`, it raises too if there are commas but none in that many first bytes.
    """
    written = _Bytes.of(text)
    if has_commas := ord(",") in written.data[:glance]:
        pointed = written.data + (written.data == ord(",")) * np.uint8(ord(".") - ord(","))
        buffers = map(pa.py_buffer, (written.ends, pointed))
        text = pa.LargeStringArray.from_buffers(len(text), *buffers)
    values = text.cast(pa.float64()).to_numpy()
    marks = written.from_end(4)
    rows = np.flatnonzero((marks == ord(".")) | (marks == ord(",")))
    size, starts, ends = abs(values[rows]), written.ends[rows], written.ends[rows + 1]
    digits = _is_digit(written.data.take([ends - 2, ends - 3], mode="clip")).all(axis=0)
    marks[rows[~(digits & (ends - starts > 4) & (size >= 1) & (size < 1000))]] = 0
    for mark in ".," if has_commas else ".":
        for count in (min(100, len(text)), len(text)):  # the first values nearly always tell
            found = np.count_nonzero(written.data[: written.ends[count]] == ord(mark))
            if found > np.count_nonzero(marks[:count] == ord(mark)):
                proven.add(mark)
                break
    return Reading(finite(values), marks, frozenset(proven))


def finite(values: np.ndarray) -> np.ndarray:
    return np.where(infinite, np.nan, values) if (infinite := np.isinf(values)).any() else values


def _ungroup(text: pa.Array, rows: np.ndarray, proven: set[str]) -> pa.Array:
    """Drop sure marks of thousands, noting the decimal mark they prove. No number becomes nan."""
    if not rows.any():
        return text
    encoded = text.filter(rows).dictionary_encode()
    odd = unpadded(encoded.dictionary)
    odd = rewrite(odd, matches(odd, _SPACED), ("[ '’]", ""))
    for mark, pattern in _GROUPED.items():
        if (grouped := matches(odd, pattern)).any():
            proven.add(_OTHER[mark])
            odd = rewrite(odd, grouped, (f"[{mark}]", ""))
            odd = rewrite(odd, grouped, (r"[.,]\d{3}$", r"\00"))  # so that it is not in doubt
    odd = pc.if_else(matches(odd, _SIMPLE), odd, "nan")
    return pc.replace_with_mask(text, pa.array(rows), odd.take(encoded.indices))

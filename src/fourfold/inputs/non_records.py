"""Rows that stand among the data but are none: units, blank lines, notes and totals."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from fourfold.core.errors import DataError
from fourfold.inputs.column import Column
from fourfold.inputs.numerals import Reading
from fourfold.inputs.source import Source, is_note
from fourfold.inputs.spelling import MISSING, among, keys, listing, matches, quoted

_WORDS = "(grand |sub-? ?)?totals?|sum|overall|gesamt|insgesamt|summe|totale|totaal|totalt|suma"
_EVERYONE = (
    "patients|participants|subjects|respondents|sample|groups|arms|sites|trials|studies|ages"
)
_WORD = rf"^[^\pL\d]*({_WORDS})([^\pL\d]*|\s*[(:].*)$"
_TOTAL = rf"{_WORD}|^[^\pL\d]*(.* totals?|all|(all|{_WORDS}) ({_EVERYONE}))[^\pL\d]*$"
# These name real groups too: "total hip", "all cause", "combined".
_MAYBE = rf"{_TOTAL}|^[^\pL\d]*(({_WORDS})\b.*|all \pL+|both|pooled|combined)[^\pL\d]*$"


def check_units(head: Mapping[int, pa.Array], wanted: Sequence[int], row: int) -> None:
    """A row of units under the header would pass for a record with nothing but blanks."""
    if any(len(head[place]) < 3 or head[place][0].as_py().strip() for place in wanted):
        return
    present = [(cells, ~among(keys(cells), MISSING)) for cells in head.values()]
    words = [np.isnan(Reading.of(cells).values[rows]) for cells, rows in present if rows[0]]
    if words and all(len(word) > 1 and word[0] and not word[1:].any() for word in words):
        raise DataError(
            f"row {row} has only words, above columns of numbers. "
            "If it holds units or a second header, delete it."
        )


def check_stubs(source: Source, rows: np.ndarray) -> int:
    """A line of one cell in a wider table is empty, a note or cut short. How many are notes?"""
    stubs = {number: text for number, text in source.stubs.items() if text}
    last = rows.max(initial=0)
    set_apart = min((number for number in stubs if number > last), default=0) > last + 1
    for number, text in stubs.items():
        if not is_note(text, set_apart=set_apart and number > last):
            raise DataError(
                f"row {number} has 1 cell where {len(source.names)} are expected: {quoted(text)}. "
                "Give each row a cell for every column."
            )
    return len(stubs)


def blank_end(column: Column, empty: np.ndarray, lines: int | None) -> np.ndarray:
    """The empty rows of a file of one column, where other blank lines are missing values."""
    if lines is not None and empty.sum() > lines:
        written = column.missing_by_default & ~among(column.keys, [""])
        double_spaced = 4 < len(empty) <= 2 * empty[::2].sum()
        if lines or written.any() or double_spaced:
            blanks = column.rows[empty]
            raise DataError(
                f"it has one column, so its blank rows ({listing(blanks[:8], len(blanks))}) may be "
                "missing values or empty rows. Write NA in the first kind and delete the second."
            )
    return np.arange(len(empty)) >= len(empty) - (lines or 0)


def count_notes(last: Sequence[Column]) -> int:
    """How many of the last rows are notes. A gap in their numbers is an empty row."""
    first, others, notes = last[0], last[1:], 0
    for back in range(1, min(len(first), 20)):
        code = first.codes[-back]
        if first.sizes[code] > 1 or any(c.values[c.codes[-back]].as_py().strip() for c in others):
            break
        set_apart = first.rows[-back] - first.rows[-back - 1] > 1
        in_a_run = set_apart or notes == back - 1
        if in_a_run and is_note(first.values[code].as_py(), set_apart=set_apart):
            notes = back
    return notes


class Totals:
    """Finds rows of totals by their label and by their arithmetic.

    `last` holds every column of the table's last rows, and `amounts` the whole of each column
    that might be summed. "Total" also names real groups, as in total hip replacement, so neither
    a label alone nor a sum alone removes a row, unless the study has `vouched` for it.
    """

    def __init__(
        self, last: Sequence[Column], amounts: Sequence[Column], counted: bool, vouched: bool
    ) -> None:
        self.last, self.amounts, self.counted, self.vouched = last, amounts, counted, vouched
        self.size = len(last[0])
        self.numbers = np.array([_numbers(column) for column in last])
        self.labelled = np.array([column.by_row(matches(column.keys, _MAYBE)) for column in last])
        self.blank = np.array([column.by_row(among(column.keys, [""])) for column in last])

    def find(self) -> np.ndarray:
        """Which of the last rows are totals."""
        totals = np.zeros(self.size, bool)
        for column, labelled in zip(self.last, self.labelled, strict=True):
            if labelled.any():
                totals[self._labelled_totals(column, np.flatnonzero(labelled))] = True
        totals[-1] = totals[-1] or self._unlabelled_total(totals)
        return totals

    def _labelled_totals(self, column: Column, candidates: np.ndarray) -> np.ndarray:
        if len(candidates) > self.size / 2 and not self.counted:
            return candidates[:0]
        sums = {row: self._adds_up(row) for row in candidates[-50:]}
        adding = [row for row in sums if any(sums[row])]
        last, key = candidates[-1], column.keys.take(column.codes[candidates[-1:]])
        alone = (
            last == self.size - 1 and column.by_row(among(column.keys, key.to_pylist())).sum() == 1
        )
        if len(adding) == len(sums) or (alone and (last in adding or self._is_sum_throughout())):
            totals = candidates if len(adding) == len(sums) else candidates[-1:]
            sure = column.by_row(matches(column.keys, _TOTAL))
            for row in totals:
                if not sure[row] or not all(sums.get(row, [])):
                    self._doubt(row, "is the sum of other rows, but may be a group of its own")
            return totals
        if alone and matches(key, _WORD)[0]:
            ends = [amount.take(np.array([-1])).keys for amount in self.amounts]
            if not all(matches(end, f"^$|{_WORD}")[0] for end in ends):
                self._doubt(last, f"is labelled {quoted(key[0])} but is not the sum of the others")
            return candidates[-1:]
        if self.counted and adding:
            row = min(sums.keys() - adding)
            self._doubt(row, "is labelled like the rows of totals but is not the sum of others")
            return candidates
        return candidates[:0]

    def _is_sum_throughout(self) -> bool:
        amounts = [amount for amount in self.summable if not np.isnan(amount[-1])]
        sums = [_is_sum(amount[-1], amount[:-1], trivial=True) for amount in amounts]
        return all(sums) and any(amount[-1] > 1 for amount in amounts)

    def _adds_up(self, row: int) -> list[bool]:
        """Whether the row is a sum, in each column where it is no mean and no group's code."""
        verdicts = []
        for amount in self.summable:
            earlier, tail = amount[: -self.size], amount[-self.size :]
            everything, *others = (tail[part] for part in self._parts(row))
            parts = [np.concatenate([earlier, everything]), *others]
            if any(_is_sum(tail[row], t, trivial=self.counted and len(t) > 1) for t in parts):
                verdicts.append(True)
            elif tail[row] % 1 == 0 and tail[row] not in parts[0]:
                verdicts.append(False)
        return verdicts

    @cached_property
    def summable(self) -> list[np.ndarray]:
        return [_numbers(column) for column in self.amounts]

    def _parts(self, row: int) -> Iterator[np.ndarray]:
        """The sets of rows that `row` might total: all, its own block, and its own group."""
        data: np.ndarray = self.labelled.sum(axis=0) == 0
        yield data
        position = np.arange(self.size)
        previous = position[~data & (position < row)].max(initial=-1)
        yield (position > previous) & (position < row)
        group = data.copy()
        for index, column in enumerate(self.last):
            if not (self.labelled[index, row] or self.blank[index, row]):
                same = column.by_row(among(column.keys, [column.keys[column.codes[row]].as_py()]))
                if np.isnan(self.numbers[index, row]):
                    group &= same
                else:
                    yield data & same
        yield group

    def _unlabelled_total(self, totals: np.ndarray) -> bool:
        """Whether the last row is a total with no word for it."""
        ends, above = self.numbers[:, -1], np.nansum(self.numbers[:, :-1], axis=1)
        if self.size < 3 or not ((ends > 1) & (ends >= above / 3)).any():
            return False
        amounts = [amount for amount in self.summable if not np.isnan(amount[-1])]
        data = ~np.pad(totals, (len(self.amounts[0]) - self.size, 0))[:-1]
        sums = sum(_is_sum(amount[-1], amount[:-1][data]) for amount in amounts)
        if not sums:
            return False
        labels = np.flatnonzero(self.blank[:, -1] & (self.blank[:, :-1].mean(axis=1) <= 0.5))
        if len(labels) and not self.counted:
            return sums > 1 or (len(amounts) == 1 and not self.blank[labels, :-1].any())
        if len(labels) and all(self.blank[:, -1] | ~np.isnan(ends)):
            column = self.last[labels[0]]
            if len(labels) > 1 or column.by_row(column.missing_by_default)[:-1].any():
                return True
            # Under one row of events and one of nonevents, a blank is the missing outcome.
            if self.size > 3 or self.vouched:
                return self._doubt(-1, "has no label and is the sum of the rows above it")
        large = len(amounts) > 1 and sum(amount[-1] for amount in amounts) >= 50
        if sums == len(amounts) and (large or self.vouched):
            return self._doubt(-1, "is the sum of the rows above it")
        return False

    def _doubt(self, row: int, problem: str) -> bool:
        if self.vouched:
            return True
        raise DataError(
            f"row {self.last[0].rows[row]} {problem}. Under `data`, set `totals: true` if it is a "
            "row of totals, or `totals: false` if every row is data."
        )


def _numbers(column: Column) -> np.ndarray:
    values, ambiguous = column.reading.settled(column.decimal, doubt_points=True)
    return column.by_row(np.where(ambiguous, np.round(values * 1000), values))


def _is_sum(total: float, terms: np.ndarray, *, trivial: bool = False) -> bool:
    """Unless `trivial` sums count, a total must differ from each of its terms."""
    terms = terms[~np.isnan(terms)]
    adds_up = len(terms) > 0 and np.isclose(total, terms.sum(), rtol=1e-12, atol=1e-6)
    return bool(adds_up and (trivial or total not in terms))

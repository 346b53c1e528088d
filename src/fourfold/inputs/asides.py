"""Rows that stand among the data but are none: units, totals and notes."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from fourfold.core.errors import DataError
from fourfold.inputs.column import Column
from fourfold.inputs.source import is_note
from fourfold.inputs.spelling import MISSING, among, matches, quoted

_WORDS = "(grand |sub-? ?)?totals?|sum|overall|gesamt|insgesamt|summe|totale|totaal|totalt|suma"
_TOTAL = rf"^[^\pL\d]*((({_WORDS})\b.*)|(.* totals?)|all|all \pL+|both|pooled|combined)[^\pL\d]*$"
_SURE = rf"^[^\pL\d]*({_WORDS})([^\pL\d]*|\s*[(:].*)$"


def is_units_row(cells: Sequence[pa.Array], wanted: Iterable[int], shown: Iterable[int]) -> bool:
    """Whether the first row holds units, which would pass for a record with nothing but blanks."""
    if any(len(cells[index]) < 3 or str(cells[index][0].as_py()).strip() for index in wanted):
        return False
    heads = [Column.of(cells[index][:50]) for index in shown]
    present = [(head, ~head.missing_by_default()[head.codes]) for head in heads]
    words = [np.isnan(_numbers(head)[rows]) for head, rows in present if rows[0]]
    return bool(words) and all(len(word) > 1 and word[0] and not word[1:].any() for word in words)


def count_notes(cells: Sequence[Column], rows: np.ndarray) -> int:
    """How many of the last rows are notes. `rows` numbers them, so a gap is an empty row."""
    first, others = cells[0], cells[1:]
    notes = 0
    for back in range(1, min(len(rows), 20) if others else 0):
        text = first.values[first.codes[-back]].as_py()
        if any(column.values[column.codes[-back]].as_py().strip() for column in others):
            break
        if among(first.values, [text])[first.codes].sum() > 1:
            break
        set_apart = rows[-back] - rows[-back - 1] > 1
        if is_note(text, set_apart=set_apart) and (set_apart or notes == back - 1):
            notes = back
    return notes


class Totals:
    """Finds rows of totals by their label and by their arithmetic.

    `cells` holds every column of the table's last rows, `rows` their numbers, and `amounts` the
    whole of each column that might be summed. "Total" also names real groups, as in total hip
    replacement, so a label alone never removes a row.
    """

    def __init__(
        self, cells: Sequence[Column], amounts: Sequence[Column], rows: np.ndarray, counted: bool
    ) -> None:
        self.cells, self.amounts, self.rows, self.counted = cells, amounts, rows, counted
        self.size = len(cells[0])
        self.numbers = [_numbers(column) for column in cells]
        self.labelled, self.blank = np.zeros((2, len(cells), self.size), bool)
        for index, column in enumerate(cells):
            words = column.keep(wordy := np.isnan(self.numbers[index]))
            self.labelled[index, wordy] = words.by_row(matches(words.keys, _TOTAL))
            self.blank[index, wordy] = words.by_row(among(words.keys, [""]))

    def find(self) -> np.ndarray:
        """Positions among the last rows."""
        totals = np.zeros(self.size, bool)
        for column, labelled in zip(self.cells, self.labelled, strict=True):
            if labelled.any():
                totals[self._labelled_totals(column, np.flatnonzero(labelled))] = True
        if not totals[-1] and self._unlabelled_total(totals):
            totals[-1] = True
        return totals

    def _labelled_totals(self, column: Column, candidates: np.ndarray) -> np.ndarray:
        last = self.size - 1
        if len(candidates) > self.size / 2 and not self.counted:
            return candidates[:0]
        sums = [self._adds_up(row) for row in candidates[-50:]]
        if all(sums):
            return candidates
        label = column.keys[column.codes[candidates[-1]]].as_py()
        alone = among(column.keys, [label])[column.codes].sum() == 1
        if alone and candidates[-1] == last:
            if sums[-1] or self._last_is_sum_throughout():
                return candidates[-1:]
            if matches(pa.array([label]), _SURE)[0]:
                if all(self._is_empty(amount) for amount in self.amounts):
                    return candidates[-1:]
                self._refuse(last, f"is labelled {quoted(label)} but is not the sum of the others")
        if self.counted and any(sums):
            row = candidates[-50:][sums.index(False)]
            self._refuse(row, "is labelled like the rows of totals but is not the sum of others")
        return candidates[:0]

    def _last_is_sum_throughout(self) -> bool:
        amounts = [amount for amount in self.summable if not np.isnan(amount[-1])]
        sums = [_is_sum(amount[-1], amount[:-1], trivial=True) for amount in amounts]
        return all(sums) and any(amount[-1] > 1 for amount in amounts)

    def _is_empty(self, amount: Column) -> bool:
        last = amount.keep(slice(len(amount) - 1, None)).keys
        return bool(among(last, [""])[0] or matches(last, _SURE)[0])

    def _adds_up(self, row: int) -> bool:
        for amount in self.summable:
            total, tail = amount[len(amount) - self.size + row], amount[-self.size :]
            earlier = amount[: -self.size]
            for index, parts in enumerate(self._parts(row)):
                terms = np.concatenate([earlier, tail[parts]]) if index == 0 else tail[parts]
                if _is_sum(total, terms, trivial=self.counted and len(terms) > 1):
                    return True
        return False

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
        for index, column in enumerate(self.cells):
            if not (self.labelled[index, row] or self.blank[index, row]):
                same = among(column.keys, [column.keys[column.codes[row]].as_py()])[column.codes]
                if np.isnan(self.numbers[index][row]):
                    group &= same
                else:
                    yield data & same
        yield group

    def _unlabelled_total(self, totals: np.ndarray) -> bool:
        """Whether the last row is a total with no word for it."""
        if self.size < 3 or not any(_could_be_sum(number) for number in self.numbers):
            return False
        amounts = [amount for amount in self.summable if not np.isnan(amount[-1])]
        data = np.concatenate([np.ones(len(self.amounts[0]) - self.size, bool), ~totals])[:-1]
        sums = sum(_is_sum(amount[-1], amount[:-1][data]) for amount in amounts)
        if not sums:
            return False
        labels = np.flatnonzero(self.blank[:, -1] & (self.blank[:, :-1].mean(axis=1) <= 0.5))
        if len(labels) and not self.counted:
            return sums > 1 or (len(amounts) == 1 and not self.blank[labels, :-1].any())
        if len(labels) and all(self.blank[:, -1] | ~np.isnan(self.numbers)[:, -1]):
            column = self.cells[labels[0]]
            if len(labels) > 1 or among(column.keys, MISSING)[column.codes[:-1]].any():
                return True
            # Under one row of events and one of nonevents, a blank is the missing outcome.
            if self.size > 3:
                self._refuse(self.size - 1, "has no label and is the sum of the rows above it")
        if sums == len(amounts) > 1 and sum(amount[-1] for amount in amounts) >= 50:
            self._refuse(self.size - 1, "is the sum of the rows above it")
        return False

    def _refuse(self, row: int, problem: str) -> None:
        raise DataError(
            f"row {self.rows[row]} {problem}. If it is a row of "
            "totals, delete it; if it is data, label it otherwise or move it up."
        )


def _numbers(column: Column) -> np.ndarray:
    values, ambiguous = column.reading.settled(doubt_points=True)
    return column.by_row(np.where(ambiguous, np.round(values * 1000), values))


def _could_be_sum(number: np.ndarray) -> bool:
    return bool(number[-1] > 1 and number[-1] >= np.nansum(number[:-1]) / 3)


def _is_sum(total: float, terms: np.ndarray, *, trivial: bool = False) -> bool:
    """Unless `trivial` sums count, a total must differ from each of its terms."""
    terms = terms[~np.isnan(terms)]
    adds_up = len(terms) > 0 and np.isclose(total, terms.sum(), rtol=1e-12, atol=1e-6)
    return bool(adds_up and (trivial or total not in terms))

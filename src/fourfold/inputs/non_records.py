"""Rows that stand among the data but are none: units, blank lines and notes."""

from collections.abc import Sequence

import numpy as np

from fourfold.core.errors import DataError
from fourfold.inputs.column import Column
from fourfold.inputs.formats.headers import is_note
from fourfold.inputs.formats.source import Source, ragged
from fourfold.inputs.spelling import among, listing


def check_units(block: Column, wanted: Sequence[int]) -> None:
    """A row of units under the header would pass for a record with nothing but blanks."""
    present = block.by_row(~block.missing_by_default)
    if len(present) < 3 or not block.by_row(among(block.keys, [""]))[0, wanted].all():
        return
    words = present & block.by_row(np.isnan(block.numerals.values))
    over_numbers = words[0] & present[1:].any(axis=0) & ~words[1:].any(axis=0)
    if over_numbers.any() and (over_numbers == present[0]).all():
        raise DataError(
            f"row {block.rows[0]} has only words, above columns of numbers. "
            "If it holds units or a second header, delete it."
        )


def skipped_lines(source: Source, last_record: int) -> dict[str, int]:
    """How many, by reason. A line of one cell in a wider table is empty, a note or cut short."""
    notes = {number: text for number, text in source.short_lines.items() if text}
    set_apart = last_record + 1 not in notes
    for number, text in notes.items():
        if not is_note(text, set_apart=set_apart and number > last_record):
            raise ragged(number, 1, len(source.names), text)
    empty = len(source.short_lines) - len(notes)
    return {"title row": source.titles, "empty row": empty, "note row": len(notes)}


def blank_end(column: Column, empty: np.ndarray, lines: int | None) -> np.ndarray:
    """The empty last rows of a file of one column, where other blank lines are missing values."""
    if lines is not None and empty.sum() > lines:
        written = column.missing_by_default & ~among(column.keys, [""])
        double_spaced = 4 < len(empty) <= 2 * empty[::2].sum()
        if lines or written.any() or double_spaced:
            blanks = column.rows[empty]
            raise DataError(
                f"it has one column, so its blank rows ({listing(blanks[:8], len(blanks))}) may be "
                "missing values or empty rows. Write NA in the first kind and delete the second."
            )
    return np.ones(min(lines or 0, len(empty)), bool)


def notes(block: Column) -> np.ndarray:
    """Which of the last rows are notes. A gap in their numbers is an empty row."""
    first, blank, found = block.places[:, 0], among(block.keys, [""]), 0
    for back in range(1, min(len(first), 20)):
        if (first == first[-back]).sum() > 1 or not blank[block.places[-back, 1:]].all():
            break
        set_apart = block.rows[-back] - block.rows[-back - 1] > 1
        in_a_run = set_apart or found == back - 1
        if in_a_run and is_note(block.values[first[-back]].as_py(), set_apart=set_apart):
            found = back
    return np.arange(len(first)) >= len(first) - found

"""Who is counted: the rows that `where` keeps, and the subjects that it leaves with no row."""

import operator
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.core.formatting import count, listed
from fourfold.inputs import meanings
from fourfold.inputs.coding import Line
from fourfold.inputs.column import Column
from fourfold.inputs.groups import group
from fourfold.inputs.spelling import among, listing, quoted, tidy
from fourfold.inputs.table import Table
from fourfold.inputs.vocabulary import Condition, Data, Value

_LIMITS = {
    "at_least": operator.ge,
    "above": operator.gt,
    "at_most": operator.le,
    "below": operator.lt,
}
_VISIT = r"a?visit(n|num|no)?|week|timepoint"


class Selection(NamedTuple):
    table: Table
    absent: np.ndarray  # rows that stand for a subject with no row at the chosen visit
    lines: list[Line]


def is_visit(name: str) -> bool:
    return bool(re.fullmatch(_VISIT, re.sub(r"[\W_]", "", name.lower())))


def filtered(table: Table, where: Mapping[str, list[Value] | Condition]) -> Selection:
    """Where each row is a record of its own."""
    kept, lines = np.ones(len(table.rows), bool), []
    for name, criterion in where.items():
        passing = kept & _passing(table.columns[name], criterion, kept)
        lines.append(Line(name, _in_words(criterion), kept.sum() - passing.sum(), None, "where"))
        kept = passing
    return Selection(table.without(~kept, "filtered out"), np.zeros(kept.sum(), bool), lines)


def _passing(whole: Column, criterion: list[Value] | Condition, kept: np.ndarray) -> np.ndarray:
    """Which rows meet the criterion. Only the values of rows that are still `kept` are checked."""
    column = whole if kept.all() else whole.take(np.flatnonzero(kept))
    if isinstance(criterion, Condition):
        values = _meeting(column, whole, criterion)
    else:
        values = _named(column, criterion)
    if not values.any():
        raise DataError(
            f"{column.file}, column {quoted(column.name)}: `where` keeps no row, as no value "
            f"{_in_words(criterion)}."
        )
    return whole.by_row(among(whole.values, column.values.filter(values).to_pylist()))


def _named(column: Column, names: list[Value], whole: Column | None = None) -> np.ndarray:
    for name in names:
        if not (whole or column).named([name]).any():
            present = pc.unique(tidy(column.labelled))
            raise DataError(
                f"{column.file}, column {quoted(column.name)}: no row has {quoted(name)}, which "
                f"`where` names. The values are "
                f"{listing(map(quoted, present[:8].to_pylist()), len(present))}."
            )
    found = column.named(names)
    if not among(tidy(column.values), map(str, names))[found].all():
        group(column, ~found | column.missing_by_default)  # stops if 1.10 has matched 1.1 too
    return found


def _meeting(column: Column, whole: Column, condition: Condition) -> np.ndarray:
    absent = meanings.missing(column, condition.is_not)
    limits = {key: limit for key in _LIMITS if (limit := getattr(condition, key)) is not None}
    kept = ~_named(column, condition.is_not, whole)
    if limits:
        typed = Column.of(
            pa.chunked_array([map(str, limits.values())], pa.large_string()), column.rows
        )
        ends = typed.by_row(typed.reading.values)
        if np.isnan(ends).any():
            ends, values = (
                typed.by_row(meanings.dates(typed)),
                meanings.dates(column).astype("M8[D]"),
            )
        else:
            values, _ = meanings.numbers(column, whole)
            meanings.check_codes(column, np.where(kept, values, np.nan))
        problem = f"cannot be compared with {listed(map(quoted, limits.values()))}"
        remedy = "Give `where` numbers, or dates such as 2024-01-31, and list any missing code."
        column.refuse((pd.isna(values) | pd.isna(ends).any()) & ~absent & kept, problem, remedy)
        for key, end in zip(limits, ends, strict=True):
            kept &= _LIMITS[key](values, end)
    if condition.blank and not (limits or condition.is_not):
        return absent
    return kept if condition.blank is None else np.where(absent, condition.blank, kept)


def _in_words(criterion: list[Value] | Condition) -> str:
    if not isinstance(criterion, Condition):
        return "is " + _either(criterion)
    parts = [
        f"{key.replace('_', ' ')} {end}"
        for key in _LIMITS
        if (end := getattr(criterion, key)) is not None
    ]
    if criterion.is_not:
        parts.append(f"not {_either(criterion.is_not)}")
    if criterion.blank is False:
        parts.append("not missing")
    return "is " + ", or is ".join(
        filter(None, [listed(parts), "missing" if criterion.blank else ""])
    )


def _either(values: list[Value]) -> str:
    words = (str(value) for value in values)
    return listed(
        (w if re.fullmatch(r"-?[\d.]+", w) else f"“{w}”" if w else "blank" for w in words), "or"
    )


def by_subject(
    table: Table, data: Data, *, visit: str | None, repeats: bool, everyone: bool = False
) -> Selection:
    """A criterion on subjects' traits chooses subjects, or none for `everyone`.

    One on their rows keeps every subject: whoever has no such row is given one, which holds
    only their traits. Unless `repeats` are expected, no subject may be left with several.
    """
    columns = [table.columns[name] for name in data.subject or []]
    subject, size = _subjects(columns)
    chosen, kept = subject >= 0, np.ones(len(subject), bool)
    lines, traits = [], []
    for name, criterion in data.where.items():
        column = table.columns[name]
        passing = _passing(column, criterion, np.ones_like(kept))
        passes = np.bincount(subject[passing & (subject >= 0)], minlength=size)
        if name != visit and _is_trait(column, subject, passes):
            traits.append(name)
            passing = np.where(subject >= 0, passes[subject] > 0, passing) | everyone
            chosen &= passing
        rows = kept & passing
        lines.append(Line(name, _in_words(criterion), kept.sum() - rows.sum(), None, "where"))
        kept = rows
    if not kept.any():
        raise DataError(f"{data.file}: no row meets all that `where` asks for.")
    columns[-1].refuse_rows(kept & (subject < 0), "names no subject", "Fill the value in.")
    held = np.bincount(subject[kept], minlength=size)
    if not repeats:
        remedy = "Keep one visit with `where`, or add to `subject` what else tells subjects apart."
        columns[-1].refuse_rows(
            kept & (held[subject] > 1), "is a subject with several rows", remedy
        )
    lost = np.flatnonzero(chosen & (held[subject] == 0))
    lost = lost[np.unique(subject[lost], return_index=True)[1]]  # the first row of each
    selected = table.without(~kept, "filtered out")
    absent = np.arange(kept.sum() + len(lost)) >= kept.sum()
    if len(lost):
        selected = selected._replace(columns={})
        lines.append(Line(columns[-1].name, "(no row)", 0, len(lost), "absent"))
        for name, column in table.columns.items():
            if name == visit or (name in data.where and name not in traits):
                source = np.full(len(lost), kept.argmax())
            else:
                source = _trait_rows(column, subject, size)[subject[lost]]
            made = column.take(np.concatenate([np.flatnonzero(kept), source]))
            made = replace(made, rows=np.concatenate([table.rows[kept], table.rows[lost]]))
            selected.columns[name] = made.blanked(np.pad(source < 0, (kept.sum(), 0)))
    return Selection(selected, absent, lines)


def _subjects(columns: Sequence[Column]) -> tuple[np.ndarray, int]:
    """Each row's subject, or -1, and how many there are."""
    codes = [c.by_row(group(c, meanings.missing(c), ids=True).codes) for c in columns]
    frame = pd.DataFrame(dict(enumerate(codes)))
    subject = frame.groupby(list(frame)).ngroup().mask((frame < 0).any(axis=1), -1).to_numpy()
    return subject, subject.max() + 1


def _is_trait(column: Column, subject: np.ndarray, passes: np.ndarray) -> bool:
    """Whether a criterion that `passes` so many rows of each subject chooses subjects."""
    if "trait" in column.read_as or "visit" in column.read_as or is_visit(column.name):
        return "trait" in column.read_as
    rows = np.bincount(subject[subject >= 0], minlength=len(passes))
    mixed = (passes > 0) & (passes < rows)
    if not mixed.any() or passes[rows > 0].all():
        return not mixed.any()
    # It may be a trait that changed or was mistyped, or one that is filled in on one row only.
    constant = (_trait_rows(column, subject, len(passes)) >= 0).any()
    if constant or 2 * mixed.sum() < np.count_nonzero((passes > 0) & (rows > 1)):
        raise DataError(
            f"{column.file}, column {quoted(column.name)}: no row of "
            f"{count((passes[rows > 0] == 0).sum(), 'subject')} meets `where`. "
            "If it describes visits, their outcomes are missing; if it is a trait of subjects, "
            f"they are left out. {column.ask('visit', 'trait')}"
        )
    return False


def _trait_rows(column: Column, subject: np.ndarray, size: int) -> np.ndarray:
    """For each subject a row with their value, or -1. All -1 if any subject has two values."""
    rows = np.flatnonzero(column.by_row(~meanings.missing(column)) & (subject >= 0))
    value = column.by_row(column.keys.dictionary_encode().indices.to_numpy())
    found = np.full(size, -1)
    found[subject[rows]] = rows
    return found if (value[rows] == value[found[subject[rows]]]).all() else np.full(size, -1)


def check_ids(table: Table, data: Data, ids: Sequence[str]) -> None:
    """Stop if the `ids` repeat, so that visits would count as people or people would be lost."""
    if not ids or not all(_repeats(table.columns[name]) for name in ids):
        return
    filtered(table, data.where)  # a mistake in `where` is reported first
    with suppress(DataError):
        guess = data.model_copy(update={"subject": ids[:1]})
        if not by_subject(table, guess, visit=None, repeats=False).absent.any():
            return
    raise DataError(
        f"{data.file}, column {quoted(ids[0])}: it looks like an id, and its values repeat. If "
        f"rows with one id are one subject's visits, set `subject: {ids[0]}` under `data`, and "
        "choose a visit with `where`. If every row is a different subject, set `subject: []`."
    )


def _repeats(column: Column) -> bool:
    """Whether values repeat, and are too many to be categories."""
    try:  # whole numbers are counted in a fraction of the time and memory
        values = np.sort(column.values.cast(pa.int64()).to_numpy())
        distinct = 1 + int((values[1:] != values[:-1]).sum())
    except pa.ArrowInvalid:
        values = column.values.filter(~among(column.values, ["", "NA", "."]))
        distinct = len(pc.unique(values))
    return bool(2 < distinct < len(values) and (distinct >= 10 or distinct**2 >= len(values)))

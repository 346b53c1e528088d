"""Who is counted: the rows that `where` keeps, and the subjects that it leaves with no row."""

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
from fourfold.core.formatting import count
from fourfold.inputs import criteria, meanings
from fourfold.inputs.coding import Line
from fourfold.inputs.column import Column
from fourfold.inputs.groups import group
from fourfold.inputs.spelling import among, quoted
from fourfold.inputs.table import Table
from fourfold.inputs.vocabulary import Condition, Data, Value

_VISIT = r"a?visit(n|num|no)?|week|timepoint"


class Selection(NamedTuple):
    table: Table
    absent: np.ndarray  # rows that stand for a subject with no row at the chosen visit
    lines: list[Line]


def is_visit(name: str) -> bool:
    return bool(re.fullmatch(_VISIT, re.sub(r"[\W_]", "", name.lower())))


def select(
    table: Table, data: Data, *, visit: str | None, repeats: bool, everyone: bool = False
) -> Selection:
    """The records that count; or `everyone`, as a survey's design needs."""
    if data.subject:
        return by_subject(table, data, visit=visit, repeats=repeats, everyone=everyone)
    return filtered(table, {} if everyone else data.where)


def filtered(table: Table, where: Mapping[str, list[Value] | Condition]) -> Selection:
    """Where each row is a record of its own."""
    kept, lines = np.ones(len(table.rows), bool), []
    for name, criterion in where.items():
        passing = kept & criteria.passing(table.columns[name], criterion, kept)
        lines.append(criteria.line(name, criterion, kept & ~passing))
        kept = passing
    return Selection(table.without(~kept, "filtered out"), np.zeros(kept.sum(), bool), lines)


def by_subject(
    table: Table, data: Data, *, visit: str | None, repeats: bool, everyone: bool = False
) -> Selection:
    """A criterion on subjects' traits chooses subjects, or none for `everyone`.

    One on their rows keeps every subject: whoever has no such row is given one, which holds
    only their traits. Unless `repeats` are expected, no subject may be left with several.
    """
    columns = [table.columns[name] for name in data.subject or []]
    subject, size = subjects(columns)
    chosen, kept = subject >= 0, np.ones(len(subject), bool)
    lines, traits = [], []
    for name, criterion in data.where.items():
        column = table.columns[name]
        passing = criteria.passing(column, criterion, np.ones_like(kept))
        passes = np.bincount(subject[passing & (subject >= 0)], minlength=size)
        if name != visit and _is_trait(column, subject, passes):
            traits.append(name)
            passing = np.where(subject >= 0, passes[subject] > 0, passing) | everyone
            chosen &= passing
        lines.append(criteria.line(name, criterion, kept & ~passing))
        kept &= passing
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
    if len(lost):
        lines.append(Line(columns[-1].name, "(no row)", 0, len(lost), "absent"))
        made = {}
        for name, column in table.columns.items():
            sources = np.full(len(lost), kept.argmax())  # the visit that they missed
            if name != visit and (name in traits or name not in data.where):
                sources = _trait_rows(column, subject, size)[subject[lost]]
            made[name] = _with_rows(column, np.flatnonzero(kept), lost, sources)
        selected = selected._replace(columns=made)
    return Selection(selected, np.arange(len(selected.rows)) >= kept.sum(), lines)


def _with_rows(column: Column, kept: np.ndarray, lost: np.ndarray, sources: np.ndarray) -> Column:
    """The kept rows, then one for each lost subject: a copy of its source, or a blank for -1."""
    made = column.take(np.concatenate([kept, sources]))
    made = replace(made, rows=column.rows[np.concatenate([kept, lost])])
    return made.blanked(np.pad(sources < 0, (len(kept), 0)))


def subjects(columns: Sequence[Column]) -> tuple[np.ndarray, int]:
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
    """For each subject a row with their one value, or -1. All -1 if the column is no trait."""
    rows = np.flatnonzero(column.by_row(~meanings.missing(column)) & (subject >= 0))
    value = column.by_row(column.keys.dictionary_encode().indices.to_numpy())
    found = np.full(size, -1)
    found[subject[rows]] = rows
    varying = np.unique(subject[rows][value[rows] != value[found[subject[rows]]]])
    found[varying] = -1
    seen_again = np.count_nonzero(np.bincount(subject[rows]) > 1)
    return found if len(varying) <= seen_again / 10 else np.full(size, -1)  # a few may be slips


def check_ids(table: Table, data: Data, ids: Sequence[str], *, repeats: bool) -> None:
    """Stop if the `ids` repeat, so that people would be lost, or visits counted as people."""
    if not ids or (repeats and not data.where) or not all(_repeats(table.columns[n]) for n in ids):
        return
    filtered(table, data.where)  # a mistake in `where` is reported first
    with suppress(DataError):
        guess = data.model_copy(update={"subject": ids[:1]})
        if not by_subject(table, guess, visit=None, repeats=repeats).absent.any():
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

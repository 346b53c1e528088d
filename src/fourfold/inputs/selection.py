"""Who is counted: the rows that `where` keeps, and the subjects that it leaves with no row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.core.cells import crossed
from fourfold.core.errors import DataError
from fourfold.core.formatting import count
from fourfold.inputs import criteria, meanings
from fourfold.inputs.coding import Line
from fourfold.inputs.column import Column
from fourfold.inputs.groups import numbered
from fourfold.inputs.names import is_visit
from fourfold.inputs.table import Table
from fourfold.inputs.vocabulary import Data


def select(
    table: Table, data: Data, *, visit: str | None, repeats: bool, everyone: bool = False
) -> Table:
    """The records that count; or `everyone`, as a survey's design needs.

    A criterion on subjects' traits chooses subjects. One on their rows keeps every subject:
    whoever has no such row is given one, which holds only their traits. Unless `repeats` are
    expected, no subject may be left with several.
    """
    ids = [table.columns[name] for name in data.subject or []]
    subject, size = subjects(ids) if ids else (np.zeros(0, int), 0)
    chosen, kept = subject >= 0, np.ones(len(table.rows), bool)
    lines, traits = [], []
    for name, criterion in data.where.items() if ids or not everyone else ():
        column = table.columns[name]
        passing = criteria.passing(column, criterion, kept | bool(ids))
        if ids and name != visit:
            passes = np.bincount(subject[passing & (subject >= 0)], minlength=size)
            if _is_trait(column, subject, passes):
                traits.append(name)
                passing = np.where(subject >= 0, passes[subject] > 0, passing) | everyone
                chosen &= passing
        lines.append(
            Line(name, criteria.in_words(criterion), (kept & ~passing).sum(), None, "where")
        )
        kept &= passing
    if not kept.any():
        raise DataError(f"{data.file}: no row meets all that `where` asks for.")
    selected = table.without(~kept, "filtered out")._replace(criteria=lines)
    if not ids:
        return selected
    ids[-1].refuse_rows(kept & (subject < 0), "names no subject", "Fill the value in.")
    held = np.bincount(subject[kept], minlength=size)[subject]
    remedy = "Keep one visit with `where`, or add to `subject` what else tells subjects apart."
    ids[-1].refuse_rows(kept & (held > 1) & (not repeats), "is a subject with several rows", remedy)
    lost = np.flatnonzero(chosen & (held == 0))
    lost = lost[np.unique(subject[lost], return_index=True)[1]]  # the first row of each
    if not len(lost):
        return selected
    made = {}
    for name, column in table.columns.items():
        sources = np.full(len(lost), kept.argmax())  # the visit that they missed
        if name != visit and (name in traits or name not in data.where):
            sources = _trait_rows(column, subject, size)[subject[lost]]
        copies = column.take(np.append(np.flatnonzero(kept), sources))
        copies = replace(copies, rows=np.append(selected.rows, table.rows[lost]))
        made[name] = copies.blanked(np.pad(sources < 0, (kept.sum(), 0)))
    lines.append(Line(ids[-1].name, "(no row)", 0, len(lost), "absent"))
    return selected._replace(columns=made, lost=len(lost))


def subjects(columns: Sequence[Column]) -> tuple[np.ndarray, int]:
    """Each row's subject, or -1, and how many there are."""
    codes = [c.by_row(numbered(c, meanings.missing(c), ids=True)[0] + 1) for c in columns]
    subject, rows = crossed(codes)
    return np.where(np.all(codes, axis=0), subject, -1), len(rows)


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
        raise column.error(
            f"no row of {count((passes[rows > 0] == 0).sum(), 'subject')} meets `where`. "
            "If it describes visits, their outcomes are missing; if it is a trait of subjects, "
            f"they are left out. {column.ask('visit', 'trait')}"
        )
    return False


def _trait_rows(column: Column, subject: np.ndarray, size: int) -> np.ndarray:
    """For each subject a row with their one value, or -1. All -1 if the column is no trait."""
    rows = np.flatnonzero(column.by_row(~meanings.missing(column)) & (subject >= 0))
    value, own = column.by_row(column.keys.dictionary_encode().indices.to_numpy()), subject[rows]
    found, varying = np.full(size, -1), np.zeros(size, bool)
    found[own] = rows
    varying[own[value[rows] != value[found][own]]] = True
    is_trait = varying.sum() <= np.count_nonzero(np.bincount(own) > 1) / 10  # a few may be slips
    return np.where(is_trait & ~varying, found, -1)

"""A table and what is known about it, checked."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fourfold.core.arguments import floats, not_negative, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.known_sums import MOST_CELLS, SUM_TOLERANCE

Known: TypeAlias = str | ArrayLike | Mapping[Any, ArrayLike] | None
LONGEST_SHORT_SIDE = 200  # of a table with both margins known: its cost is cubic in this
MOST_SETS, MOST_CELLS_IN_SETS = 200, 10_000  # where known sums overlap
_SMALLEST_SHARE = 1e-100


class Groups(NamedTuple):
    """A partition of the cells: cell by cell, `group` indexes `sums`."""

    shares: np.ndarray
    group: np.ndarray
    sums: np.ndarray
    names: list[str]

    def totals(self, table: np.ndarray) -> np.ndarray:
        return np.bincount(self.group.ravel(), table.ravel(), len(self.sums))

    def groupings(self) -> list[np.ndarray]:
        return [self.group]


class Margins(NamedTuple):
    shares: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    names: list[str]

    def totals(self, table: np.ndarray) -> np.ndarray:
        return np.r_[table.sum(axis=1), table.sum(axis=0)]

    def groupings(self) -> list[np.ndarray]:
        return list(np.indices(self.shares.shape))


class Sets(NamedTuple):
    """Sets of cells that overlap. `members` has a row for each set and a column for each cell."""

    shares: np.ndarray
    members: np.ndarray
    sums: np.ndarray
    names: list[str]

    def totals(self, table: np.ndarray) -> np.ndarray:
        return self.members @ table.ravel()

    def groupings(self) -> list[np.ndarray]:
        """One: cells that are in the same sets make a group."""
        return [np.unique(self.members, axis=1, return_inverse=True)[1].reshape(self.shares.shape)]


Knowledge: TypeAlias = Groups | Margins | Sets


def read_knowledge(counts: ArrayLike, known: Known, sums: Any) -> Knowledge:
    shares = _shares(counts)
    if known is None:
        if sums is not None:
            raise ArgumentError("sums needs known, such as known='columns', to say what they are.")
        return Groups(shares, np.zeros(shares.shape, int), np.ones(1), ["the table"])
    if isinstance(known, Mapping):
        return _named_sets(counts, shares, known, sums)
    if not isinstance(known, str):
        return _labelled_groups(counts, shares, known, sums)
    one_of("known", known, ("columns", "rows", "both"))
    if shares.ndim != 2:
        raise ArgumentError(f"known={known!r} needs counts with two dimensions, not {shares.ndim}.")
    if known == "both":
        return _margins(counts, shares, sums)
    axis = int(known == "columns")
    sums = _margin(counts, shares, axis, sums)
    return Groups(shares, np.indices(shares.shape)[axis], sums, _names(counts, shares, axis))


def _shares(counts: ArrayLike) -> np.ndarray:
    table = not_negative("counts", counts)
    if not 2 <= table.size <= MOST_CELLS:
        raise ArgumentError(f"counts must have from 2 to {MOST_CELLS:,} cells, not {table.size:,}.")
    if not table.any():
        raise ArgumentError("counts are all zero.")
    shares = np.ascontiguousarray(table) / table.max()
    if shares[table > 0].min() < _SMALLEST_SHARE:
        raise ArgumentError(f"counts must be 0 or at least {_SMALLEST_SHARE:g} of the largest.")
    return shares / shares.sum()


def _labels(counts: Any, shares: np.ndarray, axis: int) -> list[Any]:
    return list(counts.axes[axis] if hasattr(counts, "axes") else range(shares.shape[axis]))


def _names(counts: Any, shares: np.ndarray, axis: int) -> list[str]:
    return [f"{('row', 'column')[axis]} {label!r}" for label in _labels(counts, shares, axis)]


def _in_order(sums: Any, labels: list[Any], noun: str) -> np.ndarray:
    """Sums that carry labels, as a dict or a Series does, are matched by them."""
    if hasattr(sums, "keys"):
        given = dict(sums)
        if odd := set(labels) ^ set(given):
            raise ArgumentError(
                f"sums must name each {noun} of counts and no other, but they differ in "
                f"{', '.join(sorted(map(repr, odd))[:5])}."
            )
        sums = [given[label] for label in labels]
    values = not_negative("sums", sums)
    if values.shape != (len(labels),):
        raise ArgumentError(f"sums must be a list of {len(labels):,}, one for each {noun}.")
    return values


def _checked(sums: Any, seen: np.ndarray, labels: list[Any], noun: str) -> np.ndarray:
    if sums is None:
        return seen
    values = _in_order(sums, labels, noun)
    if abs(values.sum() - 1) > SUM_TOLERANCE:
        raise ArgumentError(
            f"sums of the {noun}s must add to 1, not {values.sum():.10g}. "
            "If they are counts or are rounded, divide each by their total."
        )
    impossible = (values < _SMALLEST_SHARE) & (seen > 0)
    if impossible.any():
        raise ArgumentError(
            f"sums contradict counts: {noun} {labels[impossible.argmax()]!r} has a sum of 0 "
            "but is not empty."
        )
    return values / values.sum()


def _margin(counts: ArrayLike, shares: np.ndarray, axis: int, sums: Any) -> np.ndarray:
    labels = _labels(counts, shares, axis)
    return _checked(sums, shares.sum(axis=1 - axis), labels, ("row", "column")[axis])


def _margins(counts: ArrayLike, shares: np.ndarray, sums: Any) -> Margins:
    if min(shares.shape) > LONGEST_SHORT_SIDE:
        raise ArgumentError(
            f"With both margins known, counts may have at most {LONGEST_SHORT_SIDE} rows or at "
            f"most {LONGEST_SHORT_SIDE} columns."
        )
    rows = columns = None
    if sums is not None:
        if not isinstance(sums, tuple | list) or len(sums) != 2:
            raise ArgumentError("With known='both', sums must be a pair: (row sums, column sums).")
        rows = _in_order(sums[0], _labels(counts, shares, 0), "row")
        columns = _in_order(sums[1], _labels(counts, shares, 1), "column")
        if abs(rows.sum() - columns.sum()) > 2 * SUM_TOLERANCE:
            raise ArgumentError(
                f"The two margins in sums contradict each other: the rows add to "
                f"{rows.sum():.10g} and the columns to {columns.sum():.10g}. Each must add to 1."
            )
    rows, columns = _margin(counts, shares, 0, rows), _margin(counts, shares, 1, columns)
    return Margins(shares, rows, columns, _names(counts, shares, 0) + _names(counts, shares, 1))


def _require_same_labels(counts: Any, known: Any) -> None:
    axes = [list(map(list, getattr(frame, "axes", []))) for frame in (known, counts)]
    if all(axes) and axes[0] != axes[1]:
        raise ArgumentError("known must have the same labels as counts, in the same order.")


def _labelled_groups(counts: Any, shares: np.ndarray, known: Any, sums: Any) -> Groups:
    _require_same_labels(counts, known)
    try:
        names, group = np.unique(np.asarray(known), return_inverse=True)
    except (TypeError, ValueError):
        raise ArgumentError("known must be an array of labels, all of one type.") from None
    if group.shape != shares.shape or (names != names).any():
        raise ArgumentError(
            "known must be 'columns', 'rows', 'both' or a group's label for each cell, "
            f"in an array of shape {shares.shape}."
        )
    if names.dtype == bool and np.isscalar(sums):
        marked = float(not_negative("sums", sums))
        if marked > 1:
            raise ArgumentError(f"sums must be a probability, not {marked:g}.")
        sums = {False: 1 - marked, True: marked}
    seen = np.bincount(group.ravel(), shares.ravel())
    sums = _checked(sums, seen, names.tolist(), "group")
    return Groups(shares, group, sums, [f"group {name!r}" for name in names.tolist()])


def _named_sets(
    counts: Any, shares: np.ndarray, known: Mapping[Any, Any], sums: Any
) -> Groups | Sets:
    """Sets that share no cell are a partition, with the other cells as one more group."""
    if not 1 <= len(known) <= MOST_SETS:
        raise ArgumentError(f"known must have from 1 to {MOST_SETS} sets, not {len(known):,}.")
    for name, marked in known.items():
        _require_same_labels(counts, marked)
        cells = floats(f"known[{name!r}]", marked)
        if cells.shape != shares.shape or not np.isin(cells, (0, 1)).all() or not cells.any():
            raise ArgumentError(
                f"known[{name!r}] must mark at least one cell True, in an array of shape "
                f"{shares.shape}."
            )
    members = np.array([np.asarray(marked, bool).ravel() for marked in known.values()])
    names = [f"group {name!r}" for name in known]
    values = members @ shares.ravel() if sums is None else _in_order(sums, list(known), "set")
    if values.max() > 1 + SUM_TOLERANCE:
        raise ArgumentError(f"sums must be probabilities, but one is {values.max():g}.")
    if members.sum(axis=0).max() > 1:
        if shares.size > MOST_CELLS_IN_SETS:
            raise ArgumentError(
                f"With sets that overlap, counts may have at most {MOST_CELLS_IN_SETS:,} cells."
            )
        return Sets(shares, members, values, names)
    labels, others = list(known), ~members.any(axis=0)
    if others.any():
        members, values = np.vstack([members, others]), np.r_[values, max(0, 1 - values.sum())]
        labels, names = [*labels, "(other cells)"], [*names, "the other cells"]
    values = _checked(None if sums is None else values, members @ shares.ravel(), labels, "set")
    return Groups(shares, members.argmax(axis=0).reshape(shares.shape), values, names)

"""The study's known sums, set beside the cells that they are about."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from fourfold.analyses.margins.settings import SUM_OF, Settings
from fourfold.core.errors import DataError
from fourfold.core.known_sums import SUM_TOLERANCE
from fourfold.inputs.spelling import keys_of, listing, quoted

OTHER_CELLS = "(other cells)"


def with_known_sums(table: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """One line for each cell, row by row, with the sum of each known set that holds it."""
    given = {side: getattr(settings.sums, side, None) for side in settings.sides}
    for side, sums in given.items():
        if sums is not None:
            given[side] = matched = _matched(table, side, sums, settings.data.file)
            table = table.reindex(matched.index, axis=side, fill_value=0)
    cells = pd.MultiIndex.from_product(table.axes, names=["row", "column"]).to_frame(index=False)
    cells["count"] = table.to_numpy().ravel()
    sums_by = {side.removesuffix("s"): sums for side, sums in given.items()}
    if settings.groups:
        members = _members(table, settings)
        if members.sum(axis=1).max() > 1:
            return cells.join(_overlapping_sums(members, cells["count"], settings))
        cells["group"] = members.idxmax(axis=1).where(members.any(axis=1), OTHER_CELLS)
        sums_by["group"] = _group_sums(settings, (cells["group"] == OTHER_CELLS).any())
    for name, sums in sums_by.items():
        seen = cells.groupby(name)["count"].sum()
        cells[f"{name}_sum"] = cells[name].map(seen / seen.sum() if sums is None else sums)
        impossible = cells.loc[(cells[f"{name}_sum"] == 0) & (cells["count"] > 0), name]
        if len(impossible):
            raise DataError(
                f"{settings.data.file}: {name} {quoted(impossible.iloc[0])} is not empty, which "
                "contradicts its known sum of 0. Correct the sums."
            )
    return cells


def _matched(table: pd.DataFrame, side: str, sums: dict[str, float], file: str) -> pd.Series:
    """The sums under the table's own labels, and then those of labels that it lacks."""
    labels = table.axes[side == "columns"]
    by_key = dict(zip(keys_of(sums, labels), sums.items(), strict=True))
    if len(by_key) < len(sums):
        raise DataError(f"`sums.{side}` spells one label in two ways. Give each label once.")
    present = dict(zip(keys_of(labels, labels), labels, strict=True))
    if lacking := [quoted(label) for key, label in present.items() if key not in by_key]:
        raise DataError(
            f"{file}: `sums.{side}` has no probability for {listing(lacking)}. "
            "Add one, or leave the value out with `where`."
        )
    matched = {label: by_key.pop(key)[1] for key, label in present.items()}
    return pd.Series(matched | dict(sorted(by_key.values())), dtype=float)


def _members(table: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Whether each cell, a row, is in each group, a column."""
    members = {}
    for name, group in settings.groups.items():
        place = f"{settings.data.file}: group {quoted(name)} names"
        inside = np.zeros(table.shape, bool)
        for block in group.cells:
            rows = _chosen(table.index, block.rows, f"{place} the row")
            columns = _chosen(table.columns, block.columns, f"{place} the column")
            inside[np.ix_(rows, columns)] = True
        members[name] = inside.ravel()
    return pd.DataFrame(members)


def _overlapping_sums(members: pd.DataFrame, counts: pd.Series, settings: Settings) -> pd.DataFrame:
    """A column for each group, with its sum beside its own cells."""
    sums = counts @ members / counts.sum()
    if settings.gives_sums:
        sums = pd.Series({name: group.sum for name, group in settings.groups.items()})
    return (members * sums).where(members).add_prefix(SUM_OF)


def _chosen(labels: Collection[str], wanted: list[str], place: str) -> np.ndarray:
    present = keys_of(labels, labels)
    for label, key in zip(wanted, keys_of(wanted, labels), strict=True):
        if key not in present:
            raise DataError(
                f"{place} {quoted(label)}, which the table lacks. It has "
                f"{listing(map(quoted, labels))}."
            )
    return np.isin(present, keys_of(wanted, labels) or present)


def _group_sums(settings: Settings, other_cells: bool) -> dict[str, float] | None:
    sums = {name: group.sum for name, group in settings.groups.items() if group.sum is not None}
    if not sums:
        return None
    rest = 1 - sum(sums.values())
    if rest < -SUM_TOLERANCE:
        raise DataError(
            f"The groups share no cell, so their sums must add to at most 1, not {1 - rest:.10g}."
        )
    if not other_cells and rest > SUM_TOLERANCE:
        raise DataError(
            f"The groups cover the table, so their sums must add to 1, not {1 - rest:.10g}."
        )
    return sums | {OTHER_CELLS: max(0.0, round(rest, 15))}

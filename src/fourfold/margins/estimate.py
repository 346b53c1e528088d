"""The maximum likelihood estimate of a table under known probability sums."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.core.results import Result
from fourfold.margins.grid import fit_both_margins
from fourfold.margins.knowledge import Groups, Knowledge, Known, Margins, read_knowledge
from fourfold.margins.overlapping import fit_sets

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class MarginEstimate(Result):
    """`tied` says that other tables have the same likelihood; this one is the most even."""

    table: np.ndarray
    tied: bool
    labels: tuple[Any, ...] = field(default=(), repr=False)

    def _shown(self) -> dict[str, Any]:
        return {"method": "maximum likelihood", "tied": self.tied}

    def _table(self) -> pd.DataFrame:
        return self.to_frame().reset_index(allow_duplicates=True)

    def to_frame(self) -> pd.DataFrame:
        """The table, with the labels of the frame that it came from."""
        import pandas as pd

        return pd.DataFrame(self.table.reshape(len(self.table), -1), *self.labels)


def margin_estimate(counts: ArrayLike, *, known: Known, sums: Any = None) -> MarginEstimate:
    """The most likely cell probabilities among those with the known sums.

    Parameters
    ----------
    counts : array or DataFrame
        The table, of counts or probabilities.
    known : {"columns", "rows", "both"}, array or dict
        Which sums are known. An array shaped like `counts` labels each cell's group. A dict
        gives named sets of cells, each a boolean array; they may overlap.
    sums : optional
        One probability for each column, row, group or set, in order or by label. For "both" it is
        the pair (rows, columns), and for a boolean `known` it may be the marked cells'
        probability. By default the table's own.

    Returns
    -------
    MarginEstimate

    Examples
    --------
    >>> ff.margin_estimate([[1, 2], [3, 6]], known="columns", sums=[0.8, 0.2]).table
    array([[0.2 , 0.05],
           [0.6 , 0.15]])
    """
    table, tied = fit(read_knowledge(counts, known, sums))
    table.flags.writeable = False
    return MarginEstimate(table, tied, tuple(getattr(counts, "axes", ())))


def fit(knowledge: Knowledge) -> tuple[np.ndarray, bool]:
    """The estimate, and whether it is tied."""
    if isinstance(knowledge, Groups):
        return _fit_groups(knowledge.shares, knowledge.group, knowledge.sums)
    if isinstance(knowledge, Margins):
        return _fit_margins(knowledge.shares, knowledge.rows, knowledge.columns)
    return fit_sets(knowledge)


def _fit_groups(shares: np.ndarray, group: np.ndarray, sums: np.ndarray) -> tuple[np.ndarray, bool]:
    empty = np.bincount(group.ravel(), shares.ravel()) == 0
    filled = shares + empty[group]
    totals = np.bincount(group.ravel(), filled.ravel())
    return filled * (sums / totals)[group], bool((empty & (totals > 1) & (sums > 0)).any())


def _fit_margins(
    shares: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> tuple[np.ndarray, bool]:
    if np.allclose(np.r_[shares.sum(axis=1), shares.sum(axis=0)], np.r_[rows, columns], 1e-14, 0):
        return shares, False
    table, possible = np.zeros(shares.shape), np.ix_(rows > 0, columns > 0)
    start = np.outer(rows, columns)[possible]
    table[possible] = fit_both_margins(shares[possible][..., None], start, floor=1e-24)[..., 0]
    trace = 1e-10 * np.sqrt(np.minimum.outer(rows, columns))  # what the pseudo-share may leave
    table[(shares == 0) & (table < trace)] = 0
    # Empty cells with mass form a rectangle, round which mass can move at no cost.
    filled = (shares == 0) & (table > 0)
    return table, bool(filled.any(axis=0).sum() > 1 and filled.any(axis=1).sum() > 1)

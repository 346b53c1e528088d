"""A true table with what is known of it: its dimension, and the loss that a sample incurs.

Only cells of positive probability take part.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from fourfold.core.quadrature import condense
from fourfold.margins.both import fit_both_margins
from fourfold.margins.estimate import fit
from fourfold.margins.knowledge import Groups, Known, read_knowledge

EMPTY_RULES = ("uniform", "worst", "discard", "zero")


class DistinctCells(NamedTuple):
    """Equal cells of a group, taken together. `rest` is 1 − `share`, to full precision."""

    group: np.ndarray
    share: np.ndarray
    rest: np.ndarray
    mass: np.ndarray

    def condensed(self) -> "DistinctCells":
        """Fewer cells with the same risk, which is smooth in the log of a share."""
        kept, logs, mass, sources = condense(
            np.log(self.share), self.mass, width=0.75, group=self.group
        )
        nodes = self.group[sources], np.exp(logs), -np.expm1(logs), mass
        columns = zip(self, nodes, strict=True)
        return DistinctCells(*(np.concatenate([old[kept], new]) for old, new in columns))


class Partition:
    """Known sums of groups of cells. With one group it is the full model."""

    def __init__(self, truth: np.ndarray, group: np.ndarray | None = None) -> None:
        positive = truth > 0
        cells = truth[positive]
        labels = np.zeros(len(cells), int) if group is None else group[positive]
        order = np.lexsort((cells, labels))
        self.truth, self.cells = truth, cells[order]
        sizes = np.bincount(labels)
        self.sizes = sizes[sizes > 0]
        self.starts = self.sizes.cumsum() - self.sizes
        self.group = np.repeat(np.arange(len(self.sizes)), self.sizes)
        totals = self.totals(self.cells)
        self.sums, self.shares = totals / totals.sum(), self.cells / totals[self.group]
        self.dimension = len(cells) - len(self.sizes)

    def totals(self, by_cell: np.ndarray) -> np.ndarray:
        return np.add.reduceat(by_cell, self.starts, axis=-1)

    @cached_property
    def second_order(self) -> float:
        """The coefficient of 1/n² in the risk."""
        unevenness = 6 * (self.sizes - 1) @ (1 / self.sums - 1)
        return float((1 / self.cells).sum() - (1 / self.sums).sum() + unevenness) / 12

    @property
    def settled(self) -> float:
        """A size past which no group is likely to be empty, so that the risk only falls."""
        return 20 / self.sums.min()

    @property
    def harmless(self) -> float:
        """A size past which the first-order gain outweighs the second-order loss eightfold."""
        return self.settled + 8 * (self.sizes / self.sums).sum() / max(1, len(self.sums) - 1)

    @cached_property
    def distinct(self) -> DistinctCells:
        """Without groups of one cell, which are estimated with no loss."""
        rest, large = 1 - self.shares, self.shares > 0.75
        rest[large] = self.totals(self.shares * ~large)[self.group[large]]
        new = np.ones(len(rest), bool)
        new[1:] = self.cells[1:] != self.cells[:-1]
        new[self.starts] = True
        first = np.flatnonzero(new)
        mass, kept = np.add.reduceat(self.cells, first), rest[first] > 0
        first = first[kept]
        cells = DistinctCells(self.group[first], self.shares[first], rest[first], mass[kept])
        return cells.condensed()

    def fill_loss(self, empty: str) -> np.ndarray:
        """What each group adds to the loss of a sample in which it is empty."""
        if empty == "uniform":
            evenness = np.log(self.shares * self.sizes[self.group])
            return -self.sums * self.totals(evenness) / self.sizes
        if empty == "worst":
            return -self.sums * np.log(self.shares[self.starts])
        return np.zeros(len(self.sums))

    def project(self, samples: np.ndarray) -> np.ndarray:
        """Each sample, a row, scaled to the known sums. Empty groups stay empty."""
        totals = self.totals(samples)
        return samples * (self.sums / np.where(totals > 0, totals, 1))[:, self.group]

    def losses(self, samples: np.ndarray, empty: str) -> np.ndarray:
        """One for each sample that the rule keeps."""
        unseen = self.totals(samples) == 0
        loss = rel_entr(self.project(samples), self.cells).sum(axis=1)
        loss += (unseen * self.fill_loss(empty)).sum(axis=1)
        return loss[~unseen.any(axis=1)] if empty == "discard" else loss


class BothMargins:
    """Known row and column sums. No second-order term is known."""

    second_order = 0.0

    def __init__(self, truth: np.ndarray) -> None:
        self.truth = truth[np.ix_(truth.any(axis=1), truth.any(axis=0))]
        self.cells = self.truth[self.truth > 0]
        self.sides = [Partition(self.truth, np.indices(self.truth.shape)[k]) for k in (0, 1)]
        self.settled = max(side.settled for side in self.sides)
        self.harmless = max(side.harmless for side in self.sides)

    @cached_property
    def dimension(self) -> int:
        """(R − 1)(C − 1) if no cell is zero."""
        from scipy.sparse import block_array, csgraph  # deferred: only this needs it

        graph = block_array([[None, self.truth > 0], [self.truth.T > 0, None]])
        blocks = csgraph.connected_components(graph, return_labels=False)
        return int(len(self.cells) - sum(self.truth.shape) + blocks)

    def losses(self, samples: np.ndarray, empty: str) -> np.ndarray:
        shares = np.zeros((*self.truth.shape, len(samples)))
        shares[self.truth > 0] = samples.T / samples.sum(axis=1)
        fitted = fit_both_margins(shares, self.truth, floor=1e-10)
        return rel_entr(fitted, self.truth[..., None]).sum(axis=(0, 1))


def true_model(counts: ArrayLike, known: Known, sums: Any) -> Partition | BothMargins:
    """The truth is the estimate under the known sums: the table itself if they are its own."""
    knowledge = read_knowledge(counts, known, sums)
    truth = knowledge.shares if sums is None else fit(knowledge)[0]
    return (
        Partition(truth, knowledge.group) if isinstance(knowledge, Groups) else BothMargins(truth)
    )

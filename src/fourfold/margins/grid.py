"""Both margins of a table as known sums: a cell's slack is a_i + b_j."""

import numpy as np

from fourfold.margins.solver import most_likely


def fit_both_margins(shares: np.ndarray, start: np.ndarray, *, floor: float) -> np.ndarray:
    """`start` is any table with the known margins, none of them 0. Samples lie on the last axis.

    Zero cells in `start` let a + b cancel, and then `floor` must be 1e-10 or more.
    """
    if start.shape[1] > start.shape[0]:
        return fit_both_margins(shares.swapaxes(0, 1), start.T, floor=floor).swapaxes(0, 1)
    by_cell = np.ascontiguousarray(shares).reshape(start.size, -1)
    return most_likely(by_cell, Grid(start), floor=floor).reshape(shares.shape)


class Grid:
    """The multipliers are those of the rows and then those of the columns, which are fewer."""

    def __init__(self, start: np.ndarray) -> None:
        self.start, (self._height, self._width) = start.ravel(), start.shape
        self._rows, self._columns = start.sum(axis=1)[:, None], start.sum(axis=0)[:, None]
        self.multipliers = np.r_[np.ones(self._height), np.zeros(self._width)]

    def slack(self, multipliers: np.ndarray) -> np.ndarray:
        a, b = multipliers[: self._height], multipliers[self._height :]
        return (a[:, None] + b).reshape(len(self.start), -1)

    def recentre(self, multipliers: np.ndarray) -> None:
        """With the least b at 0, the small sums a + b are free of cancellation."""
        least = multipliers[self._height :].min(axis=0)
        multipliers[: self._height] += least
        multipliers[self._height :] -= least

    def newton_step(
        self, weight: np.ndarray, wanted: np.ndarray, multipliers: np.ndarray
    ) -> np.ndarray:
        """The least b stays put, as a heavy weight there would magnify any rounding."""
        weight, wanted = (x.reshape(self._height, self._width, -1) for x in (weight, wanted))
        row_excess, totals = wanted.sum(axis=1) - self._rows, weight.sum(axis=1)
        within_row = weight / totals[:, None]
        links = within_row.T.copy() @ weight.transpose(2, 0, 1).copy()
        flow = wanted.sum(axis=0) - self._columns - np.einsum("ijs,is->js", within_row, row_excess)
        anchor = multipliers[self._height :].argmin(axis=0)
        db = _solve_laplacian(links.T.copy(), flow, anchor)
        return np.concatenate([row_excess / totals - np.einsum("ijs,js->is", within_row, db), db])


def _solve_laplacian(links: np.ndarray, flow: np.ndarray, anchor: np.ndarray) -> np.ndarray:
    """Solves Σ_k links_jk (x_j − x_k) = flow_j with x = 0 at `anchor`, overwriting both.

    Links span some thirty orders of magnitude. A general solver would lose the weak ones;
    elimination that takes each pivot as a sum of links never subtracts them.
    """
    samples = np.arange(len(anchor))
    grounded = links[:, anchor, samples]  # each column's link to the anchor, which then drops out
    links[:, anchor, samples] = links[anchor, :, samples] = flow[anchor, samples] = 0
    for j in reversed(range(len(flow))):
        pivot = links[j, :j].sum(axis=0) + grounded[j]
        pivot[pivot == 0] = np.inf  # the last column of a disconnected block: any x will do
        links[j, :j] /= pivot
        links[:j, :j] += links[:j, j, None] * links[j, :j]
        grounded[:j] += links[j, :j] * grounded[j]
        flow[:j] += links[j, :j] * flow[j]
        flow[j] /= pivot
    for j in range(1, len(flow)):
        flow[j] += (links[j, :j] * flow[:j]).sum(axis=0)
    return flow

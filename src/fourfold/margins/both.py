"""The maximum likelihood table with both margins known, for a batch of samples at once.

The estimate satisfies m_ij (a_i + b_j) = x_ij / n. Empty cells get an equal pseudo-share, which a
primal-dual Newton method drives towards zero. Samples lie along the last axis throughout.
"""

import numpy as np

from fourfold.core.errors import FitError

_MOST_STEPS = 300
_TO_BOUNDARY = 0.995


def fit_both_margins(shares: np.ndarray, start: np.ndarray, *, floor: float) -> np.ndarray:
    """`start` is any table with the known margins, none of them 0. Its zero cells stay zero.

    `floor` is the last pseudo-share; the error is at most about its square root. Zero cells in
    `start` let a + b cancel, and then it must be 1e-10 or more.
    """
    if start.shape[1] > start.shape[0]:
        return fit_both_margins(shares.swapaxes(0, 1), start.T, floor=floor).swapaxes(0, 1)
    shares, start = np.ascontiguousarray(shares), start[..., None]
    rows, columns = start.sum(axis=1), start.sum(axis=0)
    barred = start == 0
    fitted = np.empty(shares.shape)
    unsolved = np.arange(shares.shape[-1])
    table = np.repeat(start + barred, len(unsolved), axis=-1)  # barred cells idle at 1
    a, b = np.ones((len(rows), len(unsolved))), np.zeros((len(columns), len(unsolved)))
    pseudo = np.full(len(unsolved), 0.3 / start.size)
    for _ in range(_MOST_STEPS):
        inverse = ~barred / np.where(barred, 1, a[:, None] + b)
        wanted, weight = np.maximum(shares, pseudo) * inverse, table * inverse
        excess = wanted.sum(axis=1) - rows, wanted.sum(axis=0) - columns
        da, db = _newton_step(weight, *excess, anchor=b.argmin(axis=0))
        dual_change = (da[:, None] + db) * inverse
        change = wanted / table - dual_change - ~barred
        primal_step, dual_step = _longest_step(change), _longest_step(dual_change)
        table *= 1 + primal_step * change
        a += dual_step * da
        b += dual_step * db
        # With the least b at 0, the small sums a + b are free of cancellation.
        least = b.min(axis=0)
        a += least
        b -= least

        last = (pseudo == floor) | (pseudo <= (shares + barred).min(axis=(0, 1)))
        solved = last & ((np.abs(change) - 1e-6) * table < 1e-14).all(axis=(0, 1))
        shrink = np.where(np.minimum(primal_step, dual_step) > 0.7, 0.02, 1)
        pseudo = np.maximum(pseudo * shrink, floor)
        if solved.any():
            fitted[..., unsolved[solved]] = table[..., solved] * ~barred
            if solved.all():
                return fitted
            unsolved, shares, table, a, b, pseudo = (
                np.compress(~solved, array, axis=-1)
                for array in (unsolved, shares, table, a, b, pseudo)
            )
    raise FitError("The estimate under both margins did not converge. Merge the rarest categories.")


def _longest_step(relative_change: np.ndarray) -> np.ndarray:
    return _TO_BOUNDARY / np.maximum(_TO_BOUNDARY, -relative_change.min(axis=(0, 1)))


def _newton_step(
    weight: np.ndarray, row_excess: np.ndarray, column_excess: np.ndarray, *, anchor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The da and db for which weight_ij (da_i + db_j) has the given margins.

    db is 0 in each sample's `anchor` column, where a heavy weight would magnify any rounding.
    """
    totals = weight.sum(axis=1)
    within_row = weight / totals[:, None]
    links = np.einsum("ijs,iks->jks", within_row, weight)
    flow = column_excess - np.einsum("ijs,is->js", within_row, row_excess)
    db = _solve_laplacian(links, flow, anchor)
    return row_excess / totals - np.einsum("ijs,js->is", within_row, db), db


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

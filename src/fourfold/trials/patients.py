"""A trial as arrays, grouped so that every fit needs only each group's cross-products."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np

BLOCK = 2**18  # numbers in one working array


def blocks(count: int, numbers_each: int) -> Iterator[slice]:
    size = max(1, BLOCK // numbers_each)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


class Patients:
    """Patients in *cells* that share their observed visits and their strategy.

    `arm` counts from 0, the reference. `covariates` is (n, k), `outcomes` is (n, visits) with NaN
    where missing, and `strategy` indexes `STRATEGIES`, for all patients or for each.

    A patient's row is the arm indicators, the standardised covariates and the standardised
    outcomes, with zero where missing. Rows are sorted by cell: row i is patient `order[i]`.
    """

    def __init__(
        self,
        arm: np.ndarray,
        covariates: np.ndarray,
        outcomes: np.ndarray,
        strategy: int | np.ndarray = 0,
    ) -> None:
        self.size, self.visits = outcomes.shape
        self.arms = int(arm.max()) + 1
        self.terms = self.arms + covariates.shape[1]
        seen = ~np.isnan(outcomes)
        strategy = np.where(seen[:, -1], 0, strategy)  # without dropout, every strategy is MAR
        key = (strategy << self.visits) + seen @ (1 << np.arange(self.visits))
        self.order = np.argsort(key, kind="stable")
        _, starts, self.cell = np.unique(key[self.order], return_index=True, return_inverse=True)
        self.members = [slice(*ends) for ends in pairwise([*starts, self.size])]
        self.arm = arm[self.order]

        self.observed = seen[self.order[starts]]
        self.strategy = strategy[self.order[starts]]
        # At the last observed visit or before it.
        self.followed = np.logical_or.accumulate(self.observed[:, ::-1], axis=1)[:, ::-1]
        self.gapped = (self.followed != self.observed).any(axis=1)

        self.centre, self.scale = outcomes[seen].mean(), outcomes[seen].std() or 1.0
        spread = covariates.std(axis=0)
        columns = [
            np.eye(self.arms)[arm],
            (covariates - covariates.mean(axis=0)) / np.where(spread > 0, spread, 1),
            np.where(seen, (outcomes - self.centre) / self.scale, 0),
        ]
        self.rows = np.hstack(columns)[self.order]
        # About how many numbers one fit works on.
        self.footprint = len(starts) * self.rows.shape[1] ** 2 + (self.terms * self.visits) ** 2

    @cached_property
    def whole(self) -> np.ndarray:
        """The cross-products of the trial itself, as a batch of one."""
        return np.array([[self.rows[members].T @ self.rows[members] for members in self.members]])

    def products(self, weights: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """Cross-products (resamples, cells, columns, columns) under weights (resamples, n)."""
        rows = self.rows if rows is None else rows
        width = rows.shape[1]
        total = np.empty((len(weights), len(self.members), width, width))
        for cell, members in enumerate(self.members):
            some, counts = rows[members], weights[:, members].astype(float)
            for column in range(width):
                total[:, cell, column] = counts @ (some * some[:, column, None])
        return total

    def without(self, left_out: slice) -> np.ndarray:
        """Cross-products without each of these rows in turn."""
        rows = self.rows[left_out]
        products = np.repeat(self.whole, len(rows), axis=0)
        products[np.arange(len(rows)), self.cell[left_out]] -= rows[:, :, None] * rows[:, None, :]
        return products

    def counts(self, products: np.ndarray) -> np.ndarray:
        """Patients in each cell."""
        return np.rint(np.einsum("...ii->...", products[..., : self.arms, : self.arms]))


def by_visit(included: np.ndarray, products: np.ndarray) -> np.ndarray:
    """For each visit, the sum of products (batch, cells, ...) over the cells `included` in it."""
    batch, cells, *shape = products.shape
    sums = included.T.astype(float) @ products.reshape(batch, cells, -1)
    return sums.reshape(batch, -1, *shape)

"""Known sums of any sets of cells, which may overlap."""

import numpy as np

from fourfold.core.errors import ArgumentError
from fourfold.core.formatting import listed
from fourfold.core.known_sums import SUM_TOLERANCE
from fourfold.margins.knowledge import Sets
from fourfold.margins.solver import most_likely

_FLOOR = 1e-11  # below it, rounding in a sum of multipliers would swamp the smallest slack
_TRACE = 1e-9  # what the pseudo-share leaves in an empty cell
_FILLED = 1e-4  # well above the trace in a cell that is on the point of taking mass


class SetSums:
    """The sums that `start` has over the sets, in an orthonormal basis with no redundant sum."""

    def __init__(self, members: np.ndarray, start: np.ndarray) -> None:
        vectors, sizes, _ = np.linalg.svd(_with_total(members).T, full_matrices=False)
        self._basis = vectors[:, sizes > 1e-9 * sizes[0]]
        self.start, self.multipliers = start, self._basis.sum(axis=0)

    def slack(self, multipliers: np.ndarray) -> np.ndarray:
        return self._basis @ multipliers

    def recentre(self, multipliers: np.ndarray) -> None:
        """Each slack has only one set of multipliers."""

    def newton_step(
        self, weight: np.ndarray, wanted: np.ndarray, multipliers: np.ndarray
    ) -> np.ndarray:
        """Weights span twenty orders of magnitude, so their roots are factored, not products."""
        upper = np.asarray(np.linalg.qr(np.sqrt(weight.T)[..., None] * self._basis, mode="r"))
        excess = ((wanted.T - self.start) @ self._basis)[..., None]
        return np.linalg.solve(upper, np.linalg.solve(upper.mT, excess))[..., 0].T


def fit_sets(knowledge: Sets) -> tuple[np.ndarray, bool]:
    """The estimate, and whether it is tied."""
    shares, members = knowledge.shares.ravel(), knowledge.members
    if np.allclose(knowledge.totals(shares), knowledge.sums, 1e-14, 0):
        return knowledge.shares, False
    start = _some_table(knowledge)
    possible = start > 0
    if shares[~possible].any():
        holders = members[:, (~possible * shares).argmax()]
        names = [name for name, holds in zip(knowledge.names, holders, strict=True) if holds]
        place = f"in {listed(names)} and no other" if names else "in no group"
        raise ArgumentError(
            f"The known sums contradict the counts: they leave no probability for the cells "
            f"{place}, which are not empty. Correct the sums."
        )
    table, sums = np.zeros(len(shares)), SetSums(members[:, possible], start[possible])
    table[possible] = most_likely(shares[possible, None], sums, floor=_FLOOR)[:, 0]
    table[(shares == 0) & (table < _TRACE)] = 0
    filled = (shares == 0) & (table > _FILLED * start)
    tied = filled.any() and np.linalg.matrix_rank(_with_total(members)[:, filled]) < filled.sum()
    return table.reshape(knowledge.shares.shape), bool(tied)


def _with_total(members: np.ndarray) -> np.ndarray:
    return np.vstack([members, np.ones(members.shape[1])])


def _some_table(knowledge: Sets) -> np.ndarray:
    """A table with the known sums in which every cell that can be positive is."""
    from scipy import optimize  # deferred: only this needs it

    part = knowledge.groupings()[0].ravel()
    _, first, sizes = np.unique(part, return_index=True, return_counts=True)
    sets, sums = _with_total(knowledge.members[:, first]), np.r_[knowledge.sums, 1]
    nearest, _ = optimize.nnls(sets, sums)
    if (off := np.abs(sets @ nearest - sums)[:-1]).max() > SUM_TOLERANCE:
        names = [name for name, gap in zip(knowledge.names, off, strict=True) if gap > 1e-9]
        raise ArgumentError(
            f"The known sums contradict each other: no table has those of {listed(names[:8])}. "
            "Correct one of them."
        )
    nearest[nearest < 1e-12] = 0
    # A direction that keeps the sums, lowers no empty part, and raises as many as can be raised.
    empty = nearest == 0
    found = optimize.linprog(
        np.r_[np.zeros(len(empty)), -np.ones(empty.sum())],
        A_eq=np.hstack([sets, sets[:, empty]]),
        b_eq=np.zeros(len(sets)),
        bounds=[(0 if none else None, None) for none in empty] + [(0, 1)] * empty.sum(),
    ).x
    direction = found[: len(empty)]
    direction[empty] += found[len(empty) :]
    direction[np.abs(direction) < 1e-9] = 0
    room = (nearest[direction < 0] / -direction[direction < 0]).min(initial=1)
    table = ((nearest + direction * room / 2) / sizes)[part]
    return table / table.sum()

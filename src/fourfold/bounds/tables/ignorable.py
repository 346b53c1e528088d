"""The likeliest complete 2×2 table, if both variables are missing at random."""

import numpy as np

from fourfold.core.errors import FitError
from fourfold.core.types import Array

# Which values each answer allows: the first, the second, or both.
_ALLOWS = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
# The complete cells that each of the nine observed cells may stand for.
_CELLS = np.kron(_ALLOWS, _ALLOWS)
_COMPLETE = _CELLS.sum(axis=1) == 1


def ignorable_fit(table: Array) -> Array:
    """The fixed point of EM, as a 2×2 table of shares.

    EM itself crawls when most records are incomplete. The log-likelihood is concave, so Newton's
    method finds the point, while a fading count in each complete cell keeps every share above 0.
    """
    fitted = np.full(4, table.sum() / 4)
    for added in np.geomspace(1, 1e-12, 7):
        seen = table.ravel() + added * _COMPLETE
        for _ in range(200):
            # Each row is the share of an observed cell that each complete cell now has.
            parts = _CELLS * fitted / (_CELLS @ fitted)[:, None]
            gradient = seen @ parts - fitted
            step = np.linalg.solve(parts.T @ (seen[:, None] * parts), gradient)
            fitted *= 1 + step / max(1, -step.min() / 0.9)
            if gradient @ step < 1e-6 * added + 1e-24 * table.sum():
                break
        else:
            raise FitError("The estimate under MAR did not converge.")
    shares = fitted.reshape(2, 2) / fitted.sum()
    return shares * (fitted.reshape(2, 2) > 1e-9)

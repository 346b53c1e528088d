"""The conditional likelihood of matched sets: its maximum, profiles and separation."""

import math
from functools import cached_property

import numpy as np

from fourfold.core.errors import FitError
from fourfold.core.linalg import inverse_root
from fourfold.core.roots import rising_root
from fourfold.core.types import Floats
from fourfold.regression.families.conditional_logistic import ConditionalLogistic
from fourfold.regression.rows import Rows

_FAMILY = ConditionalLogistic()
_FLAT = 1e-3  # information below which a direction is searched for separation
_TIE = 1e-7  # in standard units


class SetLikelihood:
    """Its coefficients are in the standard units of the `blocks`, and have full rank."""

    def __init__(self, blocks: list[Rows]) -> None:
        self._blocks, self.size = blocks, blocks[0].size
        self._point = _maximum(blocks, np.zeros(self.size))
        self.height, _, information = self._derivatives(self._point)
        root = inverse_root(information)[0]
        self._covariance = root.T @ root
        self._separated = np.linalg.eigvalsh(information)[0] < _FLAT

    @cached_property
    def open_ends(self) -> np.ndarray:
        """For each coefficient, whether the likelihood never falls as it goes to −∞, and to ∞."""
        if not self._separated:
            return np.zeros((self.size, 2), bool)
        pairs: list[Floats] = []
        units = np.eye(self.size)
        return np.array([[self._can_grow(s * unit, pairs) for s in (-1, 1)] for unit in units])

    @property
    def estimates(self) -> Floats:
        """Infinite where one end is open, and NaN where both are."""
        down, up = self.open_ends.T
        return np.select([down & up, down, up], [np.nan, -np.inf, np.inf], self._point)

    @property
    def covariance(self) -> Floats:
        bounded = ~self.open_ends.any(axis=1)
        return np.where(np.outer(bounded, bounded), self._covariance, np.nan)

    def limit(self, term: int, side: int, z: float) -> float:
        """Where the profile has fallen by z²/2, below (`side` −1) or above (1) the estimate."""
        if self.open_ends[term, int(side > 0)]:
            return side * math.inf

        def excess(outward: float) -> tuple[float, float]:
            drop, slope = self.drop(term, side * outward)
            return drop - z**2 / 2, side * slope

        error = math.sqrt(self.covariance[term, term])
        if math.isnan(error):
            return side * rising_root(excess, 0)
        start = side * self._point[term] + z * min(error, 10)
        return side * rising_root(excess, start, 1e3 * min(error, 1))

    def drop(self, term: int, value: float) -> tuple[float, float]:
        """How far the profile log-likelihood lies below the supremum, and the slope of that."""
        others, point = np.delete(np.arange(self.size), term), np.zeros(self.size)
        if not self._separated:  # follow the quadratic's ridge
            ridge = self._covariance[term] / self._covariance[term, term]
            point = self._point + ridge * (value - self._point[term])
        point[term] = value
        height, score, information = self._derivatives(point)
        root = inverse_root(information[np.ix_(others, others)])[0]
        step = root.T @ (root @ score[others])
        near = not self._separated and self.height - height < 10
        if len(others) and not (near and step @ score[others] < 1e-5):  # or one step is enough
            held = [_held(rows, term, value) for rows in self._blocks]
            point[others], step = _maximum(held, point[others] * near), 0 * step
            height, score, information = self._derivatives(point)
        drop = self.height - height - step @ score[others] / 2
        return max(drop, 0), information[term, others] @ step - score[term]

    def _derivatives(self, point: Floats) -> list:
        parts = zip(*(_FAMILY.derivatives(rows, point[None]) for rows in self._blocks), strict=True)
        return [np.sum(part, axis=0)[0] for part in parts]

    def _can_grow(self, goal: Floats, pairs: list[Floats]) -> bool:
        """Whether some direction with a part along `goal` ranks no control above a case of its set.

        A linear programme, to which the pairs that it ranks worst are added until none is left.
        """
        from scipy import optimize  # deferred: few fits are separated

        for _ in range(1000):
            bounds = np.reshape(pairs, (-1, self.size))
            found = optimize.linprog(-goal, bounds, np.zeros(len(pairs)), bounds=(-1, 1))
            if -found.fun < 1e-5:
                return False
            wrong = np.hstack([_worst_pairs(rows, found.x) for rows in self._blocks]).T
            wrong /= abs(wrong).max(axis=1, keepdims=True) + 1e-300
            gaps = wrong @ found.x
            if gaps.max() < 2 * _TIE:
                return True
            pairs += list(wrong[np.argsort(-gaps)[:20]])
        raise FitError("Cases and controls are too nearly separated to fit. Leave a term out.")


def _maximum(blocks: list[Rows], start: Floats) -> Floats:
    point = _FAMILY.fit(blocks, start, tolerance=1e-10).parameters
    if np.isnan(point).any():
        raise FitError("The conditional logistic fit did not converge. Leave a term out.")
    return point


def _held(rows: Rows, term: int, value: float) -> Rows:
    """With one coefficient moved into the offset."""
    matrix = np.delete(rows.matrix, term, axis=0)
    matrix[-1] += value * rows.x[term]
    return rows._replace(matrix=matrix, size=rows.size - 1)


def _worst_pairs(rows: Rows, direction: Floats) -> Floats:
    """In each set, the predictors of the highest control less those of the lowest case."""
    members = int(rows.matrix[rows.size + 1, 0])
    x, case = rows.x.reshape(rows.size, members, -1), rows.y.reshape(members, -1) == 1
    ranks, sets = np.tensordot(direction, x, 1), np.arange(x.shape[-1])
    highest = np.where(case, -np.inf, ranks).argmax(axis=0)
    return x[:, highest, sets] - x[:, np.where(case, ranks, np.inf).argmin(axis=0), sets]

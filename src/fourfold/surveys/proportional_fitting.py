"""Iterative proportional fitting of many sets of weights at once."""

import itertools
from collections.abc import Sequence

import numpy as np

from fourfold.core.cells import crossed
from fourfold.core.errors import FitError
from fourfold.core.types import Array
from fourfold.surveys.census import Margin
from fourfold.surveys.linearisation import indicators

TOLERANCE = 1e-10
PATIENCE, PROGRESS = 25, 0.9  # so many sweeps should shrink the worst miss by this factor
MOST_SWEEPS = 50_000
LEAST_FACTOR = 1e-4  # margins that need a smaller one are taken to contradict each other


def fitted(
    start: Array, margins: Sequence[Margin], rows: Array | slice, limits: Sequence[Array] = ()
) -> Array:
    """Scales each column of `start` to the margins. Its rows have the categories of `rows`.

    `limits` are the least and the greatest weights. A weight's factor goes on changing past
    them, so the result is the nearest within them, in whatever order the margins come.
    """
    free = start.copy()
    codes = [margin.categories.codes[rows].astype(np.intp) for margin in margins]
    adders = [indicators([each], len(m.totals)).T for each, m in zip(codes, margins, strict=True)]
    earlier, possible = np.inf, False
    for sweep in itertools.count(1):
        misses = []
        for margin, code, adder in zip(margins, codes, adders, strict=True):
            sums = adder @ (free.clip(*limits) if limits else free)
            if not sums.min() > 0:
                category, column = np.unravel_index(sums.argmin(), sums.shape)
                raise FitError(
                    f"Replicate {column + 1} leaves the cell {margin.cell(int(category))} no "
                    "weight, so it cannot be raked. Merge that category with another."
                )
            factors = margin.totals[:, None] / sums
            free *= factors.take(code, axis=0)
            misses.append(np.abs(1 / factors - 1))
        worst = max(miss.max() for miss in misses)
        if worst < TOLERANCE:
            break
        if sweep % PATIENCE == 0:
            if worst > PROGRESS * earlier:
                column = np.vstack(misses).max(axis=0).argmax()
                possible = possible or _possible(start[:, column], margins, codes, limits)
                if not possible or sweep >= MOST_SWEEPS:
                    raise _contradiction(margins, misses, bool(limits))
            earlier = worst
        free.clip(-1e200, 1e200, out=free)  # factors that cannot be met grow without end
    return free.clip(*limits) if limits else free


def _possible(
    start: Array, margins: Sequence[Margin], codes: list[Array], limits: Sequence[Array]
) -> bool:
    """Whether any weights meet the margins. A fit can stall for long on its way to them."""
    from scipy.optimize import linprog  # deferred: slow to import, and seldom needed

    cell, rows = crossed(codes)
    unit = margins[0].totals.sum() / len(rows)
    ends = limits or (LEAST_FACTOR * unit * start / start.mean(), np.where(start > 0, np.inf, 0))
    return linprog(
        np.zeros(len(rows)),
        A_eq=indicators([code[rows] for code in codes]).T,
        b_eq=np.concatenate([margin.totals for margin in margins]) / unit,
        bounds=np.column_stack([np.bincount(cell, end.ravel()) for end in ends]) / unit,
    ).success


def _contradiction(margins: Sequence[Margin], misses: list[Array], trimmed: bool) -> FitError:
    """Names the worst cell of the two margins that are missed most."""
    ranked = sorted(zip(margins, misses, strict=True), key=lambda pair: -pair[1].max())[:2]
    cells = [
        f"{margin.cell(int(miss.max(axis=1).argmax()))} is missed by {miss.max():.2%}"
        for margin, miss in ranked
        if miss.max() > TOLERANCE
    ]
    replicate = ranked[0][1].max(axis=0).argmax() + 1
    where = f"in replicate {replicate}" if misses[0].shape[1] > 1 else "on these records"
    return FitError(
        f"The margins contradict each other{' or the trimming' if trimmed else ''} {where}: "
        f"{', and '.join(cells)}. {'Loosen `trim`, check' if trimmed else 'Check'} the totals, "
        "or merge categories."
    )

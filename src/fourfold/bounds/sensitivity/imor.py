"""How a comparison of two arms moves with the informative missingness odds ratio (IMOR)."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtri

from fourfold.bounds.display import Tabulated, drawn
from fourfold.bounds.intervals.melded import melded_interval
from fourfold.bounds.sensitivity.equivalence import Counts, risk_under_imor
from fourfold.bounds.sensitivity.significance import Criterion
from fourfold.core.arguments import shaped_like
from fourfold.core.errors import ArgumentError
from fourfold.core.results import Result
from fourfold.core.roots import boundary
from fourfold.core.types import Array

if TYPE_CHECKING:
    import pandas as pd

# The powers of one IMOR that the treated and the control arm get.
DIRECTIONS = {"treated": (1, 0), "control": (0, 1), "opposite": (1, -1)}
# Log IMORs searched for a change of verdict. Past the last, no count that is allowed can move.
LOG_IMORS = np.concatenate([np.linspace(0, 6, 301), np.linspace(6.25, 50, 176)])


@dataclass(frozen=True)
class ImorSensitivity(Result):
    """Floats for one pair of IMORs, and otherwise arrays.

    `standard_error` is of the logarithm for ratios. A ratio of 0/0 is shown as 1, no effect.
    """

    imor_treated: Any
    imor_control: Any
    estimate: Any
    standard_error: Any
    low: Any
    high: Any
    pvalue: Any
    verdict: Any

    def to_frame(self) -> pd.DataFrame:
        """One row for each pair of IMORs."""
        import pandas as pd

        return pd.DataFrame({name: np.ravel(value) for name, value in vars(self).items()})

    def _shown(self) -> dict[str, Any]:
        return {}

    def _table(self) -> pd.DataFrame:
        return self.to_frame()


@dataclass(frozen=True)
class TippingImor(Result):
    """The IMOR nearest 1 that overturns the conclusion under MAR, or None if none does.

    `treated` and `control` hold the other arm at MAR. `opposite` is the treated arm's IMOR when
    the control arm has its reciprocal.
    """

    conclusion: str
    pvalue: float
    treated: float | None
    control: float | None
    opposite: float | None


@dataclass(frozen=True, eq=False)
class ImorCurves(Tabulated):
    """θ and its interval as the IMOR moves in each direction, to past the tipping points."""

    tipping: TippingImor = field(repr=False)
    _criterion: Criterion = field(repr=False)

    def plot(self, ax: Any = None) -> Any:
        """Draw one panel for each direction, and return the three axes.

        Parameters
        ----------
        ax : three matplotlib.axes.Axes, optional
            Where to draw. A new figure by default.
        """
        from fourfold.plots.tipping import imor_panels

        criterion, scale = self._criterion, self._criterion.measure
        return drawn(
            ax,
            lambda axes: imor_panels(
                axes,
                self._frame,
                vars(self.tipping),
                label=scale.label,
                level=criterion.level,
                null=criterion.null,
                log=scale.logarithmic,
            ),
            3,
        )


def imor_curves(treated: Counts, control: Counts, criterion: Criterion) -> ImorCurves:
    tipping = tipping_imor(treated, control, criterion)
    points = np.array([getattr(tipping, direction) or 1.0 for direction in DIRECTIONS])
    reach = 1.15 * np.abs(np.log10(points[np.isfinite(points)])).max(initial=1)
    imor = np.logspace(-reach, reach, 81)
    first, second = imor ** np.array(list(DIRECTIONS.values())).T[:, :, None]
    frame = imor_sensitivity(treated, control, (first, second), criterion).to_frame()
    frame = frame.assign(direction=np.repeat(list(DIRECTIONS), len(imor)), imor=np.tile(imor, 3))
    return ImorCurves(frame, tipping, criterion)


def imor_sensitivity(
    treated: Counts, control: Counts, imors: tuple[Array, Array], criterion: Criterion
) -> ImorSensitivity:
    measure, (k1, k0) = criterion.measure, imors
    first, second = _effective(treated, k1.ravel()), _effective(control, k0.ravel())
    (x1, n1), (x0, n0) = first, second
    estimate = measure.value(x1, n1, x0, n0, measure.no_effect)
    error = np.sqrt(measure.link_variance(x1 / n1, n1) + measure.link_variance(x0 / n0, n0))
    reach = ndtri((1 + criterion.level) / 2) * error
    low, high = (measure.from_link(measure.to_link(estimate) + d) for d in (-reach, reach))
    # The delta method sees no uncertainty in a risk of 0 or 1.
    edge = (x1 * (n1 - x1) == 0) | (x0 * (n0 - x0) == 0)
    if edge.any():
        samples = (x1[edge], n1[edge]), (x0[edge], n0[edge])
        low[edge], high[edge] = melded_interval(measure, samples, samples, criterion.level)
    if measure.logarithmic:
        error[np.isinf(measure.link(x1 / n1)) | np.isinf(measure.link(x0 / n0))] = np.inf
    columns = k1, k0, estimate, error, low, high, *criterion.judge(*first, *second)
    return ImorSensitivity(*(shaped_like(k1, column) for column in columns))


def tipping_imor(treated: Counts, control: Counts, criterion: Criterion) -> TippingImor:
    if not sum(treated[:2]) or not sum(control[:2]):
        raise ArgumentError("An IMOR needs an observed outcome in each arm.")
    # One row for each direction going up, then one for each going down.
    powers = np.array(list(DIRECTIONS.values()))
    powers = np.concatenate([powers, -powers]).T[:, :, None]

    def judge(log_imor: Array) -> tuple[Array, Array]:
        k1, k0 = np.exp(log_imor) ** powers
        return criterion.judge(*_effective(treated, k1), *_effective(control, k0))

    scanned = np.append(LOG_IMORS, np.inf)
    pvalues, verdicts = judge(scanned[None])
    verdict = int(verdicts[0, 0])
    changed = verdicts != verdict
    first = changed.argmax(axis=1)[:, None]
    bracket = LOG_IMORS[(first - 1).clip(0)], LOG_IMORS[first.clip(max=len(LOG_IMORS) - 1)]
    found = boundary(lambda log_imor: judge(log_imor)[1] != verdict, *bracket, steps=30)
    found = np.where(first < len(LOG_IMORS), found, np.inf)[:, 0]
    tipped, count = changed.any(axis=1), len(DIRECTIONS)

    def nearest(row: int) -> float | None:
        moves = [sign * found[r] for sign, r in ((1, row), (-1, row + count)) if tipped[r]]
        return float(np.exp(min(moves, key=abs))) if moves else None

    return TippingImor(criterion.name(verdict), float(pvalues[0, 0]), *map(nearest, range(count)))


def _effective(arm: Counts, imor: Array) -> tuple[Array, Array]:
    """The events and size of a complete sample with the same estimate and variance.

    At an IMOR of 1 these are the observed outcomes, so any test agrees there with complete cases.
    """
    risk, variance = risk_under_imor(arm, imor)
    varies = (variance > 0) & (risk < 1)
    fixed_size = np.where((imor == 0) | np.isinf(imor), sum(arm), sum(arm[:2]))
    size = np.where(varies, risk * (1 - risk) / np.where(varies, variance, 1), fixed_size)
    return risk * size, size

"""How the tables and results of this package print and draw."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.core.results import Result

if TYPE_CHECKING:
    import pandas as pd

ESTIMATES = ["estimate", "bounds_low", "bounds_high", "interval_low", "interval_high"]


def drawn(ax: Any, figure: Callable[[Any], object], panels: int = 1) -> Any:
    """Draws on the caller's axes, or on new ones, and returns them with a legend."""
    from fourfold.plots.style import axes_or_new

    axes = axes_or_new(ax, panels)
    figure(axes)
    np.ravel(axes)[0].legend()
    return axes


def drawn_forest(
    ax: Any,
    rows: pd.DataFrame,
    label: str,
    *,
    level: float = 0.95,
    estimate_name: str = "Observed",
    null: float | None = None,
    log: bool = False,
) -> Any:
    """The bounds, interval and estimate of each `group` of the rows."""
    from fourfold.plots.bounds import bounds_forest

    return drawn(
        ax,
        lambda axes: bounds_forest(
            axes, rows, level=level, estimate_name=estimate_name, label=label, null=null, log=log
        ),
    )


def estimates(table: Any, level: float) -> dict[str, float]:
    """One row of a frame of bounds."""
    estimate = table.point_estimate()
    values = (
        np.nan if estimate is None else estimate,
        *table.bounds(),
        *table.confidence_interval(level),
    )
    return dict(zip(ESTIMATES, values, strict=True))


def headlines(table: Any, method: str) -> dict[str, Any]:
    """What any table with bounds shows of itself."""
    return {
        "estimate": table.point_estimate(),
        "bounds": table.bounds(),
        "interval": table.confidence_interval(),
        "level": 0.95,
        "method": method,
    }


@dataclass(frozen=True, eq=False)
class Tabulated(Result):
    """A result that is a table of many rows."""

    _frame: pd.DataFrame = field(repr=False)

    def to_frame(self) -> pd.DataFrame:
        """The table, as a frame of its own."""
        return self._frame.copy()

    def _table(self) -> pd.DataFrame:
        return self._frame

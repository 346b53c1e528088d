"""The row by which anything that has bounds is tabulated, in the library and in a study."""

import math
from typing import Any, SupportsFloat

BOUNDS, INTERVAL = ["bounds_low", "bounds_high"], ["interval_low", "interval_high"]
ESTIMATES = ["estimate", *BOUNDS, *INTERVAL]


def estimates(table: Any, level: float) -> dict[str, float]:
    """A table's ESTIMATES. NaN stands for an estimate that the data leave undefined."""
    estimate = table.point_estimate()
    ends = *table.bounds(), *table.confidence_interval(level)
    return dict(zip(ESTIMATES, (math.nan if estimate is None else estimate, *ends), strict=True))


def defined(estimate: SupportsFloat) -> float | None:
    """None for NaN, as a single result gives it."""
    return None if math.isnan(estimate) else float(estimate)

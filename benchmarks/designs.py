"""One row of the calibration benchmark."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Design(NamedTuple):
    """`interval` simulates one data set and returns the default 95% interval for `truth`."""

    default: str
    name: str
    truth: float
    interval: Callable[[np.random.Generator], tuple[float, float]]
    replicates: int = 500
    target: float | None = 0.93

"""Where users' tables come in: the odds ratio and the rate ratio."""

import numpy as np
from numpy.typing import ArrayLike

from fourfold.conditional.ratios.fits import RatioFit
from fourfold.conditional.ratios.tables import OddsTables, RateTables
from fourfold.core import arguments
from fourfold.core.errors import ArgumentError

MAX_TIME_RATIO = 1e30


def odds_ratio(tables: ArrayLike) -> RatioFit:
    """The odds ratio of one table, or of many strata, by the exact conditional likelihood.

    Parameters
    ----------
    tables : array of shape (2, 2) or (strata, 2, 2)
        Each table is [[a, b], [c, d]], with the sample odds ratio ad/bc.

    Examples
    --------
    >>> fit = ff.odds_ratio([[10, 3], [2, 15]])
    >>> print(round(fit.estimate, 1), fit.confidence_interval())
    21.3 [2.75338, 301.462]
    """
    cells = arguments.counts("tables", tables)
    if cells.shape[-2:] != (2, 2) or cells.ndim > 3 or not cells.size:
        raise ArgumentError(f"tables must have shape (2, 2) or (strata, 2, 2), not {cells.shape}.")
    return RatioFit._of(OddsTables(cells.reshape(-1, 2, 2)))


def rate_ratio(events: ArrayLike, time: ArrayLike) -> RatioFit:
    """The first group's rate of events over the second's.

    Parameters
    ----------
    events, time : arrays of shape (2,) or (strata, 2)
        Each group's total of events and of time at risk.

    Examples
    --------
    >>> print(ff.rate_ratio([32, 2], [52407, 18790]).confidence_interval())
    [1.46356, 49.4047]
    """
    counts, times = arguments.counts("events", events), arguments.not_negative("time", time)
    if (
        counts.shape[-1:] != (2,)
        or counts.ndim > 2
        or times.shape != counts.shape
        or not counts.size
    ):
        raise ArgumentError(
            "events and time must both have shape (2,) or (strata, 2), "
            f"not {counts.shape} and {times.shape}."
        )
    arguments.refuse("time", times, (times == 0) & (counts > 0), "above 0 where there are events")
    tiny = (times > 0) & (times < times[..., ::-1] / MAX_TIME_RATIO)
    arguments.refuse("time", times, tiny, f"at least {1 / MAX_TIME_RATIO:g} of the other group's")
    return RatioFit._of(RateTables(np.stack([counts, times], axis=-1).reshape(-1, 2, 2)))

"""From dates to the times that a truncated sample is made of."""

from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.frames import aligned

_DAY, _MONTH = np.timedelta64(1, "D"), 365.25 / 12


def delays(start: Any, event: Any, cutoff: Any) -> tuple[np.ndarray, np.ndarray]:
    """Each case's time and truncation time in days, for `fit_truncated` and `lynden_bell`.

    Starts and events that all fall on one day of the month are known only to the month. Every
    month then counts as 30.4375 days, so that the times lie on a grid.

    Parameters
    ----------
    start, event : arrays of dates
        When each case began, and when it had its event. Text must be year first.
    cutoff : date or array of dates
        The last date on which an event would have been recorded.

    Examples
    --------
    >>> ff.delays(["2024-02-27", "2024-03-01"], ["2024-03-02", "2024-03-01"], "2024-03-05")
    (array([4., 0.]), array([7., 4.]))
    """
    start, event, cutoffs = aligned(
        start=start, event=event, cutoff=cutoff if np.ndim(cutoff) else None
    )
    start, event = _dates("start", start), _dates("event", event)
    cutoff = _dates("cutoff", [cutoff] * len(start) if cutoffs is None else cutoffs)
    if not len(start) == len(event) == len(cutoff):
        raise ArgumentError("start, event and cutoff must be lists of the same length.")
    both = np.append(start, event)
    if (both == both.astype("M8[D]")).all():  # a cut-off at 23:59 takes in that day and no more
        cutoff = cutoff.astype("M8[D]")
    else:  # and so does a bare date, beside events with a time of day
        cutoff = cutoff + _DAY * (cutoff == cutoff.astype("M8[D]"))
    for wrong, problem in (
        (event < start, "before its start"),
        (event > cutoff, "after its cutoff"),
    ):
        if wrong.any():
            raise ArgumentError(f"event[{wrong.argmax()}] is {problem}.")
    months = both.astype("M8[M]")
    if len(start) and not np.ptp(both - months):
        first = months[: len(start)]
        time, limit = ((end.astype("M8[M]") - first).astype(float) for end in (event, cutoff))
        return time * _MONTH, limit * _MONTH
    return (event - start) / _DAY, (cutoff - start) / _DAY


def _dates(name: str, values: Any) -> np.ndarray:
    column = pd.Series(values)
    dates = pd.to_datetime(column, format="ISO8601", errors="coerce", utc=True)
    wrong = dates.isna().to_numpy() | pd.api.types.is_numeric_dtype(column)
    if wrong.any():
        place = wrong.argmax()
        raise ArgumentError(
            f"{name}[{place}] must be a date, such as '2024-03-31', not {column.iloc[place]!r}."
        )
    return dates.dt.tz_localize(None).to_numpy("M8[s]")

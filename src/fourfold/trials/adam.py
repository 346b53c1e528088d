"""Which rows of a table are observations, as the columns of CDISC's ADaM standard say."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array

CHANGES = ("CHG", "PCHG")
BASELINE = "baseline rows"


def _filled(column: pd.Series) -> Array:
    """SAS writes missing text as blanks."""
    blanks = [value for value in column.dropna().unique() if not str(value).strip()]
    return (column.notna() & ~column.isin(blanks)).to_numpy(bool)


def _flagged(frame: pd.DataFrame, name: str) -> Array:
    if name not in frame:
        return np.zeros(len(frame), bool)
    flags = frame[name].astype(str).str.strip().str.upper()
    return flags.isin(["Y", "YES", "TRUE", "1", "1.0"]).to_numpy(bool)


def not_observations(
    frame: pd.DataFrame,
    subject: pd.Series,
    visit: str | None,
    visits: Sequence[Any] | None,
    baseline_visit: Any,
) -> dict[str, Array]:
    """The rows set aside, by reason. They still say who is in the trial, and give their traits."""
    if "PARAMCD" in frame and len(found := frame["PARAMCD"].dropna().unique()) > 1:
        raise ArgumentError(
            f"Column 'PARAMCD' has {len(found)} parameters, such as {str(found[0])!r} and"
            f" {str(found[1])!r}. Keep the rows of one (in a study, with `where`)."
        )
    reasons = {BASELINE: _flagged(frame, "ABLFL")}
    derived = _filled(frame["DTYPE"]) if "DTYPE" in frame else np.zeros(len(frame), bool)
    if baseline_visit is not None:
        if visit is None or not (frame[visit] == baseline_visit).any():
            raise ArgumentError(f"baseline_visit {baseline_visit!r} is not among the rows' visits.")
        if not reasons[BASELINE].any():
            reasons[BASELINE] = frame[visit].isin([baseline_visit]).to_numpy()
    reasons["derived rows (DTYPE)"] = derived
    if visit and {"ABLFL", "DTYPE", "PARAMCD"} & set(frame):
        reasons["other rows at or before baseline"] = _early(frame, visit, reasons[BASELINE])
        planned = _filled(frame[visit]) if visits is None else frame[visit].isin(list(visits))
        reasons["rows at no analysis visit"] = ~np.asarray(planned)

    left = np.ones(len(frame), bool)
    for reason, rows in reasons.items():
        reasons[reason], left = rows & left, left & ~rows
    if (chosen := _flagged(frame, "ANL01FL") & left).any():
        slot = [subject.to_numpy(), *([frame[visit].to_numpy()] if visit else [])]
        has_chosen = pd.Series(chosen).groupby(slot, dropna=False).transform("any").to_numpy()
        reasons["repeats of a visit that ANL01FL does not choose"] = left & has_chosen & ~chosen
    return {reason: rows for reason, rows in reasons.items() if rows.any()}


def _early(frame: pd.DataFrame, visit: str, baseline: Array) -> Array:
    """Rows at the visit that most baseline rows have, or at one with a lower AVISITN."""
    usual = frame[visit][baseline].mode()
    early = frame[visit].isin(usual[:1]).to_numpy()
    if "AVISITN" not in frame:
        return early
    times = pd.to_numeric(frame["AVISITN"], errors="coerce").astype(float)
    return early | (times <= times[early].min()).to_numpy()


def baseline_scores(frame: pd.DataFrame, outcome: str, rows: Array) -> pd.Series:
    """The score in the baseline `rows`. A change is blank or zero there, and AVAL has the score."""
    source = "AVAL" if outcome in CHANGES else outcome
    return frame[source].where(rows) if source in frame else pd.Series(np.nan, frame.index)

"""The tipping grid: a test of every way to fill in the missing outcomes of two arms."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from fourfold.bounds.sensitivity.equivalence import Counts
from fourfold.bounds.sensitivity.significance import Criterion
from fourfold.bounds.tables.counts import TooLargeError
from fourfold.core.arguments import one_of
from fourfold.core.results import Result
from fourfold.core.types import Array

if TYPE_CHECKING:
    import pandas as pd

STARTS = ("observed", "nonevent", "event")
MOST_COMPLETIONS = 4_000_000


@dataclass(frozen=True)
class TippingGrid(Result):
    """A completion (i, j) gives i of the missing treated and j of the missing controls the event.

    `pvalues` and `verdicts` are indexed by it. A verdict is +1 or −1 where the treated risk is
    significantly above or below what `null` allows, and `higher` and `lower` count those.
    `nearest` is the completion closest to `start` that overturns `conclusion`, `fewest_changes`
    outcomes away; both are None if none does.
    """

    test: str
    level: float
    null: float
    conclusion: str
    pvalue: float
    completions: int
    higher: int
    lower: int
    overturning: int
    start: tuple[int, int]
    nearest: tuple[int, int] | None
    fewest_changes: int | None
    pvalues: Array = field(repr=False, compare=False)
    verdicts: Array = field(repr=False, compare=False)

    def cells(self) -> pd.DataFrame:
        """One row a completion."""
        import pandas as pd

        treated, control = np.indices(self.verdicts.shape)
        columns: dict[str, Any] = {
            "treated_events": treated,
            "control_events": control,
            "pvalue": self.pvalues,
            "verdict": self.verdicts,
        }
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()})


def tipping_grid(treated: Counts, control: Counts, criterion: Criterion, start: str) -> TippingGrid:
    one_of("start", start, STARTS)
    (e1, f1, m1), (e0, f0, m0) = treated, control
    if (completions := (m1 + 1) * (m0 + 1)) > MOST_COMPLETIONS:
        raise TooLargeError(
            f"The tipping grid would have {completions:,} cells, and the limit is "
            f"{MOST_COMPLETIONS:,}. The tipping IMOR has no such limit."
        )
    i, j = np.ogrid[: m1 + 1, : m0 + 1]
    pvalues, verdicts = criterion.judge(e1 + i, sum(treated), e0 + j, sum(control))
    origin = _filled(treated, start), _filled(control, start)
    if start == "observed":
        (pvalue,), (verdict,) = criterion.judge(np.array([e1]), e1 + f1, np.array([e0]), e0 + f0)
    else:
        pvalue, verdict = pvalues[origin], verdicts[origin]
    overturning = np.argwhere(verdicts != verdict)
    nearest = fewest = None
    if len(overturning):
        changes = np.abs(overturning - origin).sum(axis=1)
        nearest, fewest = tuple(overturning[changes.argmin()].tolist()), int(changes.min())
    return TippingGrid(
        test=criterion.test,
        level=criterion.level,
        null=criterion.null,
        conclusion=criterion.name(int(verdict)),
        pvalue=float(pvalue),
        completions=completions,
        higher=int((verdicts > 0).sum()),
        lower=int((verdicts < 0).sum()),
        overturning=len(overturning),
        start=origin,
        nearest=nearest,
        fewest_changes=fewest,
        pvalues=pvalues,
        verdicts=verdicts,
    )


def _filled(arm: Counts, start: str) -> int:
    """Events among an arm's missing at the start. An arm with no observed outcome gets half."""
    events, nonevents, missing = arm
    observed = events / (events + nonevents) if events + nonevents else 0.5
    return int(missing * {"observed": observed, "nonevent": 0, "event": 1}[start] + 0.5)

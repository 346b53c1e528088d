"""A longitudinal trial with dropout, analysed under stated assumptions about those who left."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fourfold.core.arguments import confidence_level, one_of
from fourfold.core.errors import ArgumentError
from fourfold.core.types import Seed
from fourfold.imputation.methods import METHODS, Draws, default_imputations
from fourfold.trials.ancova import Quantities
from fourfold.trials.data import TrialData
from fourfold.trials.diagnosis import checked_fit
from fourfold.trials.estimates import Estimate, Estimates, Tipping, crossings, search_ranges
from fourfold.trials.jackknife import jackknife
from fourfold.trials.model import TrialModel
from fourfold.trials.patients import Patients

Delta: TypeAlias = ArrayLike | Mapping[Any, ArrayLike]

RUBIN_IMPUTATIONS = 500  # these are all that Rubin's rules fit, so many cost little
MOST_GRID = 2601
SEARCH_POINTS = 101  # so that a coarse grid does not blur the tipping point
MOST_VALUES = 5 * 10**7  # bootstraps times imputations times quantities


class Trial:
    """A trial from a frame with one row for each patient and visit.

    A missed visit is a missing outcome or an absent row. `visits` gives the order where it is not
    evident. With one row for each patient, `visit` and `subject` may be left out. Covariates that
    are not numbers are factors.

    `effect`, `estimates` and `tipping` share these options:

    strategy     MAR, J2R, CR, CIR or LMCF, or the name of a column with each patient's own
    inference    "jackknife" (conditional means), or one of the six methods of `bootstrap_mi`
    level        the confidence level, 0.95 by default
    bootstraps, imputations, rng     for the six methods
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        subject: str | None = None,
        visit: str | None = None,
        arm: str,
        outcome: str,
        reference: Any,
        baseline: str | None = None,
        covariates: str | Sequence[str] = (),
        visits: Sequence[Any] | None = None,
    ) -> None:
        self.data = data = TrialData(
            frame,
            subject=subject,
            visit=visit,
            arm=arm,
            outcome=outcome,
            baseline=baseline,
            covariates=[covariates] if isinstance(covariates, str) else covariates,
            reference=reference,
            visits=visits,
        )
        self.arms, self.visits = tuple(data.arms), tuple(data.visits)
        self._reml = checked_fit(data, Patients(data.arm, data.covariates, data.outcomes))

    def __repr__(self) -> str:
        return f"Trial({len(self.data.arm):,} patients, arms={self.arms}, visits={self.visits})"

    def attendance(self) -> pd.DataFrame:
        """For each arm and visit: patients observed, in a gap, and dropped out."""
        seen = ~np.isnan(self.data.outcomes)
        followed = np.logical_or.accumulate(seen[:, ::-1], axis=1)[:, ::-1]
        states = {"observed": seen, "gaps": followed & ~seen, "dropped_out": ~followed}
        members = self.data.arm == np.arange(len(self.arms))[:, None]
        counts = {name: (members.astype(int) @ state).ravel() for name, state in states.items()}
        index = pd.MultiIndex.from_product([self.arms, self.visits], names=["arm", "visit"])
        return pd.DataFrame(counts, index).reset_index()

    def covariance(self) -> pd.DataFrame:
        """The REML estimate of the covariance between visits."""
        matrix = self._reml.patients.scale**2 * self._reml.whole.covariance[0]
        return pd.DataFrame(matrix, self.visits, self.visits)

    def effect(
        self, *, arm: Any = None, visit: Any = None, delta: Delta = 0, **options: Any
    ) -> Estimate:
        """An arm's adjusted mean minus the reference's, by default at the last visit.

        `delta` is added to values imputed after dropout. It is a number or one for each visit, for
        every arm but the reference, or else a mapping from arms to such deltas.
        """
        when = self._visit(visit)
        return self._infer(
            [("effect", self._arm(arm), when, self._deltas(delta)[when])], **options
        )[0]

    def estimates(self, *, delta: Delta = 0, **options: Any) -> Estimates:
        """Every effect and every adjusted mean at every visit, from one set of fits."""
        wanted = [
            (quantity, arm, visit, deltas)
            for quantity, first in (("effect", 1), ("mean", 0))
            for arm in range(first, len(self.arms))
            for visit, deltas in enumerate(self._deltas(delta))
        ]
        return Estimates(self._infer(wanted, **options))

    def tipping(
        self,
        deltas: ArrayLike | None = None,
        *,
        reference_deltas: ArrayLike | None = 0,
        arm: Any = None,
        visit: Any = None,
        **options: Any,
    ) -> Tipping:
        """The effect at each pair of deltas in `arm` and in the reference, from one set of fits."""
        index, when, unit = self._arm(arm), self._visit(visit), np.eye(len(self.arms))
        deviation = float(np.sqrt(self.covariance().iloc[when, when]))
        for tried in search_ranges(deviation) if deltas is None else [deltas]:
            own = _finite("deltas", tried)
            other = (
                own if reference_deltas is None else _finite("reference_deltas", reference_deltas)
            )
            if own.size * other.size > MOST_GRID:
                raise ArgumentError(
                    f"deltas by reference_deltas must be at most {MOST_GRID:,} points."
                )
            grid = [b * unit[0] + a * unit[index] for b in other for a in own]
            line = np.outer(np.linspace(own.min(), own.max(), SEARCH_POINTS), unit[index])
            rows = self._infer(
                [("effect", index, when, point) for point in [*grid, *line]], **options
            )
            if points := crossings(rows[len(grid) :]):
                break
        return Tipping(rows[: len(grid)], points)

    def _infer(
        self,
        wanted: list[tuple[str, int, int, np.ndarray]],
        *,
        strategy: str = "MAR",
        inference: str = "jackknife",
        level: float = 0.95,
        bootstraps: int = 200,
        imputations: int | None = None,
        rng: Seed = None,
    ) -> tuple[Estimate, ...]:
        """Each of `wanted` is a quantity's name, its arm, its visit and the arms' deltas."""
        one_of("inference", inference, ("jackknife", *METHODS))
        level, data, unit = confidence_level(level), self.data, np.eye(len(self.arms))
        names, arms, visits, deltas = map(np.array, zip(*wanted, strict=True))
        contrasts = unit[arms] - np.outer(names == "effect", unit[0])
        strategies = data.strategies(strategy)
        patients = Patients(data.arm, data.covariates, data.outcomes, strategies)
        model = TrialModel(patients, Quantities(visits, contrasts, deltas))
        if inference == "jackknife":
            results = jackknife(model, level, data.subjects)
        else:
            if imputations is None:
                rubin = inference == "rubin"
                imputations = RUBIN_IMPUTATIONS if rubin else default_imputations(inference)
            draws = Draws(model, bootstraps=bootstraps, imputations=imputations, rng=rng)
            resamples = 1 if inference == "rubin" else draws.bootstraps
            if resamples * draws.imputations * len(wanted) > MOST_VALUES:
                raise ArgumentError(
                    f"bootstraps times imputations times the {len(wanted):,} estimates must be at"
                    f" most {MOST_VALUES:,}."
                )
            results = draws.pool(inference, level=level)
        return tuple(
            Estimate(
                **vars(result),
                quantity=name,
                arm=self.arms[arm],
                visit=self.visits[visit],
                strategy=strategy,
                delta=float(delta[arm]),
                reference_delta=float(delta[0]),
            )
            for result, (name, arm, visit, delta) in zip(results, wanted, strict=True)
        )

    def _arm(self, arm: Any) -> int:
        if arm is None and len(self.arms) == 2:
            return 1
        return self.arms.index(one_of("arm", arm, self.arms[1:]))

    def _visit(self, visit: Any) -> int:
        chosen = self.visits[-1] if visit is None else one_of("visit", visit, self.visits)
        return self.visits.index(chosen)

    def _deltas(self, delta: Delta) -> np.ndarray:
        """Deltas with shape (visits, arms)."""
        table = np.zeros((len(self.visits), len(self.arms)))
        by_arm = delta if isinstance(delta, Mapping) else dict.fromkeys(self.arms[1:], delta)
        for arm, given in by_arm.items():
            values = _finite("delta", given)
            if len(values) not in (1, len(table)):
                raise ArgumentError(
                    f"delta must be one number, or one for each of the {len(table)} visits,"
                    f" not {len(values)}."
                )
            table[:, self.arms.index(one_of("An arm in delta", arm, self.arms))] = values
        return table


def _finite(name: str, given: ArrayLike) -> np.ndarray:
    try:
        values = np.array(given, float, ndmin=1)
    except (TypeError, ValueError):
        values = np.array([])
    if values.ndim != 1 or not values.size or not (np.abs(values) < 1e100).all():
        raise ArgumentError(f"{name} must be one or more finite numbers, not {given!r}.")
    return values

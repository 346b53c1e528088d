"""Proper normal and logistic imputation, by chained equations where several columns have gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.streams import Streams
from fourfold.core.types import Floats
from fourfold.imputation.completed import PADDING, Sets, Table
from fourfold.imputation.inference.resampling import Weights
from fourfold.regression.design import Design
from fourfold.regression.families.linear import Linear
from fourfold.regression.families.logistic import Logistic, chance
from fourfold.regression.formula import Formula
from fourfold.regression.newton import Fit
from fourfold.regression.rows import Rows, combine


@dataclass(frozen=True)
class Departure:
    """How one column's missing values differ from missing at random.

    `shift`, one for each row, is added to the value or to the log odds. The values are predicted
    `as_if` some complete columns had other values. `earlier` models an earlier visit, which then
    counts only by its distance from the mean of the patient's own arm.
    """

    shift: Floats | None = None
    as_if: Mapping[str, float] = field(default_factory=dict)
    earlier: Formula | None = None


class ChainedImputer:
    def __init__(
        self,
        table: Table,
        formulas: Sequence[Formula],
        departures: Mapping[str, Departure],
        sweeps: int,
    ) -> None:
        self.table = table
        self.equations = [
            _Equation(table, formula, departures.get(formula.outcome.column))
            for formula in formulas
        ]
        self.sweeps = sweeps if len(formulas) > 1 else 1
        self.width = len(formulas) + max((e.design.size for e in self.equations), default=0)

    def __str__(self) -> str:
        return "; ".join(map(str, self.equations)) or "none, as no value is missing"

    def fill(self, weights: Weights, imputations: int, streams: Streams, *, strict: bool) -> Sets:
        """With `strict`, a model that cannot be fitted is an error, not a failed data set."""
        rows = self.table.copies(weights)
        shape = (len(weights), imputations, rows.shape[-1])
        shared = weights[:, self.table.complete_rows].astype(float)
        chains = [_Chain(equation, shared, rows, shape, streams) for equation in self.equations]
        imputed = {chain.name: chain.start() for chain in chains} if len(chains) > 1 else {}
        departed = {}
        failed = np.zeros(shape[:2], bool)
        for sweep in range(self.sweeps):
            for chain in chains:
                others = {name: values for name, values in imputed.items() if name != chain.name}
                failed |= chain.draw_parameters(others, sweep, strict)
                chain.draw_noise(sweep)
                # Departures stay out of the chain, where they would feed back and grow.
                if chain.equation.departure and sweep == self.sweeps - 1:
                    departed[chain.name] = chain.departed(others, strict)
                    if len(chains) == 1:
                        break
                imputed[chain.name] = chain.at_random()
        return Sets(self.table, weights, rows, imputed | departed, failed)


class _Equation:
    """One incomplete column's model."""

    def __init__(self, table: Table, formula: Formula, departure: Departure | None) -> None:
        self.variable = variable = table.variables[formula.outcome.column]
        if variable.levels is not None and not variable.pair:
            raise ArgumentError(
                f"Column {variable.name!r} is incomplete and has {variable.level_list}, but only"
                " numbers and columns of two levels have a built-in imputer. Recode it or leave it"
                " out."
            )
        self.binary = bool(variable.pair)
        self.design = design = Design(
            formula, table.variables, Logistic() if self.binary else Linear()
        )
        self.departure = departure
        self.shared = design.rows(table.complete_rows)
        self.fits_incomplete_rows = not variable.missing[table.incomplete_rows].all()
        self.observed = variable.values[~variable.missing]
        self.as_if = {k: np.full(1, v) for k, v in departure.as_if.items()} if departure else {}
        self.earlier = None
        if departure and departure.earlier:
            self.earlier = _Equation(table, departure.earlier, Departure(as_if=departure.as_if))

    def __str__(self) -> str:
        return f"{self.design.formula} ({'logistic' if self.binary else 'normal'})"

    def check(self, sample: list[Rows]) -> None:
        where = f"The imputation model {self.design.formula}"
        if len(self.observed) <= self.design.size:
            raise FitError(
                f"{where} has {self.design.size:,} coefficients, but column"
                f" {self.variable.name!r} has only {len(self.observed):,} observed values."
                " Use fewer predictors."
            )
        among = f" among the rows where {self.variable.name!r} is observed"
        self.design.refuse_singular(Linear().fit(sample).null, where, among)


class _Chain:
    """One equation at work on one batch."""

    def __init__(
        self,
        equation: _Equation,
        weights: Floats,
        rows: np.ndarray,
        shape: tuple[int, int, int],
        streams: Streams,
    ) -> None:
        self.equation, self.weights, self.rows, self.shape = equation, weights, rows, shape
        self.name, self.design, self.streams = equation.variable.name, equation.design, streams
        self.missing = equation.variable.missing[rows] & (rows != PADDING)
        self.seen = ~self.missing & (rows != PADDING)
        self.values = equation.variable.filled[rows]
        self.estimates: Floats | None = None

    def start(self) -> Floats:
        observed = self.equation.observed
        chosen = self._for_missing("random", "start") * len(observed)
        return np.where(self.missing, observed[chosen.astype(int)], self.values)

    def draw_parameters(self, others: Mapping[str, Floats], sweep: int, strict: bool) -> np.ndarray:
        """Returns the data sets in which that failed."""
        own = self.design.rows(self.rows, others, self.seen * 1.0)
        self.matrix, sample = (
            own.matrix,
            [self.equation.shared._replace(weights=self.weights[:, None])],
        )
        if self.equation.fits_incomplete_rows:
            sample.append(own)
        if strict and sweep == 0:
            self.equation.check(sample)
        if self.equation.binary:
            fit = self.design.family.fit(
                [*sample, _pseudo_records(self.design.size)], self.estimates
            )
            failed = np.isnan(fit.parameters[..., 0])
            fit = Fit(*map(np.nan_to_num, fit))
            self.estimates, self.spread = fit.parameters, np.ones((1, 1, 1))
        else:
            fit = Linear().fit(sample)
            df = self.weights.sum(axis=1)[:, None] + self.seen.sum(axis=-1) - fit.rank
            failed = (df < 1) | self._unpredictable(fit)
            df = np.broadcast_to(np.maximum(df, 1), self.shape[:2])
            chi_square = self.streams("variance", self.name, sweep).chisquare(df)
            self.spread = np.sqrt(fit.deviance / chi_square)[..., None]
        if strict and failed.any():
            raise FitError(
                f"The imputation model {self.design.formula} does not converge. Simplify it."
            )
        normal = self.streams("coefficients", self.name, sweep).standard_normal(
            (*self.shape[:2], self.design.size)
        )
        self.coefficients = fit.parameters + self.spread * combine(normal, fit.root)
        return failed

    def draw_noise(self, sweep: int) -> None:
        self.noise = self._for_missing(
            "random" if self.equation.binary else "standard_normal", sweep
        )
        self.noise *= self.spread

    def at_random(self) -> Floats:
        return self._values(self._mean(self.matrix))

    def departed(self, others: Mapping[str, Floats], strict: bool) -> Floats:
        departure, earlier = self.equation.departure, self.equation.earlier
        assert departure
        mean = self._mean(self._as_if(others))
        if earlier:
            visit = _Chain(earlier, self.weights, self.rows, self.shape, self.streams)
            visit.draw_parameters(others, 0, strict)
            slope = self.coefficients[..., [self.design.position(visit.name)]]
            mean -= slope * visit._mean(visit.matrix - visit._as_if(others))
        if departure.shift is not None:
            mean += departure.shift[self.rows] / self.design.features[-1].scale
        return self._values(mean)

    def _as_if(self, others: Mapping[str, Floats]) -> Floats:
        fixed = self.equation.as_if
        return self.design.rows(self.rows, {**others, **fixed}).matrix if fixed else self.matrix

    def _mean(self, matrix: Floats) -> Floats:
        return combine(self.coefficients, matrix[..., :-1, :])

    def _values(self, drawn: Floats) -> Floats:
        if self.equation.binary:
            drawn = (self.noise < chance(drawn)).astype(float)
        else:
            drawn += self.noise
            drawn *= self.design.features[-1].scale
        drawn += self.design.features[-1].centre
        return np.where(self.seen, self.values, drawn) if self.seen.any() else drawn

    def _for_missing(self, law: str, use: str | int) -> Floats:
        """Padding takes no random number, so a resample's own do not depend on its batch."""
        draw = getattr(self.streams("noise", self.name, use), law)
        numbers = np.zeros(self.shape)
        count = np.count_nonzero(self.missing) * self.shape[1]
        numbers[np.broadcast_to(self.missing, self.shape)] = draw(count)
        return numbers

    def _unpredictable(self, fit: Fit) -> np.ndarray | bool:
        """A level may drop out of a resample, unless a missing value still needs it."""
        if not fit.null.any():
            return False
        needed = (fit.null @ self.matrix[..., :-1, :]) * self.missing[:, :, None]
        return (np.abs(needed) > 1e-5).any(axis=(-2, -1))


def _pseudo_records(p: int) -> Rows:
    """A few light pseudo-records of both outcomes, so that perfect prediction leaves a finite fit.

    They lie one standard deviation either side of each predictor's mean, and together weigh as
    much as one record for each coefficient (White, Daniel and Royston 2010).
    """
    points = np.hstack([np.eye(p)[:, 1:], -np.eye(p)[:, 1:]]) if p > 1 else np.eye(1)
    points[0] = 1
    records = np.vstack([np.tile(points, 2), np.repeat([0, 1], points.shape[1])])
    return Rows(records, np.full(records.shape[1], p / records.shape[1]), p)

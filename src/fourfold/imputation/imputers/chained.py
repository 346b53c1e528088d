"""Proper normal and logistic imputation, by chained equations where several columns have gaps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.streams import Streams
from fourfold.core.types import Floats
from fourfold.imputation.completed import Sets, Table
from fourfold.imputation.inference.resampling import Weights
from fourfold.regression.design import PADDING, Design
from fourfold.regression.fitting import Fit, Sample, chance, least_squares, logistic
from fourfold.regression.formula import Formula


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
        self.design = design = Design(formula, table.variables, logistic=bool(variable.pair))
        self.departure = departure
        self.shared = design.matrix(table.complete_rows, {})
        self.fits_incomplete_rows = not variable.missing[table.incomplete_rows].all()
        self.observed = variable.values[~variable.missing]
        self.as_if = design.fixed_part(departure.as_if) if departure and departure.as_if else None
        self.earlier = None
        if departure and departure.earlier:
            self.earlier = _Equation(table, departure.earlier, Departure(as_if=departure.as_if))

    def __str__(self) -> str:
        return f"{self.design.formula} ({'logistic' if self.design.logistic else 'normal'})"

    def check(self, sample: Sample) -> None:
        where = f"The imputation model {self.design.formula}"
        if len(self.observed) <= self.design.size:
            raise FitError(
                f"{where} has {self.design.size:,} coefficients, but column"
                f" {self.variable.name!r} has only {len(self.observed):,} observed values."
                " Use fewer predictors."
            )
        among = f" among the rows where {self.variable.name!r} is observed"
        self.design.refuse_singular(least_squares(sample).null, where, among)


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
        self.estimates: Floats | float = 0.0

    def start(self) -> Floats:
        observed = self.equation.observed
        chosen = self._for_missing("random", "start") * len(observed)
        return np.where(self.missing, observed[chosen.astype(int)], self.values)

    def draw_parameters(self, others: Mapping[str, Floats], sweep: int, strict: bool) -> np.ndarray:
        """Returns the data sets in which that failed."""
        self.matrix = self.design.matrix(self.rows, others)
        own = self.matrix * self.seen[:, :, None] if self.equation.fits_incomplete_rows else None
        sample = Sample(self.equation.shared, self.weights, own)
        if strict and sweep == 0:
            self.equation.check(sample)
        if self.design.logistic:
            fit = logistic(_augmented(sample), self.estimates)
            failed = np.isnan(fit.coefficients[..., 0])
            fit = Fit(*map(np.nan_to_num, fit[:3]))
            self.estimates, self.spread = fit.coefficients, np.ones((1, 1, 1))
        else:
            fit = least_squares(sample)
            assert fit.residual_squares is not None
            df = self.weights.sum(axis=1)[:, None] + self.seen.sum(axis=-1) - fit.rank
            failed = (df < 1) | self._unpredictable(fit)
            df = np.broadcast_to(np.maximum(df, 1), self.shape[:2])
            chi_square = self.streams("variance", self.name, sweep).chisquare(df)
            self.spread = np.sqrt(fit.residual_squares / chi_square)[..., None]
        if strict and failed.any():
            raise FitError(
                f"The imputation model {self.design.formula} does not converge. Simplify it."
            )
        normal = self.streams("coefficients", self.name, sweep).standard_normal(
            (*self.shape[:2], self.design.size)
        )
        self.coefficients = fit.coefficients + self.spread * _predict(normal, fit.root)
        return failed

    def draw_noise(self, sweep: int) -> None:
        self.noise = self._for_missing(
            "random" if self.design.logistic else "standard_normal", sweep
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
            mean += departure.shift[self.rows] / self.design.scale[-1]
        return self._values(mean)

    def _as_if(self, others: Mapping[str, Floats]) -> Floats:
        fixed = self.equation.as_if
        return self.matrix if fixed is None else self.design.matrix(self.rows, others, fixed)

    def _mean(self, matrix: Floats) -> Floats:
        return _predict(self.coefficients, matrix[..., :-1, :])

    def _values(self, drawn: Floats) -> Floats:
        if self.design.logistic:
            drawn = (self.noise < chance(drawn)).astype(float)
        else:
            drawn += self.noise
            drawn *= self.design.scale[-1]
        drawn += self.design.centre[-1]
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


def _augmented(sample: Sample) -> Sample:
    """A few light pseudo-records of both outcomes, so that perfect prediction leaves a finite fit.

    They lie one standard deviation either side of each predictor's mean, and together weigh as
    much as one record for each coefficient (White, Daniel and Royston 2010).
    """
    p = len(sample.shared) - 1
    points = np.hstack([np.eye(p)[:, 1:], -np.eye(p)[:, 1:]]) if p > 1 else np.eye(1)
    points[0] = 1
    records = np.vstack([np.tile(points, 2), np.repeat([0, 1], points.shape[1])])
    weights = np.full((len(sample.weights), records.shape[1]), p / records.shape[1])
    return Sample(
        np.hstack([sample.shared, records]), np.hstack([sample.weights, weights]), sample.own
    )


def _predict(coefficients: Floats, matrix: Floats) -> Floats:
    """(B, M, p) times (B, M or 1, p, rows), as one product a resample where that will do."""
    if matrix.shape[1] == 1:
        return coefficients @ matrix[:, 0]
    return (coefficients[:, :, None] @ matrix)[:, :, 0]

"""Proper imputation by chained equations, compatible with the analysis where it must be."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from fourfold.core.errors import FitError
from fourfold.core.streams import Streams, named_streams
from fourfold.core.types import Floats
from fourfold.imputation.chains.batch import Batch, ColumnStep, Equation, Features
from fourfold.imputation.chains.departures import Departure
from fourfold.imputation.chains.settling import Settled, settle
from fourfold.imputation.completed import Resamples, Sets, Table
from fourfold.imputation.imputers.imputer import Candidates
from fourfold.regression.rows import Rows

CANDIDATES = 8  # for a number that the outcome's model weighs; more would mix faster, at a cost
PILOT_CHAINS = 12
PILOT_FLOATS = 10_000_000  # a large table gets fewer chains


class ChainedImputer:
    """`outcome` is the model that weighs the draws of the compatible `equations`.

    Such chains are slow, so where the limits must be `steady` they are settled thoroughly.
    """

    def __init__(
        self,
        table: Table,
        equations: Sequence[Equation],
        outcome: Equation | None,
        departures: Mapping[str, Departure],
        sweeps: int | None,
        entropy: int,
        *,
        steady: bool,
    ) -> None:
        self.table, self.outcome, self.departures = table, outcome, departures
        # A column imputed as if in another arm comes last, so that no other sees it.
        self.equations = sorted(equations, key=lambda e: bool(self.departure(e.name).as_if))
        earlier = [departure.earlier for departure in departures.values()]
        models = [model for model in (*equations, outcome, *earlier) if model]
        self.features = Features(table, models)
        self.iterates = len(equations) > 1 or outcome is not None
        parameters = max((len(m.imputer.family.start(m.design.size)) for m in models), default=0)
        self.width = len(self.features.all) + 4 * parameters**2 // len(table.frame)
        self._sweeps, self._entropy = sweeps, entropy
        self._thorough = steady and outcome is not None

    def __str__(self) -> str:
        models = list(map(str, self.equations))
        if self.outcome and self.outcome.name not in self.table.incomplete:
            models.append(f"the outcome's model is {self.outcome}")
        return "; ".join(models) or "none, as no value is missing"

    def departure(self, name: str) -> Departure:
        return self.departures.get(name) or Departure()

    @cached_property
    def pilot(self) -> Settled:
        """Chains on the data themselves, run from random observed values until they settle."""
        table, streams = self.table, named_streams(self._entropy, "pilot")
        count = int(np.clip(PILOT_FLOATS // (len(table.frame) * self.width), 4, PILOT_CHAINS))
        start, rows = {}, table.incomplete_rows
        for name in table.incomplete:
            variable = table.variables[name]
            drawn = streams("start", name).choice(variable.observed, (1, count, len(rows)))
            start[name] = np.where(variable.missing[rows], drawn, variable.values[rows])
        chains = _Chains(self, Batch(self.features, table.whole(), count, streams, start))
        return settle(chains.sweep, chains.steps, self._sweeps, thorough=self._thorough)

    def fill(
        self, resamples: Resamples, imputations: int, streams: Streams, *, strict: bool
    ) -> Sets:
        """With `strict`, a model that cannot be fitted is an error, not a failed data set."""
        start, sweeps, strides = {}, 1, {}
        if self.iterates:
            # Each chain goes on from one of the pilot's, for as long as it takes to forget it.
            pilot = self.pilot
            sweeps = pilot.sweeps_of_data if (resamples.weights == 1).all() else pilot.sweeps
            strides = pilot.strides
            chain = streams("start").random((len(resamples.weights), imputations, 1)) * pilot.chains
            places = np.searchsorted(self.table.incomplete_rows, resamples.own)
            places = chain.astype(int) * len(self.table.incomplete_rows) + places
            start = {name: values.take(places) for name, values in pilot.values.items()}
        chains = _Chains(self, Batch(self.features, resamples, imputations, streams, start))
        if self.iterates:
            for step in chains.steps:
                step.estimates = self.pilot.estimates[step.label]
        for left in reversed(range(sweeps)):
            resting = [name for name, stride in strides.items() if left % stride]
            departed = chains.sweep(resting, last=not left)
        if strict and chains.failed.any():
            raise FitError(f"An imputation model does not converge. Simplify it: {self}.")
        return Sets(self.table, resamples, chains.batch.imputed | departed, chains.failed)


class _Chains:
    def __init__(self, imputer: ChainedImputer, batch: Batch) -> None:
        self.imputer, self.batch, self.failed = imputer, batch, np.zeros(batch.shape, bool)
        self.columns = [ColumnStep(batch, e, all_rows=e.compatible) for e in imputer.equations]
        self.steps = list(self.columns)
        if imputer.outcome:
            self.outcome = ColumnStep(batch, imputer.outcome, all_rows=True, label="(outcome)")
            self.steps.append(self.outcome)

    def sweep(self, resting: Sequence[str] = (), *, last: bool = False) -> dict[str, Floats]:
        """Imputes all but the `resting` columns. The `last` sweep returns those that depart.

        Departures stay out of the chain, where they would feed back and grow.
        """
        batch, departed = self.batch, {}
        if self.imputer.outcome:
            self.theta = self._parameters(self.outcome)
            self.explained = self.imputer.outcome.imputer.explained(self.outcome, self.theta)
        for step in self.columns:
            if (name := step.equation.name) in resting:
                continue
            departure = self.imputer.departure(name) if last else Departure()
            values, shifted = self._draw(step, departure)
            if shifted is not None:
                departed[name] = self._whole_column(step, shifted)
            if self.imputer.iterates:
                batch.update(name, step.places, self._where_missing(step, values))
            else:
                batch.imputed[name] = self._whole_column(step, values)
        batch.sweep += 1
        return departed

    def _draw(self, step: ColumnStep, departure: Departure) -> tuple[Floats, Floats | None]:
        """The missing values, and the same with any shift."""
        equation, shifted = step.equation, None
        step.begin()
        parameters = self._parameters(step)
        wanted = self._as_if(step, departure) if departure.as_if else step.wanted
        count = CANDIDATES if equation.compatible else 1
        values, logs = equation.imputer.candidates(step, parameters, wanted, count)
        values = self._possible(step, values, "rounding")
        if equation.compatible:
            values, logs = self._weighed(step, Candidates(values, logs))
        uniform = None if logs is None else step.for_missing("pick", "random", 1)[0]
        drawn = _pick(values, logs, uniform)
        if departure.shift is not None:
            shift = departure.shift[self.batch.resamples.own[..., step.places]]
            if equation.imputer.shifted_by == "imor":
                shifted = _pick(values, logs + (values - values[0]) * shift, uniform)
            else:
                shifted = self._possible(step, (drawn + shift)[None], "shifted rounding")[0]
        return drawn, shifted

    def _parameters(self, step: ColumnStep) -> Floats:
        parameters = step.equation.imputer.parameters(step)
        if (failed := np.isnan(parameters).any(axis=-1)).any():
            self.failed |= failed
            parameters, step.estimates = np.nan_to_num(parameters, nan=1), None
        return parameters

    def _possible(self, step: ColumnStep, values: Floats, use: str) -> Floats:
        if (possible := step.equation.imputer.possible) is None:
            return values
        return possible.nearest(values, lambda: step.for_missing(use, "random", len(values)))

    def _weighed(self, step: ColumnStep, candidates: Candidates) -> Candidates:
        """By the chance of the outcome at each. With the current number among them, picking one
        is a valid Gibbs step."""
        (values, logs), name, batch = candidates, step.equation.name, self.batch
        if step.equation.imputer.possible:  # a number
            values = np.concatenate([values, batch.column(name, step.places)[None]])
        design, rows = self.outcome.design, self.outcome.rows_at(step.places)
        linear = rows.predict(self.theta)
        change: Floats | float = 0.0
        for j, feature in enumerate(design.features):
            if name in feature.columns:
                slope = self.theta[..., j, None] if j < design.size else 1.0  # else the offset
                linear -= slope * rows.matrix[..., j, :]
                change = change + slope * feature.of(
                    batch.values_for(feature, step.places) | {name: values}
                )
        if self.explained is not None:
            rows.y[:] = self.explained[..., step.places]
        with np.errstate(over="ignore", invalid="ignore"):
            density = np.fmax(design.family.log_density(rows, self.theta, linear + change), -1e300)
        return Candidates(values, density if logs is None else density + logs)

    def _as_if(self, step: ColumnStep, departure: Departure) -> Rows:
        """The wanted rows in another arm. An earlier visit keeps its distance from its own mean."""
        batch, rows = self.batch, self.batch.resamples.own[..., step.places]
        given = {name: batch.column(name, step.places) for name in batch.imputed}
        given |= {name: np.full(1, value) for name, value in departure.as_if.items()}
        if departure.earlier:
            visit = ColumnStep(batch, departure.earlier, all_rows=True)
            parameters = self._parameters(visit)
            own, other = visit.rows_at(step.places), visit.design.rows(rows, given)
            moved = own.y - own.predict(parameters) + other.predict(parameters)
            given[visit.label] = visit.design.features[-1].inverse(moved)
        return step.design.rows(rows, given)

    def _where_missing(self, step: ColumnStep, values: Floats) -> Floats:
        if step.only_shared or step.missing.all():  # then any other place is padding
            return values
        return np.where(step.missing, values, self.batch.column(step.equation.name, step.places))

    def _whole_column(self, step: ColumnStep, values: Floats) -> Floats:
        column = np.empty((*self.batch.shape, self.batch.resamples.own.shape[-1]))
        if values.shape == column.shape:
            return self._where_missing(step, values)
        column[:] = self.batch.column(step.equation.name)
        column[..., step.places] = values
        return column


def _pick(values: Floats, log_weights: Floats | None, uniform: Floats | None) -> Floats:
    if log_weights is None:
        return values[0]
    running = np.exp(log_weights - log_weights.max(axis=0))
    for k in range(1, len(running)):  # several times faster than cumsum along a first axis
        running[k] += running[k - 1]
    chosen = (running[:-1] <= uniform * running[-1]).sum(axis=0)
    if values[0].size == 1:
        return values.take(chosen)
    return np.take_along_axis(values, chosen[None], axis=0)[0]

"""From users' arguments to a table and the imputer that fills it."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.arguments import not_negative, numbers, parts, whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.frames import checked_frame
from fourfold.core.types import Floats
from fourfold.imputation.chains import departures
from fourfold.imputation.chains.chained import ChainedImputer
from fourfold.imputation.chains.specification import HAZARD, Specification
from fourfold.imputation.completed import Table
from fourfold.imputation.inference.functions import FunctionImputer, Impute
from fourfold.regression.design import Design
from fourfold.regression.families.table import FAMILIES, family_name
from fourfold.regression.formula import INTERCEPT, Factor, Formula, parse_formula
from fourfold.regression.variables import Variable, column_of, read_variables

Names = str | Sequence[str]
MOST_SWEEPS = 1000
MOST_LABELS = 50  # of a complete column that no formula names; one with more is taken for an id


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments that `bootstrap_mi` and `impute` share."""

    term: str | None = None
    family: str | None = None
    reference: Mapping[str, object] | None = None
    weights: str | None = None
    arm: str | None = None
    auxiliary: Names = ()
    imputation: Names | Impute = ()
    imputers: Mapping[str, str] | None = None
    ranges: Mapping[str, tuple[float, float]] | None = None
    ordered: Mapping[str, Sequence[object]] | None = None
    missing: Mapping[str, Any] | None = None
    sweeps: int | None = None
    delta: Any = None
    imor: Any = None
    jump_to: Mapping[str, object] | None = None
    earlier_visit: str | None = None
    cluster: str | None = None

    def by_column(self, argument: str, columns: Collection[str] | None = None) -> Mapping[str, Any]:
        given = getattr(self, argument)
        if given is not None and not isinstance(given, Mapping):
            raise ArgumentError(f"{argument} must map columns to values, not be {given!r}.")
        for name in given or ():
            if columns is not None and name not in columns:
                raise ArgumentError(f"{argument}: column {name!r} is in none of the models.")
        return given or {}

    def refuse_beside(self, function: str, *arguments: str) -> None:
        for name in arguments:
            if (value := getattr(self, name)) is not None and np.size(value):
                raise ArgumentError(f"{name} has no effect when {function} is a function.")


class ImputationModel:
    """`design` is that of `formula`, with which the imputer is made to agree."""

    imputer: ChainedImputer | FunctionImputer

    def __init__(
        self,
        data: pd.DataFrame,
        formula: Formula | None,
        options: Options,
        entropy: int,
        *,
        steady: bool = False,
    ) -> None:
        if not isinstance(data, pd.DataFrame) or len(data) < 2:
            raise ArgumentError("data must be a pandas DataFrame with at least two rows.")
        self.options, self.formula, self.entropy = options, formula, entropy
        texts = [] if callable(options.imputation) else listed(options.imputation)
        self.given = [parse_formula(text, "imputation") for text in texts]
        self.table = table = self._read(data)
        self.design, self.family = None, None
        if formula:
            outcomes = [table.variables[factor.column] for factor in formula.outcomes]
            self.family = family_name(formula, outcomes, options.family)
            self.design = Design(formula, table.variables, FAMILIES[self.family](outcomes[0]))
        self.assumption, self.arm = "that of the function", self._arm()
        if callable(options.imputation):
            unused = ("auxiliary", "arm", "imputers", "ranges", "delta", "imor", "jump_to")
            options.refuse_beside("imputation", *unused, "earlier_visit")
            self.imputer = FunctionImputer(table, options.imputation)
        else:
            self.imputer = self._chained(steady=steady)

    def _read(self, data: pd.DataFrame) -> Table:
        options, formula = self.options, self.formula
        formulas = [model for model in (formula, *self.given) if model]
        names = [name for model in formulas for name in model.columns] + listed(options.auxiliary)
        if not names and not callable(options.imputation):
            apart = (options.cluster, options.weights)
            # Numbers with one stray word would otherwise pass for ids, and be left out.
            text = [name for name in data.select_dtypes(exclude="number") if name not in apart]
            data = checked_frame(data, text, missing=options.missing)
            names = [name for name in data if name not in apart and _informs(column_of(data, name))]
        names = list(dict.fromkeys(names + listed(options.arm)))
        reference = options.by_column("reference", names)
        labelled = [name for model in formulas for name in model.labelled] + listed(options.arm)
        if formula and options.arm in formula.columns:
            labelled.pop()  # the formula says how it is read
        ordered = dict(options.by_column("ordered", names))
        if formula and options.family == "ordinal":
            ordered.setdefault(formula.outcome.column, None)
        factors = [*labelled, *ordered, *reference]
        data = checked_frame(data, names, missing=options.missing, factors=factors)
        variables = read_variables(data, names, labelled, reference, ordered)
        needed = [name for model in formulas for name in model.columns] + listed(options.arm)
        # One label predicts nothing, and says nothing of what its own gaps hold.
        self.unused = [n for n, v in variables.items() if v.level_count == 1 and n not in needed]
        variables = {name: v for name, v in variables.items() if name not in self.unused}
        if formula and len(formula.outcomes) > 1:
            variables[HAZARD] = _hazard(*(variables[f.column] for f in formula.outcomes))
        weights = None
        if options.weights is not None:
            variables = read_variables(data, [options.weights], (), {}) | variables
            weights = _weights(variables[options.weights])
        return Table(data, variables, weights)

    def _chained(self, *, steady: bool) -> ChainedImputer:
        table, options = self.table, self.options
        given = self._given_formulas()
        modelled = self.formula.columns if self.formula else []
        others = [Factor(name) for name in table.variables if name not in (*modelled, HAZARD)]
        if options.weights and table.weights.min() > 0:
            others = [
                f._replace(function="log") if f.column == options.weights else f for f in others
            ]
        ranges = {
            name: _range(table.variables[name], ends)
            for name, ends in options.by_column("ranges", table.variables).items()
        }
        imputers = options.by_column("imputers", table.variables)
        specification = Specification(table, self.design, others, given, imputers, ranges, self.arm)
        equations, outcome = specification.equations()

        name = self.formula.outcome.column if self.formula else None
        found, words = departures.shifts(
            table, equations, name, delta=options.delta, imor=options.imor
        )
        if jump_to := options.by_column("jump_to"):
            name = departures.target(table, name, "jump_to")
            formula = next(e.design.formula for e in equations if e.name == name)
            doubtful = {*listed(options.auxiliary), *table.incomplete} - set(modelled)
            jump = departures.jump(table, formula, jump_to, options.earlier_visit, doubtful)
            found[name] = replace(jump, shift=found[name].shift) if name in found else jump
            words[:0] = [f"imputed as if {key} were {value}" for key, value in jump_to.items()]
        elif options.earlier_visit is not None:
            raise ArgumentError("earlier_visit has no effect without jump_to.")
        self.assumption = "; ".join(words) or "missing at random"
        sweeps = options.sweeps
        if sweeps is not None:
            sweeps = whole_number("sweeps", sweeps, least=1, most=MOST_SWEEPS)
        return ChainedImputer(
            table, equations, outcome, found, sweeps=sweeps, entropy=self.entropy, steady=steady
        )

    def _given_formulas(self) -> dict[str, Formula]:
        chosen: dict[str, Formula] = {}
        for formula in self.given:
            name = formula.outcome.column
            if name in chosen:
                raise ArgumentError(f"imputation has two formulas for {name!r}. Keep one.")
            if len(formula.outcomes) > 1 or INTERCEPT not in formula.terms:
                raise ArgumentError(f"imputation: {formula} needs one outcome and an intercept.")
            if name not in self.table.incomplete:
                raise ArgumentError(f"imputation: column {name!r} has no missing value to impute.")
            chosen[name] = formula
        if chosen and listed(self.options.auxiliary) and len(chosen) == len(self.table.incomplete):
            raise ArgumentError(
                "auxiliary has no effect when imputation gives a formula for every incomplete"
                " column. Put the auxiliary columns in those formulas."
            )
        return chosen

    def _arm(self) -> str | None:
        """The stated arm, or else the column of the coefficient of interest if it is a grouping."""
        arm, variables = self.options.arm, self.table.variables
        if arm in self.table.incomplete:
            raise ArgumentError(f"arm: column {arm!r} has missing values. Fill them in.")
        if arm is None and self.design:
            with suppress(ArgumentError, ValueError):  # no one coefficient, or not of one column
                (name,) = self.design.features[self.design.position(self.options.term)].columns
                grouping = variables[name].level_count or variables[name].pair
                arm = name if grouping and name not in self.table.incomplete else None
        return arm


def listed(names: Any) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple | pd.Index) else [names]


def _informs(column: pd.Series) -> bool:
    """Whether a column that nobody named takes part: not a date, an id or a single label."""
    if column.isna().any() or column.dtype.kind in "biuf":
        return True
    return column.dtype.kind == "O" and 1 < column.nunique() <= min(MOST_LABELS, len(column) / 2)


def _weights(variable: Variable) -> Floats:
    weights = not_negative(f"weights, column {variable.name!r}", variable.values)
    if variable.levels is not None or not weights.any():
        raise ArgumentError(f"weights: column {variable.name!r} must hold numbers, not all 0.")
    return weights


def _range(variable: Variable, ends: Any) -> tuple[float, float]:
    if variable.levels is not None:
        raise ArgumentError(f"ranges: column {variable.name!r} holds labels, not numbers.")
    low, high = parts(f"ranges[{variable.name!r}]", ends, "low", "high")
    low, high = numbers(
        "ranges", [-np.inf if low is None else low, np.inf if high is None else high]
    )
    return low, high


def _hazard(time: Variable, event: Variable) -> Variable:
    """Nelson and Aalen's estimate at each row's time (White and Royston 2009)."""
    _, place, leaving = np.unique(time.filled, return_inverse=True, return_counts=True)
    events = np.bincount(place, event.filled == event.observed.max())
    return Variable(HAZARD, (events / leaving[::-1].cumsum()[::-1]).cumsum()[place])

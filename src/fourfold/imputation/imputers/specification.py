"""From users' arguments to an imputation model for each incomplete column."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats
from fourfold.imputation.completed import Table
from fourfold.imputation.imputers.chained import Departure
from fourfold.regression.formula import INTERCEPT, Factor, Formula, Term, distinct


def imputation_formulas(
    table: Table, analysis: Formula | None, given: Sequence[Formula]
) -> list[Formula]:
    """The `given` formula for each incomplete column, or else one that mirrors the analysis."""
    chosen: dict[str, Formula] = {}
    for formula in given:
        name = formula.outcome.column
        if name in chosen:
            raise ArgumentError(f"imputation has two formulas for {name!r}. Keep one.")
        if formula.outcome.function not in ("", "C") or INTERCEPT not in formula.terms:
            raise ArgumentError(f"imputation: {formula} needs a plain outcome and an intercept.")
        if name not in table.incomplete:
            raise ArgumentError(f"imputation: column {name!r} has no missing value to impute.")
        chosen[name] = formula
    return [chosen.get(name) or _default(name, table, analysis) for name in table.incomplete]


def _default(name: str, table: Table, analysis: Formula | None) -> Formula:
    """The analysis's terms with the outcome in this column's place, and every other variable.

    Without the interactions, imputation would pull their estimates towards zero.
    """
    terms: list[Term] = [INTERCEPT]
    if analysis:
        for term in analysis.terms:
            swapped = tuple(analysis.outcome if f.column == name else f for f in term)
            terms += [swapped, *((factor,) for factor in swapped)]
    used = {name, *(factor.column for term in terms for factor in term)}
    terms += [(Factor(other),) for other in table.variables if other not in used]
    return Formula((Factor(name),), distinct(terms))


def departures(
    table: Table,
    formulas: Sequence[Formula],
    outcome: str | None,
    *,
    delta: Any,
    imor: Any,
    jump_to: Mapping[str, object],
    earlier_visit: str | None,
) -> dict[str, Departure]:
    found = {}
    for argument, given in (("delta", delta), ("imor", imor)):
        if given is not None and not isinstance(given, Mapping):
            given = {_target(table, outcome, argument): given}
        for name, value in (given or {}).items():
            found[name] = Departure(_shift(table, name, value, argument))
    if jump_to:
        name = _target(table, outcome, "jump_to")
        formula = next(f for f in formulas if f.outcome.column == name)
        for column in jump_to:
            if column not in formula.columns or column in table.incomplete:
                raise ArgumentError(
                    f"jump_to: {column!r} must be a complete column in the imputation of {name!r}."
                )
        as_if = {key: table.variables[key].code(value, "jump_to") for key, value in jump_to.items()}
        earlier = None if earlier_visit is None else _earlier(table, formula, earlier_visit, as_if)
        found[name] = Departure(found.get(name, Departure()).shift, as_if, earlier)
    elif earlier_visit is not None:
        raise ArgumentError("earlier_visit has no effect without jump_to.")
    return found


def _earlier(table: Table, formula: Formula, visit: str, arms: Mapping[str, float]) -> Formula:
    """The earlier visit has the outcome's other predictors."""
    own = [term for term in formula.terms if visit in (factor.column for factor in term)]
    variable = table.variables[visit] if own == [(Factor(visit),)] else None
    if not variable or visit in (*table.incomplete, *arms) or variable.pair or variable.level_count:
        raise ArgumentError(
            f"earlier_visit: {visit!r} must be a complete column of measurements that enters"
            f" {formula} on its own."
        )
    return Formula((Factor(visit),), tuple(term for term in formula.terms if term not in own))


def assumption(
    table: Table, departures: Mapping[str, Departure], jump_to: Mapping[str, object]
) -> str:
    words = [f"imputed as if {column} were {value}" for column, value in jump_to.items()]
    for name, departure in departures.items():
        if departure.shift is not None:
            binary = table.variables[name].pair
            sizes = np.unique(np.exp(departure.shift) if binary else departure.shift)
            size = f"{sizes[0]:g}" + f" to {sizes[-1]:g}" * (len(sizes) > 1)
            words.append(f"{'IMOR' if binary else 'delta'} {size} for {name}")
    return "; ".join(words) or "missing at random"


def _target(table: Table, outcome: str | None, argument: str) -> str:
    """The column meant where none is named: the outcome, or the only incomplete one."""
    if outcome in table.incomplete:
        return str(outcome)
    if not table.incomplete:
        raise ArgumentError(f"{argument} has nothing to act on, as no value is missing.")
    if len(table.incomplete) > 1:
        names = ", ".join(map(repr, table.incomplete))
        raise ArgumentError(f"{argument} could act on any of {names}. Name the column.")
    return table.incomplete[0]


def _shift(table: Table, name: str, value: Any, argument: str) -> Floats:
    if name not in table.incomplete:
        raise ArgumentError(f"{argument}: {name!r} is not an incomplete column of the models.")
    binary = bool(table.variables[name].pair)
    if binary != (argument == "imor"):
        kind, other = ("binary", "imor") if binary else ("not binary", "delta")
        raise ArgumentError(f"{argument}: column {name!r} is {kind}, so it takes {other}.")
    try:
        shift = np.broadcast_to(np.asarray(value, float), len(table.frame))
    except (TypeError, ValueError):
        shift = np.array([np.nan])
    if not (shift >= 0 if binary else np.isfinite(shift)).all():
        number = "an odds ratio, zero or more," if binary else "a finite number,"
        raise ArgumentError(f"{argument} must be {number} or one for each row.")
    with np.errstate(divide="ignore"):
        return np.log(shift) if binary else shift

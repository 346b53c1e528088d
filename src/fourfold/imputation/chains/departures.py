"""Departures from missing at random: deltas, IMORs and jump to reference."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Floats
from fourfold.imputation.chains.batch import Equation
from fourfold.imputation.completed import Table
from fourfold.imputation.imputers.normal import Normal
from fourfold.regression.design import Design
from fourfold.regression.formula import Factor, Formula

CERTAIN = 1000.0  # log odds that stand for an IMOR of 0 or infinity


@dataclass(frozen=True)
class Departure:
    """How one column's missing values differ from missing at random.

    `shift`, one for each row, is added to the value, or to the log odds of each level against the
    one below. The values are predicted `as_if` some complete columns had other values. `earlier`
    models an earlier visit, which then counts by its distance from the mean of its own arm.
    """

    shift: Floats | None = None
    as_if: Mapping[str, float] = field(default_factory=dict)
    earlier: Equation | None = None


def shifts(
    table: Table, equations: Sequence[Equation], outcome: str | None, **given: Any
) -> tuple[dict[str, Departure], list[str]]:
    """From `delta` and `imor`, with the same in words."""
    found, words = {}, []
    takes = {equation.name: equation.imputer for equation in equations}
    for argument, sizes in given.items():
        if sizes is not None and not isinstance(sizes, Mapping):
            sizes = {target(table, outcome, argument): sizes}
        for name, value in (sizes or {}).items():
            if name not in takes:
                raise ArgumentError(
                    f"{argument}: {name!r} is not an incomplete column of the models."
                )
            if (other := takes[name].shifted_by) != argument:
                remedy = f"so it takes {other}" if other else "which have no order to shift along"
                raise ArgumentError(
                    f"{argument}: column {name!r} holds {takes[name].takes}, {remedy}."
                )
            size = _sizes(value, len(table.frame), argument)
            with np.errstate(divide="ignore"):
                shift = np.log(size).clip(-CERTAIN, CERTAIN) if argument == "imor" else size
            found[name] = Departure(shift)
            span = " to ".join(dict.fromkeys(f"{end + 0:g}" for end in (size.min(), size.max())))
            words.append(f"{'IMOR' if argument == 'imor' else 'delta'} {span} for {name}")
    return found, words


def jump(
    table: Table,
    formula: Formula,
    jump_to: Mapping[str, object],
    visit: str | None,
    doubtful: Collection[str],
) -> Departure:
    """`doubtful` columns may have been measured after the arms parted, for all that we know."""
    name = formula.outcome.column
    for column in jump_to:
        if column not in formula.columns or column in table.incomplete:
            raise ArgumentError(
                f"jump_to: {column!r} must be a complete column in the imputation of {name!r}."
            )
    if others := [c for c in formula.columns[1:] if c in doubtful and c not in (visit, *jump_to)]:
        raise ArgumentError(
            f"jump_to would treat {', '.join(map(repr, others))} as measured at baseline, which for"
            " earlier visits is not jump to reference. For several visits use fourfold.Trial. Name"
            " a single complete one as earlier_visit, and put a baseline covariate in the analysis"
            " or in a formula under imputation."
        )
    as_if = {key: table.variables[key].code(value, "jump_to") for key, value in jump_to.items()}
    if visit is None:
        return Departure(as_if=as_if)
    variable = table.variables[visit] if (Factor(visit),) in formula.terms else None
    if (
        not variable
        or visit in (*table.incomplete, *as_if)
        or variable.pair
        or variable.level_count
    ):
        raise ArgumentError(
            f"earlier_visit: {visit!r} must be a complete column of measurements that enters"
            f" {formula} on its own. For visits with gaps use fourfold.Trial."
        )
    terms = tuple(term for term in formula.terms if visit not in (f.column for f in term))
    design = Design(Formula((Factor(visit),), terms), table.variables, Normal.family)
    return Departure(as_if=as_if, earlier=Equation(design, Normal(variable)))


def target(table: Table, outcome: str | None, argument: str) -> str:
    """The column meant where none is named: the outcome, or the only incomplete one."""
    if outcome in table.incomplete:
        return str(outcome)
    if not table.incomplete:
        raise ArgumentError(f"{argument} has nothing to act on, as no value is missing.")
    if len(table.incomplete) > 1:
        names = ", ".join(map(repr, table.incomplete))
        raise ArgumentError(f"{argument} could act on any of {names}. Name the column.")
    return table.incomplete[0]


def _sizes(value: Any, rows: int, argument: str) -> Floats:
    try:
        sizes = np.broadcast_to(np.asarray(value, float), rows)
    except (TypeError, ValueError):
        sizes = np.array([np.nan])
    if not (sizes >= 0 if argument == "imor" else np.isfinite(sizes)).all():
        number = "an odds ratio, zero or more," if argument == "imor" else "a finite number,"
        raise ArgumentError(f"{argument} must be {number} or one for each row.")
    return sizes

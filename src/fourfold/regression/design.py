"""From a formula and its columns to named design matrices."""

from collections.abc import Mapping
from itertools import product
from math import prod

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.types import Array, Floats
from fourfold.regression.families.family import Family
from fourfold.regression.features import Feature, Part, feature_matrix
from fourfold.regression.formula import INTERCEPT, Factor, Formula, Term, parse_terms
from fourfold.regression.rows import Rows
from fourfold.regression.variables import Variable, read_variables, standard_units

MOST_COEFFICIENTS = 200
MOST_CELLS = 30_000_000  # rows times coefficients: several copies must fit in memory


class Design:
    """A formula's predictors, outcome and offset, each in standard units.

    Standard units keep cross-products accurate, and let one tolerance serve all data. The columns
    of `contrasts` turn a fit's coefficients into the users' own, to which `shifts` are added.
    """

    def __init__(self, formula: Formula, variables: Mapping[str, Variable], family: Family) -> None:
        self.formula, self.family = formula, family
        self._variables = {name: variables[name] for name in formula.columns}
        self._rows = len(next(iter(variables.values())).values)
        for factor in formula.factors:
            _check_function(factor, variables[factor.column])
        self._parts = [parts for parts in self._coefficients() if parts or family.intercept]
        if not len(family.start(len(self._parts))):
            raise ArgumentError(f"{formula} has nothing for a {family.name} model to estimate.")
        self.size = len(self._parts)
        self.names = [self._name(parts) for parts in self._parts]

        centred = INTERCEPT in formula.terms
        self.features = [
            Feature(parts, *standard_units(self._observed(parts), centred=centred))
            if parts
            else Feature(())
            for parts in self._parts
        ]
        centres, scales = np.array([feature[1:] for feature in self.features]).reshape(-1, 2).T
        level, unit = 0.0, 1.0
        for factor in formula.outcomes:
            parts = (Part(factor),)
            centre, scale = family.outcome_units(variables[factor.column], self._observed(parts))
            level, unit = family.coefficient_units(centre, scale)
            self.features.append(Feature(parts, centre - level * (not centred), scale))
        if formula.offset:
            self.features.append(Feature((Part(formula.offset),), 0, unit))
        self.contrasts, self.shifts = np.diag(unit / scales), np.zeros(self.size)
        if () in self._parts:
            self.contrasts[1:, 0] = -unit * (centres / scales)[1:]
            self.shifts[0] = level

    def rows(
        self,
        rows: Array | None = None,
        imputed: Mapping[str, Floats] | None = None,
        weights: Floats | None = None,
    ) -> Rows:
        """By default every row, with weight 1. A column that is not `imputed` is as observed."""
        rows = np.arange(self._rows) if rows is None else rows
        matrix = feature_matrix(self.features, self._variables, rows, imputed or {})
        weights = np.ones(rows.shape[-1]) if weights is None else weights
        return Rows(matrix, weights, self.size, self.formula.offset is not None)

    def is_indicator(self, position: int) -> bool:
        """Whether a predictor only says that a row is in some group."""
        variables, parts = self._variables, self._parts[position]
        return all(p.level is not None or variables[p.factor.column].pair for p in parts)

    def terms(self) -> dict[str, list[int]]:
        """The positions of each term's coefficients."""
        found: dict[str, list[int]] = {}
        for j, parts in enumerate(self._parts):
            name = ":".join(str(part.factor) for part in parts) or "Intercept"
            found.setdefault(name, []).append(j)
        return found

    def position(self, term: str | None) -> int:
        """Of the coefficient that `term` names, in full or, if that is enough, without levels."""
        if term is None:
            found = [j for j, parts in enumerate(self._parts) if parts] or [0]
        elif term in self.names:
            return self.names.index(term)
        else:
            wanted = [term] if term in self._variables else _columns_in(term)
            found = [
                j
                for j, parts in enumerate(self._parts)
                if sorted(part.factor.column for part in parts) == sorted(wanted)
                and parts
                and all(part.factor.is_plain for part in parts)
            ]
        if len(found) != 1:
            options = ", ".join(repr(self.names[j]) for j in found or range(self.size))
            given = "" if term is None else f", not {term!r}"
            raise ArgumentError(
                f"term must name one coefficient of {self.formula}: one of {options}{given}."
            )
        return found[0]

    def against(self, position: int) -> str:
        """The levels that a coefficient's own are compared with, if they have no coefficient."""
        own, others = self._parts[position], []
        for k, (factor, level) in enumerate(own):
            if level and (*own[:k], Part(factor, 0), *own[k + 1 :]) not in self._parts:
                others.append(self._variables[factor.column].label(0))
        return ", ".join(others)

    def refuse_singular(self, null: Floats, where: str, among: str = "") -> None:
        """Names the first combination of predictors in `null`, if there is one."""
        if not null.any():
            return
        vectors = null[..., : self.size].reshape(-1, self.size)
        *others, last = np.flatnonzero(np.abs(vectors[vectors.any(axis=1).argmax()]) > 1e-6)
        causes = ", ".join(repr(self.names[j]) for j in others if self._parts[j])
        how = f"follows from {causes}" if causes else "does not vary"
        raise FitError(
            f"{where} has a singular design: {self.names[last]!r} {how}{among}."
            " Leave a term out or merge levels."
        )

    def _coefficients(self) -> list[tuple[Part, ...]]:
        choices = [self._choices(term) for term in self.formula.terms]
        size = sum(prod(map(len, choice)) for choice in choices)
        if size > MOST_COEFFICIENTS or size * self._rows > MOST_CELLS:
            widest = max(self._variables.values(), key=lambda v: v.level_count)
            levels = f" Column {widest.name!r} has {widest.level_count:,} levels."
            raise ArgumentError(
                f"{self.formula} has {size:,} coefficients for {self._rows:,} rows. The limits are"
                f" {MOST_COEFFICIENTS} coefficients and {MOST_CELLS:,} for their product."
                + (levels if widest.level_count > 2 else "")
            )
        return [parts for choice in choices for parts in product(*choice)]

    def _choices(self, term: Term) -> list[list[Part]]:
        """A factor loses its first level where the rest of its term is in the model too."""
        spanned = [set(other) for other in self.formula.terms]
        labelled = [t for t in self.formula.terms if len(t) == 1 and self._level_count(t[0])]
        if labelled and term != labelled[0]:
            spanned.append(set(INTERCEPT))
        return [
            [Part(factor, k) for k in range(set(term) - {factor} in spanned, count)]
            if (count := self._level_count(factor))
            else [Part(factor)]
            for factor in term
        ]

    def _level_count(self, factor: Factor) -> int:
        variable = self._variables[factor.column]
        if variable.level_count == 1:
            raise ArgumentError(
                f"Column {variable.name!r} has only one level, which makes the design of"
                f" {self.formula} singular. Leave it out."
            )
        return variable.level_count

    def _name(self, parts: tuple[Part, ...]) -> str:
        labels = (
            str(factor) if level is None else self._variables[factor.column].label(level)
            for factor, level in parts
        )
        return ":".join(labels) or "Intercept"

    def _observed(self, parts: tuple[Part, ...]) -> Floats:
        column = np.ones(self._rows)
        for part in parts:
            variable = self._variables[part.factor.column]
            column *= np.where(variable.missing, np.nan, part.of(variable.values))
        return column


def read_design(
    frame: pd.DataFrame, formula: Formula, family: Family, *, reference: Mapping[str, object] | None
) -> Design:
    """The design of `formula` in `frame`. It refuses missing values, for no row may be dropped."""
    variables = read_variables(frame, formula.columns, formula.labelled, reference or {})
    for name, variable in variables.items():
        if gaps := variable.missing.sum():
            raise ArgumentError(
                f"Column {name!r} is missing in {gaps:,} of {len(frame):,} rows. Fill it in, or"
                " leave out the column or those rows."
            )
    return Design(formula, variables, family)


def _columns_in(term: str) -> list[str]:
    """The columns of "a:b" or "C(a)". Any other text names no coefficient."""
    try:
        *others, last = parse_terms(f"0 + {term}").terms
    except ArgumentError:
        return []
    plain = not others and all(factor.is_plain for factor in last)
    return [factor.column for factor in last] if plain else []


def _check_function(factor: Factor, variable: Variable) -> None:
    if factor.is_plain:
        return
    if variable.levels is not None:
        raise ArgumentError(f"{factor} needs numbers, but column {variable.name!r} holds labels.")
    if factor.function in ("log", "sqrt"):
        least = np.nanmin(variable.values)
        if least < 0 or (least == 0 and factor.function == "log"):
            raise ArgumentError(f"{factor} is undefined: column {variable.name!r} holds {least:g}.")

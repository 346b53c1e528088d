"""Design matrices for many completed data sets at once."""

from collections.abc import Mapping
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from fourfold.core.errors import ArgumentError, FitError
from fourfold.core.types import Floats
from fourfold.regression.formula import INTERCEPT, Factor, Formula, Term, parse_formula
from fourfold.regression.variables import Variable

MOST_COEFFICIENTS = 200
MOST_CELLS = 30_000_000  # rows times coefficients: several copies must fit in memory
PADDING = -1  # a row of zeros, which adds nothing to a fit


class Part(NamedTuple):
    """A factor's share in one coefficient: its value, or whether it is at one `level`."""

    factor: Factor
    level: int | None = None

    def of(self, values: Floats) -> Floats:
        function = self.factor.function
        if self.level is not None:
            return (values == self.level) * 1.0
        if function in ("log", "sqrt"):
            return np.log(values) if function == "log" else np.sqrt(values)
        return values ** int(function) if function.isdigit() else values


class Design:
    """A formula's predictors and then its outcome, each centred and scaled.

    Standard units keep cross-products accurate, and let one tolerance serve all data. The outcome
    of a `logistic` design is 0 or 1 instead.
    """

    def __init__(
        self, formula: Formula, variables: Mapping[str, Variable], *, logistic: bool
    ) -> None:
        self.formula, self.logistic = formula, logistic
        self._variables = {name: variables[name] for name in formula.columns}
        self._incomplete = {name for name, v in self._variables.items() if v.missing.any()}
        outcome = variables[formula.outcome.column]
        self._rows = len(outcome.values)
        for factor in formula.factors:
            _check_function(factor, variables[factor.column])
        self._parts = [*self._coefficients(), (Part(formula.outcome),)]
        self.size = len(self._parts) - 1
        self.names = [self._name(parts) for parts in self._parts[:-1]]
        self.centre, self.scale = np.array([self._units(parts) for parts in self._parts]).T
        if logistic:
            assert outcome.pair
            self.centre[-1], self.scale[-1] = outcome.pair[0], 1
        self._fixed = self.fixed_part({})

    def fixed_part(self, as_if: Mapping[str, float]) -> Floats:
        """What imputation does not change, perhaps `as_if` some columns had one value for all."""
        fixed = np.zeros((self.size + 1, self._rows + 1))
        for j, parts in enumerate(self._parts):
            known = [part for part in parts if part.factor.column not in self._incomplete]
            fixed[j, :-1] = self._product(known, as_if) - self.centre[j] * (known == list(parts))
        return fixed / self.scale[:, None]

    def matrix(
        self, rows: np.ndarray, imputed: Mapping[str, Floats], fixed: Floats | None = None
    ) -> Floats:
        """Shape (..., size + 1, rows). A column that is not `imputed` has its observed values."""
        fixed = self._fixed if fixed is None else fixed
        values = {
            name: imputed[name] if name in imputed else self._variables[name].filled[rows]
            for name in self._incomplete
        }
        shape = np.broadcast_shapes(rows.shape, *(value.shape for value in values.values()))
        matrix = np.empty((*shape[:-1], self.size + 1, shape[-1]))
        present = rows != PADDING
        for j, parts in enumerate(self._parts):
            column = fixed[j][rows]
            varying = [part for part in parts if part.factor.column in values]
            for part in varying:
                column = column * part.of(values[part.factor.column])
            if varying:
                column -= present * (self.centre[j] / self.scale[j])
            matrix[..., j, :] = column
        return matrix

    def position(self, term: str | None) -> int:
        """Of the coefficient that `term` names, in full or, if that is enough, without levels."""
        if term is None:
            found = [j for j, parts in enumerate(self._parts[:-1]) if parts] or [0]
        elif term in self.names:
            return self.names.index(term)
        else:
            wanted = [term] if term in self._variables else _columns_in(term)
            found = [
                j
                for j, parts in enumerate(self._parts[:-1])
                if sorted(part.factor.column for part in parts) == sorted(wanted)
                and parts
                and all(part.factor.function in ("", "C") for part in parts)
            ]
        if len(found) != 1:
            options = ", ".join(repr(self.names[j]) for j in found or range(self.size))
            raise ArgumentError(
                f"term must name one coefficient of {self.formula}: one of {options}"
                + f", not {term!r}" * (term is not None)
                + "."
            )
        return found[0]

    def against(self, position: int) -> str:
        """The levels that a coefficient's own are compared with, if they have no coefficient."""
        own, others = self._parts[position], []
        for k, (factor, level) in enumerate(own):
            if level and (*own[:k], Part(factor, 0), *own[k + 1 :]) not in self._parts:
                others.append(self._variables[factor.column].label(0))
        return ", ".join(others)

    def contrast(self, position: int) -> tuple[Floats, float]:
        """The weights and the offset that turn standard coefficients into one in users' units."""
        if self._parts[position]:
            return np.eye(self.size)[position] * self.scale[-1] / self.scale[position], 0.0
        weights = -self.centre[:-1] / self.scale[:-1]
        weights[position] = 1
        return weights * self.scale[-1], self.centre[-1]

    def refuse_singular(self, null: Floats, where: str, among: str = "") -> None:
        """Names the first combination of predictors in `null`, if there is one."""
        if not null.any():
            return
        vectors = null.reshape(-1, self.size)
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
            raise ArgumentError(
                f"{self.formula} has {size:,} coefficients for {self._rows:,} rows. The limits are"
                f" {MOST_COEFFICIENTS} coefficients and {MOST_CELLS:,} for their product."
                + f" Column {widest.name!r} has {widest.level_count:,} levels."
                * (widest.level_count > 2)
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
        return (
            ":".join(
                str(factor) if level is None else self._variables[factor.column].label(level)
                for factor, level in parts
            )
            or "Intercept"
        )

    def _product(self, parts: list[Part], as_if: Mapping[str, float]) -> Floats:
        column = np.ones(self._rows)
        for part in parts:
            name = part.factor.column
            column *= part.of(np.asarray(as_if.get(name, self._variables[name].values)))
        return column

    def _units(self, parts: tuple[Part, ...]) -> tuple[float, float]:
        column = self._product(list(parts), {})
        column = column[~np.isnan(column)]
        if not parts or not column.any():
            return 0, 1
        centre = column.mean() if INTERCEPT in self.formula.terms else 0.0
        spread = np.sqrt(np.mean((column - centre) ** 2))
        return centre, spread if spread > 1e-13 * abs(centre) else abs(centre)


def _columns_in(term: str) -> list[str]:
    """The columns of "a:b" or "C(a)". Any other text names no coefficient."""
    try:
        *others, last = parse_formula(f"`~` ~ 0 + {term}").terms
    except ArgumentError:
        return []
    plain = not others and all(factor.function in ("", "C") for factor in last)
    return [factor.column for factor in last] * plain


def _check_function(factor: Factor, variable: Variable) -> None:
    if factor.function in ("", "C"):
        return
    if variable.levels is not None:
        raise ArgumentError(f"{factor} needs numbers, but column {variable.name!r} holds labels.")
    if factor.function in ("log", "sqrt"):
        if variable.missing.any():
            raise ArgumentError(
                f"{factor} cannot be taken of imputed values, which may be negative. Put it in a"
                " column of its own, which is then imputed on that scale."
            )
        least = variable.values.min()
        if least < 0 or (least == 0 and factor.function == "log"):
            raise ArgumentError(f"{factor} is undefined: column {variable.name!r} holds {least:g}.")

"""The state of B × M chains, and each model's view of it.

The features of all the models are rows of one matrix. A linear model's fit is then a block of one
table of cross-products, in which a newly imputed column changes only its own features' lines.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fourfold.core.streams import Streams
from fourfold.core.types import Array, Floats
from fourfold.imputation.completed import PADDING, Resamples, Table
from fourfold.imputation.imputers.imputer import Imputer
from fourfold.regression.design import Design
from fourfold.regression.features import Feature, feature_matrix
from fourfold.regression.rows import Rows, cross_products, side_by_side

# glibc keeps freed memory only up to twice the largest block that it has freed. Without this one,
# a third of the time goes on asking the system again for each step's temporary arrays.
np.empty(4_000_000)


@dataclass(frozen=True)
class Equation:
    """One column's model. A `compatible` one leaves out the outcome, which weighs its draws."""

    design: Design
    imputer: Imputer
    compatible: bool = False

    @property
    def name(self) -> str:
        return self.design.formula.outcome.column

    def __str__(self) -> str:
        weighed = ", weighed by the outcome's model" if self.compatible else ""
        return f"{self.design.formula} ({self.imputer.name}{weighed})"


class Features:
    """Those of several models, each once, with their values in the complete rows."""

    def __init__(self, table: Table, equations: Sequence[Equation]) -> None:
        self.table = table
        self.all = list(
            dict.fromkeys(f for equation in equations for f in equation.design.features)
        )
        self.place = {feature: j for j, feature in enumerate(self.all)}
        self.shared = feature_matrix(self.all, table.variables, table.complete_rows, {})
        self.of_column = {
            name: [j for j, feature in enumerate(self.all) if name in feature.columns]
            for name in table.incomplete
        }


class Batch:
    def __init__(
        self,
        features: Features,
        resamples: Resamples,
        imputations: int,
        streams: Streams,
        start: Mapping[str, Floats],
    ) -> None:
        self.features, self.table, self.resamples = features, features.table, resamples
        self.shape = (len(resamples.weights), imputations)
        self.streams, self.sweep, self.imputed = streams, 0, dict(start)
        self.present = resamples.own != PADDING
        self.matrix = feature_matrix(features.all, self.table.variables, resamples.own, start)

    @cached_property
    def shared_products(self) -> Floats:
        return cross_products(self.features.shared, self.resamples.shared_weights)

    @cached_property
    def products(self) -> Floats:
        return self.shared_products + cross_products(self.matrix, self.resamples.own_weights)

    def column(self, name: str, places: Array | slice = slice(None)) -> Floats:
        if name in self.imputed:
            return self.imputed[name][..., places]
        return self.table.variables[name].filled[self.resamples.own[..., places]]

    def values_for(self, feature: Feature, places: Array | slice) -> dict[str, Floats]:
        return {name: self.column(name, places) for name in feature.columns}

    def update(self, name: str, places: Array | slice, values: Floats) -> None:
        self.imputed[name][..., places] = values
        changed = self.features.of_column[name]
        for j in changed:
            feature = self.features.all[j]
            self.matrix[..., j, places] = feature.of(self.values_for(feature, places))
        if "products" in vars(self):
            weighted = self.matrix[..., changed, :] * self.resamples.own_weights[..., None, :]
            lines = weighted @ self.matrix.mT + self.shared_products[..., changed, :]
            self.products[..., changed, :], self.products[..., changed] = lines, lines.mT


class ColumnStep:
    """The `Step` of the imputers' protocol. With `all_rows`, imputed rows are fitted too."""

    def __init__(
        self, batch: Batch, equation: Equation, *, all_rows: bool, label: str = ""
    ) -> None:
        self.batch, self.equation, self.design = batch, equation, equation.design
        self.all_rows, self.label = all_rows, label or equation.name
        self.index = np.array([batch.features.place[feature] for feature in self.design.features])
        self.variable = variable = batch.table.variables[equation.name]
        self.rows_fitted = len(variable.values if all_rows else variable.observed)
        self.estimates: Floats | None = None
        self._missing = variable.missing[batch.resamples.own] & batch.present
        self.only_shared = not all_rows and variable.missing[batch.table.incomplete_rows].all()
        # Resamples made of copies differ in their rows, and then some `places` are not missing.
        self.places = slice(None) if self._missing.ndim > 1 else np.flatnonzero(self._missing)
        self.missing = self._missing[..., self.places]
        every = all_rows or self._missing.ndim > 1
        self._fitted = slice(None) if every else np.flatnonzero(~self._missing)

    def rows_at(self, places: Array | slice) -> Rows:
        """This model's matrix at some of the own rows."""
        matrix = self.batch.matrix
        if isinstance(places, np.ndarray):
            matrix = matrix.take(places, axis=-1)
        return self._rows(matrix, self.batch.resamples.own_weights[..., places])

    def blocks(self) -> list[Rows]:
        batch = self.batch
        blocks = [self._rows(batch.features.shared, batch.resamples.shared_weights)]
        if not self.only_shared:
            own = self.rows_at(self._fitted)
            counted = self.all_rows | ~self._missing[..., self._fitted]
            blocks.append(own._replace(weights=own.weights * counted))
        return blocks

    def products(self) -> Floats:
        products = self.batch.shared_products if self.only_shared else self.batch.products
        products = products.take(self.index, axis=-1).take(self.index, axis=-2)
        if self.all_rows or self.only_shared:
            return products
        return products - cross_products(self.wanted.matrix, self.wanted.weights * self.missing)

    def begin(self) -> None:
        """Reads the rows that want a value, as the other columns now stand."""
        self.wanted = self.rows_at(self.places)

    def values(self) -> Floats:
        shared = self.variable.values[self.batch.table.complete_rows]
        own = [] if self.only_shared else [self.batch.column(self.variable.name, self._fitted)]
        return side_by_side([shared, *own])

    def for_sets(self, use: str, law: str, count: int, *arguments: Array) -> Floats:
        return self._random(use, law, np.ones(count, bool), arguments)

    def for_rows(self, use: str, law: str) -> Floats:
        shared = np.ones(len(self.batch.table.complete_rows), bool)
        own = [] if self.only_shared else [self.batch.present[..., self._fitted]]
        return self._random(use, law, side_by_side([shared, *own]), ())

    def for_missing(self, use: str, law: str, count: int, *arguments: Array) -> Floats:
        shape = (count, *self.batch.shape, self.missing.shape[-1])
        by_set = [np.broadcast_to(array, shape).transpose(1, 2, 0, 3) for array in arguments]
        wanted = self.missing[..., None, :].repeat(count, axis=-2)
        return self._random(use, law, wanted, by_set, axes=2).transpose(2, 0, 1, 3)

    def _random(
        self, use: str, law: str, wanted: Array, arguments: Sequence[Array], axes: int = 1
    ) -> Floats:
        """Padding takes no random number, so a resample's own do not depend on its batch."""
        draw = getattr(self.batch.streams(use, self.label, self.batch.sweep), law)
        shape = (*self.batch.shape, *wanted.shape[-axes:])
        if wanted.all():
            return draw(*arguments, size=shape).astype(float, copy=False)
        wanted, numbers = np.broadcast_to(wanted, shape), np.zeros(shape)
        numbers[wanted] = draw(*(a[wanted] for a in arguments), size=np.count_nonzero(wanted))
        return numbers

    def _rows(self, matrix: Floats, weights: Floats) -> Rows:
        has_offset = self.design.formula.offset is not None
        return Rows(matrix.take(self.index, axis=-2), weights, self.design.size, has_offset)

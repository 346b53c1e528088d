"""Any imputer joined to any analysis of a frame, as a model for the six methods."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.arguments import whole_number
from fourfold.core.errors import ArgumentError
from fourfold.core.streams import Streams
from fourfold.core.types import Floats
from fourfold.imputation.completed import Table
from fourfold.imputation.imputers.chained import ChainedImputer
from fourfold.imputation.imputers.functions import (
    Analyse,
    FunctionAnalysis,
    FunctionImputer,
    Impute,
)
from fourfold.imputation.imputers.specification import assumption, departures, imputation_formulas
from fourfold.imputation.inference.estimators import FormulaAnalysis
from fourfold.imputation.inference.resampling import Resampling, Weights
from fourfold.imputation.methods import BATCH_FLOATS, Completed
from fourfold.regression.formula import parse_formula
from fourfold.regression.variables import column_of, read_variables

Names = str | Sequence[str]
MOST_SWEEPS = 1000


class TableModel:
    """The arguments are those of `bootstrap_mi`."""

    imputer: ChainedImputer | FunctionImputer
    analysis: FormulaAnalysis | FunctionAnalysis

    def __init__(
        self,
        data: pd.DataFrame,
        analysis: str | Analyse,
        *,
        term: str | None = None,
        family: str | None = None,
        reference: Mapping[str, object] | None = None,
        imputation: Names | Impute = (),
        auxiliary: Names = (),
        sweeps: int = 10,
        delta: Any = None,
        imor: Any = None,
        jump_to: Mapping[str, object] | None = None,
        earlier_visit: str | None = None,
        strata: Names = (),
        cluster: str | None = None,
    ) -> None:
        if not isinstance(data, pd.DataFrame) or len(data) < 2:
            raise ArgumentError("data must be a pandas DataFrame with at least two rows.")
        sweeps = whole_number("sweeps", sweeps, least=1, most=MOST_SWEEPS)
        auxiliary = _listed(auxiliary)
        reference, jump_to = _mapping("reference", reference), _mapping("jump_to", jump_to)
        self.resampling = Resampling(
            len(data), strata=_groups(data, strata), cluster=_groups(data, cluster)
        )
        formula = None if callable(analysis) else parse_formula(analysis, "analysis")
        texts = [] if callable(imputation) else _listed(imputation)
        given = [parse_formula(text, "imputation") for text in texts]
        factors = [f for model in [formula, *given] if model for f in model.factors]
        names = [*(factor.column for factor in factors), *auxiliary]
        if not factors and not callable(imputation):
            _refuse_unused("analysis", auxiliary=auxiliary or None)
            names = [name for name in data.columns if name != cluster]
        if unused := [name for name in reference if name not in names]:
            raise ArgumentError(f"reference: column {unused[0]!r} is in none of the models.")
        categorical = [factor.column for factor in factors if factor.function == "C"]
        variables = read_variables(data, dict.fromkeys(names), categorical, reference)
        self.table = table = Table(data, variables)

        if callable(imputation):
            _refuse_unused(
                "imputation",
                auxiliary=auxiliary or None,
                delta=delta,
                imor=imor,
                jump_to=jump_to or None,
                earlier_visit=earlier_visit,
            )
            self.imputer = FunctionImputer(table, imputation)
            self.assumption = "that of the function"
        else:
            formulas = imputation_formulas(table, formula, given)
            outcome = formula.outcome.column if formula else None
            shifts = departures(
                table,
                formulas,
                outcome,
                delta=delta,
                imor=imor,
                jump_to=jump_to,
                earlier_visit=earlier_visit,
            )
            self.imputer = ChainedImputer(table, formulas, shifts, sweeps)
            self.assumption = assumption(table, shifts, jump_to)
            if formula and auxiliary and given and len(given) == len(formulas):
                raise ArgumentError(
                    "auxiliary has no effect when imputation gives a formula for every incomplete"
                    " column. Put the auxiliary columns in those formulas."
                )

        if callable(analysis):
            _refuse_unused("analysis", term=term, family=family)
            self.analysis = FunctionAnalysis(table, analysis)
        else:
            assert formula
            clusters = None if cluster is None else self.resampling.unit
            self.analysis = FormulaAnalysis(
                table, formula, term=term, family=family, clusters=clusters
            )
        self.footprint = len(data) * max(self.imputer.width, self.analysis.width)

    def impute(self, imputations: int, streams: Streams) -> Completed:
        everyone = np.ones((1, len(self.table.frame)), np.int64)
        sets = self.imputer.fill(everyone, imputations, streams, strict=True)
        return self.analysis.completed(sets)

    def impute_resamples(self, weights: Weights, imputations: int, streams: Streams) -> Floats:
        if len(weights) == 1 and imputations > max(2, BATCH_FLOATS // self.footprint):
            # One resample's imputations are too many to hold at once.
            half = imputations // 2
            halves = [
                self.impute_resamples(weights, m, streams) for m in (half, imputations - half)
            ]
            return np.concatenate(halves, axis=1)
        sets = self.imputer.fill(weights, imputations, streams, strict=False)
        return np.where(sets.failed, np.nan, self.analysis.estimates(sets))[..., None]


def _listed(names: Any) -> list[str]:
    if names is None:
        return []
    return list(names) if isinstance(names, list | tuple | pd.Index) else [names]


def _mapping(argument: str, given: Mapping[str, object] | None) -> Mapping[str, object]:
    if given is not None and not isinstance(given, Mapping):
        raise ArgumentError(f"{argument} must be like {{'arm': 'placebo'}}, not {given!r}.")
    return given or {}


def _groups(data: pd.DataFrame, names: Names | None) -> np.ndarray | None:
    labels = None
    for name in _listed(names):
        column = column_of(data, name)
        if column.isna().any():
            raise ArgumentError(
                f"Column {name!r} sets strata or clusters, but {column.isna().sum():,} of its"
                " values are missing. Fill them in."
            )
        text = column.to_numpy(str)
        labels = text if labels is None else labels + ", " + text
    return labels


def _refuse_unused(function: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ArgumentError(f"{name} has no effect when {function} is a function.")

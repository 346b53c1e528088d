"""Any imputer joined to any analysis of a frame, as a model for the methods of inference."""

from typing import Any

import numpy as np
import pandas as pd

from fourfold.core.errors import ArgumentError
from fourfold.core.frames import checked_frame
from fourfold.core.streams import Streams
from fourfold.core.types import Array, Floats
from fourfold.imputation.inference.analysis import FormulaAnalysis
from fourfold.imputation.inference.functions import Analyse, FunctionAnalysis
from fourfold.imputation.inference.resampling import Resampling
from fourfold.imputation.methods import BATCH_FLOATS
from fourfold.imputation.model import ImputationModel
from fourfold.imputation.options import Names, Options, listed
from fourfold.regression.formula import parse_formula
from fourfold.regression.variables import column_of


class TableModel(ImputationModel):
    """`entropy` seeds the pilot chains.

    `steady` says that the resamples will be so many that an error of the chains would show.
    """

    analysis: FormulaAnalysis | FunctionAnalysis

    def __init__(
        self,
        data: pd.DataFrame,
        analysis: str | Analyse,
        options: Options,
        entropy: int,
        *,
        steady: bool = False,
    ) -> None:
        if callable(analysis):
            options.refuse_beside("analysis", "term", "family", "weights")
            if not options.imputation:
                options.refuse_beside("analysis", "auxiliary")
        formula = None if callable(analysis) else parse_formula(analysis, "analysis")
        super().__init__(data, formula, options, entropy, steady=steady)
        coded = checked_frame(data, (), missing=options.missing)
        strata, clusters = _groups(coded, options.strata), _groups(coded, options.cluster)
        self.resampling = Resampling(len(data), strata=strata, cluster=clusters)
        self.built_in &= not callable(analysis)
        if callable(analysis):
            self.analysis = FunctionAnalysis(self.table, analysis)
        else:
            assert self.design and self.family
            units = None if clusters is None else self.resampling.unit
            self.analysis = FormulaAnalysis(self.table, self.design, self.family, self.main, units)
        self.complete = self.built_in and not self.table.incomplete  # no imputation differs
        self.footprint = len(data) * max(self.imputer.width, self.analysis.width)

    def impute(self, imputations: int, streams: Streams) -> Any:
        sets = self.imputer.fill(self.table.whole(), imputations, streams, strict=True)
        return self.analysis.completed(sets)

    def impute_resamples(self, weights: Array, imputations: int, streams: Streams) -> Floats:
        if len(weights) == 1 and imputations > max(2, BATCH_FLOATS // self.footprint):
            # One resample's imputations are too many to hold at once.
            half = imputations // 2
            halves = [
                self.impute_resamples(weights, m, streams) for m in (half, imputations - half)
            ]
            return np.concatenate(halves, axis=1)
        sets = self.imputer.fill(self.table.resamples(weights), imputations, streams, strict=False)
        return np.where(sets.failed[..., None], np.nan, self.analysis.estimates(sets))


def _groups(data: pd.DataFrame, names: Names | None) -> np.ndarray | None:
    labels = None
    for name in listed(names):
        column = column_of(data, name)
        if column.isna().any():
            raise ArgumentError(
                f"Column {name!r} sets strata or clusters, but {column.isna().sum():,} of its"
                " values are missing. Fill them in."
            )
        text = column.to_numpy(str)
        labels = text if labels is None else labels + ", " + text
    return labels

"""How many units bear on each coefficient, which sets the default's degrees of freedom."""

from typing import NamedTuple

import numpy as np

from fourfold.core.streams import Streams, named_streams
from fourfold.core.types import Floats
from fourfold.imputation.inference.analysis import FormulaAnalysis
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.methods import BATCH_FLOATS, Fits

FEW_ROWS = 5  # a coefficient that rests on fewer has too few residuals for resampling to measure
AMPLE_DF = 30  # above this, chance in the degrees of freedom barely moves a limit
MOST_IMPUTATIONS = 1000


class Support(NamedTuple):
    fits: Fits  # to the imputations of the data that it was measured on
    df: Floats  # of the resampling variance: the units that bear on it, less those imputed
    few_rows: np.ndarray


def support(model: TableModel, first: Fits, *, steady: bool) -> Support:
    """From the `first` fits. Where few degrees of freedom must be `steady`, from many more."""
    if not isinstance(model.analysis, FormulaAnalysis):
        return _measured(model, first, np.full(1, np.inf))
    units = model.impute(1, named_streams(model.entropy, "units")).effective_units()[0]
    rough = _measured(model, first, units)
    if not (steady and model.table.incomplete and model.built_in) or rough.df.min() > AMPLE_DF:
        return rough
    total = min(int(len(first.estimates) * (2 * AMPLE_DF / rough.df.min()) ** 2), MOST_IMPUTATIONS)
    starts = range(0, total, max(1, BATCH_FLOATS // model.footprint))

    def measure(count: int, streams: Streams) -> tuple[Floats, ...]:
        completed = model.impute(count, streams)
        return *completed.analyse()[:2], completed.effective_units()

    parts = model.in_batches(measure, starts, stream="units", doing="Imputing")
    estimates, variances, units = map(np.concatenate, zip(*parts, strict=True))
    return _measured(model, Fits(estimates, variances, first.df), units.mean(axis=0))


def _measured(model: TableModel, fits: Fits, units: Floats) -> Support:
    df = np.minimum(np.minimum(fits.df, model.resampling.df), units - 1)
    if model.options.cluster is None:
        between = fits.estimates.var(axis=0, ddof=1)
        df = df * (1 - np.nan_to_num(between / (between + fits.variances.mean(axis=0) + 1e-300)))
    by_model = isinstance(model.analysis, FormulaAnalysis) and not model.analysis.sandwich
    return Support(fits, np.maximum(df, 1), (units < FEW_ROWS) & by_model)

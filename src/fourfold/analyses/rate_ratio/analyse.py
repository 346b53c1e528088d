import numpy as np
import pandas as pd

from fourfold.analyses.products import Results
from fourfold.analyses.rate_ratio.settings import Settings
from fourfold.analyses.ratios.analyse import common_ratio
from fourfold.conditional.ratios.fits import rate_ratio


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    return common_ratio(
        settings, table, ("events", "time"), lambda data: rate_ratio(data[..., 0], data[..., 1])
    )

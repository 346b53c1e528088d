import numpy as np
import pandas as pd

from fourfold import rate_ratio
from fourfold.analyses.products import Results
from fourfold.analyses.rate_ratio.settings import Settings
from fourfold.analyses.ratios.analyse import both_arms, common_ratio


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    fit = rate_ratio(both_arms(table, "events"), both_arms(table, "time"))
    return common_ratio(settings, table, fit)

import numpy as np
import pandas as pd

from fourfold.analyses.odds_ratio.settings import Settings
from fourfold.analyses.products import Results
from fourfold.analyses.ratios.analyse import common_ratio
from fourfold.conditional.ratios.fits import odds_ratio


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    return common_ratio(settings, table, ("events", "nonevents"), odds_ratio)

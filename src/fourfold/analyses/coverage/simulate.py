import numpy as np
import pandas as pd

from fourfold import coverage_study
from fourfold.analyses.coverage.settings import Settings


def simulate(
    settings: Settings, table: pd.DataFrame, part: int, seed: np.random.SeedSequence
) -> pd.DataFrame:
    """A share of every design, so that all parts take equally long."""
    studies = [
        coverage_study(
            **row,
            replicates=range(part, settings.replicates_of(row["design"]), settings.part_count()),
            inference=settings.inference,
            compare_imputations=settings.compare_imputations,
            rng=seed,
        )
        for row in table.to_dict("records")
    ]
    return pd.concat([study.replicates for study in studies], ignore_index=True)

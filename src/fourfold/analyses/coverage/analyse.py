import numpy as np
import pandas as pd

from fourfold.analyses.coverage.settings import Settings
from fourfold.analyses.products import Results
from fourfold.imputation.simulation.coverage import SURPRISE, CoverageStudy


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    cells = CoverageStudy(table, settings.level).to_frame()
    main = cells[cells.pop("main")]
    tables = {"coverage": main}
    if settings.compare_imputations:
        tables["imputations"] = cells
    coverage = {
        design: dict(zip(rows["method"], rows["coverage"], strict=True))
        for design, rows in main.groupby("design", sort=False)
    }
    return Results(tables, {"coverage": coverage, "test_level": SURPRISE})

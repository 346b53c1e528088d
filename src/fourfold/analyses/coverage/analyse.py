import numpy as np
import pandas as pd

from fourfold import CoverageStudy
from fourfold.analyses.coverage.settings import Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    study = CoverageStudy(table, settings.level)
    cells = study.to_frame()
    main = cells[cells.pop("main")]
    if peer := settings.peer:
        share = main["design"].map(peer.covered) / peer.replicates
        error = np.sqrt(share * (1 - share) / peer.replicates)
        main = main.assign(peer_coverage=share, peer_coverage_error=error)
    tables = {"coverage": main}
    if settings.compare_imputations:
        tables["imputations"] = cells
    coverage = {
        design: dict(zip(rows["method"], rows["coverage"], strict=True))
        for design, rows in main.groupby("design", sort=False)
    }
    summary = {"coverage": coverage, "test_level": study.test_level}
    if "boot-mi" in settings.inference:
        summary["percentile_coverage"] = study.percentile_coverage(settings.bootstraps)
    return Results(tables, summary)

import numpy as np
import pandas as pd

from fourfold import Categories
from fourfold.analyses.categories.settings import Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    counts = table.set_index("category")["records"]
    answers = Categories(counts.iloc[:-1], missing=counts.iloc[-1])
    ahead, behind = counts.index[[table["lead"].argmax(), table["lead"].argmin()]]
    lead = answers.lead(ahead, behind)
    summary = {
        "records": counts.sum(),
        "missing": answers.missing,
        "level": settings.level,
        "lead": {
            "of": ahead,
            "over": behind,
            "estimate": lead.point_estimate(),
            "bounds": lead.bounds(),
            "interval": lead.confidence_interval(settings.level),
        },
    }
    return Results({"shares": answers.to_frame(settings.level)}, summary)

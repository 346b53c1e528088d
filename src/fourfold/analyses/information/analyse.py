from dataclasses import asdict

import numpy as np
import pandas as pd

from fourfold import MatchedBias, conditioning_loss, information, matched_limits
from fourfold.analyses.information.settings import Settings
from fourfold.analyses.products import Results


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    parts = {model: information(model, **values) for model, values in settings.examples().items()}
    examples = pd.concat([part.to_frame() for part in parts.values()], ignore_index=True)
    examples["sum_error"] = [part.sum_error for part in parts.values()]
    loss, pairs = settings.loss, MatchedBias(**dict(settings.pairs))
    tables = {
        "examples": examples,
        "degrees": parts["two-binomials"].degrees(),
        "loss": conditioning_loss(loss.odds_ratios, loss.sizes, baseline=loss.baseline).to_frame(),
        "pairs": pairs.to_frame(),
        "matched-limits": pairs.limits(),
    }
    headlines = ["full", "conditional", "marginal", "lost_share"]
    headlines += ["generalized_full", "generalized_marginal"]
    limits = matched_limits(pairs.odds_ratio, baseline=pairs.baseline)
    summary = examples.set_index("model")[headlines].to_dict("index")
    return Results(tables, summary | {"pair_limits": asdict(limits)})

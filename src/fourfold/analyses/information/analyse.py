from dataclasses import asdict

import numpy as np
import pandas as pd

from fourfold.analyses.information.settings import Loss, Pairs, Settings
from fourfold.analyses.products import Results
from fourfold.conditional.information.decomposition import information
from fourfold.conditional.information.matched_sets import (
    matched_limits,
    pair_quantiles,
    treated_risk,
)

PAIRS = (10, 15, 20, 30, 50, 100, 200, 300, 500, 1000, 2000, 5000)
PER_ARM = (1, 2, 10)
QUANTILES = [0.05, 0.5, 0.95]


def analyse(settings: Settings, table: pd.DataFrame, rng: np.random.Generator) -> Results:
    parts = {model: information(model, **values) for model, values in settings.examples().items()}
    examples = pd.concat([part.to_frame() for part in parts.values()], ignore_index=True)
    examples["sum_error"] = abs(examples.eval("(conditional + marginal) / full") - 1)
    by_degree = parts["two-binomials"].by_degree
    tables = {
        "examples": examples,
        "degrees": pd.DataFrame({"degree": range(1, len(by_degree)), "marginal": by_degree[1:]}),
        "loss": _loss(settings.loss),
        "pairs": _pairs(settings.pairs),
        "matched-limits": _limits(settings.pairs),
    }
    headlines = ["full", "conditional", "marginal", "generalized_marginal", "lost_share"]
    limits = matched_limits(settings.pairs.odds_ratio, baseline=settings.pairs.baseline)
    summary = examples.set_index("model")[headlines].to_dict("index")
    return Results(tables, summary | {"pair_limits": asdict(limits)})


def _loss(loss: Loss) -> pd.DataFrame:
    rows = []
    for ratio in sorted(set(loss.odds_ratios)):
        risks = loss.baseline, treated_risk(ratio, loss.baseline)
        for size in sorted(set(loss.sizes)):
            part = information("two-binomials", sizes=(size, size), probabilities=risks)
            rows.append((ratio, size, part.full, part.conditional, part.marginal, part.lost_share))
    columns = ["odds_ratio", "per_arm", "full", "conditional", "marginal", "lost_share"]
    return pd.DataFrame(rows, columns=columns)


def _pairs(pairs: Pairs) -> pd.DataFrame:
    rows = [
        {"pairs": count, "quantile": level, **asdict(estimates)}
        for count in PAIRS
        for level, estimates in zip(
            QUANTILES,
            pair_quantiles(pairs.odds_ratio, count, QUANTILES, baseline=pairs.baseline),
            strict=True,
        )
    ]
    return pd.DataFrame(rows)


def _limits(pairs: Pairs) -> pd.DataFrame:
    reach = max(5, pairs.odds_ratio, 1 / pairs.odds_ratio)
    rows = [
        {"per_arm": size, "odds_ratio": ratio}
        | asdict(matched_limits(ratio, per_arm=size, baseline=pairs.baseline))
        for size in PER_ARM
        for ratio in np.geomspace(1 / reach, reach, 21)
    ]
    return pd.DataFrame(rows)

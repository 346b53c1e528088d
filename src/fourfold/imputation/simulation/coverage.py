"""How the six methods behave over many simulated data sets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from fourfold.core.arguments import confidence_level, one_of, whole_number
from fourfold.core.errors import FitError
from fourfold.core.streams import named_streams, root_entropy
from fourfold.core.types import Seed
from fourfold.imputation.inference.tabular import TableModel
from fourfold.imputation.methods import METHODS, Draws, default_imputations, least_imputations
from fourfold.imputation.simulation.scenarios import SCENARIOS

MOST_REPLICATES = 100_000
SURPRISE = 0.01  # the level of the two-sided exact test behind a verdict
_CELL = ["design", "method", "imputations"]


@dataclass(frozen=True, eq=False)
class CoverageStudy:
    """`replicates` has a row for each simulated data set and method."""

    replicates: pd.DataFrame = field(repr=False)
    level: float

    def to_frame(self) -> pd.DataFrame:
        """A row for each design, method and number of imputations.

        A column that ends in `_error` is the Monte Carlo error of the one before it.
        """
        ordered = self.replicates.sort_values("replicate", kind="stable")
        return pd.DataFrame(
            dict(zip(_CELL, cell, strict=True)) | _performance(rows, self.level)
            for cell, rows in ordered.groupby(_CELL, sort=False)
        )

    def __str__(self) -> str:
        shown = ["method", "imputations", "bias", "width", "coverage", "coverage_error", "verdict"]
        return self.to_frame()[shown].to_string(index=False, float_format="{:.4f}".format)


def coverage_study(
    design: str,
    *,
    replicates: int | range = 200,
    bootstraps: int = 200,
    imputations: int = 10,
    compare_imputations: Sequence[int] = (),
    level: float = 0.95,
    rng: Seed = None,
) -> CoverageStudy:
    """Run all six methods on data sets from `design`, von Hippel's with two imputations.

    Each is also run with every smaller number in `compare_imputations`, from the same fits.
    A replicate depends only on `rng` and its number, so ranges of `replicates` can be run apart.
    """
    scenario = SCENARIOS[one_of("design", design, SCENARIOS)]
    level = confidence_level(level)
    imputations = whole_number("imputations", imputations, least=2)
    fewer = [
        whole_number("compare_imputations", m, least=1, most=imputations)
        for m in compare_imputations
    ]
    if not isinstance(replicates, range):
        replicates = range(whole_number("replicates", replicates, least=2, most=MOST_REPLICATES))
    cells = list(_cells(imputations, fewer))
    entropy, rows = root_entropy(rng), []
    for replicate in replicates:
        stream = named_streams(entropy, design)(replicate)
        model = TableModel(scenario.sample(stream), **scenario.options)
        draws = Draws(model, bootstraps=bootstraps, imputations=imputations, rng=stream)
        for method, m, main in cells:
            try:
                (pooled,) = draws.pool(method, level=level, imputations=m)
                numbers = (pooled.estimate, pooled.standard_error, *pooled.interval)
            except FitError:
                numbers = (np.nan,) * 4
            rows.append((design, method, m, main, replicate, scenario.truth, *numbers))
    columns = [*_CELL, "main", "replicate", "truth", "estimate", "standard_error", "low", "high"]
    return CoverageStudy(pd.DataFrame(rows, columns=columns), level)


def _cells(imputations: int, fewer: Sequence[int]) -> Iterable[tuple[str, int, bool]]:
    for method in METHODS:
        main = default_imputations(method) if method == "von-hippel" else imputations
        for m in sorted({main, *fewer, *[imputations] * bool(fewer)}):
            if m >= least_imputations(method):
                yield method, m, m == main


def _performance(rows: pd.DataFrame, level: float) -> dict[str, object]:
    answered = rows.dropna()
    n, truth = len(answered), rows["truth"].iloc[0]
    if n < 2:
        raise FitError(f"{rows['method'].iloc[0]} gave too few intervals. Use more bootstraps.")
    spread = answered["estimate"].std()
    variance = answered["standard_error"] ** 2
    claimed = np.sqrt(variance.mean())
    # A median's error: half the span of the ranks within one standard deviation of the middle.
    ranks = 0.5 + np.array([-0.5, 0, 0.5]) / np.sqrt(n)
    narrower, width, wider = np.quantile(answered["high"] - answered["low"], ranks)
    covered = int(((answered["low"] <= truth) & (truth <= answered["high"])).sum())
    under, over = bdtr(covered, n, level), bdtrc(covered - 1, n, level)
    return {
        "main": bool(rows["main"].iloc[0]),
        "replicates": n,
        "refused": len(rows) - n,
        "truth": truth,
        "bias": answered["estimate"].mean() - truth,
        "bias_error": spread / np.sqrt(n),
        "empirical_se": spread,
        "empirical_se_error": spread / np.sqrt(2 * (n - 1)),
        "estimated_se": claimed,
        "estimated_se_error": variance.std() / np.sqrt(n) / (2 * claimed),
        "width": width,
        "width_error": (wider - narrower) / 2,
        "coverage": covered / n,
        "coverage_error": _share_error(covered, n),
        "verdict": "nominal"
        if min(under, over) >= SURPRISE / 2
        else "under"
        if under < over
        else "over",
    }


def _share_error(covered: int, n: int) -> float:
    """A share of 0 or 1 is given the error of one replicate fewer, not an error of zero."""
    share = np.clip(covered, 1, n - 1) / n
    return np.sqrt(share * (1 - share) / n)

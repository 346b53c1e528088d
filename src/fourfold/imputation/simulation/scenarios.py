"""The designs of coverage studies. Each has 500 rows, and half of its outcomes go missing."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

ROWS = 500
Generate = Callable[[np.random.Generator], pd.DataFrame]


class Scenario(NamedTuple):
    """`options` are those of `bootstrap_mi`, and `truth` is what they estimate."""

    complete: Generate
    options: Mapping[str, Any]
    truth: float

    def sample(self, rng: np.random.Generator) -> pd.DataFrame:
        frame = self.complete(rng)
        frame["y"] = np.where(rng.random(ROWS) < 0.5, np.nan, frame["y"])
        return frame


def _trial(rng: np.random.Generator) -> pd.DataFrame:
    """The two visits have means (2, 2 + 0.2 arm), variances 0.4 and covariance 0.2."""
    arm = np.repeat([0, 1], ROWS // 2)
    first = rng.normal(2, np.sqrt(0.4), ROWS)
    y = rng.normal(2 + 0.2 * arm + 0.5 * (first - 2), np.sqrt(0.3))
    return pd.DataFrame({"arm": arm, "first": first, "y": y})


def _regression(
    errors: Callable[[np.random.Generator, np.ndarray], np.ndarray], *, step: float = 0
) -> Generate:
    """y = 1 + x / 2 + step × group + errors, for a standard normal x and two equal groups."""

    def generate(rng: np.random.Generator) -> pd.DataFrame:
        group, x = np.repeat([0, 1], ROWS // 2), rng.standard_normal(ROWS)
        return pd.DataFrame(
            {"group": group, "x": x, "y": 1 + x / 2 + step * group + errors(rng, x)}
        )

    return generate


def _normal(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    return rng.standard_normal(len(x))


def _fanning(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    return rng.normal(0, np.sqrt((1 + x**2) / 2))


def _skewed(rng: np.random.Generator, x: np.ndarray) -> np.ndarray:
    return rng.standard_exponential(len(x)) - 1


_ANCOVA = {"analysis": "y ~ arm + first", "term": "arm"}
_SLOPE = {"analysis": "y ~ x", "term": "x"}
_BY_GROUP = "y ~ x * group"  # its coefficient of x is the slope within group 0 alone

SCENARIOS = {
    "trial-mar": Scenario(_trial, _ANCOVA, 0.2),
    "trial-j2r": Scenario(
        _trial, {**_ANCOVA, "jump_to": {"arm": 0}, "earlier_visit": "first"}, 0.1
    ),
    "subgroup": Scenario(
        _regression(_normal), {"analysis": _BY_GROUP, "term": "x", "imputation": "y ~ x"}, 0.5
    ),
    "unequal-variances": Scenario(_regression(_fanning), _SLOPE, 0.5),
    "omitted-interaction": Scenario(
        _regression(_normal, step=0.5),
        {"analysis": _BY_GROUP, "term": "x:group", "imputation": "y ~ x + group"},
        0.0,
    ),
    "skewed-errors": Scenario(_regression(_skewed), _SLOPE, 0.5),
}

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fourfold as ff

COLUMNS = {"subject": "id", "visit": "week", "arm": "arm", "outcome": "y", "baseline": "base"}


@pytest.fixture(scope="session")
def simulate():
    """A long table in which dropout follows a high score and gaps fall at random."""

    def table(n=60, *, visits=3, arms=("placebo", "drug"), gaps=0.1, dropout=0.2, effect=1, seed=0):
        rng = np.random.default_rng(seed)
        arm, base = np.arange(n) % len(arms), rng.normal(20, 3, n)
        y = 2 * rng.normal(size=(n, visits)).cumsum(axis=1) + 0.6 * base[:, None]
        y += effect * np.outer(arm, np.arange(1, visits + 1))
        before = np.column_stack([0.6 * base, y[:, :-1]])
        leaves = rng.random(y.shape) < dropout * (0.5 + (before > 12))
        leaves[:, 0] &= visits == 1
        holes = rng.random(y.shape) < gaps
        holes[:, 0] &= ~(leaves | holes)[:, min(1, visits - 1)]  # everyone has some outcome
        y[np.maximum.accumulate(leaves, axis=1) | holes] = np.nan
        patients = pd.DataFrame({"id": range(1, n + 1), "arm": np.array(arms)[arm], "base": base})
        weeks = pd.DataFrame({"week": 4 * np.arange(visits) + 2})
        return patients.merge(weeks, how="cross").assign(y=y.ravel())

    return table


@pytest.fixture(scope="session")
def trial_of():
    return lambda frame, **more: ff.Trial(frame, **(COLUMNS | {"reference": "placebo"} | more))


@pytest.fixture(scope="session")
def blues_frame():
    return pd.read_csv(Path(__file__).parents[2] / "data" / "beat-the-blues.csv")


@pytest.fixture(scope="session")
def blues_of():
    columns = {"subject": "patient", "visit": "month", "arm": "treatment", "outcome": "bdi"}
    return partial(ff.Trial, **columns, baseline="baseline", reference="TAU", arms="pooled")


@pytest.fixture(scope="session")
def blues(blues_frame, blues_of):
    return blues_of(blues_frame)

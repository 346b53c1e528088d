import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard


@pytest.fixture
def people():
    """A survey made by arithmetic, so that R could be given the same one. Some weights are 0."""
    i = np.arange(240)
    stratum, k = i % 5, (i * i + i // 7) % 10
    cluster = i // 5 % (2 + stratum)
    return pd.DataFrame(
        {
            "y": np.where(k == 9, np.nan, k < 3),
            "w": i * 37 % 23,
            "s": stratum,
            "c": cluster,
            "g": np.where((cluster == 0) & (stratum < 2), "a", np.where(i % 3, "c", "b")),
        }
    )


@pytest.fixture
def replicate_weights(people):
    """Replicates of each method for `people`, also by arithmetic. Only their shape is realistic."""
    w, i, r = people.w.to_numpy()[:, None], np.arange(240)[:, None], np.arange(8)
    half = hadamard(8)[r, 1 + people.s.to_numpy()[:, None]] * (1 - 2 * (i // 5 % 2))
    return {
        "jackknife": w * (i % 8 != r) * 8 / 7,
        "brr": w * (1 + half),
        "fay": w * (1 + 0.7 * half),
        "bootstrap": w * ((i % 16 * (r + 1) + r * r + i % 16 // 3 * r) % 3),
        "successive-difference": w * (1 + 0.5 * half),
    }

"""The counts that make a table, and their limits."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.core.arguments import counts, parts, refuse, whole_number
from fourfold.core.types import Array

CELLS = ("events", "nonevents", "missing")
MOST_COUNT = 10**9


def count(name: str, value: object, *, least: int = 0) -> int:
    return whole_number(name, value, least=least, most=MOST_COUNT)


def count_array(name: str, value: ArrayLike) -> Array:
    values = counts(name, value)
    refuse(name, values, values > MOST_COUNT, f"at most {MOST_COUNT:,}")
    return values.astype(np.int64)


def two_sizes(n: Any) -> tuple[int, int]:
    """The sizes of two samples, given as a pair or as one number for both."""
    first, second = (n, n) if isinstance(n, Real) else parts("n", n, "first size", "second size")
    return count("n", first, least=1), count("n", second, least=1)

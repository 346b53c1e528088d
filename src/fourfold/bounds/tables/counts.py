"""The counts that make a table, and their limits."""

from numbers import Real
from typing import Any

from fourfold.core.arguments import parts, whole_number

CELLS = ("events", "nonevents", "missing")
MOST_COUNT = 10**9


def count(name: str, value: object, *, least: int = 0) -> int:
    return whole_number(name, value, least=least, most=MOST_COUNT)


def two_sizes(n: Any) -> tuple[int, int]:
    """The sizes of two samples, given as a pair or as one number for both."""
    first, second = (n, n) if isinstance(n, Real) else parts("n", n, "first size", "second size")
    return count("n", first, least=1), count("n", second, least=1)

"""Checks of the arguments that the settings share."""

from collections.abc import Sized
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fourfold.arguments import whole_number
from fourfold.bounds.search import Array
from fourfold.errors import ArgumentError

CELLS = ("events", "nonevents", "missing")
MOST_COUNT = 10**9


class TooLargeError(ArgumentError):
    """An exact calculation would take too long. The message names the method to use."""


def count(name: str, value: object, *, least: int = 0) -> int:
    return whole_number(name, value, least=least, most=MOST_COUNT)


def number_in(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ArgumentError(
            f"{name} must be a number from {low:.10g} to {high:.10g}, not {value!r}."
        )
    return float(value)


def numbers(name: str, values: ArrayLike) -> Array:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ArgumentError(f"{name} must be a number or numbers, not {values!r}.") from None
    if np.isnan(array).any():
        raise ArgumentError(f"{name} must not be NaN or None.")
    return array


def parts(name: str, value: Any, *names: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not isinstance(value, Sized) or len(value) != len(names):
        raise ArgumentError(f"{name} must be ({', '.join(names)}), not {value!r}.")
    return tuple(value)  # type: ignore[arg-type]


def two_sizes(n: Any) -> tuple[int, int]:
    """The sizes of two samples, given as a pair or as one number for both."""
    first, second = (n, n) if isinstance(n, Real) else parts("n", n, "first size", "second size")
    return count("n", first, least=1), count("n", second, least=1)


def shaped_like(given: Array, values: Array) -> Any:
    """A float for a scalar argument, and otherwise an array of its shape."""
    return values.item() if given.ndim == 0 else values.reshape(given.shape)

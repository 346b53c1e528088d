"""Checks of library arguments. Each error names the argument."""

from collections.abc import Collection, Sized
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from fourfold.core.errors import ArgumentError
from fourfold.core.types import Array

Choice = TypeVar("Choice")


def whole_number(name: str, value: object, *, least: int = 0, most: int | None = None) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or not float(value).is_integer():
        raise ArgumentError(f"{name} must be a whole number, not {value!r}.")
    number = int(value)  # type: ignore[call-overload]
    if number < least:
        raise ArgumentError(f"{name} must be at least {least:,}, not {number:,}.")
    if most is not None and number > most:
        raise ArgumentError(f"{name} must be at most {most:,}, not {number:,}.")
    return number


def confidence_level(value: object, name: str = "level") -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ArgumentError(f"{name} must lie between 0 and 1, such as 0.95, not {value!r}.")
    return float(value)


def one_of(name: str, value: Choice, choices: Collection[Choice]) -> Choice:
    if value not in list(choices):
        raise ArgumentError(
            f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}."
        )
    return value


MAX_TOTAL = 4 * 10**15  # below 2**52, so that floats hold every sum of counts exactly


def refuse(name: str, values: np.ndarray, wrong: np.ndarray, wanted: str) -> None:
    if wrong.any():
        place = np.unravel_index(wrong.argmax(), wrong.shape)
        where = f"[{', '.join(map(str, place))}]" if place else ""
        more = f", and {wrong.sum() - 1:,} more" if wrong.sum() > 1 else ""
        raise ArgumentError(f"{name}{where} must be {wanted}, not {values[place]:.15g}{more}.")


def floats(name: str, value: ArrayLike) -> np.ndarray:
    try:
        if isinstance(value, np.ma.MaskedArray):
            return np.ma.filled(value.astype(float), np.nan)
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ArgumentError(
            f"{name} must be a number or numbers, in rows of equal length."
        ) from None


def not_negative(name: str, value: ArrayLike) -> np.ndarray:
    values = floats(name, value)
    refuse(name, values, ~((values >= 0) & (values < np.inf)), "a finite number of 0 or more")
    return values


def within(name: str, value: ArrayLike, least: float, most: float, shape: tuple = ()) -> np.ndarray:
    values = floats(name, value)
    if values.shape != shape:
        raise ArgumentError(f"{name} must be {shape[0] if shape else 1} number(s), not {value!r}.")
    inside = (values >= least) & (values <= most)
    refuse(name, values, ~inside, f"between {least:.12g} and {most:.12g}")
    return values


def counts(name: str, value: ArrayLike) -> np.ndarray:
    """Whole numbers, held as floats so that no product overflows."""
    values = floats(name, value)
    refuse(name, values, np.floor(np.abs(values)) != values, "a whole number of 0 or more")
    if values.size and (values.max() > MAX_TOTAL or values.sum() > MAX_TOTAL):
        raise ArgumentError(f"{name} must add up to at most {MAX_TOTAL:,}.")
    return values


def numbers(name: str, value: ArrayLike) -> np.ndarray:
    values = floats(name, value)
    if np.isnan(values).any():
        raise ArgumentError(f"{name} must not be NaN or None.")
    return values


def number_in(name: str, value: object, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ArgumentError(
            f"{name} must be a number from {low:.10g} to {high:.10g}, not {value!r}."
        )
    return float(value)


def parts(name: str, value: Any, *names: str) -> tuple[Any, ...]:
    if isinstance(value, str) or not isinstance(value, Sized) or len(value) != len(names):
        raise ArgumentError(f"{name} must be ({', '.join(names)}), not {value!r}.")
    return tuple(value)  # type: ignore[arg-type]


def shaped_like(given: Array, values: Array) -> Any:
    """A float for a scalar argument, and otherwise an array of its shape."""
    return values.item() if given.ndim == 0 else values.reshape(given.shape)

"""Searches for a zero, a change or a maximum: one for each kind of function.

The batched ones are ours, as scipy's cost a millisecond a call and are slow to import.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from fourfold.core.errors import FitError
from fourfold.core.types import Array


def first_true(holds: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """The least whole number in [low, high] at which `holds` is true. It is taken to at `high`."""
    low, high = np.broadcast_arrays(low, high)
    for _ in range(int((high - low).max(initial=0)).bit_length()):
        middle = (low + high) >> 1
        true = holds(middle)
        high = np.where(true, middle, high)
        low = np.where(true, low, np.minimum(middle + 1, high))
    return high


def first_true_near(
    holds: Callable[[Array, Array | slice], Array], low: Array, high: Array, guess: Array
) -> Array:
    """As `first_true`, in two calls where `guess` is right. `holds` takes values and rows."""
    found = guess.clip(low, high)
    enough = holds(found, slice(None)) | (found == high)
    too_far = holds(np.maximum(found - 1, low), slice(None)) & (found > low)
    rows = np.flatnonzero(too_far | ~enough)
    low = np.where(enough[rows], low[rows], found[rows] + 1)
    high = np.where(enough[rows], found[rows] - 1, high[rows])
    # Most wrong guesses are out by one, so try that before bisecting.
    down = enough[rows]
    found[rows] = np.where(down, high, low)
    wrong = holds(np.where(down, np.maximum(high - 1, low), low), rows) == down
    rows, low, high = rows[wrong], low[wrong], high[wrong]
    found[rows] = first_true(lambda values: holds(values, rows), low, high)
    return found


def boundary(holds: Callable[[Array], Array], false: Array, true: Array, steps: int = 60) -> Array:
    """The point between `false` and `true` at which `holds` changes, from its true side."""
    for _ in range(steps):
        middle = (false + true) / 2
        found = holds(middle)
        false, true = np.where(found, false, middle), np.where(found, middle, true)
    return true


def root(rising: Callable[[Array], Array], low: Array, high: Array) -> Array:
    """Where a smooth rising function of unit scale is zero, by the Illinois method."""
    old, new = low, high
    at_old, at_new = np.minimum(rising(old), 0), np.maximum(rising(new), 0)
    for _ in range(100):
        unsolved = (np.abs(at_new) > 1e-11) & (np.abs(new - old) > 4e-16 * np.abs(new))
        if not unsolved.any():
            break
        trial = new - unsolved * at_new * (new - old) / np.where(unsolved, at_new - at_old, 1)
        at_trial = np.where(unsolved, rising(trial), 0)
        crossed = at_trial * at_new < 0
        old, at_old = np.where(crossed, new, old), np.where(crossed, at_new, at_old / 2)
        new, at_new = trial, at_trial
    return new


Curve = Callable[[float], float]
_DOUBLINGS = 60


def peak_between(curve: Curve, low: float, high: float) -> tuple[float, float]:
    """The place and the height of the maximum of a curve with one hump."""
    from scipy import optimize  # deferred: `fourfold bounds` should not wait for it

    middle, half = (low + high) / 2, (high - low) / 2
    found = optimize.minimize_scalar(
        lambda x: -curve(middle + half * x),
        bounds=(-1, 1),
        method="bounded",
        options={"xatol": 1e-7},
    )
    return middle + half * float(found.x), -float(found.fun)


def peak(curve: Curve, start: float, step: float) -> tuple[float, float]:
    """As `peak_between`, after walking uphill in doubling steps."""
    curve = cache(curve)
    behind, here = start, start + step
    if curve(here) < curve(behind):
        behind, here = here, behind
    for _ in range(_DOUBLINGS):
        ahead = here + 2 * (here - behind)
        if curve(ahead) <= curve(here):
            return peak_between(curve, min(behind, ahead), max(behind, ahead))
        behind, here = here, ahead
    raise FitError("The likelihood has no maximum that can be computed.")


def peak_in_plane(
    surface: Callable[[float, float], float], x: float, y: float
) -> tuple[float, float, float]:
    """The place and height of the top of a smooth surface whose coordinates have unit scale.

    Newton's method, on central differences. Along a ridge that rises for ever it stops where the
    rise is lost in rounding.
    """
    h, reach, height = 2e-4, 1.0, surface(x, y)
    for _ in range(200):
        east, west = surface(x + h, y), surface(x - h, y)
        north, south = surface(x, y + h), surface(x, y - h)
        slope_x, slope_y = (east - west) / (2 * h), (north - south) / (2 * h)
        xx, yy = (2 * height - east - west) / h**2, (2 * height - north - south) / h**2
        xy = (east + north - height - surface(x + h, y + h)) / h**2
        # Where the surface is not concave, add the curvature that makes it so.
        least = (xx + yy) / 2 - math.hypot((xx - yy) / 2, xy)
        xx, yy = (bend + max(-2 * least, 0) + 1e-9 * (abs(xx) + abs(yy) + 1) for bend in (xx, yy))
        dx = (yy * slope_x - xy * slope_y) / (xx * yy - xy * xy)
        dy = (xx * slope_y - xy * slope_x) / (xx * yy - xy * xy)
        length = math.hypot(dx, dy)
        if length < 1e-5:
            return x + dx, y + dy, surface(x + dx, y + dy)
        share = min(1, reach / length)
        while not (higher := surface(x + share * dx, y + share * dy)) > height:
            share /= 3
            if not share * length > 1e-7:
                return x, y, height
        x, y, height, gain = x + share * dx, y + share * dy, higher, higher - height
        if gain < 1e-10:
            return x, y, height
        reach = max(2 * share * length, 1)
    raise FitError("The likelihood has no maximum that can be computed.")


def crossing(curve: Curve, start: float, step: float) -> float:
    """The end, in the direction of `step`, of the interval on which the curve is positive."""
    from scipy import optimize

    curve = cache(curve)
    inside = curve(start) > 0
    step = step if inside else -step
    for _ in range(_DOUBLINGS):
        if (curve(start + step) > 0) != inside:
            return optimize.brentq(curve, start, start + step, xtol=1e-10 * abs(step))
        start, step = start + step, 2 * step
    return math.copysign(math.inf, step)


_ROUNDING = 1e-13


def rising_root(
    function: Callable[[float], tuple[float, float]], start: float, scale: float = 1.0
) -> float:
    """The zero of a rising `function`, which returns its value and its slope.

    It needs no bracket. `scale` is a distance over which the slope changes little.
    """
    low, high, point, longest, earlier = -math.inf, math.inf, start, 2.0, math.inf
    for _ in range(500):
        value, slope = function(point)
        if value == 0:
            return point
        low, high = (point, high) if value < 0 else (low, point)
        length = abs(value) / slope if slope > 0 else math.inf
        if length < 1e-7 * scale + _ROUNDING:  # the error left is the square of this
            return point - math.copysign(length, value)
        if high - low < _ROUNDING * (1 + abs(point)):
            return point
        if math.isinf(high - low):
            if length > longest:
                length, longest = longest, 2 * longest
        elif length >= high - low or length > 0.75 * earlier:
            length = (high - low) / 2
        point, earlier = point - math.copysign(length, value), length
    raise FitError("The search for a ratio did not converge.")

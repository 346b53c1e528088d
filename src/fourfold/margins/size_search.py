"""Where a function of the sample size is positive."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache


def size_grid(low: int, high: int, ratio: float) -> list[int]:
    """Both ends and the rounded powers of `ratio` between them, so that searches share points."""
    powers = (round(ratio**k) for k in range(math.ceil(math.log(high, ratio))))
    return sorted({low, high, *(n for n in powers if low < n < high)})


def crossings(
    function: Callable[[int], float], low: int, high: int, *, noisy: bool
) -> Iterator[int]:
    """Each n, largest first, at which `function(n) > 0` differs from `function(n − 1) > 0`.

    A smooth function is searched to the last unit, and round each turning point for a crossing
    that the grid would miss. A noisy one is searched to 5%.
    """
    value = cache(function)
    grid = size_grid(low, high, 1.6 if noisy else 1.25)[::-1]
    for index in range(1, len(grid)):
        above, here, below = grid[index - 1], grid[index], grid[min(index + 1, len(grid) - 1)]
        positive = value(here) > 0
        sign = 1 if positive else -1
        if positive != (value(above) > 0):
            yield _bisect(value, here, above, noisy)
        elif not noisy and sign * value(above) > sign * value(here) <= sign * value(below):
            turn = _turning_point(value, below, above, sign)
            if positive != (value(turn) > 0):
                yield _bisect(value, turn, above, noisy)
                yield _bisect(value, below, turn, noisy)


def _bisect(value: Callable[[int], float], low: int, high: int, noisy: bool) -> int:
    step = max(1, low // 20) if noisy else 1
    sizes = [*range(low, high, step), high] if noisy else range(low, high + 1)
    return sizes[bisect_left(sizes, True, key=lambda n: (value(n) > 0) == (value(high) > 0))]


def _turning_point(value: Callable[[int], float], low: int, high: int, sign: int) -> int:
    """Where `sign * value` is least."""
    return low + bisect_left(
        range(low, high), True, key=lambda n: sign * value(n + 1) >= sign * value(n)
    )

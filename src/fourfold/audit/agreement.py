"""Whether two text files say the same, but for rounding in their numbers."""

import math
import re
from itertools import zip_longest
from pathlib import Path

RELATIVE, ABSOLUTE = 1e-6, 1e-12
_NUMBER = re.compile(r"(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def _close(first: str, second: str, printed: bool) -> bool:
    places = len(first.partition(".")[2])
    if not re.search("[.e]", first + second):
        return first == second  # counts are exact
    # A printed number may round either way from values that agree.
    slack = 1.01 * 10**-places if printed and places else ABSOLUTE
    return math.isclose(float(first), float(second), rel_tol=RELATIVE, abs_tol=slack)


def first_difference(stored: Path, rebuilt: Path, *, printed: bool) -> str:
    """ "" where they agree. `printed` files hold rounded numbers."""
    with (
        stored.open(encoding="utf-8", errors="replace") as left,
        rebuilt.open(encoding="utf-8", errors="replace") as right,
    ):
        for number, lines in enumerate(zip_longest(left, right, fillvalue=""), 1):
            if lines[0] == lines[1]:
                continue
            pieces = zip_longest(*map(_NUMBER.split, lines), fillvalue="")
            for index, (was, now) in enumerate(pieces):
                if was != now and not (index % 2 and was and now and _close(was, now, printed)):
                    return f"line {number}: {was.strip()!r:.40} rebuilt as {now.strip()!r:.40}"
    return ""

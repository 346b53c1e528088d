"""The headline values of stored results, and which of them moved."""

import math
from contextlib import suppress
from typing import Any

from fourfold.core.summaries import leaves, read_summary
from fourfold.pipeline.locations import RESULTS
from fourfold.pipeline.results_folder import ResultsFolder

RELATIVE, ABSOLUTE = 1e-9, 1e-12  # a smaller difference is rounding in the arithmetic


def headlines(results: ResultsFolder, name: str) -> dict[str, Any]:
    """An analysis's or a step's, under names such as `ocbgt.bounds.low`."""
    with suppress(OSError, ValueError):
        return dict(leaves(read_summary(results.path(f"{RESULTS}/{name}/summary.json")), name))
    return {}


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _same(old: Any, new: Any) -> bool:
    if _is_number(old) and _is_number(new) and float in (type(old), type(new)):
        return repr(old) == repr(new) or math.isclose(old, new, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
    return old == new


def shown(value: Any, digits: int = 4) -> str:
    if value is None:
        return "undefined"
    return f"{value:.{digits}g}" if isinstance(value, float) else f"{value!s:.60}"


def _move(old: Any, new: Any) -> str:
    """With as many digits as it takes to tell the two apart."""
    digits = next((d for d in range(4, 17) if shown(old, d) != shown(new, d)), 17)
    return f"{shown(old, digits)} → {shown(new, digits)}"


def moves(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """One line for each value that changed, then for each that came or went."""
    moved = {n: _move(old[n], new[n]) for n in new if n in old and not _same(old[n], new[n])}
    moved |= {name: f"new: {shown(new[name])}" for name in new if name not in old}
    moved |= {name: f"gone, was {shown(old[name])}" for name in old if name not in new}
    return [f"  {name}  {move}" for name, move in moved.items()]

"""Strict JSON for headline values: infinity is "inf" and an undefined value is null."""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic_core import to_json


def strict(value: Any) -> Any:
    """The value as JSON can hold it."""
    if type(value) in (str, int):
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


def write_json(path: Path, value: Any) -> None:
    path.write_bytes(to_json(strict(value), indent=1) + b"\n")  # json's own indenting is slow


def _with_infinities(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_infinities(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_infinities(item) for item in value]
    return float(value) if value in ("inf", "-inf") else value


def read_summary(path: Path) -> dict[str, Any]:
    return _with_infinities(json.loads(path.read_bytes()))


def leaves(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each single value in a summary, under a dotted name such as `bounds.low`."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from leaves(item, f"{name}.{key}" if name else str(key))
    else:
        yield name, value

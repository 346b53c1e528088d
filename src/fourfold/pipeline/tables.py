"""The CSV files that pass between stages: exact, and safe to open in a spreadsheet."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from fourfold.core.spreadsheets import as_text, as_typed

_TYPES = {"integer": "int64", "floating": "float64", "boolean": "bool"}


def _each_distinct(column: pd.Series, change: Callable[[str], str]) -> pd.Series:
    codes, cells = pd.factorize(column)
    changed = pd.array([*(change(str(cell)) for cell in cells.tolist()), ""], dtype="str")
    return pd.Series(changed.take(codes), index=column.index)


def _type_of(column: pd.Series) -> str:
    inferred = pd.api.types.infer_dtype(column)
    if inferred == "mixed-integer-float" or (inferred == "integer" and column.hasnans):
        return "floating"
    if inferred not in _TYPES or (inferred == "boolean" and column.hasnans):
        return "text"
    return inferred


def _quoting(texts: list[pd.Series]) -> str:
    return "needed" if any(text.str.contains('[",\r\n]').any() for text in texts) else "none"


def write_table(path: Path, frame: pd.DataFrame) -> dict[str, str]:
    """Returns the type of each column, which `read_table` needs."""
    types = {str(name): _type_of(column) for name, column in frame.items()}
    columns = [
        _each_distinct(column, as_text) if kind == "text" else column.astype(_TYPES[kind])
        for kind, (_, column) in zip(types.values(), frame.items(), strict=True)
    ]
    table = pa.table(list(map(pa.array, columns)), names=list(map(as_text, types)))
    # Arrow quotes either every text or none, and none is easier to read.
    texts = [each for each, kind in zip(columns, types.values(), strict=True) if kind == "text"]
    options = csv.WriteOptions(
        quoting_header=_quoting([pd.Series(list(types), dtype="str")]),
        quoting_style=_quoting(texts),
    )
    with path.open("wb") as file:
        csv.write_csv(table, file, options)
    return types


def read_table(path: Path, types: dict[str, str]) -> pd.DataFrame:
    """Floats come back to the last bit, and a missing text comes back as ""."""
    if not types:
        return pd.DataFrame()
    frame = pd.read_csv(
        path,
        header=0,
        names=list(types),
        dtype={name: _TYPES.get(kind, "str") for name, kind in types.items()},
        keep_default_na=False,
        na_values={name: [""] for name in types if types[name] == "floating"},
        skip_blank_lines=False,
    )
    for name in (name for name in types if types[name] == "text"):
        frame[name] = _each_distinct(frame[name], as_typed)
    return frame

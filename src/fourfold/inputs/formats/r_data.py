"""R's data frames, saved as .rds or .RData. They are only parsed: no R code is run."""

import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from fourfold.core.errors import DataError
from fourfold.inputs.formats.datasets import as_text
from fourfold.inputs.formats.headers import choose_table
from fourfold.inputs.formats.source import Source, refusing_damage
from fourfold.inputs.vocabulary import Data


def read_r(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    import rdata

    def value(node: Any) -> Any:
        return rdata.conversion.convert(node, {}, default_encoding=encoding) if node else {}

    def labels(column: Any) -> dict[str, str]:
        """As the haven package keeps those of SPSS and Stata: codes that have names."""
        for tag, node in _saved(column.attributes) if column.attributes else ():
            if (
                value(tag) == "labels"
                and (names := value(node.attributes).get("names")) is not None
            ):
                return dict(zip(_spelled(value(node)), map(str, names), strict=True))
        return {}

    # rdata warns of every class that it does not know, and of upper-case extensions.
    with refusing_damage("R data file"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_file(path)
        encoding = data.encoding or parsed.extra.encoding or "utf-8"
        frames = {}
        for tag, node in _saved(parsed.object):
            attributes = value(node.attributes) if node.info.type.name == "VEC" else {}
            if "data.frame" in attributes.get("class", ()):
                name = str(value(tag)) if tag else path.stem
                frames[name] = list(zip(map(str, attributes["names"]), node.value, strict=True))
        if not frames:
            raise DataError("it holds no data frame.")
        tables = {name: [column for column, _ in frame] for name, frame in frames.items()}
        columns = [
            (name, *_column(value(node), attributes, labels(node)))
            for name, node in frames[choose_table(tables, data.sheet, wanted)]
            if node.info.type.name in ("LGL", "INT", "REAL", "STR")
            and "dim" not in (attributes := value(node.attributes))
        ]
    names, cells, declared = zip(*columns, strict=True) if columns else ((), (), ())
    return Source([*names], lambda chosen: [[cells[k] for k in chosen]], declared.__getitem__)


def _saved(node: Any) -> Iterator[tuple[Any, Any]]:
    """The name and the content of each object. An .rds file has one, with no name."""
    if node.info.type.name != "LIST":
        yield None, node
    while node.info.type.name == "LIST":
        yield node.tag, node.value[0]
        node = node.value[1]


def _column(
    values: Any, attributes: dict[str, Any], labels: dict[str, str]
) -> tuple[pa.Array, dict[str, Any]]:
    cells, classes = pa.array(np.ma.asarray(values), from_pandas=True), attributes.get("class", ())
    if "factor" in classes:  # its codes are R's own affair
        levels = pa.array([None, *attributes["levels"]], pa.string())
        return as_text(levels.take(cells.fill_null(0))), {}
    if "integer64" in classes:  # stored in the bits of a float, with the least as NA
        whole = np.asarray(values).view(np.int64)
        cells = pa.array(whole, mask=whole == np.iinfo(np.int64).min)
    if "Date" in classes:
        cells = cells.cast(pa.int32(), safe=False).cast(pa.date32())
    if "POSIXct" in classes:
        zone = str(attributes.get("tzone", [""])[0]) or None
        cells = cells.cast(pa.int64(), safe=False).cast(pa.timestamp("s", zone))
    return as_text(cells), {
        "labels": labels,
        "missing_codes": _spelled(attributes.get("na_values", [])),
        "missing_ranges": [tuple(attributes["na_range"])] if "na_range" in attributes else [],
    } | ({"decimal": "."} if pa.types.is_floating(cells.type) else {})


def _spelled(values: Any) -> list[str]:
    return as_text(pa.array(np.asarray(values))).to_pylist()

"""Files with typed columns: Parquet, Stata, SPSS and SAS."""

import mmap
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa

from fourfold.core.errors import DataError
from fourfold.core.parallel import in_parallel
from fourfold.inputs.column import Codebook
from fourfold.inputs.source import (
    MAX_ROWS,
    Source,
    check_size,
    columns_to_show,
    locate,
    refusing_damage,
)
from fourfold.inputs.vocabulary import Data

_BATCH_ROWS = 1_000_000


def read_parquet(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    from pyarrow import parquet

    with refusing_damage("Parquet file"):
        file = parquet.ParquetFile(path, page_checksum_verification=True)
        schema = file.schema_arrow
    check_size(file.metadata.num_rows, MAX_ROWS, "rows")
    flat = [field.name for field in schema if _is_flat(field.type)]
    names = _columns_to_read(flat, wanted)

    def batches() -> Iterator[list[pa.Array]]:
        with refusing_damage("Parquet file"), file:
            for batch in file.iter_batches(_BATCH_ROWS, columns=names):
                yield [_plain(batch[name]) for name in names]

    numeric = [pa.types.is_floating(schema.field(name).type) for name in names]
    codebooks = {index: Codebook(decimal=".") for index in range(len(names)) if numeric[index]}
    return Source(names, partial(in_parallel, pieces=batches()), codebooks=codebooks)


def read_statistical(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    import pyreadstat

    # Declared missing codes are read as they stand: a value that the study names wins over them.
    package, reader = {
        ".dta": ("Stata", partial(pyreadstat.read_dta, user_missing=True)),
        ".sav": ("SPSS", partial(pyreadstat.read_sav, user_missing=True)),
        ".zsav": ("SPSS", partial(pyreadstat.read_sav, user_missing=True)),
        ".sas7bdat": ("SAS", partial(pyreadstat.read_sas7bdat, user_missing=True)),
        ".xpt": ("SAS", partial(pyreadstat.read_xport)),
    }[path.suffix.lower()]
    read: Any = partial(reader, str(path), encoding=data.encoding, output_format="dict")
    with refusing_damage(f"{package} file"):
        _, meta = read(metadataonly=True)
    check_size(meta.number_rows or 0, MAX_ROWS, "rows")
    if path.suffix.lower() == ".xpt" and _ends_inside_a_row(path, meta):
        raise DataError("it is cut short. Export it again.")
    names = _columns_to_read(meta.column_names, wanted)
    numeric = {name for name in names if meta.readstat_variable_types[name] != "string"}

    def batches() -> Iterator[list[pa.Array]]:
        for offset in count(0, _BATCH_ROWS):
            with refusing_damage(f"{package} file"):
                columns, _ = read(usecols=names, row_offset=offset, row_limit=_BATCH_ROWS)
            rows = offset + len(columns[names[0]])
            yield [_cells(columns[name], name in numeric) for name in names]
            if rows < offset + _BATCH_ROWS or rows == meta.number_rows:
                break
        if rows < (meta.number_rows or 0):
            raise DataError(f"it is cut short after {rows:,} rows. Export it again.")

    codebooks = {i: _codebook(meta, name, name in numeric) for i, name in enumerate(names)}
    return Source(names, partial(in_parallel, pieces=batches()), codebooks=codebooks)


def _ends_inside_a_row(path: Path, meta: Any) -> bool:
    """A transport file states no number of rows. It is cards of 80 bytes, padded with spaces."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(b"HEADER RECORD*******OBS") + 80
        spare = (len(content) - start) % sum(meta.variable_storage_width.values())
        return bool(len(content) % 80 or content[len(content) - spare :].strip())


def _columns_to_read(names: list[str], wanted: Sequence[str]) -> list[str]:
    return [names[index] for index in columns_to_show(names, locate(names, wanted))]


def _is_flat(kind: pa.DataType) -> bool:
    """Whether a column holds text, numbers or dates, and not lists or raw bytes."""
    if pa.types.is_dictionary(kind):
        return _is_flat(kind.value_type)
    simple = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    return kind in (pa.string(), pa.large_string()) or (simple and "binary" not in str(kind))


def _plain(cells: pa.Array) -> pa.Array:
    return cells.dictionary_decode() if pa.types.is_dictionary(cells.type) else cells


def _cells(cells: Sequence[object], numeric: bool) -> pa.Array:
    if numeric and str in set(map(type, cells)):
        cells = [_special(cell) for cell in cells]
    return pa.array(cells, from_pandas=True)


def _special(cell: object) -> str:
    """Letters among numbers are the special missing values, which users know as .a to .z."""
    if cell is None or cell != cell:
        return ""
    return f".{cell}" if isinstance(cell, str) else str(cell).removesuffix(".0")


def _codebook(meta: Any, name: str, numeric: bool) -> Codebook:
    spell = _special if numeric else str
    labels = meta.variable_value_labels.get(name, {})
    ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, [])]
    special = [f".{letter}" for letter in "_abcdefghijklmnopqrstuvwxyz" if numeric]
    return Codebook(
        labels={spell(code): label for code, label in labels.items() if label.strip()},
        missing=[*special, *(low for low, high in ranges if low == high)],
        missing_ranges=[(low, high) for low, high in ranges if low != high],
        decimal="." if numeric else None,
    )

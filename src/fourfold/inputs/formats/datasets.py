"""Files with typed columns: Parquet, Stata, SPSS and SAS."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fourfold.core.errors import DataError
from fourfold.inputs.formats.headers import choose_table
from fourfold.inputs.formats.source import MAX_ROWS, Source, check_size, refusing_damage
from fourfold.inputs.formats.text import encoding_of
from fourfold.inputs.vocabulary import Data

_BATCH_CELLS = 5_000_000
# Arrow's types for text, numbers and dates, as against lists and raw bytes.
_FLAT = re.compile(
    r"(dictionary<values=)?((large_)?string|bool|u?int\d|\w*float|double|decimal|date|time|dur|null)"
)
_SPECIAL = [f".{letter}" for letter in "_abcdefghijklmnopqrstuvwxyz"]


def as_text(cells: pa.Array) -> pa.Array:
    """Typed cells as their users see them."""
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return as_text(cells.dictionary_decode())
    if pa.types.is_timestamp(kind):
        text = pc.local_timestamp(cells).cast(pa.large_string())
        return pc.replace_substring_regex(text, r"( 00:00:00(\.0+)?|\.0+)$", "").fill_null("")
    text = cells.cast(pa.large_string())
    if pa.types.is_floating(kind):  # long whole numbers, such as ids, take no exponent
        wide = cells.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
        text = pc.if_else(is_whole, wide.cast(pa.int64(), safe=False).cast(text.type), text)
        text = pc.if_else(pc.is_nan(wide), "", text)
    return text.fill_null("")


def read_parquet(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    """One file, or a folder of them, in which `site=A/` gives a column."""
    from pyarrow import dataset, parquet

    with refusing_damage("Parquet file"):
        checked = dataset.ParquetFileFormat(page_checksum_verification=True)
        found = dataset.dataset(path, format=checked, partitioning="hive")
        # A column that only some of the files have must not be lost.
        schemas = [*map(parquet.read_schema, found.files), found.schema]
        schema = pa.unify_schemas(schemas, promote_options="permissive")
        found = dataset.dataset(path, format=checked, partitioning="hive", schema=schema)
        check_size(found.count_rows(), MAX_ROWS, "rows")
    fields = [field for field in schema if _FLAT.match(str(field.type))]

    def batches(columns: list[int]) -> Iterator[list[pa.Array]]:
        with refusing_damage("Parquet file"):
            for batch in found.to_batches(columns=[fields[index].name for index in columns]):
                yield list(map(as_text, batch.columns))

    def declares(index: int) -> dict[str, Any]:
        kind = fields[index].type
        return {"decimal": "."} if pa.types.is_floating(kind) or pa.types.is_decimal(kind) else {}

    return Source([field.name for field in fields], batches, declares)


def read_statistical(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    import pyreadstat

    # Declared missing codes are read as they stand: a value that the study names wins over them.
    package, reader = {
        ".dta": ("Stata", partial(pyreadstat.read_dta, user_missing=True)),
        ".sav": ("SPSS", partial(pyreadstat.read_sav, user_missing=True)),
        ".zsav": ("SPSS", partial(pyreadstat.read_sav, user_missing=True)),
        ".por": ("SPSS", partial(pyreadstat.read_por)),
        ".sas7bdat": ("SAS", partial(pyreadstat.read_sas7bdat, user_missing=True)),
        ".xpt": ("SAS", partial(pyreadstat.read_xport)),
    }[suffix := path.suffix.lower()]
    content = _transport_member(path, data, wanted) if suffix == ".xpt" else None
    encoding = {"encoding": data.encoding} if data.encoding and suffix != ".por" else {}

    def read(**options: Any) -> Any:
        file: Any = str(path) if content is None else io.BytesIO(content)
        with refusing_damage(f"{package} file"):
            return reader(file, output_format="dict", **encoding, **options)

    if suffix == ".xpt" and not data.encoding:  # the format does not record its encoding
        encoding["encoding"] = "latin1"
        text = [cell for cells in read()[0].values() for cell in cells if isinstance(cell, str)]
        sample = "\n".join({*text, *filter(None, read(metadataonly=True)[1].column_labels)})
        encoding["encoding"] = encoding_of(sample.encode("latin1")).replace("_", "-")
    _, meta = read(metadataonly=True)
    check_size(meta.number_rows or 0, MAX_ROWS, "rows")
    names, types = meta.column_names, meta.readstat_variable_types

    def batches(columns: list[int]) -> Iterator[list[pa.Array]]:
        chosen, step = [names[index] for index in columns], _BATCH_CELLS // len(columns)
        for offset in count(0, step):
            cells, _ = read(usecols=chosen, row_offset=offset, row_limit=step)
            rows = offset + len(cells[chosen[0]])
            yield [_cells(cells[name], types[name]) for name in chosen]
            if rows < offset + step or rows == meta.number_rows:
                break
        if rows < (meta.number_rows or 0):
            raise DataError(f"it is cut short after {rows:,} rows. Export it again.")

    return Source(names, batches, lambda index: _declared(meta, names[index]))


def _transport_member(path: Path, data: Data, wanted: Sequence[str]) -> bytes:
    """One data set of a SAS transport file, as a file of its own."""
    import pyreadstat

    library, *members = re.split(rb"(?=HEADER RECORD\*{7}MEMB)", path.read_bytes())
    found = {}
    with refusing_damage("SAS file"):
        for member in members or [b""]:
            file = io.BytesIO(library + member)
            _, meta = pyreadstat.read_xport(file, metadataonly=True, encoding="latin1")
            found[meta.table_name or ""] = member, meta
    columns = {name: meta.column_names for name, (_, meta) in found.items()}
    member, meta = found[choose_table(columns, data.sheet, wanted)]
    # The file states no number of rows. It is cards of 80 bytes, padded with spaces.
    rows = len(member) - member.find(b"HEADER RECORD*******OBS") - 80
    spare = rows % sum(meta.variable_storage_width.values())
    if len(member) % 80 or member[len(member) - spare :].strip():
        raise DataError("it is cut short. Export it again.")
    return library + member


def _cells(cells: Sequence[object], stored_as: str) -> pa.Array:
    """Letters among numbers are the special missing values, which users know as .a to .z."""
    if stored_as != "string" and str in set(map(type, cells)):
        special = [f".{cell.lower()}" if isinstance(cell, str) else None for cell in cells]
        numbers = _cells([None if isinstance(cell, str) else cell for cell in cells], stored_as)
        return pc.coalesce(pa.array(special, numbers.type), numbers)
    typed = pa.array(cells, from_pandas=True)
    if stored_as == "float" and typed.type == pa.float64():  # Stata shows its 99.9 as 99.9
        typed = typed.cast(pa.float32())
    return as_text(typed)


def _declared(meta: Any, name: str) -> dict[str, Any]:
    stored_as = meta.readstat_variable_types[name]
    labels = meta.variable_value_labels.get(name, {})
    ranges = [(span["lo"], span["hi"]) for span in meta.missing_ranges.get(name, [])]
    codes = _cells(list(labels), stored_as).to_pylist()
    missing = _cells([low for low, high in ranges if low == high], stored_as).to_pylist()
    return {
        "labels": {c: text for c, text in zip(codes, labels.values(), strict=True) if text.strip()},
        "missing_codes": missing,
        "missing_ranges": [(low, high) for low, high in ranges if low != high],
    } | ({} if stored_as == "string" else {"decimal": ".", "missing_codes": missing + _SPECIAL})

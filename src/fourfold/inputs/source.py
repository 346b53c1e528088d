"""What every format yields, and how a header is found in it."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import charset_normalizer
import pyarrow as pa

from fourfold.core.errors import DataError
from fourfold.core.formatting import count
from fourfold.inputs.spelling import keys, keys_of, listing, quoted, texts

MAX_BYTES = 4_000_000_000
MAX_ROWS = 100_000_000
HEAD_ROWS = 100  # the header is looked for among these

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_PERSON = "u?subj(ect)?|patient|pat|pt|participant|respondent|person|individual|child|animal"
_IDS = [rf"(id)?({_PERSON})(id|no|nr|num|number|code)?|pid|mrn|seqn", "(record|case|study)?id(no)?"]
_NOTE = re.compile(r"\s*(#\s|[*†]+\s*\w+ \w|(notes?|sources?|footnotes?)\s*:)", re.IGNORECASE)


@dataclass
class Source:
    """A grid of cells under a header."""

    names: list[str]
    read: Callable[[list[int]], Iterable[Sequence[pa.Array]]]  # these columns, in batches of rows
    declares: Callable[[int], dict[str, Any]] = lambda _: {}  # of a column, as fields of `Column`
    first_row: int = 1  # the file's own number for the first row of the first batch
    titles: int = 0  # rows above the header
    # Rows that the batches skip for having one cell or none, by number; filled in as they are read.
    stubs: dict[int, str] = field(default_factory=dict)
    blank_end: int | None = None  # how many blank lines end a text file
    has_cases: bool = True  # as a data set has, where text and workbooks have only lines

    def ragged(self, number: int, cells: int, text: str) -> DataError:
        return DataError(
            f"row {number} has {count(cells, 'cell')} where {len(self.names)} are expected: "
            f"{quoted(text)}. Give each row a cell for every column, and put quotes around a value "
            "that holds the separator."
        )


class Header(NamedTuple):
    names: list[str]
    titles: int
    start: int  # index of the first row of data
    found: int  # how many of the wanted names it has


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise DataError(
            f"it is past the limit of {limit:,} {unit}. "
            "Keep only the columns that the study uses, or count the records and set `count`."
        )


@contextmanager
def refusing_damage(kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises into a message."""
    try:
        yield
    except DataError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:120].rstrip(".")
        raise DataError(f"it is damaged or is no {kind} ({cause}). Export it again.") from None


def encoding_of(sample: bytes) -> str:
    sample += b"\0" * (len(sample) % 2)  # a line of UTF-16 ends one byte after its line feed
    # A table is no prose, so no amount of punctuation rules an encoding out.
    found = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=100)
    return min((match.encoding for match in found), key=_ENCODINGS.index, default="utf_8")


def is_note(text: str, *, set_apart: bool) -> bool:
    """Whether a row's only cell is prose about the table and not a record."""
    return bool(_NOTE.match(text)) or (set_apart and len(text.split()) >= 3)


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: list[list[str]], wanted: Sequence[str], given: list[str] | None) -> Header:
    """The row that names the wanted columns; with `given` names, where the data start."""
    if not any(map(filled, rows)):
        raise DataError("it is empty.")
    cells = iter(keys_of(cell for row in rows for cell in row))
    keyed = [list(islice(cells, len(row))) for row in rows]
    if given and keys_of(given) not in keyed:
        start = next((k for k, row in enumerate(rows) if not _is_title(row, len(given))), len(rows))
        return Header(given, start, start, 0)
    names = set(keys_of(given or wanted))
    found = [len(names.intersection(row)) for row in keyed]
    best = [index for index, number in enumerate(found) if number == max(found)]
    # A title may repeat a name, but it fills few cells.
    widest = max(filled(rows[index]) for index in best)
    index = next(index for index in best if filled(rows[index]) > widest / 2)
    return Header(given or rows[index], index, index + 1, found[index])


def _is_title(row: list[str], width: int) -> bool:
    alone = filled(row) == 1 and (len(row) == 1 or is_note(row[0], set_apart=True))
    return width > 1 and (alone or not filled(row))


def choose_table(
    names: Mapping[str, Sequence[str]], sheet: str | None, wanted: Sequence[str]
) -> str:
    """Of a file's tables, given with their columns: `sheet`, or the one with the wanted columns."""
    if sheet is not None:
        best = [table for table in names if keys_of([table]) == keys_of([sheet])]
        if not best:
            tables = listing(map(quoted, names))
            raise DataError(f"there is no sheet {quoted(sheet)}. The file has {tables}.")
    else:
        found = {table: len({*keys_of(wanted)} & {*keys_of(names[table])}) for table in names}
        found = found if wanted else {table: filled(names[table]) for table in names}
        best = [table for table in names if found[table] == max(found.values())]
    if not best:
        raise DataError("it is empty.")
    if len(best) > 1:
        raise DataError(
            f"the table could be any of {listing(map(quoted, best))}. Name one in `sheet`."
        )
    return best[0]


def squeezed(name: str) -> str:
    """A column's name as its lower-case letters and digits, to guess what it holds."""
    return re.sub(r"[\W_]", "", name.lower())


def like_ids(names: Sequence[str], *, or_plain: bool = True) -> list[str]:
    """The columns whose names say that they tell people apart; failing those, any plain "id"."""
    plain = {name: squeezed(name) for name in names if names.count(name) == 1}
    found = (
        [name for name in plain if re.fullmatch(ids, plain[name])] for ids in _IDS[: 1 + or_plain]
    )
    return next(filter(None, found), [])


def name_keys(names: Iterable[str]) -> list[str]:
    """Case and stray spaces do not tell columns apart, but 1.1 and 1.10 are two."""
    return keys(texts(names), identifiers=True).to_pylist()


def locate(names: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """The position of each wanted column, whatever its case and stray spaces."""
    known = name_keys(names)
    positions = {}
    for name, key in zip(wanted, name_keys(wanted), strict=True):
        found = [index for index, other in enumerate(known) if other == key]
        found = [index for index in found if names[index].strip() == name] or found
        if len(found) > 1:
            raise DataError(
                f"columns {listing(index + 1 for index in found)} are all named {quoted(name)}. "
                "Give each its own name."
            )
        if not found:
            near = difflib.get_close_matches(key, known, n=1)
            advice = (
                f"Did you mean {quoted(names[known.index(near[0])].strip())}?"
                if near
                else "If the file has no header, name its columns with `columns`."
            )
            raise DataError(
                f"there is no column {quoted(name)}. {advice} "
                f"The columns are {listing(map(quoted, names), most=12)}."
            )
        positions[name] = found[0]
    return positions

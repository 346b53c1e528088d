"""A block of a text file's lines, parsed into cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from fourfold.inputs.decoding import with_line_feeds
from fourfold.inputs.layout import Layout
from fourfold.inputs.source import locate, wanted_first
from fourfold.inputs.spelling import whole

_LONGEST_QUOTE = 1 << 24
_MOST_MISSES = 3


class Parsed(NamedTuple):
    """A block of lines. Rows are numbered from its start, which is 0."""

    cells: dict[int, pa.Array]
    rows: int
    stubs: dict[int, str]
    ragged: csv.InvalidRow | None
    open_quote: int | None  # the row in which a quote opens and never closes
    blank_end: int


class Needs:
    """Guesses which columns a block will be asked for. A wrong guess costs only time.

    Where the wanted cells are blank, the next column nearly always shows that the row is not
    empty. A file with empty rows throughout needs every column.
    """

    def __init__(self, names: Sequence[str], wanted: Sequence[str]) -> None:
        self._wanted = set(locate(names, wanted).values())
        self.every = wanted_first(names, self._wanted)
        self.missed: list[int] = []

    def guess(self) -> list[int]:
        extra = self.every[len(self._wanted) :][:1]
        if sum(column not in extra for column in self.missed) >= _MOST_MISSES:
            return self.every
        return self.every[: len(self._wanted) + bool(self.missed)]


class Block(Sequence[pa.Array]):
    """A block's cells by column. Those that were passed over are parsed when asked for."""

    def __init__(self, text: bytes, layout: Layout, needs: Needs, *, last: bool) -> None:
        self._parse, self._needs = partial(_parse, layout, text), needs
        self.parsed = self._parse(needs.every if last else needs.guess())  # totals stand last

    def __len__(self) -> int:
        return len(self._needs.every)

    def __getitem__(self, column: Any) -> pa.Array:
        if range(len(self))[column] not in self.parsed.cells:
            self._needs.missed.append(column)
            self.parsed = self._parse(self._needs.every)
        return self.parsed.cells[column]


def whole_rows(blocks: Iterable[bytes], layout: Layout) -> Iterator[bytes]:
    """Join blocks that part inside a quoted value."""
    text = b""
    for block in blocks:
        text += block
        unpaired = layout.quote.encode() in text and occurrences(text, layout.quote) % 2
        if not unpaired or len(text) > _LONGEST_QUOTE or _open_quote(text, layout) is None:
            yield text
            text = b""
    if text:
        yield text


def _parse(layout: Layout, text: bytes, columns: Iterable[int]) -> Parsed:
    names = [str(index) for index in range(len(layout.header.names))]
    has_quotes = layout.quote.encode() in text
    stubs: dict[int, str] = {}
    ragged: list[csv.InvalidRow] = []

    def irregular(row: csv.InvalidRow) -> str:
        content = row.text.strip(layout.separator + layout.quote + " \t\r\n\x1a")
        if content and row.actual_columns > 1:
            ragged.append(row)
            return "error"
        stubs[row.number - 1] = content
        return "skip"

    try:
        table = csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=layout.quote,
                newlines_in_values=has_quotes,
                ignore_empty_lines=False,
                invalid_row_handler=irregular,
            ),
            csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[index] for index in columns],
            ),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise
        return Parsed({}, 0, stubs, ragged[0], _open_quote(text, layout), 0)
    open_quote = None
    if has_quotes:
        # An open quote swallows lines. If none was swallowed, it can only be on the last.
        intact = len(table) + len(stubs) == occurrences(text, "\n")
        if not intact or _open_quote(text[text.rfind(b"\n", 0, -1) + 1 :], layout) is not None:
            open_quote = _open_quote(text, layout)
    end = text if text[-100:].isspace() else text[-100:]  # stripping all would copy it
    content = len(end.rstrip())
    blank_end = with_line_feeds(end[content:]).count(b"\n") - (content > 0)
    cells = {int(name): whole(table[name]) for name in table.column_names}
    return Parsed(cells, len(table), stubs, None, open_quote, blank_end)


def occurrences(text: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _open_quote(text: bytes, layout: Layout) -> int | None:
    """The row in which a quote opens that nothing closes properly."""
    text = with_line_feeds(text)
    quote, inside = layout.quote, rf"[^{layout.separator}\n]"
    closed = rf"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote} *(?!{inside})"
    closed_on_its_line = rf"{quote}(?:[^{quote}\n]++|{quote}{quote})*+{quote}"
    sound = rf"(?:[^{quote}]++|(?<={inside}){quote}|{closed}|{closed_on_its_line})*+"
    read = re.match(sound.encode(), text)
    if read is None or read.end() == len(text):
        return None
    return re.sub(rf"(?<!{inside}){closed}".encode(), b"", read[0]).count(b"\n")

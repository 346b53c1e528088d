"""Text files, perhaps compressed: CSV, TSV and their kin, R's tables and Weka's ARFF."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import pyarrow as pa
from pyarrow import csv as arrow_csv

from fourfold.core.errors import DataError
from fourfold.inputs.source import (
    HEAD_ROWS,
    MAX_BYTES,
    Header,
    Source,
    check_size,
    encoding_of,
    filled,
    find_header,
    like_ids,
)
from fourfold.inputs.vocabulary import Data

_BLOCK_BYTES = 1 << 22
_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.I | re.M)


class Layout(NamedTuple):
    dialect: dict[str, Any]  # in the words of Python's csv module
    header: Header
    lines: int  # lines above the first row of data
    fit: tuple[float, ...]  # larger is better


def read_delimited(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    text, given, above = Text(path, data.encoding or _encoding(path)), data.columns, 0
    if re.search(r"(?im)^\s*@relation\b", "".join(text.head)):
        declarations, *body = re.split(r"(?im)^[ \t]*@data\b.*\n", text.open().read())
        given = given or ["".join(name) for name in _ATTRIBUTE.findall(declarations)]
        above = declarations.count("\n") + 1
        text = Text(pa.py_buffer(re.sub(r"(?m)^%.*", "", "".join(body)).encode()), "utf_8")
    layouts = [_layout(text.head, each, wanted, given) for each in _dialects("".join(text.head))]
    layout = max(layouts, key=lambda layout: layout.fit)
    source: Source = Source(
        layout.header.names,
        lambda columns: (
            _batches(text, layout, source, columns) if text.lines > layout.lines else ()
        ),
        lambda _: {"doubt_points": layout.dialect["delimiter"] == ";"},
        first_row=above + layout.header.start + 1,
        titles=layout.header.titles,
        has_cases=False,
        blank_end=max(text.end[len(text.end.rstrip()) :].count("\n") - 1, 0),
    )
    return source


def _encoding(path: Path) -> str:
    """From the first lines that are not ASCII."""
    with io.BufferedReader(pa.input_stream(path)) as file:
        blocks = iter(lambda: file.read(1 << 18) + file.readline(1 << 18), b"")
        sample = next((b for b in islice(blocks, MAX_BYTES >> 18) if not b.isascii()), b"")
    return encoding_of(sample)


class Text:
    """A text too long to hold: its first lines, how many it has, and its end."""

    def __init__(self, content: Path | pa.Buffer, encoding: str) -> None:
        self.content, self.encoding, self.end, self.lines = content, encoding, "", 0
        try:
            with self.open() as text:
                head = islice(iter(partial(text.readline, _BLOCK_BYTES), ""), HEAD_ROWS)
                self.head = [line.lstrip("\ufeff") for line in head]
                block, size = "".join(self.head), 0
                while block:
                    if "\0" in block:
                        raise UnicodeError
                    check_size(size := size + len(block), MAX_BYTES, "bytes")
                    self.lines += block.count("\n")
                    self.end, block = (self.end + block[-9999:])[-9999:], text.read(_BLOCK_BYTES)
        except UnicodeError:
            raise DataError(
                f"it is not text in {encoding}, or is of an unsupported format. "
                "Set `encoding`, or give the file the extension of its format."
            ) from None
        except LookupError:
            raise DataError(f"there is no encoding {encoding!r}. Correct `encoding`.") from None
        self.lines += not self.end.endswith("\n")

    def open(self) -> TextIO:
        return io.TextIOWrapper(pa.input_stream(self.content), self.encoding)


def _dialects(head: str) -> Iterator[dict[str, Any]]:
    # A separator that the file lacks stands for a file of one column.
    separators = [mark for mark in ",;\t| " if mark in head] + ["\x1f"]
    quotes = "\"'" if re.search(r"(?m)(^|[,;\t|])'[^'\n]*'([,;\t|]|$)", head) else '"'
    escapes = [None, "\\"] if '\\"' in head else [None]  # as R's write.table has it
    for separator, quote, escape in product(separators, quotes, escapes):
        yield {"delimiter": separator, "quotechar": quote, "escapechar": escape}


def _layout(
    lines: list[str], dialect: dict[str, Any], wanted: Sequence[str], given: list[str] | None
) -> Layout:
    """A dialect fits if the wanted names appear under it and the rows line up."""
    reader, rows, ends = csv.reader(lines, **dialect), [], [0]
    with suppress(csv.Error):  # a huge cell: the rows above it must do
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    header = find_header(rows or [lines[:1]], wanted, given)
    above, names = [*ends, 1][header.start], header.names
    body = [row for row in rows[header.start :] if filled(row)]
    if len({len(row) for row in body}) == 1:
        width = len(body[0])
        if not any(filled(row[min(width, len(names)) :]) for row in [names, *body]):
            names = (names + [""] * width)[:width]  # a separator ends the header or the rows only
        elif width == len(names) + 1 and _has_row_names(lines[above], body, names):
            names = ["", *names]
    aligned = sum(len(row) == len(names) for row in body) / max(len(body), 1)
    stray_quotes = sum(bool(re.match(r"""(?s)['"]|.*\\.*"\Z""", c)) for row in body for c in row)
    spaced = dialect["delimiter"] == " "
    split = len(names) > 1 and (not spaced or len(names) > len(header.names))
    fit = (header.found, split and aligned > 0.5, aligned, -stray_quotes, split, not spaced)
    return Layout(dialect, header._replace(names=names), above, fit)


def _has_row_names(line: str, body: list[list[str]], names: list[str]) -> bool:
    """Whether a header is one name short because R wrote it, and not because its last was lost."""
    first, second = ({row[place] for row in body} for place in (0, 1))
    as_r_writes = line.startswith('"') or (all(map(str.isdigit, first)) and not {*",;"} & {*line})
    are_ids = like_ids(names[:1]) and len(second) < len(body) and not line.startswith('"')
    return as_r_writes and len(first) == len(body) and not are_ids


def _batches(
    text: Text, layout: Layout, source: Source, columns: list[int]
) -> Iterator[list[pa.Array]]:
    names = [str(index) for index in range(len(source.names))]
    separator, quote, escape = layout.dialect.values()
    lines, problems = layout.lines, []

    def irregular(row: arrow_csv.InvalidRow) -> str:
        number = source.first_row + row.number - layout.lines - 1
        content = row.text.strip(separator + quote + " \t\r\n\x1a")
        if content and row.actual_columns > 1:
            problems.append(source.ragged(number, row.actual_columns, row.text))
            return "error"
        source.stubs[number] = content
        return "skip"

    reading = arrow_csv.ReadOptions(
        column_names=names,
        skip_rows=layout.lines,
        encoding=text.encoding,
        block_size=_BLOCK_BYTES,
        use_threads=False,  # or rows would come with no number
    )
    parsing = arrow_csv.ParseOptions(
        delimiter=separator,
        quote_char=quote,
        escape_char=escape or False,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=irregular,
    )
    converting = arrow_csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.large_string()),
        include_columns=[names[index] for index in columns],
    )
    try:
        for batch in arrow_csv.open_csv(
            pa.input_stream(text.content), reading, parsing, converting
        ):
            lines += len(batch)
            yield batch.columns
    except pa.ArrowInvalid as error:
        problems.append(DataError(f"it is no table ({error})."))
    # An open quote swallows lines. If none was swallowed, it can only be on the last.
    last_line = text.end.rstrip().rpartition("\n")[2]
    if problems or lines + len(source.stubs) < text.lines or last_line.count(quote) % 2:
        _check_quotes(text, layout, source.first_row)
    if problems:
        raise problems[0]


def _check_quotes(text: Text, layout: Layout, number: int) -> None:
    """Arrow lets a quote run on to the next one, or to the end. Python's reader does not."""
    try:
        with text.open() as lines:
            for _ in csv.reader(islice(lines, layout.lines, None), strict=True, **layout.dialect):
                number += 1
    except csv.Error:
        quote = layout.dialect["quotechar"]
        raise DataError(
            f"a quote ({quote}) opens in row {number} and is not closed. Close it."
        ) from None

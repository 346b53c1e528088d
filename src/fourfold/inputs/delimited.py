"""Text files, perhaps compressed: CSV, TSV and their kin, R's tables and Weka's ARFF."""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple, TextIO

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
from fourfold.inputs.spelling import quoted
from fourfold.inputs.vocabulary import Data

_BLOCK_BYTES = 1 << 22
_ATTRIBUTE = re.compile(r"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.I | re.M)


class Layout(NamedTuple):
    separator: str
    quote: str
    escape: str | None
    header: Header
    lines: int  # lines above the first row of data
    fit: tuple[float, ...]  # larger is better


def read_delimited(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    content: Path | pa.Buffer = path
    encoding, given, above = data.encoding or _encoding(path), data.columns, 0
    head, lines, end = _outline(content, encoding)
    if re.search(r"(?im)^\s*@relation\b", "".join(head)):
        declarations, *body = re.split(r"(?im)^[ \t]*@data\b.*\n", _text(path, encoding).read())
        given = given or ["".join(name) for name in _ATTRIBUTE.findall(declarations)]
        above = declarations.count("\n") + 1
        content, encoding = pa.py_buffer(re.sub(r"(?m)^%.*", "", "".join(body)).encode()), "utf_8"
        head, lines, end = _outline(content, encoding)
    layout = _find_layout(head, wanted, given)
    source = Source(
        layout.header.names,
        lambda columns: batches(columns) if lines > layout.lines else (),
        first_row=above + layout.header.start + 1,
        titles=layout.header.titles,
        has_cases=False,
        doubt_points=layout.separator == ";",
        blank_end=max(end[len(end.rstrip()) :].count("\n") - 1, 0),
    )

    def batches(columns: list[int]) -> Iterator[list[pa.Array]]:
        check_quotes = partial(_check_quotes, partial(_text, content, encoding), layout, source)
        rows = 0
        try:
            for batch in _parse(content, encoding, layout, columns, source):
                rows += len(batch)
                yield batch.columns
        except DataError:
            check_quotes()
            raise
        # An open quote swallows lines. If none was swallowed, it can only be on the last.
        last_line = end.rstrip().rpartition("\n")[2]
        if layout.lines + rows + len(source.stubs) < lines or last_line.count(layout.quote) % 2:
            check_quotes()

    return source


def _encoding(path: Path) -> str:
    """From the first lines that are not ASCII."""
    with io.BufferedReader(pa.input_stream(path)) as file:
        blocks = iter(lambda: file.read(1 << 18) + file.readline(1 << 18), b"")
        sample = next((b for b in islice(blocks, MAX_BYTES >> 18) if not b.isascii()), b"")
    return encoding_of(sample)


def _text(content: Path | pa.Buffer, encoding: str) -> TextIO:
    return io.TextIOWrapper(pa.input_stream(content), encoding)


def _outline(content: Path | pa.Buffer, encoding: str) -> tuple[list[str], int, str]:
    """The text's first lines, how many it has, and its end."""
    try:
        with _text(content, encoding) as text:
            head = list(islice(iter(partial(text.readline, _BLOCK_BYTES), ""), HEAD_ROWS))
            block, end, lines, size = "".join(head), "", 0, 0
            while block:
                if "\0" in block:
                    raise UnicodeError
                check_size(size := size + len(block), MAX_BYTES, "bytes")
                lines, end = lines + block.count("\n"), end[-10_000:] + block
                block = text.read(_BLOCK_BYTES)
    except UnicodeError:
        raise DataError(
            f"it is not text in {encoding}, or is of an unsupported format. "
            "Set `encoding`, or give the file the extension of its format."
        ) from None
    except LookupError:
        raise DataError(f"there is no encoding {encoding!r}. Correct `encoding`.") from None
    return [line.lstrip("\ufeff") for line in head], lines + (not end.endswith("\n")), end


def _find_layout(lines: list[str], wanted: Sequence[str], given: list[str] | None) -> Layout:
    """The separator and quote under which the wanted names appear and the rows line up."""
    head = "".join(lines)
    # A separator that the file lacks stands for a file of one column.
    separators = [mark for mark in ",;\t| " if mark in head] + ["\x1f"]
    quotes = "\"'" if re.search(r"(?m)(^|[,;\t|])'[^'\n]*'([,;\t|]|$)", head) else '"'
    escapes = [None, "\\"] if '\\"' in head else [None]  # as R's write.table has it
    marks = product(separators, quotes, escapes)
    layouts = [_try_layout(lines, *each, wanted, given) for each in marks]
    return max(layouts, key=lambda layout: layout.fit)


def _try_layout(
    lines: list[str],
    separator: str,
    quote: str,
    escape: str | None,
    wanted: Sequence[str],
    given: list[str] | None,
) -> Layout:
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, escapechar=escape)
    rows, ends = [], [0]
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:  # a huge cell: the rows above it must do
        rows = rows or [lines[:1]]
        ends.append(1)
    header = find_header(rows, wanted, given)
    body = [row for row in rows[header.start :] if filled(row)]
    names = header.names
    if len({len(row) for row in body}) == 1:
        width = len(body[0])
        if not any(filled(row[min(width, len(names)) :]) for row in [names, *body]):
            names = (names + [""] * width)[:width]  # a separator ends the header or the rows only
        elif width == len(names) + 1 and _has_row_names(lines[ends[header.start]], body, names):
            names = ["", *names]
    aligned = sum(len(row) == len(names) for row in body) / max(len(body), 1)
    stray_quotes = sum(
        cell[:1] in ("'", '"') or (cell[-1:] == '"' and "\\" in cell)
        for row in body
        for cell in row
    )
    split = len(names) > 1 and (separator != " " or len(names) > len(header.names))
    fit = (header.found, split and aligned > 0.5, aligned, -stray_quotes, split, separator != " ")
    return Layout(separator, quote, escape, header._replace(names=names), ends[header.start], fit)


def _has_row_names(line: str, body: list[list[str]], names: list[str]) -> bool:
    """Whether a header is one name short because R wrote it, and not because its last was lost."""
    first, second = ({row[place] for row in body} for place in (0, 1))
    as_r_writes = line.startswith('"') or (all(map(str.isdigit, first)) and not {*",;"} & {*line})
    are_ids = like_ids(names[:1]) and len(second) < len(body) and not line.startswith('"')
    return as_r_writes and len(first) == len(body) and not are_ids


def _parse(
    content: Path | pa.Buffer, encoding: str, layout: Layout, columns: list[int], source: Source
) -> Iterator[pa.RecordBatch]:
    names = [str(index) for index in range(len(source.names))]
    problems = []

    def irregular(row: arrow_csv.InvalidRow) -> str:
        number = source.first_row + row.number - layout.lines - 1
        text = row.text.strip(layout.separator + layout.quote + " \t\r\n\x1a")
        if not text or row.actual_columns == 1:
            source.stubs[number] = text
            return "skip"
        problems.append(
            f"row {number} has {row.actual_columns} cells where {row.expected_columns} are "
            f"expected: {quoted(row.text)}. Give each row a cell for every column, and put quotes "
            f"around a value that holds {layout.separator!r}."
        )
        return "error"

    try:
        yield from arrow_csv.open_csv(
            pa.input_stream(content),
            arrow_csv.ReadOptions(
                column_names=names,
                skip_rows=layout.lines,
                encoding=encoding,
                block_size=_BLOCK_BYTES,
                use_threads=False,  # or rows would come with no number
            ),
            arrow_csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=layout.quote,
                escape_char=layout.escape or False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=irregular,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=[names[index] for index in columns],
            ),
        )
    except pa.ArrowInvalid as error:
        raise DataError(problems[0] if problems else f"it is no table ({error}).") from None


def _check_quotes(open_text: Callable[[], TextIO], layout: Layout, source: Source) -> None:
    """Arrow lets a quote run on to the next one, or to the end. Python's reader does not."""
    with open_text() as text:
        lines = islice(text, layout.lines, None)
        rows = csv.reader(
            lines,
            delimiter=layout.separator,
            quotechar=layout.quote,
            escapechar=layout.escape,
            strict=True,
        )
        read = deque([(source.first_row - 1, [""])], maxlen=1)
        try:
            read.extend(enumerate(rows, source.first_row))
        except csv.Error:
            raise DataError(
                f"a quote ({layout.quote}) opens in row {read[0][0] + 1} and is not closed. "
                "Close it."
            ) from None

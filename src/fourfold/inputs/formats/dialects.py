"""Which separator and quotes a text file has, judged from its first lines."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, NamedTuple

from fourfold.inputs.formats.headers import Header, filled, find_header
from fourfold.inputs.names import like_ids


class Layout(NamedTuple):
    dialect: dict[str, Any]  # in the words of Python's csv module
    header: Header
    lines: int  # lines above the first row of data
    fit: tuple[float, ...]  # larger is better


def best_layout(lines: list[str], wanted: Sequence[str], given: list[str] | None) -> Layout:
    layouts = (_layout(lines, dialect, wanted, given) for dialect in _dialects("".join(lines)))
    return max(layouts, key=lambda layout: layout.fit)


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

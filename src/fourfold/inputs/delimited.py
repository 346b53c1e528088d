"""Text files: CSV, TSV and their kin, and Weka's ARFF."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from fourfold.core.errors import DataError
from fourfold.core.parallel import in_parallel
from fourfold.inputs.blocks import Block, Needs, Parsed, occurrences, whole_rows
from fourfold.inputs.decoding import utf8_blocks, with_line_feeds
from fourfold.inputs.layout import Layout, find_layout
from fourfold.inputs.source import HEAD_ROWS, Digest, Source
from fourfold.inputs.spelling import quoted
from fourfold.inputs.vocabulary import Data

_BLOCK_BYTES = 1 << 23
_ATTRIBUTE = re.compile(rb"""^\s*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))""", re.I | re.M)
_ARFF_DATA = re.compile(rb"^[ \t]*@data\b.*\n", re.I | re.M)


def read_delimited(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    blocks = utf8_blocks(path, data.encoding, _BLOCK_BYTES)
    head = b""
    while occurrences(head, "\n") < HEAD_ROWS and (block := next(blocks, b"")):
        head += with_line_feeds(block)
    given, above = data.columns, 0
    if b"@" in head and (arff := _ARFF_DATA.search(head)):
        declared = _ATTRIBUTE.findall(head, 0, arff.start())
        given = given or [b"".join(name).decode() for name in declared]
        above = head.count(b"\n", 0, arff.end())
        blocks = (
            re.sub(rb"(?m)^%.*", b"", with_line_feeds(text))
            for text in chain([head[arff.end() :]], blocks)
        )
        head = next(blocks)
    layout = find_layout(head, wanted, given)
    body = head.split(b"\n", layout.lines)[-1]
    texts = whole_rows(chain([body] if body else [], blocks), layout)
    needs = Needs(layout.header.names, wanted)
    source = Source(
        layout.header.names,
        lambda digest: _scan(digest, texts, layout, source, needs),
        first_row=above + layout.header.start + 1,
        titles=layout.header.titles,
        doubt_points=layout.separator == ";",
        blank_end=0,
    )
    return source


def _scan(
    digest: Digest, texts: Iterable[bytes], layout: Layout, source: Source, needs: Needs
) -> Iterator[Any]:
    def work(pair: tuple[bytes, bytes]) -> tuple[Parsed, Any]:
        text, following = pair
        cells = Block(text, layout, needs, last=not following)
        return cells.parsed._replace(cells={}), None if cells.parsed.ragged else digest(cells)

    first = source.first_row
    for block, digested in in_parallel(work, pairwise(chain(texts, [b""]))):
        if block.open_quote is not None:
            raise DataError(
                f"a quote ({layout.quote}) opens in row {first + block.open_quote} "
                "and is not closed. Close it."
            )
        if row := block.ragged:
            raise DataError(
                f"row {first + row.number - 1} has {row.actual_columns} cells where "
                f"{row.expected_columns} are expected: {quoted(row.text)}. Give each row a cell "
                f"for every column, and put quotes around a value that holds {layout.separator!r}."
            )
        source.stubs.update({first + number: text for number, text in block.stubs.items()})
        rows = block.rows + len(block.stubs)
        earlier = (source.blank_end or 0) if block.blank_end == rows else 0
        source.blank_end = earlier + block.blank_end
        first += rows
        yield digested

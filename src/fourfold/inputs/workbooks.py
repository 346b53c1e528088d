"""Excel and OpenDocument workbooks."""

import datetime
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum

from fourfold.core.errors import DataError
from fourfold.inputs.source import (
    HEAD_ROWS,
    MAX_BYTES,
    Header,
    Source,
    check_size,
    filled,
    find_header,
    refusing_damage,
)
from fourfold.inputs.spelling import keys_of, listing, quoted, texts
from fourfold.inputs.vocabulary import Data

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    with refusing_damage("workbook"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, MAX_BYTES, "bytes when unpacked")
        with CalamineWorkbook.from_path(path) as book:
            is_ods = path.suffix.lower() == ".ods"
            sheet, header = _choose_sheet(book, data, wanted, merges=not is_ods)
            rows = sheet.to_python(skip_empty_area=False)
            merged = list(_ods_merges(path, sheet.name)) if is_ods else sheet.merged_cell_ranges
    for (top, left), (bottom, _) in merged:  # a cell merged downwards holds for each of its rows
        if header.start <= top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left] = rows[top][left]
    columns = [texts(map(_text, cells)) for cells in zip(*rows[header.start :], strict=True)]
    names = header.names
    if data.columns and columns:
        columns = [column for column in columns if filled(column.to_pylist())]
        if len(columns) != len(names):
            raise DataError(f"it has {len(columns)} columns, and `columns` names {len(names)}.")
    elif columns:  # an empty margin is no column
        used = [i for i, name in enumerate(names) if name or filled(columns[i].to_pylist())]
        names, columns = [names[i] for i in used], [columns[i] for i in used]
    batches = [columns] if columns else []
    return Source(
        names, lambda digest: map(digest, batches), first_row=header.start + 1, titles=header.titles
    )


def _choose_sheet(
    book: CalamineWorkbook, data: Data, wanted: Sequence[str], *, merges: bool
) -> tuple[CalamineSheet, Header]:
    """The sheet that the study names, or else the only one that has the wanted columns."""
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if data.sheet is not None:
        names = [name for name in names if keys_of([name]) == keys_of([data.sheet])]
        if not names:
            sheets = listing(map(quoted, book.sheet_names))
            raise DataError(f"there is no sheet {quoted(data.sheet)}. The sheets are {sheets}.")
    headed = []
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=merges)
        head = sheet.to_python(skip_empty_area=False, nrows=HEAD_ROWS)
        rows = [[_text(cell) for cell in row] for row in head]
        if any(map(filled, rows)):
            headed.append((sheet, find_header(rows, wanted, data.columns)))
    if not headed:
        raise DataError("it is empty.")
    most = max(header.found for _, header in headed)
    best = [(sheet, header) for sheet, header in headed if header.found == most]
    if len(best) > 1:
        sheets = listing(quoted(sheet.name) for sheet, _ in best)
        raise DataError(f"the table could be on any of the sheets {sheets}. Name one in `sheet`.")
    return best[0]


def _ods_merges(path: Path, sheet: str) -> Iterator[tuple[tuple[int, int], tuple[int, int]]]:
    """Where each cell that is merged downwards begins and ends. Calamine does not say for ODS."""

    def number(element: ElementTree.Element, of: str) -> int:
        return int(element.get(f"{_TABLE}number-{of}", 1))

    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        name, top = None, 0
        for event, element in ElementTree.iterparse(content, ("start", "end")):
            if (event, element.tag) == ("start", f"{_TABLE}table"):
                name, top = element.get(f"{_TABLE}name"), 0
            elif (event, element.tag) == ("end", f"{_TABLE}table-row"):
                left = 0
                for cell in element if name == sheet else ():
                    if (height := number(cell, "rows-spanned")) > 1:
                        yield (top, left), (top + height - 1, left)
                    left += number(cell, "columns-repeated")
                top += number(element, "rows-repeated")
                element.clear()


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a stored 1.234 from being taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)

"""Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetTypeEnum

from fourfold.core.errors import DataError
from fourfold.inputs.formats.headers import HEAD_ROWS, choose_table, filled, find_header
from fourfold.inputs.formats.source import MAX_BYTES, Source, check_size, refusing_damage
from fourfold.inputs.spelling import texts
from fourfold.inputs.vocabulary import Data

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
Place = tuple[int, int]


def read_workbook(path: Path, data: Data, wanted: Sequence[str]) -> Source:
    is_ods = path.suffix.lower() == ".ods"
    with refusing_damage("workbook"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, MAX_BYTES, "bytes when unpacked")
        with CalamineWorkbook.from_path(path) as book:
            sheets, headers = {}, {}
            for name in (s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet):
                sheets[name] = book.get_sheet_by_name(name, load_merged_cells=not is_ods)
                first = sheets[name].to_python(skip_empty_area=False, nrows=HEAD_ROWS)
                if any(map(filled, head := [list(map(_text, row)) for row in first])):
                    headers[name] = find_header(head, wanted, data.columns)
            name = choose_table({n: each.names for n, each in headers.items()}, data.sheet, wanted)
            rows, header = sheets[name].to_python(skip_empty_area=False), headers[name]
            if is_ods:
                merged, percents = _ods_formats(path, name)
            else:
                merged, percents = sheets[name].merged_cell_ranges, list(_percents(path, name))
    for row, column in percents:
        if row < len(rows) and column < len(rows[row]) and type(rows[row][column]) in (int, float):
            rows[row][column] = _text(float(f"{100 * rows[row][column]:.15g}")) + "%"  # type: ignore[operator]
    for (top, left), (bottom, _) in merged:  # a cell merged downwards holds for each of its rows
        if header.start <= top < len(rows) and left < len(rows[top]):
            for cells in rows[top : bottom + 1]:
                cells[left] = rows[top][left]
    columns = [list(map(_text, cells)) for cells in zip(*rows[header.start :], strict=True)]
    # An empty margin is no column.
    named = [] if data.columns else [k for k, name in enumerate(header.names) if name]
    used = sorted({*named, *(k for k, cells in enumerate(columns) if filled(cells))})
    if data.columns and columns and len(used) != len(data.columns):
        raise DataError(f"it has {len(used)} columns, and `columns` names {len(data.columns)}.")
    return Source(
        data.columns or [header.names[k] for k in used],
        lambda chosen: [[texts(columns[used[k]]) for k in chosen]] if columns else [],
        first_row=header.start + 1,
        titles=header.titles,
        has_cases=False,
    )


def _is_percent(number_format: str) -> bool:
    return "%" in re.sub(r'"[^"]*"|\\.', "", number_format)  # a quoted sign scales nothing


def _percents(path: Path, sheet: str) -> Iterator[Place]:
    """The cells that are shown as percentages. Calamine reads no formats."""
    if path.suffix.lower() == ".xls":
        import xlrd

        book = xlrd.open_workbook(str(path), formatting_info=True)
        shown = [
            _is_percent(book.format_map[xf.format_key].format_str or "") for xf in book.xf_list
        ]
        for row, cells in enumerate(book.sheet_by_name(sheet).get_rows()):
            yield from ((row, k) for k, cell in enumerate(cells) if shown[cell.xf_index])
    elif path.suffix.lower() != ".xlsb" and _has_percent_style(path):
        import openpyxl

        with closing(openpyxl.load_workbook(path, read_only=True)) as book:
            book[sheet].reset_dimensions()  # some programs state them wrongly
            for cells in book[sheet].iter_rows():
                found = [cell for cell in cells if _is_percent(cell.number_format or "")]
                yield from ((cell.row - 1, cell.column - 1) for cell in found)


def _has_percent_style(path: Path) -> bool:
    """Spares most workbooks a second, slower reading. Formats 9 and 10 are 0% and 0.00%."""
    with zipfile.ZipFile(path) as archive:
        styles = b"".join(archive.read(n) for n in archive.namelist() if n.endswith("styles.xml"))
    return bool(re.search(rb'numFmtId="(9|10)"|formatCode="[^"]*%', styles))


def _ods_formats(path: Path, sheet: str) -> tuple[list[tuple[Place, Place]], list[Place]]:
    """The ends of each cell that is merged downwards, and the cells that show percentages."""

    def number(element: ElementTree.Element, of: str) -> int:
        return int(element.get(f"{_TABLE}number-{of}", 1))

    merged, percents = [], []
    with zipfile.ZipFile(path) as archive, archive.open("content.xml") as content:
        name, top = None, 0
        for event, row in ElementTree.iterparse(content, ("start", "end")):
            if (event, row.tag) == ("start", f"{_TABLE}table"):
                name, top = row.get(f"{_TABLE}name"), 0
            elif (event, row.tag) == ("end", f"{_TABLE}table-row"):
                left, bottom = 0, top + number(row, "rows-repeated")
                for cell in row if name == sheet else ():
                    right = left + number(cell, "columns-repeated")
                    if (height := number(cell, "rows-spanned")) > 1:
                        merged.append(((top, left), (top + height - 1, left)))
                    if cell.get(f"{_OFFICE}value-type") == "percentage":
                        percents += [(r, c) for r in range(top, bottom) for c in range(left, right)]
                    left = right
                top = bottom
                row.clear()
    return merged, percents


def _text(cell: object) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A fourth decimal keeps a stored 1.234 from being taken for a thousand and more.
        return text + "0" if text[-4:-3] == "." else text
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)

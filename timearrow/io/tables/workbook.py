"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.formats.unpack import check_archive
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.scratch import Scratch
from timearrow.io.tables.converter import RowConverter
from timearrow.io.tables.header import HEAD_ROWS, Body, Header
from timearrow.io.tables.table import Spool, Table
from timearrow.io.tables.typed import Row, decimal_mark, few_of, is_number

_CHUNK_CELLS = 2**18
_DATA_ROWS = 10  # a sheet with fewer rows of numbers is taken for notes


def read_workbook(stream: IO[bytes], settings: ReadSettings, scratch: Scratch) -> Table:
    check_archive(stream)
    sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), settings.sheet)
    wanted = settings.data_lines
    head = list(islice(_rows(sheet), wanted.start - 1, wanted[:HEAD_ROWS].stop - 1))
    # Only numbers that were typed as text have a decimal mark to find.
    typed = [cell.strip() for row in head for cell in row if isinstance(cell, str)]
    decimal = settings.decimal or decimal_mark(pa.array(typed, pa.string()), None) or "."
    body = Body([_texts(row, decimal) for row in few_of(head)], settings)

    def numbered(first: int, stop: int) -> Iterator[tuple[int, Row]]:
        rows = islice(_rows(sheet), first - 1, stop - 1)
        return enumerate((_texts(row, decimal) for row in rows), first)

    header = Header(numbered(1, wanted.start + HEAD_ROWS), body, settings)
    converter = RowConverter(header, body, settings.model_copy(update={"decimal": decimal}))
    rows = numbered(header.first_line, wanted.stop)
    groups = iter(lambda: list(islice(rows, _CHUNK_CELLS // len(converter.names) + 1)), [])
    table = converter.table(Spool(map(converter.convert, groups), scratch))
    table.details.append(f"Read sheet {sheet.name!r}; the data begin on row {header.first_line}.")
    return table


def _choose_sheet(book: CalamineWorkbook, name: str | None) -> CalamineSheet:
    if name and name not in book.sheet_names:
        raise InputError(f"--sheet: none is named {name!r}; it has {listing(book.sheet_names)}")
    shown = [item.name for item in book.sheets_metadata if item.visible == SheetVisibleEnum.Visible]
    names = [name] if name else shown
    sheets = [book.get_sheet_by_name(each, load_merged_cells=False) for each in names]
    if len(sheets) == 1:
        return sheets[0]
    heads = (islice(_rows(sheet), HEAD_ROWS) for sheet in sheets)
    counts = [sum(any(map(is_number, _texts(row, "."))) for row in head) for head in heads]
    filled = [sheet.name for sheet, n in zip(sheets, counts, strict=True) if n >= _DATA_ROWS]
    if len(filled) > 1:
        raise InputError(f"the sheets {listing(filled)} all hold data; choose one with --sheet")
    return sheets[counts.index(max(counts))]


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    return sheet.iter_rows() if sheet.height else iter(())


def _texts(row: list[Any], decimal: str) -> Row:
    return [
        repr(x).removesuffix(".0").replace(".", decimal) if type(x) is float else str(x).strip()
        for x in row
    ]

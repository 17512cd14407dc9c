"""Small tables about the data, such as those of subjects, events and channels, read as text.

Each parser is imported when it is needed, since most runs need none.
"""

import csv
import io
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice
from typing import Any

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.formats.names import format_of

Row = dict[str, str]

_MAX_CHARACTERS = 2**28
_BLOCK_CHARACTERS = 2**16
_MISSING = ("", "n/a", "N/A", "NA", "NaN", "nan", "#N/A")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")


def read_rows(file: File) -> tuple[list[str], list[Row]]:
    """The names of the columns, and the rows without their missing cells."""
    kind = format_of(file.name)
    read = {"workbook": _workbook_cells, "parquet": _parquet_cells}.get(kind or "", _text_cells)
    lines = [cells for line in read(file) if any(cells := [_text(cell) for cell in line])]
    if not lines:
        raise InputError("it is empty")
    names, *body = lines
    rows = [dict(zip(names, cells, strict=False)) for cells in body]
    return names, [{name: row[name] for name in row if row[name] not in _MISSING} for row in rows]


def _text_cells(file: File) -> Iterable[Iterable[str]]:
    from timearrow.io.lines import open_text

    with open_text(file, None) as stream:
        # One read of the limit's size would reserve that much memory for every small table.
        blocks = iter(partial(stream.read, _BLOCK_CHARACTERS), "")
        text = "".join(islice(blocks, _MAX_CHARACTERS // _BLOCK_CHARACTERS))
    if len(text) == _MAX_CHARACTERS:
        raise InputError(f"it is longer than the limit of {_MAX_CHARACTERS:,} characters")
    header = text.lstrip().partition("\n")[0]
    delimiter = "\t" if "\t" in header else max(",;", key=header.count)
    if delimiter not in header:
        return (line.split() if " " in header else [line] for line in text.splitlines())
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"it is not a table ({error})") from None
    if delimiter == ",":
        return rows
    return ([c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in r] for r in rows)


def _workbook_cells(file: File) -> Iterable[Iterable[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    from timearrow.io.formats.unpack import check_archive

    with file.open() as stream:
        check_archive(stream)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            return book.get_sheet_by_index(0, load_merged_cells=False).to_python()
        except CalamineError as error:
            raise InputError(f"it is not a workbook ({error})") from None


def _parquet_cells(file: File) -> Iterable[Iterable[Any]]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    with file.open() as stream:
        try:
            table = pq.read_table(stream)
        except pa.ArrowInvalid as error:
            raise InputError(f"it is not a Parquet file ({error})") from None
    return [table.column_names, *zip(*table.to_pydict().values(), strict=True)]


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()

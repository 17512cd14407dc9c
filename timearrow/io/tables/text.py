"""CSV, TSV and other delimited text. Arrow parses each block that is clean, `Cells` the rest."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.scratch import Scratch
from timearrow.io.settings import ReadSettings
from timearrow.io.tables.cells import Cells
from timearrow.io.tables.delimiters import find_delimiter, split_rows, tidy_spaces
from timearrow.io.tables.header import HEAD_ROWS, find_header
from timearrow.io.tables.numbers import COMMON_MISSING
from timearrow.io.tables.table import Table, with_lines

_FIELD_LINES = 100
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**23


def read_text(file: File, settings: ReadSettings, scratch: Scratch) -> Table:
    with open_text(file, settings.encoding) as stream:
        lines = _head(stream)
        delimiter = find_delimiter(lines, settings.decimal)
        numbered = list(split_rows(lines, delimiter, 1))
        header = find_header([row for _, row in numbered], settings.missing)
        cells = Cells(header, settings, "line", delimiter)
        data = numbered[header.first_data :]
        # The rows that are already split settle the decimal mark for the blocks after them.
        head = cells.convert(data)
        blocks = _blocks(stream, len(cells.names))
        rest = _chunks(blocks, len(lines) + 1, cells, delimiter, settings)
        table = cells.table(chain([head], rest), scratch)
        how = f"{stream.encoding.lower()} text, split by {delimiter!r}"
    mark = ", with decimal commas" if cells.decimal == "," else ""
    table.details += [f"Read as {how}{mark}; the data begin on line {n}." for n, _ in data[:1]]
    return table


def _head(stream: TextIO) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < HEAD_ROWS and (size < _HEAD_CHARACTERS or len(lines) < 6):
        if not (line := read_line(stream)):
            break
        lines.append(line if lines else line.removeprefix("\ufeff"))
        size += len(line)
    if not lines:
        raise InputError("the file is empty")
    return lines + _rest_of_field("".join(lines), stream)


def _rest_of_field(text: str, stream: TextIO) -> list[str]:
    """The further lines of a quoted field that is open at the end of `text`."""
    lines: list[str] = []
    is_open = '"' in text and text.count('"') % 2
    while is_open and len(lines) < _FIELD_LINES and (line := read_line(stream)):
        lines.append(line)
        is_open = line.count('"') % 2 == 0
    return lines


def _blocks(stream: TextIO, columns: int) -> Iterator[str]:
    """Whole lines."""
    size = max(_BLOCK_CHARACTERS, 1024 * columns)
    while block := stream.read(size) + read_line(stream):
        yield block + "".join(_rest_of_field(block, stream))


def _chunks(
    blocks: Iterator[str], line: int, cells: Cells, delimiter: str, settings: ReadSettings
) -> Iterator[pa.Table]:
    for block in blocks:
        tidy = "\n".join(map(tidy_spaces, block.split("\n"))) if delimiter == " " else block
        data = tidy.encode()
        breaks = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        # Arrow passes over blank lines, which spoils the numbering unless they come last.
        rows = breaks + 1 - (len(data) - len(data.rstrip(b"\n")))
        chunk = _parse_clean(data, cells, delimiter, settings)
        if chunk is not None and len(chunk) == rows and not cells.may_hold_prose(chunk):
            yield with_lines(chunk, line)
        else:
            yield cells.convert(split_rows(list(io.StringIO(block)), delimiter, line))
        line += breaks


def _parse_clean(
    data: bytes, cells: Cells, delimiter: str, settings: ReadSettings
) -> pa.Table | None:
    """None unless every line has every field, and every number is plainly written."""
    # Until a decimal mark is known, only whole numbers are beyond doubt.
    number = pa.float64() if cells.decimal else pa.int64()
    types = dict.fromkeys(cells.names, pa.string()) | dict.fromkeys(cells.numeric, number)
    try:
        chunk = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=cells.names, block_size=max(2**20, 512 * len(cells.names))
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=[*COMMON_MISSING, *settings.missing],
                decimal_point=cells.decimal or ".",
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if cells.decimal:
        return chunk
    doubles = types | dict.fromkeys(cells.numeric, pa.float64())
    return chunk.cast(pa.schema(doubles), safe=False)

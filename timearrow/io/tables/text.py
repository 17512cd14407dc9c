"""CSV, TSV and other delimited text. Arrow parses each block that is clean, `Cells` the rest."""

import io
from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.scratch import Scratch
from timearrow.io.tables.cells import Cells
from timearrow.io.tables.delimiters import (
    aligned,
    find_delimiter,
    split_alone,
    split_rows,
    tidy_spaces,
)
from timearrow.io.tables.header import HEAD_ROWS, Body, find_header
from timearrow.io.tables.kinds import Row, is_comment, spread
from timearrow.io.tables.numbers import COMMON_MISSING
from timearrow.io.tables.table import Table, with_lines

_FIELD_LINES = 100
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**23


def read_text(file: File, settings: ReadSettings, scratch: Scratch) -> Table:
    with open_text(file, settings.encoding) as stream:
        lines = _head(stream, settings)
        wanted = lines[settings.data_lines.start - 1 : settings.data_lines.stop - 1]
        delimiter = find_delimiter(lines[: settings.data_lines.stop - 1], settings.decimal)
        filled = [line for line in wanted if line[0] not in "#%\n"]
        sample = filled if settings.layout == "rows" else spread(filled)
        rows = [split_alone(line, delimiter) for line in sample]
        body = Body(rows, settings, spaced=delimiter == " ")
        header = find_header(split_rows(lines, delimiter, 1), body, settings)
        cells = Cells(header, body, settings, delimiter)
        full = [line for line, row in zip(sample, rows, strict=True) if len(row) == body.width]
        blocks = chain(["".join(lines[header.first_line - 1 :])], _blocks(stream, body.width))
        table = cells.table(_chunks(blocks, cells, delimiter, full[-1], settings), scratch)
        how = f"{stream.encoding.lower()} text, split by {delimiter!r}"
    mark = ", with decimal commas" if cells.numbers.decimal == "," else ""
    table.details.append(f"Read as {how}{mark}; the data begin on line {header.first_line}.")
    return table


def _head(stream: TextIO, settings: ReadSettings) -> list[str]:
    """The first lines, down to some that may hold data."""
    lines: list[str] = []
    size, first = 0, settings.data_lines.start
    while (taken := len(lines) + 1 - first) < HEAD_ROWS and (size < _HEAD_CHARACTERS or taken < 6):
        if not (line := read_line(stream)):
            break
        is_idle = (
            HEAD_ROWS < len(lines) < first - _FIELD_LINES and len(lines) + 1 != settings.header_row
        )
        lines.append("\n" if is_idle else line if lines else line.removeprefix("\ufeff") or "\n")
        size += len(line) * (taken >= 0)
    if len(lines) < first:
        raise InputError(f"the file ends before line {first}" if lines else "the file is empty")
    return lines + _rest_of_field("".join(lines[first - 1 :]), stream)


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
    blocks: Iterator[str], cells: Cells, delimiter: str, full: str, settings: ReadSettings
) -> Iterator[pa.Table]:
    """`full` is a line that has every field."""
    line, stop = cells.header.first_line, settings.data_lines.stop
    for whole in blocks:
        block = "".join(islice(io.StringIO(whole), stop - line)) if settings.data_rows else whole
        tidy = "\n".join(map(tidy_spaces, block.split("\n"))) if delimiter == " " else block
        data = tidy.encode()
        breaks = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        # Arrow passes over blank lines, which spoils the numbering unless they come last.
        rows = breaks + 1 - (len(data) - len(data.rstrip(b"\n")))
        chunk = _parse_clean(data, cells, delimiter, settings)
        if chunk is not None and len(chunk) == rows > 0 and not cells.may_hold_prose(chunk):
            yield with_lines(chunk, line)
        else:
            yield cells.convert(_rows(list(io.StringIO(block)), line, delimiter, full))
        if cells.end or (line := line + breaks) >= stop:
            return


def _rows(lines: list[str], first: int, delimiter: str, full: str) -> Iterator[tuple[int, Row]]:
    """Between spaces, a blank field shows only in the places of the others."""
    width = len(full.split()) if delimiter == " " else 0
    for line, row in split_rows(lines, delimiter, first):
        has_blanks = 1 < len(row) < width and not is_comment(row)
        yield line, (has_blanks and aligned(lines[line - first], full)) or row


def _parse_clean(
    data: bytes, cells: Cells, delimiter: str, settings: ReadSettings
) -> pa.Table | None:
    """None unless every line has every field, and every number is plainly written."""
    numbers = cells.numbers
    if b'"' in data and f'{delimiter} "'.encode() in data:  # Arrow would keep these quotes
        return None
    # Until a decimal mark is known, only whole numbers are beyond doubt.
    number = pa.float64() if numbers.decimal else pa.int64()
    types = dict.fromkeys(cells.names, pa.string()) | dict.fromkeys(numbers.units, number)
    try:
        chunk = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=cells.names,
                block_size=max(2**20, 512 * len(cells.names)),
                use_threads=len(data) > 2**20,
            ),
            pyarrow.csv.ParseOptions(delimiter=delimiter),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                null_values=[
                    *COMMON_MISSING,
                    *settings.missing,
                    *chain(*numbers.statuses.values()),
                ],
                decimal_point=numbers.decimal or ".",
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    doubles = types | dict.fromkeys(numbers.units, pa.float64())
    return chunk if numbers.decimal else chunk.cast(pa.schema(doubles), safe=False)

"""CSV, TSV and other delimited text. Arrow parses each block that is clean, `Cells` the rest."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.scratch import Scratch
from timearrow.io.tables.cells import Cells
from timearrow.io.tables.delimiters import find_delimiter, split_alone, split_rows, tidy_spaces
from timearrow.io.tables.header import HEAD_ROWS, Body, Header
from timearrow.io.tables.numbers import COMMON_MISSING
from timearrow.io.tables.table import Table, with_lines
from timearrow.io.tables.typed import spread

_FIELD_LINES = 100
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**23


def read_text(file: File, settings: ReadSettings, scratch: Scratch) -> Table:
    with open_text(file, settings.encoding) as stream:
        *lines, rest = _head(stream, settings)
        head = lines[: settings.data_lines.stop - 1]
        delimiter = find_delimiter(head, settings.decimal)
        filled = [line for line in head[settings.data_lines.start - 1 :] if line[:1] not in "#%"]
        sample = filled if settings.layout == "rows" else spread(filled)
        rows = [split_alone(line, delimiter) for line in sample]
        body = Body(rows, settings, spaced=delimiter == " ")
        header = Header(split_rows(lines, delimiter, 1), body, settings)
        cells = Cells(header, body, settings, delimiter)
        full = [line for line, row in zip(sample, rows, strict=True) if len(row) == body.width]
        later = iter(lambda: _block(stream, max(_BLOCK_CHARACTERS, 1024 * body.width)), "")
        blocks = chain(["\n".join([*lines[header.first_line - 1 :], rest])], later)
        table = cells.table(_chunks(blocks, cells, delimiter, full[-1], settings), scratch)
        how = f"{stream.encoding.lower()} text, split by {delimiter!r}"
    mark = ", with decimal commas" if cells.numbers.decimal == "," else ""
    table.details.append(f"Read as {how}{mark}; the data begin on line {header.first_line}.")
    return table


def _head(stream: TextIO, settings: ReadSettings) -> list[str]:
    """The first lines, down to some that may hold data, and last whatever else has been read."""
    first, above = settings.data_lines.start, []
    for number, line in enumerate(islice(iter(lambda: read_line(stream), ""), first - 1), 1):
        is_near = not HEAD_ROWS < number < first - _FIELD_LINES or number == settings.header_row
        above.append(line.strip("\n\ufeff") if is_near else "")
    if not (text := _block(stream, _HEAD_CHARACTERS, lines=6).removeprefix("\ufeff")):
        raise InputError(f"the file ends before line {first}" if above else "the file is empty")
    return above + (text if text.endswith("\n") else f"{text}\n").split("\n", HEAD_ROWS)


def _block(stream: TextIO, size: int, lines: int = 1) -> str:
    """So many characters and then whole lines, on to the end of a quoted field that is open."""
    parts = [stream.read(size), *(read_line(stream) for _ in range(lines))]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and len(parts) < _FIELD_LINES and (line := read_line(stream)):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def _chunks(
    blocks: Iterator[str], cells: Cells, delimiter: str, full: str, settings: ReadSettings
) -> Iterator[pa.Table]:
    """`full` is a line that has every field."""
    line, stop = cells.header.first_line, settings.data_lines.stop
    for whole in blocks:
        block = "\n".join(whole.split("\n")[: stop - line]) if settings.data_rows else whole
        tidy = "\n".join(map(tidy_spaces, block.split("\n"))) if delimiter == " " else block
        data = tidy.encode()
        breaks = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        # Arrow passes over blank lines, which spoils the numbering unless they come last.
        rows = breaks + 1 - (len(data) - len(data.rstrip(b"\n")))
        chunk = _parse_clean(data, cells, delimiter, settings)
        if chunk is not None and len(chunk) == rows > 0 and not cells.may_hold_prose(chunk):
            yield with_lines(chunk, line)
        else:
            yield cells.convert(split_rows(block.split("\n"), delimiter, line, full))
        if cells.end or (line := line + breaks) >= stop or len(block) < len(whole):
            return


def _parse_clean(
    data: bytes, cells: Cells, delimiter: str, settings: ReadSettings
) -> pa.Table | None:
    """None unless every line has every field, and every number is plainly written."""
    numbers, size = cells.numbers, max(2**20, 512 * len(cells.names))
    if b'"' in data and f'{delimiter} "'.encode() in data:  # Arrow would keep these quotes
        return None
    doubles = {name: pa.float64() if name in numbers.units else pa.string() for name in cells.names}
    # Until a decimal mark is known, only whole numbers are beyond doubt.
    types = doubles if numbers.decimal else doubles | dict.fromkeys(numbers.units, pa.int64())
    nulls = [*COMMON_MISSING, *settings.missing, *chain(*numbers.statuses.values())]
    reading = csv.ReadOptions(column_names=cells.names, use_threads=len(data) > size)
    converting = csv.ConvertOptions(column_types=types, null_values=nulls, check_utf8=False)
    reading.block_size, converting.decimal_point = size, numbers.decimal or "."
    parsing = csv.ParseOptions(delimiter=delimiter)
    try:
        chunk = csv.read_csv(pa.py_buffer(data), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None
    return chunk if numbers.decimal else chunk.cast(pa.schema(doubles), safe=False)

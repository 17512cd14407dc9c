"""CSV, TSV and other delimited text. Arrow parses each block that is clean, `Cells` the rest."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.csv

from timearrow.errors import InputError
from timearrow.read.files import File
from timearrow.read.limits import MAX_LINE_CHARACTERS
from timearrow.read.scratch import Scratch
from timearrow.read.tables.cells import Cells
from timearrow.read.tables.header import (
    BODY_ROWS,
    DATA,
    Row,
    find_header,
    is_comment,
    kind_of,
)
from timearrow.read.tables.numbers import COMMON_MISSING, is_number
from timearrow.read.tables.table import Table, with_lines
from timearrow.read.unpack import open_unpacked
from timearrow.settings.reading import ReadSettings

# Mostly digits give a detector little to go on, so it chooses among what spreadsheets write.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_DELIMITERS = ",;\t| "
_QUOTED = re.compile(r'"[^"]*"')
_HEAD_LINES = 1000
_FIELD_LINES = 100
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**23


@contextmanager
def open_text(file: File, encoding: str | None) -> Iterator[TextIO]:
    if encoding is None:
        with open_unpacked(file) as stream:
            encoding = chardet.detect(stream.read(200_000), include_encodings=_ENCODINGS)[
                "encoding"
            ]
    if encoding is None:
        raise InputError("it is not text in a known encoding; if it is text, set --encoding")
    try:
        with open_unpacked(file) as stream:
            yield io.TextIOWrapper(stream, encoding)
    except UnicodeError as error:
        raise InputError(f"it is not all {encoding} text ({error}); set --encoding") from None


def read_line(stream: TextIO) -> str:
    line = stream.readline(MAX_LINE_CHARACTERS)
    if len(line) == MAX_LINE_CHARACTERS:
        raise InputError(f"a line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters")
    return line


def read_text(file: File, settings: ReadSettings, scratch: Scratch) -> Table:
    with open_text(file, settings.encoding) as stream:
        lines = _head(stream)
        delimiter = _delimiter(lines, settings.decimal)
        numbered = list(_rows(lines, delimiter, 1))
        header = find_header([row for _, row in numbered], settings.missing)
        cells = Cells(header, settings, "line", delimiter)
        skipped = numbered[header.first_data][0] - 1 if header.first_data < len(numbered) else 0
        blocks = _blocks("".join(lines[skipped:]), stream, len(cells.names))
        table = cells.table(_chunks(blocks, skipped + 1, cells, delimiter, settings), scratch)
        how = f"{stream.encoding.lower()} text, split by {delimiter!r}"
    mark = ", with decimal commas" if cells.decimal == "," else ""
    table.details.append(f"Read as {how}{mark}; the data begin on line {skipped + 1}.")
    return table


def _head(stream: TextIO) -> list[str]:
    lines: list[str] = []
    size = 0
    while len(lines) < _HEAD_LINES and (size < _HEAD_CHARACTERS or len(lines) < 6):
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


def _rows(lines: list[str], delimiter: str, first: int) -> Iterator[tuple[int, Row]]:
    """Each row with the number of the line on which it begins."""
    # A comment may hold a lone quote, which would swallow the lines after it.
    lines = [line.replace('"', "") if line[:1] in "#%" else line for line in lines]
    if delimiter == " ":
        lines = [re.sub("^# ", "#", " ".join(line.split())) for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = first
    try:
        for row in reader:
            spanned = lines[line - first : reader.line_num]
            if len(spanned) > 1 and _swallows_rows(spanned, delimiter):
                raise csv.Error
            yield line, [cell.strip() for cell in row] if spanned[0].strip() else []
            line = first + reader.line_num
    except csv.Error:
        raise InputError(f"line {line} has a quote that is not closed") from None


def _swallows_rows(lines: list[str], delimiter: str) -> bool:
    """Whether what seems a field of several lines began with a stray quote."""
    fields = max(lines[0].count(delimiter), 1)
    like_rows = len(lines) > 2 and all(line.count(delimiter) >= fields for line in lines[1:])
    return like_rows or sum(line.count('"') for line in lines) % 2 == 1


def _delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that splits names and data alike, and leaves the most numbers and dates intact."""
    # Quotes are put out of the way, since a wrong delimiter would find them unbalanced.
    lines = [_QUOTED.sub(_stand_in, line)[:2000].replace('"', "") for line in lines if line.strip()]
    sample = [line for line in lines if not is_comment([line])][-BODY_ROWS:]
    present = [d for d in _DELIMITERS if any(d in line.strip() for line in sample)]
    if all("\t" in line.strip() for line in sample) and len({s.count("\t") for s in sample}) == 1:
        present = [d for d in present if d != " "]  # so that "1.5 p" stays one cell
    absent = next((d for d in ";\t|" if d not in present), "\x1f")  # for a table of one column
    merits = {d: _merit(sample, lines, d) for d in [*present, absent]}
    best = max(merits, key=lambda d: merits[d])
    if best == "," and merits[","][:2] == merits[absent][:2]:
        return absent if _has_decimal_commas(sample, decimal) else ","
    return best


def _stand_in(field: re.Match[str]) -> str:
    return "1.0" if is_number(field[0][1:-1]) else "a"


def _merit(sample: list[str], lines: list[str], delimiter: str) -> tuple[bool, int, int]:
    def is_data(cell: str) -> bool:
        return kind_of(cell) in DATA

    rows = [row for _, row in _rows(sample, delimiter, 1)]
    digits = sum(sum(map(str.isdigit, cell)) for row in rows for cell in row if is_data(cell))
    width = int(np.median([len(row) for row in rows] or [1]))
    if not digits:
        return False, 0, width
    names: Row = []
    for _, row in _rows(lines, delimiter, 1):
        if not is_comment(row):
            if any(map(is_data, row)):
                break
            names = row
    return len(names) == width, digits, width


def _has_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    """Whether bare lines such as 12,5 are one column rather than two."""
    rows = [line.strip().split(",") for line in lines]
    if not all(
        len(row) <= 2 and "." not in row[0] and row[-1].lstrip("-").isdigit() for row in rows
    ):
        return False
    if decimal:
        return decimal == ","
    if any(
        len(row) == 1 or row[0] == "-0" or (row[1].startswith("0") and row[1] != "0")
        for row in rows
    ):
        return True
    if len({row[0] for row in rows}) == len(rows):  # a column of times
        return False
    raise InputError(
        f"{lines[-1].strip()!r} may be one number or two; set --decimal , for one or "
        "--decimal . for two"
    )


def _blocks(head: str, stream: TextIO, columns: int) -> Iterator[str]:
    """Whole lines. The first block is short, so that it cheaply settles the decimal mark."""
    size = max(_BLOCK_CHARACTERS, 1024 * columns)
    yield head
    while block := stream.read(size) + read_line(stream):
        yield block + "".join(_rest_of_field(block, stream))


def _chunks(
    blocks: Iterator[str], line: int, cells: Cells, delimiter: str, settings: ReadSettings
) -> Iterator[pa.Table]:
    for block in blocks:
        data = block.encode()
        count = np.count_nonzero(np.frombuffer(data, np.uint8) == 10) + (data[-1:] != b"\n")
        chunk = _parse_clean(data, cells, delimiter, settings)
        if chunk is not None and len(chunk) == count and not cells.ends_in_totals(chunk):
            yield with_lines(chunk, line)
        else:
            yield cells.convert(_rows(list(io.StringIO(block)), delimiter, line))
        line += int(count)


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

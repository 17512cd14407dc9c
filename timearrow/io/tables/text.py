"""CSV, TSV and other delimited text. Arrow parses the clean blocks, `RowConverter` the rest."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from statistics import median_low
from typing import TextIO

import numpy as np
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from timearrow.core.errors import InputError
from timearrow.io.files import File
from timearrow.io.lines import open_text, read_line
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.tables import typed
from timearrow.io.tables.converter import RowConverter
from timearrow.io.tables.header import HEAD_ROWS, Body, Header
from timearrow.io.tables.table import Spool, Table, with_lines
from timearrow.io.tables.typed import DATA, NUMERIC, Row, is_comment, is_number, kind_of
from timearrow.io.tables.vocabulary import role_of

InPieces = Callable[..., SeekableChunks | None]  # parses a large file on all the workers
_QUOTED = re.compile(r'"[^"]*"')
_FIELD_OF_LINES = re.compile(r'"(?<=[,;\t]")[^"\n]*\n[^"]*"(?=[,;\t\n]|$)')
_JUDGED_LINES = 32
_JUDGED_CHARACTERS = 2000
_FIELD_LINES = 100
_HEAD_CHARACTERS = 2**20
_BLOCK_CHARACTERS = 2**23


def read_text(file: File, settings: ReadSettings, scratch: Scratch, in_pieces: InPieces) -> Table:
    with open_text(file, settings.encoding) as stream:
        *lines, rest = _head(stream, settings)
        head = lines[: settings.data_lines.stop - 1]
        if '"' in (text := "\n".join(head)):
            head = _FIELD_OF_LINES.sub('"a"', text).split("\n")
        delimiter = _find_delimiter(head, settings.decimal)
        filled = [s for s in head[settings.data_lines.start - 1 :] if s and s[0] not in "#%"]
        sample = filled if settings.layout == "rows" else typed.few_of(filled)
        rows = [_split_alone(line, delimiter) for line in sample]
        body = Body(rows, settings, spaced=delimiter == " ")
        header = Header(_split_rows(lines, delimiter, 1), body, settings)
        converter = RowConverter(header, body, settings, delimiter)
        full = [line for line, row in zip(sample, rows, strict=True) if len(row) == body.width]
        first = "\n".join([*lines[header.first_line - 1 :], rest])
        parse = partial(_chunks, converter, delimiter, full[-1])
        chunks = parse(chain([first], blocks_of(stream, body.width)), header.first_line)
        pieces = in_pieces(converter, parse, stream.encoding)
        table = converter.table(pieces or Spool(chunks, scratch))
    how = f"{stream.encoding.lower()} text, split by {delimiter!r}"
    how += ", with decimal commas" if converter.numbers.decimal == "," else ""
    table.details.append(f"Read as {how}; the data begin on line {header.first_line}.")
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


def blocks_of(stream: TextIO, width: int) -> Iterator[str]:
    return iter(lambda: _block(stream, max(_BLOCK_CHARACTERS, 1024 * width)), "")


def _block(stream: TextIO, size: int, lines: int = 1) -> str:
    """So many characters and then whole lines, on to the end of a quoted field that is open."""
    parts = [stream.read(size), *(read_line(stream) for _ in range(lines))]
    quotes = sum(part.count('"') for part in parts if '"' in part)
    while quotes % 2 and len(parts) < _FIELD_LINES and (line := read_line(stream)):
        parts.append(line)
        quotes += line.count('"')
    return "".join(parts)


def _chunks(
    converter: RowConverter, delimiter: str, full: str, blocks: Iterator[str], line: int
) -> Iterator[pa.Table]:
    """`full` is a line that has every field, and `line` the number of the blocks' first."""
    stop, is_bounded = converter.settings.data_lines.stop, converter.settings.data_rows
    for whole in blocks:
        block = "\n".join(whole.split("\n")[: stop - line]) if is_bounded else whole
        tidy = "\n".join(map(_tidy_spaces, block.split("\n"))) if delimiter == " " else block
        data = tidy.encode()
        breaks = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        # Arrow passes over blank lines, which spoils the numbering unless they come last.
        rows = breaks + 1 - (len(data) - len(data.rstrip(b"\n")))
        chunk = _parse_clean(data, converter, delimiter)
        if chunk is not None and len(chunk) == rows > 0 and not converter.may_hold_prose(chunk):
            yield with_lines(chunk, line)
        else:
            yield converter.convert(_split_rows(block.split("\n"), delimiter, line, full))
        if converter.end or (line := line + breaks) >= stop or len(block) < len(whole):
            return


def _parse_clean(data: bytes, converter: RowConverter, delimiter: str) -> pa.Table | None:
    """None unless every line has every field, and every number is plainly written."""
    numbers, size = converter.numbers, max(2**20, 512 * len(converter.names))
    if b'"' in data and f'{delimiter} "'.encode() in data:  # Arrow would keep these quotes
        return None
    doubles = {n: pa.float64() if n in numbers.units else pa.string() for n in converter.names}
    # Until a decimal mark is known, only whole numbers are beyond doubt.
    types = doubles if numbers.decimal else doubles | dict.fromkeys(numbers.units, pa.int64())
    nulls = [*typed.COMMON_MISSING, *numbers.missing, *chain(*numbers.statuses.values())]
    reading = ReadOptions(column_names=converter.names, use_threads=len(data) > size)
    converting = ConvertOptions(column_types=types, null_values=nulls, check_utf8=False)
    reading.block_size, converting.decimal_point = size, numbers.decimal or "."
    parsing = ParseOptions(delimiter=delimiter)
    try:
        chunk = read_csv(pa.py_buffer(data), reading, parsing, converting)
    except pa.ArrowInvalid:
        return None
    return chunk if numbers.decimal else chunk.cast(pa.schema(doubles), safe=False)


def _split_rows(
    lines: list[str], delimiter: str, first: int, full: str = ""
) -> Iterator[tuple[int, Row]]:
    """Each row with the number of the line on which it begins.

    Between spaces, a blank field shows only if the others end where those of a `full` line do.
    """
    start, ends = 0, [match.end() for match in re.finditer(r"\S+", full) if delimiter == " "]
    tidy = map(_tidy_spaces, lines) if delimiter == " " else lines
    # A comment may hold a lone quote, which would swallow the lines after it.
    plain = (s.replace('"', "") if s[:1] in "#%" and s.count('"') % 2 else s for s in tidy)
    reader = csv.reader(map("{}\n".format, plain), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            spanned, row = lines[start : reader.line_num], [*map(str.strip, cells)]
            if len(spanned) > 1 and _swallows_rows(spanned, delimiter):
                raise csv.Error
            if 1 < len(row) < len(ends) and not is_comment(row):
                own = {match.end(): match[0] for match in re.finditer(r"\S+", spanned[0])}
                row = [own.get(end, "") for end in ends] if own.keys() <= set(ends) else row
            yield first + start, row if spanned[0].strip() else []
            start = reader.line_num
    except csv.Error:
        raise InputError(f"line {first + start} has a quote that is not closed") from None


def _split_alone(line: str, delimiter: str) -> Row:
    """A line taken out of its file, where a quote may be left open."""
    line = _tidy_spaces(line) if delimiter == " " else line
    rows = csv.reader([line], delimiter=delimiter, skipinitialspace=True) if '"' in line else None
    return [*map(str.strip, next(rows) if rows else line.split(delimiter))]


def _tidy_spaces(line: str) -> str:
    """One space between aligned fields, and none after the sign of a comment."""
    line = " ".join(line.replace("-999", " -999").split())  # a code may fill its whole field
    return f"#{line[2:]}" if line.startswith("# ") else line


def _find_delimiter(lines: list[str], decimal: str | None) -> str:
    """The one that splits names and data alike, and leaves the most numbers and dates intact."""
    last = [*islice(_plain_lines(reversed(lines)), _JUDGED_LINES)][::-1]
    sample = last[::4] if len(last) == _JUDGED_LINES else last
    inner = "".join(map(str.strip, sample))
    present = [d for d in ",;\t| " if d in inner]
    if all("\t" in line.strip() for line in sample) and len({s.count("\t") for s in sample}) == 1:
        present = [d for d in present if d != " "]  # so that "1.5 kg" stays one cell
    absent = next((d for d in ";\t|" if d not in present), "\x1f")  # for a table of one column
    scores = {d: _delimiter_score(sample, lines, d) for d in [*present, absent] if present}
    best = max(scores, key=lambda d: scores[d], default=absent)
    if best == "," and scores[","][:2] == scores[absent][:2]:
        names_two = role_of(lines[0].rpartition(",")[0]) in ("time", "maybe time", "index")
        return "," if names_two or not _has_decimal_commas(last, decimal) else absent
    return best


def _swallows_rows(lines: list[str], delimiter: str) -> bool:
    """Whether what seems a field of several lines began with a stray quote."""
    fields = max(lines[0].count(delimiter), 1)
    like_rows = len(lines) > 2 and all(line.count(delimiter) >= fields for line in lines[1:])
    return like_rows or sum(line.count('"') for line in lines) % 2 == 1


def _plain_lines(lines: Iterable[str]) -> Iterator[str]:
    """Without blanks and comments, or quotes, which a wrong delimiter would find unbalanced."""
    for line in filter(str.strip, lines):
        plain = _QUOTED.sub(lambda field: "1.0" if is_number(field[0][1:-1]) else "a", line)
        if not is_comment([plain]):
            yield plain[:_JUDGED_CHARACTERS].replace('"', "")


def _delimiter_score(
    sample: list[str], lines: list[str], delimiter: str
) -> tuple[bool, int, bool, int]:
    """Whether the names fit the columns, the digits in cells of data, and two tie-breaks."""
    rows = [_split_alone(line, delimiter) for line in sample]
    data = "".join(cell for row in rows for cell in row if kind_of(cell) in DATA)
    digits, width, named = sum(map(str.isdecimal, data)), median_low(map(len, rows)), 0
    for row in (_split_alone(line, delimiter) for line in _plain_lines(lines if digits else [])):
        if any(kind_of(cell) in DATA for cell in row):
            break
        named = len(row)
    is_numeric = 2 * sum(NUMERIC.isdisjoint(map(kind_of, row)) for row in rows) < len(rows)
    return named == width and is_numeric, digits, delimiter == "\t" and width > 1, width


def _has_decimal_commas(lines: list[str], decimal: str | None) -> bool:
    """Whether bare lines such as 12,5 are one column rather than two."""
    lines = [line.strip() for line in lines]
    if not all(re.fullmatch(r"([^.,]*,)?-?\d+", line) for line in lines):
        return False
    if decimal or any(re.fullmatch(r"[^,]*|-0,.*|.*,0\d+", line) for line in lines):
        return decimal != "."
    if len({line.partition(",")[0] for line in lines}) == len(lines):  # a column of times
        return False
    raise InputError(
        f"{lines[-1]!r} may be one number or two; set --decimal , for one or --decimal . for two"
    )

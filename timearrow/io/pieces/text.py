"""Parses each range of a large text table's bytes by itself, into Arrow files for staging."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import accumulate, pairwise
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.errors import InputError
from timearrow.core.spread import MOST_ITEMS, is_in_a_run, spread
from timearrow.io.files import File
from timearrow.io.formats.names import split_name
from timearrow.io.limits import MAX_LINE_CHARACTERS
from timearrow.io.pieces.rows import FEWEST_PIECES
from timearrow.io.settings import ReadSettings
from timearrow.io.staging.seekable import SeekableChunks
from timearrow.io.tables.converter import RowConverter
from timearrow.io.tables.table import LINE_COLUMN, rechunk
from timearrow.io.tables.text import blocks_of

Parse = Callable[[Iterator[str], int], Iterator[pa.Table]]
"""From blocks of lines and the number of the first, to chunks."""

LEAST_PIECE_BYTES, MOST_PIECE_BYTES = 2**24, 2**26
_PEEK_BYTES = 2**16
# In these a line break is one byte, which is part of no other character.
_ENCODINGS = {name: name for name in ("ascii", "cp1252", "iso8859-1", "utf-8-sig")}
_ENCODINGS["utf-8"] = "utf-8-sig"


@dataclass(frozen=True)
class _Chunk:
    file: File
    rows: int
    first_line: int = 0
    """The line from which its own are counted."""

    def read(self, names: Sequence[str]) -> pa.Table:
        stored = pa.ipc.open_stream(pa.py_buffer(self.file.view(0, self.file.size()))).read_all()
        lines = pc.add(stored[LINE_COLUMN], self.first_line)
        return stored.select([*dict.fromkeys(names)]).append_column(LINE_COLUMN, lines)


def parse_in_pieces(
    file: File,
    settings: ReadSettings,
    staging: str,
    converter: RowConverter,
    parse: Parse,
    encoding: str,
) -> SeekableChunks | None:
    """None if the file is small, cannot be divided or has anything odd in its first piece.

    What is odd, such as a comment or a word among numbers, may bear on the lines after it. So from
    the first piece that has any, the rest of the file is parsed here.
    """
    size, codec = file.size(), _ENCODINGS.get(codecs.lookup(encoding).name)
    step = min(max(size // MOST_ITEMS, LEAST_PIECE_BYTES), MOST_PIECE_BYTES)
    if size < FEWEST_PIECES * step or not is_in_a_run():
        return None
    if not codec or split_name(file.name)[1] or settings.data_rows:
        return None
    spans = [range(*pair) for pair in pairwise([*range(0, size, step), size])]
    chunks, line = list[_Chunk](), converter.header.first_line
    parsed = spread(
        partial(_parse_piece, file, staging, deepcopy((converter, parse)), codec), spans
    )
    for span, piece in zip(spans, parsed, strict=True):
        if piece is None:
            if not chunks:
                return None
            with file.open() as stream:
                _seek_line(stream, span.start)
                rest = blocks_of(TextIOWrapper(stream, codec), len(converter.names))
                chunks += _store(parse(rest, line), staging)
            break
        chunks += [replace(chunk, first_line=line) for chunk in piece[0]]
        line += piece[1]
    edges = [*accumulate((chunk.rows for chunk in chunks), initial=0)]

    def read(names: Sequence[str], rows: range) -> Iterator[pa.Table]:
        return (each.read(names) for edge, each in zip(edges, chunks, strict=False) if edge in rows)

    return SeekableChunks(edges, read)


def _parse_piece(
    file: File, staging: str, parser: tuple[RowConverter, Parse], codec: str, span: range
) -> tuple[list[_Chunk], int] | None:
    """The chunks of the lines that begin in the span, and the number of those lines."""
    with file.open() as stream:
        _seek_line(stream, span.start)
        start = stream.tell()
        _seek_line(stream, span.stop)
        size = stream.tell() - start
        is_last = not stream.read(1)
        stream.seek(start)
        data = stream.read(size)
    # An odd number of quotes means that a field goes on in the next piece.
    if not (is_last or data.endswith(b"\n")) or (b'"' in data and data.count(b'"') % 2):
        return None
    (converter, parse), lines = deepcopy(parser), 0

    def counted(blocks: Iterable[str]) -> Iterator[str]:
        nonlocal lines
        for block in blocks:
            lines += block.count("\n")
            yield block

    try:
        text = TextIOWrapper(BytesIO(data), codec)
        for _ in range(0 if span.start else converter.header.first_line - 1):
            text.readline()
        chunks = _store(parse(counted(blocks_of(text, len(converter.names))), 0), staging)
    except (InputError, UnicodeError):
        return None
    return (chunks, lines) if converter.irregularities == parser[0].irregularities else None


def _seek_line(stream: IO[bytes], position: int) -> None:
    """Go to the first line that begins at the position or after it."""
    stream.seek(max(position - 1, 0))
    if position:
        ahead = stream.read(_PEEK_BYTES)
        if b"\n" not in ahead:
            ahead += stream.read(MAX_LINE_CHARACTERS)
        stream.seek(position + (ahead.find(b"\n") if b"\n" in ahead else len(ahead) - 1))


def _store(chunks: Iterable[pa.Table], staging: str) -> list[_Chunk]:
    stored = []
    for chunk in filter(len, rechunk(chunks)):
        stored.append(_Chunk(File.new_in(staging), len(chunk)))
        with stored[-1].file.open("wb") as file, pa.ipc.new_stream(file, chunk.schema) as writer:
            writer.write_table(chunk)
    return stored

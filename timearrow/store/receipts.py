"""The receipt of a part: which windows it holds, and their summary.

It is a ZIP file, which checks its own content, of the portions as JSON and an Arrow stream for each
table of the summary. For such wide, short tables that is ten times as quick as Parquet.
"""

import json
from collections.abc import Sequence
from io import BytesIO
from typing import IO, NamedTuple
from zipfile import BadZipFile, ZipFile

import pyarrow as pa
import pyarrow.parquet as pq

from timearrow.pooling.summary import Summary

DAMAGE = (BadZipFile, ValueError, KeyError, EOFError, NotImplementedError)
"""What reading a damaged receipt raises."""
_PORTIONS = "pieces.json"
_SUFFIX = ".arrows"
_PLAIN_BYTES = 2**15


class StoredPortion(NamedTuple):
    """Consecutive windows of one version of an input."""

    source: str
    version: str
    start: int
    stop: int

    @property
    def window_count(self) -> int:
        return self.stop - self.start


def encode(portions: Sequence[StoredPortion], summary: Summary) -> bytes:
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        archive.writestr(_PORTIONS, json.dumps(portions))
        for name, rows in summary.items():
            archive.writestr(name + _SUFFIX, as_stream(rows))
    return content.getvalue()


def read_portions(file: IO[bytes]) -> list[StoredPortion]:
    if file.read(4) == b"PAR1":  # Format 1, whose portions have a fifth field.
        listed = pq.read_metadata(file).metadata[b"pieces"]
    else:
        listed = ZipFile(file).read(_PORTIONS)
    return [StoredPortion(*fields[:4]) for fields in json.loads(listed)]


def read_summary(content: bytes) -> Summary:
    archive = ZipFile(BytesIO(content))
    return {
        name.removesuffix(_SUFFIX): from_stream(archive.read(name))
        for name in archive.namelist()
        if name != _PORTIONS
    }


def as_stream(rows: pa.Table) -> bytes:
    rows = rows.combine_chunks()
    # Each column is compressed by itself, which in a small table costs more than it saves.
    codec = "lz4" if rows.get_total_buffer_size() > _PLAIN_BYTES else None
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression=codec, use_threads=False)
    with pa.ipc.new_stream(sink, rows.schema, options=options) as stream:
        stream.write_table(rows)
    return bytes(sink.getvalue())


def from_stream(content: bytes) -> pa.Table:
    return pa.ipc.open_stream(content, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()

"""The data records of an EDF or BDF file, and the annotations in them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.io.files import Bytes, File
from timearrow.io.recordings.edf_header import Header, Signal
from timearrow.io.source import Annotation

_VIEW_BYTES = 2**24
# A time-stamped annotation list: onset, perhaps a duration, then texts that each end in byte 20.
_TAL = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d*\.?\d*))?\x14([^\x00]*)")


class Views:
    """`File.view`, which keeps its last two results, as a read may lie across two of them."""

    def __init__(self, file: File) -> None:
        self._file, self._kept = file, dict[int, Bytes]()

    def __call__(self, start: int, stop: int) -> Bytes:
        if start not in self._kept:
            self._kept = dict(list(self._kept.items())[-1:]) | {start: self._file.view(start, stop)}
        return self._kept[start]


@dataclass(frozen=True)
class DataRecords:
    """The body of a file. Each record holds a few samples of every signal in turn."""

    file: File
    offset: int
    count: int
    size: int
    width: int
    """Bytes in a sample."""
    group: int = 1
    """How many records' samples of one signal lie together. Staging raises it."""

    @property
    def is_large(self) -> bool:
        return self.count * self.size > _VIEW_BYTES

    @property
    def step(self) -> int:
        """How many records are viewed at a time."""
        return max(_VIEW_BYTES // self.size, 1) if self.group == 1 else self.group

    def bytes_of(
        self, at: int, size: int, first: int, last: int, views: Views | None = None
    ) -> Iterator[Bytes]:
        """Bytes `at` to `at + size` of records `first` to `last`, a row for each record.

        Calls that share `views` map or fetch a range of time once, however many signals they read.
        """
        view, step = views or self.file.view, self.step
        for block in range(first - first % step, last, step):
            start, held = self.offset + block * self.size, min(step, self.count - block)
            if self.group == 1:
                rows = view(start, start + held * self.size).reshape(held, -1)[:, at : at + size]
            else:
                rows = view(start + held * at, start + held * (at + size)).reshape(held, -1)
            yield rows[max(first - block, 0) : last - block].copy()

    def digits(
        self, at: int, samples: int, first: int, last: int, views: Views | None = None
    ) -> Iterator[Integers]:
        for rows in self.bytes_of(at, samples * self.width, first, last, views):
            if self.width == 2:
                yield rows.view("<i2").ravel()
            else:
                padded = np.zeros((rows.size // 3, 4), np.uint8)
                padded[:, 1:] = rows.reshape(-1, 3)
                yield padded.view("<i4").ravel() >> 8

    def staged(self, signals: list[Signal], staging: str) -> "DataRecords":
        """A copy in which one signal can be fetched without the others."""
        group, file = 4 * self.step, File.new_in(staging)
        with file.open("wb") as stream:
            for first in range(0, self.count, group):
                parts = self.bytes_of(0, self.size, first, min(first + group, self.count))
                rows = np.concatenate(list(parts))
                for signal in signals:
                    end = signal.at + signal.samples * self.width
                    stream.write(rows[:, signal.at : end].tobytes())
        return replace(self, file=file, offset=0, group=group)


def find_records(file: File, header: Header) -> tuple[DataRecords, list[str]]:
    size = header.width * sum(signal.samples for signal in header.signals)
    whole, spare = divmod(file.size() - header.size, max(size, 1))
    if size == 0 or whole <= 0:
        raise InputError("it is cut off before the end of its first data record")
    notes = []
    if whole < header.records:
        notes.append(
            f"The file is cut off: it holds {whole:,} whole records of the {header.records:,} in "
            f"its header, so {(header.records - whole) * header.duration:g} s are missing."
        )
    elif whole > header.records:
        notes.append(f"The header counts {header.records} records, but the file holds {whole:,}.")
    if spare and whole >= header.records:
        notes.append(f"The last {spare:,} bytes are less than a record, and were left out.")
    return DataRecords(file, header.size, whole, size, header.width), notes


def read_annotations(records: DataRecords, header: Header) -> tuple[Floats, list[Annotation]]:
    """When each record begins, and the annotations."""
    stamps = np.full(records.count, np.nan)
    annotations = []
    for order, signal in enumerate(s for s in header.signals if s.holds_annotations):
        blocks = records.bytes_of(signal.at, signal.samples * records.width, 0, records.count)
        for index, row in enumerate(row for block in blocks for row in block):
            lists = _TAL.findall(row.tobytes())
            # Some writers mark a file with gaps as continuous, so the stamps count either way.
            if order == 0 and lists and lists[0][2].startswith(b"\x14"):
                stamps[index] = float(lists[0][0])
            annotations += [
                _annotation(float(onset), float(duration or 0), text)
                for onset, duration, texts in lists
                for text in texts.split(b"\x14")
                if text.strip()
            ]
    if (np.diff(stamps) > header.duration / 2).all() and not np.isnan(stamps[0]):
        return stamps, annotations
    if header.discontinuous:
        raise InputError(
            "it is marked as EDF+D, but its records' start times are absent or mixed up"
        )
    return np.nan_to_num(stamps[0]) + np.arange(records.count) * header.duration, annotations


def _annotation(onset: float, duration: float, text: bytes) -> Annotation:
    # MNE writes an annotation of one channel as BAD_blink@@Fp1.
    label, *channels = text.decode("utf-8", "replace").split("@@", 1)
    return Annotation(onset, duration, label, tuple(channels))

"""EDF, EDF+ and BDF, each channel at its own rate and read only when it is asked for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.bids import SideFacts
from timearrow.io.files import Bytes, File
from timearrow.io.recordings.edf_header import Header, Signal, read_header
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Source, describe_series, distinct_names
from timearrow.io.spans import offsets_of
from timearrow.io.timeline import Timeline, is_trigger, recording, trigger_events

_VIEW_BYTES = 2**24
# A time-stamped annotation list: onset, perhaps a duration, then texts that each end in byte 20.
_TAL = re.compile(rb"([+-]\d+\.?\d*)(?:\x15(\d*\.?\d*))?\x14([^\x00]*)")


@dataclass(frozen=True)
class Records:
    """The body of a file. Each record holds a few samples of every signal in turn."""

    file: File
    offset: int
    count: int
    size: int
    width: int
    """Bytes in a sample."""
    group: int = 1
    """How many records' samples of one signal lie together. Staging raises it."""

    def bytes_of(self, at: int, size: int, first: int, last: int) -> Iterator[Bytes]:
        """Bytes `at` to `at + size` of records `first` to `last`, a row for each record."""
        step = max(_VIEW_BYTES // self.size, 1) if self.group == 1 else self.group
        for block in range(first - first % self.group, last, step):
            start = self.offset + block * self.size
            if self.group == 1:
                rows = self.file.view(start, start + min(step, last - block) * self.size)
                yield rows.reshape(-1, self.size)[:, at : at + size].copy()
            else:
                held = min(step, self.count - block)
                rows = self.file.view(start + held * at, start + held * (at + size))
                yield rows.reshape(-1, size)[max(first - block, 0) : last - block]

    def digits(self, at: int, samples: int, first: int, last: int) -> Iterator[Integers]:
        for rows in self.bytes_of(at, samples * self.width, first, last):
            if self.width == 2:
                yield rows.view("<i2").ravel()
            else:
                padded = np.zeros((rows.size // 3, 4), np.uint8)
                padded[:, 1:] = rows.reshape(-1, 3)
                yield padded.view("<i4").ravel() >> 8

    def staged(self, signals: list[Signal], staging: str) -> "Records":
        """A copy in which one signal can be fetched without the others."""
        group, file = max(4 * _VIEW_BYTES // self.size, 2), File.new_in(staging)
        with file.open("wb") as stream:
            for first in range(0, self.count, group):
                parts = self.bytes_of(0, self.size, first, min(first + group, self.count))
                rows = np.concatenate(list(parts))
                for signal in signals:
                    end = signal.at + signal.samples * self.width
                    stream.write(rows[:, signal.at : end].tobytes())
        return replace(self, file=file, offset=0, group=group)


@dataclass(frozen=True)
class Channels:
    records: Records
    at: Integers
    samples: Integers
    gain: Floats
    zero: Floats

    def read(self, start: int, stop: int) -> Floats:
        bases = offsets_of(self.samples * self.records.count)
        parts = []
        for i in np.flatnonzero((bases[:-1] < stop) & (bases[1:] > start)):
            low, high = max(start, bases[i]) - bases[i], min(stop, bases[i + 1]) - bases[i]
            size = self.samples[i]
            rows = self.records.digits(self.at[i], size, low // size, -(-high // size))
            digits = np.concatenate(list(rows))[low % size :][: high - low]
            parts.append(digits * self.gain[i] + self.zero[i])
        return np.concatenate(parts)


def read_edf(file: File, sides: SideFacts, settings: ReadSettings, staging: str) -> Source:
    header = read_header(file)
    records, notes = _records(file, header)
    # From a remote store, every task would fetch all channels to get one.
    if not file.is_local and records.count * records.size > _VIEW_BYTES:
        records = records.staged(header.signals, staging)
    names = distinct_names([signal.label for signal in header.signals])
    signals = {
        name: signal
        for name, signal in zip(names, header.signals, strict=True)
        if signal.samples
        and not is_trigger(signal.label)
        and not {name, signal.label} & sides.left_out
    }
    if skipped := [name for name in names if name not in signals and "Annotations" not in name]:
        notes.append(f"Left out as triggers or marked bad: {listing(skipped)}.")
    if not signals or header.duration <= 0:
        raise InputError("it holds no signals, only annotations or triggers")

    kept = list(signals.values())
    samples = np.array([signal.samples for signal in kept])
    series = describe_series(
        list(signals),
        samples * records.count,
        rate=samples / header.duration,
        unit=[signal.unit or None for signal in kept],
        declared_filter=[signal.filter or None for signal in kept],
        time_order="oldest_first",
    )
    onsets, annotations = _annotations(records, header)
    firsts = _segment_starts(onsets, header, samples.max())
    durations = np.diff(firsts, append=records.count) * header.duration
    timeline = Timeline.of(series, onsets[firsts] - onsets[0], durations, header.began(onsets[0]))
    annotations = [item._replace(onset=item.onset - onsets[0]) for item in annotations]

    def triggers() -> Iterator[Annotation]:
        for signal in header.signals:
            if is_trigger(signal.label) and not signal.holds_annotations:
                digits = records.digits(signal.at, signal.samples, 0, records.count)
                # BioSemi keeps the amplifier's state above the 16 trigger bits.
                codes = (part.astype(np.int64) & 0xFFFF for part in digits)
                yield from trigger_events(codes, signal.samples / header.duration, timeline)

    at, gain, zero = (np.array([getattr(s, key) for s in kept]) for key in ("at", "gain", "zero"))
    channels = Channels(records, at, samples, gain, zero)
    source = recording(series, channels, timeline, annotations, triggers, sides, settings)
    return replace(source, all_finite=True, notes=(*notes, *source.notes))


def _records(file: File, header: Header) -> tuple[Records, list[str]]:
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
    return Records(file, header.size, whole, size, header.width), notes


def _annotations(records: Records, header: Header) -> tuple[Floats, list[Annotation]]:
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
                Annotation(float(onset), float(duration or 0), text.decode("utf-8", "replace"))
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


def _segment_starts(onsets: Floats, header: Header, samples: int) -> Integers:
    # Stamps in a continuous file are often rounded, to a millisecond at worst.
    slack = max(header.duration / samples / 2, 0 if header.discontinuous else 0.002)
    return np.flatnonzero(np.append(True, np.diff(onsets) > header.duration + slack))

"""EDF, EDF+ and BDF, each channel at its own rate and read only when it is asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, offsets_of
from timearrow.io.channels.labels import is_instrument, is_trigger
from timearrow.io.channels.types import left_out_notes
from timearrow.io.files import File
from timearrow.io.recordings.edf_header import Header, read_header
from timearrow.io.recordings.edf_records import DataRecords, Views, find_records, read_annotations
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.timeline import Timeline, biosemi_pauses, recording, trigger_events
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, BatchedSamples, Source, describe_series, distinct_names


@dataclass(frozen=True)
class Channels(BatchedSamples):
    """The samples of all signals, in physical units. Each array has an entry for each signal."""

    records: DataRecords
    at: Integers
    """Its first byte in a record."""
    samples: Integers
    """Its samples in a record."""
    gain: Floats
    zero: Floats

    def read_spans(self, spans: Spans) -> Floats:
        bases = offsets_of(self.samples * self.records.count)
        parts, _, signal = spans.within(Spans.between(bases))
        places, sizes = offsets_of(parts.lengths), self.samples[signal]
        first, skipped = np.divmod(parts.start - bases[signal], sizes)
        last = -((bases[signal] - parts.stop) // sizes)
        reads = np.array([self.at[signal], sizes, first, last, skipped, places[:-1], places[1:]])
        values, views = np.empty(places[-1]), Views(self.records.file)
        in_time = first.argsort(kind="stable")
        for (at, size, low, high, skip, start, stop), own in zip(
            reads.T[in_time].tolist(), signal[in_time].tolist(), strict=True
        ):
            blocks, part = list(self.records.digits(at, size, low, high, views)), values[start:stop]
            digits = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
            np.multiply(digits[skip : skip + len(part)], self.gain[own], out=part)
            part += self.zero[own]
        return values


def read_edf(file: File, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    header = read_header(file)
    records, notes = find_records(file, header)
    # From a remote store, every task would fetch all channels to get one.
    if not file.is_local and records.is_large:
        records = records.staged(header.signals, staging)
    names = distinct_names([signal.label for signal in header.signals])
    left_out = sides.left_out
    signals = {
        name: signal
        for name, signal in zip(names, header.signals, strict=True)
        if signal.samples
        and not (is_trigger(signal.label) or is_instrument(signal.label))
        and not {name, signal.label} & left_out
    }
    notes += left_out_notes([n for n in names if n not in signals and "Annotations" not in n])
    if not signals or header.duration <= 0:
        raise InputError(
            "it holds no signals, only annotations or triggers; if these are the events of "
            "another recording, name it with --events-file"
        )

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
    onsets, annotations = read_annotations(records, header)
    firsts = _segment_starts(onsets, header, samples.max())
    durations = np.diff(firsts, append=records.count) * header.duration
    timeline = Timeline.of(series, onsets[firsts] - onsets[0], durations, header.began(onsets[0]))
    annotations = [item._replace(onset=item.onset - onsets[0]) for item in annotations]
    for signal in header.signals:
        if header.width == 3 and signal.is_biosemi_status:
            digits = records.digits(signal.at, signal.samples, 0, records.count)
            annotations += biosemi_pauses(digits, signal.samples / header.duration, timeline)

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


def _segment_starts(onsets: Floats, header: Header, samples: int) -> Integers:
    # Stamps in a continuous file are often rounded, to a millisecond at worst.
    slack = max(header.duration / samples / 2, 0 if header.discontinuous else 0.002)
    return np.flatnonzero(np.append(True, np.diff(onsets) > header.duration + slack))

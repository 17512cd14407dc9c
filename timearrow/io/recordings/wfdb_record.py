"""PhysioNet's WFDB records, through the `wfdb` package."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import wfdb

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.files import File
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing
from timearrow.io.recordings.streams import Channel, Stream, streams_source
from timearrow.io.recordings.wfdb_files import ANNOTATORS, record_files
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Source
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import block_length


def read_wfdb(
    file: File, sides: SideInfo, settings: ReadSettings, staging: str, scratch: Scratch
) -> Source:
    record = _local_record(file, scratch)
    annotators = [name for name in ANNOTATORS if Path(f"{record}.{name}").is_file()]
    try:
        header = wfdb.rdheader(record, rd_segments=True)
        if not header.n_sig:
            raise InputError("its header lists no signals")
        # A day of beats takes longer to parse than the signals, so only --events reads them.
        wanted = annotators if settings.events else []
        annotations = list(_annotations(record, wanted, header.fs))
        streams = list(_streams(record, header))
        source = streams_source(
            streams, annotations, header.base_datetime, sides, settings, staging
        )
    except FileNotFoundError as error:
        missing = Path(error.filename or str(error)).name
        raise InputError(f"a file that belongs to it is missing: {missing}") from None
    details = (f"--events reads the annotations in {listing(annotators)}.",) if annotators else ()
    return replace(source, details=source.details + details)


def _local_record(header: File, scratch: Scratch) -> str:
    """The path without its suffix, which is how the package takes a record."""
    if header.is_local:
        return header.path.rpartition(".")[0]
    for part in (header, *record_files(header)):
        if part.fs.isfile(part.path):
            part.fs.get_file(part.path, str(scratch.path(part.name)))
    return str(scratch.path(header.name).with_suffix(""))


def _streams(record: str, header: Any) -> Iterator[Stream]:
    """One for each rate, since a signal may have several samples in a frame."""
    # The first segment of a record lists all its signals.
    layout = next(filter(None, header.segments)) if hasattr(header, "segments") else header
    per_frame = [count or 1 for count in layout.samps_per_frame]
    for count in dict.fromkeys(per_frame):
        picks = [index for index, own in enumerate(per_frame) if own == count]
        channels = [Channel(layout.sig_name[i] or str(i), unit=layout.units[i]) for i in picks]
        # Format 8 stores differences, which can only be summed from the start.
        frames = None if "8" in layout.fmt else header.sig_len
        blocks = _blocks(record, picks, frames, block_length(sum(per_frame)))
        yield Stream(channels, blocks, Timing.regular(float(header.fs * count)))


def _blocks(record: str, picks: list[int], frames: int | None, step: int) -> Iterator[Floats]:
    """In physical units, with NaN for invalid samples. Without a count of frames, all at once."""
    for start, stop in pairwise([*range(0, frames, step), frames] if frames else [0, None]):
        part = wfdb.read_record(record, layout="expanded", start=start, stop=stop, channels=picks)
        yield np.array(part.signals.values)


def _annotations(record: str, annotators: list[str], frame_rate: float) -> Iterator[Annotation]:
    """Runs of one note, such as a rhythm or a sleep stage, and runs of one kind of beat.

    N is a normal beat, a normal rhythm and a minute without apnoea. So only the first kind of mark
    keeps its plain labels, and the others are named as in qrs/N.
    """
    tracks = [(name, marks) for name in annotators for marks in _marks(record, name, frame_rate)]
    for number, (annotator, marks) in enumerate(tracks):
        changes = [next(run) for _, run in groupby(marks, key=lambda mark: mark[1])]
        for (onset, label), (end, _) in pairwise([*changes, (np.inf, "")]):
            yield Annotation(onset, end - onset, f"{annotator}/{label}" if number else label)


def _marks(record: str, annotator: str, frame_rate: float) -> list[list[tuple[float, str]]]:
    """The onsets and labels of one file's notes and of its beats, where it has any."""
    found = wfdb.read_annotations(record, annotator=annotator)
    onsets = (found.sample / (found.fs or frame_rate)).tolist()
    notes, beats = [], []
    for onset, symbol, note in zip(onsets, found.symbol, found.aux_note, strict=True):
        if text := (note or "").strip("\0 ("):
            notes.append((onset, text))
        else:
            beats.append((onset, str(symbol)))
    return [marks for marks in (notes, beats) if marks]

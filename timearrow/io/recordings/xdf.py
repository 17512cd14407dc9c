"""Lab Streaming Layer's XDF files, through `pyxdf`."""

import gzip
import logging
from collections.abc import Iterator
from dataclasses import replace
from logging.handlers import BufferingHandler
from threading import Lock
from typing import Any

import numpy as np
import pyxdf

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.channels.labels import is_trigger, type_named_in
from timearrow.io.channels.types import declared_type
from timearrow.io.files import File
from timearrow.io.limits import MAX_LOADED_BYTES, check_loaded
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing, timing_of
from timearrow.io.recordings.streams import Channel, Stream, streams_source
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Source, distinct_names

_LIBRARY = Lock()  # pyxdf reads through a buffer that all threads share
_DRIFT = 0.005  # a measured rate this close to the nominal one is that rate on another clock

# XML, as pyxdf gives it: each tag leads to a list of texts or of further elements.
Element = Any


def read_xdf(file: File, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    """Onsets count from the first sample of any signal, on the recording computer's clock."""
    stored, is_damaged = _load(file)
    loaded = [stream for stream in stored if len(stream["time_stamps"])]
    markers = [stream for stream in loaded if _is_markers(stream)]
    signals, skipped = [], []
    for stream in loaded:
        if not _is_markers(stream):
            timing = timing_of(stream["time_stamps"], _nominal_rate(stream))
            if timing:
                signals.append((stream, timing))
            else:
                skipped.append(_text(stream["info"], "name"))
    notes = [f"Skipped {listing(skipped)}: not sampled at a regular rate."] if skipped else []
    if is_damaged:
        notes.append("Part of the file is damaged or cut off, and was left out.")
    if not signals:
        raise InputError(" ".join(["it holds no stream of regular samples.", *notes]))
    zero = min(timing.onsets[0] for _, timing in signals)
    names = distinct_names([_text(stream["info"], "name") or "stream" for stream, _ in signals])
    streams = [
        _stream(stream, name, len(signals) > 1, replace(timing, onsets=timing.onsets - zero))
        for name, (stream, timing) in zip(names, signals, strict=True)
    ]
    annotations = [item for stream in markers for item in _markers(stream, zero)]
    source = streams_source(streams, annotations, None, sides, settings, staging)
    return replace(source, notes=(*notes, *source.notes))


def _load(file: File) -> tuple[list[Any], bool]:
    """The streams, and whether pyxdf skipped damaged parts, which it only says in its log."""
    with file.open() as stream:
        is_packed = stream.read(2) == b"\x1f\x8b"
    with (gzip.open if is_packed else open)(file.path, "rb") as stream:
        # Seeking in a packed file stops at its end, so this unpacks no more than the limit.
        check_loaded(stream.seek(MAX_LOADED_BYTES + 1) if is_packed else file.size())
        stream.seek(0)
        with _LIBRARY:
            logger, log = logging.getLogger("pyxdf"), BufferingHandler(capacity=2**31)
            logger.addHandler(log)
            try:
                # Its own removal of jitter would smooth over gaps of up to 500 samples.
                streams, _ = pyxdf.load_xdf(stream, dejitter_timestamps=False)
            finally:
                logger.removeHandler(log)
    return streams, any(record.levelno >= logging.ERROR for record in log.buffer)


def _child(element: Element, tag: str) -> Element:
    return (element.get(tag) or [None])[0] if isinstance(element, dict) else None


def _text(element: Element, tag: str) -> str:
    text = _child(element, tag)
    return text.strip() if isinstance(text, str) else ""


def _nominal_rate(stream: Any) -> float:
    return float(_text(stream["info"], "nominal_srate") or 0)


def _is_markers(stream: Any) -> bool:
    values = stream["time_series"]
    is_codes = not isinstance(values, list) and values.shape[1] == 1 and values.dtype.kind == "i"
    is_declared = is_trigger(_text(stream["info"], "type"))
    return isinstance(values, list) or is_declared or (is_codes and not _nominal_rate(stream))


def _markers(stream: Any, zero: float) -> Iterator[Annotation]:
    """Each sample of an irregular stream, and each change in a regular one."""
    values, stamps = stream["time_series"], stream["time_stamps"]
    labels = [row[0] if isinstance(values, list) else f"{row[0]:.15g}" for row in values]
    is_regular, last = bool(_nominal_rate(stream)), ""
    for stamp, label in zip(stamps.tolist(), labels, strict=True):
        if label and not (is_regular and label in (last, "0")):
            yield Annotation(stamp - zero, 0.0, label)
        last = label


def _stream(stream: Any, name: str, has_siblings: bool, timing: Timing) -> Stream:
    info, nominal = stream["info"], _nominal_rate(stream)
    values: Floats = stream["time_series"].T
    listed = _child(_child(info, "desc"), "channels")
    described = listed.get("channel", []) if isinstance(listed, dict) else []
    if len(described) != len(values):
        described = [None] * len(values)
    channels = []
    for index, element in enumerate(described):
        label = _text(element, "label") or _text(element, "name")
        kind = _channel_type(label, _text(element, "type"), _text(info, "type"))
        if not label:
            label = name if len(values) == 1 else f"{name}/{index}"
        elif has_siblings:
            label = f"{name}/{label}"
        channels.append(Channel(label, kind, _text(element, "unit") or None, {"stream": name}))
    return Stream(
        channels,
        [values],
        timing,
        nominal if abs(nominal / timing.rate - 1) < _DRIFT else None,
        "<f4" if np.can_cast(values.dtype, np.float32) else "<f8",
    )


def _channel_type(label: str, own_type: str, stream_type: str) -> str | None:
    """Drivers call every channel of an amplifier EEG, so a label such as ECG comes first."""
    named = type_named_in(label)
    return declared_type(own_type or stream_type) if named in (None, "eeg", "exg") else named

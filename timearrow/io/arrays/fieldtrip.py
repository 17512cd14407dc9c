"""FieldTrip's raw and time-locked data structs."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.spans import offsets_of
from timearrow.io.arrays.axes import Array
from timearrow.io.channels.types import declared_type
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing
from timearrow.io.recordings.streams import Channel, Stream, streams_source
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Events, Source


def is_fieldtrip(value: Any) -> bool:
    has_axes = isinstance(value, dict) and {"label", "time"} <= value.keys()
    return has_axes and bool({"trial", "avg"} & value.keys()) and "timestamp" not in value


def fieldtrip_source(
    name: str, data: dict[str, Any], sides: SideInfo, settings: ReadSettings, staging: str
) -> Source:
    """A series for each channel. Several trials are epochs, labelled by `trialinfo`."""
    labels = [str(label) for label in _cells(data["label"])]
    trials, times = _trials(data, len(labels))
    rate = _rate(data, times)
    edges = offsets_of(np.array([trial.shape[1] for trial in trials]))
    timing = Timing(rate, edges[:-1], _onsets(data, times, edges[:-1], rate))
    types, units = (_from_header(data, field) for field in ("chantype", "chanunit"))
    channels = [
        Channel(
            f"{name}/{label}" if name else label,
            declared_type(types.get(label, "")),
            units.get(label),
        )
        for label in labels
    ]
    stream = Stream(channels, trials, timing)
    source = streams_source([stream], [], None, sides, settings, staging)
    source = replace(source, recordings=pa.repeat(name, len(source.series)))
    if len(trials) == 1:
        return source
    bases, spans = source.extents.start, edges.astype(float)
    conditions, numbers = _conditions(data, len(trials)), np.arange(len(trials))
    return replace(
        source,
        events=Events(spans[:-1], spans[1:], conditions, numbers, bases, np.ones(len(bases))),
        epoched=True,
        pauses=(bases[:, None] + edges[1:-1]).ravel(),
        notes=tuple(note for note in source.notes if not note.endswith(" in time.")),
        details=(f"No window spans two of its {len(trials):,} trials.",),
    )


def _cells(value: Any) -> list[Any]:
    """A cell with one item was unwrapped on loading."""
    is_cell = isinstance(value, list) or getattr(value, "dtype", None) == np.dtype(object)
    is_texts = isinstance(value, np.ndarray) and value.dtype.kind == "U"
    return list(value) if is_cell or is_texts else [value]


def _trials(data: dict[str, Any], channels: int) -> tuple[list[Array], list[Floats]]:
    """Each trial as [channel, time], and its times."""
    times = [np.ravel(time).astype(float) for time in _cells(data["time"])]
    trials = [np.asarray(trial) for trial in _cells(data.get("trial", data.get("avg")))]
    if len(trials) == len(times) == 1 and trials[0].size % (channels * len(times[0])) == 0:
        trials = list(trials[0].reshape(-1, channels, len(times[0])))  # [trial, channel, time]
        times *= len(trials)
    shapes = [(channels, len(time)) for time in times]
    if [trial.size for trial in trials] != [rows * points for rows, points in shapes]:
        raise InputError(f"its FieldTrip trials do not match their times and {channels} labels")
    if any(trial.dtype.kind not in "fiu" for trial in trials):
        raise InputError("its FieldTrip trials do not hold real numbers")
    return [trial.reshape(shape) for trial, shape in zip(trials, shapes, strict=True)], times


def _rate(data: dict[str, Any], times: list[Floats]) -> float:
    """FieldTrip itself trusts the times, since `fsample` may be stale or absent."""
    time = max(times, key=len)
    if not time[-1] > time[0]:
        raise InputError("the times of its FieldTrip trials do not rise")
    measured, declared = (len(time) - 1) / (time[-1] - time[0]), np.ravel(data.get("fsample", []))
    is_current = len(declared) == 1 and abs(declared[0] / measured - 1) < 1e-3
    return float(declared[0]) if is_current else float(f"{measured:.9g}")


def _onsets(data: dict[str, Any], times: list[Floats], starts: Array, rate: float) -> Floats:
    """Where the trials lay in the recording, if that is known, and otherwise end to end."""
    if len(times) == 1:
        return times[0][:1]
    samples = np.asarray(data.get("sampleinfo", []))
    return np.asarray((samples[:, 0] - 1.0 if samples.shape == (len(times), 2) else starts) / rate)


def _conditions(data: dict[str, Any], count: int) -> pa.Array:
    codes = np.asarray(data.get("trialinfo", []))
    if codes.dtype.kind not in "fiu" or codes.shape[:1] != (count,):
        return pa.repeat("trial", count)
    return pa.array([f"{code:.15g}" for code in codes.reshape(count, -1)[:, 0]])


def _from_header(data: dict[str, Any], field: str) -> dict[str, str]:
    header = data.get("hdr")
    if not (isinstance(header, dict) and {"label", field} <= header.keys()):
        return {}
    pairs = zip(_cells(header["label"]), _cells(header[field]), strict=False)
    return {str(label): str(value) for label, value in pairs if str(value) != "unknown"}

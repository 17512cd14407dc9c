"""Recordings made of streams: sets of channels that each have their own rate, start and gaps."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from timearrow.core.errors import InputError
from timearrow.io.channels.labels import checked_type, is_trigger, types_from_labels
from timearrow.io.channels.types import is_read, left_out_notes
from timearrow.io.join import join_sources
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing
from timearrow.io.recordings.timeline import Timeline, recording, trigger_events
from timearrow.io.settings import ReadSettings
from timearrow.io.source import (
    Annotation,
    Source,
    as_labels,
    describe_series,
    distinct_names,
    matching_any,
)
from timearrow.io.staging.stored_array import stage


@dataclass(frozen=True)
class Channel:
    label: str
    type: str | None = None
    """In MNE's words, if the file says. A `stim` channel gives events, and is not scored."""
    unit: str | None = None
    labels: dict[str, str] = field(default_factory=dict)
    is_bad: bool = False


@dataclass(frozen=True)
class Stream:
    channels: Sequence[Channel]
    blocks: Iterable[NDArray[Any]]
    """Each is [channel, time]. They are read once, and only if a channel is wanted."""
    timing: Timing
    nominal_rate: float | None = None
    """The rate to report, where the measured one differs by no more than clocks drift."""
    dtype: str = "<f8"
    """A type that holds every value exactly."""


def streams_source(
    streams: Sequence[Stream],
    annotations: Sequence[Annotation],
    began: datetime | None,
    sides: SideInfo,
    settings: ReadSettings,
    staging: str,
) -> Source:
    """Stage each stream in one pass. All onsets are in seconds from `began`."""
    names = iter(distinct_names([channel.label for s in streams for channel in s.channels]))
    named = [(stream, list(islice(names, len(stream.channels)))) for stream in streams]
    wanted = [item for item in named if len(matching_any(item[1], settings.series))]
    sources, left_out = [], list[str]()
    for stream, own in wanted or named:
        picks = [
            i for i, channel in enumerate(stream.channels) if _is_scored(channel, sides, settings)
        ]
        left_out += sorted(set(own) - {own[i] for i in picks})
        if picks:
            source, codes = _staged(stream, own, picks, sides, settings, staging)
            sources.append(_timed(source, stream, codes, annotations, began, sides, settings))
    if not sources:
        raise InputError("all its channels are triggers or marked bad")
    source = join_sources(sources)
    return replace(source, notes=(*left_out_notes(left_out), *source.notes))


def _carries_triggers(channel: Channel) -> bool:
    return channel.type == "stim" or is_trigger(channel.label.rpartition("/")[2])


def _is_scored(channel: Channel, sides: SideInfo, settings: ReadSettings) -> bool:
    is_left_out = channel.is_bad or channel.label in sides.left_out or _carries_triggers(channel)
    return not is_left_out and is_read(channel.type, settings.types)


def _staged(
    stream: Stream,
    names: list[str],
    picks: list[int],
    sides: SideInfo,
    settings: ReadSettings,
    staging: str,
) -> tuple[Source, list[NDArray[Any]]]:
    """The picked channels, and the blocks of the first trigger channel if events are wanted."""
    triggers = [i for i, channel in enumerate(stream.channels) if _carries_triggers(channel)]
    codes = []

    def picked() -> Iterable[NDArray[Any]]:
        for block in stream.blocks:
            if triggers and settings.events:
                codes.append(np.nan_to_num(block[triggers[0]]).astype(np.int64))
            yield block if len(picks) == len(block) else block[picks]

    stored = stage(picked(), len(picks), staging, stream.dtype)
    if not stored.length:
        raise InputError("it holds no samples")
    channels = [stream.channels[i] for i in picks]
    keys = dict.fromkeys(key for channel in channels for key in channel.labels)
    labels = {key: pa.array([c.labels.get(key) for c in channels], pa.string()) for key in keys}
    chosen, units = [names[i] for i in picks], [channel.unit for channel in channels]
    rate = stream.nominal_rate or stream.timing.rate
    guesses = types_from_labels(chosen, units, [rate] * len(picks), is_recording=True)
    types = [
        sides.types.get(c.label) or c.type or g for c, g in zip(channels, guesses, strict=True)
    ]
    series = describe_series(
        chosen,
        stored.length,
        type=list(map(checked_type, types, chosen)),
        rate=rate,
        unit=units,
        time_order="oldest_first",
        labels=as_labels(labels, len(picks)),
    )
    return Source(series, stored, all_finite=stored.all_finite), codes


def _timed(
    source: Source,
    stream: Stream,
    codes: list[NDArray[Any]],
    annotations: Sequence[Annotation],
    began: datetime | None,
    sides: SideInfo,
    settings: ReadSettings,
) -> Source:
    timing, series = stream.timing, source.series
    durations = np.diff(timing.starts, append=source.extents.stop[0]) / timing.rate
    timeline = Timeline.of(series, timing.onsets, durations, began)
    timeline = replace(timeline, rates=np.full(len(series), timing.rate))

    def triggers() -> Iterable[Annotation]:
        return trigger_events(codes, timing.rate, timeline)

    timed = recording(series, source.samples, timeline, annotations, triggers, sides, settings)
    return replace(timed, all_finite=source.all_finite)

"""Neurodata Without Borders files, through PyNWB."""

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC
from itertools import product
from typing import Any

import numpy as np
import pynwb

from timearrow.core.arrays import Floats
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.channels.types import declared_type
from timearrow.io.files import File
from timearrow.io.limits import check_columns, check_loaded
from timearrow.io.recordings.side_info import SideInfo
from timearrow.io.recordings.stamps import Timing, timing_of
from timearrow.io.recordings.streams import Channel, Stream, streams_source
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Source
from timearrow.io.staging.stored_array import block_length

# These hold frames, spike waveforms, or marks in time.
_NOT_SIGNALS = (
    pynwb.image.ImageSeries,
    pynwb.image.IndexSeries,
    pynwb.ecephys.SpikeEventSeries,
    pynwb.misc.AnnotationSeries,
    pynwb.misc.IntervalSeries,
    pynwb.misc.AbstractFeatureSeries,
)
_CONDITION_COLUMNS = ("condition", "trial_type", "label", "state", "stimulus_name", "tags")
_KIND_IN_NAME = re.compile(r"(?i:ecog|seeg)|(?<!i)EEG|E[CMO]G|(?<![a-z])e(eg|cg|mg|og)(?![a-z])")
_ELECTRODE_NAMES = ("label", "channel_name")
_ELECTRODE_LABELS = ("location", "group_name")


def read_nwb(file: File, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    with warnings.catch_warnings(action="ignore"), pynwb.NWBHDF5IO(file.path, "r") as reader:
        nwb = reader.read()
        streams, skipped = [], ["units"] if nwb.units is not None else []
        for name, series in _time_series(nwb).items():
            if timing := _timing(series):
                streams.append(Stream(_channels(name, series), _blocks(series), timing))
            else:
                skipped.append(name)
        notes = (f"Skipped {listing(skipped)}: not regular samples of numbers.",) if skipped else ()
        if not streams:
            raise InputError(" ".join(["it holds no regularly sampled series.", *notes]))
        began = nwb.timestamps_reference_time.astimezone(UTC).replace(tzinfo=None)
        annotations = list(_annotations(nwb, settings.event_column))
        source = streams_source(streams, annotations, began, sides, settings, staging)
        entities = {"subject": nwb.subject and nwb.subject.subject_id, "session": nwb.session_id}
    known = {key: str(value) for key, value in entities.items() if value}
    return replace(source, entities=known, notes=notes + source.notes)


def _time_series(nwb: Any) -> dict[str, Any]:
    """What was recorded or derived, and no stimulus. A name that repeats gets its whole path."""
    paths = {}
    for root in (*nwb.acquisition.values(), *nwb.processing.values()):
        for item in root.all_children():
            if isinstance(item, pynwb.TimeSeries):
                above = [parent.name for parent in item.get_ancestors()[-2::-1]]
                paths["/".join([*above, item.name])] = item
    names = [item.name for item in paths.values()]
    return {(i.name if names.count(i.name) == 1 else p): i for p, i in paths.items()}


def _timing(series: Any) -> Timing | None:
    data = series.data
    if isinstance(series, _NOT_SIGNALS) or data.dtype.kind not in "fiu" or data.size < 2:
        return None
    if series.timestamps is None:
        rate = float(series.rate or 0)
        return Timing.regular(rate, float(series.starting_time or 0)) if rate > 0 else None
    if len(series.timestamps) != len(data):
        return None
    check_loaded(8 * len(data))
    return timing_of(np.asarray(series.timestamps, float))


def _blocks(series: Any) -> Iterator[Floats]:
    """In the series' unit. Whole chunks are read, so that none is unpacked twice."""
    data, gains = series.data, getattr(series, "channel_conversion", None)
    scale = series.conversion * (1.0 if gains is None else np.asarray(gains, float)[:, None])
    step, chunk = block_length(math.prod(data.shape[1:])), (data.chunks or (1,))[0]
    if chunk <= 16 * step:
        step = max(step // chunk, 1) * chunk
    for start in range(0, len(data), step):
        block = data[start : start + step]
        yield block.reshape(len(block), -1).T.astype(float) * scale + series.offset


def _channels(name: str, series: Any) -> list[Channel]:
    shape = series.data.shape[1:]
    check_columns(math.prod(shape))
    plain = Channel(name, _type(series), series.unit or None)
    region = getattr(series, "electrodes", None) or getattr(series, "rois", None)
    if region is None or len(shape) > 1 or len(region.data) != math.prod(shape):
        indices = product(*(map(str, range(size)) for size in shape))
        return [replace(plain, label="/".join([name, *index])) for index in indices]
    table, rows = region.table, np.asarray(region.data)

    def column(key: str) -> list[Any]:
        return list(np.asarray(table[key].data[:])[rows])

    keys = next((column(key) for key in _ELECTRODE_NAMES if key in table.colnames), column("id"))
    labels = {key: column(key) for key in _ELECTRODE_LABELS if key in table.colnames}
    bad = column("bad") if "bad" in table.colnames else [False] * len(rows)
    return [
        replace(
            plain,
            label=f"{name}/{_text(key)}",
            labels={label: _text(values[index]) for label, values in labels.items()},
            is_bad=bool(bad[index] == 1),
        )
        for index, key in enumerate(keys)
    ]


def _type(series: Any) -> str | None:
    """NWB has one class for all electrodes. They are taken as depth electrodes unless named."""
    if named := _KIND_IN_NAME.search(series.name):
        return declared_type(named[0])
    return "seeg" if isinstance(series, pynwb.ecephys.ElectricalSeries) else None


def _annotations(nwb: Any, event_column: str | None) -> Iterator[Annotation]:
    """The rows of the trials, epochs and other tables of intervals."""
    tables = {table.name: table for table in (nwb.trials, nwb.epochs, nwb.invalid_times) if table}
    tables |= nwb.intervals
    if event_column and not any(event_column in table.colnames for table in tables.values()):
        found = sorted({column for table in tables.values() for column in table.colnames})
        raise InputError(f"no table of intervals has {event_column!r}; they have {listing(found)}")
    for name, table in tables.items():
        if not len(table):
            continue
        column = next((c for c in (event_column, *_CONDITION_COLUMNS) if c in table.colnames), None)
        if name == "invalid_times":
            cells = ["BAD"] * len(table)
        else:
            cells = table[column][:] if column else [name] * len(table)
        starts, stops = table["start_time"][:].tolist(), table["stop_time"][:].tolist()
        for start, stop, cell in zip(starts, stops, cells, strict=True):
            if math.isfinite(start):
                duration = stop - start if stop > start else 0.0
                for label in np.ravel(cell).tolist() or [name]:
                    yield Annotation(start, duration, _text(label))


def _text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)

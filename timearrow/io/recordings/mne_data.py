"""MNE's Raw and Epochs, and the formats that are read through MNE."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.bids import SideFacts
from timearrow.io.binary import block_length, stage
from timearrow.io.files import File
from timearrow.io.scratch import Scratch
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Events, Source, describe_series
from timearrow.io.timeline import Timeline, is_trigger, recording, trigger_events

_NOT_SIGNALS = {"stim", "syst", "chpi", "ias", "exci"}
_UNITS = {107: "V", 112: "T", 201: "T/m"}  # FIFF's codes


@dataclass(frozen=True)
class EpochClock:
    onsets: Floats
    length: int
    rate: float

    def at(self, positions: Integers) -> tuple[None, Floats]:
        epoch, sample = np.divmod(positions % (len(self.onsets) * self.length), self.length)
        return None, self.onsets[epoch] + sample / self.rate


def load_with_mne(file: File, companions: tuple[File, ...], scratch: Scratch) -> Any:
    try:
        import mne
    except ImportError:
        raise InputError("this format is read through MNE: pip install mne") from None
    path = Path(file.path)
    if not file.is_local:
        for part in (file, *companions):
            part.fs.get(part.path, str(scratch.path(part.name)), recursive=True)
        path = scratch.path(file.name)
    try:
        if re.search(r"[-_]epo\.fif", path.name):
            return mne.read_epochs(path, proj=False, verbose="error")
        try:
            return mne.io.read_raw(path, verbose="error")
        except TypeError:  # how MNE says that an EEGLAB file holds epochs
            if path.suffix.lower() != ".set":
                raise
            return mne.read_epochs_eeglab(path, verbose="error")
    except FileNotFoundError as error:
        raise InputError(f"a file that belongs to it is missing: {error}") from None


def mne_source(data: Any, sides: SideFacts, settings: ReadSettings, staging: str) -> Source:
    """MNE reads all channels to give one, so they are staged in one pass."""
    info, kinds = data.info, data.get_channel_types()
    left_out = {*info["bads"], *sides.left_out}
    picks = [
        i
        for i, name in enumerate(data.ch_names)
        if not (name in left_out or kinds[i] in _NOT_SIGNALS or is_trigger(name))
    ]
    if not picks:
        raise InputError("all its channels are triggers or marked bad")
    is_epochs = hasattr(data, "events")
    epochs = data.get_data(picks, verbose="error") if is_epochs else None
    if epochs is not None and not len(epochs):
        raise InputError("all its epochs were dropped")
    grid = stage(_blocks(data, picks) if epochs is None else epochs, len(picks), staging)
    is_filtered = info["highpass"] > 0 or info["lowpass"] < info["sfreq"] / 2
    series = describe_series(
        [data.ch_names[i] for i in picks],
        grid.length,
        rate=info["sfreq"],
        unit=[_UNITS.get(int(info["chs"][i]["unit"])) for i in picks],
        declared_filter=f"HP:{info['highpass']:g}Hz LP:{info['lowpass']:g}Hz"
        if is_filtered
        else None,
        time_order="oldest_first",
    )
    source = Source(series, grid)
    source = _epoched(data, source) if is_epochs else _continuous(data, source, sides, settings)
    source = replace(source, all_finite=grid.all_finite)
    if skipped := [name for i, name in enumerate(data.ch_names) if i not in picks]:
        note = f"Left out as triggers or marked bad: {listing(skipped)}."
        source = replace(source, notes=(note, *source.notes))
    return source


def _blocks(raw: Any, picks: list[int]) -> Iterator[Floats]:
    step = block_length(len(raw.ch_names))
    for start in range(0, raw.n_times, step):
        yield raw.get_data(picks, start, min(start + step, raw.n_times), verbose="error")


def _continuous(raw: Any, source: Source, sides: SideFacts, settings: ReadSettings) -> Source:
    rate, began = raw.info["sfreq"], raw.info["meas_date"]
    if began is not None:
        began = began.replace(tzinfo=None) + timedelta(seconds=raw.first_time)
    timeline = Timeline.of(source.series, np.zeros(1), np.array([raw.n_times / rate]), began)
    marks = raw.annotations
    annotations = [
        Annotation(float(onset) - raw.first_time, float(duration), str(label))
        for onset, duration, label in zip(
            marks.onset, marks.duration, marks.description, strict=True
        )
    ]

    def triggers() -> Iterator[Annotation]:
        stims = [i for i, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
        # Neuromag has a channel for each trigger line, and one that sums them.
        summed = [i for i in stims if raw.ch_names[i] in ("STI101", "STI 014")]
        for index in (summed or stims)[:1]:
            codes = (block[0].astype(np.int64) for block in _blocks(raw, [index]))
            yield from trigger_events(codes, rate, timeline)

    return recording(
        source.series, source.samples, timeline, annotations, triggers, sides, settings
    )


def _epoched(epochs: Any, source: Source) -> Source:
    length, count, rate = len(epochs.times), len(epochs.events), epochs.info["sfreq"]
    names = {code: name for name, code in epochs.event_id.items()}
    labels = pa.array([names[code] for code in epochs.events[:, 2]])
    edges, trials = np.arange(count + 1.0) * length, np.asarray(epochs.selection, np.int64)
    bases = source.extents.start
    # Events count samples at the rate of the recording, which decimation does not change.
    onsets = epochs.events[:, 0] / getattr(epochs, "_raw_sfreq", rate) + epochs.tmin
    return replace(
        source,
        clock=EpochClock(onsets, length, rate),
        events=Events(edges[:-1], edges[1:], labels, trials, bases, np.ones(len(bases))),
        epoched=True,
        details=(f"No window spans two of its {count:,} epochs.",),
    )

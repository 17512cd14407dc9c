"""MNE's Raw, Epochs and source estimates, and the formats that are read through MNE."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.channels.labels import (
    BODY_TYPES,
    is_instrument,
    is_trigger,
    settle_exg,
    type_named_in,
)
from timearrow.io.channels.types import NOT_SIGNALS, is_read, left_out_notes
from timearrow.io.files import File
from timearrow.io.formats.extras import import_mne
from timearrow.io.recordings import mne_objects
from timearrow.io.recordings.side_info import EventsFile, SideInfo
from timearrow.io.recordings.timeline import Timeline, biosemi_pauses, recording, trigger_events
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Annotation, Events, Source, describe_series
from timearrow.io.staging.scratch import Scratch
from timearrow.io.staging.stored_array import block_length, stage

_UNITS = {107: "V", 112: "T", 201: "T/m"}  # FIFF's codes
_MAXSHIELD = (
    "It was recorded with active shielding (MaxShield), which distorts the signals until "
    "MaxFilter or mne.preprocessing.maxwell_filter is applied."
)


@dataclass(frozen=True)
class EpochClock:
    onsets: Floats
    length: int
    rate: float

    def at(self, positions: Integers) -> tuple[None, Floats]:
        epoch, sample = np.divmod(positions % (len(self.onsets) * self.length), self.length)
        return None, self.onsets[epoch] + sample / self.rate


def load_with_mne(file: File, companions: tuple[File, ...], scratch: Scratch) -> Any:
    mne = import_mne()
    for part in (file, *companions):
        if not (part.is_local or isinstance(part, EventsFile)):
            fetch = part.fs.get_file if "://" in part.path else part.fs.get
            options = {} if "://" in part.path else {"recursive": True}
            fetch(part.path, str(scratch.path(part.name)), **options)
    path = Path(file.path) if file.is_local else scratch.path(file.name)
    try:
        if re.search(r"\.fif(\.gz)?$", path.name, re.IGNORECASE):
            return _load_fif(mne, path)
        try:
            return mne.io.read_raw(path, verbose="error")
        except TypeError:  # how MNE says that an EEGLAB file holds epochs
            if path.suffix.lower() != ".set":
                raise
            return mne.read_epochs_eeglab(path, verbose="error")
    except FileNotFoundError as error:
        raise InputError(f"a file that belongs to it is missing: {error}") from None
    except ValueError as error:
        if missing := re.search(r"Split raw file detected but next file (.*) does not", str(error)):
            raise InputError(f"its next part, {Path(missing[1]).name}, is missing") from None
        raise


def _load_fif(mne: Any, path: Path) -> Any:
    try:
        return mne.io.read_raw_fif(path, allow_maxshield="yes", verbose="error")
    except ValueError as error:
        if "No raw data" not in str(error):
            raise
    try:
        return mne.read_epochs(path, proj=False, verbose="error")
    except ValueError as error:
        if "Could not find" not in str(error):
            raise
    raise InputError(
        "it holds neither a continuous recording nor epochs; an average or a model has too "
        "little to score, so give the data that it was made from"
    )


def mne_source(data: Any, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    """MNE reads all channels to give one, so they are staged in one pass."""
    if mne_objects.is_source_estimate(data):
        return _source_estimate(data, sides, settings, staging)
    info, kinds = data.info, _types(data, sides)
    bad = {*info["bads"], *sides.bad}
    is_kept = [
        name not in bad and is_read(kind, settings.types)
        for name, kind in zip(data.ch_names, kinds, strict=True)
    ]
    picks = np.flatnonzero(is_kept).tolist()
    if not picks:
        raise InputError("all its channels are triggers or marked bad")
    is_epochs = mne_objects.is_epochs(data)
    blocks = _epochs(data) if is_epochs else _blocks(data, list(range(len(kinds))))
    pending = [projector["desc"] for projector in info["projs"] if not projector["active"]]
    if pending:
        blocks = _projected(blocks, info, bad)
    stored = stage((block[picks] for block in blocks), len(picks), staging)
    is_filtered = info["highpass"] > 0 or info["lowpass"] < info["sfreq"] / 2
    series = describe_series(
        [data.ch_names[i] for i in picks],
        stored.length,
        type=[kinds[i] for i in picks],
        rate=info["sfreq"],
        unit=[_UNITS.get(int(info["chs"][i]["unit"])) for i in picks],
        declared_filter=f"HP:{info['highpass']:g}Hz LP:{info['lowpass']:g}Hz"
        if is_filtered
        else None,
        time_order="oldest_first",
    )
    source = Source(series, stored)
    source = _epoched(data, source) if is_epochs else _continuous(data, source, sides, settings)
    notes = left_out_notes([n for n, kept in zip(data.ch_names, is_kept, strict=True) if not kept])
    if pending:
        notes.append(f"Applied the projectors that were still pending: {listing(pending)}.")
    if info.get("maxshield"):
        notes.append(_MAXSHIELD)
    return replace(source, all_finite=stored.all_finite, notes=(*notes, *source.notes))


def _types(data: Any, sides: SideInfo) -> list[str]:
    """MNE's readers call any voltage `eeg`, so there a label such as ECG knows better."""
    types = []
    for channel, declared in zip(data.info["chs"], data.get_channel_types(), strict=True):
        name = channel["ch_name"]
        kind, named = sides.types.get(name, declared), type_named_in(name)
        is_on_scalp = name in sides.types or np.nan_to_num(channel["loc"][:3]).any()
        if is_trigger(name) or declared == "stim":
            kind = "stim"
        elif is_instrument(name) and kind not in NOT_SIGNALS:
            kind = "syst"
        elif kind == "eeg" and named and (named in BODY_TYPES or not is_on_scalp):
            kind = named
        types.append(kind)
    return settle_exg(types)


def _blocks(raw: Any, picks: list[int]) -> Iterator[Floats]:
    step = block_length(len(raw.ch_names))
    for start in range(0, raw.n_times, step):
        yield raw.get_data(picks, start, min(start + step, raw.n_times), verbose="error")


def _epochs(epochs: Any) -> Iterator[Floats]:
    values = epochs.get_data(copy=False, verbose="error")
    if not len(values):
        raise InputError("all its epochs were dropped")
    return iter(values)


def _projected(blocks: Iterable[Floats], info: Any, bad: set[str]) -> Iterator[Floats]:
    """As `apply_proj` would give them, without changing or copying the user's object."""
    import mne

    identity = np.eye(len(info["ch_names"]))
    probe = mne.io.RawArray(identity.copy(), info, verbose="error")
    probe.info["bads"] = [name for name in info["ch_names"] if name in bad]
    matrix = probe.apply_proj(verbose="error").get_data()
    # Only these are mixed, so that a missing value in another channel does not spread.
    mixed = np.flatnonzero((np.abs(matrix - identity) > 1e-12).any(axis=1))
    matrix = matrix[np.ix_(mixed, mixed)]
    for block in blocks:
        projected = block.copy()
        projected[mixed] = matrix @ block[mixed]
        yield projected


def _timeline(series: pa.RecordBatch, first_time: float, began: Any) -> Timeline:
    """Onsets count from the start of the acquisition, as MNE's events and annotations do."""
    duration = series["points"][0].as_py() / series["rate"][0].as_py()
    if began is not None:
        began = began.replace(tzinfo=None) + timedelta(seconds=first_time)
    timeline = Timeline.of(series, np.zeros(1), np.array([duration]), began)
    return replace(timeline, origin=first_time)


def _continuous(raw: Any, source: Source, sides: SideInfo, settings: ReadSettings) -> Source:
    rate = raw.info["sfreq"]
    timeline = _timeline(source.series, raw.first_time, raw.info["meas_date"])
    annotations = mne_objects.annotations_of(raw.annotations, raw.first_time)
    stims = [i for i, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
    is_bdf = any(path.lower().endswith(".bdf") for path in mne_objects.files_of(raw))

    def codes(index: int) -> Iterator[Integers]:
        return (block[0].astype(np.int64) for block in _blocks(raw, [index]))

    def triggers() -> Iterator[Annotation]:
        # Neuromag has a channel for each trigger line, and one that sums them.
        summed = [i for i in stims if raw.ch_names[i] in ("STI101", "STI 014")]
        for index in (summed or stims)[:1]:
            blocks = (block & 0xFFFF if is_bdf else block for block in codes(index))
            yield from trigger_events(blocks, rate, timeline)

    for index in stims:
        if is_bdf and raw.ch_names[index] == "Status":
            annotations += biosemi_pauses(codes(index), rate, timeline)
    return recording(
        source.series, source.samples, timeline, annotations, triggers, sides, settings
    )


def _epoched(epochs: Any, source: Source) -> Source:
    length, count, rate = len(epochs.times), len(epochs.events), epochs.info["sfreq"]
    names = {code: name for name, code in epochs.event_id.items()}
    labels = pa.array([names[code] for code in epochs.events[:, 2]])
    edges, trials = np.arange(count + 1.0) * length, np.asarray(epochs.selection, np.int64)
    bases, metadata = source.extents.start, mne_objects.trial_labels_of(epochs)
    # Events count samples at the rate of the recording, which decimation does not change.
    onsets = epochs.events[:, 0] / getattr(epochs, "_raw_sfreq", rate) + epochs.tmin
    return replace(
        source,
        clock=EpochClock(onsets, length, rate),
        events=Events(edges[:-1], edges[1:], labels, trials, bases, np.ones(len(bases)), metadata),
        epoched=True,
        details=(f"No window spans two of its {count:,} epochs.",),
    )


def _source_estimate(data: Any, sides: SideInfo, settings: ReadSettings, staging: str) -> Source:
    """A series for each vertex, such as `lh/1024`, or three where sources have a direction."""
    if np.iscomplexobj(data.data):
        raise InputError("the source estimate holds complex numbers; take their size with abs()")
    spaces = [] if "Vol" in type(data).__name__ else ["lh", "rh"]
    spaces += [f"vol{index}" for index in range(len(data.vertices) - len(spaces))]
    axes = ["/x", "/y", "/z"] if data.data.ndim == 3 else [""]
    names = [
        f"{space}/{vertex}{axis}"
        for space, vertices in zip(spaces, data.vertices, strict=True)
        for vertex in vertices
        for axis in axes
    ]
    values = data.data.reshape(len(names), -1)
    step = block_length(values.shape[1])
    rows = (values[first : first + step].reshape(1, -1) for first in range(0, len(names), step))
    stored = stage(rows, 1, staging)
    rate = float(f"{1 / data.tstep:.9g}")
    series = describe_series(names, values.shape[1], rate=rate, time_order="oldest_first")
    timeline = _timeline(series, float(data.tmin), None)
    source = recording(series, stored, timeline, [], list, sides, settings)
    return replace(source, all_finite=stored.all_finite)

"""What the files beside an input say about its events, its channels and its rate."""

import json
import math
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

from timearrow.core.errors import InputError
from timearrow.core.wording import listing
from timearrow.io.channels.types import declared_type
from timearrow.io.files import File
from timearrow.io.formats.extras import import_mne
from timearrow.io.formats.names import format_of, split_name
from timearrow.io.recordings.edf_header import read_header
from timearrow.io.recordings.edf_records import find_records, read_annotations
from timearrow.io.recordings.mne_objects import annotations_of
from timearrow.io.recordings.side_info import EventList, EventsFile, SideInfo
from timearrow.io.source import Annotation
from timearrow.io.staging.scratch import Scratch
from timearrow.io.study.side_tables import Row, read_rows

# The names that a table of events may give each column, the most telling first.
_ONSET = ("onset", "start", "start_time", "time")
_END = ("end", "stop", "offset", "end_time", "stop_time")
_LABEL = ("trial_type", "condition", "description", "label", "stage", "event", "type", "value")
_CHANNELS = ("channel", "channels", "ch_names")


def read_sides(files: tuple[File, ...], event_column: str | None) -> SideInfo:
    return replace(_channels(files), files=files, events=_events(files, event_column))


def _events(sides: Sequence[File], column: str | None) -> EventList | None:
    file = next((file for file in sides if isinstance(file, EventsFile)), None)
    if file is None:
        return None
    try:
        return replace(_read_events(file, column), was_named=file.was_named)
    except InputError as error:
        if file.was_named:
            raise InputError(f"cannot take events from {file.name}: {error}") from None
        return EventList(file.name, problem=str(error))


def _channels(sides: Sequence[File]) -> SideInfo:
    """What a BIDS `channels.tsv` says."""
    file = next((file for file in sides if file.name.endswith("channels.tsv")), None)
    if file is None:
        return SideInfo()
    try:
        names, rows = read_rows(file)
    except InputError as error:
        raise InputError(f"cannot read {file.name}: {error}") from None
    if "name" not in names:
        raise InputError(f"{file.name} lacks the column 'name', which BIDS requires")
    channels = {row["name"]: row for row in rows if "name" in row}
    types = {name: declared_type(row.get("type", "")) for name, row in channels.items()}
    return SideInfo(
        bad={name for name, row in channels.items() if row.get("status", "").lower() == "bad"},
        types={name: kind for name, kind in types.items() if kind},
    )


def read_rate(sides: Sequence[File]) -> tuple[float, str] | None:
    """Samples a second by the nearest JSON file that says, and that file's name."""
    for file in sides:
        if not file.name.endswith(".json"):
            continue
        with file.open() as stream:
            try:
                fields = json.load(stream)
            except ValueError:
                continue  # Any file may share a table's stem, so it need not be a sidecar.
        for key, power in (("RepetitionTime", -1), ("SamplingFrequency", 1)):
            value = fields.get(key) if isinstance(fields, dict) else None
            if isinstance(value, int | float) and 0 < value < math.inf:
                return float(value**power), file.name
    return None


def _read_events(file: File, column: str | None) -> EventList:
    suffix = split_name(file.name)[0]
    if format_of(file.name) == "edf" or suffix == ".hyp":
        return _from_edf(file)
    with file.open() as stream:
        is_from_mne = stream.read(17) == b"# MNE-Annotations"
    if is_from_mne or suffix in (".fif", ".eve", ".vmrk"):
        return _through_mne(file)
    return _from_table(file, column)


def _from_edf(file: File) -> EventList:
    header = read_header(file)
    _, annotations = read_annotations(find_records(file, header)[0], header)
    if not annotations:
        raise InputError("it holds no EDF+ annotations")
    return EventList(file.name, annotations, header.began(0))


def _through_mne(file: File) -> EventList:
    mne = import_mne()
    with closing(Scratch()) as scratch, mne.use_log_level("error"):
        path = file.path if file.is_local else str(scratch.path(file.name))
        if not file.is_local:
            file.fs.get_file(file.path, path)
        try:
            if file.name.endswith((".eve", "eve.fif", "eve.fif.gz")):
                rows = mne.read_events(path).tolist()
                codes = [Annotation(sample, 0, str(code)) for sample, _, code in rows]
                return EventList(file.name, codes, in_samples=True)
            marks = mne.read_annotations(path)
        except (ValueError, RuntimeError) as error:
            raise InputError(str(error)) from None
    began = marks.orig_time and marks.orig_time.replace(tzinfo=None)
    return EventList(file.name, annotations_of(marks, 0), began)


def _from_table(file: File, column: str | None) -> EventList:
    names, rows = read_rows(file)
    rows = [{name.lower(): cell for name, cell in row.items()} for row in rows]
    present = {name.lower() for name in names}
    onset = next((name for name in _ONSET if name in present), None)
    if onset is None:
        raise InputError(f"it needs a column named 'onset', in seconds, but has {listing(names)}")
    if column and column.lower() not in present:
        raise InputError(f"--event-column {column!r} is none of its columns, {listing(names)}")
    labels = (column.lower(), *_LABEL) if column else _LABEL
    rows = [row for row in rows if onset in row]
    began = _date_in(rows[0][onset]) if rows else None
    # MNE saves the annotations of an undated recording as times in 1970.
    is_undated = began is not None and began.year == 1970
    zero = datetime(1970, 1, 1) if is_undated else began
    events = [_event(row, onset, labels, zero) for row in rows]
    return EventList(
        file.name, events, None if is_undated else began, has_event_column=bool(column)
    )


def _event(
    row: Row, onset_column: str, labels: Sequence[str], began: datetime | None
) -> Annotation:
    onset = _seconds(row, onset_column, began)
    end = next((name for name in _END if name in row), None)
    if "duration" in row or end is None:
        duration = _seconds(row, "duration", None) if "duration" in row else 0.0
    else:
        duration = _seconds(row, end, began) - onset
    label = next((row[name] for name in labels if name in row), "event")
    channels = next((row[name].split(",") for name in _CHANNELS if name in row), [])
    return Annotation(onset, duration, label, tuple(name.strip() for name in channels))


def _seconds(row: Row, column: str, began: datetime | None) -> float:
    if began and (moment := _date_in(row[column])):
        return (moment - began).total_seconds()
    try:
        if math.isfinite(seconds := float(row[column])):
            return seconds
    except ValueError:
        pass
    raise InputError(f"its column {column!r} has {row[column]!r} where seconds should be")


def _date_in(cell: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(cell) if ":" in cell else None
    except ValueError:
        return None
    return moment.astimezone(UTC).replace(tzinfo=None) if moment and moment.tzinfo else moment

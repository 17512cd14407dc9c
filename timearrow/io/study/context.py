"""Adds to a source what its study says: types, rate and events, and whose its series are."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.errors import InputError
from timearrow.core.places import SUBJECT_LABELS
from timearrow.core.wording import listing, rate_in_words
from timearrow.io.channels.labels import checked_type, types_from_labels
from timearrow.io.files import File
from timearrow.io.join import JoinedClock
from timearrow.io.recordings.side_info import EventList, SideInfo
from timearrow.io.recordings.timeline import Timeline, annotate
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Clock, Source, as_labels, matching, rates_of
from timearrow.io.study.sidecars import read_rate
from timearrow.io.study.subjects import StudyInfo, SubjectTable

# More labels than this name a table's rows or a grid's cells, and not channels.
_MOST_LABELS = 2_048


def add_study_info(
    source: Source, sides: SideInfo, study: StudyInfo, settings: ReadSettings
) -> Source:
    if not len(source.series):
        return source
    # A recording's reader has met its events already, since they share its time line.
    is_recording = _is_timeline(source.clock)
    if source.epoched or not is_recording:
        source = _with_rate(source, sides.files)
        if sides.events:
            source = _with_events(source, sides.events, settings)
    return _with_subjects(_with_types(source, sides.types, is_recording), study)


def _is_timeline(clock: Clock | None) -> bool:
    parts = clock.parts if isinstance(clock, JoinedClock) else (clock,)
    return all(isinstance(part, Timeline) for part in parts)


def _with_rate(source: Source, sides: Sequence[File]) -> Source:
    if not np.isnan(rates_of(source.series)).all() or not (found := read_rate(sides)):
        return source
    rate, name = found
    source = source.with_column("rate", pa.array(np.full(len(source.series), rate)))
    detail = f"Its rate is {rate_in_words(rate)}, by {name}."
    return replace(source, details=(*source.details, detail))


def _with_events(source: Source, file: EventList, settings: ReadSettings) -> Source:
    """Add a file's events. Unless `--events-file` named it, a table's own events come first."""
    own = source.events.labels.unique().to_pylist() if source.events else []
    if not file.was_named and (
        source.epoched or any(matching(own, p) for p in settings.events or ())
    ):
        return source
    try:
        timeline = _timeline_of(source)
    except InputError as error:
        if settings.events:
            raise InputError(f"cannot place the events of {file.name}: {error}") from None
        return source
    return annotate(source, timeline, [], list, file, settings)


def _timeline_of(source: Source) -> Timeline:
    """The one time line of a table or an array, in seconds from its first sample."""
    rates, extents = rates_of(source.series), source.extents
    if source.epoched:
        raise InputError("it is cut into epochs already")
    if np.isnan(rates).any():
        raise InputError("their onsets are in seconds, and it has no sampling rate; set --rate")
    points, pauses = int(extents.lengths[0]), np.unique(source.pauses)
    firsts = np.union1d([0], pauses[pauses < points]).astype(np.int64)
    expected = (extents.start[:, None] + firsts).ravel()
    are_alike = (extents.lengths == points).all() and np.allclose(rates, rates[0])
    if not (are_alike and np.array_equal(np.union1d(pauses, extents.start), expected)):
        raise InputError("its series differ in length, rate or pauses, so no one time line fits")
    lengths = np.diff(firsts, append=points)
    onsets, began = firsts / rates[0], None
    times, numbers = (
        source.clock.at(np.append(firsts, firsts + lengths - 1)) if source.clock else (None, None)
    )
    if times is not None and np.isfinite(times).all():
        onsets = (times[: len(firsts)] - times[0]) / 1e6
        began = datetime(1970, 1, 1) + timedelta(microseconds=times[0])
    elif numbers is not None and len(firsts) > 1:
        starts, ends = np.split(numbers, 2)
        # The column's unit is not kept, but the rate says how long its unbroken parts last.
        onsets = (starts - starts[0]) * (lengths - 1).sum() / rates[0] / (ends - starts).sum()
    return Timeline.of(source.series, onsets, lengths / rates[0], began)


def _with_types(source: Source, declared: dict[str, str], is_recording: bool) -> Source:
    """Where the reader gave no types, take them from `channels.tsv` or else from the labels."""
    series = source.series
    if source.unrelated or series["type"].unique().to_pylist() != ["misc"]:
        return source
    labels = series["series"]
    may_have_ids = not is_recording and "/" in labels[0].as_py()
    if may_have_ids and pc.all(pc.match_substring(labels, "/")).as_py():
        labels = pc.replace_substring_regex(labels, "^[^/]*/", "")  # a long table's id/column
    distinct = labels.unique()
    if len(distinct) > _MOST_LABELS:
        return source
    names = distinct.to_pylist()
    firsts = series if len(names) == len(series) else series.take(pc.index_in(distinct, labels))
    units, rates = firsts["unit"].to_pylist(), firsts["rate"].to_pylist()
    types = types_from_labels(names, units, rates, is_recording=is_recording)
    for index, name in enumerate(names):
        if name in declared:
            types[index] = checked_type(declared[name], name)
    if set(types) == {"misc"}:
        return source
    return source.with_column(
        "type", pa.array(types, pa.string()).take(pc.index_in(labels, distinct))
    )


def _with_subjects(source: Source, study: StudyInfo) -> Source:
    entities, count = source.entities | study.entities, len(source.series)
    source = replace(source, entities=entities, notes=(*source.notes, *study.notes))
    if study.table and "subject" in entities:  # as an NWB file states it
        study = study.with_row(study.table.labels_of(entities["subject"], entities.get("session")))
    elif not (study.table or study.labels):
        return source
    labels = source.series["labels"]
    own = {key: pc.map_lookup(labels, key, "first") for key in labels.keys.unique().to_pylist()}
    columns = {name: pa.repeat(value, count) for name, value in study.labels.items()}
    if study.table and "subject" not in entities:
        columns = _rows_by_series(source.series["series"], own, study.table) | columns
    for name, values in own.items():
        columns[name] = pc.coalesce(values, columns.get(name, values))
    return source.with_column("labels", as_labels(columns, count))


def _rows_by_series(
    names: pa.Array, labels: dict[str, pa.Array], table: SubjectTable
) -> dict[str, pa.Array]:
    """One file may hold many subjects, and name them in a label or in its series' names."""
    stated = next((labels[key] for key in (table.key, *SUBJECT_LABELS) if key in labels), None)
    if stated is None:
        guesses = (names, pc.replace_substring_regex(names, "(?s)/.*", ""))
        stated = next((g for g in guesses if any(map(table.lists, g.unique().to_pylist()))), None)
    if stated is None:
        raise InputError(
            f"--subjects is given, but neither its name nor its series name any of those in "
            f"{table.name} ({listing(list(table.rows), 4)}); set --name-pattern"
        )
    encoded = stated.dictionary_encode()
    subjects = encoded.dictionary.to_pylist()
    table.require(subjects)
    rows = [table.labels_of(subject) | {"subject": subject} for subject in subjects]
    keys = dict.fromkeys(key for row in rows for key in row)
    return {
        key: pa.array([row.get(key) for row in rows], pa.string()).take(encoded.indices)
        for key in keys
    }

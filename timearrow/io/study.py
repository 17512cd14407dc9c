"""What a study says about an input beyond its own values: whose it is, and what each series is."""

from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from timearrow.io.bids import entities_of
from timearrow.io.channel_labels import BODY_TYPES, type_named_in, types_from_labels
from timearrow.io.inputs import Input
from timearrow.io.recordings.sidecars import read_channels
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Source
from timearrow.io.timeline import Timeline

# More labels than this name a table's rows or a grid's cells, and not channels.
_MOST_LABELS = 2_048


def in_its_study(source: Source, input: Input, settings: ReadSettings) -> Source:
    source = _with_types(source, read_channels(input.sides).types)
    entities = entities_of(input.file.name if input.file else "")
    return replace(source, entities=source.entities | entities)


def _with_types(source: Source, declared: dict[str, str]) -> Source:
    """For a reader that gave no types: from `channels.tsv`, or else from the labels."""
    series, is_recording = source.series, isinstance(source.clock, Timeline)
    if source.unrelated or series["type"].unique().to_pylist() != ["misc"]:
        return source
    labels = series["series"]
    if not is_recording and pc.all(pc.match_substring(labels, "/")).as_py():
        labels = pc.replace_substring_regex(labels, "^[^/]*/", "")  # a long table's id/column
    distinct = labels.unique()
    if len(distinct) > _MOST_LABELS:
        return source
    names, firsts = distinct.to_pylist(), series.take(pc.index_in(distinct, labels))
    units, rates = firsts["unit"].to_pylist(), firsts["rate"].to_pylist()
    types = types_from_labels(names, units, rates, is_recording=is_recording)
    for index, name in enumerate(names):
        # Converters write EEG for every channel that nobody told them about.
        if name in declared and not (declared[name] == "eeg" and type_named_in(name) in BODY_TYPES):
            types[index] = declared[name]
    return _with_column(source, "type", pa.array(types).take(pc.index_in(labels, distinct)))


def _with_column(source: Source, name: str, values: pa.Array) -> Source:
    index = source.series.schema.get_field_index(name)
    return replace(source, series=source.series.set_column(index, name, values))

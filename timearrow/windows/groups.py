"""Groups of channels: the series of one input that have one type and one clock.

A group has a time axis of its own, with a position for each time at which any of its channels has
a sample. It is described briefly, since it travels with the index of windows.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple, Self

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.core.spans import Spans, no_ints, offsets_of, run_starts
from timearrow.io.channels.types import pooled_into_input
from timearrow.io.source import Samples, rates_of, take
from timearrow.preprocess.aligning import REACH, Converter
from timearrow.preprocess.filtering import Filtered
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.settings import InputSettings
from timearrow.preprocess.transform import extra_points, transformed
from timearrow.windows.segments import Segmenter, Segments
from timearrow.windows.simultaneous import Alignment, align, find_groups, recordings_of


@dataclass(frozen=True)
class ChannelReader:
    """Reads some series side by side."""

    samples: Samples = field(repr=False)
    transform: str
    alignment: Alignment

    def read(self, spans: Spans) -> Floats:
        """[channel, time], for each span in turn, after the transform. NaN where there is none."""
        count, length, stored, placed = self.alignment
        bases, lengths = length * np.arange(count)[:, None], spans.lengths
        stops = spans.stop + extra_points(self.transform)
        wanted = Spans((bases + spans.start).ravel(), (bases + stops).ravel())
        parts, span, piece = wanted.within(Spans(placed, placed + stored.lengths))
        shift, offsets = (stored.start - placed)[piece], offsets_of(wanted.lengths)
        values = take(self.samples, Spans(parts.start + shift, parts.stop + shift))
        if len(values) < offsets[-1]:
            found, values = values, np.full(offsets[-1], np.nan)
            shift = (offsets[:-1] - wanted.start)[span]
            values[Spans(parts.start + shift, parts.stop + shift).positions()] = found
        return transformed(values, wanted.lengths, self.transform).reshape(count, lengths.sum())


class AsSampled(NamedTuple):
    """Channels before `--reference` and `--resample`, which would hide a converter's skew."""

    group: "ChannelGroup"
    converter: Converter


@dataclass(frozen=True)
class ChannelGroup:
    """Two or more simultaneous series."""

    name: str
    type: str
    size: int
    rate: float
    """Samples a second, or NaN."""
    in_input_result: bool
    """Whether the input's own result takes it in."""
    series: tuple[str, ...] = ()
    """This and the rest are empty for a group of more than `MAX_GROUP_CHANNELS`."""
    reader: ChannelReader | None = None
    """None too if the series have too few times in common to be laid side by side."""
    spans: Spans = field(default_factory=Spans)
    """Where any channel has values, by condition and then by time."""
    conditions: Integers = field(default_factory=no_ints)
    """For each span, an index into `condition_names`, or `NO_EVENT`."""
    segments: Integers = field(default_factory=no_ints)
    """For each span, a number. Spans share one only where `--gaps join` closes up between them."""
    condition_names: tuple[str, ...] = ()
    with_hum: Samples | None = field(default=None, repr=False)
    """Its samples before hum was taken out, if some of that may be left."""
    mains: float | None = None
    """That hum's frequency, in Hz."""
    as_sampled: AsSampled | None = field(default=None, repr=False)
    """What it was made from, if it was re-referenced or resampled."""

    def aligned(self, span: float) -> Self:
        """Made anew from `as_sampled`, whose last channel was sampled `span` after its first."""
        if not (self.reader and self.as_sampled):
            return self
        original, converter = self.as_sampled
        samples = converter.aligned(self.reader.samples, span)
        with_hum = samples.samples if self.with_hum and isinstance(samples, Filtered) else None
        group = replace(self, reader=replace(self.reader, samples=samples), with_hum=with_hum)
        reach = ceil(REACH * np.nan_to_num(self.rate / original.rate, nan=1))
        pieces = self.reader.alignment.stored
        heads = Spans(pieces.start, np.minimum(pieces.start + reach, pieces.stop))
        tails = Spans(np.maximum(pieces.stop - reach, pieces.start), pieces.stop)
        return group.without(Spans.chain([heads, tails]))

    def without(self, spans: Spans) -> Self:
        """With the samples in these spans of the source's axis taken as missing."""
        if self.reader is None:
            return self
        old = self.reader.alignment
        kept = spans.complement(int(old.stored.stop.max(initial=0)))
        stored, piece, _ = old.stored.within(kept)
        new = old._replace(
            stored=stored, placed=stored.start + (old.placed - old.stored.start)[piece]
        )
        return replace(self, reader=replace(self.reader, alignment=new))


def describe_groups(
    prepared: Prepared,
    groups: Integers,
    segmenter: Segmenter,
    settings: InputSettings,
    staging: str,
) -> tuple[ChannelGroup, ...]:
    """The groups of two or more, in the order of their first series."""
    described = _described(prepared, groups, segmenter, settings.transform)
    if not (described and (before := prepared.as_sampled)):
        return tuple(described.values())
    sampled_with = find_groups(before)
    mixed = sampled_with.max() + 1
    if before.in_reference is not None:
        sampled_with[before.in_reference] = mixed
    originals = _described(before, sampled_with, Segmenter(before, settings), settings.transform)
    channels_of = _split_by(sampled_with, mixed + 1)
    origins = sampled_with[before.bases.searchsorted(prepared.as_read.start, "right") - 1]
    members_of = _split_by(groups, groups.max() + 1)
    for number, group in described.items():
        origin, *others = np.unique(origins[members_of[number]]).tolist()
        original = None if others else originals.get(origin)
        if (
            original
            and original.reader
            and (origin == mixed or abs(original.rate - group.rate) > 0)
        ):
            own = before.unbroken.pieces_of(channels_of[origin])
            pieces = before.unbroken.pieces[own.positions()]
            converter = Converter(original.size, pieces, own.owners(), staging)
            described[number] = replace(group, as_sampled=AsSampled(original, converter))
    return tuple(described.values())


def _described(
    prepared: Prepared, groups: Integers, segmenter: Segmenter, transform: str
) -> dict[int, ChannelGroup]:
    sizes = np.bincount(groups)
    if sizes.max() < 2:
        return {}
    members_of = _split_by(groups, len(sizes))
    recordings, rates = recordings_of(prepared), rates_of(prepared.series)
    in_input_result = pooled_into_input(prepared.series["type"]).tolist()
    described, used = {}, Counter[str]()
    for number in sorted(np.flatnonzero(sizes > 1).tolist(), key=lambda n: members_of[n][0]):
        members = members_of[number]
        kind = prepared.series["type"][members[0]].as_py()
        name = _name(recordings[members[0]].as_py() if recordings else None, kind, used)
        group = ChannelGroup(
            name, kind, len(members), float(rates[members[0]]), in_input_result[members[0]]
        )
        if len(members) <= MAX_GROUP_CHANNELS:
            group = replace(
                group, series=tuple(prepared.series["series"].take(members).to_pylist())
            )
            if alignment := align(prepared, members):
                reader = ChannelReader(prepared.source.samples, transform, alignment)
                group = replace(group, reader=reader, condition_names=segmenter.condition_names)
            if prepared.high_aliases is not None and prepared.high_aliases[members[0]]:
                mains = prepared.series["mains_removed"][members[0]].as_py()
                group = replace(group, with_hum=prepared.with_hum, mains=mains)
        described[number] = group
    readers = {number: group.reader for number, group in described.items() if group.reader}
    covered, has_joins = _covered(readers, groups, segmenter)
    for number, reader in readers.items():
        described[number] = _with_spans(described[number], reader, covered[number], has_joins)
    return described


def _split_by(numbers: Integers, count: int) -> list[Integers]:
    """For each number up to `count`, the indexes at which it stands."""
    edges = np.bincount(numbers, minlength=count).cumsum()[:-1]
    return np.split(np.argsort(numbers, kind="stable"), edges)


def _name(recording: str | None, kind: str, used: Counter[str]) -> str:
    """Such as eeg, s1, s1/eeg, or eeg-2 for a second group at another rate."""
    name = (recording if kind == "misc" else f"{recording}/{kind}") if recording else kind
    used[name] += 1
    return name if used[name] == 1 else f"{name}-{used[name]}"


def _covered(
    readers: dict[int, ChannelReader], groups: Integers, segmenter: Segmenter
) -> tuple[dict[int, Integers], bool]:
    """Each group's merged pieces, and whether `--gaps join` closed up any break.

    Channels times events can be many millions, so a block of channels is merged at a time.
    """
    covered = dict.fromkeys(readers, np.empty((4, 0), np.int64))
    is_read, has_joins = np.isin(groups, list(readers)), False
    for block in segmenter.blocks():
        if not is_read[block].any():
            continue
        segments = segmenter.segments_of(block[is_read[block]])
        has_joins |= len(segments.first_piece) < len(segments.pieces)
        owners = Spans.between(np.append(segments.first_piece, len(segments.pieces))).owners()
        numbers, which = np.unique(groups[segments.series[owners]], return_inverse=True)
        for number, own in zip(numbers.tolist(), _split_by(which, len(numbers)), strict=False):
            pieces = _placed(readers[number].alignment, segments, own, owners[own])
            covered[number] = _merged(np.hstack([covered[number], pieces]))
    return covered, has_joins


def _placed(alignment: Alignment, segments: Segments, own: Integers, owners: Integers) -> Integers:
    """The start, stop, condition and trial of some pieces, a row each, on their group's axis.

    The conditions are laid end to end, so that one sort and one merge serve them all.
    """
    _, length, stored, placed = alignment
    parts, part, piece = segments.pieces[own].within(stored)
    conditions, trials = segments.conditions[owners[part]], segments.trials[owners[part]]
    start = (parts.start + (placed - stored.start)[piece]) % length + conditions * length
    return np.array([start, start + parts.lengths, conditions, trials])


def _merged(pieces: Integers) -> Integers:
    """Merge pieces where they overlap. Those that only touch have a break between."""
    pieces = pieces[:, np.argsort(pieces[0], kind="stable")]
    reach = np.maximum.accumulate(pieces[1])
    is_first = np.ones(len(reach), bool)
    is_first[1:] = pieces[0, 1:] >= reach[:-1]
    merged = pieces[:, is_first]
    merged[1] = reach[np.roll(is_first, -1)]
    return merged


def _with_spans(
    group: ChannelGroup, reader: ChannelReader, covered: Integers, has_joins: bool
) -> ChannelGroup:
    start, stop, conditions, trials = covered
    shift = conditions * reader.alignment.length
    spans = Spans(start - shift, stop - shift - extra_points(reader.transform))
    numbers = np.arange(len(spans))
    if has_joins:
        numbers = run_starts(trials).searchsorted(numbers, side="right")
    filled = spans.lengths > 0
    return replace(
        group, spans=spans[filled], conditions=conditions[filled], segments=numbers[filled]
    )

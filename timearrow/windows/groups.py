"""Groups of channels: the series of one input that have one type and one clock."""

from dataclasses import dataclass, field

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.io.source import Samples, rates_of, take
from timearrow.io.spans import Spans
from timearrow.preprocess.prepare import Prepared
from timearrow.preprocess.transform import transformed
from timearrow.windows.segments import Segments


@dataclass(frozen=True)
class ChannelGroup:
    """Two or more simultaneous series, which can be read side by side."""

    type: str
    series: tuple[str, ...]
    rate: float
    """Samples a second, or NaN."""
    pieces: Spans
    """Where the channels are unbroken, counted from their first sample."""
    channels: Integers
    """For each piece, an index into `series`."""
    conditions: Integers
    """For each piece, an index into `condition_names`, or `NO_EVENT`."""
    condition_names: tuple[str, ...]
    _bases: Integers = field(repr=False)
    _samples: Samples = field(repr=False)
    _transform: str

    def read(self, start: int, stop: int) -> Floats:
        """[channel, time], after the transform. So differences give one point fewer."""
        spans = Spans(self._bases + start, self._bases + stop)
        values = transformed(take(self._samples, spans), spans.lengths, self._transform)
        return values.reshape(len(self.series), -1)


def find_groups(prepared: Prepared) -> Integers:
    """For each chosen series, its group's number. An unrelated series is a group of one."""
    series, clock = prepared.series, prepared.source.clock
    if prepared.source.unrelated or len(series) == 1:
        return np.arange(len(series))
    points = series["points"].to_numpy()
    keys = [series["type"].dictionary_encode().indices.to_numpy(), points, rates_of(series)]
    if clock and points.all():
        for ends in (prepared.bases, prepared.bases + points - 1):
            keys += [times for times in clock.at(ends) if times is not None]
    order = np.lexsort(table := np.nan_to_num(np.array(keys)))
    groups = np.zeros(len(series), np.int64)
    groups[order[1:]] = np.diff(table[:, order]).any(axis=0).cumsum()
    return groups


def describe_groups(
    prepared: Prepared, groups: Integers, segments: Segments, transform: str
) -> tuple[ChannelGroup, ...]:
    """The groups of two or more, in the order of their first series."""
    sizes = np.bincount(groups)
    counts = np.diff(segments.first_piece, append=len(segments.pieces))
    owners, conditions = segments.series.repeat(counts), segments.conditions.repeat(counts)
    members_of = np.split(np.argsort(groups, kind="stable"), sizes.cumsum()[:-1])
    by_group = np.argsort(groups[owners], kind="stable")
    pieces_of = np.split(by_group, np.bincount(groups[owners], minlength=len(sizes)).cumsum()[:-1])
    described = []
    for group in sorted(np.flatnonzero(sizes > 1), key=lambda group: members_of[group][0]):
        members, own = members_of[group], pieces_of[group]
        series, bases = prepared.series.take(members), prepared.bases[owners[own]]
        described.append(
            ChannelGroup(
                series["type"][0].as_py(),
                tuple(series["series"].to_pylist()),
                float(rates_of(series)[0]),
                Spans(segments.pieces.start[own] - bases, segments.pieces.stop[own] - bases),
                members.searchsorted(owners[own]),
                conditions[own],
                segments.condition_names,
                prepared.bases[members],
                prepared.source.samples,
                transform,
            )
        )
    return tuple(described)

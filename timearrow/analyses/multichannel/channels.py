"""Simultaneous series as the test sees them, and a first look that decides how to treat them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import no_ints
from timearrow.io.source import SKIP_POINTS

# Values, over all channels, that are held in memory at a time.
VALUES_AT_ONCE = 2**22
_VALUES_IN_CACHE = 2**16
# A random walk has about 93% of its variance between blocks, and an AR(1) whose memory is one block
# long has 74%.
_WANDERING_SHARE = 0.875
# A sample is an artefact if it lies this many times further out than most blocks ever go.
_ARTEFACT_FACTOR, _MOST_BLOCKS = 4.0, 2 / 3
_ROUNDING = 1e-13


@dataclass(frozen=True)
class Channels:
    """Segments of time laid end to end."""

    count: int
    length: int
    read: Callable[[int, int], Floats]
    """From a start and a stop to [channel, time], with NaN for missing. It is not written to."""
    breaks: Integers = field(default_factory=no_ints)
    """The positions at which a new segment begins."""

    @classmethod
    def of(cls, values: Floats) -> Self:
        return cls(len(values), values.shape[1], lambda start, stop: values[:, start:stop])

    def cached(self) -> Self:
        """The same channels, held in memory if they are small enough."""
        if self.count * self.length > VALUES_AT_ONCE:
            return self
        return replace(self.of(self.read(0, self.length)), breaks=self.breaks)

    def middle(self, length: int) -> Self:
        """About so many samples, as far from the one end as from the other."""
        first = max((self.length - length) // 2, 0)
        return replace(
            self,
            length=self.length - 2 * first,
            read=lambda start, stop: self.read(first + start, first + stop),
            breaks=self.breaks - first,
        ).cached()

    def filtered(self, taps: Floats) -> Self:
        """By a row of taps for each channel, where they lie wholly within a segment."""
        # Imported here, so that channels which need no filter do not wait for Numba.
        from timearrow.kernels.filters.fir import correlate_rows

        width = taps.shape[1] - 1

        def read(start: int, stop: int) -> Floats:
            values = np.zeros((self.count, stop - start))
            correlate_rows(np.ascontiguousarray(self.read(start, stop + width)), taps, values)
            ends = np.add.outer([0, width], np.arange(start, stop))
            first, last = self.breaks.searchsorted(ends, "right")
            values[:, first < last] = np.nan
            return values

        length, breaks = max(self.length - width, 0), self.breaks - width // 2
        filtered = replace(self, length=length, read=read, breaks=breaks)
        return filtered.cached() if length else filtered

    def steps(self) -> Self:
        """The differences from one sample to the next. None spans a break."""

        def read(start: int, stop: int) -> Floats:
            with np.errstate(invalid="ignore", over="ignore"):
                steps = np.diff(self.read(start, stop + 1))
            steps[:, self.breaks[(self.breaks > start) & (self.breaks <= stop)] - 1 - start] = (
                np.nan
            )
            return steps

        return replace(self, length=self.length - 1, read=read).cached()


class Profile(NamedTuple):
    """What some evenly spread blocks of time show. Each array has a value for each channel."""

    varies: Flags
    """Whether it has values that differ."""
    centres: Floats
    limits: Floats
    """A sample further than this from the centre is an artefact."""
    scales: Floats
    """The size of its values about the centre."""
    slowness: float
    """The largest share of a channel's variance that lies between the blocks."""
    wanders: bool
    """Whether half the channels or more have nearly all their variance between the blocks.

    Random walks do, and their steps say more than their levels. All channels must be treated alike,
    since a series' steps lead its levels.
    """


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def profile_of(channels: Channels) -> Profile:
    described = np.concatenate([_describe(blocks) for blocks in _blocks_of(channels)], axis=2)
    means, highs, lows, deviations = described
    centres = row_quantiles(means, 0.5)
    extremes = np.fmax(highs - centres[:, None], centres[:, None] - lows)
    usual, largest = row_quantiles(extremes, _MOST_BLOCKS), np.fmax.reduce(extremes, axis=1)
    noise = _ROUNDING * np.abs(centres)
    # A channel that is mostly still, such as a train of rare events, has no artefacts.
    limits = np.where(usual > noise, _ARTEFACT_FACTOR * usual, np.inf)
    scales = np.where(usual > noise, usual, largest)

    within = (deviations / scales[:, None]) ** 2
    between = ((means - centres[:, None]) / scales[:, None]) ** 2
    clean = extremes <= limits[:, None]
    within, between = within.sum(axis=1, where=clean), between.sum(axis=1, where=clean)
    varies = largest > noise
    shares = (between / (within + between + 1e-300))[varies]
    wanders = bool(2 * (shares > _WANDERING_SHARE).sum() >= max(len(shares), 1))
    return Profile(varies, centres, limits, scales, shares.max(initial=0), wanders)


def _describe(blocks: Floats) -> Floats:
    """[mean, highest, lowest or standard deviation, channel, block]. It overwrites `blocks`."""
    counts, absent = blocks.shape[2], None
    if not np.isfinite(means := blocks.mean(axis=2)).all():
        blocks[absent := ~np.isfinite(blocks)] = np.nan
        counts = (~absent).sum(axis=2)
        means = blocks.sum(axis=2, where=~absent) / counts
    highs, lows = np.fmax.reduce(blocks, axis=2), np.fmin.reduce(blocks, axis=2)
    # Scaled first, or the squares of very large or small values would leave the range of floats.
    sizes = np.maximum(highs - means, means - lows) + 1e-300
    blocks -= means[..., None]
    blocks *= 1 / sizes[..., None]
    if absent is not None:
        blocks[absent] = 0
    return np.array([means, highs, lows, sizes * np.sqrt(np.vecdot(blocks, blocks) / counts)])


def _blocks_of(channels: Channels) -> Iterator[Floats]:
    """[channel, block, time], a few blocks at a time. Reversal maps the blocks onto each other."""
    width = min(-(-channels.length // BLOCKS), VALUES_AT_ONCE // (BLOCKS * channels.count))
    room = channels.length - width
    if room % 2:
        width, room = width + 1, room - 1
    early = np.arange(BLOCKS // 2) * room // (BLOCKS - 1)
    starts = [*early.tolist(), room // 2, *(room - early[::-1]).tolist()]
    blocks = _slices(channels, starts, width)
    while some := list(islice(blocks, max(_VALUES_IN_CACHE // (channels.count * width), 1))):
        yield np.concatenate(some, axis=1).reshape(channels.count, -1, width)


def _slices(channels: Channels, starts: list[int], width: int) -> Iterator[Floats]:
    """Those that lie close together are read at once, since a filter reads beyond each."""
    step = channels.length // (len(starts) - 1) + 1
    at_once = max(VALUES_AT_ONCE // (channels.count * step), 1) if step < SKIP_POINTS + width else 1
    for first in range(0, len(starts), at_once):
        some = starts[first : first + at_once]
        values = channels.read(some[0], some[-1] + width)
        yield from (values[:, start - some[0] :][:, :width] for start in some)


def row_quantiles(values: Floats, share: float) -> Floats:
    """Each row's quantile, as the mean of the two nearest values. `nanquantile` is far slower."""
    ordered, rows = np.sort(values), np.arange(len(values))
    place = share * np.maximum(np.count_nonzero(values == values, axis=1) - 1, 0)
    below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
    return (ordered[rows, below] + ordered[rows, above]) / 2

"""`--reference`: subtracts the mean of some channels from every EEG channel."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow.compute as pc

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans
from timearrow.core.wording import listing
from timearrow.io.source import (
    BatchedSamples,
    Samples,
    Source,
    fetch_nearby,
    matching,
    places_in,
    rates_of,
    take,
)
from timearrow.io.staging.stored_array import block_length, stage
from timearrow.preprocess.breaks import Unbroken, find_unbroken
from timearrow.preprocess.settings import InputSettings


@dataclass(frozen=True)
class Referenced(BatchedSamples):
    samples: Samples
    channels: Spans
    """Where the EEG channels lie on the axis."""
    members: Spans
    """Where the channels lie whose mean is the `reference`."""
    reference: Samples

    def read_spans(self, spans: Spans) -> Floats:
        values = take(self.samples, spans)
        parts, _, channel = spans.within(self.channels)
        bases, places = self.channels.start[channel], places_in(spans, parts)
        reference, found = fetch_nearby(
            self.reference, Spans(parts.start - bases, parts.stop - bases)
        )
        for (start, stop), (low, high) in zip(places.pairs(), found.pairs(), strict=True):
            values[start:stop] -= reference[low:high]
        return values


def rereference(
    source: Source, chosen: Integers, unbroken: Unbroken, settings: InputSettings, staging: str
) -> tuple[Source, Unbroken]:
    """The reference is taken over all of the input's channels, whichever of them are chosen.

    Where one of its channels is missing or bad, it is the mean of the others. That is a step in
    every EEG channel, so their pieces end there.
    """
    eeg, members = channels_in_reference(source, settings)
    _require_one_clock(source, np.union1d(eeg, members))
    extents, usable = source.extents[members], find_unbroken(source, members, settings)
    reference = stage_mean(source.samples, extents, usable.pieces, staging)
    base = extents.start[usable.series]
    covered = Spans(usable.pieces.start - base, usable.pieces.stop - base)
    edges = np.union1d(covered.start, covered.stop)
    steady, _, _ = Spans.between(edges).within(covered.merged())

    is_eeg = np.isin(chosen, eeg)
    bases, others = source.extents.start[chosen[is_eeg], None], source.extents[chosen[~is_eeg]]
    allowed = Spans.chain(
        [Spans((bases + steady.start).ravel(), (bases + steady.stop).ravel()), others]
    )
    samples = Referenced(source.samples, source.extents[eeg], extents, reference)
    to = (
        f"the average of {len(members):,}"
        if settings.reference == "average"
        else settings.reference
    )
    notes = (*source.notes, f"The EEG channels are referenced to {to}.")
    return replace(source, samples=samples, notes=notes), unbroken.within(allowed)


def channels_in_reference(source: Source, settings: InputSettings) -> tuple[Integers, Integers]:
    """The channels from which the reference is taken away, and those of which it is the mean."""
    eeg = _eeg_channels(source)
    return eeg, eeg if settings.reference == "average" else _named(source, str(settings.reference))


def stage_mean(samples: Samples, extents: Spans, usable: Spans, staging: str) -> Samples:
    """At each time, the mean of those of the channels that are `usable` then."""
    width = block_length(len(extents))

    def means(start: int) -> Floats:
        block = Spans(
            extents.start + start, np.minimum(extents.start + start + width, extents.stop)
        )
        parts, _, _ = block.within(usable)
        is_usable = np.zeros(block.lengths.sum(), bool)
        for low, high in places_in(block, parts).pairs():
            is_usable[low:high] = True
        is_usable = is_usable.reshape(len(extents), -1)
        values = take(samples, block).reshape(is_usable.shape)
        with np.errstate(invalid="ignore"):
            return np.asarray(values.sum(axis=0, where=is_usable) / is_usable.sum(axis=0))[None]

    return stage(map(means, range(0, extents.lengths[0], width)), 1, staging)


def _eeg_channels(source: Source) -> Integers:
    """In an array or a table that names no kind of channel, every series counts."""
    types = source.series["type"]
    is_eeg = np.asarray(pc.equal(types, "eeg"))
    if not is_eeg.any() and pc.unique(types).to_pylist() == ["misc"]:
        is_eeg = ~is_eeg
    if is_eeg.sum() < 2:
        raise InputError(
            f"--reference needs two or more EEG channels, and it has {is_eeg.sum()}; its types are "
            f"{listing(pc.unique(types).to_pylist())}"
        )
    return np.flatnonzero(is_eeg)


def _named(source: Source, reference: str) -> Integers:
    names, found = source.series["series"].to_pylist(), []
    for name in [reference] if reference in names else reference.split(","):
        if not (matches := matching(names, name.strip())):
            raise InputError(
                f"--reference: it has no channel {name.strip()!r}; give `average`, or one of "
                f"{listing(names, 20)}"
            )
        found += matches
    return np.unique(found)


def _require_one_clock(source: Source, channels: Integers) -> None:
    series, extents = source.series.take(channels), source.extents[channels]
    must_agree = [
        extents.lengths,
        rates_of(series),
        series["unit"].dictionary_encode("encode").indices,
    ]
    if source.clock and extents.lengths.all():
        must_agree += [times for times in source.clock.at(extents.start) if times is not None]
    if source.unrelated or any(len(np.unique(values)) > 1 for values in must_agree):
        raise InputError(
            "--reference needs channels that were sampled together, but "
            f"{listing(series['series'].to_pylist())} differ in start, length, rate or unit"
        )

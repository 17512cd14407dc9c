"""From an input as it was read to the samples that windows are cut from.

The steps come in this order: reference, mains, band and envelope, resampling. Each wraps the
samples of the one before, so nothing is cleaned until it is read. A step's module is imported only
if it is needed, since SciPy's filters take long to import.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.arrow import columns_in
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans
from timearrow.core.wording import listing
from timearrow.io.channels.types import of_types
from timearrow.io.source import Samples, Source, matching_any, rates_of
from timearrow.preprocess.breaks import Unbroken, find_unbroken
from timearrow.preprocess.filtering import Filter, Filtered
from timearrow.preprocess.reference import channels_in_reference, rereference
from timearrow.preprocess.settings import LEAST_RATE_FOR_HUM, InputSettings

if TYPE_CHECKING:
    from timearrow.preprocess.resample import NewAxis


@dataclass(frozen=True)
class Prepared:
    source: Source
    """With the cleaned samples, their clock and the notes on cleaning."""
    series: pa.RecordBatch
    """The rows of the chosen series."""
    bases: Integers
    """Where each chosen series begins on the axis of the cleaned samples."""
    unbroken: Unbroken
    as_read: Spans
    """Where each lay before any resampling. The source's events are on that axis."""
    new_axis: "NewAxis | None" = None
    with_hum: Samples | None = None
    """The samples before hum was taken out, if any was and no other filter followed."""
    high_aliases: Flags | None = None
    """Then for each chosen series, whether its hum has more harmonics than may have been found."""
    as_sampled: "Prepared | None" = None
    """Under `--reference` or `--resample`, the series with nothing but their hum taken out."""
    in_reference: Flags | None = None
    """In `as_sampled`, the series that the reference mixes, which need not have been chosen."""

    def with_source(self, note: str, **changes: Any) -> "Prepared":
        return replace(
            self, source=replace(self.source, notes=(*self.source.notes, note), **changes)
        )

    def with_columns(self, **columns: Any) -> "Prepared":
        arrays = {name: pa.array(values, from_pandas=True) for name, values in columns.items()}
        return replace(self, series=pa.record_batch(columns_in(self.series) | arrays))


def prepare(source: Source, settings: InputSettings, staging: str) -> Prepared:
    chosen = of_types(source.series, _choose_series(source, settings.series), settings.types)
    as_read = prepared = _as_read(source, chosen, settings)
    if settings.reference:
        referenced, unbroken = rereference(source, chosen, as_read.unbroken, settings, staging)
        prepared = replace(as_read, source=referenced, unbroken=unbroken)
    if not len(prepared.unbroken.pieces):
        return prepared
    prepared = _without_hum(prepared, settings.mains, staging)
    if settings.reference:
        prepared = replace(prepared, as_sampled=_unreferenced(as_read, chosen, settings, staging))
    elif settings.resample:
        prepared = replace(prepared, as_sampled=prepared)
    if settings.band or settings.resample:
        prepared = replace(prepared, with_hum=None, high_aliases=None)
    if settings.band:
        prepared = _in_band(prepared, settings.band, settings.envelope, staging)
    if settings.resample:
        prepared = _resampled(prepared, settings.resample, staging)
    return prepared


def _as_read(source: Source, chosen: Integers, settings: InputSettings) -> Prepared:
    series = source.series if len(chosen) == len(source.series) else source.series.take(chosen)
    extents = source.extents[chosen]
    return Prepared(source, series, extents.start, find_unbroken(source, chosen, settings), extents)


def _unreferenced(
    as_read: Prepared, chosen: Integers, settings: InputSettings, staging: str
) -> Prepared:
    """Its hum is sought anew, since a reference cancels the hum that all channels share."""
    mixed = np.union1d(*channels_in_reference(as_read.source, settings))
    if len(needed := np.union1d(chosen, mixed)) > len(chosen):
        as_read = _as_read(as_read.source, needed, settings)
    prepared = _without_hum(as_read, settings.mains, staging)
    return replace(prepared, in_reference=np.isin(needed, mixed))


def _choose_series(source: Source, patterns: Sequence[str]) -> Integers:
    if not len(source.series):
        raise InputError(" ".join(["it holds no series to score.", *source.notes]))
    if not patterns:
        return np.arange(len(source.series))
    names = source.series["series"].to_pylist()
    chosen = matching_any(names, patterns)
    if not len(chosen):
        raise InputError(f"no series matches --series {listing(patterns)}; it has {listing(names)}")
    return chosen


def _without_hum(prepared: Prepared, mains: str, staging: str) -> Prepared:
    """Channels of one type and rate lose the same lines, so that they stay comparable."""
    if mains == "keep":
        return prepared
    forced = None if mains == "auto" else int(mains)
    rates = _known_rates(prepared, "--mains") if forced else rates_of(prepared.series)
    is_fast = rates >= LEAST_RATE_FOR_HUM
    if not is_fast.any():
        return prepared
    from timearrow.preprocess.mains import hum_removal
    from timearrow.preprocess.mains_search import has_high_aliases

    types = prepared.series["type"].dictionary_encode().indices.to_numpy()
    pieces, owners = prepared.unbroken.pieces, prepared.unbroken.series
    samples, filters = prepared.source.samples, list[Filter]()
    which, removed = np.full(len(rates), -1), np.full(len(rates), np.nan)
    high_aliases = np.zeros(len(rates), bool)
    kinds = set(zip(types[is_fast].tolist(), rates[is_fast].tolist(), strict=True))
    for kind, rate in sorted(kinds):
        members = (types == kind) & (rates == rate)
        if not (own := members[owners]).any():
            continue
        if removal := hum_removal(samples, pieces[own], owners[own], rate, forced, staging):
            which[members] = len(filters)
            removed[members] = max(removal.lines, key=lambda line: line.strength).mains
            high_aliases[members] = has_high_aliases(removal.lines, rate)
            filters.append(removal)
    if not filters:
        return prepared
    hertz = " and ".join(f"{hertz:g}" for hertz in np.unique(removed[which >= 0].round()))
    note = f"Mains hum at {hertz} Hz and its harmonics were taken out."
    prepared = _filtered(prepared, filters, which, note, staging).with_columns(
        mains_removed=removed
    )
    return replace(prepared, with_hum=samples, high_aliases=high_aliases)


def _in_band(
    prepared: Prepared, band: tuple[float, float], envelope: bool, staging: str
) -> Prepared:
    from timearrow.preprocess.band import BandPass

    rates, which = np.unique(_known_rates(prepared, "--band"), return_inverse=True)
    filters: list[Filter] = [BandPass(rate, *band, envelope) for rate in rates.tolist()]
    done = "zero-phase band-pass {:g} to {:g} Hz".format(*band) + ", envelope" * envelope
    return _declared(_filtered(prepared, filters, which, f"Filtered: {done}.", staging), done)


def _resampled(prepared: Prepared, wanted: float, staging: str) -> Prepared:
    from timearrow.preprocess.resample import NewAxis, Resampled

    source, old, rates = prepared.source, prepared.unbroken, _known_rates(prepared, "--resample")
    axis = NewAxis.of(prepared.as_read, rates, wanted)
    new = Resampled.of(source.samples, source.clock, axis, old.pieces, old.series, rates, staging)
    pieces, points = axis.spans(old.pieces, old.series), np.diff(axis.bases)
    missing = points - np.bincount(old.series, pieces.lengths, len(points)).astype(np.int64)
    kept = pieces.lengths > 0
    unbroken = Unbroken(pieces[kept], old.series[kept], missing, old.notes)
    distinct, which = np.unique(rates, return_inverse=True)
    steps = pa.array([f"resampled from {rate:.6g} to {wanted:g} Hz" for rate in distinct])
    # A series that already has the rate is left as it is.
    done = steps.take(pa.array(which, mask=axis.up == axis.down))
    note = f"Resampled to {wanted:g} Hz."
    prepared = replace(prepared, bases=axis.bases[:-1], unbroken=unbroken, new_axis=axis)
    prepared = prepared.with_source(note, samples=new, clock=source.clock and new)
    return _declared(prepared.with_columns(points=points, rate=rates * axis.up / axis.down), done)


def _filtered(
    prepared: Prepared, filters: list[Filter], which: Integers, note: str, staging: str
) -> Prepared:
    """`which` holds an index into `filters` for each series, or -1."""
    pieces, which = prepared.unbroken.pieces, which[prepared.unbroken.series]
    samples = prepared.source.samples
    samples = Filtered.of(samples, filters, pieces[which >= 0], which[which >= 0], staging)
    return prepared.with_source(note, samples=samples)


def _declared(prepared: Prepared, done: str | pa.Array) -> Prepared:
    before = prepared.series["declared_filter"]
    joined = pc.coalesce(pc.binary_join_element_wise(before, done, "; "), before, done)
    return prepared.with_columns(declared_filter=joined)


def _known_rates(prepared: Prepared, option: str) -> Floats:
    rates = rates_of(prepared.series)
    unknown = np.isnan(rates)
    # A series of one point has no rate, and no window either way.
    if unknown.all() or (prepared.as_read.lengths[unknown] > 1).any():
        raise InputError(f"{option} needs a sampling rate, which it does not give; set --rate")
    return np.where(unknown, np.nanmax(rates), rates)

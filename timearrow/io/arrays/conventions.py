"""What arrays share with tables: missing codes such as -999, and `--time-direction`."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pyarrow as pa

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.spread import spread
from timearrow.io.missing_codes import EXTREMES, extremes, note_on, without_codes
from timearrow.io.settings import ReadSettings
from timearrow.io.source import Samples, Source, matching_any, take
from timearrow.io.staging.stored_array import blocks_by_task


def without_missing_codes(source: Source, settings: ReadSettings) -> Source:
    """One pass over the chosen series, which also settles whether all values are finite."""
    if "none" in settings.missing:
        return source
    extents, all_finite = source.extents, source.all_finite or not settings.series
    if settings.series:
        extents = extents[matching_any(source.series["series"].to_pylist(), settings.series)]
    found_extremes = np.full((*EXTREMES, len(extents)), np.nan)
    tasks = [
        [Spans.one(*block).within(extents) for block in blocks]
        for blocks in blocks_by_task(extents.merged())
    ]
    for found in spread(partial(_extremes_in, source.samples), tasks):
        for owners, own, is_finite in found:
            found_extremes[..., owners] = np.fmax(found_extremes[..., owners], own)
            all_finite = all_finite and is_finite
    samples, codes = without_codes(source.samples, extents, found_extremes)
    notes = (*source.notes, note_on(codes)) if codes else source.notes
    return replace(source, samples=samples, all_finite=all_finite and not codes, notes=notes)


def _extremes_in(
    samples: Samples, blocks: list[tuple[Spans, Integers, Integers]]
) -> list[tuple[Integers, Floats, bool]]:
    """For each block, its series, their `extremes` in it and whether all its values are finite."""
    found = []
    for parts, _, owners in blocks:
        values = samples.read(first := int(parts.start[0]), int(parts.stop[-1]))
        own = extremes(values[None], parts.start - first)[:, :, 0]
        found.append((owners, own, bool(np.isfinite(values).all())))
    return found


@dataclass(frozen=True)
class Reversed:
    """Each series from its last sample to its first."""

    samples: Samples
    extents: Spans

    def read(self, start: int, stop: int) -> Floats:
        parts, _, owners = Spans.one(start, stop).within(self.extents)
        mirror = self.extents.start[owners] + self.extents.stop[owners]
        last_first = Spans((mirror - parts.stop)[::-1], (mirror - parts.start)[::-1])
        return take(self.samples, last_first)[::-1].copy()


def oldest_first(source: Source, settings: ReadSettings) -> Source:
    """For series with no times, whose order only `--time-direction` can tell."""
    if settings.time_direction != "backward":
        return source
    source = source.with_column("time_order", pa.repeat("newest_first", len(source.series)))
    notes = (*source.notes, "The values were newest first, and were turned round.")
    return replace(source, samples=Reversed(source.samples, source.extents), notes=notes)

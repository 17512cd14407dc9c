"""Codes such as -999, which are missing values where they lie far outside a series' others."""

from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.wording import listing
from timearrow.io.source import Samples
from timearrow.io.spans import Spans

_NINES = [float(f"{'9' * whole}.{'9' * rest}") for whole in range(2, 11) for rest in range(5)]
_OTHERS = [6999, 7999, 9990, 99990, 1e20, 1e30, 1e31, 1e36, 9.96921e36, 9.969209968386869e36]
_WRITTEN = np.array([*_NINES, *_OTHERS, *np.negative([*_NINES, *_OTHERS, 9.9, 9.99, 9.999])])
# -999.9 is another number once it has been stored in 32 bits, unless that is a round one.
_CODES = np.union1d(
    _WRITTEN, [code for code in _WRITTEN.astype(np.float32) if code % 10 or abs(code) > 1e19]
)
_FAR = 2  # times as far from zero as any other value on that side


def is_code(values: Floats) -> Flags:
    return np.asarray(_CODES.take(_CODES.searchsorted(values), mode="clip") == values)


def reach(values: Floats, starts: Integers) -> Floats:
    """How far each run of each column goes below and above zero: with codes, and without."""

    def extremes(rows: Floats) -> Floats:
        found = [-np.fmin.reduceat(rows, starts, axis=1), np.fmax.reduceat(rows, starts, axis=1)]
        return np.fmax(found, 0)

    inner = outer = extremes(values)
    if (coded := (is_code(-outer[0]) | is_code(outer[1])).any(axis=1)).any():
        inner = outer.copy()
        inner[:, coded] = extremes(np.where(is_code(values[coded]), np.nan, values[coded]))
    return np.stack([outer, inner])


@dataclass(frozen=True)
class WithoutCodes:
    """Samples in which the values beyond some series' bounds, all of them codes, are NaN."""

    samples: Samples
    extents: Spans
    bounds: Floats
    """For each of those series, how far below and how far above zero a value may lie."""

    def read(self, start: int, stop: int) -> Floats:
        values = self.samples.read(start, stop)
        parts, _, owners = Spans.one(start, stop).within(self.extents)
        places, (below, above) = (
            parts.positions() - start,
            self.bounds[:, owners.repeat(parts.lengths)],
        )
        values[places[(values[places] < -below) | (values[places] > above)]] = np.nan
        return values


def without_codes(samples: Samples, extents: Spans, reached: Floats) -> tuple[Samples, list[float]]:
    """The samples and the codes that they now lack, given the `reach` of each series."""
    outer, inner = reached.reshape(2, 2, -1)
    is_far = outer > _FAR * inner
    if not len(coded := np.flatnonzero(is_far.any(axis=0))):
        return samples, []
    codes = np.unique(np.concatenate([-outer[0, is_far[0]], outer[1, is_far[1]]]))
    return WithoutCodes(samples, extents[coded], _FAR * inner[:, coded]), codes.tolist()


def note_on(codes: list[float]) -> str:
    return (
        f"Took {listing([f'{code:.10g}' for code in codes])}, far outside the other values, "
        "as missing; --missing none keeps such codes."
    )

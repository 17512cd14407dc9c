"""Codes such as -999, which are missing values where they lie far outside a series' others."""

from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.wording import listing
from timearrow.io.source import Samples

# 99.9, 99, 9999, 99900 and 9.99e33, but not 990 or 9.99. Below zero, -9.9 is one too.
_NINES = np.array(
    [float(f"{'9' * n}e{power}") for n in range(2, 11) for power in range(-6, 36 if n > 2 else 1)]
)
_OTHERS = [6999, 7999, 1e20, 1e30, 1e31, 1e34, 1e35, 1e36, 9.96921e36, 9.969209968386869e36]
_OTHERS += [3.4e38, 3.402823e38, 3.4028235e38, float(np.finfo(np.float32).max)]
_NEGATIVE = [-9, -998, -999.25, -7777, -8888, -9997, -9998, -32767, -32768]
_WRITTEN = np.concatenate(
    [_NINES[_NINES > 9.99], -_NINES[_NINES > 9], _OTHERS, np.negative(_OTHERS), _NEGATIVE]
)
_IN_32_BITS = _WRITTEN[abs(_WRITTEN) < 1e38].astype(np.float32)
# -999.9 is another number once it has been stored in 32 bits. 99999999 is then just a round one.
_CODES = np.union1d(_WRITTEN, _IN_32_BITS[(_IN_32_BITS % 10 != 0) | (abs(_IN_32_BITS) > 1e19)])


def is_code(values: Floats) -> Flags:
    return _CODES.take(_CODES.searchsorted(values), mode="clip") == values


def extremes(values: Floats, starts: Integers) -> Floats:
    """[with codes or without, low or high, row, run]: the extremes of runs that begin at `starts`.

    The low one is negated, so that a maximum combines both.
    """

    def ends(rows: Floats) -> Floats:
        least, most = (end.reduceat(rows, starts, axis=1) for end in (np.fmin, np.fmax))
        return np.array([-least, most])

    outer = ends(values)
    found = np.array([outer, outer])
    if (coded := (is_code(-outer[0]) | is_code(outer[1])).any(axis=1)).any():
        found[1][:, coded] = ends(np.where(is_code(values[coded]), np.nan, values[coded]))
    return found


@dataclass(frozen=True)
class WithoutCodes:
    """Samples in which the values beyond some series' bounds, all of them codes, are NaN."""

    samples: Samples
    extents: Spans
    bounds: Floats
    """[low or high, series]: the values that each may take, with the low bound negated."""

    def read(self, start: int, stop: int) -> Floats:
        values = self.samples.read(start, stop)
        parts, _, owners = Spans.one(start, stop).within(self.extents)
        places, (below, above) = parts.positions() - start, self.bounds[:, owners[parts.owners()]]
        values[places[(values[places] < -below) | (values[places] > above)]] = np.nan
        return values


def without_codes(samples: Samples, extents: Spans, found: Floats) -> tuple[Samples, list[float]]:
    """The samples and the codes that they now lack, given the `extremes` of each series.

    A code counts as missing if it is over twice as far from zero as any other value on its side. It
    also does if it is under half as far as any of them, and further from them than their range.
    """
    outer, inner = found.reshape(2, 2, -1)
    if np.array_equal(outer, inner, equal_nan=True):
        return samples, []
    inward = np.minimum(np.maximum(inner / 2, inner + inner.sum(axis=0)), 0)
    bounds = np.where(np.isnan(inner), -np.inf, np.where(inner > 0, 2 * inner, inward))
    bounds[0, (outer[0] == 9) & (inner[0] >= 1)] = np.inf  # among negative values, -9 is one too
    coded = np.flatnonzero((is_far := outer > bounds).any(axis=0))
    codes = np.union1d(-outer[0, is_far[0]], outer[1, is_far[1]]).tolist()
    return WithoutCodes(samples, extents[coded], bounds[:, coded]) if codes else samples, codes


def note_on(codes: list[float]) -> str:
    return (
        f"Took {listing([f'{code:.10g}' for code in codes])}, far outside the other values, "
        "as missing; --missing none keeps such codes."
    )

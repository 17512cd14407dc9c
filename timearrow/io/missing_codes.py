"""Codes such as -999, which are missing values where they lie far outside a series' others."""

from dataclasses import dataclass

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans
from timearrow.core.wording import listing
from timearrow.io.source import Samples
from timearrow.io.staging.stored_array import BLOCK_VALUES

# 99.9, 99, 9999, 99900 and 9.99e33, but not 990 or 9.99. Below zero, -9.9 is one too.
_NINES = np.array(
    [float(f"{'9' * n}e{power}") for n in range(2, 11) for power in range(-6, 36 if n > 2 else 1)]
)
_OTHERS = [6999, 7999, 1e20, 1e30, 1e31, 1e34, 1e35, 1e36, 9.96921e36, 9.969209968386869e36]
_OTHERS += [3.4e38, 3.402823e38, 3.4028235e38, float(np.finfo(np.float32).max)]
_NEGATIVE = [-9, -998, -999.25, -7777, -8888, -9997, -9998, -32767, -32768, -(2**31)]
_WRITTEN = np.concatenate(
    [_NINES[_NINES > 9.99], -_NINES[_NINES > 9], _OTHERS, np.negative(_OTHERS), _NEGATIVE]
)
_IN_32_BITS = _WRITTEN[abs(_WRITTEN) < 1e38].astype(np.float32)
# -999.9 is another number once it has been stored in 32 bits. 99999999 is then just a round one.
_CODES = np.union1d(_WRITTEN, _IN_32_BITS[(_IN_32_BITS % 10 != 0) | (abs(_IN_32_BITS) > 1e19)])
# The largest integers of 16 and 32 bits. A signal that is clipped has them too, and then has values
# on the way there, so they must lie this many times further out than any other.
_LARGEST, _LARGEST_FACTOR = [2.0**15 - 1, 2.0**16 - 1, 2.0**31 - 1, 2.0**32 - 1], 4
# With -1, they are doubtful: ordinary values as often as codes.
_ALL = np.union1d(_CODES, [-1, *_LARGEST])
# Above the least other value, a range as wide as its distance from -1 must hold so many different
# values: the first number if -1 occurs that often, and else the second.
_FEW_VALUES, _MANY_VALUES = 5, 20
# Among values that begin below 1, it is an outcome if this share of the steps lead to or from it.
_OUTCOME_SWITCHES = 1 / 3
# The shape of one series' `extremes`, and the factors that make values of them.
EXTREMES, _SIGNS = (3, 2), np.array([-1, 1])[:, None, None]


def is_code(values: Floats) -> Flags:
    return _is_among(values, _CODES)


def _is_among(values: Floats, codes: Floats) -> Flags:
    return codes.take(codes.searchsorted(values), mode="clip") == values


def extremes(values: Floats, starts: Integers) -> Floats:
    """[kind, low or high, row, run]: the extremes of runs that begin at `starts`.

    The three kinds are of all values, of those that are no codes, and of those that are not
    doubtful either. The low one is negated, so that a maximum combines both.
    """

    def ends(rows: Floats) -> Floats:
        least, most = (end.reduceat(rows, starts, axis=1) for end in (np.fmin, np.fmax))
        return np.array([-least, most])

    found = np.array([ends(values)] * EXTREMES[0])
    if not _is_among(found[0] * _SIGNS, _ALL).any():
        return found
    for kind, codes in (1, _CODES), (2, _ALL):
        coded = _is_among(found[kind] * _SIGNS, codes).any(axis=(0, 2))
        others = np.where(_is_among(values[coded], codes), np.nan, values[coded])
        found[kind:, :, coded] = ends(others)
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
    Doubtful codes need more.
    """
    outer, inner, plain = found.reshape(*EXTREMES, -1)
    if np.array_equal(outer, plain, equal_nan=True):
        return samples, []
    inward = np.minimum(np.maximum(inner / 2, inner + inner.sum(axis=0)), 0)
    bounds = np.where(np.isnan(inner), -np.inf, np.where(inner > 0, 2 * inner, inward))
    bounds[0, (outer[0] == 9) & (inner[0] >= 1)] = np.inf  # among negative values, -9 is one too

    varies, has_largest = plain.sum(axis=0) > 0, np.isin(inner[1], _LARGEST)
    bounds[0, has_largest & ~varies & (outer[0] >= inner[1])] = np.inf  # a full-scale square wave
    sizes = plain.max(axis=0)
    is_far = has_largest & varies & (inner[1] > _LARGEST_FACTOR * sizes)
    bounds[1, is_far] = 2 * sizes[is_far]
    for series in np.flatnonzero((inner[0] == 1) & (plain[0] <= 0) & varies):
        if _minus_one_stands_apart(samples, extents[np.array([series])], -plain[0, series]):
            bounds[0, series] = 0

    coded = np.flatnonzero((outer > bounds).any(axis=0))
    codes = np.union1d(*((each * _SIGNS[:, 0])[each > bounds] for each in (outer, inner))).tolist()
    return WithoutCodes(samples, extents[coded], bounds[:, coded]) if codes else samples, codes


def _minus_one_stands_apart(samples: Samples, extent: Spans, least: float) -> bool:
    """Whether the other values, of which none is negative, are too dense to skip to it by chance.

    Whole numbers that reach 0 are not, nor are the logarithms of counts with a tenth added.
    Nor does -1 stand apart if it comes and goes all the time, as a lost stake does among returns.
    """
    gap, count, switches, near = least + 1, 0, 0, np.empty(0)
    for start in range(extent.start[0], extent.stop[0], BLOCK_VALUES):
        values = samples.read(start, min(start + BLOCK_VALUES, extent.stop[0]))
        count += int(np.count_nonzero(values == -1))
        switches += int(np.count_nonzero(np.diff(values == -1)))
        near = np.union1d(near, values[(values >= least) & (values <= least + gap)])[:_MANY_VALUES]
    if least < 1 and switches > _OUTCOME_SWITCHES * extent.lengths[0]:
        return False
    is_dense = len(near) >= (_FEW_VALUES if count >= _FEW_VALUES else _MANY_VALUES)
    return is_dense and bool(near[1] - near[0] <= gap / (_FEW_VALUES - 1))


def note_on(codes: list[float]) -> str:
    return (
        f"Took {listing([f'{code:.10g}' for code in codes])}, far outside the other values, "
        "as missing; --missing none keeps such codes."
    )

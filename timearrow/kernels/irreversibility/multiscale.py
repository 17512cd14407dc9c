"""Bounded features that change sign when a window is reversed, at several time scales.

Each is a product of things seen looking back from a point, less the same product looking ahead.
So for a reversible process each has mean zero, whatever its distribution or spectrum.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, writes
from timearrow.kernels.residuals.embedding import WAVES_SHAPE, max_frequencies
from timearrow.kernels.residuals.witness import witness_terms
from timearrow.kernels.simd.algebra import burg_step, dot, mean, squash, standardise

# A scale is used only if the window is this many times as long. Blocks then hardly overlap.
_POINTS_PER_SCALE = 24
_MAX_AR_ORDER = 10
# A variance this small, in a standardised window, is rounding.
_TINY = 1e-20
# So is a difference this small.
_SAME = 1e-7


@entry(VALUES, OFFSETS, writes(types.float64, 4), writes(types.float64, 3))
def sum_odd_features(values: Floats, offsets: Integers, sums: Floats, spreads: Floats) -> None:
    """Fill `sums[window, level, feature, block]`, which add up to a mean in units of `spreads`.

    Level k is the moving average of 2^k points. Levels that do not fit are left as they were.
    """
    waves = np.zeros(WAVES_SHAPE, np.float32)
    for window in range(len(sums)):
        x = values[offsets[window] : offsets[window + 1]]
        n = len(x)
        y, rows = np.empty(n), np.empty((9, n))
        work, spectrum = np.empty((3, 2 * n)), np.empty((max_frequencies(n), 2))
        _dither(x, y)
        for level in range(sums.shape[1]):
            scale = 1 << level
            if level and n < _POINTS_PER_SCALE * scale:
                break
            # An average keeps only every (scale / 2)th point, so one scale is then two of them.
            stride, lag = max(scale // 2, 1), min(scale, 2)
            if level:
                y = y[: _coarsen(y, min(stride, 2))]
            order = min(max(int(math.sqrt(n / scale) / 3.2), 1), _MAX_AR_ORDER)
            _whiten(y, lag, order, rows[0], rows[1])
            shared = slice(order * lag, len(y) - order * lag)
            forward, backward = rows[0, shared], rows[1, shared]
            standardise(forward)
            standardise(backward)

            out, spread, span = sums[window, level], spreads[window, level], n / stride
            _sum_shapes(y, forward, backward, lag, span, rows[2:], out, spread)
            count = len(forward)
            mirrored = rows[2, :count]
            for t in range(count):
                mirrored[t] = backward[count - 1 - t]
            witness_terms(forward, mirrored, work, waves, spectrum)
            spread[-1] = _sum_blocks(work[0, :count], span, out[-1])


@kernel
def _dither(x: Floats, out: Floats) -> None:
    """Spread each value over the grid step that it was rounded to, which is tiny if there is none.

    The rounding errors of a smooth oscillation form patterns, which would pass for an arrow.
    """
    grid, polarity = 1.0, 0.0
    for t in range(2, len(x)):
        step, bend = x[t] - x[t - 1], x[t] - 2.0 * x[t - 1] + x[t - 2]
        for gap in (abs(step), abs(bend)):
            if _SAME < gap < grid:
                grid = gap
        if polarity == 0.0 and abs(step) > _SAME:
            polarity = math.copysign(1.0, step)
    state = 1
    for t in range(len(x)):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF  # A congruential generator.
        out[t] = x[t] + polarity * grid * (state / 2**32 - 0.5)


@kernel
def _coarsen(y: Floats, gap: int) -> int:
    """Average points `gap` apart, keeping one average in `gap`. Returns how many there are."""
    count = (len(y) - 1) // gap
    for t in range(count):
        y[t] = 0.5 * (y[gap * t] + y[gap * t + gap])
    return count


@kernel
def _whiten(y: Floats, lag: int, order: int, ahead: Floats, behind: Floats) -> None:
    """The residuals in each direction of Burg's AR fit on multiples of `lag`."""
    m, centre = len(y), mean(y)
    for t in range(m):
        ahead[t] = behind[t] = y[t] - centre
    for k in range(1, order + 1):
        burg_step(ahead[k * lag : m], behind[: m - k * lag])


@kernel
def _sum_shapes(
    y: Floats,
    f: Floats,
    b: Floats,
    lag: int,
    span: float,
    rows: Floats,
    out: Floats,
    spread: Floats,
) -> None:
    """The features of steps, levels and the residuals f and b. A name ending in 2 is a square."""
    m, centre = len(y), mean(y)
    level, level2, step, step2 = rows[0, :m], rows[1, :m], rows[2, : m - lag], rows[3, : m - lag]
    for t in range(m):
        level[t] = y[t] - centre
    later = y[lag:]
    for t in range(m - lag):
        step[t] = later[t] - y[t]
    _bound(level, level, level2)
    _bound(step, step, step2)

    # At each point: the step into it, the step out of it, and its level.
    into, onward, into2, onward2 = step, step[lag:], step2, step2[lag:]
    here, here2 = level[lag:], level2[lag:]
    terms = rows[4, : m - 2 * lag]
    for k in range(4):
        for t in range(len(terms)):
            p, q, growth = into[t], onward[t], onward2[t] - into2[t]
            weight = p * q if k == 1 else here[t] if k == 2 else here2[t]
            terms[t] = p * q * (p + q) if k == 0 else growth * weight
        spread[k] = _sum_blocks(terms, span, out[k])

    count = len(f)
    f1, f2, b1, b2 = rows[2, :count], rows[3, :count], rows[5, :count], rows[6, :count]
    terms = rows[4, :count]
    _bound(f, f1, f2)
    _bound(b, b1, b2)
    first = (m - count) // 2
    for k in range(4, 7):
        ahead, behind = (f1, b1) if k == 4 else (f2, b2)
        neighbour = level if k == 5 else level2
        before, after = neighbour[first - lag :], neighbour[first + lag :]
        for t in range(count):
            terms[t] = ahead[t] * before[t] - behind[t] * after[t]
        spread[k] = _sum_blocks(terms, span, out[k])


@kernel
def _bound(x: Floats, out: Floats, square: Floats) -> None:
    """Squash x into `out`, and fill `square` with the centred square of that."""
    squash(x, square)
    centre = dot(square, square) / len(x)
    for t in range(len(x)):
        out[t], square[t] = square[t], square[t] * square[t] - centre


@kernel
def _sum_blocks(terms: Floats, span: float, sums: Floats) -> float:
    """Sum terms that lie in the middle of a span, over equal blocks of it. Returns their RMS."""
    mean_square = dot(terms, terms) / len(terms)
    if not mean_square > _TINY:  # NaN too: a moving average can leave a constant.
        return 0.0
    root_mean_square = math.sqrt(mean_square)
    margin, width, start = (span - len(terms)) / 2, span / len(sums), 0
    for block in range(len(sums)):
        stop = min(max(int((block + 1) * width - margin + 0.5), 0), len(terms))
        total = 0.0
        for t in range(start, stop):
            total += terms[np.uint64(t)]  # Unsigned, so that no test for wrapping slows the loop.
        sums[block], start = total / (span * root_mean_square), stop
    return root_mean_square

"""Bounded features that change sign when a window is reversed, at several time scales.

Each is a product of things seen looking back from a point, less the same product looking ahead.
So for a reversible process each has mean zero, whatever its distribution or spectrum.

The test also needs a feature's sums over distant blocks to be uncorrelated. Two things would tie
them together in a slow signal: the level, which drifts, and any part of a term that telescopes,
g(t + 1) - g(t), whose sums cancel from block to block. So `local` features measure the level from
a moving average, and have their regression on three such differences taken out.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, inlined, kernel, reads, writes
from timearrow.kernels.residuals.embedding import WAVES_SHAPE, max_frequencies
from timearrow.kernels.residuals.witness import witness_terms
from timearrow.kernels.simd.algebra import (
    burg_step,
    dot,
    first_lanes,
    longest,
    mean,
    padded,
    squash,
    standardise,
)
from timearrow.kernels.simd.lanes import DOUBLES, WIDTH, as_type, total_of
from timearrow.kernels.simd.memory import aligned_zeros, lanes_at

_MAX_AR_ORDER = 10
# The average from which a local level is measured reaches so many samples to each side, or so many
# scales if that is more.
_LEVEL_SAMPLES, _LEVEL_SCALES = 24, 2
# In a window shorter than this, the regression is overfitted, and only part of it is taken out.
_FULL_REGRESSION_POINTS = 160
# A variance this small, in a standardised window, is rounding.
_TINY = 1e-20
# The rows of scratch space. A name ending in 2 is a centred square.
_LEVEL, _LEVEL2, _STEP, _STEP2, _TERMS, _BACK, _BACK2, _CONTROLS = range(8)
_ROWS = _CONTROLS + 3


@entry(
    VALUES,
    OFFSETS,
    reads(types.int64, 2),
    types.boolean,
    writes(types.float64, 4),
    writes(types.float64, 3),
    writes(types.float64, 2),
)
def sum_odd_features(
    values: Floats,
    offsets: Integers,
    scales: Integers,
    local: bool,
    sums: Floats,
    spreads: Floats,
    smoothness: Floats,
) -> None:
    """Fill `sums[window, scale, feature, block]`, which add up to a mean in units of `spreads`.

    A scale is the length of a moving average. Where `scales[window, scale]` is 0, nothing is
    filled. `smoothness` is indexed alike, and gets the samples over which steps stay alike.
    """
    waves = aligned_zeros(WAVES_SHAPE, np.float32)
    room = padded(longest(offsets) + 1) + 8  # An odd number of cache lines.
    totals, averages = np.empty(room), aligned_zeros((3, room), np.float64)
    rows, work = aligned_zeros((_ROWS, room), np.float64), aligned_zeros((3, 2 * room), np.float64)
    spectrum = np.empty((max_frequencies(room), 2))
    for window in range(len(sums)):
        x = values[offsets[window] : offsets[window + 1]]
        n = len(x)
        _accumulate(x, totals)
        share = min(n / _FULL_REGRESSION_POINTS, 1.0) if local else 0.0
        for k in range(scales.shape[1]):
            scale = scales[window, k]
            if scale == 0:
                continue
            # An average is kept every half a scale, so one scale is then two of them.
            stride, lag = max(scale / 2, 1.0), min(scale, 2)
            m, span = int((n - scale) / stride) + 1, n / stride
            y, ahead, behind = averages[0, :m], averages[1, :m], averages[2, :m]
            _average(x, totals, scale, stride, y)
            order = min(max(int(math.sqrt(n / scale) / 3.2), 1), _MAX_AR_ORDER)
            _whiten(y, lag, order, ahead, behind)
            edge = order * lag
            forward, backward = ahead[edge : m - edge], behind[edge : m - edge]

            reach = max(int(_LEVEL_SAMPLES / stride), _LEVEL_SCALES * lag) if local else 0
            smoothness[window, k] = scale * _levels_and_steps(y, lag, reach, rows, work[0])
            _fill_controls(y, lag, share, rows)
            if not local:
                standardise(forward)
                standardise(backward)
            out, spread = sums[window, k], spreads[window, k]
            _sum_shapes(m, forward, backward, lag, span, rows, out, spread)

            count = len(forward)
            mirrored = rows[_BACK, :count]
            for t in range(count):
                mirrored[t] = backward[count - 1 - t]
            standardise(forward)
            standardise(mirrored)
            witness_terms(forward, mirrored, work, waves, spectrum[: max_frequencies(n)])
            terms = work[0, :count]
            spread[-1] = _sum_blocks(terms, dot(terms, terms) / count, span, out[-1])


@kernel
def _accumulate(x: Floats, totals: Floats) -> None:
    total = totals[0] = 0.0
    for t in range(len(x)):
        total = totals[t + 1] = total + x[t]


@kernel
def _average(x: Floats, totals: Floats, scale: int, stride: float, out: Floats) -> None:
    ends = totals[scale:]
    for t in range(len(out)):
        start = t if stride == 1 else np.uint32(t * stride)
        out[t] = x[t] if scale == 1 else (ends[np.uint64(start)] - totals[np.uint64(start)]) / scale


@inlined
def _whiten(y: Floats, lag: int, order: int, ahead: Floats, behind: Floats) -> None:
    """The residuals in each direction of Burg's AR fit on multiples of `lag`."""
    m, centre = len(y), mean(y)
    for t in range(m):
        ahead[t] = behind[t] = y[t] - centre
    for k in range(1, order + 1):
        burg_step(ahead[k * lag : m], behind[: m - k * lag])


@kernel
def _levels_and_steps(y: Floats, lag: int, reach: int, rows: Floats, totals: Floats) -> float:
    """Fill their bounded rows. Returns the mean size of a step over that of its change."""
    m, centre = len(y), mean(y)
    level, level2 = rows[_LEVEL, :m], rows[_LEVEL2, :m]
    step, step2 = rows[_STEP, : m - lag], rows[_STEP2, : m - lag]
    if reach:
        _accumulate(y, totals)
        whole = max(m - 2 * reach, 0)
        middle, inner, ends = y[reach:], level[reach:], totals[2 * reach + 1 :]
        for t in range(whole):
            inner[t] = middle[t] - (ends[t] - totals[t]) / (2 * reach + 1)
        for k in range(m - whole):
            t = k if k < reach else k + whole
            start, stop = np.uint64(max(t - reach, 0)), np.uint64(min(t + reach + 1, m))
            level[np.uint64(t)] = y[np.uint64(t)] - (totals[stop] - totals[start]) / (stop - start)
    else:
        for t in range(m):
            level[t] = y[t] - centre
    later, onward = y[lag:], step[lag:]
    for t in range(m - lag):
        step[t] = later[t] - y[t]
    steps, bends = 0.0, _TINY
    for t in range(m - 2 * lag):
        steps, bends = steps + abs(step[t] + onward[t]) / 2, bends + abs(onward[t] - step[t])
    _bound(level, level, level2)
    _bound(step, step, step2)
    return steps / bends


@kernel
def _fill_controls(y: Floats, lag: int, share: float, rows: Floats) -> None:
    """Three orthogonal differences, each with `share` as its sum of squares."""
    controls, count = rows[_CONTROLS:], len(y) - 2 * lag
    _difference(y, 2 * lag, controls[0, :count])
    _difference(rows[_LEVEL2], 2 * lag, controls[1, :count])
    _difference(rows[_STEP2], lag, controls[2, :count])
    for i in range(len(controls)):
        control = controls[i, :count]
        for j in range(i):
            earlier = controls[j, :count]
            slope = dot(control, earlier) / (share + _TINY)
            for t in range(count):
                control[t] -= slope * earlier[t]
        size = dot(control, control)
        factor = math.sqrt(share / size) if size > _TINY else 0.0
        for t in range(count):
            control[t] *= factor


@kernel
def _difference(x: Floats, lag: int, out: Floats) -> None:
    later = x[lag:]
    for t in range(len(out)):
        out[t] = later[t] - x[t]


@kernel
def _sum_shapes(
    m: int, f: Floats, b: Floats, lag: int, span: float, rows: Floats, out: Floats, spread: Floats
) -> None:
    """The features of the steps and levels of m points, and of their residuals f and b."""
    level, level2, controls = rows[_LEVEL], rows[_LEVEL2], rows[_CONTROLS:]
    # At each point: the step into it, the step out of it, and its level.
    into, onward, into2, onward2 = rows[_STEP], rows[_STEP, lag:], rows[_STEP2], rows[_STEP2, lag:]
    here, here2 = level[lag:], level2[lag:]
    terms = rows[_TERMS, : m - 2 * lag]
    for k in range(4):
        for t in range(len(terms)):
            p, q, growth = into[t], onward[t], onward2[t] - into2[t]
            weight = p * q if k == 1 else here[t] if k == 2 else here2[t]
            terms[t] = p * q * (p + q) if k == 0 else growth * weight
        spread[k] = _sum_blocks(terms, _take_out(terms, controls, 0), span, out[k])

    count = len(f)
    f1, f2 = rows[_STEP, :count], rows[_STEP2, :count]
    b1, b2, terms = rows[_BACK, :count], rows[_BACK2, :count], rows[_TERMS, :count]
    _bound(f, f1, f2)
    _bound(b, b1, b2)
    first = (m - count) // 2
    for k in range(4, 7):
        ahead, behind = (f1, b1) if k == 4 else (f2, b2)
        neighbour = level if k == 5 else level2
        before, after = neighbour[first - lag :], neighbour[first + lag :]
        for t in range(count):
            terms[t] = ahead[t] * before[t] - behind[t] * after[t]
        spread[k] = _sum_blocks(terms, _take_out(terms, controls, first - lag), span, out[k])


@kernel
def _take_out(terms: Floats, controls: Floats, first: int) -> float:
    """Subtract the projection on the three controls. Returns the mean square before that."""
    u, v, w = controls[0, first:], controls[1, first:], controls[2, first:]
    a = b = c = squares = 0.0
    for t in range(len(terms)):
        term = terms[t]
        a, b, c, squares = a + term * u[t], b + term * v[t], c + term * w[t], squares + term * term
    for t in range(len(terms)):
        terms[t] -= a * u[t] + b * v[t] + c * w[t]
    return squares / len(terms)


@kernel
def _bound(x: Floats, out: Floats, square: Floats) -> None:
    """Squash x into `out`, and fill `square` with the centred square of that."""
    squash(x, square)
    centre = dot(square, square) / len(x)
    for t in range(len(x)):
        out[t], square[t] = square[t], square[t] * square[t] - centre


@kernel
def _sum_blocks(terms: Floats, mean_square: float, span: float, sums: Floats) -> float:
    """Sum terms that lie in the middle of a span, over equal blocks of it. Returns their unit.

    It reads up to a block and a vector past their end.
    """
    if not mean_square > _TINY:  # NaN too: a moving average can leave a constant.
        return 0.0
    root_mean_square = math.sqrt(mean_square)
    margin, width, start = (span - len(terms)) / 2, span / len(sums), 0
    unit = 1.0 / (span * root_mean_square)
    for block in range(len(sums)):
        stop = min(max(int((block + 1) * width - margin + 0.5), 0), len(terms))
        total = as_type(0.0, DOUBLES)
        # The same number of steps in every block, so that their end is not mispredicted.
        for t in range(0, int(width) + 2, WIDTH):
            total += first_lanes(lanes_at(terms, start + t, DOUBLES), stop - start - t)
        sums[block], start = unit * total_of(total), stop
    return root_mean_square

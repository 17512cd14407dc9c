"""The general model's features of each window, at time scales of 1, 2, 4 and more samples.

At scale s the window is averaged over s samples, and a lag is s samples. Above scale 1 two values
are kept for each lag. A long window is cut into segments, whose features are averaged.
"""

import numpy as np
from numba import types
from numpy import float32

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, VALUES, entry, kernel, reads, writes
from timearrow.kernels.model.signals import (
    LEVEL,
    LONG_ORDER,
    MARGIN,
    ROWS,
    SHAPES,
    SHORT,
    SHORT_B,
    SIGNALS,
    derive_signals,
)
from timearrow.kernels.simd.algebra import longest, padded
from timearrow.kernels.simd.lanes import (
    SINGLE_WIDTH,
    SINGLES,
    Lanes,
    as_type,
    if_above,
    lane,
    total_of,
)
from timearrow.kernels.simd.memory import aligned_zeros, lanes_at, put_lanes, stack_lanes, totals_at

SCALES = 9
# In lags: the least that a scale needs, and the most that is treated as one stationary segment.
SHORTEST, LONGEST = 12, 1024
# A segment's measures are its signals' shapes, then these, then the lagged products.
REFLECTIONS = SIGNALS * SHAPES
CURVE, CURVE_B, SEGMENT_LENGTH = range(REFLECTIONS + LONG_ORDER, REFLECTIONS + LONG_ORDER + 3)
PRODUCTS = SEGMENT_LENGTH + 1

_KNOTS = 10


@entry(
    VALUES,
    OFFSETS,
    reads(types.int64, 2),
    reads(types.int64, 2),
    writes(types.float32, 3),
    writes(types.float32, 2),
)
def describe_scales(
    values: Floats,
    offsets: Integers,
    products: Integers,
    terms: Integers,
    features: Singles,
    spans: Singles,
) -> None:
    """Add to `features[window, scale]`, and set `spans[window, scale]`, its length in lags.

    The windows are standardised. Each of the `products` is two rows of signals and the second's
    lag. Each of the `terms` makes a feature: one measure, plus another times a sign.
    """
    series = aligned_zeros((4, padded(longest(offsets))), float32)
    # An odd number of cache lines, so that the rows do not compete for the same few sets.
    width = (min(series.shape[1], 2 * LONGEST) + 2 * MARGIN) | 16
    work, rows = aligned_zeros((3, width), float32), aligned_zeros((ROWS, width), float32)
    measures = np.empty(PRODUCTS + padded(len(products)), float32)
    signs = np.empty(len(terms), float32)
    for k in range(len(terms)):
        signs[k] = terms[k, 2]
    shapes = measures[:REFLECTIONS].reshape(SIGNALS, SHAPES)

    for window in range(len(spans)):
        given = values[offsets[window] : offsets[window + 1]]
        n = len(given)
        x, envelope, spare, other = series[0], series[1], series[2], series[3]
        for t in range(n):
            x[t], envelope[t] = given[t], 0
        for scale in range(SCALES):
            unit = 2 if scale else 1
            if n < SHORTEST * unit:
                break
            if scale == 0:
                _add_detail(x[:n], 1, float32(1), envelope)
            count = (n - 1) // (LONGEST * unit) + 1
            out = features[window, scale]
            for segment in range(count):
                start, stop = segment * n // count, (segment + 1) * n // count
                reflections = measures[REFLECTIONS:CURVE]
                derive_signals(
                    x[start:stop], envelope[start:stop], unit, work, rows, shapes, reflections
                )
                _measure(rows, stop - start, unit, products, work[0], measures)
                for k in range(len(terms)):
                    own, mirror = measures[np.uint64(terms[k, 0])], measures[np.uint64(terms[k, 1])]
                    out[k] += (own + signs[k] * mirror) / float32(count)
            spans[window, scale] = n / unit
            if scale:
                # A random walk's detail grows with the scale, and must not drown the finest.
                _add_detail(x[:n], unit, float32(0.5**scale), envelope)
            _coarsen(envelope[:n], unit, other)
            n = _coarsen(x[:n], unit, spare)
            x, envelope, spare, other = spare, other, x, envelope


@kernel
def _add_detail(x: Singles, unit: int, weight: float32, envelope: Singles) -> None:
    """Add the size of the second difference, which at each end repeats its last value."""
    n = len(x)
    middle, after, inner = x[unit:], x[2 * unit :], envelope[unit:]
    for t in range(n - 2 * unit):
        inner[t] += weight * abs((middle[t] - x[t]) + (middle[t] - after[t]))
    for t in range(unit):
        envelope[t], envelope[n - 1 - t] = envelope[unit], envelope[n - 1 - unit]


@kernel
def _coarsen(x: Singles, unit: int, out: Singles) -> int:
    """Average over twice as many samples, keep two values for each new lag, and count them."""
    count = (len(x) - 1) // unit
    later = x[unit:]
    for t in range(count):
        out[t] = (x[t * unit] + later[t * unit]) * float32(0.5)
    return count


@kernel
def _measure(
    rows: Singles, n: int, unit: int, products: Integers, spare: Singles, measures: Singles
) -> None:
    each, width, out = float32(1 / n), rows.shape[1], measures[PRODUCTS:]
    sums = stack_lanes(SINGLE_WIDTH, (SINGLE_WIDTH,), SINGLES)
    for start in range(0, len(products), SINGLE_WIDTH):
        for k, (row, other, lag) in enumerate(products[start : start + SINGLE_WIDTH]):
            first, second = row * width + MARGIN, other * width + MARGIN + lag * unit
            even = odd = as_type(0.0, SINGLES)
            for t in range(0, n, 2 * SINGLE_WIDTH):
                even += _product(rows, first + t, second + t)
                odd += _product(rows, first + t + SINGLE_WIDTH, second + t + SINGLE_WIDTH)
            sums[k] = even + odd
        put_lanes(out, start, each * totals_at(sums, 0))
    measures[CURVE], measures[CURVE_B] = _curvature(
        rows[3 * LEVEL, MARGIN : MARGIN + n],
        rows[3 * SHORT, MARGIN + unit :],
        rows[3 * SHORT_B, MARGIN - unit :],
        spare,
    )
    measures[SEGMENT_LENGTH] = np.log(n / unit)


@kernel
def _product(rows: Singles, first: int, second: int) -> Lanes:
    return lanes_at(rows, first, SINGLES) * lanes_at(rows, second, SINGLES)


@kernel
def _curvature(
    level: Singles, ahead: Singles, behind: Singles, places: Singles
) -> tuple[float, float]:
    """How well a broken line through the level predicts the next residual, and the last one.

    A chaotic map is a function of its past but not of its future, and this is what shows it.
    """
    n, nothing = len(level), as_type(0.0, SINGLES)
    lows = highs = nothing  # The level is centred, and zeros follow it.
    for t in range(0, n, SINGLE_WIDTH):
        values = lanes_at(level, t, SINGLES)
        lows, highs = if_above(values, lows, lows, values), if_above(values, highs, values, highs)
    low = high = float32(0)
    for index in range(SINGLE_WIDTH):
        low, high = min(low, lane(lows, index)), max(high, lane(highs, index))
    gain = float32((_KNOTS - 1) / (high - low + 1e-9))
    for t in range(n):
        places[t] = (level[t] - low) * gain
    put_lanes(places, n, nothing - 1.0)
    forward = backward = 0.0
    for knot in range(_KNOTS):
        mass = with_ahead = with_behind = nothing
        for t in range(0, n, SINGLE_WIDTH):
            weights = 1.0 - abs(lanes_at(places, t, SINGLES) - float(knot))
            weights = if_above(weights, 0.0, weights, 0.0)
            mass += weights
            with_ahead += weights * lanes_at(ahead, t, SINGLES)
            with_behind += weights * lanes_at(behind, t, SINGLES)
        forward += total_of(with_ahead) ** 2 / (total_of(mass) + 1)
        backward += total_of(with_behind) ** 2 / (total_of(mass) + 1)
    return np.sqrt(forward / n), np.sqrt(backward / n)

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
    BLOCK,
    LEVEL,
    LONG_ORDER,
    MARGIN,
    ROWS,
    SHAPES,
    SHORT,
    SHORT_B,
    SIGNALS,
    derive_signals,
    dot,
)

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
    longest = 0
    for window in range(len(spans)):
        longest = max(longest, offsets[window + 1] - offsets[window])
    series = np.empty((4, longest), float32)
    # An odd number of cache lines, so that the rows do not compete for the same few sets.
    width = (min(longest, 2 * LONGEST) // BLOCK + 1) * BLOCK + 2 * MARGIN + 16
    work, rows = np.empty((3, width), float32), np.zeros((ROWS, width), float32)
    measures = np.empty(PRODUCTS + len(products), float32)
    shapes, knots = measures[:REFLECTIONS].reshape(SIGNALS, SHAPES), np.empty((_KNOTS + 1, 3))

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
                _measure(rows, stop - start, unit, products, knots, measures)
                for k in range(len(terms)):
                    both = measures[terms[k, 0]] + float32(terms[k, 2]) * measures[terms[k, 1]]
                    out[k] += both / float32(count)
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
    rows: Singles, n: int, unit: int, products: Integers, knots: Floats, measures: Singles
) -> None:
    padded, each = (n + BLOCK - 1) // BLOCK * BLOCK, float32(1 / n)
    for k in range(len(products)):
        first, second, start = products[k, 0], products[k, 1], MARGIN + products[k, 2] * unit
        measures[PRODUCTS + k] = each * dot(
            rows[first, MARGIN : MARGIN + padded], rows[second, start : start + padded]
        )
    measures[CURVE], measures[CURVE_B] = _curvature(
        rows[3 * LEVEL, MARGIN : MARGIN + n],
        rows[3 * SHORT, MARGIN + unit :],
        rows[3 * SHORT_B, MARGIN - unit :],
        knots,
    )
    measures[SEGMENT_LENGTH] = np.log(n / unit)


@kernel
def _curvature(
    level: Singles, ahead: Singles, behind: Singles, knots: Floats
) -> tuple[float, float]:
    """How well a broken line through the level predicts the next residual, and the last one.

    A chaotic map is a function of its past but not of its future, and this is what shows it.
    """
    low = high = level[0]
    for t in range(len(level)):
        low, high = min(low, level[t]), max(high, level[t])
    gain = (_KNOTS - 1) / (high - low + 1e-9)
    knots[:] = 0
    for t in range(len(level)):
        place = (level[t] - low) * gain
        knot = np.uint32(place)
        upper = place - knot
        lower = 1 - upper
        knots[knot, 0] += lower
        knots[knot, 1] += lower * ahead[t]
        knots[knot, 2] += lower * behind[t]
        knots[knot + 1, 0] += upper
        knots[knot + 1, 1] += upper * ahead[t]
        knots[knot + 1, 2] += upper * behind[t]
    forward = backward = 0.0
    for k in range(_KNOTS):
        forward += knots[k, 1] ** 2 / (knots[k, 0] + 1)
        backward += knots[k, 2] ** 2 / (knots[k, 0] + 1)
    return np.sqrt(forward / len(level)), np.sqrt(backward / len(level))

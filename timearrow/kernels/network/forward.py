"""The general model's network, evaluated a few rows at a time.

A hidden layer holds four copies of its units: for the window, its negation, its reversal and both.
Its weights act on the four sums and differences of those copies. Every sum keeps its written
order, so negating the features that reversal negates negates the result bit for bit.
"""

import math

import numpy as np
from numba import types
from numpy import float32

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, entry, reads, strict_kernel, writes
from timearrow.kernels.simd.lanes import SINGLE_WIDTH, SINGLES, Lanes, if_above
from timearrow.kernels.simd.memory import aligned_zeros, lanes_at, put_lanes
from timearrow.kernels.simd.tuples import LaneTuple, add_scaled, push, zero_tuple

ODD = 2
"""The group that reversal negates and negation leaves alone, as the score must be."""
MOST_SPAN, USUAL_SPAN = 4000.0, 100.0
"""In lags. More data than the first adds little evidence, since a signal's quirks remain."""

# So many rows share each weight that is loaded.
_ROWS = 6
_ZERO, _HALF, _ONE = float32(0), float32(0.5), float32(1)


@entry(
    reads(types.float32, 3),
    reads(types.float32, 2),
    OFFSETS,
    reads(types.float32, 2),
    reads(types.float32, 3),
    reads(types.float32, 4),
    reads(types.float32, 4),
    reads(types.float32, 2),
    writes(types.float32, 3),
)
def odd_units(
    features: Singles,
    spans: Singles,
    edges: Integers,
    standard: Singles,
    first: Singles,
    by_scale: Singles,
    second: Singles,
    second_bias: Singles,
    out: Singles,
) -> None:
    """Fill `out[row, member]` with the odd part of both hidden layers. `Network` has the shapes."""
    members, _, units, mixers = second.shape
    inputs, log_spans = aligned_zeros((_ROWS, features.shape[2]), float32), np.zeros(_ROWS, float32)
    groups = aligned_zeros((4, _ROWS, units), float32)
    mixed = aligned_zeros((4, _ROWS, mixers), float32)
    pooled = aligned_zeros((members, 4, _ROWS, units), float32)
    for start in range(0, len(features), _ROWS):
        lengths = spans[start : start + _ROWS]
        _fill(pooled.reshape(-1), _ZERO)
        for scale in range(spans.shape[1]):
            any_has_scale = False
            for row in range(len(lengths)):
                if lengths[row, scale] > 0:
                    span = lengths[row, scale] / (1 + lengths[row, scale] / MOST_SPAN) / USUAL_SPAN
                    x, root_span = features[start + row, scale], float32(math.sqrt(span))
                    _squash(x, root_span, edges[ODD], standard, inputs[row])
                    log_spans[row], any_has_scale = math.log(span), True
            for member in range(members if any_has_scale else 0):
                for group in range(4):
                    weights = first[member, edges[group] : edges[group + 1]]
                    _project(inputs, edges[group], weights, groups[group])
                for row in range(len(lengths)):
                    if lengths[row, scale] > 0:
                        own = by_scale[member, scale]
                        _activate(groups, row, log_spans[row], own, pooled[member])
        for member in range(members):
            _mix_scales(pooled[member], second[member], mixed)
            for row in range(len(lengths)):
                _keep_odd(pooled[member], mixed, second_bias[member], row, out[start + row, member])


@strict_kernel
def _fill(x: Singles, value: float32) -> None:
    for k in range(len(x)):
        x[k] = value


@strict_kernel
def _squash(
    x: Singles, root_span: float32, first_odd: int, standard: Singles, out: Singles
) -> None:
    """Standardise the features, the odd ones as z-scores, and draw in their tails."""
    centres, gains = standard[0], standard[1]
    for k in range(len(x)):
        z = (x[k] * (root_span if k >= first_odd else _ONE) - centres[k]) * gains[k]
        out[k] = z / np.sqrt(_ONE + _HALF * abs(z))


@strict_kernel
def _project(x: Singles, first: int, weights: Singles, out: Singles) -> None:
    """`out = x[:, first:] @ weights`, which has a multiple of 32 columns."""
    for unit in range(0, out.shape[1], 2 * SINGLE_WIDTH):
        left = right = zero_tuple(_ROWS, SINGLES)
        for k in range(len(weights)):
            terms = _column(x, first + k)
            left = add_scaled(left, lanes_at(weights[k], unit, SINGLES), terms)
            right = add_scaled(right, lanes_at(weights[k], unit + SINGLE_WIDTH, SINGLES), terms)
        for row in range(_ROWS):
            put_lanes(out[row], unit, left[row])
            put_lanes(out[row], unit + SINGLE_WIDTH, right[row])


@strict_kernel
def _column(x: Singles, k: int) -> LaneTuple:
    """Each of its values, in every lane."""
    items = zero_tuple(_ROWS, SINGLES)
    for row in range(_ROWS - 1, -1, -1):
        items = push(x[row, np.uint64(k)], items)
    return items


@strict_kernel
def _mix(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> LaneTuple:
    """From the four groups to the four copies, or back: Hadamard's transform."""
    return (a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)


@strict_kernel
def _activate(groups: Singles, row: int, log_span: float32, own: Singles, pooled: Singles) -> None:
    """Add one scale's rectified units to each copy."""
    for u in range(0, groups.shape[2], SINGLE_WIDTH):
        bias = _at(own[0], u) + log_span * _at(own[1], u)
        copies = _rectified(groups, row, u, bias)
        for k in range(4):
            put_lanes(pooled[k, row], u, _at(pooled[k, row], u) + _at(own[2], u) * copies[k])


@strict_kernel
def _mix_scales(pooled: Singles, weights: Singles, mixed: Singles) -> None:
    """Turn `pooled` from copies into groups, and fill `mixed` with the second layer's groups."""
    for u in range(0, pooled[0].size, SINGLE_WIDTH):
        groups = _mix(_at(pooled[0], u), _at(pooled[1], u), _at(pooled[2], u), _at(pooled[3], u))
        for k in range(4):
            put_lanes(pooled[k], u, groups[k] / 4.0)
    for group in range(4):
        _project(pooled[group], 0, weights[group], mixed[group])


@strict_kernel
def _keep_odd(pooled: Singles, mixed: Singles, bias: Singles, row: int, out: Singles) -> None:
    units = pooled.shape[2]
    for u in range(units):
        out[u] = pooled[ODD, row, u]
    for u in range(0, len(bias), SINGLE_WIDTH):
        put_lanes(out, units + u, _mix(*_rectified(mixed, row, u, _at(bias, u)))[ODD] / 4.0)


@strict_kernel
def _rectified(groups: Singles, row: int, u: int, bias: Lanes) -> LaneTuple:
    """The four copies of a vector of units."""
    even, rest = _at(groups[0, row], u) + bias, groups[1:]
    p, q, r, s = _mix(even, _at(rest[0, row], u), _at(rest[1, row], u), _at(rest[2, row], u))
    return _positive(p), _positive(q), _positive(r), _positive(s)


@strict_kernel
def _positive(x: Lanes) -> Lanes:
    return if_above(0.0, x, 0.0, x)


@strict_kernel
def _at(x: Singles, start: int) -> Lanes:
    return lanes_at(x, start, SINGLES)


@entry(
    reads(types.float32, 3),
    reads(types.float32, 2),
    types.int64,
    reads(types.float64),
    reads(types.float64),
    OFFSETS,
    types.float64,
    writes(types.float64, 3),
)
def add_features(
    features: Singles,
    spans: Singles,
    first_odd: int,
    signs: Floats,
    shares: Floats,
    owners: Integers,
    quantum: float,
    sums: Floats,
) -> None:
    """Add to `sums[owner, scale]` each feature times its span, and last the span itself.

    The terms are multiples of `quantum`, so the sums do not depend on their order.
    """
    for row in range(len(features)):
        for scale in range(spans.shape[1]):
            weight = spans[row, scale] * shares[row] / quantum
            if weight > 0:
                x, total = features[row, scale], sums[owners[row], scale]
                for k in range(len(x)):
                    signed = weight * signs[row] if k >= first_odd else weight
                    total[k] += np.rint(x[k] * signed) * quantum
                total[len(x)] += np.rint(weight) * quantum

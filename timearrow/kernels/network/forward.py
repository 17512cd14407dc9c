"""The general model's network, evaluated a row at a time.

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

ODD = 2
"""The group that reversal negates and negation leaves alone, as the score must be."""
MOST_SPAN, USUAL_SPAN = 4000.0, 100.0
"""In lags. More data than the first adds little evidence, since a signal's quirks remain."""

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
    inputs = np.empty(features.shape[2], float32)
    groups, pooled = np.empty((4, first.shape[2]), float32), np.empty(second.shape[:3], float32)
    mixed = np.empty((4, second.shape[3]), float32)
    for row in range(len(features)):
        _fill(pooled.reshape(-1), _ZERO)
        for scale in range(spans.shape[1]):
            if not spans[row, scale] > 0:
                break
            span = spans[row, scale] / (1 + spans[row, scale] / MOST_SPAN) / USUAL_SPAN
            _squash(features[row, scale], float32(math.sqrt(span)), edges[ODD], standard, inputs)
            for member in range(len(first)):
                for group in range(4):
                    start, stop = edges[group], edges[group + 1]
                    _project(inputs[start:stop], first[member, start:stop], groups[group])
                _activate(groups, float32(math.log(span)), by_scale[member, scale], pooled[member])
        for member in range(len(first)):
            _mix_scales(
                pooled[member], second[member], second_bias[member], mixed, out[row, member]
            )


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
def _project(x: Singles, weights: Singles, out: Singles) -> None:
    """out = x @ weights, four rows at a time, which saves three of four loads and stores of out."""
    _fill(out, _ZERO)
    whole = len(x) // 4 * 4
    for k in range(0, whole, 4):
        x0, x1, x2, x3 = x[k], x[k + 1], x[k + 2], x[k + 3]
        w0, w1, w2, w3 = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for unit in range(len(out)):
            out[unit] = out[unit] + x0 * w0[unit] + x1 * w1[unit] + x2 * w2[unit] + x3 * w3[unit]
    for k in range(whole, len(x)):
        x0, w0 = x[k], weights[k]
        for unit in range(len(out)):
            out[unit] += x0 * w0[unit]


@strict_kernel
def _mix(a: float32, b: float32, c: float32, d: float32) -> tuple[float32, ...]:
    """From the four groups to the four copies, or back: Hadamard's transform."""
    return (a + b) + (c + d), (a - b) + (c - d), (a + b) - (c + d), (a - b) - (c - d)


@strict_kernel
def _activate(groups: Singles, log_span: float32, own: Singles, pooled: Singles) -> None:
    """Add one scale's rectified units to each copy."""
    for u in range(groups.shape[1]):
        even = groups[0, u] + own[0, u] + log_span * own[1, u]
        p, q, r, s = _mix(even, groups[1, u], groups[2, u], groups[3, u])
        gain = own[2, u]
        pooled[0, u] += gain * max(p, _ZERO)
        pooled[1, u] += gain * max(q, _ZERO)
        pooled[2, u] += gain * max(r, _ZERO)
        pooled[3, u] += gain * max(s, _ZERO)


@strict_kernel
def _mix_scales(
    pooled: Singles, weights: Singles, bias: Singles, mixed: Singles, out: Singles
) -> None:
    units = pooled.shape[1]
    for u in range(units):
        a, b, c, d = _mix(pooled[0, u], pooled[1, u], pooled[2, u], pooled[3, u])
        pooled[0, u], pooled[1, u], pooled[2, u], pooled[3, u] = a / 4, b / 4, c / 4, d / 4
        out[u] = pooled[ODD, u]
    for group in range(4):
        _project(pooled[group], weights[group], mixed[group])
    for u in range(len(bias)):
        p, q, r, s = _mix(mixed[0, u] + bias[u], mixed[1, u], mixed[2, u], mixed[3, u])
        out[units + u] = _mix(max(p, _ZERO), max(q, _ZERO), max(r, _ZERO), max(s, _ZERO))[ODD] / 4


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

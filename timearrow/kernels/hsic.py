"""HSIC with Gaussian kernels, and its moments under independence (Peters 2008, section 3.3.4).

The Gram matrices are symmetric, so only their wrapped diagonals 1 to m/2 are visited: diagonal d
pairs point i with point (i + d) mod m. All have one length, which suits the vector units.
"""

import math

import numpy as np
from numba import types

from timearrow.kernels.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import (
    OFFSETS,
    VALUES,
    entry,
    inlined,
    kernel,
    reads,
    strict_kernel,
    writes,
)
from timearrow.kernels.exponential import half_to_the

# Diagonals are padded to a multiple of this, so that no loop has a scalar remainder.
_PADDING = 32
# In bandwidths.
_REMOTE, _FAR_AWAY = 50.0, 1e17
# Larger Gram matrices are computed twice rather than stored.
_MAX_STORED_POINTS = 2048
# Row sums leave float32 this often, before rounding builds up.
_DIAGONALS_PER_FLUSH = 32
_SAMPLES = reads(types.float64, 3)


@entry(_SAMPLES, _SAMPLES, OFFSETS, VALUES, VALUES, writes(types.float64, 2))
def hsic_moments(
    xs: Floats, ys: Floats, sizes: Integers, x_medians: Floats, y_medians: Floats, out: Floats
) -> None:
    """Fill `out[sample]` with HSIC, and its mean and variance were x and y independent.

    A sample is `xs[sample, coordinate, :size]`, and its kernel exp(-distance² / median).
    """
    width = _padded(xs.shape[2])
    grams = np.empty((2, max(min(width, _MAX_STORED_POINTS) ** 2 // 2, width)), np.float32)
    x_points = np.empty((xs.shape[1], 4, 2 * width), np.float32)
    y_points = np.empty((ys.shape[1], 4, 2 * width), np.float32)
    spare, means = np.empty((3, 2 * width), np.float32), np.empty((2, width))
    for index in range(len(sizes)):
        m = sizes[index]
        remote = _lay_out(xs[index], m, x_medians[index], x_points)
        remote |= _lay_out(ys[index], m, y_medians[index], y_points)
        _moments(x_points, y_points, remote, m, grams, spare, means, out[index])


@kernel
def _padded(m: int) -> int:
    return (m + _PADDING - 1) // _PADDING * _PADDING


@kernel
def _lay_out(sample: Floats, m: int, median: float, points: Singles) -> bool:
    """Scale each coordinate and store it padded, then wrapped round, each as two float32 terms.

    Returns whether some points lie so far out that their distances need the second term.
    """
    scale = math.sqrt(1.0 / (math.log(2.0) * median)) if median > 0.0 else 0.0
    remote = False
    for axis in range(len(sample)):
        rows = points[axis]
        for i in range(m):
            value = max(-_FAR_AWAY, min((sample[axis, i] - sample[axis, 0]) * scale, _FAR_AWAY))
            rows[0, i] = rows[2, i] = value
            rows[1, i] = rows[3, i] = value - rows[0, i]
            remote |= abs(value) > _REMOTE
        for i in range(m, 2 * _padded(m)):
            rows[0, i], rows[1, i] = 2.0 * _FAR_AWAY, 0.0
            rows[2, i], rows[3, i] = rows[2, i - m], rows[3, i - m]
    return remote


@strict_kernel
def _fill_diagonal(points: Singles, remote: bool, lag: int, out: Singles) -> None:
    here, there = points[0, 0], points[0, 2, lag:]
    if len(points) == 1 and not remote:
        for i in range(len(out)):
            out[i] = (here[i] - there[i]) ** 2
    else:
        for i in range(len(out)):
            out[i] = 0.0
        for axis in range(len(points)):
            here, there = points[axis, 0], points[axis, 2, lag:]
            here_rest, there_rest = points[axis, 1], points[axis, 3, lag:]
            for i in range(len(out)):
                out[i] += ((here[i] - there[i]) + (here_rest[i] - there_rest[i])) ** 2
    _exponentiate(out)


@strict_kernel
def _exponentiate(out: Singles) -> None:
    # Two independent chains at a time, since one leaves the vector units waiting.
    first, second = out[: len(out) // 2], out[len(out) // 2 :]
    for i in range(len(first)):
        first[i], second[i] = half_to_the(first[i]), half_to_the(second[i])


@kernel
def _diagonal(m: int, lag: int) -> slice:
    start = (lag - 1) * _padded(m) if m <= _MAX_STORED_POINTS else 0
    return slice(start, start + _padded(m))


@kernel
def _row_means(
    points: Singles, remote: bool, m: int, gram: Singles, spare: Singles, means: Floats
) -> float:
    """Fill `gram` and the mean of each of its rows, and return the mean of those."""
    as_first, as_second = spare[0], spare[1]
    for i in range(m):
        means[i] = 1.0
    for first in range(1, m // 2 + 1, _DIAGONALS_PER_FLUSH):
        for i in range(2 * _padded(m)):
            as_first[i] = as_second[i] = 0.0
        for lag in range(first, min(first + _DIAGONALS_PER_FLUSH, m // 2 + 1)):
            diagonal = gram[_diagonal(m, lag)]
            _fill_diagonal(points, remote, lag, diagonal)
            _add(diagonal, as_first)
            # The middle diagonal of an even m meets each of its pairs twice already.
            if 2 * lag < m:
                _add(diagonal, as_second[lag:])
        for i in range(m):
            means[i] += np.float64(as_first[i]) + as_second[i] + as_second[i + m]
    total = 0.0
    for i in range(m):
        means[i] /= m
        total += means[i]
    return total / m


@kernel
def _add(terms: Singles, sums: Singles) -> None:
    for i in range(len(terms)):
        sums[i] += terms[i]


@inlined
def _moments(
    x_points: Singles,
    y_points: Singles,
    remote: bool,
    m: int,
    grams: Singles,
    spare: Singles,
    means: Floats,
    out: Floats,
) -> None:
    x_mean = _row_means(x_points, remote, m, grams[0], spare, means[0])
    y_mean = _row_means(y_points, remote, m, grams[1], spare, means[1])
    # Centring takes a shift from each entry for its row and another for its column.
    x_shifts, y_shifts, real = spare[0], spare[1], spare[2]
    for i in range(2 * _padded(m)):
        x_shifts[i] = means[0, i] - x_mean / 2 if i < m else x_shifts[i - m]
        y_shifts[i] = means[1, i] - y_mean / 2 if i < m else y_shifts[i - m]
        real[i] = i < m
    total = squares = 0.0
    for i in range(m):
        total += (1.0 - 2.0 * means[0, i] + x_mean) * (1.0 - 2.0 * means[1, i] + y_mean)
    for lag in range(1, m // 2 + 1):
        x_diagonal, y_diagonal = grams[0][_diagonal(m, lag)], grams[1][_diagonal(m, lag)]
        if m > _MAX_STORED_POINTS:
            _fill_diagonal(x_points, remote, lag, x_diagonal)
            _fill_diagonal(y_points, remote, lag, y_diagonal)
        x_later, y_later = x_shifts[lag:], y_shifts[lag:]
        products = product_squares = np.float32(0.0)
        for i in range(len(x_diagonal)):
            x_centred = x_diagonal[i] - x_shifts[i] - x_later[i]
            product = real[i] * x_centred * (y_diagonal[i] - y_shifts[i] - y_later[i])
            products += product
            product_squares += product * product
        mirrors = 2.0 if 2 * lag < m else 1.0
        total += mirrors * np.float64(products)
        squares += mirrors * np.float64(product_squares)
    size = float(m)
    pairs = size * (size - 1)
    out[0] = total / size**2
    out[1] = (1.0 - x_mean) * (1.0 - y_mean) * size / (size - 1) ** 2
    out[2] = 2.0 * (size - 4) * (size - 5) / (pairs * (size - 2) * (size - 3)) * squares / pairs

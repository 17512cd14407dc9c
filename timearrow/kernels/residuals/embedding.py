"""How a standardised sample's kernel mean differs from the Gaussian's, in linear time.

For the kernel exp(-(u - v)²/2), that difference is the gap between the two characteristic
functions, weighted by the normal density over frequency. The trapezoid rule gives the integral to
1e-6 once its grid is fine enough for the sample's range.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Singles
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.algebra import first_lanes, from_rank, padded, rank_of
from timearrow.kernels.simd.lanes import (
    SINGLE_WIDTH,
    SINGLES,
    Lanes,
    as_type,
    total_of,
)
from timearrow.kernels.simd.memory import lanes_at, put_lanes

# Points are taken so many at a time, which keeps them in the cache and float32 sums exact enough.
_POINTS_AT_ONCE = 1024
WAVES_SHAPE = (4, _POINTS_AT_ONCE + 16)  # Rows a multiple of 4 kB apart would collide in the cache.
_HIGHEST_FREQUENCY = 5.2
# Room between the sample and its first alias.
_MARGIN = 7.0
_COSINE_SERIES = tuple(np.float32((-1) ** k / math.factorial(2 * k)) for k in range(6, -1, -1))
_SINE_SERIES = tuple(np.float32((-1) ** k / math.factorial(2 * k + 1)) for k in range(6, -1, -1))


@kernel
def max_frequencies(n: int) -> int:
    """No standardised value exceeds sqrt(n)."""
    return int(_HIGHEST_FREQUENCY * (2.0 * math.sqrt(n) + _MARGIN) / (2.0 * math.pi)) + 1


@kernel
def embed(u: Floats, waves: Singles, spectrum: Floats) -> tuple[float, float, int]:
    """Fill `spectrum[k]` with the weighted gap's cosine and sine parts at frequency k + 1.

    Returns the squared MMD, the spacing of the frequencies and their number.
    """
    reach = rank_of(0.0)
    for t in range(len(u)):
        reach = max(reach, rank_of(abs(u[t])))
    spacing = 2.0 * math.pi / (2.0 * from_rank(reach) + _MARGIN)
    count = min(int(_HIGHEST_FREQUENCY / spacing), len(spectrum))
    for k in range(count):
        spectrum[k, 0] = spectrum[k, 1] = 0.0
    first_cos, first_sin, cos, sin = waves[0], waves[1], waves[2], waves[3]
    for start in range(0, len(u), _POINTS_AT_ONCE):
        size = _start_waves(u[start : start + _POINTS_AT_ONCE], spacing, waves)
        for k in range(count):
            last_cos, last_sin = (cos, sin) if k else (first_cos, first_sin)
            cos_total = sin_total = as_type(0.0, SINGLES)
            for t in range(0, size, SINGLE_WIDTH):
                c, s = lanes_at(last_cos, t, SINGLES), lanes_at(last_sin, t, SINGLES)
                cos_total, sin_total = cos_total + c, sin_total + s
                _put_turned(c, s, waves, t)
            spectrum[k, 0] += total_of(cos_total)
            spectrum[k, 1] += total_of(sin_total)
    squared_mmd, gaussian, ratio = 0.0, 1.0, math.exp(-0.5 * spacing**2)
    decay = ratio * ratio
    for k in range(count):
        gaussian, ratio = gaussian * ratio, ratio * decay  # exp(-frequency² / 2)
        weight = 2.0 * spacing * gaussian / math.sqrt(2.0 * math.pi)
        real, imaginary = spectrum[k, 0] / len(u) - gaussian, spectrum[k, 1] / len(u)
        spectrum[k, 0], spectrum[k, 1] = weight * real, weight * imaginary
        squared_mmd += weight * (real * real + imaginary * imaginary)
    return squared_mmd, spacing, count


@kernel
def witness_at(u: Floats, spacing: float, spectrum: Floats, waves: Singles, out: Floats) -> None:
    """The embedded sample's kernel mean less the Gaussian's, at each of its points."""
    real, imaginary = waves[2], waves[3]
    for start in range(0, len(u), _POINTS_AT_ONCE):
        size = padded(len(u))
        if len(u) > _POINTS_AT_ONCE:  # Otherwise `embed` has left them.
            size = _start_waves(u[start : start + _POINTS_AT_ONCE], spacing, waves)
        for t in range(size):
            real[t] = imaginary[t] = 0.0
        for k in range(len(spectrum) - 1, -1, -1):
            cos_part, sin_part = spectrum[k, 0], spectrum[k, 1]
            for t in range(0, size, SINGLE_WIDTH):
                # Horner's rule on the complex wave.
                c = lanes_at(real, t, SINGLES) + cos_part
                s = lanes_at(imaginary, t, SINGLES) - sin_part
                _put_turned(c, s, waves, t)
        block = out[start : start + _POINTS_AT_ONCE]
        for t in range(len(block)):
            block[t] = real[t]


@kernel
def _start_waves(u: Floats, spacing: float, waves: Singles) -> int:
    """cos and sin of `spacing * u`, which is within pi, padded with zeros. Returns their length."""
    cos, sin, size = waves[0], waves[1], padded(len(u))
    for t in range(len(u)):
        sin[t] = 0.5 * spacing * u[t]
    for t in range(0, size, SINGLE_WIDTH):
        half = lanes_at(sin, t, SINGLES)
        c = s = as_type(0.0, SINGLES)
        for k in range(len(_SINE_SERIES)):
            c, s = c * (half * half) + _COSINE_SERIES[k], s * (half * half) + _SINE_SERIES[k]
        c, s = _turn(c, s * half, c, s * half)
        put_lanes(cos, t, first_lanes(c, len(u) - t))
        put_lanes(sin, t, first_lanes(s, len(u) - t))
    return size


@kernel
def _put_turned(c: Lanes, s: Lanes, waves: Singles, t: int) -> None:
    """Turn a wave by the one in the first two rows, and put it into the last two."""
    c, s = _turn(c, s, lanes_at(waves[0], t, SINGLES), lanes_at(waves[1], t, SINGLES))
    put_lanes(waves[2], t, c)
    put_lanes(waves[3], t, s)


@kernel
def _turn(c: Lanes, s: Lanes, by_cos: Lanes, by_sin: Lanes) -> tuple[Lanes, Lanes]:
    return c * by_cos - s * by_sin, s * by_cos + c * by_sin

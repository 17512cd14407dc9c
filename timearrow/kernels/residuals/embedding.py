"""How a standardised sample's kernel mean differs from the Gaussian's, in linear time.

For the kernel exp(-(u - v)²/2), that difference is the gap between the two characteristic
functions, weighted by the normal density over frequency. The trapezoid rule gives the integral to
1e-6 once its grid is fine enough for the sample's range.
"""

import math

import numpy as np

from timearrow.core.arrays import Floats, Single, Singles
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.algebra import padded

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
    reach = 0.0
    for t in range(len(u)):
        reach = max(reach, abs(u[t]))
    spacing = 2.0 * math.pi / (2.0 * reach + _MARGIN)
    count = min(int(_HIGHEST_FREQUENCY / spacing), len(spectrum))
    for k in range(count):
        spectrum[k, 0] = spectrum[k, 1] = 0.0
    first_cos, first_sin, cos, sin = waves[0], waves[1], waves[2], waves[3]
    for start in range(0, len(u), _POINTS_AT_ONCE):
        size = _start_waves(u[start : start + _POINTS_AT_ONCE], spacing, waves)
        for t in range(size):
            cos[t], sin[t] = first_cos[t], first_sin[t]
        for k in range(count):
            cos_total = sin_total = np.float32(0.0)
            for t in range(size):
                c, s = cos[t], sin[t]
                cos_total, sin_total = cos_total + c, sin_total + s
                cos[t], sin[t] = _turn(c, s, first_cos[t], first_sin[t])
            spectrum[k, 0] += cos_total
            spectrum[k, 1] += sin_total
    squared_mmd = 0.0
    for k in range(count):
        gaussian = math.exp(-0.5 * ((k + 1) * spacing) ** 2)
        weight = 2.0 * spacing * gaussian / math.sqrt(2.0 * math.pi)
        real, imaginary = spectrum[k, 0] / len(u) - gaussian, spectrum[k, 1] / len(u)
        spectrum[k, 0], spectrum[k, 1] = weight * real, weight * imaginary
        squared_mmd += weight * (real * real + imaginary * imaginary)
    return squared_mmd, spacing, count


@kernel
def witness_at(u: Floats, spacing: float, spectrum: Floats, waves: Singles, out: Floats) -> None:
    """The embedded sample's kernel mean less the Gaussian's, at each of its points."""
    first_cos, first_sin, real, imaginary = waves[0], waves[1], waves[2], waves[3]
    for start in range(0, len(u), _POINTS_AT_ONCE):
        size = _start_waves(u[start : start + _POINTS_AT_ONCE], spacing, waves)
        for t in range(size):
            real[t] = imaginary[t] = 0.0
        for k in range(len(spectrum) - 1, -1, -1):
            cos_part, sin_part = np.float32(spectrum[k, 0]), np.float32(spectrum[k, 1])
            for t in range(size):
                # Horner's rule on the complex wave.
                c, s = real[t] + cos_part, imaginary[t] - sin_part
                real[t], imaginary[t] = _turn(c, s, first_cos[t], first_sin[t])
        block = out[start : start + _POINTS_AT_ONCE]
        for t in range(len(block)):
            block[t] = real[t]


@kernel
def _start_waves(u: Floats, spacing: float, waves: Singles) -> int:
    """cos and sin of `spacing * u`, which is within pi, padded with zeros. Returns their length."""
    cos, sin, size = waves[0], waves[1], padded(len(u))
    for t in range(len(u)):
        sin[t] = 0.5 * spacing * u[t]
    for t in range(size):
        half, c, s = sin[t], np.float32(0.0), np.float32(0.0)
        for k in range(len(_SINE_SERIES)):
            c, s = c * (half * half) + _COSINE_SERIES[k], s * (half * half) + _SINE_SERIES[k]
        cos[t], sin[t] = _turn(c, s * half, c, s * half)
    for t in range(len(u), size):
        cos[t] = sin[t] = 0.0
    return size


@kernel
def _turn(c: Single, s: Single, by_cos: Single, by_sin: Single) -> tuple[Single, Single]:
    return c * by_cos - s * by_sin, s * by_cos + c * by_sin

"""How a standardised sample's kernel mean differs from the Gaussian's, in linear time.

For the kernel exp(-(u - v)²/2), that difference is the gap between the two characteristic
functions, weighted by the normal density over frequency. The trapezoid rule gives the integral to
1e-9 once its grid is fine enough for the sample's range.
"""

import math

from timearrow.kernels.arrays import Floats
from timearrow.kernels.compiler import kernel

WAVE_ROWS = 4
_HIGHEST_FREQUENCY = 6.0
# Room between the sample and its first alias.
_MARGIN = 10.0


@kernel
def max_frequencies(n: int) -> int:
    """No standardised value exceeds sqrt(n)."""
    return int(_HIGHEST_FREQUENCY * (2.0 * math.sqrt(n) + _MARGIN) / (2.0 * math.pi)) + 1


@kernel
def embed(u: Floats, waves: Floats, spectrum: Floats) -> tuple[float, int]:
    """Fill `spectrum[k]` with the weighted gap's cosine and sine parts at frequency k + 1.

    Returns the squared MMD and the number of frequencies. `waves` keeps what `witness_at` needs.
    """
    reach = 0.0
    for t in range(len(u)):
        reach = max(reach, abs(u[t]))
    spacing = 2.0 * math.pi / (2.0 * reach + _MARGIN)
    count = min(int(_HIGHEST_FREQUENCY / spacing), len(spectrum))
    _start_waves(u, spacing, waves)
    first_cos, first_sin, cos, sin = waves[0], waves[1], waves[2], waves[3]
    squared_mmd = 0.0
    for k in range(count):
        cos_total = sin_total = 0.0
        for t in range(len(u)):
            c, s = cos[t], sin[t]
            cos_total, sin_total = cos_total + c, sin_total + s
            cos[t], sin[t] = (
                c * first_cos[t] - s * first_sin[t],
                s * first_cos[t] + c * first_sin[t],
            )
        gaussian = math.exp(-0.5 * ((k + 1) * spacing) ** 2)
        weight = 2.0 * spacing * gaussian / math.sqrt(2.0 * math.pi)
        real, imaginary = cos_total / len(u) - gaussian, sin_total / len(u)
        spectrum[k, 0], spectrum[k, 1] = weight * real, weight * imaginary
        squared_mmd += weight * (real * real + imaginary * imaginary)
    return squared_mmd, count


@kernel
def _start_waves(u: Floats, spacing: float, waves: Floats) -> None:
    """cos and sin of `spacing * u`, which is within pi, by a series at an eighth of the angle."""
    first_cos, first_sin, cos, sin = waves[0], waves[1], waves[2], waves[3]
    for t in range(len(u)):
        angle = 0.125 * spacing * u[t]
        z = angle * angle
        c = 1 + z * (-1 / 2 + z * (1 / 24 + z * (-1 / 720 + z * (1 / 40320 - z * (1 / 3628800)))))
        s = angle * (1 + z * (-1 / 6 + z * (1 / 120 + z * (-1 / 5040 + z * (1 / 362880)))))
        for _ in range(3):
            c, s = c * c - s * s, 2.0 * c * s
        first_cos[t] = cos[t] = c
        first_sin[t] = sin[t] = s


@kernel
def witness_at(waves: Floats, spectrum: Floats, out: Floats) -> None:
    """The sample's kernel mean less the Gaussian's, at the points that `embed` was just given."""
    first_cos, first_sin, imaginary = waves[0], waves[1], waves[2]
    for t in range(len(out)):
        out[t] = imaginary[t] = 0.0
    for k in range(len(spectrum) - 1, -1, -1):
        cos_part, sin_part = spectrum[k, 0], spectrum[k, 1]
        for t in range(len(out)):
            # Horner's rule on the complex wave.
            c, s = out[t] + cos_part, imaginary[t] - sin_part
            out[t] = c * first_cos[t] - s * first_sin[t]
            imaginary[t] = s * first_cos[t] + c * first_sin[t]

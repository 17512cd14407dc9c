"""Fits one sine to a window. Frequencies are in radians a sample, and time is 0 in the middle.

`pair` is scratch space of two rows, at least as long as the window, for a cosine and a sine.
"""

import math

from timearrow.core.arrays import Floats
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.algebra import dot

# So many points of a sine are found one after another, and the rest by doubling.
_FIRST_POINTS = 16
# A sine that strays less than this many radians from alternating has no phase to fit.
_ALTERNATING = 0.01
# The noise at a frequency is the mean power at so many Fourier frequencies on each side.
_NEIGHBOURS = 4


@kernel
def fill_sine(frequency: float, cosine: Floats, sine: Floats) -> None:
    n, start = len(cosine), -frequency * (len(cosine) - 1) / 2
    c, s, done = math.cos(start), math.sin(start), min(_FIRST_POINTS, n)
    turn_c, turn_s = math.cos(frequency), math.sin(frequency)
    for t in range(done):
        cosine[t], sine[t] = c, s
        c, s = c * turn_c - s * turn_s, s * turn_c + c * turn_s
    turn_c, turn_s = math.cos(frequency * done), math.sin(frequency * done)
    while done < n:
        # Turning all that is there gives as much again, in loops that can be vectorised.
        count, later_c, later_s = min(done, n - done), cosine[done:], sine[done:]
        _combine(turn_c, cosine, -turn_s, sine, later_c[:count])
        _combine(turn_s, cosine, turn_c, sine, later_s[:count])
        turn_c, turn_s, done = turn_c * turn_c - turn_s * turn_s, 2.0 * turn_c * turn_s, 2 * done


@kernel
def _combine(a: float, x: Floats, b: float, y: Floats, out: Floats) -> None:
    for t in range(len(out)):
        out[t] = a * x[t] + b * y[t]


@kernel
def add_multiple(factor: float, x: Floats, total: Floats) -> None:
    for t in range(len(total)):
        total[t] += factor * x[t]


@kernel
def transform(x: Floats, frequency: float, pair: Floats) -> tuple[float, float]:
    """The inner products of x with the cosine and the sine, which are left in `pair`."""
    fill_sine(frequency, pair[0, : len(x)], pair[1, : len(x)])
    return dot(x, pair[0]), dot(x, pair[1])


@kernel
def energy_at(x: Floats, frequency: float, pair: Floats) -> float:
    """The sum of squares of the sine that fits x at this frequency."""
    c, s = transform(x, frequency, pair)
    return 2.0 * (c * c + s * s) / len(x)


@kernel
def noise_at(x: Floats, frequency: float, pair: Floats) -> float:
    total = 0.0
    for k in range(-_NEIGHBOURS, _NEIGHBOURS + 1):
        if k:
            total += energy_at(x, frequency + 2.0 * math.pi * k / len(x), pair)
    return total / (2 * _NEIGHBOURS)


@kernel
def refined(x: Floats, frequency: float, pair: Floats) -> float:
    """The frequency after a Gauss-Newton step towards that of a sine in x."""
    n, cosine, sine = len(x), pair[0], pair[1]
    c, s = transform(x, frequency, pair)
    slope = 0.0
    for t in range(n):
        slope += (t - (n - 1) / 2) * x[t] * (s * cosine[t] - c * sine[t])
    return frequency + 12.0 / (n * n) * slope / (c * c + s * s)


@kernel
def subtract_sine(rest: Floats, frequency: float, wave: Floats, pair: Floats) -> None:
    """Fill `wave` with the least-squares sine of that frequency, and take it from `rest`."""
    n = len(rest)
    c, s = transform(rest, frequency, pair)
    if n * abs(math.pi - frequency) < _ALTERNATING:
        c, s = c / n, s / n
    else:
        # The sine and the cosine about the middle are orthogonal, but differ in energy.
        excess = math.sin(n * frequency) / math.sin(frequency)
        c, s = 2.0 * c / (n + excess), 2.0 * s / (n - excess)
    _combine(c, pair[0], s, pair[1], wave)
    add_multiple(-1.0, wave, rest)

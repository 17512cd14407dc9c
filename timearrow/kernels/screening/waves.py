"""Takes waves whose frequencies and harmonics are known out of windows, however faint they are."""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, inlined, kernel, reads, writes
from timearrow.kernels.screening.lines import PURE, outcome_of
from timearrow.kernels.screening.sines import add_multiple, fill_sine, noise_at
from timearrow.kernels.simd.algebra import dot, invert

# A wave is slow if the window holds fewer of its cycles than this.
SLOW_CYCLES = 4.5
# Mains drifts, so a long window is fitted in overlapping frames: of so many points, or cycles.
_FRAME_POINTS, _FRAME_CYCLES = 512, 16
# A wave is fitted together with a cubic, which keeps a trend out of it.
_POWERS = 4
# A frame needs so many points for each harmonic.
_POINTS_A_HARMONIC = 8
# Two harmonics can have the same alias, and a slow one is nearly a cubic.
_RIDGE = 1e-10
# A frequency is refined until it moves the frame's ends by under so many radians.
_MOST_FITS, _PRECISION = 4, 0.005
# The mean of the taper times the square of time, which runs from -1 to 1.
_TAPERED_TIME = 8 / 105
# The rows of scratch space, after the two for a cosine and a sine.
_FIT, _REST, _TAPER = range(2, 5)


@entry(
    writes(types.float64),
    OFFSETS,
    reads(types.float64, 2),
    reads(types.int64, 2),
    writes(types.int64),
)
def remove_waves(
    values: Floats, offsets: Integers, frequencies: Floats, harmonics: Integers, outcomes: Integers
) -> None:
    """Subtract the waves at `frequencies[window]`, in radians a sample, or 0 for none.

    Bit k - 1 of a wave's `harmonics` says that it has harmonic k.
    """
    for window in range(len(outcomes)):
        x = values[offsets[window] : offsets[window + 1]]
        n, total = len(x), dot(x, x) if frequencies[window, 0] else 0.0
        for wave in range(frequencies.shape[1]):
            frequency, bits = frequencies[window, wave], harmonics[window, wave]
            if not frequency:
                break
            size = min(max(_FRAME_POINTS, int(_FRAME_CYCLES * 2.0 * math.pi / frequency)), n)
            multiples = np.empty(64)
            multiples = multiples[: _list_multiples(frequency, bits, size, multiples)]
            terms = _POWERS + 2 * len(multiples)
            basis, work = np.empty((terms, size)), np.empty((5, size))
            gram, sums = np.empty((terms + 2, terms)), np.empty((2, n))
            _subtract_in_frames(x, frequency, multiples, basis, gram, work, sums)
            outcomes[window] = max(outcomes[window], outcome_of(x, total, frequency))


@inlined
def _list_multiples(frequency: float, bits: int, size: int, multiples: Floats) -> int:
    """Fill in the harmonics that a frame has room for, and return their number."""
    count, multiple = 0, 1
    while bits and count < size // _POINTS_A_HARMONIC:
        # A fast wave's alias that is as slow as a trend cannot be told from the cubic.
        is_trend = math.acos(math.cos(multiple * frequency)) * size < 4.0 * math.pi
        if bits % 2 and (not is_trend or multiple * frequency < math.pi):
            multiples[count], count = multiple, count + 1
        bits, multiple = bits // 2, multiple + 1
    return count


@inlined
def _subtract_in_frames(
    x: Floats,
    frequency: float,
    multiples: Floats,
    basis: Floats,
    gram: Floats,
    work: Floats,
    sums: Floats,
) -> None:
    """Each frame's fit fades into the next."""
    n, size, fit, taper = len(x), basis.shape[1], work[_FIT], work[_TAPER]
    fitted, weights, is_slow = sums[0], sums[1], frequency * n < 2.0 * math.pi * SLOW_CYCLES
    for t in range(size):
        u = (2 * t + 1 - size) / size
        basis[0, t], basis[1, t], basis[2, t], basis[3, t] = 1.0, u, u * u, u * u * u
        # A taper keeps strong signals at other frequencies out of the fit.
        taper[t] = 1.0 if is_slow else (1.0 - u * u) * (1.0 - u * u)
    for t in range(n):
        fitted[t] = weights[t] = 0.0
    hops = (2 * (n - size) + size - 1) // size
    for hop in range(hops + 1):
        start = hop * (n - size) // max(hops, 1)
        _fit_frame(x[start : start + size], frequency, multiples, is_slow, basis, gram, work)
        own, shares = fitted[start:], weights[start:]
        for t in range(size):
            own[t] += taper[t] * fit[t]
            shares[t] += taper[t]
    for t in range(n):
        x[t] -= fitted[t] / weights[t]


@kernel
def _fit_frame(
    x: Floats,
    frequency: float,
    multiples: Floats,
    is_slow: bool,
    basis: Floats,
    gram: Floats,
    work: Floats,
) -> None:
    """Fill `work[_FIT]`. A strong wave is fitted at the frequency that it has in this frame."""
    n, terms, fit, rest = len(x), len(basis), work[_FIT], work[_REST]
    amounts, taper = gram[terms + 1], work[_TAPER]
    for attempt in range(_MOST_FITS):
        for k in range(len(multiples)):
            fill_sine(multiples[k] * frequency, basis[_POWERS + 2 * k], basis[_POWERS + 2 * k + 1])
        _regress(x, basis, taper, rest, gram)
        for t in range(n):
            fit[t], rest[t] = 0.0, x[t]
        for term in range(terms):
            # The cubic goes with a slow wave, since only their sum is well determined.
            if is_slow or term >= _POWERS:
                add_multiple(amounts[term], basis[term], fit)
            else:
                add_multiple(-amounts[term], basis[term], rest)
        if is_slow:
            break
        add_multiple(-1.0, fit, rest)
        c, s = amounts[_POWERS], amounts[_POWERS + 1]
        cosine, sine = basis[_POWERS], basis[_POWERS + 1]
        energy, time, slope = n * (c * c + s * s) / 2, basis[1], 0.0
        for t in range(n):
            slope += taper[t] * time[t] * rest[t] * (s * cosine[t] - c * sine[t])
        turn = slope / (_TAPERED_TIME * energy)
        if not abs(turn) > _PRECISION:
            break
        if not attempt and energy < PURE * noise_at(rest, frequency, work):
            break
        frequency += 2.0 * max(min(turn, 1.0), -1.0) / n


@inlined
def _regress(x: Floats, basis: Floats, taper: Floats, weighted: Floats, gram: Floats) -> None:
    """Fill the last row of `gram` with the weighted least-squares amounts of the basis' rows."""
    terms = len(basis)
    for i in range(terms):
        for t in range(len(x)):
            weighted[t] = taper[t] * basis[i, t]
        gram[terms, i] = dot(x, weighted)
        for j in range(i + 1):
            # The rows are even and odd about the middle in turn.
            gram[i, j] = gram[j, i] = 0.0 if (i + j) % 2 else dot(weighted, basis[j])
        gram[i, i] += _RIDGE * len(x)
    invert(gram, terms)
    for i in range(terms):
        gram[terms + 1, i] = dot(gram[i], gram[terms])

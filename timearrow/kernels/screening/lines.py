"""Takes pure sines out of a window.

A sine whose period is near a simple fraction of samples repeats one short pattern, and two sines
whose frequencies are near a simple ratio keep step. Either differs from its reversal by accident.
A sine with harmonics is a lopsided wave, such as a heartbeat or a season, and is left alone,
unless the caller takes it for mains hum.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.kernels.compiler import OFFSETS, entry, kernel, reads, writes
from timearrow.kernels.simd.algebra import dot

MAX_LINES = 2
NO_LINES, LINES_REMOVED, ONLY_LINES = range(3)

# A peak is fitted if it stands so many decibels above the bins that lie this far to each side.
_PROMINENCE, _NEAREST, _FARTHEST = 15.0, 5, 14
# A line of few cycles must be purer, so its peak must stand higher for a fit to be worth trying.
_PROMINENCE_IN_FEW_CYCLES = 20.0
# Below this bin a sine is no more than a trend.
_LOWEST_BIN = 2
_FITTING_ROUNDS = 3
# A sine that strays less than this many radians from alternating has no phase to fit.
_ALTERNATING = 0.01
# The noise at a frequency is the mean power at so many Fourier frequencies on each side.
_NEIGHBOURS = 4
# A line's power over that noise. More is asked of a slow one: within a few cycles any rhythm looks
# steady, and a faint sine whose period is many samples does no harm.
_PURE, _PURE_IF_SLOW = 30.0, 300.0
_FEW_CYCLES, _LONG_PERIOD = 16.0, 12.5
# The same for a harmonic, whose frequency is known, and its least power as a share of the line's.
_HARMONIC, _HARMONIC_SHARE = 7.0, 0.05**2
# In standard errors, how far a second line may lie from a multiple of the first to be its harmonic.
_TUNING = 2.5
# Hum is taken out up to this harmonic. Its fourth has less than this share of its power, and a
# sawtooth's has more.
_HUM_HARMONICS, _HUM_FOURTH_SHARE = 5, 0.15**2
# What the lines leave is their own distortion, such as rounding, if it is under this share of the
# variance and repeats with this correlation.
_DISTORTION_SHARE, _REPEATING = 0.05, 0.3


@entry(reads(types.float64, 2), writes(types.float64, 2))
def find_peaks(decibels: Floats, frequencies: Floats) -> None:
    """Fill `frequencies[window]` with the highest sharp peaks, in radians a sample, or zeros."""
    top = decibels.shape[1] - 1
    for window in range(len(decibels)):
        level = decibels[window]
        first = second = 0.0
        first_height = second_height = -math.inf
        for k in range(_LOWEST_BIN, top + 1):
            left, height, right = level[k - 1], level[k], level[top - abs(top - k - 1)]
            if height > max(left, right, second_height) and _is_prominent(level, k):
                summit = k + 0.5 * (left - right) / (left - 2.0 * height + right)
                second, second_height = math.pi * (summit / top), height
                if height > first_height:
                    first, first_height, second, second_height = second, height, first, first_height
        frequencies[window, 0], frequencies[window, 1] = first, second


@kernel
def _is_prominent(level: Floats, k: int) -> bool:
    beside, count = 0.0, 0
    for shift in range(_NEAREST, _FARTHEST + 1):
        for other in (k - shift, k + shift):
            if 0 <= other < len(level):
                beside, count = beside + level[other], count + 1
    least = _PROMINENCE_IN_FEW_CYCLES if k < _FEW_CYCLES else _PROMINENCE
    return bool(level[k] - beside / count >= least)


@entry(
    writes(types.float64),
    OFFSETS,
    reads(types.float64, 2),
    reads(types.boolean, 2),
    writes(types.int64),
)
def remove_lines(
    values: Floats, offsets: Integers, peaks: Floats, is_hum: Flags, outcomes: Integers
) -> None:
    """Subtract the pure sines at `peaks[window]`, and the harmonics of those that are hum."""
    for window in range(len(outcomes)):
        outcomes[window] = NO_LINES
        if peaks[window, 0]:
            x = values[offsets[window] : offsets[window + 1]]
            rest, waves = x.copy(), np.zeros((MAX_LINES, len(x)))
            outcomes[window] = _separate(rest, peaks[window].copy(), is_hum[window], waves)
            if outcomes[window] != NO_LINES:
                for t in range(len(x)):
                    x[t] = rest[t]


@kernel
def _separate(rest: Floats, frequencies: Floats, is_hum: Flags, waves: Floats) -> int:
    """Move the pure lines from `rest` into `waves`."""
    n, total = len(rest), dot(rest, rest)
    for _ in range(_FITTING_ROUNDS):
        for line in range(MAX_LINES):
            if frequencies[line]:
                frequencies[line] = _refit(rest, frequencies[line], waves[line])
    first, second = _purity(rest, frequencies[0], waves[0]), _purity(rest, frequencies[1], waves[1])
    if not first and not second:
        return NO_LINES
    for line, purity in enumerate((first, second)):
        if not purity:
            for t in range(n):
                rest[t] += waves[line, t]

    hum = (first > 0.0 and is_hum[0], second > 0.0 and is_hum[1])
    has_edges = False
    for line in range(MAX_LINES):
        has_edges |= hum[line] and _has_edges(rest, frequencies[line], waves[line])
    if (hum[0] or hum[1]) and not has_edges:
        for line in range(MAX_LINES):
            if hum[line]:
                _remove_harmonics(rest, frequencies[line], waves[line])
    elif _has_harmonic(rest, frequencies, waves, first, second):
        return NO_LINES
    is_small = dot(rest, rest) < _DISTORTION_SHARE * total
    if is_small and _repeats(rest, frequencies[0 if first else 1]):
        return ONLY_LINES
    return LINES_REMOVED


@kernel
def _has_harmonic(
    rest: Floats, frequencies: Floats, waves: Floats, first: float, second: float
) -> bool:
    """Among the two lines, whose purities are given, or in what they left."""
    main = 0 if first else 1
    least = _HARMONIC_SHARE * dot(waves[main], waves[main])
    for multiple in (2, 3):
        harmonic = _aliased(multiple * frequencies[main])
        if first and second and dot(waves[1], waves[1]) > least:
            # The Cramér-Rao bound on the two frequencies.
            error = math.sqrt(6.0 * (multiple**2 / first + 1.0 / second)) / len(rest)
            if abs(frequencies[1] - harmonic) < _TUNING * error:
                return True
        if _stands_out(rest, harmonic, least):
            return True
    return False


@kernel
def _has_edges(rest: Floats, frequency: float, wave: Floats) -> bool:
    fourth = 4.0 * frequency
    return fourth < math.pi and _stands_out(rest, fourth, _HUM_FOURTH_SHARE * dot(wave, wave))


@kernel
def _stands_out(x: Floats, frequency: float, least: float) -> bool:
    energy = _energy(x, frequency)
    return energy > least and energy > _HARMONIC * _noise(x, frequency)


@kernel
def _remove_harmonics(rest: Floats, frequency: float, spare: Floats) -> None:
    """Even those too faint for one window to show, since they add up over a series."""
    for multiple in range(2, _HUM_HARMONICS + 1):
        harmonic = _aliased(multiple * frequency)
        if harmonic * len(rest) > 2.0 * math.pi * _LOWEST_BIN:
            _subtract_sine(rest, harmonic, spare)


@kernel
def _aliased(frequency: float) -> float:
    return math.acos(math.cos(frequency))


@kernel
def _refit(rest: Floats, frequency: float, wave: Floats) -> float:
    """Put the wave back, take a Gauss-Newton step in frequency, and fit it anew there."""
    n = len(rest)
    for t in range(n):
        rest[t] += wave[t]
    plain, weighted = _transform(rest, frequency)
    frequency += 12.0 / (n * n) * (weighted * plain.conjugate()).imag / abs(plain) ** 2
    _subtract_sine(rest, frequency, wave)
    return frequency


@kernel
def _subtract_sine(rest: Floats, frequency: float, wave: Floats) -> None:
    """Fill `wave` with the least-squares sine of that frequency, and take it from `rest`."""
    n = len(rest)
    plain, _ = _transform(rest, frequency)
    if n * abs(math.pi - frequency) < _ALTERNATING:
        phasor = plain / n
    else:
        # The sine and the cosine about the middle are orthogonal, but differ in energy.
        excess = math.sin(n * frequency) / math.sin(frequency)
        phasor = complex(2.0 * plain.real / (n + excess), 2.0 * plain.imag / (n - excess))
    phasor, turn = phasor * _unit(-frequency * (n - 1) / 2), _unit(frequency)
    for t in range(n):
        wave[t], phasor = phasor.real, phasor * turn
        rest[t] -= wave[t]


@kernel
def _purity(rest: Floats, frequency: float, wave: Floats) -> float:
    """The line's power over that of what it left beside it, or 0 if that is too little."""
    if not frequency:
        return 0.0
    ratio = dot(wave, wave) / _noise(rest, frequency)
    is_slow = 2.0 * math.pi / frequency > min(len(rest) / _FEW_CYCLES, _LONG_PERIOD)
    return ratio if ratio > (_PURE_IF_SLOW if is_slow else _PURE) else 0.0


@kernel
def _noise(x: Floats, frequency: float) -> float:
    total = 0.0
    for k in range(1, _NEIGHBOURS + 1):
        shift = 2.0 * math.pi * k / len(x)
        total += _energy(x, frequency - shift) + _energy(x, frequency + shift)
    return total / (2 * _NEIGHBOURS)


@kernel
def _energy(x: Floats, frequency: float) -> float:
    """The sum of squares of the sine that fits x at this frequency, by Goertzel's recurrence."""
    twice_cosine, last, before = 2.0 * math.cos(frequency), 0.0, 0.0
    for value in x:
        last, before = value - before + twice_cosine * last, last
    return 2.0 * (last * last + before * before - twice_cosine * last * before) / len(x)


@kernel
def _transform(x: Floats, frequency: float) -> tuple[complex, complex]:
    """The Fourier transforms of x and of x times time, with time counted from the middle."""
    middle = (len(x) - 1) / 2
    phasor, turn, plain, weighted = _unit(frequency * middle), _unit(-frequency), 0j, 0j
    for t in range(len(x)):
        term, phasor = x[t] * phasor, phasor * turn
        plain, weighted = plain + term, weighted + (t - middle) * term
    return plain, weighted


@kernel
def _unit(angle: float) -> complex:
    return complex(math.cos(angle), math.sin(angle))


@kernel
def _repeats(x: Floats, frequency: float) -> bool:
    """Whether the steps are alike at the lag after which a sine is closest to where it began."""
    n, lag, closest = len(x), 0, math.inf
    for candidate in range(n // 8, n // 2):
        cycles = candidate * frequency / (2.0 * math.pi)
        miss = abs(cycles - math.floor(cycles + 0.5))
        if miss < closest - 1e-6:
            lag, closest = candidate, miss
    products = squares = 0.0
    for t in range(1, n - lag):
        step, later = x[t] - x[t - 1], x[t + lag] - x[t + lag - 1]
        products, squares = products + step * later, squares + (step * step + later * later) / 2
    return products > _REPEATING * squares

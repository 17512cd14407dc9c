"""Takes pure sines out of a window.

A sine whose period is near a simple fraction of samples repeats one short pattern, and two sines
whose frequencies are near a simple ratio keep step. Either differs from its reversal by accident.
A sine with harmonics is a lopsided wave, such as a heartbeat or a season, and is left alone,
unless the caller takes it for mains hum.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Flags, Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, entry, kernel, reads, writes
from timearrow.kernels.screening.sines import (
    add_multiple,
    energy_at,
    noise_at,
    refined,
    subtract_sine,
)
from timearrow.kernels.simd.algebra import dot

MAX_LINES = 2
NO_LINES, LINES_REMOVED, ONLY_LINES = range(3)

# A peak is fitted if it stands so many decibels above the bins that lie this far to each side.
_PROMINENCE, _NEAREST, _FARTHEST = 15.0, 5, 14
# A line of few cycles must be purer, so its peak must stand higher for a fit to be worth trying,
# below the lowest bin that may hold hum.
_PROMINENCE_IN_FEW_CYCLES, _LOWEST_HUM_BIN = 20.0, 10
# Below this bin a sine is no more than a trend.
_LOWEST_BIN = 2
_FITTING_ROUNDS = 3
# A line's power over the noise beside it. More is asked of a slow one, faint hum aside: within a
# few cycles any rhythm looks steady, and in one window a faint sine of a long period does no harm.
PURE, _PURE_IF_SLOW = 30.0, 300.0
_FEW_CYCLES, _LONG_PERIOD = 16.0, 12.5
# Hum is faint if it has under so many times the energy of what the lines leave.
_FAINT = 1.5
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


@entry(reads(types.float32, 2), writes(types.float64, 2))
def find_peaks(decibels: Singles, frequencies: Floats) -> None:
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
def _is_prominent(level: Singles, k: int) -> bool:
    beside, count = 0.0, 0
    for shift in range(_NEAREST, _FARTHEST + 1):
        for other in (k - shift, k + shift):
            if 0 <= other < len(level):
                beside, count = beside + level[other], count + 1
    least = _PROMINENCE_IN_FEW_CYCLES if k < _LOWEST_HUM_BIN else _PROMINENCE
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
    """Subtract the pure sines at `peaks[window]`, and the harmonics of those that are hum.

    A window's outcome is raised if it had any.
    """
    frequencies = np.empty(MAX_LINES)
    for window in range(len(outcomes)):
        if peaks[window, 0]:
            x = values[offsets[window] : offsets[window + 1]]
            work = np.empty((MAX_LINES + 3, len(x)))
            rest, waves, pair = work[0], work[1 : MAX_LINES + 1], work[MAX_LINES + 1 :]
            for t in range(len(x)):
                rest[t], waves[0, t], waves[1, t] = x[t], 0.0, 0.0
            frequencies[0], frequencies[1] = peaks[window, 0], peaks[window, 1]
            # If a longer search has taken out hum, a faint line that is left is a rhythm.
            faint = _FAINT if outcomes[window] == NO_LINES else 0.0
            main = _separate(rest, frequencies, is_hum[window], faint, waves, pair)
            if main:
                outcomes[window] = max(outcomes[window], outcome_of(rest, dot(x, x), main))
                for t in range(len(x)):
                    x[t] = rest[t]


@kernel
def outcome_of(rest: Floats, total: float, frequency: float) -> int:
    """For a window whose sum of squares was `total`, and which has lost a line."""
    is_small = dot(rest, rest) < _DISTORTION_SHARE * total
    return ONLY_LINES if is_small and _repeats(rest, frequency) else LINES_REMOVED


@kernel
def _separate(
    rest: Floats, frequencies: Floats, is_hum: Flags, faint: float, waves: Floats, pair: Floats
) -> float:
    """Move the pure lines from `rest` into `waves`. Returns the main one's frequency, or 0."""
    for _ in range(_FITTING_ROUNDS):
        for line in range(MAX_LINES):
            if frequencies[line]:
                add_multiple(1.0, waves[line], rest)
                frequencies[line] = refined(rest, frequencies[line], pair)
                subtract_sine(rest, frequencies[line], waves[line], pair)
    first = _purity(rest, frequencies[0], waves[0], faint * is_hum[0], pair)
    second = _purity(rest, frequencies[1], waves[1], faint * is_hum[1], pair)
    if not first and not second:
        return 0.0
    if not first or not second:
        add_multiple(1.0, waves[1 if first else 0], rest)

    hum = (first > 0.0 and is_hum[0], second > 0.0 and is_hum[1])
    has_edges = False
    for line in range(MAX_LINES):
        fourth = 4.0 * frequencies[line]
        if hum[line] and fourth < math.pi:
            least = _HUM_FOURTH_SHARE * dot(waves[line], waves[line])
            has_edges |= _stands_out(rest, fourth, least, pair)
    if (hum[0] or hum[1]) and not has_edges:
        # Even harmonics too faint for one window to show go, since they add up over a series.
        for line in range(MAX_LINES):
            for multiple in range(2, _HUM_HARMONICS + 1):
                harmonic = _aliased(multiple * frequencies[line])
                if hum[line] and harmonic * len(rest) > 2.0 * math.pi * _LOWEST_BIN:
                    subtract_sine(rest, harmonic, waves[line], pair)
    elif _has_harmonic(rest, frequencies, waves, first, second, pair):
        return 0.0
    return frequencies[0 if first else 1]


@kernel
def _has_harmonic(
    rest: Floats, frequencies: Floats, waves: Floats, first: float, second: float, pair: Floats
) -> bool:
    """Among the two lines, whose purities are given, or in what they left."""
    main = 0 if first else 1
    least = _HARMONIC_SHARE * dot(waves[main], waves[main])
    for multiple in range(2, 4):
        harmonic = _aliased(multiple * frequencies[main])
        if first and second and dot(waves[1], waves[1]) > least:
            # The Cramér-Rao bound on the two frequencies.
            error = math.sqrt(6.0 * (multiple * multiple / first + 1.0 / second)) / len(rest)
            if abs(frequencies[1] - harmonic) < _TUNING * error:
                return True
        if _stands_out(rest, harmonic, least, pair):
            return True
    return False


@kernel
def _stands_out(x: Floats, frequency: float, least: float, pair: Floats) -> bool:
    energy = energy_at(x, frequency, pair)
    return energy > least and energy > _HARMONIC * noise_at(x, frequency, pair)


@kernel
def _aliased(frequency: float) -> float:
    return math.acos(math.cos(frequency))


@kernel
def _purity(rest: Floats, frequency: float, wave: Floats, faint: float, pair: Floats) -> float:
    """The line's power over that of what it left beside it, or 0 if that is too little."""
    if not frequency:
        return 0.0
    energy = dot(wave, wave)
    ratio = energy / noise_at(rest, frequency, pair)
    is_faint_hum = energy < faint * dot(rest, rest)
    is_slow = 2.0 * math.pi / frequency > min(len(rest) / _FEW_CYCLES, _LONG_PERIOD)
    return ratio if ratio > (_PURE_IF_SLOW if is_slow and not is_faint_hum else PURE) else 0.0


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

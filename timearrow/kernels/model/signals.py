"""The signals that the general model derives from one segment of a window, at one time scale.

Each is centred and bounded, so that no outlier decides alone, and is kept in three forms: its
value, its size and its cube. Reversal leaves a signal alone, or swaps it with its backward twin.
"""

import math

import numpy as np
from numpy import float32

from timearrow.core.arrays import Singles
from timearrow.kernels.compiler import kernel

# A name that ends in _B is the backward twin of the one before. SHORT and LONG are residuals of
# autoregressions, and BURST is the envelope's.
LEVEL, WAVE, ENVELOPE, STEP, STEP_B, SHORT, SHORT_B, LONG, LONG_B, BURST, BURST_B = range(11)
SIGNALS = 11
FORMS = VALUE, SIZE, CUBE = 0, 1, 2
# Signal s has the rows 3s, 3s + 1 and 3s + 2. After those come level times step, step times the
# step before, and time.
SWING, SWING_B, RUN, RUN_B, TIME, TIME_SQUARED = range(3 * SIGNALS, 3 * SIGNALS + 6)
ROWS = TIME_SQUARED + 1
# What is measured of each signal's distribution. Negation changes the sign of the first five.
DRIFT, SKEW, LEAN, TAIL_LEAN, PEAK_LEAN, SPREAD, KURTOSIS, MEAN_SIZE, BULK, PEAK = range(10)
SHAPES = 10
SHORT_ORDER, LONG_ORDER = 2, 14
# Zeros on both sides of a row, so that lagged products need no care at the ends.
MARGIN = 64

# In mean absolute values. Beyond this a signal is squashed.
_KNEE = float32(2.5)
# In standard deviations: the width of the bump that measures a peak at zero.
_PEAK_WIDTH = float32(0.35)
# In the window's standard deviations. What varies by less is single precision's rounding.
_FLOOR = float32(3e-5)
_ONE = float32(1)


@kernel
def dot(a: Singles, b: Singles) -> float32:
    total = float32(0)
    for t in range(len(a)):
        total += a[t] * b[t]
    return total


@kernel
def _mean(x: Singles) -> float32:
    total = float32(0)
    for t in range(len(x)):
        total += x[t]
    return total / float32(len(x))


@kernel
def derive_signals(
    x: Singles,
    envelope: Singles,
    unit: int,
    work: Singles,
    rows: Singles,
    shapes: Singles,
    reflections: Singles,
) -> None:
    """Fill `rows`, `shapes[signal]` and the partial autocorrelations. A lag is `unit` samples."""
    n = len(x)
    for row in range(ROWS):
        _clear(rows[row, MARGIN : MARGIN + LONG_ORDER * unit])
        _clear(rows[row, MARGIN + max(n - LONG_ORDER * unit, 0) : 2 * MARGIN + n])
    ahead, behind = work[0, :n], work[1, :n]

    _high_pass(x, unit, work[1], ahead)
    _keep(ahead, 0, WAVE, rows, shapes)
    steps, later = ahead[: n - unit], x[unit:]
    for t in range(len(steps)):
        steps[t] = later[t] - x[t]
    _keep(steps, unit, STEP, rows, shapes)
    for t in range(len(steps)):
        steps[t] = -steps[t]
    _keep(steps, 0, STEP_B, rows, shapes)

    _centre(x, ahead, behind)
    _keep(ahead, 0, LEVEL, rows, shapes)
    _clear(reflections)
    longest = max(min(LONG_ORDER, n // (6 * unit)), SHORT_ORDER)
    for order in range(1, longest + 1):
        edge = order * unit
        reflections[order - 1] = _burg_step(ahead[edge:], behind[: n - edge])
        if order == SHORT_ORDER:
            _keep_pair(ahead, behind, edge, SHORT, rows, shapes)
    _keep_pair(ahead, behind, longest * unit, LONG, rows, shapes)

    roots = work[2, :n]
    for t in range(n):
        roots[t] = np.sqrt(envelope[t] + _FLOOR)
    _centre(roots, ahead, behind)
    _keep(ahead, 0, ENVELOPE, rows, shapes)
    for order in range(1, SHORT_ORDER + 1):
        _burg_step(ahead[order * unit :], behind[: n - order * unit])
    _keep_pair(ahead, behind, SHORT_ORDER * unit, BURST, rows, shapes)

    _multiply(rows, 3 * STEP, 3 * LEVEL, 0, n, SWING)
    _multiply(rows, 3 * STEP_B, 3 * LEVEL, 0, n, SWING_B)
    _multiply(rows, 3 * STEP, 3 * STEP, -unit, n, RUN)
    _multiply(rows, 3 * STEP_B, 3 * STEP_B, unit, n, RUN_B)
    time = rows[TIME, MARGIN : MARGIN + n]
    for t in range(n):
        time[t] = float32(np.int32(2 * t + 1 - n)) / float32(n)
    _standardise(time)
    _multiply(rows, TIME, TIME, 0, n, TIME_SQUARED)


@kernel
def _clear(x: Singles) -> None:
    for t in range(len(x)):
        x[t] = 0


@kernel
def _centre(x: Singles, ahead: Singles, behind: Singles) -> None:
    mean = _mean(x)
    for t in range(len(x)):
        ahead[t] = behind[t] = x[t] - mean


@kernel
def _high_pass(x: Singles, unit: int, padded: Singles, out: Singles) -> None:
    """x less its mean over four lags on either side, mirrored at the ends."""
    n, reach = len(x), 4 * unit
    middle = padded[reach:]
    for t in range(n):
        middle[t], out[t] = x[t], 0
    for t in range(reach):
        padded[reach - 1 - t], middle[n + t] = x[t + 1], x[n - 2 - t]
    for lag in range(1, 5):
        before, after = padded[reach - lag * unit :], padded[reach + lag * unit :]
        for t in range(n):
            out[t] += ((x[t] - before[t]) + (x[t] - after[t])) * float32(1 / 9)


@kernel
def _burg_step(ahead: Singles, behind: Singles) -> float32:
    """Raise the order of the forward and backward residuals by one, by Burg's recursion."""
    cross, power = float32(0), float32(0)
    for t in range(len(ahead)):
        cross += ahead[t] * behind[t]
        power += ahead[t] * ahead[t] + behind[t] * behind[t]
    reflection = float32(2) * cross / (power + float32(2 * len(ahead)) * _FLOOR * _FLOOR)
    for t in range(len(ahead)):
        ahead[t], behind[t] = ahead[t] - reflection * behind[t], behind[t] - reflection * ahead[t]
    return reflection


@kernel
def _keep_pair(
    ahead: Singles, behind: Singles, edge: int, signal: int, rows: Singles, shapes: Singles
) -> None:
    _keep(ahead[edge:], edge, signal, rows, shapes)
    _keep(behind[: len(behind) - edge], 0, signal + 1, rows, shapes)


@kernel
def _keep(x: Singles, start: int, signal: int, rows: Singles, shapes: Singles) -> None:
    """Put the three forms of x in the signal's rows from `start` on, and measure its shape."""
    n, mean = len(x), _mean(x)
    each = _ONE / float32(n)
    size = square = third = fourth = float32(0)
    for t in range(n):
        d = x[t] - mean
        size += abs(d)
        square += d * d
        third += d * d * d
        fourth += (d * d) * (d * d)
    size, variance = size * each + _FLOOR, square * each + _FLOOR * _FLOOR
    spread, knee = np.sqrt(variance), (_KNEE * size) * (_KNEE * size)

    first = MARGIN + start
    values = rows[3 * signal + VALUE, first : first + n]
    narrow = _ONE / (_PEAK_WIDTH * spread)
    lean = bulk = power = tail_lean = tail_power = peak = peak_lean = float32(0)
    for t in range(n):
        d = x[t] - mean
        values[t] = u = d / np.sqrt(d * d + knee)
        cube, bump = u * u * u, _ONE / (_ONE + (d * narrow) * (d * narrow))
        lean += u
        bulk += abs(u)
        power += u * u
        tail_lean += cube
        tail_power += cube * cube
        peak += bump
        peak_lean += d * narrow * bump
    lean, bulk, power, tail_lean = lean * each, bulk * each, power * each, tail_lean * each

    sizes = rows[3 * signal + SIZE, first : first + n]
    cubes = rows[3 * signal + CUBE, first : first + n]
    value_gain, size_gain = _gain(power, lean), _gain(power, bulk)
    cube_gain = _gain(tail_power * each, tail_lean)
    for t in range(n):
        u = values[t]
        values[t] = (u - lean) * value_gain
        sizes[t] = (abs(u) - bulk) * size_gain
        cubes[t] = (u * u * u - tail_lean) * cube_gain

    shape, skew = shapes[signal], third * each / variance / spread
    shape[DRIFT], shape[SKEW] = mean / (abs(mean) + size), skew / np.sqrt(_ONE + abs(skew))
    shape[LEAN], shape[TAIL_LEAN], shape[PEAK_LEAN] = lean, tail_lean, peak_lean * each
    shape[SPREAD] = math.log(spread)
    shape[KURTOSIS] = math.log(_ONE + fourth * each / variance / variance)
    shape[MEAN_SIZE], shape[BULK], shape[PEAK] = size / spread, bulk, peak * each


@kernel
def _gain(mean_square: float32, mean: float32) -> float32:
    """One over the standard deviation, held back where that is nearly 0, as for two values."""
    return _ONE / np.sqrt(mean_square - mean * mean + float32(1e-3))


@kernel
def _multiply(rows: Singles, first: int, second: int, lag: int, n: int, target: int) -> None:
    a, b, out = rows[first, MARGIN:], rows[second, MARGIN + lag :], rows[target, MARGIN:][:n]
    for t in range(n):
        out[t] = a[t] * b[t]
    _standardise(out)


@kernel
def _standardise(x: Singles) -> None:
    mean = _mean(x)
    gain = _gain(dot(x, x) / float32(len(x)), mean)
    for t in range(len(x)):
        x[t] = (x[t] - mean) * gain

"""Finds the waves that keep their phase through a series, and that are no arrow.

They are sines, other symmetric waves and, where no rate is known, mains hum. One that is too faint
for a window to show still bends every window the same way, which pooling would add up.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.spans import Spans, offsets_of
from timearrow.preprocess.line_spectra import LOWEST_BIN, SIDE, LineSpectra, aliased
from timearrow.preprocess.settings import MAINS_HERTZ
from timearrow.preprocess.wave_shapes import (
    MAX_HARMONICS,
    MULTIPLES,
    SLOW_HUM,
    TESTED_HARMONICS,
    shapes_of,
)

# A wave's frequency is in cycles a sample, or 0 for none. Bit k - 1 says that it has harmonic k.
WAVE = np.dtype([("frequency", np.float64), ("harmonics", np.int64)])
Waves = NDArray[np.void]
MAX_WAVES = 3
# In fewer points, a wave that a window cannot show does no harm.
LEAST_POINTS = 2000

# Where the rate is unknown, a sine is hum if it would be at one of these rates. Those at which
# mains has the period of a calendar, such as 12 or 24 samples, are left out.
_USUAL_RATES = (100, 128, 160, 200, 250, 256, 500, 512, 1000, 1024, 2000, 2048)
_HIGH_RATES = (2500, 4000, 4096, 5000, 8000, 8192, 10_000)
HUM_FREQUENCIES = np.divide.outer(MAINS_HERTZ, _USUAL_RATES + _HIGH_RATES).ravel()
# How far a peak may lie from such a frequency: in cycles a frame, and as a share for drift.
_PEAK_ERROR, MAINS_DRIFT = 0.1, 0.002
# With fewer cycles in a frame, those frequencies lie too close together to single out hum.
_LEAST_HUM_CYCLES = 10

# The bias from a wave grows with the root of the number of windows, and so does the search: it
# reads this many times that root, in windows.
_READ = 4.0
_MOST_PAIRS = 16
# Frames have lengths that are quick to transform.
_SIZES = np.outer(2 ** np.arange(6, 16), [4, 5, 6, 7]).ravel()
_POINTS_AT_ONCE = 2**17
_MOST_PEAKS = 8
# A sine's power over that of the noise.
_SINE = 16.0
# The same for hum, which can lie at few frequencies: the first number plus the second divided by
# the number of frames.
_HUM_LINE = (2.0, 18.0)
# In a frame of fewer windows, any rhythm looks steady.
_LEAST_FRAME_WINDOWS = 4
# A steady line's mean power at these distances is within so many times the noise, or within one of
# these shares of its peak.
_SHOULDERS, _SHOULDER_NOISE = np.r_[-6:-2, 3:7], 3.0
_SINE_SHOULDER, _HUM_SHOULDER = 0.001, 0.03
# A sine counts as locked to the windows within so many bins of one that they meet at a few phases.
# Each number of phases counts up to so many cycles a step.
_LOCKED, _MOST_CYCLES = 0.15, {2: np.inf, 3: 16, 4: 1.5}


def no_waves(count: int) -> Waves:
    return np.zeros((count, MAX_WAVES), WAVE)


def could_be_hum(frequencies: Floats, points: Integers | int) -> Flags:
    """Whether peaks, in the spectra of so many points, lie where hum would at a usual rate."""
    misses = np.abs(aliased(HUM_FREQUENCIES) - frequencies[..., None])
    misses -= MAINS_DRIFT * HUM_FREQUENCIES
    return (frequencies * points >= _LEAST_HUM_CYCLES) & (misses.min(-1) * points < _PEAK_ERROR)


class Sought(NamedTuple):
    """What to seek. Each array has an entry for each series."""

    window: Integers
    """The points in one of its windows."""
    step: Integers
    """Sines are sought that windows this far apart meet at a few phases only. 0 seeks none."""
    hum: Flags
    ignored: Floats
    """A frequency whose first harmonics are passed over, or NaN."""

    def take(self, series: Integers) -> "Sought":
        window, step, hum, ignored = self
        return Sought(window[series], step[series], hum[series], ignored[series])


def find_waves(
    read: Callable[[Spans], Floats], pieces: Spans, owners: Integers, sought: Sought
) -> Waves:
    """[series, wave], strongest first. A reversed series has exactly the same waves.

    `owners` has the series of each of the unbroken `pieces`, ascending.
    """
    waves, lengths = no_waves(len(sought.window)), pieces.lengths
    wanted = _READ * np.sqrt(np.bincount(owners, lengths, len(waves)) * sought.window)
    longest = np.zeros(len(waves), np.int64)
    np.maximum.at(longest, owners, lengths)
    # Two frames in one piece overlap by half at most.
    ranks = _SIZES.searchsorted(np.minimum(wanted / 2, longest * 2 / 3), side="right") - 1
    sizes = np.where(ranks < 0, 0, _SIZES[ranks])
    is_long = lengths >= sizes[owners]
    pieces, owners = pieces[is_long], owners[is_long]
    totals = np.bincount(owners, pieces.lengths, len(waves)).astype(np.int64)
    pairs = np.clip(np.minimum(wanted / 2, totals / 3) // np.maximum(sizes, 1), 1, _MOST_PAIRS)
    sought = sought._replace(step=sought.step * (sizes >= _LEAST_FRAME_WINDOWS * sought.window))
    sizes[(sought.step == 0) & ~sought.hum] = 0
    firsts, kinds = offsets_of(totals), np.array([sizes, pairs.astype(np.int64)])

    for size, count in set(map(tuple, kinds[:, sizes > 0].T.tolist())):
        alike = np.flatnonzero((sizes == size) & (pairs == count))
        at_once = max(_POINTS_AT_ONCE // (2 * count * size), 1)
        for first in range(0, len(alike), at_once):
            some = alike[first : first + at_once]
            starts = _frames(pieces, firsts[some], totals[some], size, count).ravel()
            frames = read(Spans(starts, starts + size)).reshape(len(some), -1, size)
            waves[some] = _waves_in(frames, sought.take(some))
    return waves


def _frames(pieces: Spans, firsts: Integers, totals: Integers, size: int, pairs: int) -> Integers:
    """[series, frame]: the starts of evenly spread frames, in mirrored pairs.

    With the pieces laid end to end, the series begin at `firsts` and have `totals` points.
    """
    early = (2 * np.arange(pairs) + 1) * totals[:, None] // (4 * pairs)
    middles = firsts[:, None] + np.hstack([early, totals[:, None] - 1 - early[:, ::-1]])
    stops = pieces.lengths.cumsum()
    piece = stops.searchsorted(middles, side="right")
    starts = middles + (pieces.stop - stops)[piece] - size // 2 + (np.arange(2 * pairs) >= pairs)
    return np.minimum(np.maximum(starts, pieces.start[piece]), pieces.stop[piece] - size)


@np.errstate(all="ignore")
def _waves_in(frames: Floats, sought: Sought) -> Waves:
    """From `frames[series, frame, time]`, which it overwrites."""
    waves, size, spectra = no_waves(len(frames)), frames.shape[2], LineSpectra.of(frames)
    rows, frequencies, is_hum = _peaks(spectra, sought)
    if not len(rows):
        return waves
    harmonics, is_lopsided, is_unlike_hum = shapes_of(spectra, rows, frequencies)
    # High aliases fall almost anywhere. Only hum is known to have them.
    harmonics &= is_hum[:, None] | (frequencies[:, None] * MULTIPLES <= 0.5)
    stays = is_lopsided & (is_unlike_hum | ~is_hum)
    # A peak belongs to a stronger one whose harmonic it is. Unless it is hum, it also belongs to a
    # weaker one that stays.
    own, other = np.nonzero((rows[:, None] == rows) & ~np.eye(len(rows), dtype=bool))
    belongs = _is_harmonic(frequencies[own], frequencies[other], MAX_HARMONICS, 1.5 / size)
    belongs &= (other < own) | (stays[other] & ~is_hum[own])
    chosen = np.flatnonzero(~stays & (np.bincount(own, belongs, len(rows)) == 0))
    places = _places_in(rows[chosen])
    chosen, places = chosen[places < MAX_WAVES], places[places < MAX_WAVES]
    waves["frequency"][rows[chosen], places] = frequencies[chosen]
    waves["harmonics"][rows[chosen], places] = harmonics[chosen] @ 2 ** (MULTIPLES - 1)
    return waves


def _peaks(spectra: LineSpectra, sought: Sought) -> tuple[Integers, Floats, Flags]:
    """The series and the frequency of the lines that are sought, and whether each may be hum."""
    _, power, heights = spectra
    least = min(_SINE, _HUM_LINE[0] + _HUM_LINE[1] / spectra.frames)
    rows, bins = np.nonzero(heights > np.log(least))
    if not len(rows):
        return rows, np.empty(0), np.empty(0, bool)
    own, size = sought.take(rows), spectra.size
    before, peak, after = np.sqrt(spectra.around(rows, bins, np.arange(-1, 2))).T
    # Exact for a sine under Hann's taper. Rounded, so that reversal cannot change a bit of it.
    frequencies = (bins + (2 * (after - before) / (before + 2 * peak + after)).round(4)) / size
    # A rhythm whose phase wanders, such as a heartbeat, has shoulders. Mains wanders a little.
    noise, drift = power[rows, bins] / np.exp(heights[rows, bins]), bins[:, None] * MAINS_DRIFT
    shoulders, beyond_drift = (
        spectra.around(rows, bins, np.sign(_SHOULDERS) * shift + _SHOULDERS).mean(axis=1)
        for shift in (0, drift.astype(int))
    )
    is_hum = own.hum & (beyond_drift < np.maximum(_SHOULDER_NOISE * noise, _HUM_SHOULDER * peak**2))
    is_hum &= could_be_hum(frequencies, size)
    is_sine = shoulders < np.maximum(_SHOULDER_NOISE * noise, _SINE_SHOULDER * peak**2)
    is_sine &= (own.step > 0) & (peak**2 > _SINE * noise)
    is_sine &= _is_locked(frequencies, own.step, _LOCKED / size)

    kept = (is_hum | is_sine) & (bins >= LOWEST_BIN) & (peak > before) & (peak >= after)
    kept &= ~_is_harmonic(frequencies, own.ignored, TESTED_HARMONICS, SIDE / size)
    # A harmonic of a stronger line is part of that one's shape. Fast hum may lie there by chance.
    below = np.rint(bins[:, None] / MULTIPLES[1:TESTED_HARMONICS]).astype(int)
    is_stronger = power[rows[:, None], below] > power[rows, bins, None]
    is_part = (is_stronger & (heights[rows[:, None], below] > np.log(least / 2))).any(axis=1)
    kept &= ~is_part | (is_hum & (frequencies > SLOW_HUM))
    order = np.flatnonzero(kept)[np.lexsort([-peak[kept], rows[kept]])]
    order = order[_places_in(rows[order]) < _MOST_PEAKS]
    return rows[order], frequencies[order], is_hum[order]


def _is_locked(frequencies: Floats, steps: Integers, reach: float) -> Flags:
    """Whether the windows, or the samples themselves, meet a sine at a few phases only.

    Over many phases its bias cancels. A slow sine's is large, so that takes more of them.
    """
    cycles = frequencies * steps
    is_locked: Flags = np.abs(frequencies[:, None] - [1 / 3, 1 / 4]).min(axis=1) < reach
    for phases, most in _MOST_CYCLES.items():
        is_locked |= (aliased(phases * cycles) < phases * reach * steps) & (cycles < most)
    return is_locked


def _places_in(rows: Integers) -> Integers:
    """For each of these ascending numbers, how many equal ones come before it."""
    return np.arange(len(rows)) - rows.searchsorted(rows)


def _is_harmonic(frequencies: Floats, fundamentals: Floats, most: int, reach: float) -> Flags:
    harmonics = aliased(fundamentals[:, None] * MULTIPLES[:most])
    return np.asarray((np.abs(harmonics - frequencies[:, None]) < reach).any(axis=1))

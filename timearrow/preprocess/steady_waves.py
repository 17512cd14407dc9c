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
from timearrow.preprocess.line_spectra import NEAR, SIDE, LineSpectra
from timearrow.preprocess.settings import MAINS_HERTZ

# A wave's frequency is in cycles a sample, or 0 for none. Bit k - 1 says that it has harmonic k.
WAVE = np.dtype([("frequency", np.float64), ("harmonics", np.int64)])
Waves = NDArray[np.void]
MAX_WAVES, MAX_HARMONICS = 3, 32
# In fewer points, a wave that a window cannot show does no harm.
LEAST_POINTS = 2000

# Where the rate is unknown, a sine is hum if it would be at one of these rates. Those at which
# mains has the period of a calendar, such as 12 or 24 samples, are left out.
_USUAL_RATES = (100, 128, 160, 200, 250, 256, 500, 512, 1000, 1024, 2000, 2048)
_HIGH_RATES = (2500, 4000, 4096, 5000, 8000, 8192, 10_000)
# Below this frequency hum lies among heartbeats, steps and driven waves of round periods.
SLOW_HUM = 0.0243
# Such a wave is not hum if its period is a whole number of samples to within this share, it has
# over this share of the variance, and its second harmonic has over this share of its power.
_WHOLE_PERIOD, _SIGNAL_SHARE, _SECOND_SHARE = 3e-4, 0.5, 0.25**2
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
_LOWEST_BIN, _MOST_PEAKS = 4, 8
# A sine's power over that of the noise.
_SINE = 16.0
# In a frame of fewer windows, any rhythm looks steady.
_LEAST_FRAME_WINDOWS = 4
# A steady line's mean power at these distances is within so many times the noise, or within one of
# these shares of its peak.
_SHOULDERS, _SHOULDER_NOISE = np.r_[-6:-2, 3:7], 3.0
_SINE_SHOULDER, _HUM_SHOULDER = 0.001, 0.03
# A sine counts as locked to the windows within so many bins of one that they meet at two phases.
# Under so many cycles a step three phases count too, and under so many any number.
_LOCKED, _FEW_CYCLES, _SLOW_CYCLES = 0.15, 16, 1.5
# The same for hum and for a harmonic, which can lie at few frequencies. Each is the first number
# plus the second divided by the number of frames.
_HUM_LINE, _HARMONIC = (2.0, 18.0), (1.5, 9.0)
# A wave is lopsided if the odd part of one of its first harmonics has this share of its power.
_TESTED_HARMONICS, _ODD_SHARE = 8, 0.05**2
_MULTIPLES = np.arange(1, MAX_HARMONICS + 1)
# Hum has no edges. A wave has if its harmonics from the fourth to this one add up to this share of
# a sawtooth's, and to so many standard errors, wherever in the cycle that edge lies.
_EDGE_HARMONICS, _EDGE_SHARE, _EDGE_ERRORS = 16, 0.6, 3.5
# They must also reach this share of what they would if their phases all agreed.
_EDGE_COHERENCE = 0.8
_EDGE_PHASES = np.exp(2j * np.pi * np.outer(np.arange(64) / 64, _MULTIPLES - 1))


def no_waves(count: int) -> Waves:
    return np.zeros((count, MAX_WAVES), WAVE)


def aliased(frequencies: Floats) -> Floats:
    """What sampling makes of these frequencies, in cycles a sample."""
    return np.abs(frequencies - np.rint(frequencies))


def could_be_hum(frequencies: Floats, points: Integers | int) -> Flags:
    """Whether peaks, in the spectra of so many points, lie where hum would at a usual rate."""
    misses = (
        np.abs(aliased(HUM_FREQUENCIES) - frequencies[..., None]) - MAINS_DRIFT * HUM_FREQUENCIES
    )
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
    harmonics, is_lopsided, is_unlike_hum = _shapes(spectra, rows, frequencies)
    # High aliases fall almost anywhere. Only hum is known to have them.
    harmonics &= is_hum[:, None] | (frequencies[:, None] * _MULTIPLES <= 0.5)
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
    waves["harmonics"][rows[chosen], places] = harmonics[chosen] @ 2 ** (_MULTIPLES - 1)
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

    kept = (is_hum | is_sine) & (bins >= _LOWEST_BIN) & (peak > before) & (peak >= after)
    kept &= ~_is_harmonic(frequencies, own.ignored, _TESTED_HARMONICS, SIDE / size)
    # A harmonic of a stronger line is part of that one's shape. Fast hum may lie there by chance.
    below = np.rint(bins[:, None] / _MULTIPLES[1:_TESTED_HARMONICS]).astype(int)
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
    by_windows = aliased(2 * cycles) < 2 * reach * steps
    by_windows |= (aliased(3 * cycles) < 3 * reach * steps) & (cycles < _FEW_CYCLES)
    by_samples = np.abs(frequencies[:, None] - [1 / 3, 1 / 4]).min(axis=1) < reach
    return np.asarray(by_windows | by_samples | (cycles < _SLOW_CYCLES))


def _places_in(rows: Integers) -> Integers:
    """For each of these ascending numbers, how many equal ones come before it."""
    return np.arange(len(rows)) - rows.searchsorted(rows)


def _is_harmonic(frequencies: Floats, fundamentals: Floats, most: int, reach: float) -> Flags:
    harmonics = aliased(fundamentals[:, None] * _MULTIPLES[:most])
    return np.asarray((np.abs(harmonics - frequencies[:, None]) < reach).any(axis=1))


def _shapes(
    spectra: LineSpectra, rows: Integers, frequencies: Floats
) -> tuple[Flags, Flags, Flags]:
    """For each peak, the harmonics that go with it, and whether it is lopsided, and unlike hum."""
    transforms, power, heights = spectra
    count, top, rows = spectra.frames, spectra.size // 2, rows[:, None]
    multiples = frequencies[:, None] * _MULTIPLES
    nearest = np.rint(aliased(multiples) * 2 * top).astype(int)
    near = np.clip(nearest[..., None] + [-1, 0, 1], 0, top)
    bins = np.clip(nearest - 1 + power[rows[..., None], near].argmax(axis=2), 0, top)
    energies, least = power[rows, bins], _HARMONIC[0] + _HARMONIC[1] / count
    noise = energies / np.exp(heights[rows, bins])
    repeats = np.tril(np.abs(bins[..., None] - bins[:, None]) < NEAR, -1).any(axis=2)
    is_apart = (bins >= _LOWEST_BIN) & ~repeats
    harmonics = (is_apart & (energies > least * noise)) | (_MULTIPLES == 1)

    # [peak, harmonic, frame]: with the phase at the frame's middle, then about the wave's crest.
    lines = transforms[rows, :, bins] * np.exp(1j * np.pi * bins * (1 - 0.5 / top))[..., None]
    lines *= np.exp(-1j * _MULTIPLES[:, None] * np.angle(lines[:, :1]))
    odd = np.where(multiples < 0.5, (lines.imag**2).sum(axis=2), energies)
    is_odd = harmonics & (odd > np.maximum(_ODD_SHARE * energies[:, :1], least / 2 * noise))
    has_edges = _has_edges(lines.sum(axis=2), noise, is_apart & (multiples < 0.5))
    # Hann's taper spreads a line over one and a half bins.
    is_driven = (
        1.5 * (energies * harmonics).sum(axis=1) > _SIGNAL_SHARE * power.sum(axis=1)[rows[:, 0]]
    )
    is_driven &= (frequencies < SLOW_HUM) & (energies[:, 1] > _SECOND_SHARE * energies[:, 0])
    is_driven &= aliased(1 / frequencies) * frequencies < _WHOLE_PERIOD
    # A stronger line is a wave in its own right, as is a rhythm beside its doubled period.
    return (
        harmonics & (energies <= energies[:, :1]),
        is_odd[:, :_TESTED_HARMONICS].any(axis=1),
        has_edges | is_driven,
    )


def _has_edges(lines: NDArray[np.complex128], noise: Floats, is_usable: Flags) -> Flags:
    """Whether the high harmonics add up in phase, as at a sawtooth's edge.

    The arrays are [peak, harmonic], with phases about the crest.
    """
    weights = (is_usable & (_MULTIPLES <= _EDGE_HARMONICS)) / _MULTIPLES
    terms = ((weights * lines)[:, None] * _EDGE_PHASES).real
    best = terms.sum(axis=2).argmax(axis=1)
    high, weights = terms[np.arange(len(best)), best, 3:].sum(axis=1), weights[:, 3:]
    of_sawtooth = lines[:, 0].real * (weights**2).sum(axis=1)
    error = np.sqrt((weights**2 * noise[:, 3:]).sum(axis=1) / 2)
    margin, in_phase = _EDGE_ERRORS * error, (weights * np.abs(lines[:, 3:])).sum(axis=1)
    least = np.maximum(_EDGE_SHARE * of_sawtooth, _EDGE_COHERENCE * in_phase - margin)
    return np.asarray(high > np.maximum(least, margin))

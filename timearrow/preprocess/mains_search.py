"""Finds the lines that mains hum and its harmonics leave in the spectra of some channels."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.special import gammainccinv

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.limits import MAX_GROUP_CHANNELS
from timearrow.core.spans import Spans, offsets_of, run_starts
from timearrow.io.source import Samples, take
from timearrow.preprocess.settings import MAINS_HERTZ

# How far the mains frequency wanders, in Hz.
DRIFT = 0.06
_HIGH_HARMONIC, MOST_HARMONICS = 4, 40
# Harmonics fall slowly if the next two are within this factor of the fundamental's strength.
_SLOW_FALL, _UNBROKEN_HARMONICS = 4, 6
# An amplifier's clock may be off by this share, which moves the line as much.
CLOCK_ERROR = 0.01
# An alias below this many Hz cannot be told from slow drift, and does no harm.
_LOWEST_ALIAS = 1.5
_FRAME_SECONDS, _MOST_FRAME_POINTS, _LEAST_FRAME_POINTS = 4.0, 2**16, 64
_MOST_FRAMES, _VALUES_AT_ONCE = 32, 2**18
# The bins on each side of a line that show the level of the noise.
_NEAR, _FAR = 5, 13
# The chance that one bin of noise alone is taken for a line, in any of the channels.
_FALSE_ALARMS = 1e-6
# The same among the brain's rhythms, where only the aliases of hum already found are sought.
_FALSE_ALIASES = 1e-3
# The level of the noise is itself uncertain, and a broad peak is not hum.
_SAFETY, _LEAST_RATIO = 1.3, 3.0
# Hum is also sought in all channels together: in so many values. Among the brain's rhythms, a line
# must also stand above the bins at this distance.
_JOINT_VALUES, _FASTEST_RHYTHM, _CLOSE, _JOINT_SAFETY = 2**19, 30.0, 3, 1.1


class Line(NamedTuple):
    mains: float
    """The fundamental, in Hz."""
    harmonic: int
    strength: float
    """Its power divided by that of the noise in a band 1 Hz wide, in the worst channel."""
    is_broad: bool = False
    """Whether its size changes within seconds, as it does when electrodes move."""


class _Peaks(NamedTuple):
    """Each array has an entry for each bin of a spectrum: the largest among the channels."""

    ratio: Floats
    """The bin's power divided by that of the bins beside it."""
    evidence: Floats
    """That ratio divided by the threshold for a line, so that above 1 is a line."""
    bin_hertz: float
    rate: float

    def near(self, hertz: float, reach: float) -> tuple[float, float, float]:
        """Where the highest peak near a true frequency is, with its ratio and its evidence."""
        size = round(self.rate / self.bin_hertz)
        low, high = (round((hertz + side) / self.bin_hertz) for side in (-reach, reach))
        bins = np.arange(low - 1, high + 2)
        aliases = np.abs((bins + size // 2) % size - size // 2)
        best = 1 + self.evidence[aliases[1:-1]].argmax()
        before, peak, after = np.log(self.ratio[aliases[best - 1 : best + 2]] + 1e-30).tolist()
        shift = min(max((after - before) / max(4 * peak - 2 * (before + after), 1e-9), -0.5), 0.5)
        found = aliases[best]
        return (bins[best] + shift) * self.bin_hertz, self.ratio[found], self.evidence[found]


def find_lines(
    samples: Samples, pieces: Spans, series: Integers, rate: float, forced: int | None
) -> tuple[Line, ...]:
    """The lines in any of these unbroken pieces. `series` has each piece's series, ascending.

    A `forced` fundamental is among them even if it cannot be seen. The frames are placed
    symmetrically in each piece, so a reversed series has exactly the same lines.
    """
    peaks, lines = _spectral_peaks(samples, pieces, series, rate), []
    for nominal in [forced] if forced else MAINS_HERTZ:
        mains = _fundamental(peaks, nominal) if peaks else None
        if peaks and (mains or forced):
            lines += _harmonics(peaks, mains or nominal)
        if forced and not any(line.harmonic == 1 for line in lines):
            lines.insert(0, Line(mains or nominal, 1, 1.0))
    return tuple(line for line in lines if _alias(line.mains * line.harmonic, rate) > _LOWEST_ALIAS)


def mark_broad_lines(
    lines: tuple[Line, ...], cleaned: Samples, pieces: Spans, series: Integers, rate: float
) -> tuple[Line, ...]:
    """Mark as broad each line that still leaves a peak after its removal as a narrow one."""
    peaks = _spectral_peaks(cleaned, pieces, series, rate)
    return tuple(
        line._replace(is_broad=bool(peaks and peaks.near(line.mains * line.harmonic, 1.0)[2] > 1))
        for line in lines
    )


def _fundamental(peaks: _Peaks, nominal: int) -> float | None:
    # A recording's maker may have taken out the fundamental and left its harmonics.
    for harmonic in (1, 2, 3):
        if harmonic == 1 or harmonic * nominal <= peaks.rate / 2:
            reach = CLOCK_ERROR * nominal if harmonic == 1 else 2 * harmonic * DRIFT
            hertz, _, evidence = peaks.near(harmonic * nominal, reach)
            if evidence > 1:
                is_nominal = abs(hertz - harmonic * nominal) < max(
                    2 * DRIFT * harmonic, peaks.bin_hertz / 4
                )
                return nominal if is_nominal else round(hertz / harmonic, 2)
    return None


def _harmonics(peaks: _Peaks, mains: float) -> list[Line]:
    lines: list[Line] = []
    for harmonic in range(1, MOST_HARMONICS + 1):
        hertz = mains * harmonic
        _, ratio, evidence = peaks.near(hertz, harmonic * DRIFT)
        # High aliases fall almost anywhere, and would take a rhythm of the signal for hum.
        is_low = hertz < peaks.rate / 2 or harmonic <= 7
        if evidence > 1 and (is_low or _continues(lines, harmonic, peaks.rate)):
            # Rounded, so that rounding errors in the spectrum cannot change the filter.
            lines.append(Line(mains, harmonic, 2.0 ** np.ceil(np.log2(ratio * peaks.bin_hertz))))
    return lines


def has_high_aliases(lines: tuple[Line, ...], rate: float) -> bool:
    """Whether high harmonics have folded back, so that there may be many more than were found."""
    fundamentals = {line.mains for line in lines if line.harmonic == 1}
    lines = tuple(line for line in lines if line.mains in fundamentals)
    strong = [line for line in lines if _SLOW_FALL * line.strength >= lines[0].strength]
    # A row that ends before the Nyquist frequency has nothing to fold back.
    is_unbroken = {line.harmonic for line in lines} >= {
        k for k in range(1, _UNBROKEN_HARMONICS + 1) if 2 * k * max(fundamentals, default=0) < rate
    }
    falls_slowly = is_unbroken and {1, 2, 3} <= {line.harmonic for line in strong}
    for line in lines:
        *lower, own = (_alias(line.mains * k, rate) for k in range(1, line.harmonic + 1))
        # One that falls on a lower harmonic shows only in a broad peak, or in a row of strong ones.
        is_seen = line.is_broad or falls_slowly or all(abs(own - other) > 1 for other in lower)
        if is_seen and line.harmonic >= _HIGH_HARMONIC and line.mains * line.harmonic > rate / 2:
            return True
    return False


def _continues(lines: list[Line], harmonic: int, rate: float) -> bool:
    """Whether it is next in the row of harmonics, or of odd ones, and is no earlier one's peak."""
    if not lines or harmonic > lines[-1].harmonic + 2:
        return False
    own = _alias(lines[0].mains * harmonic, rate)
    return all(abs(own - _alias(line.mains * line.harmonic, rate)) > 1 for line in lines)


def _alias(hertz: float, rate: float) -> float:
    return abs((hertz + rate / 2) % rate - rate / 2)


def _spectral_peaks(
    samples: Samples, pieces: Spans, series: Integers, rate: float
) -> _Peaks | None:
    """The peaks of the series' Welch spectra, or None if the pieces are too short to show any."""
    lengths = np.sort(pieces.lengths)
    typical = lengths[np.searchsorted(lengths.cumsum(), lengths.sum() / 2)]
    size = int(min(_FRAME_SECONDS * rate, _MOST_FRAME_POINTS, typical - 1)) // 2 * 2
    if size < max(_LEAST_FRAME_POINTS, rate / 4):
        return None
    is_long = pieces.lengths > size
    pieces, series = pieces[is_long], np.unique(series[is_long]).searchsorted(series[is_long])
    points = np.bincount(series, pieces.lengths).astype(float)
    starts, owners = _frames(pieces, series, size + 1, points)
    frames = np.minimum(np.bincount(owners), points / size)
    chance = gammainccinv(frames, _FALSE_ALARMS / len(frames)) / frames
    # With few frames, the geometric mean of the bins beside a line lies below their level.
    least = np.maximum(_SAFETY * chance * np.exp(1 / frames), _LEAST_RATIO)

    counts, both = np.bincount(owners), np.zeros((2, size // 2 + 1))
    edges, at_once = offsets_of(counts), max(_VALUES_AT_ONCE // size, 1)
    firsts, is_joint, joint_steps = np.unique(owners[::at_once]), _joint_frames(counts, size), []
    for first, stop in zip(firsts, [*firsts[1:], len(frames)], strict=True):
        power = np.zeros((stop - first, size // 2 + 1))
        for low in range(edges[first], edges[stop], at_once):
            some = slice(low, min(low + at_once, edges[stop]))
            values = take(samples, Spans(starts[some], starts[some] + size + 1))
            # Differences flatten a steep spectrum, whose slow part would leak into the rest.
            steps, runs = np.diff(values.reshape(-1, size + 1)), run_starts(owners[some])
            joint_steps.append(steps[is_joint[some]])
            power[owners[some][runs] - first] += _summed_power(steps, runs)
        ratios = _over_surroundings(power)
        np.fmax(both, [ratios.max(axis=0), (ratios / least[first:stop, None]).max(axis=0)], both)
    if is_joint.any():
        together = np.concatenate(joint_steps).reshape(len(counts), -1, size)
        power, components = joint_power(together)
        terms = components * min(frames[0], together.shape[1])
        joint, slow = joint_peaks(power, terms), joint_peaks(power, terms, _FALSE_ALIASES)
        is_fast = fft.rfftfreq(size, 1 / rate) > _FASTEST_RHYTHM
        np.fmax(both, np.where(is_fast, joint, only_sharp(slow)), out=both)
    return _Peaks(both[0], both[1], rate / size, rate)


def _summed_power(frames: Floats, runs: Integers) -> Floats:
    """The periodograms, added up over the runs that begin at `runs`. It overwrites `frames`."""
    frames *= _taper(frames.shape[1])
    parts = fft.rfft(frames).view(np.float64)
    # `reduceat` would go through the bins one at a time.
    sums = np.array([run.sum(axis=0) for run in np.split(np.square(parts, out=parts), runs[1:])])
    return np.asarray(sums[:, ::2] + sums[:, 1::2])


@lru_cache(maxsize=4)
def _taper(size: int) -> Floats:
    return np.hanning(size + 2)[1:-1]


def _joint_frames(counts: Integers, size: int) -> Flags:
    """The few frames in which hum is sought in all series together, given how many each has."""
    is_joint, count = np.zeros(counts.sum(), bool), counts[0]
    if 1 < len(counts) <= MAX_GROUP_CHANNELS and (counts == count).all():
        pairs = min(max(_JOINT_VALUES // (2 * len(counts) * size), 1), -(-count // 2))
        early = np.arange(pairs) * count // (2 * pairs)
        is_joint.reshape(-1, count)[:, np.append(early, count - 1 - early)] = True
    return is_joint


def joint_power(steps: Floats) -> tuple[Floats, int]:
    """The spectrum of `steps[channel, frame, time]`, summed over so many components.

    Hum too faint for any one channel still gives them an arrow between them, through its phases.
    So they are whitened, as the multichannel test does.
    """
    size, steps = steps.shape[-1], steps.reshape(len(steps), -1)
    if not len(whitened := whitening_of(steps) @ steps):
        return np.zeros(size // 2 + 1), 0
    return _summed_power(whitened.reshape(-1, size), np.array([0]))[0], len(whitened)


def whitening_of(x: Floats) -> Floats:
    """The matrix that takes `x[channel, time]` to uncorrelated components of mean square 1."""
    scales = 1 / (np.maximum(x.max(axis=1), -x.min(axis=1)) + 1e-300)
    x = x * scales[:, None]
    variances, axes = np.linalg.eigh(x @ x.T / x.shape[1])
    kept = variances > 1e-10 * variances[-1]
    return np.asarray(
        (axes[:, kept] / np.sqrt(variances[kept])).T * np.where(x.any(axis=1), scales, 0)
    )


def joint_peaks(power: Floats, terms: float, alarms: float = _FALSE_ALARMS) -> Floats:
    """The `ratio` and the `evidence` of `_Peaks`, for a sum of so many independent spectra."""
    if not terms:
        return np.zeros((2, len(power)))
    ratio = _over_surroundings(power[None])[0]
    chance = gammainccinv(terms, alarms) / terms * np.exp(1 / terms)
    return np.array([ratio, ratio / (_JOINT_SAFETY * chance)])


def only_sharp(peaks: Floats) -> Floats:
    """`joint_peaks`, lowered where the bins close by are high too, as they are in a rhythm."""
    ratio = np.concatenate([np.ones(_CLOSE), peaks[0], np.ones(_CLOSE)])
    return peaks / np.maximum(np.maximum(ratio[: -2 * _CLOSE], ratio[2 * _CLOSE :]), 1)


def _frames(
    pieces: Spans, series: Integers, size: int, points: Floats
) -> tuple[Integers, Integers]:
    """Each frame's start and series. A frame has its mirror image in the same piece."""
    share = np.minimum(1 / size, _MOST_FRAMES / points[series])
    halves = np.ceil(pieces.lengths * share / 2).astype(np.int64)
    ranks = Spans(np.zeros_like(halves), halves)
    piece = ranks.owners()
    shift = ranks.positions() * (pieces.lengths - size)[piece] // (2 * halves - 1)[piece]
    starts = np.concatenate([pieces.start[piece] + shift, pieces.stop[piece] - size - shift])
    starts, kept = np.unique(starts, return_index=True)
    return starts, series[piece[kept % len(piece)]]


def _over_surroundings(power: Floats) -> Floats:
    """Each bin's power divided by that of its higher side, so that a filter's edge is no line."""
    floor = 1e-14 * power.max(axis=1, keepdims=True) + 1e-300
    logs = np.log(power + floor)
    levels = np.hstack([logs[:, _FAR + 1 : 0 : -1], logs, logs[:, -2 : -_FAR - 2 : -1]])  # mirrored
    totals, width = levels.cumsum(axis=1), _FAR + 1 - _NEAR
    sides = (totals[:, width:] - totals[:, :-width]) / width
    beside = np.maximum(sides[:, : power.shape[1]], sides[:, -power.shape[1] :])
    return np.asarray(np.exp(logs - beside))

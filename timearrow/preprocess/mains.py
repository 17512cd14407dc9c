"""Takes mains hum out, by least-squares fits of its lines in overlapping frames.

Each line's amplitude and phase follow a polynomial within a frame, of the least degree that leaves
a drifting line below the noise. Unlike a notch filter, the fit needs no padding at a piece's ends.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from math import factorial, pi, sqrt

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.spans import Spans
from timearrow.io.source import Samples
from timearrow.preprocess.filtering import Filtered, Piece
from timearrow.preprocess.mains_search import DRIFT, Line, find_lines, mark_broad_lines
from timearrow.preprocess.smooth_sines import SmoothSines

_FRAME_SECONDS, _MOST_FRAME_POINTS = 8.0, 2**14
_MOST_DEGREE = 11
# With the highest degree, frames this long take out about 2 Hz on each side of a line.
_BROAD_FRAME_SECONDS = 2.0
# Only a line this strong stands above the noise away from its own frequency.
_LEAST_BROAD_STRENGTH = 500
# Each length of a short piece has a fit of its own, whose size is as the square of the lines.
_KEPT_FITS_OF_ONE_LINE = 2**12


@dataclass(frozen=True)
class HumRemoval:
    rate: float
    lines: tuple[Line, ...]

    @cached_property
    def hop(self) -> int:
        """Frames are twice this long, and each fades into the next."""
        is_broad = any(line.is_broad for line in self.lines)
        seconds = _BROAD_FRAME_SECONDS if is_broad else _FRAME_SECONDS
        return int(min(seconds * self.rate, _MOST_FRAME_POINTS)) // 2

    @property
    def block(self) -> int:
        return self.hop

    @property
    def margin(self) -> int:
        return 2 * self.hop

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        hop, length = self.hop, piece.length
        low, high = max(start - 2 * hop, 0), min(stop + hop, length)
        values = piece.read(low, high)
        if length < MIN_WINDOW_POINTS:
            return values
        size, steps = min(2 * hop, length), values[1:] - values[:-1]
        if size == length:
            hum = _fits(self)(size).hum(values, steps, np.zeros(1, np.int64))[0, start:stop]
        else:
            wanted = np.arange(start - hop, stop, hop)
            # A frame that would reach past an end of the piece is moved inside it.
            firsts = np.minimum(np.maximum(wanted, 0), length - size)
            frames = _fits(self)(size).hum(values, steps, firsts - low)
            hum = _faded(frames, firsts - wanted)[: stop - start]
        # A saturated or unplugged channel has no hum, and must stay constant.
        for first, last in _flat_runs(steps, low - start):
            hum[max(first, 0) : max(last, 0)] = 0
        return np.subtract(values[start - low : stop - low], hum, out=hum)


class _Fit:
    """The least-squares fit of some lines to frames of one size.

    It is to the differences, less their mean, so that an offset, a trend and slow waves do not leak
    into the hum.
    """

    def __init__(self, removal: HumRemoval, size: int) -> None:
        lines, seconds = removal.lines, size / removal.rate
        radians = np.array([2 * pi * line.mains * line.harmonic / removal.rate for line in lines])
        degrees = np.array([_degree(line, seconds) for line in lines])
        self._size, self._waves = size, SmoothSines.of(radians, degrees.max(), size)
        is_used = np.arange(degrees.max() + 1)[:, None] <= degrees.repeat(2)
        used = np.eye(is_used.size)[is_used.ravel()]
        steps = np.diff(self._waves.combine(used)[:, :size])
        steps -= steps.mean(axis=1, keepdims=True)
        # Two harmonics can have the same alias, so some waves repeat others.
        self._inverse = used.T @ np.linalg.pinv(steps @ steps.T, 1e-9, hermitian=True) @ used

    def hum(self, values: Floats, steps: Floats, firsts: Integers) -> Floats:
        """[frame, time], for the frames that begin at `firsts`. `steps` are the differences."""
        # By summation by parts, the waves' differences are exchanged for those of the steps.
        size, lasts, falls = self._size, firsts + self._size - 1, steps[:-1] - steps[1:]
        means = (values[lasts] - values[firsts]) / (size - 1)
        frames = np.empty((len(firsts), self._waves.length))
        for frame, first in zip(frames, firsts.tolist(), strict=True):
            frame[1 : size - 1] = falls[first : first + size - 2]
        frames[:, 0], frames[:, size - 1] = means - steps[firsts], steps[lasts - 1] - means
        frames[:, size:] = 0
        amounts = self._waves.project(frames)[:, None] @ self._inverse
        return self._waves.combine(amounts)[:, :size]


@lru_cache(maxsize=4)
def _fits(removal: HumRemoval) -> Callable[[int], _Fit]:
    """By size. Pieces between bad samples have the same lengths in one channel after another."""
    return lru_cache(_KEPT_FITS_OF_ONE_LINE // len(removal.lines) ** 2 + 1)(partial(_Fit, removal))


def _faded(frames: Floats, shifts: Integers) -> Floats:
    """Fade each frame into the next. They overlap by half, but lie `shifts` from their places."""
    for moved in shifts.nonzero()[0].tolist():
        frame, shift = frames[moved], int(shifts[moved])
        frame[:] = np.concatenate([frame[-shift:], frame[:-shift]])
    hop = frames.shape[1] // 2
    old, new = frames[:-1, hop:], frames[1:, :hop]
    hum = new - old
    hum *= _rising(hop)
    hum += old
    return hum.ravel()


def hum_removal(
    samples: Samples, pieces: Spans, series: Integers, rate: float, forced: int | None, staging: str
) -> HumRemoval | None:
    """The filter for these pieces, if they need one. The arguments are those of `find_lines`."""
    lines = find_lines(samples, pieces, series, rate, forced)
    if any(line.strength > _LEAST_BROAD_STRENGTH for line in lines):
        narrow = Filtered.of(samples, [HumRemoval(rate, lines)], pieces, 0 * series, staging)
        lines = mark_broad_lines(lines, narrow, pieces, series, rate)
    return HumRemoval(rate, lines) if lines else None


def _flat_runs(steps: Floats, first: int) -> list[tuple[int, int]]:
    """Where the samples, the first of which is at `first`, stay equal for as long as a window."""
    zeros, reach = (steps == 0).nonzero()[0], MIN_WINDOW_POINTS - 2
    starts = zeros[:-reach][zeros[reach:] - zeros[:-reach] == reach] + first
    return Spans(starts, starts + MIN_WINDOW_POINTS).merged().pairs() if len(starts) else []


@lru_cache(maxsize=4)
def _rising(hop: int) -> Floats:
    return np.sin(pi / 2 * (np.arange(hop) + 0.5) / hop) ** 2


def _degree(line: Line, seconds: float) -> int:
    """The least degree of the envelope that follows a drifting line to within the noise.

    The bound is the error of a Chebyshev series for a phase that drifts by `DRIFT`.
    """
    if line.is_broad:
        return min(_MOST_DEGREE, round(_MOST_DEGREE * seconds / _BROAD_FRAME_SECONDS))
    half_turn = pi * DRIFT * line.harmonic * seconds / 2
    for degree in range(_MOST_DEGREE):
        error = 2 * half_turn ** (degree + 1) / factorial(degree + 1)
        if error * sqrt(line.strength * seconds) < 2:
            return degree
    return _MOST_DEGREE

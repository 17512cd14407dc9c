"""Takes mains hum out, by least-squares fits of its lines in overlapping frames.

Each line's amplitude and phase follow a polynomial within a frame, of the least degree that leaves
a drifting line below the noise. Unlike a notch filter, the fit needs no padding at a piece's ends.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import factorial, pi, sqrt

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.limits import MIN_WINDOW_POINTS
from timearrow.core.spans import Spans
from timearrow.io.source import Samples
from timearrow.preprocess.filtering import Filtered, Piece
from timearrow.preprocess.low_rank import BlockLowRank
from timearrow.preprocess.mains_search import DRIFT, Line, find_lines, mark_broad_lines

_FRAME_SECONDS, _MOST_FRAME_POINTS = 8.0, 2**14
_MOST_DEGREE = 11
# With the highest degree, frames this long take out about 2 Hz on each side of a line.
_BROAD_FRAME_SECONDS = 2.0
# Only a line this strong stands above the noise away from its own frequency.
_LEAST_BROAD_STRENGTH = 500
# Short blocks cost more in calls than in arithmetic, and long ones are computed beyond need.
_LEAST_HOPS, _BLOCK_POINTS = 2, 2**13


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

    @cached_property
    def block(self) -> int:
        return max(_LEAST_HOPS, _BLOCK_POINTS // self.hop) * self.hop

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        low, high = max(start - 2 * self.hop, 0), min(stop + self.hop, piece.length)
        values = piece.read(low, high)
        if piece.length < MIN_WINDOW_POINTS:
            return values
        steps = np.diff(values, append=values[-1])
        hum = np.concatenate(
            [
                self._hum(steps, low, piece.length, first, min(first + self.block, stop))
                for first in range(start, stop, self.block)
            ]
        )
        # A saturated or unplugged channel has no hum, and must stay constant.
        flat = Spans.where(steps[:-1] == 0, low - start)
        for first, last in flat[flat.lengths >= MIN_WINDOW_POINTS - 1].pairs():
            hum[max(first, 0) : max(last + 1, 0)] = 0
        return values[start - low : stop - low] - hum

    def _hum(self, steps: Floats, low: int, length: int, start: int, stop: int) -> Floats:
        """The hum in one block. `steps` begin at `low` in a piece of this `length`."""
        hop = self.hop
        size = min(2 * hop, length)
        if size == length:
            return self._fitted(steps[None])[0, start:stop]
        wanted = np.arange(start, stop + hop, hop) - hop
        # A frame that would reach past an end of the piece is moved inside it.
        firsts = wanted.clip(0, length - size)
        fitted = self._fitted(np.array([steps[at : at + size] for at in (firsts - low).tolist()]))
        for moved in np.flatnonzero(firsts != wanted):
            fitted[moved] = np.roll(fitted[moved], firsts[moved] - wanted[moved])
        old, new = fitted[:-1, hop:], fitted[1:, :hop]
        return (old + _rising(hop) * (new - old)).ravel()[: stop - start]

    def _fitted(self, steps: Floats) -> Floats:
        """The hum in each frame, fitted to `steps[frame, time]`, the differences of its samples.

        The last difference reaches beyond the frame, and is left out.
        """
        waves, fit = _least_squares(self, steps.shape[1])
        steps[:, -1] = 0.0
        return waves.combine(fit.project(steps))


def hum_removal(
    samples: Samples, pieces: Spans, series: Integers, rate: float, forced: int | None, staging: str
) -> HumRemoval | None:
    """The filter for these pieces, if they need one. The arguments are those of `find_lines`."""
    lines = find_lines(samples, pieces, series, rate, forced)
    if any(line.strength > _LEAST_BROAD_STRENGTH for line in lines):
        narrow = Filtered.of(samples, [HumRemoval(rate, lines)], pieces, 0 * series, staging)
        lines = mark_broad_lines(lines, narrow, pieces, series, rate)
    return HumRemoval(rate, lines) if lines else None


@lru_cache(maxsize=4)
def _rising(hop: int) -> Floats:
    return np.sin(pi / 2 * (np.arange(hop) + 0.5) / hop) ** 2


@lru_cache(maxsize=4)
def _least_squares(removal: HumRemoval, size: int) -> tuple[BlockLowRank, BlockLowRank]:
    """The waves of a frame, and the matrix from its differences to their weights: [wave, time].

    The fit is to differences, so that an offset, a trend and slow waves do not leak into the hum.
    """
    seconds = (np.arange(size) - (size - 1) / 2) / removal.rate
    polynomials = np.polynomial.legendre.legvander(seconds / seconds[-1], _MOST_DEGREE).T
    waves = []
    for line in removal.lines:
        phase = 2 * pi * line.mains * line.harmonic * seconds
        envelopes = polynomials[: _degree(line, size / removal.rate) + 1]
        waves += [envelopes * np.cos(phase), envelopes * np.sin(phase)]
    basis = np.concatenate(waves)
    steps = np.diff(basis)
    steps -= steps.mean(axis=1, keepdims=True)
    # Two harmonics can have the same alias, so some waves repeat others.
    fit = np.linalg.pinv(steps @ steps.T, rcond=1e-9, hermitian=True) @ steps
    return BlockLowRank.of(basis), BlockLowRank.of(np.pad(fit, ((0, 0), (0, 1))))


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

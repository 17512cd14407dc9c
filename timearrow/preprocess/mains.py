"""Takes mains hum out, by least-squares fits of its lines in overlapping frames.

Each line's amplitude and phase follow a polynomial within a frame, of the least degree that leaves
a drifting line below the noise. Unlike a notch filter, the fit needs no padding at a piece's ends.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import factorial, pi, sqrt
from operator import sub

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

    @property
    def margin(self) -> int:
        return 2 * self.hop

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        hop, length = self.hop, piece.length
        low, high = max(start - 2 * hop, 0), min(stop + hop, length)
        values = piece.read(low, high)
        if length < MIN_WINDOW_POINTS:
            return values
        steps = np.empty(high - low)
        np.subtract(values[1:], values[:-1], out=steps[:-1])
        flat = _flat_runs(steps[:-1], low - start)
        if length <= 2 * hop:
            hum = self._fitted(steps[None])[0, start:stop]
        else:
            hops = np.empty((-(-(stop - start) // hop), hop))
            for first in range(0, stop - start, self.block):
                block = hops[first // hop : (first + self.block) // hop]
                self._fill(block, steps, start + first - low, length - low)
            hum = hops.ravel()[: stop - start]
        # A saturated or unplugged channel has no hum, and must stay constant.
        for first, last in flat:
            hum[max(first, 0) : max(last, 0)] = 0
        return np.subtract(values[start - low : stop - low], hum, out=hum)

    def _fill(self, block: Floats, steps: Floats, start: int, end: int) -> None:
        """Fill `block[hop, time]`, which begins at `start`, with hum. The piece has this `end`."""
        hop, size = self.hop, 2 * self.hop
        wanted = range(start - hop, start + len(block) * hop, hop)
        # A frame that would reach past an end of the piece is moved inside it.
        firsts = [min(max(first, 0), end - size) for first in wanted]
        fitted = self._fitted(np.array([steps[first : first + size] for first in firsts]))
        for frame, shift in enumerate(map(sub, firsts, wanted)):
            if shift > 0:
                fitted[frame, shift:] = fitted[frame, :-shift]
            elif shift < 0:
                fitted[frame, :shift] = fitted[frame, -shift:]
        old, new = fitted[:-1, hop:], fitted[1:, :hop]
        np.subtract(new, old, out=block)
        block *= _rising(hop)
        block += old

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


def _flat_runs(steps: Floats, first: int) -> list[tuple[int, int]]:
    """Where the samples, the first of which is at `first`, stay equal for as long as a window."""
    zeros, reach = (steps == 0).nonzero()[0], MIN_WINDOW_POINTS - 2
    starts = zeros[:-reach][zeros[reach:] - zeros[:-reach] == reach] + first
    return Spans(starts, starts + MIN_WINDOW_POINTS).merged().pairs() if len(starts) else []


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

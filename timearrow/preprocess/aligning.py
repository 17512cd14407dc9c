"""Brings channels that a converter sampled in turn to common times, ahead of the other steps.

A reference mixes channels that have different delays, which no later interpolation can undo.
"""

from dataclasses import dataclass, replace

import numpy as np

from timearrow.core.arrays import Floats, Integers
from timearrow.core.spans import Spans
from timearrow.io.source import Samples
from timearrow.preprocess.filtering import Filter, Filtered, Piece
from timearrow.preprocess.reference import Referenced, stage_mean

# A sinc in a Kaiser window, which passes nothing at the Nyquist frequency, where no delay is exact.
REACH, _CUTOFF, _KAISER_BETA = 16, 0.8, 10.0


def aligning_taps(span: float, channels: int) -> Floats:
    """[channel, tap], if the last channel was sampled `span` samples after the first."""
    delays = span * np.linspace(-0.5, 0.5, channels)
    times = np.arange(-REACH, REACH + 1) + delays[:, None]
    window = np.i0(_KAISER_BETA * np.sqrt(np.maximum(1 - (times / REACH) ** 2, 0))) - 1
    taps = np.sinc(_CUTOFF * times) * window
    return np.asarray(taps / taps.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class _Delay:
    taps: Floats
    block: int = 1024
    margin: int = REACH

    def __call__(self, piece: Piece, start: int, stop: int) -> Floats:
        # Imported here, so that channels which need no filter do not wait for Numba.
        from timearrow.kernels.filters.fir import correlate_rows

        values, delayed = piece.padded(start - REACH, stop + REACH), np.zeros(stop - start)
        correlate_rows(np.ascontiguousarray(values[None]), self.taps[None], delayed[None])
        return delayed


@dataclass(frozen=True)
class Converter:
    """The channels that one converter may have sampled in turn."""

    channels: int
    pieces: Spans
    """Their unbroken pieces, on the source's axis."""
    turns: Integers
    """For each piece, the rank of its channel."""
    staging: str

    def aligned(self, cleaned: Samples, span: float) -> Samples:
        """The same steps of cleaning, but of channels that were aligned first.

        Within `REACH` of the ends of a piece, the interpolation is not exact.
        """
        from timearrow.preprocess.resample import Resampled

        if isinstance(cleaned, Filtered | Resampled):
            return replace(cleaned, samples=self.aligned(cleaned.samples, span))
        if isinstance(cleaned, Referenced):
            samples = self.aligned(cleaned.samples, span)
            mean = stage_mean(samples, cleaned.members, self.pieces, self.staging)
            return replace(cleaned, samples=samples, reference=mean)
        delays: list[Filter] = [_Delay(taps) for taps in aligning_taps(span, self.channels)]
        return Filtered.of(cleaned, delays, self.pieces, self.turns, self.staging, forward=True)

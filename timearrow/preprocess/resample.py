"""`--resample`: SciPy's polyphase resampling, and the new axis of samples that it makes."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Self

import numpy as np
from scipy import signal

from timearrow.core.arrays import Floats, Integers
from timearrow.core.errors import InputError
from timearrow.core.spans import Spans, offsets_of
from timearrow.io.source import Clock, Samples
from timearrow.io.staging.paged_table import PagedTable
from timearrow.preprocess.filtering import Piece

MAX_UPSAMPLING, MAX_DOWNSAMPLING = 1_000, 100_000
# The filter reaches this many samples of the slower rate to each side, as SciPy's does.
_REACH = 10
_ROWS = np.dtype(
    [
        ("new_start", np.int64),
        ("start", np.int64),
        ("stop", np.int64),
        ("new_base", np.int64),  # where its series begins on the new axis
        ("base", np.int64),
        ("up", np.int64),
        ("down", np.int64),
        ("rate", np.float64),
    ]
)


@dataclass(frozen=True)
class NewAxis:
    """Each series has `up` new samples for every `down` old ones, from the same first instant."""

    old: Spans
    up: Integers
    down: Integers
    bases: Integers
    """Where each series begins on the new axis, and then where the last ends."""

    @classmethod
    def of(cls, old: Spans, rates: Floats, wanted: float) -> Self:
        distinct, which = np.unique(rates, return_inverse=True)
        up, down = np.array([_ratio(wanted / rate) for rate in distinct])[which].T
        return cls(old, up, down, offsets_of(-(-old.lengths * up // down)))

    def positions(self, old: Integers, series: Integers) -> Integers:
        """The first new sample at or after each old position."""
        before = (self.old.start[series] - old) * self.up[series] // self.down[series]
        return np.asarray(self.bases[series] - before, np.int64)

    def spans(self, old: Spans, series: Integers) -> Spans:
        return Spans(self.positions(old.start, series), self.positions(old.stop, series))


@dataclass(frozen=True)
class Resampled:
    """The samples and the clock on the new axis."""

    samples: Samples
    clock: Clock | None
    pieces: PagedTable

    @classmethod
    def of(
        cls,
        samples: Samples,
        clock: Clock | None,
        axis: NewAxis,
        pieces: Spans,
        series: Integers,
        rates: Floats,
        staging: str,
    ) -> Self:
        """`series` has the series of each of the unbroken `pieces`. `rates` are the old ones."""
        own = axis.bases[:-1], axis.old.start, axis.up, axis.down, rates
        columns = axis.positions(pieces.start, series), pieces.start, pieces.stop
        rows = np.rec.fromarrays([*columns, *(each[series] for each in own)], _ROWS)
        return cls(samples, clock, PagedTable.store(rows, rows["new_start"], staging))

    def read(self, start: int, stop: int) -> Floats:
        values = np.full(stop - start, np.nan)
        rows = self.pieces.records(_ROWS, start, stop - 1)
        ends = rows["new_base"] - (rows["base"] - rows["stop"]) * rows["up"] // rows["down"]
        for index in np.flatnonzero((rows["new_start"] < stop) & (ends > start)):
            low, high = max(int(rows["new_start"][index]), start), min(int(ends[index]), stop)
            if low < high:
                values[low - start : high - start] = self._resampled(rows[index], low, high)
        return values

    def at(self, positions: Integers) -> tuple[Floats | None, Floats | None]:
        rows = self.pieces.records(_ROWS, positions.min(), positions.max())
        if not (self.clock and len(rows)):
            return None, None
        rows = rows[np.maximum(rows["new_start"].searchsorted(positions, side="right") - 1, 0)]
        exact = rows["base"] + (positions - rows["new_base"]) * rows["down"] / rows["up"]
        before = np.clip(exact.astype(np.int64), rows["start"], rows["stop"] - 1)
        (time, onset), later = self.clock.at(before), (exact - before) / rows["rate"]
        return (
            None if time is None else time + 1e6 * later,
            None if onset is None else onset + later,
        )

    def _resampled(self, row: np.void, low: int, high: int) -> Floats:
        _, first, last, new_base, base, up, down, _ = row.item()
        piece = Piece(
            lambda start, stop: self.samples.read(first + start, first + stop), last - first
        )
        # Counted in steps of `down` old samples, at each of which the two rates meet.
        reach = _REACH * max(up, down) // (up * down) + 1 if up != down else 0
        start, stop = (low - new_base) // up - reach, -((new_base - high) // up) + reach
        values = piece.padded(base - first + start * down, base - first + stop * down)
        if up != down:
            values = signal.resample_poly(values, up, down, window=low_pass(up, down))
        return values[low - new_base - start * up :][: high - low]


@lru_cache(maxsize=8)
def low_pass(up: int, down: int) -> Floats:
    """SciPy's default taps, scaled so that a constant stays exactly one.

    With SciPy's own, an amplifier's large offset would come out as a ripple.
    """
    slower = max(up, down)
    taps = signal.firwin(2 * _REACH * slower + 1, 1 / slower, window=("kaiser", 5.0))
    phases = np.arange(len(taps)) % up
    return np.asarray(taps / (up * np.bincount(phases, taps))[phases])


def _ratio(factor: float) -> tuple[int, int]:
    if not 1 / MAX_DOWNSAMPLING <= factor <= MAX_UPSAMPLING:
        raise InputError(
            f"--resample would multiply its rate by {factor:.3g}, and the limits are "
            f"1/{MAX_DOWNSAMPLING:,} and {MAX_UPSAMPLING:,}"
        )
    # A rate that comes from time stamps is inexact, and an exact ratio would need a vast filter.
    ratio = Fraction(min(factor, 1 / factor)).limit_denominator(max(1000, int(2 / factor)))
    return (
        (ratio.numerator, ratio.denominator) if factor < 1 else (ratio.denominator, ratio.numerator)
    )

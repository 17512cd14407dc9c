"""Tells the skew of a multiplexed converter from an arrow between the channels.

Such a converter samples its channels one after another, each a fixed step after the last. Whatever
they share then seems to reach the last channel first. Only delays that rise evenly with the order
of the channels are recognised: any others could as well be the signal's own.

A skew is given as its span: how many samples after the first channel the last one was sampled.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from timearrow.analyses.multichannel.channels import Channels, Profile, profile
from timearrow.analyses.multichannel.sums import LaggedSums, lagged_sums
from timearrow.analyses.multichannel.whitening import Covariances
from timearrow.core.arrays import Floats, Integers

# A converter's span is under one sample. These leave room for the error of a guess, and of a fit.
_LARGEST_GUESS, _LARGEST_SPAN = 4.0, 1.25
# The share of the asymmetry that has a skew's pattern, if that is to be the whole arrow or a part.
_WHOLE_ARROW, _PART_OF_ARROW = 0.8, 0.3
# How seldom an arrow of another origin may point as nearly the way of a skew, in those two cases.
_CHANCE_OF_WHOLE, _CHANCE_OF_PART = 0.01, 1e-9
# A scan is sought in this many samples, and its span must fit this closely.
_SCAN_SAMPLES, _SCAN_TOLERANCE = 4096, 0.2
_LEAST_SCAN_CHANNELS, _LEAST_SCAN_RATE = 8, 1.0
# A sinc in a Kaiser window, which passes nothing at the Nyquist frequency, where no delay is exact.
_REACH, _CUTOFF, _KAISER_BETA = 16, 0.8, 10.0
_LEAST_SAMPLES = 16 * _REACH


def looks_skewed(sums: LaggedSums, lags: Integers, seen: Profile) -> bool:
    """Whether a skew could be the whole arrow. It reads no samples."""
    return _first_look(sums, lags, seen)[1] > _WHOLE_ARROW


def _first_look(sums: LaggedSums, lags: Integers, seen: Profile) -> tuple[float, float]:
    """A rough span, and the share of the asymmetry at the first lag that it could explain.

    To first order, two channels' asymmetry is their delay times the covariance of their steps. That
    is taken at the second lag, where a skew changes it less.
    """
    positions = np.flatnonzero(seen.is_live)
    second = min(1, len(lags) - 1)
    first, later = (sums.centred(sums.lagged[index].sum(axis=0)) for index in (0, second))
    steps = sums.centred(sums.early[second]) + sums.centred(sums.late[second]) - later - later.T
    scales = np.sqrt(np.outer(steps.diagonal(), steps.diagonal()))
    asymmetry = (first - first.T) / scales
    pattern = np.subtract.outer(positions, positions) / positions[-1] * steps / scales
    slope = np.vdot(asymmetry, pattern) / np.vdot(pattern, pattern)
    guess = slope * lags[second] ** 2 / (2 * lags[0])
    share = slope * np.vdot(asymmetry, pattern) / np.vdot(asymmetry, asymmetry)
    return guess, float(share) if len(positions) > 2 and abs(guess) < _LARGEST_GUESS else 0.0


def find_skew(channels: Channels, seen: Profile, lag: int) -> float | None:
    """The span that leaves the least asymmetry, if it takes away more than chance would."""
    if channels.length < _LEAST_SAMPLES + lag:
        return None
    left_by = cache(partial(_asymmetry_without, channels, seen, lag))
    # Whitening makes the fit precise, but only close to the answer is it linear in the span. The
    # starts lie on both sides, so that a reversed recording takes the same steps.
    span = _least_squares(lambda span: left_by(span).plain, -0.5, 0.5, steps=1)
    if abs(span) <= 2 * _LARGEST_SPAN:
        span = _least_squares(lambda span: left_by(span).whitened, span, 0.99 * span)
    if abs(span) <= _LARGEST_SPAN and _chance(left_by(0.0), left_by(span)) < _CHANCE_OF_WHOLE:
        return span
    return None


@np.errstate(invalid="ignore", divide="ignore", over="ignore")
def find_scan(channels: Channels, rate: float) -> float | None:
    """The span of a converter whose turns fill the whole time between two samples, if any.

    That span is known beforehand, so it can be told apart even beside an arrow of the signal's own.
    Its sign is negative in a reversed recording.
    """
    is_large = channels.count >= _LEAST_SCAN_CHANNELS and channels.length >= _LEAST_SAMPLES
    if not (is_large and rate >= _LEAST_SCAN_RATE):
        return None
    channels, lags = channels.middle(_SCAN_SAMPLES), np.array([1, 2])
    seen = profile(channels)
    if seen.is_live.sum() < _LEAST_SCAN_CHANNELS:
        return None
    guess, share = _first_look(lagged_sums(channels, seen, lags), lags, seen)
    if not share > _PART_OF_ARROW:
        return None
    left_by = cache(partial(_asymmetry_without, channels, seen, 1))
    scan = float(np.copysign(1 - 1 / channels.count, guess))
    fitted = _least_squares(lambda span: left_by(span).whitened, 0.75 * scan, scan, steps=1)
    fits = abs(fitted - scan) < _SCAN_TOLERANCE
    return scan if fits and _chance(left_by(0.0), left_by(scan)) < _CHANCE_OF_PART else None


class _Asymmetry(NamedTuple):
    plain: Floats
    whitened: Floats
    components: int


def _asymmetry_without(channels: Channels, seen: Profile, lag: int, span: float) -> _Asymmetry:
    sums = lagged_sums(without_skew(channels, span), seen, np.array([lag]))
    lagged = sums.lagged.sum(axis=1)
    squares, centred = sums.centred(sums.early) + sums.centred(sums.late), sums.centred(lagged)
    covariances = Covariances(squares, centred, sums.counts(lagged)[:, 0, 0])
    whitening, plain = covariances.whitening(covariances.most_components), centred - centred.mT
    return _Asymmetry(plain, whitening.apply(plain[:, None]), int(whitening.components[0]))


def _chance(before: _Asymmetry, after: _Asymmetry) -> float:
    """That so little is left of an asymmetry that points any way, when one way is taken out."""
    left = np.vdot(after.whitened, after.whitened) / np.vdot(before.whitened, before.whitened)
    other_ways = before.components * (before.components - 1) / 2 - 1
    return float(betainc(other_ways / 2, 0.5, left))


def _least_squares(
    residuals: Callable[[float], Floats], last: float, span: float, steps: int = 2
) -> float:
    """By the secant method, from two starts."""
    for _ in range(steps):
        change = residuals(span) - residuals(last)
        step = (last - span) * np.vdot(residuals(span), change) / np.vdot(change, change)
        if not abs(step) < _LARGEST_GUESS:
            return np.nan
        last, span = span, span + float(step)
    return span


def without_skew(channels: Channels, span: float) -> Channels:
    """Interpolated to common times."""
    delays = span * np.linspace(-0.5, 0.5, channels.count)
    times = np.arange(-_REACH, _REACH + 1) + delays[:, None]
    window = np.i0(_KAISER_BETA * np.sqrt(np.maximum(1 - (times / _REACH) ** 2, 0))) - 1
    taps = np.sinc(_CUTOFF * times) * window
    taps /= taps.sum(axis=1, keepdims=True)

    def read(start: int, stop: int) -> Floats:
        rows = zip(channels.read(start, stop + 2 * _REACH), taps, strict=True)
        values = np.array([np.correlate(row, own) for row, own in rows])
        firsts, breaks = np.arange(start, stop), channels.breaks
        crossing = breaks.searchsorted(firsts, "right") < breaks.searchsorted(
            firsts + 2 * _REACH, "right"
        )
        values[:, crossing] = np.nan
        return values

    length = max(channels.length - 2 * _REACH, 0)
    aligned = replace(channels, length=length, read=read, breaks=channels.breaks - _REACH)
    return aligned.cached() if length else aligned

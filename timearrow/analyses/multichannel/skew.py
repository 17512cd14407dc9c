"""Tells the skew of a multiplexed converter from an arrow between the channels.

Such a converter samples its channels one after another, each a fixed step after the last. Whatever
they share then seems to reach the last channel first. Only delays that rise evenly with the order
of the channels are recognised: any others could as well be the signal's own.

A skew is given as its span: how many samples after the first channel the last one was sampled.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np
from scipy.special import betainc

from timearrow.analyses.multichannel.channels import Channels, Profile
from timearrow.analyses.multichannel.sums import LaggedSums, lagged_sums
from timearrow.analyses.multichannel.whitening import Covariances
from timearrow.core.arrays import Floats, Integers

# A converter's span is under one sample. These leave room for the error of a guess, and of a fit.
_LARGEST_GUESS, _LARGEST_SPAN = 4.0, 1.25
# An arrow of any other origin has this chance of pointing as nearly the way of a skew.
_CHANCE = 0.01
_SECANT_STEPS = 2
# A sinc in a Kaiser window, which passes nothing at the Nyquist frequency, where no delay is exact.
_REACH, _CUTOFF, _KAISER_BETA = 16, 0.8, 10.0
_LEAST_SAMPLES = 16 * _REACH


def looks_skewed(sums: LaggedSums, lags: Integers, positions: Integers) -> bool:
    """A first look, which reads no samples. `positions` are the channels' places in their group.

    To first order, two channels' asymmetry is their delay times the covariance of their steps. That
    is taken at the second lag, where a skew changes it less.
    """
    second = min(1, len(lags) - 1)
    first, later = (sums.centred(sums.lagged[index].sum(axis=0)) for index in (0, second))
    steps = sums.centred(sums.early[second]) + sums.centred(sums.late[second]) - later - later.T
    scales = np.sqrt(np.outer(steps.diagonal(), steps.diagonal()))
    asymmetry = (first - first.T) / scales
    pattern = np.subtract.outer(positions, positions) / positions[-1] * steps / scales
    slope = np.vdot(asymmetry, pattern) / np.vdot(pattern, pattern)
    guess = slope * lags[second] ** 2 / (2 * lags[0])
    share = slope * np.vdot(asymmetry, pattern) / np.vdot(asymmetry, asymmetry)
    return bool(len(positions) > 2 and share > 0.5 and abs(guess) < _LARGEST_GUESS)


def find_skew(channels: Channels, seen: Profile, lag: int) -> float | None:
    """The span that leaves the least asymmetry, if it takes away more than chance would."""
    if channels.length < _LEAST_SAMPLES + lag:
        return None

    @cache
    def asymmetries(span: float) -> tuple[Floats, Floats, int]:
        """As it is and whitened, and the number of components."""
        sums = lagged_sums(without_skew(channels, span), seen, np.array([lag]))
        lagged = sums.lagged.sum(axis=1)
        squares, centred = sums.centred(sums.early) + sums.centred(sums.late), sums.centred(lagged)
        covariances = Covariances(squares, centred, sums.counts(lagged)[:, 0, 0])
        white = covariances.whitening(covariances.most_components)
        plain = centred - centred.mT
        return plain, white.apply(plain[:, None]), int(white.components[0])

    # Whitening makes the fit precise, but only close to the answer is it linear in the span.
    span = _least_squares(lambda span: asymmetries(span)[0], 0.0, 0.5)
    if abs(span) <= 2 * _LARGEST_SPAN:
        span = _least_squares(lambda span: asymmetries(span)[1], span, 0.99 * span)
    if not abs(span) <= _LARGEST_SPAN:
        return None
    (_, before, components), (_, after, _) = asymmetries(0.0), asymmetries(span)
    left = np.vdot(after, after) / np.vdot(before, before)
    other_ways = components * (components - 1) / 2 - 1
    return span if betainc(other_ways / 2, 0.5, left) < _CHANCE else None


def _least_squares(residuals: Callable[[float], Floats], last: float, span: float) -> float:
    """By the secant method, from two starts."""
    for _ in range(_SECANT_STEPS):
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

    length, breaks = channels.length - 2 * _REACH, channels.breaks - _REACH
    return replace(channels, length=length, read=read, breaks=breaks).cached()

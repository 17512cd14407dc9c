"""Tells the skew of a multiplexed converter from an arrow between the channels.

Such a converter samples its channels one after another, each a fixed step after the last. Whatever
they share then seems to reach the last channel first. Only delays that rise evenly with the order
of the channels are recognised: any others could as well be the signal's own.

A skew is given as its span: how many samples after the first channel the last one was sampled.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from timearrow.analyses.multichannel.channels import Channels, Profile, profile_of
from timearrow.analyses.multichannel.sums import LaggedSums, lagged_sums
from timearrow.analyses.multichannel.whitening import Covariances, Whitening
from timearrow.core.arrays import Floats, Integers
from timearrow.preprocess.aligning import REACH, aligning_taps

# A converter's span is under one sample. These leave room for errors of the linear and full fits.
_LARGEST_GUESS, _LARGEST_SPAN = 4.0, 1.25
_MOST_STEPS, _PRECISION = 6, 2e-4
_LEAST_CHANNELS = 3
# The share of the asymmetry that has a skew's pattern, if that is to be the whole arrow or a part.
_WHOLE_ARROW, _PART_OF_ARROW = 0.8, 0.3
# How seldom an arrow of another origin may point as nearly the way of a skew, in those two cases.
_CHANCE_OF_WHOLE, _CHANCE_OF_PART = 0.01, 1e-9
# A scan is sought in this many samples, and its span must fit this closely.
_SCAN_SAMPLES, _SCAN_TOLERANCE = 4096, 0.2
_LEAST_SCAN_CHANNELS, _LEAST_SCAN_RATE = 8, 1.0
_LEAST_SAMPLES = 16 * REACH


def looks_skewed(
    sums: LaggedSums, lags: Integers, profile: Profile, whitening: Whitening, blocks: Floats
) -> bool:
    """Whether a skew could be the whole arrow. It reads no samples.

    `blocks` are the whitened asymmetries. A small skew shows best in them, and a large one without.
    """
    if (components := int(whitening.components[0])) < _LEAST_CHANNELS:
        return False
    fit = _linear_fit(sums, lags, profile)
    pattern = whitening.of_sums[0] @ fit.pattern @ whitening.of_steps[0].T
    total = blocks[0].sum(axis=0)
    whole, explained = (
        np.vdot(total, total),
        np.vdot(total, pattern) ** 2 / np.vdot(pattern, pattern),
    )
    is_most = explained > _WHOLE_ARROW / 2 * (whole - np.vdot(blocks[0], blocks[0]))
    is_clear = is_most and _chance_of(1 - explained / whole, components) < _CHANCE_OF_WHOLE
    return bool(is_clear or fit.share > _WHOLE_ARROW)


class _LinearFit(NamedTuple):
    pattern: Floats
    """The asymmetry that a skew would give at the first lag, up to a factor."""
    span: float
    share: float
    """The share of the asymmetry that the span explains, or 0 if no converter has such a span."""


def _linear_fit(sums: LaggedSums, lags: Integers, profile: Profile) -> _LinearFit:
    """Fit a skew to the asymmetry, to first order.

    Two channels' asymmetry is then their delay times the covariance of their steps. That covariance
    is taken at the second lag, where a skew changes it less.
    """
    positions, second = np.flatnonzero(profile.varies), min(1, len(lags) - 1)
    first, later = sums.centred(sums.lagged[: second + 1].sum(axis=1))[[0, second]]
    steps = sums.centred(sums.early[second]) + sums.centred(sums.late[second]) - later - later.T
    pattern = np.subtract.outer(positions, positions) / positions[-1] * steps
    scales = np.sqrt(np.outer(steps.diagonal(), steps.diagonal()))
    found, expected = (first - first.T) / scales, pattern / scales
    slope = np.vdot(found, expected) / np.vdot(expected, expected)
    span = slope * lags[second] ** 2 / (2 * lags[0])
    share = slope * np.vdot(found, expected) / np.vdot(found, found)
    return _LinearFit(pattern, span, float(share) if abs(span) < _LARGEST_GUESS else 0.0)


def find_skew(channels: Channels, profile: Profile, lag: int) -> float | None:
    """The span that leaves the least asymmetry, if it takes away more than chance would."""
    if channels.length < _LEAST_SAMPLES + lag:
        return None
    left_by = cache(partial(_asymmetry_without, channels, profile, lag))
    # The starts lie on both sides, so that a reversed recording takes the same steps.
    last, span = 0.0, min(-0.5, 0.5, key=lambda span: left_by(span).energy)
    for _ in range(_MOST_STEPS):
        last, span = span, _next_span(left_by, last, span)
        if not (abs(span - last) > _PRECISION and abs(span) < _LARGEST_GUESS):
            break
    if abs(span) <= _LARGEST_SPAN and left_by(span).chance(left_by(0.0)) < _CHANCE_OF_WHOLE:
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
    profile = profile_of(channels)
    if profile.varies.sum() < _LEAST_SCAN_CHANNELS:
        return None
    _, guess, share = _linear_fit(lagged_sums(channels, profile, lags), lags, profile)
    if not share > _PART_OF_ARROW:
        return None
    left_by = cache(partial(_asymmetry_without, channels, profile, 1))
    scan = float(np.copysign(1 - 1 / channels.count, guess))
    fitted = _next_span(left_by, 0.0, scan)
    fits = abs(fitted - scan) < _SCAN_TOLERANCE
    return scan if fits and left_by(scan).chance(left_by(0.0)) < _CHANCE_OF_PART else None


class _Asymmetry(NamedTuple):
    plain: Floats
    whitening: Whitening

    @property
    def energy(self) -> float:
        """The sum of its squares once it is whitened."""
        return float((self.whitening.apply(self.plain) ** 2).sum())

    def chance(self, before: "_Asymmetry") -> float:
        """The chance that so little would be left of `before`, if that were no skew."""
        return _chance_of(self.energy / (before.energy + 1e-300), before.whitening.components[0])


def _asymmetry_without(channels: Channels, profile: Profile, lag: int, span: float) -> _Asymmetry:
    sums = lagged_sums(without_skew(channels, span), profile, np.array([lag]))
    lagged = sums.lagged.sum(axis=1)
    squares, centred = sums.centred(sums.early) + sums.centred(sums.late), sums.centred(lagged)
    covariances = Covariances(squares, centred, sums.counts(lagged)[:, 0, 0])
    whitening, plain = covariances.whitening(covariances.most_components), centred - centred.mT
    return _Asymmetry(plain[:, None], whitening)


def _chance_of(left: float, components: int) -> float:
    """The chance that a random asymmetry keeps only this share, once one pattern is taken out."""
    other_ways = components * (components - 1) / 2 - 1
    return float(betainc(other_ways / 2, 0.5, max(left, 0)))


def _next_span(left_by: Callable[[float], _Asymmetry], last: float, span: float) -> float:
    """A secant step to the least asymmetry, which is linear in the span under one whitening."""
    plain, whitening = left_by(span)
    left, change = whitening.apply(plain), whitening.apply(plain - left_by(last).plain)
    return span + float((last - span) * np.vdot(left, change) / np.vdot(change, change))


def without_skew(channels: Channels, span: float) -> Channels:
    """The channels, interpolated to common times."""
    return channels.filtered(aligning_taps(span, channels.count))

"""The HSIC test of independence (Gretton et al. 2007; Peters 2008, section 3.3.4)."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from scipy.special import gammaincc

from timearrow.analyses.direction.settings import DirectionSettings, HsicMethod, Permutations
from timearrow.core.arrays import Flags, Floats, Integers, as_floats
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError
from timearrow.core.limits import MAX_HSIC_TEST_POINTS
from timearrow.core.settings import Settings
from timearrow.kernels.hsic.bandwidth import median_squared_distances
from timearrow.kernels.hsic.moments import hsic_moments
from timearrow.kernels.hsic.pairs import pair_with_past

MAX_PAIRS = 500
# The variance formula has the factor (m - 4)(m - 5).
MIN_PAIRS = 6
_SHUFFLED_POINTS_AT_ONCE = 200_000


@dataclass(frozen=True)
class HsicResult:
    """A small p-value is evidence that x and y are dependent."""

    statistic: float
    """trace(KHLH) / m², for m pairs."""
    p_value: float


class _TestSettings(Settings):
    method: HsicMethod
    permutations: Permutations
    seed: Annotated[int, Field(ge=0)]


def hsic_test(
    x: ArrayLike,
    y: ArrayLike,
    method: HsicMethod = "gamma",
    *,
    permutations: int = 999,
    seed: int = 0,
) -> HsicResult:
    """Test whether x and y are independent, given independent draws of the pair.

    The kernels are Gaussian, with 2 sigma² the median of the non-zero squared distances.

    Parameters
    ----------
    x, y : array_like
        Each has a row per draw, and may have several columns.
    method : {"gamma", "permutation"}, default "gamma"
        Whether the p-value comes from a gamma approximation or from shuffles.
    permutations : int, default 999
        How many shuffles.
    seed : int, default 0
        Seed of the shuffles.

    Returns
    -------
    HsicResult
        Its `statistic` and `p_value`. A small p-value is evidence of dependence.

    Examples
    --------
    >>> x = np.random.default_rng(0).normal(size=200)
    >>> hsic_test(x, x**2).p_value < 0.001
    True

    References
    ----------
    Gretton, Fukumizu, Teo, Song, Schölkopf and Smola (2007). A kernel statistical test of
    independence. Advances in Neural Information Processing Systems 20.
    """
    _TestSettings.parse({"method": method, "permutations": permutations, "seed": seed})
    xs, ys = _as_sample(x, "x"), _as_sample(y, "y")
    if xs.shape[2] != ys.shape[2]:
        raise InputError(f"x has {xs.shape[2]} rows but y has {ys.shape[2]}")
    shuffles = permutations if method == "permutation" else 0
    statistic, p_value = _test(xs, ys, np.array([xs.shape[2]]), shuffles, seed)
    return HsicResult(float(statistic[0]), float(p_value[0]))


def _as_sample(data: ArrayLike, name: str) -> Floats:
    array = as_floats(data, name)
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"{name} must be a vector or a matrix, but has shape {array.shape}")
    if not MIN_PAIRS <= len(array) <= MAX_HSIC_TEST_POINTS:
        limits = f"{MIN_PAIRS} to {MAX_HSIC_TEST_POINTS:,}"
        raise InputError(f"{name} has {len(array):,} rows, but the test takes {limits}")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds a NaN or an infinity")
    # An exact change of scale, which keeps squared distances in range.
    array = np.ldexp(array, -np.frexp(np.abs(array).max())[1])
    return np.ascontiguousarray(array.reshape(len(array), -1).T[None])


def hsic_against_past(
    windows: Batch, residuals: Batch, settings: DirectionSettings
) -> tuple[Floats, Floats]:
    """HSIC of residuals against the values before them, and p-values, by [direction, window]."""
    lags = settings.hsic_lags
    available = windows.lengths - lags
    strides = np.maximum(settings.hsic_gap + 1, -(-available // MAX_PAIRS))
    sizes = -(-available // strides)
    present, pasts = (np.empty((2 * len(sizes), rows, sizes.max())) for rows in (1, lags))
    by_direction = (sample.reshape(2, len(sizes), *sample.shape[1:]) for sample in (present, pasts))
    pair_with_past(windows.values, residuals.values, windows.offsets, strides, sizes, *by_direction)
    shuffles = settings.hsic_permutations if settings.hsic_method == "permutation" else 0
    sizes = np.tile(sizes, 2)
    statistic, p_value = _test(present, pasts, sizes, shuffles, seed=0)
    statistic[sizes < MIN_PAIRS] = p_value[sizes < MIN_PAIRS] = np.nan
    return statistic.reshape(2, -1), p_value.reshape(2, -1)


def _test(
    xs: Floats, ys: Floats, sizes: Integers, shuffles: int, seed: int
) -> tuple[Floats, Floats]:
    """Test many samples, each `[coordinate, :size]` and padded with infinity. They are rescaled.

    No shuffles means the gamma approximation.
    """
    x_varies, y_varies = _scale_to_bandwidths(xs, sizes), _scale_to_bandwidths(ys, sizes)
    statistic, mean, variance = _moments(xs, ys, sizes)
    p_value = np.ones(len(sizes))
    # A constant is independent of everything.
    varies = x_varies & y_varies & (variance > 0)
    statistic = np.where(varies, np.maximum(statistic, 0.0), 0.0)
    if shuffles:
        for i in np.flatnonzero(varies):
            null = _shuffled_statistics(xs[i, :, : sizes[i]], ys[i, :, : sizes[i]], shuffles, seed)
            # Within rounding counts as a tie, which matters when there are few distinct values.
            p_value[i] = (1 + np.sum(null >= statistic[i] * (1 - 1e-5))) / (1 + shuffles)
    else:
        rate = mean[varies] / variance[varies]
        p_value[varies] = gammaincc(mean[varies] * rate, statistic[varies] * rate)
    return statistic, p_value


def _scale_to_bandwidths(samples: Floats, sizes: Integers) -> Flags:
    """Centre each sample and scale it so that its kernel is 2^-distance². Returns which vary."""
    ordered = np.sort(samples) if samples.shape[1] == 1 else samples
    medians = np.empty(len(sizes))
    median_squared_distances(ordered, sizes, medians)
    samples -= ordered[np.arange(len(sizes)), :, sizes // 2, None]
    samples *= 1 / np.sqrt(np.log(2) * np.where(medians > 0, medians, 1))[:, None, None]
    return medians > 0


def _moments(xs: Floats, ys: Floats, sizes: Integers) -> Floats:
    moments = np.empty((len(sizes), 3))
    hsic_moments(xs, ys, sizes, moments)
    return moments.T


def _shuffled_statistics(x: Floats, y: Floats, shuffles: int, seed: int) -> Floats:
    generator, size = np.random.default_rng(seed), x.shape[1]
    at_once = max(1, _SHUFFLED_POINTS_AT_ONCE // size)
    statistics = []
    for done in range(0, shuffles, at_once):
        count = min(at_once, shuffles - done)
        ys = np.array([y[:, generator.permutation(size)] for _ in range(count)], order="C")
        statistics.append(_moments(np.tile(x, (count, 1, 1)), ys, np.full(count, size))[0])
    return np.concatenate(statistics)

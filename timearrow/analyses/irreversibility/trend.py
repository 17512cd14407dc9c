"""Whether a series has a trend, judged from its mean level in each block of time.

The test never sees a trend, which is taken out of each window. This names it in the series' row.
A random walk wanders without one, and meets one of the rules about 8% of the time.
"""

import numpy as np

from timearrow.analyses.repeating_waves import levels_of
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS, OWN, BlockMap
from timearrow.core.arrays import Flags, Floats

# A series has a trend if a polynomial fits its levels. Each rule gives the degree, and the largest
# residual sum of squares as a share of that of the levels and as a share of that of their steps.
# Noise about a curve makes the last 0.5, and a random walk makes it more.
_CURVES = ((1, 0.5, 0.65), (3, 0.1, 0.45), (3, 0.03, np.inf))
_POLYNOMIALS = np.linalg.qr(np.vander(np.linspace(-1, 1, BLOCKS), 4, increasing=True)).Q.T
# It also has one if Student's t of the steps is above this, as for a walk with drift,
_STEADY = 4.2
# or if the uncentred correlation of successive steps is above this, as for a smooth curve.
_SMOOTH = 0.8


def add_levels(sums: Floats, windows: Screened, blocks: BlockMap) -> None:
    """Add to `sums[row, level or weight, block]`.

    Levels are in the input's unit, so their sums are not exact. Only a yes or no comes of them.
    """
    means = windows.shared(levels_of)
    means = np.where(windows.orientations[:, None] < 0, means[:, ::-1], means)
    weights = blocks.shares * blocks.window_shares[:, None]
    places = (BLOCKS * blocks.owners[:, None] + blocks.targets[OWN]).ravel()
    for k, terms in enumerate((means * weights, weights)):
        sums[:, k] += np.bincount(places, terms.ravel(), sums[:, k].size).reshape(-1, BLOCKS)


def has_trend(sums: Floats) -> Flags:
    with np.errstate(all="ignore"):
        levels = _filled(sums[:, 0] / sums[:, 1])
        levels -= levels.mean(axis=1, keepdims=True)
        levels /= np.abs(levels).max(axis=1, keepdims=True)
        steps = np.diff(levels)
        total, of_steps = (levels**2).sum(axis=1), (steps**2).sum(axis=1)
        left = total - np.cumsum(np.einsum("rb,db->dr", levels, _POLYNOMIALS) ** 2, axis=0)
        curved = [left[degree] < np.minimum(a * total, b * of_steps) for degree, a, b in _CURVES]

        # Bounded, so that the last steps of an exponential do not outweigh all the others.
        steps /= np.hypot(steps, np.abs(steps).mean(axis=1, keepdims=True) / 2)
        steady = np.abs(steps.mean(axis=1)) / steps.std(axis=1, ddof=1) * np.sqrt(BLOCKS - 1)
        smooth = (steps[:, 1:] * steps[:, :-1]).mean(axis=1) / (steps**2).mean(axis=1)
    return np.asarray(np.any(curved, axis=0) | (steady > _STEADY) | (smooth > _SMOOTH))


def _filled(levels: Floats) -> Floats:
    """With the levels of blocks that hold no scored window interpolated from the others."""
    known = ~np.isnan(levels)
    for row in np.flatnonzero(~known.all(axis=1) & (known.sum(axis=1) > BLOCKS // 2)):
        values = levels[row, known[row]]
        levels[row] = np.interp(np.linspace(0, len(values) - 1, BLOCKS), range(len(values)), values)
    return levels

"""Finds the series in which one symmetric wave, such as a sine, repeats in every window.

Such a wave is reversible, but a window that cuts it off-centre is slightly lopsided. If the period
divides the step, every window is lopsided alike, and blocks of time would take that for an arrow.
These series must also pass a test by place in the window, where the wave counts once.
"""

from functools import cache

import numpy as np

from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS, BlockMap, quantised
from timearrow.core.arrays import Flags, Floats
from timearrow.kernels.screening.trend import block_means

# The sum of the windows' shapes, then their number.
SHAPE_SUMS = (BLOCKS + 1,)
# Shapes repeat if their sum has this many times the energy that unrelated ones would give.
_REPEATING = 4.0
# The wave is symmetric if its odd part is within so many times the noise, plus this share of it.
_NOISE_FACTOR, _ODD_SHARE = 2.0, 0.01
# How many centres of symmetry are tried, over half a window.
_CENTRES = 256
_PLACES = np.linspace(-1, 1, BLOCKS)
_RAMP = _PLACES / np.linalg.norm(_PLACES)


def levels_of(windows: Screened) -> Floats:
    """[window, block]: the mean in the input's unit, with the blocks in the given order."""
    means = np.empty((len(windows), BLOCKS))
    block_means(windows.given.values, windows.given.offsets, means)
    return means


def add_shapes(sums: Floats, windows: Screened, blocks: BlockMap) -> None:
    counted = np.abs(blocks.signs) * blocks.shares.any(axis=1)
    np.add.at(sums, blocks.owners, windows.shared(_shapes_of) * counted[:, None])


def has_repeating_wave(sums: Floats) -> Flags:
    shapes, counts = sums[:, :-1], sums[:, -1]
    energy = (shapes**2).sum(axis=1)
    found: Flags = energy > _REPEATING * counts
    for row in np.flatnonzero(found):
        odd = ((_odd_bases() @ shapes[row]) ** 2).sum(axis=1).min()
        noise = counts[row] - energy[row] / counts[row]
        found[row] = odd < _NOISE_FACTOR * noise + _ODD_SHARE * energy[row]
    return found


def _shapes_of(windows: Screened) -> Floats:
    """Each window's levels less their straight line, scaled to length 1, and then a 1."""
    levels = windows.shared(levels_of)
    with np.errstate(all="ignore"):
        shapes = levels - levels.mean(axis=1, keepdims=True)
        shapes /= np.abs(shapes).max(axis=1, keepdims=True)
        shapes -= (shapes * _RAMP).sum(axis=1, keepdims=True) * _RAMP
        shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    shapes[~np.isfinite(shapes)] = 0.0
    return np.column_stack([quantised(shapes), np.ones(len(shapes))])


@cache
def _odd_bases() -> Floats:
    """[centre, vector, block]: what no straight line, and no wave even about the centre, spans."""
    angles = 2 * np.pi * (np.arange(BLOCKS) - BLOCKS // 2) / BLOCKS
    centres = np.pi * (np.arange(_CENTRES) + 0.5) / _CENTRES
    cycles = np.arange(BLOCKS // 2 + 1)
    even = np.cos((angles - centres[:, None])[..., None] * cycles)
    spanned = np.concatenate([even, np.tile(_RAMP[:, None], (_CENTRES, 1, 1))], axis=2)
    return np.ascontiguousarray(np.linalg.qr(spanned, "complete").Q[..., spanned.shape[2] :].mT)

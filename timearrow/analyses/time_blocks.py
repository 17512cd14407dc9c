"""Pools windows into a fixed number of blocks of time, whose scatter gives standard errors.

A sample counts once however many windows hold it, and all channels' samples of one moment land in
one block. So overlapping windows and correlated channels add no false evidence.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from timearrow.core.arrays import Floats, Integers

if TYPE_CHECKING:
    from timearrow.windows.placement import Placement

# The blocks in a window, and in a series. Odd, so that reversal leaves the middle block in place.
BLOCKS = 21
# Each series is pooled on two time axes: its own, and the one that all series of its input share.
AXES = OWN, SHARED = 0, 1
# Sums may have a third axis, on which all windows are laid over one another.
IN_WINDOW = len(AXES)
# Sums of multiples of this are exact, so they do not depend on how the work was divided.
QUANTUM = 2.0**-20


def quantised(values: Floats) -> Floats:
    multiples = values / QUANTUM
    np.rint(multiples, out=multiples)
    multiples *= QUANTUM
    return multiples


@dataclass(frozen=True)
class BlockMap:
    """Where each block of each window is added. Blocks are in the window's canonical order."""

    owners: Integers
    """For each window, its row of the sums."""
    signs: Floats
    """Each window's orientation, or 0 if it has nothing to add."""
    points: Floats
    """[window, 1]: the points in each of its blocks."""
    shares: Floats
    """[window, block]: how much of the block counts, which is less than 1 where windows overlap."""
    targets: Integers
    """[axis, window, block]: the block of the series that holds the middle of this one."""
    window_shares: Floats
    """How much of its series' own axis each window covers."""

    @classmethod
    def of(
        cls, owners: Integers, orientations: Integers, lengths: Integers, placement: "Placement"
    ) -> Self:
        # Each block's distance from the window's centre, in blocks of real time.
        shifts = np.where(orientations < 0, -1, 1)[:, None] * (np.arange(BLOCKS) - BLOCKS // 2)
        back, ahead = BLOCKS * placement.reach[..., None]
        shares = np.maximum(np.minimum(ahead - shifts, 0.5) + np.minimum(back + shifts, 0.5), 0)
        centres, widths = (each[: len(AXES), :, None] for each in placement[:2])
        # Rounded twice, so that a place on an edge goes the same way as its mirror image. Series
        # that follow one another run past the ends of the shared axis, and are wound around it.
        places = np.rint((BLOCKS * centres + widths * shifts).round(6)).astype(np.int64)
        targets = np.ascontiguousarray((np.vstack([places, shifts[None]]) + BLOCKS // 2) % BLOCKS)
        signs, points = orientations.astype(float), lengths[:, None] / BLOCKS
        return cls(owners, signs, points, shares, targets, placement.widths[OWN])

    def add(self, sums: Floats, odd: Floats, points: Floats | None = None) -> None:
        """Add `odd[window, term, block]`, which reversal negates, to `sums[row, axis, block]`.

        The sums end with a term that counts the points, or with the terms `points[window, term]`,
        which are the same in each of a window's blocks.
        """
        # Imported here, so that a rerun with nothing to do never loads Numba.
        from timearrow.kernels.pooling.time_blocks import add_to_time_blocks

        points = self.points if points is None else points
        targets = self.targets[: sums.shape[1]]
        add_to_time_blocks(
            odd, points, self.signs, self.shares, targets, self.owners, QUANTUM, sums
        )


class BlockMean(NamedTuple):
    """A mean per point, tested against 0 by Student's t between blocks."""

    mean: Floats
    margin: Floats
    """Half the width of its 95% interval."""
    p_value: Floats


def block_mean(totals: Floats, points: Floats) -> BlockMean:
    """Both arrays are indexed [row, block]."""
    from scipy.special import stdtr  # The report quotes BLOCKS, and must start without SciPy.

    freedom, count = np.count_nonzero(points, axis=1) - 1, points.sum(axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = totals.sum(axis=1) / count
        squares = ((totals - mean[:, None] * points) ** 2).sum(axis=1)
        error = np.sqrt(squares * (freedom + 1) / freedom) / count
        tail = np.maximum(stdtr(freedom, -np.abs(mean) / (error + 1e-300)), 1e-300)
    return BlockMean(mean, margin_factor(freedom) * error, 2 * tail)


def margin_factor(freedom: Integers) -> Floats:
    """Standard errors in half a 95% interval."""
    return np.asarray(_t_quantiles()[np.maximum(freedom, 0)])


@cache
def _t_quantiles() -> Floats:
    from scipy.special import stdtrit

    return np.asarray(stdtrit(np.arange(BLOCKS), 0.975))

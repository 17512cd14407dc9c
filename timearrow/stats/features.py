"""Which reversal-odd features there are, and the form in which their sums are kept."""

from typing import NamedTuple

import numpy as np

from timearrow.kernels.arrays import Floats, Integers

SCALES = (1, 2, 4, 8, 16)
# In the order in which kernels/multiscale.py fills them. "Growth" is the change in step size.
FEATURES = (
    "step_skew",
    "growth_by_persistence",
    "growth_by_level",
    "growth_by_extremeness",
    "residual_by_extremeness",
    "residual_size_by_level",
    "residual_size_by_extremeness",
    "witness",
)
WITNESS = FEATURES.index("witness")
# Odd, so that reversal leaves the middle block in place.
BLOCKS = 21
# The shares of the residuals' location and spread that the past explains beyond chance; how much
# the two directions' residuals differ, as a multiple of the least that a direction needs; whether
# the window is `coarse`; and its `rolloff`.
GUARD_MEASURES = (
    "forward_location",
    "forward_spread",
    "backward_location",
    "backward_spread",
    "contrast",
    "coarse",
    "rolloff",
)
# Of the losing residuals' location, the past explains over 0.6 for noiseless chaotic maps.
MAX_LOSER_EXPLAINED = 0.3


class OddFeatures(NamedTuple):
    """Reversing a window negates its sums and reverses their blocks. Unused scales hold zeros."""

    sums: Floats
    """[window, scale, feature, block], in units of `spreads`."""
    spreads: Floats
    """[window, scale, feature]: the root mean square of a single point's term."""

    def oriented(self, orientations: Integers) -> "OddFeatures":
        """Those of the reversed window where an orientation is -1, and zeros where it is 0."""
        signs = orientations[:, None, None, None]
        sums = np.where(signs < 0, self.sums[..., ::-1], self.sums) * signs.astype(float)
        return OddFeatures(sums, self.spreads)


class Evidence(NamedTuple):
    """What a group of windows adds to their series' pooled results."""

    rows: Integers
    """Which windows of the group the other fields describe."""
    orientations: Integers
    """1 or -1 as for `OddFeatures.oriented`, or 0 for a window that has nothing to add."""
    features: OddFeatures
    """In canonical order."""
    guard: Floats
    """[window, measure], as `GUARD_MEASURES` names them. NaN for a window that was not examined."""

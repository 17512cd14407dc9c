"""Which reversal-odd features there are, and the form in which their sums are kept."""

from typing import NamedTuple

from timearrow.kernels.arrays import Floats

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


class OddFeatures(NamedTuple):
    """Reversing a window negates its sums and reverses their blocks. Unused scales hold zeros."""

    sums: Floats
    """[window, scale, feature, block], in units of `spreads`."""
    spreads: Floats
    """[window, scale, feature]: the root mean square of a single point's term."""

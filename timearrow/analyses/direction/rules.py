"""The papers' own rules. Each takes scores indexed [direction, window]."""

import numpy as np
from numpy.typing import NDArray

from timearrow.core.arrays import Floats

Directions = NDArray[np.object_]
_NAMES = np.array(["undecided", "forward", "backward"], object)


def direction_of(signed: Floats) -> Directions:
    """Positive is forward and negative backward. Zero and NaN are undecided."""
    return _NAMES[(signed > 0).astype(int) - (signed < 0)]


def thesis_rule(hsic_p: Floats, jb_p: Floats, alpha: float, delta: float) -> Directions:
    """Peters 2008, section 4.2.3: the one direction whose non-Gaussian noise seems independent."""
    non_gaussian = jb_p.min(axis=0) < alpha
    one_rejected = (hsic_p.min(axis=0) < alpha) & (hsic_p.max(axis=0) > alpha)
    lead = hsic_p[0] - hsic_p[1]
    return direction_of(lead * (non_gaussian & one_rejected & (np.abs(lead) > delta)))


def less_gaussian_rule(distance: Floats) -> Directions:
    """Hernández-Lobato et al. 2011: the direction whose residuals are further from Gaussian."""
    return direction_of(np.abs(distance[0]) - np.abs(distance[1]))

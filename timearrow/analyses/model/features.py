"""Turns raw windows into features. A recipe says which, and what reversal does to them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from timearrow.analyses.model.multiscale import FromGeneral, Multiscale
from timearrow.analyses.model.thesis import Moments, Samples
from timearrow.analyses.screening import screen
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.kernels.screening.canonical import OK

Recipe = FromGeneral | Multiscale | Moments | Samples

# A window's bands are some 50 times its size, and should stay in cache.
_POINTS_AT_ONCE = 24_000
_WINDOWS_AT_ONCE = 256


class Described(NamedTuple):
    usable: Flags
    """Which windows have the status `ok`. The other fields hold only those."""
    orientations: Integers
    """1 where the canonical order is the given one, -1 where it is the reverse, 0 if both are."""
    features: list[Floats]
    """For each recipe, those of the windows in canonical order."""


def describe(windows: Batch, recipes: Sequence[Recipe]) -> Iterator[Described]:
    """Consecutive groups of windows. A window and its reversal get the very same features."""
    for group in windows.split(_POINTS_AT_ONCE, _WINDOWS_AT_ONCE):
        canonical, statuses, orientations = screen(group)
        usable = statuses == OK
        kept = canonical.select(usable)
        features = [
            recipe.describe(kept) if len(kept) else np.empty((0, recipe.width))
            for recipe in recipes
        ]
        yield Described(usable, orientations[usable], features)

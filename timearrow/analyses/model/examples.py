"""The features of windows known to run forward, as training takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from timearrow.analyses.model.features import Recipe, describe
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.core.errors import InputError

# Training holds them all in single precision, and twice while it joins them.
MAX_FEATURE_VALUES = 450_000_000


@dataclass(frozen=True)
class Examples:
    kept: Flags
    """Which of the windows given have a direction to learn. The other fields hold only those."""
    lengths: Integers
    features: dict[Recipe, Floats]

    @classmethod
    def of(cls, windows: Batch, recipes: Sequence[Recipe]) -> Self:
        kept = []
        pieces: list[list[Floats]] = [[] for _ in recipes]
        for usable, orientations, features in describe(windows, recipes):
            directed = usable.copy()
            directed[usable] = orientations != 0
            kept.append(directed)
            for recipe, canonical, collected in zip(recipes, features, pieces, strict=True):
                forward = np.where(orientations[:, None] > 0, canonical, recipe.mirror(canonical))
                collected.append(forward[orientations != 0].astype(np.float32))
        flags = np.concatenate(kept)
        joined = dict(zip(recipes, map(np.concatenate, pieces), strict=True))
        return cls(flags, windows.lengths[flags], joined)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.kept for part in parts]),
            np.concatenate([part.lengths for part in parts]),
            {r: np.concatenate([part.features[r] for part in parts]) for r in parts[0].features},
        )


def refuse_too_many(windows: int, recipes: Sequence[Recipe]) -> None:
    most = MAX_FEATURE_VALUES // sum(recipe.width for recipe in recipes)
    if windows > most:
        raise InputError(
            f"there are {windows:,} windows, and these settings can train on {most:,}; "
            "take fewer with a longer --step"
        )

"""The test of each window, and the same test on the pooled sums of series and inputs."""

from typing import TYPE_CHECKING

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.irreversibility import sign_flips
from timearrow.analyses.irreversibility.features import features_of
from timearrow.analyses.irreversibility.settings import FEATURES, SCALES
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import AXES, BLOCKS, SHARED, BlockMap, block_mean, quantised
from timearrow.core.arrays import Columns, Floats
from timearrow.core.columns import LEVEL

if TYPE_CHECKING:
    from timearrow.analyses.base import Sums

# What each of two further tests may add to an input's false alarms, as a share of the level.
_OTHER_TESTS_SHARE = 0.01


class IrreversibilityTest(Statistics):
    kernels = ("irreversibility",)

    def __init__(self) -> None:
        self.series_sums = {
            "features": (len(AXES), BLOCKS, len(SCALES) * len(FEATURES) + 1),
            "witness": (len(AXES), BLOCKS, 2),
        }
        self.input_sums = {
            "tested": (),
            "flips": (sign_flips.FLIPS,),
            "products": (2, BLOCKS),
            "witness": (BLOCKS, 2),
            "largest_inverse_p": (),
        }

    def score(self, windows: Screened) -> Scores:
        points = np.repeat(windows.canonical.lengths[:, None] / BLOCKS, BLOCKS, axis=1)
        flips, bound, products = sign_flips.examine(windows.shared(features_of).sums, points)
        return Scores(
            {
                "p_irreversible": sign_flips.p_value(flips, bound),
                "irreversibility": sign_flips.effect_size(products),
            }
        )

    def count(self, columns: Columns) -> Columns:
        return {"irreversible": columns["p_irreversible"] <= LEVEL}

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        features = windows.shared(features_of)
        blocks.add(sums["features"], features.sums.reshape(len(windows), -1, BLOCKS))
        blocks.add(sums["witness"], features.witness())

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        own, shared = sums["features"].swapaxes(0, 1)
        flips, bound, products = _test(own)
        tested = own[..., -1].any(axis=1)
        p_values = sign_flips.p_value(flips, bound)
        columns = {"p_irreversible": np.where(tested, p_values, np.nan), **_effect(products)}

        moved = (own != shared).any(axis=(1, 2))
        if moved.any():
            flips[moved], _, products[moved] = _test(shared[moved])
        return columns, {
            "tested": tested.astype(float),
            "flips": quantised(flips) * tested[:, None],
            "products": quantised(products),
            "witness": sums["witness"][:, SHARED],
            "largest_inverse_p": 1 / p_values,
        }

    def pool_input(self, sums: "Sums") -> Columns:
        """Each block of time is negated in all of the input's series at once."""
        bound = sums["tested"] / np.maximum(sums["largest_inverse_p"], 1)
        # Among thousands of short series, the sum can hide one strong series or a faint common
        # arrow. So the strongest series and the mean witness are tested too.
        common = block_mean(*np.moveaxis(sums["witness"], -1, 0)).p_value
        other_tests = np.fmin(bound, common) / _OTHER_TESTS_SHARE
        p_values = np.minimum(sign_flips.p_value(sums["flips"], bound), other_tests)
        return {
            "p_irreversible": np.where(sums["tested"] > 0, p_values, np.nan),
            **_effect(sums["products"]),
        }


def _test(blocks: Floats) -> sign_flips.SignFlips:
    return sign_flips.examine(blocks[..., :-1].mT, blocks[..., -1].copy())


def _effect(products: Floats) -> Columns:
    effect, margin = sign_flips.effect_size(products), sign_flips.effect_margin(products)
    return {
        "irreversibility": effect,
        "irreversibility_low": effect - margin,
        "irreversibility_high": effect + margin,
    }

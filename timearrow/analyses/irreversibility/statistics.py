"""The test of each window, and the same test on the pooled sums of series, scales and inputs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.irreversibility.effect import block_products, effect_columns, effect_size
from timearrow.analyses.irreversibility.features import features_of, fitting, scales_in_samples
from timearrow.analyses.irreversibility.fluctuations import fluctuations_of, keeps_lines
from timearrow.analyses.irreversibility.settings import FEATURES, IrreversibilitySettings
from timearrow.analyses.irreversibility.sign_flips import (
    FLIPS,
    BlockSums,
    feature_weights,
    flip_signs,
    p_of_flips,
)
from timearrow.analyses.irreversibility.trend import add_levels, has_trend
from timearrow.analyses.repeating_waves import SHAPE_SUMS, add_shapes, has_repeating_wave
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import BLOCKS, IN_WINDOW, OWN, BlockMap, block_mean, quantised
from timearrow.core.arrays import Columns, Flags, Floats, Integers
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SCALES
from timearrow.kernels.screening.lines import NO_LINES

if TYPE_CHECKING:
    from timearrow.analyses.base import Sums

# What each of two further tests may add to an input's false alarms, as a share of the level.
_OTHER_TESTS_SHARE = 0.01
# An input is said to have a trend or a sine if over this share of its series has.
_NAMED_SHARE = 0.5
_SET_ASIDE = np.array([None, "a trend", "a sine", "a trend and a sine"], object)


class IrreversibilityTest(Statistics):
    kernels = ("irreversibility",)

    def __init__(self, settings: IrreversibilitySettings) -> None:
        self._scales, self._keep_lines = settings.scales, keeps_lines(settings)
        count = len(self._scales)
        self._features = count * len(FEATURES)
        self.series_sums = {
            # Each scale's features, then the witness, then each scale's points.
            "blocks": (IN_WINDOW + 1, BLOCKS, self._features + 1 + count),
            "levels": (2, BLOCKS),
            "shapes": SHAPE_SUMS,
            "sine_votes": (),
            "largest_scales": (count,),
            "largest_window_share": (),
        }
        self.input_sums = {
            "tested": (),
            "repeating": (),
            "set_aside": (2,),
            "flips": (FLIPS,),
            "products": (2, BLOCKS),
            "witness": (2, BLOCKS),
            "largest_inverse_p": (),
        }

    def score(self, windows: Screened) -> Scores:
        features = windows.shared(features_of, self._scales, self._keep_lines)
        scales, lengths = scales_in_samples(self._scales, windows.rates), windows.canonical.lengths
        points = (fitting(scales, lengths) > 0) * lengths[:, None] / BLOCKS
        blocks = BlockSums(
            features.sums.reshape(len(windows), -1, BLOCKS),
            np.repeat(points.max(axis=1, keepdims=True), BLOCKS, axis=1),
            feature_weights(scales),
        )
        columns = {
            "p_irreversible": flip_signs(blocks),
            "irreversibility": effect_size(block_products(blocks, np.ones(len(windows)))),
        }
        odd = np.concatenate([blocks.sums, features.witness()], axis=1)
        return Scores(columns, (odd, points, scales))

    def count(self, columns: Columns) -> Columns:
        return {"irreversible": columns["p_irreversible"] <= LEVEL}

    def add(self, sums: "Sums", windows: Screened, scores: Scores, blocks: BlockMap) -> None:
        odd, points, scales = scores.evidence
        blocks.add(sums["blocks"], odd, points)
        add_levels(sums["levels"], windows, blocks)
        add_shapes(sums["shapes"], windows, blocks)
        lines = windows.shared(fluctuations_of, self._keep_lines).lines
        np.add.at(sums["sine_votes"], blocks.owners, np.where(lines == NO_LINES, -1.0, 1.0))
        np.maximum.at(sums["largest_scales"], blocks.owners, scales.astype(float))
        np.maximum.at(sums["largest_window_share"], blocks.owners, blocks.window_shares)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        own, shared, in_window = sums["blocks"].swapaxes(0, 1)
        weights = feature_weights(sums["largest_scales"])
        window_shares = sums["largest_window_share"]
        blocks, flips = self._over_scales(own, weights), np.empty((len(own), FLIPS))
        p_values, products = flip_signs(blocks, flips), block_products(blocks, window_shares)
        if (repeats := has_repeating_wave(sums["shapes"])).any():
            folded = self._over_scales(in_window[repeats], weights[repeats])
            folded_flips = np.empty_like(flips[repeats])
            p_values[repeats] = np.maximum(p_values[repeats], flip_signs(folded, folded_flips))
        set_aside = np.column_stack([has_trend(sums["levels"]), sums["sine_votes"] > 0])
        columns = _columns(p_values, products, repeats, set_aside)

        # The input's sums lie on the shared axis, where that is not the series' own.
        points, witness = blocks.points, shared[..., self._features].copy()
        if (moved := (own != shared).any(axis=(1, 2))).any():
            blocks = self._over_scales(shared[moved], weights[moved])
            flip_signs(blocks, moved_flips := np.empty((len(blocks.sums), FLIPS)))
            flips[moved], points[moved] = moved_flips, blocks.points
            products[moved] = block_products(blocks, window_shares[moved])
        if repeats.any():
            flips[repeats], points[repeats] = folded_flips, folded.points
            witness[repeats] = in_window[repeats, :, self._features]
        tested = ~np.isnan(p_values)
        flips[~tested] = 0.0
        return columns, {
            "tested": tested.astype(float),
            "repeating": repeats.astype(float),
            "set_aside": set_aside.astype(float),
            "flips": quantised(flips),
            "products": quantised(products),
            "witness": np.stack([witness, points], axis=1),
            "largest_inverse_p": np.where(tested, 1 / p_values, 0.0),
        }

    def pool_input(self, sums: "Sums") -> Columns:
        """Each block of time is negated in all of the input's series at once."""
        tested = sums["tested"]
        bound = tested / np.maximum(sums["largest_inverse_p"], 1)
        # Among thousands of short series, the sum can hide one strong series or a faint common
        # arrow. So the strongest series and the mean witness are tested too.
        common = block_mean(*sums["witness"].swapaxes(0, 1)).p_value
        other_tests = np.fmin(bound, common) / _OTHER_TESTS_SHARE
        p_values = np.minimum(p_of_flips(sums["flips"], bound), other_tests)
        set_aside = sums["set_aside"] > _NAMED_SHARE * tested[:, None]
        p_values = np.where(tested > 0, p_values, np.nan)
        return _columns(p_values, sums["products"], sums["repeating"] > 0, set_aside)

    def details(self, sums: "Sums") -> Mapping[str, Columns]:
        """Each scale on its own. One that is too long for every window has a row of nulls."""
        scales = sums["largest_scales"]
        rows, chosen = np.nonzero(scales)
        order = np.lexsort([scales[rows, chosen], rows])
        rows, chosen = rows[order], chosen[order]
        blocks = self._at_scales(sums["blocks"][:, OWN], rows, chosen)
        p_values = flip_signs(blocks)
        if (repeats := has_repeating_wave(sums["shapes"])[rows]).any():
            folded = self._at_scales(sums["blocks"][:, IN_WINDOW], rows[repeats], chosen[repeats])
            p_values[repeats] = np.maximum(p_values[repeats], flip_signs(folded))
        products = block_products(blocks, sums["largest_window_share"][rows])
        place = {"row": rows, "scale": scales[rows, chosen].astype(np.int64)}
        return {SCALES: place | _test_columns(p_values, products, repeats)}

    def _at_scales(self, blocks: Floats, rows: Integers, chosen: Integers) -> BlockSums:
        """One chosen scale for each of these rows, from the sums on one time axis."""
        by_scale = blocks[..., : self._features].reshape(len(blocks), BLOCKS, -1, len(FEATURES))
        return BlockSums(
            by_scale[rows, :, chosen].mT,
            blocks[rows, :, self._features + 1 + chosen],
            np.full((len(rows), len(FEATURES)), 1 / len(FEATURES)),
        )

    def _over_scales(self, blocks: Floats, weights: Floats) -> BlockSums:
        """The features of all scales, out of the sums `blocks[row, block, term]` on one axis."""
        points = blocks[..., self._features + 1 :].max(axis=2)
        return BlockSums(blocks[..., : self._features].mT, points, weights)


def _columns(p_values: Floats, products: Floats, repeats: Flags, set_aside: Flags) -> Columns:
    named = _SET_ASIDE[set_aside @ [1, 2]]
    return _test_columns(p_values, products, repeats) | {"set_aside": named}


def _test_columns(p_values: Floats, products: Floats, repeats: Flags) -> Columns:
    """A repeating wave adds a little to the effect size, which only the test can tell apart."""
    effect = effect_columns(products)
    low = effect["irreversibility_low"]
    np.minimum(low, 0.0, out=low, where=repeats & (p_values > LEVEL))
    return {"p_irreversible": p_values, **effect}

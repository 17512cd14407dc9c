"""The test of each window, and the same test on the pooled sums of series, scales and inputs."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from timearrow.analyses.base import Scores, Statistics
from timearrow.analyses.irreversibility.effect import block_products, effect_columns, effect_size
from timearrow.analyses.irreversibility.features import features_of, fitting, scales_in_samples
from timearrow.analyses.irreversibility.fluctuations import fluctuations_of
from timearrow.analyses.irreversibility.settings import FEATURES, IrreversibilitySettings
from timearrow.analyses.irreversibility.sign_flips import (
    ALONE,
    FLIPS,
    TOGETHER,
    BlockSums,
    flip_signs,
    p_of_flips,
    scale_weights,
)
from timearrow.analyses.irreversibility.trend import add_levels, has_trend
from timearrow.analyses.repeating_waves import SHAPE_SUMS, add_shapes, has_repeating_wave
from timearrow.analyses.screening import Screened
from timearrow.analyses.time_blocks import (
    BLOCKS,
    IN_WINDOW,
    OWN,
    SHARED,
    BlockMap,
    block_mean,
    quantised,
)
from timearrow.core.arrays import Columns, Flags, Floats
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SCALES
from timearrow.kernels.screening.lines import NO_LINES
from timearrow.preprocess.settings import keeps_lines

if TYPE_CHECKING:
    from timearrow.analyses.base import Sums

# What each of two further tests may add to an input's false alarms, as a share of the level.
_OTHER_TESTS_SHARE = 0.01
# An input is said to have a trend or a sine if over this share of its series has.
_NAMED_SHARE = 0.5
_SET_ASIDE = np.array([None, "a trend", "a sine", "a trend and a sine"], object)


class _Tests(NamedTuple):
    """The tests of some rows of sums, on one time axis."""

    p_values: Floats
    """[row, test]"""
    products: Floats
    """[row, test, sums or points, block]"""
    flips: Floats
    """[row, flip]"""
    witness: Floats
    """[row, sums or points, block]"""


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
            # Windows that lie otherwise on the shared axis than on the series' own.
            "moved": (),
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
            features.sums,
            np.repeat(points.max(axis=1, keepdims=True), BLOCKS, axis=1),
            scale_weights(scales),
        )
        products = block_products(blocks, np.ones(len(windows)))
        columns = {
            "p_irreversible": flip_signs(blocks)[:, TOGETHER],
            "irreversibility": effect_size(products[:, TOGETHER]),
        }
        by_term = features.sums.reshape(len(windows), -1, BLOCKS)
        odd = np.concatenate([by_term, features.witness()], axis=1)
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
        moved = (blocks.targets[OWN] != blocks.targets[SHARED]).any(axis=1)
        np.add.at(sums["moved"], blocks.owners, moved.astype(float))
        np.maximum.at(sums["largest_scales"], blocks.owners, scales.astype(float))
        np.maximum.at(sums["largest_window_share"], blocks.owners, blocks.window_shares)

    def pool_series(self, sums: "Sums") -> tuple[Columns, "Sums"]:
        p_values, products, flips, witness = self._test(sums, OWN, slice(None))
        if (repeats := has_repeating_wave(sums["shapes"])).any():
            folded = self._test(sums, IN_WINDOW, repeats)
            p_values[repeats] = np.maximum(p_values[repeats], folded.p_values)
        for_details = {"p_alone": p_values[:, ALONE], "products_alone": products[:, ALONE]}
        p_values, products = p_values[:, TOGETHER], products[:, TOGETHER].copy()
        set_aside = np.column_stack([has_trend(sums["levels"]), sums["sine_votes"] > 0])
        columns = _columns(p_values, products, repeats, set_aside)

        # The input's sums lie on the shared axis, where that is not the series' own.
        if (moved := sums["moved"] > 0).any():
            shared = self._test(sums, SHARED, moved)
            flips[moved], witness[moved] = shared.flips, shared.witness
            products[moved] = shared.products[:, TOGETHER]
        if repeats.any():
            flips[repeats], witness[repeats] = folded.flips, folded.witness
        tested = ~np.isnan(p_values)
        flips[~tested] = 0.0
        return columns | for_details | {"repeats": repeats}, {
            "tested": tested.astype(float),
            "repeating": repeats.astype(float),
            "set_aside": set_aside.astype(float),
            "flips": flips,
            "products": quantised(products),
            "witness": witness,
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

    def details(self, sums: "Sums", pooled: Columns) -> Mapping[str, Columns]:
        """Each scale on its own. One that is too long for every window has a row of nulls."""
        scales = sums["largest_scales"]
        rows, chosen = np.nonzero(scales)
        order = np.lexsort([scales[rows, chosen], rows])
        rows, chosen = rows[order], chosen[order]
        p_values, products = pooled["p_alone"][rows, chosen], pooled["products_alone"][rows, chosen]
        place = {"row": rows, "scale": scales[rows, chosen].astype(np.int64)}
        return {SCALES: place | _test_columns(p_values, products, pooled["repeats"][rows])}

    def _test(self, sums: "Sums", axis: int, rows: Flags | slice) -> _Tests:
        terms, window_shares = sums["blocks"][rows, axis].mT, sums["largest_window_share"][rows]
        features = terms[:, : self._features].reshape(len(terms), -1, len(FEATURES), BLOCKS)
        witness, scale_points = terms[:, self._features], terms[:, self._features + 1 :].copy()
        points, flips = scale_points.max(axis=1), np.empty((len(terms), FLIPS))
        blocks = BlockSums(features, points, scale_weights(sums["largest_scales"][rows]))
        p_values, products = flip_signs(blocks, flips), block_products(blocks, window_shares)

        # A scale that is too long for some of the windows has fewer points than the rest.
        if (fewer := (scale_points != points[:, None]).any(axis=2)).any():
            alone = BlockSums(features[fewer, None], scale_points[fewer], np.ones((fewer.sum(), 1)))
            p_values[:, ALONE][fewer] = flip_signs(alone)[:, TOGETHER]
            window_shares = window_shares.repeat(fewer.sum(axis=1))
            products[:, ALONE][fewer] = block_products(alone, window_shares)[:, TOGETHER]
        return _Tests(p_values, products, flips, np.stack([witness, points], axis=1))


def _columns(p_values: Floats, products: Floats, repeats: Flags, set_aside: Flags) -> Columns:
    named = _SET_ASIDE[set_aside @ [1, 2]]
    return _test_columns(p_values, products, repeats) | {"set_aside": named}


def _test_columns(p_values: Floats, products: Floats, repeats: Flags) -> Columns:
    """A repeating wave adds a little to the effect size, which only the test can tell apart."""
    effect = effect_columns(products)
    low = effect["irreversibility_low"]
    np.minimum(low, 0.0, out=low, where=repeats & (p_values > LEVEL))
    return {"p_irreversible": p_values, **effect}

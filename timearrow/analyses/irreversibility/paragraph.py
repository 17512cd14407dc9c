"""What the methods section of a report says of the irreversibility test."""

from collections.abc import Iterator

from timearrow.analyses.base import Tables
from timearrow.analyses.irreversibility.settings import FEATURES, POINTS_PER_SCALE, SCALES
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.columns import LEVEL
from timearrow.core.wording import extents_in_words


def methods_paragraph(results: Tables) -> Iterator[str]:
    method = results.methods["irreversibility"]
    scales = extents_in_words(method.get("scales", SCALES))
    steps = "Each window was standardised"
    if method["version"] > 1:
        sines = " and any pure sine" * (results.settings["mains"] != "keep")
        steps += f", its trend{sines} removed,"
    yield f"{steps} and dithered with uniform noise as wide as the step to which it was rounded."
    yield (
        f"Irreversibility was tested with {len(FEATURES)} bounded features that change sign under "
        f"time reversal, on moving averages of {scales} where the "
        f"window was at least {POINTS_PER_SCALE} times as long, and summed in up to {BLOCKS} "
        "blocks of time."
    )
    yield (
        "The p-value was the share of 1,024 sign flips of whole blocks whose statistic reached the "
        "observed one. Where none exceeded it, the p-value came instead from Student's t of each "
        "feature between blocks, with a Bonferroni correction over features and scales, if that "
        "was smaller."
    )
    channels = " (its brain channels alone, if it had any)" * (method["version"] > 1)
    yield (
        f"For a series, the windows' sums were pooled into {BLOCKS} blocks of its duration and "
        f"tested alike. For an input, each block was flipped in all its series at once{channels}, "
        "and below the flips' reach the p-value was that of its strongest series after a "
        "Bonferroni correction. That bound, and a t-test of the series' mean direction, were each "
        "also granted a hundredth of the significance level."
    )
    yield (
        "The effect size was the weighted mean square of the features' means, estimated from "
        "products of separate blocks so that noise does not inflate it. The p-values of series, "
        f"and those of inputs, were corrected at a false discovery rate of {LEVEL:.0%} (Benjamini "
        "and Hochberg, 1995). The test assumes stationarity and short memory."
    )

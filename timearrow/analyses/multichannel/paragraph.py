"""What the methods section of a report says of the multichannel test."""

from collections.abc import Iterator

from timearrow.analyses.base import Tables
from timearrow.analyses.multichannel.settings import DEFAULT_LAGS
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.columns import LEVEL
from timearrow.core.folder_names import SYSTEMS
from timearrow.core.wording import count_of, extents_in_words


def methods_paragraph(results: Tables) -> Iterator[str]:
    names = ["source", "p_multichannel", "differenced", "skew", "without_sines"]
    rows = results.read(SYSTEMS, names).to_pandas().dropna(subset="p_multichannel")
    if rows.empty:
        return
    lags = extents_in_words(results.settings.get("lags") or DEFAULT_LAGS)
    conditions = " and in each condition" * bool(results.settings["events"])
    yield (
        f"In each group of simultaneous channels{conditions}, the asymmetry of the lagged "
        f"covariance was examined at lags of {lags}, after extreme samples were left out."
    )
    if skewed := rows["source"][rows["skew"].notna()].nunique():
        yield (
            f"In {count_of(skewed, 'input')} the channels had been sampled in turn, and were first "
            "interpolated to common times."
        )
    if notched := rows["source"][rows["without_sines"].eq(True)].nunique():
        yield f"In {count_of(notched, 'input')} hum or pure sines were set aside for this test."
    if differenced := rows["source"][rows["differenced"].eq(True)].nunique():
        yield f"In {count_of(differenced, 'input')} the series wandered, so their steps were used."
    yield (
        "Gaussian entropy production was computed from the canonical correlations between the "
        "sums and the differences of samples a lag apart, and freed of bias by multiplying only "
        f"those of {BLOCKS} blocks of time that do not touch. Its p-value came from the "
        "distribution of those products under sign flips of the blocks, approximated by the "
        "chi-squared distribution with the same three cumulants. A tenth of the significance "
        "level went instead to the strongest pair of channels."
    )
    yield (
        "Lags, with more weight on short ones, and then groups and conditions were combined by "
        "Simes' test (Simes, 1986), and inputs corrected at a false discovery rate of "
        f"{LEVEL:.0%} (Benjamini and Hochberg, 1995). In each pair of channels, the leader was "
        "the one with the larger absolute lagged correlation. Pairs were tested by Student's t "
        "between blocks, allowing for correlation between neighbouring blocks, and corrected "
        "over lags by Bonferroni's method and over pairs by Holm's (Holm, 1979). INSIDEOUT's "
        "value (Deco et al., 2022) was averaged over all pairs."
    )

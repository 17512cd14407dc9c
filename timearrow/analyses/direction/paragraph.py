"""What the methods section of a report says of the test of direction."""

from collections.abc import Iterator

from timearrow.analyses.base import Tables
from timearrow.analyses.irreversibility.settings import SCALES
from timearrow.analyses.time_blocks import BLOCKS
from timearrow.core.wording import count_of, extents_in_words


def methods_paragraph(results: Tables) -> Iterator[str]:
    settings = results.settings
    yield (
        "For the direction of time, ARMA models (Brockwell and Davis, 1991) of orders up to "
        "({}, {}) were fitted to each standardised window by exact Gaussian maximum likelihood, "
        "and residuals were taken in both directions.".format(*settings["max_order"])
    )
    yield (
        "Such a process is in general reversible only if it is Gaussian (Weiss, 1975; Peters, "
        "2008), and its residuals are more Gaussian in the wrong direction (Hernández-Lobato et "
        "al., 2011). The difference in Gaussianity, under the order chosen by BIC, gave a window's "
        "z-score. That of a series or an input pooled the same difference for autoregressive "
        f"residuals of the dithered windows, at time scales of {extents_in_words(SCALES)}, with "
        f"errors taken between {BLOCKS} blocks of time."
    )
    if settings["band"] or settings["resample"]:
        yield "No direction was called, since a zero-phase filter spreads each shock both ways."
    else:
        yield (
            f"A direction was called at a two-sided, uncorrected p < {settings['alpha']}, unless "
            "checks of the residuals showed that the model did not apply."
        )
    null = "gamma approximation"
    if settings["hsic_method"] != "gamma":
        null = count_of(settings["hsic_permutations"], "permutation")
    if gap := settings["hsic_gap"]:
        null += f", skipping at least {count_of(gap, 'point')} between pairs"
    yield (
        "For reference, Peters' rule was applied to the model chosen by "
        f"{settings['criterion'].upper()}, with a test of normality (Jarque and Bera, 1987) and "
        "the HSIC test (Gretton et al., 2007) of each residual against "
        f"{count_of(settings['hsic_lags'], 'past value')} ({null}), at "
        f"\N{GREEK SMALL LETTER ALPHA} = {settings['hsic_alpha']} and δ = "
        f"{settings['hsic_delta']}. So were the kurtosis and MMD rules of Hernández-Lobato et al."
    )

"""Sampling rates. A model's features count samples, so at another rate they mean something else."""

import math
from collections.abc import Iterable, Sequence

from timearrow.core.wording import rate_in_words

# A rate that is worked out from time stamps varies a little between files of one device.
_TOLERANCE = 0.02
_MOST_LISTED = 4


def is_among(rate: float, rates: Iterable[float]) -> bool:
    return any(math.isclose(rate, other, rel_tol=_TOLERANCE) for other in rates)


def distinct_rates(rates: Iterable[float]) -> tuple[float, ...]:
    """The known rates in rising order, with one standing for those near it."""
    kept: list[float] = []
    for rate in sorted({rate for rate in rates if not math.isnan(rate)}):
        if not is_among(rate, kept[-1:]):
            kept.append(rate)
    return tuple(kept)


def rates_in_words(rates: Sequence[float]) -> str:
    words = list(map(rate_in_words, rates))
    return " or ".join(words[:_MOST_LISTED]) + " or others" * (len(words) > _MOST_LISTED)

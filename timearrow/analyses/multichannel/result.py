"""What the test found in one group and condition, and its rows of `systems` and `pairs`."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from timearrow.analyses.multichannel.pairs import Pairs
from timearrow.analyses.multichannel.significance import simes
from timearrow.core.arrays import Columns, Floats, Integers
from timearrow.core.spans import no_ints
from timearrow.core.wording import listing

ESTIMATES = ("entropy_production", "entropy_production_low", "entropy_production_high")
_NUMBERS = ("components", "samples", *ESTIMATES, "p_multichannel", "insideout")


class System:
    """One group's results in one condition, filled in as far as the samples allow."""

    def __init__(self, lags: Sequence[int], channels: int, length: int = 0) -> None:
        self.lags, self.channels, self.length = np.array(lags), channels, length
        self.differenced: bool | None = None
        self.looks_skewed = self.without_sines = False
        self.skew: float | None = None
        """The span of the skew that was taken out."""
        self.columns: Columns = {name: np.full(len(lags), np.nan) for name in _NUMBERS}
        self.left_out = no_ints()
        """The channels that are flat or empty."""
        self.pairs = Pairs(no_ints(), no_ints(), no_ints(), *np.empty((3, 0)))
        self.notes: list[list[str]] = [[] for _ in lags]

    def record(self, lags: Integers, columns: Columns) -> None:
        """Fill in columns at the lags with these indexes."""
        for name, values in columns.items():
            self.columns[name][lags] = values

    def note(self, text: str, lags: Integers | None = None) -> Self:
        """Add a sentence to the rows of the lags with these indexes, or to all."""
        for index in range(len(self.lags)) if lags is None else lags:
            self.notes[index].append(text)
        return self

    def note_skew(self, span: float) -> Self:
        """Record that a skew was taken out."""
        self.skew = span
        return self.note(
            f"The channels seem to have been sampled in turn, over {abs(span):.2g} of a sample, "
            "and were interpolated to common times."
        )

    @property
    def p_value(self) -> float:
        """The p-value over all its lags."""
        return simes(self.columns["p_multichannel"], self.lag_weights)

    @property
    def lag_weights(self) -> Floats:
        """Each lag's share of the level. One twice as long has half the independent samples."""
        weights = np.where(np.isnan(self.columns["p_multichannel"]), 0, 1 / self.lags)
        return weights / max(weights.sum(), 1e-300)

    def rows(self, names: Sequence[Any]) -> Columns:
        """Its columns of `systems`, given the channels' names."""
        flat = [names[channel] for channel in self.left_out]
        common = [f"Left out as flat or empty: {listing(flat)}."] if flat else []
        return {
            "lag": self.lags,
            "channels": np.full(len(self.lags), self.channels),
            "differenced": np.full(len(self.lags), self.differenced, object),
            "skew": np.full(len(self.lags), self.skew, float),
            "without_sines": np.full(len(self.lags), self.without_sines),
            **self.columns,
            "note": np.array([" ".join(common + own) or None for own in self.notes], object),
        }

    def pair_rows(self, names: Sequence[Any]) -> Columns:
        """Its columns of `pairs`."""
        named = np.array(names, object)
        ends = {"leader": named[self.pairs.leader], "follower": named[self.pairs.follower]}
        return self.pairs._asdict() | ends

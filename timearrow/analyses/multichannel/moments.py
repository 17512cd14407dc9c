"""From the sums at some lags to their estimates and p-values."""

import numpy as np

from timearrow.analyses.multichannel.entropy import entropy_production
from timearrow.analyses.multichannel.pairs import PairEvidence, examine_pairs
from timearrow.analyses.multichannel.result import ESTIMATES
from timearrow.analyses.multichannel.significance import rounded, sign_flip_p_values
from timearrow.analyses.multichannel.sums import LEAST_BLOCK_PAIRS, LaggedSums
from timearrow.analyses.multichannel.whitening import whitening
from timearrow.core.arrays import Columns, Floats

_LEAST_FILLED_BLOCKS = 7
# The share of the level that goes to the strongest pair, which the sum over all pairs can hide.
_STRONGEST_PAIR_SHARE = 0.1


class Moments:
    """What the estimate and the tests share. The first axis of every array is the lag."""

    def __init__(self, sums: LaggedSums) -> None:
        self._sums, self._counts = sums, sums.counts(sums.lagged)
        self._early, self._late = sums.centred(sums.early), sums.centred(sums.late)
        self._lagged = sums.centred(sums.lagged.sum(axis=1))
        # About each block's own means, which keeps the blocks independent however slow the signal.
        blocks = sums.centred(sums.lagged)
        self._asymmetries = blocks - blocks.mT
        self._samples = _diagonal(self._counts.sum(axis=1)).mean(axis=1)
        filled = (self._counts.max(axis=(2, 3)) > 1).sum(axis=1)
        least_samples = _LEAST_FILLED_BLOCKS * LEAST_BLOCK_PAIRS
        self._is_enough = (filled >= _LEAST_FILLED_BLOCKS) & (self._samples >= least_samples)
        self._whitening = whitening(self._early + self._late, self._lagged, self._samples)
        self._whitened = self._whitening.apply(self._asymmetries)

    def estimates(self) -> Columns:
        """The sums must be of the times that have every channel."""
        found = entropy_production(self._sums, self._whitened, self._whitening)
        columns = dict(zip(ESTIMATES, found, strict=True), components=self._whitening.components)
        known = {name: np.where(self._is_enough, each, np.nan) for name, each in columns.items()}
        return known | {"samples": self._samples}

    def tests(self) -> tuple[Columns, PairEvidence]:
        correlations = self._correlations()
        evidence = examine_pairs(self._asymmetries, self._counts, correlations)
        pairs = (evidence.p_values <= 1).sum(axis=1)
        strongest = pairs * np.fmin.reduce(evidence.p_values, axis=1) / _STRONGEST_PAIR_SHARE
        whole = sign_flip_p_values(self._whitened, self._whitening) / (1 - _STRONGEST_PAIR_SHARE)
        p_values = rounded(np.minimum(np.minimum(whole, strongest), 1))
        return {"p_multichannel": p_values, "insideout": _insideout(correlations)}, evidence

    def _correlations(self) -> Floats:
        """Pearson's, [lag, channel at t, channel at t + lag]."""
        counts = self._counts.sum(axis=1)
        early, late = (_diagonal(each) / _diagonal(counts) for each in (self._early, self._late))
        correlations = self._lagged / counts / np.sqrt(early[:, :, None] * late[:, None])
        is_known = self._is_enough[:, None, None] & np.isfinite(correlations)
        return np.where(is_known, correlations, np.nan)


def _insideout(correlations: Floats) -> Floats:
    """The mean over pairs of the squared difference between their two lagged informations."""
    information = -np.log1p(-np.minimum(correlations**2, 1 - 1e-15)) / 2
    squares = (information - information.mT) ** 2
    known = (squares == squares) & ~np.eye(squares.shape[-1], dtype=bool)
    return squares.sum(axis=(1, 2), where=known) / known.sum(axis=(1, 2))


def _diagonal(matrices: Floats) -> Floats:
    return matrices.diagonal(axis1=1, axis2=2)

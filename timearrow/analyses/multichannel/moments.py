"""From the sums at some lags to their estimates and p-values."""

import numpy as np

from timearrow.analyses.multichannel.entropy import entropy_production
from timearrow.analyses.multichannel.pairs import PairEvidence, examine_pairs
from timearrow.analyses.multichannel.result import ESTIMATES
from timearrow.analyses.multichannel.significance import (
    coupling_weights,
    rounded,
    sign_flip_p_values,
)
from timearrow.analyses.multichannel.sums import LEAST_BLOCK_PAIRS, LaggedSums
from timearrow.analyses.multichannel.whitening import Covariances, whitened
from timearrow.core.arrays import Columns, Flags, Floats

_LEAST_FILLED_BLOCKS = 7
# A signal counts as slow, more and more, as its share of variance between blocks crosses these.
_SLOW = (0.3, 0.6)
# The share of the level that goes to the strongest pair, which the sum over all pairs can hide.
_STRONGEST_PAIR_SHARE = 0.1


class Moments:
    """What the estimate and the tests share. The first axis of every array is the lag."""

    def __init__(self, sums: LaggedSums, slowness: float) -> None:
        self._sums, self._counts = sums, sums.counts(sums.lagged)
        self._early, self._late = sums.centred(sums.early), sums.centred(sums.late)
        self._lagged = sums.centred(sums.lagged.sum(axis=1))
        # Taking out each block's own means keeps blocks independent however slow the signal, but
        # takes some of the asymmetry with it. So the tests do that only for slow signals.
        self._own_means = float(np.interp(slowness, _SLOW, (0, 1)))
        in_blocks = self._counts.diagonal(axis1=2, axis2=3).mean(axis=2)
        self._samples, filled = in_blocks.sum(axis=1), (in_blocks > 1).sum(axis=1)
        self._shares = in_blocks / np.maximum(self._samples, 1)[:, None]
        least_samples = _LEAST_FILLED_BLOCKS * LEAST_BLOCK_PAIRS
        self._is_enough = (filled >= _LEAST_FILLED_BLOCKS) & (self._samples >= least_samples)
        self._covariances = Covariances(self._early + self._late, self._lagged, self._samples)
        self._asymmetries = sums.asymmetries(own_means=0)
        self.whitening, self.whitened = whitened(self._covariances, self._asymmetries)

    @property
    def is_truncated(self) -> Flags:
        """Whether there were too few samples for all the components."""
        return self._is_enough & (self.whitening.components < self._covariances.ranks)

    def estimates(self) -> Columns:
        """Entropy production and its interval. The sums must be of times with every channel."""
        found = entropy_production(self.whitened, self._shares, self.whitening)
        columns = dict(zip(ESTIMATES, found, strict=True), components=self.whitening.components)
        known = {name: np.where(self._is_enough, each, np.nan) for name, each in columns.items()}
        return known | {"samples": self._samples}

    def tests(self) -> tuple[Columns, PairEvidence]:
        correlations, asymmetries, blocks = self._correlations(), self._asymmetries, self.whitened
        if self._own_means:
            asymmetries = self._sums.asymmetries(self._own_means)
            blocks = self.whitening.apply(asymmetries)
        variances = self._sums.block_variances()
        evidence = examine_pairs(asymmetries, self._counts, variances, correlations)
        strongest = evidence.strongest(axis=1)[1] / _STRONGEST_PAIR_SHARE
        whole = sign_flip_p_values(
            blocks, self._shares, coupling_weights(self._covariances, self.whitening)
        )
        whole /= 1 - _STRONGEST_PAIR_SHARE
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

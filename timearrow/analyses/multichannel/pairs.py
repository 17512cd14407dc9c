"""Which of two channels leads, by Student's t between blocks of time."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.multichannel.significance import rounded
from timearrow.core.arrays import Floats, Integers

# Correlations that differ by less than this are equal but for rounding, as those of a copy are.
_TIE = 1e-9
# A pair's own correlation between neighbouring blocks counts only beyond this, being noisy.
_CHANCE_CORRELATION = 0.1
_LEAST_BLOCKS = 3


class PairEvidence(NamedTuple):
    """[lag, pair], where pairs are in the order of `pair_indices`."""

    asymmetries: Floats
    """Positive where the first channel leads. NaN where the two have too little in common."""
    p_values: Floats


class Pairs(NamedTuple):
    """A value for each pair that could be tested."""

    leader: Integers
    follower: Integers
    lag: Integers
    asymmetry: Floats
    p_value: Floats
    p_adjusted: Floats

    def leads(self, channels: int) -> Floats:
        """Each channel's mean asymmetry, or NaN if it is in no pair."""
        both = np.concatenate([self.leader, self.follower])
        totals = np.bincount(both, np.concatenate([self.asymmetry, -self.asymmetry]), channels)
        counts = np.bincount(both, minlength=channels)
        return totals / np.where(counts > 0, counts, np.nan)


@cache
def pair_indices(channels: int) -> tuple[Integers, Integers]:
    first, second = np.triu_indices(channels, 1)
    return first, second


def examine_pairs(sums: Floats, counts: Floats, correlations: Floats) -> PairEvidence:
    """From the asymmetry of each block, [lag, block, channel, channel].

    `counts` are its pairs of samples, and `correlations` is [lag, earlier channel, later channel].
    """
    first, second = pair_indices(sums.shape[-1])
    blocks = sums.reshape(*sums.shape[:2], -1).take(first * sums.shape[-1] + second, axis=2)
    used = (counts[..., 0] if counts.shape[-1] == 1 else counts[..., first, second]) > 1
    number, totals = used.sum(axis=1), blocks.sum(axis=1)
    residuals = blocks - totals[:, None] / number[:, None] * used
    squares = np.einsum("lbp,lbp->lp", residuals, residuals)
    # A slow or rhythmic signal carries over into the next block, which adds to the variance.
    carried = np.einsum("lbp,lbp->lp", residuals[:, 1:], residuals[:, :-1]) / squares + 1 / number
    carried = np.nan_to_num(carried)
    common = np.maximum(carried.mean(axis=1, keepdims=True), 0)
    inflation = 1 + 2 * np.maximum(common, carried - _CHANCE_CORRELATION)
    t = totals / np.sqrt(squares * inflation * number / (number - 1))

    ahead, behind = correlations[:, first, second], correlations[:, second, first]
    # No leader is claimed where the blocks and the whole recording point different ways.
    agrees = (t * (ahead - behind) > 0) & (np.abs(ahead - behind) > _TIE)
    p_values = np.ones(t.shape)
    freedom = np.broadcast_to(number - 1, t.shape)
    p_values[agrees] = np.maximum(2 * stdtr(freedom[agrees], -np.abs(t[agrees])), 1e-300)
    asymmetries = np.where(number >= _LEAST_BLOCKS, np.abs(ahead) - np.abs(behind), np.nan)
    return PairEvidence(asymmetries, np.where(np.isnan(asymmetries), np.nan, rounded(p_values)))


def best_lags(evidence: PairEvidence, lags: Integers, channels: Integers) -> Pairs:
    """Each pair at its strongest lag. `channels` are the numbers by which to call them."""
    tested = np.count_nonzero(evidence.p_values <= 1, axis=0)
    kept = np.flatnonzero(tested)
    best = np.nan_to_num(evidence.p_values[:, kept], nan=2).argmin(axis=0)
    asymmetries = evidence.asymmetries[best, kept]
    p_values = np.minimum(evidence.p_values[best, kept] * tested[kept], 1)
    first, second = (channels[each[kept]] for each in pair_indices(len(channels)))
    leader, follower = np.where(asymmetries >= 0, [first, second], [second, first])
    return Pairs(leader, follower, lags[best], np.abs(asymmetries), p_values, _holm(p_values))


def _holm(p_values: Floats) -> Floats:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)

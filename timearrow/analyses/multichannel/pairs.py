"""Which of two channels leads, by Student's t between blocks of time."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr

from timearrow.analyses.multichannel.blocks import variance_inflation
from timearrow.analyses.multichannel.channels import row_quantiles
from timearrow.analyses.multichannel.significance import rounded
from timearrow.core.arrays import Floats, Integers

# Correlations that differ by less than this are equal but for rounding, as those of a copy are.
_TIE = 1e-9
# A pair's own correlation between neighbouring blocks counts only beyond this, being noisy.
_CHANCE_CORRELATION = 0.1
_LEAST_BLOCKS = 3
# A block is scaled down until no channel has more than this many times its median variance in it.
_LARGEST_VARIANCE = 3.0


class PairEvidence(NamedTuple):
    """[lag, pair], where pairs are in the order of `pair_indices`."""

    asymmetries: Floats
    """Positive where the first channel leads. NaN where the two have too little in common."""
    t: Floats
    """Student's t, without its sign."""
    freedom: Floats

    def strongest(self, axis: int) -> tuple[Integers, Floats]:
        """Where along an axis the evidence is strongest, and its p-value, corrected over the axis.

        Student's distribution is slow, so the choice is by Wallace's approximation to it.
        """
        squared_z = (self.freedom - 0.5) * np.log1p(self.t**2 / self.freedom)
        is_tested = ~np.isnan(self.asymmetries)
        best = np.where(is_tested, squared_z, -1).argmax(axis=axis, keepdims=True)
        t, freedom = (np.take_along_axis(each, best, axis).ravel() for each in self[1:])
        tested = is_tested.sum(axis=axis)
        p_values = np.clip(2 * tested * stdtr(freedom, -t), 1e-300, 1)
        return best.ravel(), np.where(tested > 0, rounded(p_values), np.nan)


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


@lru_cache(maxsize=4)
def pair_indices(channels: int) -> tuple[Integers, Integers]:
    first, second = np.triu_indices(channels, 1)
    return first, second


def examine_pairs(
    sums: Floats, counts: Floats, variances: Floats, correlations: Floats
) -> PairEvidence:
    """Test each pair, given each block's asymmetry in `sums[lag, block, channel, channel]`.

    `counts` are its pairs of samples, `variances` is [lag, block, channel], and `correlations` is
    [lag, earlier channel, later channel].
    """
    first, second = pair_indices(sums.shape[-1])
    blocks = sums.reshape(*sums.shape[:2], -1).take(first * sums.shape[-1] + second, axis=2)
    # Otherwise the block of a flood or a crash would drown out the others.
    by_channel = variances.mT.reshape(-1, variances.shape[1])
    usual = row_quantiles(np.where(by_channel > 0, by_channel, np.nan), 0.5)
    weights = np.sqrt(np.fmin(_LARGEST_VARIANCE * usual.reshape(len(sums), 1, -1) / variances, 1))
    blocks *= weights.take(first, axis=2)
    blocks *= weights.take(second, axis=2)

    used = (counts[..., 0] if counts.shape[-1] == 1 else counts[..., first, second]) > 1
    number, totals = used.sum(axis=1), blocks.sum(axis=1)
    blocks -= (totals / number)[:, None]
    if not used.all():
        blocks *= used
    squares = np.einsum("lbp,lbp->lp", blocks, blocks)
    # A slow or rhythmic signal carries over into the next block, which adds to the variance.
    carried = np.einsum("lbp,lbp->lp", blocks[:, 1:], blocks[:, :-1]) / squares + 1 / number
    carried[~np.isfinite(carried)] = 0
    common = np.maximum(carried.mean(axis=1, keepdims=True), 0)
    inflation = variance_inflation(np.maximum(common, carried - _CHANCE_CORRELATION))
    t = totals / np.sqrt(squares * inflation * number / (number - 1))

    ahead, behind = correlations[:, first, second], correlations[:, second, first]
    # No leader is claimed where the blocks and the whole recording point different ways.
    agrees = (t * (ahead - behind) > 0) & (np.abs(ahead - behind) > _TIE)
    asymmetries = np.where(number >= _LEAST_BLOCKS, np.abs(ahead) - np.abs(behind), np.nan)
    freedom = np.broadcast_to(np.maximum((number - 1) / variance_inflation(common**2), 1), t.shape)
    return PairEvidence(asymmetries, np.where(agrees, np.abs(t), 0), freedom)


def best_lags(evidence: PairEvidence, lags: Integers, channels: Integers) -> Pairs:
    """Each pair at its strongest lag. `channels` are the numbers by which to call them."""
    best, p_values = evidence.strongest(axis=0)
    kept = np.flatnonzero(~np.isnan(p_values))
    best, p_values = best[kept], p_values[kept]
    asymmetries = evidence.asymmetries[best, kept]
    first, second = (channels[each[kept]] for each in pair_indices(len(channels)))
    leader, follower = np.where(asymmetries >= 0, [first, second], [second, first])
    return Pairs(leader, follower, lags[best], np.abs(asymmetries), p_values, _holm(p_values))


def _holm(p_values: Floats) -> Floats:
    order, adjusted = np.argsort(p_values), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)

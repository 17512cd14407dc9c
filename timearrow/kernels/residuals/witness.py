"""The z-score behind `direction`: are the forward residuals less Gaussian than the backward ones?

One witness function w is taken from both sets of residuals pooled, so it favours neither. For a
reversible process, w(forward[t]) - w(backward[t]) then has mean zero.
"""

import math

import numpy as np
from numba import types

from timearrow.core.arrays import Floats, Integers, Singles
from timearrow.kernels.compiler import OFFSETS, entry, kernel, writes
from timearrow.kernels.residuals.embedding import WAVES_SHAPE, embed, max_frequencies, witness_at
from timearrow.kernels.simd.algebra import dot, mean
from timearrow.kernels.simd.exponential import half_to_the
from timearrow.kernels.simd.memory import aligned_zeros

# Peaked and two-humped noise differ most from the Gaussian at the centre, where the wide kernel
# blurs them. So the kernel also holds the product of two narrow bumps there.
_BUMP_WIDTH = 0.35
_BUMP_RATE = 1.0 / (2.0 * math.log(2.0) * _BUMP_WIDTH**2)
_GAUSSIAN_BUMP_MEAN = _BUMP_WIDTH / math.sqrt(1.0 + _BUMP_WIDTH**2)
# A variance this small is rounding.
_TINY = 1e-18


@entry(writes(types.float64, 2), OFFSETS, writes(types.float64), writes(types.float64))
def witness_scores(residuals: Floats, offsets: Integers, scores: Floats, freedoms: Floats) -> None:
    """Fill each window's score and its degrees of freedom as a Student's t."""
    waves = aligned_zeros(WAVES_SHAPE, np.float32)
    for window in range(len(scores)):
        start, stop = offsets[window], offsets[window + 1]
        n = stop - start
        terms, spectrum = np.empty((3, 2 * n)), np.empty((max_frequencies(n), 2))
        witness_terms(residuals[0, start:stop], residuals[1, start:stop], terms, waves, spectrum)
        scores[window], freedoms[window] = _studentise(terms[0, :n])


@kernel
def witness_terms(
    forward: Floats, backward: Floats, work: Floats, waves: Singles, spectrum: Floats
) -> None:
    """Fill `work[0, :n]` with w(forward) - w(backward) at each time.

    Both residuals are standardised and in their own time order. `work` is 3 by 2n or more.
    """
    n = len(forward)
    witness, pooled, bump = work[0, : 2 * n], work[1, : 2 * n], work[2, : 2 * n]
    for t in range(n):
        pooled[t], pooled[n + t] = forward[t], backward[n - 1 - t]
    _, spacing, count = embed(pooled, waves, spectrum)
    witness_at(pooled, spacing, spectrum[:count], waves, witness)
    for t in range(2 * n):
        bump[t] = half_to_the(np.float32(_BUMP_RATE * pooled[t] * pooled[t]))
    excess = mean(bump) - _GAUSSIAN_BUMP_MEAN
    for t in range(2 * n):
        witness[t] += excess * bump[t]
    _remove_quadratic(pooled, witness, bump)
    for t in range(n):
        witness[t] -= witness[n + t]


@kernel
def _remove_quadratic(u: Floats, witness: Floats, square: Floats) -> None:
    """Standardising fixed the sums of u and u², so their share of the witness is only noise."""
    for t in range(len(u)):
        square[t] = u[t] * u[t] - 1.0
    skew = dot(square, u) / len(u)
    for t in range(len(u)):
        square[t] -= skew * u[t]
    linear = dot(witness, u) / len(u)
    quadratic = dot(witness, square) / (dot(square, square) + _TINY * len(u))
    for t in range(len(u)):
        witness[t] -= linear * u[t] + quadratic * square[t]


@kernel
def _studentise(terms: Floats) -> tuple[float, float]:
    """The sum over its Newey-West standard error, with Bartlett weights."""
    n, centre = len(terms), mean(terms)
    for t in range(n):
        terms[t] -= centre
    span = int(0.6 * n ** (1 / 3)) + 2
    variance, weights, squared_weights = dot(terms, terms), 1.0, 1.0
    for lag in range(1, span):
        weight = 1.0 - lag / span
        variance += 2.0 * weight * dot(terms[lag:], terms)
        weights += 2.0 * weight
        squared_weights += 2.0 * weight * weight
    # Centring took away weights/n of the variance.
    variance /= 1.0 - weights / n
    return n * centre / math.sqrt(variance + _TINY * n), n / squared_weights

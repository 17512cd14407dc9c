"""Fits ARMA models to standardised windows. One fit serves both directions.

A stationary Gaussian likelihood is unchanged by reversal, so only the residuals differ.
"""

from dataclasses import dataclass

import numpy as np

from timearrow.analyses.direction.settings import DirectionSettings
from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.batch import Batch
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import USUAL_ORDER
from timearrow.kernels.arma.innovations import filter_both_ways
from timearrow.kernels.arma.region import find_outside
from timearrow.kernels.arma.search import search_orders

# The last bits of a window can tip the search into another local optimum, and a change of units
# changes them. So the search sees the window rounded to this many standard deviations.
_SEARCH_ROUNDING = 2.0**-20
# Over more points, single precision cannot place an MA root near enough to the unit circle.
_LONGEST_IN_SINGLES = 2**14


@dataclass(frozen=True)
class Fits:
    """One model for each window of a batch."""

    orders: Integers
    """[window, p or q]"""
    polynomials: Floats
    """[window, a or b, lag], where a = (1, -ar) and b = (1, ma), padded with zeros."""
    log_likelihood: Floats
    residuals: Batch
    """Standardised innovations: row 0 of the windows, row 1 of their reversals."""

    @property
    def memoryless(self) -> Flags:
        return self.orders.sum(axis=1) == 0

    @property
    def aic(self) -> Floats:
        return -2.0 * self.log_likelihood + 2.0 * (self.orders.sum(axis=1) + 1.0)


def fit_arma(windows: Batch, settings: DirectionSettings) -> tuple[Fits, Fits]:
    """The models that the user's criterion chooses, and those that BIC does, from one search."""
    orders, polynomials = _search(windows, settings)
    _make_invertible(polynomials[0, :, 1], orders[0, :, 1])
    chosen = filter_with(windows, orders[0], polynomials[0])
    return chosen, filter_with(windows, orders[1], polynomials[1], chosen)


def _search(windows: Batch, settings: DirectionSettings) -> tuple[Integers, Floats]:
    """The orders and polynomials, by [criterion, window]."""
    bic = np.log(windows.lengths) / 2
    penalties = np.stack([bic if settings.criterion == "bic" else np.ones_like(bic), bic])
    orders = np.full((2, len(windows), 2), -1)
    polynomials = np.zeros((2, len(windows), 2, MAX_ORDER + 1))
    rounded = np.rint(windows.values / _SEARCH_ROUNDING) * _SEARCH_ROUNDING
    by_length = np.argsort(windows.lengths)
    digits = np.frexp(windows.lengths[by_length])[1]
    longest_in_singles = _LONGEST_IN_SINGLES if max(settings.max_order) <= USUAL_ORDER else 0
    for in_singles, longest in ((True, longest_in_singles), (False, np.inf)):
        left = (orders[0, by_length, 0] < 0) & (windows.lengths[by_length] <= longest)
        for alike in set(digits[left].tolist()):
            options = by_length[left & (digits == alike)], in_singles, *settings.max_order
            search_orders(rounded, windows.offsets, *options, penalties, orders, polynomials)
    return orders, polynomials


def filter_with(
    windows: Batch, orders: Integers, polynomials: Floats, known: Fits | None = None
) -> Fits:
    """The likelihoods and residuals of the windows under the given models.

    They are copied from `known` for each window that has the same orders there.
    """
    if known is None:
        residuals, log_likelihood = np.empty((2, len(windows.values))), np.empty(len(windows))
        sizes = orders.max(axis=1)
    else:
        residuals, log_likelihood = known.residuals.values.copy(), known.log_likelihood.copy()
        sizes = np.where((orders == known.orders).all(axis=1), -1, orders.max(axis=1))
    filter_both_ways(windows.values, windows.offsets, sizes, polynomials, residuals, log_likelihood)
    return Fits(orders, polynomials, log_likelihood, Batch(residuals, windows.offsets))


def _make_invertible(b: Floats, orders: Integers) -> None:
    """Reflect the MA roots that lie past the unit circle, which leaves the likelihood alone."""
    outside = np.empty(len(b), bool)
    find_outside(b[:, 1:].copy(), outside)
    for q in set(orders[outside].tolist()):
        rows = np.flatnonzero(outside & (orders == q))
        companions = np.tile(np.eye(q, k=-1), (len(rows), 1, 1))
        companions[:, 0] = -b[rows, 1 : q + 1]
        # In real arithmetic, whose rounding is the same at every place in an array.
        real, imaginary = np.zeros((2, len(rows), q + 1))
        real[:, 0] = 1.0
        for root in np.linalg.eigvals(companions).T[..., None]:
            x, y = np.array([root.real, root.imag]) / np.maximum(root.real**2 + root.imag**2, 1)
            real[:, 1:], imaginary[:, 1:] = (
                real[:, 1:] - x * real[:, :-1] + y * imaginary[:, :-1],
                imaginary[:, 1:] - x * imaginary[:, :-1] - y * real[:, :-1],
            )
        b[rows, : q + 1] = real

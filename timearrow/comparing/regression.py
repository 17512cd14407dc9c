"""The linear model behind every comparison, for many variables and labellings at once.

Each stratum has a mean of its own, and a pair is a stratum of two. Standard errors are HC2, which
allow each observation its own variance. For two groups that gives Welch's t-test, and for pairs
the paired t-test.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import orth
from scipy.special import stdtr, stdtrit

from timearrow.core.arrays import Flags, Floats, Integers
from timearrow.core.columns import LEVEL

# A share of a sum of squares that is this small is rounding.
_TINY = 1e-10


@dataclass(frozen=True)
class LinearModel:
    """Each array has a row for each observation."""

    tested: Floats
    """[observation, column]: one numeric column, or an indicator of each level but the last."""
    covariates: Floats
    """[observation, column]"""
    strata: Integers

    @classmethod
    def of_levels(cls, levels: Integers, covariates: Floats, strata: Integers) -> Self:
        return cls(1.0 * (levels[:, None] == np.unique(levels)[:-1]), covariates, strata)

    def take(self, rows: Flags) -> Self:
        return type(self)(self.tested[rows], self.covariates[rows], self.strata[rows])

    def centred(self, columns: Floats) -> Floats:
        """Less the mean of each stratum."""
        _, strata, sizes = np.unique(self.strata, return_inverse=True, return_counts=True)
        return columns - (_totals(columns, strata) / sizes[:, None])[strata]

    def covariate_basis(self) -> Floats:
        """Orthonormal columns that span what the covariates add to the strata."""
        centred = self.centred(self.covariates)
        squares = (centred**2).sum(axis=0)
        varies = squares > _TINY**2 * (self.covariates**2).sum(axis=0)
        scaled = centred[:, varies] / np.sqrt(squares[varies])
        return orth(scaled, rcond=1e-8) if varies.any() else scaled

    def residuals(self, columns: Floats) -> Floats:
        """What strata and covariates leave unexplained. A column that they explain becomes 0."""
        centred, basis = self.centred(columns), self.covariate_basis()
        left = centred - basis @ (basis.T @ centred)
        return np.asarray(left * ((left**2).sum(axis=0) > _TINY**2 * (columns**2).sum(axis=0)))

    def is_estimable(self) -> bool:
        """Whether the tested columns vary in a way that strata and covariates do not."""
        if not self.tested.size:
            return False
        return bool(np.linalg.matrix_rank(self.residuals(self.tested)) == self.tested.shape[1])


class Estimates(NamedTuple):
    """An entry for each variable, which is NaN if its observations do not determine it."""

    difference: Floats
    difference_low: Floats
    difference_high: Floats
    t: Floats
    p_value: Floats
    """By Student's t."""


def estimate(model: LinearModel, values: Floats) -> tuple[Estimates, Floats]:
    """Fit `values[observation, variable]`, with NaN for missing.

    Returns the slope, or the first level less the second, and the residuals of the
    model without the tested columns. These are 0 where a value is missing, and NaN for a variable
    that cannot be tested.
    """
    found, residuals = np.full((5, values.shape[1]), np.nan), np.full(values.shape, np.nan)
    alike = defaultdict(list)  # Variables that lack the same observations share a fit.
    for variable, is_missing in enumerate(np.isnan(values).T):
        alike[is_missing.tobytes()].append(variable)
    for variables in map(np.array, alike.values()):
        present = ~np.isnan(values[:, variables[0]])
        if not (own := model.take(present)).is_estimable():
            continue
        left = own.residuals(values[np.ix_(present, variables)])
        residuals[:, variables] = 0.0
        residuals[np.ix_(present, variables)] = left
        contrasts = Contrasts(own)
        effect, error, freedom = (each[0, 0] for each in contrasts.under(None, left))
        margin = error * stdtrit(freedom, 1 - LEVEL / 2)
        with np.errstate(invalid="ignore"):
            t = effect / error
        tails = 2 * stdtr(freedom, -np.abs(t))
        found[:, variables] = effect, effect - margin, effect + margin, t, tails
    return Estimates(*found), residuals


class Contrasts:
    """The tested coefficients and their differences, as weighted sums of the observations.

    A fit to permuted values is a fit of the permuted weights to the values as they are. So all the
    labellings of all the variables take a few matrix products, and no model is fitted again.
    """

    def __init__(self, model: LinearModel) -> None:
        tested = model.residuals(model.tested)
        self._strata = np.unique(model.strata, return_inverse=True)[1]
        self._sizes = np.bincount(self._strata)
        self._basis = np.hstack([orth(tested), model.covariate_basis()])
        self._leverage = 1 / self._sizes[self._strata] + (self._basis**2).sum(axis=1)
        levels = [*np.linalg.pinv(tested), np.zeros(len(tested))]
        pairs = np.array([first - second for first, second in combinations(levels, 2)])
        self._coefficients = pairs @ self._basis

        # As in Welch's test, each group's variance is estimated with its own degrees of freedom.
        groups = np.unique(model.tested, axis=0, return_inverse=True)[1].ravel()
        if groups.max() > tested.shape[1] or self._sizes.max() <= len(levels):
            groups[:] = 0  # A slope has no groups, and a pair has only one residual.
        wholes = list(map(self._variance_weights, pairs))
        # Inside small strata the groups' residuals mirror each other, and must not count twice.
        self._most_freedom = np.array(
            [self._freedom(w) if len(self._sizes) > 1 and w.any() else np.inf for w in wholes]
        )
        self._parts = [
            [
                (weights, self._freedom(weights))
                for group in range(groups.max() + 1)
                if (weights := whole * (groups == group)).sum() > _TINY * whole.sum()
            ]
            for whole in wholes
        ]

    def under(self, orders: Integers | None, residuals: Floats) -> tuple[Floats, Floats, Floats]:
        """Estimates, standard errors and degrees of freedom, by [contrast, labelling, variable].

        In each labelling, observation i takes the place in the design of `orders[labelling, i]`.
        """
        places = np.arange(len(residuals))[None] if orders is None else orders
        squares = residuals**2
        fitted = np.array([column[places] @ residuals for column in self._basis.T])
        variances, spreads = np.zeros((2, len(self._parts), *fitted.shape[1:]))
        for variance, spread, parts in zip(variances, spreads, self._parts, strict=True):
            for weights, freedom in parts:
                # The sum of weights * (residuals - basis @ fitted)², multiplied out.
                weighted = self._basis.T * weights
                cross = np.array([column[places] @ residuals for column in weighted])
                part = weights[places] @ squares
                part += (
                    fitted * (np.tensordot(weighted @ self._basis, fitted, 1) - 2 * cross)
                ).sum(0)
                part = np.maximum(part, _TINY * weights.sum() * squares.mean(axis=0))
                variance += part
                spread += part**2 / freedom
        with np.errstate(invalid="ignore"):
            freedoms = np.minimum(variances**2 / spreads, self._most_freedom[:, None, None])
        errors = np.sqrt(np.where(variances > 0, variances, np.nan))
        return np.tensordot(self._coefficients, fitted, 1), errors, freedoms

    def _variance_weights(self, contrast: Floats) -> Floats:
        """What each squared residual adds to the contrast's variance."""
        free = 1 - self._leverage
        has_residual = free > 1e-8
        if not has_residual.any():
            return np.zeros(len(free))
        # An observation that is alone in its group takes the variance of the others.
        borrowed = (contrast[~has_residual] ** 2).sum() / free.sum()
        return np.where(has_residual, contrast**2 / np.maximum(free, 1e-8) + borrowed, 0.0)

    def _freedom(self, weights: Floats) -> float:
        """Satterthwaite's degrees of freedom of a weighted sum of squared residuals."""
        weighted = self._basis * weights[:, None]
        # The sum over i and j of w[i] w[j] (I - H)[i, j]², without forming the hat matrix H.
        spread = (
            (weights**2 * (1 - 2 * self._leverage)).sum()
            + ((np.bincount(self._strata, weights) / self._sizes) ** 2).sum()
            + 2 * (_totals(weighted, self._strata) ** 2 / self._sizes[:, None]).sum()
            + ((self._basis.T @ weighted) ** 2).sum()
        )
        return float((weights @ (1 - self._leverage)) ** 2 / spread)


def _totals(columns: Floats, strata: Integers) -> Floats:
    totals = np.zeros((strata.max(initial=-1) + 1, columns.shape[1]))
    np.add.at(totals, strata, columns)
    return totals

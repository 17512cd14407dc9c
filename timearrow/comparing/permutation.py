"""A permutation test of many variables at once, inside strata and with covariates.

Residuals of the model without the tested effect are permuted (Freedman and Lane 1983). The
correction is Westfall and Young's step-down max-T, which needs no assumption about how the
variables are correlated.
"""

import math
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from timearrow.comparing.regression import Contrasts, Estimates, LinearModel, estimate
from timearrow.core.arrays import Floats, Integers

_VALUES_AT_ONCE = 2**17
# Statistics this close are equal but for rounding.
_TIE = 1e-7


class Differences(NamedTuple):
    """An entry for each variable. It is NaN where the variable cannot be tested."""

    estimates: Estimates
    p_value: Floats
    p_adjusted: Floats
    labellings: int


def permutation_test(
    model: LinearModel,
    values: Floats,
    *,
    permutations: int,
    seed: int,
    families: Integers | None = None,
) -> Differences:
    """Test `values[observation, variable]`, with NaN for missing.

    Variables are corrected together if they have the same number in `families`, as all do by
    default. With three levels or more, the test is of the largest difference between any two.
    """
    estimates, residuals = estimate(model, values)
    p_values = np.full((2, values.shape[1]), np.nan)
    usable = np.flatnonzero(~np.isnan(residuals).any(axis=0))
    if not (len(usable) and len(values)):
        return Differences(estimates, p_values[0], p_values[1], 0)
    contrasts = Contrasts(model)
    observed = _evidence(contrasts, None, residuals[:, usable])[0]
    family = np.zeros(len(usable), int) if families is None else families[usable]
    order = np.lexsort([observed, family])
    residuals, bar = residuals[:, usable[order]], observed[order] * (1 - _TIE) - _TIE**2
    edges = [0, *np.flatnonzero(np.diff(family[order])) + 1, len(order)]
    spans = list(map(slice, edges, edges[1:]))

    reached, labellings = np.zeros((2, len(order))), 0
    at_once = max(64, _VALUES_AT_ONCE // max(values.shape))
    for orders in _labellings(model, permutations, seed, at_once):
        sizes = _evidence(contrasts, orders, residuals)
        reached[0] += (sizes >= bar).sum(axis=0)
        for span in spans:
            np.maximum.accumulate(sizes[:, span], axis=1, out=sizes[:, span])
        reached[1] += (sizes >= bar).sum(axis=0)
        labellings += len(orders)
    for span in spans:
        reached[1, span] = np.maximum.accumulate(reached[1, span][::-1])[::-1]
    p_values[:, usable[order]] = reached / labellings
    return Differences(estimates, p_values[0], p_values[1], labellings)


def _evidence(contrasts: Contrasts, orders: Integers | None, residuals: Floats) -> Floats:
    """[labelling, variable]: the largest t, as the normal deviate that is as rare (Wallace 1959).

    A t that rests on the variance of a small, noisy group has heavy tails, and relabelling mixes
    the groups and hides that. So each t is first judged by its own degrees of freedom.
    """
    effect, error, freedom = contrasts.under(orders, residuals)
    squares = freedom * np.log1p((effect / error) ** 2 / freedom)
    squares *= ((8 * freedom + 1) / (8 * freedom + 3)) ** 2
    return np.asarray(np.sqrt(np.fmax(squares, 0).max(axis=0)))


def _labellings(
    model: LinearModel, permutations: int, seed: int, at_once: int
) -> Iterator[Integers]:
    """All the labellings if they are few. Otherwise the observed one, then random ones."""
    _, strata, sizes = np.unique(model.strata, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(sizes)[:-1])
    # Exchanging two observations with the same row of the design changes nothing.
    design = np.column_stack([strata, model.tested, model.covariates])
    _, firsts, kinds, repeats = np.unique(
        design, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    log_count = sum(map(math.lgamma, sizes + 1)) - sum(map(math.lgamma, repeats + 1))
    if log_count <= math.log(permutations + 1.5):
        places = firsts[kinds.ravel()]
        choices = product(*(_arrangements(places[rows]) for rows in members))
        back = np.argsort(np.concatenate(members))
        while batch := [np.concatenate(choice) for choice in islice(choices, at_once)]:
            yield np.array(batch)[:, back]
        return
    yield np.arange(len(strata))[None]
    generator = np.random.default_rng(seed)
    alike = [np.array([rows for rows in members if len(rows) == size]) for size in np.unique(sizes)]
    for done in range(0, permutations, at_once):
        orders = np.empty((min(at_once, permutations - done), len(strata)), np.int64)
        for rows in alike:
            orders[:, rows] = generator.permuted(np.tile(rows, (len(orders), 1, 1)), axis=2)
        yield orders


def _arrangements(items: Integers) -> Integers:
    """[arrangement, position]: every distinct order of the items."""
    is_first = items == items[0]
    if is_first.all():
        return items[None]
    rest = _arrangements(items[~is_first])
    choices = np.array(list(combinations(range(len(items)), rest.shape[1])))
    orders = np.full((len(choices), len(rest), len(items)), items[0])
    np.put_along_axis(orders, choices[:, None], rest[None], axis=2)
    return orders.reshape(-1, len(items))

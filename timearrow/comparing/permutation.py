"""A two-sample permutation test of many variables at once, inside strata.

The correction is Westfall and Young's step-down max-T, which needs no assumption about how the
variables are correlated. A pair is a stratum of two.
"""

import math
from collections.abc import Iterator
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Flags, Floats, Integers

_CELLS_AT_ONCE = 2**21
# Statistics this close are equal but for rounding.
_TIE = 1e-9


class Differences(NamedTuple):
    """An entry for each variable. It is NaN where no stratum has the variable in both groups."""

    difference: Floats
    t: Floats
    p_value: Floats
    p_adjusted: Floats
    labellings: int


def permutation_test(
    values: Floats, in_first: Flags, strata: Integers, *, permutations: int, seed: int
) -> Differences:
    """Test `values[observation, variable]`, with NaN for missing, between two groups."""
    members = np.split(np.argsort(strata, kind="stable"), np.cumsum(np.bincount(strata))[:-1])
    members = [rows for rows in members if len(rows)]
    centred, present, weight = _centre(values, in_first, members)
    usable = weight > 0
    moments = np.stack([present, centred, centred**2])[..., usable].astype(float)
    t = _welch(in_first[None], moments)[0]

    order = np.argsort(np.abs(t), kind="stable")
    moments, bar = moments[..., order], np.abs(t[order]) * (1 - _TIE)
    reached, labellings = np.zeros((2, len(t))), 0
    at_once = max(1, _CELLS_AT_ONCE // max(values.shape))
    for labels in _labellings(in_first, members, permutations, seed, at_once):
        sizes = np.abs(_welch(labels, moments))
        reached[0] += (sizes >= bar).sum(axis=0)
        reached[1] += (np.maximum.accumulate(sizes, axis=1) >= bar).sum(axis=0)
        labellings += len(labels)
    reached[1] = np.maximum.accumulate(reached[1, ::-1])[::-1]

    results = np.full((4, values.shape[1]), np.nan)
    results[:2, usable] = centred[in_first].sum(axis=0)[usable] / weight[usable], t
    results[2:, np.flatnonzero(usable)[order]] = reached / labellings
    return Differences(results[0], results[1], results[2], results[3], labellings)


def _centre(
    values: Floats, in_first: Flags, members: list[Integers]
) -> tuple[Floats, Flags, Floats]:
    """The values less their stratum's mean, which are present, and each variable's information."""
    present = ~np.isnan(values)
    centred, weight = np.where(present, values, 0.0), np.zeros(values.shape[1])
    for rows in members:
        count = np.maximum(present[rows].sum(axis=0), 1)
        centred[rows] -= present[rows] * centred[rows].sum(axis=0) / count
        first = present[rows[in_first[rows]]].sum(axis=0)
        weight += first * (count - first) / count
    return centred, present, weight


def _welch(labels: Flags, moments: Floats) -> Floats:
    """[labelling, variable]. Unequal variances would mislead a test of the plain difference."""
    first = labels.astype(float) @ moments
    whole = moments.sum(axis=1, keepdims=True)
    count, total, squares = np.stack([first, whole - first], axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        means = total / count
        variances = (squares - total * means) / (count - 1)
        # A lone observation has no variance of its own, so it takes that of all.
        overall = whole[2] / whole[0]
        variances = np.maximum(np.where(count > 1, variances, overall), 1e-6 * overall)
        return np.asarray(
            np.nan_to_num((means[0] - means[1]) / np.sqrt((variances / count).sum(0)))
        )


def _labellings(
    in_first: Flags, members: list[Integers], permutations: int, seed: int, at_once: int
) -> Iterator[Flags]:
    """All the labellings if they are few. Otherwise the observed one, then random ones."""
    firsts = [int(in_first[rows].sum()) for rows in members]
    if math.prod(map(math.comb, map(len, members), firsts)) <= permutations + 1:
        choices = product(*map(combinations, members, firsts))
        while batch := [sum(choice, ()) for choice in islice(choices, at_once)]:
            labels = np.zeros((len(batch), len(in_first)), bool)
            np.put_along_axis(labels, np.array(batch), True, axis=1)
            yield labels
        return
    yield in_first[None]
    generator = np.random.default_rng(seed)
    sizes = np.array([len(rows) for rows in members])
    alike = [np.array([rows for rows in members if len(rows) == size]) for size in np.unique(sizes)]
    for done in range(0, permutations, at_once):
        labels = np.tile(in_first, (min(at_once, permutations - done), 1))
        for rows in alike:
            labels[:, rows] = generator.permuted(labels[:, rows], axis=2)
        yield labels

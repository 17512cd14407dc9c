"""One round of the search: a trial model and a window in every lane, and their costs."""

from typing import NamedTuple

import numpy as np

from timearrow.core.arrays import Floats, Singles
from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.arma.filters import USUAL_ORDER
from timearrow.kernels.arma.likelihood import RESIDUALS, WINDOW, WORK_ROWS, fill_costs
from timearrow.kernels.compiler import inlined, kernel
from timearrow.kernels.simd.lanes import DOUBLES, SINGLE_WIDTH, SINGLES, WIDENED, WIDTH
from timearrow.kernels.simd.memory import aligned_zeros
from timearrow.kernels.simd.tuples import zero_tuple


class Trials(NamedTuple):
    """The last axis of each array is the lane."""

    in_singles: bool
    """Whether the passes over time are in single precision, which doubles the lanes."""
    models: Floats
    """A descent's point, whose halves are padded to `USUAL_ORDER` or to `MAX_ORDER`."""
    lengths: Floats
    costs: Floats
    """NaN for a model that is not stationary."""
    gradients: Floats
    """They cover the padding too."""
    doubles: Floats
    """[row, time]: the work of the passes over time."""
    singles: Singles
    """The same memory."""


def empty_trials(longest: int, order: int, in_singles: bool) -> Trials:
    """In single precision, the order is at most `USUAL_ORDER`."""
    size = 2 * (USUAL_ORDER if order <= USUAL_ORDER else MAX_ORDER)
    width = SINGLE_WIDTH if in_singles else WIDTH
    rows = aligned_zeros((WORK_ROWS, longest, WIDTH), np.float64)
    return Trials(
        in_singles,
        aligned_zeros((size, width), np.float64),
        np.ones(width),
        np.zeros(width),
        aligned_zeros((size, width), np.float64),
        rows,
        rows.view(np.float32),
    )


@kernel
def put_window(trials: Trials, index: int, x: Floats) -> None:
    trials.lengths[index] = len(x)
    if trials.in_singles:
        _copy(x, trials.singles[WINDOW, :, index])
    else:
        _copy(x, trials.doubles[WINDOW, :, index])


@kernel
def get_residuals(trials: Trials, index: int, out: Singles) -> None:
    if trials.in_singles:
        _copy(trials.singles[RESIDUALS, : len(out), index], out)
    else:
        _copy(trials.doubles[RESIDUALS, : len(out), index], out)


@inlined
def _copy(source: Floats | Singles, out: Floats | Singles) -> None:
    for t in range(len(source)):
        out[t] = source[t]


@inlined
def evaluate(trials: Trials, shortest: int, longest: int) -> None:
    """Fill the costs and gradients of the lanes whose lengths are within these limits.

    The limits have the same number of binary digits.
    """
    arrays = trials.models, trials.lengths, trials.costs, trials.gradients
    if trials.in_singles:
        zeros, exact_zeros = zero_tuple(USUAL_ORDER, SINGLES), zero_tuple(USUAL_ORDER, WIDENED)
        fill_costs(zeros, exact_zeros, trials.singles, shortest, longest, *arrays)
    elif len(trials.models) == 2 * USUAL_ORDER:
        usual = zero_tuple(USUAL_ORDER, DOUBLES)
        fill_costs(usual, usual, trials.doubles, shortest, longest, *arrays)
    else:
        most = zero_tuple(MAX_ORDER, DOUBLES)
        fill_costs(most, most, trials.doubles, shortest, longest, *arrays)

"""The passes over time that the likelihood is made of, each on four models at once.

Taps are tuples, so their number is fixed at compile time and the loops stay in registers.
`feedback` is -b without its leading 1.
"""

from typing import Any

from timearrow.kernels.compiler import kernel
from timearrow.kernels.lanes import (
    LaneArray,
    Lanes,
    LaneTuple,
    add_dot,
    add_scaled,
    push,
    total_of,
)

# Added to a decaying recursion, so that it never reaches the denormal numbers, which are slow.
FLOOR = 1e-100
_NEGLIGIBLE_ENERGY = 1e-16
_STEPS_BETWEEN_CHECKS = 32


@kernel
def impulse_response(
    feedback: LaneTuple, zeros: LaneTuple, response: LaneArray
) -> tuple[int, LaneTuple]:
    """Fill `response` with that of 1/b(B), until it has died out in every lane.

    Returns how far it reached, and its products with itself at lags 0, 1, ...
    """
    recent, products = zeros, zeros
    value = zeros[0] + 1.0
    reach = 0
    while reach < len(response):
        stop = min(reach + _STEPS_BETWEEN_CHECKS, len(response))
        block = response[reach:stop]
        for t in range(len(block)):
            block[t] = value
            recent = push(value, recent)
            products = add_scaled(products, value, recent)
            value = add_dot(FLOOR, feedback, recent)
        reach = stop
        if total_of(add_dot(0.0, recent, recent)) < _NEGLIGIBLE_ENERGY:
            break
    return reach, products


@kernel
def whiten(a: LaneTuple, feedback: LaneTuple, zeros: LaneTuple, x: Any, out: LaneArray) -> None:
    """`out` = a(B)/b(B) x, from rest."""
    inputs, outputs = zeros, zeros
    for t in range(len(x)):
        value = add_dot(add_dot(x[t], a, inputs), feedback, outputs)
        out[t] = value
        inputs, outputs = push(x[t], inputs), push(value, outputs)


@kernel
def correlate(leading: LaneArray, lagging: Any, zeros: LaneTuple) -> LaneTuple:
    """The sums of `leading[t] * lagging[t - k]` for k = 0, 1, ..."""
    recent, products = zeros, zeros
    for t in range(len(leading)):
        recent = push(lagging[t], recent)
        products = add_scaled(products, leading[t], recent)
    return products


@kernel
def convolve(
    taps: LaneTuple, zeros: LaneTuple, source: LaneArray, out: LaneArray, keep: bool
) -> None:
    """`out[t]` = the sum of `taps[k] * source[t - k]`, plus its old value if `keep`."""
    recent = zeros
    for t in range(len(source)):
        recent = push(source[t], recent)
        out[t] = add_dot(out[t] if keep else zeros[0], taps, recent)


@kernel
def filter_backward(
    feedback: LaneTuple, zeros: LaneTuple, signal: LaneArray, lagging: LaneArray, out: LaneArray
) -> tuple[LaneTuple, Lanes]:
    """Run 1/b(B) over `signal` from its end, which is the adjoint of running it forward.

    Returns the sums of `out[t] * lagging[t - k]` for k = 1, 2, ..., and that of `lagging[t]²`.
    """
    later, products, energy = zeros, zeros, zeros[0]
    for t in range(len(signal) - 1, -1, -1):
        products = add_scaled(products, lagging[t], later)
        energy += lagging[t] * lagging[t]
        value = add_dot(signal[t], feedback, later)
        out[t] = value
        later = push(value, later)
    return products, energy

"""The passes over time that the likelihood is made of, each on a model in every lane.

Taps are tuples, so their number is fixed at compile time and the loops stay in registers.
`feedback` is -b without its leading 1.
"""

from timearrow.core.limits import MAX_ORDER
from timearrow.kernels.compiler import kernel
from timearrow.kernels.simd.lanes import Lanes, if_above, total_of
from timearrow.kernels.simd.memory import LaneArray
from timearrow.kernels.simd.tuples import LaneTuple, add_dot, add_scaled, push

# Added to a decaying recursion, so that it never reaches the denormal numbers, which are slow.
FLOOR = 1e-15
# Orders are padded to this or to MAX_ORDER. Each size is compiled on its own.
USUAL_ORDER = 5
TERMS = MAX_ORDER + 1
"""The most coefficients of a or of b, with the leading 1."""
_NEGLIGIBLE_ENERGY = 1e-16
_BLOCK = 64


@kernel
def whiten(
    a: LaneTuple, feedback: LaneTuple, zeros: LaneTuple, x: LaneArray, out: LaneArray
) -> None:
    """`out` = a(B)/b(B) x, from rest."""
    inputs, outputs = zeros, zeros
    for t in range(len(x)):
        # As one chain of multiply-adds, this would keep the processor waiting.
        earlier = add_dot(x[t], a, inputs) + add_dot(zeros[0], feedback[1:], outputs[1:])
        value = out[t] = earlier + feedback[0] * outputs[0]
        inputs, outputs = push(x[t], inputs), push(value, outputs)


@kernel
def impulse_response(
    feedback: LaneTuple, zeros: LaneTuple, other: LaneArray, response: LaneArray
) -> tuple[int, LaneTuple]:
    """Fill `response` with that of 1/b(B), until it has died out in every lane.

    Returns how far it reached, and the sums of `response[t - k]` times `other[t]`, from k = 0.

    Each lane is cut off where it has died out itself, and at least one block of zeros follows. So a
    lane's sums do not depend on how far the others reach.
    """
    recent, with_other = zeros, zeros
    value = alive = zeros[0] + 1.0
    reach, is_last = 0, False
    while reach < len(response):
        stop = min(reach + _BLOCK, len(response))
        block, others = response[reach:stop], other[reach:stop]
        for t in range(len(block)):
            block[t] = value
            recent = push(value, recent)
            with_other = add_scaled(with_other, others[t], recent)
            value = add_dot(FLOOR * alive, feedback, recent)
        reach = stop
        if is_last:
            break
        alive = if_above(add_dot(0.0, recent, recent), _NEGLIGIBLE_ENERGY, 1.0, 0.0)
        value, recent = alive * value, add_scaled(zeros, alive, recent)
        is_last = total_of(alive) == 0
    return reach, with_other


@kernel
def add_convolved(taps: LaneTuple, zeros: LaneTuple, source: LaneArray, out: LaneArray) -> None:
    """Add to `out[t]` the sum of `taps[k] * source[t - k]`."""
    recent = zeros
    for t in range(len(source)):
        recent = push(source[t], recent)
        out[t] = add_dot(out[t], taps, recent)


@kernel
def filter_backward(
    feedback: LaneTuple, zeros: LaneTuple, signal: LaneArray, out: LaneArray, energy: Lanes
) -> tuple[LaneTuple, Lanes]:
    """Run 1/b(B) over `signal` from its end, which is the adjoint of running it forward.

    Returns the sums of `out[t] * signal[t - k]` for k = 1, 2, ..., and `energy` plus that of
    `signal[t]²`.
    """
    later, products = zeros, zeros
    for start in range((len(signal) - 1) // _BLOCK * _BLOCK, -1, -_BLOCK):
        # Short sums, since single precision would blur the small gains that end a descent.
        inputs, outputs, squares = signal[start : start + _BLOCK], out[start:], zeros[0]
        for t in range(len(inputs) - 1, -1, -1):
            products = add_scaled(products, inputs[t], later)
            squares += inputs[t] * inputs[t]
            value = outputs[t] = add_dot(inputs[t], feedback, later)
            later = push(value, later)
        energy += squares
    return products, energy


@kernel
def correlate(leading: LaneArray, lagging: LaneArray, zeros: LaneTuple) -> LaneTuple:
    """The sums of `leading[t] * lagging[t - k]` for k = 0, 1, ..."""
    # Two sets of sums take turns, so that neither waits for its last term.
    recent, even, odd = zeros, zeros, zeros
    for t in range(len(leading)):
        recent = push(lagging[t], recent)
        even, odd = odd, add_scaled(even, leading[t], recent)
    return add_scaled(even, 1.0, odd)

"""A number type that holds several floats and does arithmetic on all of them at once.

A recursion waits on its own last value, so a compiler cannot vectorise it over time. Written on
`Lanes`, the same scalar-looking code runs several models side by side: eight with AVX-512, and
otherwise four, which LLVM maps to AVX2, SSE2 or NEON.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)
from numba.np.arrayobj import make_array, populate_array

from timearrow.core.arrays import Floats
from timearrow.kernels.cache import processor_features
from timearrow.kernels.compiler import inlined

WIDTH = 8 if "+avx512f" in processor_features().split(",") else 4

# These exist only in compiled code. Python's type checkers cannot see inside them.
Lanes = Any
LaneArray = Any

VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_VECTOR_BYTES = 8 * WIDTH


class _LanesType(types.Type):
    """Numba's view of `Lanes`. A float converts to it by filling every lane."""

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Float) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return self if isinstance(other, types.Float) else None


LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, VECTOR)


@lower_cast(types.Float, _LanesType)
def _fill(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    vector = ir.Constant(VECTOR, ir.Undefined)
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, value, cgutils.int32_t(lane))
    return vector


def call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    signature = ir.FunctionType(VECTOR, [VECTOR] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.v{WIDTH}f64")
    return builder.call(function, vectors)


def _define_binary(operation: Callable[..., Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return LANES(LANES, LANES) if LANES in (left, right) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, _LanesType, _LanesType)(lower)


def _define_unary(operation: Callable[..., Any], emit: Callable[[Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    type_callable(operation)(lambda context: lambda value: LANES if value == LANES else None)
    lower_builtin(operation, _LanesType)(lower)


for _operations, _instruction in (
    ((operator.add, operator.iadd), "fadd"),
    ((operator.sub, operator.isub), "fsub"),
    ((operator.mul, operator.imul), "fmul"),
    ((operator.truediv, operator.itruediv), "fdiv"),
):
    for _operation in _operations:
        _define_binary(_operation, _instruction)
_define_unary(operator.neg, lambda builder, vector: builder.fneg(vector))
_define_unary(math.sqrt, lambda builder, vector: call_llvm(builder, "sqrt", vector))


@intrinsic
def lane(context: Any, vector: Any, index: Any) -> Any:
    """The float in one lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return types.float64(LANES, types.intp), lower


@intrinsic
def lanes_of(context: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """`Lanes` that hold these four floats, repeated if there is room."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(VECTOR, ir.Undefined)
        for index, value in enumerate(list(arguments) * (WIDTH // 4)):
            vector = builder.insert_element(vector, value, cgutils.int32_t(index))
        return vector

    return LANES(*[types.float64] * 4), lower


@intrinsic
def total_of(context: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [builder.extract_element(*arguments, cgutils.int32_t(k)) for k in range(WIDTH)]
        while half := len(items) // 2:
            items = [builder.fadd(items[k], items[half + k]) for k in range(half)]
        return items[0]

    return types.float64(LANES), lower


@intrinsic
def exceeds(context: Any, vector: Any, limit: Any) -> Any:
    """1 in the lanes that are above the limit, and 0 in the others."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.uitofp(builder.fcmp_ordered(">", *arguments), VECTOR)

    return LANES(LANES, LANES), lower


def _array_at(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    array = make_array(array_type)(context, builder)
    strides = [cgutils.intp_t(_VECTOR_BYTES)]
    for extent in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], extent))
    data = builder.bitcast(data, VECTOR.as_pointer())
    populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@inlined
def zero_lanes(rows: int, length: int) -> Floats:
    """Zeros, indexed [row, time, lane] and aligned so that no vector spans two cache lines."""
    size = rows * length * WIDTH
    memory = np.zeros(size + WIDTH)
    skipped = -(np.int64(memory.ctypes.data) // 8) % WIDTH
    return memory[skipped : skipped + size].reshape(rows, length, WIDTH)


@intrinsic
def as_lanes(context: Any, floats: Any) -> Any:
    """View a float array whose last axis is `WIDTH` long as an array of `Lanes`.

    The view does not keep `floats` alive, so `floats` must be used again after it.
    """
    result = types.Array(LANES, floats.ndim - 1, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = make_array(floats)(context, builder, arguments[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        return _array_at(context, builder, result, source.data, shape)

    return result(floats), lower


@intrinsic(prefer_literal=True)
def stack_lanes(context: Any, capacity: Any, shape: Any) -> Any:
    """An uninitialised array of `Lanes` on the stack, each axis at most the constant `capacity`."""
    result = types.Array(LANES, len(shape), "C")

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, VECTOR, size=capacity.literal_value ** len(shape))
        return _array_at(
            context, builder, result, data, cgutils.unpack_tuple(builder, arguments[1])
        )

    return result(capacity, types.UniTuple(types.intp, len(shape))), lower

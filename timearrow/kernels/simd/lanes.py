"""Number types that hold several floats and do arithmetic on all of them at once.

A recursion waits on its own last value, so a compiler cannot vectorise it over time. Written on
`Lanes`, the same scalar-looking code runs several models side by side. Short loops are written on
them too, since the compiler's own vector loops spend most of their time starting and ending.

`DOUBLES` and `SINGLES` each fill a register of AVX-512, or else of AVX2, which LLVM maps to two of
SSE2 or NEON. `WIDENED` has as many lanes as `SINGLES`, in double precision. A float converts to any
of them by filling every lane, and `SINGLES` and `WIDENED` convert to each other.
"""

import math
import operator
from collections.abc import Callable, Sequence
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

from timearrow.kernels.cache import processor_features

WIDTH = 8 if "+avx512f" in processor_features().split(",") else 4
SINGLE_WIDTH = 2 * WIDTH
LANE_NUMBERS = np.arange(SINGLE_WIDTH, dtype=np.float32)

# These exist only in compiled code. Python's type checkers cannot see inside them.
Lanes = Any


class LanesType(types.Type):
    """Numba's view of `Lanes`."""

    def __init__(self, item: types.Float, count: int) -> None:
        super().__init__(f"Lanes({item}, {count})")
        self.item, self.count = item, count
        self.vector = ir.VectorType(ir.DoubleType() if self.is_double else ir.FloatType(), count)

    @property
    def is_double(self) -> bool:
        return bool(self.item == types.float64)

    def can_convert_from(self, context: Any, other: types.Type) -> Conversion | None:
        is_alike = isinstance(other, LanesType) and other.count == self.count
        return Conversion.safe if is_alike or isinstance(other, types.Float) else None

    def unify(self, context: Any, other: types.Type) -> types.Type | None:
        return common_type(self, other) if self.can_convert_from(context, other) else None


DOUBLES = LanesType(types.float64, WIDTH)
SINGLES = LanesType(types.float32, SINGLE_WIDTH)
WIDENED = LanesType(types.float64, SINGLE_WIDTH)


def common_type(*operands: types.Type) -> LanesType | None:
    """The most precise of the `Lanes` among some operands."""
    found = (operand for operand in operands if isinstance(operand, LanesType))
    return max(found, key=lambda lanes: lanes.is_double, default=None)


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: LanesType) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


def shuffle(builder: Any, first: Any, second: Any, indices: Sequence[int]) -> Any:
    """The chosen lanes of two vectors, numbered through both."""
    mask = ir.Constant(ir.VectorType(cgutils.int32_t, len(indices)), list(indices))
    return builder.shuffle_vector(first, second, mask)


@lower_cast(types.Float, LanesType)
def _fill(context: Any, builder: Any, source: Any, target: LanesType, value: Any) -> Any:
    item = context.cast(builder, value, source, target.item)
    first = builder.insert_element(target.vector(ir.Undefined), item, cgutils.int32_t(0))
    return shuffle(builder, first, first, [0] * target.count)


@lower_cast(LanesType, LanesType)
def _convert(context: Any, builder: Any, source: Any, target: LanesType, value: Any) -> Any:
    return (builder.fpext if target.is_double else builder.fptrunc)(value, target.vector)


def call_llvm(builder: Any, name: str, *vectors: Any) -> Any:
    vector = vectors[0].type
    signature = ir.FunctionType(vector, [vector] * len(vectors))
    name = f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _define_binary(operation: Callable[..., Any], instruction: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        lanes = common_type(left, right)
        return lanes and lanes(lanes, lanes)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=("contract",))

    type_callable(operation)(lambda context: typer)
    lower_builtin(operation, LanesType, LanesType)(lower)


def _define_unary(operation: Callable[..., Any], emit: Callable[[Any, Any], Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit(builder, *arguments)

    type_callable(operation)(lambda context: lambda value: common_type(value))
    lower_builtin(operation, LanesType)(lower)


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
_define_unary(math.floor, lambda builder, vector: call_llvm(builder, "floor", vector))
_define_unary(abs, lambda builder, vector: call_llvm(builder, "fabs", vector))


def type_like(like: Any) -> LanesType:
    """The type that is named, or that of a value or its items. For floats, a register of them."""
    found = getattr(like, "instance_type", getattr(like, "dtype", like))
    return {types.float64: DOUBLES, types.float32: SINGLES}.get(found, found)


@intrinsic
def width_of(context: Any, like: Any) -> Any:
    """The number of lanes."""
    return types.intp(like), lambda *_: cgutils.intp_t(type_like(like).count)


@intrinsic
def as_type(context: Any, value: Any, like: Any) -> Any:
    """A float or `Lanes` as `Lanes` of another type."""
    lanes = type_like(like)
    return lanes(lanes, like), lambda context, builder, signature, arguments: arguments[0]


@intrinsic
def lane(context: Any, vector: Any, index: Any) -> Any:
    """The float in one lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.extract_element(*arguments)

    return common_type(vector) and (vector.item(vector, types.intp), lower)


@intrinsic
def lanes_of(context: Any, first: Any, second: Any, third: Any, fourth: Any) -> Any:
    """`DOUBLES` that hold these four floats, repeated if there is room."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = DOUBLES.vector(ir.Undefined)
        for index, value in enumerate(list(arguments) * (WIDTH // 4)):
            vector = builder.insert_element(vector, value, cgutils.int32_t(index))
        return vector

    return DOUBLES(*[types.float64] * 4), lower


@intrinsic
def total_of(context: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        [sums] = arguments
        while half := sums.type.count // 2:
            halves = (range(start, start + half) for start in (0, half))
            sums = builder.fadd(*(shuffle(builder, sums, sums, indices) for indices in halves))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return common_type(vector) and (vector.item(vector), lower)


@intrinsic
def if_above(context: Any, value: Any, limit: Any, then: Any, otherwise: Any) -> Any:
    """`then if value > limit else otherwise`, in each lane."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    lanes = common_type(value, limit, then, otherwise) or value
    return lanes(lanes, lanes, lanes, lanes), lower

"""Moves `Lanes` to and from arrays. No index is checked, and none may be negative."""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import make_array, populate_array

from timearrow.kernels.compiler import allocating
from timearrow.kernels.simd.lanes import LanesType, shuffle, type_like

LaneArray = Any

_CACHE_LINE = 64


@allocating
def aligned_zeros(shape: tuple[int, ...], dtype: type) -> Any:
    """Zeros that start on a cache line. A vector that spans two lines takes twice as long."""
    size = 1
    for extent in shape:
        size *= extent
    memory: Any = np.zeros(size + _CACHE_LINE, dtype)
    skipped = -np.int64(memory.ctypes.data) % _CACHE_LINE // memory.itemsize
    return memory[skipped : skipped + size].reshape(shape)


def _stored_type(array: types.Array, lanes: LanesType) -> LanesType:
    """What an array of `Lanes` holds, or so many lanes of an array of floats."""
    return (
        array.dtype if isinstance(array.dtype, LanesType) else LanesType(array.dtype, lanes.count)
    )


def _address(
    context: Any, builder: Any, array_type: Any, lanes: LanesType, array: Any, start: Any, k: int
) -> Any:
    data = builder.gep(make_array(array_type)(context, builder, array).data, [start])
    vectors = builder.bitcast(data, _stored_type(array_type, lanes).vector.as_pointer())
    return cgutils.gep(builder, vectors, k)


def emit_load(context: Any, builder: Any, array_type: Any, lanes: LanesType, *place: Any) -> Any:
    """Read the k-th `Lanes` from a start in an array. `place` is the array, the start and k."""
    value = builder.load(_address(context, builder, array_type, lanes, *place), align=4)
    return context.cast(builder, value, _stored_type(array_type, lanes), lanes)


def emit_store(
    context: Any, builder: Any, array_type: Any, lanes: LanesType, value: Any, *place: Any
) -> None:
    """The opposite of `emit_load`."""
    value = context.cast(builder, value, lanes, _stored_type(array_type, lanes))
    builder.store(value, _address(context, builder, array_type, lanes, *place), align=4)


@intrinsic
def lanes_at(context: Any, array: Any, start: Any, like: Any) -> Any:
    """The floats from `start` on, counted in the array's flat order."""
    lanes = type_like(like)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return emit_load(context, builder, array, lanes, *arguments[:2], 0)

    return lanes(array, types.intp, like), lower


@intrinsic
def put_lanes(context: Any, array: Any, start: Any, value: Any) -> Any:
    """The opposite of `lanes_at`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        emit_store(context, builder, array, value, arguments[2], *arguments[:2], 0)

    return types.none(array, types.intp, value), lower


@intrinsic
def totals_at(context: Any, array: Any, start: Any) -> Any:
    """`total_of` each of the `Lanes` from `start` on, a lane each. Together they take less time."""
    lanes = array.dtype

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = [
            emit_load(context, builder, array, lanes, *arguments, k) for k in range(lanes.count)
        ]
        evens, odds = range(0, 2 * lanes.count, 2), range(1, 2 * lanes.count, 2)
        while len(sums) > 1:
            sums = [
                builder.fadd(shuffle(builder, *pair, evens), shuffle(builder, *pair, odds))
                for pair in zip(sums[::2], sums[1::2], strict=True)
            ]
        return sums[0]

    return lanes(array, types.intp), lower


def _array_at(context: Any, builder: Any, array_type: Any, data: Any, shape: list[Any]) -> Any:
    array, vector = make_array(array_type)(context, builder), array_type.dtype.vector
    strides = [cgutils.intp_t(context.get_abi_sizeof(vector))]
    for extent in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], extent))
    data = builder.bitcast(data, vector.as_pointer())
    populate_array(array, data, shape, strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@intrinsic
def as_lanes(context: Any, floats: Any, like: Any) -> Any:
    """View a float array whose last axis is as long as `like` as an array of `Lanes`.

    The view does not keep `floats` alive, so `floats` must be used again after it.
    """
    result = types.Array(_stored_type(floats, type_like(like)), floats.ndim - 1, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = make_array(floats)(context, builder, arguments[0])
        shape = cgutils.unpack_tuple(builder, source.shape)[:-1]
        return _array_at(context, builder, result, source.data, shape)

    return result(floats, like), lower


@intrinsic
def vectors_of(context: Any, floats: Any) -> Any:
    """Like `as_lanes`, but it cuts a longer last axis into registers."""
    result = types.Array(type_like(floats), floats.ndim, "C", aligned=False)

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = make_array(floats)(context, builder, arguments[0])
        *shape, last = cgutils.unpack_tuple(builder, source.shape)
        count = builder.udiv(last, last.type(result.dtype.count))
        return _array_at(context, builder, result, source.data, [*shape, count])

    return result(floats), lower


@intrinsic(prefer_literal=True)
def stack_lanes(context: Any, capacity: Any, shape: Any, like: Any) -> Any:
    """An uninitialised array of `Lanes` on the stack, each axis at most the constant `capacity`."""
    result = types.Array(type_like(like), len(shape), "C")

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        size = capacity.literal_value ** len(shape)
        data = cgutils.alloca_once(builder, result.dtype.vector, size=size)
        return _array_at(
            context, builder, result, data, cgutils.unpack_tuple(builder, arguments[1])
        )

    return result(capacity, types.UniTuple(types.intp, len(shape)), like), lower

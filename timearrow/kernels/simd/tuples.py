"""Tuples of `Lanes`. Their length is fixed at compile time, so a loop keeps them in registers."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from timearrow.kernels.simd.lanes import call_llvm, type_like
from timearrow.kernels.simd.memory import emit_load, emit_store

LaneTuple = Any


@intrinsic(prefer_literal=True)
def zero_tuple(context: Any, count: Any, like: Any) -> Any:
    """A tuple of `count` zeros."""
    result = types.UniTuple(type_like(like), count.literal_value)
    return result(count, like), lambda context, *_: context.get_constant_null(result)


@intrinsic
def as_tuple(context: Any, array: Any, like: Any, start: Any) -> Any:
    """What an array of `Lanes`, or of floats, holds from `start` on, as a tuple like `like`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = [
            emit_load(context, builder, array, like.dtype, arguments[0], arguments[2], k)
            for k in range(len(like))
        ]
        return context.make_tuple(builder, like, items)

    return like(array, like, types.intp), lower


@intrinsic
def store(context: Any, items: Any, array: Any) -> Any:
    """Write a tuple to the start of an array."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = cgutils.intp_t(0)
        for k, item in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            emit_store(context, builder, array, items.dtype, item, arguments[1], start, k)

    return types.none(items, array), lower


@intrinsic
def push(context: Any, newest: Any, recent: Any) -> Any:
    """`(newest, *recent[:-1])`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        older = cgutils.unpack_tuple(builder, arguments[1])[:-1]
        return context.make_tuple(builder, recent, [arguments[0], *older])

    return recent(recent.dtype, recent), lower


@intrinsic
def add_dot(context: Any, start: Any, left: Any, right: Any) -> Any:
    """`start + sum(left[k] * right[k])`. Term 0 goes last, as it is what a recursion waits for."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, *tuples = arguments
        pairs = zip(*(cgutils.unpack_tuple(builder, items) for items in tuples), strict=True)
        for pair in reversed(list(pairs)):
            total = call_llvm(builder, "fmuladd", *pair, total)
        return total

    return left.dtype(left.dtype, left, right), lower


@intrinsic
def add_scaled(context: Any, totals: Any, factor: Any, terms: Any) -> Any:
    """The tuple of `totals[k] + factor * terms[k]`."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(*(cgutils.unpack_tuple(builder, arguments[k]) for k in (0, 2)), strict=True)
        sums = [call_llvm(builder, "fmuladd", arguments[1], term, total) for total, term in pairs]
        return context.make_tuple(builder, totals, sums)

    return totals(totals, totals.dtype, terms), lower

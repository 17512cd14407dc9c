"""The decorators that turn Python functions into machine code."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import register_jitable

from timearrow.kernels.cache import ENTRIES, load_kernels, subject_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Full fastmath would assume NaN away, and NaN is how a failed factorisation shows.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
}


def kernel(function: Function) -> Function:
    """A loop that only compiled code calls. It cannot allocate, so it counts no references."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, _nrt=False, **_OPTIONS)(function))


def strict_kernel(function: Function) -> Function:
    """A `kernel` whose sums keep their written order, for arithmetic that relies on rounding."""
    options = _OPTIONS | {"fastmath": {"contract"}}
    return cast(Function, numba.njit(no_cpython_wrapper=True, _nrt=False, **options)(function))


def allocating(function: Function) -> Function:
    """A function that returns a new array, to Python or to an `entry`."""
    return cast(Function, register_jitable(function))


def inlined(function: Function) -> Function:
    """A `kernel` pasted into its callers, whose stack it may then use."""
    return cast(Function, numba.njit(inline="always")(function))


def entry(*argument_types: types.Type, allocates: bool = True) -> Callable[[Function], Function]:
    """A loop that Python calls. It has one signature, is cached on disk and releases the GIL.

    One that allocates counts references to its arrays, which is slow where it slices them often.
    """

    def register(function: Function) -> Function:
        dispatcher = numba.njit(nogil=True, _nrt=allocates, **_OPTIONS)(function)
        ENTRIES.append((dispatcher, argument_types))
        subjects = [subject_of(function.__module__)]

        @wraps(function)
        def call(*arguments: Any) -> Any:
            load_kernels(subjects)
            return dispatcher(*arguments)

        return cast(Function, call)

    return register


def reads(dtype: types.Type, dimensions: int = 1) -> types.Array:
    """The type of a contiguous array that an entry only reads."""
    return types.Array(dtype, dimensions, "C", readonly=True)


def writes(dtype: types.Type, dimensions: int = 1) -> types.Array:
    """The type of a contiguous array that an entry fills."""
    return types.Array(dtype, dimensions, "C")


VALUES = reads(types.float64)
OFFSETS = reads(types.int64)

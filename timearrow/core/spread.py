"""Lets the work on one large input be shared out, by code that knows nothing of workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]

MOST_ITEMS = 512
"""More than a large cluster has threads would only add to the overhead."""

_mapper: ContextVar[Mapper] = ContextVar("mapper", default=map)


def spread(function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
    """Like `map`, but within a run the items go to all its workers.

    The function travels to other machines, so it should hold references to data and not the data.
    Each item should be worth a tenth of a second or more. Choose the items by the data alone, and
    the results will not depend on the number of workers.
    """
    return _mapper.get()(function, items) if len(items) > 1 else map(function, items)


@contextmanager
def spreading_with(mapper: Mapper) -> Iterator[None]:
    """Have `spread` use this in place of `map`, in the present thread."""
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)

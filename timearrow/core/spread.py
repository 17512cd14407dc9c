"""Lets the work on one large input be shared out, by code that knows nothing of workers."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]

MOST_ITEMS = 512
"""More than a large cluster has threads would only add to the overhead."""

_mapper: ContextVar[Mapper | None] = ContextVar("mapper", default=None)


def spread(function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
    """Like `map`, but within a run the items go to all its workers.

    The function travels to other machines, so it should hold references to data and not the data.
    Each item should be worth a tenth of a second or more. Choose the items by the data alone, and
    the results will not depend on the number of workers.
    """
    mapper = _mapper.get() if len(items) > 1 else None
    return mapper(function, items) if mapper else map(function, items)


def is_in_a_run() -> bool:
    """Outside one there are no workers, so work that is costly to divide had better stay whole."""
    return _mapper.get() is not None


def in_batches(
    items: Iterable[Item], cost_of: Callable[[Item], float], full: float
) -> Iterator[list[Item]]:
    """Consecutive items, gathered. A batch is closed once its cost reaches `full`."""
    batch: list[Item] = []
    cost = 0.0
    for item in items:
        batch.append(item)
        if (cost := cost + cost_of(item)) >= full:
            yield batch
            batch, cost = [], 0.0
    if batch:
        yield batch


@contextmanager
def spreading_with(mapper: Mapper) -> Iterator[None]:
    """Have `spread` use this in place of `map`, in the present thread."""
    token = _mapper.set(mapper)
    try:
        yield
    finally:
        _mapper.reset(token)

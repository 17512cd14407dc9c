"""How a task shares out the pieces of one large input, when it calls `core.spread.spread`."""

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from typing import TYPE_CHECKING

from timearrow.core.errors import InputError
from timearrow.core.spread import Item, Value, spreading_with
from timearrow.pipeline.blas import limit_this_worker
from timearrow.pipeline.errors import KILLED

if TYPE_CHECKING:
    from distributed import Client, Security


def with_cluster(task: Callable[[Item], Value], item: Item) -> Value:
    """Run the task on a Dask worker, with any pieces that it spreads as tasks of their own."""
    limit_this_worker()
    with ExitStack() as cleanup, spreading_with(_Spreader(cleanup).map):
        return task(item)


def _run_piece(function: Callable[[Item], Value], item: Item) -> Value:
    limit_this_worker()
    return function(item)


class _Spreader:
    def __init__(self, cleanup: ExitStack) -> None:
        self._cleanup = cleanup

    def map(self, function: Callable[[Item], Value], items: Sequence[Item]) -> Iterator[Value]:
        from distributed import KilledWorker

        calls = [partial(_run_piece, function, item) for item in items]
        # They go before the parts that wait, since this task cannot end without them.
        futures = self._client.map(operator.call, calls, key="piece", pure=False, priority=1)
        futures.reverse()
        try:
            while futures:
                yield futures.pop().result()
        except KilledWorker:
            raise InputError(KILLED) from None

    @cached_property
    def _client(self) -> "Client":
        """Made on first use, since most tasks spread nothing."""
        from distributed import Client, get_worker, secede

        worker = get_worker()
        client: Client = self._cleanup.enter_context(
            Client(
                worker.scheduler.address,
                security=_as_client(worker.security),
                set_as_default=False,
                direct_to_workers=True,
            )
        )
        secede()  # Frees this task's thread, or a cluster of one would wait for itself.
        return client


def _as_client(security: "Security") -> "Security":
    """`distributed.worker_client` would want a client's TLS key, which a worker need not have."""
    from distributed import Security

    fields = {name: getattr(security, name) for name in Security.__slots__}
    own = {f"tls_client_{kind}": fields[f"tls_worker_{kind}"] for kind in ("cert", "key")}
    return Security(**fields | own)

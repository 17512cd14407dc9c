"""The Dask graph: one task for each item, with no edges, on threads or on a cluster."""

import operator
import pkgutil
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from timearrow.core.spread import Item, Mapper, Value, spreading_with
from timearrow.pipeline.errors import ClusterError, RunStoppedError
from timearrow.pipeline.spreading import with_cluster

if TYPE_CHECKING:
    from distributed import Client, Future

_VERSION = "timearrow:__version__"
_TASKS_PER_THREAD = 2
_TASKS_A_MESSAGE = 32
_POLL_SECONDS = 1.0
_SCHEDULER_LOST = "the Dask scheduler went away or cancelled the tasks"


@dataclass(frozen=True)
class Threads:
    """Dask's schedulers inside this process. With no count, tasks run in the calling thread."""

    count: int | None

    def map(
        self,
        task: Callable[[Item], Value],
        items: Sequence[Item],
        on_done: Callable[[Item, Value], None],
    ) -> None:
        import dask.local

        def after_task(key: tuple[str, int], value: Value, *_: object) -> None:
            on_done(items[key[1]], value)

        pool, for_pieces = ThreadPoolExecutor(self.count), ThreadPoolExecutor(self.count)
        run = partial(_spreading, for_pieces.map if self.count else map, task)
        graph = {("task", number): (partial(run, item),) for number, item in enumerate(items)}
        callbacks = [(None, None, None, after_task, None)]
        if not self.count:
            dask.local.get_sync(graph, list(graph), callbacks=callbacks)
            return
        # With a task waiting for each thread, none stands idle while `on_done` writes.
        in_flight = _TASKS_PER_THREAD * self.count
        try:
            dask.local.get_async(pool.submit, in_flight, graph, list(graph), callbacks=callbacks)
        finally:
            for each in (pool, for_pieces):
                each.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class Cluster:
    """A distributed scheduler, which is never given many more tasks than it can run."""

    client: "Client"
    most_threads: int = 1
    """What the cluster may grow to. It grows only if it sees that much work waiting."""
    check_alive: Callable[[], None] = lambda: None

    def refuse_other_versions(self) -> None:
        # A function of the standard library, which a worker without timearrow can run too.
        found = self.client.run(pkgutil.resolve_name, _VERSION, on_error="return")
        for worker, version in found.items():
            _require_version(pkgutil.resolve_name(_VERSION), version, f"the worker at {worker}")

    def map(
        self,
        task: Callable[[Item], Value],
        items: Sequence[Item],
        on_done: Callable[[Item, Value], None],
        *,
        alone: bool = False,
    ) -> list[Item]:
        """Run the task on each item, and return the items whose workers kept dying.

        A death counts against every task that the worker held. Only a task that was run `alone`
        is known to be the cause.
        """
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        checked = partial(_on_version, pkgutil.resolve_name(_VERSION), task)
        waiting = deque(items)
        running: dict[Future[Value], Item] = {}
        finished: SimpleQueue[Future[Value]] = SimpleQueue()
        killed = []
        limit, next_look = 1, 0.0
        try:
            while waiting or running:
                if time.monotonic() >= next_look:
                    self.check_alive()
                    limit = 1 if alone else _TASKS_PER_THREAD * self.threads()
                    next_look = time.monotonic() + _POLL_SECONDS
                while (count := min(len(waiting), limit - len(running), _TASKS_A_MESSAGE)) > 0:
                    some = [waiting.popleft() for _ in range(count)]
                    calls = [partial(checked, item) for item in some]
                    futures = self.client.map(operator.call, calls, key="timearrow", pure=False)
                    running.update(zip(futures, some, strict=True))
                    for future in futures:
                        future.add_done_callback(finished.put)
                try:
                    future = finished.get(timeout=_POLL_SECONDS)
                    on_done(running[future], future.result())
                except Empty:
                    continue
                except KilledWorker:
                    killed.append(running[future])
                del running[future]
                future.release()
        except (CancelledError, ClosedClientError):
            raise RunStoppedError(_SCHEDULER_LOST) from None
        finally:
            for future in running:
                future.release()
        return killed

    def threads(self) -> int:
        try:
            threads = sum(self.client.nthreads().values())
        except (OSError, RuntimeError, AttributeError):  # The last is what a closed client raises.
            raise RunStoppedError(_SCHEDULER_LOST) from None
        return max(threads, self.most_threads)


def _on_version(version: object, task: Callable[[Item], Value], item: Item) -> Value:
    """Run the task, after checking the version: this worker may have joined during the run."""
    _require_version(version, pkgutil.resolve_name(_VERSION), "a worker")
    return with_cluster(task, item)


def _spreading(mapper: Mapper, task: Callable[[Item], Value], item: Item) -> Value:
    with spreading_with(mapper):
        return task(item)


def _require_version(wanted: object, found: object, worker: str) -> None:
    if found != wanted:
        has = f"timearrow {found}" if isinstance(found, str) else "no timearrow"
        raise ClusterError(f"{worker} has {has}, and the driver has {wanted}; they must be equal")

"""Where a run's tasks go. Workers are started only once there is work that needs them."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING

from dask.system import CPU_COUNT

from timearrow.core.errors import SettingsError
from timearrow.core.spread import Item, Value
from timearrow.pipeline.blas import one_blas_thread
from timearrow.pipeline.graph import Cluster, Threads
from timearrow.pipeline.settings import NAMED_SCHEDULERS, RunSettings

if TYPE_CHECKING:
    from distributed import Client

# Threads wait for one another more, the more of them there are. While a job's cost times their
# number is below this, they are done before processes would have earned back their start-up.
_SMALL_JOB = 2**28


class Workers:
    """The workers that the settings ask for. Closing `cleanup` stops those that were started."""

    def __init__(self, settings: RunSettings, client: "Client | None", cleanup: ExitStack) -> None:
        scheduler = settings.scheduler
        if client and scheduler:
            raise SettingsError("give a client or a scheduler, not both")
        if scheduler and scheduler not in NAMED_SCHEDULERS:
            from timearrow.pipeline.clusters import connect

            client = cleanup.enter_context(connect(scheduler))
        self._settings = settings
        self._count = settings.workers or CPU_COUNT
        self.local_threads = 1 if scheduler == "synchronous" else min(self._count, CPU_COUNT)
        """How many the driver may use for work of its own."""
        self._cleanup = cleanup
        self._cluster = Cluster(client) if client else None
        self.are_local = not client and scheduler != "cluster"
        if self._cluster:
            self._cluster.refuse_other_versions()

    def threads(self) -> int:
        """How many tasks can run at once, as far as is known now."""
        return self._cluster.threads() if self._cluster else self._count

    def are_threads(self, *, is_large: bool) -> bool:
        return not self._cluster and self._scheduler(is_large) == "threads"

    def is_much_to_score(self, cost: float) -> bool:
        return cost * self._count > _SMALL_JOB

    def map(
        self,
        task: Callable[[list[Item]], Value],
        groups: Sequence[list[Item]],
        on_done: Callable[[list[Item], Value], None],
        *,
        is_large: bool,
    ) -> list[list[Item]]:
        """Run the task on each group of items, calling `on_done` in this thread as each ends.

        If a group's workers keep dying, its items are run again one at a time, so that only the
        faulty ones fail. Those are returned, as groups of one.
        """
        if not groups:
            return []
        runner = self._runner(is_large)
        with one_blas_thread():
            if isinstance(runner, Threads):
                runner.map(task, groups, on_done)
                return []
            suspects = [[item] for group in runner.map(task, groups, on_done) for item in group]
            return runner.map(task, suspects, on_done, alone=True)

    def _scheduler(self, is_large: bool) -> str:
        return self._settings.scheduler or ("processes" if is_large else "threads")

    def _runner(self, is_large: bool) -> Threads | Cluster:
        if self._cluster:
            return self._cluster
        match self._scheduler(is_large):
            case "synchronous":
                return Threads(None)
            case "threads":
                return Threads(self._count)
            case "processes":
                from timearrow.pipeline.clusters import local_cluster

                self._cluster = self._cleanup.enter_context(local_cluster(self._count))
            case _:
                from timearrow.pipeline.jobqueue import batch_cluster

                self._cluster = self._cleanup.enter_context(batch_cluster(self._settings))
        return self._cluster

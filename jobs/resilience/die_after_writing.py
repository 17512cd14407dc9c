"""A Dask preload: the first worker to write a part dies before it can say so."""

import os
import signal
from pathlib import Path

from distributed import Worker, WorkerPlugin


class DieAfterWriting(WorkerPlugin):
    def setup(self, worker: Worker) -> None:
        self.worker = worker

    def transition(self, key: str, start: str, finish: str, **_: object) -> None:
        if finish == "memory" and getattr(self.worker.data[key], "draft", None):
            try:
                Path(os.environ["DEATH_RECORD"]).touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)


async def dask_setup(worker: Worker) -> None:
    await worker.plugin_add(DieAfterWriting())

"""`dask worker`, with its processes forked from one that has done their imports.

The imports take two seconds, which would otherwise be spent in every worker.
"""

import multiprocessing
import os
import sys
from contextlib import suppress


def main() -> None:
    # In Python 3.11.0 the fork server's socket is open to every user of the machine.
    if sys.platform == "linux" and sys.version_info >= (3, 11, 1):
        from multiprocessing import forkserver

        multiprocessing.set_forkserver_preload(["timearrow.pipeline.worker_preload"])
        with suppress(OSError):  # The temporary folder's path may be too long for a socket.
            forkserver.ensure_running()
            os.environ["DASK_DISTRIBUTED__WORKER__MULTIPROCESSING_METHOD"] = "forkserver"

    from distributed.cli.dask_worker import main as dask_worker

    dask_worker()


if __name__ == "__main__":
    main()

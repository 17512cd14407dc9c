"""A cluster on this machine, or a connection to one that is already running."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from distributed import Client, LocalCluster, Security
from distributed.system import MEMORY_LIMIT
from distributed.utils import silence_logging_cmgr

from timearrow.pipeline.errors import ClusterError, RunStoppedError
from timearrow.pipeline.graph import Cluster

logger = logging.getLogger(__name__)

_KEY, _CERTIFICATE = "key", "cert"
LOOPBACK = "127.0.0.1"
# Dask's dashboards have no TLS, and bind every interface unless given an address of their own.
PRIVATE_DASHBOARD = f"{LOOPBACK}:0"
SCHEDULER_OPTIONS = {"dashboard": False, "dashboard_address": PRIVATE_DASHBOARD}
WORKER_ARGUMENTS = ["--no-dashboard", "--dashboard-address", PRIVATE_DASHBOARD]
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Dask's own setting returns freed arrays at once, and each batch then faults them in again.
    "MALLOC_TRIM_THRESHOLD_": str(2**26),
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    # Workers hold no results to spill, so one that paused for memory would never resume.
    "DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE": "False",
    "DASK_DISTRIBUTED__WORKER__MEMORY__SPILL": "False",
    "DASK_DISTRIBUTED__WORKER__MEMORY__TARGET": "False",
}


@contextmanager
def connect(address: str) -> Iterator[Client]:
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise ClusterError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    # If the scheduler dies, the client logs a traceback for each attempt to reach it again.
    with silence_logging_cmgr(logging.CRITICAL), client:
        if not client.nthreads():
            logger.info("Waiting for workers to join %s", address)
        yield client


@contextmanager
def local_cluster(workers: int) -> Iterator[Cluster]:
    """A scheduler in this process, and single-threaded worker processes, all on loopback.

    Whoever reaches a scheduler can run code, so even here it takes a key that only this user has.
    """
    with (
        TemporaryDirectory(prefix="timearrow-", ignore_cleanup_errors=True) as private,
        # Dask's own `silence_logs` ends too soon to hide its complaints about stopped workers.
        silence_logging_cmgr(logging.CRITICAL),
        LocalCluster(
            n_workers=0,
            host=LOOPBACK,
            security=throwaway_keys(Path(private)),
            dashboard_address=PRIVATE_DASHBOARD,
            scheduler_kwargs=SCHEDULER_OPTIONS,
            silence_logs=False,
        ) as scheduler,
        Client(scheduler, set_as_default=False) as client,
        _worker_processes(scheduler.scheduler_address, workers, Path(private)) as supervisor,
    ):

        def check_alive() -> None:
            if supervisor.poll() is not None:
                raise RunStoppedError(f"the local workers exited with status {supervisor.poll()}")

        yield Cluster(client, most_threads=workers, check_alive=check_alive)


def throwaway_keys(folder: Path) -> Security:
    """One new TLS key for every role, written to a folder that only its owner can open."""
    made = Security.temporary()
    key, certificate = folder / _KEY, folder / _CERTIFICATE
    for path, text in ((key, made.tls_worker_key), (certificate, made.tls_worker_cert)):
        path.touch(mode=0o600)
        path.write_text(text)
    files = {
        f"tls_{role}_{kind}": str(path)
        for role in ("client", "scheduler", "worker")
        for kind, path in (("key", key), ("cert", certificate))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)


@contextmanager
def _worker_processes(
    address: str, count: int, private: Path
) -> Iterator["subprocess.Popen[bytes]"]:
    # `LocalCluster` would spawn them from this process, and each would run the user's script again
    # unless it had a `__main__` guard.
    command = [
        *(sys.executable, "-P", "-m", "timearrow.pipeline.worker_main", address),
        *("--tls-ca-file", str(private / _CERTIFICATE), "--tls-cert", str(private / _CERTIFICATE)),
        *("--tls-key", str(private / _KEY)),
        *("--host", LOOPBACK, *WORKER_ARGUMENTS),
        *("--nworkers", str(count), "--nthreads", "1"),
        *("--memory-limit", str(MEMORY_LIMIT // count)),
        *("--death-timeout", "60"),
    ]
    environment = os.environ | WORKER_ENVIRONMENT
    environment["PYTHONPATH"] = os.pathsep.join(sys.path)
    environment["TMPDIR"] = str(private)  # So that killed workers leave nothing behind.
    environment["DASK_LOGGING__DISTRIBUTED"] = "critical"
    # A session of their own keeps Ctrl-C from them: the driver stops them, without the noise.
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.DEVNULL, start_new_session=True
    ) as supervisor:
        try:
            yield supervisor
        finally:
            _kill_with_children(supervisor.pid)


def _kill_with_children(pid: int) -> None:
    """Workers hold nothing worth saving, and asking them to stop would wait for their tasks."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        parent.suspend()
        for process in [*parent.children(recursive=True), parent]:
            with suppress(psutil.NoSuchProcess):
                process.kill()

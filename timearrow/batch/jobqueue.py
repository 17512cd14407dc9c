"""Slurm, PBS, SGE and LSF, through dask-jobqueue: one batch job drives, and it submits workers."""

import logging
import shlex
import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, Security

from timearrow.batch.clusters import SCHEDULER_OPTIONS, WORKER_ARGUMENTS, WORKER_ENVIRONMENT
from timearrow.batch.errors import ClusterError
from timearrow.batch.graph import Cluster
from timearrow.settings.cluster import ClusterSettings
from timearrow.settings.job import RunSettings

try:
    import cryptography  # noqa: F401
    from dask_jobqueue import core, lsf, pbs, sge, slurm
except ImportError as error:
    raise ClusterError(
        f"batch systems need {error.name}: install timearrow with its `cluster` extra"
    ) from None

logger = logging.getLogger(__name__)

# Each system's job class, its word for an account, and how it passes the environment on.
# Storage credentials reach the jobs that way, and are never written into a script.
_SYSTEMS: dict[str, tuple[Any, str, list[str]]] = {
    "slurm": (slurm.SLURMJob, "account", []),
    "pbs": (pbs.PBSJob, "account", ["-V"]),
    "sge": (sge.SGEJob, "project", ["-V"]),
    "lsf": (lsf.LSFJob, "project", []),
}


def driver_script(job_file: Path, cluster: ClusterSettings) -> str:
    """The batch job that runs a job file, from the present working directory."""
    options = _job_options(cluster, "timearrow", cores=1, memory=cluster.driver_memory)
    job = _SYSTEMS[cluster.system][0](name="timearrow", **options)
    command = [sys.executable, "-P", "-m", "timearrow", "run"]
    command += ["--job", str(job_file.resolve()), "--scheduler", "cluster"]
    lines = [job.shebang, job.job_header, *_prologue(cluster), f"exec {shlex.join(command)}"]
    return "\n".join(lines) + "\n"


def submit(script: str, cluster: ClusterSettings) -> str:
    """Hand a script to the batch system, and return its reply."""
    command = _submit_command(cluster)
    reply = subprocess.run([command], input=script, capture_output=True, text=True)
    if reply.returncode:
        raise ClusterError(f"{command} refused the job: {(reply.stderr or reply.stdout).strip()}")
    return reply.stdout.strip()


@contextmanager
def batch_cluster(settings: RunSettings) -> Iterator[Cluster]:
    """A scheduler in this process and a batch job for each worker, with TLS between them."""
    cluster = settings.cluster
    _submit_command(cluster)
    fewest = settings.workers or 1
    most = cluster.max_workers or fewest
    options = _job_options(cluster, "timearrow-worker", cluster.cores, cluster.memory)
    address = (
        {"interface": cluster.interface} if cluster.interface else {"host": socket.gethostname()}
    )
    exports = [f"export {name}={value}" for name, value in WORKER_ENVIRONMENT.items()]
    with (
        _throwaway_keys(cluster.logs) as security,
        core.JobQueueCluster(
            job_cls=_SYSTEMS[cluster.system][0],
            security=security,
            interface=cluster.interface,
            scheduler_options=SCHEDULER_OPTIONS | address,
            python=f"{shlex.quote(sys.executable)} -P",
            worker_extra_args=WORKER_ARGUMENTS,
            job_script_prologue=[*_prologue(cluster), *exports],
            **options,
        ) as jobs,
        Client(jobs, set_as_default=False) as client,
    ):
        # Even at a fixed size this is adaptive, which replaces workers that were pre-empted.
        jobs.scale(fewest)
        jobs.adapt(minimum=fewest, maximum=most, wait_count=60)
        logger.info(
            "Waiting for %s to start workers for %s", cluster.system, jobs.scheduler_address
        )
        yield Cluster(client, most_threads=most * cluster.cores)


def _job_options(cluster: ClusterSettings, name: str, cores: int, memory: str) -> dict[str, Any]:
    _, account_word, directives = _SYSTEMS[cluster.system]
    return {
        "job_name": name,
        "cores": cores,
        "processes": 1,  # The kernels release the GIL, so threads can fill a job's cores.
        "memory": memory,
        "queue": cluster.queue,
        account_word: cluster.account,
        "walltime": cluster.walltime,
        "log_directory": cluster.logs,
        "job_extra_directives": [*directives, *cluster.directives],
    }


def _prologue(cluster: ClusterSettings) -> list[str]:
    return [f"cd {shlex.quote(str(Path.cwd()))} || exit 2", *cluster.prologue]


def _submit_command(cluster: ClusterSettings) -> str:
    command: str = _SYSTEMS[cluster.system][0].submit_command
    if not shutil.which(command):
        raise ClusterError(f"{command} is not on the PATH; is this a {cluster.system} cluster?")
    return command


@contextmanager
def _throwaway_keys(parent: str) -> Iterator[Security]:
    """A TLS key made for one run, in a folder that only its owner can open."""
    made = Security.temporary()
    Path(parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="tls-", dir=parent) as folder:
        # Relative, because dask-jobqueue does not quote it and the working directory may need that.
        key, certificate = (Path(parent, Path(folder).name, name) for name in ("key", "cert"))
        for path, text in ((key, made.tls_worker_key), (certificate, made.tls_worker_cert)):
            path.touch(mode=0o600)
            path.write_text(text)
        files = {
            f"tls_{role}_{kind}": str(path)
            for role in ("client", "scheduler", "worker")
            for kind, path in (("key", key), ("cert", certificate))
        }
        yield Security(require_encryption=True, tls_ca_file=str(certificate), **files)

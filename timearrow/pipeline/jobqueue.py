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
from typing import Any, NamedTuple

from distributed import Client, Security, Status

from timearrow.pipeline.cluster_settings import ClusterSettings
from timearrow.pipeline.clusters import SCHEDULER_OPTIONS, WORKER_ARGUMENTS, WORKER_ENVIRONMENT
from timearrow.pipeline.errors import ClusterError, RunStoppedError
from timearrow.pipeline.graph import Cluster
from timearrow.pipeline.settings import RunSettings

try:
    import cryptography  # noqa: F401
    from dask_jobqueue import core, lsf, pbs, sge, slurm
except ImportError as error:
    raise ClusterError(
        f"batch systems need {error.name}: install timearrow with its `cluster` extra"
    ) from None

logger = logging.getLogger(__name__)


class _System(NamedTuple):
    job: Any
    account_option: str
    walltime_mark: str
    """What only its time limit's directive contains."""
    pass_environment: tuple[str, ...]
    """Storage credentials reach a job in its environment, and are never written into a script."""


_SYSTEMS = {
    "slurm": _System(slurm.SLURMJob, "account", " -t ", ()),
    "pbs": _System(pbs.PBSJob, "account", " walltime=", ("-V",)),
    "sge": _System(sge.SGEJob, "project", " h_rt=", ("-V",)),
    "lsf": _System(lsf.LSFJob, "project", " -W ", ()),
}


class _ClosingJob(core.Job):
    async def close(self) -> None:
        await super().close()
        # Dask asserts this of every job that it still holds, and dask-jobqueue never sets it.
        self.status = Status.closed


def driver_script(job_file: Path, cluster: ClusterSettings) -> str:
    """The batch job that runs a job file, from the present working directory."""
    options = _job_options(cluster, "timearrow", cores=1, memory=cluster.driver_memory)
    job = _SYSTEMS[cluster.system].job(name="timearrow", **options)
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
    with (
        _private_folder(cluster.logs) as private,
        _start_scheduler(cluster, private) as jobs,
        Client(jobs, set_as_default=False) as client,
    ):
        try:
            jobs.sync(_submit_workers, jobs, fewest)
        except RuntimeError as error:
            reply = " ".join(str(error).rpartition("stderr:")[2].split())
            raise ClusterError(f"{cluster.system} refused a worker's job: {reply}") from None
        # Even at a fixed size this is adaptive, which replaces workers that were pre-empted.
        jobs.adapt(minimum=fewest, maximum=most, wait_count=60)
        logger.info("Waiting for workers to join %s", jobs.scheduler_address)
        has_had_workers = False

        def check_alive() -> None:
            nonlocal has_had_workers
            has_had_workers = has_had_workers or bool(jobs.observed)
            if not has_had_workers and len(list(private.glob("ended-*"))) >= len(jobs.plan):
                raise RunStoppedError(f"no worker could join; see their output in {cluster.logs}")

        yield Cluster(client, most_threads=most * cluster.cores, check_alive=check_alive)


def _start_scheduler(cluster: ClusterSettings, private: Path) -> core.JobQueueCluster:
    if cluster.interface:
        scheduler_host, worker_host = {}, []
    else:
        # Given neither, a worker would listen on every interface.
        scheduler_host, worker_host = {"host": socket.gethostname()}, ["--host", '"$(hostname)"']
    leave_mark = shlex.join(["mktemp", str(private.resolve() / "ended-XXXXXX")])
    job: Any = type("WorkerJob", (_ClosingJob, _SYSTEMS[cluster.system].job), {})
    return core.JobQueueCluster(
        job_cls=job,
        security=_throwaway_keys(private),
        interface=cluster.interface,
        scheduler_options=SCHEDULER_OPTIONS | scheduler_host,
        python=f"{shlex.quote(sys.executable)} -P",
        worker_extra_args=[*WORKER_ARGUMENTS, *worker_host],
        job_script_prologue=[
            # dask-jobqueue would wait for ever for a job that ends before it connects.
            f"trap {shlex.quote(f'{leave_mark} >/dev/null 2>&1')} EXIT",
            *_prologue(cluster),
            *(f"export {name}={value}" for name, value in WORKER_ENVIRONMENT.items()),
        ],
        **_job_options(cluster, "timearrow-worker", cluster.cores, cluster.memory),
    )


async def _submit_workers(jobs: core.JobQueueCluster, count: int) -> None:
    jobs.scale(count)
    await jobs


def _job_options(cluster: ClusterSettings, name: str, cores: int, memory: str) -> dict[str, Any]:
    system = _SYSTEMS[cluster.system]
    return {
        "job_name": name,
        "cores": cores,
        "processes": 1,  # The kernels release the GIL, so threads can fill a job's cores.
        "memory": memory,
        "queue": cluster.queue,
        system.account_option: cluster.account,
        "walltime": cluster.walltime,
        # dask-jobqueue's own default would end a night's run after half an hour.
        "job_directives_skip": [] if cluster.walltime else [system.walltime_mark],
        "log_directory": cluster.logs,
        "job_extra_directives": [*system.pass_environment, *cluster.directives],
    }


def _prologue(cluster: ClusterSettings) -> list[str]:
    return [f"cd {shlex.quote(str(Path.cwd()))} || exit 2", *cluster.prologue]


def _submit_command(cluster: ClusterSettings) -> str:
    command: str = _SYSTEMS[cluster.system].job.submit_command
    if not shutil.which(command):
        raise ClusterError(f"{command} is not on the PATH; is this a {cluster.system} cluster?")
    return command


@contextmanager
def _private_folder(parent: str) -> Iterator[Path]:
    """A folder that all nodes see and only its owner can open, for as long as the run lasts."""
    Path(parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="tls-", dir=parent, ignore_cleanup_errors=True) as folder:
        # Left relative: dask-jobqueue does not quote it, and the working directory may need that.
        yield Path(parent, Path(folder).name)


def _throwaway_keys(folder: Path) -> Security:
    made = Security.temporary()
    key, certificate = folder / "key", folder / "cert"
    for path, text in ((key, made.tls_worker_key), (certificate, made.tls_worker_cert)):
        path.touch(mode=0o600)
        path.write_text(text)
    files = {
        f"tls_{role}_{kind}": str(path)
        for role in ("client", "scheduler", "worker")
        for kind, path in (("key", key), ("cert", certificate))
    }
    return Security(require_encryption=True, tls_ca_file=str(certificate), **files)

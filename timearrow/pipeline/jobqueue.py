"""Slurm, PBS, SGE and LSF, through dask-jobqueue: one batch job drives, and it submits workers."""

import logging
import re
import shlex
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from distributed import Client, Status

from timearrow.pipeline.cluster_settings import ClusterSettings
from timearrow.pipeline.clusters import (
    SCHEDULER_OPTIONS,
    WORKER_ARGUMENTS,
    WORKER_ENVIRONMENT,
    throwaway_keys,
)
from timearrow.pipeline.errors import ClusterError, RunStoppedError
from timearrow.pipeline.graph import Cluster
from timearrow.pipeline.settings import RunSettings

try:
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
    directives: tuple[str, ...]
    listing: tuple[str, ...]
    """A command that prints a line for each of the user's jobs, with its number first."""
    dead_states: frozenset[str] = frozenset()
    """What it shows for a job that will never run again, if it still lists one."""


# With -V a job gets its storage credentials in its environment, so that no script holds them.
# Without -S, SGE may hand a script to csh whatever its first line says.
_SYSTEMS = {
    "slurm": _System(slurm.SLURMJob, "account", " -t ", (), ("squeue", "-ah", "--me", "-o%i")),
    "pbs": _System(pbs.PBSJob, "account", " walltime=", ("-V",), ("qstat",), frozenset("CF")),
    "sge": _System(
        sge.SGEJob, "project", " h_rt=", ("-V", "-S /bin/bash"), ("qstat",), frozenset({"Eqw"})
    ),
    "lsf": _System(lsf.LSFJob, "project", " -W ", (), ("bjobs",)),
}
# Batch systems do not like to be asked often.
_LISTING_SECONDS = 15.0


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
        watch = _JobWatch(jobs, cluster, private)
        yield Cluster(client, most_threads=most * cluster.cores, check_alive=watch.check)


class _JobWatch:
    """Stops a run whose jobs have all ended without joining. dask-jobqueue would wait for ever."""

    def __init__(self, jobs: core.JobQueueCluster, cluster: ClusterSettings, private: Path) -> None:
        self._jobs, self._cluster, self._private = jobs, cluster, private
        self._joined: set[str] = set()
        self._next_listing = time.monotonic() + _LISTING_SECONDS

    def check(self) -> None:
        numbers = {name: job.job_id for name, job in dict(self._jobs.workers).items()}
        if observed := self._jobs.observed:
            self._joined |= {numbers[name] for name in observed if name in numbers}
        # A job that had joined is replaced when it ends, and its successor may fare better.
        elif numbers and not self._joined & set(numbers.values()):
            ended = 0 if self._joined else len(list(self._private.glob("ended-*")))
            if ended >= len(self._jobs.plan) or self._are_gone(set(numbers.values())):
                raise RunStoppedError(
                    f"no worker could join; see their output in {self._cluster.logs}"
                )

    def _are_gone(self, numbers: set[str | None]) -> bool:
        """A job that was killed, or never began, leaves no mark. Only the batch system knows."""
        if None in numbers or time.monotonic() < self._next_listing:
            return False
        self._next_listing = time.monotonic() + _LISTING_SECONDS
        listed = _live_jobs(_SYSTEMS[self._cluster.system])
        return listed is not None and not listed & numbers


def _live_jobs(system: _System) -> set[str] | None:
    """The numbers of the jobs that wait or run, or None if the batch system does not answer."""
    try:
        reply = subprocess.run(system.listing, capture_output=True, text=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        return None
    if reply.returncode and "No unfinished job" not in reply.stderr:
        return None
    rows = (line.split() for line in reply.stdout.splitlines())
    # Both systems that list dead jobs give the state in the fifth column.
    live = (row[0] for row in rows if row and not system.dead_states.intersection(row[4:5]))
    return {number[0] for name in live if (number := re.match(r"\d+", name))}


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
        security=throwaway_keys(private),
        interface=cluster.interface,
        scheduler_options=SCHEDULER_OPTIONS | scheduler_host,
        python=f"{shlex.quote(sys.executable)} -P",
        worker_extra_args=[*WORKER_ARGUMENTS, *worker_host],
        job_script_prologue=[
            # So that a job that ends before it connects is noticed at once.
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
        "job_extra_directives": [*system.directives, *cluster.directives],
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

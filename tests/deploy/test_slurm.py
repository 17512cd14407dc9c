import socket
import subprocess
from pathlib import Path

import psutil
import pytest

from jobs.resilience.harness import (
    assert_same_tables,
    command,
    listening_hosts,
    parts_of,
    wait_until,
)
from tests.services import needs
from timearrow import TimearrowError, run

EXAMPLE = Path(__file__).parents[2] / "deploy/slurm/job.toml"


def slurm(*words):
    return subprocess.check_output(words, text=True)


def jobs(*filters):
    return slurm("squeue", "--noheader", "--format=%i", *filters).split()


def processes_of(job):
    lines = slurm("scontrol", "listpids", job).splitlines()[1:]
    return [psutil.Process(int(line.split()[0])) for line in lines]


@needs("Slurm")
def test_the_example_finishes_over_tls_though_a_worker_is_cancelled(
    recordings, undisturbed, tmp_path, monkeypatch
):
    monkeypatch.setenv("DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT", "1s")
    home = tmp_path / "it's $HOME"
    home.mkdir()
    (home / "recordings").symlink_to(recordings)
    (home / "job.toml").write_text(EXAMPLE.read_text())
    reply = subprocess.check_output(command("submit", "job.toml"), cwd=home, text=True)
    driver = reply.split()[-1]

    wait_until(lambda: parts_of(home / "results") or not jobs("--name=timearrow"))
    workers = jobs("--name=timearrow-worker", "--states=running")
    assert workers, [log.read_text() for log in home.glob("timearrow-logs/*.err")]
    slurm("scontrol", "suspend", driver)
    host = socket.gethostbyname(socket.gethostname())
    assert f"tls://{host}" in slurm("scontrol", "write", "batch_script", workers[0], "-")
    processes = [process for job in (driver, *workers) for process in processes_of(job)]
    assert listening_hosts(processes) == {host, "127.0.0.1"}
    slurm("scancel", "--signal=KILL", *workers)
    slurm("scontrol", "resume", driver)

    wait_until(lambda: not jobs())
    assert "ExitCode=0:0" in slurm("scontrol", "show", "job", driver)
    assert_same_tables(home / "results", undisturbed)
    assert not list(home.glob("timearrow-logs/tls-*/key"))


@needs("Slurm")
@pytest.mark.parametrize(
    ("cluster", "said"),
    [
        ({"queue": "nowhere"}, "slurm refused a worker's job.*partition"),
        ({"prologue": ["exit 1"]}, "no worker could join"),
    ],
)
def test_workers_that_cannot_start_stop_the_run(cluster, said, recordings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TimearrowError, match=said):
        run(recordings, "out", scheduler="cluster", cluster=cluster | {"cores": 1, "memory": "1GB"})

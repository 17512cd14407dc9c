"""A batch system of shell scripts, whose jobs are accepted and then vanish."""

import os

import pytest

import timearrow
from timearrow.pipeline import jobqueue
from timearrow.pipeline.errors import RunStoppedError


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def install(name, body):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o700)

    return install


def test_the_driver_does_not_wait_for_a_job_that_died(install, recordings, monkeypatch):
    monkeypatch.setattr(jobqueue, "_LISTING_SECONDS", 0)
    install("qsub", 'cp "$1" script; echo "Your job 41 has been submitted"')
    install("qdel", "true")
    install("qstat", 'echo "41 0.5 timearrow ann Eqw 01/01/2027"')
    cluster = {"system": "sge", "interface": "lo"}
    with pytest.raises(RunStoppedError, match="no worker could join"):
        timearrow.run(recordings / "4.npy", "out", scheduler="cluster", cluster=cluster)
    with open("script") as script:  # noqa: PTH123
        assert "#$ -S /bin/bash\n" in list(script)


@pytest.mark.parametrize(
    ("system", "reply", "live"),
    [
        ("slurm", "echo 7; echo 8", {"7", "8"}),
        ("slurm", "exit 1", None),
        ("pbs", "echo 'Job id Name'; echo '7.head w ann 0 Q q'; echo '8.head w ann 0 C q'", {"7"}),
        ("sge", "echo ' 7 0.5 w ann qw'", {"7"}),
        ("lsf", "echo 'No unfinished job found' >&2; exit 255", set()),
    ],
)
def test_a_job_is_given_up_only_if_its_system_says_that_it_is_gone(system, reply, live, install):
    install(jobqueue._SYSTEMS[system].listing[0], reply)
    assert jobqueue._live_jobs(jobqueue._SYSTEMS[system]) == live

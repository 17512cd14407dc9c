"""The checks of jobs/resilience/faults.py, small."""

import os
from functools import partial
from pathlib import Path

import pytest

from jobs.resilience import faults
from tests.services import needs


@pytest.mark.parametrize(
    "fault",
    [
        faults.kill_a_worker_mid_task,
        faults.kill_a_worker_after_it_wrote,
        pytest.param(partial(faults.kill_the_driver, kills=3, seconds=0.3), id="kill_the_driver"),
        faults.press_ctrl_c,
    ],
)
def test_the_tables_are_those_of_an_undisturbed_run(fault, recordings, out, undisturbed):
    faults.check(fault, recordings, out, undisturbed)


@needs("a small disk")
def test_a_full_disk_stops_the_run_and_loses_nothing(recordings, undisturbed):
    out = Path(os.environ["TIMEARROW_SMALL_DISK"], f"out-{os.getpid()}")
    faults.check(faults.fill_the_disk, recordings, out, undisturbed)

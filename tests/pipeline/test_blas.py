import threading
from contextlib import ExitStack

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import timearrow
from timearrow.pipeline import tasks
from timearrow.pipeline.settings import RunSettings
from timearrow.pipeline.workers import Workers


def blas_threads(_=None):
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


@pytest.mark.parametrize("scheduler", ["synchronous", "threads"])
def test_tasks_get_one_blas_thread_and_the_user_gets_theirs_back(scheduler):
    seen = []
    with threadpool_limits(2, "blas"), ExitStack() as cleanup:
        workers = Workers(RunSettings(scheduler=scheduler, workers=3), None, cleanup)
        workers.map(blas_threads, [[0]] * 12, lambda _, found: seen.append(found), is_large=False)
        assert blas_threads() == {2}
    assert seen == [{1}] * 12


def test_inputs_that_the_driver_reads_itself_get_one_blas_thread_too(tmp_path, monkeypatch):
    seen, index_input = [], tasks.index_input

    def spy(*arguments, **options):
        seen.append((threading.current_thread(), blas_threads()))
        return index_input(*arguments, **options)

    monkeypatch.setattr(tasks, "index_input", spy)
    small, in_memory = np.random.default_rng(0).normal(size=(2, 500))
    np.save(tmp_path / "small.npy", small)
    with threadpool_limits(2, "blas"):
        timearrow.run([tmp_path / "small.npy", in_memory], tmp_path / "out", workers=2)
    assert seen == [(threading.current_thread(), {1})] * 2

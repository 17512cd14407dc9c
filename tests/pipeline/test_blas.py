from contextlib import ExitStack

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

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

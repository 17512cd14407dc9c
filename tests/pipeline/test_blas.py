import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from timearrow.pipeline.graph import Threads


def blas_threads(_=None):
    """Those of NumPy's own library. SciPy's may be loaded later, and no task uses it."""
    found = [each for each in threadpool_info() if each["user_api"] == "blas"]
    return min(each["num_threads"] for each in found)


@pytest.mark.parametrize("count", [None, 3])
def test_tasks_get_one_blas_thread_and_the_user_gets_theirs_back(count):
    seen = []
    with threadpool_limits(2, "blas"):
        Threads(count).map(blas_threads, range(12), lambda _, threads: seen.append(threads))
        assert blas_threads() == 2
    assert seen == [1] * 12

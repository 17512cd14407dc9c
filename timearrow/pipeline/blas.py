"""Keeps NumPy's matrix products on one thread while tasks run.

BLAS rounds differently for each number of threads, so the tables would depend on where a task ran.
The tasks already fill the cores.
"""

import sys
from contextlib import AbstractContextManager
from functools import cache, lru_cache

import numpy  # noqa: F401 (its BLAS must be loaded before it is looked for)
from threadpoolctl import ThreadpoolController


def one_blas_thread() -> AbstractContextManager[object]:
    """Limit the whole process, until the end of the `with` block if this begins one."""
    limit: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(
        limits=1, user_api="blas"
    )
    return limit


@lru_cache(1)
def _libraries(module_count: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only once more has been imported."""
    return ThreadpoolController()


@cache
def limit_this_worker() -> None:
    """For good, since its tasks overlap. Dask's nannies do the same for the workers they start."""
    one_blas_thread()

"""Keeps NumPy's matrix products on one thread while tasks run.

BLAS rounds differently for each number of threads, so the tables would depend on where a task ran.
The tasks already fill the cores.
"""

from functools import cache

import numpy  # noqa: F401 (its BLAS must be loaded before it is looked for)
from threadpoolctl import threadpool_limits


def one_blas_thread() -> threadpool_limits:
    """Limit the whole process, until the end of the `with` block if this begins one."""
    return threadpool_limits(1, "blas")


@cache
def limit_this_worker() -> None:
    """For good, since its tasks overlap. Dask's nannies do the same for the workers they start."""
    one_blas_thread()

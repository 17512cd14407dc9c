"""Keeps NumPy's matrix products on one thread while tasks run.

BLAS rounds differently for each number of threads, so the tables would depend on where a task ran.
The tasks already fill the cores. The limit holds for the whole process, until its last task ends.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy  # noqa: F401 (its BLAS must be loaded before it is looked for)
from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_holders = 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _holders
    with _lock:
        if not _holders:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limit.close()


@cache
def _libraries() -> ThreadpoolController:
    """Cached, since finding them takes milliseconds."""
    return ThreadpoolController()

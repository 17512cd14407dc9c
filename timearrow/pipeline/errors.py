"""Trouble during a run, sorted by what should be done about it."""

import errno
import time
from collections.abc import Callable
from typing import TypeVar

from timearrow.core.errors import TimearrowError
from timearrow.core.wording import without_secrets

T = TypeVar("T")

RETRY_PAUSES = (0.5, 2.0)
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_LASTING = (FileNotFoundError, PermissionError, IsADirectoryError, NotADirectoryError)
KILLED = "its worker died each time it was tried, most likely for lack of memory"


class ClusterError(TimearrowError):
    """Workers cannot be had, or are not fit for the run."""


class RunStoppedError(TimearrowError):
    """A run could not go on. What it finished is kept, and the same command resumes it."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"the run stopped: {without_secrets(cause)}. "
            "Finished parts are kept; run the same command again to go on"
        )


def with_retries(action: Callable[[], T]) -> T:
    """Call `action`, and again after a pause if it meets an I/O error that may pass."""
    for pause in RETRY_PAUSES:
        try:
            return action()
        except OSError as error:
            if isinstance(error, _LASTING) or is_out_of_room(error):
                raise
            time.sleep(pause)
    return action()


def is_out_of_room(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def describe(error: Exception) -> str:
    """What to tell the user about an input that raised this."""
    is_for_users = isinstance(error, TimearrowError | OSError) and str(error)
    text = without_secrets(str(error) if is_for_users else f"{type(error).__name__}: {error}")
    # It may quote a file name that is not UTF-8, which no table or JSON file could hold.
    return text.encode(errors="backslashreplace").decode()


def name_and_error(source: str, error: str) -> str:
    return error if source in error else f"{source}: {error}"

"""Compiled loops. They know only arrays.

A batch of windows is one array of `values`, end to end, and the `offsets` at which each begins.
Every window is worked on alone, so its result cannot depend on its neighbours.
"""


def load_kernels() -> None:
    """Load every kernel from the disk cache, compiling them all if this is the first run."""
    from timearrow.kernels.cache import load_entries

    load_entries()

"""Errors in reading and writing, injected at the file system."""

import errno
from uuid import uuid4

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import timearrow
from timearrow.pipeline import errors
from timearrow.pipeline.batch_scorer import BatchScorer
from timearrow.pipeline.errors import RunStoppedError
from timearrow.windows.index import WindowIndex

OPTIONS = {"window": 500, "max_order": (1, 0)}


@pytest.fixture
def store(recordings, monkeypatch):
    monkeypatch.setattr(errors, "RETRY_PAUSES", (0, 0))
    url = f"memory://{uuid4().hex}"
    for name in ("1.npy", "2.npy"):
        fsspec.filesystem("memory").pipe_file(f"{url}/{name}", (recordings / name).read_bytes())
    return url


def break_store(monkeypatch, part_of_path, error, times):
    """Returns a list that holds an item for each failure still to come."""
    left = [error] * times

    def breaking(method):
        def attempt(self, path, *arguments, **options):
            if part_of_path in path and left:
                raise left.pop()
            return method(self, path, *arguments, **options)

        return attempt

    for name in ("_open", "cat_file"):
        monkeypatch.setattr(MemoryFileSystem, name, breaking(getattr(MemoryFileSystem, name)))
    return left


@pytest.mark.parametrize("stage", ["reading", "scoring"])
@pytest.mark.parametrize(("times", "windows"), [(2, [3, 20]), (3, [0, 20])])
def test_an_error_that_passes_is_retried_and_one_that_lasts_fails_its_input(
    stage, times, windows, store, out, monkeypatch
):
    armed = []

    def arm(progress):
        if progress.stage == stage and not armed:
            armed.append(break_store(monkeypatch, "1.npy", ConnectionError("reset"), times))

    results = timearrow.run(store, out, on_progress=arm, **OPTIONS)
    assert armed == [[]]
    assert list(results.sources.windows) == windows
    assert list(results.failures.values()) == ["reset"] * (times - 2)
    assert list(timearrow.run(store, out, **OPTIONS).sources.windows) == [3, 20]


def test_a_full_disk_under_a_worker_stops_the_run_rather_than_blame_the_input(
    store, out, monkeypatch
):
    break_store(monkeypatch, "1.npy", OSError(errno.ENOSPC, "No space left on device"), times=1)
    with pytest.raises(RunStoppedError, match="No space left"):
        timearrow.run(store, out, **OPTIONS)


@pytest.mark.parametrize(
    ("home", "name", "is_guilty"),
    [
        (WindowIndex, "load", lambda index, _: index.window_count == 3),
        (BatchScorer, "score", lambda _, windows: 3 in windows.series["windows"].to_pylist()),
        (BatchScorer, "score_groups", lambda _, index: index.window_count == 3),
    ],
)
def test_an_input_that_fails_at_any_step_spares_the_rest_of_its_batch(
    home, name, is_guilty, store, out, monkeypatch
):
    step = getattr(home, name)

    def failing(*arguments):
        if is_guilty(*arguments):
            raise MemoryError
        return step(*arguments)

    monkeypatch.setattr(home, name, failing)
    results = timearrow.run(store, out, **OPTIONS)
    assert list(results.sources.windows) == [0, 20]
    assert "MemoryError" in results.sources.error[0]

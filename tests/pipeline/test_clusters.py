"""Runs on a cluster that the user brings."""

import asyncio
import os
import socket
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest
from distributed import Client, LocalCluster, Security, WorkerPlugin, get_worker

import timearrow
from jobs.resilience.harness import WINDOW, assert_same_tables, finish, running, wait_until
from timearrow.core.spread import spread
from timearrow.pipeline.clusters import SCHEDULER_OPTIONS, local_cluster
from timearrow.pipeline.errors import ClusterError, RunStoppedError
from timearrow.pipeline.graph import Cluster
from timearrow.pipeline.settings import RunSettings
from timearrow.pipeline.workers import Workers

OPTIONS = {"window": WINDOW, "max_order": (1, 0)}


def start_cluster(workers, **scheduler_options):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs=SCHEDULER_OPTIONS | scheduler_options,
    )


@pytest.fixture(scope="module")
def client():
    with (
        start_cluster(1, allowed_failures=0) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_user_s_client_is_used_left_open_and_never_flooded(
    client, recordings, out, undisturbed
):
    in_flight = []

    def count_tasks(progress):
        in_flight.append(len(client.futures))

    timearrow.run(recordings, out, window=WINDOW, client=client, on_progress=count_tasks)
    assert_same_tables(out, undisturbed)
    assert 2 <= max(in_flight) <= 5
    assert client.submit(abs, -1).result() == 1


def test_data_in_memory_reaches_the_workers(client, out):
    values = np.random.default_rng(0).exponential(size=5 * WINDOW)
    windows = timearrow.run(values, out, client=client, window=WINDOW).windows
    assert list(windows.score) == list(timearrow.score(values.reshape(5, -1)).score)


def test_a_run_inside_an_event_loop_as_in_a_notebook(recordings, out):
    async def cell():
        return timearrow.run(recordings / "1.npy", out, scheduler="processes", workers=1, **OPTIONS)

    assert len(asyncio.run(cell()).windows) == 3


def test_a_worker_of_another_version_is_refused_before_the_folder_is_touched(
    client, recordings, out
):
    client.run(lambda: setattr(timearrow, "__version__", "0.0.1"))
    try:
        with pytest.raises(ClusterError, match=r"has timearrow 0\.0\.1"):
            timearrow.run(recordings, out, client=client)
    finally:
        client.run(lambda: delattr(timearrow, "__version__"))
    assert not out.exists()


def test_a_worker_of_another_version_that_comes_later_scores_nothing(client, recordings, out):
    def swap(progress):
        if progress.stage == "scoring":
            client.run(lambda: setattr(timearrow, "__version__", "0.0.1"))

    try:
        with pytest.raises(ClusterError, match=r"has timearrow 0\.0\.1"):
            timearrow.run(recordings, out, client=client, on_progress=swap, **OPTIONS)
    finally:
        client.run(lambda: delattr(timearrow, "__version__"))
    assert timearrow.open_results(out, allow_unfinished=True).windows.empty


def test_an_input_that_kills_its_worker_fails_alone(client, recordings, out):
    class CrashOnTwentyWindows(WorkerPlugin):
        def setup(self, worker):
            from timearrow.pipeline.batch_scorer import BatchScorer

            def crashing(scorer, windows, score=BatchScorer.score):
                is_guilty = 20 in windows.series["windows"].to_pylist()
                return os._exit(1) if is_guilty else score(scorer, windows)

            BatchScorer.score = crashing

    client.register_plugin(CrashOnTwentyWindows(), name="crash")
    inputs = [recordings / f"{number}.npy" for number in (1, 2, 4)]
    results = timearrow.run(inputs, out, client=client, **OPTIONS)
    client.unregister_worker_plugin("crash")
    assert list(results.sources.windows) == [3, 0, 1]
    assert "worker died" in results.failures[str(inputs[1])]


def test_losing_the_scheduler_stops_the_run(recordings, out):
    with (
        start_cluster(0) as cluster,
        Client(cluster.scheduler_address, set_as_default=False) as client,
    ):
        client._timeout = 1  # How long it tries to reconnect.
        with pytest.raises(RunStoppedError, match="scheduler went away"):
            timearrow.run(recordings, out, client=client, on_progress=lambda _: cluster.close())


def test_a_killed_scheduler_gives_a_message_and_no_traceback(recordings, out):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    private = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    command = [sys.executable, "-m", "dask", "scheduler", "--host", address, *private]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            with running(recordings, out, "--scheduler", address) as driver:
                wait_until(lambda: (out / "run.json").exists() or driver.poll() is not None)
                scheduler.kill()
                assert "scheduler went away" in finish(driver, status=1)
        finally:
            scheduler.kill()


def assert_pieces_are_tasks(cluster):
    def lead(count):
        return list(spread(lambda n: (n, get_worker().get_current_task()), range(count)))

    found = []
    cluster.map(lead, [5, 5, 5], lambda _, pieces: found.extend(pieces))
    numbers, tasks = zip(*found, strict=True)
    assert (numbers, len(set(tasks))) == ((0, 1, 2, 3, 4) * 3, 15)


def test_tasks_spread_pieces_over_the_local_cluster_even_with_one_thread():
    with local_cluster(workers=1) as cluster:
        assert_pieces_are_tasks(cluster)


def test_tasks_spread_pieces_over_the_user_s_cluster(client):
    assert_pieces_are_tasks(Cluster(client))


def test_the_cluster_of_a_large_default_job_lets_nobody_in_without_its_key():
    with ExitStack() as cleanup:
        cluster = Workers(RunSettings(workers=1), None, cleanup)._runner(is_large=True)
        address = cluster.client.scheduler.address
        assert address.startswith("tls://127.0.0.1:")
        assert cluster.client.submit(abs, -1).result() == 1
        for url, security in ((f"tcp{address[3:]}", None), (address, Security.temporary())):
            with pytest.raises((OSError, ValueError)):
                Client(url, security=security, timeout=0.3, set_as_default=False)

import os

import fsspec
import pandas as pd
import pytest

import timearrow
from jobs.resilience.harness import run_to_end, running, wait_until, write_recording
from tests.services import needs
from timearrow import open_results
from timearrow.analyses.schemas import SCHEMAS

SECRET = "not-a-real-secret"


@pytest.fixture
def s3(monkeypatch):
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer(ip_address="127.0.0.1", port=0, verbose=False)
    server.start()
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    filesystem = fsspec.filesystem("s3")
    filesystem.mkdir("bucket")
    yield filesystem
    filesystem.invalidate_cache()
    filesystem.rm("bucket", recursive=True)  # All of moto's servers share one store.
    filesystem.clear_instance_cache()
    server.stop()


@needs("an S3 server")
def test_a_run_from_and_to_s3_is_exclusive_and_resumes_after_a_crash(
    s3, recordings, undisturbed, tmp_path
):
    s3.put(f"{recordings}/", "bucket/in/", recursive=True)
    job = ("s3://bucket/in", "s3://bucket/out")

    def has_parts():
        s3.invalidate_cache()
        return s3.glob("bucket/out/windows/*")

    with running(*job, "--scheduler", "synchronous") as crashed:
        wait_until(lambda: has_parts() or crashed.poll())
        crashed.kill()
    with running(*job, "--scheduler", "processes") as first, running(*job) as second:
        endings = sorted((run.wait(), run.stderr.read()) for run in (first, second))
    assert [status for status, _ in endings] == [0, 2], endings
    assert "from before" in endings[0][1]
    assert "in use" in endings[1][1]

    results, expected = open_results(job[1]), open_results(undisturbed)
    for table in SCHEMAS:
        found, wanted = (
            getattr(each, table).drop(columns="source") for each in (results, expected)
        )
        pd.testing.assert_frame_equal(found, wanted)
    assert len(pd.read_parquet("s3://bucket/out/windows")) == len(expected.windows)
    assert not any(SECRET.encode() in body for body in s3.cat(s3.find("bucket/out")).values())

    s3.put_file(write_recording(tmp_path / "new.npy", windows=1, seed=9), "bucket/in/1.npy")
    assert "Wrote 1 window " in run_to_end(*job)
    assert len(open_results(job[1]).windows) == len(expected.windows) - 2


@needs("an S3 server")
def test_no_bucket_is_made_and_an_object_replaced_in_one_process_is_noticed(s3, recordings):
    options = {"window": 500, "analyses": "irreversibility", "scheduler": "synchronous"}
    with pytest.raises(timearrow.TimearrowError, match="cannot write to s3://typo"):
        timearrow.run(recordings / "1.npy", "s3://typo/out", **options)
    s3.invalidate_cache()
    assert s3.ls("") == ["bucket"]

    another_client = fsspec.filesystem("s3", skip_instance_cache=True)
    for name, windows in (("1.npy", 3), ("2.npy", 20)):
        another_client.put_file(recordings / name, "bucket/in/x.npy")
        assert (
            len(timearrow.run("s3://bucket/in/x.npy", "s3://bucket/o", **options).windows)
            == windows
        )
        s3.ls("bucket/in")  # Fills the cache of the client that the run uses.

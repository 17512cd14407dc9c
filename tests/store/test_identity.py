"""An input is known by its content, wherever it lies and whatever its size and time say."""

import os
import shutil
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest

from jobs.resilience.harness import assert_same_tables, write_recording
from timearrow.io import identity
from timearrow.io.files import File
from timearrow.io.identity import public_url


def scored(results):
    return results.run_file.progress.windows_scored


def names(results):
    return [source.rpartition("/")[2] for source in results.sources["source"]]


def test_a_renamed_project_keeps_its_rows_under_their_new_names(run, inputs, tmp_path):
    run(inputs, inputs / "out")
    moved = inputs.rename(tmp_path / "renamed")
    assert scored(run(moved, moved / "out")) == 0
    run(moved, tmp_path / "fresh")
    assert_same_tables(moved / "out", tmp_path / "fresh")


@pytest.mark.parametrize("duplicate", [shutil.copy, os.link])
def test_a_copy_is_scored_once_with_a_note(duplicate, run, inputs, out):
    duplicate(inputs / "a.npy", inputs / "a (1).npy")
    results = run(inputs, out)
    assert (names(results), scored(results)) == (["a.npy", "b.npy", "c.npy"], 12)
    assert "a (1).npy is a copy of it" in results.sources["notes"][0]

    write_recording(inputs / "new.npy", windows=2).replace(inputs / "a.npy")
    results = run(inputs, out)
    assert dict(zip(names(results), results.sources["windows"], strict=True)) == {
        "a.npy": 2,
        "a (1).npy": 4,
        "b.npy": 4,
        "c.npy": 4,
    }
    assert results.sources["notes"].isna().all()


def test_arrays_that_change_place_in_a_list_are_not_doubled(run, out):
    first, second = np.random.default_rng(0).exponential(size=(2, 1000))
    run([first, second], out)
    results = run([second, first], out)
    assert (len(results.windows), scored(results)) == (4, 0)


def test_a_rename_that_changes_the_subject_changes_the_rows(run, tmp_path, out):
    path = write_recording(tmp_path / "study/sub-01_eeg.npy", windows=2)
    run(path.parent, out)
    path.rename(path.with_name("sub-02_eeg.npy"))
    assert run(path.parent, out).windows["subject"].tolist() == ["02", "02"]


def test_two_subjects_with_one_content_both_count_and_are_pointed_out(run, tmp_path, out):
    for name in ("sub-01_eeg", "sub-02_eeg", "x"):
        path = write_recording(tmp_path / f"study/{name}.npy", windows=2)
    run(path.parent, out)
    results = run(path.with_name("sub-01_eeg.npy"), out)
    assert results.series["subject"].tolist() == ["01", "02"]
    assert results.sources["notes"].str.contains("same content").all()


def test_a_replacement_of_the_same_size_and_time_is_noticed(run, inputs, out, tmp_path):
    run(inputs, out)
    before = (inputs / "a.npy").stat()
    write_recording(inputs / "a.npy", windows=4, seed=9)
    os.utime(inputs / "a.npy", ns=(before.st_atime_ns, before.st_mtime_ns))
    (inputs / "b.npy").touch()
    assert scored(run(inputs, out)) == 4


@pytest.mark.parametrize("length", [0, 999, 1000, 3000, 3001])
def test_a_file_hashed_in_pieces_shows_a_change_to_any_of_them(length, tmp_path, monkeypatch):
    monkeypatch.setattr(identity, "_PIECE_BYTES", 1000)
    path, hashes = tmp_path / "x", set()
    contents = {bytes(length), bytes(length + 1)}
    contents |= {bytes(at) + b"1" + bytes(length - at - 1) for at in range(0, length, 500)}
    for content in contents:
        path.write_bytes(content)
        hashes.add(identity.Snapshot.take([File.local(path)]).content)
    assert len(hashes) == len(contents)


def test_an_idle_rerun_reads_no_input(run, inputs, out, monkeypatch):
    shutil.copy(inputs / "a.npy", inputs / "copy.npy")
    run(inputs, out)
    monkeypatch.delattr(identity.Snapshot, "take")
    assert not run(inputs, out).failures


def test_an_input_replaced_during_a_run_is_not_called_ok(run, inputs, out):
    path = write_recording(inputs / "long.npy", windows=600)
    replacement = [write_recording(inputs.parent / "other.npy", windows=600, seed=1)]

    def replace_it(progress):
        if progress.windows_scored and replacement:
            replacement.pop().replace(path)

    results = run(path, out, on_progress=replace_it, analyses="irreversibility")
    assert "changed while it was being read" in results.sources["error"][0]
    assert scored(run(path, out, analyses="irreversibility")) == 600


def test_a_file_name_that_is_not_utf_8(run, inputs, out):
    (inputs / "a.npy").rename(inputs / os.fsdecode(b"caf\xe9.npy"))
    (inputs / os.fsdecode(b"bad\xe9.npy")).write_bytes(b"?")
    for _ in range(2):
        results = run(inputs, out)
        assert (len(results.windows), len(results.failures)) == (12, 1)


@pytest.fixture
def server():
    """Its pages have no length and no ETag, and depend on `signal` and on `server.day`."""
    pytest.importorskip("aiohttp")

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            (signal,) = parse_qs(urlsplit(self.path).query)["signal"]
            values = np.random.default_rng([server.day, int(signal[-1])]).exponential(size=1000)
            self.wfile.write(pd.DataFrame({"x": values}).to_csv(index=False).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.day, server.url = 0, f"http://127.0.0.1:{server.server_port}/data.csv"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("key", ["appid", "code", "jwt"])
def test_queries_tell_inputs_apart_and_are_never_stored(key, server, run, out):
    def urls(secret):
        return [f"{server.url}?signal=eeg{number}&{key}={secret}" for number in (1, 2)]

    first = run(urls("hush-1"), out).windows
    renewed = run(urls("hush-2"), out)
    assert (len(first), len(renewed.windows), scored(renewed)) == (4, 4, 0)

    server.day = 1
    changed = run(urls("hush-2"), out)
    assert (len(changed.windows), scored(changed)) == (4, 4)
    records = (out / "run.json").read_text() + (out / "_timearrow/manifest.json").read_text()
    for text in (records, changed.sources.to_csv(), changed.windows.to_csv()):
        assert "hush" not in text
        assert "eeg1" not in text


def test_a_url_s_name_holds_no_credentials_and_outlasts_their_renewal():
    address = "https://ann:p@ss@example.org/a.csv"
    assert public_url(f"{address}?X-Amz-Signature=abc&token=t") == "https://example.org/a.csv"
    assert public_url(f"{address}?id=3&api_key=1") == public_url(f"{address}?api_key=2&id=3")
    assert public_url(f"{address}?code=USD") != public_url(f"{address}?code=EUR")
    assert public_url(f"{address}?code={'a' * 56}") == public_url(f"{address}?code={'b' * 56}")
    assert "hush" not in public_url(f"{address}?hush")
    assert public_url(f"{address}?token=A", True) != public_url(f"{address}?token=B", True)

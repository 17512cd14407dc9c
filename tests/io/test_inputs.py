import os
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fsspec
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io.identity import without_credentials
from timearrow.io.inputs import find_inputs

TABLE = pd.DataFrame({"x": noise(40)}).to_csv(index=False)


def names(inputs, root, **options):
    return [os.path.relpath(found.source, root) for found in find_inputs(inputs, **options)]


def test_a_folder_gives_its_data_files_once(tmp_path, save):
    wanted = ["a [1].CSV", "deep/b.edf", "deep/c.vhdr", "deep/d_raw.fif"]
    unwanted = ["README.txt", ".hidden.csv", "~$open.xlsx", "plot.png", "out/windows/0.parquet"]
    for name in (*wanted, *unwanted, "deep/c.eeg", "deep/c.dat", "deep/d_raw-1.fif"):
        save("", name)
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    (tmp_path / "link.csv").symlink_to(tmp_path / wanted[0])
    inputs = [tmp_path, tmp_path / wanted[0], f"{tmp_path}/deep/../*/*.edf", f"{tmp_path}/o*"]
    assert names(inputs[:3], tmp_path, exclude=tmp_path / "out") == wanted
    with pytest.raises(InputError, match="found no files"):
        find_inputs(inputs[3], exclude=tmp_path / "out")


def test_the_results_of_other_runs_are_no_inputs(tmp_path, save):
    for name in ("series/a.parquet", "old/run.json", "old/series/part-all.parquet"):
        save("", name)
    for named in (tmp_path, f"{tmp_path}/**/*.parquet"):
        assert names(named, tmp_path) == ["series/a.parquet"]


@pytest.mark.parametrize("name", ["absent.csv", "*.edf", "nosuch://bucket/x.csv"])
def test_what_matches_nothing_is_named(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=name.lstrip("*")):
        find_inputs(name)


def test_a_fingerprint_follows_the_file_and_its_side_files(save):
    path = save("1", "sub-1/sub-1_task-a_eeg.vhdr")
    seen = [find_inputs(path)[0].fingerprint]
    assert find_inputs(path.parent)[0].fingerprint == seen[0]
    for name in ("sub-1_task-a_eeg.vhdr", "sub-1_task-a_eeg.eeg", "sub-1_task-a_events.tsv"):
        save("22", f"sub-1/{name}")
        seen.append(find_inputs(path)[0].fingerprint)
    save("22", "sub-1/sub-1_task-b_events.tsv")
    assert find_inputs(path)[0].fingerprint == seen[-1]
    assert len(set(seen)) == 4


def test_data_in_memory_is_known_by_its_content():
    for make in (np.array, pd.Series, pd.DataFrame):
        first, again, other = (find_inputs(make(noise(50, seed=s)))[0] for s in (0, 0, 1))
        assert first == again
        assert first.fingerprint != other.fingerprint
    with pytest.raises(InputError, match="type dict"):
        find_inputs({"x": [1, 2]})


def test_urls(tmp_path):
    fsspec.filesystem("memory").pipe(f"{tmp_path}/a.csv", TABLE.encode())
    for url in (f"memory://{tmp_path}", f"memory://{tmp_path}/*.csv"):
        reading = read(url)
        reading.assert_values({"x": noise(40)})
        assert reading.places.source[0] == f"memory://{tmp_path}/a.csv"


def test_a_web_server_that_serves_no_ranges(tmp_path):
    pytest.importorskip("aiohttp")
    np.save(tmp_path / "x.npy", noise(40))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/x.npy"
        reading = read(f"{url}?token=secret")
        server.shutdown()
    reading.assert_values({"0": noise(40)})
    assert reading.places.source[0] == url


def test_a_source_holds_no_credentials():
    url = "https://ann:p@ss@example.org/a.csv?id=3&X-Amz-Signature=abc&token=t"
    assert without_credentials(url) == "https://example.org/a.csv?id=3"


@pytest.mark.parametrize(
    "suffix",
    [
        "edf",
        "bdf",
        "parquet",
        "feather",
        "xlsx",
        "npy",
        "npz",
        "mat",
        "tsf",
        "csv.gz",
        "zip",
        "fif",
        "vhdr",
        "set",
    ],
)
@pytest.mark.parametrize("content", [b"", b"\x00\xffjunk" * 200], ids=["empty", "junk"])
def test_a_damaged_file_is_an_input_error(save, suffix, content):
    with pytest.raises(InputError):
        read(save(content, f"x.{suffix}"))


def test_trouble_with_the_disk_is_not(save, monkeypatch):
    def fail(*args, **options):
        raise OSError(5, "Input/output error")

    monkeypatch.setattr("timearrow.io.files.File.open", fail)
    with pytest.raises(OSError, match="Input/output"):
        read(save(TABLE))

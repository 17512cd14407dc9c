import io
import os
import sys
from functools import partial
from glob import glob
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import fsspec
import mne
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from tests.io.test_recordings import raw_array
from timearrow import InputError
from timearrow.io.inputs import find_inputs

TABLE = pd.DataFrame({"x": noise(40)}).to_csv(index=False)


def names(inputs, root, **options):
    return [os.path.relpath(found.source, root) for found in find_inputs(inputs, **options)]


def test_a_folder_gives_its_data_files_once(tmp_path, save):
    wanted = ["a [1].CSV", "deep/b.edf", "deep/c.vhdr", "deep/d_raw.fif"]
    unwanted = ["README.txt", ".hidden.csv", "~$open.xlsx", "plot.png", "out/windows/0.parquet"]
    for name in (*wanted, *unwanted, "deep/c.eeg", "deep/c.dat"):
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
    with pytest.raises(InputError, match="type object"):
        find_inputs({"x": object()})


def test_an_iterator_is_many_inputs_unless_it_goes_through_one(save):
    path, arrays = save(TABLE), [noise(50), noise(60)]
    for many in (iter(arrays), map(np.sort, arrays), dict(enumerate(arrays)).values()):
        assert len(find_inputs(many)) == 2
    assert len(find_inputs(path.parent.glob("*.csv"))) == 1
    epochs = mne.make_fixed_length_epochs(raw_array(), 1, verbose="error")
    for one in (epochs, [epochs], epochs.copy().load_data()):
        assert [found.source[:7] for found in find_inputs(one)] == ["<Epochs"]
    with path.open() as lines, pd.read_csv(path, chunksize=10) as chunks:
        for one in (lines, chunks):
            with pytest.raises(InputError, match=f"type {type(one).__name__}"):
                find_inputs(one)


def test_a_folder_s_name_is_no_pattern(tmp_path, save, monkeypatch):
    for name in ("run[1]/a.npy", "run[1]/deep/b.npy", "run1/c.npy", "a::b/d.npy"):
        save("", name)
    assert names(f"{tmp_path}/run[1]/*.npy", tmp_path) == ["run[1]/a.npy"]
    assert names(f"{tmp_path}/run[0-9]/*.npy", tmp_path) == ["run1/c.npy"]
    assert names(f"{tmp_path}/a::b/*.npy", tmp_path) == ["a::b/d.npy"]
    monkeypatch.chdir(tmp_path / "run[1]")
    assert names("*.npy", tmp_path) == ["run[1]/a.npy"]
    assert names("**/*.npy", tmp_path) == ["run[1]/a.npy", "run[1]/deep/b.npy"]
    with pytest.raises(InputError, match="no such file"):
        find_inputs("c.npy")


@pytest.mark.parametrize("pattern", ["*.csv", "*/*.csv", "**/*.csv", "a/**/?.csv", "**/b/*.csv"])
def test_a_glob_finds_what_python_s_does(tmp_path, save, pattern):
    for name in ("x.csv", "a/y.csv", "a/b/z.csv", "a/b/long.csv", "b/w.csv", ".git/v.csv"):
        save("", name)
    expected = glob(pattern, root_dir=tmp_path, recursive=True)  # noqa: PTH207
    assert names(f"{tmp_path}/{pattern}", tmp_path) == sorted(expected)


@pytest.mark.parametrize("pattern", ["", "**/*.csv", "*/*.csv"])
def test_an_unreadable_folder_is_never_skipped(tmp_path, save, monkeypatch, pattern):
    save("", "open/a.csv")
    save("", "locked/b.csv")
    scandir = os.scandir

    def refuse(path):  # Modes do not bind root, who may be running the tests.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    with pytest.raises(InputError, match="locked: no permission"):
        find_inputs(f"{tmp_path}/{pattern}")


def test_inputs_in_the_output_folder_are_never_skipped_silently(tmp_path, save, caplog):
    save("", "s1/a.csv")
    save("", "s2/b.csv")
    for named in (tmp_path, f"{tmp_path}/*/*.csv"):
        with pytest.raises(InputError, match=r"output folder holds inputs \('b.csv'\)"):
            find_inputs(named, tmp_path / "s2")
    save("{}", "s2/run.json")
    assert names(tmp_path, tmp_path, exclude=tmp_path / "s2") == ["s1/a.csv"]
    assert "Passed over 'b.csv', in the output folder" in caplog.text


def test_files_that_are_passed_over_are_counted(tmp_path, save, caplog):
    for name in ("a.vhdr", "a.eeg", "b.nii.gz", "c.nii", "d.xyz", "README.md", "a-eve.fif"):
        save("", name)
    assert names(tmp_path, tmp_path) == ["a.vhdr"]
    assert caplog.messages == [
        f"Passed over 4 files in {tmp_path}: 2 NIfTI, 1 .xyz, 1 FIF with no recording."
    ]
    with pytest.raises(InputError, match="no files in a known format, only 1 NIfTI"):
        find_inputs(f"{tmp_path}/c*")


def test_what_describes_a_bids_recording_is_no_input(tmp_path, save):
    wanted = ["sub-1_task-a_atlas-x_timeseries.tsv", "sub-1_task-a_meg.fif"]
    others = ["acq-calibration_meg.dat", "acq-crosstalk_meg.fif", "aslcontext.tsv"]
    others += [f"task-a_{end}" for end in ("physioevents.tsv.gz", "events.tsv", "meg.json")]
    others += ["task-a_desc-confounds_timeseries.tsv"]
    paths = [save("", name) for name in (*wanted, *(f"sub-1_{name}" for name in others))]
    for named in (tmp_path, f"{tmp_path}/*", paths):
        assert names(named, tmp_path) == wanted
    assert names(paths[-1], tmp_path) == [paths[-1].name]


def test_a_wfdb_record_is_one_input_however_it_is_named(tmp_path, save):
    paths = [save("r 1 250 2\nr.dat 16\n", "r.hea"), save("", "r.dat"), save("", "r.atr")]
    assert names(tmp_path, tmp_path) == names(paths, tmp_path) == ["r.hea"]
    assert [side.name for side in find_inputs(paths[1])[0].sides] == ["r.hea"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("suffix", ["csv", "parquet", "npy"])
def test_a_name_that_is_not_utf_8(tmp_path, save, suffix):
    frame, stream = pd.DataFrame({"x": noise(40)}), io.BytesIO()
    np.save(stream, noise(40))
    content = {"csv": TABLE, "parquet": frame.to_parquet(), "npy": stream.getvalue()}[suffix]
    save(content, os.fsdecode(b"caf\xe9.") + suffix)
    places = read(tmp_path, name_pattern="{subject}").places
    assert places.source[0] == f"{tmp_path}/caf\\xe9.{suffix}"
    assert places.subject[0] == "caf\\xe9"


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

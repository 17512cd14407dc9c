"""Recordings as MNE and their formats define them: parts, projectors, pauses and onsets."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import edfio
import fsspec
import mne
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from tests.io.test_recordings import raw_array, write_edf
from timearrow import InputError
from timearrow.io.inputs import find_inputs

POINTS = 60_000


@pytest.fixture(autouse=True)
def _quiet():
    with mne.use_log_level("error"):
        yield


def save_split(path, **options):
    raw = mne.io.RawArray(noise(2, POINTS), mne.create_info(2, 1000, "eeg"))
    # MNE keeps a mebibyte free in each part.
    parts = raw.save(path, split_size=2**20 + 200_000, **options)
    assert len(parts) == 3
    return parts


@pytest.mark.parametrize(("name", "naming"), [("rest.fif", "neuromag"), ("sub-1_meg.fif", "bids")])
def test_a_split_recording_is_one_input(tmp_path, name, naming):
    parts = save_split(tmp_path / name, split_naming=naming)
    for part in parts:
        fsspec.filesystem("memory").pipe(str(part), part.read_bytes())
    for named in (tmp_path, parts, parts[0], f"memory://{parts[0]}"):
        assert read(named, window=20_000).series.points.tolist() == [POINTS] * 2
    before = find_inputs(tmp_path)
    parts[2].write_bytes(parts[2].read_bytes() + b"\0")
    assert find_inputs(tmp_path) != before
    parts[2].unlink()
    with pytest.raises(InputError, match=f"its next part, {parts[2].name}, is missing"):
        read(tmp_path)


def test_parts_are_known_by_what_they_say_and_not_by_their_names(tmp_path):
    for name in ("rest.fif", "rest-1.fif", "rest-2.fif"):
        raw_array().save(tmp_path / name)
    save_split(tmp_path / "task.fif")[0].rename(tmp_path / "moved.fif")
    found = [each.file.name for each in find_inputs(tmp_path)]
    assert found == ["moved.fif", "rest-1.fif", "rest-2.fif", "rest.fif"]


def test_parts_are_fetched_from_a_web_server(tmp_path):
    pytest.importorskip("aiohttp")
    save_split(tmp_path / "rest.fif")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        reading = read(f"http://127.0.0.1:{server.server_port}/rest.fif?token=t", window=20_000)
        server.shutdown()
    assert reading.series.points.tolist() == [POINTS] * 2


def test_a_maxshield_recording_is_read_with_a_note(tmp_path):
    raw = raw_array()
    with raw.info._unlock():
        raw.info["maxshield"] = True
    raw.save(tmp_path / "x_raw.fif")
    with pytest.raises(ValueError, match="Active Shielding"):
        mne.io.read_raw_fif(tmp_path / "x_raw.fif")
    assert "MaxShield" in read(tmp_path).notes


def test_pending_projectors_are_applied(tmp_path):
    raw = raw_array()
    raw.info["bads"] = ["b"]
    plain = find_inputs(raw)
    raw.set_eeg_reference(projection=True).save(tmp_path / "x_raw.fif", fmt="double")
    assert find_inputs(raw) != plain
    epochs = mne.make_fixed_length_epochs(raw, 10, proj=False)
    expected = raw.copy().apply_proj().get_data([0, 2])
    for input in (raw, epochs, tmp_path):
        reading = read(input)
        np.testing.assert_allclose(list(reading.values.values()), expected, atol=1e-12)
        assert "Applied the projectors" in reading.notes
    assert not raw.proj
    np.testing.assert_array_equal(raw.get_data(), raw_array().get_data())


def test_an_annotation_of_one_channel_marks_no_other(tmp_path):
    raw = raw_array().set_annotations(mne.Annotations([1], [2], ["BAD_pop"]))
    everywhere = find_inputs(raw)
    raw.set_annotations(mne.Annotations([1], [2], ["BAD_pop"], ch_names=[["b"]]))
    assert find_inputs(raw) != everywhere
    edf = write_edf(tmp_path / "x.edf", [(1, 2, "BAD_pop@@b")], [("a", 100), ("b", 100)])
    for reading in (read(raw), read(edf)):
        assert reading.spans("a") == [(0, 1000)]
        assert reading.spans("b") == [(0, 100), (300, 700)]


def test_raw_and_epochs_give_a_sample_the_same_onset():
    raw = raw_array().crop(2)
    events = mne.find_events(raw, initial_event=True)
    epochs = mne.Epochs(raw, events, None, 0, 0.99, None, preload=True)
    assert read(epochs, series="a").places.onset.tolist() == [5, 10]
    assert read(raw, events="5", series="a").places.onset.tolist() == [5, 10]


def test_a_pause_in_biosemi_s_status_ends_a_segment(tmp_path):
    codes = np.full(1000, 2.0**20)
    codes[[*range(100), *range(400, 500)]] += 2**16
    codes[700:705] += 3
    status = edfio.BdfSignal(codes, 100, label="Status", physical_range=(-(2**23), 2**23 - 1))
    edfio.Bdf([edfio.BdfSignal(noise(1000), 100, label="Cz"), status]).write(tmp_path / "x.bdf")
    for input in (tmp_path, mne.io.read_raw_bdf(tmp_path / "x.bdf")):
        assert read(input).spans() == [(0, 400), (400, 600)]
        assert read(input, events="3").spans() == [(700, 300)]


def test_metadata_label_the_windows_of_their_epoch():
    epochs = mne.make_fixed_length_epochs(raw_array(), 3, preload=True)
    plain = find_inputs(epochs)
    epochs.metadata = pd.DataFrame({"hit": [True, False, True], "load": [2, np.nan, 4]})
    assert find_inputs(epochs) != plain
    labels = [dict(pairs) for pairs in read(epochs[1:], series="a").places.labels]
    assert labels == [{"hit": "False"}, {"hit": "True", "load": "4"}]


@pytest.mark.filterwarnings("ignore:This filename")
def test_a_fif_file_is_known_by_what_it_holds(tmp_path):
    epochs = mne.make_fixed_length_epochs(raw_array(), 1, preload=True)
    epochs.save(tmp_path / "trials.fif")
    assert read(tmp_path / "trials.fif").spans() == read(epochs).spans()
    epochs.average().save(tmp_path / "mean.fif")
    with pytest.raises(InputError, match="neither a continuous recording nor epochs"):
        read(tmp_path / "mean.fif")

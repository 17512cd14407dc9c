"""EDF and BDF against edfio, and the other recordings against MNE."""

import sys
from datetime import date, time

import edfio
import fsspec
import mne
import numpy as np
import pandas as pd
import pytest

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io.recordings import edf_records

CHANNELS = (("Cz", 100), ("Resp", 10), ("Cz", 100), ("Status", 100))


def write_edf(path, annotations=(), channels=CHANNELS):
    file, signal = (
        (edfio.Bdf, edfio.BdfSignal) if path.suffix == ".bdf" else (edfio.Edf, edfio.EdfSignal)
    )
    signals = [
        signal(
            noise(10 * rate, seed=i),
            rate,
            label=label,
            physical_dimension="uV",
            prefiltering="LP:40Hz",
        )
        for i, (label, rate) in enumerate(channels)
    ]
    recording = file(
        signals,
        recording=edfio.Recording(startdate=date(2021, 3, 4)),
        starttime=time(9, 30),
        annotations=[edfio.EdfAnnotation(*item) for item in annotations],
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    recording.write(path)
    return path


def raw_array():
    info = mne.create_info(["a", "b", "c", "STI 014"], 100, ["eeg", "eeg", "eeg", "stim"])
    values = noise(4, 1000) * 1e-5
    values[3] = np.isin(np.arange(1000), [200, 201, 700]) * 5
    return mne.io.RawArray(values, info, first_samp=300, verbose="error")


@pytest.mark.parametrize("name", ["x.edf", "x.bdf"])
def test_channels_match_edfio_at_their_own_rates(tmp_path, name):
    path = write_edf(tmp_path / name)
    signals = (edfio.read_bdf if name == "x.bdf" else edfio.read_edf)(path).signals
    reading = read(path, window="3s", step="2.5s", task_points=300)
    for name, signal in zip(["Cz-0", "Resp", "Cz-1"], signals, strict=False):
        np.testing.assert_allclose(reading.values[name], signal.data, atol=1e-12)
    assert reading.series.rate.to_dict() == {"Cz-0": 100, "Resp": 10, "Cz-1": 100}
    assert reading.series.loc["Resp", ["unit", "declared_filter"]].tolist() == ["uV", "LP:40Hz"]
    assert reading.spans("Resp") == [(0, 30), (25, 30), (50, 30)]
    assert reading.places.time[1] == pd.Timestamp("2021-03-04 09:30:02.5")
    np.testing.assert_allclose(reading.windows[2], signals[0].data[500:800], atol=1e-12)


@pytest.mark.parametrize("name", ["x.edf", "x.bdf"])
def test_a_remote_recording_is_regrouped_without_change(tmp_path, monkeypatch, name):
    path = write_edf(tmp_path / name, [(2, 3, "T0")])
    expected = read(path, window=70, events="T0")
    monkeypatch.setattr(edf_records, "_VIEW_BYTES", 700)
    fsspec.filesystem("memory").pipe(str(path), path.read_bytes())
    remote = read(f"memory://{path}", window=70, events="T0", task_points=100)
    remote.assert_values(expected.values)
    np.testing.assert_array_equal(np.concatenate(remote.windows), np.concatenate(expected.windows))


def test_no_window_spans_a_gap(tmp_path):
    path = write_edf(tmp_path / "x.edf")
    content = path.read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in range(8, 3, -1):  # records 4 to 8 come a second late, and 9 is cut off
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 1), 1)
    path.write_bytes(content[:-3])
    reading = read(path)
    assert reading.spans() == [(0, 400), (400, 500)]
    assert reading.places.onset[:2].tolist() == [0, 5]
    assert "9 whole records of the 10" in reading.notes
    assert "1 s are missing" in reading.notes
    assert read(path, gaps="join").spans() == [(0, 900)]


def test_bad_annotations_and_joins_end_segments(tmp_path):
    marks = [(2, 1, "BAD_blink"), (6, 0, "EDGE boundary"), (7, 1, "badminton")]
    reading = read(write_edf(tmp_path / "x.edf", marks))
    assert reading.spans() == [(0, 200), (300, 300), (600, 400)]
    assert reading.spans("Resp") == [(0, 20), (30, 30), (60, 40)]


def test_windows_lie_inside_one_event(tmp_path):
    marks = [(0, 2.3, "T0"), (2.3, 3, "T1"), (5.3, 1, "T2"), (6.3, None, "T0"), (9, None, "end")]
    path = write_edf(tmp_path / "x.edf", marks)
    places = read(path, window="1s", events="T0=rest,T1=task", series="cz-0").places
    assert places.start.tolist() == [0, 100, 230, 330, 430, 630, 730]
    assert places.condition.tolist() == ["rest"] * 2 + ["task"] * 3 + ["rest"] * 2
    assert places.trial.tolist() == [0, 0, 1, 1, 1, 3, 3]
    with pytest.raises(InputError, match="no event matches --events 'T9'; it has 'T0', 'T1'"):
        read(write_edf(path, marks, CHANNELS[:1]), events="T9")


def test_events_from_a_trigger_channel(tmp_path):
    codes = np.isin(np.arange(1000), [200, 201, 700]) * 5.0
    status = edfio.EdfSignal(codes, 100, label="Status", physical_range=(-32768, 32767))
    edfio.Edf([edfio.EdfSignal(noise(500), 50, label="Cz"), status]).write(tmp_path / "x.edf")
    assert read(tmp_path / "x.edf", events="5=go").spans() == [(100, 250), (350, 150)]


def test_a_bids_tree(tmp_path, save):
    stem = "sub-01/ses-a/eeg/sub-01_ses-a_task-rest_run-02"
    write_edf(tmp_path / f"{stem}_eeg.edf", channels=[("Cz", 100), ("Pz", 100), ("DC1", 100)])
    save(
        "name\ttype\tstatus\nCz\tEEG\tgood\nPz\tEEG\tbad\nDC1\tTRIG\tn/a\n", f"{stem}_channels.tsv"
    )
    save("onset\tduration\ttrial_type\n1\t2\topen\n4\tn/a\tshut\n", "task-rest_events.tsv")
    for name in ("participants.tsv", "sub-01/sub-01_scans.tsv", "derivatives/x.csv"):
        save("a\tb\n1\t2\n", name)
    save("{}", "dataset_description.json")
    places = read(tmp_path, events="open,shut").places
    columns = ["series", "subject", "session", "task", "run", "condition", "start", "length"]
    assert places[columns].to_numpy().tolist() == [
        ["Cz", "01", "a", "rest", "02", "open", 100, 200],
        ["Cz", "01", "a", "rest", "02", "shut", 400, 600],
    ]


@pytest.mark.parametrize("name", ["x_raw.fif", "x_raw.fif.gz", "x.vhdr", "x.set"])
def test_formats_through_mne(tmp_path, name):
    raw = raw_array().pick("eeg")
    if ".fif" in name:
        raw.save(tmp_path / name, verbose="error")
    else:
        pytest.importorskip("pybv" if name == "x.vhdr" else "eeglabio")
        raw.export(tmp_path / name, verbose="error")
    reading = read(tmp_path)
    np.testing.assert_allclose(list(reading.values.values()), raw.get_data(), atol=1e-10)
    assert reading.spans() == [(0, 1000)]


def test_without_mne_the_message_says_how_to_get_it(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "mne", None)
    with pytest.raises(InputError, match=r"pip install mne"):
        read(save("", "x.vhdr"))


@pytest.mark.parametrize("date", [None, 1e9])
def test_mne_raw(date):
    raw = raw_array().set_meas_date(date)
    raw.info["bads"] = ["b"]
    raw.set_annotations(mne.Annotations([1], [0.5], ["BAD_x"]))
    joined = mne.concatenate_raws([raw.copy(), raw.copy()], verbose="error")
    reading = read(joined)
    reading.assert_values(dict(zip("ac", joined.get_data([0, 2]), strict=True)))
    assert reading.spans() == [(0, 100), (150, 850), (1000, 100), (1150, 850)]
    assert read(raw, events="5").spans() == [(200, 500), (700, 300)]


def test_mne_epochs_are_never_joined():
    events = np.array([[400, 0, 1], [450, 0, 2], [900, 0, 1]])
    epochs = mne.Epochs(
        raw_array(), events, {"left": 1, "right": 2}, 0, 0.99, None, verbose="error"
    )
    reading = read(epochs, gaps="join", window=60)
    np.testing.assert_array_equal(reading.windows[:3], epochs.get_data()[:, 0, :60])
    assert reading.places.condition[:3].tolist() == ["left", "right", "left"]
    assert reading.places.onset[:3].tolist() == [4, 4.5, 9]
    assert read(epochs, events="left=go", series="a").places.trial.tolist() == [0, 2]

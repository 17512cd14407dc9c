"""WFDB, XDF, NWB and sound files."""

import gzip
import struct
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pynwb
import pytest
import soundfile
import wfdb
from scipy.io import wavfile

from tests.io.reading import noise, read
from timearrow.io.recordings import stamps, wfdb_record


def conditions(reading, series):
    own = reading.places[reading.places.series == series]
    return list(zip(own.condition, own.start, own.length, strict=True))


@pytest.mark.parametrize("dtype", ["i2", "i4", "f4"])
def test_wav_keeps_its_stored_values(tmp_path, dtype):
    values = (noise(300, 2) * (1e8 if dtype == "i4" else 1000)).astype(dtype)
    wavfile.write(tmp_path / "x.wav", 4000, values)
    reading = read(tmp_path / "x.wav", window="25ms")
    reading.assert_values({"0": values[:, 0], "1": values[:, 1]})
    assert sorted(set(reading.places.onset)) == [0, 0.025, 0.05]


def test_flac_of_24_bits(tmp_path):
    values = (noise(300) * 1e6).astype("i4")
    soundfile.write(tmp_path / "x.flac", values << 8, 8000, "PCM_24")
    read(tmp_path / "x.flac").assert_values({"0": values})


def write_record(folder, name, signals, names, fmt="16", **fields):
    count = len(names)
    fields |= {"fmt": [fmt] * count, "adc_gain": [200] * count, "baseline": [10] * count}
    wfdb.wrsamp(name, 100, ["mV"] * count, names, signals.T, write_dir=str(folder), **fields)


def millivolts(*shape):
    return np.rint(noise(*shape) * 200) / 200


@pytest.mark.parametrize("fmt", ["16", "212", "516"])
def test_wfdb_in_physical_units_with_invalid_samples(tmp_path, monkeypatch, fmt):
    monkeypatch.setattr(wfdb_record, "block_length", lambda _: 77)
    signals, began = millivolts(2, 300), datetime(2020, 5, 6, 7, 8, 9)
    signals[0, 100] = np.nan
    write_record(tmp_path, "r", signals, ["MLII", "V5"], fmt, base_datetime=began)
    reading = read(tmp_path)
    reading.assert_values({"MLII": signals[0], "V5": signals[1]})
    assert reading.spans() == [(0, 100), (101, 199)]
    assert (reading.places.time.min(), set(reading.series.unit)) == (began, {"mV"})
    assert set(reading.series.type) == {"ecg"}


def test_wfdb_signals_keep_their_own_rates_and_share_the_events(save):
    frames = (noise(200, 3) * 100).astype("<i2")
    save(frames.tobytes(), "other.dat")
    lines = ["r 2 50", "other.dat 16x2 1/mV 16 0 0 0 0 ECG", "other.dat 16 1/l 16 0 0 0 0 Flow"]
    header = save("\n".join(lines).replace("50", "50 200", 1), "r.hea")
    marks = {"symbol": ["+", "N", "N", "+", "V"], "aux_note": ["(SBR", "", "", "(AFIB", ""]}
    wfdb.wrann("r", "atr", np.array([0, 20, 60, 120, 150]), write_dir=str(header.parent), **marks)
    reading = read(header, events="SBR,AFIB")
    reading.assert_values({"ECG": frames[:, :2].ravel(), "Flow": frames[:, 2]})
    assert reading.series.rate.tolist() == [100, 50]
    assert conditions(reading, "ECG") == [("SBR", 0, 240), ("AFIB", 240, 160)]
    assert conditions(reading, "Flow") == [("SBR", 0, 120), ("AFIB", 120, 80)]
    assert conditions(read(header, events="atr/N"), "Flow") == [("atr/N", 20, 130)]
    named = read(header, events_file=save("onset,duration,label\n1,2,rest\n"))
    assert conditions(named, "ECG") == [("rest", 100, 200)]
    assert conditions(named, "Flow") == [("rest", 50, 100)]


def test_wfdb_beats_are_not_mistaken_for_labels_of_the_same_letter(tmp_path):
    wfdb.wrsamp("a", 100, ["mV"], ["ECG"], p_signal=noise(900, 1), fmt=["16"], write_dir=tmp_path)
    wfdb.wrann("a", "apn", np.array([1, 300, 600]), ["N", "A", "N"], write_dir=tmp_path)
    wfdb.wrann("a", "qrs", np.arange(10, 900, 80), ["N"] * 12, write_dir=tmp_path)
    found = conditions(read(tmp_path / "a.hea", events="N=normal,A=apnoea"), "ECG")
    assert sorted(found) == [("apnoea", 300, 300), ("normal", 1, 299), ("normal", 600, 300)]


def test_wfdb_segments_with_a_gap_and_changing_signals(tmp_path, save, monkeypatch):
    monkeypatch.setattr(wfdb_record, "block_length", lambda _: 40)
    signals = millivolts(2, 250)
    write_record(tmp_path, "r_1", signals[:, :100], ["II", "ABP"])
    write_record(tmp_path, "r_2", signals[1:, 150:], ["ABP"])
    save("r_0 2 100 0\n~ 0 200/mV 16 0 0 0 0 II\n~ 0 200/mV 16 0 0 0 0 ABP\n", "r_0.hea")
    header = save("r/4 2 100 250\nr_0 0\nr_1 100\n~ 50\nr_2 100\n", "r.hea")
    signals[0, 100:] = signals[1, 100:150] = np.nan
    read(header).assert_values({"II": signals[0], "ABP": signals[1]})


def xdf_chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def xdf_stream(number, name, kind, rate, times, rows, labels=(), offset=0.0):
    is_text, key = isinstance(rows[0], str), struct.pack("<I", number)
    channels = "".join(f"<channel><label>{x}</label><unit>uV</unit></channel>" for x in labels)
    fields = {"name": name, "type": kind, "nominal_srate": rate}
    fields["channel_count"] = 1 if is_text else len(rows[0])
    fields["channel_format"] = "string" if is_text else "double64"
    fields["desc"] = f"<channels>{channels}</channels>"
    header = "".join(f"<{tag}>{text}</{tag}>" for tag, text in fields.items())
    samples = b"".join(
        struct.pack("<Bd", 8, time - offset)
        + (bytes([1, len(row)]) + row.encode() if is_text else row.tobytes())
        for time, row in zip(times, rows, strict=True)
    )
    return (
        xdf_chunk(2, key + f"<info>{header}</info>".encode())
        + xdf_chunk(3, key + struct.pack("<BI", 4, len(times)) + samples)
        + xdf_chunk(4, key + struct.pack("<dd", times[0] - offset, offset))
    )


@pytest.mark.parametrize("name", ["x.xdf", "x.xdfz"])
def test_xdf_streams_have_their_own_clocks_gaps_and_types(save, name):
    eeg, skin = noise(900, 3), noise(160, 1)
    content = b"XDF:" + b"".join(
        [
            xdf_stream(
                1,
                "amp",
                "EEG",
                100,
                50 + np.r_[:400, 500:1000] / 100,
                eeg,
                ["Cz", "ECG", "Trigger"],
            ),
            xdf_stream(2, "skin", "GSR", 20, 52 + np.arange(160) / 20, skin, offset=7000.0),
            xdf_stream(3, "cues", "Markers", 0, [51, 56], ["rest", "task"]),
            xdf_stream(4, "mouse", "Position", 0, 50 + abs(noise(40)).cumsum(), noise(40, 2)),
        ]
    )
    path = save(gzip.compress(content) if name == "x.xdfz" else content, name)
    reading = read(path, events="rest,task")
    reading.assert_values({"amp/Cz": eeg[:, 0], "amp/ECG": eeg[:, 1], "skin": skin[:, 0]})
    assert reading.series.type.tolist() == ["eeg", "ecg", "gsr"]
    assert reading.series.rate.tolist() == [100, 100, 20]
    assert conditions(reading, "amp/Cz") == [
        ("rest", 100, 300),
        ("rest", 400, 100),
        ("task", 500, 400),
    ]
    assert conditions(reading, "skin") == [("rest", 0, 80), ("task", 80, 80)]
    assert reading.places.onset[reading.places.series == "skin"].tolist() == pytest.approx([2, 6])
    assert "'mouse'" in reading.notes


def test_a_cut_off_xdf_file_gives_its_whole_chunks(save):
    whole = xdf_stream(1, "amp", "EEG", 100, np.arange(90) / 100, noise(90, 1))
    cut = xdf_stream(2, "other", "EEG", 100, np.arange(90) / 100, noise(90, 1))[:-500]
    reading = read(save(b"XDF:" + whole + cut, "x.xdf"))
    reading.assert_values({"amp": noise(90)})
    assert "cut off" in reading.notes


@pytest.mark.parametrize("packet", [1, 12, 32])
@pytest.mark.parametrize("seed", range(3))
def test_jitter_and_stalls_are_not_gaps_but_lost_packets_are(monkeypatch, packet, seed):
    monkeypatch.setattr(stamps, "_BLOCK", 9600)
    rng = np.random.default_rng(seed)
    true = np.r_[:9600, 9696:48_096] / 255.9
    late = rng.uniform(0, 0.04, len(true) // packet).repeat(packet)
    late[20_000:20_100] += np.linspace(0.39, 0, 100)
    timing = stamps.timing_of(1000 + true + late, 256)
    assert timing.starts.tolist() == [0, 9600]
    assert timing.rate == pytest.approx(255.9, abs=0.02)


def test_exact_stamps_show_every_gap():
    times = (np.arange(40)[:, None] * 51 + np.arange(50)).ravel() / 30
    timing = stamps.timing_of(times)
    assert (timing.rate, timing.starts.tolist()) == (30, list(range(0, 2000, 50)))


def test_nwb_series_electrodes_and_intervals(tmp_path):
    began = datetime(2022, 3, 4, 5, tzinfo=UTC)
    nwb = pynwb.NWBFile("test", "id", began, subject=pynwb.file.Subject(subject_id="m1"))
    group = nwb.create_electrode_group("shank", "", "CA1", nwb.create_device("probe"))
    for location in ("CA1", "CA3", "DG"):
        nwb.add_electrode(group=group, location=location)
    counts, speed = (noise(1000, 2) * 100).astype("i2"), noise(150)
    region = nwb.create_electrode_table_region([2, 0], "")
    scaling = {"conversion": 1e-6, "channel_conversion": [1.0, 2.0], "offset": 0.5}
    nwb.add_acquisition(
        pynwb.ecephys.ElectricalSeries(
            name="lfp", data=counts, electrodes=region, rate=100.0, **scaling
        )
    )
    times = np.r_[20:100, 120:190] / 20
    nwb.create_processing_module("behavior", "").add(
        pynwb.TimeSeries(name="speed", data=speed, unit="cm/s", timestamps=times)
    )
    nwb.add_acquisition(
        pynwb.TimeSeries(
            name="licks", data=noise(50), unit="V", timestamps=(noise(50) ** 2).cumsum()
        )
    )
    nwb.add_stimulus(pynwb.TimeSeries(name="tone", data=noise(99), unit="V", rate=10.0))
    nwb.add_trial_column("side", "")
    nwb.add_trial(0.0, 4.0, side="left")
    nwb.add_trial(6.0, 9.0, side="right")
    nwb.add_epoch(2.0, 4.0, ["sleep"])
    nwb.add_invalid_time_interval(8.0, 10.0)
    with pynwb.NWBHDF5IO(tmp_path / "x.nwb", "w") as writer:
        writer.write(nwb)

    reading = read(tmp_path / "x.nwb", events="left,right", event_column="side")
    volts = counts * [1e-6, 2e-6] + 0.5
    reading.assert_values({"lfp/2": volts[:, 0], "lfp/0": volts[:, 1], "speed": speed})
    assert reading.series.type.tolist() == ["seeg", "seeg", "misc"]
    assert dict(reading.series.labels["lfp/2"]) == {"location": "DG", "group_name": "shank"}
    assert conditions(reading, "lfp/2") == [("left", 0, 400), ("right", 600, 200)]
    assert conditions(reading, "speed") == [("left", 0, 60), ("right", 80, 40)]
    assert reading.places.time.max() == pd.Timestamp("2022-03-04 05:00:06")
    assert "'licks'" in reading.notes
    asleep = read(tmp_path / "x.nwb", events="sleep", series="speed")
    assert conditions(asleep, "speed") == [("sleep", 20, 40)]

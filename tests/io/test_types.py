"""Each series' type, from MNE, from channels.tsv or from its label."""

import mne
import numpy as np
import pandas as pd
import pytest

import timearrow
from tests.io.reading import noise, read
from tests.io.test_recordings import write_edf
from timearrow import InputError, SettingsError
from timearrow.io.channels.labels import types_from_labels


def typed(text):
    pairs = [item.rsplit("=", 1) for item in text.split(",")]
    return [label for label, _ in pairs], [kind for _, kind in pairs]


@pytest.mark.parametrize(
    "text",
    [
        "EEG Fp1=eeg,EEG A2-A1=eeg,ECG ECG=ecg",
        "Fc5.=eeg,Cz..=eeg,Iz..=eeg,Nose=eeg",
        "A1=eeg,B7=eeg,C3=eeg,E1=eeg,E3=eeg,H16=eeg,EXG1=misc,Ergo-Left=misc,GSR1=gsr,Plet=bio",
        "E1=eeg,E2=eeg,E3=eeg,E128=eeg,EKG=ecg",
        "Ch1=eeg,Ch2=eeg,HEOG=eog",
        "EEG FP1-REF=eeg,EEG 26-REF=eeg,EEG EKG1-REF=ecg,EEG LOC-REF=eog,PHOTIC-REF=misc",
        "C3-M2=eeg,O1M2=eeg,E1-M2=eog,Chin1-Chin2=emg,Thor=resp,SaO2=bio,Position=misc",
        "MLII=ecg,V5=ecg,aVR=ecg,I=ecg,ABP=bio,RESP=resp",
        "squarewave=misc,ECG=ecg",
    ],
)
def test_a_recording_s_labels(text):
    labels, types = typed(text)
    count = len(labels)
    assert types_from_labels(labels, ["uV"] * count, [256] * count, is_recording=True) == types


def test_an_unknown_channel_joins_the_cap_only_with_its_rate_and_unit():
    labels, units = ["Cz", "Q1", "Q2", "Q3", "T1"], ["uV", "uV", "uV", "mmHg", "degC"]
    types = types_from_labels(labels, units, [256, 256, 32, 256, 256], is_recording=True)
    assert types == ["eeg", "eeg", "misc", "misc", "misc"]


@pytest.mark.parametrize(
    "text",
    [
        "TP9=eeg,AF7=eeg,AF8=eeg,TP10=eeg,Right AUX=misc",
        "RAW_TP9=eeg,RAW_AF7=eeg,RAW_AF8=eeg,Delta_TP9=misc,Gyro_X=misc",
        "EXG Channel 0=eeg,EXG Channel 1=eeg,Accel Channel 0=misc",
        "EEG.AF3=eeg,EEG.Battery=misc",
        "C3=eeg,C4=eeg,ECG=ecg",
        "C3=eeg,C4=eeg",
        "ecg=ecg,resp=resp,x=misc",
    ],
)
def test_a_physiological_table_s_labels(text):
    labels, types = typed(text)
    unknown = [None] * len(labels)
    assert types_from_labels(labels, unknown, unknown, is_recording=False) == types


@pytest.mark.parametrize(
    "labels",
    [
        "flow,precipitation,temperature",
        "T1,T2,P1,P2,flow",
        "O2,O3,CO2,NO2,temp",
        "Fx,Fy,Fz",
        "F1,F2,F3,F4,target",
        "AAPL,EOG,DBS,MSFT,XOM,CZ,IBM,GE",
    ],
)
def test_other_tables_have_no_types(labels):
    labels = labels.split(",")
    unknown = [None] * len(labels)
    assert set(types_from_labels(labels, unknown, unknown, is_recording=False)) == {"misc"}


def test_a_long_table_s_columns_are_typed():
    frame = pd.DataFrame(noise(80, 3), columns=["Cz", "Pz", "ECG"])
    series = read(frame.assign(subject=np.repeat(["a", "b"], 40))).series
    assert series.type[["a/Cz", "b/Pz", "b/ECG"]].tolist() == ["eeg", "eeg", "ecg"]


def test_channels_tsv_knows_better_than_a_label(tmp_path, save):
    names = ["Cz", "X1", "X2", "ECG", "HLC1"]
    path = write_edf(tmp_path / "sub-1_eeg.edf", channels=[(name, 100) for name in names])
    save("name\ttype\nCz\tEEG\nX1\tVEOG\nX2\tn/a\nECG\tEEG\n", "sub-1_channels.tsv")
    series = read(path).series
    assert series.type.to_dict() == {"Cz": "eeg", "X1": "eog", "X2": "eeg", "ECG": "ecg"}
    assert series.in_input_result.tolist() == [True, False, True, False]


def test_what_describes_the_instrument_is_left_out():
    kinds = {"a": "mag", "b": "grad", "c": "ref_meg", "d": "chpi", "e": "gof", "f": "syst"}
    kinds |= {"HLC0011-4408": "misc", "SCLK01-177": "misc", "EKG": "eeg", "g": "eeg", "h": "misc"}
    info = mne.create_info(list(kinds), 100, list(kinds.values()))
    reading = read(mne.io.RawArray(noise(len(kinds), 100), info, verbose="error"))
    expected = {"a": "mag", "b": "grad", "EKG": "ecg", "g": "eeg", "h": "misc"}
    assert reading.series.type.to_dict() == expected
    assert "'c', 'd', 'e', 'f', 'HLC0011-4408', 'SCLK01-177'" in reading.notes


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("eeg/eegmat_Subject00_2.edf", {"eeg": 20, "ecg": 1}),
        ("eeg/eegmmidb_S001R04.edf", {"eeg": 64}),
        ("eeg/mne_biosemi_512hz.edf", {"eeg": 136, "misc": 2}),
        ("eeg/sleepedf_short_psg.edf", {"eeg": 2, "eog": 1, "resp": 1, "emg": 1, "temperature": 1}),
        ("eeg/muse_p300_s1.csv", {"eeg": 4, "misc": 1}),
        ("wild/bdf_status_channel.bdf", {"eeg": 66, "eog": 3, "misc": 3}),
    ],
)
def test_real_recordings(data, name, counts):
    assert read(data / name).series.type.value_counts().to_dict() == counts
    if name.endswith("df") and "sleep" not in name:
        raw = mne.io.read_raw(data / name, verbose="error")
        assert read(raw).series.type.value_counts().to_dict() == counts


def test_types_choose_the_series():
    info = mne.create_info(list("abcde"), 100, ["mag", "grad", "eeg", "ecg", "ref_meg"])
    raw = mne.io.RawArray(noise(5, 100), info, verbose="error")
    for types, names in (("eeg,mag", "ac"), (["MEG"], "ab"), ("ref_meg", "e")):
        assert read(raw, types=types).series.index.tolist() == list(names)
    with pytest.raises(InputError, match="no series is of --types 'eog'; they are of type 'ecg'"):
        read(raw, types="eog")
    with pytest.raises(SettingsError, match="give types from meg, eeg"):
        read(raw, types="brain")


@pytest.mark.parametrize("form", ["table", "epochs"])
def test_an_input_is_pooled_over_its_brain_channels(tmp_path, form):
    names, values = ["Fz", "Cz", "Pz", "ECG"], noise(4, 6000)
    values[3] = values[3] / 20 + np.arange(6000) % 37 / 37
    data = pd.DataFrame(values.T, columns=names)
    if form == "epochs":
        trials = values.reshape(4, -1, 200).swapaxes(0, 1)
        data = mne.EpochsArray(trials, mne.create_info(names, 50, "eeg"), verbose="error")
    options = {"window": 200, "analyses": "irreversibility", "scheduler": "synchronous"}
    whole = timearrow.run(data, tmp_path / "whole", **options)
    brain = timearrow.run(data, tmp_path / "brain", types="eeg", **options)
    assert whole.series.set_index("series").p_irreversible["ECG"] < 0.001
    pooled = ["p_irreversible", "irreversibility"]
    np.testing.assert_allclose(whole.sources[pooled], brain.sources[pooled])
    assert (len(whole.series), len(brain.series)) == (4, 3)
    assert "takes only its brain channels, and leaves out 'ECG'." in str(whole)
    assert "brain channels" not in str(brain)

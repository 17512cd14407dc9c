"""What MATLAB users keep in MAT files, in the old layout and in HDF5."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from tests.io.reading import noise, read
from timearrow import InputError


def cell(*items):
    cells = np.empty(len(items), object)
    for index, item in enumerate(items):
        cells[index] = item
    return cells


def put(group, name, value):
    """As MATLAB stores each class in version 7.3."""
    if isinstance(value, dict):
        item, kind = group.create_group(name), "struct"
        for key, field in value.items():
            put(item, key, field)
    elif isinstance(value, np.recarray):
        item, kind = group.create_group(name), "struct"
        for key in value.dtype.names:
            del put(item, key, value[key]).attrs["MATLAB_class"]
    elif sparse.issparse(value):
        item, kind = group.create_group(name), "double"
        item.update({"data": value.data, "ir": value.indices, "jc": value.indptr})
        item.attrs["MATLAB_sparse"] = value.shape[0]
    elif isinstance(value, str):
        codes = np.array([[ord(letter)] for letter in value], "u2")
        item, kind = group.create_dataset(name, data=codes), "char"
    elif np.asarray(value).dtype == object:
        store = group.file.require_group("#refs#")
        references = [[put(store, f"{len(store)}", inner).ref] for inner in value]
        item, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
    else:
        item, kind = group.create_dataset(name, data=np.atleast_2d(value).T), "double"
    item.attrs["MATLAB_class"] = np.bytes_(kind)
    return item


@pytest.fixture(params=["7", "7.3"])
def mat(request, tmp_path):
    def write(**variables):
        path = tmp_path / "x.mat"
        if request.param == "7":
            savemat(path, variables)
            return path
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, value in variables.items():
                put(file, name, value)
        with path.open("r+b") as stream:
            stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
        return path

    return write


def test_cells_are_read_and_sparse_matrices_are_not(mat):
    links = sparse.csc_matrix(noise(40, 40))
    reading = read(mat(runs=cell(noise(50), noise(2, 60), "text"), links=links))
    reading.assert_values({"runs/0": noise(50), "runs/1/0": noise(60), "runs/1/1": noise(2, 60)[1]})
    assert "'links'" in reading.notes


def test_an_array_of_structs(mat):
    runs = np.rec.fromarrays([cell(noise(50), noise(60)), cell(10.0, 20.0)], names="x,fs")
    reading = read(mat(runs=runs))
    reading.assert_values({"runs/0.x": noise(50), "runs/1.x": noise(60)})
    assert reading.series.rate.tolist() == [10, 20]


def test_fieldtrip_trials_are_epochs(mat):
    trials = noise(2, 50), noise(2, 70, seed=1), noise(2, 40, seed=2)
    data = {
        "label": cell("Fz", "heart"),
        "trial": cell(*trials),
        "time": cell(*(np.arange(trial.shape[1]) / 200 - 0.1 for trial in trials)),
        "fsample": 200.0,
        "trialinfo": np.array([[1.0, 9], [2, 9], [1, 9]]),
        "sampleinfo": np.array([[201.0, 250], [601, 670], [1001, 1040]]),
        "hdr": {"label": cell("heart", "Fz"), "chantype": cell("ecg", "eeg")},
        "cfg": {"trl": noise(40, 3)},
    }
    reading = read(mat(data=data))
    reading.assert_values(dict(zip(["Fz", "heart"], np.hstack(trials), strict=True)))
    assert (reading.series.type.tolist(), set(reading.series.rate)) == (["eeg", "ecg"], {200})
    assert reading.spans() == [(0, 50), (50, 70), (120, 40)]
    places = reading.places[reading.places.series == "Fz"]
    assert places.condition.tolist() == ["1", "2", "1"]
    assert places.onset.tolist() == pytest.approx([1, 3, 5])


def test_fieldtrip_with_one_trial_one_channel_or_an_average(mat):
    time = np.arange(60) / 250
    reading = read(mat(label=cell("Cz"), trial=cell(noise(60)), time=cell(time)))
    reading.assert_values({"Cz": noise(60)})
    assert reading.series.rate.tolist() == [250]
    locked = {"label": cell("a", "b"), "time": time, "avg": noise(2, 60), "var": noise(2, 60) ** 2}
    read(mat(erp=locked)).assert_values(dict(zip("ab", noise(2, 60), strict=True)))
    kept = {"label": cell("a", "b"), "time": time, "trial": noise(3, 2, 60)}
    read(mat(erp=kept), series="b").assert_values({"b": noise(3, 2, 60)[:, 1].ravel()})


@pytest.mark.parametrize("name", ["time", "t", "dn", None])
def test_datenums_are_dates(mat, name):
    hours, level = 737_791 + np.arange(100)[::-1] / 24, noise(100)
    path = mat(**{name: hours, "level": level}) if name else mat(x=np.c_[hours, level])
    reading = read(path)
    reading.assert_values({"level" if name else "x/1": level[::-1]})
    assert reading.series.rate.tolist() == pytest.approx([1 / 3600])
    assert reading.places.time.tolist() == [pd.Timestamp("2020-01-01")]


def test_seconds_the_size_of_datenums_stay_seconds(mat):
    reading = read(mat(t=737_791 + np.arange(100) / 100, x=noise(100), fs=100.0))
    assert reading.places.onset.tolist() == [737_791]


def test_each_array_takes_the_rate_and_times_beside_it(mat):
    eeg, emg = {"x": noise(50), "fs": 100.0}, {"x": noise(70), "fsample": 500.0}
    assert read(mat(eeg=eeg, emg=emg)).series.rate.to_dict() == {"eeg.x": 100, "emg.x": 500}
    times = cell(np.arange(50) / 10, np.arange(50)[::-1] / 20)
    reading = read(mat(time=times, y=cell(noise(50), noise(50))))
    reading.assert_values({"y/0": noise(50), "y/1": noise(50)[::-1]})
    assert reading.series.rate.tolist() == [10, 20]


def test_an_array_that_fits_no_times_is_reported(mat):
    path = mat(time=np.arange(50) / 10, x=noise(50), weights=noise(40))
    reading = read(path)
    assert list(reading.values) == ["x"]
    assert "'weights'" in reading.notes
    assert set(read(path, time_column="none").values) == {"x", "weights"}


def test_ages_order_the_values_only_once_their_direction_is_known(mat):
    path = mat(age=np.arange(60.0), d18O=noise(60))
    with pytest.raises(InputError, match="--time-direction"):
        read(path)
    read(path, time_direction="backward").assert_values({"d18O": noise(60)[::-1]})
    read(path, time_column="none").assert_values({"d18O": noise(60)})


def test_fieldtrip_s_reference_sensors_are_left_out(mat, save):
    labels, times = cell("MLC11", "BG1", "HLC0011", "ECG"), np.arange(50) / 200
    data = {
        "label": labels,
        "trial": cell(noise(4, 50), noise(4, 50)),
        "time": cell(times, times),
        "hdr": {"label": labels, "chantype": cell("meggrad", "refmag", "headloc", "eeg")},
    }
    path = mat(data=data)
    assert read(path).series.type.to_dict() == {"MLC11": "mag", "ECG": "ecg"}
    assert list(read(path, types="ref_meg").values) == ["BG1"]
    with pytest.raises(InputError, match="cut into epochs already"):
        read(path, events_file=save("onset,duration\n0,0.2\n"))

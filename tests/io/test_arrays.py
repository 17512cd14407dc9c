import gzip
import pickle

import h5py
import numpy as np
import pytest
from scipy.io import savemat
from scipy.signal import lfilter

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io import limits
from timearrow.io.inputs import find_inputs
from timearrow.io.readers import open_source
from timearrow.io.settings import ReadSettings
from timearrow.io.staging import stored_array


def by_row(matrix, prefix=""):
    return {f"{prefix}{i}": row for i, row in enumerate(matrix)}


def smooth(rows, points):
    return lfilter([1], [1, -0.8], noise(rows, points))


@pytest.mark.parametrize("dtype", ["<f8", ">f4", "<i2"])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("turned", [False, True])
def test_npy_in_any_storage(tmp_path, dtype, order, turned):
    matrix = (noise(3, 200) * 100).astype(dtype)
    stored = np.asarray(matrix.T if turned else matrix, order=order)
    np.save(tmp_path / "x.npy", stored)
    for input in (stored, tmp_path / "x.npy"):
        read(input).assert_values(by_row(matrix))


@pytest.mark.parametrize("shape", [(40, 3000), (400, 60), (3000, 40)])
def test_a_tall_array_shows_which_axis_is_time(shape):
    matrix = smooth(*shape)
    read(matrix.T if shape[0] < shape[1] else matrix, series="7").assert_values({"7": matrix[7]})


def test_a_tall_array_of_noise_needs_its_layout():
    matrix = noise(3000, 40)
    with pytest.raises(InputError, match="--layout rows"):
        read(matrix)
    read(matrix, layout="wide", series="7").assert_values({"7": matrix[:, 7]})
    read(matrix, layout="rows", series="7").assert_values({"7": matrix[7]})


def test_a_tall_array_of_long_rows_of_noise_is_read_as_windows():
    matrix = noise(1500, 100)
    read(matrix, series="7").assert_values({"7": matrix[7]})


def test_other_shapes_and_kinds_of_array():
    x = noise(50)
    for input in (x, x[:, None], x.tolist()):
        read(input).assert_values({"0": x})
    assert read(noise(2, 3, 50)).values["1/2"].tolist() == noise(2, 3, 50)[1, 2].tolist()
    assert read(np.ma.array(x, mask=np.arange(50) == 9)).spans() == [(0, 9), (10, 40)]
    read(np.rec.fromarrays([-np.arange(50), x], names="time,a")).assert_values({"a": x[::-1]})


def save_hdf5(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            file[name] = np.atleast_2d(value).T
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


SAVERS = {
    "x.npz": lambda path, variables: np.savez_compressed(path, **variables),
    "v4.mat": lambda path, variables: savemat(path, variables, format="4"),
    "v7.mat": lambda path, variables: savemat(path, variables, do_compression=True),
    "v73.mat": save_hdf5,
}


@pytest.mark.parametrize("name", SAVERS)
def test_collections_give_their_arrays_rate_and_times(tmp_path, name):
    path, eeg, ecg = tmp_path / name, noise(2, 100), noise(70)
    SAVERS[name](path, {"eeg": eeg, "ecg": ecg, "fs": 50.0, "gains": np.ones(2)})
    reading = read(path)
    reading.assert_values({**by_row(eeg, "eeg/"), "ecg": ecg})
    assert set(reading.series.rate) == {50}
    SAVERS[name](path, {"eeg": eeg, "t": np.arange(100)[::-1] / 50})
    read(path).assert_values(by_row(eeg[:, ::-1], "eeg/"))


def test_arrays_inside_a_matlab_struct(tmp_path):
    savemat(tmp_path / "x.mat", {"rec": {"data": noise(2, 60), "srate": 20, "name": "a"}})
    reading = read(tmp_path / "x.mat")
    reading.assert_values(by_row(noise(2, 60), "rec.data/"))
    assert set(reading.series.rate) == {20}


def test_the_rows_of_one_matrix_are_one_recording(tmp_path):
    def recordings(input):
        source = open_source(find_inputs(input)[0], ReadSettings(), str(tmp_path / "staging"))
        return source.recordings.to_pylist()

    np.savez(tmp_path / "x.npz", s1=noise(2, 50), s2=noise(2, 50), rain=noise(50), flow=noise(50))
    assert recordings(tmp_path / "x.npz") == ["s1", "s1", "s2", "s2", "", ""]
    assert recordings(noise(2, 2, 50)) == ["0", "0", "1", "1"]


def test_a_compressed_npy_file(tmp_path):
    with gzip.open(tmp_path / "x.npy.gz", "wb") as stream:
        np.save(stream, noise(2, 50))
    read(tmp_path / "x.npy.gz").assert_values(by_row(noise(2, 50)))


class Trap:
    def __reduce__(self):
        return pytest.fail, ("an input was unpickled",)


def test_nothing_is_unpickled(tmp_path, save):
    np.save(tmp_path / "x.npy", np.array([Trap()]))
    for path in (tmp_path / "x.npy", *(save(pickle.dumps(Trap()), n) for n in ("x.pkl", "y.npz"))):
        with pytest.raises(InputError):
            read(path)
    np.savez(tmp_path / "x.npz", trap=np.array([Trap()]), x=noise(50))
    assert "'trap'" in read(tmp_path / "x.npz").notes


@pytest.mark.parametrize("name", ["x.npz", "v7.mat", "v73.mat"])
def test_what_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_LOADED_BYTES", 10**5)
    SAVERS[name](tmp_path / name, {"x": np.zeros(10**5)})
    with pytest.raises(InputError, match="limit"):
        read(tmp_path / name)


def test_a_cut_off_npy_file(tmp_path, save):
    np.save(tmp_path / "x.npy", noise(500))
    with pytest.raises(InputError, match="cut off"):
        read(save((tmp_path / "x.npy").read_bytes()[:-8], "x.npy"))


@pytest.mark.parametrize("form", ["npy", "npz", "memory"])
def test_a_code_of_nines_far_from_its_own_series_is_missing(tmp_path, monkeypatch, form):
    monkeypatch.setattr(stored_array, "BLOCK_VALUES", 70)
    monkeypatch.setattr(stored_array, "_VALUES_A_TASK", 150)
    values = noise(3, 100) * [[1], [5000], [1]]
    values[:2, 40:43] = -999
    np.save(tmp_path / "x.npy", values)
    np.savez(tmp_path / "x.npz", x=values)
    input, prefix = values if form == "memory" else tmp_path / f"x.{form}", "x/" * (form == "npz")
    read(input, missing="none").assert_values(by_row(values, prefix))
    assert read(input, series=f"{prefix}0").spans() == [(0, 40), (43, 57)]
    reading = read(input)
    assert reading.series.missing_points.tolist() == [3, 0, 0]
    assert "-999" in reading.notes


def test_an_array_may_be_declared_newest_first(tmp_path):
    values = noise(3, 100)
    np.savez(tmp_path / "x.npz", a=values[0], b=values[1, :70])
    reading = read(tmp_path / "x.npz", time_direction="backward", window=30)
    reading.assert_values({"a": values[0, ::-1], "b": values[1, 69::-1]})
    np.testing.assert_array_equal(reading.windows[-1], values[1, 39:9:-1])
    read(values, time_direction="backward").assert_values(by_row(values[:, ::-1]))

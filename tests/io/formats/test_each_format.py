"""A small invented file of each format, and what happens to files in no format that is read."""

import gzip
import os
import shutil
import sys
from pathlib import Path

import fsspec
import numpy as np
import pytest

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io.formats.names import is_binary
from timearrow.io.inputs import find_inputs

CASES = Path(__file__).with_name("cases")
EXPECTED = [
    ("cases.ts", "row 1", 61, 0.758, -0.469, None),
    ("cases.ts", "row 36", 61, 0.419, -0.72, None),
    ("ecg.hea", "ECG", 200, -516, -130, 250),
    ("ecg.dat", "ECG", 200, -516, -130, 250),
    ("sound.wav", "0", 200, -516, -130, 8000),
    ("flow.nc", "flow", 200, 20.38, 19.22, 1 / 86_400),
    ("stream.xdf", "EEG", 200, 20.38, 19.22, 100),
]


@pytest.mark.parametrize(("name", "series", "points", "first", "last", "rate"), EXPECTED)
def test_each_case_is_read_with_no_option(name, series, points, first, last, rate):
    reading = read(CASES / name)
    values, facts = reading.values[series], reading.series.loc[series]
    assert (len(values), values[0], values[-1], facts.breaks) == (points, first, last, 0)
    assert facts.rate == pytest.approx(rate or np.nan, nan_ok=True)
    assert len(reading.series) == (36 if name == "cases.ts" else 1)


def test_a_folder_gives_each_record_once():
    names = [input.file.name for input in find_inputs(CASES)]
    assert names == ["cases.ts", "ecg.hea", "flow.nc", "sound.wav", "stream.xdf"]


@pytest.mark.parametrize("name", ["cases.ts", "ecg.hea", "sound.wav", "flow.nc", "stream.xdf"])
def test_a_remote_copy_reads_the_same(tmp_path, name):
    fsspec.filesystem("memory").put(str(CASES), f"/{tmp_path.name}", recursive=True)
    read(f"memory://{tmp_path.name}/{name}").assert_values(read(CASES / name).values)


@pytest.mark.parametrize("name", ["sound.wav", "flow.nc", "stream.xdf"])
def test_a_compressed_or_misnamed_copy_reads_the_same(save, name):
    content, expected = (CASES / name).read_bytes(), read(CASES / name).values
    for copy in (save(gzip.compress(content), f"{name}.gz"), save(content, "export.txt")):
        read(copy).assert_values(expected)


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [
        ("flow.nc", "netCDF4", "netcdf"),
        ("ecg.hea", "wfdb", "wfdb"),
        ("stream.xdf", "pyxdf", "xdf"),
        ("sound.wav", "soundfile", "wav"),
    ],
)
def test_a_missing_package_names_its_extra(monkeypatch, name, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"timearrow\[{extra}\]"):
        read(CASES / name)


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("bold.nii.gz", gzip.compress(bytes(400)), "NIfTI"),
        ("cell.abf", b"\1" * 50, "Axon"),
        ("station.dly", b"USC00011084192601TMAX", "fixed-width"),
        ("export.csv", b"SQLite format 3\0" + bytes(99), "SQLite"),
        ("store", b"\x89HDF\r\n\x1a\n" + bytes(99), "HDF5"),
        ("wind.nc", b"GRIB\0\0\0\2" + bytes(99), "GRIB"),
        ("rest.edf", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("prices.csv", b"<!DOCTYPE html><html>", "HTML"),
        ("prices.csv", gzip.compress(b"a\n1\n"), r"\.gz"),
        ("samples.dat", (noise(500) * 300).astype("<i2").tobytes(), "binary"),
        ("samples.bin", noise(500).astype("<f4").tobytes(), "binary"),
        ("module.ts", b"export const x = 1;\n", "@data"),
        ("flow.nc", b"\x89HDF\r\n\x1a\n" + bytes(99), "damaged"),
        ("flow.nc", (CASES / "flow.nc").read_bytes()[:2000], "cut off"),
        ("x.nwb", b"\x89HDF\r\n\x1a\n" + bytes(99), "damaged"),
        ("x.wav", b"RIFF\0\0\0\0WAVEfmt", "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_the_format(save, name, content, words):
    with pytest.raises(InputError, match=words) as refusal:
        read(save(content, name))
    assert "--encoding" not in str(refusal.value)


def test_a_header_without_its_samples(tmp_path):
    with pytest.raises(InputError, match=r"missing: ecg\.dat"):
        read(shutil.copy(CASES / "ecg.hea", tmp_path))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251", "utf-16", "utf-16-be", "utf-32-le"])
def test_text_is_never_taken_for_binary(encoding):
    text = "время;давление\r\n" + "12:00;3,5\r\n" * 50
    assert not is_binary(text.encode(encoding))
    assert not is_binary(text.encode(encoding) + bytes(512))


def test_ts_cases_are_labelled_and_may_have_several_dimensions(save):
    text = (
        "# note\n@problemName x\n@classLabel true up down\n@data\n1,2,?,4:5,6:up\n7,8:9,NaN:down\n"
    )
    reading = read(save(text, "x.ts"))
    expected = {"1/1": [1, 2, np.nan, 4], "1/2": [5, 6], "2/1": [7, 8], "2/2": [9, np.nan]}
    reading.assert_values({f"row {key}": values for key, values in expected.items()})
    assert [dict(row)["class"] for row in reading.series.labels] == ["up", "up", "down", "down"]
    read(save("@classLabel false\n@data\n1,2,3\n", "x.ts")).assert_values({"row 1": [1, 2, 3]})
    with pytest.raises(InputError, match="line 3"):
        read(save("@data\n1,2\n1,x\n", "x.ts"))


def test_ts_cases_with_time_stamps_are_put_in_order(save):
    pairs = ",".join(f"(2020-01-0{day} 00:00:00,{day})" for day in (9, 4, 3, 2, 1))
    reading = read(save(f"@timeStamps true\n@targetLabel true\n@data\n{pairs}:0.5\n", "x.ts"))
    reading.assert_values({"row 1": [1, 2, 3, 4, 9]})
    facts = reading.series.iloc[0]
    assert (facts.time_order, facts.breaks, facts.labels) == (
        "newest_first",
        1,
        [("target", "0.5")],
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
@pytest.mark.parametrize("name", ["cases.ts", "sound.wav", "flow.nc", "stream.xdf"])
def test_a_name_that_is_not_utf_8_reads_the_same(save, name):
    copy = save((CASES / name).read_bytes(), os.fsdecode(b"caf\xe9") + name)
    read(copy).assert_values(read(CASES / name).values)

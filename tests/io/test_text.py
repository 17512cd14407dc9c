"""One table, saved in all the ways that people save it."""

import bz2
import gzip
import lzma
import re
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.io.reading import noise, read
from timearrow import InputError
from timearrow.io import limits
from timearrow.io.tables import table, text

DAYS = pd.date_range("2023-12-20", periods=60)
VALUES = {"Größe": (noise(60) * 900).round(2), "b": noise(60, seed=1)}
WIDE = pd.DataFrame({"date": DAYS, **VALUES})
LONG = WIDE.melt("date", var_name="unique_id", value_name="y").sample(frac=1, random_state=0)
both_shapes = pytest.mark.parametrize("frame", [WIDE, LONG], ids=["wide", "long"])


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def grouped(frame, thousands, decimal, **options):
    marks = str.maketrans({",": thousands, ".": decimal})
    return csv(frame.map(lambda x: f"{x:,}".translate(marks) if type(x) is float else x), **options)


def inserted(frame, at, *lines):
    rows = csv(frame).splitlines()
    return "\n".join([*rows[:at], *lines, *rows[at:]])


SPELLINGS = {
    "plain": csv,
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "aligned": lambda f: f.to_string(index=False),
    "decimal comma": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal comma": lambda f: csv(f, decimal=","),
    "thousands commas": lambda f: grouped(f, ",", "."),
    "thousands points": lambda f: grouped(f, ".", ",", sep=";"),
    "thousands spaces": lambda f: grouped(f, "\u00a0", ",", sep=";"),
    "all quoted": lambda f: csv(f, quoting=1),
    "spaces after commas": lambda f: csv(f).replace(",", ", "),
    "trailing commas": lambda f: csv(f).replace("\n", ",\n"),
    "windows": lambda f: csv(f, lineterminator="\r\n"),
    "old mac": lambda f: csv(f, lineterminator="\r"),
    "title": lambda f: inserted(f, 0, "Sales, by day", "", "Rows,60", "Exported,2024-03-01"),
    "comments": lambda f: inserted(f, 0, '# 5" disk, a, b', "% 1,2,3") + "\n# end",
    "comment inside": lambda f: inserted(f, 20, "# checked, twice"),
    "units": lambda f: inserted(f, 1, ",mV,kPa"),
    "groups": lambda f: inserted(f, 0, ",Site,Site"),
    "empty rows": lambda f: inserted(f, 9, "", ",,", "  ") + "\n,,\n\n",
    "footer": lambda f: csv(f) + "Total,,12.5\nSource: a survey\n",
    "repeated header": lambda f: inserted(f, 30, ",".join(f.columns)),
    "row numbers": lambda f: f.to_csv(),
    "row names as in R": lambda f: f.to_csv(index_label=False),
    "capitals": lambda f: csv(f.rename(columns={"date": "DATE", "unique_id": "Unique_ID"})),
    "columns reversed": lambda f: csv(f.iloc[:, ::-1]),
}


@both_shapes
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_series(save, frame, spelling):
    reading = read(save(SPELLINGS[spelling](frame)))
    reading.assert_values(VALUES)
    assert reading.places.time.tolist() == [DAYS[0]] * 2


@both_shapes
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings_are_detected(save, frame, encoding):
    read(save(csv(frame), encoding=encoding)).assert_values(VALUES)


@pytest.mark.parametrize("title", ["", "SETTLEMENT_PERIOD", "The mean of each station and the day"])
def test_a_first_accent_may_come_late(save, title):
    early, late = ([f"{name},{x}" for x in noise(12_000)] for name in ("Southampton", "Zürich"))
    path = save("\n".join([title, "station,level", *early, *late]))
    assert [*read(path).values] == ["Southampton", "Zürich"]


def test_an_encoding_can_be_named(save):
    path = save(csv(WIDE.rename(columns={"Größe": "Цена"})), encoding="cp1251")
    assert "Цена" in read(path, encoding="cp1251").values
    with pytest.raises(InputError, match="--encoding"):
        read(path, encoding="utf-8")


@pytest.mark.parametrize(
    ("suffix", "pack"),
    [
        ("gz", gzip.compress),
        ("bz2", bz2.compress),
        ("xz", lzma.compress),
        ("zst", lambda data: pa.compress(data, "zstd", asbytes=True)),
    ],
)
def test_compressed_text(save, suffix, pack):
    packed = pack(csv(WIDE).encode())
    read(save(packed, f"t.CSV.{suffix}")).assert_values(VALUES)
    with pytest.raises(InputError):
        read(save(packed[:-40], f"cut.csv.{suffix}"))


def test_what_unpacks_to_far_more_than_its_size_is_refused(save, monkeypatch):
    monkeypatch.setattr(limits, "LEAST_ALLOWANCE_BYTES", 10**5)
    with pytest.raises(InputError, match="limit of 200 times"):
        read(save(gzip.compress(b"1\n" * 10**6), "t.csv.gz"))


def test_quoted_numbers_without_times(save):
    read(save(csv(pd.DataFrame(VALUES), quoting=1))).assert_values(VALUES)


def test_an_archive_of_one_table(tmp_path):
    with zipfile.ZipFile(tmp_path / "download.zip", "w") as archive:
        archive.writestr("rates.csv", csv(WIDE))
    read(tmp_path / "download.zip").assert_values(VALUES)


@pytest.mark.parametrize("header", ["", "a b"])
def test_what_numpy_saves(tmp_path, header):
    np.savetxt(tmp_path / "x.txt", noise(40, 2), header=header)
    names = header.split() or ["column 1", "column 2"]
    read(tmp_path / "x.txt").assert_values(dict(zip(names, noise(40, 2).T, strict=True)))


def test_numbered_columns_are_names_and_not_data(save):
    reading = read(save(csv(pd.DataFrame(noise(40, 2)))))
    reading.assert_values({"0": noise(40, 2)[:, 0], "1": noise(40, 2)[:, 1]})


@pytest.mark.parametrize("header", [True, False])
def test_one_column_with_decimal_commas_is_not_two(save, header):
    reading = read(save(csv(pd.DataFrame({"x": noise(99)}), sep=";", decimal=",", header=header)))
    reading.assert_values({"x" if header else "column 1": noise(99)})


@pytest.mark.parametrize(
    ("content", "point", "comma"),
    [("a;b\n" + "1.234;987\n" * 9, 1.234, 1234), ("12,5\n" * 9, 12, 12.5)],
)
def test_an_ambiguous_number_asks_for_the_decimal_mark(save, content, point, comma):
    with pytest.raises(InputError, match="--decimal"):
        read(save(content))
    assert read(save(content), decimal=".").windows[0][0] == point
    assert read(save(content), decimal=",").windows[0][0] == comma


def test_a_decimal_mark_may_first_appear_late(save):
    reading = read(save("rain;wind\n" + "0;7\n" * 1500 + "2,5;7\n"))
    assert reading.values["rain"][-2:].tolist() == [0, 2.5]


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("line", [3, 1001, 2500])
def test_text_among_numbers_is_reported_where_it_is(save, width, line):
    frame = pd.DataFrame(noise(3000, width), columns=list("cab")[:width]).astype(object)
    frame.loc[line - 2, "c"] = "oops"
    with pytest.raises(InputError, match=f"line {line}, column 'c': 'oops'.*--missing"):
        read(save(csv(frame)))
    assert read(save(csv(frame)), missing="oops").spans("c")[0] == (0, line - 2)


def test_stray_text_does_not_matter_in_a_column_that_is_not_used(save):
    path = save(inserted(WIDE, 61, "2024-02-18,oops,1.5"))
    assert len(read(path, value_column="B").values["b"]) == 61


def test_a_row_with_too_many_fields_is_refused(save):
    with pytest.raises(InputError, match="line 6 has 4 fields"):
        read(save(inserted(WIDE.reindex([0] * 70), 5, "2024-01-01,1,234.5,2")))


@pytest.mark.parametrize("quotes", [[20], [20, 30]])
def test_a_stray_quote_never_swallows_rows(save, quotes):
    frame = WIDE.assign(note=np.where(np.isin(np.arange(60), quotes), '"oops', "fine"))
    with pytest.raises(InputError, match="line 22 has a quote that is not closed"):
        read(save(csv(frame, quoting=3)))


def test_without_times_an_empty_row_is_a_lost_sample(save):
    frame = pd.DataFrame(noise(100, 2), columns=["a", "b"])
    frame.iloc[[0, 40, 99]] = np.nan
    assert read(save(csv(frame))).spans() == [(0, 39), (40, 58)]


def test_small_blocks_and_a_spool_on_disk_change_nothing(save, monkeypatch):
    monkeypatch.setattr(text, "_BLOCK_CHARACTERS", 1)
    monkeypatch.setattr(table, "_MEMORY_BYTES", 0)
    frame = pd.DataFrame({"x": noise(3000), "note": ["two\nlines, quoted", "", "plain"] * 1000})
    read(save(csv(frame))).assert_values({"x": noise(3000)})


def test_the_rate_in_a_preamble_is_used(save):
    path = save("%Sample Rate = 250 Hz\n" + csv(pd.DataFrame({"x": noise(1000)})))
    assert read(path, window="2s").spans() == [(0, 500), (500, 500)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"a,b\n", "no rows of numbers"),
        (bytes(range(256)) * 9, "not text"),
        (b"1," * 100_001 + b"1\n", "limit is 100,000"),
    ],
    ids=["empty", "names only", "binary", "too wide"],
)
def test_what_is_no_table_is_refused(save, content, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(save(content))


@pytest.mark.parametrize("prose", ["Total,5", "# 2020-01-01,5"])
@pytest.mark.parametrize("row", [100, 1100])
def test_totals_and_comments_are_passed_over_at_any_depth(save, prose, row):
    frame = pd.DataFrame({"date": pd.date_range("2020", periods=1200), "x": noise(1200)})
    lines = frame.to_csv(index=False).splitlines()
    reading = read(save("\n".join([*lines[:row], prose, *lines[row:]])))
    reading.assert_values({"x": noise(1200)})
    assert f"the first being line {row + 1}" in reading.notes


@pytest.mark.parametrize("other", ["1.5", "-"])
def test_a_nan_as_c_prints_it_is_missing_whatever_else_the_column_holds(save, other):
    lines = ["x", *map(str, noise(50)), "-nan(ind)", other, *map(str, noise(50))]
    middle = [np.nan, np.nan if other == "-" else 1.5]
    read(save("\n".join(lines))).assert_values({"x": [*noise(50), *middle, *noise(50)]})


def test_aligned_columns_keep_their_line_numbers_past_the_first_rows(save):
    x = noise(1500, 2)
    lines = ["     a        b", *(f"{a:9.4f}{b:9.4f}  " for a, b in x)]
    read(save("\n".join(lines) + "\n\n\n")).assert_values({"a": x[:, 0], "b": x[:, 1]})
    with pytest.raises(InputError, match="line 1503, column 'b'"):
        read(save("\n".join([*lines, "", "  1.0  oops"])))


def test_plain_ascii_is_taken_for_the_start_of_utf_8(save):
    names = ["a"] * 30_000 + ["é"] * 100
    text = pd.DataFrame({"unique_id": names, "y": noise(len(names))}).to_csv(index=False)
    assert list(read(save(text)).values) == ["a", "é"]

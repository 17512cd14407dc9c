"""Which columns are series, and tables in their typed formats."""

import dask.dataframe as dd
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.io.reading import noise, read
from timearrow import InputError

DAYS = pd.date_range("2024-01-01", periods=50)
VALUES = {"a": noise(50), "b": noise(50, seed=1)}
WIDE = pd.DataFrame({"date": DAYS, **VALUES})
LONG = WIDE.melt("date", var_name="unique_id", value_name="y")


@pytest.mark.parametrize("frame", [WIDE, LONG], ids=["wide", "long"])
@pytest.mark.parametrize("format", ["parquet", "feather", "xlsx", "pandas", "dask"])
def test_typed_formats(tmp_path, frame, format):
    input = frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    if format == "dask":
        input = dd.from_pandas(frame, npartitions=3, sort=False)
    elif format != "pandas":
        input = tmp_path / f"table.{format}"
        getattr(frame, {"xlsx": "to_excel"}.get(format, f"to_{format}"))(input)
    reading = read(input)
    reading.assert_values(VALUES)
    assert reading.places.time.tolist() == [DAYS[0]] * 2


@pytest.mark.parametrize(
    "index",
    [DAYS, DAYS.tz_localize("CET"), DAYS.to_period(), DAYS.date, DAYS - DAYS[0], np.arange(50) / 8],
    ids=["dates", "zoned", "periods", "objects", "durations", "seconds"],
)
def test_a_pandas_index_orders_the_rows(tmp_path, index):
    frame = pd.DataFrame(VALUES, index)[::-1]
    frame.to_parquet(tmp_path / "t.parquet")
    for input in (frame, tmp_path / "t.parquet"):
        read(input).assert_values(VALUES)
    read(frame.a).assert_values({"a": VALUES["a"]})


@pytest.mark.parametrize("partition_on", [None, ["unique_id"]])
def test_a_folder_of_parquet_parts_is_one_table(tmp_path, partition_on):
    frame = dd.from_pandas(LONG.sample(frac=1, random_state=0, ignore_index=True), npartitions=3)
    frame.to_parquet(tmp_path / "table", partition_on=partition_on)
    for input in (tmp_path, tmp_path / "table"):
        read(input).assert_values(VALUES)


def test_parts_without_times_follow_their_numbers(tmp_path):
    dd.from_pandas(pd.DataFrame(VALUES), npartitions=12).to_parquet(tmp_path, write_index=False)
    read(tmp_path).assert_values(VALUES)


def test_row_numbers_do_not_undo_a_reversal(save):
    frame = pd.DataFrame(VALUES)[::-1]
    for input in (frame, save(frame.to_csv())):
        read(input).assert_values(dict(frame.items()))


@pytest.mark.parametrize(
    "extra",
    [
        {"Sample Index": np.arange(50) % 16},
        {"laufende Nummer": np.arange(7, 57)},
        {"id": np.arange(50) * 3},
        {"updated": DAYS[0]},
        {"year": 2024},
        {"Marker": np.arange(50) % 3},
        {"weather": ["sun", "rain"] * 25},
        {"ok": True},
    ],
    ids=lambda extra: next(iter(extra)),
)
def test_what_is_no_measurement_is_skipped_and_named(save, extra):
    reading = read(save(pd.DataFrame({**extra, **WIDE}).to_csv(index=False)))
    reading.assert_values(VALUES)
    assert repr(next(iter(extra))) in reading.notes


@pytest.mark.parametrize("name", ["T", "travel_time", "y", "sensor", "index", "Mon", "HR", "max"])
def test_a_measurement_may_have_a_name_like_a_time_or_an_id(name):
    frame = pd.DataFrame({name: noise(50, seed=2).round(1) + 20, **VALUES})
    read(frame).assert_values(dict(frame.items()))
    read(frame.assign(date=DAYS)).assert_values(dict(frame.items()))


@pytest.mark.parametrize("ids", [("north", "NA"), (7, 12)])
@pytest.mark.parametrize("order", [["Filiale", "date"], ["date", "Filiale"]])
def test_repeated_times_reveal_an_id_of_any_name(save, ids, order):
    frame = LONG.assign(Filiale=LONG.unique_id.map(dict(zip("ab", ids, strict=True))))
    frame = frame.drop(columns="unique_id").sort_values(order)
    expected = dict(zip(map(str, ids), VALUES.values(), strict=True))
    read(save(frame.to_csv(index=False))).assert_values(expected)


def test_a_key_of_two_columns_and_several_values():
    parts = [WIDE.assign(store=store, item=item) for store in (1, 2) for item in ("x", "y")]
    reading = read(pd.concat(parts))
    reading.assert_values({f"{i}/{s}/{v}": VALUES[v] for s in "12" for i in "xy" for v in "ab"})


def test_ids_stay_as_written(save):
    frame = LONG.replace({"unique_id": {"a": "007", "b": "7"}})
    assert list(read(save(frame.to_csv(index=False))).values) == ["007", "7"]


def test_constant_columns_become_labels(save):
    frame = LONG.assign(
        region=np.repeat(["north", None], 50), floor=np.repeat([3, 5], 50), price=noise(100)
    )
    for input in (frame, save(frame.sample(frac=1, random_state=0).to_csv(index=False))):
        reading = read(input)
        reading.assert_values(VALUES)
        labels = reading.places.set_index("series").labels.map(dict).to_dict()
        assert labels == {"a": {"region": "north", "floor": "3"}, "b": {"floor": "5"}}


def test_stacked_series_without_times_need_their_id_named():
    frame = LONG.drop(columns="date").rename(columns={"unique_id": "kind"})
    with pytest.raises(InputError, match="--id-column 'kind'"):
        read(frame)
    read(frame, id_column="kind").assert_values(VALUES)


@pytest.mark.parametrize("name", ["k", "index", "step"])
def test_a_long_table_may_count_its_time_under_any_name(name):
    frame = LONG.drop(columns="date").assign(**{name: np.tile(np.arange(50), 2)})
    read(frame.sample(frac=1, random_state=0, ignore_index=True)).assert_values(VALUES)


def test_one_subjects_channels_keep_their_names():
    reading = read(WIDE.assign(subject="S1"))
    reading.assert_values(VALUES)
    assert reading.series.labels["a"] == [("subject", "S1")]


@pytest.mark.parametrize(
    ("columns", "advice"),
    [
        ({"index": np.arange(50)[::-1]}, "--time-column 'index'"),
        ({"when": DAYS.strftime("%b %d")}, "'Jan 01' is not a time"),
        ({"date": DAYS[:25].repeat(2)}, "two values for one time"),
        ({"meter": np.repeat(["p", "q"], 25), "date": DAYS}, "--id-column 'meter'"),
    ],
)
def test_a_doubtful_layout_gets_a_message(columns, advice):
    with pytest.raises(InputError, match=advice):
        read(pd.DataFrame({**columns, "kwh": noise(50)}))


def test_a_steady_rise_or_fall_is_still_a_measurement():
    frame = pd.DataFrame({"people": 1000 * 1.001 ** np.arange(50), "T": 90 * 0.9 ** np.arange(50)})
    read(frame).assert_values(dict(frame.items()))


def test_columns_can_be_named():
    frame = LONG.set_axis(["p", "q", "r"], axis=1).assign(p=np.tile(-np.arange(50), 2), s=1.5)
    reading = read(frame, id_column="q", time_column="p", value_column="r")
    reading.assert_values({name: values[::-1] for name, values in VALUES.items()})
    read(WIDE[::-1], time_column="none").assert_values({k: v[::-1] for k, v in VALUES.items()})
    with pytest.raises(InputError, match="--time-column: no column is named 'when'; it has 'p'"):
        read(frame, time_column="when")


@pytest.mark.parametrize("names", [DAYS.strftime("%Y-%m-%d"), np.arange(1950, 2000)])
@pytest.mark.parametrize("step", [1, -1])
def test_a_series_in_each_row(save, names, step):
    frame = pd.DataFrame(VALUES, names)[::step].T.rename_axis("country")
    path = save(frame.assign(zone=["x", "x"]).iloc[:, [50, *range(50)]].to_csv())
    reading = read(path)
    reading.assert_values(VALUES)
    assert reading.series.labels["a"] == [("zone", "x")]


def test_rows_of_unequal_length_without_names(save):
    path = save("\n".join(",".join(map(str, noise(n, seed=n))) for n in (40, 60, 35)))
    expected = {str(i): noise(n, seed=n) for i, n in enumerate((40, 60, 35))}
    read(path, layout="rows").assert_values(expected)


def test_numbers_stored_as_text():
    frame = WIDE.astype(str)
    read(frame).assert_values(VALUES)
    frame.loc[9, "b"] = "oops"
    with pytest.raises(InputError, match="row 10, column 'b': 'oops'"):
        read(frame)


def test_a_workbook_with_a_title_notes_and_two_sheets_of_data(tmp_path):
    path, book = tmp_path / "book.xlsx", openpyxl.Workbook()
    book.active.append(["Notes, version", 2])
    sheet = book.create_sheet("data")
    for row in [[], ["Prices"], [], list(WIDE), *WIDE.to_numpy().tolist()]:
        sheet.append([None, *row])
    book.save(path)
    read(path).assert_values(VALUES)
    book.copy_worksheet(sheet)["C9"] = "oops"
    book.save(path)
    with pytest.raises(InputError, match="--sheet"):
        read(path)
    with pytest.raises(InputError, match="row 9, column 'a': 'oops'"):
        read(path, sheet="data Copy")


def test_events_from_a_column_of_conditions_or_of_markers():
    frame = pd.DataFrame({"x": noise(120), "condition": np.repeat(["rest", "task", "rest"], 40)})
    places = read(frame, events="rest", window=30).places
    assert places[["start", "trial"]].to_numpy().tolist() == [[0, 0], [80, 2]]
    frame = pd.DataFrame({"x": noise(120), "Marker": np.zeros(120, int)})
    frame.loc[[10, 70], "Marker"] = 1, 2
    reading = read(frame, events="1=usual,2=odd")
    assert reading.spans() == [(10, 60), (70, 50)]
    assert reading.places.condition.tolist() == ["usual", "odd"]


def test_monash_tsf(save):
    head = "# x\n@relation r\n@attribute series_name string\n@attribute state string\n"
    head += "@attribute start_timestamp date\n@frequency monthly\n@data\n"
    lines = "T1:NSW:1990-11-01 00-00-00:1,2,?,4\nT2:VIC:2001-01-01 00-00-00:5.5,6\n"
    reading = read(save(head + lines, "m.tsf"))
    reading.assert_values({"T1": [1, 2, np.nan, 4], "T2": [5.5, 6]})
    assert reading.places.time.astype(str).tolist() == ["1990-11-01", "1991-02-01", "2001-01-01"]
    assert reading.series.labels["T2"] == [("state", "VIC")]
    with pytest.raises(InputError, match="line 8"):
        read(save(head + lines.replace("?", "x"), "m.tsf"))


@pytest.mark.parametrize(("options", "step"), [({}, 1800), ({"rate": 2}, 0.5)])
def test_an_undated_tsf_file_has_onsets_from_its_frequency(save, options, step):
    head = "@attribute name string\n@frequency half_hourly\n@data\n"
    lines = "a:1,2,3,4,?,6,7\nb:8,9,10,11\n"
    places = read(save(head + lines, "u.tsf"), window=2, **options).places
    assert places.onset.tolist() == [step * start for start in (0, 2, 5, 0, 2)]
    assert places.time.isna().all()
    assert read(save("@attribute name string\n@data\n" + lines, "v.tsf")).places.onset.isna().all()


@pytest.mark.parametrize("gap", [", ", ",\xa0"])
def test_a_tsf_file_of_several_blocks(save, monkeypatch, gap):
    monkeypatch.setattr("timearrow.io.tables.tsf._BLOCK_CHARACTERS", 500)
    expected = {f"T{k}": noise(30 + k, seed=k) for k in range(9)}
    head = "@attribute name string\n@attribute start date\n@frequency daily\n@data\n"
    lines = [
        f"{name}:200{name[1]}-01-01 00-00-00:{gap.join(map(str, values))}\n"
        for name, values in expected.items()
    ]
    reading = read(save("".join([head, *lines]), "d.tsf"), window=15)
    reading.assert_values(expected)
    times = [f"200{k}-01-{day}" for k in range(9) for day in ("01", "16")]
    assert reading.places.time.astype(str).tolist() == times
    with pytest.raises(InputError, match=r"line 14 .* has 1 attributes, not 2"):
        read(save("".join([head, *lines, "T9:1,2"]), "d.tsf"))


@pytest.mark.parametrize(
    "ids",
    [pd.Categorical(["a"] * 99 + [""]), ["a"] * 99 + [" "], pa.array([1.0] * 99 + [np.nan])],
    ids=["category", "spaces", "NaN"],
)
def test_a_value_with_a_blank_id_is_reported(tmp_path, ids):
    pq.write_table(pa.table({"unique_id": ids, "y": noise(100)}), tmp_path / "x.parquet")
    with pytest.raises(InputError, match=r"row 100, column 'unique_id'.* is not an id"):
        read(tmp_path / "x.parquet")

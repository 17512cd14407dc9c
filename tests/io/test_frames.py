"""Frames, and the files and folders that Arrow, Polars and Delta write."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

from tests.io.layouts import DAYS, N, X, Y
from tests.io.reading import read
from timearrow import InputError

LONG = pd.DataFrame({"id": np.repeat(["a", "b"], 120), "date": [*DAYS] * 2, "x": [*X, *Y]})


@pytest.mark.parametrize(
    "dates",
    [
        DAYS,
        DAYS.date,
        DAYS.strftime("%d/%m/%Y"),
        DAYS.to_period(),
        DAYS.tz_localize("CET"),
        N + 1900,
    ],
    ids=["stamps", "dates", "text", "periods", "zoned", "years"],
)
def test_dates_as_a_category_put_the_rows_in_order(tmp_path, dates):
    frame = pd.DataFrame({"when": pd.Categorical(dates), "x": X})[::-1].reset_index(drop=True)
    for input in (frame, frame.set_index("when")):
        read(input).assert_values({"x": X})
    if not isinstance(dates, pd.PeriodIndex):  # Arrow cannot write those
        frame.to_feather(tmp_path / "x.feather")
        read(tmp_path / "x.feather").assert_values({"x": X})


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["b", "a"])], ids=str)
def test_what_polars_writes(tmp_path, kind):
    frame = pl.from_pandas(LONG[::-1]).with_columns(
        pl.col("id").cast(kind), pl.col("date").dt.strftime("%F"), note=pl.lit("fine")
    )
    frame.write_ipc(tmp_path / "file.arrow")
    frame.write_ipc_stream(tmp_path / "stream.arrow")
    frame.write_parquet(tmp_path / "x.parquet")
    for input in (frame, *tmp_path.iterdir()):
        read(input).assert_values({"a": X, "b": Y})


@pytest.mark.filterwarnings("ignore:.*Feather V1")
def test_the_first_version_of_feather(tmp_path):
    pyarrow.feather.write_feather(LONG[::-1], tmp_path / "x.feather", version=1)
    read(tmp_path / "x.feather").assert_values({"a": X, "b": Y})


@pytest.mark.parametrize("key", ["id", "meter", "sensor", "batch"])
def test_a_numbered_folder_names_its_series(tmp_path, key):
    frame = LONG.drop(columns="id").assign(**{key: np.repeat([7, 12], 120)})
    frame.to_parquet(tmp_path / "table", partition_cols=[key])
    read(tmp_path / "table").assert_values({"7": X, "12": Y})


@pytest.mark.parametrize("keys", [["year", "month"], ["month"], ["bucket"]], ids=" ".join)
def test_a_folder_that_divides_the_time_is_no_series(tmp_path, keys):
    parts = {"year": DAYS.year, "month": DAYS.month, "bucket": N % 3}
    frame = pd.DataFrame({"date": DAYS, "x": X, "y": Y} | {key: parts[key] for key in keys})
    frame.to_parquet(tmp_path / "table", partition_cols=keys)
    read(tmp_path / "table").assert_values({"x": X, "y": Y})


@pytest.mark.parametrize("partition_by", [None, ["id"]])
def test_a_delta_table_is_read_at_its_latest_version(tmp_path, partition_by):
    write_deltalake(tmp_path, LONG.assign(x=0.5), partition_by=partition_by)
    write_deltalake(tmp_path, LONG[:200], mode="overwrite")
    DeltaTable(tmp_path).create_checkpoint()
    write_deltalake(tmp_path, LONG[200:].reset_index(drop=True), mode="append")
    read(tmp_path).assert_values({"a": X, "b": Y})


def test_parts_with_other_columns_are_refused(tmp_path):
    pq.write_table(pa.table({"x": X}), tmp_path / "part.0.parquet")
    pq.write_table(pa.table({"y": Y}), tmp_path / "part.1.parquet")
    with pytest.raises(InputError, match=r"part\.1\.parquet has other columns"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"a": [1, 2', "not valid JSON"),
        ('{"a": 1}\n{"a": ', "not valid JSON"),
        (json.dumps({"name": "a", "size": 3}), "no array .* in this JSON file"),
        ("[" * 100_000, "JSON"),
    ],
    ids=["cut off", "lines cut off", "no table", "too deep"],
)
def test_json_that_holds_no_table_is_called_json(save, text, cause):
    with pytest.raises(InputError, match=cause):
        read(save(text, "x.json"))

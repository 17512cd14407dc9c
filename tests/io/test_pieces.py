"""A table that is read in pieces gives what it gives when it is read from start to end."""

import numpy as np
import pandas as pd
import pytest

from timearrow.core.errors import InputError
from timearrow.core.spread import spreading_with
from timearrow.io.inputs import find_inputs
from timearrow.io.pieces import rows, text
from timearrow.io.staging.stored_array import Stack
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.indexing import index_input

ROWS = 1200
COUNT = np.arange(ROWS)
VALUES = np.random.default_rng(0).normal(size=(ROWS, 3)).round(4)
WIDE = pd.DataFrame(VALUES, columns=["Cz", "Pz", "Oz"]).assign(time_s=COUNT / 100)
LONG = pd.DataFrame({"id": np.repeat([*"qbzad"], [130, 470, 40, 300, 260]), "time": COUNT})
LONG = LONG.assign(value=VALUES[:, 0])
MIXED = LONG.assign(id=np.random.default_rng(1).permutation(LONG.id))
DAYS = pd.date_range("1990-01-01", periods=ROWS)

# Each table, its options, and whether its pieces can be staged apart.
TABLES = {
    "wide": (WIDE, {}, True),
    "untimed": (WIDE.drop(columns="time_s"), {}, True),
    "untimed, with gaps": (
        WIDE[["Cz", "Pz"]].where(pd.Series(COUNT % 400 < 100), axis=0),
        {},
        False,
    ),
    "a pause and a code": (
        WIDE.assign(Cz=np.where(COUNT == 900, -999, WIDE.Cz)).drop([700]),
        {},
        True,
    ),
    "coarse stamps": (WIDE.assign(time_s=COUNT // 7 / 2), {}, True),
    "events": (WIDE.assign(condition=np.repeat([*"babca", "d"], 200)), {"events": "*"}, True),
    "day first": (WIDE[["Cz"]].assign(date=DAYS.strftime("%d/%m/%Y")), {}, True),
    "newest first": (WIDE[::-1], {}, False),
    "halves swapped": (pd.concat([WIDE[600:], WIDE[:600]]), {}, False),
    "long": (LONG, {}, True),
    "long, with a label": (LONG.assign(site=LONG.id.map(str.upper)), {}, True),
    "long, with two ids": (LONG.assign(store=COUNT // 500), {"id_column": ["store", "id"]}, True),
    "long, with a hidden id": (
        LONG.assign(time=COUNT % 300, id=np.repeat([*"abcd"], 300)).rename(columns={"id": "k"}),
        {},
        True,
    ),
    "long, an id comes back": (LONG.assign(id=np.repeat([*"abab"], 300)), {}, True),
    "long, by time": (LONG.assign(id=np.tile([*"abc"], 400), time=COUNT // 3), {}, True),
    "long, mixed": (MIXED, {}, True),
    "long, mixed and untimed": (MIXED.drop(columns="time"), {}, True),
    "long, mixed, one late": (MIXED.assign(time=np.where(COUNT == 900, -1, COUNT)), {}, False),
    "long, mixed, newest first": (MIXED[::-1], {}, False),
    "long, mixed, two values": (
        MIXED.assign(value=VALUES[:, 1]).join(WIDE[["Cz", "Pz"]]),
        {"value_column": ["Cz", "Pz"]},
        True,
    ),
}


@pytest.fixture
def both_ways(tmp_path, monkeypatch):
    def read(path, options):
        settings = InputSettings.parse({"window": 40, **options})
        try:
            index = index_input(*find_inputs(path), settings, str(tmp_path / "staging"))
        except InputError as error:
            return str(error), None
        windows = index.load(range(index.window_count))
        tables = windows.places.to_pylist(), windows.series.to_pylist()
        return (index.notes, index.details, repr(tables), windows.values.tobytes()), index

    def both_ways(path, **options):
        """The error, or else whether the pieces were staged apart."""
        expected, _ = read(path, options)
        monkeypatch.setattr(rows, "LEAST_PIECE_CELLS", 200)
        monkeypatch.setattr(text, "LEAST_PIECE_BYTES", path.stat().st_size // 9)
        monkeypatch.setattr("timearrow.io.tables.frames.BLOCK_VALUES", 0)
        with spreading_with(map):
            found, index = read(path, options)
        assert found == expected
        return (
            found
            if index is None
            else isinstance(getattr(index._samples, "samples", index._samples), Stack)
        )

    return both_ways


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("name", TABLES)
def test_any_layout(name, suffix, both_ways, tmp_path):
    (table, options, is_divisible), path = TABLES[name], tmp_path / f"table.{suffix}"
    if suffix == "csv":
        table.to_csv(path, index=False)
    else:
        table.to_parquet(path, index=False, row_group_size=100)
    assert both_ways(path, **options) == is_divisible


def test_a_parquet_file_whose_times_are_only_in_its_metadata(both_ways, tmp_path):
    table = WIDE[["Cz"]].set_index(pd.RangeIndex(700, 700 + ROWS, name="year"))
    table.to_parquet(tmp_path / "table.parquet", row_group_size=100)
    assert both_ways(tmp_path / "table.parquet") is True


@pytest.mark.parametrize("line", [3, 700, ROWS + 1])
@pytest.mark.parametrize(
    "odd", ["", "# a remark", "Cz,Pz,Oz,time_s", "1,2", "1,oops,3,99", "1,M,3,99", '1,2,"3\n",99']
)
def test_an_odd_line_anywhere(odd, line, both_ways, save):
    lines = ["Recorded in the café", *WIDE.to_csv(index=False).splitlines()]
    lines[line] = odd.replace("99", str((line - 2) / 100))
    outcome = both_ways(save("\r\n".join(lines), encoding="utf-8-sig"))
    if "oops" in odd or odd == "1,2":
        assert f"line {line + 1}, column" in outcome
    else:
        assert isinstance(outcome, bool), outcome


def test_a_quoted_field_over_the_edge_of_a_piece(both_ways, save):
    table = WIDE.assign(remark=np.where(COUNT > 1000, "one\n2,3,4,5,6\ntwo", "none"))
    assert isinstance(both_ways(save(table.to_csv(index=False))), bool)

"""How windows are numbered, and that the numbering changes no result."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import timearrow
from tests.io.reading import noise, read
from timearrow.io.inputs import find_inputs
from timearrow.io.readers import open_source
from timearrow.pipeline import plan as parts
from timearrow.pipeline import tasks
from timearrow.pooling import final
from timearrow.preprocess.settings import InputSettings
from timearrow.simulate import simulate
from timearrow.windows import plan, segments
from timearrow.windows.indexing import index_input


def trials(columns, rows, length):
    table = pd.DataFrame(simulate("ar1", count=columns, length=rows).T).add_prefix("c")
    labels = np.resize(np.repeat(["rest", "task", "rest", "other"], length), rows)
    return table.assign(time_s=np.arange(rows) / 100, condition=labels)


def test_a_range_of_windows_is_a_range_of_time_in_every_channel(monkeypatch):
    monkeypatch.setattr(plan, "_SLICE_POINTS", 3 * 3200)
    places = read(noise(3, 12_800), window=100).places
    for first in range(0, len(places), 96):
        some = places[first : first + 96]
        assert some.groupby("series").size().tolist() == [32] * 3
        assert (some.start // 3200 == first // 96).all()


def test_slices_blocks_and_parts_change_no_table(tmp_path, monkeypatch):
    table = trials(4, 9000, 700)
    table.loc[2000:2100, "c1"] = table.loc[:6000, "c2"] = np.nan
    options = {"window": 60, "step": 30, "events": "rest,task", "max_order": (1, 0)}
    whole = timearrow.run(table, tmp_path / "whole", **options)
    monkeypatch.setattr(plan, "_SLICE_POINTS", 4000)
    monkeypatch.setattr(segments, "_SEGMENTS_AT_ONCE", 40)
    monkeypatch.setattr(tasks, "CHUNK_POINTS", 5000)
    monkeypatch.setattr(parts, "CHUNK_POINTS", 5000)
    monkeypatch.setattr(parts, "LEAST_PART_COST", 12_000)
    monkeypatch.setattr(final, "_BYTES_AT_ONCE", 1)
    cut = timearrow.run(table, tmp_path / "cut", **options)
    assert len(list((tmp_path / "cut" / "windows").iterdir())) > 5
    assert not cut.windows.start.equals(whole.windows.start)
    pd.testing.assert_frame_equal(
        cut.windows.sort_values(["series", "start"], ignore_index=True), whole.windows
    )
    for name in ("series", "conditions", "sources"):
        pd.testing.assert_frame_equal(getattr(cut, name), getattr(whole, name), check_exact=True)


def test_a_condition_is_pooled_as_if_it_were_run_alone(tmp_path):
    table, options = trials(2, 6000, 500), {"window": 250, "max_order": (1, 0)}
    both = timearrow.run(table, tmp_path / "both", events="rest,task", **options).conditions
    alone = timearrow.run(table, tmp_path / "task", events="task", **options).series
    assert both.condition.tolist() == ["rest", "task"] * 2
    columns = ["series", "windows", "p_irreversible", "irreversibility", "arrow", "score"]
    task = both[both.condition == "task"].reset_index()
    pd.testing.assert_frame_equal(task[columns], alone[columns])


@pytest.mark.parametrize("columns", [500, 600], ids=["one group", "too many for a group"])
def test_memory_does_not_grow_with_series_times_events(tmp_path, monkeypatch, columns):
    monkeypatch.setattr(segments, "_SEGMENTS_AT_ONCE", 5000)
    # The events overlap, so that they can be many and the samples few.
    events = pd.DataFrame({"onset": np.arange(1000) / 10, "duration": 5, "label": ["a", "b"] * 500})
    events.to_csv(tmp_path / "events.csv")
    settings = InputSettings(events_file=tmp_path / "events.csv", events="a,b", rate=1)
    (found,) = find_inputs(noise(columns, 120), settings=settings)
    open_source(found, settings, str(tmp_path))  # what loads on first use is not to be counted
    tracemalloc.start()
    index = index_input(found, settings, str(tmp_path))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert index.window_count == 1000 * columns
    assert peak < index.window_count * plan.PLAN.itemsize / 2


@pytest.mark.parametrize("gaps", ["split", "join"])
def test_a_group_s_spans_do_not_depend_on_the_blocks(tmp_path, monkeypatch, gaps):
    table = pd.DataFrame(noise(100, 3), columns=["x", "y", "z"])
    table.loc[:9, "x"] = table.loc[30:49, "y"] = table.loc[20:24] = np.nan
    table["condition"] = ["a"] * 40 + ["b"] * 30 + ["a"] * 30
    table["time"] = np.arange(100)
    for at_once in (1, 5000):
        monkeypatch.setattr(segments, "_SEGMENTS_AT_ONCE", at_once)
        settings = InputSettings(events="a,b", gaps=gaps)
        (group,) = index_input(find_inputs(table)[0], settings, str(tmp_path)).groups
        assert group.spans.pairs() == [(0, 20), (25, 40), (70, 100), (40, 70)]
        assert group.conditions.tolist() == [0, 0, 0, 1]
        assert (group.segments[0] == group.segments[1]) == (gaps == "join")


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ({"tmin": -0.5}, [(0, 100), (350, 150)]),
        ({"tmax": 0.4}, [(0, 40), (400, 40)]),
        ({"tmin": 0.2, "tmax": 3}, [(20, 280), (420, 180)]),
    ],
)
def test_tmin_and_tmax_are_counted_from_the_onset_and_stay_in_the_series(span, expected):
    table = trials(2, 600, 100).assign(condition=np.repeat(list("abbbab"), 100))
    reading = read(table, events="a", **span)
    assert reading.spans("c0") == reading.spans("c1") == expected
    np.testing.assert_array_equal(reading.windows[-1], table.c1[expected[1][0] :][: expected[1][1]])


def test_trials_that_give_no_window_are_counted():
    table = trials(2, 600, 100).assign(condition=np.repeat(list("abaaba"), 100))
    assert "2 of 3 trials gave no window" in read(table, events="a", window=150).notes
    assert "trials" not in read(table, events="a", window=100).notes

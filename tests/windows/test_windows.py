import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.io.reading import noise, read
from timearrow import InputError, SettingsError
from timearrow.core.arrow import schema_of
from timearrow.core.places import Place
from timearrow.io.inputs import find_inputs
from timearrow.io.staging import paged_table
from timearrow.preprocess.settings import InputSettings
from timearrow.windows.indexing import index_input


def plain_windows(x, window, step, gaps, transform):
    """The rule, written the slow and obvious way."""
    segments = [[]]
    for position, value in enumerate(x):
        if np.isfinite(value):
            segments[-1].append(position)
        elif gaps == "split":
            segments.append([])
    for positions in filter(None, segments):
        values = np.log(x[positions]) if transform.startswith("log") else x[positions]
        values = np.diff(values) if transform.endswith("diff") else values
        size = window or len(values)
        for first in range(0, len(values) - size + 1, step or size or 1):
            yield positions[first], values[first : first + size].tolist()


@given(
    holes=st.lists(st.integers(0, 599), max_size=25),
    extent=st.just((None, None)) | st.tuples(st.integers(1, 25), st.none() | st.integers(1, 40)),
    gaps=st.sampled_from(["split", "join"]),
    transform=st.sampled_from(["none", "diff", "log", "logdiff"]),
    task_points=st.integers(300, 3000),
)
def test_windows_follow_the_plain_rule(holes, extent, gaps, transform, task_points):
    matrix = np.exp(noise(3, 200))
    matrix.flat[holes] = np.nan
    options = {"window": extent[0], "step": extent[1], "gaps": gaps, "transform": transform}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(paged_table, "_PAGE_ROWS", 2)
        reading = read(matrix, task_points, **options)
    found = zip(reading.places.series, reading.places.start, reading.windows, strict=True)
    assert [(name, start, window.tolist()) for name, start, window in found] == [
        (str(i), *window) for i, x in enumerate(matrix) for window in plain_windows(x, **options)
    ]


def test_a_series_without_a_window_gets_one_that_cannot_be_scored():
    gappy = np.where(np.arange(100) % 20, 1.0, np.nan)
    (window,) = read(gappy, window=40).windows
    assert len(window) == 40
    assert np.isnan(window).all()
    assert read(np.full(100, np.nan)).spans() == [(0, 100)]
    assert read(noise(100), window=101).spans() == [(0, 0)]
    assert read(noise(3), window=101).spans() == [(0, 3)]


def test_missing_marks_match_in_32_bits_too():
    x = noise(100).astype(np.float32)
    x[[30, 31, 70]] = -999.9, np.inf, -1
    reading = read(x, missing=["-999,9", -1])
    assert reading.spans() == [(0, 30), (32, 38), (71, 29)]
    assert reading.series.loc["0", ["missing_points", "breaks"]].tolist() == [3, 2]


def test_a_value_without_a_logarithm_spoils_only_its_window():
    x = np.exp(noise(100))
    x[60] = 0
    reading = read(x, window=50, transform="log")
    assert [np.isnan(window).sum() for window in reading.windows] == [0, 1]
    assert "no logarithm" in reading.notes


def test_series_are_chosen_by_name_or_glob():
    assert list(read(noise(12, 40), series=["1*", "3"]).values) == ["1", "3", "10", "11"]
    with pytest.raises(InputError, match="no series matches --series 'x'; it has '0', '1'"):
        read(noise(12, 40), series="x")


def test_a_duration_needs_a_rate():
    with pytest.raises(InputError, match="--rate"):
        read(noise(100), window="2s")
    assert read(noise(100), window="2s", rate=20).places.onset.tolist() == [0, 2]


def test_a_segment_past_the_limit_is_refused_with_advice():
    with pytest.raises(InputError, match=r"1,000,001 points.*set --window"):
        read(np.zeros(1_000_001, np.int8))


def test_the_index_of_very_many_series_is_small(tmp_path):
    matrix = noise(100_000, 4)
    matrix[::3, 1] = np.nan
    index = index_input(find_inputs(matrix)[0], InputSettings(layout="rows"), str(tmp_path))
    assert len(pickle.dumps(index)) < 10_000
    ranges = index.ranges(1_000_000)
    assert [r.start for r in ranges] + [index.window_count] == [0] + [r.stop for r in ranges]
    assert max(map(len, ranges)) <= 10_000
    last = index.load(ranges[-1])
    assert last.values[-2:].tolist() == matrix[-1, 2:].tolist()
    assert last.places.schema == schema_of(Place)
    assert last.series["series"].to_pylist() == last.places["series"].unique().to_pylist()
    assert len(index.series_table()) == len(matrix)


def test_settings_are_the_same_from_text_python_and_json():
    typed = InputSettings.parse({"window": "500", "events": "T0=rest, T1", "missing": ("-200",)})
    python = InputSettings.parse(
        {"window": 500, "events": {"T0": "rest", "T1": ""}, "missing": -200}
    )
    assert typed == python == InputSettings.model_validate_json(typed.model_dump_json())


@pytest.mark.parametrize(
    "options",
    [{"window": w} for w in (0, -5, 2.5, "4 parsecs", "0s", 10**7)]
    + [{"step": 5}, {"encoding": "rot13"}, {"events": "=rest"}, {"rate": 0}],
)
def test_wrong_settings_are_refused(options):
    with pytest.raises(SettingsError, match=next(iter(options))):
        InputSettings.parse(options)


def test_a_duration_shorter_than_one_sample_gives_one_blank_window():
    assert read(noise(100), window="4s", rate=0.01).spans() == [(0, 0)]

import pytest

from jobs.benchmarks.reading import SMALL, read_all
from jobs.benchmarks.reading_inputs import WRITERS


@pytest.mark.parametrize("name", WRITERS)
def test_each_input_of_the_benchmark_is_read_into_whole_windows(tmp_path, name):
    path = tmp_path / f"input.{name}"
    WRITERS[name](path, SMALL)
    index, _ = read_all(path)
    assert index.point_count == 500 * index.window_count > 0

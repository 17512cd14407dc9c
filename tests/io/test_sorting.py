import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timearrow.io.tables import arrange
from timearrow.io.tables.arrange import LINE, SERIES, TIME


@given(
    keys=st.lists(st.tuples(st.integers(0, 3), st.integers(-20, 20)), min_size=1, max_size=200),
    chunk_rows=st.integers(1, 60),
    page_cells=st.integers(1, 40),
    direction=st.sampled_from([0, 1, -1]),
)
def test_sorting_in_pages_equals_sorting_at_once(keys, chunk_rows, page_cells, direction):
    rows = np.array([(*key, line, -line) for line, key in enumerate(keys)], float).T
    chunks = (rows[:, first : first + chunk_rows] for first in range(0, len(keys), chunk_rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrange, "_PAGE_CELLS", page_cells)
        patch.setattr(arrange, "_MERGED_PAGES", 1)
        patch.setattr(arrange, "_MEMORY_BYTES", 1000)
        parts = list(arrange.sort_rows(chunks, direction))
    found = np.hstack(parts)
    by = LINE if direction else TIME
    expected = rows[:, np.lexsort([rows[by] * (direction or 1), rows[SERIES]])]
    assert all(part.size for part in parts)
    np.testing.assert_array_equal(found[[SERIES, by]], expected[[SERIES, by]])
    np.testing.assert_array_equal(found[:, found[LINE].argsort()], rows)

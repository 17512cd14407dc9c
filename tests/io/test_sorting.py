import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from timearrow.io.tables import sorting
from timearrow.io.tables.rows import LINE, SERIES, TIME


@given(
    keys=st.lists(st.tuples(st.integers(0, 3), st.integers(-20, 20)), min_size=1, max_size=200),
    chunk_rows=st.integers(1, 60),
    page_cells=st.integers(1, 40),
    by=st.sampled_from([TIME, LINE]),
)
def test_sorting_in_pages_equals_sorting_at_once(keys, chunk_rows, page_cells, by):
    rows = np.array([(*key, line, -line) for line, key in enumerate(keys)], float).T
    chunks = (rows[:, first : first + chunk_rows] for first in range(0, len(keys), chunk_rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "_PAGE_CELLS", page_cells)
        patch.setattr(sorting, "_MERGED_PAGES", 1)
        patch.setattr(sorting, "_MEMORY_BYTES", 1000)
        parts = list(sorting.sort_rows(chunks, by))
    found = np.hstack(parts)
    expected = rows[:, np.lexsort([rows[TIME] if by == TIME else -rows[LINE], rows[SERIES]])]
    assert all(part.size for part in parts)
    np.testing.assert_array_equal(found[[SERIES, by]], expected[[SERIES, by]])
    np.testing.assert_array_equal(found[:, found[LINE].argsort()], rows)

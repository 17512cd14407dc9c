import tracemalloc

import numpy as np
import pytest

from timearrow.core.spans import Spans
from timearrow.io.source import take


class Ramp:
    def read(self, start, stop):
        return np.arange(start, stop, dtype=float)


@pytest.mark.parametrize("longest", [4, 300])
def test_scattered_spans_are_taken_in_order_without_holding_what_lies_between(longest):
    generator = np.random.default_rng(0)
    starts = generator.permutation(np.arange(0, 40_000_000, 10_000))
    spans = Spans(starts, starts + generator.integers(0, longest, len(starts)))
    tracemalloc.start()
    values = take(Ramp(), spans)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert values.tolist() == [place for pair in spans.pairs() for place in range(*pair)]
    assert peak < 64e6

"""How windows are divided among parts."""

import heapq

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.benchmarks.cluster import index_job
from timearrow.pipeline import plan


@pytest.fixture(scope="module", params=[1, 20])
def inputs(request, tmp_path_factory):
    return index_job(tmp_path_factory.mktemp("sparse"), 500_000, files=request.param)


def portions(part):
    return [(share.source, share.chunks[0].start, share.chunks[-1].stop) for share in part]


@pytest.mark.parametrize("workers", [2, 7, 48, 200, 256, 400, 500, 1000])
def test_half_a_million_windows_keep_any_cluster_busy(workers, inputs):
    sizes = [sum(s.window_count for s in part) for part in plan.plan_afresh(inputs, workers)]
    busy_until = [0] * workers
    for size in sizes:
        heapq.heapreplace(busy_until, busy_until[0] + size)
    assert sum(sizes) == 500_000
    assert sum(sizes) / (workers * max(busy_until)) > 0.95


@given(finished=st.sets(st.integers(0, 499), max_size=30))
def test_a_resumed_run_has_the_parts_that_were_left(finished, inputs):
    parts = [portions(part) for part in plan.plan_afresh(inputs)]
    done = [piece for number, part in enumerate(parts) if number in finished for piece in part]
    part_cost = plan.part_cost_for(inputs)
    resumed = plan.plan_parts(
        plan.Outstanding(
            each, each.version(part_cost), [range(*p[1:]) for p in done if p[0] == each.source]
        )
        for each in inputs
    )
    left = [part for number, part in enumerate(parts) if number not in finished]
    assert [portions(part) for part in resumed] == left

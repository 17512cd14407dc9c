import numpy as np
import pandas as pd
import pytest
from scipy import signal

import timearrow
from timearrow.analyses.answer import answer
from timearrow.simulate import simulate

OPTIONS = {"analyses": "irreversibility", "scheduler": "synchronous"}
RESULTS = ["p_irreversible", "irreversibility", "irreversibility_low", "irreversibility_high"]


@pytest.fixture(scope="module")
def slow_arrow():
    """At 1,000 Hz, shocks that fade over a second, under white noise."""
    generator, length = np.random.default_rng(0), 240_000
    shocks = (generator.random(length) < 5e-4) * generator.exponential(0.3, length)
    return signal.lfilter([1], [1, -0.999], shocks) + generator.standard_normal(length)


def test_an_arrow_is_found_at_its_own_time_scale(slow_arrow, tmp_path):
    results = timearrow.run(slow_arrow, tmp_path, rate=1000, scales="500ms,1,2s,10ms", **OPTIONS)
    scales = results.scales.set_index("scale")
    assert scales.index.tolist() == [1, 10, 500, 2000]
    assert (scales.loc[[1, 10], "p_irreversible"] > 0.01).all()
    assert scales.loc[500, "p_irreversible"] < 1e-3
    assert scales.loc[500, "irreversibility_low"] > 0
    assert results.series["p_irreversible"].item() < 1e-3
    assert "The arrow is clearest at a scale of" in " ".join(answer(results))


def test_a_scale_too_long_for_the_window_is_null_and_is_named(slow_arrow, tmp_path):
    results = timearrow.run(slow_arrow, tmp_path, rate=1000, scales="1,1s", window="4s", **OPTIONS)
    assert results.scales[RESULTS].isna().all(axis=1).tolist() == [False, True]
    assert "a scale of 1000 samples; try --window 24000" in " ".join(answer(results))


def test_a_duration_needs_a_rate(slow_arrow, tmp_path):
    results = timearrow.run(slow_arrow[:1000], tmp_path, scales="1s", **OPTIONS)
    assert "needs a sampling rate" in results.sources["error"].item()


def test_each_row_equals_a_run_at_that_scale_alone_whichever_way_time_runs(tmp_path):
    x = simulate("bilinear", count=2, length=3000)
    scales = timearrow.run(x, tmp_path / "all", window=500, **OPTIONS).scales
    assert scales["scale"].tolist() == [1, 2, 4, 8, 16] * 2
    alone = timearrow.run(x[:, ::-1], tmp_path / "one", window=500, scales=[4], **OPTIONS).series
    rows = scales[scales["scale"] == 4].reset_index()
    pd.testing.assert_frame_equal(rows[RESULTS], alone[RESULTS], rtol=1e-4)

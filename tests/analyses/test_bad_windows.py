import numpy as np
import pytest
from scipy import signal

import timearrow
from timearrow.analyses.api import score_table
from timearrow.analyses.settings import ScoreSettings
from timearrow.simulate import simulate

pytestmark = pytest.mark.filterwarnings("error")

T = np.arange(500.0)
GOOD = simulate(count=1)[0]
NOISE = np.random.default_rng(0).standard_normal(500)

UNSCORED = {
    "empty": ([], "too_short"),
    "3 points": ([1, 2, 4], "too_short"),
    "29 points": (GOOD[:29], "too_short"),
    "NaN": (np.where(T == 7, np.nan, GOOD), "missing"),
    "infinity": (np.where(T == 7, -np.inf, GOOD), "missing"),
    "masked": (np.ma.masked_where(T == 7, GOOD), "missing"),
    "None": ([None, *GOOD], "missing"),
    "equal values": (np.full(500, 0.1), "constant"),
    "zeros": (np.zeros(500), "constant"),
    "equal but for rounding": (np.where(NOISE > 0, 0.1 + 0.2, 0.3), "constant"),
    "ramp": (0.37 * T - 5, "deterministic"),
    "cubic": ((T - 100) ** 3, "deterministic"),
    "sine": (np.sin(0.3 * T), "deterministic"),
    "float32 sine": (np.sin(0.3 * T).astype("float32"), "deterministic"),
    "damped sine on a ramp": (np.sin(0.3 * T) * 0.99**T + T / 500, "deterministic"),
    "decay": (0.5**T, "deterministic"),
    "spike": (T == 123, "deterministic"),
    "step": (T > 123, "deterministic"),
    "sawtooth": (T % 37, "deterministic"),
    "repeated pattern": (np.tile(GOOD[:100], 5), "deterministic"),
}

SCORED = {
    "80% ties": np.where(NOISE > 0.84, GOOD, 0),
    "random walk": np.cumsum(NOISE),
    "twice integrated": np.cumsum(np.cumsum(NOISE)),
    "AR(1) at 0.9999": simulate("ar1", phi=0.9999, count=1)[0],
    "Cauchy": simulate(noise="cauchy", count=1)[0],
    "huge outlier": np.where(T == 250, 1e5, GOOD),
    "flat then noisy": np.where(T > 400, GOOD, 0),
    "binary": NOISE > 0,
    "low-passed": signal.lfilter(*signal.butter(4, 0.1), NOISE),
    "30 points": GOOD[:30],
}


@pytest.mark.parametrize("name", UNSCORED)
def test_a_window_without_scores_says_why(name):
    x, status = UNSCORED[name]
    known = {key: value for key, value in vars(timearrow.detect(x)).items() if value is not None}
    assert known == {"length": len(x), "status": status, "direction": "undecided", "reason": status}


@pytest.mark.parametrize("name", SCORED)
@pytest.mark.parametrize("max_order", [(5, 5), (10, 10), (0, 0)])
def test_an_awkward_window_gets_finite_scores(name, max_order):
    result = timearrow.detect(SCORED[name], max_order=max_order)
    assert result.status == "ok"
    pairs = [value for key, value in vars(result).items() if key.endswith("ward")]
    assert np.isfinite([result.score, result.aic, *result.ar, *result.ma, *pairs]).all()


@pytest.mark.parametrize("dtype", ["int16", "float32", ">f8"])
def test_narrow_types_give_the_result_of_their_float64_values(dtype):
    x = (GOOD / np.abs(GOOD).max() * 32_000).astype(dtype)
    assert timearrow.detect(x) == timearrow.detect(x.astype(float))


def test_bad_windows_leave_their_neighbours_and_the_schema_alone():
    bad = [np.full(500, np.nan), np.ones(500), T]
    tables = [
        score_table(np.ravel(rows), np.arange(len(rows) + 1) * 500, ScoreSettings())
        for rows in ([GOOD], [*bad, GOOD], bad, [])
    ]
    assert tables[1].slice(3) == tables[0]
    assert tables[1].slice(0, 3) == tables[2]
    assert all(table.schema == tables[0].schema for table in tables)


def noiseless_shapes(generator, t):
    period, phase = generator.uniform(5, 150), generator.uniform(0, 7)
    angle = 2 * np.pi * t / period + phase
    pulses = np.diff(np.floor(t / period), prepend=0)
    yield signal.sawtooth(angle, generator.choice([0, 0.2, 1]))
    yield signal.square(angle, generator.uniform(0.1, 0.9))
    yield np.sin(angle * (1 + t / len(t)))
    yield np.abs(np.sin(angle)) * (1 + t / len(t))
    yield np.clip(np.sin(angle) + t / len(t), -0.5, 1)
    yield np.round(generator.uniform(2, 2000) * np.sin(angle))
    yield np.floor(t / period)
    yield np.float32(1000) + (t / period / 10).astype("float32")
    yield np.sqrt(t + phase)
    yield np.exp(-(((t - period) / (1 + phase)) ** 2))
    yield np.exp(-(t % period) / (1 + phase))
    yield signal.lfilter([1], [1, -1.2, 0.6], pulses)
    yield signal.lfilter([1], [1, -1.2, 0.6], t == int(period))
    yield sum(np.sin(k * angle + phase) / k for k in range(1, 9))


@pytest.mark.parametrize("length", [100, 500, 3000])
def test_a_noiseless_shape_never_gets_a_direction(length):
    generator, t = np.random.default_rng(length), np.arange(float(length))
    shapes = [x for _ in range(50_000 // length // 2) for x in noiseless_shapes(generator, t)]
    scores = timearrow.score(shapes)
    assert list(scores.index[scores.direction != "undecided"] % 14) == []
    assert "failed" not in set(scores.status)

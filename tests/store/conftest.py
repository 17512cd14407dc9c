import pytest

import timearrow
from jobs.resilience.harness import write_recording


@pytest.fixture
def inputs(tmp_path):
    """Three inputs that are small enough to share a part."""
    for seed, name in enumerate("abc"):
        write_recording(tmp_path / "inputs" / f"{name}.npy", windows=4, seed=seed)
    return tmp_path / "inputs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run():
    def run(inputs, out, **options):
        defaults = {"window": 500, "max_order": (1, 0), "scheduler": "synchronous"}
        return timearrow.run(inputs, out, **defaults | options)

    return run

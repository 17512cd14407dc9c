import pytest

import timearrow
from jobs.resilience.harness import WINDOW, write_recording


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """Inputs that span several parts, and small ones that share a part."""
    folder = tmp_path_factory.mktemp("recordings")
    for number, windows in enumerate([1400, 3, 20, 1200, 1, 1600]):
        write_recording(folder / f"{number}.npy", windows, seed=number)
    return folder


@pytest.fixture(scope="session")
def undisturbed(recordings, tmp_path_factory):
    out = tmp_path_factory.mktemp("undisturbed")
    timearrow.run(recordings, out, window=WINDOW, scheduler="synchronous")
    return out


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"

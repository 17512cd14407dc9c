import logging

import pytest
from click.testing import CliRunner

from jobs.resilience.harness import write_recording
from timearrow.cli import main


@pytest.fixture
def timearrow(tmp_path, monkeypatch):
    """Runs a command line in a folder that holds the input `a.npy`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.getLogger("timearrow"), "handlers", [])
    write_recording(tmp_path / "a.npy", windows=4)
    return lambda line: CliRunner().invoke(main, line, catch_exceptions=False)

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from timearrow.kernels import cache

# The last bits of a fit show any difference in the machine code.
PROGRAM = """
import numpy, timearrow
for x in numpy.random.default_rng(0).exponential(size=(60, 200)).cumsum(axis=1):
    print(repr(timearrow.detect(x)))
"""


def start(environment):
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.skipif(sys.platform != "linux", reason="sets Linux's cache variables")
def test_eight_first_runs_at_once_with_no_writable_home(tmp_path):
    (tmp_path / "file").touch()
    nowhere = str(tmp_path / "file" / "home")
    environment = os.environ | {"HOME": nowhere, "XDG_CACHE_HOME": nowhere, "TMPDIR": str(tmp_path)}
    environment.pop("TIMEARROW_CACHE", None)
    outputs = [process.communicate() for process in [start(environment) for _ in range(8)]]
    expected, _ = start(os.environ).communicate()
    assert "forward" in expected
    assert [results for results, _ in outputs] == [expected] * 8
    assert any("Compiling" in messages for _, messages in outputs)

    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")}
    assert written
    assert start(environment).communicate() == (expected, "")
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.nb?")} == written


def test_loading_imports_nothing_that_only_compiling_needs():
    check = "import sys; assert 'numba.np.arraymath' not in sys.modules"
    subprocess.run([sys.executable, "-c", PROGRAM + check], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("edited", "matters"),
    [
        ("kernels/arma/filters.py", True),
        ("kernels/simd/lanes.py", True),
        ("core/limits.py", True),
        ("kernels/hsic/moments.py", False),
    ],
)
def test_a_subjects_folder_changes_with_the_files_that_it_uses(
    edited, matters, tmp_path, monkeypatch
):
    for package in ("kernels", "core"):
        shutil.copytree(Path(cache.__file__).parents[1] / package, tmp_path / package)
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "kernels")
    before = cache._fingerprint(cache._sources("arma"))
    with (tmp_path / edited).open("a") as file:
        file.write("FLOOR = 0.0\n")
    assert (cache._fingerprint(cache._sources("arma")) != before) == matters


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="needs POSIX permissions")
def test_a_temporary_folder_that_others_can_write_is_not_loaded(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TIMEARROW_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setattr(cache.tempfile, "tempdir", str(tmp_path))
    folder = cache._usable_folder("name")
    assert folder.parent == tmp_path
    folder.chmod(0o777)
    assert cache._usable_folder("name") is None

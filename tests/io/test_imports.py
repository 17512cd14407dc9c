import subprocess
import sys

import numpy as np

from tests.io.reading import noise

SURVEY = """
import sys
from timearrow.windows.indexing import index_input
from timearrow.io.inputs import find_inputs
from timearrow.preprocess.settings import InputSettings
index_input(*find_inputs(sys.argv[1]), InputSettings(), sys.argv[2]).load(range(1))
print(*sys.modules)
"""


def test_an_array_loads_no_other_parser_and_nothing_downstream(tmp_path):
    np.save(tmp_path / "x.npy", noise(100))
    command = [sys.executable, "-c", SURVEY, tmp_path / "x.npy", tmp_path / "staging"]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert "timearrow.io.arrays.npy" in loaded
    unused = {"chardet", "python_calamine", "pyarrow.csv", "pyarrow.parquet", "scipy", "dask"}
    assert not loaded & {*unused, "timearrow.io.tables", "timearrow.store"}

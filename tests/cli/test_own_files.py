"""No command replaces a file that timearrow did not write."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

RATES = pd.DataFrame({"t": [1, 2], "rate": [1.5, 1.6]})


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("rates.csv", lambda name: RATES.to_csv(name, index=False)),
        ("rates.parquet", RATES.to_parquet),
        ("rates.npy", lambda name: np.save(name, RATES)),
    ],
)
def test_simulate_replaces_only_a_simulation(name, save, timearrow):
    save(name)
    mine = Path(name).read_bytes()
    refused = timearrow(f"simulate --out {name} --count 2")
    assert (refused.exit_code, Path(name).read_bytes()) == (2, mine)
    assert "timearrow did not write it" in refused.stderr

    Path(name).unlink()
    written = []
    for seed in (1, 2):
        assert timearrow(f"simulate --out {name} --count 2 --seed {seed}").exit_code == 0
        written.append(Path(name).read_bytes())
    assert written[0] != written[1]
    assert {path.name for path in Path().iterdir()} == {"a.npy", name}

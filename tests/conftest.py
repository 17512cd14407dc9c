import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings and tables, which is not part of the repository."""
    if "TIMEARROW_DATA" not in os.environ:
        pytest.skip("set TIMEARROW_DATA to the folder of real data")
    return Path(os.environ["TIMEARROW_DATA"])

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def corpora():
    if not os.environ.get("S2P_DATA"):
        pytest.skip("set S2P_DATA to the folder of real corpora to run this test")
    return Path(os.environ["S2P_DATA"])

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public reports and format samples, which is no part of the project."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("RADSIFT_DATA") or beside_checkout)
    if not folder.is_dir():
        pytest.skip("No public data: set RADSIFT_DATA to its folder.")
    return folder

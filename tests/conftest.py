"""Fixtures for all Python tests."""

import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """Finds a file or folder of the public data sets, or skips the test."""
    folder = Path(os.environ.get("PARALLAX_DATA", Path(__file__).parents[2] / "shared/data"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{name} is not in {folder}; set PARALLAX_DATA")
        return folder / name

    return find

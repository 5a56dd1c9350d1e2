"""Fixtures for all Python tests."""

import os
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def data():
    """Finds a file or folder of the public data sets, or skips the test. In CI it fails."""
    folder = Path(os.environ.get("PARALLAX_DATA", Path(__file__).parents[2] / "shared/data"))

    def find(name):
        if not (folder / name).exists():
            end = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
            end(f"{name} is not in {folder}; set PARALLAX_DATA")
        return folder / name

    return find


@pytest.fixture(scope="session")
def failing_loader(tmp_path_factory):
    library = tmp_path_factory.mktemp("loader") / "faults.so"
    command = ["cc", "-shared", "-fPIC", "-Wall", "-Werror", Path(__file__).with_name("faults.c")]
    subprocess.run([*command, "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-o", library], check=True)
    return library


@pytest.fixture
def faults(failing_loader, tmp_path, monkeypatch):
    """The folder in which a file makes an OpenCL call fail, as faults.c explains."""
    folder = tmp_path / "faults"
    folder.mkdir()
    monkeypatch.setenv("OPENCL_DYLIB_PATH", str(failing_loader))
    monkeypatch.setenv("FAULTS", str(folder))
    return folder

"""Fixtures for the tests that start the `parallax` command line."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def binary():
    return Path(os.environ.get("PARALLAX_BIN", ROOT / "target/debug/parallax")).resolve()


@pytest.fixture(scope="session")
def parallax(binary):
    """Runs the command line, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, text=True, **options):
        command = [binary, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=text, timeout=600, **options)
        assert done.returncode == status, done.stderr
        return done

    return run

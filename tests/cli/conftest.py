"""Fixtures for the tests that start the `parallax` command line."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import pytest

from bags import FRAMES
from rigs import save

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


@pytest.fixture
def stereo(binary, tmp_path):
    """Runs `parallax stereo` on paths or on what `rigs.save` takes. Returns the depth, or None if
    the command failed without one, and the log without what it says of the device."""

    def run(images, calibrations, *flags):
        images, calibrations = (
            given if all(isinstance(one, Path) for one in given) else save(tmp_path, given)
            for given in (images, calibrations)
        )
        out = tmp_path / "out"
        shutil.rmtree(out, ignore_errors=True)
        command = [binary, "stereo", *images, "--calib", *calibrations, "--out", out, *flags]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        log = "\n".join(line for line in done.stderr.splitlines() if "OpenCL GPU" not in line)
        if done.returncode:
            assert done.returncode == 1 and not [*out.glob("depth*"), *out.glob("*.ply")], log
            return None, log
        return cv2.imread(out / "depth.pfm", cv2.IMREAD_UNCHANGED), log

    return run


@pytest.fixture(scope="session")
def scene_bag(parallax, tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "bag"
    parallax("scene", "--out", path, "--frames", FRAMES, "-p", "width:=320", "-p", "height:=240")
    return path


@pytest.fixture
def replay(parallax, tmp_path):
    """Replays into `tmp_path / "out"`, and returns the summary."""

    def run(bag, *flags, status=0):
        out = "--out", tmp_path / "out", "--force", "--json"
        return json.loads(parallax("replay", bag, *out, *flags, status=status).stdout)

    return run

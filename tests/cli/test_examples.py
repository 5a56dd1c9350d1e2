"""The programs in examples/, on inputs whose answers are known."""

import gzip
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

FOLDER = Path(
    os.environ.get("PARALLAX_EXAMPLES", Path(__file__).parents[2] / "target/debug/examples")
)


def first_number(name, *arguments):
    done = subprocess.run([FOLDER / name, *arguments], capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return float(done.stdout.split()[0])


@pytest.fixture
def pair(tmp_path):
    """A textured wall, which the second image shows 5 px further left."""
    wall = cv2.blur(np.random.default_rng(0).integers(0, 256, (96, 165), np.uint8), (3, 3))
    paths = [tmp_path / "left.png", tmp_path / "right.png"]
    for path, image in zip(paths, [wall[:, :-5], wall[:, 5:]], strict=True):
        cv2.imwrite(str(path), image)
    return paths


def test_stereo(pair, tmp_path):
    camera = "[100 0 80; 0 100 48; 0 0 1]"
    calibration = tmp_path / "calib.txt"
    calibration.write_text(
        f"cam0={camera}\ncam1={camera}\ndoffs=0\nbaseline=100\nwidth=160\nheight=96\n"
    )
    assert first_number("stereo", *pair, calibration) == pytest.approx(2.0, abs=0.05)


def test_flow(pair):
    assert first_number("flow", *pair) == pytest.approx(-5.0, abs=0.1)


def test_filter(pair):
    image = cv2.imread(str(pair[0]), cv2.IMREAD_UNCHANGED)
    edges = cv2.Sobel(image, cv2.CV_32F, 1, 0, borderType=cv2.BORDER_REPLICATE)
    assert first_number("filter", pair[0]) == np.abs(edges).max()


def test_tof(data, tmp_path):
    folder, unzipped = data("tof"), []
    for name in ("sim_hall.packet", "p0_tables.bin"):
        unzipped.append(tmp_path / name)
        unzipped[-1].write_bytes(gzip.decompress((folder / f"{name}.gz").read_bytes()))
    truth = cv2.imread(str(folder / "sim_hall.truth.png"), cv2.IMREAD_UNCHANGED)[212, 255] / 1000
    depth = first_number("tof", *unzipped, folder / "ir_params.bin")
    assert depth == pytest.approx(truth, abs=0.1)

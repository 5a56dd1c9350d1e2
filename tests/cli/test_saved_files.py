"""Files as people save them give what clean ones give."""

import cv2
import numpy as np
import pytest
from PIL import Image

SHIFT = 12
CALIBRATION = """image_width: 160
image_height: 64
camera_matrix: {rows: 3, cols: 3, data: [200.0, 0.0, 80.0, 0.0, 200.0, 32.0, 0.0, 0.0, 1.0]}
distortion_coefficients: {rows: 1, cols: 5, data: [0.0, 0.0, 0.0, 0.0, 0.0]}
rectification_matrix: {rows: 3, cols: 3, data: [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]}
projection_matrix:
  data: [200.0, 0.0, 80.0, TX, 0.0, 200.0, 32.0, 0.0, 0.0, 0.0, 1.0, 0.0]
"""
TEXTS = {
    "left.yaml": CALIBRATION.replace("TX", "0.0"),
    "right.yaml": CALIBRATION.replace("TX", "-24.0"),
    "params.yaml": "/**:\n  ros__parameters:\n    max_depth: 2.0\n    prefilter: convolve\n",
    "kernel.txt": "0.0 0.0 0.0\n0.0 0.0 1.0\n0.0 0.0 0.0\n",
    "index.tsv": "scene\tset\tleft\tright\ttruth\ttruth_scale\tmax_disparity\n"
    "wall\tmade\tleft.png\tright.png\ttruth.png\t4.0\t60.0\n",
}
SAVINGS = {
    "windows": lambda name, text: "\ufeff" + text.replace("\n", "\r\n"),
    "commented": lambda name, text: "# Caméra avant\n\n" + text.replace("\n", "\n\n"),
    "whole numbers": lambda name, text: text.replace(".0", "").rstrip(),
    "opencv": lambda name, text: "%YAML:1.0\n---\n" * name.endswith("yaml") + text,
}


def results(parallax, folder, saving=lambda name, text: text, rename=str, convert=None):
    """All that `stereo` writes and `eval` prints."""
    folder.mkdir()
    path = {name: folder / rename(name) for name in TEXTS}
    for name, text in TEXTS.items():
        path[name].write_bytes(saving(name, text).encode())
    grain = np.random.default_rng(0).integers(0, 256, (64, 160 + SHIFT), np.uint8)
    wall = cv2.GaussianBlur(grain, (0, 0), 1.0)
    pair = folder / "left.png", folder / "right.png"
    for file, pixels in zip(pair, (wall[:, :160], wall[:, SHIFT:]), strict=True):
        (convert or Image.fromarray)(pixels).save(file)
    cv2.imwrite(str(folder / "truth.png"), np.full((64, 160), 4 * SHIFT, np.uint8))

    options = ["--calib", path["left.yaml"], path["right.yaml"], "-p", "device:=reference"]
    options += ["--params-file", path["params.yaml"]]
    options += ["-p", f"prefilter_kernel_file:={path['kernel.txt']}"]
    parallax("stereo", *pair, "--out", folder / "out", *options)
    table = parallax("eval", path["index.tsv"], "-p", "device:=reference").stdout
    return table, {file.name: file.read_bytes() for file in (folder / "out").iterdir()}


@pytest.fixture(scope="module")
def clean(parallax, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "clean"
    found = results(parallax, folder)
    depth = cv2.imread(str(folder / "out/depth.pfm"), cv2.IMREAD_UNCHANGED)[:, 32:]
    # The wall stands at `max_depth`, so that parameter shows in the result.
    assert np.isposinf(depth).any() and np.abs(depth[np.isfinite(depth)] - 2).mean() < 0.02
    return found


@pytest.mark.parametrize("saving", SAVINGS)
def test_text_files(parallax, clean, tmp_path, saving):
    assert results(parallax, tmp_path / "mes données", SAVINGS[saving], str.upper) == clean


@pytest.mark.parametrize(
    "convert",
    [
        lambda pixels: Image.fromarray(pixels.astype(np.uint16) * 257),
        lambda pixels: Image.fromarray(pixels).convert("P"),
        lambda pixels: Image.fromarray(pixels).convert("LA"),
        lambda pixels: Image.fromarray(pixels).convert("RGBA"),
    ],
)
def test_sixteen_bit_palette_and_alpha_pngs(parallax, clean, tmp_path, convert):
    assert results(parallax, tmp_path / "other", convert=convert) == clean


def test_a_params_file_for_two_nodes_that_disagree_is_refused(parallax, tmp_path):
    path = tmp_path / "robot.yaml"
    section = "{}: {{ros__parameters: {{disparity_range: {}}}}}\n"
    path.write_text(section.format("/front/stereo", 32) + section.format("/rear/stereo", 48))
    error = parallax("bench", "--params-file", path, status=2).stderr
    assert "32 for `/front/stereo`, but 48 for `/rear/stereo`" in error

    path.write_text(section.format("/**", 32) + section.format("/rear/stereo", 48))
    options = ["--size=64x16", "--frames=1", "-pdevice:=reference"]
    assert "64x16x48" in parallax("bench", "--params-file", path, *options).stdout

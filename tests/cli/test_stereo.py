"""`parallax devices`, `stereo`, `eval` and `bench`, as a user runs them."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

CLASSIC = Path(__file__).parents[2] / "config/classic.yaml"
SHIFT = 24
CALIB = """cam0=[400 0 160; 0 400 64; 0 0 1]
cam1=[400 0 166; 0 400 64; 0 0 1]
doffs=6
baseline=150
width=320
height=128
"""


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


@pytest.fixture
def pair(tmp_path):
    """A textured wall at a disparity of SHIFT."""
    grain = np.random.default_rng(0).integers(0, 256, (128, 320 + SHIFT), np.uint8)
    wall = cv2.GaussianBlur(grain, (0, 0), 1.0)
    paths = [tmp_path / "left é.png", tmp_path / "right é.png"]
    cv2.imwrite(str(paths[0]), wall[:, :320])
    cv2.imwrite(str(paths[1]), wall[:, SHIFT:])
    return paths


def test_devices_marks_the_one_that_auto_takes(parallax):
    assert parallax("devices").stdout.count("<- auto") == 1


def test_without_a_driver_the_error_says_what_to_install(parallax, tmp_path):
    done = parallax("devices", status=1, env={**os.environ, "OCL_ICD_VENDORS": str(tmp_path)})
    assert "no ICD file" in done.stderr and "pocl-opencl-icd" in done.stderr


def test_a_middlebury_calibration_gives_the_true_depth(parallax, pair, tmp_path):
    (tmp_path / "calib.txt").write_text(CALIB)
    out = tmp_path / "out"
    parallax("stereo", *pair, "--out", out, "--calib", tmp_path / "calib.txt")
    seen = np.s_[8:-8, 48:-8]
    assert np.abs(read(out / "disparity.pfm")[seen] - SHIFT).max() < 0.3
    assert np.abs(read(out / "depth.pfm")[seen] - 400 * 0.15 / (SHIFT + 6)).max() < 0.03
    assert np.abs(read(out / "depth.png")[seen].astype(int) - 2000).max() < 30
    assert (read(out / "pixel_status.png")[seen] == 0).all()
    assert read(out / "confidence.pfm")[seen].min() > 0.9
    assert (out / "cloud.ply").read_bytes().startswith(b"ply\n")


def test_the_classic_pipeline_saves_its_stages(parallax, pair, tmp_path):
    out = tmp_path / "out"
    parallax("stereo", *pair, "--out", out, "--stages", "--params-file", CLASSIC)
    assert np.median(read(out / "disparity.pfm")) == pytest.approx(SHIFT / 4, abs=0.2)
    level = 1 + 254 * (SHIFT / 4) / 79
    for name in ["2_raw_left", "3_raw_right", "4_checked", "6_filled"]:
        assert np.median(read(out / f"stage_{name}.png")) == pytest.approx(level, abs=1), name
    assert np.median(read(out / "disparity_8bit.png")) == pytest.approx(level, abs=1)
    blocks = read(pair[0]).reshape(32, 4, 80, 4).mean(axis=(1, 3))
    assert np.abs(read(out / "stage_1_grey.png") - blocks).max() <= 0.5


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["-p", "disparity_range:=528"], 2, "the limit is 512"),
        (["-p", "disparity_rnage:=64"], 2, "did you mean `disparity_range`"),
        (["-p", "max_depth:=3"], 2, "needs --calib"),
        (["-p", "device:=no such chip"], 1, "present: 0:"),
        (["--calib", "absent.yaml"], 1, "absent.yaml"),
    ],
)
def test_a_refusal_names_its_cause(parallax, pair, tmp_path, arguments, status, cause):
    out = tmp_path / "out"
    assert cause in parallax("stereo", *pair, "--out", out, *arguments, status=status).stderr
    assert not out.exists()


def test_bad_images_leave_no_output(parallax, pair, tmp_path):
    out = tmp_path / "out"
    cv2.imwrite(str(pair[1]), read(pair[1])[:100])
    assert "320x100" in parallax("stereo", *pair, "--out", out, status=1).stderr
    pair[1].write_bytes(pair[1].read_bytes()[:500])
    assert pair[1].name in parallax("stereo", *pair, "--out", out, status=1).stderr
    assert not out.exists()


def test_eval_counts_the_pixels_that_miss_the_truth(parallax, pair, tmp_path):
    truth = np.zeros((128, 320), np.uint8)
    truth[:96, 64:], truth[96:, 64:] = 4 * SHIFT, 4 * (SHIFT + 3)
    cv2.imwrite(str(tmp_path / "truth.png"), truth)
    index = tmp_path / "index.tsv"
    header = "scene\tset\tleft\tright\ttruth\ttruth_scale\tmax_disparity"
    index.write_text(f"{header}\nwall\tmade\t{pair[0].name}\t{pair[1].name}\ttruth.png\t4\t60\n")
    table = parallax("eval", index, "-p", "min_confidence:=0").stdout.splitlines()
    assert [line.split() for line in table[1:]] == [
        [name, "25.00", "100.00", "25.00"] for name in ["wall", "mean:made", "mean:all"]
    ]


@pytest.mark.parametrize(("preset", "traffic", "memory"), [("balanced", 7, 320), ("fast", 2, 120)])
def test_the_integrated_profile_is_lean(parallax, preset, traffic, memory):
    """Bytes are counted, not timed. The smallest range has the most for each cell."""

    def bench(size, disparities):
        words = [f"preset:={preset}", f"disparity_range:={disparities}"]
        words.append("device_profile:=integrated")
        options = [part for word in words for part in ("-p", word)]
        return json.loads(
            parallax("bench", "--json", "--frames=1", "--size", size, *options).stdout
        )

    assert bench("640x480", 64)["bytes_per_unit"] <= traffic
    large = bench("1280x720", 128)
    assert large["device_memory_mb"] <= memory
    assert large["allocations_per_frame"] == 0

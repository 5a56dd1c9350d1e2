"""`parallax flow`, with OpenCV reading what it writes."""

import cv2
import numpy as np
import pytest

# OpenCV's DIS at its medium preset, by scene.
PEER_ERRORS = {"midd-RubberWhale": 0.225, "midd-Venus": 0.384, "kitti12-000157": 0.234}


@pytest.fixture
def frames(tmp_path):
    """Colour frames in which everything moves 3 px right and 2 px up, then twice that."""
    noise = np.random.default_rng(0).uniform(0, 255, (100, 140, 3)).astype(np.uint8)
    world = cv2.GaussianBlur(noise, (0, 0), 1.2)
    paths = [tmp_path / f"frame {step}.PNG" for step in range(3)]
    for path, step in zip(paths, (0, 1, 3), strict=True):
        cv2.imwrite(str(path), world[2 * step :, 20 - 3 * step :][:80, :110])
    return paths


def typical(path):
    return np.median(cv2.readOpticalFlow(str(path)), axis=(0, 1))


@pytest.mark.parametrize("device", ["auto", "reference"])
def test_a_pair_gives_vectors_and_their_picture(parallax, frames, tmp_path, device):
    out = tmp_path / "out"
    parallax("flow", *frames[:2], "--out", out, "-p", f"device:={device}")
    assert sorted(path.name for path in out.iterdir()) == ["flow.flo", "flow.png"]
    assert typical(out / "flow.flo") == pytest.approx([3, -2], abs=0.05)
    picture = cv2.imread(str(out / "flow.png"))
    assert picture.shape == (80, 110, 3)
    blue, green, red = picture[40, 55]
    assert red == 255 > blue > green


def test_a_sequence_is_numbered(parallax, frames, tmp_path):
    out = tmp_path / "out"
    parallax("flow", *frames, "--out", out)
    assert len(list(out.iterdir())) == 4
    assert typical(out / "flow_0000.flo") == pytest.approx([3, -2], abs=0.05)
    assert typical(out / "flow_0001.flo") == pytest.approx([6, -4], abs=0.05)


def test_a_bad_last_image_is_named_and_nothing_is_left(parallax, frames, tmp_path):
    out, small, text = tmp_path / "out", tmp_path / "small.png", tmp_path / "text.png"
    cv2.imwrite(str(small), np.zeros((8, 9), np.uint8))
    text.write_text("no image")
    for bad, cause in [(small, "9x8"), (text, "not a PNG"), (tmp_path / "absent.png", "No such")]:
        error = parallax("flow", *frames, bad, "--out", out, status=1).stderr
        assert bad.name in error
        assert cause in error
        assert not out.exists()


def test_wrong_usage_exits_with_2(parallax, frames, tmp_path):
    parallax("flow", frames[0], "--out", tmp_path, status=2)
    error = parallax("flow", *frames, "--out", tmp_path, "-p", "preset:=best", status=2).stderr
    assert "accurate" in error


def end_point_error(folder, flow):
    if (folder / "flow.flo").exists():
        truth = cv2.readOpticalFlow(str(folder / "flow.flo"))
        known = np.abs(truth).max(axis=2) < 1e9
    else:
        stored = cv2.imread(str(folder / "flow.png"), cv2.IMREAD_UNCHANGED).astype(np.float32)
        truth, known = (stored[..., [2, 1]] - 32768) / 64, stored[..., 0] > 0
    return np.linalg.norm(flow[known] - truth[known], axis=1).mean()


@pytest.mark.parametrize(("preset", "share"), [("balanced", 1.0), ("accurate", 0.75)])
def test_real_scenes_beat_opencv(parallax, data, tmp_path, preset, share):
    errors = []
    for scene in PEER_ERRORS:
        folder = data(f"flow/{scene}")
        images = folder / "first.png", folder / "second.png"
        parallax("flow", *images, "--out", tmp_path, "-p", f"preset:={preset}")
        errors.append(end_point_error(folder, cv2.readOpticalFlow(str(tmp_path / "flow.flo"))))
    assert sum(errors) < share * sum(PEER_ERRORS.values())

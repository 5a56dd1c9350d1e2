"""Raw and misaligned cameras through `parallax stereo`, against OpenCV and the truth."""

import cv2
import numpy as np
import pytest
import yaml


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def grey(path):
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2GRAY)


def write_camera_info(path, size, model, k, d, r, p):
    info = {"image_width": size[0], "image_height": size[1], "distortion_model": model}
    names = "camera_matrix distortion_coefficients rectification_matrix projection_matrix"
    for name, matrix in zip(names.split(), (k, d, r, p), strict=True):
        info[name] = {"data": np.ravel(matrix).tolist()}
    path.write_text(yaml.safe_dump(info))


def rectify_both_ways(parallax, folder, images, model, cameras):
    """The mean difference from OpenCV's rectified images. A camera is (K, D, R, P)."""
    size = grey(images[0]).shape[::-1]
    files = [folder / "left.yaml", folder / "right.yaml"]
    for file, camera in zip(files, cameras, strict=True):
        write_camera_info(file, size, model, *camera)
    parallax("stereo", *images, "--out", folder, "--calib", *files, "-prectify:=true")
    lenses = cv2.fisheye if model == "equidistant" else cv2
    differences = []
    for side, image, camera in zip(("left", "right"), images, cameras, strict=True):
        maps = lenses.initUndistortRectifyMap(*camera, size, cv2.CV_32FC1)
        theirs = cv2.remap(grey(image), *maps, cv2.INTER_LINEAR)
        differences.append(cv2.absdiff(read(folder / f"{side}_rect.png"), theirs).mean())
    return max(differences)


@pytest.mark.parametrize(
    ("model", "d", "tolerance"),
    [
        ("plumb_bob", [0, 0, 0, 0, 0], 0),
        ("plumb_bob", [-0.3, 0.1, 0.004, -0.002, 0.01], 1),
        ("rational_polynomial", [0.19, -0.02, -0.001, 0.0, 0.0, 0.54, -0.03, 0.001], 1),
        ("equidistant", [-0.02, -0.007, 0.002, -0.001], 1),
    ],
)
def test_each_lens_model_rectifies_as_opencv_does(parallax, tmp_path, model, d, tolerance):
    """Without distortion or rotation, what remains is the grey conversion, which is exact."""
    noise = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    cv2.imwrite(str(tmp_path / "raw.png"), cv2.GaussianBlur(noise, (0, 0), 0.8))
    k = np.array([[250.0, 0, 163], [0, 245, 117], [0, 0, 1]])
    r = cv2.Rodrigues(np.array([0.01, -0.02, 0.03]) * tolerance)[0]
    cameras = [(k, np.array(d, float), r, np.c_[k, [tx, 0, 0]]) for tx in (0, -25)]
    images = [tmp_path / "raw.png"] * 2
    assert rectify_both_ways(parallax, tmp_path, images, model, cameras) <= tolerance


def sensor(path):
    """K, D and the camera-to-body transform of a EuRoC sensor.yaml."""
    content = yaml.safe_load(path.read_text().replace("%YAML:1.0", ""))
    fx, fy, cx, cy = content["intrinsics"]
    k = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    return (
        k,
        np.array(content["distortion_coefficients"]),
        np.reshape(content["T_BS"]["data"], (4, 4)),
    )


@pytest.mark.parametrize(
    ("rig", "model", "pictures", "sensors"),
    [
        ("euroc-v101", "plumb_bob", "mav0/cam{0}/data/*.png", "mav0/cam{0}/sensor.yaml"),
        ("mynteye-fisheye", "equidistant", "{1}.png", "{1}-sensor.yaml"),
    ],
)
def test_real_rigs(parallax, data, tmp_path, rig, model, pictures, sensors):
    folder, sides = data(f"raw/{rig}"), list(enumerate(("left", "right")))
    images = [min(folder.glob(pictures.format(*side))) for side in sides]
    files = [folder / sensors.format(*side) for side in sides]
    (k1, d1, pose1), (k2, d2, pose2) = map(sensor, files)
    left_to_right = np.linalg.inv(pose2) @ pose1
    pose = left_to_right[:3, :3].copy(), left_to_right[:3, 3:].copy()
    lenses = cv2.fisheye if model == "equidistant" else cv2
    r1, r2, p1, p2, *_ = lenses.stereoRectify(
        k1, d1, k2, d2, (752, 480), *pose, flags=cv2.CALIB_ZERO_DISPARITY
    )
    cameras = [(k1, d1, r1, p1), (k2, d2, r2, p2)]
    assert rectify_both_ways(parallax, tmp_path, images, model, cameras) <= 1

    # Our own rectification from the extrinsics must measure the same room.
    done = parallax("stereo", *images, "--out", tmp_path / "own", "--calib", *files)
    assert "misaligned" not in done.stderr and "swapped" not in done.stderr
    depths = [read(out / "depth.pfm")[140:340, 230:520] for out in (tmp_path, tmp_path / "own")]
    assert all(np.isfinite(depth).mean() > 0.5 for depth in depths)
    assert np.nanmedian(depths[1]) == pytest.approx(np.nanmedian(depths[0]), rel=0.05)


@pytest.mark.parametrize(("offset", "degrees"), [(1, 0), (0, 0.2)])
def test_auto_align_restores_a_knocked_pair(parallax, data, tmp_path, offset, degrees):
    scene = data("stereo/midd14-Motorcycle")
    right, truth = grey(scene / "right.png"), read(scene / "disp.pfm")
    height, width = right.shape
    knock = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    knock[1, 2] -= offset
    flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
    cv2.imwrite(
        str(tmp_path / "knocked.png"), cv2.warpAffine(right, knock, (width, height), **flags)
    )

    def bad2(right, *flags):
        arguments = "--out", tmp_path, "-pmin_confidence:=0", *flags
        log = parallax("stereo", scene / "left.png", right, *arguments).stderr
        known = np.isfinite(truth)
        errors = np.abs(read(tmp_path / "disparity.pfm")[known] - truth[known])
        return 100 * np.mean(errors > 2), "misaligned" in log

    sound, warned = bad2(scene / "right.png")
    assert not warned
    assert bad2(tmp_path / "knocked.png", "-pauto_align:=false")[1]
    mended, warned = bad2(tmp_path / "knocked.png")
    assert not warned and mended <= sound + 0.5

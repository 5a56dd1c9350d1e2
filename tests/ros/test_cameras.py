"""Raw images, encodings, transports and misalignment, through the running node."""

import array

import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, CompressedImage

from harness import ERROR, OK, WARN
from sensors import Rig, assert_distance, header, image, inner, pixels, points, texture, wall

RECTIFIED = ("left/image_rect", "right/image_rect")


def mosaic(rgb, pattern):
    cells = np.array(["rgb".index(letter) for letter in pattern]).reshape(2, 2)
    y, x = np.indices(rgb.shape[:2])
    return rgb[y, x, cells[y % 2, x % 2]]


def nv12(rgb):
    height, width = rgb.shape[:2]
    planes = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    chroma = planes[height:].reshape(2, -1).T.reshape(-1, width)
    return np.vstack([planes[:height], chroma])


# The encoding, how to get it from rgb8, and the mean error of the colours that it keeps.
ENCODINGS = [
    ("bgr8", lambda rgb: rgb[..., ::-1], 0),
    ("bgra8", lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), 0),
    ("rgb16", lambda rgb: (rgb * np.uint16(256)).astype(">u2"), 1),
    ("bayer_grbg8", lambda rgb: mosaic(rgb, "grbg"), 8),
    ("bayer_rggb16", lambda rgb: mosaic(rgb, "rggb") * np.uint16(257), 8),
    ("yuv422_yuy2", lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2), 10),
    ("uyvy", lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_UYVY), 10),
    ("nv12", nv12, 14),
    ("8UC1", lambda rgb: rgb[..., 1], None),
    ("mono16", lambda rgb: (rgb[..., 1] * np.uint16(16)).astype(">u2"), None),
    ("16UC1", lambda rgb: rgb[..., 1] * np.uint16(4), None),
]


def test_each_encoding_gives_the_depth_and_the_colours(ros):
    def encode(messages):
        for topic, rgb in zip(RECTIFIED, rig.pair, strict=True):
            messages[topic] = image(convert(np.ascontiguousarray(rgb)), rig.stamp, name, padding=6)
            messages[topic].height = len(rgb)

    ros.start("stereo_node")
    rig = Rig(ros, tamper=encode)
    for name, convert, loss in ENCODINGS:  # noqa: B007 (encode reads them)
        depth, cloud = ros.exchange(rig, "depth/image", "points2")
        assert_distance(depth, 2.0)
        if loss is not None:
            assert np.abs(points(cloud)[1].astype(int) - rig.pair[0]).mean() <= loss, name


@pytest.mark.parametrize(("codec", "format"), [(".png", "rgb8; png compressed bgr8"), (".jpg", "")])
def test_compressed_images_are_taken(ros, codec, format):
    def compress(messages):
        for topic in list(messages):
            if topic.endswith("image_rect"):
                _, data = cv2.imencode(codec, pixels(messages.pop(topic))[..., ::-1])
                messages[f"{topic}/compressed"] = CompressedImage(
                    header=header(rig.stamp), format=format, data=array.array("B", data.tobytes())
                )

    ros.start("stereo_node", "-r", "left/image_rect:=a/image_rect", image_transport="compressed")
    rig = Rig(ros, sides=("a", "right"), tamper=compress)
    depth, cloud = ros.exchange(rig, "depth/image", "points2")
    assert_distance(depth, 2.0)
    assert np.abs(points(cloud)[1].astype(int) - rig.pair[0]).mean() <= (codec == ".jpg") * 12


def lens(k, d, r, p, size, model):
    """A CameraInfo, and OpenCV's rectification maps for it."""
    width, height = size
    info = CameraInfo(width=width, height=height, distortion_model=model, d=list(d.ravel()))
    info.k, info.r, info.p = k.ravel(), r.ravel(), p.ravel()
    opencv = cv2.fisheye if model == "equidistant" else cv2
    return info, opencv.initUndistortRectifyMap(k, d, r, p[:, :3], size, cv2.CV_32FC1)


def rectify_in_node(ros, raws, lenses):
    """Checks the rectified images against OpenCV's, and returns the depth and the stats."""

    def calibrate(messages):
        for side, (info, _) in zip(Rig.sides, lenses, strict=True):
            info.header = header(rig.stamp)
            messages[f"{side}/camera_info"] = info

    ros.start("stereo_node", rectify=True)
    rig = Rig(ros, raws, topic="image_raw", tamper=calibrate)
    *rectified, depth, stats = ros.exchange(rig, *RECTIFIED, "depth/image", "stats")
    for ours, raw, (_, maps) in zip(rectified, raws, lenses, strict=True):
        inside = cv2.remap(np.full_like(raw, 255), *maps, cv2.INTER_LINEAR) == 255
        theirs = cv2.remap(raw, *maps, cv2.INTER_LINEAR)
        assert np.abs(pixels(ours).astype(int) - theirs)[inside].mean() < 1
    return depth, stats


def test_a_distorted_rig_is_rectified(ros):
    size, rig = (224, 128), Rig(ros)
    raws, lenses = [], []
    for side, ideal in enumerate(wall()):
        k, p = rig.info(0).k.reshape(3, 3), rig.info(side).p.reshape(3, 4)
        d, r = np.array([-0.2, 0.05, 0.001, -0.002, 0]), cv2.Rodrigues(np.r_[0.01 * side, 0, 0])[0]
        grid = np.indices(size).T.reshape(-1, 1, 2).astype(np.float32)
        source = cv2.undistortPoints(grid, k, d, R=r, P=p).reshape(128, 224, 2)
        raws.append(cv2.remap(np.ascontiguousarray(ideal[..., 1]), source, None, cv2.INTER_CUBIC))
        lenses.append(lens(k, d, r, p, size, "plumb_bob"))
    depth, _ = rectify_in_node(ros, raws, lenses)
    assert_distance(depth, 2.0)


def read_yaml(path):
    text = path.read_text().replace("#%YAML", "%YAML")
    return cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)


def numbers(node):
    node = node.getNode("data") if node.isMap() else node
    return np.array([node.at(index).real() for index in range(node.size())])


def assert_a_room(depth):
    z = pixels(depth)
    assert np.isfinite(z).mean() > 0.4
    assert 1 < np.median(z[np.isfinite(z)]) < 6


def test_the_euroc_rig_is_rectified(ros, data):
    folder = data("raw/euroc-v101")
    raws = [cv2.imread(min(folder.glob(f"mav0/cam{n}/data/*.png")), 0) for n in (0, 1)]
    lenses = []
    for side in Rig.sides:
        file = read_yaml(folder / f"{side}.yaml")
        keys = "camera_matrix distortion_coefficients rectification_matrix projection_matrix"
        k, d, r, p = (numbers(file.getNode(key)) for key in keys.split())
        k, r, p = k.reshape(3, 3), r.reshape(3, 3), p.reshape(3, 4)
        lenses.append(lens(k, d, r, p, (752, 480), "plumb_bob"))
    assert_a_room(rectify_in_node(ros, raws, lenses)[0])


def test_the_fisheye_rig_is_rectified(ros, data):
    folder = data("raw/mynteye-fisheye")
    raws = [cv2.imread(folder / f"{side}.png", 0) for side in Rig.sides]
    size, cameras, poses = raws[0].shape[::-1], [], []
    for side in Rig.sides:
        file = read_yaml(folder / f"{side}-sensor.yaml")
        fx, fy, cx, cy = numbers(file.getNode("intrinsics"))
        k = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
        cameras += [k, numbers(file.getNode("distortion_coefficients"))]
        poses.append(numbers(file.getNode("T_BS")).reshape(4, 4))
    pose = np.linalg.inv(poses[1]) @ poses[0]
    motion = pose[:3, :3].copy(), pose[:3, 3].copy()
    r0, r1, p0, p1, _ = cv2.fisheye.stereoRectify(*cameras, size, *motion, cv2.CALIB_ZERO_DISPARITY)
    lenses = [
        lens(*cameras[:2], r0, p0, size, "equidistant"),
        lens(*cameras[2:], r1, p1, size, "equidistant"),
    ]
    assert_a_room(rectify_in_node(ros, raws, lenses)[0])


def test_a_vertical_offset_is_measured_and_corrected(ros):
    node = ros.start("stereo_node", auto_align=False)
    wide = texture(412, 242)
    rig = Rig(ros, (wide[2:, :400], wide[:-2, 12:]))
    ros.listen("depth/image")
    node.diagnosed(WARN, "auto_align", meanwhile=rig)
    assert abs(ros.exchange(rig, "stats").vertical_offset) == pytest.approx(2, abs=0.2)

    def is_exact():
        disparity = inner(pixels(ros.exchange(rig, "disparity").image))
        return np.mean(np.abs(disparity - 12) < 0.15) > 0.95

    assert not is_exact()
    assert not node.set(auto_align=True)
    ros.wait(is_exact)
    node.status(lambda status: status.level == OK, rig)


def test_swapped_images_give_no_depth_until_they_are_swapped_back(ros):
    node = ros.start("stereo_node")
    outputs = [ros.listen(topic) for topic in ("depth/image", "disparity", "points2")]
    previews = ros.listen("disparity_color")
    rig = Rig(ros, wall(12, 400, 240)[::-1])
    node.diagnosed(ERROR, "swapped", "`swap_cameras`", meanwhile=rig)
    ros.wait(lambda: previews, rig)

    assert not any(outputs)
    assert not node.set(swap_cameras=True)
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)

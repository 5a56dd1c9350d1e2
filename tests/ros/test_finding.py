"""What the node finds out for itself: the topics, and from TF the cameras' places."""

import json
import subprocess

import cv2
import numpy as np
import pytest
import yaml
from geometry_msgs.msg import TransformStamped
from tf2_msgs.msg import TFMessage

from harness import ERROR, LATCHED, OK, PROGRAMS, ROOT
from sensors import FRAME, Rig, assert_distance, header, image, inner, jpeg, pixels, points, wall


def placed(child, x):
    transform = TransformStamped(header=header(0), child_frame_id=child)
    transform.transform.translation.x = x
    return TFMessage(transforms=[transform])


@pytest.mark.parametrize("compressed", [False, True])
def test_raw_topics_are_taken_where_there_are_no_rectified_ones(ros, compressed):
    def compress(messages):
        for topic in [topic for topic in messages if compressed and topic.endswith("raw")]:
            messages[f"{topic}/compressed"] = jpeg(pixels(messages.pop(topic)), rig.stamp)

    node = ros.start("stereo_node")
    rig = Rig(ros, topic="image_raw", tamper=compress)
    depth, rectified = ros.exchange(rig, "depth/image", "left/image_rect")
    assert_distance(depth, 2.0)
    assert rectified.encoding == "mono8"
    node.logged("INFO", "found", "left/image_raw")
    node.status(lambda status: status.level == OK and status.message == "running", rig)


def test_rectified_topics_that_come_later_take_over(ros):
    def is_far():
        raw()
        return np.nanmedian(pixels(ros.exchange(rectified, "depth/image"))) > 3

    ros.start("stereo_node")
    raw = Rig(ros, topic="image_raw")
    ros.exchange(raw, "depth/image")
    rectified = Rig(ros, wall(6), stamp=2 * raw.stamp)
    ros.wait(is_far)
    ros.wait(lambda: ros.node.count_publishers(f"{ros.namespace}/left/image_rect") == 1)


def test_a_dump_does_not_settle_what_was_left_open(ros, tmp_path):
    first = ros.start("stereo_node")
    table = json.loads(subprocess.check_output([PROGRAMS / "stereo_node", "--parameters"]))
    names = [row["name"] for row in table]
    dump = {"stereo": {"ros__parameters": dict(zip(names, first.get(*names), strict=True))}}
    (tmp_path / "dump.yaml").write_text(yaml.safe_dump(dump))
    first.stop()
    ros.start("stereo_node", "--params-file", tmp_path / "dump.yaml")
    assert_distance(ros.exchange(Rig(ros, topic="image_raw"), "depth/image"), 2.0)


def test_silence_lists_the_image_topics_and_naming_them_works(ros):
    node, rig = ros.start("stereo_node"), Rig(ros, sides=("cam_a", "cam_b"), topic="picture")
    ros.listen("depth/image")
    topics = [f"{ros.namespace}/{side}/picture" for side in rig.sides]
    node.diagnosed(ERROR, "`left_image`", f"published on {', '.join(topics)}", meanwhile=rig)
    node.stop()

    ros.start("stereo_node", left_image=topics[0], right_image=topics[1])
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)


@pytest.mark.parametrize(
    "parameters",
    [
        {"left_image": "a b", "right_image": "c"},
        {"left_image": "a"},
        {"image": "a"},
        {"calibration_files": "absent.yaml"},
    ],
)
def test_a_camera_that_cannot_be_is_a_bad_parameter(ros, parameters):
    assert ros.start("stereo_node", **parameters).ended() == 2


def test_a_side_by_side_camera_gets_camera_info_and_a_true_frame(ros, tmp_path):
    rig = Rig(ros)
    file = rig.chain(tmp_path / "chain.yaml", turn=0.03)
    ros.start("stereo_node", stereo_layout="side_by_side", calibration_files=file, frame_id="/usb")
    topics = (
        "depth/image",
        "left/camera_info",
        "right/camera_info",
        "depth/image_raw/compressedDepth",
    )
    depth, left, right, compressed = ros.exchange(rig.side_by_side, *topics)

    assert np.nanmedian(pixels(depth)) == pytest.approx(2.0, rel=0.03)
    assert (left.p[3], -right.p[3] / right.p[0]) == (0, pytest.approx(0.12))
    assert (left.header.frame_id, depth.header.frame_id) == ("usb", "usb_rect")
    millimetres = cv2.imdecode(np.frombuffer(compressed.data, np.uint8)[12:], cv2.IMREAD_UNCHANGED)
    assert np.nanmax(np.abs(inner(millimetres - 1000 * pixels(depth)))) <= 0.51
    # A listener that comes late still gets it.
    heard = ros.listen("/tf_static", TFMessage, LATCHED)
    (link,) = ros.wait(lambda: heard)[0].transforms
    assert (link.header.frame_id, link.child_frame_id) == ("usb", "usb_rect")
    assert abs(link.transform.rotation.y) == pytest.approx(0.015, abs=1e-4)


def test_tf_gives_the_baseline_and_the_colour_cameras_pose(ros):
    def add_colour(messages):
        messages["right/camera_info"].header.frame_id = "right_optical"
        messages["color/camera_info"] = rig.info(0)
        messages["color/image_raw"] = image(rig.pair[1][..., ::-1], rig.stamp + 10**6)
        for topic in "color/camera_info", "color/image_raw":
            messages[topic].header.frame_id = "rgb"
        messages["/tf"] = placed("rgb", 0.12)

    # Latched long before, and among other messages.
    static = ros.advertise("/tf_static", TFMessage, LATCHED)
    for child in "right_optical", "mast", "lidar":
        static.publish(placed(child, 0.12))
    ros.start("stereo_node")
    rig = Rig(ros, baseline=0.0, tamper=add_colour)
    topics = "aligned_depth_to_color/image_raw", "aligned_depth_to_color/camera_info", "points2"

    def is_painted():
        aligned, info, cloud = ros.exchange(rig, *topics)
        assert (aligned.header, cloud.header.frame_id) == (info.header, FRAME)
        assert aligned.header.frame_id == "rgb"
        assert np.median(pixels(aligned)[:, :-20]) == pytest.approx(2000, rel=0.02)
        return np.mean(inner(points(cloud)[1] == rig.pair[0][..., ::-1])) > 0.95

    ros.wait(is_painted)


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/cameras/*.yaml")), ids=lambda p: p.stem)
def test_each_cameras_file_subscribes_to_its_drivers_topics(ros, tmp_path, path):
    rig = Rig(ros)
    given = yaml.safe_load(path.read_text())["/**/stereo"]["ros__parameters"]
    files = {"calibration_files": rig.chain(tmp_path / "chain.yaml")} if "image" in given else {}
    node = ros.start("stereo_node", "--params-file", path, **files)

    def send():
        rig.stamp += 10**8
        if "image" in given:
            ros.publish({given["image"]: image(np.hstack(rig.pair), rig.stamp)})
            return rig.stamp
        for side, topic in enumerate([given["left_image"], given["right_image"]]):
            info = topic.rpartition("/")[0] + "/camera_info"
            ros.publish({info: rig.info(side), topic: image(rig.pair[side], rig.stamp)})
        return rig.stamp

    assert_distance(ros.exchange(send, "depth/image"), 2.0)
    assert "ignoring" not in node.log

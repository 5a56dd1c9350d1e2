"""The floor's topics, their frame and their diagnostics, from running nodes."""

import numpy as np
import pytest
from tf2_msgs.msg import TFMessage

from harness import WARN, nanos
from sensors import Rig

TOPICS = "floor/scan", "floor/free_space", "floor/obstacles"


@pytest.mark.parametrize("sensor", ["stereo", "tof"])
def test_the_yards_floor_is_on_tf_and_its_kerb_and_stairs_are_marked(ros, sensor):
    transforms = ros.listen("/tf", TFMessage)
    ros.start("scene_node", sensor=sensor, motion="walk", rate=2)
    node = ros.start(f"{sensor}_node")
    node.status(lambda status: status.message.startswith("idle"))

    def level_at(stamp):
        frames = (one for message in transforms for one in message.transforms)
        return [one for one in frames if nanos(one) == stamp and "floor" in one.child_frame_id]

    scan, free, cloud = ros.overhear(*TOPICS)
    (level,) = ros.wait(lambda: level_at(nanos(scan)))
    assert level.header.frame_id == "left_camera_optical"
    assert {one.header.frame_id for one in (scan, free, cloud)} == {level.child_frame_id}
    foot = level.transform.translation
    assert np.linalg.norm([foot.x, foot.y, foot.z]) == pytest.approx(0.8, abs=0.01)

    angles = np.linspace(scan.angle_min, scan.angle_max, len(scan.ranges))
    assert np.diff(angles) == pytest.approx(scan.angle_increment, rel=1e-3)
    points = np.frombuffer(cloud.data, np.float32).reshape(-1, 3)
    for x, y in [(2.6, 1.2), (2.3, -1.0)]:
        index = np.abs(angles - np.arctan2(y, x)).argmin()
        assert scan.ranges[index] == pytest.approx(np.hypot(x, y), abs=0.1)
        assert 0 < np.hypot(x, y) - free.ranges[index] < 0.2
        assert np.hypot(*(points[:, :2] - [x, y]).T).min() < 0.1

    status = node.status(lambda status: "camera_pitch" in [one.key for one in status.values])
    figures = {one.key: one.value for one in status.values}
    assert float(figures["camera_height"]) == pytest.approx(0.8, abs=0.01)
    assert float(figures["camera_pitch"]) == pytest.approx(8, abs=2.3)


def test_a_wall_is_no_floor_and_clears_nothing(ros):
    transforms = ros.listen("/tf", TFMessage)
    node, rig = ros.start("stereo_node"), Rig(ros)
    scan, free, _ = ros.exchange(rig, *TOPICS)
    assert scan.ranges[len(scan.ranges) // 2] == pytest.approx(2.0, abs=0.1)
    assert set(free.ranges) == {free.range_min}
    node.diagnosed(WARN, "no floor has been seen", meanwhile=rig)
    assert not transforms

"""The frame in which RViz shows the cloud, and the scene's own TF."""

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from scipy.spatial.transform import Rotation
from tf2_msgs.msg import TFMessage

from harness import LATCHED, nanos
from sensors import Rig, points


def in_frame(ros, cloud, name):
    """The cloud's points in the frame `name`, which must be a child of its own."""

    def transform():
        sent = (one for message in ros.listen("/tf", TFMessage) for one in message.transforms)
        return [one for one in sent if nanos(one) == nanos(cloud) and one.child_frame_id == name]

    (found,) = ros.wait(transform)
    assert found.header.frame_id == cloud.header.frame_id
    q, t = found.transform.rotation, found.transform.translation
    xyz = points(cloud)[0].astype(float) - [t.x, t.y, t.z]
    return xyz @ Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix()


@pytest.mark.parametrize("sensor", ["stereo", "tof"])
def test_without_tf_the_view_stands_on_the_floor(ros, sensor):
    transforms = ros.listen("/tf", TFMessage)
    node = ros.start(f"{sensor}_node", view_frame="view")
    node.status(lambda status: status.message.startswith("idle"))
    ros.start("scene_node", "-r", "/tf:=/unheard", sensor=sensor, motion="walk", rate=2)
    ros.overhear("floor/scan", "points2")
    clouds = ros.heard["points2"]
    clouds.clear()
    ros.wait(lambda: transforms and len(clouds) > 1)
    bottom = in_frame(ros, clouds[-1], "view")[-20:, 250:350].reshape(-1, 3)
    assert np.nanmedian(np.abs(bottom[:, 2])) < 0.01 and np.nanmin(bottom[:, 0]) > 0.5


def test_without_a_floor_the_view_is_upright_and_with_a_base_it_is_that(ros):
    ros.listen("/tf", TFMessage)
    node, rig = ros.start("stereo_node", view_frame="view"), Rig(ros)
    node.status(lambda status: status.message.startswith("idle"))

    def middle():
        xyz = in_frame(ros, ros.exchange(rig, "points2"), "view")
        return np.nanmedian(xyz.reshape(-1, 3), axis=0)

    assert middle() == pytest.approx([2, 0, 1], abs=0.2)
    mount = TransformStamped(child_frame_id=ros.heard["points2"][0].header.frame_id)
    mount.header.frame_id, q = "base_link", mount.transform.rotation
    mount.transform.translation.x, mount.transform.translation.z = 3.0, 0.3
    q.x, q.y, q.z, q.w = -0.5, 0.5, -0.5, 0.5
    ros.advertise("/tf_static", TFMessage, LATCHED).publish(TFMessage(transforms=[mount]))
    ros.wait(lambda: middle() == pytest.approx([5, 0, 0.3], abs=0.2))
    assert "robot's own frame" in node.set(view_frame="base_link")[0]


def test_images_without_a_frame_are_shown_all_the_same(ros):
    ros.listen("/tf", TFMessage)
    node = ros.start("stereo_node", view_frame="view")
    node.status(lambda status: status.message.startswith("idle"))

    def without_frames(messages):
        for message in messages.values():
            message.header.frame_id = ""

    cloud = ros.exchange(Rig(ros, tamper=without_frames), "points2")
    assert np.nanmedian(in_frame(ros, cloud, "view")[..., 0]) == pytest.approx(2, abs=0.1)


def test_the_scene_sends_its_cameras_pose(ros):
    transforms = ros.listen("/tf", TFMessage)
    ros.start("scene_node", width=64, height=48)
    (pose,) = ros.wait(lambda: transforms)[0].transforms
    assert (pose.header.frame_id, pose.child_frame_id) == ("world", "left_camera_optical")
    assert pose.transform.translation.z == pytest.approx(1, abs=0.1)

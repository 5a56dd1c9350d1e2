"""The flow node, and the stereo node's motion outputs."""

import numpy as np
import pytest

from harness import ERROR
from sensors import MILLISECOND, Rig, image, inner, pixels, texture, wall


class Pan:
    """A camera whose picture moves 2 px right and 1 px up with each frame."""

    def __init__(self, ros):
        self.ros, self.frame, self.world, self.encoding = ros, 0, texture(224, 128), "rgb8"

    def __call__(self):
        self.frame += 1
        picture = np.roll(self.world, (-self.frame, 2 * self.frame), axis=(0, 1))
        stamp = self.frame * 50 * MILLISECOND
        self.ros.publish({"image": image(picture, stamp, self.encoding)})
        return stamp


def test_the_flow_node_follows_a_pan(ros):
    node = ros.start("flow_node")
    pan = Pan(ros)
    ros.exchange(pan, "flow", "flow_color", "stats")
    pan.encoding = "hsv8"
    node.diagnosed(ERROR, f"{ros.namespace}/image", "hsv8", meanwhile=pan)

    pan.encoding = "rgb8"
    for width, height in [(224, 128), (160, 96)]:
        pan.world = texture(width, height)
        ros.step(pan, "stats")
        flow, colour = map(pixels, ros.step(pan, "flow", "flow_color"))
        assert flow.shape == (height, width, 2)
        assert np.linalg.norm(inner(flow) - [2, -1], axis=-1).mean() < 0.1
        assert np.ptp(np.median(inner(colour), axis=(0, 1))) > 20


def test_a_passing_wall_has_its_velocity_and_no_contact(ros):
    ros.start("stereo_node")
    rig, topics = Rig(ros), ("flow", "scene_flow", "time_to_contact")
    ros.exchange(rig, *topics)
    ros.step(rig, *topics)
    rig.pair = [np.roll(side, 3, axis=1) for side in wall()]
    flow, velocity, contact = (inner(pixels(output)) for output in ros.step(rig, *topics))

    assert np.nanmedian(flow, axis=(0, 1)) == pytest.approx([3, 0], abs=0.05)
    # 3 px at 2 m and f = 200 are 3 cm, in 50 ms.
    assert np.nanmedian(velocity, axis=(0, 1)) == pytest.approx([0.6, 0, 0], abs=0.05)
    assert np.mean(contact == np.inf) > 0.95

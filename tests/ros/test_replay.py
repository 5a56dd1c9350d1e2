"""A looping bag through the live node gives what `parallax replay` gives."""

import subprocess
import sys
from collections import defaultdict

import pytest
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from harness import BEST_EFFORT, PROGRAMS, ROOT, nanos, type_of

rosbag2 = pytest.importorskip("rosbags.rosbag2")
TOPICS = ("disparity", "depth/image", "points2")


def payload(message):
    return bytes(getattr(message, "image", message).data)


def test_every_lap_equals_the_replay(connect, scene_bag, tmp_path):
    out = tmp_path / "out"
    command = [PROGRAMS / "parallax", "replay", scene_bag, "--out", out]
    subprocess.run([*command, "--outputs", ",".join(TOPICS)], check=True)
    replayed = {}
    with rosbag2.Reader(out) as reader:
        for connection, _, cdr in reader.messages():
            if (topic := connection.topic[1:]) in TOPICS:
                message = deserialize_message(bytes(cdr), type_of(topic))
                replayed[topic, nanos(message)] = payload(message)
    assert len(set(replayed.values())) == 4 * len(TOPICS)

    ros = connect("")
    ros.start("stereo_node", use_sim_time=True)
    clock = ros.listen("/clock", Clock, BEST_EFFORT)
    player = [sys.executable, ROOT / "tests/ros/player.py", scene_bag, "--clock", "--loop"]
    ros.run([*player, "--delay", "0.2"], "player")

    def three_laps():
        laps = defaultdict(list)
        for topic in TOPICS:
            for message in ros.listen(topic):
                laps[topic, nanos(message)].append(message)
        return all(len(laps[key]) >= 3 for key in replayed) and laps

    for key, messages in ros.wait(three_laps).items():
        assert all(payload(message) == replayed[key] for message in messages), key
    ros.wait(lambda: clock)

"""Frames and calibrations arrive, on the middleware as it comes."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, Image

from harness import BEST_EFFORT, IS_FAST_DDS, LATCHED, PROGRAMS, RELIABLE, ROOT, nanos
from sensors import Rig, assert_distance, wall

ROS2 = shutil.which("ros2")
NODE = PROGRAMS / "stereo_node"
OUTPUTS = ("disparity", "depth/image", "points2")
OWN_PROFILE = """<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="mine" is_default_profile="true"><rtps/></participant>
</profiles>"""
of_fast_dds = pytest.mark.skipif(not IS_FAST_DDS, reason="this is about Fast DDS's profile")


@pytest.mark.parametrize("localhost_only", ["", "1"])
def test_a_played_bag_loses_no_pair_and_no_output(connect, camera_bag, localhost_only):
    """On localhost only, the node receives through shared memory whatever this system's limits."""
    ros = connect("")
    node = ros.run([NODE], "stereo", env=os.environ | {"ROS_LOCALHOST_ONLY": localhost_only})
    heard = [ros.listen(topic) for topic in OUTPUTS]
    stats = ros.listen("stats")
    node.status(lambda status: not status.message.startswith("idle"))
    player = [sys.executable, ROOT / "tests/ros/player.py", camera_bag, "--delay", "3"]
    ros.run([*player, "--wait-for-all-acked", "10000"], "player").may_end = True

    ros.wait(lambda: stats and stats[-1].frames_processed + stats[-1].frames_dropped == 30)
    ros.wait(lambda: ros.outputs(OUTPUTS, nanos(stats[-1])))
    assert len(stats) == stats[-1].frames_processed
    for messages in heard:
        assert list(map(nanos, messages)) == list(map(nanos, stats))


def test_rosbag2_records_every_output_of_what_it_plays(connect, camera_bag, tmp_path):
    if not ROS2 or subprocess.run([ROS2, "bag", "-h"], capture_output=True).returncode:
        pytest.skip("`ros2 bag` is not installed; PyPI has none")
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    ros = connect("")
    node = ros.run([ROS2, "launch", "parallax", "stereo.launch.py"], "stereo")
    topics = [f"/{topic}" for topic in (*OUTPUTS, "stats")]
    recorder = ros.run([ROS2, "bag", "record", "-o", tmp_path / "live", *topics], "recorder")
    recorder.logged("All requested topics are subscribed")
    stats = ros.listen("stats")
    node.status(lambda status: not status.message.startswith("idle"))
    # A player that starts at once sends its first frames before it knows of any subscriber.
    ros.run([ROS2, "bag", "play", camera_bag, "--delay", "1"], "player").may_end = True

    ros.wait(lambda: stats and stats[-1].frames_processed + stats[-1].frames_dropped == 30)
    for _ in range(2):
        node.status(lambda _: True)
    recorder.stop()
    with rosbag2.Reader(tmp_path / "live") as reader:
        counts = [reader.topics[topic].msgcount for topic in topics]
    assert counts == [stats[-1].frames_processed] * len(topics)


def test_an_input_follows_its_publishers_reliability(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    for qos in RELIABLE, BEST_EFFORT, RELIABLE:
        for side in Rig.sides:
            ros.advertise(f"{side}/image_rect", Image, qos)
        assert_distance(ros.exchange(rig, "depth/image"), 2.0)

        def readers():
            found = ros.node.get_subscriptions_info_by_topic(f"{ros.namespace}/left/image_rect")
            return [reader.qos_profile.reliability for reader in found]

        if qos.reliability == ReliabilityPolicy.RELIABLE:
            ros.wait(lambda: readers() == [ReliabilityPolicy.RELIABLE], rig)
        for side in Rig.sides:
            ros.node.destroy_publisher(ros.publishers.pop(f"{side}/image_rect"))
    stamps = list(map(nanos, ros.listen("depth/image")))
    assert len(set(stamps)) == len(stamps)


@pytest.mark.parametrize("localhost_only", ["", "1"])
def test_a_node_that_was_held_up_takes_the_frame_that_came_meanwhile(connect, localhost_only):
    """Fast DDS takes a shared-memory port for dead if nobody has listened on it for a while."""
    ros = connect("")
    variables = {"ROS_LOCALHOST_ONLY": localhost_only}
    node = ros.run([NODE], "stereo", env=os.environ | variables)
    rig = Rig(ros)
    ros.exchange(rig, "depth/image")
    for seconds in 0.3, 1.2, 2.5:
        node.popen.send_signal(signal.SIGSTOP)
        time.sleep(seconds)
        stamp = rig()
        node.popen.send_signal(signal.SIGCONT)
        (depth,) = ros.wait(lambda stamp=stamp: ros.outputs(["depth/image"], stamp))
        assert_distance(depth, 2.0)


@of_fast_dds
def test_outputs_for_this_machine_stay_off_the_network(ros):
    def loopback_bytes():
        return int(re.search(r"lo:\s*(\d+)", Path("/proc/net/dev").read_text())[1])

    ros.start("stereo_node")
    rig = Rig(ros)
    rig.pair = wall(12, 640, 480)
    ros.exchange(rig, "points2")
    before = loopback_bytes()
    (cloud,) = ros.step(rig, "points2")
    assert loopback_bytes() - before < len(cloud.data)


def segments():
    """The sizes of Fast DDS's large shared-memory segments, by name."""
    sizes = {path.name: path.stat().st_size for path in Path("/dev/shm").glob("fast*")}
    return {name: size for name, size in sizes.items() if size > 2**22}


@pytest.mark.parametrize("where", ["variable", "folder"])
@of_fast_dds
def test_a_profile_of_the_users_stays_in_force(ros, tmp_path, where):
    profile = tmp_path / ("mine.xml" if where == "variable" else "DEFAULT_FASTRTPS_PROFILES.xml")
    profile.write_text(OWN_PROFILE)
    named = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(profile)} if where == "variable" else {}
    before = segments()
    ros.run([NODE], "stereo", cwd=tmp_path, env=os.environ | named).logged("ready on")
    assert segments() == before


def own_profile(ros, tmp_path, **variables):
    """The profile that a node gives itself, and the node."""
    spy = tmp_path / "spy.c"
    # The node removes its profile once that has been read.
    spy.write_text("int unlink(const char *path) { return 0; }")
    subprocess.run(["cc", "-shared", "-fPIC", spy, "-o", tmp_path / "spy.so"], check=True)
    variables["LD_PRELOAD"] = str(tmp_path / "spy.so")
    node = ros.run([NODE], "stereo", env=os.environ | variables)
    node.logged("ready on")
    (path,) = Path("/dev/shm").glob("parallax-*")
    profile = path.read_text()
    path.unlink()
    return profile, node


@of_fast_dds
def test_on_localhost_only_the_profile_leaves_the_network_to_ros(ros, tmp_path):
    """On Humble, any UDP transport beside that of ROS reaches the network."""
    profile, _ = own_profile(ros, tmp_path, ROS_LOCALHOST_ONLY="1")
    assert re.findall("<type>(.*?)</type>", profile) == ["SHM"] and "useBuiltin" not in profile


@pytest.mark.parametrize("distro", sorted({os.environ["ROS_DISTRO"], "kilted"}))
@of_fast_dds
def test_a_profile_reaches_only_the_fast_dds_whose_names_it_has(ros, tmp_path, distro):
    profile, node = own_profile(ros, tmp_path, ROS_DISTRO=distro)
    is_older = distro in ("humble", "iron", "jazzy")
    assert ("<heartbeatPeriod>" if is_older else "<heartbeat_period>") in profile
    assert "Error" not in node.log


@of_fast_dds
def test_a_containers_small_shared_memory_is_enough(ros):
    small = 'mount -t tmpfs -o size=64m tmpfs /dev/shm && exec "$@"'
    isolated = ["unshare", "--mount", "sh", "-c", small, "sh"]
    if subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("this system lets no test mount a file system")
    node = ros.run([*isolated, NODE], "stereo")
    node.logged("ready on")
    assert "SHM" not in node.log
    assert node.stop(signal.SIGTERM) == 0


class Calibrator:
    """Sends a rig's calibration apart from its images."""

    def __init__(self, ros, qos):
        self.ros, self.qos = ros, qos
        self.rig = Rig(ros, tamper=lambda sent: [sent.pop(topic) for topic in self.topics()])

    def topics(self):
        return [f"{side}/camera_info" for side in Rig.sides]

    def advertise(self):
        return [self.ros.advertise(topic, CameraInfo, self.qos) for topic in self.topics()]

    def send(self, baseline):
        self.rig.baseline = baseline
        for side, publisher in enumerate(self.advertise()):
            publisher.publish(self.rig.info(side))


def visit(ros, node, rig):
    """Subscribes until a depth comes, and leaves the node idle. Returns every depth that came."""
    ros.exchange(rig, "depth/image")
    depths = ros.listen("depth/image")
    ros.leave("depth/image")
    node.status(lambda status: status.message.startswith("idle"))
    return depths


@pytest.mark.parametrize("qos", [LATCHED, RELIABLE], ids=["latched", "sent once"])
def test_a_calibration_that_changes_while_the_node_is_idle_holds_at_once(ros, qos):
    node, camera = ros.start("stereo_node"), Calibrator(ros, qos)
    publishers = camera.advertise()
    if qos is LATCHED:
        # The publisher holds an outdated one too.
        camera.send(0.6)
    else:
        ros.listen("depth/image")
        ros.wait(lambda: all(publisher.get_subscription_count() for publisher in publishers))
    for baseline in 0.12, 0.24, 0.06:
        camera.send(baseline)
        for depth in visit(ros, node, camera.rig):
            assert_distance(depth, camera.rig.distance())
        assert [publisher.get_subscription_count() for publisher in publishers] == [1, 1]


def assert_waits_for_a_new_calibration(ros, node, camera):
    depths = ros.listen("depth/image")
    node.status(lambda status: "camera_info (" in status.message, camera.rig)
    assert not depths
    camera.send(0.24)
    assert_distance(ros.exchange(camera.rig, "depth/image"), 4.0)


def test_a_calibration_that_was_left_is_not_taken_up_again(ros):
    node, camera = ros.start("stereo_node"), Calibrator(ros, RELIABLE)
    visit(ros, node, Rig(ros))
    publishers = camera.advertise()
    ros.wait(lambda: not any(p.get_subscription_count() for p in publishers), Rig(ros))
    assert_waits_for_a_new_calibration(ros, node, camera)


def test_a_driver_that_starts_again_does_not_get_the_old_calibration(ros):
    node, camera = ros.start("stereo_node"), Calibrator(ros, LATCHED)
    camera.send(0.12)
    visit(ros, node, camera.rig)
    for topic in camera.topics():
        ros.node.destroy_publisher(ros.publishers.pop(topic))
    camera.advertise()
    node.status(lambda _: True)
    assert_waits_for_a_new_calibration(ros, node, camera)


def test_visits_leave_no_subscription_to_a_latched_sensor_behind(ros):
    ros.start("scene_node", sensor="tof", motion="still")
    node = ros.start("tof_node")
    for _ in range(4):
        ros.overhear("stats")
        ros.leave("stats")
        node.status(lambda status: status.message.startswith("idle"))
    assert ros.node.count_subscribers(f"{ros.namespace}/calibration") == 1

"""The launch files and the `ros2` command line, wherever those are installed."""

import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml

from harness import PATIENCE, PROGRAMS, ROOT, nanos
from sensors import MILLISECOND, Rig, assert_distance, pixels, points

ROS2 = shutil.which("ros2")
pytestmark = pytest.mark.skipif(not ROS2, reason="`ros2` is not on the PATH; PyPI has none")


def launch(ros, file, node="stereo", **arguments):
    if ros.namespace:
        arguments["namespace"] = ros.namespace
    words = (f"{name}:={value}" for name, value in arguments.items())
    return ros.run([ROS2, "launch", "parallax", f"{file}.launch.py", *words], node)


def ros2(*words):
    done = subprocess.run([ROS2, *words], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_an_argument_beats_the_file_and_nothing_else_is_set(ros, tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text("/**: {ros__parameters: {disparity_range: 32, fill_radius: 9}}")
    node = launch(ros, "stereo", params_file=path, fill_radius=11, device=0, left_namespace="a/b")

    assert_distance(ros.exchange(Rig(ros, sides=("a/b", "right")), "depth/image"), 2.0)
    assert node.logged("parameters:").endswith("device:=0 disparity_range:=32 fill_radius:=11")
    assert node.stop() == 0
    assert "finished cleanly" in node.log


def test_one_line_gives_a_cloud_from_a_side_by_side_mjpeg_camera(connect, tmp_path):
    ros = connect("")
    rig = Rig(ros)
    launch(ros, "stereo", camera="side_by_side", calibration_files=rig.chain(tmp_path / "a chain"))
    xyz, _ = points(ros.exchange(rig.side_by_side, "points2"))
    assert np.nanmedian(xyz[..., 2]) == pytest.approx(2.0, rel=0.02)


def test_the_image_topics_are_arguments(ros):
    launch(ros, "stereo", left_image="a/picture", right_image="b/picture")
    assert_distance(ros.exchange(Rig(ros, sides="ab", topic="picture"), "depth/image"), 2.0)
    assert launch(ros, "stereo", camera="kinect").ended() == 1


def test_the_drop_in_takes_raw_images_by_default(ros):
    node = launch(ros, "stereo_image_proc")
    rig = Rig(ros, topic="image_raw")
    depth, colour = ros.exchange(rig, "depth/image", "left/image_rect_color")

    assert_distance(depth, 2.0)
    np.testing.assert_array_equal(pixels(colour), rig.pair[0])
    assert node.get("stereo_algorithm") == 1
    assert "deprecated" not in node.log
    assert "`container`" not in node.log


def test_the_drop_in_takes_all_of_upstreams_arguments(ros):
    parameters = {
        "approximate_sync": True,
        "avoid_point_cloud_padding": True,
        "use_color": False,
        "stereo_algorithm": 0,
        "prefilter_size": 11,
        "prefilter_cap": 21,
        "correlation_window_size": 9,
        "min_disparity": -4,
        "disparity_range": 48,
        "texture_threshold": 5,
        "speckle_size": 50,
        "speckle_range": 8,
        "disp12_max_diff": 2,
        "uniqueness_ratio": 10.0,
        "P1": 100.0,
        "P2": 800.0,
        "sgbm_mode": 2,
    }
    topics = {"launch_image_proc": False, "left_namespace": "l", "right_namespace": "r"}
    node = launch(ros, "stereo_image_proc", container="cameras", **topics, **parameters)
    rig = Rig(ros, sides=("l", "r"), skew=2 * MILLISECOND)
    disparity, depth, cloud = ros.exchange(rig, "disparity", "depth/image", "points2")

    assert node.get(*parameters) == list(parameters.values())
    assert_distance(depth, 2.0)
    assert (disparity.min_disparity, disparity.max_disparity, cloud.point_step) == (-4, 43, 12)
    node.logged("`container` is ignored")


def test_the_demo_runs_and_answers_the_command_line(ros, tmp_path):
    node = launch(ros, "demo", rviz=False)
    truth, depth = map(pixels, ros.overhear("truth/depth", "depth/image"))
    assert np.nanmedian(np.abs(depth / truth - 1)) < 0.02

    direct = ["--no-daemon", "--spin-time", "3"]
    stats = f"{ros.namespace}/stats"
    assert "width: 640" in ros2(
        "topic", "echo", *direct, "--once", stats, "parallax/msg/FrameStats"
    )
    assert "successful" in ros2("param", "set", *direct, node.name, "disparity_range", "96")
    assert "steps of 16" in ros2("param", "set", *direct, node.name, "disparity_range", "50")
    assert "Step: 16" in ros2("param", "describe", *direct, node.name, "disparity_range")
    dump = tmp_path / "dump.yaml"
    dump.write_text(ros2("param", "dump", *direct, node.name))
    assert yaml.safe_load(dump.read_text())[node.name]["ros__parameters"]["disparity_range"] == 96
    assert "failed" not in ros2("param", "load", *direct, node.name, dump)


@pytest.fixture
def player(tmp_path, monkeypatch):
    """Puts a stand-in for `ros2 bag play` on the PATH, unless there is the real one."""
    if "\n  bag " not in ros2("--help"):
        stand_in = tmp_path / "ros2"
        player = ROOT / "tests/ros/player.py"
        stand_in.write_text(f'#!/bin/sh\nshift 2\nexec "{sys.executable}" "{player}" "$@"\n')
        stand_in.chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)


def test_replay_gives_every_frame_and_ends(connect, player, camera_bag, tmp_path, monkeypatch):
    # The whole bag is played while the kernels are built.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "empty"))
    ros = connect("")
    depths = ros.listen("depth/image")
    node = launch(ros, "replay", bag=camera_bag)

    assert node.get("use_sim_time")
    node.may_end = True
    ros.wait(lambda: not node.is_running())
    assert node.ended() == 0 and "ERROR" not in node.log
    assert len(set(map(nanos, depths))) == len(depths) == 30
    assert np.isfinite(pixels(depths[0])).mean() > 0.6


def test_replay_loops_without_alarm_or_old_outputs(connect, player, scene_bag, tmp_path):
    rosbag2 = pytest.importorskip("rosbags.rosbag2")
    old, both = tmp_path / "old", tmp_path / "both"
    command = [PROGRAMS / "parallax", "replay", scene_bag, "--out", old, "-p", "downsample:=2"]
    subprocess.run(command, check=True)
    with rosbag2.Writer(both, version=8) as writer:
        for bag in scene_bag, old:
            with rosbag2.Reader(bag) as reader:
                for source in (c for c in reader.connections if c.topic != "/tf"):
                    definition = {"msgdef": source.msgdef.data, "rihs01": "RIHS01_" + 64 * "0"}
                    copy = writer.add_connection(source.topic, source.msgtype, **definition)
                    for _, time, cdr in reader.messages([source]):
                        writer.write(copy, time, cdr)
    ros = connect("")
    new, recorded = ros.listen("depth/image"), ros.listen("recorded/depth/image")
    node = launch(ros, "replay", bag=both, loop=True)

    ros.wait(lambda: len(new) >= 12 and recorded)
    assert ({depth.width for depth in new}, recorded[0].width) == ({240}, 120)
    assert "ERROR" not in node.log


def test_replay_brings_a_bag_into_the_nodes_namespace(ros, player, scene_bag):
    depths = ros.listen("depth/image")
    launch(ros, "replay", bag=scene_bag, loop=True)
    assert np.isfinite(pixels(ros.wait(lambda: depths)[0])).mean() > 0.5


@pytest.mark.parametrize("fault", ["absent", "empty", "parameter"])
def test_replay_fails_if_it_cannot_play(ros, player, scene_bag, tmp_path, fault):
    (tmp_path / "empty").mkdir()
    arguments = {"bag": tmp_path / fault}
    if fault == "parameter":
        arguments = {"bag": scene_bag, "mask_file": "absent.png"}
    node = launch(ros, "replay", **arguments)
    assert node.ended() == 1 and ("process started" in node.log) == (fault == "parameter")


def test_a_misspelt_argument_is_refused(ros):
    node = launch(ros, "stereo", disparity_rnage=128)
    assert node.ended() == 1
    assert "did you mean `disparity_range`?" in node.log


def test_a_bad_parameter_is_not_respawned_but_a_crash_is(ros):
    refused = launch(ros, "stereo", respawn=True, disparity_range=50)
    refused.ended()
    assert refused.log.count("process started") == 1

    node = launch(ros, "stereo", respawn=True)
    node.logged("ready on")
    os.kill(int(node.logged("process started").split("[")[-1].rstrip("]")), 9)
    ros.wait(lambda: node.log.count("ready on") == 2)


INCLUDING = """<launch>
  <arg name="device" default="/dev/video0"/>
  <arg name="baseline" default="75.0"/>
  <arg name="approximate_sync" default="true"/>
  <include file="$(find-pkg-share parallax)/launch/{}.launch.py">
    <arg name="fill_radius" value="9"/>
  </include>
</launch>"""


@pytest.mark.parametrize("file", ["stereo", "stereo_image_proc"])
def test_an_including_files_own_arguments_stay_its_own(ros, tmp_path, file):
    path = tmp_path / "robot.launch.xml"
    path.write_text(INCLUDING.format(file))
    node = ros.run([ROS2, "launch", path, f"namespace:={ros.namespace}"], "stereo")
    values = node.get("device", "baseline", "fill_radius", "approximate_sync")
    assert values == ["auto", 0, 9, file == "stereo_image_proc"]


@pytest.mark.parametrize(
    ("name", "arguments", "source"),
    [
        ("flow", {"preset": "accurate", "image": "camera/image"}, "camera/image"),
        ("filter", {"radius": 4}, "image"),
        ("tof", {"hypotheses": 3, "simulate": True}, "packets"),
    ],
)
def test_the_other_nodes_launch(ros, name, arguments, source):
    node = launch(ros, name, name, **arguments)
    parameter, value = next(iter(arguments.items()))
    assert node.get(parameter) == value
    ros.listen("stats")
    ros.wait(lambda: ros.node.count_subscribers(f"{ros.namespace}/{source}"))

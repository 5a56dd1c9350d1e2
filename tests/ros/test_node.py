"""A node as a citizen of the ROS graph: names, laziness, logs, signals."""

import signal
import subprocess
from pathlib import Path

import pytest
from rcl_interfaces.msg import Log

from harness import IS_FAST_DDS, LATCHED, OK, PATIENCE, PROGRAMS
from sensors import Rig, assert_distance, wall


def test_inputs_are_subscribed_only_while_an_output_is(ros):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    rig()

    def subscribed():
        return [publisher.get_subscription_count() for publisher in ros.publishers.values()]

    node.status(lambda status: status.message.startswith("idle"), rig)
    assert subscribed() == [0] * 4
    for _ in range(2):
        assert_distance(ros.exchange(rig, "depth/image"), 2.0)
        assert subscribed() == [1] * 4
        ros.leave("depth/image")
        ros.wait(lambda: subscribed() == [0] * 4, rig)


def test_outputs_are_computed_only_when_subscribed(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    _, alone = ros.exchange(rig, "disparity", "stats")
    _, with_cloud = ros.exchange(rig, "points2", "stats")
    assert set(alone.stage_names) < set(with_cloud.stage_names)


def test_a_healthy_node_reports_its_figures(ros):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    stats = ros.exchange(rig, "stats")
    status = node.status(lambda status: status.message == "running", rig)

    values = {value.key: value.value for value in status.values}
    assert (status.level, status.hardware_id) == (OK, stats.device)
    assert int(values["total_processed"]) >= stats.frames_processed
    assert int(values[f"{ros.namespace}/left/image_rect"]) >= int(values["total_processed"])


def test_camera_info_is_found_beside_a_remapped_image(ros):
    rules = ["left/image_rect:=a/image_rect", "stereo:right/image_rect:=~/b/image_rect"]
    rules += ["depth/image:=range", "other:right/image_rect:=wrong"]
    ros.start("stereo_node", *(word for rule in rules for word in ("-r", rule)))
    assert_distance(ros.exchange(Rig(ros, sides=("a", "stereo/b")), "range"), 2.0)


def test_remapping_exchanges_swapped_cameras(ros):
    rules = ["left/image_rect:=right/image_rect", "right/image_rect:=left/image_rect"]
    ros.start("stereo_node", "-r", rules[0], "-r", rules[1])
    assert_distance(ros.exchange(Rig(ros, sides=("right", "left")), "depth/image"), 2.0)


def test_two_nodes_run_side_by_side(connect):
    front, rear = connect(), connect()
    nodes = front.start("stereo_node"), rear.start("stereo_node")
    rigs = Rig(front), Rig(rear, wall(24))
    assert not nodes[0].set(baseline=0.24)
    for _ in range(2):
        assert_distance(front.exchange(rigs[0], "depth/image"), 4.0)
        assert_distance(rear.exchange(rigs[1], "depth/image"), 1.0)


@pytest.mark.parametrize("level", ["info", "warn", "{logger}:=WARN"])
def test_logs_reach_rosout_and_obey_the_level(ros, level):
    logs = ros.listen("/rosout", Log, LATCHED)
    logger = f"{ros.namespace[1:]}.stereo"
    node = ros.start("stereo_node", "--log-level", level.format(logger=logger), fill_radius=9)
    node.set(preset="quick")

    def levels(words):
        return [log.level for log in logs if log.name == logger and words in log.msg]

    assert ros.wait(lambda: levels("`quick`")) == [Log.WARN]
    assert levels("fill_radius:=9") == ([Log.INFO] if level == "info" else [])
    assert ("fill_radius:=9" in node.log) == (level == "info")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_working_node_cleanly(ros, how):
    def segments():
        return {path for path in Path("/dev/shm").iterdir() if path.stat().st_size > 2**25}

    before = segments()
    node = ros.start("stereo_node")
    rig = Rig(ros)
    ros.exchange(rig, "points2")
    rig()
    assert segments() > before or not IS_FAST_DDS
    assert node.stop(how) == 0
    assert segments() == before
    assert "ERROR" not in node.log


def test_a_node_without_a_home_folder_says_what_to_set(ros, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", "/proc/none")
    monkeypatch.delenv("ROS_LOG_DIR")
    monkeypatch.delenv("ROS_HOME", raising=False)
    refused = subprocess.run([PROGRAMS / "stereo_node"], capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2 and "set ROS_LOG_DIR" in refused.stderr
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    node = ros.start("stereo_node")
    assert_distance(ros.exchange(Rig(ros), "depth/image"), 2.0)
    assert node.stop() == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["disparity_range:=128"], "--ros-args -p"),
        (["--ros-args", "-p", "disparity_range=128"], "NAME:=VALUE"),
        (["--ros-args", "--params-file", "absent.yaml"], "absent.yaml"),
        (["--ros-args", "-r", "a b:=c"], "a b:=c"),
        (["--ros-args", "--log-level", "loud"], "loud"),
    ],
)
def test_wrong_usage_names_the_cause(context, arguments, cause):
    command = [PROGRAMS / "stereo_node", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "panic" not in done.stderr


def test_the_benchmark_accounts_for_the_latency(context):
    command = [PROGRAMS / "node_bench", "--ros-args", "-p", "width:=160", "-p", "height:=120"]
    command += ["-p", "frames:=5", "-p", "fill_radius:=9"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=True)

    assert done.stderr.count("fill_radius:=9") == 2
    for row in done.stdout.splitlines()[-2:]:
        p50, p99, pipeline, added, rate, _, memory = map(float, row.split()[-7:])
        assert 0 < pipeline < p50 <= p99
        assert min(added, rate, memory) > 0

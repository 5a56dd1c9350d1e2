"""A running node whose device fails or hangs, whose subscriber stalls, or whose load falls."""

import re
import signal
import sys
from dataclasses import dataclass, field
from pathlib import Path

from harness import ERROR, WARN, nanos
from sensors import Rig, assert_distance, image, wall

TOPICS = ("disparity", "depth/image", "points2")
# Those of a running stream. The command line's tests fail the calls of the set-up too.
CALLS = [
    "clEnqueueMapBuffer",
    "clEnqueueUnmapMemObject",
    "clSetKernelArg",
    "clEnqueueNDRangeKernel",
    "clFinish",
    "clGetEventInfo",
    "dead_kernel",
    "skipped_launch",
    "short_launch",
]
SUBSCRIBER = """
import sys, rclpy
from sensor_msgs.msg import PointCloud2
rclpy.init()
node = rclpy.create_node("slow")
node.create_subscription(PointCloud2, sys.argv[1], lambda _: print("cloud", flush=True), 5)
rclpy.spin(node)
"""


@dataclass
class MovingWall(Rig):
    """No frame is like the one before, so a stale one shows."""

    shifts: dict = field(default_factory=dict)

    def __call__(self):
        shift = 8 + 4 * (len(self.shifts) % 5)
        self.pair = wall(shift)
        stamp = super().__call__()
        self.shifts[stamp] = shift
        return stamp


def test_a_failed_call_costs_one_whole_frame(ros, faults):
    node = ros.start("stereo_node")
    rig = MovingWall(ros)
    *_, stats = ros.exchange(rig, *TOPICS, "stats")
    connected = nanos(stats)

    for failures, call in enumerate(CALLS, stats.frames_failed + 1):
        (faults / call).write_text("once 1")
        ros.wait(lambda call=call: not (faults / call).exists(), rig)
        ros.wait(lambda n=failures: ros.listen("stats")[-1].frames_failed >= n, rig)
        assert ros.exchange(rig, *TOPICS, "stats")[-1].frames_failed == failures
    node.logged("CL_OUT_OF_RESOURCES", "opened anew")

    last = nanos(ros.exchange(rig, *TOPICS, "stats")[-1])
    stamps = [[n for n in map(nanos, ros.listen(t)) if connected <= n <= last] for t in TOPICS]
    assert stamps[0] == stamps[1] == stamps[2]
    for depth in ros.listen("depth/image"):
        assert_distance(depth, rig.distance(rig.shifts[nanos(depth)]))


def test_a_device_that_keeps_failing_ends_the_node(ros, faults):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    ros.exchange(rig, "depth/image")
    node.may_end = True
    (faults / "clEnqueueNDRangeKernel").write_text("always 0")
    ros.wait(lambda: not node.is_running(), rig)
    assert node.ended() == 1
    assert "keeps failing" in node.log


def test_a_hung_device_is_diagnosed_and_holds_up_no_signal(ros, faults):
    node = ros.start("stereo_node")
    rig = Rig(ros)
    ros.exchange(rig, "depth/image")
    (faults / "clFinish").write_text("hang 0")
    node.diagnosed(WARN, "one frame has taken", "hung", meanwhile=rig)
    (faults / "clFinish").unlink()
    assert_distance(ros.exchange(rig, "depth/image"), 2.0)

    (faults / "clFinish").write_text("hang 0")
    node.diagnosed(ERROR, "the device has hung", "restart", meanwhile=rig)
    assert node.stop() == 0


def test_a_stalled_reliable_subscriber_holds_up_no_other(ros):
    ros.start("stereo_node")
    rig = Rig(ros)
    slow = ros.run([sys.executable, "-c", SUBSCRIBER, f"{ros.namespace}/points2"], "slow")
    ros.exchange(rig, "points2", "depth/image")
    slow.logged("cloud", meanwhile=rig)

    slow.popen.send_signal(signal.SIGSTOP)
    try:
        # More than the transport's 64 MiB can hold.
        for _ in range(100):
            _, depth = ros.exchange(rig, "points2", "depth/image")
            for heard in ros.heard.values():
                heard.clear()
        assert_distance(depth, 2.0)
    finally:
        slow.popen.send_signal(signal.SIGCONT)
    before = slow.log.count("cloud")
    ros.wait(lambda: slow.log.count("cloud") > before + 10, rig)


def test_nodes_that_start_together_without_a_cache_both_work(connect, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    clients = connect(), connect()
    for client in clients:
        client.start("filter_node", mode="convolve")
        client.listen("image_filtered")
    picture = wall()[0]

    def send():
        for client in clients:
            client.publish({"image": image(picture, 1)})
        clients[1].executor.spin_once(timeout_sec=0)

    clients[0].wait(lambda: all(client.heard["image_filtered"] for client in clients), send)
    first, second = (client.heard["image_filtered"][0] for client in clients)
    assert first.data == second.data and first.width == picture.shape[1]


def private_megabytes(node):
    status = Path(f"/proc/{node.popen.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s+(\d+)", status)[1]) / 1000


def test_the_memory_of_large_frames_is_given_back_after_them(ros):
    node = ros.start("stereo_node", disparity_range=16, device="cpu")
    rig = Rig(ros)

    def megabytes_at(width, height):
        rig.pair = wall(12, width, height)
        assert_distance(ros.exchange(rig, "depth/image"), 2.0)
        return private_megabytes(node)

    megabytes_at(224, 128)
    # The device's planes alone take 45 bytes a pixel, or 35 MB.
    assert megabytes_at(1024, 768) - megabytes_at(224, 128) > 30


def test_the_memory_of_motion_is_given_back_when_its_subscriber_leaves(ros):
    node = ros.start("stereo_node", disparity_range=16, device="cpu", flow_max_gap=10.0)
    rig = Rig(ros)
    rig.pair = wall(12, 1024, 768)
    ros.exchange(rig, "depth/image", "time_to_contact")
    with_motion = private_megabytes(node)
    ros.leave("time_to_contact")
    # Flow's pyramids and scene flow take about 100 bytes a pixel, or 80 MB.
    ros.wait(lambda: private_megabytes(node) < with_motion - 60, rig, period=0.5)

"""Floods the stereo node with a wall at a known distance, while all else about it changes."""

import argparse
import array
import itertools
import re
import struct
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import rclpy
from parallax.msg import FrameStats
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from stereo_msgs.msg import DisparityImage

from nodes import running, start_client

SHIFT = 16
FOCAL = 400.0
PHASE_SECONDS = 6
WARM_UP_LAPS = 2
# In megabytes: by how much the last third's peak may differ from the first's, and the trend rise.
MEMORY_STEP = 15
MEMORY_TREND = 0.5
LATENCY_BOUND = 2.0
SIDES = ("left", "right")
# The client holds each message until it has arrived, or the node could not account for it.
STREAMED = QoSProfile(history=HistoryPolicy.KEEP_ALL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
OUTPUTS = {"disparity": DisparityImage, "points2": PointCloud2, "points2_sparse": PointCloud2}
DEFAULTS = {"preset": "balanced", "disparity_range": 64, "downsample": 1, "temporal_filter": False}


class Phase(NamedTuple):
    width: int
    height: int
    baseline: float
    outputs: list[str]
    parameters: dict[str, Any]
    # The calibration is sent once, while the node is idle, instead of with each frame.
    latched: bool = False


LAP = [
    Phase(640, 480, 0.12, ["depth/image"], {}),
    Phase(640, 480, 0.08, ["depth/image", "points2"], {}),
    Phase(752, 480, 0.08, ["depth/image", "disparity"], {"preset": "fast"}),
    Phase(752, 480, 0.20, [], {"disparity_range": 128}),
    Phase(1241, 376, 0.20, ["depth/image", "points2_sparse"], {"temporal_filter": True}),
    Phase(1280, 720, 0.12, ["depth/image", "confidence"], {"downsample": 2}),
    Phase(640, 480, 0.12, ["depth/image", "time_to_contact"], {}, latched=True),
    Phase(641, 479, 0.15, ["depth/image", "pixel_status"], {"preset": "accurate"}, latched=True),
    Phase(640, 480, 0.15, ["disparity_color", "flow"], {}, latched=True),
    Phase(800, 600, 0.10, ["depth/image", "depth/error"], {"disparity_range": 128}),
]


def private_megabytes(process: "subprocess.Popen[bytes]") -> float:
    status = Path(f"/proc/{process.pid}/status").read_text()
    return sum(int(kb) for kb in re.findall(r"(?:RssAnon|VmSwap):\s+(\d+) kB", status)) * 1024e-6


@dataclass
class Lap:
    sent: int = 0
    peak: float = 0
    latencies: list[float] = field(default_factory=list)


def frame_number(header: Header) -> int:
    """A frame's stamp is its number in hundredths of a second."""
    return int(100 * header.stamp.sec + header.stamp.nanosec // 10**7)


def messages(phase: Phase) -> dict[str, bytearray]:
    """One frame's messages by topic, serialised, so that sending costs little."""
    width, height = phase.width, phase.height
    wall = np.random.default_rng(0).integers(0, 256, (height // 2 + 1, width), np.uint8)
    wall = wall.repeat(2, 0).repeat(2, 1)[:height]
    frame: dict[str, Any] = {}
    for side, name in enumerate(SIDES):
        info = CameraInfo(width=width, height=height)
        info.header.frame_id = "camera"
        offset = -side * FOCAL * phase.baseline
        info.p = np.array([FOCAL, 0, width / 2, offset, 0, FOCAL, height / 2, 0, 0, 0, 1, 0])
        pixels = array.array("B", wall[:, side * SHIFT :][:, :width].tobytes())
        image = Image(width=width, height=height, step=width, encoding="mono8", data=pixels)
        frame |= {f"{name}/camera_info": info, f"{name}/image_rect": image}
    return {topic: bytearray(serialize_message(message)) for topic, message in frame.items()}


class Soak:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self.node = rclpy.create_node("soak")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.publishers = {
            topic: self.node.create_publisher(Image, topic, STREAMED)
            for topic in (f"{side}/image_rect" for side in SIDES)
        }
        self.latched: bool | None = None
        self.setter = self.node.create_client(
            SetParametersAtomically, "stereo/set_parameters_atomically"
        )
        self.subscriptions: dict[str, Any] = {}
        self.lap = Lap()
        self.stats = FrameStats()
        self.frames: list[tuple[float, Phase]] = []
        self.answered = -1
        self.checked = self.wrong = 0

    def record(self, stats: FrameStats) -> None:
        self.stats, self.answered = stats, frame_number(stats.header)
        self.lap.latencies.append(time.monotonic() - self.frames[self.answered][0])
        self.lap.peak = max(self.lap.peak, private_megabytes(self.process))

    def check(self, depth: Image) -> None:
        _, phase = self.frames[frame_number(depth.header)]
        row = np.frombuffer(depth.data, np.float32).reshape(depth.height, -1)[depth.height // 2]
        self.checked += 1
        self.wrong += not abs(np.median(row[80:-8]) * SHIFT / FOCAL / phase.baseline - 1) < 0.02

    def spin(self, seconds: float) -> None:
        if self.process.poll() is not None:
            sys.exit("the node has ended")
        self.executor.spin_once(timeout_sec=max(seconds, 0))

    def send(self, phase: Phase, frame: dict[str, bytearray]) -> None:
        seconds, hundredths = divmod(len(self.frames), 100)
        self.frames.append((time.monotonic(), phase))
        self.lap.sent += 1
        for topic, cdr in frame.items():
            struct.pack_into("<iI", cdr, 4, seconds, hundredths * 10**7)
            self.publishers[topic].publish(bytes(cdr))

    def rest(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.spin(0.05)

    def listen(self, topics: list[str]) -> None:
        for topic in set(self.subscriptions) - set(topics):
            self.node.destroy_subscription(self.subscriptions.pop(topic))
        checked = {"stats": (FrameStats, self.record), "depth/image": (Image, self.check)}
        for topic in set(topics) - set(self.subscriptions):
            kind, take = checked.get(topic, (OUTPUTS.get(topic, Image), len))
            self.subscriptions[topic] = self.node.create_subscription(
                kind, topic, take, 100 if topic == "stats" else 1, raw=topic not in checked
            )

    def recalibrate(self, phase: Phase, frame: dict[str, bytearray]) -> None:
        """Leaves the node idle, and meanwhile latches a calibration, or ends the latching."""
        self.drain()
        self.listen([])
        self.rest(0.5)
        for topic in (f"{side}/camera_info" for side in SIDES):
            if phase.latched != self.latched:
                if topic in self.publishers:
                    self.node.destroy_publisher(self.publishers[topic])
                qos = LATCHED if phase.latched else STREAMED
                self.publishers[topic] = self.node.create_publisher(CameraInfo, topic, qos)
            if phase.latched:
                self.publishers[topic].publish(bytes(frame.pop(topic)))
        self.latched = phase.latched
        self.listen(["stats"])
        self.rest(0.5)
        while not all(publisher.get_subscription_count() for publisher in self.publishers.values()):
            self.rest(0.5)
        self.setter.wait_for_service()

    def run(self, phase: Phase, rate: float) -> None:
        frame = messages(phase)
        if phase.latched or self.latched is not False:
            self.recalibrate(phase, frame)
        self.listen(["stats", *phase.outputs])
        values = (DEFAULTS | phase.parameters).items()
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values]
        answer = self.setter.call_async(SetParametersAtomically.Request(parameters=parameters))

        first, start = len(self.frames), time.monotonic()
        # The first lap waits for the kernels to be built.
        while (
            time.monotonic() < start + PHASE_SECONDS or self.answered < first or not answer.done()
        ):
            due = start + (len(self.frames) - first) / rate
            if time.monotonic() >= due:
                self.send(phase, frame)
            self.spin(due - time.monotonic())
        if not answer.result().result.successful:
            sys.exit(f"the node refused {phase.parameters}")

    def drain(self) -> None:
        """The last frame is never dropped, and its statistics count all before it."""
        deadline = time.monotonic() + 30
        while self.answered < len(self.frames) - 1 and time.monotonic() < deadline:
            self.spin(0.1)


def judge(soak: Soak, laps: list[Lap]) -> bool:
    stats, sent = soak.stats, len(soak.frames)
    latencies = [latency for lap in laps for latency in lap.latencies]
    p50, p99, worst = np.percentile(latencies, [50, 99, 100])
    checks = {
        f"{sent} frames sent, {sent / stats.frames_processed:.1f} times the "
        f"{stats.frames_processed} processed; {stats.frames_dropped} dropped, "
        f"{stats.frames_failed} failed": sent == stats.frames_processed + stats.frames_dropped,
        f"{soak.wrong} of {soak.checked} depth images wrong": soak.checked > soak.wrong == 0,
        f"latency {p50:.3f} s, p99 {p99:.3f} s, at most {worst:.3f} s": worst < LATENCY_BOUND,
    }
    peaks, third = [lap.peak for lap in laps], len(laps) // 3
    early, late = max(peaks[:third]), max(peaks[-third:])
    # Theil and Sen's slope, which one lap's outlier does not move.
    pairs = itertools.combinations(enumerate(peaks), 2)
    trend = np.median([(b - a) / (j - i) for (i, a), (j, b) in pairs])
    checks |= {
        f"private memory peaks at {early:.1f} MB in the first third, and at {late:.1f} MB in the "
        "last": abs(late - early) <= MEMORY_STEP,
        f"the laps' peaks change by {trend:+.2f} MB a lap": trend <= MEMORY_TREND,
    }
    for text, passed in checks.items():
        print(f"{'ok' if passed else 'FAILED':8}{text}")
    return all(checks.values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=15, help="warm-up included")
    parser.add_argument("--rate", type=float, default=100, help="frames a second")
    options = parser.parse_args()
    start_client()
    with running("stereo_node", []) as process:
        soak, laps = Soak(process), []
        end = time.monotonic() + 60 * options.minutes
        for number in itertools.count(1):
            soak.lap = lap = Lap()
            for phase in LAP:
                soak.run(phase, options.rate)
            laps.append(lap)
            print(
                f"lap {number}: {len(lap.latencies)} of {lap.sent} frames, "
                f"{lap.peak:.0f} MB, latency up to {max(lap.latencies):.3f} s",
                flush=True,
            )
            if number >= WARM_UP_LAPS + 3 and time.monotonic() >= end:
                break
        soak.drain()
    rclpy.shutdown()
    sys.exit(not judge(soak, laps[WARM_UP_LAPS:]))


if __name__ == "__main__":
    main()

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
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from stereo_msgs.msg import DisparityImage

from nodes import running, start_client

SHIFT = 16
FOCAL = 400.0
PHASE_SECONDS = 6
WARM_UP_LAPS = 2
MEMORY_SPREAD = 0.05
LATENCY_BOUND = 2.0
INPUTS = [f"{side}/{name}" for side in ("left", "right") for name in ("camera_info", "image_rect")]
OUTPUTS = {"disparity": DisparityImage, "points2": PointCloud2, "points2_sparse": PointCloud2}
DEFAULTS = {"preset": "balanced", "disparity_range": 64, "downsample": 1, "temporal_filter": False}


class Phase(NamedTuple):
    width: int
    height: int
    baseline: float
    outputs: list[str]
    parameters: dict[str, Any]


LAP = [
    Phase(640, 480, 0.12, ["depth/image"], {}),
    Phase(640, 480, 0.08, ["depth/image", "points2"], {}),
    Phase(752, 480, 0.08, ["depth/image", "disparity"], {"preset": "fast"}),
    Phase(752, 480, 0.20, [], {"disparity_range": 128}),
    Phase(1241, 376, 0.20, ["depth/image", "points2_sparse"], {"temporal_filter": True}),
    Phase(1280, 720, 0.12, ["depth/image", "confidence"], {"downsample": 2}),
    Phase(640, 480, 0.12, ["depth/image", "time_to_contact"], {}),
    Phase(641, 479, 0.15, ["depth/image", "pixel_status"], {"preset": "accurate"}),
    Phase(640, 480, 0.15, ["disparity_color", "flow"], {}),
    Phase(800, 600, 0.10, ["depth/image", "depth/error"], {"disparity_range": 128}),
]


class Memory(NamedTuple):
    """Megabytes. How much of its files is resident is up to Linux, so those count in full."""

    private: float = 0
    shared: float = 0
    libraries: float = 0

    @classmethod
    def of(cls, process: "subprocess.Popen[bytes]") -> "Memory":
        status = Path(f"/proc/{process.pid}/status").read_text()
        mb = {name: int(kb) * 1024e-6 for name, kb in re.findall(r"(\w+):\s+(\d+) kB", status)}
        return cls(mb["RssAnon"] + mb["VmSwap"], mb["RssShmem"], mb["VmExe"] + mb["VmLib"])


@dataclass
class Lap:
    sent: int = 0
    peak: Memory = field(default_factory=Memory)
    latencies: list[float] = field(default_factory=list)


def frame_number(header: Header) -> int:
    """A frame's stamp is its number in hundredths of a second."""
    return int(100 * header.stamp.sec + header.stamp.nanosec // 10**7)


def messages(phase: Phase) -> list[bytearray]:
    """One frame's messages for INPUTS, serialised, so that sending costs little."""
    width, height = phase.width, phase.height
    wall = np.random.default_rng(0).integers(0, 256, (height // 2 + 1, width), np.uint8)
    wall = wall.repeat(2, 0).repeat(2, 1)[:height]
    frame = []
    for side in (0, 1):
        info = CameraInfo(width=width, height=height)
        info.header.frame_id = "camera"
        offset = -side * FOCAL * phase.baseline
        info.p = np.array([FOCAL, 0, width / 2, offset, 0, FOCAL, height / 2, 0, 0, 0, 1, 0])
        pixels = array.array("B", wall[:, side * SHIFT :][:, :width].tobytes())
        frame += [
            info,
            Image(width=width, height=height, step=width, encoding="mono8", data=pixels),
        ]
    return [bytearray(serialize_message(message)) for message in frame]


class Soak:
    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.process = process
        self.node = rclpy.create_node("soak")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.publishers = [
            self.node.create_publisher(Image if "image" in topic else CameraInfo, topic, 100)
            for topic in INPUTS
        ]
        self.node.create_subscription(FrameStats, "stats", self.note, 100)
        self.setter = self.node.create_client(
            SetParametersAtomically, "stereo/set_parameters_atomically"
        )
        self.subscriptions: dict[str, Any] = {}
        self.lap = Lap()
        self.stats = FrameStats()
        self.frames: list[tuple[float, Phase]] = []
        self.answered = -1
        self.checked = self.wrong = 0

    def note(self, stats: FrameStats) -> None:
        self.stats, self.answered = stats, frame_number(stats.header)
        self.lap.latencies.append(time.monotonic() - self.frames[self.answered][0])
        self.lap.peak = Memory(*map(max, self.lap.peak, Memory.of(self.process)))

    def check(self, depth: Image) -> None:
        _, phase = self.frames[frame_number(depth.header)]
        row = np.frombuffer(depth.data, np.float32).reshape(depth.height, -1)[depth.height // 2]
        self.checked += 1
        self.wrong += not abs(np.median(row[80:-8]) * SHIFT / FOCAL / phase.baseline - 1) < 0.02

    def spin(self, seconds: float) -> None:
        if self.process.poll() is not None:
            sys.exit("the node has ended")
        self.executor.spin_once(timeout_sec=max(seconds, 0))

    def send(self, phase: Phase, frame: list[bytearray]) -> None:
        seconds, hundredths = divmod(len(self.frames), 100)
        self.frames.append((time.monotonic(), phase))
        self.lap.sent += 1
        for publisher, cdr in zip(self.publishers, frame, strict=True):
            struct.pack_into("<iI", cdr, 4, seconds, hundredths * 10**7)
            publisher.publish(bytes(cdr))

    def connect(self) -> None:
        while not all(publisher.get_subscription_count() for publisher in self.publishers):
            self.spin(0.1)
        self.setter.wait_for_service()

    def run(self, phase: Phase, rate: float) -> None:
        for topic in set(self.subscriptions) - set(phase.outputs):
            self.node.destroy_subscription(self.subscriptions.pop(topic))
        for topic in set(phase.outputs) - set(self.subscriptions):
            checked = topic == "depth/image"
            self.subscriptions[topic] = self.node.create_subscription(
                OUTPUTS.get(topic, Image), topic, self.check if checked else len, 1, raw=not checked
            )
        values = (DEFAULTS | phase.parameters).items()
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values]
        answer = self.setter.call_async(SetParametersAtomically.Request(parameters=parameters))

        frame, first, start = messages(phase), len(self.frames), time.monotonic()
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
    verdicts = {
        f"{sent} frames sent, {sent / stats.frames_processed:.1f} times the "
        f"{stats.frames_processed} processed; {stats.frames_dropped} dropped, "
        f"{stats.frames_failed} failed": sent == stats.frames_processed + stats.frames_dropped,
        f"{soak.wrong} of {soak.checked} depth images wrong": soak.checked > soak.wrong == 0,
        f"latency {p50:.3f} s, p99 {p99:.3f} s, at most {worst:.3f} s": worst < LATENCY_BOUND,
    }
    for kind in Memory._fields:
        peaks = [getattr(lap.peak, kind) for lap in laps]
        low, high = min(peaks), max(peaks)
        text = f"{kind}: the laps' peaks lie from {low:.1f} to {high:.1f} MB"
        verdicts[text] = high <= (1 + MEMORY_SPREAD) * low
    for text, passed in verdicts.items():
        print(f"{'ok' if passed else 'FAILED':8}{text}")
    return all(verdicts.values())


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=15, help="warm-up included")
    parser.add_argument("--rate", type=float, default=100, help="frames a second")
    options = parser.parse_args()
    start_client()
    # Nothing may be lost on the way, or the node could not account for it.
    reliable = [
        f"qos_overrides./{topic}.subscription.{policy}"
        for topic in INPUTS
        for policy in ("reliability:=reliable", "depth:=100")
    ]
    with running("stereo_node", reliable) as process:
        soak, laps = Soak(process), []
        soak.connect()
        end = time.monotonic() + 60 * options.minutes
        for number in itertools.count(1):
            soak.lap = lap = Lap()
            for phase in LAP:
                soak.run(phase, options.rate)
            laps.append(lap)
            print(
                f"lap {number}: {len(lap.latencies)} of {lap.sent} frames, "
                f"{lap.peak.private:.0f} MB, latency up to {max(lap.latencies):.3f} s",
                flush=True,
            )
            if number > WARM_UP_LAPS and time.monotonic() >= end:
                break
        soak.drain()
    rclpy.shutdown()
    sys.exit(not judge(soak, laps[WARM_UP_LAPS:]))


if __name__ == "__main__":
    main()

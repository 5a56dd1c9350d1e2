"""Streams the rendered scene through the stereo node, and holds the result against the truth."""

import argparse
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from numpy.typing import NDArray
from parallax.msg import FrameStats
from PIL import Image as Picture
from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2
from stereo_msgs.msg import DisparityImage
from tf2_msgs.msg import TFMessage

from floor_picture import floor_picture
from nodes import running, start_client

# One frame's messages, by topic.
Frame = dict[str, Any]

SCORED = {"stats": FrameStats, "disparity": DisparityImage, "truth/disparity": Image}
SAVED = {
    "left/image_rect": Image,
    "disparity_color": Image,
    "confidence": Image,
    "points2": PointCloud2,
}
FLOOR = {
    "left/image_rect": Image,
    "left/camera_info": CameraInfo,
    "floor/free_space": LaserScan,
    "floor/obstacles": PointCloud2,
}
FILES = ("left.png", "disparity.png", "confidence.png", "floor.png", "cloud.ply")
# Enough for the first build of the kernels on a slow machine.
PATIENCE_SECONDS = 180


class Listener:
    """Gathers the messages of several topics into frames, by stamp."""

    def __init__(self, nodes: list["subprocess.Popen[bytes]"]) -> None:
        self.nodes = nodes
        self.node = rclpy.create_node("demo")
        self.topics: set[str] = set()
        self.frames: dict[tuple[int, int], Frame] = defaultdict(dict)

    def add(self, topics: dict[str, Any]) -> None:
        for topic, kind in topics.items():
            self.topics.add(topic)
            self.node.create_subscription(kind, topic, partial(self.receive, topic), 5)

    def add_level_frame(self) -> None:
        def receive(message: TFMessage) -> None:
            for transform in message.transforms:
                if transform.child_frame_id.endswith("_floor"):
                    self.receive("level", transform)

        self.topics.add("level")
        self.node.create_subscription(TFMessage, "/tf", receive, 20)

    def receive(self, topic: str, message: Any) -> None:
        self.frames[message.header.stamp.sec, message.header.stamp.nanosec][topic] = message

    def next_frame(self) -> Frame:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and all(node.poll() is None for node in self.nodes):
            rclpy.spin_once(self.node, timeout_sec=0.1)
            for stamp, frame in self.frames.items():
                if frame.keys() == self.topics:
                    for old in [other for other in self.frames if other <= stamp]:
                        del self.frames[old]
                    return frame
        sys.exit("the nodes give no output; their log above says why")


def samples(image: Image) -> NDArray[Any]:
    kind = np.uint8 if image.encoding == "rgb8" else np.float32
    return np.frombuffer(image.data, kind).reshape(image.height, image.width, -1).squeeze()


def errors(frame: Frame) -> tuple[float, float, float]:
    """The share of valid pixels, that of them off by over 2 px, and their median depth error."""
    disparity, truth = samples(frame["disparity"].image), samples(frame["truth/disparity"])
    step = len(truth) // len(disparity)
    truth = truth[step // 2 :: step, step // 2 :: step] / step
    valid = disparity > max(frame["disparity"].min_disparity, 0)
    found, true = disparity[valid], truth[: valid.shape[0], : valid.shape[1]][valid]
    wrong = np.mean(np.abs(found - true) > 2)
    return float(valid.mean()), float(wrong), float(np.median(np.abs(true / found - 1)))


def measure(listener: Listener, seconds: float) -> None:
    listener.add(SCORED)
    first = listener.next_frame()["stats"]
    start, scores = time.monotonic(), []
    stats: list[FrameStats] = []
    while not stats or time.monotonic() < start + seconds:
        frame = listener.next_frame()
        stats.append(frame["stats"])
        scores.append(errors(frame))
    last, elapsed = stats[-1], time.monotonic() - start
    frames = last.frames_processed - first.frames_processed
    dropped = last.frames_dropped - first.frames_dropped
    latency = statistics.median(one.latency_ms for one in stats)
    device = statistics.median(one.device_ms for one in stats)
    valid, wrong, depth_error = np.mean(scores, axis=0)
    print(
        f"\n{frames} frames of {last.width}x{last.height} on {last.device}\n"
        f"  rate     {frames / elapsed:.1f} frames/s of those rendered, {dropped} dropped\n"
        f"  latency  {latency:.1f} ms in the node, {device:.1f} ms of it on the device (medians)\n"
        f"  density  {valid:.1%} of pixels have a depth\n"
        f"  error    {wrong:.2%} of those are over 2 px from the truth; "
        f"the median depth error is {depth_error:.2%}"
    )


def ply(cloud: PointCloud2) -> bytes:
    rows = np.frombuffer(cloud.data, np.uint8).reshape(-1, cloud.point_step)
    rows = rows[np.isfinite(rows.view(np.float32)[:, 2])]
    columns, properties = [rows[:, :12]], ["float x", "float y", "float z"]
    for rgb in cloud.fields[3:]:
        columns.append(rows[:, rgb.offset : rgb.offset + 3][:, ::-1])
        properties += ["uchar red", "uchar green", "uchar blue"]
    lines = ["ply", "format binary_little_endian 1.0", f"element vertex {len(rows)}"]
    lines += [*(f"property {words}" for words in properties), "end_header", ""]
    return "\n".join(lines).encode() + np.hstack(columns).tobytes()


def save(listener: Listener, folder: Path) -> None:
    listener.add(SAVED)
    frame = listener.next_frame()
    confidence = np.nan_to_num(samples(frame["confidence"]))
    pictures = samples(frame["left/image_rect"]), samples(frame["disparity_color"])
    for name, picture in zip(FILES, [*pictures, (255 * confidence).astype(np.uint8)], strict=False):
        Picture.fromarray(picture).save(folder / name)
    (folder / FILES[-1]).write_bytes(ply(frame["points2"]))


def save_floor(listener: Listener, folder: Path) -> None:
    listener.add(FLOOR)
    listener.add_level_frame()
    frame = listener.next_frame()
    left, info, free_space, obstacles = (frame[topic] for topic in FLOOR)
    picture = floor_picture(samples(left), info, frame["level"].transform, free_space, obstacles)
    picture.save(folder / "floor.png")


def claim(folder: Path) -> None:
    """Makes the folder the demo's, unless a file of the user's is in the way."""
    mark = folder / ".parallax-demo"
    taken = [name for name in FILES if (folder / name).exists()]
    if taken and not mark.exists():
        sys.exit(f"{folder / taken[0]} exists, and would be replaced; remove it, or pass --out")
    folder.mkdir(parents=True, exist_ok=True)
    mark.touch()


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/demo", description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="how long to measure")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[2] / "demo-output")
    parser.add_argument("parameters", nargs="*", metavar="NAME:=VALUE", help="for the stereo node")
    options = parser.parse_args()
    claim(options.out)
    start_client()
    with running("scene_node", []) as scene, running("stereo_node", options.parameters) as stereo:
        listener = Listener([scene, stereo])
        measure(listener, options.seconds)
        save(listener, options.out)
        listener.node.destroy_node()
    yard = running("scene_node", ["motion:=walk"])
    with yard as scene, running("stereo_node", options.parameters) as stereo:
        save_floor(Listener([scene, stereo]), options.out)
    print(f"  saved    {', '.join(FILES)} in {options.out}\n")
    rclpy.shutdown()


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time `parallax bench` beside OpenCV's matchers, in turns, on one machine.

Needs numpy and opencv-python-headless. Times are medians from host to host, in milliseconds.
With `--device gpu`, ZNCC meets OpenCV's OpenCL StereoBM instead of the CPU matchers.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Grey = NDArray[np.uint8]
Frame = Callable[[], object]
SIZES = ["640x480x64", "1242x375x128", "1280x720x128", "1920x1080x256"]
ROUNDS = 3


def pair(width: int, height: int, disparities: int) -> tuple[Grey, Grey]:
    """The scene of `parallax bench`: a textured floor with boxes on it, under sensor noise."""
    random = np.random.default_rng(0)
    grain = random.integers(0, 64, (height + 1, width + 1))
    left = grain[1:, 1:] + grain[1:, :-1] + grain[:-1, 1:] + grain[:-1, :-1]
    y, x = np.mgrid[:height, :width]
    on_box = (8 * x // width % 2 == 1) & (4 * y // height % 2 == 1)
    column = x - (disparities // 16 + disparities * y // height // 2 + on_box * (disparities // 4))
    right = left[::-1].copy()
    right[y[column >= 0], column[column >= 0]] = left[column >= 0]
    left, right = (np.minimum(v + random.integers(0, 6, v.shape), 255) for v in (left, right))
    return left.astype(np.uint8), right.astype(np.uint8)


def ros_block_matcher(left: Grey, right: Grey, disparities: int) -> Frame:
    matcher = cv2.StereoBM.create(disparities, 15)
    matcher.setSpeckleWindowSize(100)
    matcher.setSpeckleRange(4)
    return lambda: matcher.compute(left, right)


def three_way(left: Grey, right: Grey, disparities: int) -> Frame:
    mode = cv2.STEREO_SGBM_MODE_SGBM_3WAY
    matcher = cv2.StereoSGBM.create(0, disparities, 5, 200, 400, 0, 31, 15, 100, 4, mode)
    return lambda: matcher.compute(left, right)


def opencl_block_matcher(left: Grey, right: Grey, disparities: int) -> Frame:
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV finds no OpenCL GPU")
    matcher = cv2.StereoBM.create(disparities, 15)
    matcher.setTextureThreshold(0)  # with any other, OpenCV runs on the CPU
    return lambda: matcher.compute(cv2.UMat(left), cv2.UMat(right)).get()


def median_ms(frame: Frame, frames: int) -> float:
    times = []
    for _ in range(1 + frames):
        start = time.perf_counter()
        frame()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def bench_ms(args: argparse.Namespace, size: str, parameter: str) -> float:
    image, _, disparities = size.rpartition("x")
    command = [args.binary, "bench", "--json", "--size", image, "--frames", str(args.frames)]
    for assignment in (parameter, f"device:={args.device}", f"disparity_range:={disparities}"):
        command += ["-p", assignment]
    report = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(report["host_to_host_ms"]["median"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", default=SIZES, metavar="WxHxD")
    parser.add_argument("--binary", default="target/release/parallax")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--frames", type=int, default=5, help="in each of three rounds")
    args = parser.parse_args()

    cpu = [("preset:=balanced", three_way), ("preset:=fast", ros_block_matcher)]
    matches = cpu if args.device == "cpu" else [("stereo_algorithm:=0", opencl_block_matcher)]
    print(f"OpenCV {cv2.__version__}, {len(os.sched_getaffinity(0))} cores")
    print(f"{'size':<15}{'parallax':<21}{'ms':>8}  {'OpenCV':<22}{'ms':>8}{'ratio':>7}")
    for size in args.sizes:
        width, height, disparities = map(int, size.split("x"))
        for parameter, peer in matches:
            frame = peer(*pair(width, height, disparities), disparities)
            rounds = [
                (bench_ms(args, size, parameter), median_ms(frame, args.frames))
                for _ in range(ROUNDS)
            ]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            row = f"{size:<15}{parameter:<21}{ours:8.2f}  {peer.__name__:<22}{theirs:8.2f}"
            print(f"{row}{ours / theirs:7.2f}", flush=True)


if __name__ == "__main__":
    main()

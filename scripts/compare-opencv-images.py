#!/usr/bin/env python3
"""Times the filters, and decoding with rectification, beside OpenCV in one run."""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

WEIGHTS = np.random.default_rng(0).uniform(0, 0.04, (7, 7)).astype(np.float32)
EDGE = cv2.BORDER_REPLICATE

Cases = dict[str, tuple[list[str], Callable[[], object]]]


def filters(image: Callable[[], Any], encoding: str, kernel_file: Path) -> Cases:
    """Each case's arguments for `parallax bench`, and the same work in OpenCV."""
    source, target, first, second = image(), image(), image(), image()

    def box(radius: int) -> None:
        nonlocal first, second
        side = (2 * radius + 1,) * 2
        first = cv2.boxFilter(source, cv2.CV_32F, side, first, borderType=EDGE)
        for _ in range(2):
            second = cv2.boxFilter(first, cv2.CV_32F, side, second, borderType=EDGE)
            first = cv2.boxFilter(second, cv2.CV_32F, side, first, borderType=EDGE)

    common = ["filter", f"-pencoding:={encoding}"]
    return {
        "7x7 kernel": (
            [*common, "-pmode:=convolve", f"-pkernel_file:={json.dumps(str(kernel_file))}"],
            lambda: cv2.filter2D(source, -1, WEIGHTS, target, borderType=EDGE),
        ),
        "7x7 Gaussian": (
            [*common, "-pmode:=convolve", "-pradius:=3"],
            lambda: cv2.GaussianBlur(source, (7, 7), 1.4, target, borderType=EDGE),
        ),
        **{f"box, radius {r}": ([*common, f"-pradius:={r}"], partial(box, r)) for r in (2, 8, 32)},
    }


def rectification(width: int, height: int, upload: Callable[[Any], Any]) -> Cases:
    """The same for a raw `bgr8` pair, through the lens that the benchmark uses."""
    focal = 1 + 0.6 * width
    camera = np.array([[focal, 0, width / 2], [0, focal, height / 2], [0, 0, 1]])
    lens = np.array([-0.28, 0.07, 0, 0])
    maps = cv2.initUndistortRectifyMap(
        camera, lens, np.eye(3), camera, (width, height), cv2.CV_16SC2
    )
    whole, fraction = map(upload, maps)
    noise = np.random.default_rng(0).integers(0, 256, (2, height, width, 3), np.uint8)
    pair = [upload(image) for image in noise]

    def prepare() -> None:
        for image in pair:
            cv2.remap(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), whole, fraction, cv2.INTER_LINEAR)

    return {"raw bgr8 pair": (["prepare", "-prectify:=true"], prepare)}


def median_ms(work: Callable[[], object], frames: int, queued: int) -> float:
    """Queueing several frames before the wait keeps Python's overhead out of a device's time."""
    times = []
    for _ in range(1 + max(frames // queued, 3)):
        start = time.perf_counter()
        for _ in range(queued):
            work()
        cv2.ocl.finish()
        times.append((time.perf_counter() - start) / queued)
    return 1e3 * statistics.median(times[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default=os.getenv("PARALLAX_BIN", "target/release/parallax"))
    parser.add_argument("--size", default="1280x720", metavar="WxH")
    parser.add_argument("--frames", type=int, default=30)
    parser.add_argument("--encoding", choices=["32FC1", "mono8", "rgb8"], default="32FC1")
    parser.add_argument(
        "--gpu",
        action="store_true",
        help="device times against OpenCV's OpenCL code, not host to host on the CPU",
    )
    args = parser.parse_args()
    cv2.ocl.setUseOpenCL(args.gpu)
    if args.gpu and not cv2.ocl.useOpenCL():
        parser.error("OpenCV finds no OpenCL GPU")
    upload: Callable[[Any], Any] = cv2.UMat if args.gpu else np.copy
    device, column = ("gpu", "device_ms") if args.gpu else ("cpu", "host_to_host_ms")
    width, height = map(int, args.size.split("x"))
    shape = (height, width, 3) if args.encoding == "rgb8" else (height, width)
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    pixels = noise.astype(np.float32) if args.encoding == "32FC1" else noise

    print(f"{args.size} {args.encoding}, OpenCV {cv2.__version__}, median ms")
    print(f"{'':16}{'parallax':>10}{'OpenCV':>10}{'reference':>11}")
    with tempfile.TemporaryDirectory() as folder:
        kernel_file = Path(folder, "kernel.txt")
        np.savetxt(kernel_file, WEIGHTS)
        cases = filters(lambda: upload(pixels), args.encoding, kernel_file)
        for name, (arguments, peer) in (cases | rectification(width, height, upload)).items():
            command = [args.binary, "bench", *arguments, f"-pdevice:={device}", "--json"]
            command += [f"--size={args.size}", f"--frames={args.frames}"]
            report = json.loads(subprocess.check_output(command))
            theirs = median_ms(peer, args.frames, queued=10 if args.gpu else 1)
            reference = f"{report['reference_ms']:11.0f}" if report["reference_ms"] else ""
            print(f"{name:16}{report[column]['median']:10.3f}{theirs:10.3f}{reference}", flush=True)
    print(f"on {report['device']}, which copies {report['copy_gb_per_s']:.0f} GB/s")


if __name__ == "__main__":
    main()

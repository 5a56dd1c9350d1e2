"""Recordings of a small stereo camera that looks at a wall."""

import cv2
import numpy as np

from bags import SECOND, TYPES, Entry, header, image, on, pixels, read, stamp

PERIOD = SECOND // 10
START = 1000 * SECOND
SIDES = ("left", "right")
# With a baseline of 0.1 m, a shift of 8 px is 2.5 m.
FOCAL = 200.0


def pair(number=0, shift=8):
    """No two frames have the same texture, so a wrong partner shows."""
    grain = np.random.default_rng(number).integers(0, 256, (48, 128 + shift), np.uint8)
    wall = cv2.GaussianBlur(grain, (0, 0), 1.0)
    return wall[:, :128], wall[:, shift:]


def info(nanoseconds, side, baseline=0.1, jitter=0.0):
    p = np.array([FOCAL, 0, 64, -side * FOCAL * baseline, 0, FOCAL, 24, 0, 0, 0, 1, 0]) + jitter
    k, r = p.reshape(3, 4)[:, :3].ravel(), np.eye(3).ravel()
    roi = TYPES.types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
    fields = header(nanoseconds), 48, 128, "plumb_bob", np.zeros(5), k, r, p, 0, 0, roi
    return TYPES.types["sensor_msgs/msg/CameraInfo"](*fields)


def recording(frames, prefix="", baseline=0.1):
    entries = []
    for number in range(frames):
        time = START + number * PERIOD
        for side, (name, samples) in enumerate(zip(SIDES, pair(number), strict=True)):
            entries.append(Entry(f"{prefix}/{name}/camera_info", time, info(time, side, baseline)))
            entries.append(
                Entry(f"{prefix}/{name}/image_rect", time, image(time, samples, "mono8"))
            )
    return entries


def distances(bag, topic="/depth/image"):
    """By frame number; NaN unless nearly all of the wall has a depth."""

    def distance(depth):
        inner = pixels(depth)[8:-8, 32:-8]
        return round(float(np.nanmedian(inner)), 1) if np.isfinite(inner).mean() > 0.9 else np.nan

    return {(stamp(depth) - START) // PERIOD: distance(depth) for depth in on(read(bag), topic)}

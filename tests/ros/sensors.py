"""Cameras with known geometry, and sensor messages to and from NumPy."""

import array
from dataclasses import dataclass, field

import cv2
import numpy as np
import yaml
from builtin_interfaces.msg import Time
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

FRAME = "left_optical"
MILLISECOND = 10**6
SAMPLES = {
    "mono8": ("u1", 1),
    "rgb8": ("u1", 3),
    "bgr8": ("u1", 3),
    "mono16": ("<u2", 1),
    "16UC1": ("<u2", 1),
    "32FC1": ("<f4", 1),
    "32FC2": ("<f4", 2),
    "32FC3": ("<f4", 3),
}


def header(stamp):
    return Header(stamp=Time(sec=stamp // 10**9, nanosec=stamp % 10**9), frame_id=FRAME)


def image(samples, stamp, encoding=None, padding=0):
    height, width = samples.shape[:2]
    rows = np.ascontiguousarray(samples).reshape(height, -1).view(np.uint8)
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=255)
    return Image(
        header=header(stamp),
        height=height,
        width=width,
        encoding=encoding or ("rgb8" if samples.ndim == 3 else "mono8"),
        is_bigendian=int(samples.dtype.byteorder == ">"),
        step=rows.shape[1],
        data=array.array("B", rows.tobytes()),
    )


def jpeg(rgb, stamp):
    data = cv2.imencode(".jpg", np.ascontiguousarray(rgb[..., ::-1]))[1].tobytes()
    return CompressedImage(header=header(stamp), format="jpeg", data=array.array("B", data))


def pixels(message):
    """An image's samples. Its rows must be packed, as RViz assumes."""
    sample, channels = SAMPLES[message.encoding]
    assert not message.is_bigendian
    assert message.step == message.width * channels * np.dtype(sample).itemsize
    shape = (message.height, message.width, channels)
    return np.frombuffer(message.data, sample).reshape(shape[: 2 if channels == 1 else 3])


def points(cloud):
    """A cloud's x, y, z, and its R, G, B if it has them, found by its fields."""
    assert not cloud.is_bigendian
    assert cloud.row_step == cloud.width * cloud.point_step
    assert all((f.datatype, f.count) == (f.FLOAT32, 1) for f in cloud.fields)
    data = np.frombuffer(cloud.data, np.uint8).reshape(cloud.height, cloud.width, cloud.point_step)
    fields = {f.name: data[..., f.offset : f.offset + 4] for f in cloud.fields}
    xyz = np.concatenate([fields[axis] for axis in "xyz"], axis=-1).view("<f4")
    return xyz, fields["rgb"][..., 2::-1] if "rgb" in fields else None


def texture(width, height, seed=0):
    """Colour noise with detail at several scales."""
    random = np.random.default_rng(seed)
    layers = (
        cv2.resize(random.normal(size=(height // n + 1, width // n + 1, 3)), (width, height))
        for n in (2, 5, 12)
    )
    return np.clip(128 + 36 * sum(layers), 0, 255).astype(np.uint8)


def wall(shift=12, width=224, height=128):
    """A pair that sees a textured wall, each point `shift` pixels further left on the right."""
    wide = texture(width + shift, height)
    return wide[:, :width], wide[:, shift:]


def inner(samples):
    """The part of a wall that both cameras see, clear of the borders."""
    return samples[12:-12, 48:-12]


@dataclass
class Rig:
    """A rectified stereo camera, which publishes a frame each time that it is called."""

    ros: object
    pair: tuple = field(default_factory=wall)
    focal: float = 200.0
    baseline: float = 0.12
    # cx_left - cx_right
    verge: float = 0.0
    stamp: int = 1000 * 10**9
    skew: int = 0
    topic: str = "image_rect"
    sides: tuple = ("left", "right")
    # Takes the messages by topic, and may change them before they go out.
    tamper: object = None

    @property
    def centre(self):
        height, width = self.pair[0].shape[:2]
        return width / 2 - 3.25, height / 2 + 1.5

    def info(self, side):
        height, width = self.pair[0].shape[:2]
        f, (cx, cy) = self.focal, self.centre
        cx -= side * self.verge
        return CameraInfo(
            header=header(self.stamp + side * self.skew),
            width=width,
            height=height,
            distortion_model="plumb_bob",
            d=[0.0] * 5,
            k=np.array([f, 0, cx, 0, f, cy, 0, 0, 1]),
            r=np.eye(3).ravel(),
            p=np.array([f, 0, cx, -side * f * self.baseline, 0, f, cy, 0, 0, 0, 1, 0]),
        )

    def __call__(self):
        self.stamp += 50 * MILLISECOND
        messages = {}
        for side, name in enumerate(self.sides):
            messages[f"{name}/camera_info"] = self.info(side)
            messages[f"{name}/{self.topic}"] = image(self.pair[side], self.stamp + side * self.skew)
        if self.tamper:
            self.tamper(messages)
        self.ros.publish(messages)
        return self.stamp

    def side_by_side(self):
        """Publishes a frame as a USB camera does: one JPEG, and no camera_info."""
        self.stamp += 50 * MILLISECOND
        self.ros.publish({"image_raw/compressed": jpeg(np.hstack(self.pair), self.stamp)})
        return self.stamp

    def chain(self, path, turn=0.0):
        """Writes its calibration as a Kalibr chain, with the baseline turned by `turn` about y."""
        camera = {
            "intrinsics": [self.focal, self.focal, *self.centre],
            "distortion_model": "none",
            "resolution": list(self.pair[0].shape[1::-1]),
        }
        x, z = (self.baseline * float(part(turn)) for part in (np.cos, np.sin))
        pose = [[1, 0, 0, -x], [0, 1, 0, 0], [0, 0, 1, -z], [0, 0, 0, 1]]
        path.write_text(yaml.safe_dump({"cam0": camera, "cam1": camera | {"T_cn_cnm1": pose}}))
        return path

    def distance(self, shift=12):
        return self.focal * self.baseline / (shift - self.verge)


def assert_distance(depth, metres):
    """Nearly all of a wall's depth image is within 3% of `metres`."""
    assert np.mean(np.abs(inner(pixels(depth)) / metres - 1) < 0.03) > 0.95

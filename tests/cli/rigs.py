"""Raw stereo cameras before a wall, rendered and rectified by OpenCV, and their files."""

from dataclasses import dataclass, field, replace

import cv2
import numpy as np
import yaml

DISTANCE = 2.5
UNTIL_EXACT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-9)


def texture(seed=0):
    """20 m of wall, at 100 texels a metre, and never black."""
    random = np.random.default_rng(seed)
    layers = (cv2.resize(random.normal(size=(n, n)), (2000, 2000)) for n in (1000, 400, 150))
    return np.clip(135 + 36 * sum(layers), 20, 255).astype(np.uint8)


WALL = texture()


@dataclass
class Camera:
    focal: float
    centre: tuple
    d: tuple = (0.0,) * 5
    # Its pose in the left camera's frame: a place, and a rotation vector.
    place: tuple = (0.0, 0.0, 0.0)
    turn: tuple = (0.0, 0.0, 0.0)
    size: tuple = (320, 240)
    fisheye: bool = False

    @property
    def k(self):
        return np.array(
            [[self.focal, 0, self.centre[0]], [0, self.focal, self.centre[1]], [0, 0, 1.0]]
        )

    @property
    def pose(self):
        rotation = cv2.Rodrigues(np.array(self.turn, float))[0]
        return np.vstack([np.c_[rotation, self.place], [0, 0, 0, 1]])

    def see(self, wall=np.eye(4)):  # noqa: B008
        """The wall that stands at `DISTANCE` along z of the frame that `wall` takes points to."""
        grid = np.indices(self.size).T.reshape(-1, 1, 2).astype(float)
        lens = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        rays = lens(grid, self.k, np.array(self.d), criteria=UNTIL_EXACT).reshape(-1, 2)
        pose = wall @ self.pose
        rays = np.c_[rays, np.ones(len(rays))] @ pose[:3, :3].T
        points = pose[:2, 3] + rays[:, :2] * (DISTANCE - pose[2, 3]) / rays[:, 2:]
        texels = (100 * points + 1000).reshape(*self.size[::-1], 2).astype(np.float32)
        return cv2.remap(WALL, texels, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def left_camera():
    return Camera(400, (154, 114), (-0.2, 0.05, 0.001, -0.001, 0))


def right_camera():
    return Camera(
        403, (167, 124), (-0.18, 0.04, 0, 0.001, 0), (0.1, 0.001, 0), (0.004, -0.006, 0.005)
    )


@dataclass
class Rig:
    left: Camera = field(default_factory=left_camera)
    right: Camera = field(default_factory=right_camera)
    # As `stereoRectify` takes it: 0 crops to what both see, and 1 leaves black borders.
    alpha: float = 0.0

    def __iter__(self):
        return iter((self.left, self.right))

    def both(self, **changes):
        return replace(
            self, left=replace(self.left, **changes), right=replace(self.right, **changes)
        )

    @property
    def motion(self):
        """OpenCV's R and T."""
        to_right = np.linalg.inv(self.right.pose) @ self.left.pose
        return to_right[:3, :3].copy(), to_right[:3, 3:].copy()

    @property
    def rectification(self):
        """Each camera's R and P."""
        lenses = [part for camera in self for part in (camera.k, np.array(camera.d))]
        arguments = *lenses, self.left.size, *self.motion
        if self.left.fisheye:
            r1, r2, p1, p2, _ = cv2.fisheye.stereoRectify(*arguments, cv2.CALIB_ZERO_DISPARITY)
        else:
            r1, r2, p1, p2, *_ = cv2.stereoRectify(*arguments, alpha=self.alpha)
        return (r1, p1), (r2, p2)

    @property
    def wall(self):
        """From the left camera's frame to the rectified one, which faces the wall."""
        pose = np.eye(4)
        pose[:3, :3] = self.rectification[0][0]
        return pose

    def raw(self):
        return [camera.see(self.wall) for camera in self]

    def rectified(self):
        def one(camera, image, rectification):
            lenses = cv2.fisheye if camera.fisheye else cv2
            lens = camera.k, np.array(camera.d), *rectification, camera.size, cv2.CV_32FC1
            return cv2.remap(image, *lenses.initUndistortRectifyMap(*lens), cv2.INTER_LINEAR)

        return list(map(one, self, self.raw(), self.rectification))

    def infos(self):
        """Each side's camera_info, with a message's names."""
        return [
            {
                "width": camera.size[0],
                "height": camera.size[1],
                "distortion_model": "equidistant" if camera.fisheye else "plumb_bob",
                "d": list(map(float, camera.d)),
                **{
                    name: m.ravel().tolist()
                    for name, m in zip("krp", (camera.k, r, p), strict=True)
                },
            }
            for camera, (r, p) in zip(self, self.rectification, strict=True)
        ]


def fisheye_rig():
    rig = Rig().both(fisheye=True, d=(-0.01, 0.04, -0.04, 0.008))
    return Rig(replace(rig.left, focal=220), replace(rig.right, focal=221, place=(0.2, 0, 0)))


def chain(cameras, topics=(), to_imu=None):
    """A Kalibr chain. With `to_imu`, the name of an entry, it has only poses to an IMU."""
    imu = Camera(0, (), place=(0.3, -0.1, 0.05), turn=(1.2, -1.2, 1.2)).pose
    entries = {}
    for number, camera in enumerate(cameras):
        entry = entries[f"cam{number}"] = {
            "camera_model": "pinhole",
            "intrinsics": [camera.focal, camera.focal, *camera.centre],
            "distortion_model": "equidistant" if camera.fisheye else "radtan",
            "distortion_coeffs": list(camera.d[:4]),
            "resolution": list(camera.size),
        }
        if topics:
            entry["rostopic"] = topics[number]
        if to_imu:
            pose = imu @ camera.pose
            entry[to_imu] = (pose if to_imu == "T_imu_cam" else np.linalg.inv(pose)).tolist()
        elif number:
            entry["T_cn_cnm1"] = (np.linalg.inv(camera.pose) @ cameras[number - 1].pose).tolist()
    return entries


def storage(suffix, **entries):
    """The text of a file that OpenCV's `FileStorage` writes."""
    file = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in entries.items():
        file.write(name, np.array(value, float) if isinstance(value, tuple) else value)
    return file.releaseAndGetString()


def save(folder, contents):
    """Writes images, texts, and anything else as YAML. Returns their paths."""
    paths = []
    for content in contents:
        path = folder / f"{len(list(folder.iterdir()))}"
        if isinstance(content, np.ndarray):
            cv2.imwrite(path := path.with_suffix(".png"), content)
        else:
            path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        paths.append(path)
    return paths


def assert_the_wall(depth):
    """Most of the image has a depth, and next to none of that is off by 4%."""
    given = depth[~np.isnan(depth)]
    assert given.size > 0.5 * depth.size
    assert np.mean(np.abs(given / DISTANCE - 1) > 0.04) < 0.01, np.percentile(given, [1, 50, 99])

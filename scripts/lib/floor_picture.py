"""Draws a frame's floor outputs: over its left image, and from above."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Picture
from PIL import ImageDraw
from sensor_msgs.msg import CameraInfo, LaserScan, PointCloud2

Points = NDArray[np.floating[Any]]

FREE, OBSTACLE, GRID, GROUND = (40, 220, 90, 90), (255, 60, 50), (90, 90, 98), (32, 32, 36)


def outline(scan: LaserScan) -> Points:
    """The corners of the free space, in the level frame."""
    ranges = np.array(scan.ranges)
    angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges))
    return np.stack([ranges * np.cos(angles), ranges * np.sin(angles), 0 * ranges], axis=1)


def draw(picture: Picture.Image, free: Points, obstacles: Points) -> None:
    pen = ImageDraw.Draw(picture, "RGBA")
    pen.polygon(free.ravel().tolist(), fill=FREE)
    for x, y in obstacles:
        pen.rectangle([x - 1, y - 1, x + 1, y + 1], fill=OBSTACLE)


def in_image(points: Points, level: Any, info: CameraInfo) -> Points:
    """`level` is the level frame's transform on TF. What is behind the camera lands far below."""
    q, t = level.rotation, level.translation
    axis = np.array([q.x, q.y, q.z])
    seen = points + 2 * np.cross(axis, np.cross(axis, points) + q.w * points) + [t.x, t.y, t.z]
    seen[:, 2] = seen[:, 2].clip(0.05)
    pixels: Points = (seen / seen[:, 2:]) @ np.reshape(info.p, (3, 4))[:2, :3].T
    return pixels


def floor_picture(
    left: NDArray[Any], info: CameraInfo, level: Any, free_space: LaserScan, cloud: PointCloud2
) -> Picture.Image:
    """The free space in green and the obstacles in red, with a ring at each metre."""
    free, obstacles = outline(free_space), np.frombuffer(cloud.data, np.float32).reshape(-1, 3)
    view = Picture.fromarray(left)
    draw(view, in_image(free, level, info), in_image(obstacles, level, info))

    above = Picture.new("RGB", view.size, GROUND)
    scale, origin = 0.96 * view.height / free_space.range_max, np.array(view.size) * [0.5, 0.98]
    for radius in scale * np.arange(1, free_space.range_max + 0.5):
        ImageDraw.Draw(above).ellipse([*(origin - radius), *(origin + radius)], outline=GRID)
    draw(above, origin - scale * free[:, 1::-1], origin - scale * obstacles[:, 1::-1])
    return Picture.fromarray(np.hstack([np.asarray(view), np.asarray(above)]))

"""Runs the ray caster of `render.cl` on an OpenCL device."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from scipy.spatial.transform import Rotation

from textures import Plane

WIDTH, HEIGHT = 576, 320
Vector = tuple[float, float, float]
BOX, BALL = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
CYLINDER, ROUNDED = (1.0, 0.0, 1.0), (0.55, 0.55, 0.55)


class Texture(NamedTuple):
    number: int = 0
    texel: float = 1.0  # metres
    strength: float = 0.0  # of the albedo's logarithm; for holes, the level below which they are


@dataclass
class Material:
    albedo: float
    coarse: Texture
    fine: Texture
    gloss: float = 0.0
    mirror: float = 0.0
    clear: float = 0.0
    glow: float = 0.0
    holes: Texture = Texture(texel=0.0)  # noqa: RUF009 (a tuple)


class Solid(NamedTuple):
    centre: Vector
    radii: Vector
    roundness: Vector
    angles: Vector  # about y, x and z
    material: Material


class Light(NamedTuple):
    lamp: Vector
    reach: float
    power: float
    shadow: float
    ambient: float
    sky: float
    clouds: float


class Projector(NamedTuple):
    position: Vector = (0.0, 0.0, 0.0)
    power: float = 0.0
    dot_size: float = 1.0
    texture: int = 0


class Camera(NamedTuple):
    position: Vector
    angles: Vector
    focal: float
    cx: float = WIDTH / 2
    cy: float = HEIGHT / 2


def axes(angles: Vector | list[Vector]) -> Plane:
    """For each set of angles, the turned x, y and z axes as rows."""
    return np.asarray(Rotation.from_euler("YXZ", angles).inv().as_matrix(), np.float32)


class Renderer:
    def __init__(self, atlas: Plane) -> None:
        devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
        self.context = cl.Context([max(devices, key=lambda d: bool(d.type & cl.device_type.GPU))])
        self.queue = cl.CommandQueue(self.context)
        warnings.simplefilter("ignore", cl.CompilerWarning)
        source = Path(__file__).with_suffix(".cl").read_text()
        self.kernel = cl.Program(self.context, source).build().render
        self.atlas = self.upload(atlas)
        self.results = [self.upload(np.zeros((HEIGHT, WIDTH), np.float32)) for _ in range(2)]

    def upload(self, values: object) -> cl.Buffer:
        floats = np.ascontiguousarray(values, np.float32)
        return cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=floats)

    def load(self, solids: list[Solid]) -> None:
        shapes = [(*s.centre, *s.radii, *s.roundness) for s in solids]
        materials = [
            (m.albedo, m.gloss, m.mirror, m.clear, m.glow, *m.coarse, *m.fine, *m.holes)
            for *_, m in solids
        ]
        turns = axes([s.angles for s in solids]).reshape(-1, 9)
        self.solids = self.upload(np.hstack([shapes, turns, materials])), np.int32(len(solids))

    def view(self, camera: Camera, light: Light, projector: Projector) -> tuple[Plane, Plane]:
        """The radiance and the depth of the loaded solids."""
        lens = (camera.position, axes(camera.angles).ravel(), *camera[2:])
        view = self.upload(np.hstack([*lens, *light, *projector]))
        arguments = (*self.solids, self.atlas, view, *self.results)
        self.kernel(self.queue, (WIDTH, HEIGHT), (16, 8), *arguments)
        radiance, depth = np.empty((2, HEIGHT, WIDTH), np.float32)
        for image, buffer in zip((radiance, depth), self.results, strict=True):
            cl.enqueue_copy(self.queue, image, buffer)
        return radiance, depth

"""Random places, seen by a random stereo rig."""

import math
from collections.abc import Callable
from random import choice, choices, gauss, randint, uniform
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from render import (
    BALL,
    BOX,
    CYLINDER,
    HEIGHT,
    ROUNDED,
    WIDTH,
    Camera,
    Light,
    Projector,
    Renderer,
    Texture,
    axes,
)
from textures import Plane, any_of
from things import Stage, chance, spread, tumbled

# A place, its light, and the distances between which obstacles may be put.
Place = tuple[Stage, Light, tuple[float, float]]
HIGH_STAKES = 4


class Pair(NamedTuple):
    """The images are radiance until they have been photographed."""

    left: NDArray[Any]
    right: NDArray[Any]
    truth: Plane  # NaN where no answer is right
    stakes: NDArray[np.uint8]  # of publishing a wrong disparity; 0 where none should be published


def daylight() -> Light:
    sun = uniform(-900, 900), uniform(-900, -250), uniform(-900, 900)
    power = choice((uniform(0.1, 0.6), uniform(1, 4)))
    return Light(sun, 1e5, power, 1.0, 0.5, spread(0.5, 3), chance(0.5) * spread(0.02, 0.4))


def lamplight(size: float, height: float) -> Light:
    lamp = uniform(-0.4, 0.4) * size, -uniform(0.1, 0.9) * height, uniform(-0.3, 0.5) * size
    return Light(
        lamp,
        size * spread(0.4, 2),
        spread(0.3, 3),
        chance(0.7) * uniform(0.1, 0.9),
        0.4,
        spread(0.05, 2),
        0.1,
    )


def street() -> Place:
    stage = Stage(WIDTH * spread(0.6, 1.4), uniform(0.8, 2), gauss(0.05, 0.05))
    road, yaw, lanes = stage.rough(7), gauss(0, 0.15), uniform(3, 8)
    road.coarse = road.coarse._replace(strength=spread(0.04, 0.3))
    road.fine = road.fine._replace(strength=spread(0.04, 0.4))
    road.albedo, road.mirror = spread(0.08, 0.35), chance(0.1) * spread(0.01, 0.1)
    stage.ground(road, 400)
    origin, paint = (uniform(-0.6, 0.6) * lanes, stage.height, 0.0), stage.plain(8)
    paint.albedo = 0.7

    def beside(x: float, z: float) -> tuple[float, float, float]:
        return (
            origin[0] + x * math.cos(yaw) + z * math.sin(yaw),
            stage.height,
            z * math.cos(yaw) - x * math.sin(yaw),
        )

    for x in (uniform(-lanes, lanes) for _ in range(randint(0, 3))):
        dashes = [(z, uniform(1, 2)) for z in range(3, 40, 7)] if chance(0.5) else [(50, 50)]
        stage.assemble(
            origin, yaw, [((x, 0, z), (0.08, 0.004, long), paint, BOX) for z, long in dashes]
        )
    for side in (-1, 1):
        stage.assemble(
            origin,
            yaw,
            [((side * (lanes + 20), 0, 50), (20, uniform(0.02, 0.15), 60), stage.rough(10), BOX)],
        )
        is_built_up = chance(0.55)
        for z in sorted(spread(6, 90) for _ in range(randint(3, 8))):
            x = side * (lanes + uniform(1.5, 7))
            if is_built_up and chance(0.7):
                wide, tall = uniform(2, 7), uniform(1.5, 7)
                stage.assemble(
                    origin,
                    yaw,
                    [
                        (
                            (x + side * wide, tall, z),
                            (wide, tall, uniform(2, 8)),
                            stage.material(z),
                            BOX,
                        )
                    ],
                )
            else:
                stage.tree(beside(x, z), uniform(0.8, 3), chance(0.6) * uniform(1.5, 4))
        for z in (spread(5, 50) for _ in range(randint(0, 4))):
            x, tall, radius = side * (lanes + uniform(0, 2)), uniform(0.5, 3), uniform(0.03, 0.12)
            post = (x, tall, z), (radius, tall, radius), stage.plain(z), CYLINDER
            sign = (
                (x, 2 * tall, z - radius),
                (uniform(0.1, 0.6), uniform(0.1, 0.5), 0.02),
                stage.material(z),
                BOX,
            )
            stage.assemble(origin, yaw, [post, sign][: randint(1, 2)])
        if chance(0.3):
            stage.assemble(
                origin,
                yaw,
                [
                    (
                        (side * (lanes + 0.3), 0.6, 40),
                        (0.05, uniform(0.1, 0.6), 40),
                        stage.material(10),
                        BOX,
                    )
                ],
            )
    for _ in range(randint(1, 6)):
        stage.car(
            beside(uniform(-lanes, lanes), spread(5.5, 35)),
            yaw + (uniform(0, 6.3) if chance(0.25) else gauss(0, 0.05)),
        )
    for _ in range(randint(0, 2)):
        stage.figure(stage.on_ground(spread(5, 30)), uniform(0.5, 0.9))
    stage.add((0, 0, uniform(90, 250)), (400, uniform(3, 25), 1), stage.rough(150))
    return stage, daylight(), (3, 20)


def woods() -> Place:
    stage = Stage(WIDTH * spread(0.5, 1.2), uniform(0.3, 1.8), uniform(-0.1, 0.3))
    stage.ground(stage.rough(3), 200)
    for _ in range(randint(6, 30)):
        stage.tree(stage.on_ground(spread(3, 40)), spread(0.3, 2), chance(0.6) * uniform(2, 7))
    for _ in range(randint(0, 8)):
        choice((stage.item, stage.plant, stage.figure))(
            stage.on_ground(spread(2, 12)), spread(0.15, 0.8)
        )
    stage.add((0, 0, 50), (100, uniform(3, 40), 1), stage.rough(50), BOX, (gauss(0, 0.4), 0, 0))
    return stage, daylight(), (1.5, 8)


def room() -> Place:
    stage = Stage(WIDTH * spread(0.5, 1.4), uniform(0.25, 1.7), uniform(-0.05, 0.4))
    deep, tall, yaw = spread(2.5, 12), uniform(2.3, 4), gauss(0, 0.45)
    floor = stage.material(2.5)
    floor.mirror = chance(0.3) * spread(0.01, 0.12)
    stage.ground(floor, 40)
    left, right, wall = -spread(0.8, 5), spread(0.8, 5), stage.material(deep / 2)
    parts = [
        ((0.0, tall + 0.1, 0.0), (30.0, 0.1, 30.0), stage.material(deep), BOX),
        ((0, 2, deep), (30, 3, 0.05), stage.material(deep), BOX),
        ((left, 2, 0), (0.05, 3, 30), wall, BOX),
        ((right, 2, 0), (0.05, 3, 30), wall if chance(0.6) else stage.material(deep / 2), BOX),
    ]
    # Doors, pictures, windows and cupboards.
    for _ in range(randint(1, 10)):
        wide, high, proud, z = (
            spread(0.1, 0.8),
            spread(0.1, 1),
            0.05 + spread(0.005, 0.3),
            uniform(1, deep),
        )
        on_end = chance(0.5)
        panel, up = stage.material(deep if on_end else z), uniform(0.3, 2)
        panel.glow = chance(0.1)
        centre = (uniform(left, right), up, deep) if on_end else (choice((left, right)), up, z)
        parts.append((centre, (wide, high, proud) if on_end else (proud, high, wide), panel, BOX))
    stage.assemble((0, stage.height, 0), yaw, parts)
    for _ in range(randint(0, 5)):
        stage.furniture(stage.on_ground(uniform(1.8, deep)))
    for _ in range(randint(1, 9)):
        choice((stage.item, stage.item, stage.plant, stage.figure))(
            stage.on_ground(uniform(1.5, deep)), spread(0.1, 0.7)
        )
    return stage, lamplight(min(right, -left) * 2, tall - stage.height), (1, deep * 0.8)


def still_life() -> Place:
    """Things on a table, close to the camera, where occlusions are wide."""
    height, near = uniform(0.1, 0.6), uniform(0.7, 1.2)
    far = near * uniform(1.3, 3)
    stage = Stage(WIDTH * spread(0.9, 2.2), height, math.atan(height / far) * uniform(0.2, 1.1))
    stage.ground(stage.material(near), 20)
    stage.add(
        (0, 0, far), (9, 9, 0.01), stage.material(far), BOX, (gauss(0, 0.25), gauss(0, 0.1), 0)
    )
    size = 100 * stage.pixel(near)
    for _ in range(randint(0, 4)):
        distance = far * uniform(0.8, 0.97)
        radii = size * spread(0.5, 3), size * spread(0.5, 3), size * spread(0.02, 0.5)
        stage.add(
            stage.in_view(distance),
            radii,
            stage.material(distance),
            BOX,
            (gauss(0, 0.4), gauss(0, 0.2), gauss(0, 0.2)),
        )
    for _ in range(randint(4, 22)):
        distance = uniform(near, far)
        foot = stage.on_ground(distance) if chance(0.7) else stage.in_view(distance)
        choices((stage.item, stage.figure, stage.plant), (6, 3, 1))[0](
            foot, size * spread(0.3, 1.5)
        )
    for _ in range(randint(0, 2)):
        stage.sticks(stage.in_view(uniform(near, far)), size * uniform(0.5, 2), randint(1, 7))
    return stage, lamplight(1.5 * near, 1.5), (0.8 * near, far)


def flying_things() -> Place:
    stage, far = Stage(WIDTH * spread(0.6, 1.6), 99, 0), spread(2, 10)
    stage.add(
        (0, 0, far),
        (99, 99, 0.01),
        stage.material(far),
        BOX,
        (gauss(0, 0.3), gauss(0, 0.3), uniform(0, 6.3)),
    )
    for _ in range(randint(8, 50)):
        distance = spread(1, far)
        size, material = spread(15, 140) * stage.pixel(distance), stage.material(distance)
        if chance(0.2):
            stage.perforate(material, distance)
        radii = size, size * spread(0.1, 1), size * spread(0.03, 1)
        stage.add(
            stage.in_view(distance),
            radii,
            material,
            choice((BOX, BALL, CYLINDER, ROUNDED)),
            tumbled(),
        )
    return stage, lamplight(2, 2), (1, far)


def wall() -> Place:
    """One flat surface that may be blank or striped, and at most a few things before it."""
    stage = Stage(WIDTH * spread(0.6, 1.4), 99, 0)
    pixel, surface = (
        stage.pixel(2),
        choices((stage.plain, stage.material, stage.rough), (3, 2, 6))[0](2),
    )
    if chance(0.25):
        surface.coarse, surface.fine = (
            t._replace(strength=0) for t in (surface.coarse, surface.fine)
        )
    slant = chance(0.5) * 0.5
    stage.add((0, 0, 2), (99, 99, 0.01), surface, BOX, (gauss(0, slant), gauss(0, slant), 0))
    for _ in range(choice((0, 0, 1, 2))):
        distance = uniform(0.5, 1.8)
        board, radius = stage.material(distance), stage.pixel(distance) * spread(40, 300)
        if chance(0.4):
            board.coarse = Texture(
                any_of("stripes"), stage.pixel(distance) * spread(0.4, 1.5), spread(0.1, 0.8)
            )
        stage.add(stage.in_view(distance), (radius, radius * spread(0.5, 2), pixel), board)
    # Obstacles that look much like their wall are the hardest to keep.
    if chance(0.5):
        first, distance = len(stage.solids), uniform(0.8, 1.8)
        stage.poles(distance, 12)
        material = stage.solids[first].material
        material.albedo = surface.albedo * math.exp(choice((-1, 1)) * spread(0.1, 1))
        if chance(0.6):
            material.coarse, material.fine = (
                t._replace(texel=t.texel * distance / 2) for t in (surface.coarse, surface.fine)
            )
    return stage, lamplight(3, 2)._replace(shadow=0, power=spread(0.02, 1)), (0.5, 1.8)


PLACES: dict[Callable[[], Place], int] = {
    street: 22,
    woods: 7,
    room: 22,
    still_life: 27,
    flying_things: 8,
    wall: 17,
}


def stereo_pair(renderer: Renderer, search: int) -> Pair:
    """One whose disparities mostly fit `search`."""
    place = choices(list(PLACES), list(PLACES.values()))[0]
    stage, light, (near, far) = place()
    for obstacle, share in (
        (stage.poles, 0.25),
        (stage.cables, 0.2),
        (stage.fence, 0.25 if place is wall else 0.06),
    ):
        if chance(share):
            obstacle(spread(near, far))
    renderer.load(stage.solids)
    angles = (0.0, -stage.pitch, chance(0.6) * gauss(0, 0.04))
    camera = Camera((0, 0, 0), angles, stage.focal)
    projector = Projector()
    if place not in (street, woods) and chance(0.08):
        projector = Projector(
            (0.02 * near, 0, 0), spread(0.03, 0.6), spread(0.7, 1.8), any_of("dots")
        )
    left, depth = renderer.view(camera, light, projector)

    # The baseline is chosen to fit the scene. Some rigs are verged, and some see past the range.
    nearest, furthest = np.quantile(1 / depth[::4, ::4], (0.995, 0.005)).tolist()
    top = search * (uniform(1.05, 2.2) if chance(0.1) else uniform(0.15, 1) ** 0.7)
    shift = chance(0.3) * uniform(0, 0.95) * min(furthest / nearest, 0.6)
    if chance(0.04):
        shift = min(furthest / nearest + uniform(3, 25) / top, 0.7)
    scale = min(top / (1 - shift) / nearest, 0.25 * stage.focal / nearest)
    offset = shift * scale * nearest
    x, y, z = (axes(angles)[0] * scale / stage.focal).tolist()
    misalignment = spread(0.25, 0.9) if chance(0.12) else spread(0.02, 0.2)
    rolled = (0.0, angles[1], angles[2] + gauss(0, misalignment / WIDTH))
    other = Camera(
        (x, y, z), rolled, stage.focal, WIDTH / 2 + offset, HEIGHT / 2 + gauss(0, misalignment)
    )
    if chance(0.06):
        a, b, c = (value * uniform(-0.5, 1.5) for value in light.lamp)
        light = light._replace(
            lamp=(a, min(b, light.lamp[1] / 2), c), power=light.power * spread(0.5, 2)
        )
    right, _ = renderer.view(other, light, projector)
    # A blank sky looks just like a blank wall. A bare scene offers nothing else to go by.
    is_blank_sky = (depth > 2000) & (light.clouds < 0.1)
    stakes = np.where(is_blank_sky, 0, HIGH_STAKES if place is wall else 1).astype(np.uint8)
    return Pair(left, right, np.asarray(scale / depth - offset, np.float32), stakes)
